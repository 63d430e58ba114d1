/* The second stage of finishing a cluster: finds its hosts, ranks them, and numbers the vertices depth first.
 */
#include "runtime/cluster/builder.h"

enum { HOLDS_NODE = 1, IS_HOST = 2, IN_HOST = 4 };

typedef struct {
    uint32_t key[4]; /* the lowest rank, the type, the id and the draft */
} SiblingKey;

/* The next id of a type for vertices that came without one, and the host that it holds for. */
typedef struct {
    uint32_t next, host;
} IdCounter;

/* Arrays here are by draft; the root is one more draft after the last. */
typedef struct {
    jslm_cluster *cluster;
    const jslm_builder *builder;
    jslm_error *error;
    uint32_t root, contained; /* contained: how many entries `top_down` has */
    uint32_t *first_child;    /* where a draft's children start in `children` */
    uint32_t *children, *top_down;
    uint32_t *lowest_rank; /* of the hosts at or beneath it */
    uint32_t *numbers;
    unsigned char *marks;
    IdCounter *ids; /* two for each type: inside hosts and outside */
    jslm_buffer keys, origins;
    Indexer indexer;
    uint64_t copied; /* how many vertices are copies */
} Ordering;

/* Of what lies beneath a draft. */
typedef struct {
    uint32_t count, height;
} Extent;

static const Kind *kind_of(const Ordering *order, uint32_t draft)
{
    return &order->cluster->kinds[draft_at(order->builder, draft)->kind];
}

static uint32_t parent_of(const Ordering *order, uint32_t draft)
{
    uint32_t parent = draft_at(order->builder, draft)->parent;
    return parent == JSLM_NONE ? order->root : parent;
}

static void list_children(Ordering *order)
{
    for (uint32_t draft = 0; draft < order->root; draft++)
        order->first_child[parent_of(order, draft)]++;
    for (uint32_t draft = 1; draft <= order->root + 1; draft++)
        order->first_child[draft] += order->first_child[draft - 1];
    for (uint32_t draft = order->root; draft-- > 0;)
        order->children[--order->first_child[parent_of(order, draft)]] = draft;
}

/* Whether a draft stands only in another subsystem. */
static bool is_foreign(const Ordering *order, uint32_t draft)
{
    return kind_of(order, draft)->subsystem && parent_of(order, draft) == order->root &&
           order->first_child[draft] == order->first_child[draft + 1];
}

static jslm_status report_cycle(const Ordering *order)
{
    uint32_t draft = 0;
    while (order->numbers[draft])
        draft++;
    /* What the root does not reach is in a cycle or beneath one; climbing long enough ends in it. */
    for (uint32_t step = 0; step < order->root; step++)
        draft = parent_of(order, draft);
    return at_vertex(order->error, draft,
                     jslm_fail(order->error, JSLM_INVALID, "containment has a cycle: a %.60s contains itself",
                               type_name(order->cluster, kind_of(order, draft)->type)));
}

static jslm_status too_deep(const Ordering *order)
{
    return jslm_fail(order->error, JSLM_TOO_LARGE, "the cluster nests deeper than the limit of %d",
                     JSLM_MAX_DEPTH);
}

/* Lists parents before their children, with each draft's depth in `numbers` for now. */
static jslm_status list_top_down(Ordering *order)
{
    order->top_down[order->contained++] = order->root;
    for (uint32_t next = 0; next < order->contained; next++) {
        uint32_t parent = order->top_down[next];
        for (uint32_t i = order->first_child[parent]; i < order->first_child[parent + 1]; i++) {
            uint32_t child = order->children[i];
            order->top_down[order->contained++] = child;
            order->numbers[child] = order->numbers[parent] + 1;
            if (order->numbers[child] > JSLM_MAX_DEPTH)
                return at_vertex(order->error, child, too_deep(order));
        }
    }
    return order->contained > order->root ? JSLM_OK : report_cycle(order);
}

