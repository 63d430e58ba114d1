#include "compiler/base/json.h"

static void release(void *value)
{
    json_decref(value);
}

json_t *json_owned_by(Arena *arena, json_t *value)
{
    arena_defer(arena, release, value);
    return value;
}
