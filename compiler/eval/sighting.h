/* The values that each declared name took, kept for an editor to show. */
#ifndef JSL_EVAL_SIGHTING_H
#define JSL_EVAL_SIGHTING_H

#include "compiler/eval/insight.h"
#include "compiler/eval/value.h"

typedef struct Sighting {
    Span name;      /* where it is declared */
    Strings values; /* the first few that differ, as a program would write them; long ones cut short */
    bool has_more;
    bool is_expanded; /* it belongs to a template or a sweep */
    struct Sighting *next;
} Sighting;

void sighting_add(Arena *arena, Insight *insight, Span name, Value value, bool is_expanded);
/* NULL if the name never got a value. */
const Sighting *sighting_of(const Insight *insight, Span name);

#endif
