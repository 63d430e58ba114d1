/*
 * A dispatcher has three views of its cluster. The state is what running jobs have, and no job starts without
 * claiming it there. The timeline adds their ends, the reservations, and as many plans of waiting jobs as a
 * decision to backfill needs (backfill.c). The survey is a copy on which all are planned, at leisure
 * (survey.c).
 */
#ifndef JSL_RUNTIME_SCHEDULE_DISPATCH_PARTS_H
#define JSL_RUNTIME_SCHEDULE_DISPATCH_PARTS_H

#include "runtime/schedule/dispatch/dispatcher.h"
#include "runtime/schedule/parts.h"

enum { SECOND = 1000 };

/* A job with no limit is planned as so long a one, or no job behind it would have a plan to keep others off.
 */
#define NO_LIMIT ((int64_t)1 << 42)
#define FORESEEABLE (NO_LIMIT / 2)

/* Pointers, in an order that the owner keeps. */
typedef struct {
    void **items;
    uint32_t count, capacity;
} Roster;

/* Makes room for one more. */
bool roster_reserve(Roster *roster);
void roster_insert(Roster *roster, uint32_t index, void *item);
void roster_remove(Roster *roster, uint32_t index);
/* It must be there. */
uint32_t roster_index(const Roster *roster, const void *item);

typedef struct {
    LiveReservation shown;
    Booking *terms; /* owns what `shown` points to; its `reason` is the trouble */
    jslm_binding *binding;
    uint32_t hold;
    jslm_timeline *inner, *surveyed;
    bool has_opened, is_gone;
} Reservation;

/* What all the waiting jobs with one request, duration and reservation share. */
typedef struct {
    jslm_plan plan;
    jslm_binding *binding;
    Reservation *within;
    int64_t duration; /* NO_LIMIT if it has none */
    uint64_t budget;  /* with which it was found to fit */
    uint32_t jobs;
    uint64_t blocked_in,
        distant_in;     /* the pass in which it could not start now, and not within the horizon */
    uint64_t judged_in; /* the survey that gave `obstacle` */
    char *obstacle;
} Class;

typedef struct {
    LiveJob shown;
    Class *class; /* NULL once it runs */
    Reservation *within;
    uint32_t hold;
    bool is_held;
    int64_t held_until; /* of a running job: when its hold must be looked at again */
} Job;

typedef enum { SURVEY_NONE, SURVEY_COPYING, SURVEY_JUDGING, SURVEY_PLANNING } SurveyStage;

typedef struct {
    SurveyStage stage;
    uint64_t number;
    jslm_timeline *timeline;
    uint64_t after_id, after_priority; /* the last job that this stage has seen */
    uint32_t next_class;
    bool is_outdated, has_caught_up;
    int64_t due; /* when the next may begin; 0 if that is still to be set */
    double cost; /* seconds */
} Survey;

struct Dispatcher {
    const jslm_cluster *cluster;
    DispatchEvents events;
    jslm_workspace *workspace;
    jslm_state *state, *idle; /* both with every host up */
    jslm_timeline *timeline;
    bool *is_down; /* by the index of the host */
    int64_t now;
    double deadline; /* of this call to work, by the monotonic clock */

    Roster jobs;    /* by id */
    Roster waiting; /* in their turn, unless `is_unsorted` */
    Roster classes; /* by hash */
    Class *spare;   /* the last that had no jobs, for the next that is like them */
    Roster reservations;
    int64_t next_end; /* no running job is held for less */
    bool must_mend;
    bool lacked_memory; /* so the timelines may be wrong, and nothing is decided until they are made anew */

    /* The pass over the waiting jobs. The first `planned` have what plans they need; up to `scanned`, none
     * can start. */
    uint64_t pass, starts;
    uint32_t planned, scanned, blocked_classes, late_slices;
    int64_t horizon;
    bool is_stale, is_unsorted, is_cut_short, is_behind;

    Survey survey;
};

static inline Job *waiting_at(const Dispatcher *dispatcher, uint32_t index)
{
    return dispatcher->waiting.items[index];
}

static inline jslm_timeline *timeline_for(const Dispatcher *dispatcher, const Reservation *within)
{
    return within ? within->inner : dispatcher->timeline;
}

