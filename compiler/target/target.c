#include "compiler/target/target.h"

#include "compiler/target/jobspec/jobspec.h"
#include "compiler/target/launcher/software.h"

typedef struct {
    const Emitter *emitter;
    const Handling *handlings;
} Judge;

static void judge_feature(Feature feature, Span span, const void *context)
{
    const Judge *judge = context;
    /* A format has no row, and reports its other losses itself. */
    Handling handling =
        judge->handlings ? judge->handlings[feature] : (Handling){feature != FEATURE_SLURM_RESOURCES, NULL};
    if (!handling.is_done)
        report_loss(judge->emitter,
                    (Loss){feature_info(feature)->kind, handling.how ? handling.how : "it is left out", span},
                    "%s", feature_info(feature)->phrase);
}

/* Reports each use of a feature that is not done, also in the jobs that a batch holds. */
static void check_features(const Target *target, const Emitter *emitter, const Handling *handlings,
                           const Job *job)
{
    visit_features(job, judge_feature, &(Judge){emitter, handlings});
    if (handlings)
        check_software(emitter, job,
                       target->starts_containers ? container_use(emitter->options) : CONTAINER_NEVER);
    if (target->starts_containers && job->container.text &&
        container_use(emitter->options) == CONTAINER_NEVER)
        report(emitter->diagnostics, W_LOSSY, job->container.span,
               "`--lossy=container` leaves out `container`, so the job runs on the host");
    if (target->handlings_inside)
        handlings = target->handlings_inside(emitter, handlings, job);
    EACH (held, job->jobs)
        if ((!handlings || handlings[FEATURE_HELD_JOBS].is_done) && !(*held)->damaged)
            check_features(target, emitter, handlings, *held);
}

void target_check(const Target *target, const TargetOptions *options, const Job *job,
                  Diagnostics *diagnostics)
{
    if (job->damaged || target->show)
        return;
    Arena scratch = {0};
    const char *name = options->strict && target->strict_name ? target->strict_name : target->name;
    TargetOptions advised = *options;
    advised.remedy = target->remedy;
    const Emitter emitter = {name, &advised, diagnostics, &scratch};
    check_features(target, &emitter, target->handlings, job);
    if (target->form)
        jobspec_check(&emitter, target->form, job);
    else
        target->check(&emitter, job);
    arena_free(&scratch);
}

void target_check_all(const Target *target, const TargetOptions *options, const Shipment *shipment,
                      Diagnostics *diagnostics)
{
    if (target->handlings)
        EACH (reservation, shipment->reservations)
            target_check(target, options, *reservation, diagnostics);
    EACH (job, shipment->jobs)
        target_check(target, options, *job, diagnostics);
}

void target_bundle(const Target *target, const TargetOptions *options, const Shipment *shipment,
                   Bundle *bundle)
{
    Arena scratch = {0};
    target->bundle(&(Emitter){target->name, options, NULL, &scratch}, shipment, bundle);
    arena_free(&scratch);
}

void target_emit(const Target *target, const TargetOptions *options, const Job *job, Text *out)
{
    if (target->show) {
        target_show(target, &(Jobs){&(Job *){(Job *)job}, 1, 1}, out);
        return;
    }
    Arena scratch = {0};
    const Emitter emitter = {target->name, options, NULL, &scratch};
    if (target->form)
        jobspec_emit(&emitter, target->form, job, out);
    else
        target->emit(&emitter, job, out);
    arena_free(&scratch);
}

void target_show(const Target *target, const Jobs *jobs, Text *out)
{
    Arena scratch = {0};
    target->show(&scratch, jobs, out);
    arena_free(&scratch);
}
