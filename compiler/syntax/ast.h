/* The syntax tree. Passes never rewrite it, and every literal's spelling is in its span. */
#ifndef JSL_SYNTAX_AST_H
#define JSL_SYNTAX_AST_H

#include "compiler/base/quantity.h"
#include "compiler/base/source.h"

/* `text` is NULL if the word is absent. */
typedef struct {
    const char *text;
    Span span;
} Word;

typedef enum {
    OPERATOR_ADD,
    OPERATOR_SUBTRACT,
    OPERATOR_MULTIPLY,
    OPERATOR_DIVIDE,
    OPERATOR_REMAINDER,
    OPERATOR_POWER,
    OPERATOR_NEGATE,
    OPERATOR_NOT,
    OPERATOR_AND,
    OPERATOR_OR,
    OPERATOR_EQUAL,
    OPERATOR_UNEQUAL,
    OPERATOR_LESS,
    OPERATOR_AT_MOST,
    OPERATOR_GREATER,
    OPERATOR_AT_LEAST,
} Operator;

const char *operator_spelling(Operator operation);

typedef enum {
    EXPR_ERROR, /* already reported */
    EXPR_INTEGER,
    EXPR_DECIMAL,
    EXPR_QUANTITY,
    EXPR_BOOLEAN,
    EXPR_NAME,
    EXPR_PIECE,  /* `text`, with its escapes undone; also a here-document */
    EXPR_STRING, /* operands: pieces and inserted values */
    EXPR_WORD,   /* of a command; operands: pieces, strings and inserted values */
    EXPR_LIST,
    EXPR_COMPREHENSION, /* see `comprehension_parts` */
    EXPR_PARENS,
    EXPR_UNARY,
    EXPR_BINARY,
    EXPR_RANGE,   /* operands: start, end, step; the last two may be NULL */
    EXPR_INDEX,   /* operands: list or record, index; in `a.b` the index is a piece */
    EXPR_CALL,    /* `name`, with the operands as arguments */
    EXPR_BINDING, /* `name = operand`, `name in operand`, or a parameter with no operand */
} ExprKind;

typedef struct Expr Expr;
typedef VECTOR(Expr *) Exprs;

struct Expr {
    ExprKind kind;
    Operator operation;
    uint32_t depth;
    char quote; /* around a piece: ' " or 0 */
    Span span;
    Exprs operands;
    union {
        int64_t integer;
        double decimal;
        Quantity quantity;
        bool boolean;
        const char *text;
        Word name;
    };
};

/* The name, if the expression is no more than one. */
static inline const char *bare_name(const Expr *expr)
{
    return expr && expr->kind == EXPR_NAME ? expr->name.text : NULL;
}

/* `[item for variables if condition]`; a condition that is not written is `true`. */
typedef struct {
    const Expr *item, *condition;
    Exprs variables; /* bindings */
} Comprehension;

static inline Comprehension comprehension_parts(const Expr *expr)
{
    uint32_t count = expr->operands.count - 2;
    Expr **operands = expr->operands.items;
    return (Comprehension){operands[0], operands[count + 1], {operands + 1, count, count}};
}

typedef enum {
    STATEMENT_BROKEN, /* already reported; `head` and `name` are its first two tokens if they are words */
    STATEMENT_PLAIN,  /* a resource, a setting or a declaration that a table explains */
    STATEMENT_RUN,
    STATEMENT_LET,
    STATEMENT_PARAM,
    STATEMENT_TEMPLATE,
    STATEMENT_CALL,
    STATEMENT_IF,
    STATEMENT_JOB,
    STATEMENT_BATCH,
    STATEMENT_USE,
    STATEMENT_VIA,
    STATEMENT_AFTER,
} StatementKind;

typedef struct Statement Statement;
typedef VECTOR(Statement *) Statements;

typedef struct {
    Statements statements;
    Span span;     /* with its braces */
    bool unclosed; /* already reported */
} Block;

struct Statement {
    StatementKind kind;
    Span span;
    Span header;     /* the span less any block or here-document */
    Word head;       /* the first word */
    Word name;       /* what it declares; the subsystem of `via`; the `any` of `after any` */
    Exprs arguments; /* also: words of `run`, parameters, variables of a sweep, targets of `after` */
    Exprs key;       /* names and strings: `attr KEY = value`, `use KEY` */
    Expr *value;     /* after `=`; the condition; the call; the target of `via` */
    Word phrase;     /* a word told by its place: `total`, `per`, `from`, `on` */
    Expr *phrase_value;
    Expr *label;
    Word sharing;
    Exprs tests; /* binary, with the key on the left */
    Expr *document;
    Block *body;
    Block *otherwise;        /* `else`; for `else if`, it holds just that `if` */
    Statements alternatives; /* after `or` */
};

/* Tokens cover all of the source but blanks. `kind` is a TOKEN_ of grammar/parser.h. */
typedef struct {
    int kind;
    uint32_t start, end;
} Token;

typedef VECTOR(Token) Tokens;

typedef struct {
    const Source *source;
    Block *root;
    Tokens tokens; /* with the comments */
    bool has_errors;
    bool abandoned; /* the file could not be read as a whole, and `root` is empty */
} SyntaxTree;

#endif
