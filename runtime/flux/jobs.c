/* What the job manager asks about jobs (RFC 27). */
#include "runtime/flux/parts.h"

enum { LONGEST_NAME = 255 };

Job *job_new(Scheduler *scheduler, uint64_t id, uint32_t userid, const char *name, const char *bank)
{
    Job *job = malloc(sizeof *job);
    if (!job)
        return NULL;
    *job = (Job){.scheduler = scheduler, .id = id, .userid = userid};
    if ((!name || (job->name = strndup(name, LONGEST_NAME))) &&
        (!bank || (job->bank = strndup(bank, LONGEST_NAME))))
        return job;
    job_free(job);
    return NULL;
}

void job_free(Job *job)
{
    if (!job)
        return;
    jslm_buffer_free(&job->plan_bytes);
    jslm_buffer_free(&job->r);
    free(job->name);
    free(job->bank);
    free(job->request);
    free(job->fault);
    free(job);
}

static Job *find_known(const Scheduler *scheduler, const json_t *id)
{
    const LiveJob *live =
        json_is_integer(id) ? dispatcher_job(scheduler->dispatcher, (uint64_t)json_integer_value(id)) : NULL;
    return live ? live->context : NULL;
}

/* ---- Asking ---- */

/* Only a reservation cares who asks. */
static bool describe(Scheduler *scheduler, const Asked *asked, LiveRequest *request)
{
    *request = (LiveRequest){
        .id = asked->id, .priority = asked->priority, .plan = asked->plan, .reservation = asked->reservation};
    return !asked->reservation || identify_user(scheduler, asked->userid, request);
}

typedef struct {
    char text[sizeof(jslm_error){0}.message + 32];
} Verdict;

/* Flux's own schedulers start so, and scripts look for the word. */
static Verdict unsatisfiable(const jslm_error *error)
{
    Verdict verdict;
    (void)snprintf(verdict.text, sizeof verdict.text, "%s%s",
                   error->status == JSLM_NO_MEMORY ? "" : "unsatisfiable request: ", error->message);
    return verdict;
}

static Job *waiting_job(Scheduler *scheduler, const Asked *asked, BrokerMessage message)
{
    Job *job = job_new(scheduler, asked->id, asked->userid, asked->name, asked->bank);
    const Span *request = &asked->request;
    if (!job || !buffer_append(&job->plan_bytes, asked->plan.bytes, asked->plan.size) ||
        (request->end &&
         !(job->request = strndup(request->start, (size_t)(request->end - request->start))))) {
        job_free(job);
        return NULL;
    }
    job->is_from_jsl = asked->is_from_jsl;
    job->alloc = message;
    job->plan = (jslm_plan){(const unsigned char *)job->plan_bytes.data, asked->plan.size, asked->plan.hash};
    return job;
}

static jslm_status submit(Scheduler *scheduler, Asked *asked, BrokerMessage message, jslm_error *error)
{
    LiveRequest request;
    if (!asked->has_userid)
        asked->userid = UINT32_MAX;
    if (!describe(scheduler, asked, &request) || !(request.context = waiting_job(scheduler, asked, message)))
        return out_of_memory(error);
    /* A job manager that has lost track of us asks anew. */
    dispatcher_cancel(scheduler->dispatcher, asked->id);
    jslm_status status = dispatcher_submit(scheduler->dispatcher, &request, time_now(scheduler), error);
    if (status != JSLM_OK)
        job_free(request.context);
    work_soon(scheduler);
    return status;
}

void on_alloc(Scheduler *scheduler, BrokerMessage message)
{
    Asked asked;
    jslm_error error;
    jslm_status status = read_job(scheduler, message.payload, &asked, &error);
    if (!asked.has_id)
        log_line(scheduler, LOG_ERR, "a sched.alloc has no job id");
    else if (status != JSLM_OK)
        answer_denied(scheduler, message, asked.id, error.message);
    else if (submit(scheduler, &asked, message, &error) != JSLM_OK)
        answer_denied(scheduler, message, asked.id, unsatisfiable(&error).text);
    else
        return;
    release_message(scheduler, message);
}

void on_feasibility(Scheduler *scheduler, BrokerMessage message)
{
    Asked asked;
    LiveRequest request;
    jslm_error error;
    jslm_status status = read_job(scheduler, message.payload, &asked, &error);
    /* Only the owner may ask for another user, as job-ingest does. */
    if (!message.is_owner || !asked.has_userid)
        asked.userid = message.userid;
    if (status == JSLM_OK && !describe(scheduler, &asked, &request))
        status = out_of_memory(&error);
    if (status != JSLM_OK)
        refuse(scheduler, message, status == JSLM_NO_MEMORY ? ENOMEM : EINVAL, "%s", error.message);
    else if ((status = dispatcher_check(scheduler->dispatcher, &request, time_now(scheduler), &error)))
        refuse(scheduler, message, status == JSLM_NO_MEMORY ? ENOMEM : EOVERFLOW, "%s",
               unsatisfiable(&error).text);
    else
        scheduler->broker.respond(scheduler->broker.self, message, 0, "{}");
    release_message(scheduler, message);
}

