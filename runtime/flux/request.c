/*
 * From a message to a plan. An envelope's request gets the envelope's duration and constraints, and is held
 * to the limits of the envelope's queue. Flux itself has held any other job to them.
 */
#include "runtime/flux/grant.h"
#include "runtime/flux/parts.h"
#include "runtime/formats/model/records.h"
#include "runtime/util/hostlist.h"

/* These bound the time that one message takes. */
enum {
    MOST_REQUEST_MEBIBYTES = 1,
    MOST_RESOURCES = 1024,
    MOST_TESTS = 256,
    FEW_TESTS = 4, /* more than these may look at only so many vertices in all: */
    MOST_LOOKS = 500000,
    MOST_TERMS = 4096,
    MOST_NAMED_HOSTS = 100000, /* or four times the cluster's, if that is more */
    MOST_NAME_BYTES = 255,
};

/* ---- Bounds ---- */

typedef struct {
    uint64_t resources, tests, looks, terms, hosts, name_bytes;
} Bulk;

bool take_census(Scheduler *scheduler)
{
    jslm_vertex_info info;
    for (uint32_t vertex = 0; jslm_cluster_vertex(scheduler->cluster, vertex, &info); vertex++) {
        uint32_t *count = name_table_value(&scheduler->census, info.type, sizeof *count);
        if (!count)
            return false;
        ++*count;
    }
    return true;
}

static void weigh_requests(Bulk *bulk, const NameTable *census, const jslm_request *requests, size_t count)
{
    bulk->resources += count;
    for (size_t i = 0; i < count; i++) {
        uint32_t type = requests[i].test_count && requests[i].type ? name_table_find(census, requests[i].type)
                                                                   : JSLM_NONE;
        bulk->tests += requests[i].test_count;
        if (type != JSLM_NONE)
            bulk->looks += requests[i].test_count * RECORDS(census->values, uint32_t)[type];
        weigh_requests(bulk, census, requests[i].children, requests[i].child_count);
    }
}

static jslm_status weigh_run(void *context, const HostRun *run)
{
    Bulk *bulk = context;
    uint64_t count = larger(run->count, 1);
    bulk->hosts = plus(bulk->hosts, count);
    bulk->name_bytes = larger(bulk->name_bytes, run->prefix.length + run->suffix.length);
    return JSLM_OK;
}

static void weigh_constraint(Bulk *bulk, const jslm_constraint *constraint)
{
    size_t count;
    bulk->terms += 1 + constraint->value_count;
    for (size_t i = 0; i < constraint->operand_count; i++)
        weigh_constraint(bulk, &constraint->operands[i]);
    for (size_t i = 0; constraint->kind == JSLM_HOSTLIST && i < constraint->value_count; i++)
        jslm_hostlist_runs(constraint->values[i], weigh_run, bulk, &count, NULL);
}

static jslm_status check_bulk(const Scheduler *scheduler, const jslm_job *job, jslm_error *error)
{
    Bulk bulk = {0};
    weigh_requests(&bulk, &scheduler->census, job->requests, job->request_count);
    if (job->constraint)
        weigh_constraint(&bulk, job->constraint);
    const struct {
        const char *what;
        uint64_t count, most;
    } bounds[] = {
        {"entries in its resources", bulk.resources, MOST_RESOURCES},
        {"`where` tests", bulk.tests, MOST_TESTS},
        {"resources to try its `where` tests on", bulk.tests > FEW_TESTS ? bulk.looks : 0, MOST_LOOKS},
        {"terms in its constraints", bulk.terms, MOST_TERMS},
        {"hosts in its constraints", bulk.hosts,
         larger(MOST_NAMED_HOSTS, times(4, jslm_cluster_host_count(scheduler->cluster)))},
        {"bytes in a host's name", bulk.name_bytes, MOST_NAME_BYTES},
    };
    for (size_t i = 0; i < sizeof bounds / sizeof *bounds; i++)
        if (bounds[i].count > bounds[i].most)
            return jslm_fail(error, JSLM_TOO_LARGE, "it has %ju %s; the scheduler's limit is %ju",
                             (uintmax_t)bounds[i].count, bounds[i].what, (uintmax_t)bounds[i].most);
    return JSLM_OK;
}

