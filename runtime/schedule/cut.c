/* Changes a job's counts to suit its queue: cuts ranges and alternatives down, and adds cores for memory. */
#include <string.h>

#include "runtime/schedule/gate.h"
#include "runtime/util/bisect.h"
#include "runtime/util/support.h"

/* One end of one range or choice, which is being cut. Those before it have been, and those after will be. */
typedef struct {
    Gate *gate;
    Applicant *applicant;
    jslm_request *request;
    Extreme bound;
    bool is_lenient; /* it loses only what no values of the others would allow */
} Cut;

static bool allows(const Cut *cut)
{
    const jslm_job *job = cut->applicant->job;
    Demand demand = demand_of(job, cut->bound, cut->is_lenient ? job->requests : cut->request + 1);
    if (beyond(cut->applicant, cut->bound, demand) != MEASURE_COUNT)
        return false;
    if (cut->is_lenient || cut->bound == AT_LEAST || cut->request->kind == JSLM_RESOURCE ||
        !needs_packing(cut->applicant))
        return true;
    uint64_t most = cut->applicant->queue.nodes.max, hosts = fewest_hosts(cut->gate, job, most);
    return hosts && hosts <= most;
}

static bool allows_count(const Cut *cut, uint64_t count)
{
    jslm_count written = cut->request->count;
    cut->request->count = (jslm_count){.min = count};
    bool is_allowed = allows(cut);
    cut->request->count = written;
    return is_allowed;
}

static uint64_t next_in_range(jslm_count range, uint64_t least)
{
    uint64_t count = range.min;
    if (range.op == '+')
        return plus(count, times((least - count + range.operand - 1) / range.operand, range.operand));
    while (count < least) {
        uint64_t base = count;
        for (uint64_t i = 1; range.op == '^' && i < range.operand && count != UINT64_MAX; i++)
            count = times(count, base);
        count = range.op == '*' ? times(count, range.operand) : count;
    }
    return count;
}

/* At least one value is always left, and so the check that follows can say what is wrong with it. */
static void cut_count(const Cut *cut)
{
    jslm_count *count = &cut->request->count;
    bool is_list = count->kind == JSLM_COUNT_LIST, keeps_low = cut->bound == AT_MOST;
    if (allows_count(cut, count_at(*count, cut->bound)))
        return;
    uint64_t last = is_list ? count->value_count - 1 : count->max - count->min, at;
    BISECT(at, last, allows_count(cut, is_list ? count->values[at] : count->min + at) == keeps_low);
    if (is_list) {
        count->values += keeps_low ? 0 : at;
        count->value_count = keeps_low ? larger(at, 1) : count->value_count - at;
    } else if (keeps_low) {
        count->max = count->min + larger(at, 1) - 1;
    } else {
        uint64_t least = next_in_range(*count, count->min + at);
        count->min = least <= count->max ? least : count->min;
        count->max = least <= count->max ? count->max : count->min;
    }
}

static void cut_choice(const Cut *cut)
{
    jslm_request *choice = cut->request, *alternatives = (jslm_request *)choice->children;
    size_t count = choice->child_count, kept = 0;
    choice->child_count = 1;
    for (size_t i = 0; i < count; i++) {
        choice->children = &alternatives[i];
        if (allows(cut))
            alternatives[kept++] = alternatives[i];
    }
    choice->children = alternatives;
    choice->child_count = larger(kept, 1);
}

/* In the order of their addresses, as `demand_of` takes them. Returns whether anything was cut. */
static bool cut_all(Cut cut, const jslm_request *requests, size_t count)
{
    bool has_cut = false;
    for (size_t i = 0; i < count; i++) {
        jslm_request was = requests[i], *request = cut.request = (jslm_request *)&requests[i];
        if (request->kind == JSLM_CHOICE)
            cut_choice(&cut);
        else if (request->count.kind != JSLM_COUNT_EXACT)
            cut_count(&cut);
        has_cut |= request->child_count != was.child_count ||
                   count_at(request->count, AT_LEAST) != count_at(was.count, AT_LEAST) ||
                   count_at(request->count, AT_MOST) != count_at(was.count, AT_MOST);
    }
    for (size_t i = 0; i < count; i++)
        has_cut |= cut_all(cut, requests[i].children, requests[i].child_count);
    return has_cut;
}

/* Whether some of the values that are left would pass a limit. */
static bool may_pass_limits(const Applicant *applicant)
{
    return beyond(applicant, AT_LEAST, demand_of(applicant->job, AT_LEAST, NULL)) != MEASURE_COUNT ||
           beyond(applicant, AT_MOST, demand_of(applicant->job, AT_MOST, NULL)) != MEASURE_COUNT;
}

/*
 * A cut counts on the best of what comes after it, and a choice may not have all that in one alternative.
 * The next round knows what was left.
 */
void cut_to_limits(Gate *gate, Applicant *applicant)
{
    const jslm_request *requests = applicant->job->requests;
    size_t count = applicant->job->request_count;
    cut_all((Cut){gate, applicant, NULL, AT_MOST, true}, requests, count);
    cut_all((Cut){gate, applicant, NULL, AT_LEAST, true}, requests, count);
    bool has_cut;
    do {
        has_cut = cut_all((Cut){gate, applicant, NULL, AT_LEAST, false}, requests, count);
        has_cut |= cut_all((Cut){gate, applicant, NULL, AT_MOST, false}, requests, count);
    } while (has_cut && may_pass_limits(applicant));
}

