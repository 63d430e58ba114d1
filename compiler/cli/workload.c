#include "compiler/cli/workload.h"

#include <stdlib.h>

#include "compiler/check/check.h"
#include "compiler/cli/input.h"
#include "compiler/cli/message.h"
#include "compiler/import/format.h"
#include "compiler/import/print/names.h"
#include "compiler/lower/admission.h"
#include "compiler/lower/plan.h"
#include "compiler/target/catalog/catalog.h"
#include "compiler/target/sbatch/option.h"
#include "runtime/formats/jobspec/jobspec.h"

/* The bytes are not copied. `jobs` are those that the plans were made from, if they are known. */
static Status add_plans(Workload *workload, const char *bytes, size_t size, Jobs jobs, const char *file)
{
    for (size_t at = 0, index = 0; at < size; index++) {
        PlannedJob job = {.job = index < jobs.count ? jobs.items[index] : NULL};
        jslm_error error;
        if (jslm_plan_open(bytes + at, size - at, &job.plan, &error) != JSLM_OK)
            return show_fault(E_PLAN, file, (Position){0},
                              arena_printf(workload->arena, "the plan at byte %zu: %s", at, error.message));
        PUSH(workload->arena, workload->jobs, job);
        at += job.plan.size;
    }
    return STATUS_OK;
}

static Status add_program(Workload *workload, const Arguments *arguments, const Source *source,
                          Diagnostics *diagnostics)
{
    const Target *target = target_named("plan");
    TargetOptions options = {0};
    const Program *program = input_program(arguments, source, diagnostics);
    if (!program->clusters.count && !program->reservations.count)
        expect_jobs(program, source, diagnostics);
    cluster_take_own(&workload->choice, program, diagnostics);
    Jobs jobs = {0};
    EACH (reservation, program->reservations)
        PUSH(workload->arena, jobs, *reservation);
    EACH (job, program->jobs)
        PUSH(workload->arena, jobs, *job);
    if (!workload->choice.declared_at && cluster_is_live_slurm(arguments)) {
        PUSH(workload->arena, options.losses, feature_info(FEATURE_SLURM_RESOURCES)->kind);
        EACH (job, jobs)
            slurm_apply_overrides(workload->arena, *job);
    }
    EACH (job, jobs)
        target_check(target, &options, *job, diagnostics);
    input_conclude(arguments, source, diagnostics);
    if (show_diagnostics(diagnostics) != STATUS_OK)
        return STATUS_BAD_INPUT;
    Text plans = {0};
    EACH (job, jobs)
        target_emit(target, &options, *job, &plans);
    arena_defer(workload->arena, free, plans.data);
    return add_plans(workload, plans.data, plans.length, jobs, source->name);
}

typedef struct {
    Workload *workload;
    const char *file;
    Map names;
    Text plan;
} DirectReading;

static bool add_jobspec(void *context, jslf_jobspec *jobspec)
{
    DirectReading *reading = context;
    Arena *arena = reading->workload->arena;
    if (jobspec->has_warning || jobspec->names_jobs || jobspec->reservation)
        return false;
    jobspec->job.name = unused_name(arena, &reading->names, jobspec->job.name, '-');
    jobspec->job.file = reading->file;
    PlannedJob planned = {0};
    reading->plan.length = 0;
    if (jslm_plan_make(&jobspec->job, &reading->plan, &planned.plan, NULL) != JSLM_OK)
        return false;
    planned.plan.bytes = arena_copy(arena, planned.plan.bytes, planned.plan.size);
    if (jobspec->bank) {
        Job *job = NEW(arena, Job);
        job->bank.text = arena_strdup(arena, jobspec->bank);
        planned.job = job;
    }
    PUSH(arena, reading->workload->jobs, planned);
    return true;
}

/* Plans JSON jobspecs without the compiler. It adds none unless each is sound and says no more than its plan.
 */
static bool add_jobspecs(Workload *workload, const Source *source)
{
    uint32_t before = workload->jobs.count;
    DirectReading reading = {.workload = workload, .file = source->name};
    jslf_reader *reader = jslf_reader_new();
    must_have_memory(reader);
    if (!jobspec_read_each(reader, source->text, source->length, add_jobspec, &reading))
        workload->jobs.count = before;
    jslf_reader_free(reader);
    text_free(&reading.plan);
    return workload->jobs.count > before;
}

Status workload_add_file(Workload *workload, const Arguments *arguments, const char *path)
{
    Diagnostics diagnostics = {.arena = workload->arena};
    const Source *source;
    Status status = input_read(path, &diagnostics, &source);
    if (status != STATUS_OK)
        return status;
    InputFormat format = input_format(source->text, source->length);
    if (format == FORMAT_PLAN)
        return add_plans(workload, source->text, source->length, (Jobs){0}, source->name);
    if (format != FORMAT_JSON || workload->needs_whole_jobs || !add_jobspecs(workload, source))
        return add_program(workload, arguments, source, &diagnostics);
    cluster_take_own(&workload->choice, &(Program){0}, &diagnostics);
    input_conclude(arguments, source, &diagnostics);
    return show_diagnostics(&diagnostics);
}

