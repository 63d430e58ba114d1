/*
 * RFC 40: the graph says how things are arranged, and "execution" which hosts there are. A nested instance
 * ranks its hosts anew but cannot touch the graph, so the two are paired by name before they are paired by
 * rank.
 */

#include "runtime/formats/model/graph.h"
#include "runtime/formats/rv1/parts.h"

enum { LEFT_OUT = JSLM_NONE - 1 };

typedef struct {
    const jslm_cluster *graph;
    Inventory *inventory;
    uint32_t *host_of; /* by vertex: the index in the inventory, or JSLM_NONE */
    uint32_t *copy_of; /* by vertex: its number in the assembly, or LEFT_OUT */
    bool *paired;      /* by host of the inventory */
} Overlay;

static uint32_t *new_numbers(size_t count)
{
    uint32_t *numbers = malloc((count + 1) * sizeof *numbers);
    return numbers ? memset(numbers, 0xff, (count + 1) * sizeof *numbers) : NULL;
}

static bool graph_host(const Overlay *overlay, uint32_t index, jslm_vertex_info *info)
{
    return jslm_cluster_vertex(overlay->graph, jslm_cluster_host(overlay->graph, index), info);
}

static void pair(Overlay *overlay, uint32_t vertex, uint32_t host)
{
    overlay->host_of[vertex] = host;
    overlay->paired[host] = true;
}

/* Hosts that share a name, as in a test instance, pair up in order of rank. */
static bool pair_by_name(Overlay *overlay)
{
    const Inventory *inventory = overlay->inventory;
    uint32_t *first = new_numbers(inventory->names.count),
             *next = new_numbers(inventory_host_count(inventory));
    bool ok = first && next;
    for (uint32_t host = inventory_host_count(inventory); ok && host-- > 0;) {
        next[host] = first[inventory_host(inventory, host)->name];
        first[inventory_host(inventory, host)->name] = host;
    }
    jslm_vertex_info info;
    for (uint32_t i = 0; ok && graph_host(overlay, i, &info); i++) {
        uint32_t name = name_table_find(&inventory->names, info.name);
        if (name != JSLM_NONE && first[name] != JSLM_NONE) {
            pair(overlay, info.host, first[name]);
            first[name] = next[first[name]];
        }
    }
    free(first);
    free(next);
    return ok;
}

static void pair_by_rank(Overlay *overlay)
{
    const Inventory *inventory = overlay->inventory;
    jslm_vertex_info info;
    for (uint32_t i = 0; graph_host(overlay, i, &info); i++) {
        uint32_t host = inventory_from_rank(inventory, (uint32_t)info.rank);
        if (overlay->host_of[info.host] == JSLM_NONE && host < inventory_host_count(inventory) &&
            inventory_host(inventory, host)->rank == info.rank && !overlay->paired[host])
            pair(overlay, info.host, host);
    }
}

static bool is_left_out(const Overlay *overlay, const jslm_vertex_info *host)
{
    uint32_t index = overlay->host_of[host->host];
    return index == JSLM_NONE ? strcmp(host->type, "node") == 0
                              : inventory_host(overlay->inventory, index)->left_out;
}

/* A node that "execution" lacks is not part of this R; nor is what it holds, or a pool that hangs on that. */
static void leave_out_unpaired(Overlay *overlay)
{
    jslm_vertex_info info;
    for (uint32_t i = 0; graph_host(overlay, i, &info); i++)
        if (is_left_out(overlay, &info))
            for (uint32_t vertex = info.host; vertex < info.end; vertex++)
                overlay->copy_of[vertex] = LEFT_OUT;
    jslm_edge edge;
    for (uint32_t i = 0; jslm_cluster_edge(overlay->graph, i, &edge); i++)
        if (overlay->copy_of[edge.from] == LEFT_OUT && jslm_cluster_vertex(overlay->graph, edge.to, &info) &&
            info.pool && strcmp(info.subsystem, CONTAINMENT) != 0)
            overlay->copy_of[edge.to] = LEFT_OUT;
}

