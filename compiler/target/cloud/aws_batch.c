/* AWS Batch: a job definition and a submit request for each job. Several nodes make a multi-node job. */
#include <inttypes.h>

#include "compiler/target/cloud/cloud.h"
#include "compiler/target/rewrite.h"

extern const char cloud_aws_batch[];

enum {
    LARGEST_DEFINITION = 24 * 1024,
    LONGEST_IMAGE = 255,
    SHORTEST_TIMEOUT = 60,
    MOST_RETRIES = 9,
    LEAST_MEBIBYTES = 4,
    DEFAULT_MEBIBYTES_PER_CORE = 1536, /* what the smallest instances have to spare */
};

static const NameRule name_rule = {128, false,
                                   "letters, digits, `-` and `_`, and starts with neither of those two"};

static const CloudVariables variables = {
    .job_id = "\"${AWS_BATCH_JOB_ID%#*}\"", /* a node's id ends in #RANK */
    .node_rank = "\"$AWS_BATCH_JOB_NODE_INDEX\"",
    .main_host = "\"$AWS_BATCH_JOB_MAIN_NODE_PRIVATE_IPV4_ADDRESS\"", /* unset on node 0 */
    .attempt = "\"${AWS_BATCH_JOB_ATTEMPT:-1}\"",
};

typedef struct {
    json_t *definition, *request;
} Documents;

static void add_requirement(Arena *scratch, json_t *list, const char *type, int64_t amount)
{
    json_array_append_new(
        list, json_pack("{ssss}", "type", type, "value", arena_printf(scratch, "%" PRId64, amount)));
}

static json_t *requirements(Arena *scratch, Amounts size)
{
    int64_t cores = size.cores ? size.cores : 1;
    int64_t memory =
        size.memory ? cloud_mebibytes(size.memory) : saturating_product(cores, DEFAULT_MEBIBYTES_PER_CORE);
    json_t *list = json_array();
    add_requirement(scratch, list, "VCPU", cores);
    add_requirement(scratch, list, "MEMORY", memory < LEAST_MEBIBYTES ? LEAST_MEBIBYTES : memory);
    if (size.gpus)
        add_requirement(scratch, list, "GPU", size.gpus);
    return list;
}

/* The scripts go in variables, since AWS substitutes `Ref::` in a command and allows it only 8 KiB. */
static json_t *container_properties(const Emitter *emitter, const ContainerJob *shape)
{
    CloudStart start = cloud_start(emitter, shape, variables);
    json_t *environment = json_pack("[{ssss}]", "name", "JSL_SCRIPT", "value", start.script);
    if (start.meeting)
        json_array_append_new(environment,
                              json_pack("{ssss}", "name", "JSL_MEETING", "value", start.meeting));
    const char *command = arena_printf(
        emitter->scratch, "set -- \"$JSL_SCRIPT\" \"$JSL_MEETING\" && unset JSL_SCRIPT JSL_MEETING && %s",
        start.command);
    json_t *container = json_object();
    json_put_text(container, "image", shape->job->container.text);
    json_put(container, "resourceRequirements", requirements(emitter->scratch, shape->size));
    json_put(container, "command", json_pack("[sss]", "/bin/sh", "-c", command));
    json_put(container, "environment", environment);
    return container;
}

/* Takes over `container`. */
static json_t *job_definition(Arena *scratch, const char *name, int64_t nodes, json_t *container)
{
    if (nodes <= 1)
        return json_pack("{ssssso}", "jobDefinitionName", name, "type", "container", "containerProperties",
                         container);
    return json_pack("{sssss{sIsis[{ssso}]}}", "jobDefinitionName", name, "type", "multinode",
                     "nodeProperties", "numNodes", (json_int_t)nodes, "mainNode", 0, "nodeRangeProperties",
                     "targetNodes", arena_printf(scratch, "0:%" PRId64, nodes - 1), "container", container);
}

/* The script keeps a limit that is shorter than AWS allows. */
static json_t *timeout(const Emitter *emitter, const Job *job)
{
    int64_t seconds = cloud_timeout(job);
    if (seconds > INT32_MAX)
        report_refusal(emitter, E_TARGET_LIMIT, job->duration.span,
                       "%s cannot count that many seconds; write `duration unlimited`", emitter->name);
    if (!seconds)
        return NULL;
    return json_pack("{sI}", "attemptDurationSeconds",
                     (json_int_t)(seconds < SHORTEST_TIMEOUT ? SHORTEST_TIMEOUT : seconds));
}

