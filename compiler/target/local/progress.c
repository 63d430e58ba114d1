/* The status line, the summary, and why a job failed. */
#include <math.h>
#include <sys/wait.h>

#include "compiler/base/clock.h"
#include "compiler/base/timestamp.h"
#include "compiler/target/local/runner.h"
#include "compiler/target/local/status_line.h"

enum { NAMES_IN_SUMMARY = 5 };

static const char *const state_words[STATE_COUNT] = {
    [STATE_WAITING] = "waiting",    [STATE_RUNNING] = "running", [STATE_SUCCEEDED] = "succeeded",
    [STATE_FAILED] = "failed",      [STATE_SKIPPED] = "skipped", [STATE_STOPPED] = "stopped",
    [STATE_CANCELLED] = "cancelled"};

static int64_t next_start(const Runner *runner)
{
    double next = INFINITY;
    EACH (run, runner->delayed)
        if ((*run)->state == STATE_WAITING)
            next = fmin(next, (*run)->not_before);
    return isfinite(next) ? (int64_t)next : 0;
}

void show_progress(Runner *runner)
{
    if (!runner->console.has_status)
        return;
    const uint32_t *counts = runner->counts;
    StatusLine status = {.seconds = clock_seconds() - runner->started,
                         .total = runner->all.count,
                         .ended = runner->all.count - counts[STATE_WAITING] - counts[STATE_RUNNING],
                         .failed = counts[STATE_FAILED],
                         .skipped = counts[STATE_SKIPPED],
                         .waiting = counts[STATE_WAITING],
                         .next_start = next_start(runner)};
    Arena scratch = {0};
    EACH (run, runner->running)
        if (!(*run)->inside)
            PUSH(&scratch, status.running, (*run)->name);
    Text line = {0};
    text_add_status_line(&line, &status);
    console_show_status(&runner->console, line.data);
    text_free(&line);
    arena_free(&scratch);
}

static void add_names(Text *line, const Runner *runner, State state)
{
    uint32_t named = 0;
    EACH (run, runner->all)
        if ((*run)->state == state && named < NAMES_IN_SUMMARY)
            text_printf(line, "%s%s", named++ ? ", " : " (", (*run)->name);
    text_add(line, runner->counts[state] > named ? ", ...)" : ")");
}

void show_summary(Runner *runner)
{
    Text line = {0};
    for (State state = STATE_SUCCEEDED; state < STATE_COUNT; state++) {
        if (!runner->counts[state])
            continue;
        text_printf(&line, "%s%u %s", line.length ? ", " : "", runner->counts[state], state_words[state]);
        if (state != STATE_SUCCEEDED)
            add_names(&line, runner, state);
    }
    double seconds = clock_seconds() - runner->started;
    text_add(&line, line.length ? " in " : "no jobs in ");
    if (seconds < 60)
        text_printf(&line, "%.1fs", seconds);
    else
        text_add_duration(&line, round(seconds));
    console_say(&runner->console, "%s", line.data);
    text_free(&line);
}

const char *describe_ending(Arena *arena, const Run *run, Ending ending)
{
    Text text = {0};
    if (ending.kind == ENDING_TIMEOUT) {
        text_add(&text, "it reached its time limit of ");
        text_add_duration(&text, run->job->duration.seconds);
    } else if (ending.kind == ENDING_MPI_FAILED) {
        text_add(&text, ending.mpi.text);
    } else if (ending.kind != ENDING_TASK_FAILED) {
        text_add(&text, "the process that watched it ended early");
    } else if (WIFEXITED(ending.status)) {
        text_printf(&text, "exit status %d", WEXITSTATUS(ending.status));
    } else {
        text_printf(&text, "signal %d (%s)", WTERMSIG(ending.status), strsignal(WTERMSIG(ending.status)));
    }
    if (ending.kind == ENDING_TASK_FAILED && run->job->kind == JOB_PLAIN && run->placement.ranks.count > 1)
        text_printf(&text, " in task %u", ending.rank);
    return text_finish(&text, arena);
}
