/* The edges of a cluster block outside containment. Each leads from a supplier to what it supplies. */
#include <stdlib.h>
#include <string.h>

#include "compiler/lower/expansion.h"
#include "runtime/formats/model/cycle.h"
#include "runtime/util/bisect.h"

static uint32_t number_subsystem(Expansion *expansion, const char *name)
{
    for (uint32_t i = 0; i < expansion->subsystems.count; i++)
        if (same_text(expansion->subsystems.items[i], name))
            return i;
    PUSH(&expansion->arena, expansion->subsystems, name);
    return expansion->subsystems.count - 1;
}

void expansion_add_edge(Expansion *expansion, const char *subsystem, uint32_t from, uint32_t to, Span span)
{
    jslm_error error;
    jslm_status status = jslm_builder_add_edge(expansion->builder, subsystem, from, to, &error);
    if (!expansion_check(expansion, status, &error, span) || !subsystem)
        return;
    Arc arc = {.key = {number_subsystem(expansion, subsystem), from, to}};
    must_have_memory(jslm_buffer_append(&expansion->arcs, (const char *)&arc, sizeof arc) == JSLM_OK);
}

bool is_flow_pool(const Part *part)
{
    return part->type && part->type->is_pool && part->type->subsystem && part->type->subsystem->is_flow;
}

static const char *attribute_of(Arena *arena, const Made *made, const char *key)
{
    EACH (mark, made->part->marks)
        if (!mark->of_hosts && same_text(mark->key, key))
            return mark->value;
    if (same_text(key, "id"))
        return arena_printf(arena, "%lld", (long long)made->id);
    if (same_text(key, "name"))
        return made->name ? made->name
                          : arena_printf(arena, "%s%lld", made->part->type->name, (long long)made->id);
    return NULL;
}

static bool passes(Arena *arena, const Made *made, const Test *test)
{
    const char *value = attribute_of(arena, made, test->key);
    if (!value)
        return false;
    double order = json_is_number(test->value) ? strtod(value, NULL) - json_number_value(test->value)
                   : json_is_string(test->value)
                       ? strverscmp(value, json_string_value(test->value))
                       : !same_text(value, json_is_true(test->value) ? "true" : "false");
    if (same_text(test->comparison, "!="))
        return order != 0;
    /* Each of the others is spelt with the signs that it accepts. */
    return (order < 0 && strchr(test->comparison, '<')) || (order > 0 && strchr(test->comparison, '>')) ||
           (order == 0 && strchr(test->comparison, '='));
}

static int ascending(const void *a, const void *b)
{
    return (*(const uint32_t *)a > *(const uint32_t *)b) - (*(const uint32_t *)a < *(const uint32_t *)b);
}

static Positions find_targets(Expansion *expansion, Arena *arena, const Link *link, bool by_label)
{
    Positions targets = {0};
    EACH (part, expansion->cluster->parts) {
        if (!expansion->made.items || !(*part)->type ||
            !same_text(by_label ? (*part)->label : (*part)->type->name, link->target))
            continue;
        EACH (position, expansion->made_by_part[(*part)->number]) {
            bool fits = true;
            EACH (test, link->tests)
                fits = fits && passes(arena, &expansion->made.items[*position], test);
            if (fits)
                PUSH(arena, targets, *position);
        }
    }
    if (targets.count)
        qsort(targets.items, targets.count, sizeof(uint32_t), ascending);
    return targets.count || !by_label ? targets : find_targets(expansion, arena, link, false);
}

/* The part of a list that lies at or under a vertex, or anywhere for JSLM_NONE. */
typedef struct {
    uint32_t first, count;
} Run;

static Run run_under(const Expansion *expansion, const Positions *positions, uint32_t above)
{
    if (above == JSLM_NONE)
        return (Run){0, positions->count};
    uint32_t first = count_below(positions->items, positions->count, above);
    return (Run){first,
                 count_below(positions->items, positions->count, expansion->made.items[above].end) - first};
}

static bool belongs_to(const Made *made, const Subsystem *subsystem)
{
    const Type *type = made->part->type;
    return !type->is_pool && type->subsystem && same_text(type->subsystem->name, subsystem->name);
}

static void add_supply(Expansion *expansion, const Link *link, uint32_t supplier, uint32_t supplied)
{
    const Made *from = &expansion->made.items[supplier], *to = &expansion->made.items[supplied];
    bool is_implied = belongs_to(from, link->subsystem) && (from->host == supplied || to->parent == supplier);
    if (supplier != supplied && !is_implied)
        expansion_add_edge(expansion, link->subsystem->name, from->vertex, to->vertex, link->span);
}

