/* The text of a state file; docs/state.md describes it. Nothing here touches the disk. */
#ifndef JSL_SCHEDULE_STATE_H
#define JSL_SCHEDULE_STATE_H

#include "compiler/schedule/schedule.h"

#define STATE_FORMAT "jsl-state"
#define STATE_VERSION 1

/* Each of the schedule's bookings that has an allocation. `text` must be empty. */
void state_write(Text *text, const Schedule *schedule);
/*
 * Appends the bookings, as `kept`, to the schedule. Returns NULL, or else adds none and says what is wrong in
 * words that follow the file's name: "is damaged: it is empty".
 */
const char *state_read(Schedule *schedule, const char *text, size_t length);

/* For the reader and the writer: */

typedef struct {
    const char *name, *digest;
    uint32_t host_count;
} ClusterIdentity;

ClusterIdentity cluster_identity(Arena *arena, const jslm_cluster *cluster);

/* A file ends in a seal of this size: the checksum of all that comes before, and the closing brace. */
enum { STATE_SEAL_SIZE = sizeof "  \"checksum\": \"0123456789abcdef\"\n}\n" - 1 };

void state_add_seal(Text *text, const char *before, size_t length);

#endif
