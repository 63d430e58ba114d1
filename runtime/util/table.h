/* A hash table of numbers, whose meaning and equality are the caller's, and the hash functions. */
#ifndef JSLM_UTIL_TABLE_H
#define JSLM_UTIL_TABLE_H

#include "runtime/include/jslmatch.h"

typedef struct {
    uint32_t hash, value; /* the value plus one; 0 marks an empty entry */
} TableEntry;

typedef struct {
    TableEntry *entries;
    uint32_t capacity, count;
} HashTable;

static inline uint64_t hash_mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x9e3779b97f4a7c15U;
    return hash ^ (hash >> 32);
}

/* Plans and state files hold the results of these two, which must therefore never change. */
uint64_t jslm_hash_bytes(const void *bytes, size_t length);

#define FNV1A_START 0xcbf29ce484222325U

/* Goes on from the hash of what came before. */
static inline uint64_t hash_fnv1a_from(uint64_t hash, const char *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (unsigned char)bytes[i]) * 0x100000001b3U;
    return hash;
}

static inline uint64_t hash_fnv1a(const char *bytes, size_t length)
{
    return hash_fnv1a_from(FNV1A_START, bytes, length);
}

/* Gives in turn each value stored under `hash`, then JSLM_NONE. Start `probe` at 0. */
uint32_t jslm_table_next(const HashTable *table, uint64_t hash, uint32_t *probe);
/* Grows the table on the heap; free its `entries`. False when out of memory. */
bool jslm_table_add(HashTable *table, uint64_t hash, uint32_t value);

/* For a table whose memory is the caller's. It must not be full when a value is put. */
void jslm_table_put(HashTable *table, uint64_t hash, uint32_t value);
/* `entries` are zeroed, and `capacity` is a power of two. */
void jslm_table_move(HashTable *table, TableEntry *entries, uint32_t capacity);

static inline bool table_is_full(const HashTable *table)
{
    return table->count >= table->capacity / 2;
}

#endif
