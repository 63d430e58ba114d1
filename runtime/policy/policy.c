/* What a vertex costs under each policy, and the batches of hosts that are worked out ahead from that. */
#include "runtime/policy/policy.h"
#include "runtime/match/state/state.h"

#include <math.h>

enum { BATCH_SIZE = 32 };

static uint64_t count_idle(const Availability *available, Range range)
{
    uint64_t count = 0;
    for (; range.first < range.end; range.first = next_word_start(range.first))
        count += (uint64_t)__builtin_popcountll(available->idle.levels[0][range.first / WORD_BITS] &
                                                range_mask(range.first, range.end));
    return count;
}

static uint64_t pool_left(const Search *search, Range range)
{
    uint64_t amount = 0;
    for (uint32_t position = range.first; position < range.end; position++)
        if (bitset_has(&search->available->open, position))
            amount = plus(amount, shape_of(search->cluster, search->cluster->vertex_at[position])->amount -
                                      search->available->drawn[position]);
    return amount;
}

static Range own_position(const jslm_cluster *cluster, uint32_t vertex)
{
    return (Range){cluster->vertices[vertex].position, cluster->vertices[vertex].position + 1};
}

uint64_t jslm_free_amount(const jslm_candidate *candidate, uint32_t vertex, const char *type)
{
    const Search *search = candidate->search;
    const jslm_cluster *cluster = search->cluster;
    uint32_t index = type ? jslm_find_type(cluster, type) : JSLM_NONE;
    if (index == JSLM_NONE || vertex >= cluster->vertices[ROOT].end - 1)
        return 0;
    vertex++;
    /* A type's positions go depth first, so a vertex comes just before those beneath it. */
    Range range = range_beneath(cluster, vertex, index);
    if (shape_of(cluster, vertex)->type == index)
        range = (Range){own_position(cluster, vertex).first,
                        own_position(cluster, vertex).end + (range.end - range.first)};
    return cluster->types[index].pool ? pool_left(search, range) : count_idle(search->available, range);
}

/* Free cores decide; the number of other free vertices breaks a tie, which spares the hosts with GPUs. */
static double room_in(const Search *search, uint32_t vertex)
{
    const jslm_cluster *cluster = search->cluster;
    if (is_pool(cluster, vertex))
        return (double)pool_left(search, own_position(cluster, vertex));
    const Shape *shape = shape_of(cluster, vertex);
    uint64_t room = 0;
    for (uint32_t i = 0; i < shape->tally_count; i++) {
        bool cores = cluster->tallies[shape->first_tally + i].type == cluster->core_type;
        room +=
            count_idle(search->available, tally_range(cluster, vertex, i)) * (cores ? JSLM_MAX_MEMBERS : 1);
    }
    return (double)room;
}

static double negated_score(const Search *search, uint32_t request, uint32_t vertex)
{
    jslm_candidate candidate = {search->cluster, vertex - 1, request, search};
    double score = search->policy->score(search->policy->context, &candidate);
    return isnan(score) ? INFINITY : -score;
}

double jslm_cost(const Search *search, uint32_t request, uint32_t vertex)
{
    switch (search->policy->kind) {
    case JSLM_HIGHEST_FIRST:
        return -(double)vertex;
    case JSLM_BEST_FIT:
        return room_in(search, vertex);
    case JSLM_BY_ATTRIBUTE:
        return search->policy->ranks[vertex];
    default:
        return negated_score(search, request, vertex);
    }
}

bool jslm_policy_reorders(const Search *search, uint32_t request, uint32_t scope)
{
    const Request *asked = &search->requests[request];
    if (!in_host(search, scope))
        return true;
    if (search->policy->kind == JSLM_BY_ATTRIBUTE)
        return search->policy->varies_in_hosts;
    return search->policy->kind != JSLM_BEST_FIT || asked->pool || asked->type == JSLM_NONE ||
           search->cluster->types[asked->type].holds != 0;
}

/* The types of a request's children; none if one of them is no plain resource. */
static uint64_t child_types(const Search *search, uint32_t request)
{
    uint64_t types = 0;
    for (uint32_t child = first_child(search, request); child != JSLM_NONE;
         child = next_sibling(search, child)) {
        if (search->requests[child].kind != JSLM_RESOURCE)
            return 0;
        types |= type_bit(search->requests[child].type);
    }
    return types;
}

/* Every policy keeps a slot on a socket. Best fit also tries whatever else groups cores, such as NUMA
 * domains. */
static bool is_domain_type(const Search *search, Demand units, uint32_t type)
{
    const jslm_cluster *cluster = search->cluster;
    bool prefers_socket = search->requests[units.request].prefers_socket;
    if (prefers_socket && type == cluster->socket_type)
        return true;
    /* Only where a socket is preferred are picks marked, so that a second try can avoid those of the first.
     */
    uint64_t holds = cluster->types[type].holds;
    return search->policy->kind == JSLM_BEST_FIT && (prefers_socket || units.count == 1) &&
           cluster->core_type != JSLM_NONE && (holds & type_bit(cluster->core_type)) &&
           (holds & child_types(search, units.request));
}

