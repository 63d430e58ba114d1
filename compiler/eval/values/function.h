/* The built-in functions. */
#ifndef JSL_EVAL_VALUES_FUNCTION_H
#define JSL_EVAL_VALUES_FUNCTION_H

#include "compiler/eval/scope.h"

typedef struct {
    const char *name, *form, *doc;
    bool variadic; /* one argument or more; otherwise exactly one */
    Value (*apply)(const Scope *scope, const Expr *call, const Value *arguments);
} Function;

/* The functions in turn, then NULL. */
const Function *function_at(size_t index);

#endif
