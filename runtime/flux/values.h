/* Times, bytes and ranks, as the scheduler's messages and stored records have them. */
#ifndef JSL_FLUX_VALUES_H
#define JSL_FLUX_VALUES_H

#include <jansson.h>

#include "runtime/formats/json/out.h"
#include "runtime/schedule/booking.h"

/* NULL unless the member is there and is a string. */
static inline const char *string_in(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

/* Of seconds since the epoch: 0 for what is negative, and JSLM_FOREVER for what is too large. */
int64_t milliseconds_of(double seconds);

/* Each of these writes a member of an object, or nothing for NULL, 0 or JSLM_FOREVER. */
void out_text(Writer *out, const char *key, const char *text);
void out_time(Writer *out, const char *key, int64_t milliseconds);
void out_bytes(Writer *out, const char *key, const void *bytes, size_t size);
void out_allocation(Writer *out, const char *key, const jslm_allocation *allocation);
void out_names(Writer *out, const char *key, Names names);
/* A member whose value is JSON already. */
void out_json(Writer *out, const char *key, const char *json);

/* Takes base64. False for NULL, or anything else. Free `bytes` either way. */
bool read_bytes(const char *text, jslm_buffer *bytes);
/* Likewise; JSLM_INVALID unless it is an allocation of this cluster. JSLM_NO_MEMORY. */
jslm_status read_allocation(const char *text, const jslm_cluster *cluster, jslm_allocation **allocation);
/* Takes an array of strings, or NULL. The names lie in it; free their `items` either way. */
bool read_names(const json_t *array, Names *names);
/* Adds the ranks of an Rv1: all, or only those without a core. False if it is malformed. */
bool read_ranks(const json_t *r, bool only_coreless, jslm_idset *ranks);

#endif
