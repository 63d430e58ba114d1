/* The status line, the summary, and why a job failed. */
#include <math.h>
#include <sys/wait.h>

#include "compiler/base/clock.h"
#include "compiler/base/render/render.h"
#include "compiler/base/timestamp.h"
#include "compiler/target/local/runner.h"

enum { NAMES_IN_SUMMARY = 5 };

static const char *const state_words[STATE_COUNT] = {
    [STATE_WAITING] = "waiting",    [STATE_RUNNING] = "running", [STATE_SUCCEEDED] = "succeeded",
    [STATE_FAILED] = "failed",      [STATE_SKIPPED] = "skipped", [STATE_STOPPED] = "stopped",
    [STATE_CANCELLED] = "cancelled"};

static void add_running(Text *line, const Runner *runner)
{
    const char *separator = " | running ";
    EACH (run, runner->running) {
        if ((*run)->inside)
            continue;
        text_add(line, separator);
        text_add_visible(line, (*run)->name);
        separator = ", ";
    }
}

static void add_next_start(Text *line, const Runner *runner)
{
    double next = INFINITY;
    EACH (run, runner->delayed)
        if ((*run)->state == STATE_WAITING)
            next = fmin(next, (*run)->not_before);
    if (isfinite(next)) {
        text_add(line, " | next not before ");
        text_add_timestamp(line, (int64_t)next);
    }
}

void show_progress(Runner *runner)
{
    if (!runner->console.has_status)
        return;
    const uint32_t *counts = runner->counts;
    int seconds = (int)(clock_seconds() - runner->started);
    Text line = {0};
    text_printf(&line, "[%d:%02d] %u of %u ended", seconds / 60, seconds % 60,
                runner->all.count - counts[STATE_WAITING] - counts[STATE_RUNNING], runner->all.count);
    static const State shown[] = {STATE_FAILED, STATE_SKIPPED, STATE_WAITING};
    for (size_t i = 0; i < LENGTH_OF(shown); i++)
        if (counts[shown[i]])
            text_printf(&line, ", %u %s", counts[shown[i]], state_words[shown[i]]);
    add_running(&line, runner);
    add_next_start(&line, runner);
    console_show_status(&runner->console, line.data);
    text_free(&line);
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
