/* Divides a job's resources among containers, and its tasks among those. */
#include "compiler/emit/container_job.h"

#include <signal.h>

#include "compiler/emit/rewrite.h"

#define NODE ROLE_BIT(ROLE_NODE)
#define KNOWN_ROLES (COMPUTE_ROLES | ROLE_BIT(ROLE_MEMORY) | ROLE_BIT(ROLE_STORAGE) | ROLE_BIT(ROLE_SLOT))

enum { MOST_TASKS = 1000000000, LONGEST_WORD = 128 * 1024 - 1 };

/* The containers that one resource becomes. */
typedef struct {
    const Resource *resource;
    int64_t first_node, nodes;
} Group;

typedef struct {
    const Emitter *emitter;
    ContainerJob shape;
    VECTOR(Group) groups;
    ContainerSize per_node;
} Division;

/* The target's handlings have refused these already. */
static Fate drop_refused(const Emitter *emitter, Resource *resource, const void *context)
{
    (void)emitter;
    (void)context;
    resource->count = count_exactly(resource->count.min);
    return resource->edge || resource->alternative > 1 ? REMOVE : KEEP;
}

static void gather_on_one_node(const Emitter *emitter, Job *draft)
{
    Resource *node = draft_resource(emitter, "node", draft->span);
    Resources roots = draft->resources;
    draft->resources = (Resources){0};
    resource_attach(emitter->scratch, &draft->resources, NULL, node);
    EACH (root, roots)
        resource_attach(emitter->scratch, NULL, node, *root);
}

/* Memory or storage with no unit is in GB, as Flux counts it. */
static int64_t bytes_in_one(const Resource *pool)
{
    const Unit *unit = unit_named(pool->unit ? pool->unit : "GB");
    return unit ? unit->scale : 1;
}

static void add_to_size(ContainerSize *size, const Resource *resource, int64_t copies)
{
    int64_t *sum = NULL, each = 1;
    if (resource_is(resource, ROLE_BIT(ROLE_CORE)))
        sum = &size->cores;
    if (resource_is(resource, ROLE_BIT(ROLE_GPU)))
        sum = &size->gpus;
    if (resource_is(resource, ROLE_BIT(ROLE_MEMORY) | ROLE_BIT(ROLE_STORAGE))) {
        sum = resource->type->role == ROLE_MEMORY ? &size->memory : &size->storage;
        each = bytes_in_one(resource);
    }
    if (sum)
        *sum = saturating_sum(*sum, saturating_product(copies, each));
    EACH (child, resource->children)
        add_to_size(size, *child, saturating_product(copies, (*child)->count.min));
}

static ContainerSize size_of_one(const Resource *resource)
{
    ContainerSize size = {0};
    add_to_size(&size, resource, 1);
    return size;
}

static void add_group(Division *division, const Resource *resource)
{
    ContainerJob *shape = &division->shape;
    ContainerSize size = division->per_node, *all = &shape->size;
    add_to_size(&size, resource, 1);
    bool is_node = resource_is(resource, NODE) && !(resource->implied && !resource->parent);
    if (is_node && resource_is_exclusive(resource))
        shape->whole_node = resource->span;
    else
        size.cores = larger(size.cores, 1);
    if (shape->nodes && memcmp(&size, all, sizeof size) != 0)
        report_loss(division->emitter, (Loss){"sizes", "each is as large as the largest", resource->span},
                    "containers of different sizes in one job");
    *all = (ContainerSize){larger(all->cores, size.cores), larger(all->gpus, size.gpus),
                           larger(all->memory, size.memory), larger(all->storage, size.storage)};
    shape->apart |= is_node;
    Group group = {resource, shape->nodes, resource_multiple(resource, NULL).least};
    PUSH(division->emitter->scratch, division->groups, group);
    shape->nodes = saturating_sum(shape->nodes, group.nodes);
}

static void find_groups(Division *division, const Resources *resources)
{
    EACH (item, *resources) {
        const Resource *resource = *item;
        if (resource->per_node)
            continue;
        if (resources_find(&resource->children, NODE))
            find_groups(division, &resource->children);
        else if (resource_is(resource, NODE | ROLE_BIT(ROLE_SLOT)))
            add_group(division, resource);
        else
            report_loss(division->emitter, (Loss){resource->type->name, "it is left out", resource->span},
                        "`%s` outside a node", resource_phrase(division->emitter, resource));
    }
}

static int64_t count_tasks(const Task *task, int64_t slots)
{
    if (task->count.kind == TASKS_TOTAL)
        return task->count.number;
    bool per_slot = task->count.kind == TASKS_PER_SLOT;
    return saturating_product(slots, per_slot ? task->count.number : tasks_in_one_slot(task));
}

/* A container's GPUs are numbered in the order written. Those outside every slot belong to all its tasks. */
static void bind_gpus(const Resource *container, TaskSpread *spread, int64_t tasks_per_slot)
{
    const Resource *slot = spread->task->slot;
    bool before_slot = slot != container;
    int64_t first = 0;
    EACH_RESOURCE (resource, &container->children) {
        if (!resource_contains(container, resource))
            break;
        before_slot &= resource != slot;
        if (!resource_is(resource, ROLE_BIT(ROLE_GPU)))
            continue;
        if (resource->per_node || !resource_above(resource, ROLE_BIT(ROLE_SLOT)))
            return;
        if (before_slot)
            first = saturating_sum(first, resource_multiple(resource, container).least);
    }
    bool holds_nodes = resource_contains(slot, container);
    int64_t slots = holds_nodes ? 1 : resource_multiple(slot, container).least;
    spread->first_gpu = holds_nodes ? 0 : first;
    spread->gpus = saturating_product(slots, size_of_one(holds_nodes ? container : slot).gpus);
    spread->gpu_sharers =
        holds_nodes ? divide_up(spread->count, spread->nodes) : saturating_product(slots, tasks_per_slot);
}

