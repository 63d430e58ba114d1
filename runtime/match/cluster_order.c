/* The second stage of finishing a cluster: finds its hosts, ranks them, and numbers the vertices depth first.
 */
#include "runtime/match/builder.h"

enum { HOLDS_NODE = 1, IS_HOST = 2, IN_HOST = 4 };

typedef struct {
    uint32_t lowest_rank, type, id, draft;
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
    jslm_buffer keys;
} Ordering;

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
                return at_vertex(order->error, child,
                                 jslm_fail(order->error, JSLM_TOO_LARGE,
                                           "the cluster nests deeper than the limit of %d", JSLM_MAX_DEPTH));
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
    const SiblingKey *a = left;
    const SiblingKey *b = right;
    if (a->lowest_rank != b->lowest_rank)
        return a->lowest_rank < b->lowest_rank ? -1 : 1;
    if (a->type != b->type)
        return a->type < b->type ? -1 : 1;
    if (a->id != b->id)
        return a->id < b->id ? -1 : 1;
    return (a->draft > b->draft) - (a->draft < b->draft);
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
        keys[i] = (SiblingKey){order->lowest_rank[child], kind_of(order, child)->type,
                               draft_at(order->builder, child)->id, child};
        sorted = sorted && (i == 0 || by_sibling_key(&keys[i - 1], &keys[i]) < 0);
    }
    if (!sorted)
        qsort(keys, count, sizeof *keys, by_sibling_key);
    for (uint32_t i = 0; i < count; i++)
        children[i] = keys[i].draft;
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

static uint32_t add_vertex(Ordering *order, uint32_t index, uint32_t parent)
{
    jslm_cluster *cluster = order->cluster;
    const Draft *draft = draft_at(order->builder, index);
    uint32_t vertex = order->numbers[index] = cluster->vertex_count++;
    uint32_t host = cluster->vertices[parent].host;
    if (order->marks[index] == IS_HOST) {
        host = cluster->host_count++;
        cluster->hosts[host] = (Host){.vertex = vertex, .rank = order->lowest_rank[index]};
    }
    cluster->vertices[vertex] = (Vertex){.parent = parent,
                                         .end = vertex + 1,
                                         .shape = draft->kind,
                                         .position = JSLM_NONE,
                                         .host = host,
                                         .id = choose_id(order, index, host),
                                         .name = draft->name,
                                         .added = index};
    if (draft->down)
        set_bit(cluster->down, vertex);
    return vertex;
}

static bool add_children(Ordering *order, uint32_t draft, uint32_t vertex)
{
    if (!sort_children(order, draft))
        return false;
    for (uint32_t i = order->first_child[draft]; i < order->first_child[draft + 1]; i++) {
        uint32_t child = order->children[i];
        if (!is_foreign(order, child) && !add_children(order, child, add_vertex(order, child, vertex)))
            return false;
    }
    order->cluster->vertices[vertex].end = order->cluster->vertex_count;
    return true;
}

static bool add_vertices(Ordering *order)
{
    jslm_cluster *cluster = order->cluster;
    cluster->vertices = new_array(order->root + 1, sizeof(Vertex));
    cluster->down = new_array(words_for(order->root + 1), sizeof(uint64_t));
    cluster->hosts = new_array(cluster->host_count, sizeof(Host));
    if (!cluster->vertices || !cluster->down || !cluster->hosts)
        return false;
    cluster->host_count = 0;
    cluster->vertices[cluster->vertex_count++] =
        (Vertex){.parent = JSLM_NONE, .shape = JSLM_NONE, .position = JSLM_NONE, .host = JSLM_NONE};
    if (!add_children(order, order->root, ROOT))
        return false;
    for (uint32_t draft = 0; draft < order->root; draft++)
        if (is_foreign(order, draft))
            add_vertex(order, draft, ROOT);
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
    return status;
}
