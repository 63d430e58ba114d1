/* The TOML that `flux batch --conf` takes in place: all but dates, `inf` and `nan`. */
#ifndef JSL_IMPORT_SCRIPT_FLUX_TOML_H
#define JSL_IMPORT_SCRIPT_FLUX_TOML_H

#include "compiler/base/json.h"

/* An object that the arena owns; or NULL, with `fault` at the start of the line to blame. */
json_t *toml_parse(Arena *arena, const char *text, const char **fault);

#endif
