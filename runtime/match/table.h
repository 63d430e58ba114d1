/* A hash table of numbers, whose meaning and equality are the caller's, and interned strings built on it. */
#ifndef JSLM_TABLE_H
#define JSLM_TABLE_H

#include "runtime/match/support.h"

typedef struct {
    uint32_t hash, value; /* the value plus one; 0 marks an empty entry */
} TableEntry;

typedef struct {
    TableEntry *entries;
    uint32_t capacity, count;
} Table;

static inline uint64_t hash_mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x9e3779b97f4a7c15U;
    return hash ^ (hash >> 32);
}

uint64_t jslm_hash_bytes(const void *bytes, size_t length);

/* Gives in turn each value stored under `hash`, then JSLM_NONE. Start `probe` at 0. */
uint32_t jslm_table_next(const Table *table, uint64_t hash, uint32_t *probe);
bool jslm_table_add(Table *table, uint64_t hash, uint32_t value);

/* Each distinct string once, named by its offset in `text`. Offset 0 is always "". */
typedef struct {
    jslm_buffer text;
    Table index;
} Strings;

/* NULL counts as "". JSLM_NONE when out of memory. */
uint32_t jslm_intern(Strings *strings, const char *text);
/* JSLM_NONE if it was never interned. */
uint32_t jslm_find_string(const Strings *strings, const char *text);
bool jslm_copy_strings(Strings *copy, const Strings *strings);
void jslm_free_strings(Strings *strings);

static inline const char *string_at(const Strings *strings, uint32_t offset)
{
    return offset ? strings->text.data + offset : "";
}

#endif
