/* Google Batch: a job of one task group for each job. One of Batch's tasks is one node, on a VM of its own.
 */
#include <inttypes.h>

#include "compiler/target/cloud/cloud.h"
#include "compiler/target/rewrite.h"

extern const char cloud_google_batch[];

enum { LONGEST_ARGUMENT = 128 * 1024, LONGEST_DAYS = 14, LONGEST_SECONDS = LONGEST_DAYS * 24 * 3600 };
enum { MOST_RETRIES = 10 };

/* An id has 63 characters, and the driver needs the rest to make it unique. */
static const NameRule name_rule = {38, true, "lower-case letters, digits and `-`, and starts with a letter"};

/* Google's samples use these, but its API does not promise them, so the container stops if one is missing. */
static const CloudVariables variables = {
    .job_id = "\"${BATCH_JOB_ID:-${BATCH_JOB_UID:?}}\"",
    .node_rank = "\"${BATCH_NODE_INDEX:?}\"",
    .main_host = "\"${BATCH_MAIN_NODE_HOSTNAME:?}\"",
    .attempt = "$((${BATCH_TASK_RETRY_ATTEMPT:-0} + 1))",
};

/* The type of accelerator that `gpu where model == "..."` names, or NULL. Reports every other test. */
static const char *gpu_model(const Emitter *emitter, const Job *job)
{
    const char *model = NULL;
    EACH_RESOURCE (resource, &job->resources) {
        EACH (test, resource->tests) {
            const char *value = json_string_value(test->value);
            if (resource_is(resource, ROLE_BIT(ROLE_GPU)) && same_text(test->key, "model") &&
                same_text(test->comparison, "==") && value && (!model || same_text(model, value)))
                model = value;
            else
                report_loss(emitter, (Loss){"where", "it is left out", test->span},
                            "a `where` other than one `model == \"...\"` for all of a job's GPUs");
        }
    }
    return model;
}

static json_t *container_runnable(const Emitter *emitter, const ContainerJob *shape)
{
    CloudStart start = cloud_start(emitter, shape, variables);
    if (strlen(start.script) >= LONGEST_ARGUMENT)
        cloud_report_size(emitter, shape->job, "a container's script", strlen(start.script),
                          LONGEST_ARGUMENT);
    json_t *container = json_object();
    json_put_text(container, "imageUri", shape->job->container.text);
    json_put_text(container, "entrypoint", "/bin/sh");
    json_put_text(container, "options", start.meeting ? "--network host" : NULL);
    json_put(container, "commands",
             json_pack("[sssss*]", "-c", start.command, "jsl", start.script, start.meeting));
    return container;
}

static void put_amount(json_t *object, const char *key, int64_t amount)
{
    json_put(object, key, amount ? json_integer(amount) : NULL);
}

/* Batch retries each of its tasks alone, and the others of a job would have ended with the one that failed.
 */
static int64_t retries(const Emitter *emitter, const ContainerJob *shape)
{
    const Job *job = shape->job;
    double seconds = job->duration.seconds;
    if (shape->nodes > 1)
        return retries_within(emitter, job, 0, "`retry` for a job of several nodes");
    if (seconds * (MOST_RETRIES + 1) > LONGEST_SECONDS && seconds <= LONGEST_SECONDS)
        return retries_within(emitter, job, (int64_t)(LONGEST_SECONDS / seconds) - 1,
                              "attempts that come to more than 14 days");
    return retries_within(emitter, job, MOST_RETRIES, "more than 10 retries");
}

/* Takes over `container`. */
static json_t *task_spec(const Emitter *emitter, const ContainerJob *shape, json_t *container)
{
    json_t *spec = json_object(), *resources = json_section(spec, "computeResource");
    put_amount(resources, "cpuMilli", saturating_product(shape->size.cores, 1000));
    put_amount(resources, "memoryMib", cloud_mebibytes(shape->size.memory));
    put_amount(resources, "bootDiskMib", cloud_mebibytes(shape->size.storage));
    if (shape->job->duration.seconds > LONGEST_SECONDS)
        report_refusal(emitter, E_TARGET_LIMIT, shape->job->duration.span,
                       "%s runs a job for at most %d days", emitter->name, LONGEST_DAYS);
    int64_t seconds = cloud_timeout(shape->job);
    if (seconds > LONGEST_SECONDS)
        seconds = LONGEST_SECONDS;
    if (seconds)
        json_put_text(spec, "maxRunDuration", arena_printf(emitter->scratch, "%" PRId64 "s", seconds));
    put_amount(spec, "maxRetryCount", retries(emitter, shape));
    json_put(spec, "runnables", json_pack("[{so}]", "container", container));
    return spec;
}

/* Takes over `spec`. */
static json_t *task_group(int64_t nodes, json_t *spec)
{
    json_t *group = json_pack("{sIsIsi}", "taskCount", (json_int_t)nodes, "parallelism", (json_int_t)nodes,
                              "taskCountPerNode", 1);
    json_put(group, "requireHostsFile", nodes > 1 ? json_true() : NULL);
    json_put(group, "taskSpec", spec);
    return group;
}

static json_t *instance_choice(const Emitter *emitter, const ContainerJob *shape)
{
    json_t *instance = json_object();
    const char *model = gpu_model(emitter, shape->job);
    json_put(instance, "installGpuDrivers", shape->size.gpus ? json_true() : NULL);
    if (shape->size.gpus && model)
        json_put(
            instance, "policy",
            json_pack("{s[{sssI}]}", "accelerators", "type", model, "count", (json_int_t)shape->size.gpus));
    return instance;
}

