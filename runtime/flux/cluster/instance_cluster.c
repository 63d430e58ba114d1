/* Lays the source over R's hosts. */
#include "runtime/flux/cluster/instance_cluster.h"

#include <errno.h>

#include "runtime/flux/cluster/parts.h"
#include "runtime/formats/hwloc/parts.h"
#include "runtime/formats/model/graph.h"

/* ---- From hwloc --------------------------------------------------------------------------------------- */

static void copy_machine(Survey *survey, const jslm_cluster *machine, InventoryHost *host, uint32_t root)
{
    Copy copy = {machine, new_array(jslm_cluster_vertex_count(machine), sizeof(uint32_t))};
    if (!copy.numbers) {
        cluster_fail_memory(survey->error);
        return;
    }
    copy.numbers[0] = root;
    copy_host(survey, &copy, jslm_cluster_host(machine, 0), host);
    free(copy.numbers);
}

/* The XML is what a broker's own hwloc wrote, so it is loaded without the trial that a file gets. */
static jslm_cluster *read_machine(Survey *survey, const HwlocLibrary *hwloc, const char *xml)
{
    errno = 0;
    hwloc_topology_t topology = load_hwloc_topology(hwloc, xml);
    if (!topology && errno == ENOMEM)
        cluster_fail_memory(survey->error);
    if (!topology)
        return NULL;
    ClusterError fault = {0};
    jslm_cluster *machine = machine_to_cluster(hwloc, topology, NOWHERE, &fault);
    hwloc->topology_destroy(topology);
    if (fault.status == CLUSTER_NO_MEMORY)
        cluster_fail_memory(survey->error);
    return machine;
}

/* Returns the root. */
static uint32_t copy_machines(Survey *survey)
{
    uint32_t root = assembly_add_plain(&survey->r.inventory.assembly, JSLM_NONE, "cluster", 0);
    const InstanceInputs *inputs = survey->inputs;
    const Inventory *inventory = &survey->r.inventory;
    HwlocLibrary hwloc;
    ClusterError fault;
    if (inputs->xml_count == 0)
        return root;
    if (!load_hwloc_library(&hwloc, &fault)) {
        survey_warn(survey, "%s", fault.message);
        return root;
    }
    /* hwloc loads its plugins for the first topology, and unloads them with the last. */
    hwloc_topology_t keeper;
    bool has_keeper = hwloc.topology_init(&keeper) == 0;
    jslm_cluster *machine = NULL;
    const char *last = "";
    for (uint32_t i = 0; i < inventory_host_count(inventory) && cluster_ok(survey->error); i++) {
        InventoryHost *host = inventory_host(inventory, i);
        const char *xml = host->rank < inputs->xml_count ? inputs->xml[host->rank] : NULL;
        if (xml && strcmp(xml, last) != 0) {
            jslm_cluster_free(machine);
            machine = read_machine(survey, &hwloc, xml);
            last = xml;
        }
        if (xml && machine)
            copy_machine(survey, machine, host, root);
    }
    jslm_cluster_free(machine);
    if (has_keeper)
        hwloc.topology_destroy(keeper);
    return root;
}

/* ---- From a whole cluster ----------------------------------------------------------------------------- */

static bool is_foreign(const jslm_vertex_info *info)
{
    return strcmp(info->subsystem, CONTAINMENT) != 0;
}

/* A host that is no node, such as a rabbit, stays as a part of its rack; but no task can run there. */
static bool is_out_of_reach(const jslm_vertex_info *info)
{
    return strcmp(info->type, "node") == 0 || strcmp(info->type, "core") == 0 ||
           (info->host != JSLM_NONE && strcmp(info->type, "gpu") == 0);
}

static void copy_tree(Survey *survey, const Copy *copy, const uint32_t *host_of)
{
    jslm_vertex_info info;
    for (uint32_t vertex = 0; cluster_ok(survey->error) && jslm_cluster_vertex(copy->source, vertex, &info);
         vertex++) {
        if (host_of[vertex] != JSLM_NONE) {
            copy_host(survey, copy, vertex, inventory_host(&survey->r.inventory, host_of[vertex]));
            vertex = info.end - 1;
        } else if (is_out_of_reach(&info) ||
                   (info.parent != JSLM_NONE && copy->numbers[info.parent] == LEFT_OUT)) {
            copy->numbers[vertex] = LEFT_OUT;
            if (info.host == vertex && !survey->parent && !survey->is_under_slurm)
                remark_on(survey, REMARK_NOT_IN_INSTANCE, info.name);
        } else if (!info.pool || !is_foreign(&info)) {
            copy_vertex(survey, copy, vertex, &info);
        } else {
            copy->numbers[vertex] = JSLM_NONE;
        }
    }
}

/* A pool of a flow is copied last, and only if an owner of it was, or it never had one. */
static void copy_flow_pools(Survey *survey, const Copy *copy)
{
    enum { HAS_OWNER = 1, HAS_KEPT_OWNER = 2 };
    uint32_t count = jslm_cluster_vertex_count(copy->source);
    unsigned char *owners = new_array(count, 1);
    if (!owners) {
        cluster_fail_memory(survey->error);
        return;
    }
    jslm_edge edge;
    for (uint32_t i = 0; jslm_cluster_edge(copy->source, i, &edge); i++)
        owners[edge.to] |= HAS_OWNER | (copy->numbers[edge.from] == LEFT_OUT ? 0 : HAS_KEPT_OWNER);
    for (uint32_t vertex = 0; vertex < count; vertex++) {
        if (copy->numbers[vertex] != JSLM_NONE)
            continue;
        jslm_vertex_info info = vertex_of(copy->source, vertex);
        if (owners[vertex] == HAS_OWNER)
            copy->numbers[vertex] = LEFT_OUT;
        else
            copy_vertex(survey, copy, vertex, &info);
    }
    free(owners);
}

