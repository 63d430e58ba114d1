/* Why a booking starts when it does, recorded as that is decided. */
#ifndef JSL_RUNTIME_SCHEDULE_WAITS_WAITS_H
#define JSL_RUNTIME_SCHEDULE_WAITS_WAITS_H

#include "jslmatch.h"

typedef struct Booking Booking;

typedef enum {
    WAIT_NONE, /* it did not wait, or nothing says why it did */
    WAIT_DEPENDENCY,
    WAIT_NOT_BEFORE,
    WAIT_LIMIT,
    WAIT_RESERVATION, /* for its own to open; one that is in its way holds resources */
    WAIT_RESOURCES,
    WAIT_KIND_COUNT
} WaitKind;

typedef struct {
    const char *name;
    const Booking *booking; /* NULL if only the name is known, as in a state */
} Awaited;

/* The schedule owns it, and bookings may share it: a sweep that waits for a sweep has one. */
typedef struct AwaitedList {
    struct AwaitedList *older;
    uint32_t count;
    uint32_t gone; /* the caller's own: so many at the end are no longer booked as they were */
    bool is_kept;  /* it comes from a state */
    Awaited items[];
} AwaitedList;

typedef struct {
    WaitKind kind;
    const AwaitedList *jobs; /* whose end let it start; NULL if there are none */
} Waits;

/* As JSON spells it. */
static inline const char *wait_kind_name(WaitKind kind)
{
    static const char *const names[] = {"none",  "dependency",  "not-before",
                                        "limit", "reservation", "resources"};
    return names[kind];
}

#endif
