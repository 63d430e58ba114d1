/* Collects the edges of an Rv2 file. At the end, repeats count once and a cycle is refused. */
#include <string.h>

#include "runtime/formats/graph.h"
#include "runtime/formats/rv2_reader.h"

enum { SUBSYSTEM, FROM, TO };
typedef enum { UNSEEN, ON_PATH, DONE } Progress;

typedef struct {
    uint32_t key[3];
    jslm_position position;
    Progress progress;     /* these three are kept in the first edge that leaves a vertex */
    uint32_t next, caller; /* its next edge to follow, and the vertex that led here */
} Edge;

static bool check_room(Rv2Reader *reader, uint64_t more, const Rv2Value *source)
{
    return RECORD_COUNT(reader->edges, Edge) + more <= JSLM_MAX_MEMBERS ||
           RV2_REFUSE(reader->error, CLUSTER_TOO_LARGE, source,
                      "the cluster has more edges than the limit of %u", JSLM_MAX_MEMBERS);
}

/* The tree has said all there is about containment; an edge may only say it again. */
static bool check_containment(Rv2Reader *reader, uint32_t from, uint32_t to, const Rv2Value *source)
{
    const char *type = rv2_vertex(reader, to)->entry->vertex.type;
    for (uint32_t above = from; above != JSLM_NONE; above = rv2_vertex(reader, above)->parent)
        if (above == to)
            return RV2_FAIL(reader->error, source, "containment has a cycle: a %.64s contains itself", type);
    return rv2_vertex(reader, to)->parent == from ||
           RV2_FAIL(reader->error, source, "only the tree can give a %.64s its parent in containment", type);
}

bool rv2_link(Rv2Reader *reader, const char *subsystem, uint32_t from, uint32_t to, const Rv2Value *source)
{
    if (strcmp(subsystem, CONTAINMENT) == 0)
        return check_containment(reader, from, to, source);
    Edge edge = {.key = {name_table_add(&reader->subsystems, subsystem), from, to},
                 .position = source->position};
    return check_room(reader, 1, source) &&
           ((edge.key[SUBSYSTEM] != JSLM_NONE && RECORD_ADD(reader->edges, edge)) ||
            cluster_fail_memory(reader->error));
}

static bool link_all(Rv2Reader *reader, const Rv2Value *object, const Rv2Value *label,
                     const jslm_buffer *from, const jslm_buffer *to)
{
    uint32_t from_count = RECORD_COUNT(*from, uint32_t), to_count = RECORD_COUNT(*to, uint32_t);
    if (!rv2_expect(label, TOKEN_STRING, "labels", reader->error))
        return false;
    if (!*label->text)
        return RV2_FAIL(reader->error, label, "\"labels\" must name a subsystem");
    if (from_count > 1 && to_count > 1)
        return RV2_FAIL(reader->error, object,
                        "only one side of an edge may name many, but \"from\" names %u and \"to\" %u",
                        from_count, to_count);
    bool ok = check_room(reader, (uint64_t)from_count * to_count, object);
    for (uint32_t i = 0; ok && i < from_count; i++)
        for (uint32_t j = 0; ok && j < to_count; j++)
            ok =
                rv2_link(reader, label->text, RECORDS(*from, uint32_t)[i], RECORDS(*to, uint32_t)[j], object);
    return ok;
}

bool rv2_add_edge(Rv2Reader *reader, const Rv2Value *object)
{
    const Rv2Value *labels = rv2_required(object, "labels", TOKEN_STRING | TOKEN_ARRAY, reader->error);
    const Rv2Value *from_path = rv2_required(object, "from", TOKEN_STRING, reader->error);
    const Rv2Value *to_path = rv2_required(object, "to", TOKEN_STRING, reader->error);
    if (!labels || !from_path || !to_path)
        return false;
    jslm_buffer from = {0}, to = {0};
    bool ok = (rv2_first(labels) || RV2_FAIL(reader->error, labels, "\"labels\" must name a subsystem")) &&
              rv2_resolve_path(reader, from_path, &from) && rv2_resolve_path(reader, to_path, &to);
    RV2_EACH (label, labels)
        ok = ok && link_all(reader, object, label, &from, &to);
    jslm_buffer_free(&from);
    jslm_buffer_free(&to);
    return ok;
}

/* ---- Finishing ---------------------------------------------------------------------------------------- */

static int by_edge_key(const void *left, const void *right)
{
    return compare_keys(((const Edge *)left)->key, ((const Edge *)right)->key, 3);
}

/* The first edge that goes on from where `edge` ends, or JSLM_NONE. */
static uint32_t onward(const Edge *edges, uint32_t count, const Edge *edge)
{
    uint32_t wanted[] = {edge->key[SUBSYSTEM], edge->key[TO]}, low = 0;
    for (uint32_t high = count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (compare_keys(edges[middle].key, wanted, 2) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low < count && compare_keys(edges[low].key, wanted, 2) == 0 ? low : JSLM_NONE;
}

static uint32_t enter(Edge *edges, uint32_t first, uint32_t caller)
{
    edges[first].progress = ON_PATH;
    edges[first].next = first;
    edges[first].caller = caller;
    return first;
}

/* Searches depth first, without recursion because a chain may be long. Returns an edge that closes a cycle.
 */
static const Edge *find_cycle(Edge *edges, uint32_t count, uint32_t start)
{
    for (uint32_t at = enter(edges, start, JSLM_NONE); at != JSLM_NONE;) {
        uint32_t index = edges[at].next++;
        if (index == count || compare_keys(edges[index].key, edges[at].key, 2) != 0) {
            edges[at].progress = DONE;
            at = edges[at].caller;
            continue;
        }
        uint32_t next = onward(edges, count, &edges[index]);
        if (next != JSLM_NONE && edges[next].progress == ON_PATH)
            return &edges[index];
        if (next != JSLM_NONE && edges[next].progress == UNSEEN)
            at = enter(edges, next, at);
    }
    return NULL;
}

bool rv2_finish_edges(Rv2Reader *reader)
{
    RECORDS_SORT(reader->edges, Edge, by_edge_key);
    Edge *edges = RECORDS(reader->edges, Edge);
    uint32_t count = RECORD_COUNT(reader->edges, Edge);
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t *key = edges[i].key;
        const char *subsystem = name_table_name(&reader->subsystems, key[SUBSYSTEM]);
        bool is_first = i == 0 || compare_keys(edges[i - 1].key, key, 2) != 0;
        const Edge *closing = is_first && edges[i].progress == UNSEEN ? find_cycle(edges, count, i) : NULL;
        if (closing)
            return RV2_FAIL(reader->error, closing,
                            "the subsystem %.64s has a cycle: %.64s %u supplies itself", subsystem,
                            rv2_vertex(reader, closing->key[TO])->entry->vertex.type,
                            rv2_vertex(reader, closing->key[TO])->id);
        jslm_error cause;
        if ((is_first || edges[i - 1].key[TO] != key[TO]) &&
            !rv2_accepted(jslm_builder_add_edge(reader->builder, subsystem, key[FROM], key[TO], &cause),
                          &cause, reader->header, reader->error))
            return false;
    }
    return true;
}
