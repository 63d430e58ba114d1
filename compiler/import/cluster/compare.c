/* Breaks each cluster into facts, each a hash of where a vertex lies and of one thing about it. */
#include "compiler/import/cluster/compare.h"

#include <ctype.h>
#include <inttypes.h>

#include "runtime/formats/model/outline.h"
#include "runtime/formats/model/queue_keys.h"

typedef enum { PLACE, NAME, RANK, AMOUNT, ATTRIBUTE, STATE, SUBSYSTEM, EDGE, QUEUE, ASPECTS } Aspect;

typedef struct {
    uint64_t hash;
    uint32_t vertex;
    Aspect aspect;
} Fact;

typedef VECTOR(Fact) Facts;

static uint64_t mix(uint64_t hash, uint64_t number)
{
    hash = (hash ^ number) * 0x9e3779b97f4a7c15U + 1;
    return (hash ^ hash >> 29) * 0xbf58476d1ce4e5b9U;
}

static uint64_t mix_text(uint64_t hash, const char *text, bool any_case)
{
    for (; *text; text++)
        hash = mix(hash, (uint64_t)(any_case ? tolower((unsigned char)*text) : *text));
    return mix(hash, 0);
}

static void add_fact(Arena *arena, Facts *facts, uint32_t vertex, Aspect aspect, uint64_t hash)
{
    PUSH(arena, *facts, (Fact){mix(hash, aspect), vertex, aspect});
}

static void add_vertex_facts(Arena *arena, Facts *facts, const Outline *outline, uint32_t vertex,
                             uint64_t place)
{
    jslm_vertex_info info = outline_vertex(outline, vertex);
    add_fact(arena, facts, vertex, PLACE, place);
    if (info.name)
        add_fact(arena, facts, vertex, NAME, mix_text(place, info.name, false));
    if (info.host == vertex)
        add_fact(arena, facts, vertex, RANK, mix(place, (uint64_t)info.rank));
    if (info.pool)
        add_fact(arena, facts, vertex, AMOUNT, mix_text(mix(place, info.size), info.unit, true));
    if (info.down)
        add_fact(arena, facts, vertex, STATE, place);
    if (!same_text(info.subsystem, "containment"))
        add_fact(arena, facts, vertex, SUBSYSTEM, mix_text(place, info.subsystem, false));
    jslm_attribute attribute;
    for (uint32_t i = 0;
         i < info.attribute_count && jslm_cluster_attribute(outline->cluster, vertex, i, &attribute); i++)
        add_fact(arena, facts, vertex, ATTRIBUTE,
                 mix_text(mix_text(place, attribute.key, false), attribute.value, false));
}

static void add_queue_facts(Arena *arena, Facts *facts, const jslm_cluster *cluster, const uint64_t *places)
{
    jslm_queue queue;
    for (uint32_t i = 0; jslm_cluster_queue(cluster, i, &queue); i++) {
        for (uint32_t k = 0; k < jslm_cluster_host_count(cluster); k++) {
            uint32_t host = jslm_cluster_host(cluster, k);
            add_fact(
                arena, facts, host, QUEUE,
                mix(mix_text(places[host + 1], queue.name, false), jslm_cluster_queue_has(cluster, i, host)));
        }
    }
}

static int by_hash(const void *left, const void *right)
{
    const Fact *a = left, *b = right;
    return (a->hash > b->hash) - (a->hash < b->hash);
}

/* A root `cluster` adds nothing to the places beneath it: a block puts one around whatever it holds. */
static uint64_t place_of(const Outline *outline, uint32_t index, const uint64_t *places)
{
    const OutlineItem *item = outline_item(outline, index);
    if (item->parent == OUTLINE_TOP && item->id == 0 && same_text(outline_type(outline, index), "cluster"))
        return places[OUTLINE_TOP];
    return mix(mix_text(places[item->parent], outline_type(outline, index), false), item->id);
}

static Facts facts_of(Arena *arena, const jslm_cluster *cluster, bool edges_only)
{
    Outline outline;
    must_have_memory(outline_cluster(&outline, cluster));
    Facts facts = {0};
    uint64_t *places = arena_alloc(arena, outline_count(&outline) * sizeof *places);
    for (uint32_t i = outline_next(&outline, OUTLINE_TOP); i != JSLM_NONE; i = outline_next(&outline, i)) {
        places[i] = place_of(&outline, i, places);
        if (!edges_only)
            add_vertex_facts(arena, &facts, &outline, outline_item(&outline, i)->vertex, places[i]);
    }
    if (!edges_only)
        add_queue_facts(arena, &facts, cluster, places);
    jslm_edge edge;
    for (uint32_t i = 0; jslm_cluster_edge(cluster, i, &edge); i++)
        add_fact(arena, &facts, edge.to, EDGE,
                 mix(mix_text(places[edge.from + 1], edge.subsystem, false), places[edge.to + 1]));
    outline_free(&outline);
    return facts;
}

/* A block has its queues in the order of the cluster that it was written from. */
static void add_lacking_limits(Arena *arena, const jslm_cluster *other, const jslm_cluster *cluster,
                               Strings *lacking)
{
    jslm_queue queue, twin;
    for (uint32_t i = 0; jslm_cluster_queue(cluster, i, &queue); i++) {
        if (!jslm_cluster_queue(other, i, &twin) || !same_text(queue.name, twin.name)) {
            PUSH(arena, *lacking, arena_printf(arena, "the queue `%s`", queue.name));
            continue;
        }
        for (size_t k = 0; queue_key_at(k); k++) {
            const QueueKey *key = queue_key_at(k);
            QueueValue own, kept;
            if (queue_get(&queue, key, &own) == queue_get(&twin, key, &kept) && own.number == kept.number &&
                own.seconds == kept.seconds)
                continue;
            PUSH(arena, *lacking,
                 arena_printf(arena, "the `%s` of the queue `%s`%s", key->name, queue.name,
                              queue_contradicts(&queue, key) ? ", which is over its limit" : ""));
        }
    }
}

Strings cluster_lacks(Arena *arena, const jslm_cluster *other, const jslm_cluster *cluster, bool edges_only)
{
    static const char *const phrases[ASPECTS] = {"the place of",
                                                 "the name of",
                                                 "the rank of",
                                                 "the amount of",
                                                 "an attribute of",
                                                 "the state of",
                                                 "the absence from containment of",
                                                 "an edge to",
                                                 "the queues of"};
    Arena scratch = {0};
    Facts wanted = facts_of(&scratch, cluster, edges_only), known = facts_of(&scratch, other, edges_only);
    if (known.count)
        qsort(known.items, known.count, sizeof(Fact), by_hash);
    uint32_t counts[ASPECTS] = {0}, firsts[ASPECTS] = {0};
    EACH (fact, wanted)
        if (!(known.count && bsearch(fact, known.items, known.count, sizeof(Fact), by_hash)) &&
            counts[fact->aspect]++ == 0)
            firsts[fact->aspect] = fact->vertex;
    arena_free(&scratch);
    Strings lacking = {0};
    jslm_vertex_info info;
    for (Aspect aspect = 0; aspect < ASPECTS; aspect++)
        if (counts[aspect] && jslm_cluster_vertex(cluster, firsts[aspect], &info))
            PUSH(arena, lacking,
                 arena_printf(arena, "%s %s %" PRId64 "%s", phrases[aspect], info.type, info.id,
                              counts[aspect] > 1 ? arena_printf(arena, " (and %u more)", counts[aspect] - 1)
                                                 : ""));
    if (!edges_only)
        add_lacking_limits(arena, other, cluster, &lacking);
    return lacking;
}
