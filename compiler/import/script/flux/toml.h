/* The TOML that `flux batch --conf` takes in place: all but dates and strings of several lines. */
#ifndef JSL_IMPORT_SCRIPT_FLUX_TOML_H
#define JSL_IMPORT_SCRIPT_FLUX_TOML_H

#include "compiler/base/json.h"

/* An object that the arena owns; or NULL, with `fault` where reading stopped. */
json_t *toml_parse(Arena *arena, const char *text, const char **fault);

#endif
