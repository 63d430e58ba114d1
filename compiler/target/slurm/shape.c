/*
 * Spells a layout in Slurm's flat counts. Each slot that runs tasks, or each node around such slots, becomes
 * a part; neighbouring parts that are alike become one.
 */
#include "compiler/target/launcher/launcher.h"
#include "compiler/target/rewrite.h"
#include "compiler/target/slurm/slurm.h"

#define NODE ROLE_BIT(ROLE_NODE)
#define GPU ROLE_BIT(ROLE_GPU)

enum { MEBIBYTE = 1 << 20 };

/* ---- What Slurm cannot say ---- */

static bool is_model_test(const Resource *resource, const Test *test)
{
    return resource_is(resource, GPU) && same_text(test->key, "model") && same_text(test->comparison, "==") &&
           json_is_string(test->value) && slurm_is_plain(json_string_value(test->value)) &&
           !strpbrk(json_string_value(test->value), ":,");
}

/* Slurm has one kind of range: of nodes, each of which runs the same tasks. */
static bool is_node_range(const Job *job, const Resource *resource)
{
    Count count = resource->count;
    bool is_range = count.kind == COUNT_RANGE && count.max && count.step_operator == '+';
    /* Slurm 22.05 has no steps or lists, so they are only for a script that had them. */
    bool is_sayable =
        slurm_spelling(job, 0) ? is_range || count.kind == COUNT_LIST : is_range && count.step == 1;
    if (!is_sayable || resource->parent || job->batch || job->tasks.count != 1)
        return false;
    const Task *task = job->tasks.items;
    const Resource *inner = resources_find(&resource->children, NODE);
    return task->count.kind != TASKS_TOTAL && resource_contains(resource, task->slot) &&
           (resource_is(resource, NODE) ||
            (inner && resource == task->slot && resource_least(inner, resource) == 1));
}

static Fate judge_resource(const Emitter *emitter, Resource *resource, const void *job)
{
    if (resource->edge || resource->alternative > 1)
        return REMOVE;
    if (resource->count.min != resource->count.max && !is_node_range(job, resource)) {
        report_loss(emitter, (Loss){"range", "the least is asked for", resource->span},
                    "`%s`: its only ranges are of nodes, from one number to another",
                    resource_phrase(emitter, resource));
        resource->count = count_exactly(resource->count.min);
    }
    Test *model = NULL;
    EACH (test, resource->tests)
        if (model || !is_model_test(resource, test))
            report_loss(emitter, (Loss){"where", "the test is left out", test->span},
                        "a `where` test other than one `model == \"NAME\"` of a GPU");
        else
            model = test;
    resource->tests = (Tests){model, model != NULL, model != NULL};
    if (resource->id)
        report_loss(emitter, (Loss){"id", "any will do", resource->span}, "a resource's `id`");
    if (resource->sharing == SHARING_SHARED &&
        resource_is(resource, ROLE_BIT(ROLE_CORE) | ROLE_BIT(ROLE_GPU)))
        report_loss(emitter, (Loss){"shared", "it is the job's alone", resource->span}, "a shared `%s`",
                    resource->type->name);
    return KEEP;
}

static Fate judge_idle(const Emitter *emitter, Resource *resource, const void *context)
{
    const Job *job = context;
    if (resource->per_node || resource_is_slot(resource) || resource_above(resource, NODE))
        return KEEP;
    EACH (task, job->tasks)
        if (resource_contains(resource, task->slot) || resource_contains(task->slot, resource))
            return KEEP;
    report_loss(emitter, (Loss){"shape", "it is left out", resource->span},
                "`%s` apart from every task's slot and node", resource_phrase(emitter, resource));
    return REMOVE;
}

/* ---- One part ---- */

/* What makes tasks one part: the node that they share, or else their slot. */
static const Resource *home_of(const TaskKind *kind)
{
    const Resource *node = resource_above(kind->task->slot, NODE);
    return node ? node : kind->task->slot;
}

static void find_model(const Emitter *emitter, const Resource *resource, SlurmPart *part)
{
    const char *model = resource->tests.count ? json_string_value(resource->tests.items->value) : part->model;
    if (part->model && !same_text(part->model, model))
        report_loss(emitter, (Loss){"where", "all are of the first", resource->tests.items->span},
                    "two models of GPU on one node");
    else
        part->model = model;
    EACH (child, resource->children)
        find_model(emitter, *child, part);
}

/*
 * Told only a total, Slurm divides it among the nodes as it likes. So the spare slots of `slot 5 total` are
 * asked for too, unless the tasks are a step's, or a script's own to start.
 */
