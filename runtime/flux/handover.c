/* The answers to sched.alloc. None is ever an error, at which the job manager would stop all scheduling. */
#include "runtime/flux/grant.h"
#include "runtime/flux/parts.h"
#include "runtime/formats/error.h"

typedef enum { ALLOC_GRANTED, ALLOC_ANNOTATED, ALLOC_DENIED, ALLOC_CANCELLED } AllocAnswer;

JobKey job_key(uint64_t id, const char *name)
{
    JobKey key;
    (void)snprintf(key.text, sizeof key.text, "job.%04x.%04x.%04x.%04x.%s", (uint16_t)(id >> 48),
                   (uint16_t)(id >> 32), (uint16_t)(id >> 16), (uint16_t)id, name);
    return key;
}

static Writer open_answer(Scheduler *scheduler, uint64_t id, AllocAnswer type)
{
    Writer out = open_object(scheduler);
    json_out_number_member(&out, "id", (int64_t)id);
    json_out_number_member(&out, "type", type);
    return out;
}

static bool send_answer(const Scheduler *scheduler, BrokerMessage alloc, Writer *out)
{
    const char *text = close_object(out);
    if (text)
        scheduler->broker.respond(scheduler->broker.self, alloc, 0, text);
    return text != NULL;
}

/* It needs no memory. */
static void answer_briefly(const Scheduler *scheduler, BrokerMessage alloc, uint64_t id, AllocAnswer type)
{
    char text[128];
    (void)snprintf(text, sizeof text, "{\"id\":%ju,\"type\":%d%s}", (uintmax_t)id, type,
                   type == ALLOC_DENIED ? ",\"note\":\"the scheduler is out of memory\"" : "");
    scheduler->broker.respond(scheduler->broker.self, alloc, 0, text);
}

/* A reason may quote the jobspec, and Flux's commands print it as it is. */
static void out_reason(Writer *out, const char *key, const char *reason)
{
    char line[1024];
    if (!reason)
        return;
    (void)snprintf(line, sizeof line, "%s", reason);
    make_printable(line);
    out_text(out, key, line);
}

void answer_denied(Scheduler *scheduler, BrokerMessage alloc, uint64_t id, const char *reason)
{
    Writer out = open_answer(scheduler, id, ALLOC_DENIED);
    out_reason(&out, "note", reason);
    if (!reason || !send_answer(scheduler, alloc, &out))
        answer_briefly(scheduler, alloc, id, ALLOC_DENIED);
}

void answer_cancelled(Scheduler *scheduler, BrokerMessage alloc, uint64_t id)
{
    answer_briefly(scheduler, alloc, id, ALLOC_CANCELLED);
}

/* A null clears an annotation. */
static void out_annotations(Writer *out, int64_t estimate, const char *reason)
{
    out_json(out, "annotations", "{\"sched\":{");
    if (estimate > 0 && estimate != JSLM_FOREVER)
        out_time(out, "t_estimate", estimate);
    else
        out_json(out, "t_estimate", "null");
    if (reason)
        out_reason(out, "reason_pending", reason);
    else
        out_json(out, "reason_pending", "null");
    write_text(out, "}}");
}

void job_explained(void *scheduler, const LiveJob *live)
{
    Job *job = live->context;
    Writer out = open_answer(scheduler, job->id, ALLOC_ANNOTATED);
    out_annotations(&out, live->estimate, live->reason);
    job->is_annotated |= send_answer(scheduler, job->alloc, &out);
}

void job_denied(void *scheduler, const LiveJob *live, const char *reason)
{
    const Job *job = live->context;
    answer_denied(scheduler, job->alloc, job->id, reason);
}

void job_forgotten(void *scheduler, const LiveJob *live)
{
    Job *job = live->context;
    if (job->phase != JOB_RUNNING)
        release_message(scheduler, job->alloc);
    job_free(job);
}

/* ---- Granting ---- */

/* Ends a job that was placed, but will not run. */
static void take_back(Job *job)
{
    Scheduler *scheduler = job->scheduler;
    if (job->is_cancelled)
        answer_cancelled(scheduler, job->alloc, job->id);
    else
        answer_denied(scheduler, job->alloc, job->id, job->fault);
    dispatcher_release(scheduler->dispatcher, job->id, NULL, time_now(scheduler), NULL);
    work_soon(scheduler);
}

void settle_failed_jobs(Scheduler *scheduler)
{
    for (Job *job; (job = scheduler->failed); take_back(job))
        scheduler->failed = job->next_failed;
}

static bool commit(Job *job, const char *r, const char *grant, BrokerReply *reply)
{
    const Broker *broker = &job->scheduler->broker;
    JobKey r_key = job_key(job->id, "R"), grant_key = job_key(job->id, "jsl");
    return broker->commit(broker->self, (BrokerEntry[]){{r_key.text, r}, {grant_key.text, grant}}, 2, reply,
                          job);
}

static void on_erased(void *context, int errnum, const char *text)
{
    Job *job = context;
    log_failure(job->scheduler, errnum, text);
    if (!job->scheduler->is_stopped)
        take_back(job);
}

static bool hand_over(Job *job)
{
    Scheduler *scheduler = job->scheduler;
    Writer out = open_answer(scheduler, job->id, ALLOC_GRANTED);
    if (job->is_annotated)
        out_annotations(&out, 0, NULL);
    out_json(&out, "R", job->r.data);
    if (!send_answer(scheduler, job->alloc, &out))
        return false;
    release_message(scheduler, job->alloc);
    job->phase = JOB_RUNNING;
    jslm_buffer_free(&job->r);
    jslm_buffer_free(&job->plan_bytes);
    free(job->request);
    job->request = NULL;
    return true;
}

/* A cancellation wins over a grant that it crosses: the job may have been held, or given another time limit.
 */
static void on_committed(void *context, int errnum, const char *text)
{
    Job *job = context;
    if (job->scheduler->is_stopped || (!errnum && !job->is_cancelled && hand_over(job)))
        return;
    if (errnum && asprintf(&job->fault, "cannot write its R to the KVS: %s", text) < 0)
        job->fault = NULL;
    if (errnum || !commit(job, NULL, NULL, on_erased))
        take_back(job);
}

void job_started(void *context, const LiveJob *live)
{
    Scheduler *scheduler = context;
    Job *job = live->context;
    bool outlasts_instance = scheduler->expiration > live->start && live->end > scheduler->expiration;
    GrantInputs inputs = {.cluster = scheduler->cluster,
                          .digest = scheduler->digest,
                          .workspace = scheduler->workspace,
                          .allocation = live->allocation,
                          .start = live->start,
                          .end = outlasts_instance ? scheduler->expiration : live->end,
                          .name = job->name,
                          .bank = job->bank,
                          .reservation = live->within ? live->within->name : NULL,
                          .request = job->request,
                          .is_from_jsl = job->is_from_jsl,
                          .plan = job->plan};
    jslm_error error;
    job->phase = JOB_COMMITTING;
    scheduler->text.length = 0;
    if (grant_write(&inputs, &job->r, &scheduler->text, &error) != JSLM_OK)
        job->fault = strdup(error.message);
    else if (commit(job, job->r.data, scheduler->text.data, on_committed))
        return;
    job->next_failed = scheduler->failed;
    scheduler->failed = job;
}
