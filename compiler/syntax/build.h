/* What the grammar's actions call to make nodes. */
#ifndef JSL_SYNTAX_BUILD_H
#define JSL_SYNTAX_BUILD_H

#include "compiler/base/diagnostic.h"
#include "compiler/syntax/ast.h"

typedef struct {
    Arena *arena;
    Diagnostics *diagnostics;
    const Source *source;
    const Tokens *tokens;
    Block *root;
    /* For syntax errors: */
    int token;     /* the one being fed */
    Span previous; /* the one before it */
    bool at_head, after_head;
    bool failed; /* the current statement already has one */
} Builder;

/* One of `as LABEL`, `exclusive` or `shared`, and `where TESTS`. */
typedef struct {
    Expr *label;
    bool sharing;
    Exprs tests;
} Modifier;

/* build_statement.c */
Word word_at(Builder *builder, Span span);
bool expect_word(Builder *builder, Span span, const char *word);
Block *block_new(Builder *builder);
Block *block_add(Builder *builder, Block *block, Statement *statement, Span span);
Block *block_close(Block *block, Span open, Span close);
Block *block_else_if(Builder *builder, Statement *conditional, Span span);
Statement *statement_new(Builder *builder, StatementKind kind, Span head);
Statement *statement_named(Builder *builder, StatementKind kind, Span head, Span name);
Statement *statement_broken(Builder *builder, Span span);
Statement *statement_assign(Statement *statement, Exprs key, Expr *value);
Statement *statement_with_body(Statement *statement, Span header, Block *body);
Statement *statement_or(Builder *builder, Statement *first, Statement *alternative);
Statement *statement_if(Builder *builder, Span head, Expr *condition, Block *body, Block *otherwise);
/* `words` are the keyword, the name and `for`. */
Statement *statement_sweep(Builder *builder, StatementKind kind, const Span words[3], Exprs variables);
Statement *statement_settle_phrase(Builder *builder, Statement *statement);
void statement_modify(Builder *builder, Statement *statement, Modifier modifier, Span span);

/* build_expr.c */
Exprs exprs_add(Builder *builder, Exprs exprs, Expr *expr);
Expr *expr_new(Builder *builder, ExprKind kind, Span span);
Expr *expr_error(Builder *builder, Span span);
Expr *expr_group(Builder *builder, ExprKind kind, Exprs operands, Span span);
Expr *expr_name(Builder *builder, Span span);
/* `sim.1`, however it is spaced. */
Expr *expr_member(Builder *builder, Span sweep, Span number);
Expr *expr_boolean(Builder *builder, bool truth, Span span);
Expr *expr_unary(Builder *builder, Operator operation, Expr *operand, Span span);
Expr *expr_binary(Builder *builder, Operator operation, Expr *left, Expr *right);
Expr *expr_range(Builder *builder, Expr *start, Expr *end, Span span);
Expr *expr_stepped(Builder *builder, Expr *range, Operator operation, Expr *step);
Expr *expr_index(Builder *builder, Expr *list, Expr *index, Span span);
Expr *expr_field(Builder *builder, Expr *record, Expr *label);
/* `a.b.c` as a value. */
Expr *expr_path(Builder *builder, Exprs labels);
Expr *expr_comprehension(Builder *builder, Expr *item, Exprs variables, Expr *condition, Span span);
Expr *expr_call(Builder *builder, Span name, Exprs arguments, Span span);
Expr *expr_binding(Builder *builder, Span name, Expr *value);

/* literal_number.c and literal_text.c */
Expr *expr_number(Builder *builder, Span span);
Expr *expr_clock(Builder *builder, Span span);
Expr *expr_piece(Builder *builder, Span span, char quote);
Expr *expr_literal(Builder *builder, Span span);
Expr *expr_document(Builder *builder, Span open, Span body);

#endif
