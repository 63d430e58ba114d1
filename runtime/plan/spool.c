#include "runtime/plan/spool.h"

__attribute__((cold, noinline)) static bool grow(Spool *spool, size_t size)
{
    if (spool->status == JSLM_OK && size > UINT32_MAX - spool->length)
        spool->status = JSLM_TOO_LARGE;
    if (spool->status != JSLM_OK)
        return false;
    size_t capacity = smaller(larger(times(spool->capacity, 2), spool->length + size), UINT32_MAX);
    bool moves = spool->data == spool->room;
    unsigned char *data = realloc(moves ? NULL : spool->data, capacity);
    if (!data) {
        spool->status = JSLM_NO_MEMORY;
        return false;
    }
    spool->data = moves ? memcpy(data, spool->room, spool->length) : data;
    spool->capacity = capacity;
    return true;
}

unsigned char *jslm_spool_push(Spool *spool, size_t size)
{
    if (size > spool->capacity - spool->length && !grow(spool, size))
        return NULL;
    spool->length += size;
    return spool->data + spool->length - size;
}

void jslm_spool_append(Spool *spool, const void *bytes, size_t size)
{
    unsigned char *place = jslm_spool_push(spool, size);
    if (place)
        memcpy(place, bytes, size);
}

jslm_status jslm_spool_failure(jslm_status status, jslm_error *error)
{
    return status == JSLM_TOO_LARGE ? jslm_fail(error, status, "the plan is over the limit of 4 GiB")
                                    : out_of_memory(error);
}

uint32_t jslm_spool_find(const SpoolStrings *strings, const char *text)
{
    const char *all = (const char *)strings->text.data;
    for (uint32_t i = 0; i < strings->count; i++)
        if (all[strings->first[i]] == *text && strcmp(all + strings->first[i], text) == 0)
            return strings->first[i];
    if (strings->rest.count == 0)
        return JSLM_NONE;
    uint64_t hash = jslm_hash_bytes(text, strlen(text));
    for (uint32_t probe = 0;;) {
        uint32_t offset = jslm_table_next(&strings->rest, hash, &probe);
        if (offset == JSLM_NONE || strcmp(all + offset, text) == 0)
            return offset;
    }
}

uint32_t jslm_spool_intern(SpoolStrings *strings, const char *text)
{
    uint32_t offset = jslm_spool_find(strings, text);
    if (offset != JSLM_NONE)
        return offset;
    size_t length = strlen(text);
    offset = (uint32_t)strings->text.length;
    jslm_spool_append(&strings->text, text, length + 1);
    if (strings->text.status != JSLM_OK)
        return 0;
    if (strings->count < FEW_STRINGS)
        strings->first[strings->count++] = offset;
    else if (!jslm_table_add(&strings->rest, jslm_hash_bytes(text, length), offset))
        strings->text.status = JSLM_NO_MEMORY;
    return offset;
}
