/* Open addressing with linear probing, kept at most half full. */
#include "runtime/match/table.h"

uint64_t jslm_hash_bytes(const void *bytes, size_t length)
{
    const unsigned char *next = bytes;
    uint64_t hash = length;
    for (; length >= sizeof hash; length -= sizeof hash, next += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, next, sizeof word);
        hash = hash_mix(hash, word);
    }
    uint64_t tail = 0;
    while (length > 0)
        tail = tail << 8 | next[--length];
    return hash_mix(hash_mix(hash, tail), 0);
}

uint32_t jslm_table_next(const Table *table, uint64_t hash, uint32_t *probe)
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

static void insert(Table *table, TableEntry entry)
{
    uint32_t place = entry.hash & (table->capacity - 1);
    while (table->entries[place].value)
        place = (place + 1) & (table->capacity - 1);
    table->entries[place] = entry;
    table->count++;
}

static bool grow(Table *table)
{
    Table grown = {.capacity = table->capacity ? table->capacity * 2 : 16};
    grown.entries = grown.capacity ? new_array(grown.capacity, sizeof *grown.entries) : NULL;
    if (!grown.entries)
        return false;
    for (uint32_t i = 0; i < table->capacity; i++)
        if (table->entries[i].value)
            insert(&grown, table->entries[i]);
    free(table->entries);
    *table = grown;
    return true;
}

bool jslm_table_add(Table *table, uint64_t hash, uint32_t value)
{
    if (table->count >= table->capacity / 2 && !grow(table))
        return false;
    insert(table, (TableEntry){(uint32_t)hash, value + 1});
    return true;
}

static uint32_t find_hashed(const Strings *strings, const char *text, uint64_t hash)
{
    uint32_t probe = 0;
    uint32_t offset = jslm_table_next(&strings->index, hash, &probe);
    while (offset != JSLM_NONE && strcmp(string_at(strings, offset), text) != 0)
        offset = jslm_table_next(&strings->index, hash, &probe);
    return offset;
}

uint32_t jslm_find_string(const Strings *strings, const char *text)
{
    return *text ? find_hashed(strings, text, jslm_hash_bytes(text, strlen(text))) : 0;
}

uint32_t jslm_intern(Strings *strings, const char *text)
{
    if (!text || !*text)
        return 0;
    size_t length = strlen(text);
    uint64_t hash = jslm_hash_bytes(text, length);
    uint32_t known = find_hashed(strings, text, hash);
    if (known != JSLM_NONE)
        return known;

    size_t offset = larger(strings->text.length, 1);
    if (offset + length >= JSLM_NONE - 1 || !buffer_reserve(&strings->text, length + 2) ||
        !jslm_table_add(&strings->index, hash, (uint32_t)offset))
        return JSLM_NONE;
    strings->text.data[0] = '\0';
    memcpy(strings->text.data + offset, text, length + 1);
    strings->text.length = offset + length + 1;
    return (uint32_t)offset;
}

bool jslm_copy_strings(Strings *copy, const Strings *strings)
{
    *copy = (Strings){.index = strings->index};
    copy->index.entries = new_array(strings->index.capacity, sizeof(TableEntry));
    if (!copy->index.entries)
        return false;
    if (strings->index.capacity)
        memcpy(copy->index.entries, strings->index.entries, strings->index.capacity * sizeof(TableEntry));
    return jslm_buffer_append(&copy->text, strings->text.data, strings->text.length) == JSLM_OK;
}

void jslm_free_strings(Strings *strings)
{
    jslm_buffer_free(&strings->text);
    free(strings->index.entries);
}
