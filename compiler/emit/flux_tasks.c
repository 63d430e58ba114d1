/*
 * Flux runs one command on one kind of slot. So the slots of a job's tasks are added up into one kind, and
 * its tasks into one, whose wrapper picks the command by rank. A task map keeps each on its own nodes.
 */
#include "compiler/base/json.h"
#include "compiler/emit/flux.h"
#include "compiler/emit/jobspec.h"
#include "compiler/emit/rewrite.h"
#include "compiler/ir/total.h"

#define NODE ROLE_BIT(ROLE_NODE)
#define GPU ROLE_BIT(ROLE_GPU)

/* The processes that one Task makes, and where they belong. */
typedef struct {
    const Task *task;
    int64_t count;
    int64_t sharers;           /* tasks of any kind in one of its slots */
    int64_t first_node, nodes; /* 0 nodes: any */
} Kind;

typedef VECTOR(Kind) Kinds;

static int64_t in_job(const Resource *resource)
{
    return resource_multiple(resource, NULL).least;
}

static int64_t amount_in(const Resource *outer, const char *type)
{
    long double amount = resources_total(&outer->children, type).least;
    return amount < (long double)INT64_MAX ? (int64_t)amount : INT64_MAX;
}

static int64_t count_of(const Task *task)
{
    if (task->count.kind == TASKS_TOTAL)
        return task->count.number;
    int64_t each = task->count.kind == TASKS_PER_RESOURCE ? tasks_in_one_slot(task) : task->count.number;
    return saturating_product(each, in_job(task->slot));
}

static int64_t sharers_of(const Job *job, const Resource *slot)
{
    int64_t tasks = 0;
    EACH (task, job->tasks)
        if (task->slot == slot)
            tasks = saturating_sum(tasks, count_of(task));
    return (tasks - 1) / in_job(slot) + 1;
}

static const Resource *node_of(const Resource *slot)
{
    const Resource *above = resource_above(slot, NODE);
    return above ? above : resources_find(&slot->children, NODE);
}

/* ---- One kind of slot ---- */

/* What a task's slot adds to the job's: itself, or its node if the first task's slot has another. */
static Resource *branch_of(const Job *draft, const Resource *slot, bool by_node)
{
    const Resource *branch = by_node ? slot->parent : slot;
    const Resources *siblings = branch->parent ? &branch->parent->children : &draft->resources;
    return siblings->items[branch->position];
}

static bool is_alone_in_node(const Resource *slot)
{
    const Resource *node = slot->parent;
    if (!node || !resource_is(node, NODE))
        return false;
    EACH (sibling, node->children)
        if (*sibling != slot && resource_is_slot(*sibling))
            return false;
    return true;
}

static bool can_join(const Resource *first, const Resource *slot, bool by_node)
{
    if (by_node)
        return is_alone_in_node(slot) && is_alone_in_node(first) &&
               slot->parent->parent == first->parent->parent;
    return slot->parent == first->parent && amount_in(slot, "node") == amount_in(first, "node");
}

static bool holds_the_same(const Resource *a, const Resource *b)
{
    static const char *const types[] = {"slot", "core", "gpu"};
    for (size_t i = 0; i < LENGTH_OF(types); i++)
        if (amount_in(a, types[i]) != amount_in(b, types[i]))
            return false;
    const Resource *node = resources_find(&a->children, NODE), *other = resources_find(&b->children, NODE);
    return resource_is_exclusive(node ? node : a) == resource_is_exclusive(other ? other : b);
}

/* Gives `into` at least as much of each type as `from` has. */
static void widen(Arena *arena, Resource *into, Resource *from)
{
    if (resource_is(from, NODE) && resource_is_exclusive(from))
        into->sharing = SHARING_EXCLUSIVE;
    EACH (child, from->children) {
        Resource *match = NULL;
        EACH (candidate, into->children)
            if ((*candidate)->type->role == (*child)->type->role)
                match = *candidate;
        if (!match) {
            resource_attach(arena, NULL, into, arena_copy(arena, *child, sizeof **child));
            continue;
        }
        if (match->count.min < (*child)->count.min)
            match->count = (*child)->count;
        widen(arena, match, *child);
    }
}

