/* Cuts a job's ranges and alternatives down to what its queue allows. */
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
