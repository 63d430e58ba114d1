#ifndef JSL_SYNTAX_PARSE_H
#define JSL_SYNTAX_PARSE_H

#include "compiler/base/diagnostic.h"
#include "compiler/syntax/ast.h"

/* Always gives a tree, in the diagnostics' arena: a statement with a mistake becomes STATEMENT_BROKEN. */
SyntaxTree *parse(const Source *source, Diagnostics *diagnostics);

/* allow.c: makes each `# jsl: allow CODE` comment silence that warning in its statement. */
void read_allowances(const SyntaxTree *tree, Diagnostics *diagnostics);

/* Comments, and line ends that do not end a statement. */
bool token_is_trivia(const Token *token);

#endif
