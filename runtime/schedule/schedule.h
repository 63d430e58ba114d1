/*
 * Jobs and reservations laid out in time: each reservation gets the window it asks for, and each job in turn
 * the earliest start at which it fits. Like libjslmatch, nothing here prints or exits. A call that fails,
 * also for lack of memory, changes nothing. What is passed in is copied, and a booking that is dropped is
 * freed.
 */
#ifndef JSL_RUNTIME_SCHEDULE_SCHEDULE_H
#define JSL_RUNTIME_SCHEDULE_SCHEDULE_H

#include "runtime/schedule/booking.h"
#include "runtime/schedule/limiter.h"
#include "runtime/schedule/packing.h"

/* Set the first five, and leave the rest zeroed. */
typedef struct {
    const jslm_cluster *cluster;
    jslm_workspace *workspace; /* with the policy to follow */
    uint64_t budget;
    int64_t now;
    bool records_waits; /* else no new booking says why it starts when it does */

    struct {
        Booking **items;
        uint32_t count, capacity;
    } bookings; /* oldest first */
    jslm_timeline *timeline;
    void *reservations; /* a tsearch tree, by name */

    AwaitedList *awaited; /* the newest */
    jslm_buffer owners;   /* the booking of each hold on the timeline ... */
    uint32_t noted;       /* ... for so many bookings */
    jslm_endings *endings;
} Schedule;

/*
 * Call it once, after any state_read and before adding anything. It holds the kept bookings, moves the
 * reservations whose hosts are down if it can, and gives a `reason` to all that have such hosts. JSLM_INVALID
 * if some booking `collides` with an earlier one. After any failure, the schedule can only be freed.
 */
jslm_status schedule_start(Schedule *schedule);
void schedule_free(Schedule *schedule);

/*
 * Appends a booking that `is_live`, with the name, times, kind and users of `like`, after schedule_start. It
 * holds nothing on the timeline, since such bookings may overlap. Fails as jslm_allocation_make does.
 */
jslm_status schedule_add_live(Schedule *schedule, const Booking *like, const jslm_holding *holdings,
                              size_t count, Booking **added);
/*
 * Likewise for one that a live scheduler has placed on this same cluster, with the allocation, `within`, bank
 * and reason of `like` too. It holds what others leave of that. With no allocation it is busy. It fails only
 * for lack of memory, and the schedule can then only be freed.
 */
jslm_status schedule_add_planned(Schedule *schedule, const Booking *like, Booking **added);

/* Holds something for one of these, in a reservation or for NULL in the cluster, as jslm_timeline_hold does.
 */
jslm_status schedule_hold_for(Schedule *schedule, Booking *reservation, const Booking *owner,
                              const jslm_allocation *allocation, int64_t start, int64_t end);

/* The oldest booking of that name that has not ended, or else the oldest, or NULL. None that is live. */
Booking *schedule_find(const Schedule *schedule, const char *name);
/* NULL if there is none. */
Booking *schedule_find_reservation(const Schedule *schedule, const char *name);
/*
 * Drops a job with all its sizes, or a reservation with its jobs, whose number goes in `jobs_within`. No
 * other booking moves. It may be called before schedule_start.
 */
jslm_status schedule_drop(Schedule *schedule, Booking *booking, uint32_t *jobs_within);

typedef struct {
    jslm_plan plan;
    const jslm_binding *binding;
    const char *bank, *user; /* each may be NULL; without a user, every reservation admits the job */
    const char *title;       /* or NULL */
} Request;

/* ---- Jobs ---- */

typedef struct {
    Request request;
    Names groups;     /* of its user */
    int64_t earliest; /* it starts no sooner, nor before now */
    Waits waits;      /* what decides that */
    bool may_wait;    /* if it is busy then, it gets a later start; one in a reservation always may */
    Booking *within;  /* a reservation, or NULL */
    Limiter *limiter; /* shared with the jobs that it is counted with, or NULL */
    Packing packing;  /* from its admission */
} JobRequest;

/* For the `waits` of a request, of one booking or more. NULL when out of memory. */
const AwaitedList *schedule_list_awaited(Schedule *schedule, const Booking *const *bookings, size_t count);

/*
 * Each appends a booking, placed or not, and fails only for lack of memory. One that is refused without a
 * search starts and ends at the time when its fate is known.
 */
jslm_status schedule_add_job(Schedule *schedule, const JobRequest *job, Booking **added);
/* For a job that the caller has found cannot run. */
jslm_status schedule_add_refused(Schedule *schedule, const JobRequest *job, BookingStatus status,
                                 const char *reason, Booking **added);

/*
 * Gives a job another count, as jslm_resize does, from now or from its start. If it has started, its booking
 * ends now and `job` becomes the one that `continues` it. Unless the verdict is JSLM_ALLOCATED, nothing
 * changes. JSLM_INVALID says why this job cannot have this count.
 */
jslm_status schedule_resize(Schedule *schedule, Booking **job, uint64_t count, jslm_verdict *verdict,
                            jslm_error *error);

/* ---- Reservations ---- */

typedef struct {
    Request request;
    int64_t start;
    Names users, groups;
    bool by_shape;
    bool may_start_later; /* it takes the earliest window from `start`, or from now */
} ReservationRequest;

typedef enum {
    RESERVATION_MADE, /* or it was there already, and only its users, groups and bank were updated */
    RESERVATION_NAME_TAKEN,
    RESERVATION_IN_THE_PAST,
    RESERVATION_COLLIDES,
    RESERVATION_DOES_NOT_FIT,
} ReservationVerdict;

enum { MOST_RIVALS = 4 };

typedef struct {
    ReservationVerdict verdict;
    Booking *booking;                   /* the one that was made, or that has the name */
    const Booking *rivals[MOST_RIVALS]; /* the first that it collides with */
    uint32_t rival_count;
    jslm_reason reason; /* why it collides or does not fit: the `text`, and a `cause` if hosts are down */
} ReservationResult;

/* A refusal is a verdict, and adds no booking. It fails as state_recall does. */
jslm_status schedule_add_reservation(Schedule *schedule, const ReservationRequest *reservation,
                                     ReservationResult *result, jslm_error *error);

#endif
