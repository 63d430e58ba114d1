/* The run as the author of its record: what it writes there, and what `jsl cancel` leaves there for it. */
#include <ctype.h>

#include "compiler/base/clock.h"
#include "compiler/target/local/runner.h"

#define DOOM_SECONDS 0.25

enum { LONGEST_FILE_STEM = 200 };

static void warn_once(Runner *runner, int error)
{
    if (!error || runner->author.has_warned)
        return;
    runner->author.has_warned = true;
    console_say(&runner->console,
                "warning: cannot write to %s: %s; the jobs go on, but their record has gaps",
                runner->options.record->folder, strerror(error));
}

static bool is_recorded(const Runner *runner, const Run *run)
{
    return runner->options.record && !run->instance->batch;
}

/* A write that failed may have left half a line, which must stay the last. */
void write_reports(Runner *runner)
{
    Author *author = &runner->author;
    if (author->lines.length && !author->error)
        author->error = record_tell(runner->options.record, &author->lines);
    text_free(&author->lines);
    warn_once(runner, author->error);
}

void begin_record(Runner *runner)
{
    if (runner->options.record && runner->options.record->phase != PHASE_RELEASED)
        text_add_phase(&runner->author.lines, PHASE_RELEASED);
    write_reports(runner);
}

/* ---- Logs ---- */

static bool suits_a_file(const char *name)
{
    size_t length = 0;
    while (isalnum((unsigned char)name[length]) || (length && name[length] && strchr("._-", name[length])))
        length++;
    return !name[length] && length <= LONGEST_FILE_STEM;
}

static Run *outermost(Run *run)
{
    while (run->instance->batch)
        run = run->instance->batch;
    return run;
}

Log *log_of(Runner *runner, Run *run)
{
    run = outermost(run);
    if (run->log || !runner->options.record)
        return run->log;
    const char *stem = suits_a_file(run->name) ? run->name : arena_printf(runner->arena, "@%u", run->serial);
    run->log = NEW(runner->arena, Log);
    *run->log = (Log){arena_printf(runner->arena, "%s/logs/%s.log", runner->options.record->folder, stem),
                      .file = -1};
    return run->log;
}

/* A batch's log says which of its jobs failed. A job that has written nothing needs none. */
void copy_failure_to_log(Run *run, const char *message)
{
    Log *log = outermost(run)->log;
    if (log && (log->size || run->instance->batch))
        log_say(log, message);
}

/* ---- Reports ---- */

/* A log is named once it exists, so that nobody is sent to a file that does not. */
static const char *new_log(Run *run)
{
    if (run->is_log_named || !run->log || !run->log->size)
        return NULL;
    run->is_log_named = true;
    return run->log->path;
}

static void report_running(Runner *runner, const Run *run, const char *log, const char *errors)
{
    text_add_report(&runner->author.lines, run->name, (Report){.state = JOB_RUNNING, .attempt = run->attempt},
                    run->id, log, errors);
}

void report_start(Runner *runner, Run *run, const char *output, const char *errors)
{
    if (!is_recorded(runner, run))
        return;
    report_running(runner, run, output, errors);
    write_reports(runner);
}

void report_state(Runner *runner, Run *run)
{
    static const JobState states[STATE_COUNT] = {
        [STATE_WAITING] = JOB_PENDING, [STATE_SUCCEEDED] = JOB_SUCCEEDED, [STATE_FAILED] = JOB_FAILED,
        [STATE_SKIPPED] = JOB_SKIPPED, [STATE_STOPPED] = JOB_CANCELLED,   [STATE_CANCELLED] = JOB_CANCELLED};
    if (!is_recorded(runner, run))
        return;
    if (run->log && run->state == STATE_WAITING)
        log_close(run->log);
    else if (run->log)
        log_finish(run->log, run->state == STATE_SUCCEEDED, &runner->author.log_bytes);
    Report report = {.state = states[run->state], .attempt = run->has_started ? run->attempt : 0};
    if (run->state == STATE_FAILED) {
        report.exit_status = run->failure.exit_status;
        report.signal = run->failure.signal;
        report.cause = run->failure.cause;
    }
    text_add_report(&runner->author.lines, run->name, report, NULL, new_log(run), NULL);
    warn_once(runner, run->log ? run->log->error : 0);
}

/* ---- Cancellations ---- */

static void cancel_doomed(Runner *runner, const Entry *entry)
{
    Run *run = map_get(&runner->top.by_id, entry->name);
    if (!run || run->state >= STATE_SUCCEEDED)
        return;
    runner->author.has_cancelled = true;
    stop_run(runner, run, entry->follows_doom && !run->attempt ? STATE_SKIPPED : STATE_CANCELLED);
}

double mind_record(Runner *runner)
{
    Author *author = &runner->author;
    if (!runner->options.record)
        return DOOM_SECONDS;
    if (clock_seconds() >= author->next_look) {
        author->next_look = clock_seconds() + DOOM_SECONDS;
        Entries doomed = record_new_dooms(runner->options.record);
        EACH (entry, doomed)
            cancel_doomed(runner, *entry);
    }
    EACH (run, runner->running) {
        const char *log = new_log(*run);
        if (log)
            report_running(runner, *run, log, NULL);
        warn_once(runner, (*run)->log ? (*run)->log->error : 0);
    }
    return author->next_look - clock_seconds();
}