static bool may_be_host(const Ordering *order, uint32_t draft)
{
    uint32_t type = kind_of(order, draft)->type;
    if (is_foreign(order, draft))
        return false;
    return type == order->cluster->node_type ||
           (draft_at(order->builder, draft)->rank != JSLM_NONE && !order->cluster->types[type].pool &&
            !(order->marks[draft] & HOLDS_NODE));
}

static void find_hosts(Ordering *order)
{
    for (uint32_t i = order->contained; i-- > 1;) {
        uint32_t draft = order->top_down[i];
        if (kind_of(order, draft)->type == order->cluster->node_type || order->marks[draft])
            order->marks[parent_of(order, draft)] = HOLDS_NODE;
    }
    for (uint32_t i = 1; i < order->contained; i++) {
        uint32_t draft = order->top_down[i];
        if (order->marks[parent_of(order, draft)] & (IS_HOST | IN_HOST)) {
            order->marks[draft] = IN_HOST;
        } else if (may_be_host(order, draft)) {
            order->marks[draft] = IS_HOST;
            order->cluster->host_count++;
        }
    }
}

/* Needs the depths that list_top_down left. */
static jslm_status count_copy(Ordering *order, uint32_t draft, const Extent *extents)
{
    uint32_t model = draft_at(order->builder, draft)->model - 1U;
    if (order->marks[draft] != IS_HOST || order->marks[model] != IS_HOST || extents[draft].count ||
        kind_of(order, draft) != kind_of(order, model) || draft_at(order->builder, model)->model)
        return jslm_fail(order->error, JSLM_INVALID,
                         "only an empty host can copy a like host that is no copy");
    order->copied += extents[model].count;
    if (order->copied + order->root > JSLM_MAX_MEMBERS)
        return jslm_over_limit(order->error, "vertices");
    return order->numbers[draft] + extents[model].height > JSLM_MAX_DEPTH ? too_deep(order) : JSLM_OK;
}

static jslm_status count_copies(Ordering *order)
{
    Extent *extents = new_array(order->root + 1, sizeof *extents);
    if (!extents)
        return out_of_memory(order->error);
    for (uint32_t i = order->contained; i-- > 1;) {
        Extent inner = extents[order->top_down[i]];
        Extent *outer = &extents[parent_of(order, order->top_down[i])];
        *outer = (Extent){outer->count + inner.count + 1, (uint32_t)larger(outer->height, inner.height + 1)};
    }
    jslm_status status = JSLM_OK;
    for (uint32_t draft = 0; draft < order->root && status == JSLM_OK; draft++)
        if (draft_at(order->builder, draft)->model)
            status = at_vertex(order->error, draft, count_copy(order, draft, extents));
    free(extents);
    return status;
}

/* Gives each host without a rank the lowest unused one, and carries the lowest ranks upward. */
static bool rank_hosts(Ordering *order)
{
    uint32_t host_count = order->cluster->host_count;
    uint64_t *used = new_array(words_for(host_count), sizeof *used);
    if (!used)
        return false;
    for (uint32_t draft = 0; draft < order->root; draft++) {
        order->lowest_rank[draft] =
            order->marks[draft] == IS_HOST ? draft_at(order->builder, draft)->rank : JSLM_NONE;
        if (order->lowest_rank[draft] < host_count)
            set_bit(used, order->lowest_rank[draft]);
    }
    for (uint32_t draft = 0, rank = 0; draft < order->root; draft++) {
        if (order->marks[draft] != IS_HOST || order->lowest_rank[draft] != JSLM_NONE)
            continue;
        while (has_bit(used, rank))
            rank++;
        order->lowest_rank[draft] = rank++;
    }
    for (uint32_t i = order->contained; i-- > 1;) {
        uint32_t *above = &order->lowest_rank[parent_of(order, order->top_down[i])];
        *above = (uint32_t)smaller(*above, order->lowest_rank[order->top_down[i]]);
    }
    free(used);
    return true;
}

static int by_sibling_key(const void *left, const void *right)
{
    return compare_keys(((const SiblingKey *)left)->key, ((const SiblingKey *)right)->key, 4);
}

