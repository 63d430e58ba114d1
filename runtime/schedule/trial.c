/* What admission learns by trying a job on the idle cluster. */
#include <stdio.h>

#include "runtime/schedule/gate.h"
#include "runtime/util/bisect.h"
#include "runtime/util/units.h"

#define THREADS "threads-per-core"

enum { MOST_THREADS = 63, MEBIBYTE = 1 << 20 };

static bool open_trials(Gate *gate)
{
    if (gate->idle)
        return true;
    gate->workspace = gate->workspace ? gate->workspace : jslm_workspace_new(gate->cluster);
    gate->packer = gate->packer ? gate->packer : jslm_workspace_new(gate->cluster);
    gate->idle = gate->workspace && gate->packer ? jslm_state_new(gate->cluster) : NULL;
    jslm_vertex_info info;
    for (uint32_t vertex = 0; gate->idle && jslm_cluster_vertex(gate->cluster, vertex, &info); vertex++) {
        if (info.down && jslm_state_set_down(gate->idle, vertex, false) == JSLM_NO_MEMORY) {
            jslm_state_free(gate->idle);
            gate->idle = NULL;
        }
        if (!gate->memory_unit && strcmp(info.type, "memory") == 0)
            jslm_cluster_amount(gate->cluster, vertex, &gate->memory_unit);
    }
    gate->is_out_of_memory |= !gate->idle;
    return gate->idle != NULL;
}

jslm_state *gate_idle_state(Gate *gate)
{
    return open_trials(gate) ? gate->idle : NULL;
}

Packing packing_of(const Gate *gate, const jslm_job *job, uint64_t most_hosts)
{
    Demand least = demand_of(job, AT_LEAST, NULL);
    Ratio ratio = {0, 1};
    if (gate->memory_unit && !jslm_unit_ratio("B", gate->memory_unit, &ratio))
        ratio = (Ratio){0, 1};
    return (Packing){most_hosts, least.of[MEASURE_CORES], least.of[MEASURE_GPUS],
                     jslm_scale_up(least.of[MEASURE_MEMORY], ratio)};
}

/* How many the job gets; 0 if it does not fit. `packing` may be NULL. */
static uint64_t hosts_taken(Gate *gate, const jslm_job *job, const Packing *packing)
{
    if (!open_trials(gate))
        return 0;
    jslm_plan plan;
    jslm_binding *binding = NULL;
    jslm_result result = {0};
    gate->trial.length = 0;
    jslm_status status = jslm_plan_make(job, &gate->trial, &plan, NULL);
    status = status == JSLM_OK ? jslm_bind(gate->cluster, &plan, &binding, NULL) : status;
    status = status == JSLM_OK && packing ? pack_in(gate->packer, packing) : status;
    if (status == JSLM_OK)
        status = jslm_match(gate->idle, binding, packing ? gate->packer : gate->workspace,
                            &(jslm_match_options){JSLM_API, .dry_run = true}, &result, NULL);
    uint64_t hosts =
        result.allocation ? larger(allocation_host_count(gate->cluster, result.allocation), 1) : 0;
    jslm_binding_free(binding);
    gate->is_out_of_memory |= status == JSLM_NO_MEMORY || hosts == UINT64_MAX;
    return hosts;
}

bool fits_idle_cluster(Gate *gate, const jslm_job *job)
{
    return hosts_taken(gate, job, NULL) > 0;
}

/* Packing scores every host of the cluster, so it comes second. */
uint64_t fewest_hosts(Gate *gate, const jslm_job *job, uint64_t enough)
{
    uint64_t hosts = hosts_taken(gate, job, NULL);
    if (hosts <= enough)
        return hosts;
    Packing packing = packing_of(gate, job, 0);
    uint64_t packed = hosts_taken(gate, job, &packing);
    return packed ? smaller(packed, hosts) : hosts;
}

static uint64_t thread_counts(Gate *gate)
{
    if (gate->thread_counts)
        return gate->thread_counts;
    const jslm_cluster *cluster = gate->cluster;
    gate->thread_counts = 1 << 1;
    jslm_attribute attribute;
    for (uint32_t host = 0; host < jslm_cluster_host_count(cluster); host++) {
        for (uint32_t i = 0; jslm_cluster_attribute(cluster, jslm_cluster_host(cluster, host), i, &attribute);
             i++) {
            uint64_t threads = strcmp(attribute.key, THREADS) == 0 ? strtoull(attribute.value, NULL, 10) : 0;
            gate->thread_counts |= threads && threads <= MOST_THREADS ? (uint64_t)1 << threads : 0;
        }
    }
    return gate->thread_counts;
}

static Demand demand_of_slots(jslm_request slot, uint64_t count)
{
    slot.count = (jslm_count){.min = count};
    return demand_of(&(jslm_job){.requests = &slot, .request_count = 1}, AT_LEAST, NULL);
}

