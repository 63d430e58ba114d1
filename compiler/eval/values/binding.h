/* Giving names their values: `let`, `param`, and the arguments of a call. */
#ifndef JSL_EVAL_VALUES_BINDING_H
#define JSL_EVAL_VALUES_BINDING_H

#include "compiler/eval/scope.h"

typedef struct {
    Binding binding;
    Value value;
} BoundValue;

static inline Value binding_value(const Binding *binding)
{
    return ((const BoundValue *)binding)->value;
}

/* One expansion of a template, or one job of a sweep. */
typedef struct {
    Origin origin;
    const char *name;
    const Binding *values; /* the last first */
    uint32_t count;
} Frame;

/* binding.c */
/* Declares the name in the scope's block, or reports that it is there already. */
void bind_value(Scope *scope, const Word *name, Value value);
/* Adds a value that lasts as long as the IR, since a Frame will describe it. Not for the top level. */
void bind_lasting(Scope *scope, const Word *name, Value value);
/* Adds one that lasts only as long as `bound` does. Not for the top level. */
void bind_passing(Scope *scope, BoundValue *bound);
/* False, after a report, if two of these EXPR_BINDINGs share a name, or if there are too many. */
bool check_parameters(const Scope *scope, const Exprs *parameters);
/*
 * Evaluates a call's arguments in the order of `parameters`, and sets `given` for those that it has. False,
 * after a report, if they do not fit, as when one with no default is missing.
 */
bool match_arguments(const Scope *scope, const Expr *call, const Statement *callee, Value *values,
                     bool *given);
/* `t = 0.1, seed = 2` */
void text_add_frame_values(Text *text, const Frame *frame);

/* param.c */
void declare_param(Scope *scope, const Statement *statement);

#endif
