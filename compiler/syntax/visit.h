/* Goes through a whole syntax tree, whatever would be evaluated. */
#ifndef JSL_SYNTAX_VISIT_H
#define JSL_SYNTAX_VISIT_H

#include "compiler/syntax/ast.h"

typedef struct {
    /* `block` is the one in which the statement's names last: `if` makes none. Either may be NULL. */
    void (*statement)(const Statement *statement, const Block *block, void *context);
    /* Each expression and part of one, but no bare key, label or target, which stand for themselves. */
    void (*expr)(const Expr *expr, void *context);
    void *context;
} Visitor;

/* In the order of the source, outer before inner. */
void visit_block(const Block *block, const Visitor *visitor);

#endif
