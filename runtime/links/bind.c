/* Binds what reaches outside containment: edges, flows, and requests matched down another subsystem. */
#include "runtime/links/parts.h"

/* Settling compares every request with every other, so a larger plan does without. */
enum { MAX_SETTLED_REQUESTS = 512 };

static const char *written(const jslm_binding *binding, uint32_t request, RequestWord word)
{
    return plan_string(&binding->layout, plan_request(&binding->layout, request), word);
}

static const Type *type_of(const jslm_binding *binding, uint32_t request)
{
    uint32_t type = request == JSLM_NONE ? JSLM_NONE : binding->requests[request].type;
    return type == JSLM_NONE ? NULL : &binding->cluster->types[type];
}

static bool is_within(const jslm_binding *binding, uint32_t request, uint32_t outer)
{
    while (request != JSLM_NONE && request != outer)
        request = binding->requests[request].parent;
    return request == outer;
}

static jslm_status bind_label(jslm_binding *binding, const Precomputed *known, uint32_t edge,
                              jslm_error *error)
{
    Request *request = &binding->requests[edge];
    Link *links = binding->links;
    links[edge].target = word_at(precomputed_node(known, edge), NODE_TARGET);
    links[edge].common = word_at(precomputed_node(known, edge), NODE_COMMON);
    if (links[edge].target == JSLM_NONE)
        return at_position(error, jslm_plan_position(&binding->plan, edge),
                           jslm_fail(error, JSLM_INVALID, "no resource has the label %.60s",
                                     written(binding, edge, REQUEST_TARGET)));
    uint32_t target = links[edge].target;
    links[target].is_target = links[links[edge].common].is_common = true;

    for (uint32_t above = target; above != JSLM_NONE; above = binding->requests[above].parent)
        links[above].holds_target = true;
    request->type = binding->requests[target].type;
    return request->type == JSLM_NONE || jslm_bind_tests(binding, edge) ? JSLM_OK : out_of_memory(error);
}

static void bind_subsystem(jslm_binding *binding, uint32_t edge, const jslm_bind_options *options)
{
    const char *name = written(binding, edge, REQUEST_SUBSYSTEM);
    Link *link = &binding->links[edge];
    link->subsystem = jslm_find_string(&binding->cluster->strings, name);
    link->name = jslm_intern(&binding->labels, name);
    for (size_t i = 0; options && i < options->subsystem_count; i++) {
        if (options->subsystems[i].name && strcmp(options->subsystems[i].name, name) == 0) {
            link->match = options->subsystems[i].match;
            link->context = options->subsystems[i].context;
        }
    }
}

/* The slots around a resource that goes down a subsystem go with it. */
static void bind_descent(jslm_binding *binding, uint32_t request)
{
    uint32_t holder = jslm_holder_of(binding, request);
    uint32_t subsystem = type_of(binding, holder)->supplies_in;
    for (; request != holder; request = binding->requests[request].parent) {
        Link *link = &binding->links[request];
        link->supplier = binding->requests[holder].type;
        link->subsystem = subsystem;
        link->name = jslm_intern(&binding->labels, string_at(&binding->cluster->strings, subsystem));
        link->apart |= binding->requests[request].parent == holder;
    }
}

static jslm_status bind_link(jslm_binding *binding, const Precomputed *known, uint32_t index,
                             const jslm_bind_options *options, jslm_error *error)
{
    const Request *request = &binding->requests[index];
    const Type *type = type_of(binding, index);
    Link *link = &binding->links[index];
    link->in_edge =
        binding->links[request->parent].in_edge || binding->requests[request->parent].kind == JSLM_EDGE;
    if (request->kind == JSLM_EDGE) {
        link->apart = true;
        bind_subsystem(binding, index, options);
    } else if (type && type->flows_in) {
        link->apart = link->flow = true;
        link->subsystem = type->flows_in;
    } else if (type) {
        link->apart = type->foreign;
        if (jslm_goes_down(binding, index))
            bind_descent(binding, index);
    }
    if (link->name == JSLM_NONE)
        return out_of_memory(error);
    bool to_label = request->kind == JSLM_EDGE && *written(binding, index, REQUEST_TARGET);
    return to_label ? bind_label(binding, known, index, error) : JSLM_OK;
}

/* The request for nodes that are all the hosts of a group, if it has just one; `*single`: for one node. */
static uint32_t find_carrier(const jslm_binding *binding, uint32_t group, bool *single)
{
    const Request *requests = binding->requests;
    uint32_t found = JSLM_NONE;
    for (uint32_t i = requests[group].first_child; i != JSLM_NONE; i = requests[i].next_sibling) {
        const Type *type = type_of(binding, i);
        if (is_tie(binding, i) || (type && !type->meets_hosts && requests[i].first_child == JSLM_NONE))
            continue;
        if (found != JSLM_NONE)
            return JSLM_NONE;
        found = i;
    }
    if (found == JSLM_NONE)
        return found;
    *single &= requests[found].max == 1;
    if (requests[found].kind == JSLM_SLOT)
        return find_carrier(binding, found, single);
    const Type *type = type_of(binding, found);
    return type && requests[found].type == binding->cluster->node_type && !type->inside_hosts ? found
                                                                                              : JSLM_NONE;
}

