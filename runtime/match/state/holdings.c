/* Allocations that no match made: a plain list of what is held, with no tree of requests. */
#include "runtime/match/state/allocation.h"

/* The requests of such an allocation. */
enum { EXCLUSIVE, SHARED, AMOUNTS, FLOWS, JOB, PER_NODE, REQUEST_COUNT };

static int by_request_then_vertex(const void *left, const void *right)
{
    const Pick *a = left, *b = right;
    return compare_keys((uint32_t[]){a->request, a->vertex}, (uint32_t[]){b->request, b->vertex}, 2);
}

static bool add_pick(const jslm_cluster *cluster, jslm_buffer *picks, uint32_t vertex, Hold hold,
                     uint64_t count)
{
    uint32_t request = hold == HOLD_EXCLUSIVE                   ? EXCLUSIVE
                       : hold == HOLD_SHARED                    ? SHARED
                       : owner_of(cluster, vertex) == JSLM_NONE ? AMOUNTS
                                                                : FLOWS;
    /* A timeline counts on it that whoever has a vertex whole is alone on its private pools. */
    if (request == FLOWS && is_private_pool(cluster, vertex) &&
        !add_pick(cluster, picks, owner_of(cluster, vertex), HOLD_SHARED, 1))
        return false;
    return buffer_append(picks, &(Pick){request, vertex, 0, count}, sizeof(Pick));
}

static void describe(jslm_allocation *allocation, Pick *picks)
{
    static const Hold holds[REQUEST_COUNT] = {HOLD_EXCLUSIVE, HOLD_SHARED, HOLD_AMOUNT, HOLD_AMOUNT};
    uint32_t next = 0;
    for (uint32_t i = 0; i < REQUEST_COUNT; i++) {
        Granted *request = &allocation->requests[i];
        *request = (Granted){.first_child = i == JOB ? EXCLUSIVE : JSLM_NONE,
                             .next_sibling = i == FLOWS || i == PER_NODE ? JSLM_NONE : i + 1,
                             .first_pick = next,
                             .hold = holds[i],
                             .flow = i == FLOWS};
        for (; next < allocation->pick_count && picks[next].request == i; next++, request->pick_count++) {
            picks[next].first = request->each;
            request->each = i == FLOWS ? 0 : plus(request->each, picks[next].count);
        }
        request->count = request->minimum = request->each;
    }
    allocation->requests[JOB].each = 1;
}

static bool repeats(const Pick *pick, const Pick *earlier)
{
    return pick->request <= SHARED && by_request_then_vertex(pick, earlier) == 0 &&
           pick->count == earlier->count;
}

/* A vertex that is named twice is held once. */
static void sort_picks(jslm_buffer *list)
{
    Pick *picks = (Pick *)list->data;
    size_t count = list->length / sizeof(Pick), kept = 0;
    if (count > 1)
        jslm_sort(picks, count, sizeof *picks, by_request_then_vertex);
    for (size_t i = 0; i < count; i++)
        if (kept == 0 || !repeats(&picks[i], &picks[kept - 1]))
            picks[kept++] = picks[i];
    list->length = kept * sizeof(Pick);
}

/* Frees the picks. */
static jslm_status assemble(const jslm_cluster *cluster, jslm_buffer *picks, bool complete,
                            jslm_allocation **allocation, jslm_error *error)
{
    sort_picks(picks);
    size_t size = sizeof(jslm_allocation) + REQUEST_COUNT * sizeof(Granted) + picks->length + 1;
    jslm_allocation *made = complete ? new_array(size, 1) : NULL;
    if (made) {
        *made = (jslm_allocation){.cluster = cluster,
                                  .size = size,
                                  .request_count = REQUEST_COUNT,
                                  .pick_count = (uint32_t)(picks->length / sizeof(Pick))};
        Pick *own = (Pick *)(made->requests + REQUEST_COUNT);
        describe(made, picks->length ? memcpy(own, picks->data, picks->length) : own);
    }
    jslm_buffer_free(picks);
    jslm_status status = made ? jslm_check_allocation(made, error) : out_of_memory(error);
    if (status == JSLM_OK)
        *allocation = made;
    else
        free(made);
    return status;
}