/* Batch attaches no GPU unless it is told which, or given a machine that comes with some. */
static void check_gpus(const Emitter *emitter, const ContainerJob *shape, const json_t *instance)
{
    const json_t *policy = json_object_get(instance, "policy");
    if (!shape->size.gpus || json_object_get(policy, "accelerators") ||
        json_object_get(policy, "machineType") || json_object_get(instance, "instanceTemplate"))
        return;
    const Resource *gpu = resources_find(&shape->job->resources, ROLE_BIT(ROLE_GPU));
    add_advice(
        report_refusal(emitter, E_TARGET, gpu->span, "%s needs to know which kind of GPU", emitter->name),
        "add `where model == \"nvidia-tesla-t4\"`, or name a `machineType` that has GPUs in an `option`");
}

static void add_instance(Arena *scratch, json_t *document, json_t *instance)
{
    cloud_merge(document,
                json_owned_by(scratch, json_pack("{s{s[O]}}", "allocationPolicy", "instances", instance)));
}

/*
 * Containers get Container-Optimized OS by default, whose firewall would keep the nodes from each other.
 * An image or a template that an option names stays.
 */
static void boot_debian(Arena *scratch, json_t *document)
{
    json_t *instance =
        json_array_get(json_object_get(json_object_get(document, "allocationPolicy"), "instances"), 0);
    json_t *disk = json_object_get(json_object_get(instance, "policy"), "bootDisk");
    if (json_object_get(instance, "instanceTemplate") || json_object_get(disk, "image"))
        return;
    json_t *choice =
        json_owned_by(scratch, json_pack("{s{s{ss}}}", "policy", "bootDisk", "image", "batch-debian"));
    if (instance)
        cloud_merge(instance, choice);
    else
        add_instance(scratch, document, choice);
}

static json_t *translate(const Emitter *emitter, const Job *job)
{
    ContainerJob shape = container_job(emitter, job, SLOTS_TOGETHER);
    json_t *container = container_runnable(emitter, &shape);
    json_t *spec = task_spec(emitter, &shape, container);
    json_t *group = task_group(shape.nodes, spec);
    json_t *instance = json_owned_by(emitter->scratch, instance_choice(emitter, &shape));
    json_t *document =
        json_pack("{s[o]s{ss}}", "taskGroups", group, "logsPolicy", "destination", "CLOUD_LOGGING");
    const OptionPlace places[] = {{"job", document},
                                  {"taskGroup", group},
                                  {"taskSpec", spec},
                                  {"container", container},
                                  {"instance", instance}};
    cloud_apply_options(emitter, job, places, LENGTH_OF(places));
    check_gpus(emitter, &shape, instance);
    if (json_object_size(instance))
        add_instance(emitter->scratch, document, instance);
    if (shape.nodes > 1)
        boot_debian(emitter->scratch, document);
    return json_owned_by(emitter->scratch, document);
}

static void check(const Emitter *emitter, const Job *job)
{
    if (job->kind == JOB_RESERVATION)
        return; /* refused as a whole */
    ordered_driver_check(emitter, job);
    cloud_name(emitter, job, name_rule);
    const json_t *allocation = json_object_get(translate(emitter, job), "allocationPolicy");
    const json_t *instances = json_object_get(allocation, "instances"), *first = json_array_get(instances, 0);
    if (json_object_get(first, "instanceTemplate") && json_object_get(first, "policy"))
        add_advice(report_refusal(emitter, E_TARGET, job->span,
                                  "%s takes an `instanceTemplate` or a `policy`, not both", emitter->name),
                   "leave the machine and the GPU's model to the template");
    if (json_array_size(instances) > 1)
        add_advice(
            report_refusal(emitter, E_TARGET, job->span, "%s takes one entry in `instances`", emitter->name),
            "put its settings under the option's key `instance`");
}

static void write_job(const Emitter *emitter, const Job *job, uint32_t number, Bundle *bundle)
{
    bundle_add_json(bundle, ordered_job_file(emitter->scratch, number, "job.json"), translate(emitter, job));
    bundle_add_string(bundle, ordered_job_file(emitter->scratch, number, "name"), BUNDLE_DATA,
                      arena_printf(emitter->scratch, "%s\n", cloud_name(emitter, job, name_rule)));
}

static const OrderedSystem google = {
    .script = cloud_google_batch, .tool = "gcloud", .looks = 10000, .cancels = 2};
ORDERED_TRACKER(google);

static void write_jobs(const Emitter *emitter, const Shipment *shipment, Bundle *bundle)
{
    ordered_driver_add(emitter, shipment, write_job, &google, bundle);
}

static const Handling handlings[FEATURE_COUNT] = {
    CLOUD_HANDLINGS,
    ORDERED_DRIVER_HANDLINGS("the driver"),
    [FEATURE_RETRY] = DONE("up to 10, on one node"),
    [FEATURE_GPUS] = DONE("of a named model"),
    [FEATURE_WHERE] = DONE("a GPU's `model`"),
};

const Target google_batch_target = {
    .name = "google-batch",
    .summary = "jobs for Google Cloud Batch",
    .check = check,
    .handlings = handlings,
    .standing = "only validated: its protos, a mock",
    .bundle = write_jobs,
    .tracker = &tracker,
};
