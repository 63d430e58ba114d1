/* Multiplies a cluster's parts out into vertices, and deals out their ids, names and ranks. */
#include <inttypes.h>
#include <math.h>

#include "compiler/base/limits.h"
#include "compiler/lower/expansion.h"

/* Gives the members of an idset in turn, starting again after the last. */
typedef struct {
    jslm_idset set;
    uint32_t range, offset;
    uint64_t taken;
} IdCycle;

/* The next default id of one type. */
typedef struct {
    int64_t outside_hosts, in_host;
    uint32_t host;   /* that `in_host` and `used` are for */
    jslm_idset used; /* only once a part gives ids */
    bool has_given_ids;
} Counter;

/* Host names, each mapped to its own flag: whether a host had it. */
typedef struct Selection {
    Map wanted;
    Span span;
} Selection;

typedef struct PartState {
    IdCycle ids, ranks;
    Strings names;
    uint64_t named;
    Counter *counter;
    Selection *selections; /* one for each mark, then one for an addition */
    /* The part's marks of hosts and then its additions, as one list: those for all, and for each name. */
    Positions for_all;
    Map for_host;
    bool is_linked, is_target;
    bool has_model; /* a node that later ones copy */
    uint32_t model;
} PartState;

/* The parts around a vertex, innermost first. */
typedef struct Path {
    const Part *part;
    const struct Path *outer;
    uint32_t made, host;
} Path;

Diagnostic *expansion_fail(Expansion *expansion, Code code, Span span, const char *format, ...)
{
    expansion->failed = true;
    va_list arguments;
    va_start(arguments, format);
    Diagnostic *diagnostic = vreport(expansion->diagnostics, code, span, format, arguments);
    va_end(arguments);
    return diagnostic;
}

bool expansion_check(Expansion *expansion, jslm_status status, const jslm_error *error, Span span)
{
    must_have_memory(status != JSLM_NO_MEMORY);
    if (status != JSLM_OK)
        add_advice(expansion_fail(expansion, status == JSLM_TOO_LARGE ? E_LIMIT : E_CLUSTER, span, "%s",
                                  error->message),
                   "change the cluster's description here");
    return status == JSLM_OK;
}

static void free_idset(void *set)
{
    jslm_idset_free(set);
}

static void start_cycle(Arena *arena, IdCycle *cycle, const char *text)
{
    if (!text)
        return;
    must_have_memory(jslm_idset_parse(text, &cycle->set, NULL) == JSLM_OK);
    arena_defer(arena, free_idset, &cycle->set);
}

static int64_t take_id(IdCycle *cycle)
{
    jslm_id_range range = cycle->set.ranges[cycle->range];
    uint32_t id = range.first + cycle->offset++;
    if (id == range.last) {
        cycle->offset = 0;
        cycle->range = (uint32_t)((cycle->range + 1) % cycle->set.range_count);
    }
    cycle->taken++;
    return id;
}

typedef struct {
    Arena *arena;
    Strings names;
} NameList;

static jslm_status collect_name(void *context, const char *name)
{
    NameList *list = context;
    PUSH(list->arena, list->names, arena_strdup(list->arena, name));
    return JSLM_OK;
}

static Strings host_names(Arena *arena, const char *hostlist)
{
    NameList list = {.arena = arena};
    must_have_memory(!hostlist || jslm_hostlist_each(hostlist, collect_name, &list, NULL) == JSLM_OK);
    return list.names;
}

static void start_selection(Expansion *expansion, Selection *selection, TextSetting hosts)
{
    Arena *arena = &expansion->arena;
    Strings names = host_names(arena, hosts.text);
    EACH (name, names)
        map_put(arena, &selection->wanted, *name, NEW(arena, bool));
    selection->span = hosts.span;
    PUSH(arena, expansion->selections, selection);
}

static bool selects(const Selection *selection, const char *host)
{
    bool *was_met = map_get(&selection->wanted, host);
    if (was_met)
        *was_met = true;
    return was_met || !selection->span.origin;
}

