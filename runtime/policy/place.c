/* The steps of the core's search that a policy takes in another order. */
#include "runtime/policy/policy.h"

bool jslm_fill_by_domains(Search *search, Demand slots, uint32_t anchor)
{
    Checkpoint before = checkpoint(search);
    const Demand all = slots;
    uint32_t type = jslm_next_domain_type(search, all, anchor, JSLM_NONE);
    if (type == JSLM_NONE)
        return false;
    for (; type != JSLM_NONE && slots.count > 0; type = jslm_next_domain_type(search, all, anchor, type)) {
        size_t used = search->scratch_used;
        Queue queue = jslm_queue_domains(search, slots.request, anchor, type);
        for (Ranked next; slots.count > 0 && jslm_queue_next(&queue, &next);)
            jslm_take_from_socket(search, &slots, next.vertex, anchor);
        search->scratch_used = used;
    }
    if (slots.count == 0 || jslm_fill(search, slots, anchor))
        return true;
    jslm_roll_back(search, before);
    return false;
}

/* Takes from one entry of a queue: a host, or a site without the run that it starts. */
static uint64_t take_ranked(Search *search, Demand demand, Ranked ranked)
{
    const Request *request = &search->requests[demand.request];
    uint32_t site = ranked.site;
    if (ranked.vertex == site && request->kind == JSLM_RESOURCE) {
        uint32_t parent = search->cluster->vertices[site].parent;
        if (request->nests && jslm_next_site(search, demand.request, parent, site) != site)
            return 0; /* an earlier pick lies in it or around it */
        demand.count = request->pool ? demand.count : 1;
    }
    return jslm_take_from_host(search, demand, ranked.vertex, site);
}

uint64_t jslm_take_by_policy(Search *search, Demand demand, uint32_t scope)
{
    uint64_t wanted = demand.count;
    size_t used = search->scratch_used;
    Queue queue = jslm_queue_sites(search, demand.request, scope);
    for (Ranked next; demand.count > 0 && jslm_queue_next(&queue, &next);)
        split_off(&demand, take_ranked(search, demand, next));
    search->scratch_used = used;
    return wanted - demand.count;
}

void jslm_sort_by_policy(Search *search, uint32_t request, uint32_t *first, size_t count, size_t stride)
{
    size_t used = search->scratch_used;
    Queue queue = jslm_queue_open(search, request, count);
    for (size_t i = 0; i < count; i++)
        jslm_queue_add(&queue, first[i * stride], first[i * stride]);
    Ranked next;
    for (size_t i = 0; jslm_queue_next(&queue, &next); i++)
        first[i * stride] = next.vertex;
    search->scratch_used = used;
}
