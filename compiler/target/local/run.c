/* The loop: start what can start, sleep until something happens, and attend to that. Signals come as
 * descriptors. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "compiler/base/clock.h"
#include "compiler/base/disk.h"
#include "compiler/target/local/runner.h"

#define PROBE_SECONDS 0.25

/* What an event is about: a stream of a job, or one of its keepers. */
typedef struct {
    Run *run;
    Relay *relay;
    const Keeper *keeper;
} Subject;

typedef struct {
    Runner *runner;
    VECTOR(struct pollfd) events; /* one for each subject, and last the interruption */
    VECTOR(Subject) subjects;
    bool is_cancelled;
} Loop;

static void end_probe(Runner *runner, Run *run)
{
    if (await_keeper(&runner->keepers, &run->probe).kind == ENDING_SUCCESS)
        announce(runner, run, OUTCOME_READY);
    else
        run->next_probe = clock_seconds() + PROBE_SECONDS;
}

static void end_keeper(Runner *runner, Run *run)
{
    Ending ending = await_keeper(&runner->keepers, &run->keeper);
    if (ending.kind == ENDING_SUCCESS)
        finish_run(runner, run, STATE_SUCCEEDED);
    else
        fail_run(runner, run, describe_ending(runner->arena, run, ending));
}

/* A batch that holds jobs has no keeper to mind its time limit. Returns when the job next needs attention. */
static double mind_clock(Runner *runner, Run *run)
{
    double now = clock_seconds(), limit = run->job->duration.seconds;
    if (run->verdict != STATE_WAITING)
        return INFINITY;
    if (now >= run->next_probe)
        run->next_probe = start_probe(runner, run) ? now + PROBE_SECONDS : INFINITY;
    double deadline = run->inside && limit > 0 ? run->started + limit : INFINITY;
    if (now >= deadline) {
        run->failure = describe_ending(runner->arena, run, (Ending){.kind = ENDING_TIMEOUT});
        stop_run(runner, run, STATE_FAILED);
    }
    return fmin(deadline, run->next_probe);
}

/*
 * Does all that can be done now. Returns the seconds until there may be more, which are few enough to keep
 * the status line's clock going.
 */
static double advance(Runner *runner)
{
    double seconds = mind_record(runner);
    seconds = fmin(seconds, release_delayed(runner));
    do
        draw_consequences(runner);
    while (admit_jobs(runner, &runner->top));
    EACH (run, runner->running)
        seconds = fmin(seconds, mind_clock(runner, *run) - clock_seconds());
    write_reports(runner);
    return fmax(seconds, 0);
}

/* poll refuses more entries than there may be open files, so it gets none for what is closed. */
static void watch(Loop *loop, int descriptor, Subject subject)
{
    if (descriptor < 0)
        return;
    PUSH(loop->runner->arena, loop->events, (struct pollfd){descriptor, POLLIN, 0});
    PUSH(loop->runner->arena, loop->subjects, subject);
}

static void await_events(Loop *loop, double seconds)
{
    Runner *runner = loop->runner;
    loop->events.count = loop->subjects.count = 0;
    EACH (item, runner->running) {
        Run *run = *item;
        for (Relay *relay = run->relays; relay < run->relays + STREAM_COUNT; relay++)
            watch(loop, relay->source, (Subject){run, .relay = relay});
        watch(loop, run->probe.process ? run->probe.socket : -1, (Subject){run, .keeper = &run->probe});
        watch(loop, run->keeper.process ? run->keeper.socket : -1, (Subject){run, .keeper = &run->keeper});
    }
    PUSH(runner->arena, loop->events,
         (struct pollfd){loop->is_cancelled ? -1 : runner->console.interruption, POLLIN, 0});
    poll(loop->events.items, loop->events.count, (int)ceil(seconds * 1000));
}

static void attend(Loop *loop)
{
    Runner *runner = loop->runner;
    const struct pollfd *event = loop->events.items;
    EACH (subject, loop->subjects) {
        if (!(event++)->revents)
            continue;
        if (subject->relay) {
            relay_pump(&runner->console, subject->relay);
            continue;
        }
        runner->author.next_look = 0; /* what this lets start may have been cancelled just now */
        if (subject->keeper == &subject->run->probe)
            end_probe(runner, subject->run);
        else
            end_keeper(runner, subject->run);
    }
    if (!loop->is_cancelled && (event->revents || runner->console.write_error)) {
        loop->is_cancelled = true;
        EACH (run, runner->top.runs)
            stop_run(runner, *run, STATE_CANCELLED);
    }
}

