/* Builds a binding: reads the plan's tree downward, then works out upward which requests compete. */
#include "runtime/match/links.h"

typedef struct {
    jslm_binding *binding;
    uint32_t next;          /* the next request in the plan */
    uint32_t last_per_node; /* the latest child of the per-node root */
    uint32_t deepest;
    jslm_error *error;
} Binder;

/* What a request takes from those around it. */
typedef struct {
    bool exclusive, covered, per_node, optional;
} Setting;

static void adopt(Request *requests, uint32_t parent, uint32_t *last, uint32_t child)
{
    requests[child].parent = parent;
    if (*last == JSLM_NONE)
        requests[parent].first_child = child;
    else
        requests[*last].next_sibling = child;
    *last = child;
}

static jslm_status resolve_type(Binder *binder, Request *request, const unsigned char *record)
{
    const jslm_binding *binding = binder->binding;
    const jslm_cluster *cluster = binding->cluster;
    const char *name = plan_string(&binding->layout, record, REQUEST_TYPE);
    request->type = jslm_find_type(cluster, name);
    if (request->type == JSLM_NONE) {
        request->flaw = FLAW_TYPE;
        return JSLM_OK;
    }
    const Type *type = &cluster->types[request->type];
    request->pool = type->pool;
    request->exclusive &= !type->pool;
    request->nests = type->nests;
    request->footprint.uses = type_bit(request->type);
    request->footprint.blocks = type_bit(request->type) | (request->exclusive ? type->holds : 0);
    if (!jslm_unit_ratio(plan_string(&binding->layout, record, REQUEST_UNIT),
                         string_at(&cluster->strings, type->unit), &request->to_pool_unit))
        request->flaw = FLAW_UNIT;
    else if (type->pool && word_at(record, REQUEST_CHILDREN))
        request->flaw = FLAW_POOL_CONTENTS;
    request->is_simple_leaf = !request->flaw && !request->nests && !word_at(record, REQUEST_CHILDREN);
    request->picks_hosts = request->type == cluster->node_type &&
                           type->end - type->first == cluster->host_count && !type->foreign && !type->nests &&
                           !type->inside_hosts && !type->outside_hosts;
    return JSLM_OK;
}

/* A target is never a pool to draw from, and takes nothing from the job's other requests. */
static jslm_status resolve_edge(Binder *binder, uint32_t index, jslm_sharing sharing)
{
    jslm_binding *binding = binder->binding;
    const unsigned char *record = plan_request(&binding->layout, index);
    Request *request = &binding->requests[index];
    if (*plan_string(&binding->layout, record, REQUEST_TARGET))
        return JSLM_OK;
    request->exclusive = sharing == JSLM_EXCLUSIVE;
    request->type = jslm_find_type(binding->cluster, plan_string(&binding->layout, record, REQUEST_TYPE));
    request->flaw = request->type == JSLM_NONE ? FLAW_TYPE : FLAW_NONE;
    return request->flaw || jslm_bind_tests(binding, index) ? JSLM_OK : out_of_memory(binder->error);
}

/* Fills in one request, and changes `setting` to that of its children. */
static jslm_status resolve(Binder *binder, uint32_t index, Setting *setting)
{
    jslm_binding *binding = binder->binding;
    const unsigned char *record = plan_request(&binding->layout, index);
    Request *request = &binding->requests[index];
    jslm_sharing sharing = word_at(record, REQUEST_SHARING);
    request->kind = word_at(record, REQUEST_KIND);
    request->min = wide_at(record, REQUEST_MIN);
    request->max = wide_at(record, REQUEST_MAX);
    request->covered = setting->covered;
    request->label = jslm_intern(&binding->labels, plan_string(&binding->layout, record, REQUEST_LABEL));
    if (request->label == JSLM_NONE)
        return out_of_memory(binder->error);
    if (request->kind == JSLM_EDGE)
        return resolve_edge(binder, index, sharing);
    binding->has_choices |= request->kind == JSLM_CHOICE;
    if (request->kind == JSLM_SLOT)
        setting->exclusive = sharing != JSLM_SHARED;
    if (request->kind != JSLM_RESOURCE)
        return JSLM_OK;

    request->exclusive = sharing == JSLM_SHARING_DEFAULT ? setting->exclusive : sharing == JSLM_EXCLUSIVE;
    jslm_status status = resolve_type(binder, request, record);
    setting->covered |= request->exclusive;
    if (status == JSLM_OK && !request->flaw && !jslm_bind_tests(binding, index))
        return out_of_memory(binder->error);
    return status;
}

