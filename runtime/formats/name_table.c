/* A hash table of strings that holds numbers rather than pointers. */
#include "runtime/formats/name_table.h"

#include <stdlib.h>
#include <string.h>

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
    size_t *offsets = realloc(table->offsets, slot_count / 2 * sizeof *offsets);
    if (!offsets)
        return false;
    table->offsets = offsets;
    NameSlot *slots = malloc(slot_count * sizeof *slots);
    if (!slots)
        return false;
    move_slots(table, slots, slot_count);
    free(table->slots);
    table->slots = slots;
    table->slot_count = slot_count;
    return true;
}

uint32_t name_table_add(NameTable *table, const char *name)
{
    if (table->count == table->slot_count / 2 && !grow(table))
        return JSLM_NONE;
    uint32_t hash = hash_of(name);
    NameSlot *slot = slot_of(table, name, hash);
    if (slot->number != JSLM_NONE)
        return slot->number;
    table->offsets[table->count] = table->text.length;
    if (jslm_buffer_append(&table->text, name, strlen(name) + 1) != JSLM_OK)
        return JSLM_NONE;
    *slot = (NameSlot){table->count++, hash};
    return slot->number;
}

uint32_t name_table_find(const NameTable *table, const char *name)
{
    return table->count ? slot_of(table, name, hash_of(name))->number : JSLM_NONE;
}

const char *name_table_name(const NameTable *table, uint32_t number)
{
    return table->text.data + table->offsets[number];
}

void name_table_free(NameTable *table)
{
    jslm_buffer_free(&table->text);
    free(table->offsets);
    free(table->slots);
    *table = (NameTable){0};
}
