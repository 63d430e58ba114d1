/* A hash table of strings that holds numbers rather than pointers. */
#include "runtime/formats/name_table.h"

#include <stdlib.h>
#include <string.h>

/* FNV-1a. */
static uint32_t hash(const char *name)
{
    uint32_t value = 2166136261U;
    for (; *name; name++)
        value = (value ^ (unsigned char)*name) * 16777619U;
    return value ^ value >> 15;
}

/* The slot that holds the name, or the empty one where it would go. */
static uint32_t *slot_of(const NameTable *table, const char *name)
{
    uint32_t mask = table->slot_count - 1, at = hash(name) & mask;
    while (table->slots[at] != JSLM_NONE && strcmp(name_table_name(table, table->slots[at]), name) != 0)
        at = (at + 1) & mask;
    return &table->slots[at];
}

static bool grow(NameTable *table)
{
    uint32_t slot_count = table->slot_count ? table->slot_count * 2 : 64;
    size_t *offsets = realloc(table->offsets, slot_count / 2 * sizeof *offsets);
    if (!offsets)
        return false;
    table->offsets = offsets;
    uint32_t *slots = malloc(slot_count * sizeof *slots);
    if (!slots)
        return false;
    memset(slots, 0xff, slot_count * sizeof *slots);
    free(table->slots);
    table->slots = slots;
    table->slot_count = slot_count;
    for (uint32_t number = 0; number < table->count; number++)
        *slot_of(table, name_table_name(table, number)) = number;
    return true;
}

uint32_t name_table_add(NameTable *table, const char *name)
{
    if (table->count == table->slot_count / 2 && !grow(table))
        return JSLM_NONE;
    uint32_t *slot = slot_of(table, name);
    if (*slot != JSLM_NONE)
        return *slot;
    table->offsets[table->count] = table->text.length;
    if (jslm_buffer_append(&table->text, name, strlen(name) + 1) != JSLM_OK)
        return JSLM_NONE;
    *slot = table->count++;
    return *slot;
}

uint32_t name_table_find(const NameTable *table, const char *name)
{
    return table->count ? *slot_of(table, name) : JSLM_NONE;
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