static int64_t slots_to_ask_for(const Job *job, const TaskKind *kind)
{
    bool places_tasks =
        job->kind == JOB_PLAIN || (job->kind == JOB_BATCH && command_mentions(job, "JSL_LAUNCH"));
    return kind->task->slot->total && (job->batch || !places_tasks) ? kind->task->slot->total : kind->slots;
}

/* Makes each task a unit, if the units can be cut evenly and Slurm would keep the pieces together. */
static void cut_into_tasks(SlurmPart *part)
{
    int64_t each = part->tasks / part->units;
    if (each == 0) {
        part->pooled = true;
        return;
    }
    if (each > 1 && part->units == 1 && !part->nodes)
        part->nodes = part->most_nodes = part->units_per_node = 1;
    part->pooled =
        part->tasks % part->units != 0 || part->cores % each != 0 || (each > 1 && !part->units_per_node);
    if (part->pooled)
        return;
    if (part->units_per_node && !part->keeps_memory_by_cpu) {
        part->node_memory =
            saturating_sum(part->node_memory, saturating_product(part->memory, part->units_per_node));
        part->memory = 0;
    }
    if (part->gpus % each) {
        part->node_gpus =
            saturating_sum(part->node_gpus, saturating_product(part->gpus, part->units_per_node));
        part->gpus = 0;
    }
    part->units = part->tasks;
    part->units_per_node = saturating_product(part->units_per_node, each);
    part->cores /= each;
    part->gpus /= each;
}

static void set_nodes(SlurmPart *part, const NodeGroup *group)
{
    const Resource *root = group->node;
    while (root->parent)
        root = root->parent;
    part->nodes = group->count;
    part->most_nodes = root->count.max > root->count.min ? root->count.max : part->nodes;
    part->node_count = root->count;
    part->exclusive = resource_is_exclusive(group->node);
}

/* One kind of slot, whose units are its slots, or the nodes that are in them. */
static void shape_slot(const Emitter *emitter, const Job *job, SlurmPart *part)
{
    const TaskKind *kind = part->kinds.items;
    const Resource *slot = kind->task->slot, *inner = resources_find(&slot->children, NODE);
    if (kind->group)
        set_nodes(part, kind->group);
    part->units = inner ? part->nodes : slots_to_ask_for(job, kind);
    EACH_RESOURCE (other, &slot->children)
        if (other != inner && resource_is(other, NODE))
            report_loss(emitter, (Loss){"shape", "the first kind has to hold it all", other->span},
                        "two kinds of node in one slot");
    if (part->nodes && part->units % part->nodes == 0)
        part->units_per_node = part->units / part->nodes;
    int64_t load = part->nodes && kind->nodes > part->nodes ? divide_up(kind->nodes, part->nodes) : 1;
    part->cores = larger(saturating_product(kind->slot.cores, load), !part->exclusive);
    part->memory = divide_up(saturating_product(kind->slot.memory, load), MEBIBYTE);
    int64_t *gpus = inner && part->tasks == part->units ? &part->node_gpus : &part->gpus;
    *gpus = saturating_sum(*gpus, saturating_product(kind->slot.gpus, load));
}

/* All that is on a node as one unit. */
static void pool_node(const NodeGroup *group, SlurmPart *part)
{
    set_nodes(part, group);
    part->units = part->nodes;
    part->units_per_node = 1;
    part->cores = group->all.cores;
    part->node_gpus = group->all.gpus;
    part->node_memory = divide_up(group->all.memory, MEBIBYTE);
    part->pooled = true;
    EACH (kind, part->kinds)
        if (!kind->share.first && !kind->slot.cores && !group->common.cores)
            part->cores = saturating_sum(part->cores, resource_least(kind->task->slot, group->node));
}

/* Slurm takes memory, and GPUs, either by the node or by the task. */
static void settle_amounts(const Emitter *emitter, Span slot, SlurmPart *part)
{
    int64_t together = part->units == 1 ? 1 : part->units_per_node;
    bool mixed = (part->memory && part->node_memory) || (part->gpus && part->node_gpus);
    if (!together && mixed) {
        report_loss(
            emitter, (Loss){"per-node", "each node is asked to hold all the slots' share", slot},
            "the same resource both in a slot and per node, unless it knows how many slots a node has");
        together = part->units;
    }
    if (together && part->memory && !part->keeps_memory_by_cpu) {
        part->node_memory = saturating_sum(part->node_memory, saturating_product(together, part->memory));
        part->memory = 0;
    }
    if (part->gpus && part->node_gpus) {
        part->node_gpus = saturating_sum(part->node_gpus, saturating_product(together, part->gpus));
        part->gpus = 0;
    }
}

