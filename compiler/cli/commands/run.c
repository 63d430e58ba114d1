/* jsl run: checks that this machine can do the program's jobs, and runs them. */
#include "compiler/target/local/run.h"

#include <unistd.h>

#include "compiler/cli/cluster.h"
#include "compiler/cli/input.h"
#include "compiler/cli/message.h"
#include "compiler/cli/shipping.h"

static Status check_fit(const Arguments *arguments, const Jobs *jobs, const jslm_cluster *machine)
{
    Diagnostics diagnostics = {.arena = arguments->arena};
    check_jobs_fit_here(jobs, machine, &diagnostics);
    EACH (diagnostic, diagnostics.list)
        if ((*diagnostic)->code == E_NEVER_FITS)
            add_advice(*diagnostic, "the cluster is this machine; `--oversubscribe` runs the job anyway");
    return show_diagnostics(&diagnostics);
}

static Status run_here(const Arguments *arguments)
{
    const Target *target;
    TargetOptions target_options;
    Shipment shipment;
    ClusterChoice choice = {.arguments = arguments};
    Status status = choose_target(arguments, "run", &target, &target_options);
    if (status == STATUS_OK)
        status = prepare_shipment(arguments, target, &target_options, &shipment, NULL);
    if (status == STATUS_OK)
        status = cluster_settle(&choice);
    RunOptions options = {choice.cluster, flag_given(arguments, FLAG_OVERSUBSCRIBE),
                          wants_colour(STDERR_FILENO)};
    if (status == STATUS_OK && !options.oversubscribe)
        status = check_fit(arguments, &shipment.jobs, choice.cluster);
    if (status != STATUS_OK)
        return status;
    static const Status statuses[] = {
        [RUN_SUCCEEDED] = STATUS_OK, [RUN_FAILED] = STATUS_BAD_INPUT, [RUN_TROUBLE] = STATUS_TROUBLE};
    return statuses[run_jobs(arguments->arena, &shipment.jobs, options)];
}

const Command run_command = {
    .name = "run",
    .summary = "run a program on this machine, with no scheduler",
    .flags =
        (const FlagUse[]){
            {FLAG_OVERSUBSCRIBE, "also run jobs that are too big for this machine"},
            {FLAG_LOSSY, "only warn of what cannot be done here: all, or these kinds"},
            {FLAG_JOB, "only this job and what it waits for; may be repeated"},
            {FLAG_DEFINE, "set a `param`; may be repeated"},
            {FLAG_DENY_WARNINGS, "treat every warning as an error"},
            {FLAG_HELP, NULL},
        },
    .examples = "  jsl run pipeline.jsl --job report\n"
                "  jsl run train.jsl -D nodes=2 --oversubscribe\n",
    .run = run_here,
};