static RunResult run_loop(Loop *loop)
{
    Runner *runner = loop->runner;
    double seconds = advance(runner);
    while (runner->top.unfinished) {
        show_progress(runner);
        await_events(loop, seconds);
        attend(loop);
        seconds = advance(runner);
    }
    int write_error = runner->console.write_error;
    if (write_error && write_error != EPIPE)
        console_say(&runner->console, "cannot write the jobs' output: %s", strerror(write_error));
    show_summary(runner);
    return write_error                                          ? RUN_TROUBLE
           : runner->top.failed || runner->author.has_cancelled ? RUN_FAILED
                                                                : RUN_SUCCEEDED;
}

/* ---- Before and after --------------------------------------------------------------------------------- */

/* Scripts write $JSL_LAUNCH without quotes, so its path must be one plain word. */
static bool make_temporary_folder(Runner *runner)
{
    const char *base = getenv("TMPDIR");
    bool is_usable = base && *base == '/' && !strpbrk(base, " \t\n*?[");
    char *folder = arena_printf(runner->arena, "%s/jsl-XXXXXX", is_usable ? base : "/tmp");
    runner->folder = mkdtemp(folder);
    if (!runner->folder)
        console_say(&runner->console, "cannot make a folder in %s: %s", is_usable ? base : "/tmp",
                    strerror(errno));
    return runner->folder != NULL;
}

static RunResult run_in_folder(Loop *loop, const Jobs *jobs)
{
    Runner *runner = loop->runner;
    if (!make_temporary_folder(runner))
        return RUN_TROUBLE;
    runner->workspace = jslm_workspace_new(runner->host.cluster);
    runner->top.timeline = jslm_timeline_new(runner->host.cluster);
    if (!runner->workspace || !runner->top.timeline)
        out_of_memory();
    set_up_runs(runner, jobs);
    begin_record(runner);
    RunResult result = run_loop(loop);
    dismiss_keepers(&runner->keepers);
    remove_folder(runner->folder);
    jslm_timeline_free(runner->top.timeline);
    jslm_workspace_free(runner->workspace);
    text_free(&runner->console.status);
    return result;
}

/* Those that the caller ignores, as nohup does, stay ignored. */
static sigset_t interrupting_signals(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < LENGTH_OF(numbers); i++) {
        struct sigaction action;
        if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&signals, numbers[i]);
    }
    return signals;
}

/* Otherwise a pipe or a file could get the number of one. */
static void fill_standard_streams(void)
{
    for (int descriptor = 0; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0)
            open("/dev/null", O_RDWR);
}

RunResult run_jobs(Arena *arena, const Jobs *jobs, RunOptions options)
{
    fill_standard_streams();
    Runner runner = {.arena = arena,
                     .options = options,
                     .host = host_survey(arena, options.machine),
                     .keepers = {arena, .close_others = close_files_of_jobs, .context = &runner},
                     .started = clock_seconds()};
    sigset_t interruptions = interrupting_signals(), blocked = interruptions, before;
    sigaddset(&blocked, STOP_SIGNAL); /* for a keeper that gets it in its first moments */
    signal(SIGCHLD, SIG_DFL);
    signal(SIGXFSZ, SIG_IGN); /* a log that is too large for `ulimit -f` is one that cannot be written */
    sigprocmask(SIG_BLOCK, &blocked, &before);
    runner.console = (Console){.interruption = signalfd(-1, &interruptions, SFD_CLOEXEC),
                               .has_status = isatty(STDERR_FILENO) && !same_text(getenv("TERM"), "dumb")};
    Loop loop = {.runner = &runner};
    RunResult result = RUN_TROUBLE;
    if (runner.console.interruption < 0)
        console_say(&runner.console, "cannot watch for signals: %s", strerror(errno));
    else
        result = run_in_folder(&loop, jobs);
    close(runner.console.interruption);
    /* An interruption is never read, so it is still pending, and ends the process here. */
    sigprocmask(SIG_SETMASK, &before, NULL);
    return loop.is_cancelled ? RUN_TROUBLE : result;
}
