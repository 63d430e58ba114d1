/* Open addressing with linear probing, kept at most half full. */
#include "runtime/util/table.h"

#include "runtime/util/support.h"

#include <endian.h>

uint64_t jslm_hash_bytes(const void *bytes, size_t length)
{
    const unsigned char *next = bytes;
    uint64_t hash = length;
#pragma GCC unroll 4
    for (; length >= sizeof hash; length -= sizeof hash, next += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, next, sizeof word);
        hash = hash_mix(hash, le64toh(word));
    }
    uint64_t tail = 0;
    while (length > 0)
        tail = tail << 8 | next[--length];
    return hash_mix(hash_mix(hash, tail), 0);
}

uint32_t jslm_table_next(const HashTable *table, uint64_t hash, uint32_t *probe)
{
    while (table->capacity) {
        TableEntry entry = table->entries[(hash + (*probe)++) & (table->capacity - 1)];
        if (!entry.value)
            break;
        if (entry.hash == (uint32_t)hash)
            return entry.value - 1;
    }
    return JSLM_NONE;
}

void jslm_table_put(HashTable *table, uint64_t hash, uint32_t value)
{
    uint32_t place = hash & (table->capacity - 1);
    while (table->entries[place].value)
        place = (place + 1) & (table->capacity - 1);
    table->entries[place] = (TableEntry){(uint32_t)hash, value + 1};
    table->count++;
}

void jslm_table_move(HashTable *table, TableEntry *entries, uint32_t capacity)
{
    HashTable moved = {.entries = entries, .capacity = capacity};
    for (uint32_t i = 0; i < table->capacity; i++)
        if (table->entries[i].value)
            jslm_table_put(&moved, table->entries[i].hash, table->entries[i].value - 1);
    *table = moved;
}

bool jslm_table_add(HashTable *table, uint64_t hash, uint32_t value)
{
    if (table_is_full(table)) {
        uint32_t capacity = table->capacity ? table->capacity * 2 : 16;
        TableEntry *old = table->entries, *grown = capacity ? new_array(capacity, sizeof *grown) : NULL;
        if (!grown)
            return false;
        jslm_table_move(table, grown, capacity);
        free(old);
    }
    jslm_table_put(table, hash, value);
    return true;
}
