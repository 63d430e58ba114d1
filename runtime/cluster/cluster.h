/*
 * A finished cluster, which never changes.
 *
 * Vertices are numbered depth first under a root of our own, vertex 0, so what V holds is V+1 up to its
 * `end`. (Callers see these numbers less one.) Vertices that stand only in another subsystem follow the
 * root's end; they are called foreign, and have the last positions of their types.
 *
 * Each vertex also has a position: its place when the vertices are listed type by type, each type depth
 * first. So the cores under any vertex are one range of positions, and "the free cores under this socket" is
 * a range of one bit set.
 *
 * Identical subtrees share a Shape, which tallies what they hold of each type. A vertex stores only where
 * each of those ranges starts.
 */
#ifndef JSLM_CLUSTER_H
#define JSLM_CLUSTER_H

#include "runtime/util/bisect.h"
#include "runtime/util/bitset.h"
#include "runtime/util/intern.h"

enum { ROOT = 0 };

/* What many vertices have in common. */
typedef struct {
    uint32_t type_name, unit, subsystem; /* strings; the subsystem is "" for containment */
    uint32_t type;
    uint64_t size;   /* as given */
    uint64_t amount; /* in its type's unit */
} Kind;

typedef struct {
    uint32_t name, unit; /* strings; the unit is the finest that any of its vertices has */
    uint32_t first, end; /* its positions */
    uint64_t amount;     /* how much of it there is */
    uint64_t holds;      /* the type_bit of each type found beneath one */
    uint64_t supplies;   /* the type_bit of each type that one supplies directly and does not hold */
    uint32_t supplies_in, flows_in; /* the subsystem of those edges, and of its flow pools; or 0 */
    bool foreign;                   /* some stand only in another subsystem */
    bool pool, nests;               /* nests: one lies beneath another */
    bool inside_hosts;              /* some lie strictly inside a host */
    bool outside_hosts;             /* some neither are nor lie in one */
    bool supplied_locally;          /* a pool that only local suppliers hold, among all vertices with edges */
    bool jointly_owned;             /* some are flow pools that hang on several vertices */
    bool meets_hosts;               /* some are, hold or lie in one */
} Type;

typedef struct {
    uint32_t type, count;
    uint64_t amount;
} Tally;

typedef struct {
    uint64_t amount;
    uint32_t type, kind; /* JSLM_NONE for the root */
    uint32_t first_tally, tally_count;
    uint32_t example; /* one vertex that has it */
    bool is_host, holds_hosts;
} Shape;

typedef struct {
    uint32_t parent, end, shape, position;
    uint32_t host; /* index of the host it is or lies in, or JSLM_NONE */
    union {
        uint32_t first_start; /* with children: its entries in `starts`, one for each tally of its shape */
        uint32_t run_end;     /* without: the end of its run of like siblings with consecutive ids */
    };
    uint32_t id;
} Vertex;

/* About the vertices from this one to the next origin's: they were added in a row, and have one name. */
typedef struct {
    uint32_t vertex, added;
    uint32_t name; /* 0 for the type and the id */
} Origin;

/* Hosts are indexed depth first. */
typedef struct {
    uint32_t vertex, rank, name;
    uint32_t rank_order; /* its place in hosts_by_rank */
    uint32_t first_attribute, attribute_count;
} Host;

typedef struct {
    uint32_t vertex, key, value;
    uint32_t sequence; /* in which they were set */
} Attribute;

typedef struct {
    uint32_t subsystem, from, to;
} Edge;

typedef struct {
    uint32_t subsystem, vertex;
} Neighbour;

/* The other ends of some edges, by vertex. Both are NULL in a cluster without edges. */
typedef struct {
    uint32_t *starts;
    Neighbour *items;
} Neighbours;

typedef struct {
    jslm_queue settings;         /* its pointers say only which strings were given */
    uint32_t name, hosts, ranks; /* strings */
} ClusterQueue;

typedef struct Rooms Rooms;

/*
 * What a search may take, by position. It is all that a search knows of a state, so matching at another time
 * means handing it another Availability.
 */
