/* Making and walking an outline, and the outline of a whole cluster. */
#include "runtime/formats/model/outline.h"

#include <string.h>

#include "runtime/formats/model/graph.h"

typedef struct {
    uint32_t key[5]; /* the last is the item */
} SortKey;

jslm_vertex_info outline_vertex(const Outline *outline, uint32_t vertex)
{
    jslm_vertex_info info = {
        .type = "slot", .unit = "", .subsystem = CONTAINMENT, .size = 1, .host = JSLM_NONE};
    jslm_cluster_vertex(outline->cluster, vertex, &info);
    return info;
}

const char *outline_type(const Outline *outline, uint32_t item)
{
    return name_table_name(&outline->types, outline_item(outline, item)->type);
}

uint32_t outline_next(const Outline *outline, uint32_t item)
{
    if (outline_item(outline, item)->first_child != JSLM_NONE)
        return outline_item(outline, item)->first_child;
    while (item != OUTLINE_TOP && outline_item(outline, item)->next == JSLM_NONE)
        item = outline_item(outline, item)->parent;
    return outline_item(outline, item)->next;
}

uint32_t outline_holder(const Outline *outline, uint32_t item)
{
    do
        item = outline_item(outline, item)->parent;
    while (outline_item(outline, item)->slot);
    return item;
}

bool outline_open(Outline *outline, const jslm_cluster *cluster)
{
    *outline = (Outline){.cluster = cluster};
    if (outline_add(outline, OUTLINE_TOP, JSLM_NONE) == JSLM_NONE)
        return false;
    outline_item(outline, OUTLINE_TOP)->slot = false;
    return true;
}

uint32_t outline_add(Outline *outline, uint32_t parent, uint32_t vertex)
{
    jslm_vertex_info info = outline_vertex(outline, vertex);
    bool host = vertex != JSLM_NONE && info.host == vertex;
    OutlineItem item = {
        .vertex = vertex,
        .parent = parent,
        .first_child = JSLM_NONE,
        .next = JSLM_NONE,
        .type = name_table_add(&outline->types, info.type),
        .id = (uint32_t)info.id,
        .size = info.size,
        .unit = info.unit,
        .label = "",
        .slot = vertex == JSLM_NONE,
        .foreign = strcmp(info.subsystem, CONTAINMENT) != 0,
        .host = host,
        .listed = host && strcmp(info.type, "node") == 0,
    };
    return item.type != JSLM_NONE && RECORD_ADD(outline->items, item) ? outline_count(outline) - 1
                                                                      : JSLM_NONE;
}

bool outline_add_edge(Outline *outline, const char *subsystem, uint32_t from, uint32_t to)
{
    const OutlineItem *end = outline_item(outline, to);
    if (end->foreign && end->parent == from &&
        strcmp(outline_vertex(outline, end->vertex).subsystem, subsystem) == 0)
        return true;
    OutlineEdge edge = {subsystem, from, to};
    return RECORD_ADD(outline->edges, edge);
}

static int by_sort_key(const void *left, const void *right)
{
    return compare_keys(((const SortKey *)left)->key, ((const SortKey *)right)->key, 5);
}

/* Slots come first, in the order granted, and then vertices in the cluster's order. */
static void link_children(Outline *outline, SortKey *keys, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        const OutlineItem *item = outline_item(outline, i + 1);
        keys[i] = (SortKey){{item->slot ? 0 : item->vertex + 1, 0, 0, 0, i + 1}};
    }
    if (outline->is_allocation)
        qsort(keys, count, sizeof *keys, by_sort_key);
    for (uint32_t i = count; i-- > 0;) {
        OutlineItem *item = outline_item(outline, keys[i].key[4]),
                    *parent = outline_item(outline, item->parent);
        item->next = parent->first_child;
        parent->first_child = keys[i].key[4];
    }
}

static void number_twins(Outline *outline, SortKey *keys)
{
    uint32_t count = 0;
    for (uint32_t i = 1; i < outline_count(outline); i++) {
        const OutlineItem *item = outline_item(outline, i);
        uint32_t holder = outline_item(outline, outline_holder(outline, i))->vertex;
        if (!item->slot)
            keys[count++] = (SortKey){{holder, item->type, item->id, item->vertex, i}};
    }
    qsort(keys, count, sizeof *keys, by_sort_key);
    for (uint32_t i = 1; i < count; i++) {
        OutlineItem *earlier = outline_item(outline, keys[i - 1].key[4]),
                    *item = outline_item(outline, keys[i].key[4]);
        if (compare_keys(keys[i - 1].key, keys[i].key, 3) == 0)
            item->twin = earlier->twin + (item->vertex != earlier->vertex);
        if (item->vertex == earlier->vertex)
            item->merged = earlier->merged = true;
    }
}

bool outline_arrange(Outline *outline)
{
    SortKey *keys = malloc(outline_count(outline) * sizeof *keys);
    if (!keys)
        return false;
    link_children(outline, keys, outline_count(outline) - 1);
    number_twins(outline, keys);
    free(keys);
    for (uint32_t i = outline_next(outline, OUTLINE_TOP); i != JSLM_NONE; i = outline_next(outline, i)) {
        OutlineItem *item = outline_item(outline, i), *parent = outline_item(outline, item->parent);
        item->in_host = parent->host || parent->in_host;
        if (item->slot && item->next != JSLM_NONE && outline_item(outline, item->next)->slot)
            outline_item(outline, item->next)->id = item->id + 1;
    }
    return true;
}

static bool is_flow_pool(const Outline *outline, uint32_t vertex)
{
    return outline_item(outline, vertex + 1)->foreign && outline_vertex(outline, vertex).pool;
}

/* The item of a vertex is its number plus one. */
bool outline_cluster(Outline *outline, const jslm_cluster *cluster)
{
    if (!outline_open(outline, cluster))
        return false;
    for (uint32_t vertex = 0; vertex < jslm_cluster_vertex_count(cluster); vertex++) {
        uint32_t parent = outline_vertex(outline, vertex).parent;
        if (outline_add(outline, parent == JSLM_NONE ? OUTLINE_TOP : parent + 1, vertex) == JSLM_NONE)
            return false;
    }
    jslm_edge edge;
    for (uint32_t i = 0; jslm_cluster_edge(cluster, i, &edge); i++) {
        OutlineItem *end = outline_item(outline, edge.to + 1);
        if (end->parent == OUTLINE_TOP && is_flow_pool(outline, edge.to) &&
            !is_flow_pool(outline, edge.from) &&
            strcmp(outline_vertex(outline, edge.to).subsystem, edge.subsystem) == 0)
            end->parent = edge.from + 1;
        if (!outline_add_edge(outline, edge.subsystem, edge.from + 1, edge.to + 1))
            return false;
    }
    return outline_arrange(outline);
}

void outline_free(Outline *outline)
{
    jslm_buffer_free(&outline->items);
    jslm_buffer_free(&outline->edges);
    name_table_free(&outline->types);
}
