/* Goes through a whole syntax tree, whatever would be evaluated. */
#ifndef JSL_SYNTAX_VISIT_H
#define JSL_SYNTAX_VISIT_H

#include "compiler/syntax/ast.h"

typedef struct {
    /* Either may be NULL. */
    void (*statement)(const Statement *statement, void *context);
    void (*expr)(const Expr *expr, void *context); /* each expression and part of one */
    void *context;
} Visitor;

/* In the order of the source, outer before inner. */
void visit_block(const Block *block, const Visitor *visitor);

#endif