/* The more there are of a type, the smaller each is. No two types come out equal. */
static uint64_t smallness(const Tally *tally)
{
    return (uint64_t)tally->count << 32 | tally->type;
}

uint32_t jslm_next_domain_type(const Search *search, Demand units, uint32_t anchor, uint32_t after)
{
    const jslm_cluster *cluster = search->cluster;
    const Shape *shape = shape_of(cluster, anchor);
    const Tally *previous = find_tally(cluster, shape, after);
    const Tally *next = NULL;
    for (uint32_t i = 0; in_host(search, anchor) && i < shape->tally_count; i++) {
        const Tally *tally = &cluster->tallies[shape->first_tally + i];
        if (tally->count > 1 && (!previous || smallness(tally) < smallness(previous)) &&
            (!next || smallness(tally) > smallness(next)) && is_domain_type(search, units, tally->type))
            next = tally;
    }
    return next ? next->type : JSLM_NONE;
}

static int by_best(const void *left, const void *right)
{
    const Batch *a = left;
    const Batch *b = right;
    return goes_before(b->best, a->best) - goes_before(a->best, b->best);
}

/* Hosts of different costs stay apart, so that a cheap one does not bring dear ones into every queue. */
static bool may_join(const Policy *policy, const Batch *batch, const Batch *host)
{
    return batch->positions.end == host->positions.first &&
           batch->positions.end - batch->positions.first < BATCH_SIZE &&
           (policy->kind == JSLM_HIGHEST_FIRST || batch->best.cost == host->best.cost);
}

static bool batch_hosts(Policy *policy, const jslm_cluster *cluster)
{
    Search idle = {.cluster = cluster, .available = &cluster->everything, .policy = policy};
    policy->batches = new_array(cluster->host_count, sizeof(Batch));
    policy->spent = new_array(cluster->type_count, sizeof(Spent));
    if (!policy->batches || !policy->spent)
        return false;
    Batch *last = NULL;
    for (uint32_t i = 0; i < cluster->host_count; i++) {
        uint32_t vertex = cluster->hosts[i].vertex;
        if (vertex >= cluster->vertices[ROOT].end)
            break;
        Batch host = {.best = {jslm_cost(&idle, JSLM_NONE, vertex), vertex, vertex},
                      .vertices = {vertex, cluster->vertices[vertex].end},
                      .positions = own_position(cluster, vertex)};
        if (last && may_join(policy, last, &host)) {
            last->best = goes_before(host.best, last->best) ? host.best : last->best;
            last->vertices.end = host.vertices.end;
            last->positions.end++;
        } else {
            last = &policy->batches[policy->batch_count++];
            *last = host;
        }
    }
    qsort(policy->batches, policy->batch_count, sizeof(Batch), by_best);
    return true;
}

static jslm_status prepare(Policy *policy, const jslm_cluster *cluster, const jslm_policy *wanted,
                           jslm_error *error)
{
    *policy = (Policy){.kind = wanted->kind, .score = wanted->score, .context = wanted->context};
    if ((unsigned)wanted->kind > JSLM_BY_SCORE)
        return jslm_fail(error, JSLM_INVALID, "there is no policy of kind %u", (unsigned)wanted->kind);
    if (wanted->kind == JSLM_BY_SCORE)
        return wanted->score ? JSLM_OK : jslm_fail(error, JSLM_INVALID, "the policy has no scoring function");
    jslm_status status =
        wanted->kind == JSLM_BY_ATTRIBUTE ? jslm_rank_by_attribute(policy, cluster, wanted, error) : JSLM_OK;
    return status != JSLM_OK || batch_hosts(policy, cluster) ? status : out_of_memory(error);
}

static void free_policy(Policy *policy)
{
    if (!policy)
        return;
    free(policy->ranks);
    free(policy->batches);
    free(policy->spent);
    free(policy);
}

static const PolicyFunctions policy_functions = {.watch = jslm_policy_watch,
                                                 .reorders = jslm_policy_reorders,
                                                 .take = jslm_take_by_policy,
                                                 .fill = jslm_fill_by_domains,
                                                 .sort = jslm_sort_by_policy,
                                                 .free = free_policy};

jslm_status jslm_workspace_set_policy(jslm_workspace *workspace, const jslm_policy *policy, jslm_error *error)
{
    Policy *made = NULL;
    jslm_status status = policy ? jslm_check_api(policy->api, error) : JSLM_OK;
    if (status == JSLM_OK && policy && policy->kind != JSLM_LOWEST_FIRST) {
        made = malloc(sizeof *made);
        status = made ? prepare(made, workspace->cluster, policy, error) : out_of_memory(error);
    }
    workspace->policy_functions = &policy_functions;
    free_policy(status == JSLM_OK ? workspace->policy : made);
    if (status == JSLM_OK)
        workspace->policy = made;
    return status;
}

/* Each points at the other, since a new state or policy may get the address of a freed one. */
void jslm_policy_watch(Policy *policy, jslm_state *state)
{
    if (policy->spent && (policy->state != state || state->watcher != policy))
        memset(policy->spent, 0, state->cluster->type_count * sizeof(Spent));
    policy->state = state;
    state->watcher = policy;
}
