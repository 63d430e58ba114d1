/* Asks "can this kind of vertex ever hold that" once for each shape, by totals alone. */
#include "runtime/match/binding.h"

uint64_t jslm_need_within(const jslm_binding *binding, const uint64_t *counts, uint32_t request,
                          uint32_t type)
{
    const Request *requests = binding->requests;
    uint64_t need = 0;
    for (uint32_t child = first_wanted_child(requests, counts, request); child != JSLM_NONE;
         child = next_wanted_sibling(requests, counts, child)) {
        if (!(requests[child].footprint.uses & type_bit(type)))
            continue;
        uint64_t each = plus(requests[child].type == type, jslm_need_within(binding, counts, child, type));
        need = plus(need, times(counts[child], each));
    }
    return need;
}

static bool is_container(const jslm_binding *binding, uint32_t request, const Shape *shape)
{
    if (request == binding->job)
        return shape->example == ROOT;
    if (binding->requests[request].kind == JSLM_RESOURCE)
        return shape->type == binding->requests[request].type;
    return shape->is_host;
}

/* The most of a type that any vertex for this request holds. */
static uint64_t most_within(const jslm_binding *binding, uint32_t request, uint32_t type)
{
    const jslm_cluster *cluster = binding->cluster;
    uint64_t most = 0;
    for (uint32_t i = 0; i < cluster->shape_count; i++) {
        const Shape *shape = &cluster->shapes[i];
        const Tally *tally = is_container(binding, request, shape) ? find_tally(cluster, shape, type) : NULL;
        most = larger(most, tally ? tally->amount : 0);
    }
    return most;
}

/* Goes through the types in the order that the requests under `request` name them. */
static bool falls_short(const jslm_binding *binding, const uint64_t *counts, uint32_t request, uint64_t *seen,
                        Shortfall *shortfall)
{
    const Request *requests = binding->requests;
    for (uint32_t child = first_wanted_child(requests, counts, request); child != JSLM_NONE;
         child = next_wanted_sibling(requests, counts, child)) {
        uint32_t type = requests[child].type;
        if (type != JSLM_NONE && !(*seen & type_bit(type))) {
            *seen |= type_bit(type);
            shortfall->type = type;
            shortfall->needed = jslm_need_within(binding, counts, shortfall->within, type);
            shortfall->most = most_within(binding, shortfall->within, type);
            if (shortfall->needed > shortfall->most)
                return true;
        }
        if (falls_short(binding, counts, child, seen, shortfall))
            return true;
    }
    return false;
}

static bool falls_short_within(const jslm_binding *binding, const uint64_t *counts, uint32_t request,
                               Shortfall *shortfall)
{
    uint64_t seen = 0;
    shortfall->within = request;
    return falls_short(binding, counts, request, &seen, shortfall);
}

/* A slot inside a host says nothing that the resource around it does not say better. */
static bool find_beneath(const jslm_binding *binding, const uint64_t *counts, uint32_t request, bool in_host,
                         Shortfall *shortfall)
{
    const Request *requests = binding->requests;
    for (uint32_t child = first_wanted_child(requests, counts, request); child != JSLM_NONE;
         child = next_wanted_sibling(requests, counts, child)) {
        uint32_t type = requests[child].type;
        bool inside = in_host || (type != JSLM_NONE && !binding->cluster->types[type].outside_hosts);
        bool bounded = type != JSLM_NONE || (requests[child].anchoring == ANCHOR_HOST && !in_host);
        if (find_beneath(binding, counts, child, inside, shortfall) ||
            (bounded && falls_short_within(binding, counts, child, shortfall)))
            return true;
    }
    return false;
}

bool jslm_find_shortfall(const jslm_binding *binding, const uint64_t *counts, Shortfall *shortfall)
{
    return find_beneath(binding, counts, binding->job, false, shortfall) ||
           falls_short_within(binding, counts, binding->job, shortfall) ||
           falls_short_within(binding, counts, binding->per_node, shortfall);
}