/* So that a host need not ask each of thousands of `on` blocks whether it is meant. */
static void index_selection(Arena *arena, PartState *state, const Selection *selection, uint32_t position)
{
    if (!selection->span.origin)
        PUSH(arena, state->for_all, position);
    EACH (entry, selection->wanted.entries) {
        Positions *positions = map_get_or_add(arena, &state->for_host, entry->key, sizeof *positions);
        PUSH(arena, *positions, position);
    }
}

static const Selection *selection_of(const Expansion *expansion, const Part *addition)
{
    return &expansion->states[addition->number].selections[addition->marks.count];
}

static void index_selections(Expansion *expansion, const Part *part)
{
    Arena *arena = &expansion->arena;
    PartState *state = &expansion->states[part->number];
    for (uint32_t i = 0; i < part->marks.count; i++)
        if (part->marks.items[i].of_hosts)
            index_selection(arena, state, &state->selections[i], i);
    for (uint32_t i = 0; i < part->additions.count; i++)
        index_selection(arena, state, selection_of(expansion, part->additions.items[i]),
                        part->marks.count + i);
}

/* What is left of the positions that a part has for one host. */
typedef struct {
    Positions lists[2];
    uint32_t taken[2];
} Meant;

static Meant meant_for(const Expansion *expansion, const Part *part, const char *host)
{
    const PartState *state = &expansion->states[part->number];
    const Positions *own = map_get(&state->for_host, host);
    return (Meant){.lists = {state->for_all, own ? *own : (Positions){0}}};
}

/* In the order written; JSLM_NONE at the end. */
static uint32_t next_meant(Meant *meant)
{
    uint32_t heads[2];
    for (int i = 0; i < 2; i++)
        heads[i] =
            meant->taken[i] < meant->lists[i].count ? meant->lists[i].items[meant->taken[i]] : JSLM_NONE;
    int first = heads[1] < heads[0];
    meant->taken[first]++;
    return heads[first];
}

static void start_states(Expansion *expansion)
{
    Arena *arena = &expansion->arena;
    const Parts *parts = &expansion->cluster->parts;
    Map counters = {0}, targets = {0};
    EACH (part, *parts)
        EACH (link, (*part)->links)
            map_put(arena, &targets, link->target, link);
    EACH (item, *parts) {
        const Part *part = *item;
        PartState *state = &expansion->states[part->number];
        bool is_addition = !part->type && part->number;
        start_cycle(arena, &state->ids, part->ids.text);
        start_cycle(arena, &state->ranks, part->ranks.text);
        state->names = host_names(arena, is_addition ? NULL : part->hosts.text);
        state->selections = arena_alloc(arena, (part->marks.count + 1) * sizeof(Selection));
        for (uint32_t i = 0; i < part->marks.count; i++)
            start_selection(expansion, &state->selections[i], part->marks.items[i].hosts);
        if (is_addition)
            start_selection(expansion, &state->selections[part->marks.count], part->hosts);
        if (!part->type)
            continue;
        if (!(state->counter = map_get(&counters, part->type->name))) {
            map_put(arena, &counters, part->type->name, state->counter = NEW(arena, Counter));
            arena_defer(arena, free_idset, &state->counter->used);
        }
        state->counter->has_given_ids |= part->ids.text != NULL;
        state->is_target =
            map_get(&targets, part->type->name) || (part->label && map_get(&targets, part->label));
        state->is_linked =
            part->parts.count || part->links.count || part->type->subsystem || state->is_target;
    }
    EACH (part, *parts)
        index_selections(expansion, *part);
}

static int64_t next_id(Expansion *expansion, const Part *part, uint32_t host)
{
    PartState *state = &expansion->states[part->number];
    Counter *counter = state->counter;
    if (host != JSLM_NONE && counter->host != host) {
        counter->host = host;
        counter->in_host = 0;
        counter->used.range_count = 0;
    }
    int64_t *next = host == JSLM_NONE ? &counter->outside_hosts : &counter->in_host;
    int64_t id = part->ids.text ? take_id(&state->ids) : *next;
    *next = id < *next ? *next : id + 1;
    /* R names a core or a GPU by its host and id alone. */
    if (host != JSLM_NONE && counter->has_given_ids &&
        (part->type->role == ROLE_CORE || part->type->role == ROLE_GPU)) {
        if (jslm_idset_contains(&counter->used, (uint32_t)id))
            add_advice(expansion_fail(expansion, E_CLUSTER, part->ids.text ? part->ids.span : part->span,
                                      "%s %" PRId64 " comes twice in one node", part->type->name, id),
                       "give ids for all of the node's, which are dealt out in order");
        must_have_memory(jslm_idset_add(&counter->used, (uint32_t)id, (uint32_t)id) == JSLM_OK);
    }
    return id;
}

