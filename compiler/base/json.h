/* What the compiler needs of jansson beyond its own API. */
#ifndef JSL_BASE_JSON_H
#define JSL_BASE_JSON_H

#include <jansson.h>

#include "compiler/base/arena.h"

/* Hands the caller's reference to the arena, and returns `value`. */
json_t *json_owned_by(Arena *arena, json_t *value);

#endif
