/* The scheduler's own state, and the steps that jobs and reservations share. */
#ifndef JSL_SCHEDULE_LINES_H
#define JSL_SCHEDULE_LINES_H

#include "compiler/schedule/scheduler.h"

/* A reservation, with the timeline of the jobs within it. */
typedef struct {
    Booking *booking;
    jslm_timeline *timeline;
    Span span; /* no place if it is only kept */
} Venue;

struct Scheduler {
    Schedule *schedule;
    Arena *arena;
    SchedulerOptions options;
    Diagnostics *diagnostics;
    jslm_timeline *timeline;
    Map venues;   /* by name */
    Map jobs;     /* the latest booking of each name */
    Map limiters; /* by the name of the sweep */
};

/* lines.c */
jslm_timeline *owned_timeline(Arena *arena, jslm_timeline *timeline);
/* Sets the booking's status and either its allocation and times or its reason. It holds nothing. */
bool find_start(Scheduler *scheduler, jslm_timeline *timeline, const jslm_binding *binding,
                jslm_time_options times, Booking *booking);
/* False if it collides. `handle` may be NULL. */
bool hold_booking(jslm_timeline *timeline, const Booking *booking, uint32_t *handle);
/* The booking's whole seconds; FOREVER if unlimited. */
int64_t booking_duration(const Booking *booking);
int64_t later_by(int64_t time, int64_t seconds);
int64_t whole_seconds(double seconds);
Booking *booking_new(Scheduler *scheduler, const PlannedJob *job);
Venue *open_venue(Scheduler *scheduler, Booking *reservation);
const char *time_text(Arena *arena, int64_t time);

/* kept.c */
void hold_kept(Scheduler *scheduler);

/* limiter.c: how many of a sweep's jobs run at each moment. Zeroed is empty. */
typedef struct {
    int64_t time, running; /* from this time to the next step's */
} Step;

typedef struct {
    VECTOR(Step) steps;
    int64_t full_from, full_until; /* a stretch known to have no room */
} Limiter;

/* The first time from `earliest` on after which fewer than `limit` run for `duration`; FOREVER if none. */
int64_t limiter_first_room(Limiter *limiter, int64_t limit, int64_t earliest, int64_t duration);
void limiter_add(Arena *arena, Limiter *limiter, int64_t start, int64_t end);

#endif
