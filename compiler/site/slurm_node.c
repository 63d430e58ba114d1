#include "compiler/site/slurm_node.h"

#include <stdlib.h>

/* Slurm numbers a node's CPUs core by core, each with all its threads, whatever it counts as a CPU. */
struct SlurmNode {
    Arena *arena;
    SlurmRecord record;
    uint32_t cores, threads;    /* as Slurm has them; the threads of each */
    uint32_t slot_count, width; /* the cores that jobs may have, and how many of the cluster's make each */
    uint32_t *slots, slots_met; /* by core, from 1; only where the site keeps some cores for itself */

    bool *is_taken; /* by slot */
    uint64_t gpus_taken, mebibytes_taken;
};

enum { MAX_CORES = UINT16_MAX, MAX_GPUS = 64 };

static uint32_t count_of(SlurmRecord record, const char *key)
{
    uint64_t count = number_of(record, key);
    return !count ? 1 : count < MAX_CORES ? (uint32_t)count : MAX_CORES;
}

SlurmNode *slurm_node_new(Arena *arena, const jslm_cluster *cluster, uint32_t host, SlurmRecord record)
{
    SlurmNode *node = NEW(arena, SlurmNode);
    uint32_t cores = count_of(record, "Sockets") * count_of(record, "CoresPerSocket");
    uint32_t threads = count_of(record, "ThreadsPerCore"), modelled = core_count(cluster, host);
    uint32_t width = count_of(record, "CPUTot") > cores && modelled % threads == 0 ? threads : 1;
    *node = (SlurmNode){.arena = arena,
                        .record = record,
                        .cores = cores < MAX_CORES ? cores : MAX_CORES,
                        .threads = threads,
                        .slot_count = modelled / width,
                        .width = width};
    node->is_taken = arena_alloc(arena, node->slot_count);
    if (node->slot_count < node->cores)
        node->slots = arena_alloc(arena, node->cores * sizeof *node->slots);
    return node;
}

uint32_t slurm_usable_cores(const SlurmNode *node)
{
    return node->slot_count;
}

static uint32_t slot_of(SlurmNode *node, uint32_t core)
{
    if (node->slots && !node->slots[core])
        node->slots[core] = ++node->slots_met;
    return node->slots ? node->slots[core] - 1 : core;
}

static void add_slot(const SlurmNode *node, uint32_t slot, Portion *portion)
{
    must_have_memory(jslm_idset_add(&portion->cores, slot * node->width, (slot + 1) * node->width - 1) ==
                     JSLM_OK);
}

static void take_gpu(SlurmNode *node, uint32_t gpu, Portion *portion)
{
    node->gpus_taken |= (uint64_t)1 << gpu;
    must_have_memory(jslm_idset_add(&portion->gpus, gpu, gpu) == JSLM_OK);
}

/* Of "gpu:a100:2(IDX:0,2),gpu:1,nic:1": adds the indexes, and returns how many GPUs have none. */
static uint64_t read_gres(Arena *arena, const char *gres, jslm_idset *indexes)
{
    uint64_t unnumbered = 0;
    while (*gres) {
        size_t head = strcspn(gres, "(,"),
               length = gres[head] == '(' ? head + strcspn(gres + head, ")") : head;
        char *item = arena_strndup(arena, gres, length);
        gres += length + strspn(gres + length, "),");
        if (!starts_with(item, "gpu:") && !starts_with(item, "gpu("))
            continue;
        if (starts_with(item + head, "(IDX:") && idset_add_text(indexes, item + head + strlen("(IDX:")))
            continue;
        item[starts_with(item + head, "(CNT:") ? length : head] = '\0';
        const char *count = strrchr(item, ':');
        unnumbered += count ? strtoull(count + 1, NULL, 10) : 0;
    }
    return unnumbered;
}

static void take_gpus(SlurmNode *node, const char *gres, bool is_total, Portion *portion)
{
    jslm_idset indexes = {0};
    uint64_t unnumbered = read_gres(node->arena, gres, &indexes);
    for (uint32_t gpu = 0; gpu < MAX_GPUS; gpu++) {
        bool is_taken = node->gpus_taken >> gpu & 1, is_named = jslm_idset_contains(&indexes, gpu);
        bool is_counted = !is_named && unnumbered && (is_total || !is_taken);
        unnumbered -= is_counted;
        if ((is_named || is_counted) && !(is_total && is_taken))
            take_gpu(node, gpu, portion);
    }
    jslm_idset_free(&indexes);
}

Portion slurm_job_portion(SlurmNode *node, const jslm_idset *cpus, uint64_t mebibytes, const char *gres)
{
    Portion portion = {.mebibytes = mebibytes};
    for (uint32_t core = 0; core < node->cores; core++) {
        uint32_t slot = jslm_idset_contains(cpus, core * node->threads) ? slot_of(node, core) : UINT32_MAX;
        if (slot >= node->slot_count)
            continue;
        node->is_taken[slot] = true;
        add_slot(node, slot, &portion);
    }
    node->mebibytes_taken += mebibytes;
    take_gpus(node, gres, false, &portion);
    return portion;
}

Portion slurm_reserved_portion(SlurmNode *node, const jslm_idset *cores)
{
    Portion portion = {0};
    for (uint32_t core = 0; core < node->cores; core++)
        if (jslm_idset_contains(cores, core))
            add_slot(node, slot_of(node, core), &portion);
    return portion;
}

/* Returns how many more were wanted. */
static uint64_t add_slots(const SlurmNode *node, uint64_t wanted, bool are_taken, Portion *portion)
{
    for (uint32_t slot = 0; wanted && slot < node->slot_count; slot++) {
        if (node->is_taken[slot] != are_taken)
            continue;
        add_slot(node, slot, portion);
        wanted--;
    }
    return wanted;
}

Portion slurm_guessed_portion(const SlurmNode *node, uint64_t cores)
{
    Portion portion = {0};
    add_slots(node, add_slots(node, cores, false, &portion), true, &portion);
    return portion;
}

Portion slurm_unexplained_portion(SlurmNode *node)
{
    uint64_t mebibytes = number_of(node->record, "AllocMem");
    Portion portion = {.mebibytes =
                           mebibytes > node->mebibytes_taken ? mebibytes - node->mebibytes_taken : 0};
    uint64_t wanted = (number_of(node->record, "CPUAlloc") + node->width - 1) / node->width;
    for (uint32_t slot = 0; slot < node->slot_count; slot++)
        wanted -= wanted && node->is_taken[slot];
    add_slots(node, wanted, false, &portion);
    take_gpus(node, field_of(node->record, "GresUsed"), true, &portion);
    return portion;
}
