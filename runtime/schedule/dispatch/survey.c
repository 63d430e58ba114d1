/*
 * Estimates and reasons. They decide nothing, so they are worked out on a copy of the timeline, which need
 * not start over each time that a job ends, and they get only a small share of the time.
 */
#include <stdio.h>

#include "runtime/formats/timestamp.h"
#include "runtime/schedule/dispatch/parts.h"
#include "runtime/util/bisect.h"

enum { LEAST_PAUSE = SECOND / 4, MOST_PAUSE = 60 * SECOND, PAUSE_FOR_EACH_SECOND = 40 * SECOND };

void drop_survey(Dispatcher *dispatcher)
{
    Survey *survey = &dispatcher->survey;
    jslm_timeline_free(survey->timeline);
    for (uint32_t i = 0; i < dispatcher->reservations.count; i++) {
        Reservation *reservation = dispatcher->reservations.items[i];
        jslm_timeline_free(reservation->surveyed);
        reservation->surveyed = NULL;
    }
    *survey = (Survey){.number = survey->number + 1, .is_outdated = true, .due = survey->due};
}

static void begin_survey(Dispatcher *dispatcher)
{
    Survey *survey = &dispatcher->survey;
    drop_survey(dispatcher);
    survey->due = 0;
    bool has_memory = (survey->timeline = new_timeline(dispatcher, NULL)) != NULL;
    for (uint32_t i = 0; has_memory && i < dispatcher->reservations.count; i++) {
        Reservation *each = dispatcher->reservations.items[i];
        has_memory = (each->surveyed = new_timeline(dispatcher, each->shown.allocation)) != NULL;
        jslm_timeline_hold(survey->timeline, each->shown.allocation, each->shown.start, each->shown.end, NULL,
                           NULL);
    }
    survey->stage = has_memory ? SURVEY_COPYING : SURVEY_NONE;
    survey->is_outdated = !has_memory;
}

static jslm_timeline *surveyed_for(const Dispatcher *dispatcher, const Reservation *within)
{
    return within ? within->surveyed : dispatcher->survey.timeline;
}

/* Where that fails, the survey has the job already, or is about to be outdated. */
void survey_note_start(Dispatcher *dispatcher, const Job *job)
{
    Survey *survey = &dispatcher->survey;
    if (survey->stage != SURVEY_NONE && !(survey->is_outdated && survey->has_caught_up) &&
        jslm_timeline_hold(surveyed_for(dispatcher, job->within), job->shown.allocation, dispatcher->now,
                           job->held_until, NULL, NULL) != JSLM_OK)
        survey->is_outdated = true;
}

static bool copy_next(Dispatcher *dispatcher)
{
    Survey *survey = &dispatcher->survey;
    const Job *job = (const Job *)dispatcher_next_job(dispatcher, survey->after_id);
    if (!job)
        return false;
    survey->after_id = job->shown.id;
    if (job->shown.is_running && job->is_held)
        jslm_timeline_hold(surveyed_for(dispatcher, job->within), job->shown.allocation, dispatcher->now,
                           job->held_until, NULL, NULL);
    return true;
}

/* ---- Reasons ---- */

/* Amounts that are free change with every job, and would be out of date, so they are left out. */
static void say_shortage(Dispatcher *dispatcher, const Class *class, jslm_time_options moment, char *words,
                         size_t size)
{
    jslm_reason reason = {.text = "too little is free"};
    jslm_timeline *timeline = surveyed_for(dispatcher, class->within);
    jslm_time_options afterwards = {JSLM_API, class->budget, JSLM_FOREVER - 2, JSLM_FOREVER - 2, 1};
    bool is_down = !find_room(dispatcher, timeline, class->binding, afterwards, NULL);
    jslm_timeline_explain(timeline, class->binding, dispatcher->workspace, is_down ? &afterwards : &moment,
                          JSLM_BUSY, &reason, NULL);
    const char *amounts = !is_down && reason.cause == JSLM_CAUSE_IN_USE ? strrchr(reason.text, ';') : NULL;
    bool is_reserved = false;
    for (uint32_t i = 0; !class->within && i < dispatcher->reservations.count; i++)
        is_reserved |= ((const Reservation *)dispatcher->reservations.items[i])->has_opened;
    if (amounts)
        (void)snprintf(words, size, "%.*s; running jobs %shold too much of that",
                       (int)(amounts - reason.text), reason.text, is_reserved ? "or reservations " : "");
    else
        (void)snprintf(words, size, "%s", reason.text);
}

/* What would keep such a job from starting now if no other were waiting. */
static void judge_class(Dispatcher *dispatcher, Class *class)
{
    char words[600] = "";
    jslm_timeline *timeline = surveyed_for(dispatcher, class->within);
    jslm_time_options whole = starts_of(dispatcher, class, dispatcher->now), moment = whole;
    moment.duration = 1;
    const jslm_allocation *found;
    const Reservation *other;
    if (class->within && class->within->shown.start > dispatcher->now)
        (void)snprintf(words, sizeof words, "its reservation %.100s opens at %s", class->within->shown.name,
                       timestamp_of(class->within->shown.start / SECOND).text);
    else if (!(found = find_room(dispatcher, timeline, class->binding, moment, NULL)))
        say_shortage(dispatcher, class, moment, words, sizeof words);
    else if (!class->within &&
             (other =
                  reservation_in_the_way(dispatcher, found, end_of(dispatcher, class, dispatcher->now))) &&
             !find_room(dispatcher, timeline, class->binding, whole, NULL))
        (void)snprintf(words, sizeof words, "it would run into the reservation %.100s, which opens at %s",
                       other->shown.name, timestamp_of(other->shown.start / SECOND).text);
    free(class->obstacle);
    class->obstacle = *words ? strdup(words) : NULL;
    class->judged_in = dispatcher->survey.number;
}