Status workload_order(Workload *workload)
{
    Diagnostics diagnostics = {.arena = workload->arena};
    PlannedJob *given = arena_alloc(workload->arena, workload->jobs.count * sizeof *given);
    Jobs jobs = {0};
    uint32_t count = 0;
    EACH (planned, workload->jobs) {
        Job *job = planned->job ? (Job *)planned->job : NEW(workload->arena, Job);
        if (job->kind == JOB_RESERVATION) {
            workload->jobs.items[count++] = *planned;
            continue;
        }
        job->id = planned->job ? job->id : jslm_plan_name(&planned->plan);
        job->position = jobs.count;
        given[job->position] = *planned;
        given[job->position].job = job;
        PUSH(workload->arena, jobs, job);
    }
    resolve_dependencies(&jobs, true, &diagnostics);
    EACH (job, jobs)
        workload->jobs.items[count++] = given[(*job)->position];
    apply_deny_warnings(workload->choice.arguments, &diagnostics);
    return show_diagnostics(&diagnostics);
}

Status show_runtime_error(const jslm_plan *plan, const jslm_error *error)
{
    must_have_memory(error->status != JSLM_NO_MEMORY);
    Text message = {0};
    text_printf(&message, "`%s` cannot be matched: %s", jslm_plan_name(plan), error->message);
    Status status = show_fault(E_TARGET_LIMIT, jslm_plan_file(plan),
                               (Position){error->position.line, error->position.column}, message.data);
    text_free(&message);
    return status;
}

static void free_binding(void *binding)
{
    jslm_binding_free(binding);
}

static const Refusal *refusal_of(const Workload *workload, Gate *gate, const PlannedJob *planned,
                                 const Admission *admission)
{
    Arena *arena = workload->arena;
    const Job *job = planned->job && planned->job->span.origin ? planned->job : NULL;
    const char *nearest = nearest_queue(workload->choice.cluster, admission);
    const char *advice = nearest ? arena_printf(arena, "did you mean %s?", nearest)
                                 : other_queues(arena, gate, &planned->plan, admission);
    Refusal refusal = {
        admission->verdict == ADMITTED_TO_WAIT ? BOOKING_BUSY : BOOKING_NEVER,
        arena_printf(arena, "%s%s%s", admission->reason, advice ? "; " : "", advice ? advice : ""),
        job ? plan_position(job, admission_blame(job, admission)) : admission->position};
    return arena_copy(arena, &refusal, sizeof refusal);
}

static void admit_all(Workload *workload)
{
    Arena scratch = {0};
    Gate *gate = gate_in(&scratch, workload->choice.cluster);
    EACH (planned, workload->jobs) {
        Admission admission = admit_job(gate, planned->job, &planned->plan);
        if (admission.verdict != ADMITTED) {
            planned->refusal = refusal_of(workload, gate, planned, &admission);
            continue;
        }
        planned->plan = admission.plan;
        planned->plan.bytes = arena_copy(workload->arena, admission.plan.bytes, admission.plan.size);
        if (admission.packing.most_hosts)
            planned->packing = arena_copy(workload->arena, &admission.packing, sizeof admission.packing);
    }
    arena_free(&scratch);
}

static Status check_queues(const Workload *workload)
{
    Diagnostics diagnostics = {.arena = workload->arena};
    Jobs jobs = {0};
    EACH (planned, workload->jobs)
        if (planned->job && (planned->job->queue.text || planned->job->requirements.count))
            PUSH(workload->arena, jobs, (Job *)planned->job);
    check_queue_properties(&jobs, workload->choice.cluster, &diagnostics);
    check_required_hosts(&jobs, workload->choice.cluster, &diagnostics);
    apply_deny_warnings(workload->choice.arguments, &diagnostics);
    return show_diagnostics(&diagnostics);
}

Status workload_bind(Workload *workload)
{
    if (jslm_cluster_queue_count(workload->choice.cluster))
        admit_all(workload);
    /* A hash table, never more than half full, of the first job with each request. */
    size_t size = 2 * (size_t)workload->jobs.count + 1;
    const PlannedJob **firsts = arena_alloc(workload->arena, size * sizeof(PlannedJob *));
    Status status = check_queues(workload);
    EACH (job, workload->jobs) {
        size_t at = job->plan.hash % size;
        while (firsts[at] && !jslm_plan_same_request(&firsts[at]->plan, &job->plan))
            at = (at + 1) % size;
        if (firsts[at]) {
            job->binding = firsts[at]->binding;
            continue;
        }
        firsts[at] = job;
        jslm_binding *binding = NULL;
        jslm_error error;
        if (jslm_bind(workload->choice.cluster, &job->plan, &binding, &error) != JSLM_OK)
            status = show_runtime_error(&job->plan, &error);
        arena_defer(workload->arena, free_binding, binding);
        job->binding = binding;
    }
    return status;
}
