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
} Cut;

static bool allows(const Cut *cut)
{
    const jslm_job *job = cut->applicant->job;
    if (beyond(cut->applicant, cut->bound, demand_of(job, cut->bound, cut->request + 1)) != MEASURE_COUNT)
        return false;
    if (cut->bound == AT_LEAST || cut->request->kind == JSLM_RESOURCE || !needs_packing(cut->applicant))
        return true;
    uint64_t hosts = fewest_hosts(cut->gate, job);
    return hosts && hosts <= cut->applicant->queue.nodes.max;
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

/* In the order of their addresses, as `demand_of` takes them. */
static void cut_all(Cut cut, const jslm_request *requests, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        cut.request = (jslm_request *)&requests[i];
        if (cut.request->kind == JSLM_CHOICE)
            cut_choice(&cut);
        else if (cut.request->count.kind != JSLM_COUNT_EXACT)
            cut_count(&cut);
    }
    for (size_t i = 0; i < count; i++)
        cut_all(cut, requests[i].children, requests[i].child_count);
}

void cut_to_limits(Gate *gate, Applicant *applicant)
{
    const jslm_job *job = applicant->job;
    cut_all((Cut){gate, applicant, NULL, AT_LEAST}, job->requests, job->request_count);
    cut_all((Cut){gate, applicant, NULL, AT_MOST}, job->requests, job->request_count);
}
