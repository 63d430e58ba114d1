/* A queue's limits on time and size, applied to one job. */
#include <stdarg.h>
#include <stdio.h>

#include "runtime/formats/timestamp.h"
#include "runtime/schedule/demand.h"
#include "runtime/schedule/gate.h"
#include "runtime/util/bisect.h"
#include "runtime/util/units.h"

void refuse_applicant(Applicant *applicant, AdmissionVerdict verdict, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(applicant->admission.reason, sizeof applicant->admission.reason, format, arguments);
    va_end(arguments);
    applicant->admission.verdict = verdict;
}

static void refuse_limit(Applicant *applicant, AdmissionVerdict verdict, const char *asked, Extreme bound,
                         const char *limit)
{
    const char *name = applicant->queue.name;
    refuse_applicant(applicant, verdict, "%s; the %s%.64s %s %s", asked, *name ? "queue " : "cluster", name,
                     bound == AT_MOST ? "allows at most" : "takes at least", limit);
}

static void limit_duration(Applicant *applicant)
{
    const jslm_queue *queue = &applicant->queue;
    double *duration = &applicant->job->duration, asked = *duration;
    if (*duration <= 0)
        *duration =
            queue->default_duration > 0 || queue->as_written ? queue->default_duration : queue->max_duration;
    if (queue->max_duration <= 0 || (*duration > 0 && *duration <= queue->max_duration))
        return;
    char words[96] = "it has no duration";
    if (*duration > 0)
        (void)snprintf(words, sizeof words, asked > 0 ? "%s asked" : "it has the default duration of %s",
                       duration_of(*duration).text);
    refuse_limit(applicant, REFUSED_DURATION, words, AT_MOST, duration_of(queue->max_duration).text);
}

/* ---- Trying a job on the idle cluster ---- */

static bool open_trials(Gate *gate)
{
    if (gate->idle)
        return true;
    gate->workspace = gate->workspace ? gate->workspace : jslm_workspace_new(gate->cluster);
    gate->idle = gate->workspace ? jslm_state_new(gate->cluster) : NULL;
    jslm_vertex_info info;
    for (uint32_t vertex = 0; gate->idle && jslm_cluster_vertex(gate->cluster, vertex, &info); vertex++) {
        if (info.down)
            gate->is_out_of_memory |= jslm_state_set_down(gate->idle, vertex, false) == JSLM_NO_MEMORY;
        if (!gate->memory_unit && strcmp(info.type, "memory") == 0)
            jslm_cluster_amount(gate->cluster, vertex, &gate->memory_unit);
    }
    gate->is_out_of_memory |= !gate->idle;
    return gate->idle != NULL;
}

static Packing packing_of(const Gate *gate, const jslm_job *job, uint64_t most_hosts)
{
    Demand least = demand_of(job, AT_LEAST, NULL);
    Ratio ratio = {0, 1};
    if (gate->memory_unit && !jslm_unit_ratio("B", gate->memory_unit, &ratio))
        ratio = (Ratio){0, 1};
    return (Packing){most_hosts, least.of[MEASURE_CORES], least.of[MEASURE_GPUS],
                     jslm_scale_up(least.of[MEASURE_MEMORY], ratio)};
}

uint64_t fewest_hosts(Gate *gate, const jslm_job *job)
{
    if (!open_trials(gate))
        return 0;
    Packing packing = packing_of(gate, job, 0);
    jslm_plan plan;
    jslm_binding *binding = NULL;
    jslm_result result = {0};
    gate->trial.length = 0;
    jslm_status status = jslm_plan_make(job, &gate->trial, &plan, NULL);
    status = status == JSLM_OK ? jslm_bind(gate->cluster, &plan, &binding, NULL) : status;
    status = status == JSLM_OK ? pack_in(gate->workspace, &packing) : status;
    if (status == JSLM_OK)
        status = jslm_match(gate->idle, binding, gate->workspace,
                            &(jslm_match_options){JSLM_API, .dry_run = true}, &result, NULL);
    uint64_t hosts =
        result.allocation ? larger(allocation_host_count(gate->cluster, result.allocation), 1) : 0;
    jslm_binding_free(binding);
    gate->is_out_of_memory |= status == JSLM_NO_MEMORY || hosts == UINT64_MAX;
    return hosts;
}

/* ---- Size ---- */

static jslm_bounds bounds_of(const jslm_queue *queue, Measure measure)
{
    jslm_bounds all[MEASURE_COUNT] = {
        [MEASURE_NODES] = queue->nodes,
        [MEASURE_CORES] = queue->cores,
        [MEASURE_GPUS] = queue->gpus,
        [MEASURE_NODE_CORES] = {0, queue->max_node_cores, queue->max_node_cores > 0},
        [MEASURE_NODE_MEMORY] = {0, queue->max_node_memory, queue->max_node_memory > 0}};
    return all[measure];
}

