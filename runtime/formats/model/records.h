/* A jslm_buffer used as a growing array of structs. */
#ifndef JSL_FORMATS_MODEL_RECORDS_H
#define JSL_FORMATS_MODEL_RECORDS_H

#include <stdlib.h>

#include "runtime/util/bisect.h"
#include "runtime/util/writer.h"

#define RECORDS(buffer, Type) ((Type *)(buffer).data)
#define RECORD_COUNT(buffer, Type) ((uint32_t)((buffer).length / sizeof(Type)))
/* False when out of memory. */
#define RECORD_ADD(buffer, record) buffer_append(&(buffer), &(record), sizeof(record))
#define RECORDS_SORT(buffer, Type, compare)                                                                  \
    ((buffer).length ? qsort((buffer).data, RECORD_COUNT(buffer, Type), sizeof(Type), compare) : (void)0)

/* In sorted records, one that is equal to `wanted`; or NULL. */
#define RECORDS_FIND(buffer, wanted, compare)                                                                \
    ((buffer).length                                                                                         \
         ? bsearch(&(wanted), (buffer).data, (buffer).length / sizeof(wanted), sizeof(wanted), compare)      \
         : NULL)

/* Keeps the first of each run of equal records. */
static inline void records_drop_repeats(jslm_buffer *buffer, size_t size,
                                        int (*compare)(const void *, const void *))
{
    size_t kept = 0;
    for (size_t at = 0; at < buffer->length; at += size)
        if (kept == 0 || compare(buffer->data + kept - size, buffer->data + at) != 0) {
            memmove(buffer->data + kept, buffer->data + at, size);
            kept += size;
        }
    buffer->length = kept;
}

#endif
