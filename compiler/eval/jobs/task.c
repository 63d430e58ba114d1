/* Which slots each command runs in, and with what count and environment. */

#include "compiler/eval/jobs/draft.h"

static const Roles slot_role = ROLE_BIT(ROLE_SLOT);

/* The slot that a block is, or lies in; NULL outside every slot. */
static const Resource *own_slot(const Place *place)
{
    const Resource *resource = place->resource;
    return !resource || resource_is_slot(resource) ? resource : resource_above(resource, slot_role);
}

static bool encloses(const Place *place, const Resource *slot)
{
    return !place->resource || resource_contains(place->resource, slot);
}

/* The block's settings reach the tasks of this slot. */
static bool reaches(const Place *place, const Resource *slot)
{
    return !place->is_task && (own_slot(place) == slot || encloses(place, slot));
}

static void merge_environment(Arena *arena, Environment *merged, const Environment *nearer)
{
    Environment result = {0};
    Arena scratch = {0};
    Map overridden = {0};
    EACH (variable, *nearer)
        map_put(&scratch, &overridden, variable->name, variable);
    EACH (variable, *merged)
        if (!map_get(&overridden, variable->name))
            PUSH(arena, result, *variable);
    EACH (variable, *nearer)
        PUSH(arena, result, *variable);
    *merged = result;
    arena_free(&scratch);
}

static void inherit(Arena *arena, Task *task, Place *place)
{
    const Task *given = &place->task;
    if (given->count.span.origin)
        task->count = given->count;
    if (given->distribution.span.origin)
        task->distribution = given->distribution;
    if (!task->environment.count)
        task->environment = given->environment;
    else if (given->environment.count)
        merge_environment(arena, &task->environment, &given->environment);
    place->reached_task = true;
}

static void reject_count(const Scope *scope, const Task *task, const char *fault, const char *advice)
{
    add_advice(
        complain(scope, E_TASK_COUNT, task->count.span.origin ? task->count.span : task->span, "%s", fault),
        "%s", advice);
}

static void make_total(const Scope *scope, Task *task, Multiple multiple)
{
    task->count.kind = TASKS_TOTAL;
    if (!multiple.exact && !multiple.overflow)
        reject_count(scope, task, "the number of tasks would depend on how far a range grows",
                     "count them `per slot`, or give the resources an exact count");
    else if (!multiple.overflow &&
             __builtin_mul_overflow(task->count.number, multiple.least, &task->count.number))
        reject_count(scope, task, "the number of tasks overflows", "ask for fewer");
}

static const Resource *type_above(const Resource *slot, const char *type)
{
    const Resource *above = slot->parent;
    while (above && (above->edge || !same_text(above->type->name, type)))
        above = above->parent;
    return above;
}

/* How many of a type one slot holds. */
static Multiple count_inside(const Resource *slot, const char *type)
{
    Multiple sum = {.exact = true};
    EACH_RESOURCE (resource, &slot->children) {
        if (resource->edge || !same_text(resource->type->name, type))
            continue;
        Multiple each = resource_multiple(resource, slot);
        sum.exact &= each.exact;
        sum.overflow |= each.overflow || __builtin_add_overflow(sum.least, each.least, &sum.least);
    }
    return sum;
}

static void settle_count(const Scope *scope, Task *task)
{
    const Resource *slot = task->slot, *above = NULL;
    const char *type = task->count.per_type;
    if (type && !resources_find_type(&slot->children, type) && !(above = type_above(slot, type))) {
        reject_count(scope, task,
                     arena_printf(scope->scratch, "`%s` is neither in nor above the task's slot", type),
                     "ask for that type, or count the tasks `per slot`");
    } else if (above) {
        Multiple slots = resource_multiple(slot, above);
        task->count.kind = TASKS_PER_SLOT;
        if (!slots.exact || slots.least != 1)
            make_total(scope, task, resource_multiple(above, NULL));
    } else if (slot->total && task->count.kind != TASKS_TOTAL) {
        if (type)
            make_total(scope, task, count_inside(slot, type));
        make_total(scope, task, (Multiple){.least = slot->total, .exact = true});
    }
}

static void add_task(const Scope *scope, Draft *draft, Place *command, const Resource *slot)
{
    Arena *arena = scope->evaluator->arena;
    Task task = {.command = command->task.command,
                 .script = command->task.script,
                 .slot = slot,
                 .span = command->task.span};
    task.count = (TaskCount){.kind = TASKS_PER_SLOT, .number = 1};
    if (!spend(scope, task.span, draft->places.count))
        return;
    EACH (place, draft->places)
        if (reaches(*place, slot))
            inherit(arena, &task, *place);
    if (command->is_task)
        inherit(arena, &task, command);
    if (!draft->job->incomplete)
        settle_count(scope, &task);
    PUSH(arena, draft->job->tasks, task);
}

static int depth_of(const Place *place)
{
    int depth = 0;
    for (const Resource *resource = place->resource; resource; resource = resource->parent)
        depth++;
    return depth;
}

