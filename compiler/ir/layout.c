/* Measures the tree of resources once, and then gives each kind of task what its slot has. */
#include "compiler/ir/layout.h"

#include "compiler/base/arithmetic.h"
#include "compiler/base/map.h"

#define NODE ROLE_BIT(ROLE_NODE)

/* A `slot` statement that runs tasks. */
typedef struct {
    uint32_t first_group, end_group; /* that it is in, or that are in it */
    const Resource *outermost;       /* slot that runs tasks: itself, or one around it */
    Amounts amounts;
    int64_t gpus_before; /* in other slots of its node */
} Slot;

typedef struct {
    Arena *arena;
    Layout layout;
    Map slots;           /* by label */
    int64_t slot_gpus;   /* so far, on the node being measured */
    int64_t loose_slots; /* so far, outside every node */
    Amounts common;      /* outside every node, and every slot that runs tasks */
} Measure;

static int64_t count_of_type(const Resources *resources, const char *type)
{
    int64_t sum = 0;
    EACH (item, *resources) {
        const Resource *resource = *item;
        if (resource->edge)
            continue;
        int64_t each = same_text(resource->type->name, type) ? 1 : count_of_type(&resource->children, type);
        sum = saturating_sum(sum, saturating_product(resource->count.min, each));
    }
    return sum;
}

int64_t tasks_in_one_slot(const Task *task)
{
    return saturating_product(task->count.number, count_of_type(&task->slot->children, task->count.per_type));
}

int64_t task_count(const Task *task)
{
    if (task->count.kind == TASKS_TOTAL)
        return task->count.number;
    int64_t each = task->count.kind == TASKS_PER_SLOT ? task->count.number : tasks_in_one_slot(task);
    return saturating_product(each, resource_least(task->slot, NULL));
}

/* ---- Amounts ---- */

static void add_amounts(Amounts *sum, Amounts each, int64_t times)
{
    sum->cores = saturating_sum(sum->cores, saturating_product(each.cores, times));
    sum->gpus = saturating_sum(sum->gpus, saturating_product(each.gpus, times));
    sum->memory = saturating_sum(sum->memory, saturating_product(each.memory, times));
    sum->storage = saturating_sum(sum->storage, saturating_product(each.storage, times));
}

/* One of the resource, without what is in it. Memory or storage with no unit is in GiB. */
static Amounts own_amounts(const Resource *resource)
{
    Role role = resource->type->role;
    Amounts amounts = {.cores = role == ROLE_CORE, .gpus = role == ROLE_GPU};
    if (role == ROLE_MEMORY || role == ROLE_STORAGE) {
        const Unit *unit = unit_named(resource->unit ? resource->unit : "GiB");
        *(role == ROLE_MEMORY ? &amounts.memory : &amounts.storage) = unit ? unit->scale : 1;
    }
    return amounts;
}

static bool is_counted(const Resource *resource)
{
    return !resource->edge && resource->alternative <= 1;
}

/* Returns what one of the resource has. `group` and `outermost` are any node and slot around it. */
static Amounts measure_resource(Measure *measure, const Resource *resource, NodeGroup *group,
                                const Resource *outermost)
{
    Layout *layout = &measure->layout;
    Amounts amounts = own_amounts(resource);
    if (group && outermost && amounts.gpus)
        measure->slot_gpus = saturating_sum(measure->slot_gpus, resource_least(resource, group->node));
    else if (!outermost)
        add_amounts(group ? &group->common : &measure->common, amounts,
                    resource_least(resource, group ? group->node : NULL));

    if (resource_is(resource, NODE) && !group) {
        group = NEW(measure->arena, NodeGroup);
        *group =
            (NodeGroup){resource, -1, resource_least(resource, NULL), layout->per_node, layout->per_node};
        PUSH(measure->arena, layout->groups, group);
        measure->slot_gpus = 0;
    }
    Slot *slot = resource_is_slot(resource) ? map_get(&measure->slots, resource->label) : NULL;
    if (slot) {
        outermost = outermost ? outermost : resource;
        *slot = (Slot){.first_group = layout->groups.count - (group != NULL),
                       .outermost = outermost,
                       .gpus_before = group ? measure->slot_gpus : 0};
    }
    EACH (child, resource->children)
        if (is_counted(*child))
            add_amounts(&amounts, measure_resource(measure, *child, group, outermost), (*child)->count.min);

    if (group && group->node == resource)
        add_amounts(&group->all, amounts, 1);
    if (slot) {
        slot->end_group = layout->groups.count;
        slot->amounts = amounts;
    }
    /* No node is known for these, so they are numbered as if all shared one. */
    if (slot && slot->first_group == slot->end_group) {
        slot->gpus_before = saturating_product(measure->loose_slots, amounts.gpus);
        measure->loose_slots = saturating_sum(measure->loose_slots, resource_least(resource, NULL));
    }
    return amounts;
}

