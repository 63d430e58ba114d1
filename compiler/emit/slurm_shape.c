/*
 * Turns a tree of resources into Slurm's flat counts. Each slot that runs tasks, or each node around such
 * slots, becomes a part; neighbouring parts that are alike become one.
 */
#include <math.h>

#include "compiler/emit/rewrite.h"
#include "compiler/emit/slurm.h"

#define NODE ROLE_BIT(ROLE_NODE)
#define AMOUNT_ROLES (ROLE_BIT(ROLE_CORE) | ROLE_BIT(ROLE_GPU) | ROLE_BIT(ROLE_MEMORY))
#define MEBIBYTE 1048576.0L

typedef struct {
    int64_t cores, gpus, memory;
} Amounts;

typedef struct {
    const Emitter *emitter;
    Job *job; /* a draft */
    SlurmShape shape;
    Resources ownerless; /* what is asked `per node`, which every part looks at */
} Shaper;

static int64_t how_many(const Resource *resource, const Resource *outer)
{
    return resource_multiple(resource, outer).least;
}

static bool is_model_test(const Resource *resource, const Test *test)
{
    return resource_is(resource, ROLE_BIT(ROLE_GPU)) && same_text(test->key, "model") &&
           same_text(test->comparison, "==") && json_is_string(test->value) &&
           slurm_is_plain(json_string_value(test->value)) && !strpbrk(json_string_value(test->value), ":,");
}

/* Slurm has one kind of range: of nodes, each of which runs the same tasks. */
static bool is_node_range(const Job *job, const Resource *resource)
{
    Count count = resource->count;
    if (count.kind != COUNT_RANGE || !count.max || count.step != 1 || count.step_operator != '+' ||
        resource->parent || job->batch || job->tasks.count != 1)
        return false;
    const Task *task = job->tasks.items;
    const Resource *inner = resources_find(&resource->children, NODE);
    return task->count.kind != TASKS_TOTAL && resource_contains(resource, task->slot) &&
           (resource_is(resource, NODE) ||
            (inner && resource == task->slot && how_many(inner, resource) == 1));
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
    uint32_t kept = 0;
    EACH (test, resource->tests)
        if (kept || !is_model_test(resource, test))
            report_loss(emitter, (Loss){"where", "the test is left out", test->span},
                        "a `where` test other than one `model == \"NAME\"` of a GPU");
        else
            resource->tests.items = test - kept++;
    resource->tests.count = kept;
    if (resource->id)
        report_loss(emitter, (Loss){"id", "any will do", resource->span}, "a resource's `id`");
    if (resource->sharing == SHARING_SHARED &&
        resource_is(resource, ROLE_BIT(ROLE_CORE) | ROLE_BIT(ROLE_GPU)))
        report_loss(emitter, (Loss){"shared", "it is the job's alone", resource->span}, "a shared `%s`",
                    resource->type->name);
    return KEEP;
}

static bool runs_tasks(const Job *job, const Resource *slot)
{
    EACH (task, job->tasks)
        if (task->slot == slot)
            return true;
    return false;
}

/* The nearest slot above that runs tasks, or else the node above; or NULL. */
static const Resource *owner_of(const Job *job, const Resource *resource)
{
    for (const Resource *above = resource->parent; above; above = above->parent)
        if (runs_tasks(job, above))
            return above;
    return resource_above(resource, NODE);
}

static bool holds_tasks(const Job *job, const Resource *resource)
{
    EACH (task, job->tasks)
        if (resource_contains(resource, task->slot))
            return true;
    return false;
}

static Fate judge_idle(const Emitter *emitter, Resource *resource, const void *context)
{
    const Job *job = context;
    if (resource->per_node || resource_is_slot(resource) || owner_of(job, resource) ||
        holds_tasks(job, resource))
        return KEEP;
    report_loss(emitter, (Loss){"shape", "it is left out", resource->span},
                "`%s` apart from every task's slot and node", resource_phrase(emitter, resource));
    return REMOVE;
}

static int64_t mebibytes(const Resource *memory, int64_t count)
{
    const Unit *unit = unit_named(memory->unit ? memory->unit : "GiB");
    long double amount = ceill((long double)count * (long double)(unit ? unit->scale : 1) / MEBIBYTE);
    return amount < (long double)INT64_MAX ? (int64_t)amount : INT64_MAX;
}