/* ---- Cores for memory ---- */

typedef struct {
    const jslm_queue *queue;
    Demand each_node;   /* what `per node` asks */
    jslm_request *room; /* for lists of children that get a core */
    bool has_added;
} Addition;

static uint64_t parts_in(uint64_t whole, uint64_t part)
{
    return whole / part + (whole % part != 0);
}

static bool is_of_type(const jslm_request *request, const char *type)
{
    return request->kind == JSLM_RESOURCE && strcmp(request->type, type) == 0;
}

static size_t count_requests(const jslm_request *requests, size_t count)
{
    size_t total = count;
    for (size_t i = 0; i < count; i++)
        total += count_requests(requests[i].children, requests[i].child_count);
    return total;
}

static Demand demand_of_one(jslm_request request)
{
    request.count = (jslm_count){.min = 1};
    request.per_node = false;
    return demand_of(&(jslm_job){.requests = &request, .request_count = 1}, AT_LEAST, NULL);
}

/* What a range or list has from `least` on; or if that is nothing, exactly `least`. */
static jslm_count from_at_least(jslm_count count, uint64_t least)
{
    for (; count.kind == JSLM_COUNT_LIST && count.value_count > 1 && *count.values < least;
         count.value_count--)
        count.values++;
    if (count.kind == JSLM_COUNT_RANGE)
        count.min = next_in_range(count, least);
    bool has_any =
        count_at(count, AT_LEAST) >= least && count_at(count, AT_LEAST) <= count_at(count, AT_MOST);
    return has_any ? count : (jslm_count){.min = least};
}

/* Spreads so many more over the first cores beneath the request, or in each alternative. False if it has
 * none. */
static bool raise_cores(const jslm_request *parent, uint64_t more)
{
    bool has_raised = false;
    for (size_t i = 0; i < parent->child_count && (!has_raised || parent->kind == JSLM_CHOICE); i++) {
        jslm_request *child = (jslm_request *)&parent->children[i];
        uint64_t count = child->kind == JSLM_CHOICE ? 1 : count_at(child->count, AT_LEAST);
        if (is_of_type(child, "core")) {
            child->count = from_at_least(child->count, smaller(plus(count, more), JSLM_MAX_COUNT));
            has_raised = true;
        } else if (child->kind != JSLM_EDGE) {
            has_raised |= raise_cores(child, parts_in(more, larger(count, 1)));
        }
    }
    return has_raised;
}

/* To a node, or a slot in none. Slurm multiplies the cores of each of several such slots by a whole number.
 */
static void add_cores_to(Addition *addition, jslm_request *holder, Demand one)
{
    bool is_one_of_several = holder->kind == JSLM_SLOT && count_at(holder->count, AT_LEAST) > 1;
    Demand beside = is_one_of_several ? (Demand){0} : addition->each_node;
    uint64_t cores = plus(one.of[MEASURE_CORES], beside.of[MEASURE_CORES]);
    uint64_t needed =
        parts_in(plus(one.of[MEASURE_MEMORY], beside.of[MEASURE_MEMORY]), addition->queue->max_core_memory);
    if (needed <= larger(cores, 1))
        return;
    if (is_one_of_several && addition->queue->as_slurm)
        needed = times(parts_in(needed, cores), cores);
    addition->has_added = true;
    if (raise_cores(holder, needed - cores))
        return;
    if (holder->child_count)
        memcpy(addition->room, holder->children, holder->child_count * sizeof *holder);
    addition->room[holder->child_count++] =
        (jslm_request){.type = "core",
                       .count.min = smaller(needed - beside.of[MEASURE_CORES], JSLM_MAX_COUNT),
                       .position = holder->position};
    holder->children = addition->room;
    addition->room += holder->child_count;
}

static void add_cores_among(Addition *addition, const jslm_request *requests, size_t count)
{
    for (size_t at = 0; at < count; at++) {
        jslm_request *request = (jslm_request *)&requests[at];
        if (request->per_node || request->kind == JSLM_EDGE)
            continue;
        Demand one = demand_of_one(*request);
        if (is_of_type(request, "node") || (request->kind == JSLM_SLOT && one.of[MEASURE_LOOSE_SLOTS] == 1))
            add_cores_to(addition, request, one);
        else
            add_cores_among(addition, request->children, request->child_count);
    }
}

bool add_cores_for_memory(Gate *gate, Applicant *applicant)
{
    const jslm_job *job = applicant->job;
    applicant->added = new_array(2 * count_requests(job->requests, job->request_count), sizeof(jslm_request));
    gate->is_out_of_memory |= !applicant->added;
    if (!applicant->added)
        return false;
    Addition addition = {&applicant->queue, .room = applicant->added};
    for (const jslm_request *root = job->requests; root < job->requests + job->request_count; root++) {
        Demand all = demand_of(&(jslm_job){.requests = root, .request_count = 1}, AT_LEAST, NULL);
        for (Measure measure = 0; root->per_node && measure < MEASURE_COUNT; measure++)
            addition.each_node.of[measure] = plus(addition.each_node.of[measure], all.of[measure]);
    }
    add_cores_among(&addition, job->requests, job->request_count);
    return addition.has_added;
}
