/* The files that a program names. They come through the loader, and each is read once. */
#ifndef JSL_EVAL_FILES_LOAD_H
#define JSL_EVAL_FILES_LOAD_H

#include "compiler/eval/scope.h"

/* `path` is a string or an error, and what `expr` gave. NULL after a report. */
const Source *load_file(const Scope *scope, const Expr *expr, Value path);

typedef Value FileReader(const Scope *scope, const Expr *call, const Source *file);
/* What the reader makes of the text file that a function's first argument names. */
Value read_text_file(const Scope *scope, const Expr *call, Value path, FileReader *reader);
/* Once all is evaluated: refuses a header that was a guess, unless the program has named one of its columns.
 */
void check_headers(Evaluator *evaluator);
/* The text of a part of a file, which keeps its place, less the blanks around it. */
Value trimmed_cell(Arena *arena, const char *text, size_t length, Span place);

#endif