static Fate judge_joined(const Emitter *emitter, Resource *resource, const void *context)
{
    (void)emitter;
    const Resources *joined = context;
    EACH (branch, *joined)
        if (*branch == resource)
            return REMOVE;
    return KEEP;
}

static bool slot_came_before(const Job *draft, const Task *task)
{
    for (const Task *earlier = draft->tasks.items; earlier < task; earlier++)
        if (earlier->slot == task->slot)
            return true;
    return false;
}

/* Adds the other tasks' slots to the first one's, and leaves only that task. */
static void join_slots(const Emitter *emitter, Job *draft, bool by_node)
{
    Resource *first = branch_of(draft, draft->tasks.items[0].slot, by_node);
    Resources joined = {0};
    EACH (task, draft->tasks) {
        Resource *branch = branch_of(draft, task->slot, by_node);
        if (branch == first || slot_came_before(draft, task))
            continue;
        if (!holds_the_same(first, branch)) {
            Diagnostic *loss =
                report_loss(emitter, (Loss){"shape", "each is as large as the largest", branch->span},
                            "%ss of different sizes in one job", branch->type->name);
            add_note_at(loss, first->span, "the first is here");
            widen(emitter->scratch, first, branch);
        }
        first->count = count_exactly(saturating_sum(first->count.min, branch->count.min));
        PUSH(emitter->scratch, joined, branch);
    }
    draft->tasks.count = 1;
    rewrite_resources(emitter, draft, judge_joined, &joined);
}

/* ---- One kind of task ---- */

static Kinds kinds_of(Arena *arena, const Job *draft)
{
    Kinds kinds = {0};
    int64_t nodes_so_far = 0;
    EACH (task, draft->tasks) {
        const Resource *node = node_of(task->slot);
        Kind kind = {arena_copy(arena, task, sizeof *task), count_of(task), sharers_of(draft, task->slot),
                     nodes_so_far, node ? in_job(node) : 0};
        EACH (earlier, kinds)
            if (node_of(earlier->task->slot) == node)
                kind.first_node = earlier->first_node;
        if (kind.first_node == nodes_so_far)
            nodes_so_far = saturating_sum(nodes_so_far, kind.nodes);
        PUSH(arena, kinds, kind);
    }
    return kinds;
}

/* How many tasks the kind's nodes each run, of any kind; 0 if they do not divide evenly. */
static int64_t tasks_on_node(const Kinds *kinds, const Kind *kind)
{
    int64_t tasks = 0;
    EACH (other, *kinds) {
        if (!other->nodes || other->count % other->nodes)
            return 0;
        if (other->first_node == kind->first_node)
            tasks = saturating_sum(tasks, other->count / other->nodes);
    }
    return tasks;
}

/* As an RFC 34 task map; NULL unless all nodes run as many tasks, which is all that Flux can be told. */
static const char *task_map(Arena *arena, const Kinds *kinds)
{
    int64_t each = tasks_on_node(kinds, kinds->items);
    EACH (kind, *kinds)
        if (!each || tasks_on_node(kinds, kind) != each)
            return NULL;
    Text map = {0};
    EACH (kind, *kinds)
        text_printf(&map, "%s[%jd,%jd,%jd,1]", map.length ? "," : "manual:[", (intmax_t)kind->first_node,
                    (intmax_t)kind->nodes, (intmax_t)(kind->count / kind->nodes));
    text_add_char(&map, ']');
    return text_finish(&map, arena);
}

/* Whether ranks dealt out in blocks put this kind where the program says. */
static bool blocks_will_do(const Kinds *kinds, const Kind *kind)
{
    const Task *task = kind->task;
    bool one_slot = true, one_node = true;
    EACH (other, *kinds) {
        one_slot = one_slot && other->task->slot == task->slot;
        one_node = one_node && other->nodes == 1 && !other->first_node;
    }
    bool goes_anywhere = task->count.kind == TASKS_TOTAL && !task->count.per_type;
    if (one_node || (one_slot && (goes_anywhere || in_job(task->slot) == 1)))
        return true;
    bool fills_its_slots = kind->count == saturating_product(kind->sharers, in_job(task->slot));
    return !kind->nodes && fills_its_slots && kind->sharers == kinds->items[0].sharers;
}