static bool has_namesake_within(const jslm_binding *binding, uint32_t flow, uint32_t group)
{
    for (uint32_t i = 0; i < binding->job; i++)
        if (i != flow && binding->requests[i].type == binding->requests[flow].type &&
            is_within(binding, i, group))
            return true;
    return false;
}

/*
 * `slot 9 { node; power 1kW }` means `slot 9 { node { power 1kW } }`, and the second is counted and placed as
 * nine like nodes, not as nine groups. So ties move in where that changes nothing.
 */
static void move_ties_in(jslm_binding *binding, uint32_t group)
{
    Request *requests = binding->requests;
    bool single = group != binding->job;
    uint32_t carrier = find_carrier(binding, group, &single);
    for (uint32_t *place = &requests[group].first_child; carrier != JSLM_NONE && *place != JSLM_NONE;) {
        uint32_t tie = *place;
        const Link *link = &binding->links[tie];
        bool moves = link->flow ? single && !has_namesake_within(binding, tie, group)
                                : requests[tie].kind == JSLM_EDGE;
        if (!moves) {
            place = &requests[tie].next_sibling;
            continue;
        }
        *place = requests[tie].next_sibling;
        requests[tie].parent = carrier;
        requests[tie].next_sibling = requests[carrier].first_child;
        requests[carrier].first_child = tie;
    }
}

Link *jslm_new_links(uint32_t count)
{
    Link *links = new_array(count, sizeof *links);
    for (uint32_t i = 0; links && i < count; i++)
        links[i] = NO_LINK;
    return links;
}

/* The subsystems' names will be added to the labels, which keep their offsets. */
static bool own_labels(jslm_binding *binding)
{
    jslm_buffer text = binding->labels.text;
    binding->labels = (Strings){0};
    for (size_t at = 1; at < text.length; at += strlen(text.data + at) + 1)
        if (jslm_intern(&binding->labels, text.data + at) == JSLM_NONE)
            return false;
    return true;
}

static jslm_status find_links(jslm_binding *binding, const Precomputed *known,
                              const jslm_bind_options *options, jslm_error *error)
{
    binding->links = jslm_new_links(request_total(binding));
    if (!binding->links || !own_labels(binding))
        return out_of_memory(error);
    jslm_status status = JSLM_OK;
    for (uint32_t i = 0; i < binding->job && status == JSLM_OK; i++)
        status = bind_link(binding, known, i, options, error);
    for (uint32_t i = 0; i <= binding->job && status == JSLM_OK; i++)
        if (binding->requests[i].kind == JSLM_SLOT)
            move_ties_in(binding, i);
    return status;
}

/* Returns whether anything is left in the request. */
static bool relax_children(const jslm_binding *binding, uint64_t *counts, uint32_t parent)
{
    const Request *requests = binding->requests;
    bool any = false;
    for (uint32_t i = requests[parent].first_child; i != JSLM_NONE; i = requests[i].next_sibling) {
        bool holds = relax_children(binding, counts, i);
        if (binding->links[i].apart || (!holds && requests[i].kind != JSLM_RESOURCE))
            counts[i] = 0;
        any |= counts[i] > 0;
    }
    return any;
}

void jslm_relax(const jslm_binding *binding, uint64_t *counts)
{
    relax_children(binding, counts, binding->job);
    relax_children(binding, counts, binding->per_node);
}

/* The next request above whose vertices hold this one's; JSLM_NONE if there is none. */
static uint32_t container_of(const jslm_binding *binding, uint32_t request)
{
    const Link *link = &binding->links[request];
    return link->apart || link->supplier != JSLM_NONE ? JSLM_NONE : binding->requests[request].parent;
}

/* Whether `other` holds a request, or the two lie in different vertices of one type. */
static bool keep_clear(const jslm_binding *binding, uint32_t request, uint32_t other)
{
    const Request *requests = binding->requests;
    for (uint32_t a = container_of(binding, request); a != JSLM_NONE; a = container_of(binding, a)) {
        if (a == other)
            return true;
        if (requests[a].kind != JSLM_RESOURCE || requests[a].nests || requests[a].type == JSLM_NONE)
            continue;
        for (uint32_t b = other; b != JSLM_NONE; b = container_of(binding, b))
            if (b != a && requests[b].kind == JSLM_RESOURCE && requests[b].type == requests[a].type)
                return true;
    }
    return false;
}

static bool is_in_plain_sibling(const jslm_binding *binding, uint32_t request, uint32_t other)
{
    while (other != JSLM_NONE && binding->requests[other].parent != binding->requests[request].parent)
        other = binding->requests[other].parent;
    return other != JSLM_NONE && !binding->links[other].linked;
}

