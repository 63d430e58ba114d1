/*
 * Jobspec v1 (RFC 25) has one shape, [node >] slot > (core [, gpu]), and one task. The job is cut down to
 * those four types around the slot of its task, measured, and built again in that shape.
 */
#include <math.h>
#include <string.h>

#include "compiler/base/json.h"
#include "compiler/target/jobspec/batch.h"
#include "compiler/target/rewrite.h"

#define NODE ROLE_BIT(ROLE_NODE)
#define SLOT ROLE_BIT(ROLE_SLOT)
#define CORE_OR_GPU (ROLE_BIT(ROLE_CORE) | ROLE_BIT(ROLE_GPU))

typedef struct {
    const Resource *slot;        /* the task's */
    const Resource *node;        /* above or in that slot; or NULL */
    const Resource *core, *gpu;  /* the first of each, or NULL */
    int64_t nodes;               /* 0: any */
    int64_t slots;               /* on each node, or else in all */
    int64_t cores, gpus;         /* in each slot */
    int64_t nodes_per_task_slot; /* 0 unless the node is in the task's slot */
} Shape;

static bool has_one_value(Count count)
{
    if (count.kind != COUNT_RANGE || count.min == count.max)
        return count.min == count.max;
    if (!count.max)
        return false;
    if (count.step_operator == '+')
        return count.step > count.max - count.min;
    if (count.step_operator == '*')
        return count.step > count.max / count.min;
    return powl((long double)count.min, (long double)count.step) > (long double)count.max;
}

static Fate judge_details(const Emitter *emitter, Resource *resource, const void *context)
{
    (void)context;
    if (!resource_is(resource, V1_ROLES))
        return KEEP; /* it is blamed as a whole */
    if (!has_one_value(resource->count))
        report_loss(emitter, (Loss){"range", "the least is asked for", resource->span},
                    "`%s`, a count that is not one number", resource_phrase(emitter, resource));
    resource->count = count_exactly(resource->count.min);
    if (resource->id)
        report_loss(emitter, (Loss){"id", "any will do", resource->span}, "the `id` of a %s",
                    resource->type->name);
    if (resource->sharing == SHARING_SHARED && !resource_is(resource, NODE)) {
        report_loss(emitter, (Loss){"shared", "it is exclusive", resource->span}, "a shared %s",
                    resource->type->name);
        resource->sharing = SHARING_DEFAULT;
    }
    return KEEP;
}

/* Leaves one line of nodes and slots through the task's slot, with cores and GPUs as its leaves. */
static Fate judge_place(const Emitter *emitter, Resource *resource, const void *context)
{
    const Shape *shape = context;
    Loss loss = {"shape", "it is left out", resource->span};
    bool holds_task = resource_contains(resource, shape->slot);
    bool in_task = resource_contains(shape->slot, resource);
    bool off_node =
        shape->node && !resource_contains(shape->node, resource) && !resource_contains(resource, shape->node);
    const char *fault = NULL;
    if (resource_above(resource, CORE_OR_GPU))
        fault = "inside a core or GPU";
    else if (off_node)
        fault = "beside the job's nodes";
    else if (resource_is(resource, NODE) && resource != shape->node)
        fault = shape->node ? "inside a node" : "beside the task's slot";
    else if (resource_is_slot(resource) && !holds_task && !in_task)
        fault = "beside the task's slot";
    else if (resource_is(resource, CORE_OR_GPU) && holds_task)
        fault = "around the task's slot";
    if (!fault)
        return KEEP;
    report_loss(emitter, loss, "`%s` %s", resource_phrase(emitter, resource), fault);
    return holds_task ? DISSOLVE : REMOVE;
}

/* A slot keeps the slots in it on one node. Without a `node`, v1 can say that only for a job of one such
 * slot. */
static void measure_without_node(const Emitter *emitter, Shape *shape)
{
    shape->slots = resource_least(shape->slot, NULL);
    for (const Resource *outer = shape->slot->parent; outer; outer = outer->parent) {
        if (resource_least(outer, NULL) == 1) {
            shape->nodes = shape->slots > 1;
            return;
        }
        if (resource_least(shape->slot, outer) > 1 && !resource_above(outer, SLOT))
            report_loss(emitter, (Loss){"shape", "they may lie on any nodes", outer->span},
                        "groups of slots that each lie on one node");
    }
}