static bool sort_children(Ordering *order, uint32_t parent)
{
    uint32_t *children = &order->children[order->first_child[parent]];
    uint32_t count = order->first_child[parent + 1] - order->first_child[parent];
    if (count < 2)
        return true;
    if (!buffer_reserve(&order->keys, count * sizeof(SiblingKey)))
        return false;
    SiblingKey *keys = (SiblingKey *)order->keys.data;
    bool sorted = true;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t child = children[i];
        keys[i] = (SiblingKey){{order->lowest_rank[child], kind_of(order, child)->type,
                                draft_at(order->builder, child)->id, child}};
        sorted = sorted && (i == 0 || by_sibling_key(&keys[i - 1], &keys[i]) < 0);
    }
    if (!sorted)
        qsort(keys, count, sizeof *keys, by_sibling_key);
    for (uint32_t i = 0; i < count; i++)
        children[i] = keys[i].key[3];
    return true;
}

static uint32_t choose_id(Ordering *order, uint32_t draft, uint32_t host)
{
    bool inside = order->marks[draft] == IN_HOST;
    IdCounter *counter = &order->ids[2 * kind_of(order, draft)->type + inside];
    if (inside && counter->host != host)
        *counter = (IdCounter){0, host};
    uint32_t id = draft_at(order->builder, draft)->id;
    id = id == JSLM_NONE ? counter->next : id;
    counter->next = (uint32_t)smaller(larger(counter->next, id + 1), JSLM_NONE - 1);
    return id;
}

static bool add_origin(Ordering *order, Origin origin)
{
    jslm_cluster *cluster = order->cluster;
    if (cluster->origin_count) {
        Origin last = cluster->origins[cluster->origin_count - 1];
        if (last.name == origin.name && last.added - last.vertex == origin.added - origin.vertex)
            return true;
    }
    if (!buffer_push(&order->origins, sizeof origin))
        return false;
    cluster->origins = (Origin *)order->origins.data;
    cluster->origins[cluster->origin_count++] = origin;
    return true;
}

/* Fills the host just added with what an earlier one holds, shapes and all. */
static bool stamp(Ordering *order, uint32_t vertex, uint32_t example)
{
    jslm_cluster *cluster = order->cluster;
    Vertex *vertices = cluster->vertices;
    uint32_t shift = vertex - example;
    uint32_t end = vertices[example].end;
    uint32_t host = vertices[vertex].host;
    memcpy(&vertices[vertex + 1], &vertices[example + 1], (end - example - 1) * sizeof(Vertex));
    for (Vertex *copy = &vertices[vertex + 1]; copy < &vertices[end + shift]; copy++) {
        copy->parent += shift;
        copy->end += shift;
        copy->host = host;
    }
    vertices[vertex].shape = vertices[example].shape;
    vertices[vertex].end = cluster->vertex_count = end + shift;
    for (uint32_t i = jslm_find_origin(cluster, example + 1);
         example + 1 < end && i < cluster->origin_count && cluster->origins[i].vertex < end; i++) {
        Origin origin = cluster->origins[i];
        uint32_t first = (uint32_t)larger(origin.vertex, example + 1);
        if (!add_origin(order, (Origin){first + shift, origin.added + (first - origin.vertex), origin.name}))
            return false;
    }
    return true;
}

static bool add_children(Ordering *order, uint32_t draft, uint32_t vertex);

/* Until a model has its own turn, its entry in `numbers` is the first copy of it. */
static bool add_copy(Ordering *order, uint32_t model, uint32_t vertex)
{
    if (order->numbers[model])
        return stamp(order, vertex, order->numbers[model]);
    order->numbers[model] = vertex;
    return add_children(order, model, vertex);
}

