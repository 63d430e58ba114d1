/*
 * Flux runs one command on one kind of slot. So the slots of a job's tasks are added up into one kind, and
 * its tasks into one, whose launcher picks the command by rank. A task map keeps each on its own nodes.
 */
#include "compiler/ir/total.h"
#include "compiler/target/flux/flux.h"
#include "compiler/target/rewrite.h"

#define NODE ROLE_BIT(ROLE_NODE)

static long double amount_in(const Resource *outer, const char *type)
{
    return resources_total(&outer->children, type).least;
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

/* Whether each node runs as many tasks as Flux would give it. Older versions take no other task map. */
static bool loads_nodes_in_turn(Arena *arena, const Layout *layout)
{
    EACH (kind, layout->kinds)
        if (!kind->nodes)
            return false;
    Integers tasks = layout_tasks_by_node(arena, layout);
    EACH (count, tasks)
        if (!*count ||
            *count != share_at((Share){.all = layout->tasks}, layout->nodes, count - tasks.items).all)
            return false;
    return true;
}

/* Whether ranks in blocks put this kind where the program says, on nodes that Flux chooses. */
static bool blocks_will_do(const Layout *layout, const TaskKind *kind)
{
    const Task *task = kind->task;
    bool goes_anywhere = task->count.kind == TASKS_TOTAL && !task->count.per_type;
    if (kind->share.all == layout->tasks && (goes_anywhere || kind->slots == 1))
        return true;
    return !kind->nodes && kind->count == saturating_product(kind->sharers, kind->slots) &&
           kind->sharers == layout->kinds.items[0].sharers;
}

static TextSetting task_map(Arena *arena, const Layout *layout)
{
    return (TextSetting){arena_printf(arena, "manual:%s", layout_task_map(arena, layout)),
                         layout->kinds.items[0].task->span};
}

/* The one task that stands for several kinds. */
static Task stand_in(const Emitter *emitter, const Layout *layout)
{
    Task merged = *layout->kinds.items[0].task;
    bool is_mapped = loads_nodes_in_turn(emitter->scratch, layout), is_placed = true;
    merged.count =
        (TaskCount){.kind = TASKS_TOTAL, .number = layout->tasks, .per_type = is_mapped ? "node" : NULL};
    EACH (kind, layout->kinds) {
        const Task *task = kind->task;
        merged.attributes = merged.attributes ? merged.attributes : task->attributes;
        kind->is_cyclic = false;
        if (task->distribution.text && !same_text(task->distribution.text, "block")) {
            Diagnostic *loss =
                report_loss(emitter, (Loss){"distribution", "it is left out", task->distribution.span},
                            "a distribution among several kinds of task");
            if (same_text(task->distribution.text, "cyclic"))
                add_advice(loss, "%s", flux_remedy);
        }
        if (is_placed && !is_mapped && !blocks_will_do(layout, kind)) {
            is_placed = false;
            Diagnostic *loss = report_loss(
                emitter, (Loss){"placement", "ranks are dealt out to the slots in order", task->span},
                "which slots this task runs on, beside the job's other tasks");
            add_note(loss, "it can if the job names its nodes, and each runs as many tasks");
        }
    }
    merged.distribution = is_mapped ? task_map(emitter->scratch, layout) : (TextSetting){0};
    return merged;
}

/* Flux gives the spare tasks to its largest nodes, and knows of no slot around several. */
static Task only_task(Arena *arena, const Layout *layout)
{
    const TaskKind *kind = layout->kinds.items;
    Task task = *kind->task;
    bool is_ours = !task.distribution.text || kind->is_cyclic || same_text(task.distribution.text, "block");
    if (is_ours && !kind_is_even(kind) && kind->nodes == layout->nodes && kind->nodes &&
        kind->count > kind->nodes)
        task.distribution = task_map(arena, layout);
    return task;
}

Layout flux_merge_tasks(const Emitter *emitter, Job *draft)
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
    Layout layout = job_layout(emitter->scratch, job_draft(emitter, draft));
    Task merged = draft->tasks.items[0];
    if (layout.kinds.count && merged.command.count && launcher_check(emitter, draft, &layout))
        merged = layout.kinds.count > 1 ? stand_in(emitter, &layout) : only_task(emitter->scratch, &layout);
    merged.slot = first;
    merged.environment = (Environment){0};
    join_slots(emitter, draft, by_node);
    draft->tasks.items[0] = merged;
    return layout;
}

bool flux_tasks_own_gpus(const Layout *layout)
{
    const TaskKind *first = layout->kinds.items;
    EACH (kind, layout->kinds)
        if (kind->common_gpus || !kind->slot.gpus || kind->slot.gpus % kind->sharers ||
            kind->slot.gpus / kind->sharers != first->slot.gpus / first->sharers ||
            kind->share.all !=
                saturating_product(kind->sharers, saturating_product(kind->slots, kind->nodes_per_slot)))
            return false;
    return true;
}