/* The request after this one and all it holds. */
static uint32_t skip_request(const PlanLayout *plan, uint32_t request)
{
    for (uint32_t pending = 1; pending > 0; request++)
        pending += word_at(plan_request(plan, request), REQUEST_CHILDREN) - 1;
    return request;
}

static bool is_per_node(const PlanLayout *plan, uint32_t request)
{
    return word_at(plan_request(plan, request), REQUEST_PER_NODE) != 0;
}

/* With nothing beside them to land on a node, per-node requests stay where they are. */
static bool all_per_node(const PlanLayout *plan, uint32_t request, uint32_t count)
{
    for (; count > 0; count--, request = skip_request(plan, request))
        if (!is_per_node(plan, request))
            return false;
    return true;
}

static jslm_status read_children(Binder *binder, uint32_t parent, uint32_t count, Setting around)
{
    jslm_binding *binding = binder->binding;
    Request *requests = binding->requests;
    bool may_move = !around.per_node && !all_per_node(&binding->layout, binder->next, count);
    bool alternatives = requests[parent].kind == JSLM_CHOICE;
    uint32_t last = JSLM_NONE;
    jslm_status status = JSLM_OK;
    for (; count > 0 && status == JSLM_OK; count--) {
        uint32_t index = binder->next++;
        Request *request = &requests[index];
        bool moves = may_move && is_per_node(&binding->layout, index);
        Setting setting = {around.exclusive, around.covered && !moves, around.per_node || moves,
                           around.optional || alternatives};
        adopt(requests, moves ? binding->per_node : parent, moves ? &binder->last_per_node : &last, index);
        request->written_parent = parent;
        request->depth = requests[parent].depth + !alternatives;
        binder->deepest = (uint32_t)larger(binder->deepest, request->depth);
        status = resolve(binder, index, &setting);
        if (status != JSLM_OK)
            return at_position(binder->error, jslm_plan_position(&binding->plan, index), status);
        if (!alternatives && !(moves && around.optional))
            binding->least[index] = jslm_scale_up(request->min, request->to_pool_unit);
        status = read_children(binder, index,
                               word_at(plan_request(&binding->layout, index), REQUEST_CHILDREN), setting);
    }
    return status;
}

