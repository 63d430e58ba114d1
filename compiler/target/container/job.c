/* Makes a container of each node of a job's layout. */
#include "compiler/target/container/job.h"

#include <signal.h>

#include "compiler/ir/pmi.h"
#include "compiler/target/rewrite.h"

#define NODE ROLE_BIT(ROLE_NODE)
#define KNOWN_ROLES (COMPUTE_ROLES | ROLE_BIT(ROLE_MEMORY) | ROLE_BIT(ROLE_STORAGE) | ROLE_BIT(ROLE_SLOT))

enum { MOST_TASKS = 1000000000, LONGEST_WORD = 128 * 1024 - 1 };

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

/* A slot that is in no node, and holds none, gets one of its own. */
static void give_slots_nodes(const Emitter *emitter, Resources *resources)
{
    EACH (item, *resources) {
        Resource *resource = *item;
        if (resource->per_node || resource_is(resource, NODE))
            continue;
        if (resources_find(&resource->children, NODE)) {
            give_slots_nodes(emitter, &resource->children);
        } else if (resource_is_slot(resource)) {
            Resource *node = draft_resource(emitter, "node", resource->span);
            node->count = resource->count;
            node->parent = resource->parent;
            node->position = resource->position;
            node->sharing = SHARING_SHARED;
            resource->count = count_exactly(1);
            resource_attach(emitter->scratch, NULL, node, resource);
            *item = node;
        } else {
            report_loss(emitter, (Loss){resource->type->name, "it is left out", resource->span},
                        "`%s` outside a node", resource_phrase(emitter, resource));
        }
    }
}

static void size_containers(const Emitter *emitter, ContainerJob *shape)
{
    Amounts *all = &shape->size;
    EACH (item, shape->layout.groups) {
        const Resource *node = (*item)->node;
        Amounts size = (*item)->all;
        if (!node->implied && resource_is_exclusive(node))
            shape->whole_node = node->span;
        else
            size.cores = larger(size.cores, 1);
        if (item > shape->layout.groups.items && memcmp(&size, all, sizeof size) != 0)
            report_loss(emitter, (Loss){"sizes", "each is as large as the largest", node->span},
                        "containers of different sizes in one job");
        *all = (Amounts){larger(all->cores, size.cores), larger(all->gpus, size.gpus),
                         larger(all->memory, size.memory), larger(all->storage, size.storage)};
        shape->apart |= !node->implied;
    }
}

static void check_distribution(const Emitter *emitter, const TaskKind *kind)
{
    TextSetting given = kind->task->distribution;
    if (given.text && !kind->is_cyclic && !same_text(given.text, "block"))
        report_loss(emitter, (Loss){"distribution", "tasks are placed in blocks", given.span},
                    "a `distribution` other than \"block\" or \"cyclic\"");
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
    if (shape->layout.tasks > MOST_TASKS || shape->nodes > MOST_TASKS)
        report_refusal(emitter, E_TARGET_LIMIT, job->span, "%s starts at most %d tasks in a job",
                       emitter->name, MOST_TASKS);
    else
        launcher_check(emitter, job, &shape->layout);
    EACH (kind, shape->layout.kinds)
        check_distribution(emitter, kind);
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
    give_slots_nodes(emitter, &draft->resources);
    ContainerJob shape = {.job = job_as_launched(emitter->scratch, job, CONTAINER_NEVER),
                          .layout = job_layout(emitter->scratch, draft),
                          .signal_route = signal_route(job)};
    shape.nodes = shape.layout.nodes;
    size_containers(emitter, &shape);
    const Resource *storage = resources_find(&draft->resources, ROLE_BIT(ROLE_STORAGE));
    if (storage)
        shape.storage = storage->span;
    check_script(emitter, &shape);
    return shape;
}

/* A shell has the commands that it starts in the background ignore these two. */
void check_launcher_signal(const Emitter *emitter, const Job *job)
{
    if (job->signal.name && (job->signal.number == SIGINT || job->signal.number == SIGQUIT))
        add_advice(report_refusal(emitter, E_TARGET, job->signal.before.span, "%s cannot send SIG%s to tasks",
                                  emitter->name, job->signal.name),
                   "use another signal, such as \"USR1\" or \"TERM\"");
}

/* The container's script starts the tasks, and serves no protocol by which MPI's ranks could meet. */
static void check_pmi(const Emitter *emitter, const Job *job)
{
    if (job->pmi.text && pmi_kind(job->pmi.text) != PMI_NONE)
        add_advice(report_loss(emitter, (Loss){"pmi", "each task is an MPI world of one", job->pmi.span},
                               "`pmi \"%s\"`", job->pmi.text),
                   "start the ranks with `mpirun` in a `batch` on one node, or use `--to minicluster`");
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
    check_pmi(emitter, job);
    return shape;
}
