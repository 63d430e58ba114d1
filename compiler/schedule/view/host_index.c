#include "compiler/schedule/view/host_index.h"

static uint32_t kind_of(Arena *arena, HostIndex *index, uint32_t vertex, const jslm_vertex_info *info,
                        const char *unit)
{
    if (info->host == vertex)
        return KIND_HOST;
    /* What flows, such as power, does not come with its host. */
    if (info->host == JSLM_NONE || !same_text(info->subsystem, "containment"))
        return KIND_NONE;
    for (uint32_t kind = KIND_CORE; kind < index->kinds.count; kind++)
        if (same_text(index->kinds.items[kind].type, info->type))
            return kind;
    if (!info->pool && info->end > vertex + 1)
        return KIND_NONE;
    PUSH(arena, index->kinds, (Kind){info->type, unit});
    return index->kinds.count - 1;
}

/* Its parent and its host have their places already. */
static void place_vertex(Arena *arena, HostIndex *index, const jslm_cluster *cluster, uint32_t vertex)
{
    jslm_vertex_info info = vertex_info(cluster, vertex);
    VertexPlace *place = &index->places[vertex];
    const char *unit = "";
    place->host = info.host == JSLM_NONE ? JSLM_NONE : index->places[info.host].host;
    place->end = info.end;
    place->size = jslm_cluster_amount(cluster, vertex, &unit);
    place->kind = kind_of(arena, index, vertex, &info, unit);
    place->pool = info.pool;
    place->down = info.down || (info.parent != JSLM_NONE && index->places[info.parent].down);
    if (place->kind == KIND_HOST)
        index->hosts.items[place->host] = (Host){.name = info.name, .down = place->down};
}

static void add_stock(HostIndex *index, VertexPlace *place)
{
    if (place->kind == KIND_NONE)
        return;
    Host *host = &index->hosts.items[place->host];
    place->offset = host->stock[place->kind];
    host->stock[place->kind] += place->size;
    host->usable[place->kind] += place->down ? 0 : place->size;
}

HostIndex host_index_of(Arena *arena, const jslm_cluster *cluster)
{
    static const char *const first_kinds[] = {[KIND_HOST] = "node", [KIND_CORE] = "core", [KIND_GPU] = "gpu"};
    uint32_t vertex_count = jslm_cluster_vertex_count(cluster);
    HostIndex index = {.places = arena_alloc(arena, vertex_count * sizeof(VertexPlace))};
    for (uint32_t kind = 0; kind <= KIND_GPU; kind++)
        PUSH(arena, index.kinds, (Kind){first_kinds[kind], ""});
    for (uint32_t host = 0; host < jslm_cluster_host_count(cluster); host++) {
        index.places[jslm_cluster_host(cluster, host)].host = host;
        PUSH(arena, index.hosts, (Host){0});
    }
    for (uint32_t vertex = 0; vertex < vertex_count; vertex++)
        place_vertex(arena, &index, cluster, vertex);
    EACH (host, index.hosts) {
        host->stock = arena_alloc(arena, index.kinds.count * sizeof(uint64_t));
        host->usable = arena_alloc(arena, index.kinds.count * sizeof(uint64_t));
    }
    for (uint32_t vertex = 0; vertex < vertex_count; vertex++)
        add_stock(&index, &index.places[vertex]);
    return index;
}
