/* A state keeps only the names of what a job waits for. This finds their bookings again. */
#ifndef JSL_SCHEDULE_VIEW_AWAITED_H
#define JSL_SCHEDULE_VIEW_AWAITED_H

#include "compiler/base/map.h"
#include "compiler/schedule/schedule.h"

/* Set the first two. */
typedef struct {
    Arena *arena;
    const Schedule *schedule;
    Map kept; /* by a time at which it starts or ends, and its name */
    bool is_filled;
} Namesakes;

/* NULL if it is gone. */
const Booking *awaited_booking(Namesakes *namesakes, const Booking *waiting, const Awaited *awaited);

#endif
