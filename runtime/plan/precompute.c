/* Works out what a plan's requests mean on any cluster. */
#include "runtime/plan/precomputed.h"

typedef struct {
    const PlanLayout *plan;
    Spool *out;
    uint32_t job, per_node; /* the roots; `job` is also the number of requests */
    uint32_t next;          /* the next request to read */
    uint32_t last_per_node; /* the latest child of that root */
    uint32_t range_count, deepest_range;
    bool has_targets;
    SpoolStrings *labels;
} Tree;

/* What a request takes from those around it. */
enum { IN_EXCLUSIVE_SLOT = 1, IN_PER_NODE = 2, IN_ALTERNATIVE = 4 };

static unsigned char *node_at(const Tree *tree, size_t index)
{
    return tree->out->data + (PRECOMPUTED_WORDS + index * NODE_WORDS) * WORD_SIZE;
}

static bool is_range(const unsigned char *request)
{
    return wide_at(request, REQUEST_MAX) > wide_at(request, REQUEST_MIN);
}

static bool leads_to_label(const PlanLayout *plan, const unsigned char *request)
{
    return word_at(request, REQUEST_KIND) == JSLM_EDGE && *plan_string(plan, request, REQUEST_TARGET);
}

/* The request after this one and all it holds. */
static uint32_t skip_request(const PlanLayout *plan, uint32_t request)
{
    for (uint32_t pending = 1; pending > 0; request++)
        pending += word_at(plan_request(plan, request), REQUEST_CHILDREN) - 1;
    return request;
}

/* With nothing beside them to land on a node, per-node requests stay where they are. */
static bool all_per_node(const PlanLayout *plan, uint32_t request, uint32_t count)
{
    for (; count > 0; count--, request = skip_request(plan, request))
        if (!word_at(plan_request(plan, request), REQUEST_PER_NODE))
            return false;
    return true;
}

static bool is_exclusive(const PlanLayout *plan, const unsigned char *request, unsigned setting)
{
    jslm_request_kind kind = word_at(request, REQUEST_KIND);
    jslm_sharing sharing = word_at(request, REQUEST_SHARING);
    if (kind == JSLM_RESOURCE && sharing == JSLM_SHARING_DEFAULT)
        return setting & IN_EXCLUSIVE_SLOT;
    return sharing == JSLM_EXCLUSIVE &&
           (kind == JSLM_RESOURCE || (kind == JSLM_EDGE && !leads_to_label(plan, request)));
}

static unsigned setting_within(const unsigned char *request, unsigned setting)
{
    if (word_at(request, REQUEST_KIND) != JSLM_SLOT)
        return setting;
    return word_at(request, REQUEST_SHARING) == JSLM_SHARED ? setting & ~IN_EXCLUSIVE_SLOT
                                                            : setting | IN_EXCLUSIVE_SLOT;
}

static void start_node(unsigned char *node)
{
    memset(node, 0xff, NODE_LABEL * WORD_SIZE);
    memset(node + NODE_LABEL * WORD_SIZE, 0, (NODE_WORDS - NODE_LABEL) * WORD_SIZE);
}

static void adopt(const Tree *tree, uint32_t parent, uint32_t *last, uint32_t child)
{
    set_word(node_at(tree, child), NODE_PARENT, parent);
    if (*last == JSLM_NONE)
        set_word(node_at(tree, parent), NODE_FIRST_CHILD, child);
    else
        set_word(node_at(tree, *last), NODE_NEXT_SIBLING, child);
    *last = child;
}