static bool is_host(const Part *part)
{
    return part->type->role == ROLE_NODE ||
           (part->number && !part->holds_nodes && (part->hosts.text || part->ranks.text));
}

/* The innermost block that gives names, or ranks, gives the host's. */
static void name_host(Expansion *expansion, const Path *path, jslm_vertex *vertex)
{
    const char *name = NULL;
    for (; path; path = path->outer) {
        PartState *state = &expansion->states[path->part->number];
        if (!name && state->names.count)
            name = state->names.items[state->named++ % state->names.count];
        if (vertex->rank < 0 && path->part->ranks.text)
            vertex->rank = take_id(&state->ranks);
    }
    if (name || !vertex->name)
        vertex->name = name ? name : arena_printf(&expansion->arena, "%s%" PRId64, vertex->type, vertex->id);
}

static void apply_mark(Expansion *expansion, const Mark *mark, uint32_t vertex, Span span)
{
    jslm_error error;
    jslm_status status =
        mark->key ? jslm_builder_set_attribute(expansion->builder, vertex, mark->key, mark->value, &error)
                  : jslm_builder_set_down(expansion->builder, vertex, &error);
    expansion_check(expansion, status, &error, span);
}

static void expand_parts(Expansion *expansion, const Path *path, bool only_flows);

static void give_addition(Expansion *expansion, const Part *addition, const Path *host_path)
{
    Made host = expansion->made.items[host_path->made];
    PUSH(&expansion->arena, expansion->made_by_part[addition->number], host_path->made);
    for (uint32_t i = 0; i < addition->marks.count; i++)
        if (selects(&expansion->states[addition->number].selections[i], host.name))
            apply_mark(expansion, &addition->marks.items[i], host.vertex, addition->span);
    expand_parts(expansion, &(Path){addition, host_path, host_path->made, host_path->host}, false);
}

static void extend_host(Expansion *expansion, const Path *host_path)
{
    Made host = expansion->made.items[host_path->made];
    for (const Path *path = host_path; path; path = path->outer) {
        const Part *part = path->part;
        Meant meant = meant_for(expansion, part, host.name);
        for (uint32_t i; (i = next_meant(&meant)) != JSLM_NONE;) {
            const Part *addition =
                i < part->marks.count ? NULL : part->additions.items[i - part->marks.count];
            if (addition && selects(selection_of(expansion, addition), host.name))
                give_addition(expansion, addition, host_path);
            else if (!addition && selects(&expansion->states[part->number].selections[i], host.name))
                apply_mark(expansion, &part->marks.items[i], host.vertex, part->span);
        }
    }
}

static bool is_plain(const Expansion *expansion, const Part *part)
{
    const PartState *state = &expansion->states[part->number];
    EACH (mark, part->marks)
        if (!mark->key)
            return false;
    if (part->links.count || part->type->subsystem || state->is_target || is_host(part) || state->ids.range ||
        state->ids.offset)
        return false;
    EACH (inner, part->parts)
        if (!is_plain(expansion, *inner))
            return false;
    return true;
}

/*
 * Whether the next node of a part would hold the same as the one just made: its ids are dealt from the start
 * again, and nothing in it is down or linked. Its own flow pools are not contained, so they do not count.
 */
static bool repeats_contents(const Expansion *expansion, const Part *node)
{
    EACH (inner, node->parts)
        if (!is_flow_pool(*inner) && !is_plain(expansion, *inner))
            return false;
    return !node->type->subsystem;
}

