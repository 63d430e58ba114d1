/*
 * What stays the same when a cluster is read again, from another format or in another order.
 *
 * Contained vertices are sorted when a cluster is built, but foreign ones keep the order they were added in.
 * So each also gets a portable number, by what it is and what it is linked to. The digest is taken over
 * portable numbers: where two digests are equal, each such number means the same vertex.
 *
 * Digests and portable numbers are kept in files. Nothing here may ever give another value.
 */
#include "runtime/cluster/builder.h"

typedef struct {
    uint64_t traits, links;
    uint32_t vertex;
} ForeignKey;

static uint64_t absorb(uint64_t digest, uint64_t value)
{
    digest = ((digest ^ value) + 0x9e3779b97f4a7c15U) * 0xbf58476d1ce4e5b9U;
    digest = (digest ^ digest >> 29) * 0x94d049bb133111ebU;
    return digest ^ digest >> 32;
}

static uint64_t digest_text(const char *text, bool any_case)
{
    uint64_t digest = 0;
    for (const unsigned char *next = (const unsigned char *)text; *next; next++)
        digest = absorb(digest, any_case && *next >= 'A' && *next <= 'Z' ? *next - 'A' + 'a' : *next);
    return digest;
}

/* A flow pool's id is left out: formats count them differently, and its owner tells it from the others. */
static uint64_t digest_traits(const jslm_cluster *cluster, uint32_t vertex)
{
    const Shape *shape = shape_of(cluster, vertex);
    const char *unit = string_at(&cluster->strings, cluster->types[shape->type].unit);
    uint64_t digest = absorb(digest_text(type_name(cluster, shape->type), false), digest_text(unit, true));
    digest = absorb(digest, shape->amount);
    return owner_of(cluster, vertex) == JSLM_NONE ? absorb(digest, cluster->vertices[vertex].id) : digest;
}

static uint64_t digest_edge(const jslm_cluster *cluster, const Edge *edge, uint64_t from, uint64_t to)
{
    return absorb(absorb(digest_text(string_at(&cluster->strings, edge->subsystem), false), from), to);
}

static int by_foreign_key(const void *left, const void *right)
{
    const ForeignKey *a = left;
    const ForeignKey *b = right;
    if (a->traits != b->traits)
        return a->traits < b->traits ? -1 : 1;
    if (a->links != b->links)
        return a->links < b->links ? -1 : 1;
    return (a->vertex > b->vertex) - (a->vertex < b->vertex);
}

static void sum_links(const jslm_cluster *cluster, ForeignKey *keys)
{
    uint32_t first = cluster->vertices[ROOT].end;
    for (const Edge *edge = cluster->edges; edge < cluster->edges + cluster->edge_count; edge++) {
        uint64_t from = edge->from < first ? edge->from : keys[edge->from - first].traits;
        uint64_t to = edge->to < first ? edge->to : keys[edge->to - first].traits;
        if (edge->from >= first)
            keys[edge->from - first].links += digest_edge(cluster, edge, ROOT, to);
        if (edge->to >= first)
            keys[edge->to - first].links += digest_edge(cluster, edge, from, ROOT);
    }
}

bool jslm_number_foreign_vertices(jslm_cluster *cluster)
{
    uint32_t first = cluster->vertices[ROOT].end;
    uint32_t count = cluster->vertex_count - first;
    if (count == 0)
        return true;
    ForeignKey *keys = new_array(count, sizeof *keys);
    cluster->portable = new_array(count, sizeof *cluster->portable);
    if (!keys || !cluster->portable) {
        free(keys);
        return false;
    }
    for (uint32_t i = 0; i < count; i++)
        keys[i] = (ForeignKey){.traits = digest_traits(cluster, first + i), .vertex = first + i};
    if (cluster->edge_count)
        sum_links(cluster, keys);
    qsort(keys, count, sizeof *keys, by_foreign_key);
    for (uint32_t i = 0; i < count; i++) {
        cluster->portable[keys[i].vertex - first].number = first + i;
        cluster->portable[i].vertex = keys[i].vertex;
    }
    free(keys);
    return true;
}

uint64_t jslm_cluster_digest(const jslm_cluster *cluster)
{
    uint64_t digest = absorb(cluster->vertex_count, cluster->vertices[ROOT].end);
    for (uint32_t number = 1; number < cluster->vertex_count; number++) {
        uint32_t vertex = vertex_numbered(cluster, number);
        digest = absorb(absorb(digest, digest_traits(cluster, vertex)), cluster->vertices[vertex].parent);
    }
    for (uint32_t i = 0; i < cluster->host_count; i++) {
        digest = absorb(absorb(digest, cluster->hosts[i].vertex), cluster->hosts[i].rank);
        digest = absorb(digest, digest_text(host_name(cluster, i), false));
    }
    uint64_t edges = 0; /* a sum, which has no order */
    for (uint32_t i = 0; i < cluster->edge_count; i++) {
        const Edge *edge = &cluster->edges[i];
        edges += digest_edge(cluster, edge, portable_number(cluster, edge->from),
                             portable_number(cluster, edge->to));
    }
    return absorb(digest, edges);
}
