/* Making lists and records, within the limits on their size. */
#ifndef JSL_EVAL_VALUES_LIST_H
#define JSL_EVAL_VALUES_LIST_H

#include "compiler/eval/scope.h"

/* Set `scope` and `span`, and leave the rest zeroed. It must be finished. */
typedef struct {
    const Scope *scope;
    Span span;
    Text items; /* as bytes */
    uint32_t depth;
    uint64_t weight;
    bool failed;
} ListDraft;

/* False if the item is an error or passes a limit. The list is then an error too. */
bool list_add(ListDraft *draft, Value item);
Value list_finish(ListDraft *draft);
/* The items are the fields of these columns. */
Value record_finish(ListDraft *draft, Columns *columns);

Value evaluate_list(const Scope *scope, const Expr *expr);
Value evaluate_comprehension(const Scope *scope, const Expr *expr);
/* What the variable of a sweep or a comprehension goes through; an error value after a report. */
Value evaluate_sequence(const Scope *scope, const Expr *variable);

#endif
