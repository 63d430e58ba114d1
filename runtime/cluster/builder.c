/* Collects a cluster's description. Nothing here depends on the order in which it arrives. */
#include "runtime/cluster/builder.h"

jslm_builder *jslm_builder_new(void)
{
    return new_array(1, sizeof(jslm_builder));
}

void jslm_builder_free(jslm_builder *builder)
{
    if (!builder)
        return;
    jslm_free_strings(&builder->strings);
    jslm_buffer_free(&builder->drafts);
    jslm_buffer_free(&builder->kinds);
    jslm_buffer_free(&builder->attributes);
    jslm_buffer_free(&builder->edges);
    jslm_buffer_free(&builder->queues);
    free(builder->kind_index.entries);
    free(builder);
}

static bool is_containment(const char *subsystem)
{
    return !subsystem || !*subsystem || strcmp(subsystem, "containment") == 0;
}

jslm_status jslm_over_limit(jslm_error *error, const char *what)
{
    return jslm_fail(error, JSLM_TOO_LARGE, "the cluster is over the limit of %u %s", JSLM_MAX_MEMBERS, what);
}

static jslm_status check_vertex(const jslm_builder *builder, uint32_t vertex, jslm_error *error)
{
    if (vertex < draft_count(builder))
        return JSLM_OK;
    return jslm_fail(error, JSLM_INVALID, "vertex %u has not been added", vertex);
}

static jslm_status check_number(int64_t number, const char *what, jslm_error *error)
{
    if (number < (int64_t)JSLM_NONE)
        return JSLM_OK;
    return jslm_fail(error, JSLM_TOO_LARGE, "the %s %lld is over the limit of %u", what, (long long)number,
                     JSLM_NONE - 1);
}

/* Like vertices mostly come in a row, and then need no look-up. */
static bool has_latest_kind(const jslm_builder *builder, const jslm_vertex *vertex)
{
    if (!builder->kinds.length || vertex->unit || vertex->subsystem)
        return false;
    const Kind *kind = (const Kind *)builder->kinds.data + builder->latest_kind;
    return !kind->unit && !kind->subsystem && kind->size == larger(vertex->size, 1) &&
           strcmp(string_at(&builder->strings, kind->type_name), vertex->type) == 0;
}

/* JSLM_NONE when out of memory. */
static uint32_t intern_kind(jslm_builder *builder, const jslm_vertex *vertex)
{
    if (has_latest_kind(builder, vertex))
        return builder->latest_kind;
    Kind kind = {.size = larger(vertex->size, 1)};
    kind.type_name = jslm_intern(&builder->strings, vertex->type);
    kind.unit = jslm_intern(&builder->strings, vertex->unit);
    kind.subsystem =
        is_containment(vertex->subsystem) ? 0 : jslm_intern(&builder->strings, vertex->subsystem);
    if (kind.type_name == JSLM_NONE || kind.unit == JSLM_NONE || kind.subsystem == JSLM_NONE)
        return JSLM_NONE;

    uint64_t hash = jslm_hash_bytes(&kind, sizeof kind);
    uint32_t probe = 0;
    for (uint32_t known; (known = jslm_table_next(&builder->kind_index, hash, &probe)) != JSLM_NONE;)
        if (memcmp((Kind *)builder->kinds.data + known, &kind, sizeof kind) == 0)
            return known;
    uint32_t index = (uint32_t)(builder->kinds.length / sizeof kind);
    if (!buffer_reserve(&builder->kinds, sizeof kind) || !jslm_table_add(&builder->kind_index, hash, index))
        return JSLM_NONE;
    jslm_buffer_append(&builder->kinds, &kind, sizeof kind);
    return index;
}

/* Whether the name is just the type and the id, which need not be stored a million times. */
static bool has_default_name(const jslm_vertex *vertex)
{
    if (!vertex->name)
        return true;
    size_t length = strlen(vertex->type);
    if (vertex->id < 0 || strncmp(vertex->name, vertex->type, length) != 0)
        return false;
    const char *digits = vertex->name + length;
    const char *end = digits + strlen(digits);
    int64_t id = vertex->id;
    do {
        if (end == digits || *--end != '0' + id % 10)
            return false;
        id /= 10;
    } while (id > 0);
    return end == digits;
}

static jslm_status check_new_vertex(const jslm_builder *builder, const jslm_vertex *vertex, jslm_error *error)
{
    if (!vertex->type || !*vertex->type)
        return jslm_fail(error, JSLM_INVALID, "a vertex has no type");
    if (draft_count(builder) >= JSLM_MAX_MEMBERS)
        return jslm_over_limit(error, "vertices");
    jslm_status status = check_number(vertex->id, "id", error);
    return status == JSLM_OK ? check_number(vertex->rank, "rank", error) : status;
}

