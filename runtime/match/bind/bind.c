/* Builds a binding: gives the plan's tree the cluster's types, then works out upward which requests compete.
 */
#include "runtime/match/bind/binding.h"

typedef struct {
    jslm_binding *binding;
    const Precomputed *known;
    bool converts;       /* some amount is in another unit than its pool */
    bool may_need_links; /* some request is an edge, or of a type that has to do with edges */
} Binder;

static void resolve_resource(Binder *binder, Request *request, const unsigned char *record)
{
    const jslm_binding *binding = binder->binding;
    const jslm_cluster *cluster = binding->cluster;
    const Type *type = &cluster->types[request->type];
    const char *unit = plan_string(&binding->layout, record, REQUEST_UNIT);
    request->pool = type->pool;
    request->exclusive &= !type->pool;
    request->nests = type->nests;
    request->footprint.uses = type_bit(request->type);
    request->footprint.blocks = type_bit(request->type) | (request->exclusive ? type->holds : 0);
    if (*unit && !jslm_unit_ratio(unit, string_at(&cluster->strings, type->unit), &request->to_pool_unit))
        request->flaw = FLAW_UNIT;
    else if (type->pool && word_at(record, REQUEST_CHILDREN))
        request->flaw = FLAW_POOL_CONTENTS;
    request->is_simple_leaf = !request->flaw && !request->nests && !word_at(record, REQUEST_CHILDREN);
    request->picks_hosts = request->type == cluster->node_type &&
                           type->end - type->first == cluster->host_count && !type->foreign && !type->nests &&
                           !type->inside_hosts && !type->outside_hosts;
    binder->may_need_links |= type->foreign || type->supplies;
}

static void start_request(Request *request, const unsigned char *node)
{
    static const Request blank = {.type = JSLM_NONE, .kind = JSLM_SLOT, .to_pool_unit = {1, 1}};
    *request = blank;
    request->parent = word_at(node, NODE_PARENT);
    request->first_child = word_at(node, NODE_FIRST_CHILD);
    request->next_sibling = word_at(node, NODE_NEXT_SIBLING);
    request->written_parent = word_at(node, NODE_WRITTEN_PARENT);
    request->depth = word_at(node, NODE_DEPTH);
    request->label = word_at(node, NODE_LABEL);
}

/* Fills in a request, after its parent. False when out of memory. */
static bool resolve(Binder *binder, uint32_t index)
{
    jslm_binding *binding = binder->binding;
    const unsigned char *record = plan_request(&binding->layout, index);
    uint32_t flags = word_at(precomputed_node(binder->known, index), NODE_FLAGS);
    Request *request = &binding->requests[index];
    const Request *parent = &binding->requests[request->parent];
    request->kind = word_at(record, REQUEST_KIND);
    request->min = wide_at(record, REQUEST_MIN);
    request->max = wide_at(record, REQUEST_MAX);
    request->exclusive = flags & NODE_EXCLUSIVE;
    request->covered = parent->covered || (parent->exclusive && parent->kind == JSLM_RESOURCE);
    binding->has_choices |= request->kind == JSLM_CHOICE;
    binder->may_need_links |= request->kind == JSLM_EDGE;

    if (request->kind == JSLM_RESOURCE ||
        (request->kind == JSLM_EDGE && !*plan_string(&binding->layout, record, REQUEST_TARGET))) {
        request->type = jslm_find_type(binding->cluster, plan_string(&binding->layout, record, REQUEST_TYPE));
        /* An edge's target is never a pool to draw from, and takes nothing from the job's other requests. */
        if (request->type == JSLM_NONE)
            request->flaw = FLAW_TYPE;
        else if (request->kind == JSLM_RESOURCE)
            resolve_resource(binder, request, record);
    }
    uint64_t least = request->min;
    if (request->to_pool_unit.numerator != request->to_pool_unit.denominator) {
        least = jslm_scale_up(least, request->to_pool_unit);
        binder->converts = true;
    }
    binding->least[index] = flags & NODE_OPTIONAL ? 0 : least;
    return !word_at(record, REQUEST_TESTS) || request->type == JSLM_NONE || request->flaw ||
           jslm_bind_tests(binding, index);
}