/* ---- Tasks ---- */

static bool has_slot(const jslm_request *requests, size_t count, const char *label)
{
    for (size_t i = 0; i < count; i++)
        if ((requests[i].kind == JSLM_SLOT && requests[i].label && strcmp(requests[i].label, label) == 0) ||
            has_slot(requests[i].children, requests[i].child_count, label))
            return true;
    return false;
}

/*
 * The reader forgives a wrong label, as Flux does, but a grant finds each task's slot by it. A count that
 * depends on what is granted is judged with the grant.
 */
static jslm_status check_tasks(const jslf_jobspec *request, Span span, jslm_error *error)
{
    json_t *parsed = json_loadb(span.start, (size_t)(span.end - span.start), JSON_ALLOW_NUL, NULL);
    const json_t *tasks = json_object_get(parsed, "tasks");
    jslm_status status = parsed ? JSLM_OK : out_of_memory(error);
    for (size_t i = 0; status == JSLM_OK && i < json_array_size(tasks); i++) {
        const json_t *task = json_array_get(tasks, i);
        const char *label = string_in(task, "slot");
        if (!label)
            status = jslm_fail(error, JSLM_INVALID, "in the request: `tasks[%zu]` has no `slot`", i);
        else if (request->has_warning && !has_slot(request->job.requests, request->job.request_count, label))
            status =
                jslm_fail(error, JSLM_INVALID,
                          "in the request: `tasks[%zu].slot` is \"%.64s\", which labels no slot", i, label);
        else if (json_number_value(json_object_get(json_object_get(task, "count"), "total")) > INT32_MAX)
            status = jslm_fail(error, JSLM_TOO_LARGE, TOO_MANY_TASKS);
    }
    json_decref(parsed);
    return status;
}

/* ---- Plans ---- */

/* Flux has put what the queue requires among the constraints, so the queue's name says no more. */
static jslm_status read_jobspec(const Scheduler *scheduler, jslf_reader *reader, Span span,
                                jslf_jobspec **jobspec, jslm_error *error)
{
    jslm_status status =
        jslf_read_jobspec(reader, span.start, (size_t)(span.end - span.start), jobspec, error);
    if (status != JSLM_OK)
        return status;
    jslm_job *job = &(*jobspec)->job;
    if ((*jobspec)->queue)
        job->constraint = &job->constraint->operands[1];
    return check_bulk(scheduler, job, error);
}

/* NULL sets the error. */
static const jslf_jobspec *read_request(Scheduler *scheduler, Span span, jslm_error *error)
{
    jslf_jobspec *request = NULL;
    jslm_error cause;
    if (span.end - span.start > MOST_REQUEST_MEBIBYTES << 20)
        jslm_fail(error, JSLM_TOO_LARGE, "the request is larger than the scheduler's limit of %d MiB",
                  MOST_REQUEST_MEBIBYTES);
    else if (read_jobspec(scheduler, scheduler->request_reader, span, &request, &cause) != JSLM_OK)
        jslm_fail(error, cause.status, "in the request: %s", cause.message);
    else
        return request;
    return NULL;
}

static jslm_status make_plan(Scheduler *scheduler, jslm_job job, jslm_plan *plan, jslm_error *error)
{
    job.name = NULL;
    scheduler->plan_bytes.length = 0;
    jslm_status status = jslm_plan_make(&job, &scheduler->plan_bytes, plan, error);
    return status == JSLM_OK ? avoid_lost_hosts(scheduler, plan, error) : status;
}

jslm_status avoid_lost_hosts(Scheduler *scheduler, jslm_plan *plan, jslm_error *error)
{
    if (!scheduler->lost_text.length)
        return JSLM_OK;
    const char *ranks = scheduler->lost_text.data;
    jslm_constraint lost = {JSLM_RANKS, .values = &ranks, .value_count = 1};
    return jslm_plan_constrain(plan, &(jslm_constraint){JSLM_NOT, .operands = &lost, .operand_count = 1},
                               &scheduler->plan_bytes, plan, error);
}

