/* What every view starts from: the bookings to show, each with its footprint. */
#ifndef JSL_SCHEDULE_SURVEY_H
#define JSL_SCHEDULE_SURVEY_H

#include "compiler/base/map.h"
#include "compiler/schedule/footprint.h"
#include "compiler/schedule/schedule.h"

typedef struct {
    const Booking *booking;
    Footprint footprint;
    uint32_t number; /* its place among the entries */
} Entry;

typedef VECTOR(const Entry *) Entries;

typedef struct {
    Arena arena;
    const Schedule *schedule;
    HostIndex index;
    Entries entries;
    Map by_address;
} Survey;

typedef enum { SURVEY_CURRENT, SURVEY_WITH_ENDED } SurveyScope;

Survey survey_of(const Schedule *schedule, SurveyScope scope);
/* NULL if the booking is NULL or left out. */
const Entry *survey_find(const Survey *survey, const Booking *booking);
void survey_free(Survey *survey);

/* Why a booking on the critical path starts no sooner. */
typedef enum {
    WAIT_NONE,       /* it is the first */
    WAIT_DEPENDENCY, /* it depends on the step before */
    WAIT_OPENING,    /* the step before is its reservation */
    WAIT_RESOURCES,  /* the step before held its hosts */
} WaitCause;

typedef struct {
    const Entry *entry;
    WaitCause cause;
} PathStep;

typedef VECTOR(PathStep) CriticalPath;

/* The chain of waits that leads to the last job to end, first step first. Empty if no job ends. */
CriticalPath critical_path_of(Survey *survey);

#endif
