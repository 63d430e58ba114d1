#include "compiler/cli/as_sent.h"

#include "compiler/target/rewrite.h"
#include "compiler/target/slurm/slurm.h"

static Job *less_losses(const Emitter *emitter, const Target *target, const Job *job)
{
    if (target == &slurm_target)
        return (Job *)slurm_shape(emitter, job).job;
    Job *draft = job_draft(emitter, job);
    lose_accepted(emitter, draft, target->handlings);
    return draft;
}

Jobs jobs_as_sent(Arena *arena, const Target *target, const TargetOptions *options, bool is_live_slurm,
                  const Jobs *jobs)
{
    const Emitter quiet = {target->name, options, NULL, arena};
    bool has_losses = target->handlings && (options->lose_all || options->losses.count);
    if (!has_losses && !is_live_slurm)
        return *jobs;
    Jobs sent = {0};
    EACH (job, *jobs) {
        if ((*job)->damaged)
            continue;
        Job *copy = has_losses ? less_losses(&quiet, target, *job) : arena_copy(arena, *job, sizeof **job);
        if (is_live_slurm) {
            slurm_apply_overrides(arena, copy);
            slurm_take_least_time(arena, copy);
        }
        PUSH(arena, sent, copy);
    }
    return sent;
}
