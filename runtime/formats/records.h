/* A jslm_buffer used as a growing array of structs. */
#ifndef JSL_FORMATS_RECORDS_H
#define JSL_FORMATS_RECORDS_H

#include <stdlib.h>

#include "jslmatch.h"

#define RECORDS(buffer, Type) ((Type *)(buffer).data)
#define RECORD_COUNT(buffer, Type) ((uint32_t)((buffer).length / sizeof(Type)))
/* False when out of memory. */
#define RECORD_ADD(buffer, record) (jslm_buffer_append(&(buffer), &(record), sizeof(record)) == JSLM_OK)
#define RECORDS_SORT(buffer, Type, compare)                                                                  \
    ((buffer).length ? qsort((buffer).data, RECORD_COUNT(buffer, Type), sizeof(Type), compare) : (void)0)

/* Orders two lists of numbers by the first place where they differ. */
static inline int compare_keys(const uint32_t *left, const uint32_t *right, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (left[i] != right[i])
            return left[i] < right[i] ? -1 : 1;
    return 0;
}

#endif