/* ---- Kinds of task ---- */

static void number_nodes(Layout *layout, uint32_t first_group, uint32_t end_group)
{
    for (uint32_t i = first_group; i < end_group; i++) {
        NodeGroup *group = layout->groups.items[i];
        if (group->first < 0) {
            group->first = layout->nodes;
            layout->nodes = saturating_sum(layout->nodes, group->count);
        }
    }
}

static void place_kind(Measure *measure, TaskKind *kind)
{
    Layout *layout = &measure->layout;
    const Slot *slot = map_get(&measure->slots, kind->task->slot->label);
    const Slot *outermost = map_get(&measure->slots, slot->outermost->label);
    number_nodes(layout, outermost->first_group, outermost->end_group);
    for (uint32_t i = slot->first_group; i < slot->end_group; i++)
        kind->nodes = saturating_sum(kind->nodes, layout->groups.items[i]->count);
    kind->group = kind->nodes ? layout->groups.items[slot->first_group] : NULL;
    kind->first_node = kind->group ? kind->group->first : 0;
    int64_t nodes = larger(1, kind->nodes / kind->slots);
    kind->nodes_per_slot = nodes;
    kind->slot = (Amounts){divide_up(slot->amounts.cores, nodes), divide_up(slot->amounts.gpus, nodes),
                           divide_up(slot->amounts.memory, nodes), divide_up(slot->amounts.storage, nodes)};
    kind->common_gpus = kind->group ? kind->group->common.gpus : measure->common.gpus;
    kind->first_gpu = saturating_sum(kind->common_gpus, slot->gpus_before);
}

static int64_t cores_of_task(const TaskKind *kind)
{
    const Resource *slot = kind->task->slot, *named = resources_find(&slot->children, CPU_ROLES);
    const Resource *node = resources_find(&slot->children, NODE);
    if (node && resource_is_exclusive(node) && (!named || named->implied))
        return 0;
    int64_t cores = kind->slot.cores;
    if (!cores)
        cores = count_of_type(&slot->children, "hardware-thread") / kind->nodes_per_slot;
    return larger(1, cores / kind->sharers);
}

void layout_number_kinds(Arena *arena, Layout *layout)
{
    Map totals = {0};
    EACH (kind, layout->kinds) {
        const char *label = kind->task->slot->label;
        if (!map_get(&totals, label))
            map_put(arena, &totals, label, NEW(arena, int64_t));
        int64_t *total = map_get(&totals, label);
        kind->share = (Share){.first = *total, .end = saturating_sum(*total, kind->count)};
        *total = kind->share.end;
        kind->first_rank = layout->tasks;
        layout->tasks = saturating_sum(layout->tasks, kind->count);
        kind->is_cyclic = same_text(kind->task->distribution.text, "cyclic");
        kind->nodes_per_slot = larger(1, kind->nodes_per_slot);
    }
    EACH (kind, layout->kinds) {
        kind->share.all = *(int64_t *)map_get(&totals, kind->task->slot->label);
        kind->sharers = divide_up(divide_up(kind->share.all, kind->slots), kind->nodes_per_slot);
    }
}

static bool is_asked_for(const Resource *resource)
{
    while (resource && is_counted(resource))
        resource = resource->parent;
    return !resource;
}

Layout job_layout(Arena *arena, const Job *job)
{
    Measure measure = {.arena = arena};
    Layout *layout = &measure.layout;
    EACH (task, job->tasks) {
        if (!is_asked_for(task->slot))
            continue;
        map_put(arena, &measure.slots, task->slot->label, NEW(arena, Slot));
        PUSH(arena, layout->kinds,
             (TaskKind){.task = task,
                        .count = larger(1, task_count(task)),
                        .slots = resource_least(task->slot, NULL)});
    }
    EACH (root, job->resources)
        if ((*root)->per_node)
            add_amounts(&layout->per_node, measure_resource(&measure, *root, NULL, NULL), (*root)->count.min);
    EACH (root, job->resources)
        if (!(*root)->per_node && is_counted(*root))
            measure_resource(&measure, *root, NULL, NULL);

    EACH (kind, layout->kinds)
        place_kind(&measure, kind);
    number_nodes(layout, 0, layout->groups.count);
    layout_number_kinds(arena, layout);
    EACH (kind, layout->kinds)
        kind->cores = cores_of_task(kind);
    return *layout;
}
