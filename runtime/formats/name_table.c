/* A hash table of strings that holds numbers rather than pointers. */
#include "runtime/formats/name_table.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/formats/records.h"

/* FNV-1a, but the last byte is only added: ids mostly count up, and then their slots share a cache line. */
static uint32_t hash_of(const char *name)
{
    uint32_t value = 2166136261U;
    for (; name[0] && name[1]; name++)
        value = (value ^ (unsigned char)*name) * 16777619U;
    return (value ^ value >> 15) + (unsigned char)*name;
}

/* The slot that holds the name, or the empty one where it would go. */
static NameSlot *slot_of(const NameTable *table, const char *name, uint32_t hash)
{
    for (uint32_t at = hash;; at++) {
        NameSlot *slot = &table->slots[at & (table->slot_count - 1)];
        if (slot->number == JSLM_NONE ||
            (slot->hash == hash && strcmp(name_table_name(table, slot->number), name) == 0))
            return slot;
    }
}

static void move_slots(const NameTable *table, NameSlot *slots, uint32_t slot_count)
{
    memset(slots, 0xff, slot_count * sizeof *slots);
    for (uint32_t old = 0; old < table->slot_count; old++) {
        if (table->slots[old].number == JSLM_NONE)
            continue;
        uint32_t at = table->slots[old].hash;
        while (slots[at & (slot_count - 1)].number != JSLM_NONE)
            at++;
        slots[at & (slot_count - 1)] = table->slots[old];
    }
}

static bool grow(NameTable *table)
{
    uint32_t slot_count = table->slot_count ? table->slot_count * 2 : 64;
    NameSlot *slots = malloc(slot_count * sizeof *slots);
    if (!slots)
        return false;
    move_slots(table, slots, slot_count);
    free(table->slots);
    table->slots = slots;
    table->slot_count = slot_count;
    return true;
}

/* JSLM_NONE unless the name is a decimal of at most nine digits with no leading zero. */
static uint32_t value_of(const char *name)
{
    uint32_t value = 0;
    size_t length = 0;
    for (; length < 9 && name[length] >= '0' && name[length] <= '9'; length++)
        value = value * 10 + (uint32_t)(name[length] - '0');
    return length == 0 || name[length] || (name[0] == '0' && length > 1) ? JSLM_NONE : value;
}

static uint32_t find(const NameTable *table, const char *name, uint32_t value)
{
    if (value < RECORD_COUNT(table->by_value, uint32_t) && RECORDS(table->by_value, uint32_t)[value])
        return RECORDS(table->by_value, uint32_t)[value] - 1;
    return table->slots_used ? slot_of(table, name, hash_of(name))->number : JSLM_NONE;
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

static bool index_by_hash(NameTable *table, const char *name)
{
    if (table->slots_used == table->slot_count / 2 && !grow(table))
        return false;
    uint32_t hash = hash_of(name);
    *slot_of(table, name, hash) = (NameSlot){table->count, hash};
    table->slots_used++;
    return true;
}

uint32_t name_table_add(NameTable *table, const char *name)
{
    uint32_t value = value_of(name), known = find(table, name, value);
    if (known != JSLM_NONE)
        return known;
    size_t offset = table->text.length;
    table->offsets.length = table->count * sizeof offset; /* a failed call may have left one more */
    if (!RECORD_ADD(table->offsets, offset) || !append_bytes(&table->text, name, strlen(name) + 1))
        return JSLM_NONE;
    bool is_dense = value / 4 <= table->count;
    return (is_dense ? index_by_value(table, value) : index_by_hash(table, name)) ? table->count++
                                                                                  : JSLM_NONE;
}

uint32_t name_table_find(const NameTable *table, const char *name)
{
    return find(table, name, value_of(name));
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
    free(table->slots);
    *table = (NameTable){0};
}
