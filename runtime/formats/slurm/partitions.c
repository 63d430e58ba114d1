/* From Slurm's partitions to queues. */
#include <strings.h>

#include "runtime/formats/slurm/parts.h"
#include "runtime/util/support.h"

enum { MEBIBYTE = 1 << 20 };

typedef struct {
    const SlurmSite *site;
    bool *has_node;         /* by number */
    const SlurmField *list; /* that is being read */
    bool is_in_set;
} Members;

static bool add_list(Members members, const SlurmField *list);

static bool has_feature(const SlurmNode *node, const char *feature)
{
    for (const char *at = node->features.value; at && *(at += strspn(at, ", \t"));) {
        size_t length = strcspn(at, ", \t");
        if (strncmp(at, feature, length) == 0 && !feature[length])
            return true;
        at += length;
    }
    return false;
}

static bool add_set(Members members, const SlurmNodeSet *set)
{
    for (uint32_t i = 0; set->feature.value && i < members.site->nodes.count; i++)
        members.has_node[i] |= has_feature(slurm_node(members.site, i), set->feature.value);
    members.is_in_set = true;
    return add_list(members, &set->nodes);
}

static jslm_status add_name(void *context, const char *name)
{
    const Members *members = context;
    const SlurmSite *site = members->site;
    uint32_t set = members->is_in_set ? JSLM_NONE : name_table_find(&site->node_sets, name);
    uint32_t node = name_table_find(&site->nodes, name);
    if (set != JSLM_NONE)
        add_set(*members, RECORDS(site->node_sets.values, SlurmNodeSet) + set);
    else if (node != JSLM_NONE)
        members->has_node[node] = true;
    else if (!site->hides_nodes)
        slurm_fail(site->error, members->list, "no NodeName line defines the node %.64s", name);
    return cluster_ok(site->error) ? JSLM_OK : JSLM_INVALID;
}

static bool add_list(Members members, const SlurmField *list)
{
    members.list = list;
    if (!list->value || strcasecmp(list->value, "ALL") != 0)
        return slurm_hosts_of(list, add_name, &members, members.site->error);
    memset(members.has_node, true, members.site->nodes.count);
    return true;
}

/* Leaves `hostlist` empty if every node is named. */
static bool write_hosts(const SlurmSite *site, const SlurmField *list, jslm_buffer *hostlist)
{
    bool *has_node = new_array(site->nodes.count, sizeof *has_node);
    const char **names = (const char **)new_array(site->nodes.count, sizeof *names);
    bool ok = has_node && names && add_list((Members){.site = site, .has_node = has_node}, list);
    size_t count = 0;
    for (uint32_t i = 0; ok && i < site->nodes.count; i++)
        if (has_node[i])
            names[count++] = name_table_name(&site->nodes, i);
    if (ok && count < site->nodes.count) {
        slurm_sort_names(names, count);
        ok = jslm_hostlist_format(names, count, hostlist) == JSLM_OK;
    }
    free(has_node);
    free((void *)names);
    return ok || cluster_fail_memory(site->error);
}

static bool read_state(const SlurmField *state, bool *down, ClusterError *error)
{
    static const char *const states[] = {"UP", "DOWN", "DRAIN", "INACTIVE"};
    for (size_t i = 0; state->value && i < sizeof states / sizeof *states; i++)
        if (strncasecmp(state->value, states[i], strlen(states[i])) == 0) {
            *down = i > 0;
            return true;
        }
    return !state->value ||
           slurm_fail(error, state, "a partition's State is UP, DOWN, DRAIN or INACTIVE, not \"%.64s\"",
                      state->value);
}

static bool read_durations(const SlurmPartition *partition, jslm_queue *queue, ClusterError *error)
{
    uint64_t usual = SLURM_UNLIMITED, most = SLURM_UNLIMITED;
    if (!slurm_time_of(&partition->default_time, &usual, error) ||
        !slurm_time_of(&partition->max_time, &most, error))
        return false;
    /* Slurm takes MaxTime=0 at its word, but a queue's 0 is no limit. */
    queue->max_duration = most == SLURM_UNLIMITED ? 0 : (double)larger(most, 1);
    queue->default_duration = usual == SLURM_UNLIMITED || usual > most ? 0 : (double)usual;
    return true;
}

static bool read_sizes(const SlurmPartition *partition, jslm_queue *queue, ClusterError *error)
{
    uint64_t least = 0, most = SLURM_UNLIMITED, cpus = SLURM_UNLIMITED, mebibytes = SLURM_UNLIMITED;
    uint64_t of_cpu = SLURM_UNLIMITED;
    if (!slurm_number_of(&partition->min_nodes, UINT32_MAX, &least, error) ||
        !slurm_limit_of(&partition->max_nodes, &most, error) ||
        !slurm_limit_of(&partition->max_node_cpus, &cpus, error) ||
        !slurm_limit_of(&partition->max_node_memory, &mebibytes, error) ||
        !slurm_limit_of(&partition->max_cpu_memory, &of_cpu, error))
        return false;
    if (least > most || cpus == 0) { /* Slurm takes such limits, and then no job */
        queue->hosts = "";
        return true;
    }
    queue->nodes = (jslm_bounds){least > 1 ? least : 0, most < UINT32_MAX ? most : 0, most < UINT32_MAX};
    queue->max_node_cores = cpus < UINT32_MAX ? cpus : 0;
    queue->max_node_memory = mebibytes <= JSLM_MAX_COUNT / MEBIBYTE ? mebibytes * MEBIBYTE : 0;
    queue->max_core_memory = of_cpu <= JSLM_MAX_COUNT / MEBIBYTE ? of_cpu * MEBIBYTE : 0;
    return true;
}

static void assemble_queue(const SlurmSite *site, Assembly *assembly, const SlurmPartition *partition,
                           bool is_default)
{
    jslm_buffer hostlist = {0};
    ClusterError *error = site->error;
    if (write_hosts(site, &partition->nodes, &hostlist)) {
        jslm_queue queue = {JSLM_API, partition->name.value, hostlist.data, .is_default = is_default,
                            .as_slurm = true};
        assembly->position = partition->name.position;
        if (read_state(&partition->state, &queue.down, error) && read_durations(partition, &queue, error) &&
            read_sizes(partition, &queue, error))
            assembly_add_queue(assembly, queue);
    }
    jslm_buffer_free(&hostlist);
}

static bool check_name(NameTable *seen, const SlurmField *name, ClusterError *error)
{
    uint32_t next = seen->count, number = name_table_add(seen, name->value);
    if (number == JSLM_NONE)
        return cluster_fail_memory(error);
    if (number != next)
        return slurm_fail(error, name, "the partition %.64s is defined twice", name->value);
    return *name->value ? slurm_check_utf8(name, error)
                        : slurm_fail(error, name, "the partition has no name");
}

void slurm_assemble_queues(const SlurmSite *site, Assembly *assembly)
{
    const SlurmPartition *partitions = RECORDS(site->partitions, SlurmPartition);
    uint32_t count = RECORD_COUNT(site->partitions, SlurmPartition), last_default = JSLM_NONE;
    NameTable seen = {0};
    for (uint32_t i = 0; i < count; i++) {
        bool is_default = false;
        if (check_name(&seen, &partitions[i].name, site->error) &&
            slurm_boolean_of(&partitions[i].is_default, &is_default, site->error) && is_default)
            last_default = i;
    }
    name_table_free(&seen);
    for (uint32_t i = 0; i < count && cluster_ok(site->error); i++)
        assemble_queue(site, assembly, &partitions[i], i == last_default);
}