static bool judge_next(Dispatcher *dispatcher)
{
    if (dispatcher->survey.next_class >= dispatcher->classes.count)
        return false;
    judge_class(dispatcher, dispatcher->classes.items[dispatcher->survey.next_class++]);
    return true;
}

/* ---- Estimates ---- */

static void tell(Dispatcher *dispatcher, LiveJob *job, int64_t estimate, const char *reason)
{
    int64_t tolerance = later(SECOND, (estimate - dispatcher->now) / 50);
    if (job->reason && strcmp(job->reason, reason) == 0 && !estimate == !job->estimate &&
        llabs(estimate - job->estimate) <= tolerance)
        return;
    free((char *)job->reason);
    job->reason = strdup(reason);
    job->estimate = estimate;
    dispatcher->events.explained(dispatcher->events.context, job);
}

static void forecast(Dispatcher *dispatcher, Job *job)
{
    Class *class = job->class;
    LiveJob *shown = &job->shown;
    jslm_timeline *timeline = surveyed_for(dispatcher, class->within);
    if (class->judged_in != dispatcher->survey.number)
        judge_class(dispatcher, class);
    int64_t start = 0;
    const jslm_allocation *found =
        find_room(dispatcher, timeline, class->binding,
                  starts_of(dispatcher, class, dispatcher->now + FORESEEABLE), &start);
    int64_t end = found ? end_of(dispatcher, class, start) : 0;
    jslm_allocation_free((jslm_allocation *)shown->allocation);
    shown->allocation = found ? jslm_allocation_copy(found) : NULL;
    shown->start = found ? start : 0;
    shown->end = end - start < NO_LIMIT ? end : JSLM_FOREVER;
    if (found)
        jslm_timeline_hold(timeline, found, start, end, NULL, NULL);
    tell(dispatcher, shown, shown->start,
         class->obstacle                     ? class->obstacle
         : !found || start > dispatcher->now ? "it would delay a job that is ahead of it"
         : dispatcher->is_behind             ? "the scheduler is still planning the jobs that are ahead of it"
                                             : "a job that is past its end still holds what it needs");
}

static bool forecast_next(Dispatcher *dispatcher)
{
    Survey *survey = &dispatcher->survey;
    uint32_t at;
    BISECT(at, dispatcher->waiting.count,
           !goes_before(survey->after_priority, survey->after_id, waiting_at(dispatcher, at)));
    if (at == dispatcher->waiting.count)
        return false;
    Job *job = waiting_at(dispatcher, at);
    survey->after_priority = job->shown.priority;
    survey->after_id = job->shown.id;
    jslm_time_options times = starts_of(dispatcher, job->class, JSLM_FOREVER);
    if (times.earliest <= times.latest)
        forecast(dispatcher, job);
    else
        deny_waiting(dispatcher, at, "too little of its reservation is left for it");
    return true;
}

/* False once there is nothing to do. */
static bool take_step(Dispatcher *dispatcher)
{
    Survey *survey = &dispatcher->survey;
    if (survey->stage == SURVEY_COPYING && !copy_next(dispatcher)) {
        survey->stage = SURVEY_JUDGING;
    } else if (survey->stage == SURVEY_JUDGING && !judge_next(dispatcher)) {
        survey->stage = SURVEY_PLANNING;
        survey->after_priority = UINT64_MAX;
    } else if (survey->stage == SURVEY_PLANNING && !forecast_next(dispatcher)) {
        survey->has_caught_up = true;
        return false;
    }
    return survey->stage != SURVEY_NONE;
}

int64_t survey_jobs(Dispatcher *dispatcher)
{
    Survey *survey = &dispatcher->survey;
    int64_t now = dispatcher->now;
    if (!dispatcher->waiting.count) {
        if (survey->stage != SURVEY_NONE)
            drop_survey(dispatcher);
        survey->due = 0;
        return JSLM_FOREVER;
    }
    double started = monotonic_seconds();
    if (survey->stage == SURVEY_NONE || (survey->has_caught_up && survey->is_outdated)) {
        if (!survey->due)
            survey->due = now + earlier(MOST_PAUSE,
                                        later(LEAST_PAUSE, (int64_t)(survey->cost * PAUSE_FOR_EACH_SECOND)));
        if (now < survey->due)
            return survey->due;
        begin_survey(dispatcher);
    }
    bool has_more = true;
    for (int steps = 0; has_more && (!steps++ || has_time(dispatcher));)
        has_more = take_step(dispatcher);
    survey->cost += monotonic_seconds() - started;
    return has_more ? now : survey->is_outdated ? now + 1 : JSLM_FOREVER;
}
