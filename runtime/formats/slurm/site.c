/* From Slurm's nodes to a cluster. Hosts are ranked by name, as slurmctld orders them. */
#include "runtime/formats/slurm/parts.h"
#include "runtime/util/property.h"
#include "runtime/util/support.h"

typedef struct {
    SlurmSite *site;
    const SlurmField *names;
    const SlurmNode *node;
    uint64_t member_count; /* of each */
} Addition;

static jslm_status add_node(void *context, const char *name)
{
    const Addition *addition = context;
    SlurmSite *site = addition->site;
    uint32_t known = site->nodes.count;
    SlurmNode *node = name_table_value(&site->nodes, name, sizeof *node);
    if (!node)
        return JSLM_NO_MEMORY;
    *node = *addition->node;
    site->member_count = plus(site->member_count, addition->member_count);
    if (strpbrk(name, "=\"'"))
        slurm_fail(site->error, addition->names, "%.64s is no name for a node", name);
    else if (site->nodes.count == known)
        slurm_fail(site->error, addition->names, "the node %.64s is defined twice", name);
    else if (site->member_count >= JSLM_MAX_MEMBERS)
        slurm_fail(site->error, addition->names, "the cluster is over the limit of %u vertices",
                   JSLM_MAX_MEMBERS);
    return cluster_ok(site->error) ? JSLM_OK : JSLM_INVALID;
}

bool slurm_add_nodes(SlurmSite *site, const SlurmField *names, const SlurmNode *node)
{
    Addition addition = {site, names, node, 2 + node->sockets + node->cpus};
    SlurmGpus gpus;
    for (const char *at = node->gres.value; slurm_next_gpus(&node->gres, &at, &gpus, site->error);)
        addition.member_count = plus(addition.member_count, gpus.count);
    return cluster_ok(site->error) && slurm_check_utf8(names, site->error) &&
           slurm_check_utf8(&node->gres, site->error) && slurm_check_utf8(&node->features, site->error) &&
           slurm_hosts_of(names, add_node, &addition, site->error);
}

static void assemble_contents(Assembly *assembly, uint32_t host, const SlurmNode *node)
{
    uint64_t sockets = smaller(node->sockets, node->cpus);
    for (uint64_t i = 0; i < sockets; i++) {
        uint32_t socket = assembly_add_plain(assembly, host, "socket", -1);
        for (uint64_t cpu = i; cpu < node->cpus; cpu += sockets)
            assembly_add_plain(assembly, socket, "core", -1);
    }
    jslm_vertex memory = {.type = "memory", .id = -1, .rank = -1, .size = node->mebibytes, .unit = "MiB"};
    if (node->mebibytes)
        assembly_add(assembly, host, memory);
    SlurmGpus gpus;
    for (const char *at = node->gres.value; slurm_next_gpus(&node->gres, &at, &gpus, assembly->error);)
        for (uint64_t i = 0; i < gpus.count; i++) {
            uint32_t gpu = assembly_add_plain(assembly, host, "gpu", -1);
            if (*gpus.model)
                assembly_set_attribute(assembly, gpu, "model", gpus.model);
        }
}

/* `models` maps a description of contents to the first host that has them. The root is vertex 0. */
static void fill_host(Assembly *assembly, uint32_t host, const SlurmNode *node, NameTable *models,
                      jslm_buffer *scratch)
{
    scratch->length = 0;
    Writer writer = writer_open(scratch);
    const uint64_t numbers[] = {node->sockets, node->cpus, node->mebibytes};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        jslm_write_number(&writer, numbers[i], 0);
        write_text(&writer, " ");
    }
    write_text(&writer, node->gres.value ? node->gres.value : "");
    uint32_t *model = writer.failed ? NULL : name_table_value(models, scratch->data, sizeof *model);
    jslm_error cause;
    if (!model) {
        cluster_fail_memory(assembly->error);
    } else if (*model) {
        cluster_accepted(assembly->error, jslm_builder_copy_contents(assembly->builder, host, *model, &cause),
                         &cause, assembly->position);
    } else {
        *model = host;
        assemble_contents(assembly, host, node);
    }
}

/* A feature that no property can be called is one that no job can ask for. */
static void describe_host(Assembly *assembly, uint32_t host, const SlurmNode *node, jslm_buffer *scratch)
{
    const char *features = node->features.value;
    scratch->length = 0;
    if (features && cluster_append(assembly->error, scratch, features, strlen(features)))
        for (char *rest = scratch->data, *feature; (feature = strsep(&rest, ", \t"));)
            if (is_property_name(feature))
                assembly_set_attribute(assembly, host, feature, NULL);
    if (node->threads > 1) {
        char threads[24];
        snprintf(threads, sizeof threads, "%llu", (unsigned long long)node->threads);
        assembly_set_attribute(assembly, host, "threads-per-core", threads);
    }
}

static int compare_names(const void *a, const void *b)
{
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

void slurm_sort_names(const char **names, size_t count)
{
    jslm_sort((void *)names, count, sizeof *names, compare_names);
}

static void assemble_hosts(const SlurmSite *site, Assembly *assembly, const char **names)
{
    for (uint32_t i = 0; i < site->nodes.count; i++)
        names[i] = name_table_name(&site->nodes, i);
    slurm_sort_names(names, site->nodes.count);
    NameTable models = {0};
    jslm_buffer scratch = {0};
    uint32_t root = assembly_add_plain(assembly, JSLM_NONE, "cluster", 0);
    for (uint32_t rank = 0; rank < site->nodes.count && cluster_ok(site->error); rank++) {
        const SlurmNode *node = slurm_node(site, name_table_find(&site->nodes, names[rank]));
        jslm_vertex vertex = {
            .type = "node", .name = names[rank], .id = rank, .rank = rank, .down = node->down};
        uint32_t host = assembly_add(assembly, root, vertex);
        describe_host(assembly, host, node, &scratch);
        fill_host(assembly, host, node, &models, &scratch);
    }
    jslm_buffer_free(&scratch);
    name_table_free(&models);
}

jslm_cluster *slurm_assemble(SlurmSite *site)
{
    Assembly assembly;
    const char **names = (const char **)new_array(site->nodes.count, sizeof *names);
    if (!assembly_open(&assembly, (jslm_position){1, 1}, site->error) || !names) {
        cluster_fail_memory(site->error);
    } else {
        assemble_hosts(site, &assembly, names);
        slurm_assemble_queues(site, &assembly);
    }
    jslm_cluster *cluster = assembly_finish(&assembly);
    assembly_close(&assembly);
    free((void *)names);
    return cluster;
}

void slurm_site_free(SlurmSite *site)
{
    name_table_free(&site->nodes);
    name_table_free(&site->node_sets);
    jslm_buffer_free(&site->partitions);
}
