/* Finds the vertices that the end of an edge names: hosts, or a path such as rack[0-1]/node[0-14]. */
#include <inttypes.h>

#include "runtime/formats/rv2/reader.h"
#include "runtime/util/bisect.h"

/* TYPE[IDS]#TWIN, or a word alone: a type, a type and an id, or a name. */
typedef struct {
    jslm_buffer word;
    jslm_idset ids, seen;
    bool has_ids;
    uint32_t type, twin;
} Step;

typedef struct {
    Rv2Reader *reader;
    const JsonValue *path;
    jslm_buffer *found;
} Search;

/* A parent, an id and the vertex that has them. */
typedef struct {
    uint32_t key[3];
} Child;

/* Sorting the vertices costs about as much as passing each this often. */
enum { PASSES_PER_SORT = 16 };

static bool link_children(Rv2Reader *reader)
{
    reader->by_id.length = 0;
    free(reader->first_child);
    free(reader->next_sibling);
    uint32_t count = RECORD_COUNT(reader->vertices, Rv2Vertex);
    reader->first_child = malloc((count + 1) * sizeof(uint32_t));
    reader->next_sibling = malloc((count + 1) * sizeof(uint32_t));
    if (!reader->first_child || !reader->next_sibling)
        return cluster_fail_memory(reader->error);
    memset(reader->first_child, 0xff, (count + 1) * sizeof(uint32_t));
    for (uint32_t vertex = count; vertex-- > 0;) {
        uint32_t parent = rv2_vertex(reader, vertex)->parent;
        uint32_t *first = &reader->first_child[parent == JSLM_NONE ? count : parent];
        reader->next_sibling[vertex] = *first;
        *first = vertex;
    }
    return true;
}

/* ---- Steps -------------------------------------------------------------------------------------------- */

static bool parse_ids(Search *search, const char **at, Step *step)
{
    ClusterError *error = search->reader->error;
    size_t length = strcspn(*at, "]");
    if (!(*at)[length])
        return JSON_FAIL(error, search->path, "the path \"%.96s\" lacks a ]", search->path->text);
    char *text = strndup(*at, length + 1);
    if (!text)
        return cluster_fail_memory(error);
    jslm_error cause;
    jslm_status status = jslm_idset_parse(text, &step->ids, &cause);
    free(text);
    *at += length + 1;
    step->has_ids = true;
    return cluster_accepted(error, status, &cause, search->path->position);
}

static bool parse_step(Search *search, const char **at, Step *step)
{
    ClusterError *error = search->reader->error;
    for (; **at && !strchr("/[", **at); ++*at) {
        *at += **at == '\\' && (*at)[1];
        if (!buffer_append(&step->word, *at, 1))
            return cluster_fail_memory(error);
    }
    if (**at == '[' && !parse_ids(search, at, step))
        return false;
    if (**at == '#')
        for (++*at; **at >= '0' && **at <= '9' && step->twin <= JSLM_MAX_MEMBERS; ++*at)
            step->twin = step->twin * 10 + (uint32_t)(**at - '0');
    if (!step->word.length || (**at && **at != '/'))
        return JSON_FAIL(error, search->path, "\"%.96s\" is no host, and no path like rack[0-1]/node[0-14]",
                         search->path->text);
    *at += **at == '/';
    step->type = name_table_find(&search->reader->types, step->word.data);
    return true;
}

static bool step_matches(const Step *step, const Rv2Vertex *vertex)
{
    const Rv2Entry *entry = vertex->entry;
    if (step->has_ids)
        return entry->type == step->type && entry->twin == step->twin &&
               jslm_idset_contains(&step->ids, vertex->id);
    const char *word = step->word.data;
    if (entry->type == step->type || (entry->vertex.name && strcmp(entry->vertex.name, word) == 0))
        return true;
    size_t length = strlen(entry->vertex.type);
    char id[16];
    snprintf(id, sizeof id, "%u", vertex->id);
    return strncmp(word, entry->vertex.type, length) == 0 && strcmp(word + length, id) == 0;
}

static int by_vertex(const void *left, const void *right)
{
    return compare_keys(&((const Rv2Replica *)left)->vertex, &((const Rv2Replica *)right)->vertex, 1);
}

/* Whether the step names a vertex that has no number yet. */
static bool enters_replica(const Rv2Reader *reader, uint32_t parent, const Step *step)
{
    const Rv2Replica *replica = RECORDS_FIND(reader->replicas, (Rv2Replica){.vertex = parent}, by_vertex);
    for (uint32_t child = replica ? reader->first_child[replica->model] : JSLM_NONE; child != JSLM_NONE;
         child = reader->next_sibling[child])
        if (!rv2_vertex(reader, child)->entry->vertex.subsystem &&
            step_matches(step, rv2_vertex(reader, child)))
            return true;
    return false;
}

static bool try_child(Rv2Reader *reader, uint32_t child, Step *step, jslm_buffer *matches)
{
    const Rv2Vertex *vertex = rv2_vertex(reader, child);
    return !step_matches(step, vertex) ||
           (RECORD_ADD(*matches, child) && jslm_idset_add(&step->seen, vertex->id, vertex->id) == JSLM_OK) ||
           cluster_fail_memory(reader->error);
}

static int by_parent_and_id(const void *left, const void *right)
{
    return compare_keys(((const Child *)left)->key, ((const Child *)right)->key, 3);
}

