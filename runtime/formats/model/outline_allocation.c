/*
 * The outline of an allocation. Grants skip levels and lie where the request put them, so each is given the
 * vertices above it, and a slot is put under the lowest vertex that holds all it has. A vertex that lies
 * between several slots and what they hold gets an item in each.
 */
#include <stdio.h>

#include "runtime/formats/model/outline.h"

typedef struct {
    jslm_grant grant;
    uint32_t slot;         /* the grant of the slot it lies in, or JSLM_NONE */
    uint32_t anchor, item; /* of a slot: the vertex it is put under, and its item */
    uint64_t turn;         /* how many of its request came before it under the same parent */
    bool anchored;
} Granted;

typedef struct {
    Outline *outline;
    const jslm_allocation *allocation;
    jslm_buffer grants;
    /* These two map a pair of numbers to a number. */
    NameTable children; /* the item of a vertex under an item; under JSLM_NONE, its first item anywhere */
    NameTable drawn;    /* by pool */
    uint64_t spare;     /* stands in for a value when memory runs out */
    bool failed;
} Tracer;

/* The value, which starts as 0. It lasts until the map is used again. */
static uint64_t *value_at(Tracer *tracer, NameTable *map, uint32_t first, uint32_t second)
{
    char key[24];
    snprintf(key, sizeof key, "%x %x", first, second);
    uint64_t *value = tracer->failed ? NULL : name_table_value(map, key, sizeof *value);
    tracer->spare = 0;
    tracer->failed = !value;
    return value ? value : &tracer->spare;
}

static Granted *granted_at(const Tracer *tracer, uint32_t index)
{
    return RECORDS(tracer->grants, Granted) + index;
}

/* JSLM_NONE stands for the whole cluster. */
static bool lies_at_or_under(const Tracer *tracer, uint32_t vertex, uint32_t above)
{
    return above == JSLM_NONE || (vertex >= above && vertex < outline_vertex(tracer->outline, above).end);
}

static uint32_t parent_of(const Tracer *tracer, uint32_t vertex)
{
    return outline_vertex(tracer->outline, vertex).parent;
}

/* ---- Slots -------------------------------------------------------------------------------------------- */

static void raise_anchors(Tracer *tracer, uint32_t slot, uint32_t vertex)
{
    uint32_t parent = parent_of(tracer, vertex);
    for (; slot != JSLM_NONE; slot = granted_at(tracer, slot)->slot) {
        Granted *granted = granted_at(tracer, slot);
        if (!lies_at_or_under(tracer, parent, granted->grant.vertex))
            continue;
        if (!granted->anchored)
            granted->anchor = parent;
        granted->anchored = true;
        while (!lies_at_or_under(tracer, parent, granted->anchor))
            granted->anchor = parent_of(tracer, granted->anchor);
    }
}

static bool read_grants(Tracer *tracer)
{
    uint32_t latest[JSLM_MAX_DEPTH + 1]; /* at each depth */
    uint32_t open_depths = 0;
    Granted next = {0};
    for (jslm_cursor cursor = {0}; jslm_allocation_next(tracer->allocation, &cursor, &next.grant);) {
        uint32_t depth = next.grant.depth;
        next.slot = JSLM_NONE;
        if (depth > 0 && depth <= open_depths)
            next.slot = granted_at(tracer, latest[depth - 1])->grant.slot
                            ? latest[depth - 1]
                            : granted_at(tracer, latest[depth - 1])->slot;
        const Granted *before = depth < open_depths ? granted_at(tracer, latest[depth]) : NULL;
        next.turn = before && before->grant.request == next.grant.request ? before->turn + 1 : 0;
        next.anchor = next.grant.vertex;
        latest[depth] = RECORD_COUNT(tracer->grants, Granted);
        open_depths = depth + 1;
        if (!RECORD_ADD(tracer->grants, next))
            return false;
        if (!next.grant.slot)
            raise_anchors(tracer, next.slot, next.grant.vertex);
    }
    return true;
}

/* ---- Items -------------------------------------------------------------------------------------------- */

/* After a failure, these give the top, which takes any change harmlessly. */
static uint32_t add_item(Tracer *tracer, uint32_t parent, uint32_t vertex)
{
    uint32_t item = outline_add(tracer->outline, parent, vertex);
    tracer->failed |= item == JSLM_NONE;
    return tracer->failed ? OUTLINE_TOP : item;
}

static uint32_t child_item(Tracer *tracer, uint32_t parent, uint32_t vertex)
{
    uint64_t *known = value_at(tracer, &tracer->children, parent, vertex);
    if (*known)
        return (uint32_t)*known;
    uint32_t item = add_item(tracer, parent, vertex);
    *known = item;
    uint64_t *first = value_at(tracer, &tracer->children, JSLM_NONE, vertex);
    *first = *first ? *first : item;
    return item;
}

/* The item of a vertex, as seen from within a slot or from none. */
static uint32_t place(Tracer *tracer, uint32_t vertex, uint32_t slot)
{
    while (slot != JSLM_NONE && !lies_at_or_under(tracer, vertex, granted_at(tracer, slot)->anchor))
        slot = granted_at(tracer, slot)->slot;
    if (slot != JSLM_NONE && vertex == granted_at(tracer, slot)->anchor)
        return granted_at(tracer, slot)->item;
    if (vertex == JSLM_NONE)
        return OUTLINE_TOP;
    return child_item(tracer, place(tracer, parent_of(tracer, vertex), slot), vertex);
}

/* Like place, but never a slot that is put under the vertex. */
static uint32_t place_vertex(Tracer *tracer, uint32_t vertex, uint32_t slot)
{
    return child_item(tracer, place(tracer, parent_of(tracer, vertex), slot), vertex);
}

