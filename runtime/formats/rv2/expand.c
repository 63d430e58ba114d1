/*
 * Expands entries into vertices. A slot is no vertex: what it holds goes to the vertex it lies under. Ids are
 * checked for duplicates a range at a time, and inside a host only in the first of identical copies.
 */
#include <inttypes.h>

#include "runtime/formats/rv2/reader.h"

/* One copy of an entry, while its children are expanded. */
typedef struct Copy {
    const struct Copy *outer;
    const Rv2Entry *entry;
    uint32_t serial;        /* tells it from every other copy, of slots too */
    uint32_t vertex;        /* that its children go to */
    uint32_t position;      /* in the arrays of its branch */
    uint64_t share, shares; /* a slot takes one of so many even shares of its children's ids */
    bool repeats;           /* what it holds is the same as in an earlier copy */
} Copy;

/* Ids that are taken under one copy. */
typedef struct {
    uint32_t key[4]; /* the copy's serial, the type, the twin and the first id */
    uint32_t last;
    const Rv2Entry *entry;
} Claim;

/* A vertex that several entries may name. */
typedef struct {
    uint32_t vertex;
    uint64_t size;
} Merged;

/* The node that later ones of its entry copy. */
typedef struct {
    uint32_t vertex, position;
    bool exists;
    bool varies; /* from one position to another */
} Model;

typedef struct {
    Rv2Reader *reader;
    Model *models; /* by entry */
    uint32_t serials;
    uint64_t *next_ids; /* by type */
    jslm_buffer claims;
    NameTable merged; /* Merged */
} Expansion;

static bool claim(Expansion *expansion, const Copy *under, const Rv2Entry *entry, jslm_id_range ids)
{
    Claim made = {{under->serial, entry->type, entry->twin, ids.first}, ids.last, entry};
    return under->repeats || entry->merges || RECORD_ADD(expansion->claims, made) ||
           cluster_fail_memory(expansion->reader->error);
}

static bool claim_ids(Expansion *expansion, const Copy *parent, const Rv2Entry *entry, jslm_id_range ids)
{
    const Copy *scope = parent;
    while (entry->scope && scope->outer && scope->entry != entry->scope)
        scope = scope->outer;
    return claim(expansion, parent, entry, ids) && (scope == parent || claim(expansion, scope, entry, ids));
}

static int by_claim_key(const void *left, const void *right)
{
    return compare_keys(((const Claim *)left)->key, ((const Claim *)right)->key, 4);
}

static bool check_claims(Expansion *expansion)
{
    RECORDS_SORT(expansion->claims, Claim, by_claim_key);
    for (uint32_t i = 1; i < RECORD_COUNT(expansion->claims, Claim); i++) {
        const Claim *later = RECORDS(expansion->claims, Claim) + i, *earlier = later - 1;
        if (compare_keys(earlier->key, later->key, 3) != 0 || earlier->last < later->key[3])
            continue;
        const Rv2Entry *entry = later->entry, *scope = entry->scope ? entry->scope : entry->parent;
        return JSON_FAIL(expansion->reader->error, entry->source,
                         "duplicate id: %.64s %u comes twice in one %.64s", entry->vertex.type, later->key[3],
                         scope->parent ? scope->vertex.type : "tree");
    }
    return true;
}

/* The vertex that an earlier entry made for the same thing, or else the number of the next one. */
static uint32_t merge(Expansion *expansion, const Rv2Vertex *vertex, uint32_t next)
{
    const Rv2Entry *entry = vertex->entry;
    char key[48];
    snprintf(key, sizeof key, "%u %u %u %u", vertex->parent, entry->type, entry->twin, vertex->id);
    uint32_t known = expansion->merged.count;
    Merged *merged = name_table_value(&expansion->merged, key, sizeof *merged);
    if (!merged)
        return JSLM_NONE;
    if (expansion->merged.count > known)
        merged->vertex = next;
    bool is_pool = entry->vertex.unit || entry->vertex.size > 1;
    merged->size = is_pool ? merged->size + entry->vertex.size : 1;
    merged->size = merged->size > JSLM_MAX_COUNT ? JSLM_MAX_COUNT : merged->size;
    return merged->vertex;
}

static bool add_vertex(Expansion *expansion, Copy *copy, uint32_t id)
{
    Rv2Reader *reader = expansion->reader;
    const Rv2Entry *entry = copy->entry;
    Rv2Vertex vertex = {entry, copy->outer->vertex, id};
    uint32_t next = RECORD_COUNT(reader->vertices, Rv2Vertex);
    copy->vertex = entry->merges ? merge(expansion, &vertex, next) : next;
    if (copy->vertex < next)
        return true;
    Rv2Host host = {.vertex = next};
    return (copy->vertex == next && RECORD_ADD(reader->vertices, vertex) &&
            (entry->roster == RV2_NO_HOST || RECORD_ADD(reader->rosters[entry->roster], host))) ||
           cluster_fail_memory(reader->error);
}