static bool sort_children(Rv2Reader *reader)
{
    uint32_t count = RECORD_COUNT(reader->vertices, Rv2Vertex);
    for (uint32_t number = 0; number < count; number++) {
        const Rv2Vertex *vertex = rv2_vertex(reader, number);
        Child child = {{vertex->parent == JSLM_NONE ? count : vertex->parent, vertex->id, number}};
        if (!RECORD_ADD(reader->by_id, child))
            return cluster_fail_memory(reader->error);
    }
    RECORDS_SORT(reader->by_id, Child, by_parent_and_id);
    return true;
}

/* For a step with one range of ids. Without this, a path for each of N siblings would take N^2 steps. */
static bool look_up_children(Rv2Reader *reader, uint32_t parent, Step *step, jslm_buffer *matches)
{
    if (!reader->by_id.length && !sort_children(reader))
        return false;
    const Child *children = RECORDS(reader->by_id, Child);
    uint32_t count = children ? RECORD_COUNT(reader->by_id, Child) : 0, low = 0;
    const uint32_t first[] = {parent, step->ids.ranges->first}, last[] = {parent, step->ids.ranges->last};
    BISECT(low, count, compare_keys(children[low].key, first, 2) < 0);
    for (; low < count && compare_keys(children[low].key, last, 2) <= 0; low++)
        if (!try_child(reader, children[low].key[2], step, matches))
            return false;
    return true;
}

/* Stops with no complaint if the replicas must be filled first. */
static bool find_children(Rv2Reader *reader, uint32_t parent, Step *step, jslm_buffer *matches)
{
    if (enters_replica(reader, parent, step))
        return false;
    if (step->ids.range_count == 1 &&
        reader->siblings_passed / PASSES_PER_SORT > RECORD_COUNT(reader->vertices, Rv2Vertex))
        return look_up_children(reader, parent, step, matches);
    for (uint32_t child = reader->first_child[parent]; child != JSLM_NONE;
         child = reader->next_sibling[child]) {
        reader->siblings_passed++;
        if (!try_child(reader, child, step, matches))
            return false;
    }
    return true;
}

static bool check_all_seen(Search *search, const Step *step)
{
    ClusterError *error = search->reader->error;
    for (size_t i = 0; i < step->ids.range_count; i++)
        for (uint64_t id = step->ids.ranges[i].first; id <= step->ids.ranges[i].last; id++)
            if (!jslm_idset_contains(&step->seen, (uint32_t)id))
                return JSON_FAIL(error, search->path, "dangling edge: \"%.96s\" leads to no %.64s %" PRIu64,
                                 search->path->text, step->word.data, id);
    return step->seen.range_count > 0 ||
           JSON_FAIL(error, search->path, "dangling edge: \"%.96s\" is no host, and leads to no %.64s",
                     search->path->text, step->word.data);
}

/* Replaces what was found by those of their children that the step names. */
static bool take_step(Search *search, Step *step, bool may_skip_root)
{
    Rv2Reader *reader = search->reader;
    jslm_buffer matches = {0};
    const uint32_t *parents = RECORDS(*search->found, uint32_t);
    bool ok = true;
    for (uint32_t i = 0; ok && i < RECORD_COUNT(*search->found, uint32_t); i++)
        ok = find_children(reader, parents[i], step, &matches);
    if (may_skip_root && !matches.length)
        for (uint32_t root = reader->first_child[parents[0]]; ok && root != JSLM_NONE;
             root = reader->next_sibling[root])
            ok = find_children(reader, root, step, &matches);
    jslm_buffer_free(search->found);
    *search->found = matches;
    return ok && check_all_seen(search, step);
}

static bool walk_down(Search *search)
{
    Rv2Reader *reader = search->reader;
    uint32_t top = RECORD_COUNT(reader->vertices, Rv2Vertex);
    bool ok = (reader->first_child || link_children(reader)) &&
              cluster_append(reader->error, search->found, &top, sizeof top);
    const char *start = search->path->text, *at = start + (*start == '/');
    for (bool first = true; ok && (first || *at); first = false) {
        Step step = {0};
        ok = parse_step(search, &at, &step) && take_step(search, &step, first);
        jslm_buffer_free(&step.word);
        jslm_idset_free(&step.ids);
        jslm_idset_free(&step.seen);
    }
    if (ok || !cluster_ok(reader->error))
        return ok;
    search->found->length = 0;
    return rv2_fill_replicas(reader) && link_children(reader) && walk_down(search);
}

/* ---- Hosts -------------------------------------------------------------------------------------------- */

/* Stops with no complaint if the first name is no host's: the text is then a path. */
static jslm_status find_host(void *context, const char *name)
{
    Search *search = context;
    Rv2Reader *reader = search->reader;
    uint32_t number = name_table_find(&reader->host_names, name);
    if (number == JSLM_NONE && !search->found->length)
        return JSLM_INVALID;
    Rv2Named named =
        number == JSLM_NONE ? (Rv2Named){0} : RECORDS(reader->host_names.values, Rv2Named)[number];
    if (named.count == 1)
        return RECORD_ADD(*search->found, named.vertex) ? JSLM_OK : JSLM_NO_MEMORY;
    JSON_FAIL(reader->error, search->path,
              number == JSLM_NONE ? "dangling edge: no host is called %.96s"
                                  : "several hosts are called %.96s; name the one meant by its path",
              name);
    return JSLM_INVALID;
}

bool rv2_resolve_path(Rv2Reader *reader, const JsonValue *path, jslm_buffer *found)
{
    Search search = {reader, path, found};
    jslm_status status = strchr(path->text, '/') ? find_host(&search, path->text)
                                                 : jslm_hostlist_each(path->text, find_host, &search, NULL);
    if (status == JSLM_NO_MEMORY)
        return cluster_fail_memory(reader->error);
    return cluster_ok(reader->error) && (found->length > 0 || walk_down(&search));
}