static void copy_vertex(Overlay *overlay, uint32_t vertex, const jslm_vertex_info *info)
{
    Assembly *assembly = &overlay->inventory->assembly;
    uint32_t index = overlay->host_of[vertex];
    InventoryHost *host = index == JSLM_NONE ? NULL : inventory_host(overlay->inventory, index);
    jslm_vertex copy = {.type = info->type,
                        .name = host ? name_table_name(&overlay->inventory->names, host->name) : info->name,
                        .id = info->id,
                        .rank = host ? (int64_t)host->rank : -1,
                        .size = info->size,
                        .unit = info->unit,
                        .subsystem = info->subsystem,
                        .down = info->down};
    uint32_t parent = info->parent == JSLM_NONE ? JSLM_NONE : overlay->copy_of[info->parent];
    uint32_t number = overlay->copy_of[vertex] = assembly_add(assembly, parent, copy);
    jslm_attribute attribute;
    for (uint32_t i = 0; i < info->attribute_count; i++)
        if (jslm_cluster_attribute(overlay->graph, vertex, i, &attribute))
            assembly_set_attribute(assembly, number, attribute.key, attribute.value);
    if (host)
        host->vertex = number;
    /* Fluxion's shorthand leaves out what a whole node holds. */
    if (host && info->end == vertex + 1)
        inventory_assemble_holdings(overlay->inventory, host);
}

/* Hosts that the graph lacks go under its root if that is a cluster, and else at the top. */
static void copy_graph(Overlay *overlay)
{
    jslm_vertex_info info;
    for (uint32_t vertex = 0; jslm_cluster_vertex(overlay->graph, vertex, &info); vertex++)
        if (overlay->copy_of[vertex] != LEFT_OUT)
            copy_vertex(overlay, vertex, &info);
    jslm_edge edge;
    for (uint32_t i = 0; jslm_cluster_edge(overlay->graph, i, &edge); i++) {
        jslm_edge copy = {edge.subsystem, overlay->copy_of[edge.from], overlay->copy_of[edge.to]};
        if (copy.from != LEFT_OUT && copy.to != LEFT_OUT)
            assembly_link(&overlay->inventory->assembly, copy);
    }
    jslm_cluster_vertex(overlay->graph, 0, &info);
    bool has_root =
        strcmp(info.type, "cluster") == 0 && info.host == JSLM_NONE && overlay->copy_of[0] != LEFT_OUT;
    inventory_assemble_rest(overlay->inventory, has_root ? overlay->copy_of[0] : JSLM_NONE);
}

static void copy_queues(const Overlay *overlay)
{
    Inventory *inventory = overlay->inventory;
    bool *is_member = calloc(inventory_host_count(inventory) + 1, sizeof(bool));
    if (!is_member) {
        cluster_fail_memory(inventory->error);
        return;
    }
    jslm_queue queue;
    jslm_vertex_info info;
    for (uint32_t i = 0; jslm_cluster_queue(overlay->graph, i, &queue); i++) {
        for (uint32_t k = 0; graph_host(overlay, k, &info); k++)
            if (overlay->host_of[info.host] != JSLM_NONE)
                is_member[overlay->host_of[info.host]] = jslm_cluster_queue_has(overlay->graph, i, info.host);
        if (queue.hosts || queue.ranks)
            inventory_assemble_queue(inventory, queue, is_member);
        else
            assembly_add_queue(&inventory->assembly, queue);
    }
    free(is_member);
}

void rv1_assemble_graph(const jslm_cluster *graph, Inventory *inventory, bool with_queues)
{
    Overlay overlay = {.graph = graph,
                       .inventory = inventory,
                       .host_of = new_numbers(jslm_cluster_vertex_count(graph)),
                       .copy_of = new_numbers(jslm_cluster_vertex_count(graph)),
                       .paired = calloc(inventory_host_count(inventory) + 1, sizeof(bool))};
    if (overlay.host_of && overlay.copy_of && overlay.paired && pair_by_name(&overlay)) {
        pair_by_rank(&overlay);
        leave_out_unpaired(&overlay);
        copy_graph(&overlay);
        if (with_queues)
            copy_queues(&overlay);
    } else {
        cluster_fail_memory(inventory->error);
    }
    free(overlay.host_of);
    free(overlay.copy_of);
    free(overlay.paired);
}