/*
 * With --mem, the first step that a batch's script starts would take all of a node's memory from the others.
 * On a whole node, --mem-per-cpu would count the CPUs that no slot has.
 */
static bool shares_memory_by_cpu(const Job *job, const SlurmPart *part)
{
    return job->kind == JOB_BATCH && !job->jobs.count && part->units_per_node > 1 &&
           part->tasks == part->units && !part->exclusive && !part->node_memory &&
           part->memory % part->cores == 0;
}

static SlurmPart shape_part(const Emitter *emitter, const SlurmShape *shape, TaskKinds kinds)
{
    SlurmPart part = {.kinds = kinds};
    const Resource *slot = kinds.items->task->slot;
    bool one_slot = true;
    EACH (kind, kinds) {
        part.tasks = saturating_sum(part.tasks, kind->count);
        one_slot &= kind->task->slot == slot;
    }
    EACH (root, shape->job->resources)
        if ((*root)->per_node)
            find_model(emitter, *root, &part);
    find_model(emitter, home_of(kinds.items), &part);
    const NodeGroup *around = resource_above(slot, NODE) ? kinds.items->group : NULL;
    Amounts beside = around ? around->common : shape->layout.per_node;
    if (around && (!one_slot || beside.cores)) {
        pool_node(around, &part);
    } else {
        if (beside.cores)
            report_loss(emitter, (Loss){"per-node", "they are left out", slot->span}, "cores `per node`");
        part.node_gpus = beside.gpus;
        part.node_memory = divide_up(beside.memory, MEBIBYTE);
        shape_slot(emitter, shape->job, &part);
        part.keeps_memory_by_cpu = shares_memory_by_cpu(shape->job, &part);
        /* Slurm would put all tasks of one kind on the first nodes. */
        if (kinds.count > 1 && part.units > 1 && part.nodes != 1)
            part.pooled = true;
        else
            cut_into_tasks(&part);
    }
    settle_amounts(emitter, slot->span, &part);
    if (part.pooled && part.most_nodes > part.nodes) {
        report_loss(emitter, (Loss){"range", "the least is asked for", slot->span},
                    "a range of nodes whose cores do not divide evenly among the tasks");
        part.most_nodes = part.nodes;
    }
    return part;
}

/* ---- The whole job ---- */

/* Whether one plain request means the same as the two. */
static bool are_alike(const SlurmPart *a, const SlurmPart *b)
{
    bool same_memory = a->memory == b->memory && a->node_memory == b->node_memory &&
                       (!a->node_memory || a->nodes); /* a lone slot's memory was made its node's */
    return !a->pooled && !b->pooled && !a->nodes == !b->nodes && a->units_per_node == b->units_per_node &&
           (!a->nodes || a->units_per_node) && a->cores == b->cores && a->gpus == b->gpus && same_memory &&
           a->node_gpus == b->node_gpus && same_text(a->model, b->model) && a->exclusive == b->exclusive;
}

static void add_part(const Emitter *emitter, SlurmShape *shape, SlurmPart part)
{
    SlurmPart *last = shape->parts.count ? &shape->parts.items[shape->parts.count - 1] : NULL;
    if (!last || !are_alike(last, &part) || slurm_spells_part(shape->job, shape->parts.count)) {
        PUSH(emitter->scratch, shape->parts, part);
        return;
    }
    last->nodes = last->most_nodes = saturating_sum(last->nodes, part.nodes);
    last->units = last->tasks = saturating_sum(last->tasks, part.tasks);
    last->kinds.count += part.kinds.count;
}

/* One part, in which every task gets as much as the most demanding one. */
static void level(SlurmShape *shape)
{
    SlurmPart all = {.cores = 1, .kinds = shape->layout.kinds};
    EACH (part, shape->parts) {
        int64_t sharing = larger(1, part->tasks / part->units);
        all.units = all.tasks = saturating_sum(all.tasks, part->tasks);
        all.cores = larger(all.cores, divide_up(part->cores, sharing));
        all.node_gpus = larger(all.node_gpus, part->node_gpus);
        all.gpus = all.node_gpus ? 0 : larger(all.gpus, divide_up(part->gpus, sharing));
        all.node_memory = larger(all.node_memory, part->node_memory);
        all.memory = all.node_memory ? 0 : larger(all.memory, divide_up(part->memory, sharing));
        all.model = all.model ? all.model : part->model;
    }
    if (shape->job->batch && !shape->job->jobs.count && shape->layout.nodes <= all.tasks)
        all.nodes = all.most_nodes = shape->layout.nodes;
    shape->parts.items[0] = all;
    shape->parts.count = 1;
    EACH (kind, shape->layout.kinds)
        *kind = (TaskKind){kind->task,           kind->first_rank,    kind->count,
                           .slots = kind->count, .nodes_per_slot = 1, .slot.gpus = all.gpus,
                           .sharers = 1,         .cores = all.cores,  .common_gpus = all.node_gpus};
}

