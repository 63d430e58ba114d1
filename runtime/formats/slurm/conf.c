/* The lines of slurm.conf that tell of nodes and partitions. All others are passed over. */
#include <strings.h>

#include "runtime/formats/slurm/parts.h"
#include "runtime/util/utf8.h"

typedef struct {
    const char *name;
    size_t offset; /* of its SlurmField */
} Key;

typedef struct {
    SlurmField nodes, state;
} DownLine;

typedef struct {
    SlurmSite *site;
    SlurmNodeLine node_defaults;
    SlurmPartition partition_defaults;
    jslm_buffer down_lines;
    SlurmField max_node_memory, max_cpu_memory, gres_types, controller;
} Reader;

typedef struct Statement Statement;
struct Statement {
    const char *name;
    bool (*read)(Reader *reader, const Statement *statement, const SlurmField *first);
    const Key *keys;        /* ends with one that has no name */
    const char *other_keys; /* that Slurm takes and that do not matter here, each between blanks */
};

static const Statement *statement_named(const char *key);

static bool is_among(const char *key, const char *words, const char *separators)
{
    for (size_t length; *(words += strspn(words, separators)); words += length) {
        length = strcspn(words, separators);
        if (strncasecmp(words, key, length) == 0 && !key[length])
            return true;
    }
    return false;
}

/* A quote that is left is a stray one. Text from a web page or a word processor may only look right. */
static bool check_characters(const SlurmField *field, ClusterError *error)
{
    if (*field->value == '"')
        return slurm_fail(error, field, "the quote after %s= is not closed at the end of a word", field->key);
    SlurmField place = *field;
    place.position.column += (uint32_t)(field->value - field->key);
    for (const char *at = field->value; *at; place.position.column += !utf8_is_continuation(*++at)) {
        const char *lookalike = unicode_lookalike(at, strnlen(at, UTF8_LONGEST));
        if (lookalike)
            return slurm_fail(error, &place, "%s", lookalike);
    }
    return true;
}

static bool refuse_word(ClusterError *error, const SlurmField *word)
{
    return slurm_fail(error, word, "expected Key=value, not \"%.64s\"", word->key);
}

static const Key *key_named(const Statement *statement, const char *name)
{
    for (const Key *key = statement->keys; key->name; key++)
        if (strcasecmp(key->name, name) == 0)
            return key;
    return NULL;
}

/* Copies each field after the first to its place in `line`, up to the end of the statement. */
static bool gather(Reader *reader, const Statement *statement, const SlurmField *first, void *line)
{
    ClusterError *error = reader->site->error;
    bool ok = check_characters(first, error);
    for (const SlurmField *field = first + 1; ok && field->key && !statement_named(field->key); field++) {
        const Key *key = key_named(statement, field->key);
        if (!field->value)
            return refuse_word(error, field);
        if (!key && !is_among(field->key, statement->other_keys, " "))
            return slurm_fail(error, field, "a %s line has no key \"%.64s\"", statement->name, field->key);
        if (key)
            memcpy((char *)line + key->offset, field, sizeof *field);
        ok = strcasecmp(field->key, "Reason") == 0 || check_characters(field, error);
    }
    return ok;
}

static bool is_default(const SlurmField *first)
{
    return strcasecmp(first->value, "DEFAULT") == 0;
}

static bool read_node(Reader *reader, const Statement *statement, const SlurmField *first)
{
    if (is_default(first))
        return gather(reader, statement, first, &reader->node_defaults);
    SlurmNodeLine line = reader->node_defaults;
    SlurmNode node;
    return gather(reader, statement, first, &line) &&
           slurm_work_out_node(&line, &node, reader->site->error) &&
           slurm_add_nodes(reader->site, first, &node);
}

static bool read_partition(Reader *reader, const Statement *statement, const SlurmField *first)
{
    if (is_default(first))
        return gather(reader, statement, first, &reader->partition_defaults);
    SlurmPartition partition = reader->partition_defaults;
    partition.name = *first;
    return gather(reader, statement, first, &partition) &&
           (RECORD_ADD(reader->site->partitions, partition) || cluster_fail_memory(reader->site->error));
}