static inline bool goes_before(uint64_t priority, uint64_t id, const Job *other)
{
    return priority != other->shown.priority ? priority > other->shown.priority : id < other->shown.id;
}

/* Something has changed that may let a job start, or start sooner. */
static inline void replan(Dispatcher *dispatcher)
{
    dispatcher->is_stale = dispatcher->survey.is_outdated = true;
    if (dispatcher->horizon - dispatcher->now > FORESEEABLE)
        dispatcher->horizon = 0; /* it is widened again if a job with no limit still needs that */
}

/* For what changes or searches a timeline, where the caller has no way to fail. */
static inline bool went_well(Dispatcher *dispatcher, jslm_status status)
{
    dispatcher->lacked_memory |= status == JSLM_NO_MEMORY;
    return status == JSLM_OK;
}

static inline void release_hold(Dispatcher *dispatcher, jslm_timeline *timeline, uint32_t hold)
{
    went_well(dispatcher, jslm_timeline_release(timeline, hold, INT64_MIN, NULL));
}

/* ---- dispatcher.c ---- */

double monotonic_seconds(void);
bool has_time(const Dispatcher *dispatcher);
/* Takes the time, recovers from any lack of memory, and holds the jobs that have outstayed their ends for
 * longer. */
void catch_up(Dispatcher *dispatcher, int64_t now);
/* Of the whole cluster, or within an allocation; with the hosts down that are. NULL when out of memory. */
jslm_timeline *new_timeline(const Dispatcher *dispatcher, const jslm_allocation *within);

/* ---- classes.c ---- */

/* The steps that one search for it may take. */
uint64_t search_budget(const Dispatcher *dispatcher, const jslm_plan *plan);
/* A class with no jobs lasts until the next call. JSLM_INVALID if such a job could never run. */
jslm_status find_class(Dispatcher *dispatcher, const jslm_plan *plan, Reservation *within, Class **found,
                       jslm_error *error);
jslm_status join_class(Dispatcher *dispatcher, Class *class);
void leave_class(Dispatcher *dispatcher, Class *class);
void drop_spare_class(Dispatcher *dispatcher);
/* The starts that its jobs may have, up to `latest`. There are none if it is too late for its reservation. */
jslm_time_options starts_of(const Dispatcher *dispatcher, const Class *class, int64_t latest);
int64_t end_of(const Dispatcher *dispatcher, const Class *class, int64_t start);
/* NULL if it finds no start. The allocation lies in the workspace. */
const jslm_allocation *find_room(Dispatcher *dispatcher, jslm_timeline *timeline, const jslm_binding *binding,
                                 jslm_time_options times, int64_t *start);

/* ---- jobs.c ---- */

uint32_t index_of_id(const Dispatcher *dispatcher, uint64_t id);
void stop_waiting(Dispatcher *dispatcher, uint32_t index);
void deny_waiting(Dispatcher *dispatcher, uint32_t index, const char *reason);
/* One that is no longer waiting, and holds nothing. */
void forget_job(Dispatcher *dispatcher, Job *job);
void drop_hold(Dispatcher *dispatcher, Job *job);
void clear_forecast(Job *job);

/* ---- running.c: waiting jobs must have no plans in their way ---- */

/* Holds a running job to its end or a little past now, or as far towards that as reservations allow. */
void hold_running(Dispatcher *dispatcher, Job *job);
/* The first to open that has some of the allocation between now and then; or NULL. */
const Reservation *reservation_in_the_way(const Dispatcher *dispatcher, const jslm_allocation *allocation,
                                          int64_t until);

/* ---- backfill.c ---- */

/* Drops the plans of all waiting jobs at once. */
void unplan(Dispatcher *dispatcher);
/* False if it ran out of time. */
bool start_jobs(Dispatcher *dispatcher);

/* ---- survey.c ---- */

/* Gives the time at which there is more to do. */
int64_t survey_jobs(Dispatcher *dispatcher);
void drop_survey(Dispatcher *dispatcher);
void survey_note_start(Dispatcher *dispatcher, const Job *job);

/* ---- reservations.c ---- */

Reservation *find_reservation(const Dispatcher *dispatcher, const char *name);
/* Opens, closes and moves them. Gives the time when that is next needed. */
int64_t tend_reservations(Dispatcher *dispatcher);
void free_reservation(Reservation *reservation);

#endif