static bool study(jslm_binding *binding, uint32_t index)
{
    Request *requests = binding->requests;
    Request *request = &requests[index];
    Footprint children = {0};
    for (uint32_t child = request->first_child; child != JSLM_NONE; child = requests[child].next_sibling) {
        if (!study(binding, child))
            return false;
        request->tangled |= requests[child].nests ||
                            (request->kind != JSLM_CHOICE && competes(children, requests[child].footprint));
        request->tested |= requests[child].tested;
        request->holds_resources |=
            requests[child].kind == JSLM_RESOURCE && !(binding->links && binding->links[child].flow);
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

static void list_ranges(jslm_binding *binding, uint32_t deepest)
{
    for (uint32_t depth = 1; depth <= deepest; depth++)
        for (uint32_t i = 0; i < binding->job; i++)
            if (binding->requests[i].depth == depth && binding->requests[i].max > binding->requests[i].min)
                binding->ranges[binding->range_count++] = i;
}

static jslm_binding *new_binding(const jslm_cluster *cluster, const jslm_plan *plan)
{
    uint32_t count = jslm_plan_request_count(plan);
    size_t each = sizeof(Request) + sizeof(uint64_t) + sizeof(uint32_t);
    jslm_binding *binding = new_array(1, sizeof *binding + (count + 2) * each + plan->size);
    if (!binding)
        return NULL;
    *binding = (jslm_binding){.cluster = cluster, .plan = *plan, .job = count, .per_node = count + 1};
    binding->requests = (Request *)(binding + 1);
    binding->least = (uint64_t *)(binding->requests + count + 2);
    binding->ranges = (uint32_t *)(binding->least + count + 2);
    binding->plan.bytes = memcpy(binding->ranges + count + 2, plan->bytes, plan->size);
    binding->layout = jslm_plan_layout(binding->plan.bytes);
    for (uint32_t i = 0; i < request_total(binding); i++)
        binding->requests[i] = (Request){.parent = JSLM_NONE,
                                         .first_child = JSLM_NONE,
                                         .next_sibling = JSLM_NONE,
                                         .written_parent = JSLM_NONE,
                                         .type = JSLM_NONE,
                                         .kind = JSLM_SLOT,
                                         .to_pool_unit = {1, 1}};
    binding->least[binding->job] = binding->least[binding->per_node] = 1;
    return binding;
}

static bool study_all(jslm_binding *binding)
{
    Shortfall shortfall;
    if (!study(binding, binding->job) || !study(binding, binding->per_node))
        return false;
    find_contested(binding);
    binding->hopeless =
        jslm_find_shortfall(binding, binding->least, &shortfall) && shortfall.within != binding->per_node;
    return true;
}

/* Anchors and shortfalls are matters of containment, so they are studied without what stands apart from it.
 */
static bool study_relaxed(jslm_binding *binding)
{
    uint64_t *least = binding->least;
    uint64_t *relaxed = new_array(request_total(binding), sizeof *relaxed);
    if (!relaxed)
        return false;
    binding->least = memcpy(relaxed, least, request_total(binding) * sizeof *relaxed);
    for (uint32_t i = 0; i < binding->job; i++)
        relaxed[i] = binding->links[i].apart ? 0 : relaxed[i];
    bool studied = study_all(binding);
    binding->least = least;
    free(relaxed);
    jslm_settle_links(binding);
    return studied;
}

static jslm_status complete(jslm_binding *binding, const jslm_bind_options *options, jslm_error *error)
{
    Binder binder = {.binding = binding, .last_per_node = JSLM_NONE, .error = error};
    jslm_status status =
        read_children(&binder, binding->job, word_at(binding->plan.bytes, HEADER_ROOTS), (Setting){0});
    status = status == JSLM_OK ? jslm_bind_links(binding, options, error) : status;
    if (status != JSLM_OK)
        return status;
    if (!(binding->links ? study_relaxed : study_all)(binding) || jslm_bind_constraint(binding) != JSLM_OK)
        return out_of_memory(error);
    list_ranges(binding, binder.deepest);
    return JSLM_OK;
}

jslm_status jslm_bind(const jslm_cluster *cluster, const jslm_plan *plan, jslm_binding **binding,
                      jslm_error *error)
{
    return jslm_bind_with(cluster, plan, NULL, binding, error);
}

jslm_status jslm_bind_with(const jslm_cluster *cluster, const jslm_plan *plan,
                           const jslm_bind_options *options, jslm_binding **binding, jslm_error *error)
{
    jslm_status status = jslm_check_api(options ? options->api : 0, error);
    if (status != JSLM_OK)
        return status;
    jslm_binding *made = new_binding(cluster, plan);
    status = made ? complete(made, options, error) : out_of_memory(error);
    if (status == JSLM_OK)
        *binding = made;
    else
        jslm_binding_free(made);
    return status;
}

void jslm_binding_free(jslm_binding *binding)
{
    if (!binding)
        return;
    for (uint32_t i = 0; i < binding->job; i++) {
        free(binding->requests[i].passes);
        free(binding->requests[i].anchor_shapes);
    }
    free(binding->links);
    jslm_free_strings(&binding->labels);
    jslm_bitset_free(&binding->hosts);
    free(binding);
}
