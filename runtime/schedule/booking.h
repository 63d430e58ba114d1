/* A job or a reservation, and what it was given. Times are whole seconds since the epoch. */
#ifndef JSL_RUNTIME_SCHEDULE_BOOKING_H
#define JSL_RUNTIME_SCHEDULE_BOOKING_H

#include "runtime/schedule/waits/waits.h"

typedef enum {
    BOOKING_ALLOCATED, /* it starts now, or has started */
    BOOKING_RESERVED,  /* it starts later */
    BOOKING_BUSY,
    BOOKING_NEVER,
    BOOKING_UNDECIDED,
    BOOKING_SKIPPED,
} BookingStatus;

typedef struct {
    const char **items;
    uint32_t count;
} Names;

/* Where a booking stands in the text of the state that it was read from. */
typedef struct {
    const char *text; /* NULL if it is new, or has changed since */
    size_t length;
    uint64_t sum_before, sum_after; /* the checksum of that state so far, at each end of the text */
    uint32_t index;
    bool waits_as_before; /* it leaves the names of what it waits for to the entry before it */
} StoredBooking;

/* Names may repeat among jobs, as when one file is matched twice. */
struct Booking {
    const char *name;
    const char *title;  /* the `name` that a job was given beside its id; or NULL */
    int64_t start, end; /* it excludes its end, which may be JSLM_FOREVER */
    Booking *within;    /* the reservation that it runs in, which comes earlier; or NULL */
    bool is_reservation;
    bool by_shape;  /* a reservation that names no hosts, and so may be moved */
    bool continues; /* a job from its resizing on; the booking just before is that job until then */
    bool kept;      /* it comes from a state and was not asked for again, or a resizing has ended it */
    /* It is a live cluster's own: kept, with no plan, and never written to a state. */
    bool is_live;
    bool is_unknown; /* it stands for live jobs that the scheduler does not show */
    bool is_hidden;  /* the caller's own: not worth showing */
    bool is_marked;  /* likewise, for a moment */
    bool is_listed;  /* likewise: it is live, and shown for its own sake */
    BookingStatus status;
    Waits waits; /* of one that is not placed: what decided when its fate was known */

    /* These are empty in a kept booking that has ended, until state_recall. */
    const jslm_allocation *allocation; /* NULL unless it is placed */
    jslm_plan plan;
    const char *bank, *user; /* each may be NULL; `user` is who asked */
    Names users, groups;     /* who may use a reservation; anyone, if both are empty */
    jslm_position position;  /* to blame, in the plan's file */

    const char *reason; /* why it is not placed, or what is wrong with its allocation; or NULL */
    void *context;      /* the caller's own */

    /* The schedule's own: */
    StoredBooking stored;
    jslm_timeline *inner;     /* of the jobs in a reservation that has not ended */
    jslm_buffer inner_owners; /* the booking of each of its holds */
    uint32_t hold, written_index;
    bool is_held, collides;
};

static inline bool booking_is_placed(const Booking *booking)
{
    return booking->status == BOOKING_ALLOCATED || booking->status == BOOKING_RESERVED;
}

BookingStatus booking_status_of(jslm_verdict verdict);
const char *booking_status_name(BookingStatus status);
/* Rounded up; JSLM_FOREVER for what is too large. */
int64_t whole_seconds(double seconds);

#endif
