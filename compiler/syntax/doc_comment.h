/* Doc comments: ordinary `#` lines that document by where they stand. Their text is Markdown. */
#ifndef JSL_SYNTAX_DOC_COMMENT_H
#define JSL_SYNTAX_DOC_COMMENT_H

#include "compiler/syntax/ast.h"

/*
 * Both give the lines less their `#` and one blank, each with a newline; NULL if there are none. Lines that
 * speak to the compiler (`# jsl: ...`) are left out.
 */

/* The comment lines directly above a statement that starts its line. */
const char *doc_comment_of(Arena *arena, const SyntaxTree *tree, const Statement *statement);
/* The comment lines that open the file, unless they are its first statement's. */
const char *doc_comment_of_file(Arena *arena, const SyntaxTree *tree);

#endif
