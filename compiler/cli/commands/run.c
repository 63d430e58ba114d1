/* jsl run: checks that this machine can do the program's jobs, and runs them. */
#include "compiler/target/local/run.h"

#include <unistd.h>

#include "compiler/base/json.h"
#include "compiler/cli/cluster.h"
#include "compiler/cli/input.h"
#include "compiler/cli/message.h"
#include "compiler/cli/output.h"
#include "compiler/cli/records/records.h"
#include "compiler/cli/shipping.h"

static Status check_fit(const Recording *recording, const Jobs *jobs)
{
    const RunOptions *options = recording->context;
    Diagnostics diagnostics = {.arena = recording->arguments->arena};
    if (!options->oversubscribe)
        check_jobs_fit_here(jobs, options->machine, &diagnostics);
    EACH (diagnostic, diagnostics.list)
        if ((*diagnostic)->code == E_NEVER_FITS)
            add_advice(*diagnostic, "the cluster is this machine; `--oversubscribe` runs the job anyway");
    return show_diagnostics(&diagnostics);
}

static Status list_jobs(const Jobs *jobs)
{
    Output output = standard_output();
    EACH (job, *jobs)
        text_add_json_line(&output.pending, json_pack("{s:s}", "job", (*job)->id));
    return output_close(&output);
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
    if (status != STATUS_OK)
        return status;
    RunOptions options = {.machine = choice.cluster,
                          .container_use = container_use(&target_options),
                          .oversubscribe = flag_given(arguments, FLAG_OVERSUBSCRIBE),
                          .colour = wants_colour(STDERR_FILENO),
                          .withholds_input = shipment.jobs.count > 1};
    Recording recording = {arguments, target, check_fit, .context = &options,
                           .target_options = &target_options};
    status = recording_prepare(&recording, &shipment);
    if (status == STATUS_OK && !recording.is_checked)
        status = check_fit(&recording, &shipment.jobs);
    if (status != STATUS_OK)
        return status;
    if (flag_given(arguments, FLAG_DRY_RUN))
        return list_jobs(&shipment.jobs);
    recording_begin(&recording, &shipment);
    options.record = recording.record;
    static const Status statuses[] = {
        [RUN_SUCCEEDED] = STATUS_OK, [RUN_FAILED] = STATUS_BAD_INPUT, [RUN_TROUBLE] = STATUS_TROUBLE};
    if (shipment.jobs.count || !flag_given(arguments, FLAG_RESUME))
        status = statuses[run_jobs(arguments->arena, &shipment.jobs, options)];
    if (recording.has_failure) /* of a job that it waited for, and did not run itself */
        recording_sum_up(&recording);
    return recording.has_failure ? worse(status, STATUS_BAD_INPUT) : status;
}

const Command run_command = {
    .name = "run",
    .summary = "run a program on this machine, with no scheduler",
    .flags =
        (const FlagUse[]){
            {FLAG_RESUME, "only what has not succeeded or has changed, and what waits for it"},
            {FLAG_DRY_RUN, "print the jobs that would run, and run nothing"},
            {FLAG_OVERSUBSCRIBE, "also run jobs that are too big for this machine"},
            {FLAG_LOSSY, "only warn of what cannot be done here: all, or these kinds"},
            {FLAG_JOB, "only this job and what it waits for; may be repeated"},
            {FLAG_DEFINE, "set a `param`; may be repeated"},
            {FLAG_DENY_WARNINGS, "treat every warning as an error"},
            {FLAG_HELP, NULL},
        },
    .examples = "  jsl run pipeline.jsl --job report\n"
                "  jsl run pipeline.jsl --resume\n"
                "  jsl run train.jsl -D nodes=2 --oversubscribe\n",
    .run = run_here,
};