static bool study(jslm_binding *binding, uint32_t index)
{
    Request *requests = binding->requests;
    Request *request = &requests[index];
    Footprint children = {0};
    for (uint32_t child = request->first_child; child != JSLM_NONE; child = requests[child].next_sibling) {
        bool is_plain_leaf = requests[child].first_child == JSLM_NONE && requests[child].kind != JSLM_SLOT;
        if (!is_plain_leaf && !study(binding, child))
            return false;
        request->tangled |= requests[child].nests ||
                            (request->kind != JSLM_CHOICE && competes(children, requests[child].footprint));
        request->tested |= requests[child].tested;
        request->holds_resources |= requests[child].kind == JSLM_RESOURCE;
        children = joined(children, requests[child].footprint);
    }
    request->footprint = joined(request->footprint, children);
    return request->kind != JSLM_SLOT || index >= binding->job || jslm_bind_slot(binding, index);
}

static void find_contested(jslm_binding *binding)
{
    Request *requests = binding->requests;
    binding->per_node_tangled =
        competes(requests[binding->job].footprint, requests[binding->per_node].footprint);
    for (uint32_t i = 0; i < binding->job; i++) {
        const Request *parent = &requests[requests[i].parent];
        requests[i].contested =
            binding->per_node_tangled || parent->contested || parent->tangled || parent->prefers_socket;
    }
}

bool jslm_study_requests(jslm_binding *binding, const Precomputed *totals)
{
    if (!study(binding, binding->job) || !study(binding, binding->per_node))
        return false;
    find_contested(binding);
    binding->hopeless = jslm_is_hopeless(binding, totals);
    return true;
}

uint32_t jslm_holder_of(const jslm_binding *binding, uint32_t request)
{
    do
        request = binding->requests[request].parent;
    while (request != JSLM_NONE &&
           (binding->requests[request].kind == JSLM_SLOT || binding->requests[request].kind == JSLM_CHOICE));
    return request;
}

bool jslm_goes_down(const jslm_binding *binding, uint32_t request)
{
    const Request *requests = binding->requests;
    uint32_t holder = jslm_holder_of(binding, request);
    if (holder == JSLM_NONE || requests[holder].kind != JSLM_RESOURCE || requests[holder].type == JSLM_NONE)
        return false;
    const Type *supplier = &binding->cluster->types[requests[holder].type];
    uint64_t bit = type_bit(requests[request].type);
    return supplier->supplies && (!(supplier->holds & bit) || (supplier->supplies & bit));
}

/* The first request that reaches outside containment, or JSLM_NONE. */
static uint32_t first_apart(const jslm_binding *binding)
{
    for (uint32_t i = 0; i < binding->job; i++) {
        uint32_t type = binding->requests[i].type;
        if (binding->requests[i].kind == JSLM_EDGE ||
            (type != JSLM_NONE && (binding->cluster->types[type].foreign || jslm_goes_down(binding, i))))
            return i;
    }
    return JSLM_NONE;
}