bool leaves_spare_threads(Gate *gate, const jslm_request *slot)
{
    Demand one = demand_of_slots(*slot, 1);
    for (uint64_t threads = 2; one.of[MEASURE_MEMORY] && threads <= MOST_THREADS; threads++)
        if (thread_counts(gate) >> threads & 1 && one.of[MEASURE_CORES] % threads)
            return true;
    return false;
}

/* The MiB of the threads that so many slots leave over on their last core. */
static uint64_t spare_memory(const jslm_request *slot, uint64_t count, uint64_t threads)
{
    Demand all = demand_of_slots(*slot, count);
    uint64_t cores = all.of[MEASURE_CORES];
    return times((threads - cores % threads) % threads, all.of[MEASURE_MEMORY] / cores) / MEBIBYTE;
}

/* How many hosts, up to `most`, have room for `each` slots, the `spare` MiB and what the job asks `per node`.
 */
static uint64_t hosts_that_hold(Gate *gate, const jslm_job *job, jslm_request *slot, uint64_t each,
                                uint64_t spare, uint64_t most)
{
    jslm_request loose = *slot, within[] = {loose, {.type = "memory", .count.min = spare, .unit = "MiB"}};
    within->count = (jslm_count){.min = each};
    *slot = (jslm_request){.type = "node",
                           .count = {JSLM_COUNT_RANGE, .min = 1, .max = most},
                           .children = within,
                           .child_count = spare ? 2 : 1};
    uint64_t hosts = hosts_taken(gate, job, NULL);
    *slot = loose;
    return hosts;
}

/* Each number of threads is tried apart, with the memory that is lost to it. */
static uint64_t hosts_with_room(Gate *gate, const jslm_job *job, jslm_request *slot, uint64_t each,
                                uint64_t most)
{
    if (!gate->charges_spare_threads)
        return hosts_that_hold(gate, job, slot, each, 0, most);
    uint64_t hosts = 0;
    for (uint64_t threads = 1; threads <= MOST_THREADS && hosts < most; threads++) {
        if (!(thread_counts(gate) >> threads & 1))
            continue;
        char property[32] = "^" THREADS;
        if (threads > 1)
            (void)snprintf(property, sizeof property, THREADS "=%ju", (uintmax_t)threads);
        jslm_constraint parts[] = {{JSLM_PROPERTIES, .values = &(const char *){property}, .value_count = 1},
                                   job->constraint ? *job->constraint : (jslm_constraint){.kind = JSLM_AND}};
        jslm_job narrowed = *job;
        narrowed.constraint = &(jslm_constraint){JSLM_AND, .operands = parts, .operand_count = 2};
        hosts +=
            hosts_that_hold(gate, &narrowed, slot, each, spare_memory(slot, each, threads), most - hosts);
    }
    return hosts;
}

uint64_t room_for_slots(Gate *gate, const jslm_job *job, jslm_request *slot, uint64_t each, uint64_t hosts,
                        uint64_t wanted)
{
    uint64_t room = 0;
    /* The hosts that have room for an `nth` slot all have room for so many `more`. */
    for (uint64_t nth = 1, more; nth <= each && room < wanted; nth += more + 1) {
        hosts = hosts_with_room(gate, job, slot, nth, smaller(hosts, wanted - room));
        if (!hosts)
            break;
        BISECT(more, smaller(each - nth, (wanted - room - 1) / hosts),
               hosts_with_room(gate, job, slot, nth + more + 1, hosts) == hosts);
        room += hosts * (more + 1);
    }
    return room;
}

static uint32_t *count_host_cores(const jslm_cluster *cluster)
{
    uint32_t *cores = new_array(jslm_cluster_host_count(cluster), sizeof *cores);
    jslm_vertex_info host, inner;
    for (uint32_t i = 0; cores && jslm_cluster_vertex(cluster, jslm_cluster_host(cluster, i), &host); i++)
        for (uint32_t at = host.host + 1; at < host.end && jslm_cluster_vertex(cluster, at, &inner); at++)
            cores[i] += strcmp(inner.type, "core") == 0;
    return cores;
}

bool list_larger_hosts(Gate *gate, uint64_t cores, jslm_buffer *ranks)
{
    const jslm_cluster *cluster = gate->cluster;
    gate->host_cores = gate->host_cores ? gate->host_cores : count_host_cores(cluster);
    jslm_idset larger_ones = {0};
    jslm_vertex_info host;
    jslm_status status = gate->host_cores ? JSLM_OK : JSLM_NO_MEMORY;
    for (uint32_t i = 0, count = jslm_cluster_host_count(cluster); status == JSLM_OK && i < count; i++)
        if (gate->host_cores[i] > cores && jslm_cluster_vertex(cluster, jslm_cluster_host(cluster, i), &host))
            status = jslm_idset_add(&larger_ones, (uint32_t)host.rank, (uint32_t)host.rank);
    ranks->length = 0;
    status = status == JSLM_OK ? jslm_idset_format(&larger_ones, ranks) : status;
    jslm_idset_free(&larger_ones);
    gate->is_out_of_memory |= status != JSLM_OK;
    return status == JSLM_OK && ranks->length;
}
