/* A vertex with several suppliers has its path through the lowest-numbered; the edges tell of the rest. */
#include "runtime/formats/jgf/paths.h"

#include "runtime/formats/model/graph.h"

typedef struct {
    uint32_t vertex, subsystem;
    uint32_t supplier; /* JSLM_NONE for a root */
} Membership;

bool is_in_containment(const jslm_vertex_info *info)
{
    return strcmp(info->subsystem, CONTAINMENT) == 0;
}

void append_vertex_name(Writer *out, const jslm_vertex_info *info)
{
    write_text(out, info->name ? info->name : info->type);
    if (!info->name)
        json_out_number(out, info->id);
}

/* ---- Who belongs to which subsystem ------------------------------------------------------------------- */

static bool add_membership(JgfPaths *paths, uint32_t vertex, const char *subsystem, uint32_t supplier)
{
    Membership membership = {vertex, name_table_add(&paths->subsystems, subsystem), supplier};
    return membership.subsystem != JSLM_NONE && RECORD_ADD(paths->memberships, membership);
}

static bool list_memberships(JgfPaths *paths, const Subgraph *subgraph)
{
    const jslm_edge *edges = RECORDS(subgraph->edges, jslm_edge);
    for (size_t i = 0; i < RECORD_COUNT(subgraph->edges, jslm_edge); i++)
        if (!add_membership(paths, edges[i].from, edges[i].subsystem, JSLM_NONE) ||
            !add_membership(paths, edges[i].to, edges[i].subsystem, edges[i].from))
            return false;
    const SubgraphVertex *vertices = RECORDS(subgraph->vertices, SubgraphVertex);
    for (size_t i = 0; i < RECORD_COUNT(subgraph->vertices, SubgraphVertex); i++) {
        jslm_vertex_info info;
        jslm_cluster_vertex(paths->cluster, vertices[i].vertex, &info);
        if (!is_in_containment(&info) &&
            !add_membership(paths, vertices[i].vertex, info.subsystem, JSLM_NONE))
            return false;
    }
    return true;
}

static int by_vertex_and_subsystem(const void *left, const void *right)
{
    const Membership *a = left, *b = right;
    return compare_keys((uint32_t[]){a->vertex, a->subsystem}, (uint32_t[]){b->vertex, b->subsystem}, 2);
}

static int then_by_supplier(const void *left, const void *right)
{
    const Membership *a = left, *b = right;
    int order = by_vertex_and_subsystem(a, b);
    return order ? order : compare_keys(&a->supplier, &b->supplier, 1);
}

/* The first membership that is not before this one; NULL unless it is of this vertex. */
static const Membership *find_membership(const JgfPaths *paths, uint32_t vertex, uint32_t subsystem)
{
    const Membership *all = RECORDS(paths->memberships, Membership), wanted = {vertex, subsystem, 0};
    size_t count = RECORD_COUNT(paths->memberships, Membership), at;
    BISECT(at, count, by_vertex_and_subsystem(&all[at], &wanted) < 0);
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
    RECORDS_SORT(paths->memberships, Membership, then_by_supplier);
    records_drop_repeats(&paths->memberships, sizeof(Membership), by_vertex_and_subsystem);
    paths->root_counts = calloc(paths->subsystems.count + 1, sizeof *paths->root_counts);
    const Membership *all = RECORDS(paths->memberships, Membership);
    for (uint32_t i = 0; paths->root_counts && i < RECORD_COUNT(paths->memberships, Membership); i++)
        paths->root_counts[all[i].subsystem] += all[i].supplier == JSLM_NONE;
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
static void append_step(Writer *path, const jslm_vertex_info *info)
{
    write_text(path, "/");
    size_t start = path->buffer->length;
    append_vertex_name(path, info);
    for (char *slash = path->buffer->data; !path->failed && (slash = strchr(slash + start, '/')); start = 0)
        *slash = '_';
}

/* The subsystem's number is JSLM_NONE for containment. */
static void append_path(const JgfPaths *paths, Writer *path, uint32_t vertex, uint32_t subsystem, int depth)
{
    jslm_vertex_info info;
    jslm_cluster_vertex(paths->cluster, vertex, &info);
    bool contained = subsystem == JSLM_NONE;
    uint32_t above = contained ? info.parent : find_membership(paths, vertex, subsystem)->supplier;
    if (above != JSLM_NONE && depth < JSLM_MAX_DEPTH)
        append_path(paths, path, above, subsystem, depth + 1);
    else if (contained ? paths->adds_root : paths->root_counts[subsystem] > 1)
        write_text(path, "/" ADDED_ROOT_NAME);
    append_step(path, &info);
}

static void write_path(JgfPaths *paths, uint32_t vertex, uint32_t subsystem, Writer *out)
{
    paths->path.length = 0;
    Writer path = writer_open(&paths->path);
    append_path(paths, &path, vertex, subsystem, 0);
    out->failed |= path.failed;
    json_out_key(out, subsystem == JSLM_NONE ? CONTAINMENT : name_table_name(&paths->subsystems, subsystem));
    json_out_string(out, path.failed ? "" : paths->path.data);
}

/* The vertex's own subsystem comes first, which is how a reader tells it. */
void jgf_paths_write(JgfPaths *paths, uint32_t vertex, Writer *out)
{
    jslm_vertex_info info;
    jslm_cluster_vertex(paths->cluster, vertex, &info);
    uint32_t own = name_table_find(&paths->subsystems, info.subsystem);
    write_text(out, "{");
    write_path(paths, vertex, own, out);
    for (const Membership *other = find_membership(paths, vertex, 0); other;
         other = find_membership(paths, vertex, other->subsystem + 1))
        if (other->subsystem != own)
            write_path(paths, vertex, other->subsystem, out);
    write_text(out, "}");
}
