/* A jslm_buffer used as a growing array of structs. */
#ifndef JSL_FORMATS_RECORDS_H
#define JSL_FORMATS_RECORDS_H

#include <stdlib.h>
#include <string.h>

#include "jslmatch.h"

/* jslm_buffer_append, with no call while there is room. False when out of memory. */
static inline bool append_bytes(jslm_buffer *buffer, const void *bytes, size_t size)
{
    if (!buffer->data || size >= buffer->capacity - buffer->length)
        return jslm_buffer_append(buffer, bytes, size) == JSLM_OK;
    memcpy(buffer->data + buffer->length, bytes, size);
    buffer->length += size;
    buffer->data[buffer->length] = '\0';
    return true;
}

#define RECORDS(buffer, Type) ((Type *)(buffer).data)
#define RECORD_COUNT(buffer, Type) ((uint32_t)((buffer).length / sizeof(Type)))
/* False when out of memory. */
#define RECORD_ADD(buffer, record) append_bytes(&(buffer), &(record), sizeof(record))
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
