/* Fails the project's own allocations, which the linker routes here. Those inside hwloc and libc succeed. */
#ifndef JSL_TESTS_FAULTS_SHORTAGE_H
#define JSL_TESTS_FAULTS_SHORTAGE_H

#include "jslmatch.h"

/* Makes calls, each through ATTEMPT, and appends all that they answer to `record`. */
typedef void Story(const void *context, jslm_buffer *record);

/*
 * Tells the story again and again, so that each allocation of each call fails: alone, and with all after it.
 * The record must always come out the same.
 */
void fail_each_allocation(Story *story, const void *context, const char *name);

/* A call that fails must say that memory ran out, must leave `witness` as it was, and must succeed in the
 * end. */
#define ATTEMPT(call, witness)                                                                               \
    do {                                                                                                     \
        uint64_t before = (witness);                                                                         \
        shortage_begin();                                                                                    \
        while (shortage_open(), shortage_close((call), #call))                                               \
            shortage_check(before == (witness), #call);                                                      \
    } while (0)

/* Lets the rest of a call that is being attempted have memory. Returns whether any was refused. */
bool shortage_end(void);

#define MADE(pointer) ((pointer) ? JSLM_OK : JSLM_NO_MEMORY)

void record_text(jslm_buffer *record, const char *text);
void record_number(jslm_buffer *record, uint64_t number);

/* The parts of ATTEMPT. shortage_close returns whether to call again. */
void shortage_begin(void);
void shortage_open(void);
bool shortage_close(jslm_status status, const char *call);
void shortage_check(bool is_unchanged, const char *call);

#endif