static void read_children(Tree *tree, uint32_t parent, uint32_t count, unsigned around)
{
    const PlanLayout *plan = tree->plan;
    bool alternatives =
        parent != tree->job && word_at(plan_request(plan, parent), REQUEST_KIND) == JSLM_CHOICE;
    bool may_move = !(around & IN_PER_NODE) && !all_per_node(plan, tree->next, count);
    uint32_t depth = word_at(node_at(tree, parent), NODE_DEPTH) + !alternatives;
    for (uint32_t last = JSLM_NONE; count > 0; count--) {
        uint32_t index = tree->next++;
        const unsigned char *request = plan_request(plan, index);
        unsigned char *node = node_at(tree, index);
        bool moves = may_move && word_at(request, REQUEST_PER_NODE);
        bool optional = alternatives || (moves && (around & IN_ALTERNATIVE));
        unsigned setting = around | (moves ? IN_PER_NODE : 0) | (alternatives ? IN_ALTERNATIVE : 0);
        start_node(node);
        adopt(tree, moves ? tree->per_node : parent, moves ? &tree->last_per_node : &last, index);
        set_word(node, NODE_WRITTEN_PARENT, parent);
        set_word(node, NODE_DEPTH, depth);
        set_word(node, NODE_FLAGS,
                 (is_exclusive(plan, request, setting) ? NODE_EXCLUSIVE : 0) |
                     (optional ? NODE_OPTIONAL : 0));
        set_word(node, NODE_LABEL, spool_intern(tree->labels, plan_string(plan, request, REQUEST_LABEL)));
        tree->has_targets |= leads_to_label(plan, request);
        if (is_range(request)) {
            tree->range_count++;
            tree->deepest_range = (uint32_t)larger(tree->deepest_range, depth);
        }
        if (word_at(request, REQUEST_CHILDREN))
            read_children(tree, index, word_at(request, REQUEST_CHILDREN), setting_within(request, setting));
    }
}

/* Orders the nodes so that each comes after all that hold it, taking the job to hold the per-node root. */
static uint32_t order_of(const Tree *tree, uint32_t node)
{
    return node < tree->job ? node + 2 : node - tree->job;
}

static uint32_t lowest_common(const Tree *tree, uint32_t a, uint32_t b)
{
    while (a != b) {
        uint32_t *later = order_of(tree, a) > order_of(tree, b) ? &a : &b;
        *later = *later == tree->per_node ? tree->job : word_at(node_at(tree, *later), NODE_PARENT);
    }
    return a;
}

/* Of the resources with an edge's label, the first of those that are nearest to it. */
static void resolve_target(const Tree *tree, uint32_t edge)
{
    const PlanLayout *plan = tree->plan;
    unsigned char *node = node_at(tree, edge);
    uint32_t label =
        jslm_spool_find(tree->labels, plan_string(plan, plan_request(plan, edge), REQUEST_TARGET));
    uint32_t parent = word_at(node, NODE_PARENT), nearest = JSLM_NONE;
    for (uint32_t i = 0; i < tree->job && nearest != parent; i++) {
        if (word_at(node_at(tree, i), NODE_LABEL) != label ||
            word_at(plan_request(plan, i), REQUEST_KIND) != JSLM_RESOURCE)
            continue;
        uint32_t common = lowest_common(tree, parent, i);
        if (nearest == JSLM_NONE || order_of(tree, common) > order_of(tree, nearest)) {
            nearest = common;
            set_word(node, NODE_TARGET, i);
            set_word(node, NODE_COMMON, common);
        }
    }
}

/* Outermost first. */
static void list_ranges(const Tree *tree)
{
    unsigned char *ranges = jslm_spool_push(tree->out, tree->range_count * WORD_SIZE);
    for (uint32_t depth = 1, count = 0; ranges && depth <= tree->deepest_range; depth++)
        for (uint32_t i = 0; i < tree->job; i++)
            if (word_at(node_at(tree, i), NODE_DEPTH) == depth && is_range(plan_request(tree->plan, i)))
                set_word(ranges, count++, i);
}

typedef struct {
    uint32_t count, names[MAX_TOTALLED_TYPES], firsts[MAX_TOTALLED_TYPES];
} Types;

/* `count` if it is not listed. */
static uint32_t find_type(const Types *types, const unsigned char *request)
{
    uint32_t type = 0;
    while (type < types->count && types->names[type] != word_at(request, REQUEST_TYPE))
        type++;
    return type;
}

static bool list_types(const Tree *tree, Types *types)
{
    types->count = 0;
    for (uint32_t i = 0; i < tree->job; i++) {
        const unsigned char *request = plan_request(tree->plan, i);
        if (word_at(request, REQUEST_KIND) != JSLM_RESOURCE || find_type(types, request) < types->count)
            continue;
        if (types->count == MAX_TOTALLED_TYPES)
            return false;
        types->names[types->count] = word_at(request, REQUEST_TYPE);
        types->firsts[types->count++] = i;
    }
    return true;
}

