/* The search's memory: its picks, the marks that they leave, and the trail by which both are taken back. */
#include "runtime/match/search/search.h"

/* Untouched pages cost nothing, so these are generous. */
enum { SCRATCH_BASE = 4 << 20, SCRATCH_PER_VERTEX = 32, SCRATCH_PER_EDGE = 1024, SPARE_ENTRIES = 1024 };

static bool reserve_buffers(jslm_workspace *workspace, size_t entries)
{
    return buffer_reserve(&workspace->picks, entries * sizeof(Pick)) &&
           buffer_reserve(&workspace->trail, entries * 2 * sizeof(Change)) &&
           buffer_reserve(&workspace->allocation, entries * sizeof(Pick));
}

jslm_workspace *jslm_workspace_new(const jslm_cluster *cluster)
{
    jslm_workspace *workspace = malloc(sizeof *workspace);
    if (!workspace)
        return NULL;
    size_t scratch_size = SCRATCH_BASE + (size_t)cluster->vertex_count * SCRATCH_PER_VERTEX +
                          smaller(cluster->edge_count, 1 << 18) * SCRATCH_PER_EDGE;
    *workspace = (jslm_workspace){
        .cluster = cluster,
        .taken = new_array(words_for(cluster->position_count), sizeof(uint64_t)),
        .touched = new_array(words_for(cluster->position_count), sizeof(uint64_t)),
        .drawn = new_array(cluster->pool_positions, sizeof(uint64_t)),
        .entered = new_array(words_for(cluster->host_count), sizeof(uint64_t)),
        .counts = malloc((JSLM_MAX_REQUESTS + 2) * sizeof(uint64_t)),
        .granted = malloc((JSLM_MAX_REQUESTS + 2) * sizeof(uint64_t)),
        .notes = new_array(cluster->vertex_count, NOTE_SIZE),
        .scratch = malloc(scratch_size),
        .scratch_size = scratch_size,
        .latest_run = new_array(cluster->host_count, sizeof(uint32_t)),
    };
    if (workspace->taken && workspace->touched && workspace->drawn && workspace->entered &&
        workspace->counts && workspace->granted && workspace->scratch && workspace->notes &&
        workspace->latest_run && jslm_bitset_init(&workspace->listed_hosts, cluster->host_count) &&
        reserve_buffers(workspace, (size_t)cluster->vertex_count + SPARE_ENTRIES))
        return workspace;
    jslm_workspace_free(workspace);
    return NULL;
}

void jslm_workspace_free(jslm_workspace *workspace)
{
    if (!workspace)
        return;
    void *blocks[] = {workspace->notes,      workspace->taken,           workspace->touched,
                      workspace->drawn,      workspace->entered,         workspace->picks.data,
                      workspace->trail.data, workspace->counts,          workspace->granted,
                      workspace->scratch,    workspace->allocation.data, workspace->latest_run,
                      workspace->runs.data,  workspace->entries.data,    workspace->groups.data,
                      workspace->names.data, workspace->properties.data, workspace->text.data};
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++)
        free(blocks[i]);
    jslm_bitset_free(&workspace->listed_hosts);
    if (workspace->policy)
        workspace->policy_functions->free(workspace->policy);
    free(workspace);
}

void *jslm_scratch(Search *search, size_t count, size_t size)
{
    jslm_workspace *workspace = search->workspace;
    if (times(count, size) > workspace->scratch_size - search->scratch_used) {
        search->stopped = true;
        return NULL;
    }
    search->scratch_used += count * size;
    return workspace->scratch + search->scratch_used - count * size;
}

static void *push(Search *search, jslm_buffer *buffer, size_t size)
{
    void *item = buffer_push(buffer, size);
    if (!item)
        search->stopped = search->out_of_memory = true;
    return item;
}

void jslm_change(Search *search, uint64_t *word, uint64_t value)
{
    Change *entry = *word == value ? NULL : push(search, &search->workspace->trail, sizeof *entry);
    if (!entry)
        return;
    *entry = (Change){word, *word};
    *word = value;
}

void jslm_roll_back(Search *search, Checkpoint to)
{
    jslm_buffer *trail = &search->workspace->trail;
    for (; trail->length > to.trail; trail->length -= sizeof(Change)) {
        const Change *last = (const Change *)(trail->data + trail->length) - 1;
        *last->word = last->old;
    }
    search->workspace->picks.length = to.picks;
    search->hosts_entered = to.hosts_entered;
}

static void mark(Search *search, uint64_t *words, Range range)
{
    for (uint32_t first = range.first; first < range.end; first = next_word_start(first))
        jslm_change(search, &words[first / WORD_BITS],
                    words[first / WORD_BITS] | range_mask(first, range.end));
}

static void mark_taken(Search *search, Range range)
{
    mark(search, search->workspace->taken, range);
    mark(search, search->workspace->touched, range);
}

static inline void touch_upward(Search *search, uint32_t vertex)
{
    const Vertex *vertices = search->cluster->vertices;
    uint64_t *touched = search->workspace->touched;
    for (; vertex != ROOT && !has_bit(touched, vertices[vertex].position); vertex = vertices[vertex].parent)
        mark(search, touched, (Range){vertices[vertex].position, vertices[vertex].position + 1});
}

void jslm_reserve(Search *search, uint32_t vertex)
{
    uint32_t position = search->cluster->vertices[vertex].position;
    touch_upward(search, vertex);
    mark_taken(search, (Range){position, position + 1});
}

static void mark_pick(Search *search, Demand units, uint32_t vertex)
{
    const jslm_cluster *cluster = search->cluster;
    const Request *request = &search->requests[units.request];
    jslm_workspace *workspace = search->workspace;
    uint32_t position = cluster->vertices[vertex].position;
    if (!request->borrows)
        touch_upward(search, request->pool ? vertex : cluster->vertices[vertex].parent);
    if (request->pool) {
        jslm_change(search, &workspace->drawn[position], workspace->drawn[position] + units.count);
        if (jslm_units_at(search, units.request, vertex, 1) == 0)
            mark_taken(search, (Range){position, position + 1});
        return;
    }
    mark_taken(search, (Range){position, position + (uint32_t)units.count});
    for (uint32_t i = 0; request->exclusive && i < shape_of(cluster, vertex)->tally_count; i++)
        mark_taken(search, tally_range(cluster, vertex, i));
}

void jslm_pick(Search *search, Demand units, uint32_t vertex)
{
    const Request *request = &search->requests[units.request];
    Pick *pick = push(search, &search->workspace->picks, sizeof *pick);
    if (pick)
        *pick = (Pick){units.request, vertex, units.first, units.count};
    if (request->contested && request->kind == JSLM_RESOURCE)
        mark_pick(search, units, vertex);
}

bool jslm_enter_host(Search *search, uint32_t vertex, Demand *per_node)
{
    uint32_t host = search->cluster->vertices[vertex].host;
    if (!search->per_node || !shape_of(search->cluster, vertex)->is_host ||
        has_bit(search->workspace->entered, host))
        return false;
    mark(search, search->workspace->entered, (Range){host, host + 1});
    *per_node = (Demand){search->binding->per_node, search->hosts_entered++, 1};
    return true;
}