static void note_model(const Shaper *shaper, const Resource *gpu, SlurmPart *part)
{
    if (!gpu->tests.count)
        return;
    const char *model = json_string_value(gpu->tests.items->value);
    if (part->model && !same_text(part->model, model))
        report_loss(shaper->emitter, (Loss){"where", "all are of the first", gpu->tests.items->span},
                    "two models of GPU on one node");
    else
        part->model = model;
}

static bool is_amount_of(const Job *job, const Resource *resource, const Resource *owner)
{
    return resource_is(resource, AMOUNT_ROLES) &&
           (resource->per_node ? NULL : owner_of(job, resource)) == owner;
}

static void add_amount(const Shaper *shaper, const Resource *resource, int64_t count, Amounts *sum,
                       SlurmPart *part)
{
    if (resource->type->role == ROLE_CORE) {
        sum->cores = saturating_sum(sum->cores, count);
    } else if (resource->type->role == ROLE_MEMORY) {
        sum->memory = saturating_sum(sum->memory, mebibytes(resource, count));
    } else {
        sum->gpus = saturating_sum(sum->gpus, count);
        note_model(shaper, resource, part);
    }
}

/* What one `owner` has; with NULL, what is asked `per node`. */
static Amounts amounts_of(const Shaper *shaper, const Resource *owner, SlurmPart *part)
{
    Amounts sum = {0};
    if (!owner) {
        EACH (resource, shaper->ownerless)
            add_amount(shaper, *resource, (*resource)->count.min, &sum, part);
        return sum;
    }
    EACH_RESOURCE (resource, &owner->children)
        if (is_amount_of(shaper->job, resource, owner))
            add_amount(shaper, resource, how_many(resource, owner), &sum, part);
    return sum;
}

static int64_t slots_in_use(const Resource *slot)
{
    return slot->total ? slot->total : how_many(slot, NULL);
}

static int64_t count_tasks(const Task *task)
{
    if (task->count.kind == TASKS_TOTAL)
        return task->count.number;
    int64_t each = task->count.kind == TASKS_PER_SLOT ? task->count.number : tasks_in_one_slot(task);
    return larger(1, saturating_product(each, how_many(task->slot, NULL)));
}