/* Whether an entry comes out the same in each node, with nothing that the builder leaves out of a copy. */
static bool is_plain(const Rv2Entry *entry, bool *varies)
{
    const Rv2Entry *scope = entry->scope;
    *varies |= entry->id_sets > 1;
    if (entry->vertex.subsystem || entry->vertex.down || entry->follows || entry->merges ||
        (scope && !scope->in_host && scope->roster == RV2_NO_HOST))
        return false;
    for (const Rv2Entry *child = entry->first_child; child; child = child->next)
        if (!is_plain(child, varies))
            return false;
    return true;
}

/* Whether the node is like an earlier one. If not, it may become the model for later ones. */
static bool has_model(Model *model, const Copy *node)
{
    if (model->exists && (!model->varies || model->position == node->position))
        return true;
    *model = (Model){node->vertex, node->position, .exists = !node->entry->merges};
    for (const Rv2Entry *child = node->entry->first_child; child && model->exists; child = child->next)
        model->exists = is_plain(child, &model->varies) ||
                        (child->vertex.subsystem && !child->first_child && !child->merges);
    return false;
}

static bool expand_children(Expansion *expansion, const Copy *parent);

static bool expand_id(Expansion *expansion, Copy *copy, uint64_t id)
{
    const Rv2Entry *entry = copy->entry;
    uint64_t *next_id = &expansion->next_ids[entry->type];
    if (entry->follows) {
        id = *next_id;
        if (id >= JSLM_NONE)
            return cluster_fail(expansion->reader->error, CLUSTER_TOO_LARGE, entry->source->position,
                                "the next id is over the limit of %u", JSLM_NONE - 1);
        if (!claim_ids(expansion, copy->outer, entry, (jslm_id_range){(uint32_t)id, (uint32_t)id}))
            return false;
    }
    if (!entry->slot && id >= *next_id)
        *next_id = id + 1;
    copy->serial = ++expansion->serials;
    return (entry->slot || add_vertex(expansion, copy, (uint32_t)id)) &&
           (!entry->first_child || expand_children(expansion, copy));
}

/* `index` counts the ids of the set that come before the range. */
static bool expand_range(Expansion *expansion, Copy *copy, jslm_id_range ids, uint64_t index)
{
    const Rv2Entry *entry = copy->entry;
    if (!entry->follows && !claim_ids(expansion, copy->outer, entry, ids))
        return false;
    bool inside = !entry->slot && (entry->in_host || entry->roster != RV2_NO_HOST);
    for (uint64_t id = ids.first; id <= ids.last; id++, index++) {
        copy->share = entry->slot ? index : 0;
        copy->repeats = copy->outer->repeats || (inside && index > 0);
        if (!expand_id(expansion, copy, id))
            return false;
    }
    return true;
}

static bool expand_entry(Expansion *expansion, const Copy *parent, const Rv2Entry *entry, uint32_t position)
{
    const jslm_idset *ids = rv2_entry_ids(entry, position);
    uint64_t count = jslm_idset_count(ids);
    if (count % parent->shares != 0)
        return JSON_FAIL(expansion->reader->error, entry->source,
                         "%" PRIu64 " ids of %.64s cannot be dealt out evenly to %" PRIu64 " slots", count,
                         entry->vertex.type, parent->shares);
    uint64_t start = count / parent->shares * parent->share, end = start + count / parent->shares, passed = 0;
    Copy copy = {parent, entry, .vertex = parent->vertex, .position = position,
                 .shares = entry->slot ? count : 1};
    for (const jslm_id_range *range = ids->ranges; passed < end; range++) {
        uint64_t after = passed + range->last - range->first + 1;
        uint64_t from = start > passed ? start : passed, to = end < after ? end : after;
        jslm_id_range part = {(uint32_t)(range->first + from - passed),
                              (uint32_t)(range->last - (after - to))};
        if (from < to && !expand_range(expansion, &copy, part, from))
            return false;
        passed = after;
    }
    return true;
}

static bool expand_children(Expansion *expansion, const Copy *parent)
{
    Model *model = &expansion->models[parent->entry->number];
    bool copies = parent->entry->roster == RV2_NODES && has_model(model, parent);
    Rv2Replica replica = {parent->vertex, model->vertex};
    if (copies && !RECORD_ADD(expansion->reader->replicas, replica))
        return cluster_fail_memory(expansion->reader->error);
    for (const Rv2Entry *entry = parent->entry->first_child; entry; entry = entry->next)
        for (uint32_t turn = 0; (!copies || entry->vertex.subsystem) && turn < rv2_entry_turns(entry); turn++)
            if (!expand_entry(expansion, parent, entry, parent->position + turn))
                return false;
    return true;
}

