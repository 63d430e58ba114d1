/*
 * Flux's shell settles how many tasks a job has before it loads any plugin. It takes a `total`; or R's
 * `nslots`, which the scheduler sets, but not above the cores; or so many for each node or core.
 */
#include <math.h>

#include "compiler/base/json.h"
#include "compiler/ir/total.h"
#include "compiler/target/flux/flux.h"
#include "compiler/target/rewrite.h"

#define NODE ROLE_BIT(ROLE_NODE)

static Total total_in(const Resource *outer, const char *type)
{
    return resources_total(&outer->children, type);
}

static bool is_exact(Total total)
{
    return total.least == total.most;
}

/* The most tasks of this kind in one of its slots; `*is_sure` is cleared unless each has just that many. */
static long double most_in_slot(const Task *task, bool *is_sure)
{
    if (task->count.kind == TASKS_PER_SLOT)
        return task->count.number;
    if (task->count.kind == TASKS_TOTAL) {
        *is_sure = false;
        return divide_up(task->count.number, resource_least(task->slot, NULL));
    }
    Total counted = total_in(task->slot, task->count.per_type);
    *is_sure = *is_sure && is_exact(counted);
    return counted.most * task->count.number;
}

/* 0 if it depends on what is granted. */
static int64_t fixed_count(const Job *request)
{
    int64_t sum = 0;
    EACH (task, request->tasks) {
        bool is_sure = resource_multiple(task->slot, NULL).exact;
        most_in_slot(task, &is_sure);
        if (alternative_around(task->slot) || !(is_sure || task->count.kind == TASKS_TOTAL))
            return 0;
        sum = saturating_sum(sum, task_count(task));
    }
    return sum;
}

/* The slot itself, or else what is around it and has cores; or NULL. */
static const Resource *home_of(const Task *task)
{
    const Resource *home = task->slot;
    while (home && total_in(home, "core").least < 1)
        home = home->parent;
    return home;
}

/* At the most, over the cores of its home. */
static long double tasks_per_core(const Task *task)
{
    const Resource *home = home_of(task);
    bool is_sure = true;
    if (home == task->slot && task->count.kind == TASKS_PER_RESOURCE &&
        same_text(task->count.per_type, "core"))
        return task->count.number;
    Multiple slots =
        home == task->slot ? (Multiple){.least = 1, .exact = true} : resource_multiple(task->slot, home);
    if (!home || !slots.exact)
        return INFINITY;
    return most_in_slot(task, &is_sure) * slots.least / total_in(home, "core").least;
}

/* The first task that may, with those that share its cores, come to more than those; or NULL. */
static const Task *first_crowded(const Job *request)
{
    const long double slack = 1e-12L;
    EACH (task, request->tasks) {
        const Resource *home = home_of(task);
        long double load = home ? 0 : INFINITY;
        EACH (other, request->tasks)
            if (home && home_of(other) &&
                (resource_contains(home, home_of(other)) || resource_contains(home_of(other), home)))
                load += tasks_per_core(other);
        if (load > 1 + slack)
            return task;
    }
    return NULL;
}

/* 0 unless the job has one kind of node, and each runs as many. */
static int64_t count_on_each_node(const Job *request)
{
    const Resource *node = resources_find(&request->resources, NODE);
    int64_t sum = 0;
    EACH (task, request->tasks) {
        bool holds_node = node && resource_contains(task->slot, node);
        if (!node || !(holds_node || resource_contains(node, task->slot)) || alternative_around(task->slot))
            return 0;
        Multiple slots =
            holds_node ? resource_multiple(node, task->slot) : resource_multiple(task->slot, node);
        bool is_sure = slots.exact && (!holds_node || total_in(task->slot, "node").most == 1);
        long double each = most_in_slot(task, &is_sure);
        if (!is_sure || each > INT32_MAX)
            return 0;
        sum = saturating_sum(sum, saturating_product((int64_t)each, slots.least));
    }
    return sum;
}

/* 0 unless all that the job gets of cores is in its one kind of slot, and each runs as many. */
static int64_t count_on_each_core(const Job *request)
{
    const Resource *slot = request->tasks.items[0].slot;
    EACH_RESOURCE (resource, &request->resources)
        if (resource_is(resource, ROLE_BIT(ROLE_CORE)) ? !resource_contains(slot, resource)
            : resource_is(resource, ROLE_BIT(ROLE_THREAD))
                ? !resource_above(resource, ROLE_BIT(ROLE_CORE))
                : !resource->edge && !resource_is_slot(resource) && resource_is_exclusive(resource) &&
                      (resource_is(resource, SPINE_ROLES) ||
                       resources_find(&resource->children, SPINE_ROLES)))
            return 0;
    long double load = 0;
    EACH (task, request->tasks) {
        bool is_sure = is_exact(total_in(slot, "core"));
        most_in_slot(task, &is_sure);
        if (task->slot != slot ||
            !(is_sure || (task->count.kind == TASKS_PER_RESOURCE && same_text(task->count.per_type, "core"))))
            return 0;
        load += tasks_per_core(task);
    }
    return load == floorl(load) && load <= INT32_MAX ? (int64_t)load : 0;
}

TaskCount flux_envelope_count(const Emitter *emitter, const Job *request, json_t *shell_options)
{
    int64_t fixed = fixed_count(request);
    if (fixed > INT32_MAX)
        report_refusal(emitter, E_TARGET_LIMIT, request->span,
                       "Flux allows at most 2,147,483,647 tasks: it reads a count in 32 bits");
    if (fixed)
        return (TaskCount){.kind = TASKS_TOTAL, .number = fixed};
    const Task *crowded = first_crowded(request);
    int64_t on_node = crowded ? count_on_each_node(request) : 0;
    int64_t on_core = crowded && !on_node ? count_on_each_core(request) : 0;
    if (on_node || on_core)
        json_put(shell_options, "per-resource",
                 json_pack("{s:s s:I}", "type", on_node ? "node" : "core", "count",
                           (json_int_t)larger(on_node, on_core)));
    else if (crowded)
        add_advice(
            report_refusal(emitter, E_TARGET_LIMIT,
                           span_source(crowded->count.span) ? crowded->count.span : crowded->slot->span,
                           "Flux cannot start more tasks than cores when the scheduler chooses how many"),
            "give each task a core, or make the counts exact, or run as many on each node or each core");
    return (TaskCount){.kind = TASKS_PER_SLOT, .number = 1};
}
