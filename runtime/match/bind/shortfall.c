/* Asks "can this kind of vertex ever hold that" once for each shape, by totals alone. */
#include "runtime/match/bind/binding.h"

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
    if (binding->requests[request].kind == JSLM_RESOURCE)
        return shape->type == binding->requests[request].type;
    return shape->is_host;
}

static const Shape *example_for(const jslm_binding *binding, uint32_t request)
{
    const jslm_cluster *cluster = binding->cluster;
    if (request == binding->job)
        return shape_of(cluster, ROOT);
    if (binding->requests[request].kind != JSLM_RESOURCE)
        return cluster->host_count ? shape_of(cluster, cluster->hosts[0].vertex) : NULL;
    const Type *type = &cluster->types[binding->requests[request].type];
    return type->first < type->end ? shape_of(cluster, cluster->vertex_at[type->first]) : NULL;
}

static uint64_t amount_in(const jslm_cluster *cluster, const Shape *shape, uint32_t type)
{
    const Tally *tally = find_tally(cluster, shape, type);
    return tally ? tally->amount : 0;
}

typedef struct {
    const jslm_binding *binding;
    const uint64_t *counts;
    const Precomputed *totals; /* or NULL, to add the counts up */
    Shortfall found;
} Inquiry;

/* Whether every vertex for the request that is being looked at holds less of a type than is needed. */
static bool lacks(Inquiry *inquiry, uint32_t type, uint64_t needed)
{
    const jslm_binding *binding = inquiry->binding;
    const jslm_cluster *cluster = binding->cluster;
    uint32_t within = inquiry->found.within;
    uint64_t most = within == binding->job ? amount_in(cluster, shape_of(cluster, ROOT), type) : 0;
    for (uint32_t i = 0; most < needed && within != binding->job && i < cluster->shape_count; i++)
        if (is_container(binding, within, &cluster->shapes[i]))
            most = larger(most, amount_in(cluster, &cluster->shapes[i], type));
    inquiry->found = (Shortfall){within, type, needed, most};
    return needed > most;
}

/* Goes through the types in the order that the requests under `request` name them. */
static bool falls_short(Inquiry *inquiry, uint32_t request, uint64_t *seen)
{
    const Request *requests = inquiry->binding->requests;
    const uint64_t *counts = inquiry->counts;
    for (uint32_t child = first_wanted_child(requests, counts, request); child != JSLM_NONE;
         child = next_wanted_sibling(requests, counts, child)) {
        uint32_t type = requests[child].type;
        if (type != JSLM_NONE && !(*seen & type_bit(type))) {
            *seen |= type_bit(type);
            if (lacks(inquiry, type, jslm_need_within(inquiry->binding, counts, inquiry->found.within, type)))
                return true;
        }
        if (falls_short(inquiry, child, seen))
            return true;
    }
    return false;
}

static bool falls_short_within(Inquiry *inquiry, uint32_t request)
{
    const Precomputed *totals = inquiry->totals;
    inquiry->found.within = request;
    if (!totals)
        return falls_short(inquiry, request, &(uint64_t){0});
    const jslm_cluster *cluster = inquiry->binding->cluster;
    const Shape *example = example_for(inquiry->binding, request); /* which usually has enough */
    for (uint32_t i = 0; i < totals->type_count; i++) {
        uint64_t needed = precomputed_total(totals, request, i);
        uint32_t type = needed ? inquiry->binding->requests[word_at(totals->types, i)].type : JSLM_NONE;
        if (type != JSLM_NONE && !(example && amount_in(cluster, example, type) >= needed) &&
            lacks(inquiry, type, needed))
            return true;
    }
    return false;
}

/* A slot inside a host says nothing that the resource around it does not say better. */
static bool find_beneath(Inquiry *inquiry, uint32_t request, bool in_host)
{
    const jslm_binding *binding = inquiry->binding;
    const Request *requests = binding->requests;
    for (uint32_t child = first_wanted_child(requests, inquiry->counts, request); child != JSLM_NONE;
         child = next_wanted_sibling(requests, inquiry->counts, child)) {
        if (requests[child].first_child == JSLM_NONE)
            continue;
        uint32_t type = requests[child].type;
        bool inside = in_host || (type != JSLM_NONE && !binding->cluster->types[type].outside_hosts);
        bool bounded = type != JSLM_NONE || (requests[child].anchoring == ANCHOR_HOST && !in_host);
        if (find_beneath(inquiry, child, inside) || (bounded && falls_short_within(inquiry, child)))
            return true;
    }
    return false;
}

static bool job_falls_short(Inquiry *inquiry)
{
    return find_beneath(inquiry, inquiry->binding->job, false) ||
           falls_short_within(inquiry, inquiry->binding->job);
}

bool jslm_find_shortfall(const jslm_binding *binding, const uint64_t *counts, Shortfall *shortfall)
{
    Inquiry inquiry = {.binding = binding, .counts = counts};
    bool found = job_falls_short(&inquiry) || falls_short_within(&inquiry, binding->per_node);
    *shortfall = inquiry.found;
    return found;
}

/* What is asked per node rules nothing out, since a job may land on no node. */
bool jslm_is_hopeless(const jslm_binding *binding, const Precomputed *totals)
{
    return job_falls_short(&(Inquiry){.binding = binding, .counts = binding->least, .totals = totals});
}
