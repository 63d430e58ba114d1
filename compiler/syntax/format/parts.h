/* What the formatter's files share. lines.c cuts the tokens into lines, and format.c prints those. */
#ifndef JSL_SYNTAX_FORMAT_PARTS_H
#define JSL_SYNTAX_FORMAT_PARTS_H

#include "compiler/syntax/ast.h"

typedef struct {
    const char *code;     /* NULL if the line holds only a comment */
    const char *comment;  /* or NULL */
    const char *document; /* the text of the here-document below the line, or NULL */
    uint32_t depth;
    bool after_blank;
} FormatLine;

typedef VECTOR(FormatLine) FormatLines;

FormatLines format_lines(const SyntaxTree *tree, Arena *arena);

/* spacing.c */

typedef struct {
    const bool *ends_left_operand; /* by offset: an infix operator or an index comes next */
    Token previous, before_previous;
} Spacing;

Spacing spacing_start(const SyntaxTree *tree, Arena *arena);
void spacing_advance(Spacing *spacing, const Token *token);
/* Whether a space goes before `next`, outside strings and the words of a command. */
bool spacing_wants_space(const Spacing *spacing, const Token *next);

bool token_opens_bracket(const Token *token);
bool token_closes_bracket(const Token *token);

#endif
