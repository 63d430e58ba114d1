/* Jobs and reservations laid out in time. Times are whole seconds since the epoch. */
#ifndef JSL_SCHEDULE_SCHEDULE_H
#define JSL_SCHEDULE_SCHEDULE_H

#include "compiler/base/text.h"
#include "jslmatch.h"

#define FOREVER INT64_MAX

typedef enum {
    BOOKING_ALLOCATED, /* it starts now, or has started */
    BOOKING_RESERVED,  /* it starts later */
    BOOKING_BUSY,
    BOOKING_NEVER,
    BOOKING_UNDECIDED,
    BOOKING_SKIPPED,
} BookingStatus;

typedef struct Booking Booking;
typedef VECTOR(Booking *) Bookings;

/* A job or a reservation. Names may repeat among jobs, as when one file is matched twice. */
struct Booking {
    /* What a state file keeps: */
    const char *name;
    bool is_reservation;
    int64_t start, end;                /* it excludes its end, which may be FOREVER */
    const jslm_allocation *allocation; /* NULL unless it is allocated or reserved */
    jslm_plan plan;
    const char *bank, *user; /* each may be NULL; `user` is who asked */
    Strings users, groups;   /* who may use a reservation; anyone, if both are empty */
    bool by_shape;           /* a reservation that names no hosts, and so may be moved */
    Booking *within;         /* the reservation that it runs in, which comes earlier; or NULL */

    BookingStatus status;
    const char *reason;     /* why it has no allocation, or what is wrong with the one it has; or NULL */
    jslm_position position; /* to blame, in the plan's file */
    Bookings waits;         /* the jobs that it depends on */
    bool kept;              /* it comes from a state file */
};

typedef struct {
    Arena *arena; /* owns the bookings and their allocations */
    const jslm_cluster *cluster;
    int64_t now;
    Bookings bookings; /* those kept, then new reservations, then new jobs */
} Schedule;

static inline BookingStatus booking_status_of(jslm_verdict verdict)
{
    static const BookingStatus statuses[] = {[JSLM_ALLOCATED] = BOOKING_ALLOCATED,
                                             [JSLM_BUSY] = BOOKING_BUSY,
                                             [JSLM_NEVER] = BOOKING_NEVER,
                                             [JSLM_UNDECIDED] = BOOKING_UNDECIDED};
    return statuses[verdict];
}

static inline const char *booking_status_name(BookingStatus status)
{
    static const char *const names[] = {"allocated", "reserved", "busy", "never", "undecided", "skipped"};
    return names[status];
}

#endif
