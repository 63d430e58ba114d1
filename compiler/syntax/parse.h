#ifndef JSL_SYNTAX_PARSE_H
#define JSL_SYNTAX_PARSE_H

#include "compiler/base/diagnostic.h"
#include "compiler/syntax/ast.h"

/* Always gives a tree, in the diagnostics' arena: a statement with a mistake becomes STATEMENT_BROKEN. */
SyntaxTree *parse(const Source *source, Diagnostics *diagnostics);

/* Comments, and line ends that do not end a statement. */
bool token_is_trivia(const Token *token);

#endif
