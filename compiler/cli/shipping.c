#include "compiler/cli/shipping.h"

#include "compiler/check/check.h"
#include "compiler/cli/input.h"
#include "compiler/cli/message.h"
#include "compiler/site/live.h"

/* A sweep's name stands for all its jobs: `sim` for `sim.0` and `sim.1`. */
static bool is_called(const Job *job, const char *name)
{
    return same_text(job->id, name) || (starts_with(job->id, name) && job->id[strlen(name)] == '.');
}

static Status check_job_name(const Arguments *arguments, const Program *program, const char *name)
{
    EACH (job, program->jobs)
        if (is_called(*job, name))
            return STATUS_OK;
    Nearest nearest = {.word = name};
    EACH (job, program->jobs)
        nearest_offer(&nearest, (*job)->id);
    return wrong_call(arguments->command, nearest.best, "%s has no job `%s`",
                      input_name(arguments->files.items[0]), name);
}

/* Each job comes after those it waits for, so one pass from the end finds them all. */
static Shipment choose_jobs(const Arguments *arguments, const Program *program, bool with_awaited)
{
    if (!flag_given(arguments, FLAG_JOB))
        return (Shipment){program->jobs, program->reservations};
    Shipment shipment = {0};
    Map chosen = {0}, followed = {0}, reservations = {0};
    for (uint32_t i = program->jobs.count; i-- > 0;) {
        const Job *job = program->jobs.items[i];
        EACH (name, arguments->values[FLAG_JOB])
            if (is_called(job, *name))
                map_put(arguments->arena, &chosen, job->id, job);
        if (!with_awaited || !map_get(&chosen, job->id))
            continue;
        EACH (dependency, job->dependencies) {
            const char *key = dependency->jobs.count ? dependency_key(arguments->arena, dependency) : NULL;
            if (!key || map_get(&followed, key))
                continue;
            map_put(arguments->arena, &followed, key, job);
            EACH (awaited, dependency->jobs)
                map_put(arguments->arena, &chosen, (*awaited)->id, *awaited);
        }
        if (job->reservation)
            map_put(arguments->arena, &reservations, job->reservation->id, job->reservation);
    }
    EACH (job, program->jobs)
        if (map_get(&chosen, (*job)->id))
            PUSH(arguments->arena, shipment.jobs, *job);
    EACH (entry, reservations.entries)
        PUSH(arguments->arena, shipment.reservations, entry->value);
    return shipment;
}

static const Dependency *first_dependency(const Jobs *jobs)
{
    EACH (job, *jobs)
        if ((*job)->dependencies.count)
            return (*job)->dependencies.items;
    return NULL;
}

Status prepare_shipment(const Arguments *arguments, const Target *target, const TargetOptions *options,
                        Shipment *shipment, Diagnostics *later)
{
    const Source *source;
    Diagnostics diagnostics = {.arena = arguments->arena};
    if (input_read(arguments->files.items[0], &diagnostics, &source) != STATUS_OK)
        return STATUS_TROUBLE;
    const Program *program = input_program(arguments, source, &diagnostics);
    if (!target->handlings || !program->reservations.count)
        expect_jobs(program, source, &diagnostics);
    *shipment = choose_jobs(arguments, program, target->handlings != NULL);
    target_check_all(target, options, shipment, &diagnostics);
    if (target->handlings)
        report_absent_jobs(&shipment->jobs, &diagnostics);
    const Dependency *dropped = target->binary ? first_dependency(&shipment->jobs) : NULL;
    if (dropped && !options->lose_all && !strings_contain(&options->losses, "dependency"))
        add_advice(report(&diagnostics, W_LOST_DEPENDENCY, dropped->span,
                          "a plan holds no dependencies, so this and any others are left out"),
                   "give `jsl schedule` the program or its jobspecs; `--lossy=dependency` accepts the loss");
    input_conclude(arguments, source, &diagnostics);
    if (show_diagnostics(&diagnostics) != STATUS_OK)
        return STATUS_BAD_INPUT;
    if (later)
        *later = (Diagnostics){.arena = arguments->arena, .allowed = diagnostics.allowed};
    EACH (name, arguments->values[FLAG_JOB])
        if (check_job_name(arguments, program, *name) != STATUS_OK)
            return STATUS_TROUBLE;
    return STATUS_OK;
}

/* No instance, no answer and another scheduler all come to the same; the driver says which. */
static bool flux_has_our_scheduler(const Arguments *arguments)
{
    extern const char flux_probe[];
    const char *seconds = flag_given(arguments, FLAG_DRY_RUN) ? "5" : "15";
    Call call = flux_python(arguments->arena, flux_probe, seconds);
    ClusterError error;
    return is_on_path(arguments->arena, "flux") && calls_run(arguments->arena, &call, 1, &error) &&
           call.status == 0 && starts_with(call.output, "jsl ");
}

const Target *as_found_live(const Arguments *arguments, const Target *target)
{
    return target == &flux_target && flux_has_our_scheduler(arguments) ? &flux_jsl_target : target;
}
