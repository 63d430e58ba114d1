/* Goes through a block, leaving to the caller the statements whose meaning depends on where they stand. */
#ifndef JSL_EVAL_WALK_H
#define JSL_EVAL_WALK_H

#include "compiler/eval/scope.h"

typedef struct {
    void (*visit)(Scope *scope, const Statement *statement, void *context);
    /* An error left out statements; `broken` is the one to blame, if it is a single statement. */
    void (*lose)(Scope *scope, const Statement *broken, void *context);
    void *context;
} Walker;

/* In the scope itself, as for a file. */
void walk_statements(Scope *scope, const Block *block, const Walker *walker);
/* Names declared in the block end with it. */
void walk_block(const Scope *outer, const Block *block, const Walker *walker);

/* template.c: walks the statements of the template that `call` names. False if an error prevents that. */
bool expand_template(const Scope *scope, const Expr *call, const Walker *walker);

#endif
