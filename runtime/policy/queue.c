/*
 * Hands out a request's sites, cheapest first, from a binary heap. Across the whole cluster the heap is
 * filled a batch of hosts at a time, and only while a batch could hold something cheaper than it has.
 */
#include "runtime/policy/policy.h"

Queue jslm_queue_open(Search *search, uint32_t request, size_t room)
{
    return (Queue){.search = search, .request = request, .heap = jslm_scratch(search, room, sizeof(Ranked))};
}

void jslm_queue_add(Queue *queue, uint32_t vertex, uint32_t site)
{
    if (queue->search->stopped)
        return;
    Ranked added = {jslm_cost(queue->search, queue->request, vertex), vertex, site};
    size_t hole = queue->count++;
    for (; hole > 0 && goes_before(added, queue->heap[(hole - 1) / 2]); hole = (hole - 1) / 2)
        queue->heap[hole] = queue->heap[(hole - 1) / 2];
    queue->heap[hole] = added;
}

static Ranked take_cheapest(Queue *queue)
{
    Ranked *heap = queue->heap;
    Ranked cheapest = heap[0];
    Ranked moved = heap[--queue->count];
    size_t hole = 0;
    for (size_t child = 1; child < queue->count; hole = child, child = 2 * hole + 1) {
        child += child + 1 < queue->count && goes_before(heap[child + 1], heap[child]);
        if (!goes_before(heap[child], moved))
            break;
        heap[hole] = heap[child];
    }
    heap[hole] = moved;
    return cheapest;
}

/* Adds the sites among these vertices. With `growing`, the heap has no room yet and tops the scratch stack.
 */
static void add_sites(Queue *queue, Range vertices, bool growing)
{
    Search *search = queue->search;
    const jslm_cluster *cluster = search->cluster;
    uint32_t request = queue->request;
    bool innermost = search->requests[request].first_child == JSLM_NONE;
    for (uint32_t site, from = vertices.first;
         from < vertices.end &&
         (site = jslm_next_site(search, request, queue->scope, from)) < vertices.end;) {
        from = innermost ? jslm_after_site(search, request, site, 1)
                         : jslm_skip_hopeless(search, request, queue->scope, site);
        if (from > cluster->vertices[site].end)
            continue; /* it has none left of something that the request holds */
        uint32_t vertex = site;
        if (in_host(search, site) && !in_host(search, queue->scope)) {
            vertex = cluster->hosts[cluster->vertices[site].host].vertex;
            from = cluster->vertices[vertex].end;
        }
        if (growing && !jslm_scratch(search, 1, sizeof(Ranked)))
            return;
        jslm_queue_add(queue, vertex, site);
    }
}

/* Whether any host of a batch is open; with `used`, open but not idle. */
static bool has_host(const Search *search, const Batch *batch, bool used)
{
    const Availability *available = search->available;
    for (Range range = batch->positions; range.first < range.end;
         range.first = next_word_start(range.first)) {
        uint32_t word = range.first / WORD_BITS;
        uint64_t idle = used ? available->idle.levels[0][word] : 0;
        if (available->open.levels[0][word] & ~idle & range_mask(range.first, range.end))
            return true;
    }
    return false;
}

/* Under best fit a host gets cheaper as it fills, so a batch with one in use cannot wait for its turn. */
static bool is_urgent(const Search *search, const Batch *batch)
{
    return search->policy->kind == JSLM_BEST_FIT && has_host(search, batch, true);
}

static bool has_any(const jslm_cluster *cluster, const Batch *batch, uint32_t type, const Bitset *set)
{
    for (uint32_t position = batch->positions.first; position < batch->positions.end; position++) {
        uint32_t host = cluster->vertex_at[position];
        Range range = range_beneath(cluster, host, type);
        if ((shape_of(cluster, host)->type == type && bitset_has(set, position)) ||
            (range.end && jslm_bitset_next(set, range.first) < range.end))
            return true;
    }
    return false;
}

/* How many of the best batches have none left of something that a request needs in each host. */
static uint32_t count_spent(const Search *search, uint32_t request)
{
    const Policy *policy = search->policy;
    const Request *asked = &search->requests[request];
    uint32_t most = 0;
    if (asked->kind == JSLM_EDGE)
        return 0;
    if (asked->type != JSLM_NONE && search->cluster->types[asked->type].meets_hosts) {
        Spent *spent = &policy->spent[asked->type];
        uint32_t *count = asked->exclusive ? &spent->to_own : &spent->to_share;
        const Bitset *set = asked->exclusive ? &search->available->idle : &search->available->open;
        while (*count < policy->batch_count &&
               !has_any(search->cluster, &policy->batches[*count], asked->type, set))
            ++*count;
        most = *count;
    }
    for (uint32_t child = first_child(search, request); child != JSLM_NONE;
         child = next_sibling(search, child))
        most = (uint32_t)larger(most, count_spent(search, child));
    return most;
}

/* Whether the choice is among all the cluster's hosts, and nothing else. */
static bool is_among_all_hosts(const Search *search, uint32_t request, uint32_t scope)
{
    const jslm_cluster *cluster = search->cluster;
    const Request *asked = &search->requests[request];
    if (in_host(search, scope) || cluster->host_count == 0 || cluster->hosts[0].vertex < scope ||
        cluster->hosts[cluster->host_count - 1].vertex >= cluster->vertices[scope].end)
        return false;
    if (asked->kind != JSLM_RESOURCE)
        return anchoring_of(search, request) == ANCHOR_HOST;
    return asked->type != JSLM_NONE && !cluster->types[asked->type].outside_hosts;
}

Queue jslm_queue_sites(Search *search, uint32_t request, uint32_t scope)
{
    const Policy *policy = search->policy;
    bool batched = policy->batches && is_among_all_hosts(search, request, scope);
    Queue queue = jslm_queue_open(search, request, batched ? search->cluster->host_count : 0);
    queue.scope = scope;
    if (!batched) {
        add_sites(&queue, (Range){scope + 1, search->cluster->vertices[scope].end}, true);
        return queue;
    }
    queue.batch = policy->batches + count_spent(search, request);
    queue.batches_end = policy->batches + policy->batch_count;
    for (const Batch *batch = queue.batch; policy->kind == JSLM_BEST_FIT && batch < queue.batches_end;
         batch++)
        if (is_urgent(search, batch))
            add_sites(&queue, batch->vertices, false);
    return queue;
}

Queue jslm_queue_domains(Search *search, uint32_t request, uint32_t anchor, uint32_t type)
{
    Range range = range_beneath(search->cluster, anchor, type);
    Queue queue = jslm_queue_open(search, request, range.end - range.first);
    for (; range.first < range.end; range.first++)
        jslm_queue_add(&queue, search->cluster->vertex_at[range.first],
                       search->cluster->vertex_at[range.first]);
    return queue;
}

bool jslm_queue_next(Queue *queue, Ranked *next)
{
    const Search *search = queue->search;
    for (; queue->batch != queue->batches_end &&
           (queue->count == 0 || goes_before(queue->batch->best, queue->heap[0]));
         queue->batch++)
        if (has_host(search, queue->batch, false) && !is_urgent(search, queue->batch))
            add_sites(queue, queue->batch->vertices, false);
    if (queue->count == 0 || search->stopped)
        return false;
    *next = take_cheapest(queue);
    return true;
}