/* What makes tasks one part: the node that they share, or else their slot. */
static const Resource *home_of(const Task *task)
{
    const Resource *node = resource_above(task->slot, NODE);
    return node ? node : task->slot;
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

static void set_nodes(SlurmPart *part, const Resource *node)
{
    const Resource *root = node;
    while (root->parent)
        root = root->parent;
    part->nodes = how_many(node, NULL);
    part->most_nodes = root->count.max > root->count.min ? root->count.max : part->nodes;
    part->exclusive = resource_is_exclusive(node);
}

/* One kind of slot, whose units are its slots, or the nodes that are in them. */
static void shape_slot(const Shaper *shaper, const Resource *slot, SlurmPart *part)
{
    const Resource *outer = resource_above(slot, NODE), *inner = resources_find(&slot->children, NODE);
    Amounts amounts = amounts_of(shaper, slot, part);
    int64_t pieces = 1;
    part->units = slots_in_use(slot);
    if (outer || inner)
        set_nodes(part, outer ? outer : inner);
    if (inner) {
        part->units = part->nodes;
        pieces = how_many(inner, slot);
        EACH_RESOURCE (other, &slot->children)
            if (other != inner && resource_is(other, NODE))
                report_loss(shaper->emitter,
                            (Loss){"shape", "the first kind has to hold it all", other->span},
                            "two kinds of node in one slot");
    }
    if (part->nodes && part->units % part->nodes == 0)
        part->units_per_node = part->units / part->nodes;
    part->cores = amounts.cores || part->exclusive ? divide_up(amounts.cores, pieces) : 1;
    part->memory = divide_up(amounts.memory, pieces);
    if (inner && part->tasks == part->units)
        part->node_gpus = saturating_sum(part->node_gpus, divide_up(amounts.gpus, pieces));
    else
        part->gpus = divide_up(amounts.gpus, pieces);
}

/* All that is on a node as one unit. */
static void pool_node(const Shaper *shaper, const Resource *node, int64_t own_cores, SlurmPart *part)
{
    set_nodes(part, node);
    part->units = part->nodes;
    part->units_per_node = 1;
    part->cores = own_cores;
    part->pooled = true;
    EACH_RESOURCE (slot, &shaper->job->resources) {
        if (!resource_contains(node, slot) || !runs_tasks(shaper->job, slot))
            continue;
        Amounts amounts = amounts_of(shaper, slot, part);
        int64_t slots = how_many(slot, node);
        int64_t cores = amounts.cores || own_cores ? amounts.cores : 1;
        part->cores = saturating_sum(part->cores, saturating_product(slots, cores));
        part->node_gpus = saturating_sum(part->node_gpus, saturating_product(slots, amounts.gpus));
        part->node_memory = saturating_sum(part->node_memory, saturating_product(slots, amounts.memory));
    }
}

/* Slurm takes memory, and GPUs, either by the node or by the task. */
static void settle_amounts(const Shaper *shaper, const Task *first, SlurmPart *part)
{
    int64_t together = part->units == 1 ? 1 : part->units_per_node;
    bool mixed = (part->memory && part->node_memory) || (part->gpus && part->node_gpus);
    if (!together && mixed) {
        report_loss(
            shaper->emitter,
            (Loss){"per-node", "each node is asked to hold all the slots' share", first->slot->span},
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

static SlurmPart shape_part(const Shaper *shaper, const Task *first, const Task *end)
{
    SlurmPart part = {0};
    bool one_slot = true;
    for (const Task *task = first; task < end; task++) {
        part.tasks = saturating_sum(part.tasks, count_tasks(task));
        one_slot &= task->slot == first->slot;
    }
    const Resource *node = resource_above(first->slot, NODE);
    Amounts beside = amounts_of(shaper, node, &part);
    part.node_gpus = beside.gpus;
    part.node_memory = beside.memory;
    if (node && (!one_slot || beside.cores)) {
        pool_node(shaper, node, beside.cores, &part);
    } else {
        if (beside.cores)
            report_loss(shaper->emitter, (Loss){"per-node", "they are left out", first->slot->span},
                        "cores `per node`");
        shape_slot(shaper, first->slot, &part);
        part.keeps_memory_by_cpu = shares_memory_by_cpu(shaper->job, &part);
        /* Slurm would put all tasks of one kind on the first nodes. */
        if (end - first > 1 && part.units > 1 && part.nodes != 1)
            part.pooled = true;
        else
            cut_into_tasks(&part);
    }
    settle_amounts(shaper, first, &part);
    if (part.pooled && part.most_nodes > part.nodes) {
        report_loss(shaper->emitter, (Loss){"range", "the least is asked for", first->slot->span},
                    "a range of nodes whose cores do not divide evenly among the tasks");
        part.most_nodes = part.nodes;
    }
    return part;
}

/* Whether one plain request means the same as the two. */
static bool are_alike(const SlurmPart *a, const SlurmPart *b)
{
    bool same_memory = a->memory == b->memory && a->node_memory == b->node_memory &&
                       (!a->node_memory || a->nodes); /* a lone slot's memory was made its node's */
    return !a->pooled && !b->pooled && !a->nodes == !b->nodes && a->units_per_node == b->units_per_node &&
           (!a->nodes || a->units_per_node) && a->cores == b->cores && a->gpus == b->gpus && same_memory &&
           a->node_gpus == b->node_gpus && same_text(a->model, b->model) && a->exclusive == b->exclusive;
}

static void add_part(Shaper *shaper, const Task *first, const Task *end)
{
    Arena *arena = shaper->emitter->scratch;
    SlurmShape *shape = &shaper->shape;
    SlurmPart part = shape_part(shaper, first, end);
    SlurmPart *last = shape->parts.count ? &shape->parts.items[shape->parts.count - 1] : NULL;
    if (last && are_alike(last, &part)) {
        last->nodes = last->most_nodes = saturating_sum(last->nodes, part.nodes);
        last->units = last->tasks = saturating_sum(last->tasks, part.tasks);
    } else {
        PUSH(arena, shape->parts, part);
    }
    for (const Task *task = first; task < end; task++) {
        int64_t cores = part.cores, count = count_tasks(task);
        if (part.pooled && cores) {
            SlurmPart unused = {0};
            Shaper quiet = {.emitter = &(Emitter){.scratch = arena}, .job = shaper->job};
            cores = larger(1, amounts_of(&quiet, task->slot, &unused).cores /
                                  divide_up(count, slots_in_use(task->slot)));
        }
        PUSH(arena, shape->tasks, (SlurmTask){task, count, cores, shape->parts.count - 1});
    }
}

/* One part, in which every task gets as much as the most demanding one. */
static void level(Shaper *shaper)
{
    SlurmPart all = {.cores = 1};
    EACH (part, shaper->shape.parts) {
        int64_t sharing = larger(1, part->tasks / part->units);
        all.units = all.tasks = saturating_sum(all.tasks, part->tasks);
        all.cores = larger(all.cores, divide_up(part->cores, sharing));
        all.node_gpus = larger(all.node_gpus, part->node_gpus);
        all.gpus = all.node_gpus ? 0 : larger(all.gpus, divide_up(part->gpus, sharing));
        all.node_memory = larger(all.node_memory, part->node_memory);
        all.memory = all.node_memory ? 0 : larger(all.memory, divide_up(part->memory, sharing));
        all.model = all.model ? all.model : part->model;
    }
    shaper->shape.parts.items[0] = all;
    shaper->shape.parts.count = 1;
    EACH (task, shaper->shape.tasks)
        *task = (SlurmTask){task->task, task->count, all.cores, 0};
}

/* Job steps can neither be heterogeneous on one node, nor find their way around a heterogeneous job. */
static void fit_for_steps(Shaper *shaper)
{
    const Job *job = shaper->job;
    const SlurmShape *shape = &shaper->shape;
    bool is_step = job->batch && !job->jobs.count, is_outermost_holder = !job->batch && job->jobs.count;
    if ((shape->parts.count > 1 && (is_step || is_outermost_holder)) ||
        (is_step && shape->parts.items->pooled)) {
        report_loss(shaper->emitter, (Loss){"shape", "each task gets as much as the largest", job->span},
                    "%s",
                    is_step ? "a job inside a batch whose tasks do not all get the same whole number of cores"
                            : "a batch that holds jobs and has several kinds of slot or node");
        level(shaper);
    }
}

static bool is_in_one_run(const Job *job, const Task *first)
{
    for (const Task *task = job->tasks.items; task < first; task++)
        if (home_of(task) == home_of(first))
            return false;
    return true;
}

static bool is_parted_from_outer_slot(const Job *job, const Task *inner)
{
    EACH (task, job->tasks)
        if (resource_contains(task->slot, inner->slot) && home_of(task) != home_of(inner))
            return true;
    return false;
}

SlurmShape slurm_shape(const Emitter *emitter, const Job *job)
{
    Job *draft = job_draft(emitter, job);
    if (job->kind == JOB_RESERVATION)
        EACH_RESOURCE (slot, &draft->resources)
            if (resource_is_slot(slot) && slot->alternative <= 1 &&
                !resources_find(&slot->children, ROLE_BIT(ROLE_SLOT)))
                PUSH(emitter->scratch, draft->tasks,
                     (Task){.slot = slot, .count = {.kind = TASKS_TOTAL, .number = slots_in_use(slot)}});
    rewrite_resources(emitter, draft, judge_resource, draft);
    lose_other_types(emitter, draft, NODE | AMOUNT_ROLES | ROLE_BIT(ROLE_SLOT));
    rewrite_resources(emitter, draft, judge_idle, draft);

    Shaper shaper = {.emitter = emitter, .job = draft};
    EACH_RESOURCE (resource, &draft->resources)
        if (is_amount_of(draft, resource, NULL))
            PUSH(emitter->scratch, shaper.ownerless, resource);
    for (uint32_t first = 0, end = 0; first < draft->tasks.count; first = end) {
        const Task *tasks = draft->tasks.items;
        while (end < draft->tasks.count && home_of(&tasks[end]) == home_of(&tasks[first]))
            end++;
        if (!is_in_one_run(draft, &tasks[first]))
            report_loss(emitter, (Loss){"shape", "the slot or node is asked for twice", tasks[first].span},
                        "tasks of one slot or node with others numbered between them");
        if (is_parted_from_outer_slot(draft, &tasks[first]))
            report_loss(emitter, (Loss){"shape", "the two are asked for apart", tasks[first].slot->span},
                        "a slot within another that also runs tasks, unless a `node` is around both");
        add_part(&shaper, &tasks[first], &tasks[end]);
    }
    if (shaper.shape.parts.count)
        fit_for_steps(&shaper);
    return shaper.shape;
}
