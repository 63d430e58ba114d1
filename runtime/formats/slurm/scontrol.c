/* What `scontrol show node` and `scontrol show partition` print. */
#include "runtime/formats/slurm/parts.h"
#include "runtime/util/support.h"

/* It has no value if it is missing, or if scontrol says that there is none. */
static SlurmField optional(const SlurmRecord *record, const char *key)
{
    const SlurmField *field = slurm_field(record, key);
    return field && strcmp(field->value, "(null)") != 0 ? *field : (SlurmField){0};
}

static SlurmField required(const SlurmRecord *record, const char *key, ClusterError *error)
{
    if (!slurm_field(record, key))
        slurm_fail(error, record->fields, "%s=%.64s has no %s; is scontrol's output cut short?",
                   record->fields->key, record->fields->value, key);
    return optional(record, key);
}

static uint64_t number_of(SlurmField field, uint64_t most, ClusterError *error)
{
    uint64_t number = 0;
    return slurm_number_of(&field, most, &number, error) ? number : 0;
}

/* A state and its flags, as in IDLE+CLOUD+POWERED_DOWN. A node that only does not respond may yet do so. */
static bool is_down(const char *state)
{
    static const char *const starts[] = {"DOWN", "DRAIN", "FAIL", "FUTURE", "INVALID", "ERROR"};
    for (; state; state = strchr(state, '+')) {
        state += *state == '+';
        for (size_t i = 0; i < sizeof starts / sizeof *starts; i++)
            if (strncmp(state, starts[i], strlen(starts[i])) == 0)
                return true;
    }
    return false;
}

static bool read_node(void *context, const SlurmRecord *record)
{
    SlurmSite *site = context;
    ClusterError *error = site->error;
    SlurmField usable = optional(record, "CPUEfctv");
    SlurmNode node = {.gres = optional(record, "Gres"), .features = optional(record, "AvailableFeatures")};
    node.cpus = number_of(usable.value ? usable : optional(record, "CPUTot"), UINT16_MAX, error);
    node.mebibytes = number_of(required(record, "RealMemory", error), SLURM_MAX_MEBIBYTES, error);
    node.mebibytes -=
        smaller(node.mebibytes, number_of(optional(record, "MemSpecLimit"), SLURM_MAX_MEBIBYTES, error));
    node.sockets = larger(1, number_of(required(record, "Sockets", error), UINT16_MAX, error));
    node.down = is_down(required(record, "State", error).value);
    node.threads = number_of(required(record, "ThreadsPerCore", error), UINT16_MAX, error);
    uint64_t cores = node.sockets * number_of(optional(record, "CoresPerSocket"), UINT16_MAX, error);
    if (number_of(optional(record, "CPUTot"), UINT16_MAX, error) <= cores)
        node.threads = 1;
    return cluster_ok(error) && slurm_add_nodes(site, record->fields, &node);
}

static bool read_partition(void *context, const SlurmRecord *record)
{
    SlurmSite *site = context;
    SlurmPartition partition = {
        .name = record->fields[0],
        .nodes = required(record, "Nodes", site->error),
        .is_default = optional(record, "Default"),
        .state = optional(record, "State"),
        .default_time = optional(record, "DefaultTime"),
        .max_time = optional(record, "MaxTime"),
        .min_nodes = optional(record, "MinNodes"),
        .max_nodes = optional(record, "MaxNodes"),
        .max_node_cpus = optional(record, "MaxCPUsPerNode"),
        .max_node_memory = optional(record, "MaxMemPerNode"),
        .max_cpu_memory = optional(record, "MaxMemPerCPU"),
    };
    if (partition.default_time.value && strcmp(partition.default_time.value, "NONE") == 0)
        partition.default_time.value = NULL;
    return cluster_ok(site->error) &&
           (RECORD_ADD(site->partitions, partition) || cluster_fail_memory(site->error));
}

const SlurmRecordKind slurm_node_kind = {
    "NodeName",
    "CPUTot",
    {{"OS", "RealMemory"}, {"Reason", NULL}, {"Comment", NULL}, {"Extra", NULL}},
    read_node};
const SlurmRecordKind slurm_partition_kind = {"PartitionName", "TotalNodes", {{0}}, read_partition};

bool slurm_scontrol_read(SlurmSite *site, char *text)
{
    const SlurmRecordKind kinds[] = {slurm_node_kind, slurm_partition_kind};
    site->hides_nodes = true;
    return slurm_records_each(text, kinds, sizeof kinds / sizeof *kinds, site, site->error);
}