static void add_total(unsigned char *row, size_t type, uint64_t amount)
{
    set_wide(row, 2 * type, plus(wide_at(row, 2 * type), amount));
}

/* Appends the types and the totals, and returns the number of types. */
static uint32_t add_up(const Tree *tree)
{
    Types types;
    if (!list_types(tree, &types))
        return 0;
    size_t row_size = 2 * WORD_SIZE * types.count, size = (tree->job + 2) * row_size;
    unsigned char *firsts = jslm_spool_push(tree->out, types.count * WORD_SIZE + size);
    if (!firsts)
        return 0;
    for (uint32_t type = 0; type < types.count; type++)
        set_word(firsts, type, types.firsts[type]);
    unsigned char *totals = memset(firsts + types.count * WORD_SIZE, 0, size);
    for (uint32_t i = tree->job; i-- > 0;) {
        const unsigned char *request = plan_request(tree->plan, i), *node = node_at(tree, i);
        if (word_at(node, NODE_FLAGS) & NODE_OPTIONAL)
            continue;
        uint64_t count = wide_at(request, REQUEST_MIN);
        unsigned char *above = totals + word_at(node, NODE_PARENT) * row_size;
        if (word_at(request, REQUEST_KIND) == JSLM_RESOURCE)
            add_total(above, find_type(&types, request), count);
        for (size_t type = word_at(request, REQUEST_CHILDREN) ? types.count : 0; type-- > 0;)
            add_total(above, type, times(count, wide_at(totals + i * row_size, 2 * type)));
    }
    return types.count;
}

static jslm_status write_sections(Tree *tree, jslm_error *error)
{
    const PlanLayout *plan = tree->plan;
    Spool *out = tree->out;
    start_node(node_at(tree, tree->job));
    start_node(node_at(tree, tree->per_node));
    read_children(tree, tree->job, word_at(plan->bytes, HEADER_ROOTS), 0);
    for (uint32_t i = 0; tree->has_targets && i < tree->job; i++)
        if (leads_to_label(plan, plan_request(plan, i)))
            resolve_target(tree, i);
    list_ranges(tree);
    uint32_t type_count = add_up(tree);

    size_t program = out->length;
    jslm_status status =
        plan->constraint == plan->strings ? JSLM_OK : jslm_simplify_constraint(plan, out, error);
    uint32_t label_bytes = tree->labels->count ? (uint32_t)tree->labels->text.length : 0;
    set_word(out->data, PRECOMPUTED_RANGES, tree->range_count);
    set_word(out->data, PRECOMPUTED_TYPES, type_count);
    set_word(out->data, PRECOMPUTED_PROGRAM_WORDS, (uint32_t)((out->length - program) / WORD_SIZE));
    set_word(out->data, PRECOMPUTED_LABEL_BYTES, label_bytes);
    unsigned char *labels = jslm_spool_push(out, label_bytes + WORD_SIZE);
    if (labels) {
        memcpy(labels, tree->labels->text.data, label_bytes);
        set_word(labels + label_bytes, 0, (uint32_t)out->length);
    }
    return status;
}

jslm_status jslm_precompute(const jslm_plan *plan, const PlanLayout *layout, Spool *out, jslm_error *error)
{
    uint32_t count = word_at(plan->bytes, HEADER_REQUESTS);
    if (!jslm_spool_push(out, (PRECOMPUTED_WORDS + ((size_t)count + 2) * NODE_WORDS) * WORD_SIZE))
        return jslm_spool_failure(out->status, error);
    uint64_t rest = jslm_hash_bytes(plan->bytes + layout->positions, plan->size - layout->positions);
    set_wide(out->data, PRECOMPUTED_CHECKSUM, hash_mix(plan->hash, rest));

    SpoolStrings labels;
    spool_strings_open(&labels);
    Tree tree = {layout, out, count, count + 1, .last_per_node = JSLM_NONE, .labels = &labels};
    jslm_status status = write_sections(&tree, error);
    jslm_status room = out->status == JSLM_OK ? labels.text.status : out->status;
    spool_strings_free(&labels);
    if (status != JSLM_OK)
        return at_position(error, jslm_plan_position(plan, JSLM_NONE), status);
    return room == JSLM_OK ? JSLM_OK : jslm_spool_failure(room, error);
}