static bool gets_more_parts(const Expansion *expansion, const Path *path, const char *host)
{
    for (; path; path = path->outer) {
        const Part *part = path->part;
        Meant meant = meant_for(expansion, part, host);
        for (uint32_t i; (i = next_meant(&meant)) != JSLM_NONE;)
            if (i >= part->marks.count && part->additions.items[i - part->marks.count]->parts.count)
                return true;
    }
    return false;
}

/* Leaves it to the builder to fill a node that is like an earlier one. */
static void fill_node(Expansion *expansion, const Path *path)
{
    PartState *state = &expansion->states[path->part->number];
    Made node = expansion->made.items[path->made];
    bool is_standard = !gets_more_parts(expansion, path, node.name);
    bool copies = is_standard && state->has_model;
    bool may_be_model = is_standard && !copies && repeats_contents(expansion, path->part);
    if (copies)
        jslm_builder_copy_contents(expansion->builder, node.vertex, state->model, NULL);
    expand_parts(expansion, path, copies);
    if (may_be_model && repeats_contents(expansion, path->part)) {
        state->has_model = true;
        state->model = node.vertex;
    }
}

static void expand_vertex(Expansion *expansion, const Part *part, const Path *outer)
{
    Path path = {part, outer, expansion->made.count, outer ? outer->host : JSLM_NONE};
    uint32_t parent = outer ? outer->made : JSLM_NONE, number;
    bool hosts = is_host(part);
    jslm_error error;
    jslm_vertex vertex = {.api = JSLM_API,
                          .type = part->type->name,
                          .name = part->name.text,
                          .id = next_id(expansion, part, path.host),
                          .rank = -1,
                          .size = (uint64_t)part->size,
                          .unit = part->unit,
                          .subsystem = is_flow_pool(part) ? part->type->subsystem->name : NULL};
    if (hosts)
        name_host(expansion, &path, &vertex);
    if (!expansion_check(expansion, jslm_builder_add_vertex(expansion->builder, &vertex, &number, &error),
                         &error, part->span))
        return;
    if (parent != JSLM_NONE)
        expansion_add_edge(expansion, vertex.subsystem, expansion->made.items[parent].vertex, number,
                           part->span);
    EACH (mark, part->marks)
        if (!mark->of_hosts || (!hosts && !part->holds_nodes && !mark->hosts.text))
            apply_mark(expansion, mark, number, part->span);
    if (!hosts && !expansion->states[part->number].is_linked)
        return;
    PUSH(&expansion->arena, expansion->made,
         (Made){part, vertex.name, vertex.id, number, parent, 0, path.host});
    PUSH(&expansion->arena, expansion->made_by_part[part->number], path.made);
    bool is_outer_node = path.host == JSLM_NONE && strcmp(vertex.type, "node") == 0;
    path.host = hosts ? path.made : path.host;
    if (hosts && is_outer_node)
        fill_node(expansion, &path);
    else
        expand_parts(expansion, &path, false);
    if (hosts)
        extend_host(expansion, &path);
    expansion->made.items[path.made].end = expansion->made.count;
}

static void expand_parts(Expansion *expansion, const Path *path, bool only_flows)
{
    EACH (part, path->part->parts) {
        if (only_flows && !is_flow_pool(*part))
            continue;
        for (int64_t i = 0; i < (*part)->count && !expansion->failed; i++)
            expand_vertex(expansion, *part, path);
    }
}

static double count_vertices(const Part *part)
{
    double inside = 0, added = 0;
    EACH (inner, part->parts)
        inside += count_vertices(*inner);
    EACH (addition, part->additions) {
        size_t hosts = 0;
        jslm_hostlist_count((*addition)->hosts.text, &hosts, NULL);
        added += (double)hosts * count_vertices(*addition);
    }
    return fmin((double)part->count * (inside + (part->type != NULL)) + added, 0x1p60);
}

static void check_all_taken(Expansion *expansion, TextSetting list, uint64_t listed, uint64_t wanted,
                            const char *what)
{
    if (list.text && listed != wanted)
        add_advice(expansion_fail(expansion, E_CLUSTER, list.span,
                                  "this gives %" PRIu64 " %s for %" PRIu64 " hosts", listed, what, wanted),
                   "give one for each node in the block");
}