typedef struct {
    Bitset open; /* may be shared or drawn from: not down, not drained, not at or in an exclusive vertex */
    Bitset idle; /* may be had exclusively: open, and nothing at or beneath it is used or down */
    uint64_t *drawn; /* from each pool vertex */
    Rooms *rooms;    /* see state/rooms.h; or NULL */
} Availability;

/* Entry I is about the Ith foreign vertex, and about the Ith portable number that such vertices have. */
typedef struct {
    uint32_t number, vertex;
} Portable;

struct jslm_cluster {
    Vertex *vertices;
    uint32_t *vertex_at; /* by position */
    uint32_t *starts;
    Origin *origins;
    Shape *shapes;
    Tally *tallies;
    Type *types; /* in order of name */
    Kind *kinds;
    Host *hosts;
    uint32_t *hosts_by_rank;
    Attribute *attributes; /* by vertex, then key */
    Edge *edges;
    Portable *portable;
    Neighbours suppliers, supplied, pools; /* flow pools are not among the supplied */
    uint64_t *local;                       /* a bit for each local supplier; NULL without edges */
    uint64_t *down;                        /* a bit for each vertex built so */
    uint32_t vertex_count, shape_count, type_count, kind_count, host_count, attribute_count, edge_count;
    ClusterQueue *queues;
    uint64_t *queue_hosts; /* for each queue, a bit a host */
    uint32_t origin_count, queue_count;
    uint32_t position_count, pool_positions;              /* pools come first */
    uint32_t node_type, socket_type, core_type, gpu_type; /* each may be JSLM_NONE */
    Strings strings;
    HashTable hosts_by_name;
    bool names_may_repeat;       /* among the hosts */
    jslm_buffer traits, holders; /* see traits.h */
    Availability everything;     /* idle, with every host up */
};

typedef struct {
    uint32_t first, end;
} Range;

/* Types as members of a 64-bit set. Two may share a bit, so a set may only overstate. */
static inline uint64_t type_bit(uint32_t type)
{
    return bit_of(type);
}

static inline const Shape *shape_of(const jslm_cluster *cluster, uint32_t vertex)
{
    return &cluster->shapes[cluster->vertices[vertex].shape];
}

static inline uint64_t amount_at(const jslm_cluster *cluster, uint32_t position)
{
    return shape_of(cluster, cluster->vertex_at[position])->amount;
}

static inline bool is_leaf(const jslm_cluster *cluster, uint32_t vertex)
{
    return cluster->vertices[vertex].end == vertex + 1;
}

static inline bool is_pool(const jslm_cluster *cluster, uint32_t vertex)
{
    return cluster->vertices[vertex].position < cluster->pool_positions;
}

static inline bool is_foreign_vertex(const jslm_cluster *cluster, uint32_t vertex)
{
    return vertex >= cluster->vertices[ROOT].end;
}

/* A number for a vertex that does not depend on the order in which the cluster was built. */
static inline uint32_t portable_number(const jslm_cluster *cluster, uint32_t vertex)
{
    uint32_t first = cluster->vertices[ROOT].end;
    return vertex < first ? vertex : cluster->portable[vertex - first].number;
}

static inline uint32_t vertex_numbered(const jslm_cluster *cluster, uint32_t number)
{
    uint32_t first = cluster->vertices[ROOT].end;
    return number < first ? number : cluster->portable[number - first].vertex;
}

static inline Range neighbours_of(const Neighbours *neighbours, uint32_t vertex)
{
    return neighbours->starts ? (Range){neighbours->starts[vertex], neighbours->starts[vertex + 1]}
                              : (Range){0, 0};
}

/* Whether a vertex outside the hosts supplies only a few hosts that lie close together: each once, in order,
 * in one subsystem. */
static inline bool is_local_supplier(const jslm_cluster *cluster, uint32_t vertex)
{
    return cluster->local && has_bit(cluster->local, vertex);
}

/* The vertex that a flow pool hangs on; JSLM_NONE for any other vertex. */
static inline uint32_t owner_of(const jslm_cluster *cluster, uint32_t pool)
{
    Range owners = neighbours_of(&cluster->suppliers, pool);
    bool owned = owners.first < owners.end && is_foreign_vertex(cluster, pool) && is_pool(cluster, pool);
    return owned ? cluster->suppliers.items[owners.first].vertex : JSLM_NONE;
}

