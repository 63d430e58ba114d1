/* What slurmctld makes of a NodeName line: it fills in what is missing, and overrules what disagrees. */
#include <strings.h>

#include "runtime/formats/slurm/parts.h"
#include "runtime/util/support.h"

bool slurm_read_conf_state(const SlurmField *state, bool *down, ClusterError *error)
{
    static const struct {
        const char *start;
        bool down;
    } states[] = {{"UNKNOWN", false}, {"IDLE", false}, {"CLOUD", false}, {"ALLOCATED", false},
                  {"MIXED", false},   {"DOWN", true},  {"DRAIN", true},  {"EXTERNAL", false},
                  {"FAIL", true},     {"FUTURE", true}};
    for (size_t i = 0; state->value && i < sizeof states / sizeof *states; i++)
        if (strncasecmp(state->value, states[i].start, strlen(states[i].start)) == 0) {
            *down = states[i].down;
            return true;
        }
    return !state->value ||
           slurm_fail(error, state,
                      "a node's State is UNKNOWN, CLOUD, FUTURE, DOWN, DRAIN or FAIL, not \"%.64s\"",
                      state->value);
}

/* 1 if it is not stated, or 0. */
static uint64_t count_of(const SlurmField *field, ClusterError *error)
{
    uint64_t count = 1;
    return slurm_number_of(field, UINT16_MAX, &count, error) ? larger(count, 1) : 1;
}

/* Returns the node's cores. */
static uint64_t work_out_cpus(const SlurmNodeLine *line, SlurmNode *node, ClusterError *error)
{
    const SlurmField *stated = line->cpus.value ? &line->cpus : &line->procs;
    uint64_t cpus = count_of(stated, error), socket_cores = count_of(&line->socket_cores, error);
    node->threads = count_of(&line->threads, error);
    node->sockets = count_of(&line->boards, error);
    if (line->board_sockets.value)
        node->sockets *= count_of(&line->board_sockets, error);
    else if (line->sockets.value)
        node->sockets = count_of(&line->sockets, error);
    else if (stated->value && cpus % (socket_cores * node->threads) == 0)
        node->sockets = cpus / (socket_cores * node->threads);
    uint64_t cores = node->sockets * socket_cores;
    node->cpus = stated->value && (cpus == node->sockets || cpus == cores) ? cpus : cores * node->threads;
    node->threads = node->cpus > cores ? node->threads : 1;
    return cores;
}

/* The cores that have a CPU of the list. Slurm ignores a list that goes past the node's CPUs. */
static uint64_t count_listed_cores(const SlurmField *list, uint64_t cpus, uint64_t core_cpus,
                                   ClusterError *error)
{
    jslm_idset cores = {0};
    bool fits = true;
    for (const char *at = list->value; *at && cluster_ok(error); at += *at == ',') {
        int64_t first, last;
        bool ok = slurm_read_digits(&at, &first);
        last = first;
        if (ok && *at == '-') {
            at++;
            ok = slurm_read_digits(&at, &last) && last >= first;
        }
        if (!ok || (*at && *at != ','))
            slurm_fail(error, list, "%s must be a list such as 0,2-3, not \"%.64s\"", list->key, list->value);
        else if ((uint64_t)last >= cpus)
            fits = false;
        else if (jslm_idset_add(&cores, (uint32_t)((uint64_t)first / core_cpus),
                                (uint32_t)((uint64_t)last / core_cpus)) != JSLM_OK)
            cluster_fail_memory(error);
    }
    uint64_t count = fits ? jslm_idset_count(&cores) : 0;
    jslm_idset_free(&cores);
    return count;
}

static void keep_cores_back(const SlurmNodeLine *line, uint64_t cores, SlurmNode *node, ClusterError *error)
{
    uint64_t core_cpus = node->threads, kept = 0;
    slurm_number_of(&line->kept_cores, UINT16_MAX, &kept, error);
    if (kept >= cores)
        kept = 1;
    uint64_t listed =
        line->kept_cpus.value ? count_listed_cores(&line->kept_cpus, node->cpus, core_cpus, error) : 0;
    node->cpus -= smaller(node->cpus, (listed ? listed : kept) * core_cpus);
}

bool slurm_work_out_node(const SlurmNodeLine *line, SlurmNode *node, ClusterError *error)
{
    *node = (SlurmNode){.mebibytes = 1, .gres = line->gres, .features = line->features};
    keep_cores_back(line, work_out_cpus(line, node, error), node, error);
    uint64_t kept = 0;
    slurm_number_of(&line->memory, SLURM_MAX_MEBIBYTES, &node->mebibytes, error);
    slurm_number_of(&line->kept_memory, SLURM_MAX_MEBIBYTES, &kept, error);
    node->mebibytes -= kept < node->mebibytes ? kept : 0;
    return cluster_ok(error) && slurm_read_conf_state(&line->state, &node->down, error);
}
