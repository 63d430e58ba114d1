/* Choosing and reading what describes the instance's hosts. */
#include "runtime/flux/cluster/parts.h"
#include "runtime/formats/rv2/rv2.h"

/* Starts the message of a fault with the name of what has it. */
static void blame(ClusterError *error, const char *name)
{
    if (cluster_ok(error) || error->status == CLUSTER_NO_MEMORY)
        return;
    ClusterError fault = *error;
    *error = (ClusterError){0};
    cluster_fail(error, fault.status, fault.position, "%s cannot be read: %s", name, fault.message);
}

bool read_listing(const char *text, const char *name, Rv1Reader *reader, ClusterError *error)
{
    Input input = {.rest = text, .rest_size = strlen(text)};
    if (input_open(&input, error) && rv1_read_parts(&input, reader, error) &&
        inventory_host_count(&reader->inventory) == 0)
        JSON_FAIL(error, reader->execution, "it has no hosts");
    input_close(&input);
    blame(error, name);
    return cluster_ok(error);
}

static const json_t *granted_rv2(const Survey *survey)
{
    return survey->parent ? json_object_get(survey->parent->grant, "rv2") : NULL;
}

static const JsonValue *member(const JsonValue *object, const char *key)
{
    const JsonValue *found = json_value_first(object);
    while (found && !(found->key && strcmp(found->key, key) == 0))
        found = found->next;
    return found;
}

static bool schedules_with_rv2(const Rv1Reader *r)
{
    return member(member(r->document.root, "scheduling"), "rv2");
}

Source choose_source(const Survey *survey)
{
    if (survey->inputs->file)
        return FROM_FILE;
    if (granted_rv2(survey))
        return FROM_GRANT;
    return survey->r.jgf || survey->r.topology || schedules_with_rv2(&survey->r) ? FROM_SCHEDULING : FROM_XML;
}

/* Within other JSON, Rv2's stream is an array, or a text. */
static jslm_cluster *read_rv2(const json_t *rv2, ClusterError *error)
{
    char *dumped = json_is_string(rv2) ? NULL : json_dumps(rv2, JSON_COMPACT | JSON_ENCODE_ANY);
    const char *text = dumped ? dumped : json_string_value(rv2);
    if (!text) {
        cluster_fail_memory(error);
        return NULL;
    }
    Input input = {.rest = text, .rest_size = strlen(text)};
    jslm_cluster *cluster = input_open(&input, error) ? rv2_read(&input, error) : NULL;
    input_close(&input);
    free(dumped);
    return cluster;
}

/* "scheduling" must be an object, so Rv2 is its member "rv2". */
static jslm_cluster *read_scheduled_rv2(const Survey *survey)
{
    json_t *r = json_loads(survey->inputs->r, 0, NULL);
    jslm_cluster *cluster = read_rv2(json_object_get(json_object_get(r, "scheduling"), "rv2"), survey->error);
    json_decref(r);
    return cluster;
}

/* RFC 49 names ranks and cores as the outermost instance does, so it is laid over that one's hosts. */
static jslm_cluster *read_topology(Survey *survey)
{
    const JsonValue *topology = survey->r.topology;
    const char *hosts = survey->inputs->r;
    const InstanceParent *texts = &survey->inputs->parent;
    for (const Ancestor *ancestor = survey->parent; ancestor; ancestor = ancestor->outer) {
        if (ancestor->job.topology) {
            topology = ancestor->job.topology;
            hosts = texts->outer_r ? texts->outer_r : texts->r;
        }
        texts = texts->outer;
    }
    Rv1Reader r = {0};
    jslm_cluster *cluster = NULL;
    if (read_listing(hosts, "R", &r, survey->error) &&
        assembly_open(&r.inventory.assembly, NOWHERE, survey->error)) {
        uint32_t root = assembly_add_plain(&r.inventory.assembly, JSLM_NONE, "cluster", 0);
        rv1_assemble_topology(topology, &r.inventory, root);
        cluster = assembly_finish(&r.inventory.assembly);
    }
    rv1_close(&r);
    return cluster;
}

jslm_cluster *read_source(Survey *survey)
{
    jslm_cluster *cluster = survey->source == FROM_GRANT ? read_rv2(granted_rv2(survey), survey->error)
                            : survey->r.jgf              ? rv1_take_graph(&survey->r)
                            : survey->r.topology         ? read_topology(survey)
                                                         : read_scheduled_rv2(survey);
    blame(survey->error, source_name(survey));
    return cluster;
}