static void measure_slots(const Emitter *emitter, Shape *shape)
{
    if (!shape->node) {
        measure_without_node(emitter, shape);
        return;
    }
    shape->nodes = resource_least(shape->node, NULL);
    bool node_in_slot = resource_contains(shape->slot, shape->node);
    shape->slots = node_in_slot ? 1 : resource_least(shape->slot, shape->node);
    shape->nodes_per_task_slot = node_in_slot ? resource_least(shape->node, shape->slot) : 0;
}

/* How many of a core or GPU fall to each slot of the v1 shape. */
static int64_t share_of_slot(const Emitter *emitter, const Shape *shape, const Resource *leaf)
{
    const Resource *unit = shape->nodes_per_task_slot ? shape->node : shape->slot;
    const Resource *common = leaf->parent;
    while (common && !resource_contains(common, unit))
        common = common->parent;
    int64_t amount = resource_least(leaf, common);
    if (common == unit)
        return amount;
    /* Flux shows each task all the GPUs of its node, so dealing them out changes nothing. Cores it binds. */
    int64_t slots = resource_least(unit, common);
    bool is_gpu = resource_is(leaf, ROLE_BIT(ROLE_GPU));
    int64_t share = amount / slots + (amount % slots != 0);
    Loss loss = {"shape", arena_printf(emitter->scratch, "each slot gets %jd more", (intmax_t)share),
                 leaf->span};
    if (!is_gpu)
        report_loss(emitter, loss, "`%s` outside the task's slot", resource_phrase(emitter, leaf));
    else if (amount % slots)
        report_loss(emitter, loss, "`%s` for %jd slots together", resource_phrase(emitter, leaf),
                    (intmax_t)slots);
    return share;
}

static void measure_leaves(const Emitter *emitter, const Job *draft, Shape *shape)
{
    EACH_RESOURCE (leaf, &draft->resources) {
        if (!resource_is(leaf, CORE_OR_GPU))
            continue;
        bool is_gpu = resource_is(leaf, ROLE_BIT(ROLE_GPU));
        const Resource **first = is_gpu ? &shape->gpu : &shape->core;
        int64_t *amount = is_gpu ? &shape->gpus : &shape->cores;
        *first = *first ? *first : leaf;
        *amount = saturating_sum(*amount, share_of_slot(emitter, shape, leaf));
    }
    shape->cores = shape->cores ? shape->cores : 1;
}

static Shape measure(const Emitter *emitter, Job *draft)
{
    Shape shape = {.slot = draft->tasks.items[0].slot};
    shape.node = resource_above(shape.slot, NODE);
    if (!shape.node)
        shape.node = resources_find(&shape.slot->children, NODE);
    rewrite_resources(emitter, draft, judge_place, &shape);
    if (!resources_find(&draft->resources, NODE))
        shape.node = NULL;
    measure_slots(emitter, &shape);
    measure_leaves(emitter, draft, &shape);
    return shape;
}

static void check_size(const Emitter *emitter, int64_t number, const char *what, Span span)
{
    if (number > INT32_MAX)
        report_refusal(emitter, E_TARGET_LIMIT, span,
                       "v1 allows at most 2,147,483,647 %s: Flux reads a count in 32 bits", what);
}

/* Flux's shell takes `per_slot: 1`, a `total`, or a number for each node in its `per-resource` option. */
static void lower_task_count(const Emitter *emitter, const Shape *shape, Task *task, json_t *shell_options)
{
    TaskCount count = task->count;
    Span span = span_source(count.span) ? count.span : shape->slot->span;
    int64_t slots = saturating_product(shape->slots, shape->nodes ? shape->nodes : 1);
    int64_t total = task_count(task);
    if (total < shape->nodes || total < 1) {
        report_loss(emitter, (Loss){"tasks", "one runs on each node", span},
                    "fewer tasks (%jd) than nodes (%jd)", (intmax_t)total, (intmax_t)shape->nodes);
        total = shape->nodes ? shape->nodes : 1;
    }
    if (total != slots)
        check_size(emitter, total, "tasks", span);
    bool by_node =
        shape->nodes && total != slots && total % shape->nodes == 0 && same_text(count.per_type, "node");
    if (by_node)
        json_put(shell_options, "per-resource",
                 json_pack("{s:s s:I}", "type", "node", "count", (json_int_t)(total / shape->nodes)));
    if (by_node || (total == slots && count.kind != TASKS_TOTAL))
        task->count = (TaskCount){.kind = TASKS_PER_SLOT, .number = 1};
    else
        task->count = (TaskCount){.kind = TASKS_TOTAL, .number = total};
}