static jslm_status hold_to_queue(Scheduler *scheduler, const char *name, jslm_plan *plan, jslm_error *error)
{
    jslm_queue queue;
    Admission admission;
    jslm_status status = find_queue(scheduler, name, &queue, error);
    if (status != JSLM_OK)
        return status;
    /* The duration is the envelope's, which Flux has judged, and which the owner may raise past the limit. */
    queue.default_duration = queue.max_duration = 0;
    if (gate_limit(scheduler->gate, plan, &queue, &admission) != JSLM_OK)
        return out_of_memory(error);
    if (admission.verdict > ADMITTED_TO_WAIT)
        return jslm_fail(error, JSLM_INVALID, "%s", admission.reason);
    *plan = admission.plan;
    return JSLM_OK;
}

static jslm_status open_envelope(Scheduler *scheduler, const jslf_jobspec *envelope, Span span,
                                 jslm_plan *plan, jslm_error *error)
{
    const jslf_jobspec *request = read_request(scheduler, span, error);
    if (!request || check_tasks(request, span, error) != JSLM_OK)
        return error->status;
    if (request->reservation &&
        !(envelope->reservation && strcmp(envelope->reservation, request->reservation) == 0))
        return jslm_fail(error, JSLM_INVALID,
                         "the request names the reservation `%.64s`, but the job does not; name it in the "
                         "job's own `attributes.system.reservation`",
                         request->reservation);
    jslm_job job = request->job;
    jslm_constraint both[2];
    jslm_constraint all = {JSLM_AND, .operands = both};
    if (envelope->job.constraint)
        both[all.operand_count++] = *envelope->job.constraint;
    if (job.constraint)
        both[all.operand_count++] = *job.constraint;
    job.constraint = all.operand_count ? &all : NULL;
    job.duration = envelope->job.duration;
    jslm_status status = make_plan(scheduler, job, plan, error);
    return status == JSLM_OK ? hold_to_queue(scheduler, envelope->queue, plan, error) : status;
}

jslm_status read_job(Scheduler *scheduler, const char *payload, Asked *asked, jslm_error *error)
{
    jslf_jobspec *jobspec = NULL;
    jslm_status status = find_job(payload, asked, error);
    if (status == JSLM_OK)
        status = read_jobspec(scheduler, scheduler->reader, asked->jobspec, &jobspec, error);
    if (status != JSLM_OK)
        return status;
    if (jobspec->reservation && !*jobspec->reservation)
        return jslm_fail(error, JSLM_INVALID,
                         "`attributes.system.reservation` is empty; name a reservation, or leave it out");
    asked->name = jobspec->job.name;
    asked->bank = jobspec->bank;
    asked->reservation = jobspec->reservation;
    if (!asked->request.end)
        return make_plan(scheduler, jobspec->job, &asked->plan, error);
    return open_envelope(scheduler, jobspec, asked->request, &asked->plan, error);
}

jslm_status read_reserved(Scheduler *scheduler, const char *jobspec, jslm_plan *plan, jslm_error *error)
{
    const jslf_jobspec *request = read_request(scheduler, (Span){jobspec, strchr(jobspec, '\0')}, error);
    if (!request)
        return error->status;
    jslm_queue queue = {.name = ""};
    jslm_status status = request->queue ? find_queue(scheduler, request->queue, &queue, error) : JSLM_OK;
    if (status == JSLM_OK && request->queue && !*queue.name)
        status = jslm_fail(error, JSLM_INVALID, "the instance has no queue %s", request->queue);
    if (status == JSLM_OK)
        status = make_plan(scheduler, request->job, plan, error);
    if (status != JSLM_OK || !(queue.ranks || queue.hosts))
        return status;
    jslm_constraint hosts = {queue.ranks ? JSLM_RANKS : JSLM_HOSTLIST,
                             .values = queue.ranks ? &queue.ranks : &queue.hosts, .value_count = 1};
    return jslm_plan_constrain(plan, &hosts, &scheduler->plan_bytes, plan, error);
}