/* A command written outside every slot yields to one written in the slot, or nearer to it. */
static bool is_taken(const Scope *scope, const Draft *draft, const Place *command, const Resource *slot)
{
    if (!spend(scope, command->task.span, draft->commands.count))
        return true;
    EACH (item, draft->commands) {
        const Place *other = *item;
        const Resource *its_slot = own_slot(other);
        if (its_slot ? its_slot == slot : encloses(other, slot) && depth_of(other) > depth_of(command))
            return true;
    }
    return false;
}

static bool has_compute_in_slot(const Job *job)
{
    EACH_RESOURCE (resource, &job->resources)
        if (resource_is(resource, COMPUTE_ROLES) && resource_above(resource, slot_role))
            return true;
    return false;
}

static bool holds_compute(const Resource *slot, bool others_do)
{
    /* In a job of only memory or declared types, the target adds the core. */
    return !others_do || resources_find(&slot->children, COMPUTE_ROLES);
}

static bool are_alternatives(const Resource *a, const Resource *b)
{
    for (; a; a = a->parent)
        for (const Resource *other = b; a->alternative && other; other = other->parent)
            if (other != a && other->alternative && other->parent == a->parent &&
                other->position - other->alternative == a->position - a->alternative)
                return true;
    return false;
}

/* Whether the task's count is one figure for both its own slot and the other. */
static bool count_covers(const Task *task, const Resource *other)
{
    const char *type = task->count.per_type;
    if (!type)
        return task->count.kind == TASKS_TOTAL && !task->slot->total;
    const Resource *above = type_above(task->slot, type);
    return above && !resources_find_type(&task->slot->children, type) && resource_contains(above, other);
}

/* `tasks 10` is ten in all, which says nothing of how several slots share them. */
static void check_one_total(const Scope *scope, const Job *job, uint32_t first)
{
    const Task *last = &job->tasks.items[job->tasks.count - 1],
               *previous = last - (job->tasks.count > first + 1);
    if (previous != last && count_covers(last, previous->slot) &&
        last->count.span.origin == previous->count.span.origin &&
        last->count.span.start == previous->count.span.start && !are_alternatives(last->slot, previous->slot))
        reject_count(scope, last, "this total would have to be split among different slots",
                     "write `tasks` in each slot");
}

static void spread_command(const Scope *scope, Draft *draft, Place *command)
{
    Job *job = draft->job;
    uint32_t first = job->tasks.count;
    bool any_compute = has_compute_in_slot(job);
    EACH_RESOURCE (slot, &job->resources) {
        if (!spend(scope, command->task.span, 1))
            return;
        if (!resource_is_slot(slot) || !encloses(command, slot) ||
            resources_find(&slot->children, slot_role) || !holds_compute(slot, any_compute) ||
            is_taken(scope, draft, command, slot))
            continue;
        add_task(scope, draft, command, slot);
        if (job->tasks.count > first)
            check_one_total(scope, job, first);
    }
    if (job->tasks.count == first && !job->incomplete)
        add_advice(
            complain(scope, E_TASK_SLOT, command->task.span, "no slot is left for this command to run in"),
            "move it into a slot; `task { ... }` puts several commands in one");
}

/* Of those that a block passes on to its tasks; no place if it has none. */
static Span first_setting(const Task *given)
{
    return given->environment.count   ? given->environment.items[0].span
           : given->count.span.origin ? given->count.span
                                      : given->distribution.span;
}

static void check_settings_reached(const Scope *scope, const Place *place)
{
    if (!place->reached_task)
        add_advice(complain(scope, E_TASK_SLOT, first_setting(&place->task),
                            "no task runs in this block, so this would have no effect"),
                   "move it to a slot that has a task, or to the job");
}

/* Each task searches the places, and most of them have nothing to pass on. */
static void keep_places_with_settings(Draft *draft)
{
    uint32_t kept = 0;
    EACH (place, draft->places)
        if (first_setting(&(*place)->task).origin)
            draft->places.items[kept++] = *place;
    draft->places.count = kept;
}

void finish_tasks(const Scope *scope, Draft *draft)
{
    Job *job = draft->job;
    size_t earlier_errors = scope->evaluator->diagnostics->errors;
    if (!draft->commands.count && !draft->may_lack_task)
        add_advice(complain(scope, E_NO_TASK, job->span, "%s `%s` has no task",
                            job->kind == JOB_BATCH ? "batch" : "job", job->id),
                   "add `run PROGRAM` or a `script`%s", job->kind == JOB_BATCH ? ", or put jobs in it" : "");
    keep_places_with_settings(draft);
    EACH (command, draft->commands) {
        const Resource *slot = own_slot(*command);
        if (slot)
            add_task(scope, draft, *command, slot);
        else
            spread_command(scope, draft, *command);
    }
    if (!job->damaged && scope->evaluator->diagnostics->errors == earlier_errors)
        EACH (place, draft->places)
            check_settings_reached(scope, *place);
}