static void reject_host(Expansion *expansion, Span span, const char *name)
{
    add_advice(expansion_fail(expansion, E_CLUSTER, span, "unknown host `%s`", name),
               "name hosts of this block; without `hosts` they are node0, node1, ...");
}

static void check_lists(Expansion *expansion)
{
    EACH (part, expansion->cluster->parts) {
        const PartState *state = &expansion->states[(*part)->number];
        if (state->names.count)
            check_all_taken(expansion, (*part)->hosts, state->names.count, state->named, "names");
        check_all_taken(expansion, (*part)->ranks, jslm_idset_count(&state->ranks.set), state->ranks.taken,
                        "ranks");
    }
    for (uint32_t i = 0; i < expansion->selections.count && !expansion->failed; i++) {
        const Selection *selection = expansion->selections.items[i];
        EACH (entry, selection->wanted.entries) {
            if (*(bool *)entry->value)
                continue;
            reject_host(expansion, selection->span, entry->key);
            break;
        }
    }
}

static Map hosts_by_name(Expansion *expansion)
{
    Map names = {0};
    EACH (made, expansion->made) {
        if (!is_host(made->part))
            continue;
        if (map_get(&names, made->name)) {
            add_advice(expansion_fail(expansion, E_CLUSTER, made->part->span, "two hosts are called `%s`",
                                      made->name),
                       "give each its own name with `hosts`");
            break;
        }
        map_put(&expansion->arena, &names, made->name, made);
    }
    return names;
}

typedef struct {
    Expansion *expansion;
    const Map *hosts;
    Span span;
} HostCheck;

static jslm_status check_host(void *context, const char *name)
{
    const HostCheck *check = context;
    if (map_get(check->hosts, name))
        return JSLM_OK;
    reject_host(check->expansion, check->span, name);
    return JSLM_INVALID;
}

static void add_queues(Expansion *expansion, const Map *hosts)
{
    EACH (queue, expansion->cluster->queues) {
        jslm_error error;
        if (queue->settings.hosts)
            jslm_hostlist_each(queue->settings.hosts, check_host,
                               &(HostCheck){expansion, hosts, queue->hosts_span}, NULL);
        expansion_check(expansion, jslm_builder_add_queue(expansion->builder, &queue->settings, &error),
                        &error, queue->span);
    }
}

static jslm_cluster *expand(Expansion *expansion)
{
    const Part *root = expansion->cluster->root;
    start_states(expansion);
    if (root->type)
        expand_vertex(expansion, root, NULL);
    else
        expand_parts(expansion, &(Path){root, NULL, JSLM_NONE, JSLM_NONE}, false);
    if (!expansion->failed)
        check_lists(expansion);
    Map hosts = expansion->failed ? (Map){0} : hosts_by_name(expansion);
    if (!expansion->failed)
        add_queues(expansion, &hosts);
    if (!expansion->failed)
        link_subsystems(expansion);
    jslm_cluster *cluster = NULL;
    jslm_error error = {0};
    jslm_status status =
        expansion->failed ? JSLM_OK : jslm_builder_finish(expansion->builder, &cluster, &error);
    if (status != JSLM_OK)
        expansion_check(expansion, status, &error, span_of_vertex(expansion, error.vertex, NULL));
    return cluster;
}

jslm_cluster *cluster_expand(const Cluster *cluster, Diagnostics *diagnostics)
{
    if (cluster->damaged)
        return NULL;
    if (count_vertices(cluster->root) > MAX_MEMBERS) {
        add_advice(report(diagnostics, E_LIMIT, cluster->span, "a cluster may have at most 2^24 vertices"),
                   "check the counts, which multiply inward");
        return NULL;
    }
    Expansion expansion = {.cluster = cluster, .diagnostics = diagnostics, .builder = jslm_builder_new()};
    must_have_memory(expansion.builder);
    expansion.states = arena_alloc(&expansion.arena, cluster->parts.count * sizeof(PartState));
    expansion.made_by_part = arena_alloc(&expansion.arena, cluster->parts.count * sizeof(Positions));
    jslm_cluster *expanded = expand(&expansion);
    jslm_builder_free(expansion.builder);
    jslm_buffer_free(&expansion.arcs);
    arena_free(&expansion.arena);
    return expanded;
}
