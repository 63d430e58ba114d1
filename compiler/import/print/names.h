/* Making names that the language takes out of any text. */
#ifndef JSL_IMPORT_PRINT_NAMES_H
#define JSL_IMPORT_PRINT_NAMES_H

#include "compiler/base/map.h"
#include "compiler/base/text.h"
#include "compiler/ir/program.h"
#include "compiler/syntax/name.h"

/* The nearest thing to `text` that can name a job; `fallback` if nothing of it is left. */
const char *nearest_job_name(Arena *arena, const char *text, const char *fallback);
/* The nearest thing to `text` that can start a statement as the name of a type. */
const char *block_name(Arena *arena, const char *text);

/* `wanted`, then with `joint` and 2, 3, ... for later ones. `used` counts who has asked for each name. */
const char *unused_name(Arena *arena, Map *used, const char *wanted, char joint);
/* The label that the language gives a job's `number`th unlabelled slot: `default`, `default-2`, ... */
const char *default_label(Arena *arena, uint32_t number);
/* The NUMBER of a sweep's job, whose id is NAME.NUMBER. */
int64_t member_number(const Job *job);

#endif
