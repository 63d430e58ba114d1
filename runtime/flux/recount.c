/*
 * Flux sends no `sched.free` until the scheduler is ready, so one that falls after the hello is lost, and the
 * job would keep its resources for ever. A second hello, once ready, shows what has gone meanwhile.
 */
#include "runtime/flux/parts.h"

static void confirm(Scheduler *scheduler, const char *text)
{
    json_t *listed = json_loads(text, 0, NULL);
    const LiveJob *live =
        dispatcher_job(scheduler->dispatcher, (uint64_t)json_integer_value(json_object_get(listed, "id")));
    const char *freed = string_in(listed, "free");
    jslm_idset ranks = {0};
    if (!listed)
        give_up(scheduler, "cannot read the job manager's list of running jobs");
    if (live)
        ((Job *)live->context)->is_confirmed = true;
    if (live && freed && jslm_idset_parse(freed, &ranks, NULL) == JSLM_OK)
        dispatcher_release(scheduler->dispatcher, live->id, &ranks, time_now(scheduler), NULL);
    jslm_idset_free(&ranks);
    json_decref(listed);
}

static void release_unconfirmed(Scheduler *scheduler)
{
    uint64_t id = 0;
    for (const LiveJob *live; (live = dispatcher_next_job(scheduler->dispatcher, id));) {
        id = live->id;
        if (!((const Job *)live->context)->is_confirmed)
            dispatcher_release(scheduler->dispatcher, id, NULL, time_now(scheduler), NULL);
    }
}

static void on_listed(void *context, int errnum, const char *text)
{
    Scheduler *scheduler = context;
    if (!errnum && !scheduler->is_stopped)
        confirm(scheduler, text);
    if (errnum && errnum != ENODATA)
        give_up(scheduler, text);
    if (!errnum || !was_last_reply(scheduler))
        return;
    release_unconfirmed(scheduler);
    begin_serving(scheduler);
}

void recount_running_jobs(Scheduler *scheduler)
{
    if (dispatcher_next_job(scheduler->dispatcher, 0))
        say_hello(scheduler, on_listed);
    else
        begin_serving(scheduler);
}
