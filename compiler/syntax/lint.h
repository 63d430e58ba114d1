/* What can be told from a file's text alone. */
#ifndef JSL_SYNTAX_LINT_H
#define JSL_SYNTAX_LINT_H

#include "compiler/base/diagnostic.h"
#include "compiler/syntax/ast.h"

/* allow.c: makes each `# jsl: allow CODE` comment silence that warning in its statement. */
void read_allowances(const SyntaxTree *tree, Diagnostics *diagnostics);

/*
 * unused.c: warns of each `let`, `param` and template that nothing names, even in a branch not taken. The
 * top-level names of a library are for other files.
 */
void warn_of_unused(const SyntaxTree *tree, bool is_library, Diagnostics *diagnostics);

#endif