/* As `flux submit --taskmap=SCHEME[:VALUE]` writes it. */
static void lift_distribution(const Emitter *emitter, Task *task, json_t *shell_options)
{
    static const char *const schemes[] = {"block", "cyclic", "manual", "hostfile"};
    TextSetting distribution = task->distribution;
    task->distribution = (TextSetting){0};
    if (!distribution.text)
        return;
    const char *rest = strchrnul(distribution.text, ':');
    const char *scheme =
        arena_strndup(emitter->scratch, distribution.text, (size_t)(rest - distribution.text));
    for (size_t i = 0; i < LENGTH_OF(schemes); i++) {
        if (same_text(scheme, schemes[i])) {
            json_put(shell_options, "taskmap",
                     json_pack("{s:s s:s}", "scheme", scheme, "value", *rest ? rest + 1 : ""));
            return;
        }
    }
    Diagnostic *loss = report_loss(emitter, (Loss){"distribution", "it is left out", distribution.span},
                                   "the distribution \"%s\"", distribution.text);
    add_note(loss, "Flux knows block, cyclic, manual and hostfile");
}

/* The task's variables come last, and so replace the job's when the object is written. */
static void lift_attributes(const Emitter *emitter, Job *draft, Task *task)
{
    EACH (variable, task->environment)
        PUSH(emitter->scratch, draft->environment, *variable);
    task->environment = (Environment){0};
    if (task->attributes)
        report_loss(emitter, (Loss){"task-attributes", "they are left out", task->span},
                    "a task's own attributes");
    task->attributes = NULL;
}

/* Keeps the label and unit of `written`, if the job had such a resource. */
static Resource *add_level(const Emitter *emitter, Job *draft, Resource *parent, const char *type,
                           int64_t count, const Resource *written)
{
    Resource *level = draft_resource(emitter, type, written ? written->span : draft->span);
    level->count = count_exactly(count);
    level->label = written ? written->label : NULL;
    level->unit = written ? written->unit : NULL;
    check_size(emitter, count, arena_printf(emitter->scratch, "%ss", type), level->span);
    resource_attach(emitter->scratch, &draft->resources, parent, level);
    return level;
}

static void build_shape(const Emitter *emitter, Job *draft, const Shape *shape)
{
    draft->resources = (Resources){0};
    Resource *node = shape->nodes ? add_level(emitter, draft, NULL, "node", shape->nodes, shape->node) : NULL;
    if (node && shape->node && resource_is_exclusive(shape->node))
        node->sharing = SHARING_EXCLUSIVE;
    Resource *slot = add_level(emitter, draft, node, "slot", shape->slots, shape->slot);
    add_level(emitter, draft, slot, "core", shape->cores, shape->core);
    if (shape->gpus)
        add_level(emitter, draft, slot, "gpu", shape->gpus, shape->gpu);
    draft->tasks.items[0].slot = slot;
}

Lowered v1_lower(const Emitter *emitter, const Job *job, const JobspecForm *held)
{
    Job *draft = job_draft(emitter, job);
    json_t *shell_options = json_owned_by(emitter->scratch, json_object());
    add_default_cores(emitter, draft);
    lower_batch(emitter, draft, shell_options, held, false);
    lose_alternatives(emitter, draft);
    lose_further_tasks(emitter, draft);
    rewrite_resources(emitter, draft, judge_details, NULL);
    lose_other_types(emitter, draft, V1_ROLES);
    lose_v2_additions(emitter, draft);
    if (draft->tasks.count) {
        Shape shape = measure(emitter, draft);
        Task *task = draft->tasks.items;
        if (draft->kind == JOB_PLAIN)
            lower_task_count(emitter, &shape, task, shell_options);
        lift_distribution(emitter, task, shell_options);
        lift_attributes(emitter, draft, task);
        build_shape(emitter, draft, &shape);
    }
    return (Lowered){draft, shell_options};
}

static Lowered lower(const Emitter *emitter, const Job *job)
{
    return v1_lower(emitter, job, &v1_form);
}

const JobspecForm v1_form = {.version = 1, .lower = lower};
