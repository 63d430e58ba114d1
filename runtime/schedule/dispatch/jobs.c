/* Jobs come to wait, and go. */
#include "runtime/formats/timestamp.h"
#include "runtime/schedule/dispatch/parts.h"
#include "runtime/util/bisect.h"

uint32_t index_of_id(const Dispatcher *dispatcher, uint64_t id)
{
    uint32_t at;
    BISECT(at, dispatcher->jobs.count, ((const Job *)dispatcher->jobs.items[at])->shown.id < id);
    return at;
}

const LiveJob *dispatcher_job(const Dispatcher *dispatcher, uint64_t id)
{
    uint32_t at = index_of_id(dispatcher, id);
    const LiveJob *job = at < dispatcher->jobs.count ? dispatcher->jobs.items[at] : NULL;
    return job && job->id == id ? job : NULL;
}

const LiveJob *dispatcher_next_job(const Dispatcher *dispatcher, uint64_t after)
{
    uint32_t at = after == UINT64_MAX ? dispatcher->jobs.count : index_of_id(dispatcher, after + 1);
    return at < dispatcher->jobs.count ? dispatcher->jobs.items[at] : NULL;
}

static jslm_status judge(Dispatcher *dispatcher, const LiveRequest *request, Class **class, jslm_error *error)
{
    Reservation *within = request->reservation ? find_reservation(dispatcher, request->reservation) : NULL;
    if (request->reservation && !within)
        return jslm_fail(error, JSLM_INVALID, "there is no reservation %.100s", request->reservation);
    if (within && !reservation_admits(within->terms, request->user, request->groups))
        return jslm_fail(error, JSLM_INVALID, "%.64s may not use the reservation %.100s", request->user,
                         within->shown.name);
    jslm_status status = find_class(dispatcher, &request->plan, within, class, error);
    if (status != JSLM_OK || !within)
        return status;
    jslm_time_options times = starts_of(dispatcher, *class, JSLM_FOREVER);
    if (times.earliest <= times.latest)
        return JSLM_OK;
    return jslm_fail(error, JSLM_INVALID, "it would outlast the reservation %.100s, which ends at %s",
                     within->shown.name, timestamp_of(within->shown.end / SECOND).text);
}

jslm_status dispatcher_check(Dispatcher *dispatcher, const LiveRequest *request, int64_t now,
                             jslm_error *error)
{
    Class *class;
    catch_up(dispatcher, now);
    return judge(dispatcher, request, &class, error);
}

static void start_waiting(Dispatcher *dispatcher, Job *job)
{
    uint32_t at = dispatcher->waiting.count;
    if (!dispatcher->is_unsorted)
        BISECT(at, dispatcher->waiting.count,
               !goes_before(job->shown.priority, job->shown.id, waiting_at(dispatcher, at)));
    dispatcher->survey.is_outdated |=
        at < dispatcher->waiting.count ||
        !goes_before(dispatcher->survey.after_priority, dispatcher->survey.after_id, job);
    roster_insert(&dispatcher->waiting, at, job);
    if (at < dispatcher->planned) {
        dispatcher->planned++;
        replan(dispatcher);
    }
    dispatcher->scanned = (uint32_t)larger(smaller(dispatcher->scanned, at), dispatcher->planned);
}

jslm_status dispatcher_submit(Dispatcher *dispatcher, const LiveRequest *request, int64_t now,
                              jslm_error *error)
{
    catch_up(dispatcher, now);
    if (dispatcher_job(dispatcher, request->id))
        return jslm_fail(error, JSLM_INVALID, "the scheduler has a job with that id already");
    Class *class = NULL;
    jslm_status status = judge(dispatcher, request, &class, error);
    if (status != JSLM_OK || !class)
        return status;
    Job *job = malloc(sizeof *job);
    if (!job || !roster_reserve(&dispatcher->jobs) || !roster_reserve(&dispatcher->waiting) ||
        join_class(dispatcher, class) != JSLM_OK) {
        free(job);
        return out_of_memory(error);
    }
    *job = (Job){.shown = {request->id, request->priority, request->context,
                           .within = class->within ? &class->within->shown : NULL},
                 .class = class,
                 .within = class->within};
    roster_insert(&dispatcher->jobs, index_of_id(dispatcher, request->id), job);
    start_waiting(dispatcher, job);
    return JSLM_OK;
}

void drop_hold(Dispatcher *dispatcher, Job *job)
{
    if (job->is_held)
        release_hold(dispatcher, timeline_for(dispatcher, job->within), job->hold);
    job->is_held = false;
}

void clear_forecast(Job *job)
{
    jslm_allocation_free((jslm_allocation *)job->shown.allocation);
    free((char *)job->shown.reason);
    job->shown.allocation = NULL;
    job->shown.reason = NULL;
    job->shown.estimate = job->shown.start = job->shown.end = 0;
}

void stop_waiting(Dispatcher *dispatcher, uint32_t index)
{
    Job *job = waiting_at(dispatcher, index);
    dispatcher->is_stale |= job->is_held;
    dispatcher->survey.is_outdated |= job->shown.allocation != NULL;
    drop_hold(dispatcher, job);
    clear_forecast(job);
    leave_class(dispatcher, job->class);
    job->class = NULL;
    roster_remove(&dispatcher->waiting, index);
    dispatcher->planned -= index < dispatcher->planned;
    dispatcher->scanned -= index < dispatcher->scanned;
}

void forget_job(Dispatcher *dispatcher, Job *job)
{
    roster_remove(&dispatcher->jobs, index_of_id(dispatcher, job->shown.id));
    if (dispatcher->events.forgotten)
        dispatcher->events.forgotten(dispatcher->events.context, &job->shown);
    clear_forecast(job);
    free(job);
}

void deny_waiting(Dispatcher *dispatcher, uint32_t index, const char *reason)
{
    Job *job = waiting_at(dispatcher, index);
    stop_waiting(dispatcher, index);
    dispatcher->events.denied(dispatcher->events.context, &job->shown, reason);
    forget_job(dispatcher, job);
}

bool dispatcher_cancel(Dispatcher *dispatcher, uint64_t id)
{
    Job *job = (Job *)dispatcher_job(dispatcher, id);
    if (!job || job->shown.is_running)
        return false;
    stop_waiting(dispatcher, roster_index(&dispatcher->waiting, job));
    forget_job(dispatcher, job);
    return true;
}

void dispatcher_prioritize(Dispatcher *dispatcher, uint64_t id, uint32_t priority)
{
    Job *job = (Job *)dispatcher_job(dispatcher, id);
    if (!job || job->shown.is_running || job->shown.priority == priority)
        return;
    job->shown.priority = priority;
    dispatcher->is_unsorted = true;
    replan(dispatcher);
}
