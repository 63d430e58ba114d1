/* Reads the tree of an Rv2 file as it is written, and checks its size before anything is expanded. */
#include "runtime/formats/model/graph.h"
#include "runtime/formats/rv2/reader.h"

const jslm_idset *rv2_entry_ids(const Rv2Entry *entry, uint32_t position)
{
    return &entry->ids[entry->id_sets > 1 ? position : 0];
}

uint32_t rv2_entry_turns(const Rv2Entry *entry)
{
    return entry->parent->array_length ? 1 : entry->id_sets;
}

/* NULL if it is empty. */
static const char *read_text(const JsonValue *object, const char *key, ClusterError *error)
{
    const JsonValue *value = json_value_optional(object, key, TOKEN_STRING, error);
    return value && *value->text ? value->text : NULL;
}

static bool read_flag(const JsonValue *object, const char *key, ClusterError *error)
{
    const JsonValue *value = json_value_optional(object, key, TOKEN_BOOLEAN, error);
    return value && strcmp(value->text, "true") == 0;
}

static bool check_array_length(Rv2Entry *entry, const JsonValue *ids, ClusterError *error)
{
    if (ids->kind != TOKEN_ARRAY)
        return true;
    if (entry->id_sets == 0)
        return JSON_FAIL(error, ids, "\"ids\" is an empty array");
    if (entry->array_length && entry->array_length != entry->id_sets)
        return JSON_FAIL(error, ids,
                         "arrays of unequal length: these \"ids\" have %u idsets, those above have %u",
                         entry->id_sets, entry->array_length);
    entry->array_length = entry->id_sets;
    return true;
}

static bool read_ids(Rv2Entry *entry, ClusterError *error)
{
    const JsonValue *ids = json_value_optional(entry->source, "ids", TOKEN_STRING | TOKEN_ARRAY, error);
    uint32_t count = ids ? 0 : 1;
    RV2_EACH (item, ids)
        count++;
    entry->ids = calloc(count + 1, sizeof *entry->ids);
    if (!entry->ids)
        return cluster_fail_memory(error);
    entry->id_sets = count;
    if (!ids)
        return jslm_idset_add(entry->ids, 0, 0) == JSLM_OK || cluster_fail_memory(error);
    jslm_idset *set = entry->ids;
    RV2_EACH (item, ids) {
        *set = json_value_idset(item, error);
        if (set++->range_count == 0)
            return JSON_FAIL(error, item, "\"ids\" names no id");
    }
    return check_array_length(entry, ids, error);
}

static bool read_scope(Rv2Entry *entry, ClusterError *error)
{
    const JsonValue *type = json_value_optional(entry->source, "ids_under", TOKEN_STRING, error);
    if (!type)
        return true;
    for (const Rv2Entry *above = entry->parent; above->parent && !entry->scope; above = above->parent)
        if (strcmp(above->vertex.type, type->text) == 0)
            entry->scope = above;
    return entry->scope || JSON_FAIL(error, type, "\"ids_under\" names %.64s, but this %.64s lies in none",
                                     type->text, entry->vertex.type);
}

static bool find_role(Rv2Entry *entry, ClusterError *error)
{
    const Rv2Entry *parent = entry->parent;
    if (entry->vertex.subsystem && strcmp(entry->vertex.subsystem, CONTAINMENT) == 0)
        entry->vertex.subsystem = NULL;
    entry->slot = strcmp(entry->vertex.type, "slot") == 0 && !read_flag(entry->source, "resource", error);
    entry->in_host = parent->in_host || parent->roster != RV2_NO_HOST;
    bool may_be_host = !entry->in_host && !entry->vertex.subsystem && !entry->slot;
    if (may_be_host && strcmp(entry->vertex.type, "node") == 0)
        entry->roster = RV2_NODES;
    else if (may_be_host && read_flag(entry->source, "host", error))
        entry->roster = RV2_OTHER_HOSTS;
    return !parent->vertex.subsystem || entry->vertex.subsystem ||
           JSON_FAIL(error, entry->source,
                     "this %.64s needs a \"subsystem\": its parent is not in containment",
                     entry->vertex.type);
}

