/* Bytes that grow on the stack and move to the heap only once they are many, so a usual plan needs no malloc.
 */
#ifndef JSLM_PLAN_SPOOL_H
#define JSLM_PLAN_SPOOL_H

#include "runtime/util/support.h"
#include "runtime/util/table.h"

enum { SPOOL_ROOM = 2048, FEW_STRINGS = 12 };

typedef struct {
    unsigned char *data;
    size_t length, capacity;
    jslm_status status; /* of the first push that failed: JSLM_NO_MEMORY, or JSLM_TOO_LARGE at 4 GiB */
    unsigned char room[SPOOL_ROOM];
} Spool;

static inline void spool_open(Spool *spool)
{
    spool->data = spool->room;
    spool->length = 0;
    spool->capacity = SPOOL_ROOM;
    spool->status = JSLM_OK;
}

static inline void spool_free(Spool *spool)
{
    if (spool->data != spool->room)
        free(spool->data);
}

/* Adds uninitialised bytes, which stay where they are until the next push. NULL on failure. */
unsigned char *jslm_spool_push(Spool *spool, size_t size);
void jslm_spool_append(Spool *spool, const void *bytes, size_t size);
/* Says in `error` why a spool failed, and returns that status. */
jslm_status jslm_spool_failure(jslm_status status, jslm_error *error);

/* Each distinct string once, named by its offset in `text`. Offset 0 is "". */
typedef struct {
    uint32_t count, first[FEW_STRINGS]; /* these are looked through, and only the rest are hashed */
    HashTable rest;
    Spool text;
} SpoolStrings;

static inline void spool_strings_open(SpoolStrings *strings)
{
    strings->count = 0;
    strings->rest = (HashTable){0};
    spool_open(&strings->text);
    strings->text.room[strings->text.length++] = '\0';
}

static inline void spool_strings_free(SpoolStrings *strings)
{
    if (strings->rest.entries)
        free(strings->rest.entries);
    spool_free(&strings->text);
}

/* These two take a string that is not empty. JSLM_NONE if it is not there. */
uint32_t jslm_spool_find(const SpoolStrings *strings, const char *text);
/* A failure gives 0, and is kept in the status of `text`. */
uint32_t jslm_spool_intern(SpoolStrings *strings, const char *text);

static inline uint32_t spool_intern(SpoolStrings *strings, const char *text)
{
    return text && *text ? jslm_spool_intern(strings, text) : 0;
}

#endif