static bool build_vertex(Rv2Reader *reader, uint32_t number, uint64_t size)
{
    const Rv2Vertex *record = rv2_vertex(reader, number);
    const Rv2Entry *entry = record->entry;
    jslm_vertex vertex = entry->vertex;
    vertex.id = record->id;
    vertex.size = size;
    reader->assembly.position = entry->source->position;
    assembly_add(&reader->assembly, vertex.subsystem ? JSLM_NONE : record->parent, vertex);
    for (const JsonValue *member = json_value_first(entry->attributes); member; member = member->next)
        assembly_set_attribute(&reader->assembly, number, member->key, member->text);
    if (record->parent != JSLM_NONE && vertex.subsystem)
        rv2_link(reader, vertex.subsystem, record->parent, number, entry->source);
    return cluster_ok(reader->error);
}

static bool build_vertices(Expansion *expansion)
{
    Rv2Reader *reader = expansion->reader;
    uint32_t count = RECORD_COUNT(reader->vertices, Rv2Vertex), merged = 0;
    for (uint32_t number = 0; number < count; number++) {
        const Rv2Entry *entry = rv2_vertex(reader, number)->entry;
        uint64_t size = entry->merges && expansion->merged.values.data
                            ? RECORDS(expansion->merged.values, Merged)[merged++].size
                            : entry->vertex.size;
        if (!build_vertex(reader, number, size))
            return false;
    }
    for (uint32_t i = 0; i < RECORD_COUNT(reader->replicas, Rv2Replica); i++) {
        Rv2Replica replica = RECORDS(reader->replicas, Rv2Replica)[i];
        jslm_builder_copy_contents(reader->assembly.builder, replica.vertex, replica.model, NULL);
    }
    return count > 0 || JSON_FAIL(reader->error, reader->top.source, "\"resources\" holds no resource");
}

/* What a model holds follows it. `next` passes over the replica's own vertices, those outside containment. */
static bool fill_replica(Rv2Reader *reader, Rv2Replica replica, uint32_t *next)
{
    uint32_t start = RECORD_COUNT(reader->tree_order, uint32_t) - 1;
    jslm_builder_copy_contents(reader->assembly.builder, replica.vertex, JSLM_NONE, NULL);
    for (uint32_t original = replica.model + 1;; original++) {
        Rv2Vertex vertex = *rv2_vertex(reader, original);
        if (vertex.parent == JSLM_NONE || vertex.parent < replica.model)
            return true;
        bool exists = vertex.entry->vertex.subsystem;
        uint32_t number = exists ? (*next)++ : RECORD_COUNT(reader->vertices, Rv2Vertex);
        vertex.parent = RECORDS(reader->tree_order, uint32_t)[start + vertex.parent - replica.model];
        if (!exists && !RECORD_ADD(reader->vertices, vertex))
            return cluster_fail_memory(reader->error);
        if (!cluster_append(reader->error, &reader->tree_order, &number, sizeof number) ||
            (!exists && !build_vertex(reader, number, vertex.entry->vertex.size)))
            return false;
    }
}

bool rv2_fill_replicas(Rv2Reader *reader)
{
    uint32_t count = RECORD_COUNT(reader->vertices, Rv2Vertex), filled = 0;
    const Rv2Replica *replicas = RECORDS(reader->replicas, Rv2Replica);
    for (uint32_t next = 0; next < count;) {
        uint32_t vertex = next++;
        bool is_replica =
            filled < RECORD_COUNT(reader->replicas, Rv2Replica) && replicas[filled].vertex == vertex;
        if (!cluster_append(reader->error, &reader->tree_order, &vertex, sizeof vertex) ||
            (is_replica && !fill_replica(reader, replicas[filled++], &next)))
            return false;
    }
    jslm_buffer_free(&reader->replicas);
    return true;
}

bool rv2_expand(Rv2Reader *reader)
{
    Expansion expansion = {.reader = reader,
                           .models = calloc(reader->entry_count + 1, sizeof(Model)),
                           .next_ids = calloc(reader->types.count + 1, sizeof(uint64_t))};
    Copy top = {.entry = &reader->top, .vertex = JSLM_NONE, .shares = 1};
    bool ok =
        expansion.models && expansion.next_ids
            ? expand_children(&expansion, &top) && check_claims(&expansion) && build_vertices(&expansion)
            : cluster_fail_memory(reader->error);
    free(expansion.models);
    free(expansion.next_ids);
    jslm_buffer_free(&expansion.claims);
    name_table_free(&expansion.merged);
    return ok;
}