static void link_source(Expansion *expansion, const Link *link, const Positions *sources, uint32_t index,
                        const Positions *targets)
{
    uint32_t source = sources->items[index], above = source;
    Run nearest = run_under(expansion, targets, above);
    while (above != JSLM_NONE &&
           (!nearest.count || (nearest.count == 1 && targets->items[nearest.first] == source))) {
        above = expansion->made.items[above].parent;
        nearest = run_under(expansion, targets, above);
    }
    /* A flow has one supplier, or every amount would be drawn from them all. */
    if (link->subsystem->is_flow) {
        Run sharing = run_under(expansion, sources, above);
        nearest = (Run){nearest.first + (uint32_t)((uint64_t)(index - sharing.first) * nearest.count /
                                                   (sharing.count ? sharing.count : 1)),
                        1};
    }
    for (uint32_t i = 0; i < nearest.count && !expansion->failed; i++)
        add_supply(expansion, link, targets->items[nearest.first + i], source);
}

static void add_link(Expansion *expansion, const Part *part, const Link *link)
{
    Arena scratch = {0};
    Positions targets = find_targets(expansion, &scratch, link, true);
    const Positions *sources = &expansion->made_by_part[part->number];
    if (!targets.count)
        add_advice(expansion_fail(expansion, E_UNKNOWN_LABEL, link->span,
                                  "the cluster has no `%s`%s to link to", link->target,
                                  link->tests.count ? " that passes the test" : ""),
                   "add one, or name the label or type of a resource that is there");
    for (uint32_t i = 0; i < sources->count && targets.count && !expansion->failed; i++)
        link_source(expansion, link, sources, i, &targets);
    arena_free(&scratch);
}

static bool has_link(const Part *part, const Subsystem *subsystem)
{
    EACH (link, part->links)
        if (link->subsystem == subsystem)
            return true;
    return false;
}

static bool owns_pool(const Part *part, const Type *type)
{
    EACH (inner, part->parts)
        if ((*inner)->type == type)
            return true;
    return false;
}

/* An owner of a flow that names no supplier draws from the nearest owner around it. */
static void link_pool_upward(Expansion *expansion, const Made *pool)
{
    const Made *all = expansion->made.items, *owner = &all[pool->parent];
    const Type *type = pool->part->type;
    if (has_link(owner->part, type->subsystem) ||
        (pool[-1].parent == pool->parent && pool[-1].part->type == type))
        return;
    for (uint32_t above = owner->parent; above != JSLM_NONE; above = all[above].parent) {
        if (above == owner->parent && belongs_to(&all[above], type->subsystem))
            return;
        if (owns_pool(all[above].part, type)) {
            expansion_add_edge(expansion, type->subsystem->name, all[above].vertex, owner->vertex,
                               pool->part->span);
            return;
        }
    }
}

static void link_by_nesting(Expansion *expansion, const Made *made)
{
    const Type *type = made->part->type;
    const Made *parent = made->parent == JSLM_NONE ? NULL : &expansion->made.items[made->parent];
    if (parent && is_flow_pool(made->part))
        link_pool_upward(expansion, made);
    if (type->is_pool)
        return;
    if (parent && parent->part->type->subsystem)
        expansion_add_edge(expansion, parent->part->type->subsystem->name, parent->vertex, made->vertex,
                           made->part->span);
    if (type->subsystem && made->host != JSLM_NONE)
        expansion_add_edge(expansion, type->subsystem->name, made->vertex,
                           expansion->made.items[made->host].vertex, made->part->span);
}

Span span_of_vertex(const Expansion *expansion, uint32_t vertex, const char *subsystem)
{
    EACH (made, expansion->made) {
        if (made->vertex != vertex)
            continue;
        EACH (link, made->part->links)
            if (same_text(link->subsystem->name, subsystem))
                return link->span;
        return made->part->span;
    }
    return expansion->cluster->span;
}

static void refuse_cycle(Expansion *expansion)
{
    const Arc *closing = expansion->failed ? NULL : cycle_find(&expansion->arcs);
    if (!closing)
        return;
    const char *subsystem = expansion->subsystems.items[closing->key[ARC_SUBSYSTEM]];
    add_advice(
        expansion_fail(expansion, E_CLUSTER, span_of_vertex(expansion, closing->key[ARC_TO], subsystem),
                       "the subsystem `%s` has a cycle: this resource is among its own suppliers", subsystem),
        "remove a `via`: each names what supplies the resource that it stands in");
}

void link_subsystems(Expansion *expansion)
{
    EACH (made, expansion->made)
        link_by_nesting(expansion, made);
    EACH (part, expansion->cluster->parts)
        EACH (link, (*part)->links)
            add_link(expansion, *part, link);
    refuse_cycle(expansion);
}