static uint32_t existing_item(Tracer *tracer, uint32_t vertex)
{
    return (uint32_t)*value_at(tracer, &tracer->children, JSLM_NONE, vertex);
}

static uint32_t any_item(Tracer *tracer, uint32_t vertex)
{
    if (vertex == JSLM_NONE)
        return OUTLINE_TOP;
    uint32_t item = existing_item(tracer, vertex);
    return item ? item : child_item(tracer, any_item(tracer, parent_of(tracer, vertex)), vertex);
}

static void draw(Tracer *tracer, uint32_t index, uint64_t amount)
{
    OutlineItem *item = outline_item(tracer->outline, index);
    uint64_t *in_item = value_at(tracer, &tracer->drawn, index, item->vertex);
    item->size = *in_item += amount;
    jslm_cluster_amount(tracer->outline->cluster, item->vertex, &item->unit);
    *value_at(tracer, &tracer->drawn, JSLM_NONE, item->vertex) += amount;
}

static void add_slot(Tracer *tracer, Granted *granted)
{
    granted->item = add_item(tracer, place(tracer, granted->anchor, granted->slot), JSLM_NONE);
    OutlineItem *item = outline_item(tracer->outline, granted->item);
    item->label = granted->grant.label;
    item->ranged = jslm_allocation_was_range(tracer->allocation, granted->grant.request);
    item->required = item->ranged && granted->turn < granted->grant.minimum;
}

static void add_resource(Tracer *tracer, const Granted *granted)
{
    uint32_t vertex = granted->grant.vertex, item = place_vertex(tracer, vertex, granted->slot);
    jslm_vertex_info info = outline_vertex(tracer->outline, vertex);
    if (info.pool)
        draw(tracer, item, granted->grant.amount);
    else if (granted->grant.exclusive && info.end > vertex + 1)
        outline_item(tracer->outline, item)->exclusive = true;
}

/* Adds what an exclusive vertex holds and no request took. */
static void add_remainder(Tracer *tracer, const Granted *granted)
{
    uint32_t end = outline_vertex(tracer->outline, granted->grant.vertex).end;
    for (uint32_t vertex = granted->grant.vertex + 1; vertex < end; vertex++) {
        if (!outline_vertex(tracer->outline, vertex).pool) {
            if (!existing_item(tracer, vertex))
                place_vertex(tracer, vertex, granted->slot);
            continue;
        }
        const char *unit;
        uint64_t whole = jslm_cluster_amount(tracer->outline->cluster, vertex, &unit);
        uint64_t drawn = *value_at(tracer, &tracer->drawn, JSLM_NONE, vertex);
        if (drawn < whole)
            draw(tracer, place_vertex(tracer, vertex, granted->slot), whole - drawn);
    }
}

static void add_grants(Tracer *tracer)
{
    uint32_t count = RECORD_COUNT(tracer->grants, Granted);
    for (uint32_t i = 0; i < count; i++) {
        if (granted_at(tracer, i)->grant.slot)
            add_slot(tracer, granted_at(tracer, i));
        else
            add_resource(tracer, granted_at(tracer, i));
    }
    for (uint32_t i = count; i-- > 0;)
        if (granted_at(tracer, i)->grant.exclusive)
            add_remainder(tracer, granted_at(tracer, i));
}

/* ---- Other subsystems --------------------------------------------------------------------------------- */

static void add_edge(Tracer *tracer, const char *subsystem, uint32_t from, uint32_t to)
{
    uint32_t from_item = any_item(tracer, from), to_item = any_item(tracer, to);
    tracer->failed = tracer->failed || !outline_add_edge(tracer->outline, subsystem, from_item, to_item);
}

/* The edges along which flows were drawn. */
static void add_supply_paths(Tracer *tracer, const NameTable *flows)
{
    jslm_edge edge;
    for (uint32_t i = 0; flows->count > 0 && jslm_cluster_edge(tracer->outline->cluster, i, &edge); i++)
        if (name_table_find(flows, edge.subsystem) != JSLM_NONE && existing_item(tracer, edge.to) &&
            existing_item(tracer, edge.from))
            add_edge(tracer, edge.subsystem, edge.from, edge.to);
}

static void add_links_and_debits(Tracer *tracer)
{
    NameTable flows = {0};
    jslm_debit debit;
    for (jslm_cursor cursor = {0}; jslm_allocation_next_debit(tracer->allocation, &cursor, &debit);) {
        uint32_t item = existing_item(tracer, debit.pool);
        draw(tracer, item ? item : child_item(tracer, any_item(tracer, debit.owner), debit.pool),
             debit.amount);
        tracer->failed |= name_table_add(&flows, debit.subsystem) == JSLM_NONE;
    }
    jslm_link link;
    for (jslm_cursor cursor = {0}; jslm_allocation_next_link(tracer->allocation, &cursor, &link);)
        if (link.from != link.to)
            add_edge(tracer, link.subsystem, link.from, link.to);
    add_supply_paths(tracer, &flows);
    name_table_free(&flows);
}

bool outline_allocation(Outline *outline, const jslm_cluster *cluster, const jslm_allocation *allocation)
{
    Tracer tracer = {.outline = outline, .allocation = allocation};
    bool ok = outline_open(outline, cluster) && read_grants(&tracer);
    outline->is_allocation = true;
    if (ok) {
        add_grants(&tracer);
        add_links_and_debits(&tracer);
    }
    jslm_buffer_free(&tracer.grants);
    name_table_free(&tracer.children);
    name_table_free(&tracer.drawn);
    return ok && !tracer.failed && outline_arrange(outline);
}