static bool read_node_set(Reader *reader, const Statement *statement, const SlurmField *first)
{
    uint32_t known = reader->site->node_sets.count;
    SlurmNodeSet *set = name_table_value(&reader->site->node_sets, first->value, sizeof *set);
    if (!set)
        return cluster_fail_memory(reader->site->error);
    if (reader->site->node_sets.count == known)
        return slurm_fail(reader->site->error, first, "the node set %.64s is defined twice", first->value);
    return gather(reader, statement, first, set);
}

static bool read_down_nodes(Reader *reader, const Statement *statement, const SlurmField *first)
{
    DownLine line = {.nodes = *first};
    return gather(reader, statement, first, &line) &&
           (RECORD_ADD(reader->down_lines, line) || cluster_fail_memory(reader->site->error));
}

static const Key node_keys[] = {
    {"Boards", offsetof(SlurmNodeLine, boards)},
    {"Sockets", offsetof(SlurmNodeLine, sockets)},
    {"SocketsPerBoard", offsetof(SlurmNodeLine, board_sockets)},
    {"CoresPerSocket", offsetof(SlurmNodeLine, socket_cores)},
    {"ThreadsPerCore", offsetof(SlurmNodeLine, threads)},
    {"CPUs", offsetof(SlurmNodeLine, cpus)},
    {"Procs", offsetof(SlurmNodeLine, procs)},
    {"CoreSpecCount", offsetof(SlurmNodeLine, kept_cores)},
    {"CpuSpecList", offsetof(SlurmNodeLine, kept_cpus)},
    {"RealMemory", offsetof(SlurmNodeLine, memory)},
    {"MemSpecLimit", offsetof(SlurmNodeLine, kept_memory)},
    {"Feature", offsetof(SlurmNodeLine, features)},
    {"Features", offsetof(SlurmNodeLine, features)},
    {"Gres", offsetof(SlurmNodeLine, gres)},
    {"State", offsetof(SlurmNodeLine, state)},
    {0},
};

static const Key partition_keys[] = {
    {"Nodes", offsetof(SlurmPartition, nodes)},
    {"Default", offsetof(SlurmPartition, is_default)},
    {"State", offsetof(SlurmPartition, state)},
    {"DefaultTime", offsetof(SlurmPartition, default_time)},
    {"MaxTime", offsetof(SlurmPartition, max_time)},
    {"MinNodes", offsetof(SlurmPartition, min_nodes)},
    {"MaxNodes", offsetof(SlurmPartition, max_nodes)},
    {"MaxCPUsPerNode", offsetof(SlurmPartition, max_node_cpus)},
    {"MaxMemPerNode", offsetof(SlurmPartition, max_node_memory)},
    {"MaxMemPerCPU", offsetof(SlurmPartition, max_cpu_memory)},
    {0},
};

static const Key set_keys[] = {
    {"Nodes", offsetof(SlurmNodeSet, nodes)}, {"Feature", offsetof(SlurmNodeSet, feature)}, {0}};

static const Key down_keys[] = {{"State", offsetof(DownLine, state)}, {0}};

static const Statement statements[] = {
    {"NodeName", read_node, node_keys,
     "BcastAddr CpuBind GresConf NodeAddr NodeHostname Parameters Port Reason RestrictedCoresPerGPU "
     "SuspendTime TmpDisk Topology TRESWeights Weight"},
    {"PartitionName", read_partition, partition_keys,
     "AllocNodes AllowAccounts AllowGroups AllowQos Alternate CpuBind DefCPUPerGPU DefMemPerCPU DefMemPerGPU "
     "DefMemPerNode DenyAccounts DenyQos DisableRootJobs Exclusive ExclusiveTopo ExclusiveUser GraceTime "
     "Hidden LLN MaxCPUsPerSocket OverSubscribe OverTimeLimit PowerDownOnIdle PreemptMode Priority "
     "PriorityJobFactor PriorityTier QOS ReqResv ResumeTimeout RootOnly SelectTypeParameters Shared "
     "SuspendTime SuspendTimeout Topology TRESBillingWeights"},
    {"NodeSet", read_node_set, set_keys, ""},
    {"DownNodes", read_down_nodes, down_keys, "Reason"},
};