/*
 * Job steps can neither be heterogeneous on one node, nor find their way around a heterogeneous job. A pooled
 * one overlaps the step that holds its room, and Slurm would give the two different GPUs.
 */
static void fit_for_steps(const Emitter *emitter, SlurmShape *shape)
{
    const Job *job = shape->job;
    const SlurmPart *first = shape->parts.items;
    bool is_step = job->batch && !job->jobs.count;
    const char *lost = NULL;
    if (shape->parts.count > 1 && is_step)
        lost = "a job inside a batch that has slots of several sizes, unless one `node` is around them all";
    else if (shape->parts.count > 1 && !job->batch && job->jobs.count)
        lost = "a batch that holds jobs and has several kinds of slot or node";
    else if (is_step && first->pooled && (first->gpus || first->node_gpus))
        lost = "GPUs for a job inside a batch whose tasks differ, or do not divide its slots evenly";
    if (!lost)
        return;
    report_loss(emitter, (Loss){"shape", "each task gets as much as the largest", job->span}, "%s", lost);
    level(shape);
}

static void check_apart(const Emitter *emitter, const TaskKinds *kinds, const TaskKind *first)
{
    const Resource *home = home_of(first), *slot = first->task->slot;
    bool came_before = false, is_in_other = false;
    EACH (other, *kinds) {
        came_before |= other < first && home_of(other) == home;
        is_in_other |= resource_contains(other->task->slot, slot) && home_of(other) != home;
    }
    if (came_before)
        report_loss(emitter, (Loss){"shape", "the slot or node is asked for twice", first->task->span},
                    "tasks of one slot or node with others numbered between them");
    if (is_in_other)
        report_loss(emitter, (Loss){"shape", "the two are asked for apart", slot->span},
                    "a slot within another that also runs tasks, unless a `node` is around both");
}

static void settle_distribution(const Emitter *emitter, SlurmPart *part)
{
    EACH (kind, part->kinds) {
        TextSetting given = kind->task->distribution;
        kind->is_cyclic = same_text(given.text, "cyclic") && part->kinds.count == 1;
        if (kind->is_cyclic || same_text(given.text, "block"))
            part->distribution = given.text;
        else if (given.text)
            report_loss(emitter, (Loss){"distribution", "tasks are placed in blocks", given.span},
                        "a `distribution` other than \"block\", or \"cyclic\" for tasks that are all alike");
    }
}

SlurmShape slurm_shape(const Emitter *emitter, const Job *job)
{
    Job *draft = job_draft(emitter, job);
    if (job->kind == JOB_RESERVATION)
        EACH_RESOURCE (slot, &draft->resources)
            if (resource_is_slot(slot) && slot->alternative <= 1 &&
                !resources_find(&slot->children, ROLE_BIT(ROLE_SLOT)))
                PUSH(emitter->scratch, draft->tasks,
                     (Task){.slot = slot,
                            .count = {.kind = TASKS_TOTAL,
                                      .number = slot->total ? slot->total : resource_least(slot, NULL)}});
    rewrite_resources(emitter, draft, judge_resource, draft);
    lose_other_types(emitter, draft,
                     NODE | GPU | ROLE_BIT(ROLE_CORE) | ROLE_BIT(ROLE_MEMORY) | ROLE_BIT(ROLE_SLOT));
    rewrite_resources(emitter, draft, judge_idle, draft);

    SlurmShape shape = {.job = draft, .layout = job_layout(emitter->scratch, draft)};
    TaskKind *kinds = shape.layout.kinds.items;
    for (uint32_t first = 0, end = 0; first < shape.layout.kinds.count; first = end) {
        while (end < shape.layout.kinds.count && home_of(&kinds[end]) == home_of(&kinds[first]))
            end++;
        check_apart(emitter, &shape.layout.kinds, &kinds[first]);
        add_part(emitter, &shape, shape_part(emitter, &shape, (TaskKinds){kinds + first, end - first, 0}));
    }
    if (shape.parts.count)
        fit_for_steps(emitter, &shape);
    EACH (part, shape.parts)
        settle_distribution(emitter, part);
    if (shape.parts.count && !job->jobs.count && job->kind != JOB_RESERVATION)
        launcher_check(emitter, job, &shape.layout);
    return shape;
}