static void copy_edges(Survey *survey, const Copy *copy)
{
    jslm_edge edge;
    for (uint32_t i = 0; jslm_cluster_edge(copy->source, i, &edge); i++) {
        jslm_edge made = {edge.subsystem, copy->numbers[edge.from], copy->numbers[edge.to]};
        if (made.from != LEFT_OUT && made.to != LEFT_OUT)
            assembly_link(&survey->r.inventory.assembly, made);
    }
}

static int by_host_and_name(const void *left, const void *right)
{
    const InventoryProperty *a = left, *b = right;
    int order = compare_keys(&a->host, &b->host, 1);
    return order ? order : strcmp(a->name, b->name);
}

static void remark_on_properties(Survey *survey, const jslm_cluster *source, const uint32_t *host_of)
{
    Inventory *inventory = &survey->r.inventory;
    RECORDS_SORT(inventory->properties, InventoryProperty, by_host_and_name);
    for (uint32_t i = 0; i < jslm_cluster_host_count(source); i++) {
        uint32_t vertex = jslm_cluster_host(source, i), host = host_of[vertex];
        jslm_attribute attribute;
        for (uint32_t k = 0; host != JSLM_NONE && jslm_cluster_attribute(source, vertex, k, &attribute);
             k++) {
            InventoryProperty wanted = {host, attribute.key};
            if (!*attribute.value && !RECORDS_FIND(inventory->properties, wanted, by_host_and_name))
                remark_on(survey, REMARK_PROPERTIES, listed_name(inventory, inventory_host(inventory, host)));
        }
    }
}

/* Returns where the hosts go that the source lacks: under its root if that is a cluster, and else at the top.
 */
static uint32_t copy_cluster(Survey *survey, const jslm_cluster *source)
{
    uint32_t *host_of = pair_hosts(survey, source), root = JSLM_NONE;
    Copy copy = {source, new_array(jslm_cluster_vertex_count(source), sizeof(uint32_t))};
    if (!copy.numbers)
        cluster_fail_memory(survey->error);
    if (host_of && copy.numbers && cluster_ok(survey->error)) {
        copy_tree(survey, &copy, host_of);
        copy_flow_pools(survey, &copy);
        copy_edges(survey, &copy);
        if (survey->source != FROM_GRANT)
            remark_on_properties(survey, source, host_of);
        if (jslm_cluster_queue_count(source) > 0 && cluster_ok(survey->error))
            survey_warn(survey, "the queues of %s are passed over: Flux's configuration gives the queues",
                        source_name(survey));
        jslm_vertex_info first = vertex_of(source, 0);
        if (first.type && strcmp(first.type, "cluster") == 0 && first.host == JSLM_NONE)
            root = copy.numbers[0];
    }
    free(copy.numbers);
    free(host_of);
    return root;
}

/* ---- The whole ---------------------------------------------------------------------------------------- */

static jslm_cluster *assemble(Survey *survey)
{
    Inventory *inventory = &survey->r.inventory;
    bool is_read = survey->source == FROM_GRANT || survey->source == FROM_SCHEDULING;
    jslm_cluster *read = is_read ? read_source(survey) : NULL;
    if (!cluster_ok(survey->error) || !assembly_open(&inventory->assembly, NOWHERE, survey->error)) {
        jslm_cluster_free(read);
        return NULL;
    }
    uint32_t root = survey->source == FROM_XML ? copy_machines(survey)
                                               : copy_cluster(survey, read ? read : survey->inputs->file);
    jslm_cluster_free(read);
    for (uint32_t i = 0; i < inventory_host_count(inventory); i++)
        if (inventory_host(inventory, i)->vertex == JSLM_NONE)
            remark_on(survey, REMARK_NOT_DESCRIBED, listed_name(inventory, inventory_host(inventory, i)));
    inventory_assemble_rest(inventory, root);
    return assembly_finish(&inventory->assembly);
}

static bool open_survey(Survey *survey, const InstanceInputs *inputs, ClusterError *error)
{
    *survey = (Survey){.inputs = inputs, .error = error};
    if (!read_listing(inputs->r, "the instance's R", &survey->r, error) || !read_lineage(survey))
        return false;
    survey->source = choose_source(survey);
    return true;
}

static void close_survey(Survey *survey)
{
    rv1_close(&survey->r);
    free_lineage(survey);
    for (int remark = 0; remark < REMARK_COUNT; remark++)
        name_table_free(&survey->remarks[remark]);
}

bool instance_wants_xml(const InstanceInputs *inputs)
{
    if (inputs->file)
        return false;
    InstanceInputs silent = *inputs;
    silent.warn = NULL;
    Survey survey;
    ClusterError error;
    /* After a fault it is wanted, since memory may not run out the second time. */
    bool is_wanted = !open_survey(&survey, &silent, &error) || survey.source == FROM_XML;
    close_survey(&survey);
    return is_wanted;
}

jslm_cluster *instance_cluster(const InstanceInputs *inputs, ClusterError *error)
{
    Survey survey;
    jslm_cluster *cluster = open_survey(&survey, inputs, error) ? assemble(&survey) : NULL;
    if (cluster)
        make_remarks(&survey);
    close_survey(&survey);
    return cluster;
}
