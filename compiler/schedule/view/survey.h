/* What every view starts from: the bookings to show, each with its footprint. */
#ifndef JSL_SCHEDULE_VIEW_SURVEY_H
#define JSL_SCHEDULE_VIEW_SURVEY_H

#include "compiler/base/map.h"
#include "compiler/schedule/view/footprint.h"

typedef struct Entry Entry;
typedef VECTOR(const Entry *) Entries;

struct Entry {
    const Booking *booking;
    Footprint footprint;
    uint32_t number;    /* its place among the entries */
    WaitKind waits_for; /* WAIT_NONE unless it starts later */
    /* Those that it waits for and that are shown, or the reservation whose opening it waits for. Thousands of
     * entries may share the `items` of one long list. */
    Entries awaited;
    uint32_t awaited_starts; /* how many of those start when it does, as for `after started` */
};

static inline const char *shown_status(const Booking *booking)
{
    if (!booking->is_live || (booking->is_reservation && booking->allocation))
        return booking_status_name(booking->status);
    if (!booking->allocation)
        return booking->is_reservation ? "damaged" : "waiting";
    return booking->status == BOOKING_RESERVED ? "planned" : "running";
}

/* It is a live cluster's own, and is shown only to explain the user's. */
static inline bool is_bystander(const Booking *booking)
{
    return booking->is_live && !booking->is_listed;
}

typedef struct {
    Arena arena;
    const Schedule *schedule;
    HostIndex index;
    Entries entries;
    Map by_address;
    uint32_t live_jobs, waiting_jobs, live_reservations; /* shown or not; the first run */
    bool lists_live;
    bool has_unknown_jobs;
} Survey;

/* The second is for accounting, and so has no bystanders. */
typedef enum { SURVEY_CURRENT, SURVEY_WITH_ENDED } SurveyScope;

/* The caller frees its arena. */
Survey survey_of(const Schedule *schedule, SurveyScope scope);
/* NULL if the booking is NULL or left out. */
const Entry *survey_find(const Survey *survey, const Booking *booking);
/* A sentence about what a live cluster has of its own; NULL if nothing. */
const char *survey_live_summary(Survey *survey);

/* "waits for prep", "waits for what a, b and 3 more hold"; NULL for WAIT_NONE. */
const char *wait_phrase(Arena *arena, const Entry *entry);

typedef struct {
    const Entry *entry;
    WaitKind cause; /* its entry's `waits_for`; the step before is among that one's `awaited` */
} PathStep;

typedef VECTOR(PathStep) CriticalPath;

/* The chain of waits that leads to the last job to end, first step first. Empty if no job ends. */
CriticalPath critical_path_of(Survey *survey);

#endif
