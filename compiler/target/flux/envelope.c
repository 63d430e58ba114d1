/*
 * An envelope: a v1 jobspec that passes a stock ingest, and carries the real request for jsl's scheduler.
 * Limits and accounting see only the envelope, so it has the request's least size.
 */
#include "compiler/base/json.h"
#include "compiler/ir/total.h"
#include "compiler/target/flux/flux.h"
#include "compiler/target/rewrite.h"

enum { ENVELOPE_VERSION = 1 };

#define NODE ROLE_BIT(ROLE_NODE)

/* ---- The request ---- */

static bool is_sure_of_core(const Resource *slot)
{
    const Resource *node = resource_above(slot, NODE);
    return resources_find(&slot->children, CPU_ROLES) || resource_above(slot, CPU_ROLES) ||
           (node && (resource_is_exclusive(node) || resources_find(&node->children, CPU_ROLES)));
}

/* Flux starts no task on a node where the job has no core. */
static void add_missing_cores(const Emitter *emitter, Job *draft)
{
    add_default_cores(emitter, draft);
    EACH (task, draft->tasks) {
        Resource *slot = (Resource *)task->slot, *node = resources_find(&slot->children, NODE);
        if (!is_sure_of_core(slot))
            resource_attach(emitter->scratch, NULL, node ? node : slot,
                            draft_resource(emitter, "core", slot->span));
    }
}

json_t *flux_v2_request(const Emitter *emitter, const Job *job, const Job **lowered)
{
    Job *draft = job_draft(
        emitter, &(Job){.id = job->id, .span = job->span, .resources = job->resources, .tasks = job->tasks});
    add_missing_cores(emitter, draft);
    *lowered = v2_form.lower(emitter, draft).job;
    Job *bare = job_draft(emitter, *lowered);
    EACH (task, bare->tasks) {
        *task = (Task){.slot = task->slot, .count = task->count, .distribution = task->distribution};
        PUSH(emitter->scratch, task->command, FLUX_WRAPPER);
    }
    return jobspec_document(emitter, (Lowered){bare, NULL}, v2_form.version);
}

static void check_tasks(const Emitter *emitter, const Job *request)
{
    EACH (task, request->tasks) {
        const char *distribution = task->distribution.text;
        if (distribution && !same_text(distribution, "block") && !same_text(distribution, "cyclic"))
            add_note(report_loss(emitter, (Loss){"distribution", "it is left out", task->distribution.span},
                                 "the distribution \"%s\" in this job", distribution),
                     "where the scheduler places the tasks, it knows block and cyclic");
        if (task->attributes)
            report_loss(emitter, (Loss){"task-attributes", "they are left out", task->span},
                        "a task's own attributes");
    }
}

/* ---- Its least size ---- */

static int64_t least_of(const Emitter *emitter, const Job *request, const char *type)
{
    long double least = resources_total(&request->resources, type).least;
    if (least > INT32_MAX)
        report_refusal(emitter, E_TARGET_LIMIT, request->span,
                       "Flux allows at most 2,147,483,647 %ss: it reads a count in 32 bits", type);
    return least > INT32_MAX ? INT32_MAX : (int64_t)least;
}

static int64_t common_divisor(int64_t a, int64_t b)
{
    return b ? common_divisor(b, a % b) : a;
}

static bool has_only_whole_nodes(const Job *request)
{
    EACH_RESOURCE (resource, &request->resources)
        if (resource_is(resource, NODE) && !resource_is_exclusive(resource))
            return false;
    return true;
}

static Resource *add_level(const Emitter *emitter, Job *draft, Resource *parent, const char *type,
                           int64_t count)
{
    Resource *level = draft_resource(emitter, type, draft->span);
    level->count = count_exactly(count);
    resource_attach(emitter->scratch, &draft->resources, parent, level);
    return level;
}

typedef struct {
    int64_t nodes; /* 0: any */
    bool is_exclusive;
    int64_t slots, cores, gpus;
} Size;

