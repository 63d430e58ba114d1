/* jsl submit: writes the target's bundle to a private folder, and runs its driver. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "compiler/base/disk.h"
#include "compiler/cli/driver.h"
#include "compiler/cli/input.h"
#include "compiler/cli/message.h"
#include "compiler/cli/output.h"
#include "compiler/cli/records/records.h"
#include "compiler/cli/shipping.h"
#include "compiler/site/live.h"

/* A dry run is only its output, and a driver would not notice that some was lost. */
static Status hand_over(const Arguments *arguments, const Target *target, const char *driver, Record *record)
{
    const char *words[7] = {driver};
    size_t count = 1;
    bool is_dry = flag_given(arguments, FLAG_DRY_RUN);
    if (is_dry)
        words[count++] = "--dry-run";
    if (flag_given(arguments, FLAG_WAIT))
        words[count++] = "--wait";
    if (has_preflight(target))
        words[count++] = "--no-check";
    if (record) {
        words[count++] = "--record";
        words[count++] = record->folder;
        fcntl(record->lock, F_SETFD, 0); /* the driver may outlive us */
    }
    Output output = standard_output();
    bool shows_progress =
        flag_given(arguments, FLAG_WAIT) && isatty(STDERR_FILENO) && !same_text(getenv("TERM"), "dumb");
    int status = run_driver(words, is_dry ? &output.pending : NULL, shows_progress ? record : NULL);
    return worse(output_close(&output), status < STATUS_TROUBLE ? (Status)status : STATUS_TROUBLE);
}

typedef struct {
    TargetOptions options;
    Shipment shipment;
    Diagnostics later;
} Submission;

/* Has the system check the jobs; and unless `submitter` is NULL, submits them. */
static Status ship(const Recording *recording, Recording *submitter)
{
    const Arguments *arguments = recording->arguments;
    const Target *target = recording->target;
    Submission *submission = recording->context;
    const Shipment *shipment = &submission->shipment;
    Bundle bundle = {.arena = arguments->arena};
    target_bundle(target, &submission->options, shipment, &bundle);
    const char *base = getenv("TMPDIR");
    char *private = arena_printf(arguments->arena, "%s/jsl-XXXXXX", base && *base ? base : "/tmp");
    if (!mkdtemp(private))
        return trouble("cannot make %s: %s", private, strerror(errno));
    const char *folder = arena_printf(arguments->arena, "%s/bundle", private);
    const char *driver = arena_printf(arguments->arena, "%s/" BUNDLE_DRIVER, folder);
    Status status = write_bundle(&bundle, folder);
    if (status == STATUS_OK && has_preflight(target) && !flag_given(arguments, FLAG_NO_CHECK) &&
        !recording->is_checked)
        status = preflight(arguments, target, shipment, driver, &submission->later);
    if (status == STATUS_OK && submitter) {
        recording_begin(submitter, shipment);
        status = hand_over(arguments, target, driver, recording->record);
    }
    remove_folder(private);
    return status;
}

/* Until the resume is settled, only the whole program makes a bundle. */
static Status check_program(const Recording *recording, const Jobs *jobs)
{
    (void)jobs;
    return ship(recording, NULL);
}

/* A batch that needs jsl's scheduler runs this very program, unless the user names another. */
static void name_this_program(void)
{
    char *path = realpath("/proc/self/exe", NULL);
    if (path)
        setenv("JSL_PROGRAM", path, false);
    free(path);
}

static Status run_submit(const Arguments *arguments)
{
    const char *fallback = flag_given(arguments, FLAG_TO) ? NULL : live_scheduler(arguments->arena);
    if (!flag_given(arguments, FLAG_TO) && !fallback)
        return wrong_call(
            arguments->command, NULL,
            "neither `flux` nor `sbatch` is on PATH; name a system with `--to`, or use `jsl run`");
    const Target *target;
    Submission submission;
    if (choose_target(arguments, fallback, &target, &submission.options) != STATUS_OK)
        return STATUS_TROUBLE;
    if (!target->bundle)
        return wrong_call(arguments->command, NULL, "`%s` is no system to submit to", target->name);
    target = as_found_live(arguments, target);
    bool is_flux = target == &flux_target || target == &flux_jsl_target;
    Shipment *shipment = &submission.shipment;
    Status status = prepare_shipment(arguments, target, &submission.options, shipment, &submission.later);
    if (status != STATUS_OK)
        return status;
    /* This driver runs in Flux's Python, so it cannot itself say that Flux is missing. */
    if (is_flux && !is_on_path(arguments->arena, "flux"))
        return trouble("`flux` is not on PATH; `jsl build --to flux -o DIR` writes what to submit elsewhere");
    if (is_flux)
        name_this_program();
    Recording recording = {arguments, target, check_program, .context = &submission,
                           .target_options = &submission.options};
    status = recording_prepare(&recording, shipment);
    if (status != STATUS_OK)
        return status;
    if (shipment->jobs.count || shipment->reservations.count || !flag_given(arguments, FLAG_RESUME))
        status = ship(&recording, &recording);
    else
        recording_begin(&recording, shipment);
    if (!flag_given(arguments, FLAG_WAIT) || status == STATUS_TROUBLE)
        return status;
    status = worse(status, recording_await_kept(&recording));
    if (status == STATUS_BAD_INPUT || (status == STATUS_OK && isatty(STDERR_FILENO)))
        recording_sum_up(&recording);
    return status;
}

const Command submit_command = {
    .name = "submit",
    .summary = "hand a program to Flux, Slurm or a cloud, and print the jobs' ids",
    .flags =
        (const FlagUse[]){
            {FLAG_TO, "the system; by default slurm or flux, whichever is present"},
            {FLAG_DRY_RUN, "print what would be submitted, and submit nothing"},
            {FLAG_WAIT, "wait for the jobs; the exit status is 1 if one failed"},
            {FLAG_RESUME, "only what has not succeeded or has changed, and what waits for it"},
            {FLAG_NO_CHECK, "skip the check against the live cluster"},
            {FLAG_LOSSY, "only warn of what the system cannot do: all, or these kinds"},
            {FLAG_JOB, "only this job and what it waits for; may be repeated"},
            {FLAG_DEFINE, "set a `param`; may be repeated"},
            {FLAG_DENY_WARNINGS, "treat every warning as an error"},
            {FLAG_HELP, NULL},
        },
    .examples = "  jsl submit train.jsl -D nodes=8 --wait\n"
                "  jsl submit pipeline.jsl --resume\n"
                "  jsl submit train.jsl --to slurm --dry-run\n",
    .run = run_submit,
};
