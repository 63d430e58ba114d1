#include "runtime/formats/model/name_table.h"

#include "runtime/formats/model/records.h"
#include "runtime/util/support.h"

/* The last byte is only added: ids mostly count up, and then their entries share a cache line. */
static uint64_t hash_of(const char *name)
{
    size_t length = strlen(name);
    return length ? hash_mix(0, hash_fnv1a(name, length - 1)) + (unsigned char)name[length - 1] : 0;
}

/* JSLM_NONE unless the name is a decimal of at most nine digits with no leading zero. */
static uint32_t value_of(const char *name)
{
    uint32_t value = 0;
    size_t length = 0;
    for (; length < 9 && is_digit(name[length]); length++)
        value = value * 10 + (uint32_t)(name[length] - '0');
    return length == 0 || name[length] || (name[0] == '0' && length > 1) ? JSLM_NONE : value;
}

static uint32_t find_by_value(const NameTable *table, uint32_t value)
{
    return value < RECORD_COUNT(table->by_value, uint32_t) ? RECORDS(table->by_value, uint32_t)[value] - 1
                                                           : JSLM_NONE;
}

static uint32_t find_by_hash(const NameTable *table, const char *name, uint64_t hash)
{
    for (uint32_t probe = 0;;) {
        uint32_t number = jslm_table_next(&table->by_hash, hash, &probe);
        if (number == JSLM_NONE || strcmp(name_table_name(table, number), name) == 0)
            return number;
    }
}

static bool index_by_value(NameTable *table, uint32_t value)
{
    const uint32_t absent = 0;
    while (RECORD_COUNT(table->by_value, uint32_t) <= value)
        if (!RECORD_ADD(table->by_value, absent))
            return false;
    RECORDS(table->by_value, uint32_t)[value] = table->count + 1;
    return true;
}

uint32_t name_table_add(NameTable *table, const char *name)
{
    uint32_t value = value_of(name), known = find_by_value(table, value);
    bool is_dense = value / 4 <= table->count;
    uint64_t hash = 0;
    if (known == JSLM_NONE && (!is_dense || table->by_hash.count)) {
        hash = hash_of(name);
        known = find_by_hash(table, name, hash);
    }
    if (known != JSLM_NONE)
        return known;
    size_t offset = table->text.length;
    table->offsets.length = table->count * sizeof offset; /* a failed call may have left one more */
    if (!RECORD_ADD(table->offsets, offset) || !buffer_append(&table->text, name, strlen(name) + 1))
        return JSLM_NONE;
    bool ok = is_dense ? index_by_value(table, value) : jslm_table_add(&table->by_hash, hash, table->count);
    return ok ? table->count++ : JSLM_NONE;
}

void *name_table_value(NameTable *table, const char *name, size_t size)
{
    uint32_t next = table->count;
    uint32_t number = buffer_reserve(&table->values, size) ? name_table_add(table, name) : JSLM_NONE;
    if (number == next)
        memset(buffer_push(&table->values, size), 0, size);
    return number == JSLM_NONE ? NULL : table->values.data + number * size;
}

uint32_t name_table_find(const NameTable *table, const char *name)
{
    uint32_t known = find_by_value(table, value_of(name));
    return known != JSLM_NONE ? known : find_by_hash(table, name, hash_of(name));
}

const char *name_table_name(const NameTable *table, uint32_t number)
{
    return table->text.data + RECORDS(table->offsets, size_t)[number];
}

void name_table_free(NameTable *table)
{
    jslm_buffer_free(&table->text);
    jslm_buffer_free(&table->offsets);
    jslm_buffer_free(&table->by_value);
    jslm_buffer_free(&table->values);
    free(table->by_hash.entries);
    *table = (NameTable){0};
}
