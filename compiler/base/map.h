/* A hash table from strings to pointers, in an arena. Entries keep the order they were added in. */
#ifndef JSL_BASE_MAP_H
#define JSL_BASE_MAP_H

#include "compiler/base/arena.h"
#include "runtime/util/table.h"

typedef struct {
    const char *key;
    void *value;
} MapEntry;

/* Zeroed is empty. */
typedef struct {
    VECTOR(MapEntry) entries;
    TableEntry *buckets; /* a hash table of positions in `entries`; absent while the map is small */
    uint32_t bucket_count;
} Map;

void *map_get(const Map *map, const char *key);
/* Adds or replaces. The key is not copied. */
void map_put(Arena *arena, Map *map, const char *key, const void *value);
/* The value under the key; if there is none, `size` zeroed bytes are put there first. */
void *map_get_or_add(Arena *arena, Map *map, const char *key, size_t size);

#endif
