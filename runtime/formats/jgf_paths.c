/* A vertex with several suppliers has its path through the lowest-numbered; the edges tell of the rest. */
#include "runtime/formats/jgf_paths.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/formats/bisect.h"
#include "runtime/formats/graph.h"

typedef struct {
    uint32_t vertex, subsystem;
    uint32_t supplier; /* JSLM_NONE for a root */
} Membership;

bool is_in_containment(const jslm_vertex_info *info)
{
    return strcmp(info->subsystem, CONTAINMENT) == 0;
}

void append_vertex_name(JsonOut *out, const jslm_vertex_info *info)
{
    json_out_text(out, info->name ? info->name : info->type);
    if (!info->name)
        json_out_number(out, info->id);
}

/* ---- Who belongs to which subsystem ------------------------------------------------------------------- */

static bool add_membership(JgfPaths *paths, uint32_t vertex, const char *subsystem, uint32_t supplier)
{
    Membership membership = {vertex, name_table_add(&paths->subsystems, subsystem), supplier};
    return membership.subsystem != JSLM_NONE &&
           jslm_buffer_append(&paths->memberships, &membership, sizeof membership) == JSLM_OK;
}

static bool list_memberships(JgfPaths *paths, const Subgraph *subgraph)
{
    const jslm_edge *edges = (const jslm_edge *)subgraph->edges.data;
    for (size_t i = 0; i < subgraph_edge_count(subgraph); i++)
        if (!add_membership(paths, edges[i].from, edges[i].subsystem, JSLM_NONE) ||
            !add_membership(paths, edges[i].to, edges[i].subsystem, edges[i].from))
            return false;
    const SubgraphVertex *vertices = (const SubgraphVertex *)subgraph->vertices.data;
    for (size_t i = 0; i < subgraph_vertex_count(subgraph); i++) {
        jslm_vertex_info info;
        jslm_cluster_vertex(paths->cluster, vertices[i].vertex, &info);
        if (!is_in_containment(&info) &&
            !add_membership(paths, vertices[i].vertex, info.subsystem, JSLM_NONE))
            return false;
    }
    return true;
}

static uint64_t key_of(const Membership *membership)
{
    return (uint64_t)membership->vertex << 32 | membership->subsystem;
}

static int by_key_and_supplier(const void *left, const void *right)
{
    const Membership *a = left, *b = right;
    if (key_of(a) != key_of(b))
        return key_of(a) < key_of(b) ? -1 : 1;
    return (a->supplier > b->supplier) - (a->supplier < b->supplier);
}

static void merge_memberships(JgfPaths *paths)
{
    Membership *all = (Membership *)paths->memberships.data;
    size_t count = paths->memberships.length / sizeof *all, kept = 0;
    if (count > 0)
        qsort(all, count, sizeof *all, by_key_and_supplier);
    for (size_t i = 0; i < count; i++) {
        if (kept > 0 && key_of(&all[kept - 1]) == key_of(&all[i]))
            continue;
        paths->root_counts[all[i].subsystem] += all[i].supplier == JSLM_NONE;
        all[kept++] = all[i];
    }
    paths->memberships.length = kept * sizeof *all;
}

/* The first membership that is not before this one; NULL unless it is of this vertex. */
static const Membership *find_membership(const JgfPaths *paths, uint32_t vertex, uint32_t subsystem)
{
    const Membership *all = (const Membership *)paths->memberships.data;
    size_t count = paths->memberships.length / sizeof *all, at;
    uint64_t key = key_of(&(Membership){.vertex = vertex, .subsystem = subsystem});
    BISECT(at, count, key_of(&all[at]) < key);
    return at < count && all[at].vertex == vertex ? &all[at] : NULL;
}

static bool has_several_roots(const jslm_cluster *cluster)
{
    jslm_vertex_info info;
    return jslm_cluster_vertex(cluster, 0, &info) && jslm_cluster_vertex(cluster, info.end, &info) &&
           is_in_containment(&info);
}

bool jgf_paths_open(JgfPaths *paths, const Subgraph *subgraph)
{
    *paths = (JgfPaths){.cluster = subgraph->cluster, .adds_root = has_several_roots(subgraph->cluster)};
    if (!list_memberships(paths, subgraph))
        return false;
    paths->root_counts = calloc(paths->subsystems.count + 1, sizeof *paths->root_counts);
    if (paths->root_counts)
        merge_memberships(paths);
    return paths->root_counts != NULL;
}

void jgf_paths_close(JgfPaths *paths)
{
    name_table_free(&paths->subsystems);
    jslm_buffer_free(&paths->memberships);
    jslm_buffer_free(&paths->path);
    free(paths->root_counts);
}

/* ---- Paths -------------------------------------------------------------------------------------------- */

/* A slash in a name would read as a further step. */
static void append_step(JsonOut *path, const jslm_vertex_info *info)
{
    json_out_text(path, "/");
    size_t start = path->buffer->length;
    append_vertex_name(path, info);
    for (char *slash = path->buffer->data; !path->failed && (slash = strchr(slash + start, '/')); start = 0)
        *slash = '_';
}

/* The subsystem's number is JSLM_NONE for containment. */
static void append_path(const JgfPaths *paths, JsonOut *path, uint32_t vertex, uint32_t subsystem, int depth)
{
    jslm_vertex_info info;
    jslm_cluster_vertex(paths->cluster, vertex, &info);
    bool contained = subsystem == JSLM_NONE;
    uint32_t above = contained ? info.parent : find_membership(paths, vertex, subsystem)->supplier;
    if (above != JSLM_NONE && depth < JSLM_MAX_DEPTH)
        append_path(paths, path, above, subsystem, depth + 1);
    else if (contained ? paths->adds_root : paths->root_counts[subsystem] > 1)
        json_out_text(path, "/" ADDED_ROOT_NAME);
    append_step(path, &info);
}

static void write_path(JgfPaths *paths, uint32_t vertex, uint32_t subsystem, JsonOut *out)
{
    paths->path.length = 0;
    JsonOut path = json_out_open(&paths->path);
    append_path(paths, &path, vertex, subsystem, 0);
    out->failed |= path.failed;
    json_out_key(out, subsystem == JSLM_NONE ? CONTAINMENT : name_table_name(&paths->subsystems, subsystem));
    json_out_string(out, path.failed ? "" : paths->path.data);
}

/* The vertex's own subsystem comes first, which is how a reader tells it. */
void jgf_paths_write(JgfPaths *paths, uint32_t vertex, JsonOut *out)
{
    jslm_vertex_info info;
    jslm_cluster_vertex(paths->cluster, vertex, &info);
    uint32_t own = name_table_find(&paths->subsystems, info.subsystem);
    json_out_text(out, "{");
    write_path(paths, vertex, own, out);
    for (const Membership *other = find_membership(paths, vertex, 0); other;
         other = find_membership(paths, vertex, other->subsystem + 1))
        if (other->subsystem != own)
            write_path(paths, vertex, other->subsystem, out);
    json_out_text(out, "}");
}