static bool read_entry(Rv2Reader *reader, Rv2Entry *entry)
{
    const JsonValue *object = entry->source;
    ClusterError *error = reader->error;
    entry->vertex = (jslm_vertex){
        .type = read_text(object, "type", error),
        .name = read_text(object, "name", error),
        .rank = -1,
        .size = (uint64_t)json_value_number(object, "size", 1, INT64_MAX, error),
        .unit = read_text(object, "unit", error),
        .subsystem = read_text(object, "subsystem", error),
        .down = read_flag(object, "down", error),
    };
    if (!entry->vertex.type)
        return JSON_FAIL(error, object, "this resource has no \"type\"");
    entry->type = name_table_add(&reader->types, entry->vertex.type);
    if (entry->type == JSLM_NONE)
        return cluster_fail_memory(error);
    entry->number = reader->entry_count++;
    entry->attributes = json_value_optional(object, "attributes", TOKEN_OBJECT, error);
    entry->twin = (uint32_t)json_value_number(object, "twin", 0, JSLM_MAX_MEMBERS, error);
    entry->follows = read_flag(object, "ids_follow", error);
    entry->merges = read_flag(object, "merge", error);
    if (!read_ids(entry, error) || !read_scope(entry, error))
        return false;
    for (const JsonValue *member = json_value_first(entry->attributes); member; member = member->next)
        json_value_expect(member, TOKEN_STRING | TOKEN_NUMBER | TOKEN_BOOLEAN, NULL, error);
    return find_role(entry, error) && cluster_ok(error);
}

static bool read_children(Rv2Reader *reader, Rv2Entry *parent, const JsonValue *list)
{
    Rv2Entry **link = &parent->first_child;
    RV2_EACH (object, list) {
        if (!json_value_expect(object, TOKEN_OBJECT, NULL, reader->error))
            return false;
        Rv2Entry *entry = *link = malloc(sizeof *entry);
        if (!entry)
            return cluster_fail_memory(reader->error);
        *entry = (Rv2Entry){
            .source = object, .parent = parent, .array_length = parent->array_length, .roster = RV2_NO_HOST};
        link = &entry->next;
        if (!read_entry(reader, entry) ||
            !read_children(reader, entry,
                           json_value_optional(object, "children", TOKEN_ARRAY, reader->error)))
            return false;
    }
    return cluster_ok(reader->error);
}

/* Adds to `total` the vertices and slots that `copies` of the parent hold. */
static bool count_children(const Rv2Entry *parent, uint32_t position, uint64_t copies, uint64_t *total,
                           ClusterError *error)
{
    for (const Rv2Entry *entry = parent->first_child; entry; entry = entry->next) {
        for (uint32_t turn = 0; turn < rv2_entry_turns(entry); turn++) {
            uint64_t count = copies * jslm_idset_count(rv2_entry_ids(entry, position + turn));
            *total += count;
            if (*total > JSLM_MAX_MEMBERS)
                return cluster_fail(error, CLUSTER_TOO_LARGE, entry->source->position,
                                    "with this %.64s the cluster has more vertices than the limit of %u",
                                    entry->vertex.type, JSLM_MAX_MEMBERS);
            if (!count_children(entry, position + turn, entry->slot ? copies : count, total, error))
                return false;
        }
    }
    return true;
}

bool rv2_read_entries(Rv2Reader *reader, const JsonValue *resources)
{
    uint64_t total = 0;
    reader->top = (Rv2Entry){.source = resources, .roster = RV2_NO_HOST};
    return read_children(reader, &reader->top, resources) &&
           count_children(&reader->top, 0, 1, &total, reader->error);
}

void rv2_free_entries(Rv2Entry *first)
{
    while (first) {
        Rv2Entry *next = first->next;
        rv2_free_entries(first->first_child);
        for (uint32_t i = 0; i < first->id_sets; i++)
            jslm_idset_free(&first->ids[i]);
        free(first->ids);
        free(first);
        first = next;
    }
}
