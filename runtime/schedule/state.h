/*
 * The text of a state file; docs/reference/state.md describes it. Nothing here touches the disk. What is
 * wrong with a text is said in words that follow the file's name: "is damaged: it is empty".
 */
#ifndef JSL_RUNTIME_SCHEDULE_STATE_H
#define JSL_RUNTIME_SCHEDULE_STATE_H

#include "runtime/schedule/schedule.h"

#define STATE_FORMAT "jsl-state"
#define STATE_VERSION 1

/* The cluster that a text was written for. Start from {0}, and free the name. */
typedef struct {
    jslm_buffer name;
    int64_t hosts;
    bool is_foreign; /* it is not the schedule's, and that is why the text was refused */
} StateCluster;

/*
 * Fills an empty schedule with the bookings, as `kept`. Of those that have ended it takes only the name, kind
 * and times, so the text must outlive the schedule. JSLM_INVALID; JSLM_UNSUPPORTED for a later format
 * version.
 */
jslm_status state_read(Schedule *schedule, const char *text, size_t length, StateCluster *cluster,
                       jslm_error *error);
/* Reads the rest of a booking, unless it is there. JSLM_INVALID if the text is wrong. */
jslm_status state_recall(const Schedule *schedule, Booking *booking, jslm_error *error);

/* Takes the next piece of a text. Any status but JSLM_OK ends the writing and is returned. */
typedef jslm_status StateSink(void *context, const char *bytes, size_t length);

/*
 * Writes the bookings that are placed; those that have not changed are copied from the text that was read.
 * JSLM_INVALID if state_read would refuse one that is new, so that such a text never replaces a good one.
 */
jslm_status state_write(Schedule *schedule, StateSink *sink, void *context, jslm_error *error);

/* Appends what a cluster goes by: the name of its root, or else its hosts. */
jslm_status state_cluster_name(const jslm_cluster *cluster, jslm_buffer *out);

/* A text ends in a seal of this size: the FNV-1a checksum of all that comes before, and the closing brace. */
enum { STATE_SEAL_SIZE = sizeof "  \"checksum\": \"0123456789abcdef\"\n}\n" - 1 };

typedef struct {
    char text[STATE_SEAL_SIZE + 1];
} StateSeal;

StateSeal state_seal(uint64_t checksum);

#endif