/* In one block, with copies of what it keeps of the plan. */
static jslm_binding *new_binding(const jslm_cluster *cluster, const jslm_plan *plan, const PlanLayout *layout,
                                 const Precomputed *known)
{
    uint32_t count = word_at(plan->bytes, HEADER_REQUESTS);
    size_t host_words = known->program == known->labels ? 0 : jslm_bitset_words(cluster->host_count);
    jslm_binding *binding = malloc(sizeof *binding + host_words * sizeof(uint64_t) +
                                   (count + 2) * (sizeof(Request) + sizeof(uint64_t)) +
                                   known->range_count * sizeof(uint32_t) + known->label_bytes + plan->size);
    if (!binding)
        return NULL;
    *binding = (jslm_binding){.cluster = cluster,
                              .plan = *plan,
                              .layout = *layout,
                              .requests = (Request *)(binding + 1),
                              .job = count,
                              .per_node = count + 1,
                              .range_count = known->range_count};
    binding->least = (uint64_t *)(binding->requests + count + 2);
    uint64_t *hosts = binding->least + count + 2;
    binding->constrained = host_words > 0;
    if (binding->constrained)
        jslm_bitset_place(&binding->hosts, cluster->host_count, memset(hosts, 0, host_words * sizeof *hosts));
    binding->ranges = (uint32_t *)(hosts + host_words);
    char *labels = memcpy(binding->ranges + known->range_count, known->labels, known->label_bytes);
    binding->labels.text = (jslm_buffer){.data = labels, .length = known->label_bytes};
    binding->layout.bytes = binding->plan.bytes =
        memcpy(labels + known->label_bytes, plan->bytes, plan->size);
    for (uint32_t i = 0; i < request_total(binding); i++)
        start_request(&binding->requests[i], precomputed_node(known, i));
    for (uint32_t i = 0; i < known->range_count; i++)
        binding->ranges[i] = word_at(known->ranges, i);
    binding->least[binding->job] = binding->least[binding->per_node] = 1;
    return binding;
}

static jslm_status complete(jslm_binding *binding, const Precomputed *known, const jslm_bind_options *options,
                            jslm_error *error)
{
    Binder binder = {.binding = binding, .known = known};
    for (uint32_t i = 0; i < binding->job; i++)
        if (!resolve(&binder, i))
            return out_of_memory(error);
    if (binding->constrained && !jslm_bind_constraint(binding, known))
        return out_of_memory(error);
    uint32_t apart = binder.may_need_links ? first_apart(binding) : JSLM_NONE;
    if (apart == JSLM_NONE) {
        bool totals_hold = known->type_count > 0 && !binder.converts;
        return jslm_study_requests(binding, totals_hold ? known : NULL) ? JSLM_OK : out_of_memory(error);
    }
    if (binding->link_functions)
        return binding->link_functions->bind(binding, known, options, error);
    return at_position(error, jslm_plan_position(&binding->plan, apart),
                       jslm_fail(error, JSLM_UNSUPPORTED,
                                 "this request follows edges outside containment, which needs jslm_bind"));
}

jslm_status jslm_bind_by(const LinkFunctions *link_functions, const jslm_cluster *cluster,
                         const jslm_plan *plan, const jslm_bind_options *options, jslm_binding **binding,
                         jslm_error *error)
{
    PlanLayout layout = jslm_plan_layout(plan->bytes);
    bool stored = word_at(plan->bytes, HEADER_VERSION) > 1;
    Spool worked_out;
    spool_open(&worked_out);
    jslm_status status = stored ? JSLM_OK : jslm_precompute(plan, &layout, &worked_out, error);
    if (status == JSLM_OK) {
        Precomputed known =
            read_precomputed(stored ? plan->bytes + plan->size - precomputed_size(plan) : worked_out.data,
                             word_at(plan->bytes, HEADER_REQUESTS));
        jslm_binding *made = new_binding(cluster, plan, &layout, &known);
        if (made)
            made->link_functions = link_functions;
        status = made ? complete(made, &known, options, error) : out_of_memory(error);
        if (status == JSLM_OK)
            *binding = made;
        else
            jslm_binding_free(made);
    }
    spool_free(&worked_out);
    return status;
}

jslm_status jslm_bind_plain(const jslm_cluster *cluster, const jslm_plan *plan, jslm_binding **binding,
                            jslm_error *error)
{
    return jslm_bind_by(NULL, cluster, plan, NULL, binding, error);
}

void jslm_binding_free(jslm_binding *binding)
{
    if (!binding)
        return;
    for (const Request *request = binding->requests; request < binding->requests + binding->job; request++) {
        if (request->passes || request->anchor_shapes) {
            free(request->passes);
            free(request->anchor_shapes);
        }
    }
    if (binding->links) {
        free(binding->links);
        jslm_free_strings(&binding->labels);
    }
    free(binding);
}