/* Loose slots have at least one node, and at most one each. */
static uint64_t measured(const Applicant *applicant, Demand demand, Measure measure, Extreme extreme)
{
    uint64_t loose =
        measure == MEASURE_NODES && !applicant->queue.as_written ? demand.of[MEASURE_LOOSE_SLOTS] : 0;
    return extreme == AT_MOST ? plus(demand.of[measure], loose) : larger(demand.of[measure], loose > 0);
}

/* The first measure in which the job is beyond the queue's least or most; MEASURE_COUNT if there is none. */
static Measure beyond(const Applicant *applicant, Extreme bound, Demand demand)
{
    Measure measure = 0;
    for (; measure < MEASURE_COUNT; measure++) {
        jslm_bounds bounds = bounds_of(&applicant->queue, measure);
        uint64_t asked = measured(applicant, demand, measure, !bound);
        if (bound == AT_MOST ? bounds.has_max && asked > bounds.max : asked < bounds.min)
            break;
    }
    return measure;
}

typedef struct {
    char text[64];
} Phrase;

static Phrase phrase_of(Measure measure, uint64_t amount, const char *ending)
{
    static const char *const nouns[MEASURE_COUNT] = {"node", "core", "GPU", [MEASURE_NODE_CORES] = "core"};
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    Phrase phrase;
    size_t unit = 0;
    for (; !nouns[measure] && unit + 1 < sizeof units / sizeof *units && amount % 1024 == 0; unit++)
        amount /= 1024;
    (void)snprintf(phrase.text, sizeof phrase.text, "%ju %s%s%s%s", (uintmax_t)amount,
                   nouns[measure] ? nouns[measure] : units[unit],
                   !nouns[measure] ? " memory"
                   : amount == 1   ? ""
                                   : "s",
                   measure >= MEASURE_NODE_CORES ? " per node" : "", ending);
    return phrase;
}

static bool is_within(Applicant *applicant, Extreme bound)
{
    Demand demand = demand_of(applicant->job, !bound, NULL);
    Measure measure = beyond(applicant, bound, demand);
    if (measure == MEASURE_COUNT)
        return true;
    jslm_bounds bounds = bounds_of(&applicant->queue, measure);
    bool is_loose = measure == MEASURE_NODES && !demand.of[MEASURE_NODES];
    Phrase asked = phrase_of(measure, measured(applicant, demand, measure, !bound),
                             is_loose && bound == AT_LEAST ? " at most could hold its slots" : " asked");
    refuse_limit(applicant, REFUSED_SIZE,
                 is_loose && applicant->queue.as_written ? "it asks for no `node`" : asked.text, bound,
                 phrase_of(measure, bound == AT_MOST ? bounds.max : bounds.min, "").text);
    applicant->admission.position = demand_source(applicant->job, measure)->position;
    return false;
}

static bool needs_packing(const Applicant *applicant)
{
    const jslm_queue *queue = &applicant->queue;
    Demand most = demand_of(applicant->job, AT_MOST, NULL);
    return queue->nodes.has_max && !queue->as_written && most.of[MEASURE_LOOSE_SLOTS] &&
           measured(applicant, most, MEASURE_NODES, AT_MOST) > queue->nodes.max;
}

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

static void limit_spread(Gate *gate, Applicant *applicant)
{
    uint64_t hosts = fewest_hosts(gate, applicant->job), most = applicant->queue.nodes.max;
    applicant->admission.packing = packing_of(gate, applicant->job, most);
    if (hosts <= most)
        return;
    char words[64];
    (void)snprintf(words, sizeof words, "its slots need %ju nodes", (uintmax_t)hosts);
    refuse_limit(applicant, REFUSED_SIZE, words, AT_MOST, phrase_of(MEASURE_NODES, most, "").text);
    applicant->admission.position = applicant->job->requests->position;
}

void apply_limits(Gate *gate, Applicant *applicant)
{
    const jslm_job *job = applicant->job;
    limit_duration(applicant);
    if (applicant->admission.verdict != ADMITTED || !is_within(applicant, AT_MOST) ||
        !is_within(applicant, AT_LEAST))
        return;
    cut_all((Cut){gate, applicant, NULL, AT_LEAST}, job->requests, job->request_count);
    cut_all((Cut){gate, applicant, NULL, AT_MOST}, job->requests, job->request_count);
    if (is_within(applicant, AT_MOST) && is_within(applicant, AT_LEAST) && needs_packing(applicant))
        limit_spread(gate, applicant);
}
