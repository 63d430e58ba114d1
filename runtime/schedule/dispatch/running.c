/* What running jobs hold, and for how long. */
#include "runtime/formats/timestamp.h"
#include "runtime/schedule/dispatch/parts.h"

enum { LEAST_GRACE = 10 * SECOND };

const Reservation *reservation_in_the_way(const Dispatcher *dispatcher, const jslm_allocation *allocation,
                                          int64_t until)
{
    const Reservation *first = NULL;
    for (uint32_t i = 0; i < dispatcher->reservations.count; i++) {
        const Reservation *each = dispatcher->reservations.items[i];
        if (!each->is_gone && each->shown.start < (first ? first->shown.start : until) &&
            each->shown.end > dispatcher->now && jslm_allocations_compete(each->shown.allocation, allocation))
            first = each;
    }
    return first;
}

static bool hold_until(Dispatcher *dispatcher, Job *job, int64_t until)
{
    job->is_held =
        until > dispatcher->now &&
        went_well(dispatcher, jslm_timeline_hold(timeline_for(dispatcher, job->within), job->shown.allocation,
                                                 dispatcher->now, until, &job->hold, NULL));
    job->held_until = job->is_held ? until : dispatcher->now + LEAST_GRACE;
    dispatcher->next_end = earlier(dispatcher->next_end, job->held_until);
    return job->is_held;
}

/* A job that is past its end, as in an epilog, is expected to stay as long again. */
static int64_t expected_end(const Dispatcher *dispatcher, int64_t end)
{
    int64_t now = dispatcher->now;
    if (end > now)
        return end - now < FORESEEABLE ? end : now + NO_LIMIT;
    return now + later(LEAST_GRACE, now - later(end, now - 3600 * (int64_t)SECOND));
}

void hold_running(Dispatcher *dispatcher, Job *job)
{
    int64_t until = expected_end(dispatcher, job->shown.end);
    drop_hold(dispatcher, job);
    if (hold_until(dispatcher, job, until) || job->within)
        return;
    const Reservation *other = reservation_in_the_way(dispatcher, job->shown.allocation, until);
    if (other)
        hold_until(dispatcher, job, other->shown.start);
}

jslm_status dispatcher_adopt(Dispatcher *dispatcher, const RunningJob *running, int64_t now,
                             jslm_error *error)
{
    catch_up(dispatcher, now);
    if (dispatcher_job(dispatcher, running->id))
        return jslm_fail(error, JSLM_INVALID, "the scheduler has a job with that id already");
    Job *job = malloc(sizeof *job);
    jslm_allocation *allocation = jslm_allocation_copy(running->allocation);
    jslm_status status =
        job && allocation && roster_reserve(&dispatcher->jobs) ? JSLM_OK : out_of_memory(error);
    if (status == JSLM_OK && jslm_claim(dispatcher->state, allocation, NULL) != JSLM_OK)
        status = jslm_fail(error, JSLM_INVALID, "another job has some of its resources");
    if (status != JSLM_OK) {
        jslm_allocation_free(allocation);
        free(job);
        return status;
    }
    *job = (Job){.shown = {.id = running->id,
                           .context = running->context,
                           .is_running = true,
                           .allocation = allocation,
                           .start = running->start,
                           .end = running->end},
                 .within = running->reservation ? find_reservation(dispatcher, running->reservation) : NULL};
    roster_insert(&dispatcher->jobs, index_of_id(dispatcher, running->id), job);
    unplan(dispatcher);
    hold_running(dispatcher, job);
    if (job->within && !job->is_held) { /* the reservation is elsewhere now */
        job->within = NULL;
        hold_running(dispatcher, job);
    }
    job->shown.within = job->within ? &job->within->shown : NULL;
    return JSLM_OK;
}

static jslm_status find_running(Dispatcher *dispatcher, uint64_t id, Job **job, jslm_error *error)
{
    *job = (Job *)dispatcher_job(dispatcher, id);
    return *job && (*job)->shown.is_running ? JSLM_OK
                                            : jslm_fail(error, JSLM_INVALID, "no such job is running");
}

jslm_status dispatcher_release(Dispatcher *dispatcher, uint64_t id, const jslm_idset *ranks, int64_t now,
                               jslm_error *error)
{
    Job *job;
    jslm_allocation *rest = NULL;
    jslm_status status = find_running(dispatcher, id, &job, error);
    if (status == JSLM_OK && ranks)
        status = jslm_allocation_without_ranks(job->shown.allocation, ranks, &rest, error);
    if (status != JSLM_OK)
        return status;
    jslm_release(dispatcher->state, job->shown.allocation, NULL);
    if (rest && (status = jslm_claim(dispatcher->state, rest, error)) != JSLM_OK) {
        jslm_claim(dispatcher->state, job->shown.allocation, NULL);
        jslm_allocation_free(rest);
        return status;
    }
    bool was_held = job->is_held;
    drop_hold(dispatcher, job);
    replan(dispatcher);
    dispatcher->must_mend = true;
    if (!rest) {
        forget_job(dispatcher, job);
        return JSLM_OK;
    }
    jslm_allocation_free((jslm_allocation *)job->shown.allocation);
    job->shown.allocation = rest;
    if (!was_held || !hold_until(dispatcher, job, job->held_until))
        dispatcher->next_end = job->held_until = dispatcher->now;
    catch_up(dispatcher, now);
    return JSLM_OK;
}

jslm_status dispatcher_set_end(Dispatcher *dispatcher, uint64_t id, int64_t end, int64_t now,
                               jslm_error *error)
{
    Job *job;
    catch_up(dispatcher, now);
    jslm_status status = find_running(dispatcher, id, &job, error);
    if (status != JSLM_OK)
        return status;
    if (job->within && end > job->shown.end && end > job->within->shown.end)
        return jslm_fail(error, JSLM_INVALID, "it would outlast the reservation %.100s, which ends at %s",
                         job->within->shown.name, timestamp_of(job->within->shown.end / SECOND).text);
    unplan(dispatcher);
    drop_hold(dispatcher, job);
    const Reservation *other = NULL;
    if (!job->within && end > later(job->shown.end, dispatcher->now) &&
        (dispatcher->lacked_memory || !hold_until(dispatcher, job, expected_end(dispatcher, end))))
        other = reservation_in_the_way(dispatcher, job->shown.allocation, end);
    job->shown.end = other ? job->shown.end : end;
    hold_running(dispatcher, job);
    if (!other)
        return JSLM_OK;
    return jslm_fail(error, JSLM_INVALID, "it would run into the reservation %.100s, which opens at %s",
                     other->shown.name, timestamp_of(other->shown.start / SECOND).text);
}
