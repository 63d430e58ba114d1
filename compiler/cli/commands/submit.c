/* jsl submit: writes the target's bundle to a private folder, and runs its driver. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "compiler/base/disk.h"
#include "compiler/cli/input.h"
#include "compiler/cli/message.h"
#include "compiler/cli/output.h"
#include "compiler/cli/shipping.h"

static bool is_on_path(Arena *arena, const char *program)
{
    const char *path = getenv("PATH");
    for (char *rest = arena_strdup(arena, path ? path : ""); rest;) {
        const char *folder = strsep(&rest, ":");
        if (access(arena_printf(arena, "%s/%s", *folder ? folder : ".", program), X_OK) == 0)
            return true;
    }
    return false;
}

/* Inside a Flux instance, Flux; else Slurm, which sites often have beside an idle Flux. */
static const char *present_scheduler(Arena *arena)
{
    bool has_flux = is_on_path(arena, "flux");
    if (is_on_path(arena, "sbatch") && !(has_flux && getenv("FLUX_URI")))
        return "slurm";
    return has_flux ? "flux" : NULL;
}

static volatile sig_atomic_t driver_process;

static void pass_on(int signal_number)
{
    kill(driver_process, signal_number);
}

/* A dry run is only its output, and a driver would not notice that some was lost. */
static Status relay_output(const int ends[2])
{
    Output output = standard_output();
    char block[16384];
    close(ends[1]);
    for (ssize_t got; (got = read(ends[0], block, sizeof block)) > 0;) {
        text_add_bytes(&output.pending, block, (size_t)got);
        output_flush(&output);
    }
    close(ends[0]);
    return output_close(&output);
}

/* The driver decides what a signal means, and the folder is removed after it has. */
static Status run_driver(const Arguments *arguments, const char *driver)
{
    const char *words[4] = {driver};
    size_t count = 1;
    bool is_dry = flag_given(arguments, FLAG_DRY_RUN);
    int ends[2] = {-1, -1};
    if (is_dry && pipe2(ends, O_CLOEXEC) != 0)
        return trouble("cannot start a process: %s", strerror(errno));
    if (is_dry)
        words[count++] = "--dry-run";
    if (flag_given(arguments, FLAG_WAIT))
        words[count++] = "--wait";
    pid_t child = fork();
    if (child == 0) {
        if (is_dry)
            dup2(ends[1], STDOUT_FILENO);
        signal(SIGPIPE, SIG_DFL);
        signal(SIGXFSZ, SIG_DFL);
        execv(driver, (char *const *)words);
        _exit(trouble("cannot run %s: %s", driver, strerror(errno)));
    }
    if (child < 0)
        return trouble("cannot start a process: %s", strerror(errno));
    driver_process = child;
    signal(SIGINT, SIG_IGN); /* a terminal sends it to both */
    signal(SIGTERM, pass_on);
    signal(SIGHUP, pass_on);
    Status relayed = is_dry ? relay_output(ends) : STATUS_OK;
    int outcome;
    if (TEMP_FAILURE_RETRY(waitpid(child, &outcome, 0)) < 0)
        return trouble("cannot wait for %s: %s", driver, strerror(errno));
    return WIFEXITED(outcome) && WEXITSTATUS(outcome) < STATUS_TROUBLE
               ? worse(relayed, (Status)WEXITSTATUS(outcome))
               : STATUS_TROUBLE;
}

static Status submit_bundle(const Arguments *arguments, const Bundle *bundle)
{
    const char *base = getenv("TMPDIR");
    char *private = arena_printf(arguments->arena, "%s/jsl-XXXXXX", base && *base ? base : "/tmp");
    if (!mkdtemp(private))
        return trouble("cannot make %s: %s", private, strerror(errno));
    const char *folder = arena_printf(arguments->arena, "%s/bundle", private);
    Status status = write_bundle(bundle, folder);
    if (status == STATUS_OK)
        status = run_driver(arguments, arena_printf(arguments->arena, "%s/" BUNDLE_DRIVER, folder));
    remove_folder(private);
    return status;
}

static Status run_submit(const Arguments *arguments)
{
    const char *fallback = flag_given(arguments, FLAG_TO) ? NULL : present_scheduler(arguments->arena);
    if (!flag_given(arguments, FLAG_TO) && !fallback)
        return wrong_call(
            arguments->command, NULL,
            "neither `flux` nor `sbatch` is on PATH; name a system with `--to`, or use `jsl run`");
    const Target *target;
    TargetOptions options;
    if (choose_target(arguments, fallback, &target, &options) != STATUS_OK)
        return STATUS_TROUBLE;
    if (!target->bundle)
        return wrong_call(arguments->command, NULL, "`%s` is no system to submit to", target->name);
    Shipment shipment;
    Status status = prepare_shipment(arguments, target, &options, &shipment);
    if (status != STATUS_OK)
        return status;
    /* This driver runs in Flux's Python, so it cannot itself say that Flux is missing. */
    if (same_text(target->name, "flux") && !is_on_path(arguments->arena, "flux"))
        return trouble("`flux` is not on PATH; `jsl build --to flux -o DIR` writes what to submit elsewhere");
    Bundle bundle = {.arena = arguments->arena};
    target_bundle(target, &options, &shipment, &bundle);
    return submit_bundle(arguments, &bundle);
}

const Command submit_command = {
    .name = "submit",
    .summary = "hand a program to Flux, Slurm or a cloud, and print the jobs' ids",
    .flags =
        (const FlagUse[]){
            {FLAG_TO, "the system; by default slurm or flux, whichever is present"},
            {FLAG_DRY_RUN, "print what would be submitted, and submit nothing"},
            {FLAG_WAIT, "wait for the jobs; the exit status is 1 if one failed"},
            {FLAG_LOSSY, "only warn of what the system cannot do: all, or these kinds"},
            {FLAG_JOB, "only this job and what it waits for; may be repeated"},
            {FLAG_DEFINE, "set a `param`; may be repeated"},
            {FLAG_DENY_WARNINGS, "treat every warning as an error"},
            {FLAG_HELP, NULL},
        },
    .examples = "  jsl submit train.jsl -D nodes=8 --wait\n"
                "  jsl submit train.jsl --to slurm --dry-run\n",
    .run = run_submit,
};
