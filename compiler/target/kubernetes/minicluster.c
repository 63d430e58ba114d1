/* --to minicluster: the Flux operator makes a Flux instance of the job's pods, and `flux run` starts its
 * tasks. */
#include <inttypes.h>
#include <math.h>

#include "compiler/base/json.h"
#include "compiler/target/flux_pmi.h"
#include "compiler/target/kubernetes/objects.h"

#define LAUNCH "/bin/sh " KUBERNETES_MOUNT "/launch"

/* A batch's $JSL_LAUNCH keeps within the batch's own time limit. */
static const char *dispatch(Arena *arena, const ContainerJob *shape)
{
    const Job *job = shape->job;
    const Layout *layout = &shape->layout;
    if (!layout->kinds.count || !layout_is_listable(layout))
        return "";
    bool is_batch = job->kind == JOB_BATCH, is_even = layout->tasks % layout->nodes == 0;
    Text code = {0};
    if (pmi_kind(job_pmi(job)) == PMI_PMIX)
        text_add(&code, "[ \"${1-}\" != --jsl-task ] || : \"${PMIX_NAMESPACE:?" FLUX_LACKS_PMIX "}\"\n");
    text_printf(&code,
                "jsl_serve_flux %" PRId64 " \"$@\"\n%s jsl_flux_run --%s=%" PRId64 " --taskmap='manual:%s'",
                layout->kinds.items->first_node + 1, is_batch ? "[ $# = 0 ] ||" : "jsl_prepare &&",
                is_even ? "tasks-per-node" : "ntasks",
                is_even ? layout->tasks / layout->nodes : layout->tasks, layout_task_map(arena, layout));
    if (flux_pmi_option(job))
        text_printf(&code, " -o pmi=%s", flux_pmi_option(job));
    if (!is_batch && job->duration.seconds > 0)
        text_printf(&code, " --time-limit=%.0fs", ceil(job->duration.seconds));
    if (!is_batch && job->duration.seconds > 0 && job->signal.name)
        text_printf(&code, " --signal=%s@%.0fs", job->signal.name,
                    ceil(fmin(job->signal.before.seconds, job->duration.seconds)));
    text_add(&code, " /bin/sh \"$0\" --jsl-task \"$@\"\n");
    return text_finish(&code, arena);
}

static Workload workload_of(const Emitter *emitter, const Job *job)
{
    Workload workload = {.emitter = emitter, .shape = container_shape(emitter, job, SLOTS_APART)};
    Text script = {0};
    text_add_container_script(&script, &workload.shape,
                              (ContainerScript){.library = kubernetes_pod,
                                                .prologue = "jsl_name_pods",
                                                .dispatch = dispatch(emitter->scratch, &workload.shape),
                                                .files_are_mounted = true,
                                                .without_streams = true});
    workload.script = text_finish(&script, emitter->scratch);
    return workload;
}

static bool has_idle_node(Arena *arena, const Layout *layout)
{
    Integers tasks = layout->nodes <= MOST_LISTED_NODES ? layout_tasks_by_node(arena, layout) : (Integers){0};
    EACH (count, tasks)
        if (!*count)
            return true;
    return false;
}

static void check(const Emitter *emitter, const Job *job)
{
    if (job->kind == JOB_RESERVATION)
        return;
    Workload workload = workload_of(emitter, job);
    kubernetes_check(&workload);
    check_flux_pmi(emitter, job);
    if (job->kind == JOB_BATCH)
        check_launcher_signal(emitter, job);
    if (has_idle_node(emitter->scratch, &workload.shape.layout))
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

/*
 * The headless Service takes the job's name, as JSL_HOSTS expects. Under its default name, all MiniClusters
 * of a namespace would share one that selects only the first one's pods.
 */
static void make_objects(const Workload *workload, json_t *objects)
{
    json_t *cluster = kubernetes_object(workload, "flux-framework.org/v1alpha2", "MiniCluster");
    json_put(cluster, "spec",
             json_pack("{sI sI s{ss} so s{so ss} s{sb} s[o]}", "size", (json_int_t)workload->shape.nodes,
                       "tasks", (json_int_t)workload->shape.layout.tasks, "network", "headlessName",
                       workload->name, "jobLabels", kubernetes_queued_labels(workload), "pod", "labels",
                       kubernetes_labels(workload), "restartPolicy", "Never", "logging", "quiet", true,
                       "containers", container(workload)));
    json_array_append_new(objects, cluster);
}

static void write_job(const Emitter *emitter, const Job *job, uint32_t number, Bundle *bundle)
{
    kubernetes_add_job(workload_of(emitter, job), number, make_objects, bundle);
}

static const OrderedSystem kubectl = KUBERNETES_SYSTEM("minicluster");
ORDERED_TRACKER(kubectl);

static void bundle_jobs(const Emitter *emitter, const Shipment *shipment, Bundle *bundle)
{
    ordered_driver_add(emitter, shipment, write_job, &kubectl, bundle);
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
            [FEATURE_PMI] = DONE("the shell's `pmi`"),
            [FEATURE_RETRY] = REFUSED("it runs only once"),
            [FEATURE_STREAMS] = REFUSED("output goes to the first pod's log"),
        },
    .check = check,
    .bundle = bundle_jobs,
    .tracker = &tracker,
};