static bool has_outside_rival(const jslm_binding *binding, uint32_t request)
{
    for (uint32_t i = 0; i < binding->job; i++) {
        const Request *other = &binding->requests[i];
        if (other->kind != JSLM_RESOURCE || other->type == JSLM_NONE ||
            is_in_plain_sibling(binding, request, i))
            continue;
        uint64_t held = other->exclusive ? type_of(binding, i)->holds : 0;
        Footprint own = {type_bit(other->type), type_bit(other->type) | held};
        if (competes(own, binding->requests[request].footprint) && !keep_clear(binding, request, i))
            return true;
    }
    return false;
}

static bool is_tangled_within(const jslm_binding *binding, uint32_t request)
{
    bool tangled = binding->requests[request].tangled;
    for (uint32_t i = binding->requests[request].first_child; i != JSLM_NONE && !tangled;
         i = binding->requests[i].next_sibling)
        tangled = is_tangled_within(binding, i);
    return tangled;
}

/*
 * A resource's block is filled once for each vertex. Any other may be filled again in the same place, which
 * is harmless only if first fit is never wrong in it.
 */
static void settle_children(jslm_binding *binding, uint32_t parent)
{
    const Request *requests = binding->requests;
    Link *links = binding->links;
    bool once = parent == binding->job || (requests[parent].kind == JSLM_RESOURCE && !requests[parent].nests);
    bool all = binding->job <= MAX_SETTLED_REQUESTS && (once || !is_tangled_within(binding, parent));
    bool untangled = all && !requests[parent].tangled;
    for (uint32_t i = requests[parent].first_child; i != JSLM_NONE; i = requests[i].next_sibling) {
        links[i].settled = (all || untangled) && !links[i].linked && !has_outside_rival(binding, i);
        all &= links[i].settled || links[i].linked;
    }
    for (uint32_t i = requests[parent].first_child; i != JSLM_NONE; i = requests[i].next_sibling)
        links[i].settled &= all || untangled;
}

static bool borrows(const jslm_binding *binding, uint32_t request)
{
    const Request *requests = binding->requests;
    if (!requests[request].pool || requests[requests[request].parent].kind != JSLM_EDGE ||
        binding->links[request].flow)
        return false;
    for (uint32_t i = 0; i < binding->job; i++)
        if (requests[i].kind == JSLM_RESOURCE && requests[i].exclusive && type_of(binding, i) &&
            (type_of(binding, i)->holds & type_bit(requests[request].type)))
            return true;
    return false;
}

void jslm_settle_links(jslm_binding *binding)
{
    Request *requests = binding->requests;
    Link *links = binding->links;
    for (uint32_t i = 0; i < request_total(binding); i++)
        requests[i].holds_resources = false;
    for (uint32_t i = 0; i < binding->job; i++) {
        requests[requests[i].parent].holds_resources |= requests[i].kind == JSLM_RESOURCE && !links[i].flow;
        requests[i].contested = !links[i].flow;
        requests[i].borrows = borrows(binding, i);
        bool linked =
            requests[i].borrows || links[i].apart || links[i].is_target || links[i].supplier != JSLM_NONE;
        for (uint32_t above = i; above != JSLM_NONE; above = requests[above].parent) {
            links[above].linked |= linked;
            requests[i].covered &= !links[above].apart;
        }
    }
    for (uint32_t i = 0; i < request_total(binding); i++)
        settle_children(binding, i);
}

/* Anchors and shortfalls are matters of containment, so they are studied without what stands apart. */
static bool study_relaxed(jslm_binding *binding)
{
    uint64_t *least = binding->least;
    uint64_t *relaxed = new_array(request_total(binding), sizeof *relaxed);
    if (!relaxed)
        return false;
    for (uint32_t i = 0; i < request_total(binding); i++)
        relaxed[i] = i < binding->job && binding->links[i].apart ? 0 : least[i];
    binding->least = relaxed;
    bool studied = jslm_study_requests(binding, NULL);
    binding->least = least;
    free(relaxed);
    return studied;
}

static jslm_status bind_links(jslm_binding *binding, const Precomputed *known,
                              const jslm_bind_options *options, jslm_error *error)
{
    jslm_status status = find_links(binding, known, options, error);
    if (status != JSLM_OK)
        return status;
    if (!study_relaxed(binding))
        return out_of_memory(error);
    jslm_settle_links(binding);
    return JSLM_OK;
}

static const LinkFunctions link_functions = {bind_links, jslm_place_linked, jslm_linked_bound, jslm_settle};

jslm_status jslm_bind(const jslm_cluster *cluster, const jslm_plan *plan, jslm_binding **binding,
                      jslm_error *error)
{
    return jslm_bind_by(&link_functions, cluster, plan, NULL, binding, error);
}

jslm_status jslm_bind_with(const jslm_cluster *cluster, const jslm_plan *plan,
                           const jslm_bind_options *options, jslm_binding **binding, jslm_error *error)
{
    jslm_status status = jslm_check_api(options ? options->api : 0, error);
    return status == JSLM_OK ? jslm_bind_by(&link_functions, cluster, plan, options, binding, error) : status;
}