void deny_stranded_jobs(Scheduler *scheduler)
{
    uint64_t id = 0;
    for (const LiveJob *live; (live = dispatcher_next_job(scheduler->dispatcher, id));) {
        const Job *job = live->context;
        LiveRequest request = {.id = id = live->id, .plan = job->plan};
        jslm_error error;
        scheduler->plan_bytes.length = 0;
        if (job->phase != JOB_WAITING || avoid_lost_hosts(scheduler, &request.plan, NULL) != JSLM_OK ||
            dispatcher_check(scheduler->dispatcher, &request, time_now(scheduler), &error) != JSLM_INVALID)
            continue;
        answer_denied(scheduler, job->alloc, id, unsatisfiable(&error).text);
        dispatcher_cancel(scheduler->dispatcher, id);
    }
}

/* ---- Changing ---- */

void on_cancel(Scheduler *scheduler, BrokerMessage message, const json_t *payload)
{
    (void)message;
    Job *job = find_known(scheduler, json_object_get(payload, "id"));
    if (job && job->phase == JOB_COMMITTING)
        job->is_cancelled = true;
    if (!job || job->phase != JOB_WAITING)
        return;
    answer_cancelled(scheduler, job->alloc, job->id);
    dispatcher_cancel(scheduler->dispatcher, job->id);
    work_soon(scheduler);
}

void on_prioritize(Scheduler *scheduler, BrokerMessage message, const json_t *payload)
{
    (void)message;
    const json_t *pairs = json_object_get(payload, "jobs");
    for (size_t i = 0; i < json_array_size(pairs); i++) {
        const json_t *pair = json_array_get(pairs, i);
        const Job *job = find_known(scheduler, json_array_get(pair, 0));
        json_int_t priority = json_integer_value(json_array_get(pair, 1));
        if (job && job->phase == JOB_WAITING && priority >= 0 && priority <= UINT32_MAX)
            dispatcher_prioritize(scheduler->dispatcher, job->id, (uint32_t)priority);
    }
    work_soon(scheduler);
}

void on_free(Scheduler *scheduler, BrokerMessage message, const json_t *payload)
{
    (void)message;
    const json_t *id = json_object_get(payload, "id");
    const Job *job = find_known(scheduler, id);
    bool is_final = !json_is_false(json_object_get(payload, "final"));
    jslm_idset ranks = {0};
    jslm_error error;
    if (!job || job->phase != JOB_RUNNING)
        log_line(scheduler, LOG_INFO, "the job %jd has nothing to free", (intmax_t)json_integer_value(id));
    else if (!is_final && !read_ranks(json_object_get(payload, "R"), false, &ranks))
        log_line(scheduler, LOG_ERR, "cannot read what the job %ju gives back", (uintmax_t)job->id);
    else if (dispatcher_release(scheduler->dispatcher, job->id, is_final ? NULL : &ranks, time_now(scheduler),
                                &error) != JSLM_OK)
        log_line(scheduler, LOG_ERR, "cannot free the job %ju: %s", (uintmax_t)job->id, error.message);
    jslm_idset_free(&ranks);
    work_soon(scheduler);
}

void on_expiration(Scheduler *scheduler, BrokerMessage message, const json_t *payload)
{
    const Job *job = find_known(scheduler, json_object_get(payload, "id"));
    const json_t *expiration = json_object_get(payload, "expiration");
    int64_t end = milliseconds_of(json_number_value(expiration));
    jslm_error error;
    if (!json_is_number(expiration) || json_number_value(expiration) < 0) {
        refuse(scheduler, message, EINVAL, "`expiration` must be the seconds since 1970, or 0");
    } else if (!job || job->phase != JOB_RUNNING) {
        refuse(scheduler, message, ENOENT, "no such job is running");
    } else if (dispatcher_set_end(scheduler->dispatcher, job->id, end ? end : JSLM_FOREVER,
                                  time_now(scheduler), &error) != JSLM_OK) {
        /* Flux does not pass the text on. */
        log_line(scheduler, LOG_INFO, "the job %ju keeps its time limit: %s", (uintmax_t)job->id,
                 error.message);
        refuse(scheduler, message, EINVAL, "%s", error.message);
    } else {
        scheduler->broker.respond(scheduler->broker.self, message, 0, "{}");
        work_soon(scheduler);
    }
}
