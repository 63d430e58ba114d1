/* Numbers distinct strings from 0 in the order added. */
#ifndef JSL_FORMATS_NAME_TABLE_H
#define JSL_FORMATS_NAME_TABLE_H

#include "jslmatch.h"

typedef struct {
    uint32_t number; /* JSLM_NONE is empty */
    uint32_t hash;
} NameSlot;

/* Start from {0}. */
typedef struct {
    jslm_buffer text;     /* the names, each ended by a NUL */
    jslm_buffer offsets;  /* a size_t into the text, by number */
    jslm_buffer by_value; /* names that are small decimals need no slot: one more than the number, or 0 */
    NameSlot *slots;      /* open addressing, at most half full */
    uint32_t count, slot_count, slots_used;
} NameTable;

/* The name's number, which is the old `count` if it is new. JSLM_NONE when out of memory. */
uint32_t name_table_add(NameTable *table, const char *name);
/* JSLM_NONE if it was never added. */
uint32_t name_table_find(const NameTable *table, const char *name);
const char *name_table_name(const NameTable *table, uint32_t number);
void name_table_free(NameTable *table);

#endif