jslm_status jslm_allocation_make(const jslm_cluster *cluster, const jslm_holding *holdings, size_t count,
                                 jslm_allocation **allocation, jslm_error *error)
{
    if (count > JSLM_MAX_MEMBERS)
        return jslm_fail(error, JSLM_TOO_LARGE, "an allocation holds at most %u things", JSLM_MAX_MEMBERS);
    for (size_t i = 0; i < count; i++)
        if (holdings[i].vertex >= jslm_cluster_vertex_count(cluster))
            return jslm_fail(error, JSLM_INVALID, "the cluster has no vertex %u", holdings[i].vertex);
    jslm_buffer picks = {0};
    bool complete = true;
    for (const jslm_holding *holding = holdings; holding < holdings + count && complete; holding++) {
        uint32_t vertex = holding->vertex + 1;
        uint64_t amount = holding->amount ? holding->amount : shape_of(cluster, vertex)->amount;
        complete = is_pool(cluster, vertex)
                       ? add_pick(cluster, &picks, vertex, HOLD_AMOUNT, amount)
                       : add_pick(cluster, &picks, vertex, holding->shared ? HOLD_SHARED : HOLD_EXCLUSIVE, 1);
    }
    return assemble(cluster, &picks, complete, allocation, error);
}

static bool any_host_among(const jslm_cluster *cluster, Range hosts, const jslm_idset *ranks)
{
    while (hosts.first < hosts.end && !jslm_idset_contains(ranks, cluster->hosts[hosts.first].rank))
        hosts.first++;
    return hosts.first < hosts.end;
}

/* An exclusive vertex around one of the hosts is held part by part instead. */
static bool add_rest(const jslm_cluster *cluster, jslm_buffer *picks, Pick pick, Hold hold,
                     const jslm_idset *ranks)
{
    uint32_t owner = owner_of(cluster, pick.vertex);
    uint32_t host = cluster->vertices[owner == JSLM_NONE ? pick.vertex : owner].host;
    if (host != JSLM_NONE && jslm_idset_contains(ranks, cluster->hosts[host].rank))
        return true;
    if (hold != HOLD_EXCLUSIVE || !shape_of(cluster, pick.vertex)->holds_hosts || host != JSLM_NONE ||
        !any_host_among(cluster, jslm_hosts_under(cluster, pick.vertex), ranks))
        return add_pick(cluster, picks, pick.vertex, hold, pick.count);
    bool added = add_pick(cluster, picks, pick.vertex, HOLD_SHARED, 1);
    for (uint32_t child = pick.vertex + 1; added && child < cluster->vertices[pick.vertex].end;
         child = cluster->vertices[child].end)
        added = add_rest(cluster, picks, (Pick){.vertex = child, .count = 1}, hold, ranks);
    return added;
}

jslm_status jslm_allocation_without_ranks(const jslm_allocation *allocation, const jslm_idset *ranks,
                                          jslm_allocation **rest, jslm_error *error)
{
    const jslm_cluster *cluster = allocation->cluster;
    jslm_buffer picks = {0};
    bool complete = true;
    for (const Pick *pick = allocation_picks(allocation), *end = pick + allocation->pick_count;
         pick < end && complete; pick++) {
        const Granted *request = &allocation->requests[pick->request];
        /* A run of hosts is one of leaves, each with a rank of its own. */
        uint64_t parts = comes_in_runs(request) && shape_of(cluster, pick->vertex)->is_host ? pick->count : 1;
        for (uint32_t i = 0; holds_resources(request) && pick->count > 0 && i < parts && complete; i++)
            complete =
                add_rest(cluster, &picks, (Pick){.vertex = pick->vertex + i, .count = pick->count / parts},
                         request->hold, ranks);
    }
    return assemble(cluster, &picks, complete, rest, error);
}
