/* Numbers distinct strings from 0 in the order added. */
#ifndef JSL_FORMATS_MODEL_NAME_TABLE_H
#define JSL_FORMATS_MODEL_NAME_TABLE_H

#include "runtime/util/table.h"

/* Start from {0}. */
typedef struct {
    jslm_buffer text;     /* the names, each ended by a NUL */
    jslm_buffer offsets;  /* a size_t into the text, by number */
    jslm_buffer by_value; /* names that are small decimals need no hash: one more than the number, or 0 */
    HashTable by_hash;    /* the numbers of the other names */
    jslm_buffer values;   /* by number, if the table is used as a map */
    uint32_t count;
} NameTable;

/* The name's number, which is the old `count` if it is new. JSLM_NONE when out of memory. */
uint32_t name_table_add(NameTable *table, const char *name);
/* For a map: adds the name, and gives its value, which starts as zeros. NULL when out of memory. */
void *name_table_value(NameTable *table, const char *name, size_t size);
/* JSLM_NONE if it was never added. */
uint32_t name_table_find(const NameTable *table, const char *name);
const char *name_table_name(const NameTable *table, uint32_t number);
void name_table_free(NameTable *table);

#endif
