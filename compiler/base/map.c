#include "compiler/base/map.h"

#include "compiler/base/text.h"

enum { SCANNED_ENTRIES = 8 };

static uint32_t hash(const char *key)
{
    uint32_t value = 2166136261U; /* FNV-1a */
    for (; *key; key++)
        value = (value ^ (unsigned char)*key) * 16777619U;
    return value ^ value >> 15;
}

/* The bucket that holds `key`, or the empty one where it belongs. */
static uint32_t *bucket_of(const Map *map, const char *key)
{
    for (uint32_t at = hash(key);; at++) {
        uint32_t *bucket = &map->buckets[at & (map->bucket_count - 1)];
        if (!*bucket || same_text(map->entries.items[*bucket - 1].key, key))
            return bucket;
    }
}

static MapEntry *entry_of(const Map *map, const char *key)
{
    if (map->buckets) {
        uint32_t position = *bucket_of(map, key);
        return position ? &map->entries.items[position - 1] : NULL;
    }
    EACH (entry, map->entries)
        if (same_text(entry->key, key))
            return entry;
    return NULL;
}

void *map_get(const Map *map, const char *key)
{
    const MapEntry *entry = entry_of(map, key);
    return entry ? entry->value : NULL;
}

void map_put(Arena *arena, Map *map, const char *key, const void *value)
{
    MapEntry *entry = entry_of(map, key);
    if (entry) {
        entry->value = (void *)value;
        return;
    }
    PUSH(arena, map->entries, (MapEntry){key, (void *)value});
    uint32_t count = map->entries.count, unindexed = count - 1;
    if (count <= SCANNED_ENTRIES)
        return;
    if (count * 2 > map->bucket_count) {
        map->bucket_count = map->bucket_count ? map->bucket_count * 4 : SCANNED_ENTRIES * 8;
        map->buckets = arena_alloc(arena, map->bucket_count * sizeof *map->buckets);
        unindexed = 0;
    }
    for (; unindexed < count; unindexed++)
        *bucket_of(map, map->entries.items[unindexed].key) = unindexed + 1;
}