jslm_status jslm_builder_add_vertex(jslm_builder *builder, const jslm_vertex *vertex, uint32_t *number,
                                    jslm_error *error)
{
    jslm_status status = jslm_check_api(vertex->api, error);
    status = status == JSLM_OK ? check_new_vertex(builder, vertex, error) : status;
    if (status != JSLM_OK)
        return status;
    Draft draft = {
        .name = has_default_name(vertex) ? 0 : jslm_intern(&builder->strings, vertex->name),
        .id = vertex->id < 0 ? JSLM_NONE : (uint32_t)vertex->id,
        .rank = vertex->rank < 0 ? JSLM_NONE : (uint32_t)vertex->rank,
        .parent = JSLM_NONE,
        .down = vertex->down,
    };
    /* The kind comes last: one that no vertex has would still count towards its type. */
    if (draft.name == JSLM_NONE || !buffer_reserve(&builder->drafts, sizeof draft))
        return out_of_memory(error);
    draft.kind = intern_kind(builder, vertex);
    if (draft.kind == JSLM_NONE)
        return out_of_memory(error);
    if (number)
        *number = draft_count(builder);
    builder->latest_kind = draft.kind;
    *draft_at(builder, draft_count(builder)) = draft;
    builder->drafts.length += sizeof draft;
    return JSLM_OK;
}

jslm_status jslm_builder_add_child(jslm_builder *builder, uint32_t parent, uint32_t child, jslm_error *error)
{
    jslm_status status = check_vertex(builder, (uint32_t)larger(parent, child), error);
    if (status != JSLM_OK)
        return status;
    Draft *draft = draft_at(builder, child);
    if (draft->parent != JSLM_NONE && draft->parent != parent)
        return at_vertex(error, child, jslm_fail(error, JSLM_INVALID, "a vertex is contained in two others"));
    draft->parent = parent;
    return JSLM_OK;
}

jslm_status jslm_builder_add_edge(jslm_builder *builder, const char *subsystem, uint32_t from, uint32_t to,
                                  jslm_error *error)
{
    if (is_containment(subsystem))
        return jslm_builder_add_child(builder, from, to, error);
    jslm_status status = check_vertex(builder, (uint32_t)larger(from, to), error);
    if (status != JSLM_OK)
        return status;
    builder->index_edges = jslm_index_edges;
    if (builder->edges.length / sizeof(Edge) >= JSLM_MAX_MEMBERS)
        return jslm_over_limit(error, "edges");
    Edge edge = {jslm_intern(&builder->strings, subsystem), from, to};
    if (edge.subsystem == JSLM_NONE || !buffer_append(&builder->edges, &edge, sizeof edge))
        return out_of_memory(error);
    return JSLM_OK;
}

jslm_status jslm_builder_set_attribute(jslm_builder *builder, uint32_t vertex, const char *key,
                                       const char *value, jslm_error *error)
{
    jslm_status status = check_vertex(builder, vertex, error);
    if (status != JSLM_OK)
        return status;
    if (!key || !*key)
        return at_vertex(error, vertex,
                         jslm_fail(error, JSLM_INVALID, "a property or attribute has no name"));
    Attribute attribute = {.vertex = vertex,
                           .sequence = (uint32_t)(builder->attributes.length / sizeof attribute)};
    if (attribute.sequence >= JSLM_MAX_MEMBERS)
        return jslm_over_limit(error, "attributes");
    builder->index_attributes = jslm_index_attributes;
    attribute.key = jslm_intern(&builder->strings, key);
    attribute.value = jslm_intern(&builder->strings, value);
    if (attribute.key == JSLM_NONE || attribute.value == JSLM_NONE ||
        !buffer_append(&builder->attributes, &attribute, sizeof attribute))
        return out_of_memory(error);
    return JSLM_OK;
}

jslm_status jslm_builder_set_host(jslm_builder *builder, uint32_t vertex, const char *name, int64_t rank,
                                  jslm_error *error)
{
    jslm_status status = check_vertex(builder, vertex, error);
    status = status == JSLM_OK ? at_vertex(error, vertex, check_number(rank, "rank", error)) : status;
    if (status != JSLM_OK)
        return status;
    Draft *draft = draft_at(builder, vertex);
    uint32_t interned = name ? jslm_intern(&builder->strings, name) : draft->name;
    if (interned == JSLM_NONE)
        return out_of_memory(error);
    draft->name = interned;
    if (rank >= 0)
        draft->rank = (uint32_t)rank;
    return JSLM_OK;
}

jslm_status jslm_builder_set_down(jslm_builder *builder, uint32_t vertex, jslm_error *error)
{
    jslm_status status = check_vertex(builder, vertex, error);
    if (status == JSLM_OK)
        draft_at(builder, vertex)->down = true;
    return status;
}

jslm_status jslm_builder_copy_contents(jslm_builder *builder, uint32_t host, uint32_t model,
                                       jslm_error *error)
{
    jslm_status status = check_vertex(builder, model != JSLM_NONE && model > host ? model : host, error);
    if (status != JSLM_OK)
        return status;
    draft_at(builder, host)->model = (model + 1) & INT32_MAX;
    builder->has_copies = true;
    return JSLM_OK;
}