/* Adds a draft and all that it holds. */
static bool add_vertex(Ordering *order, uint32_t index, uint32_t parent)
{
    jslm_cluster *cluster = order->cluster;
    const Draft *draft = draft_at(order->builder, index);
    uint32_t vertex = order->numbers[index] = cluster->vertex_count++;
    uint32_t host = cluster->vertices[parent].host;
    bool is_host = order->marks[index] == IS_HOST;
    if (is_host) {
        host = cluster->host_count++;
        cluster->hosts[host] =
            (Host){.vertex = vertex, .rank = order->lowest_rank[index], .name = draft->name};
    }
    cluster->vertices[vertex] =
        (Vertex){.parent = parent, .shape = draft->kind, .host = host, .id = choose_id(order, index, host)};
    if (!add_origin(order, (Origin){vertex, index, is_host ? 0 : draft->name}))
        return false;
    return draft->model ? add_copy(order, draft->model - 1U, vertex) : add_children(order, index, vertex);
}

static bool add_children(Ordering *order, uint32_t draft, uint32_t vertex)
{
    if (!sort_children(order, draft))
        return false;
    for (uint32_t i = order->first_child[draft]; i < order->first_child[draft + 1]; i++) {
        uint32_t child = order->children[i];
        if (!is_foreign(order, child) && !add_vertex(order, child, vertex))
            return false;
    }
    order->cluster->vertices[vertex].end = order->cluster->vertex_count;
    return jslm_find_shape(&order->indexer, vertex);
}

static bool add_vertices(Ordering *order)
{
    jslm_cluster *cluster = order->cluster;
    uint32_t count = (uint32_t)order->copied + order->root + 1;
    cluster->vertices = new_dense_array(count, sizeof(Vertex));
    cluster->down = new_array(words_for(count), sizeof(uint64_t));
    cluster->hosts = new_array(cluster->host_count, sizeof(Host));
    if (!cluster->vertices || !cluster->down || !cluster->hosts ||
        !jslm_indexer_open(&order->indexer, cluster))
        return false;
    memset(order->numbers, 0, order->root * sizeof(uint32_t));
    cluster->host_count = 0;
    cluster->vertices[cluster->vertex_count++] =
        (Vertex){.parent = JSLM_NONE, .shape = JSLM_NONE, .position = JSLM_NONE, .host = JSLM_NONE};
    if (!add_children(order, order->root, ROOT))
        return false;
    for (uint32_t draft = 0; draft < order->root; draft++) {
        if (is_foreign(order, draft) && !add_vertex(order, draft, ROOT))
            return false;
        if (draft_at(order->builder, draft)->down)
            set_bit(cluster->down, order->numbers[draft]);
    }
    return true;
}

static jslm_status arrange(Ordering *order)
{
    if (!order->first_child || !order->children || !order->top_down || !order->lowest_rank || !order->marks ||
        !order->ids)
        return out_of_memory(order->error);
    list_children(order);
    jslm_status status = list_top_down(order);
    if (status != JSLM_OK)
        return status;
    find_hosts(order);
    status = order->builder->has_copies ? count_copies(order) : JSLM_OK;
    if (status != JSLM_OK)
        return status;
    return rank_hosts(order) && add_vertices(order) ? JSLM_OK : out_of_memory(order->error);
}

jslm_status jslm_order_vertices(jslm_cluster *cluster, const jslm_builder *builder, uint32_t *numbers,
                                jslm_error *error)
{
    size_t count = draft_count(builder);
    Ordering order = {
        .cluster = cluster,
        .builder = builder,
        .error = error,
        .root = (uint32_t)count,
        .first_child = new_array(count + 2, sizeof(uint32_t)),
        .children = new_array(count, sizeof(uint32_t)),
        .top_down = new_array(count + 1, sizeof(uint32_t)),
        .lowest_rank = new_array(count + 1, sizeof(uint32_t)),
        .marks = new_array(count + 1, 1),
        .ids = new_array(cluster->type_count, 2 * sizeof(IdCounter)),
    };
    order.numbers = numbers;
    jslm_status status = arrange(&order);
    free(order.first_child);
    free(order.children);
    free(order.top_down);
    free(order.lowest_rank);
    free(order.marks);
    free(order.ids);
    jslm_buffer_free(&order.keys);
    jslm_indexer_close(&order.indexer);
    return status;
}