static void check_shape(const Emitter *emitter, const ContainerJob *shape)
{
    const Job *job = shape->job;
    /* Only the nodes of a multi-node job have their instances to themselves. */
    if (shape->whole_node.origin && (shape->nodes == 1 || !shape->size.cores))
        add_advice(
            report_loss(emitter,
                        (Loss){"whole-node", "the cores named are asked for, or one", shape->whole_node},
                        "a whole node"),
            "say how many cores it needs: `node { core 8 }`");
    if (shape->storage.origin)
        report_loss(emitter, (Loss){"storage", "it is left out", shape->storage}, "`storage`");
    if (job->container.text && strlen(job->container.text) > LONGEST_IMAGE)
        report_refusal(emitter, E_TARGET_LIMIT, job->container.span,
                       "%s allows the name of an image %d characters", emitter->name, LONGEST_IMAGE);
}

static Documents translate(const Emitter *emitter, const Job *job)
{
    ContainerJob shape = container_job(emitter, job, SLOTS_TOGETHER);
    check_shape(emitter, &shape);
    const char *name = cloud_name(emitter, job, name_rule);
    const char *definition_name = arena_printf(emitter->scratch, "jsl-%.124s", name);
    json_t *container = container_properties(emitter, &shape);
    json_t *definition = job_definition(emitter->scratch, definition_name, shape.nodes, container);
    json_t *request = json_pack("{ssss}", "jobName", name, "jobDefinition", definition_name);
    json_put_text(request, "jobQueue", job->queue.text);
    json_put(request, "timeout", timeout(emitter, job));
    int64_t retries = retries_within(emitter, job, MOST_RETRIES, "more than 9 retries");
    json_put(request, "retryStrategy",
             retries ? json_pack("{sI}", "attempts", (json_int_t)retries + 1) : NULL);
    const OptionPlace places[] = {{"container", container}, {"definition", definition}, {"request", request}};
    cloud_apply_options(emitter, job, places, LENGTH_OF(places));
    return (Documents){json_owned_by(emitter->scratch, definition), json_owned_by(emitter->scratch, request)};
}

static void check(const Emitter *emitter, const Job *job)
{
    if (job->kind == JOB_RESERVATION)
        return; /* refused as a whole */
    ordered_driver_check(emitter, job);
    Documents documents = translate(emitter, job);
    if (!json_object_get(documents.request, "jobQueue"))
        add_advice(report_refusal(emitter, E_TARGET, job->span, "%s needs a queue to put this job in",
                                  emitter->name),
                   "add `queue \"NAME\"` to the job, or to `defaults { ... }`");
    /* As `aws` sends it: a blank after each separator, and only ASCII. */
    size_t size = json_dumpb(documents.definition, NULL, 0, JSON_ENSURE_ASCII);
    if (size > LARGEST_DEFINITION)
        cloud_report_size(emitter, job, "a job definition", size, LARGEST_DEFINITION);
}

static void write_job(const Emitter *emitter, const Job *job, uint32_t number, Bundle *bundle)
{
    Documents documents = translate(emitter, job);
    bundle_add_json(bundle, ordered_job_file(emitter->scratch, number, "definition.json"),
                    documents.definition);
    bundle_add_json(bundle, ordered_job_file(emitter->scratch, number, "request.json"), documents.request);
}

static const OrderedSystem aws = {.script = cloud_aws_batch, .tool = "aws", .looks = 100, .cancels = 2};
ORDERED_TRACKER(aws);

static void write_jobs(const Emitter *emitter, const Shipment *shipment, Bundle *bundle)
{
    ordered_driver_add(emitter, shipment, write_job, &aws, bundle);
}

static const Handling handlings[FEATURE_COUNT] = {
    CLOUD_HANDLINGS,
    ORDERED_DRIVER_HANDLINGS("`dependsOn`; beyond 20, the driver"),
    [FEATURE_RETRY] = DONE("up to 9"),
    [FEATURE_QUEUE] = DONE("required"),
    [FEATURE_GPUS] = DONE(NULL),
};

const Target aws_batch_target = {
    .name = "aws-batch",
    .summary = "job definitions and submit requests for AWS Batch",
    .check = check,
    .handlings = handlings,
    .standing = "only validated: botocore, the documented limits, a mock",
    .bundle = write_jobs,
    .tracker = &tracker,
};
