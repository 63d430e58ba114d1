#ifndef JSL_RESOLVE_UNUSED_H
#define JSL_RESOLVE_UNUSED_H

#include "compiler/base/diagnostic.h"
#include "compiler/syntax/ast.h"

/*
 * Warns of each `let`, `param` and template that nothing names, even in a branch not taken. It goes by
 * spelling within the declaration's scope, so it is quick and errs toward silence. The top-level names of a
 * library are for other files.
 */
void warn_of_unused(const SyntaxTree *tree, bool is_library, Diagnostics *diagnostics);

#endif
