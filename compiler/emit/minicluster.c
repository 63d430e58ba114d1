/* --to minicluster: the Flux operator makes a Flux instance of the job's pods, and `flux run` starts its
 * tasks. */
#include <inttypes.h>

#include "compiler/base/json.h"
#include "compiler/emit/kubernetes_objects.h"
#include "compiler/emit/systems.h"

extern const char minicluster_launcher[];

#define LAUNCH "/bin/sh " KUBERNETES_MOUNT "/launch"

static void add_block(Text *map, int64_t first_node, int64_t nodes, int64_t tasks_on_each, int64_t rounds)
{
    if (nodes && tasks_on_each && rounds)
        text_printf(map, "%s[%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64 "]", map->length ? "," : "",
                    first_node, nodes, tasks_on_each, rounds);
}

/* The ranks that the launcher gives each node, as blocks of an RFC 34 task map. */
static void add_blocks(Text *map, const TaskSpread *spread)
{
    int64_t count = spread->count, nodes = spread->nodes;
    if (spread->cyclic) {
        add_block(map, spread->first_node, nodes, 1, count / nodes);
        add_block(map, spread->first_node, count % nodes, 1, 1);
    } else if (count % nodes == 0) {
        add_block(map, spread->first_node, nodes, count / nodes, 1);
    } else {
        for (int64_t node = 0; node < nodes; node++)
            add_block(map, spread->first_node + node, 1,
                      ((node + 1) * count + nodes - 1) / nodes - (node * count + nodes - 1) / nodes, 1);
    }
}

static const char *launcher_ending(Arena *arena, const ContainerJob *shape)
{
    Text map = {0};
    /* The check refuses a job that is too large to list. */
    EACH (spread, shape->spreads)
        if (shape->nodes <= UINT16_MAX && shape->tasks <= INT32_MAX)
            add_blocks(&map, spread);
    return arena_printf(arena, "jsl_taskmap='[%s]'\n%s", text_finish(&map, arena), minicluster_launcher);
}

static Workload workload_of(const Emitter *emitter, const Job *job)
{
    Workload workload = {.emitter = emitter, .shape = container_shape(emitter, job, SLOTS_APART)};
    Text script = {0};
    text_add_container_script(&script, &workload.shape,
                              (ContainerScript){.prologue = kubernetes_prologue,
                                                .ending = launcher_ending(emitter->scratch, &workload.shape),
                                                .files_are_mounted = true,
                                                .without_streams = true});
    workload.script = text_finish(&script, emitter->scratch);
    return workload;
}

/* Spreads come in any order, and each that has enough tasks puts one on all its nodes. */
static bool has_task_on_every_node(const ContainerJob *shape)
{
    for (int64_t covered = 0; covered < shape->nodes;) {
        int64_t before = covered;
        EACH (spread, shape->spreads)
            if (spread->count >= spread->nodes && spread->first_node <= covered &&
                covered - spread->first_node < spread->nodes)
                covered += spread->nodes - (covered - spread->first_node);
        if (covered == before)
            return false;
    }
    return true;
}

static void check(const Emitter *emitter, const Job *job)
{
    if (job->kind == JOB_RESERVATION)
        return;
    Workload workload = workload_of(emitter, job);
    kubernetes_check(&workload);
    if (job->kind == JOB_BATCH)
        check_launcher_signal(emitter, job);
    if (!has_task_on_every_node(&workload.shape))
        add_advice(report_refusal(emitter, E_TARGET, job->span, "%s cannot say a node that runs no task",
                                  emitter->name),
                   "ask for fewer nodes, or for more tasks");
    if (workload.shape.whole_node.origin)
        add_advice(report_loss(emitter,
                               (Loss){"exclusive", "other pods may share it", workload.shape.whole_node},
                               "a whole node"),
                   "say what each node must give: `node 4 { core 8 }`");
}

/* The operator finds a ConfigMap's volume only under the ConfigMap's own name. */
static json_t *volumes(const Workload *workload)
{
    json_t *items = json_pack("{ss}", "launch", "launch");
    EACH (file, workload->shape.job->files)
        json_put(items, kubernetes_file_key(workload, file), json_sprintf("files/%s", file->name));
    return json_pack("{s{ss ss so}}", workload->name, "path", KUBERNETES_MOUNT, "configMapName",
                     workload->name, "items", items);
}

/*
 * The operator pastes these commands into a script, so they hold no user's text. It runs a failed pod again,
 * and cannot be told not to, so the pod succeeds and leaves the job's status as its termination message.
 */
static json_t *container(const Workload *workload)
{
    return json_pack("{ss ss sb ss s{ss ss} s{ss} so so}", "name", "job", "image",
                     workload->shape.job->container.text, "launcher", true, "command", LAUNCH, "commands",
                     "pre", LAUNCH " --jsl-files", "post", "echo $? >/dev/termination-log", "environment",
                     "JSL_JOB_ID", workload->name, "resources", kubernetes_resources(workload->shape.size),
                     "volumes", volumes(workload));
}

static void make_objects(const Workload *workload, json_t *objects)
{
    json_t *cluster = kubernetes_object(workload, "flux-framework.org/v1alpha2", "MiniCluster");
    json_put(cluster, "spec",
             json_pack("{sI sI si so s{so ss} s{sb} s[o]}", "size", (json_int_t)workload->shape.nodes,
                       "tasks", (json_int_t)workload->shape.tasks, "backoffLimit", 1, "jobLabels",
                       kubernetes_queued_labels(workload), "pod", "labels", kubernetes_labels(workload),
                       "restartPolicy", "Never", "logging", "quiet", true, "containers",
                       container(workload)));
    json_array_append_new(objects, cluster);
}

static void bundle_jobs(const Emitter *emitter, const Shipment *shipment, Bundle *bundle)
{
    kubernetes_bundle(emitter, shipment, (WorkloadKind){"minicluster", workload_of, make_objects}, bundle);
}

const Target minicluster_target = {
    .name = "minicluster",
    .summary = "a MiniCluster of the Flux operator for each job, and a driver that uses kubectl",
    .standing = "validated against the operator's CRD; pods' scripts run on Flux without the operator",
    .handlings =
        (const Handling[FEATURE_COUNT]){
            KUBERNETES_HANDLINGS,
            [FEATURE_BATCH] = DONE("`flux run`"),
            [FEATURE_SIGNAL] = DONE(NULL),
            [FEATURE_STREAMS] = REFUSED("output goes to the first pod's log"),
        },
    .check = check,
    .bundle = bundle_jobs,
};
