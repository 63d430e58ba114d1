/* Takes in the jobs that have resources already, whichever scheduler gave them (RFC 27's hello). */
#include "runtime/flux/grant.h"
#include "runtime/flux/parts.h"

enum { LOOKUP_CURRENT = 2 }; /* job-info's flag for an R with its updates applied */

typedef struct {
    Scheduler *scheduler;
    uint64_t id;
    uint32_t userid;
    jslm_idset freed; /* the ranks that housekeeping has given back */
    json_t *grant;
} Found;

static void abandon(const Found *found, const char *reason)
{
    Scheduler *scheduler = found->scheduler;
    log_line(scheduler, LOG_ERR, "raising fatal exception on running job %ju: %s", (uintmax_t)found->id,
             reason);
    char note[384];
    (void)snprintf(note, sizeof note, "failed to reallocate R for running job: %s", reason);
    Writer out = open_object(scheduler);
    json_out_number_member(&out, "id", (int64_t)found->id);
    json_out_number_member(&out, "severity", 0);
    out_text(&out, "type", "scheduler-restart");
    out_text(&out, "note", note);
    const char *payload = close_object(&out);
    if (!payload || !ask(scheduler, "job-manager.raise", payload, log_failure, scheduler))
        give_up(scheduler, "out of memory");
}

/* False when out of memory, which jansson often calls bad syntax. `*value` is NULL for that too. */
static bool parse(const char *text, json_t **value)
{
    errno = 0;
    *value = json_loads(text, 0, NULL);
    return *value || errno != ENOMEM;
}

static int64_t time_in(const json_t *r, const char *key)
{
    return milliseconds_of(json_number_value(json_object_get(json_object_get(r, "execution"), key)));
}

static jslm_status read_held(const Found *found, const char *r, int64_t start, jslm_allocation **allocation,
                             jslm_error *error)
{
    const Scheduler *scheduler = found->scheduler;
    jslm_allocation *whole = NULL;
    jslm_status status = grant_allocation(found->grant, scheduler->cluster, scheduler->digest, start, &whole);
    if (status == JSLM_NO_MEMORY)
        return out_of_memory(error);
    if (status != JSLM_OK)
        status = jslf_read_allocation(scheduler->cluster, r, strlen(r), NULL, &whole, NULL, error);
    if (status != JSLM_OK || !found->freed.range_count) {
        *allocation = whole;
        return status;
    }
    status = jslm_allocation_without_ranks(whole, &found->freed, allocation, error);
    jslm_allocation_free(whole);
    return status;
}

static jslm_status adopt(const Found *found, const char *r, jslm_error *error)
{
    Scheduler *scheduler = found->scheduler;
    json_t *parsed;
    if (!parse(r, &parsed))
        return out_of_memory(error);
    int64_t now = time_now(scheduler), start = time_in(parsed, "starttime"),
            end = time_in(parsed, "expiration");
    json_decref(parsed);
    RunningJob running = {.id = found->id,
                          .start = start && start < now ? start : now,
                          .end = end ? end : JSLM_FOREVER,
                          .reservation = string_in(found->grant, "reservation")};
    /* It ends with the instance, and Flux will extend it with the instance, unasked. */
    if (end == scheduler->expiration && !running.reservation)
        running.end = JSLM_FOREVER;
    Job *job = job_new(scheduler, found->id, found->userid, string_in(found->grant, "name"),
                       string_in(found->grant, "bank"));
    if (!job)
        return out_of_memory(error);
    job->phase = JOB_RUNNING;
    jslm_allocation *allocation = NULL;
    jslm_status status = read_held(found, r, start, &allocation, error);
    running.context = job;
    running.allocation = allocation;
    if (status == JSLM_OK)
        status = dispatcher_adopt(scheduler->dispatcher, &running, now, error);
    if (status != JSLM_OK)
        job_free(job);
    jslm_allocation_free(allocation);
    return status;
}

/* Ends the search for one job. With an `errnum` the text says what went wrong, and else it is R. */
static void on_r(void *context, int errnum, const char *text)
{
    Found *found = context;
    Scheduler *scheduler = found->scheduler;
    jslm_error error = {0};
    if (!scheduler->is_stopped && (errnum || adopt(found, text, &error) != JSLM_OK)) {
        if (errnum == ENOMEM || error.status == JSLM_NO_MEMORY)
            give_up(scheduler, "out of memory");
        else
            abandon(found, errnum ? text : error.message);
    }
    jslm_idset_free(&found->freed);
    json_decref(found->grant);
    free(found);
    if (was_last_reply(scheduler))
        announce_readiness(scheduler);
}

/* Without job-info, the R in the KVS will do, though it lacks any change of the time limit. */
static void on_current_r(void *context, int errnum, const char *text)
{
    Found *found = context;
    const Broker *broker = &found->scheduler->broker;
    json_t *reply = errnum ? NULL : json_loads(text, 0, NULL);
    if (string_in(reply, "R"))
        on_r(found, 0, string_in(reply, "R"));
    else if (found->scheduler->is_stopped ||
             !broker->lookup(broker->self, job_key(found->id, "R").text, false, on_r, found))
        on_r(found, ENOMEM, "");
    json_decref(reply);
}

static void on_grant(void *context, int errnum, const char *text)
{
    Found *found = context;
    char payload[96];
    bool has_memory = errnum ? errnum != ENOMEM : parse(text, &found->grant);
    (void)snprintf(payload, sizeof payload, "{\"id\":%ju,\"keys\":[\"R\"],\"flags\":%d}",
                   (uintmax_t)found->id, LOOKUP_CURRENT);
    if (!has_memory || found->scheduler->is_stopped ||
        !ask(found->scheduler, "job-info.lookup", payload, on_current_r, found))
        on_r(found, ENOMEM, "");
}

static void look_up(Scheduler *scheduler, const json_t *job)
{
    const Broker *broker = &scheduler->broker;
    const char *freed = string_in(job, "free");
    Found *found = json_is_integer(json_object_get(job, "id")) ? new_array(1, sizeof *found) : NULL;
    if (!found) {
        give_up(scheduler, "cannot read the job manager's list of running jobs");
        return;
    }
    *found = (Found){.scheduler = scheduler,
                     .id = (uint64_t)json_integer_value(json_object_get(job, "id")),
                     .userid = (uint32_t)json_integer_value(json_object_get(job, "userid"))};
    scheduler->awaited++;
    if (freed && jslm_idset_parse(freed, &found->freed, NULL) != JSLM_OK)
        on_r(found, EPROTO, "cannot read which of its ranks are free");
    else if (!broker->lookup(broker->self, job_key(found->id, "jsl").text, false, on_grant, found))
        on_r(found, ENOMEM, "");
}

static void on_hello(void *context, int errnum, const char *text)
{
    Scheduler *scheduler = context;
    if (!errnum && !scheduler->is_stopped) {
        json_t *job = json_loads(text, 0, NULL);
        look_up(scheduler, job);
        json_decref(job);
    }
    if (errnum && errnum != ENODATA)
        give_up(scheduler, text);
    if (errnum && was_last_reply(scheduler))
        announce_readiness(scheduler);
}

void say_hello(Scheduler *scheduler, BrokerReply *reply)
{
    BrokerRequest hello = {"job-manager.sched-hello", "{\"partial-ok\":true}", BROKER_ANY_RANK,
                           .is_stream = true};
    await_reply(scheduler, scheduler->broker.request(scheduler->broker.self, hello, reply, scheduler));
}

void adopt_running_jobs(Scheduler *scheduler)
{
    say_hello(scheduler, on_hello);
}
