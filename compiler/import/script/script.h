/* Batch scripts, whose comments hold a scheduler's options, as programs. */
#ifndef JSL_IMPORT_SCRIPT_H
#define JSL_IMPORT_SCRIPT_H

#include "compiler/base/diagnostic.h"

/* Whether it starts with `#!` or has the directives of some scheduler, even of one that is refused. */
bool is_batch_script(const Source *source);
/* Appends the formatted program, which the caller drops if there are errors. */
void import_script(const Source *source, Diagnostics *diagnostics, Text *out);

#endif
