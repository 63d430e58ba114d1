/* Collects the edges of an Rv2 file. At the end, repeats count once and a cycle is refused. */
#include "runtime/formats/model/cycle.h"
#include "runtime/formats/model/graph.h"
#include "runtime/formats/rv2/reader.h"

static bool check_room(Rv2Reader *reader, uint64_t more, const JsonValue *source)
{
    return RECORD_COUNT(reader->edges, Arc) + more <= JSLM_MAX_MEMBERS ||
           cluster_fail(reader->error, CLUSTER_TOO_LARGE, source->position,
                        "the cluster has more edges than the limit of %u", JSLM_MAX_MEMBERS);
}

/* The tree has said all there is about containment; an edge may only say it again. */
static bool check_containment(Rv2Reader *reader, uint32_t from, uint32_t to, const JsonValue *source)
{
    const char *type = rv2_vertex(reader, to)->entry->vertex.type;
    for (uint32_t above = from; above != JSLM_NONE; above = rv2_vertex(reader, above)->parent)
        if (above == to)
            return JSON_FAIL(reader->error, source, "containment has a cycle: a %.64s contains itself", type);
    return rv2_vertex(reader, to)->parent == from ||
           JSON_FAIL(reader->error, source, "only the tree can give a %.64s its parent in containment", type);
}

/* `subsystem` is JSLM_NONE if there was no memory to number it. */
static bool add_arc(Rv2Reader *reader, uint32_t subsystem, uint32_t from, uint32_t to,
                    const JsonValue *source)
{
    Arc edge = {.key = {subsystem, from, to}, .position = source->position};
    return (subsystem != JSLM_NONE && RECORD_ADD(reader->edges, edge)) || cluster_fail_memory(reader->error);
}

bool rv2_link(Rv2Reader *reader, const char *subsystem, uint32_t from, uint32_t to, const JsonValue *source)
{
    if (strcmp(subsystem, CONTAINMENT) == 0)
        return check_containment(reader, from, to, source);
    return check_room(reader, 1, source) &&
           add_arc(reader, name_table_add(&reader->subsystems, subsystem), from, to, source);
}

static bool link_all(Rv2Reader *reader, const JsonValue *object, const JsonValue *label,
                     const jslm_buffer *from, const jslm_buffer *to)
{
    uint32_t from_count = RECORD_COUNT(*from, uint32_t), to_count = RECORD_COUNT(*to, uint32_t);
    if (!json_value_expect(label, TOKEN_STRING, NULL, reader->error))
        return false;
    if (!*label->text)
        return JSON_FAIL(reader->error, label, "\"labels\" must name a subsystem");
    if (from_count > 1 && to_count > 1)
        return JSON_FAIL(reader->error, object,
                         "only one side of an edge may name many, but \"from\" names %u and \"to\" %u",
                         from_count, to_count);
    bool ok = check_room(reader, (uint64_t)from_count * to_count, object);
    bool contains = strcmp(label->text, CONTAINMENT) == 0;
    uint32_t subsystem = contains ? JSLM_NONE : name_table_add(&reader->subsystems, label->text);
    const uint32_t *sources = RECORDS(*from, uint32_t), *targets = RECORDS(*to, uint32_t);
    for (uint32_t i = 0; ok && i < from_count; i++)
        for (uint32_t j = 0; ok && j < to_count; j++)
            ok = contains ? check_containment(reader, sources[i], targets[j], object)
                          : add_arc(reader, subsystem, sources[i], targets[j], object);
    return ok;
}

bool rv2_add_edge(Rv2Reader *reader, const JsonValue *object)
{
    const JsonValue *labels =
        json_value_required(object, "labels", TOKEN_STRING | TOKEN_ARRAY, reader->error);
    const JsonValue *from_path = json_value_required(object, "from", TOKEN_STRING, reader->error);
    const JsonValue *to_path = json_value_required(object, "to", TOKEN_STRING, reader->error);
    if (!labels || !from_path || !to_path)
        return false;
    jslm_buffer from = {0}, to = {0};
    bool ok = (labels->kind == TOKEN_STRING || labels->first ||
               JSON_FAIL(reader->error, labels, "\"labels\" must name a subsystem")) &&
              rv2_resolve_path(reader, from_path, &from) && rv2_resolve_path(reader, to_path, &to);
    RV2_EACH (label, labels)
        ok = ok && link_all(reader, object, label, &from, &to);
    jslm_buffer_free(&from);
    jslm_buffer_free(&to);
    return ok;
}

/* Edges are sorted by where the tree lists their ends. Filling replicas parts that from their numbers. */
static bool use_tree_order(Rv2Reader *reader)
{
    uint32_t count = RECORD_COUNT(reader->tree_order, uint32_t);
    uint32_t *places = calloc(count, sizeof *places);
    if (!places)
        return cluster_fail_memory(reader->error);
    for (uint32_t place = 0; place < count; place++)
        places[RECORDS(reader->tree_order, uint32_t)[place]] = place;
    for (uint32_t i = 0; i < RECORD_COUNT(reader->edges, Arc); i++) {
        uint32_t *key = RECORDS(reader->edges, Arc)[i].key;
        key[ARC_FROM] = places[key[ARC_FROM]];
        key[ARC_TO] = places[key[ARC_TO]];
    }
    free(places);
    return true;
}

static uint32_t listed_at(const Rv2Reader *reader, uint32_t place)
{
    return reader->tree_order.length ? RECORDS(reader->tree_order, uint32_t)[place] : place;
}

bool rv2_finish_edges(Rv2Reader *reader)
{
    if (reader->tree_order.length && !use_tree_order(reader))
        return false;
    const Arc *closing = cycle_find(&reader->edges);
    if (closing) {
        const Rv2Vertex *vertex = rv2_vertex(reader, listed_at(reader, closing->key[ARC_TO]));
        return JSON_FAIL(reader->error, closing, "the subsystem %.64s has a cycle: %.64s %u supplies itself",
                         name_table_name(&reader->subsystems, closing->key[ARC_SUBSYSTEM]),
                         vertex->entry->vertex.type, vertex->id);
    }
    reader->assembly.position = reader->header->position;
    const Arc *arcs = RECORDS(reader->edges, Arc);
    for (uint32_t i = 0; i < RECORD_COUNT(reader->edges, Arc); i++) {
        const uint32_t *key = arcs[i].key;
        if (i > 0 && compare_keys(arcs[i - 1].key, key, 3) == 0)
            continue;
        const char *subsystem = name_table_name(&reader->subsystems, key[ARC_SUBSYSTEM]);
        uint32_t from = listed_at(reader, key[ARC_FROM]), to = listed_at(reader, key[ARC_TO]);
        assembly_link(&reader->assembly, (jslm_edge){subsystem, from, to});
    }
    return cluster_ok(reader->error);
}