static bool is_cyclic(const Emitter *emitter, const Task *task)
{
    const char *name = task->distribution.text;
    if (name && !same_text(name, "block") && !same_text(name, "cyclic"))
        report_loss(emitter, (Loss){"distribution", "tasks are placed in blocks", task->distribution.span},
                    "a `distribution` other than \"block\" or \"cyclic\"");
    return same_text(name, "cyclic");
}

static void spread_task(Division *division, const Task *task)
{
    ContainerJob *shape = &division->shape;
    int64_t slots = resource_multiple(task->slot, NULL).least;
    TaskSpread spread = {
        .task = task, .first_rank = shape->tasks, .count = larger(count_tasks(task, slots), 1)};
    const Resource *container = NULL;
    EACH (group, division->groups) {
        if (!resource_contains(group->resource, task->slot) &&
            !resource_contains(task->slot, group->resource))
            continue;
        if (!container)
            spread.first_node = group->first_node;
        container = group->resource;
        spread.nodes = saturating_sum(spread.nodes, group->nodes);
    }
    if (!container)
        return; /* its slot was reported as left out */
    int64_t tasks_per_slot = divide_up(spread.count, slots);
    int64_t cores = size_of_one(task->slot).cores / larger(tasks_per_slot, spread.nodes / slots);
    spread.cores = shape->size.cores ? larger(cores, 1) : 0;
    spread.cyclic = is_cyclic(division->emitter, task);
    if (!division->per_node.gpus)
        bind_gpus(container, &spread, tasks_per_slot);
    PUSH(division->emitter->scratch, shape->spreads, spread);
    shape->tasks = saturating_sum(shape->tasks, spread.count);
}

static void check_word(const Emitter *emitter, size_t length, Span span)
{
    if (length > LONGEST_WORD)
        report_refusal(emitter, E_TARGET_LIMIT, span,
                       "Linux passes no argument or variable of 128 KiB or more; put the text in a `file`");
}

static void check_environment(const Emitter *emitter, const Environment *environment)
{
    EACH (variable, *environment)
        if (variable->value)
            check_word(emitter, strlen(variable->name) + 1 + strlen(variable->value), variable->span);
}

static void check_script(const Emitter *emitter, const ContainerJob *shape)
{
    const Job *job = shape->job;
    if (!job->container.text)
        add_advice(report_refusal(emitter, E_TARGET, job->span, "%s needs an image to run this job in",
                                  emitter->name),
                   "add `container \"IMAGE\"` to the job, or to `defaults { ... }`");
    else if (*job->container.text == '-' || strpbrk(job->container.text, " \t\r\n"))
        report_refusal(emitter, E_TARGET, job->container.span,
                       "an image's name has no blanks, and does not start with `-`");
    if (shape->tasks > MOST_TASKS || shape->nodes > MOST_TASKS)
        report_refusal(emitter, E_TARGET_LIMIT, job->span, "%s starts at most %d tasks in a job",
                       emitter->name, MOST_TASKS);
    check_environment(emitter, &job->environment);
    EACH (task, job->tasks) {
        check_environment(emitter, &task->environment);
        EACH (word, task->command)
            check_word(emitter, strlen(*word), task->span);
    }
}

ContainerJob container_shape(const Emitter *emitter, const Job *job, LooseSlots loose_slots)
{
    Job *draft = job_draft(emitter, job);
    rewrite_resources(emitter, draft, drop_refused, NULL);
    lose_other_types(emitter, draft, KNOWN_ROLES & ~(ROLE_BIT(ROLE_SOCKET) | ROLE_BIT(ROLE_THREAD)));
    if (!resources_find(&draft->resources, NODE) && (loose_slots == SLOTS_TOGETHER || job->kind == JOB_BATCH))
        gather_on_one_node(emitter, draft);
    Division division = {.emitter = emitter, .shape.job = job};
    EACH (root, draft->resources)
        if ((*root)->per_node)
            add_to_size(&division.per_node, *root, (*root)->count.min);
    find_groups(&division, &draft->resources);
    EACH (task, draft->tasks)
        spread_task(&division, task);
    const Resource *storage = resources_find(&draft->resources, ROLE_BIT(ROLE_STORAGE));
    if (storage)
        division.shape.storage = storage->span;
    check_script(emitter, &division.shape);
    return division.shape;
}

/* A shell has the commands that it starts in the background ignore these two. */
void check_launcher_signal(const Emitter *emitter, const Job *job)
{
    if (job->signal.name && (job->signal.number == SIGINT || job->signal.number == SIGQUIT))
        add_advice(report_refusal(emitter, E_TARGET, job->signal.before.span, "%s cannot send SIG%s to tasks",
                                  emitter->name, job->signal.name),
                   "use another signal, such as \"USR1\" or \"TERM\"");
}

ContainerJob container_job(const Emitter *emitter, const Job *job, LooseSlots loose_slots)
{
    ContainerJob shape = container_shape(emitter, job, loose_slots);
    if (job->kind == JOB_BATCH && shape.nodes > 1 && !job->jobs.count)
        add_advice(report_refusal(emitter, E_TARGET, job->span,
                                  "%s cannot say a batch on several nodes: `$JSL_LAUNCH` reaches only one",
                                  emitter->name),
                   "make it a `job`, whose tasks start on every node");
    check_launcher_signal(emitter, job);
    return shape;
}