/* The count and distribution of the one task that stands for several kinds. */
static Task stand_in(const Emitter *emitter, const Kinds *kinds)
{
    Task merged = *kinds->items[0].task;
    const char *map = task_map(emitter->scratch, kinds);
    merged.count = (TaskCount){.kind = TASKS_TOTAL, .per_type = map ? "node" : NULL};
    merged.distribution = (TextSetting){map, merged.span};
    bool placed = true;
    EACH (kind, *kinds) {
        const Task *task = kind->task;
        merged.count.number = saturating_sum(merged.count.number, kind->count);
        merged.attributes = merged.attributes ? merged.attributes : task->attributes;
        if (task->distribution.text && !same_text(task->distribution.text, "block"))
            report_loss(emitter, (Loss){"distribution", "it is left out", task->distribution.span},
                        "a distribution among several kinds of task");
        if (placed && !map && !blocks_will_do(kinds, kind)) {
            placed = false;
            Diagnostic *loss = report_loss(
                emitter, (Loss){"placement", "ranks are dealt out to the slots in order", task->span},
                "which slots this task runs on, beside the job's other tasks");
            add_note(loss, "it can if the job names its nodes, and each runs as many tasks");
        }
    }
    return merged;
}

/* A task that was read from a jobspec names its script only in its command. */
static const char *script_of(const Task *task)
{
    static const char folder[] = "{{tmpdir}}/";
    if (task->command.count && starts_with(task->command.items[0], folder))
        return task->command.items[0] + strlen(folder);
    return task->script;
}

static json_t *describe(const Kind *kind)
{
    const Task *task = kind->task;
    const Resource *core = resources_find(&task->slot->children, CPU_ROLES), *node = node_of(task->slot);
    bool has_whole_node = node && resource_contains(task->slot, node) && resource_is_exclusive(node) &&
                          (!core || core->implied);
    json_t *entry = json_pack("{s:I s:I s:[]}", "count", (json_int_t)kind->count, "sharers",
                              (json_int_t)kind->sharers, "command");
    if (!has_whole_node)
        json_put(entry, "cores", json_integer(core ? amount_in(task->slot, "core") : 1));
    EACH (word, task->command)
        json_array_append_new(json_object_get(entry, "command"), json_string_nocheck(*word));
    json_put_text(entry, "script", script_of(task));
    json_put(entry, "environment", jobspec_environment(&task->environment));
    return entry;
}

json_t *flux_merge_tasks(const Emitter *emitter, Job *draft)
{
    const Resource *first = draft->tasks.items[0].slot;
    bool by_node = false, joinable = true;
    EACH (task, draft->tasks)
        by_node = by_node || task->slot->parent != first->parent;
    EACH (task, draft->tasks)
        joinable = joinable && can_join(first, task->slot, by_node);
    if (!joinable) {
        lose_further_tasks(emitter, draft);
        by_node = false;
    }
    Kinds kinds = kinds_of(emitter->scratch, draft);
    json_t *described = json_owned_by(emitter->scratch, json_array());
    EACH (kind, kinds)
        json_array_append_new(described, describe(kind));
    bool starts_tasks = draft->tasks.items[0].command.count > 0;
    Task merged = kinds.count > 1 && starts_tasks ? stand_in(emitter, &kinds) : draft->tasks.items[0];
    merged.environment = (Environment){0};
    join_slots(emitter, draft, by_node);
    draft->tasks.items[0] = merged;
    return described;
}

bool flux_tasks_own_gpus(const Job *draft)
{
    const Resource *slot = draft->tasks.items[0].slot;
    EACH_RESOURCE (resource, &draft->resources)
        if (resource_is(resource, GPU) && !resource_contains(slot, resource))
            return false;
    int64_t gpus = amount_in(slot, "gpu"), sharers = sharers_of(draft, slot);
    return gpus && sharers && gpus % sharers == 0;
}
