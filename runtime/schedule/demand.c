#include "runtime/schedule/demand.h"

#include "runtime/util/units.h"

typedef struct {
    Extreme first;
    const jslm_request *turn;
    Demand each_node; /* what `per node` asks */
} Scales;

uint64_t count_at(jslm_count count, Extreme extreme)
{
    if (count.kind == JSLM_COUNT_LIST)
        return count.values[extreme == AT_MOST ? count.value_count - 1 : 0];
    return extreme == AT_MOST && count.kind == JSLM_COUNT_RANGE ? count.max : count.min;
}

static bool asks_for(const jslm_request *request, const char *type)
{
    return request->kind == JSLM_RESOURCE && strcmp(request->type, type) == 0;
}

static void add(Demand *sum, Demand more)
{
    for (Measure measure = 0; measure < MEASURE_COUNT; measure++)
        sum->of[measure] = (measure < MEASURE_NODE_CORES ? plus : larger)(sum->of[measure], more.of[measure]);
}

static Demand weigh(Scales *scales, const jslm_request *request);

static Demand weigh_all(Scales *scales, const jslm_request *requests, size_t count)
{
    Demand sum = {0};
    for (size_t i = 0; i < count; i++)
        add(requests[i].per_node ? &scales->each_node : &sum, weigh(scales, &requests[i]));
    return sum;
}

static Demand weigh_choice(Scales *scales, const jslm_request *choice, Extreme extreme)
{
    Demand bound = weigh(scales, choice->children);
    for (size_t i = 1; i < choice->child_count; i++) {
        Demand other = weigh(scales, &choice->children[i]);
        for (Measure measure = 0; measure < MEASURE_COUNT; measure++)
            bound.of[measure] = (extreme == AT_MOST ? larger : smaller)(bound.of[measure], other.of[measure]);
    }
    return bound;
}

static Demand weigh(Scales *scales, const jslm_request *request)
{
    Extreme extreme = scales->turn && request >= scales->turn ? !scales->first : scales->first;
    if (request->kind == JSLM_CHOICE)
        return weigh_choice(scales, request, extreme);
    if (request->kind == JSLM_EDGE)
        return (Demand){0};
    Demand one = weigh_all(scales, request->children, request->child_count);
    uint64_t *of = one.of, count = count_at(request->count, extreme);
    Ratio bytes;
    if (asks_for(request, "memory") && request->unit && jslm_unit_ratio(request->unit, "B", &bytes))
        return (Demand){.of[MEASURE_MEMORY] = jslm_scale_up(count, bytes)};
    bool is_node = asks_for(request, "node"), is_slot = request->kind == JSLM_SLOT;
    of[MEASURE_NODES] += is_node;
    of[MEASURE_CORES] += asks_for(request, "core");
    of[MEASURE_GPUS] += asks_for(request, "gpu");
    if (is_slot && !of[MEASURE_CORES])
        of[MEASURE_CORES] = larger(of[MEASURE_NODES], 1);
    if (request->sharing == JSLM_EXCLUSIVE || (is_slot && request->sharing != JSLM_SHARED))
        of[MEASURE_WHOLE_NODES] = of[MEASURE_NODES];
    bool is_loose = is_slot && !of[MEASURE_NODES] && !of[MEASURE_LOOSE_SLOTS];
    if (is_node || is_loose) {
        of[MEASURE_LOOSE_SLOTS] = is_loose;
        of[MEASURE_NODE_CORES] = of[MEASURE_CORES];
        of[MEASURE_NODE_MEMORY] = of[MEASURE_MEMORY];
    }
    for (Measure measure = 0; measure < MEASURE_NODE_CORES; measure++)
        of[measure] = times(of[measure], count);
    return one;
}

Demand demand_of(const jslm_job *job, Extreme first, const jslm_request *turn)
{
    Scales scales = {.first = first, .turn = turn};
    Demand all = weigh_all(&scales, job->requests, job->request_count);
    const uint64_t *each = scales.each_node.of;
    for (Measure measure = MEASURE_CORES; measure <= MEASURE_MEMORY; measure++)
        all.of[measure] = plus(all.of[measure], times(each[measure], larger(all.of[MEASURE_NODES], 1)));
    all.of[MEASURE_NODE_CORES] = plus(all.of[MEASURE_NODE_CORES], each[MEASURE_CORES]);
    all.of[MEASURE_NODE_MEMORY] = plus(all.of[MEASURE_NODE_MEMORY], each[MEASURE_MEMORY]);
    return all;
}

typedef struct {
    const jslm_request *request;
    uint64_t count;
} Largest;

static void keep_largest(Largest *largest, const jslm_request *requests, size_t count, const char *type)
{
    for (size_t at = 0; at < count; at++) {
        const jslm_request *request = &requests[at];
        if (!asks_for(request, type))
            keep_largest(largest, request->children, request->child_count, type);
        else if (count_at(request->count, AT_LEAST) > largest->count)
            *largest = (Largest){request, count_at(request->count, AT_LEAST)};
    }
}

const jslm_request *demand_source(const jslm_job *job, Measure measure)
{
    static const char *const types[MEASURE_COUNT] = {"node", "core", "gpu",  "memory",
                                                     "",     "node", "core", "memory"};
    Largest largest = {.request = job->requests};
    keep_largest(&largest, job->requests, job->request_count, types[measure]);
    return largest.request;
}