static inline bool supplies_anything(const jslm_cluster *cluster, uint32_t vertex)
{
    Range supplied = neighbours_of(&cluster->supplied, vertex);
    return supplied.first < supplied.end;
}

static inline bool has_several_owners(const jslm_cluster *cluster, uint32_t pool)
{
    Range owners = neighbours_of(&cluster->suppliers, pool);
    return owners.end - owners.first > 1;
}

/* Whether a flow pool is drawn on only by jobs that use its owner, or something in that. */
static inline bool is_private_pool(const jslm_cluster *cluster, uint32_t pool)
{
    return !has_several_owners(cluster, pool) && !supplies_anything(cluster, owner_of(cluster, pool));
}

/* What a shape holds of a type, or NULL. */
static inline const Tally *find_tally(const jslm_cluster *cluster, const Shape *shape, uint32_t type)
{
    const Tally *tallies = &cluster->tallies[shape->first_tally];
    for (uint32_t i = 0; i < shape->tally_count; i++)
        if (tallies[i].type == type)
            return &tallies[i];
    return NULL;
}

/* The positions beneath a vertex that the `index`th tally of its shape counts. */
static inline Range tally_range(const jslm_cluster *cluster, uint32_t vertex, uint32_t index)
{
    uint32_t first = cluster->starts[cluster->vertices[vertex].first_start + index];
    return (Range){first, first + cluster->tallies[shape_of(cluster, vertex)->first_tally + index].count};
}

/* The positions of a type strictly beneath a vertex; {0, 0} if there are none. */
static inline Range range_beneath(const jslm_cluster *cluster, uint32_t vertex, uint32_t type)
{
    const Shape *shape = shape_of(cluster, vertex);
    const Tally *tally = find_tally(cluster, shape, type);
    if (!tally)
        return (Range){0, 0};
    return tally_range(cluster, vertex, (uint32_t)(tally - &cluster->tallies[shape->first_tally]));
}

/* The first of these positions, all of one type, whose vertex is at or after `vertex`. */
static inline uint32_t position_in(const jslm_cluster *cluster, Range range, uint32_t vertex)
{
    return range.first + count_below(cluster->vertex_at + range.first, range.end - range.first, vertex);
}

static inline const char *type_name(const jslm_cluster *cluster, uint32_t type)
{
    return string_at(&cluster->strings, cluster->types[type].name);
}

static inline const char *host_name(const jslm_cluster *cluster, uint32_t host)
{
    return string_at(&cluster->strings, cluster->hosts[host].name);
}

static inline uint64_t *hosts_of_queue(const jslm_cluster *cluster, uint32_t queue)
{
    return cluster->queue_hosts + (size_t)queue * words_for(cluster->host_count);
}

/* JSLM_NONE if there is none. */
uint32_t jslm_find_type(const jslm_cluster *cluster, const char *name);
/* The first position of a type whose vertex is at or after `vertex`. */
uint32_t jslm_position_from(const jslm_cluster *cluster, uint32_t type, uint32_t vertex);
/* The indexes of the hosts at or beneath a vertex. */
Range jslm_hosts_under(const jslm_cluster *cluster, uint32_t vertex);
/* Gives in turn each host with this name, then JSLM_NONE. Start `probe` at 0. */
uint32_t jslm_next_host_named(const jslm_cluster *cluster, const char *name, uint32_t *probe);
/* The index of the origin that is about a vertex. */
uint32_t jslm_find_origin(const jslm_cluster *cluster, uint32_t vertex);
/* The builder's number for a vertex, and its name. */
Origin jslm_origin_of(const jslm_cluster *cluster, uint32_t vertex);
/* The indexes of a vertex's attributes. */
Range jslm_attributes_of(const jslm_cluster *cluster, uint32_t vertex);

bool jslm_availability_copy(Availability *copy, const jslm_cluster *cluster);
void jslm_availability_free(Availability *availability);

#endif
