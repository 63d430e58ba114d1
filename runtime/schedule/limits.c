/* A queue's limits on time and size, applied to one job. */
#include <float.h>
#include <stdarg.h>
#include <stdio.h>

#include "runtime/formats/timestamp.h"
#include "runtime/schedule/gate.h"
#include "runtime/util/support.h"

#define ENDLESS DBL_MAX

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

jslm_status gate_make_endless(const jslm_plan *plan, jslm_buffer *bytes, jslm_plan *endless)
{
    jslm_job *job = jslm_plan_decode(plan);
    if (!job)
        return JSLM_NO_MEMORY;
    job->duration = ENDLESS;
    jslm_status status = jslm_plan_make(job, bytes, endless, NULL);
    jslm_job_free(job);
    return status;
}

/* Flux cannot be asked for no end, and gives such a job the default. */
static void limit_duration(Applicant *applicant)
{
    const jslm_queue *queue = &applicant->queue;
    double *duration = &applicant->job->duration, asked = *duration;
    if (asked == ENDLESS) {
        *duration = queue->as_flux ? queue->default_duration : 0;
        if (queue->max_duration > 0)
            refuse_limit(applicant, REFUSED_DURATION, "an unlimited duration asked", AT_MOST,
                         duration_of(queue->max_duration).text);
        return;
    }
    if (*duration <= 0)
        *duration =
            queue->default_duration > 0 || queue->as_flux ? queue->default_duration : queue->max_duration;
    if (queue->max_duration <= 0 || (*duration > 0 && *duration <= queue->max_duration))
        return;
    char words[96] = "it has no duration";
    if (*duration > 0)
        (void)snprintf(words, sizeof words,
                       asked > 0 ? "a duration of %s asked" : "it has the default duration of %s",
                       duration_of(*duration).text);
    refuse_limit(applicant, REFUSED_DURATION, words, AT_MOST, duration_of(queue->max_duration).text);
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

/* Loose slots have at least one node, and at most one each; but Slurm adds nodes up to its least. */
static uint64_t measured(const Applicant *applicant, Demand demand, Measure measure, Extreme extreme)
{
    const jslm_queue *queue = &applicant->queue;
    uint64_t loose = measure == MEASURE_NODES && !queue->as_flux ? demand.of[MEASURE_LOOSE_SLOTS] : 0;
    loose = loose && queue->as_slurm ? larger(loose, queue->nodes.min) : loose;
    return extreme == AT_MOST ? plus(demand.of[measure], loose) : larger(demand.of[measure], loose > 0);
}

Measure beyond(const Applicant *applicant, Extreme bound, Demand demand)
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

bool needs_packing(const Applicant *applicant)
{
    const jslm_queue *queue = &applicant->queue;
    Demand most = demand_of(applicant->job, AT_MOST, NULL);
    return queue->nodes.has_max && !queue->as_flux && most.of[MEASURE_LOOSE_SLOTS] &&
           measured(applicant, most, MEASURE_NODES, AT_MOST) > queue->nodes.max;
}

static void refuse_size(Applicant *applicant, const char *asked, Extreme bound, Measure measure,
                        const jslm_request *blamed)
{
    jslm_bounds bounds = bounds_of(&applicant->queue, measure);
    refuse_limit(applicant, REFUSED_SIZE, asked, bound,
                 phrase_of(measure, bound == AT_MOST ? bounds.max : bounds.min, "").text);
    applicant->admission.position = blamed->position;
}

static bool is_within(Applicant *applicant, Extreme bound)
{
    Demand demand = demand_of(applicant->job, !bound, NULL);
    Measure measure = beyond(applicant, bound, demand);
    if (measure == MEASURE_COUNT)
        return true;
    bool is_loose = measure == MEASURE_NODES && !demand.of[MEASURE_NODES];
    Phrase asked = phrase_of(measure, measured(applicant, demand, measure, !bound),
                             is_loose && bound == AT_LEAST ? " at most could hold its slots" : " asked");
    refuse_size(applicant, is_loose && applicant->queue.as_flux ? "it asks for no `node`" : asked.text, bound,
                measure, demand_source(applicant->job, measure));
    return false;
}

/* Slurm has no alternatives, lists or steps, and so is never given the far end of those. */
static bool has_only_plain_ranges(const jslm_request *requests, size_t count)
{
    for (size_t at = 0; at < count; at++) {
        const jslm_request *request = &requests[at];
        jslm_count written = request->count;
        if (request->kind == JSLM_CHOICE || written.kind == JSLM_COUNT_LIST ||
            (written.kind == JSLM_COUNT_RANGE && (written.op != '+' || written.operand != 1)) ||
            !has_only_plain_ranges(request->children, request->child_count))
            return false;
    }
    return true;
}

/* Slurm cuts no range down. It raises the low end only where it does not enforce its limits at submission. */
static bool is_range_within(Applicant *applicant)
{
    const jslm_queue *queue = &applicant->queue;
    uint64_t least = demand_of(applicant->job, AT_LEAST, NULL).of[MEASURE_NODES];
    uint64_t most = demand_of(applicant->job, AT_MOST, NULL).of[MEASURE_NODES];
    bool is_too_high = queue->nodes.has_max && most > queue->nodes.max && most < JSLM_MAX_COUNT;
    if (!queue->as_slurm || least == most || (!is_too_high && least >= queue->nodes.min) ||
        !has_only_plain_ranges(applicant->job->requests, applicant->job->request_count))
        return true;
    char words[96];
    (void)snprintf(words, sizeof words, "its range %s at %s", is_too_high ? "ends" : "starts",
                   phrase_of(MEASURE_NODES, is_too_high ? most : least, "").text);
    refuse_size(applicant, words, is_too_high ? AT_MOST : AT_LEAST, MEASURE_NODES,
                demand_source(applicant->job, MEASURE_NODES));
    applicant->admission.is_doubtful = !is_too_high;
    return false;
}

static void limit_spread(Gate *gate, Applicant *applicant)
{
    uint64_t most = applicant->queue.nodes.max, hosts = fewest_hosts(gate, applicant->job, most);
    applicant->admission.packing = packing_of(gate, applicant->job, most);
    if (hosts > most)
        refuse_size(applicant, phrase_of(MEASURE_NODES, hosts, " needed for its slots").text, AT_MOST,
                    MEASURE_NODES, applicant->job->requests);
}

/* The job's one request, apart from what it asks `per node`, if that is a loose slot; else NULL. */
static jslm_request *lone_loose_slot(const jslm_job *job, Demand demand)
{
    const jslm_request *found = NULL;
    for (const jslm_request *root = job->requests; root < job->requests + job->request_count; root++) {
        if (!root->per_node && (found || root->kind != JSLM_SLOT))
            return NULL;
        found = root->per_node ? found : root;
    }
    return found && demand.of[MEASURE_LOOSE_SLOTS] == count_at(found->count, AT_LEAST) ? (jslm_request *)found
                                                                                       : NULL;
}

/* Whether there are hosts enough for slots that the queue makes spread. */
static void check_room_to_spread(Gate *gate, Applicant *applicant)
{
    const jslm_queue *queue = &applicant->queue;
    const jslm_job *job = applicant->job;
    Demand demand = demand_of(job, AT_LEAST, NULL);
    jslm_request *slot = lone_loose_slot(job, demand);
    if (!slot || (queue->nodes.min < 2 && !queue->max_node_cores && !queue->max_node_memory) ||
        !fits_idle_cluster(gate, job))
        return;
    uint64_t slots = demand.of[MEASURE_LOOSE_SLOTS],
             room = room_for_slots(gate, job, slot, 1, queue->nodes.min, queue->nodes.min);
    if (room < queue->nodes.min)
        refuse_size(applicant, phrase_of(MEASURE_NODES, room, " could hold one of its slots").text, AT_LEAST,
                    MEASURE_NODES, slot);
    Demand one = demand_of(&(jslm_job){.requests = slot, .request_count = 1}, AT_LEAST, NULL);
    for (Measure measure = MEASURE_NODE_CORES;
         measure < MEASURE_COUNT && applicant->admission.verdict == ADMITTED; measure++) {
        jslm_bounds bounds = bounds_of(queue, measure);
        if (!bounds.has_max || !one.of[measure])
            continue;
        uint64_t each = (bounds.max - (demand.of[measure] - one.of[measure])) / one.of[measure];
        room = room_for_slots(gate, job, slot, each, queue->nodes.has_max ? queue->nodes.max : slots, slots);
        char words[96];
        (void)snprintf(words, sizeof words, "%ju slots asked, and there is room for %ju", (uintmax_t)slots,
                       (uintmax_t)room);
        if (room < slots)
            refuse_size(applicant, words, AT_MOST, measure, slot);
    }
}

/* Slots in no node get --mem-per-cpu, which Slurm also charges for the threads that fill up the last core. */
static void check_spare_threads(Gate *gate, Applicant *applicant)
{
    const jslm_queue *queue = &applicant->queue;
    Demand demand = demand_of(applicant->job, AT_LEAST, NULL);
    jslm_request *slot = lone_loose_slot(applicant->job, demand);
    uint64_t slots = demand.of[MEASURE_LOOSE_SLOTS];
    if (!queue->as_slurm || !slot || slots < 2 || !leaves_spare_threads(gate, slot) ||
        !fits_idle_cluster(gate, applicant->job))
        return;
    Demand one = demand_of(&(jslm_job){.requests = slot, .request_count = 1}, AT_LEAST, NULL);
    uint64_t each = queue->max_node_cores ? queue->max_node_cores / one.of[MEASURE_NODE_CORES] : slots;
    gate->charges_spare_threads = true;
    uint64_t spread = room_for_slots(gate, applicant->job, slot, 1, queue->nodes.min, queue->nodes.min);
    uint64_t room = room_for_slots(gate, applicant->job, slot, each,
                                   queue->nodes.has_max ? queue->nodes.max : slots, slots);
    gate->charges_spare_threads = false;
    if (room >= slots && spread >= queue->nodes.min)
        return;
    refuse_applicant(
        applicant, REFUSED_SIZE,
        "Slurm charges a slot's memory for the spare threads of a core too, so the queue %.64s has "
        "room %s only %ju of the %ju %s",
        queue->name, room < slots ? "for" : "on", (uintmax_t)(room < slots ? room : spread),
        (uintmax_t)(room < slots ? slots : queue->nodes.min),
        room < slots ? "slots" : "nodes that it takes at least");
    applicant->admission.position = demand_source(applicant->job, MEASURE_MEMORY)->position;
    applicant->admission.is_doubtful = true; /* not at a site that hands out single threads */
}

static void limit_core_memory(Gate *gate, Applicant *applicant)
{
    const jslm_job *job = applicant->job;
    if (!applicant->queue.max_core_memory || !demand_of(job, AT_LEAST, NULL).of[MEASURE_MEMORY] ||
        !fits_idle_cluster(gate, job) || !add_cores_for_memory(gate, applicant))
        return;
    Demand demand = demand_of(job, AT_LEAST, NULL);
    if (beyond(applicant, AT_MOST, demand) == MEASURE_COUNT && fits_idle_cluster(gate, job))
        return;
    char words[128], limit[96];
    (void)snprintf(words, sizeof words, "its memory takes %s, and there is no room for that",
                   phrase_of(MEASURE_CORES, demand.of[MEASURE_CORES], "").text);
    (void)snprintf(limit, sizeof limit, "%s per core",
                   phrase_of(MEASURE_MEMORY, applicant->queue.max_core_memory, "").text);
    refuse_limit(applicant, REFUSED_SIZE, words, AT_MOST, limit);
    applicant->admission.position = demand_source(job, MEASURE_MEMORY)->position;
}

/* A job that has a node to itself has all its cores. */
static void limit_whole_nodes(Gate *gate, Applicant *applicant)
{
    jslm_job *job = applicant->job;
    if (!applicant->queue.max_node_cores || !demand_of(job, AT_LEAST, NULL).of[MEASURE_WHOLE_NODES] ||
        !list_larger_hosts(gate, applicant->queue.max_node_cores, &applicant->larger_ranks) ||
        !fits_idle_cluster(gate, job))
        return;
    applicant->larger_hosts = (jslm_constraint){
        JSLM_RANKS, .values = (const char **)&applicant->larger_ranks.data, .value_count = 1};
    require_also(applicant,
                 (jslm_constraint){JSLM_NOT, .operands = &applicant->larger_hosts, .operand_count = 1});
    if (!fits_idle_cluster(gate, job))
        refuse_size(applicant, "it has all the cores of a whole node", AT_MOST, MEASURE_NODE_CORES,
                    demand_source(job, MEASURE_NODES));
}

void apply_limits(Gate *gate, Applicant *applicant)
{
    const AdmissionVerdict *verdict = &applicant->admission.verdict;
    limit_duration(applicant);
    if (*verdict != ADMITTED || !is_within(applicant, AT_MOST) || !is_within(applicant, AT_LEAST) ||
        !is_range_within(applicant))
        return;
    cut_to_limits(gate, applicant);
    if (is_within(applicant, AT_MOST) && is_within(applicant, AT_LEAST))
        limit_core_memory(gate, applicant);
    if (*verdict == ADMITTED && needs_packing(applicant))
        limit_spread(gate, applicant);
    if (*verdict == ADMITTED)
        check_room_to_spread(gate, applicant);
    if (*verdict == ADMITTED)
        check_spare_threads(gate, applicant);
    if (*verdict == ADMITTED)
        limit_whole_nodes(gate, applicant);
}