static const Statement *statement_named(const char *key)
{
    for (size_t i = 0; i < sizeof statements / sizeof *statements; i++)
        if (strcasecmp(statements[i].name, key) == 0)
            return &statements[i];
    return NULL;
}

bool slurm_is_telling_key(const char *key)
{
    return statement_named(key) || is_among(key, "ClusterName SlurmctldHost ControlMachine", " ");
}

/* A key of a node or a partition that stands alone tells of a misspelt first key, or of a lost backslash. */
static bool read_setting(Reader *reader, const SlurmField *field)
{
    if (strcasecmp(field->key, "MaxMemPerNode") == 0)
        reader->max_node_memory = *field;
    else if (strcasecmp(field->key, "MaxMemPerCPU") == 0)
        reader->max_cpu_memory = *field;
    else if (strcasecmp(field->key, "GresTypes") == 0)
        reader->gres_types = *field;
    else if (is_among(field->key, "SlurmctldHost ControlMachine", " "))
        reader->controller = *field;
    if (is_among(field->key, "MaxMemPerNode MaxMemPerCPU State", " "))
        return true;
    for (size_t i = 0; i < sizeof statements / sizeof *statements; i++)
        if (key_named(&statements[i], field->key))
            return slurm_fail(reader->site->error, field, "%s belongs on a %s line", field->key,
                              statements[i].name);
    return true;
}

typedef struct {
    const SlurmSite *site;
    bool down;
} Marking;

static jslm_status mark_node(void *context, const char *name)
{
    const Marking *marking = context;
    uint32_t number = name_table_find(&marking->site->nodes, name);
    if (number != JSLM_NONE)
        slurm_node(marking->site, number)->down |= marking->down;
    return JSLM_OK;
}

/* These settings hold wherever in the file they stand. */
static bool apply_settings(const Reader *reader)
{
    SlurmSite *site = reader->site;
    for (uint32_t i = 0; i < RECORD_COUNT(reader->down_lines, DownLine); i++) {
        const DownLine *line = RECORDS(reader->down_lines, DownLine) + i;
        Marking marking = {site, true};
        if (!slurm_read_conf_state(&line->state, &marking.down, site->error) ||
            !slurm_hosts_of(&line->nodes, mark_node, &marking, site->error))
            return false;
    }
    for (uint32_t i = 0; i < RECORD_COUNT(site->partitions, SlurmPartition); i++) {
        SlurmPartition *partition = RECORDS(site->partitions, SlurmPartition) + i;
        const char *own = partition->max_node_memory.value;
        if (own ? strcmp(own, "0") == 0 : !partition->max_cpu_memory.value) {
            partition->max_node_memory = reader->max_node_memory;
            partition->max_cpu_memory = reader->max_cpu_memory;
        }
    }
    /* Slurm knows no GPUs unless GresTypes names them. A file with no controller is only a part of its conf.
     */
    const char *types = reader->gres_types.value;
    if (types ? !is_among("gpu", types, ", ") : reader->controller.value != NULL)
        for (uint32_t i = 0; i < site->nodes.count; i++)
            slurm_node(site, i)->gres.value = NULL;
    return true;
}

bool slurm_conf_read(SlurmSite *site, const SlurmConf *conf)
{
    Reader reader = {.site = site};
    bool ok = true, is_in_statement = false;
    for (uint32_t i = 0; ok && i < RECORD_COUNT(conf->fields, SlurmField); i++) {
        const SlurmField *field = RECORDS(conf->fields, SlurmField) + i;
        const Statement *statement = field->key ? statement_named(field->key) : NULL;
        is_in_statement = field->key && (is_in_statement || statement);
        if (statement)
            ok = field->value ? statement->read(&reader, statement, field) : refuse_word(site->error, field);
        else if (!is_in_statement && field->key && field->value)
            ok = read_setting(&reader, field);
    }
    ok = ok && apply_settings(&reader);
    jslm_buffer_free(&reader.down_lines);
    return ok;
}
