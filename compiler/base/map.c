#include "compiler/base/map.h"

#include "compiler/base/text.h"

enum { SCANNED_ENTRIES = 8 };

static uint64_t hash_of(const char *key)
{
    return jslm_hash_bytes(key, strlen(key));
}

static MapEntry *entry_of(const Map *map, const char *key)
{
    if (map->buckets) {
        HashTable index = {.entries = map->buckets, .capacity = map->bucket_count};
        uint64_t hash = hash_of(key);
        for (uint32_t probe = 0, at; (at = jslm_table_next(&index, hash, &probe)) != JSLM_NONE;)
            if (same_text(map->entries.items[at].key, key))
                return &map->entries.items[at];
        return NULL;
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
    if (map->entries.count <= SCANNED_ENTRIES)
        return;
    HashTable index = {map->buckets, map->bucket_count, map->buckets ? map->entries.count - 1 : 0};
    if (table_is_full(&index)) {
        map->bucket_count = map->bucket_count ? map->bucket_count * 2 : SCANNED_ENTRIES * 4;
        map->buckets = arena_alloc(arena, map->bucket_count * sizeof *map->buckets);
        jslm_table_move(&index, map->buckets, map->bucket_count);
    }
    while (index.count < map->entries.count)
        jslm_table_put(&index, hash_of(map->entries.items[index.count].key), index.count);
}

void *map_get_or_add(Arena *arena, Map *map, const char *key, size_t size)
{
    void *value = map_get(map, key);
    if (!value)
        map_put(arena, map, key, value = arena_alloc(arena, size));
    return value;
}
