/* The runtime's schedule, with what the compiler knows of each booking. */
#ifndef JSL_SCHEDULE_SCHEDULE_H
#define JSL_SCHEDULE_SCHEDULE_H

#include "compiler/base/source.h"
#include "compiler/base/text.h"
#include "runtime/schedule/schedule.h"

#define FOREVER JSLM_FOREVER

typedef VECTOR(const Booking *) Bookings;

/* The `context` of a booking that needs one. */
typedef struct {
    Span span;             /* of a reservation */
    Bookings dependencies; /* of a job: one job for each */
    const char *title;     /* the booking's, unless that repeats its name */
} BookingSource;

static inline BookingSource source_of(const Booking *booking)
{
    BookingSource source = booking->context ? *(const BookingSource *)booking->context : (BookingSource){0};
    source.title = booking->title && !same_text(booking->title, booking->name) ? booking->title : NULL;
    return source;
}

/* An empty one, which is freed with the arena. */
Schedule *schedule_in(Arena *arena, const jslm_cluster *cluster);

jslm_vertex_info vertex_info(const jslm_cluster *cluster, uint32_t vertex);
/* "n[0-3],login" */
const char *hostlist_of(Arena *arena, const char *const *names, size_t count);

#endif
