/* Making names that the language takes out of any text. */
#ifndef JSL_IMPORT_NAMES_H
#define JSL_IMPORT_NAMES_H

#include "compiler/base/text.h"

/* Whether it can stand bare where a name is wanted: it is well formed, and not reserved. */
bool is_plain_name(const char *text);
/* The nearest thing to `text` that can name a job; `fallback` if nothing of it is left. */
const char *nearest_job_name(Arena *arena, const char *text, const char *fallback);
/* The nearest thing to `text` that can start a statement as the name of a type. */
const char *block_name(Arena *arena, const char *text);

#endif
