/* --to kubernetes: an indexed Job with one pod a node, and a headless Service that gives the pods names. */
#include <math.h>

#include "compiler/base/json.h"
#include "compiler/target/kubernetes/objects.h"

/* A pod's deadline also counts pulling its image, so it only backs up the launcher's own. */
enum { SECONDS_TO_START = 1800 };

/* A Job replaces only the pod that failed, while the others go on or have ended. */
static int64_t retries(const Workload *workload)
{
    const Job *job = workload->shape.job;
    return workload->shape.nodes > 1
               ? retries_within(workload->emitter, job, 0, "`retry` for a job of several pods")
               : job->retry.times;
}

static Workload workload_of(const Emitter *emitter, const Job *job)
{
    Workload workload = {.emitter = emitter, .shape = container_job(emitter, job, SLOTS_APART)};
    Text script = {0};
    text_add_container_script(
        &script, &workload.shape,
        (ContainerScript){.library = kubernetes_pod,
                          .prologue = "jsl_name_pods",
                          .attempt = retries(&workload) ? "$((${JSL_FAILED_ATTEMPTS:?} + 1))" : NULL,
                          .files_are_mounted = true});
    workload.script = text_finish(&script, emitter->scratch);
    return workload;
}

static void check(const Emitter *emitter, const Job *job)
{
    if (job->kind == JOB_RESERVATION)
        return;
    Workload workload = workload_of(emitter, job);
    kubernetes_check(&workload);
    if (workload.shape.whole_node.origin)
        add_advice(report_loss(emitter,
                               (Loss){"exclusive", "only other pods of jsl are kept off it",
                                      workload.shape.whole_node},
                               "a whole node"),
                   "say what each node must give: `node 4 { core 8 }`");
}

/* Names resolve before a pod is ready, as tasks look for each other at once. */
static json_t *service(const Workload *workload)
{
    json_t *object = kubernetes_object(workload, "v1", "Service");
    json_put(object, "spec",
             json_pack("{ss sb so}", "clusterIP", "None", "publishNotReadyAddresses", true, "selector",
                       kubernetes_labels(workload)));
    return object;
}

static json_t *volume(const Workload *workload)
{
    json_t *items = json_pack("[{ss ss}]", "key", "launch", "path", "launch");
    EACH (file, workload->shape.job->files)
        json_array_append_new(items,
                              json_pack("{ss ss+ si}", "key", kubernetes_file_key(workload, file), "path",
                                        "files/", file->name, "mode", file->executable ? 0755 : 0644));
    return json_pack("{ss s{ss so}}", "name", "jsl", "configMap", "name", workload->name, "items", items);
}

static json_t *annotation_variable(const char *name, const char *key)
{
    return json_pack("{ss s{s{ss++}}}", "name", name, "valueFrom", "fieldRef", "fieldPath",
                     "metadata.annotations['batch.kubernetes.io/", key, "']");
}

static json_t *container(const Workload *workload)
{
    const char *files = workload->shape.job->files.count ? KUBERNETES_MOUNT "/files" : KUBERNETES_MOUNT;
    json_t *variables =
        json_pack("[{ss ss} {ss ss} o]", "name", "JSL_JOB_ID", "value", workload->name, "name", "JSL_FILES",
                  "value", files, annotation_variable("JSL_NODE_RANK", "job-completion-index"));
    if (retries(workload))
        json_array_append_new(variables,
                              annotation_variable("JSL_FAILED_ATTEMPTS", "job-index-failure-count"));
    return json_pack("{ss ss s[ss] so so s[{ss ss}]}", "name", "job", "image",
                     workload->shape.job->container.text, "command", "/bin/sh", KUBERNETES_MOUNT "/launch",
                     "env", variables, "resources", kubernetes_resources(workload->shape.size),
                     "volumeMounts", "name", "jsl", "mountPath", KUBERNETES_MOUNT);
}

/* Keeps the job's pods off each other's machines, or for whole nodes, all of jsl's. */
static json_t *affinity(const Workload *workload)
{
    json_t *labels = kubernetes_labels(workload);
    json_t *term = json_pack("{ss s{so}}", "topologyKey", "kubernetes.io/hostname", "labelSelector",
                             "matchLabels", labels);
    if (workload->shape.whole_node.origin) {
        json_object_del(labels, "jsl/id");
        json_put(term, "namespaceSelector", json_object());
    }
    return json_pack("{s{s[o]}}", "podAntiAffinity", "requiredDuringSchedulingIgnoredDuringExecution", term);
}

static json_t *pod(const Workload *workload)
{
    const ContainerJob *shape = &workload->shape;
    json_t *spec = json_pack("{ss ss s[o] s[o]}", "restartPolicy", "Never", "subdomain", workload->name,
                             "containers", container(workload), "volumes", volume(workload));
    double deadline = ceil(shape->job->duration.seconds) + SECONDS_TO_START;
    if (shape->job->duration.seconds > 0 && deadline <= INT32_MAX)
        json_put(spec, "activeDeadlineSeconds", json_integer((json_int_t)deadline));
    if (shape->whole_node.origin || (shape->apart && shape->nodes > 1))
        json_put(spec, "affinity", affinity(workload));
    return json_pack("{s{so} so}", "metadata", "labels", kubernetes_labels(workload), "spec", spec);
}

/*
 * With no retries, the first pod to fail ends the others. Only a limit for each index has a pod told how many
 * failed before it, and only that policy keeps it from starting while the last is still being stopped.
 */
static void make_objects(const Workload *workload, json_t *objects)
{
    json_t *job = kubernetes_object(workload, "batch/v1", "Job");
    json_int_t pods = workload->shape.nodes, more = retries(workload);
    json_put(json_section(job, "metadata"), "labels", kubernetes_queued_labels(workload));
    json_put(job, "spec",
             json_pack("{ss sI sI sI so}", "completionMode", "Indexed", "completions", pods, "parallelism",
                       pods, "backoffLimit", more, "template", pod(workload)));
    if (more) {
        json_put(json_section(job, "spec"), "backoffLimitPerIndex", json_integer(more));
        json_put_text(json_section(job, "spec"), "podReplacementPolicy", "Failed");
    }
    json_array_append_new(objects, service(workload));
    json_array_append_new(objects, job);
}

static void write_job(const Emitter *emitter, const Job *job, uint32_t number, Bundle *bundle)
{
    kubernetes_add_job(workload_of(emitter, job), number, make_objects, bundle);
}

static const OrderedSystem kubectl = KUBERNETES_SYSTEM("job");
ORDERED_TRACKER(kubectl);

static void bundle_jobs(const Emitter *emitter, const Shipment *shipment, Bundle *bundle)
{
    ordered_driver_add(emitter, shipment, write_job, &kubectl, bundle);
}

const Target kubernetes_target = {
    .name = "kubernetes",
    .summary = "an indexed Job for each job, and a driver that uses kubectl",
    .standing = "validated by a real API server; pods' scripts run without containers",
    .handlings =
        (const Handling[FEATURE_COUNT]){
            KUBERNETES_HANDLINGS,
            [FEATURE_BATCH] = DONE("on one node"),
            [FEATURE_RETRY] = DONE("in one pod"),
            [FEATURE_SIGNAL] = DONE("not INT or QUIT"),
            [FEATURE_STREAMS] = DONE("in the container"),
            [FEATURE_PMI] = DONE("only none"),
        },
    .check = check,
    .bundle = bundle_jobs,
    .tracker = &tracker,
};
