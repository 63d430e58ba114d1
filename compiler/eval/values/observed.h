/* The values that each declared name took, kept for an editor to show. */
#ifndef JSL_EVAL_VALUES_OBSERVED_H
#define JSL_EVAL_VALUES_OBSERVED_H

#include "compiler/eval/insight.h"
#include "compiler/eval/values/value.h"

typedef struct ObservedValues {
    Span name;      /* where it is declared */
    Strings values; /* the first few that differ, as a program would write them; long ones cut short */
    const Columns *columns; /* if it was a record */
    bool has_more;
    bool is_expanded; /* it belongs to a template or a sweep */
    struct ObservedValues *next;
} ObservedValues;

void observe_value(Arena *arena, Insight *insight, Span name, Value value, bool is_expanded);
/* NULL if the name never got a value. */
ObservedValues *observed_values(const Insight *insight, Span name);

#endif