/* What does not divide among the nodes is rounded down. */
static Size least_size(const Emitter *emitter, const Job *request)
{
    int64_t nodes = least_of(emitter, request, "node"), parts = larger(1, nodes);
    int64_t cores = larger(1, least_of(emitter, request, "core") / parts);
    int64_t gpus = least_of(emitter, request, "gpu") / parts;
    int64_t tasks = larger(1, job_layout(emitter->scratch, request).tasks / parts);
    int64_t slots = common_divisor(tasks, common_divisor(cores, gpus));
    return (Size){nodes, has_only_whole_nodes(request), slots, cores / slots, gpus / slots};
}

/* Leaves the draft with that size and one task, which has no command yet. */
static void reshape(const Emitter *emitter, Job *draft, Size size, TaskCount count)
{
    draft->resources = (Resources){0};
    Resource *node = size.nodes ? add_level(emitter, draft, NULL, "node", size.nodes) : NULL;
    if (node && size.is_exclusive)
        node->sharing = SHARING_EXCLUSIVE;
    Resource *slot = add_level(emitter, draft, node, "slot", size.slots);
    slot->label = "task";
    add_level(emitter, draft, slot, "core", size.cores);
    if (size.gpus)
        add_level(emitter, draft, slot, "gpu", size.gpus);
    draft->tasks.items = arena_copy(emitter->scratch, &(Task){.slot = slot, .count = count}, sizeof(Task));
    draft->tasks.count = draft->tasks.capacity = 1;
}

/* ---- The envelope ---- */

/* $JSL_LAUNCH takes whole nodes of the batch's instance; launch.py says how many, from the batch's grant. */
static json_t *launch_of(const Emitter *emitter, const Job *draft, const Job *job, const Job *request)
{
    Job launch = {.id = draft->id, .span = draft->span};
    reshape(emitter, &launch, (Size){1, true, 1, 1, 0}, (TaskCount){.kind = TASKS_TOTAL, .number = 1});
    flux_wrap_granted_tasks(emitter, &launch, job, request);
    flux_pass_pmi(emitter, &launch, job);
    flux_tell_driver(emitter, &launch, "tasks", json_null());
    return jobspec_document(emitter, (Lowered){&launch, NULL}, 1);
}

Lowered flux_lower_envelope(const Emitter *emitter, const Job *job, const JobspecForm *held)
{
    json_t *shell_options = json_owned_by(emitter->scratch, json_object());
    Job *draft = flux_draft(emitter, job);
    const Job *request;
    json_t *document = flux_v2_request(emitter, draft, &request);
    if (draft->kind != JOB_PLAIN)
        json_put(json_section(json_section(json_section(document, "attributes"), "system"), "jsl"), "batch",
                 json_true());
    flux_tell_driver(emitter, draft, "request", document);
    flux_tell_driver(emitter, draft, "version", json_integer(ENVELOPE_VERSION));
    check_tasks(emitter, request);
    flux_note_settings(emitter, draft, job, held);
    claim_file_name(emitter, draft, FLUX_WRAPPER ".places", "the places of its tasks");
    if (draft->kind == JOB_PLAIN) {
        reshape(emitter, draft, least_size(emitter, request),
                flux_envelope_count(emitter, request, shell_options));
        flux_wrap_granted_tasks(emitter, draft, job, request);
        flux_pass_pmi(emitter, draft, job);
    } else {
        reshape(emitter, draft, least_size(emitter, request), (TaskCount){0});
        claim_file_name(emitter, draft, FLUX_WRAPPER ".grant", "`$JSL_LAUNCH`");
    }
    if (draft->jobs.count) {
        claim_file_name(emitter, draft, FLUX_WRAPPER ".rv2", "its allocation");
        if (held != &flux_scheduled_form)
            claim_file_name(emitter, draft, FLUX_NEST, "starting its jobs");
    } else {
        flux_tell_driver(emitter, draft, "tasks", json_null());
    }
    if (draft->kind != JOB_PLAIN && !draft->jobs.count) {
        flux_tell_driver(emitter, draft, "launch", launch_of(emitter, draft, job, request));
        flux_wrap_granted_script(emitter, draft, job, request);
    }
    lower_batch(emitter, draft, shell_options, held, false);
    return (Lowered){draft, shell_options};
}
