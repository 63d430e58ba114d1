/* The formatter: a program in the one style, with its tokens, comments and scripts as they were. */
#ifndef JSL_SYNTAX_FORMAT_H
#define JSL_SYNTAX_FORMAT_H

#include "compiler/base/diagnostic.h"
#include "compiler/syntax/ast.h"

/*
 * Appends the formatted program to `out`. Returns false, and appends nothing, if the tree has errors or if
 * the result would be too large to read back; the latter is reported.
 */
bool format_tree(const SyntaxTree *tree, Diagnostics *diagnostics, Text *out);

#endif
