/* Gives a job its directory, its temporary folder and its streams, and hands it to a keeper. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "compiler/base/clock.h"
#include "compiler/target/launcher/launcher.h"
#include "compiler/target/local/runner.h"

enum { NAME_COLUMNS = 32, FIRST_COLOUR = 32, COLOUR_COUNT = 5 /* green to cyan */ };

const char *cannot(const Runner *runner, const char *verb, const char *object)
{
    return arena_printf(runner->arena, "cannot %s %s: %s", verb, object, strerror(errno));
}

/* ---- Paths -------------------------------------------------------------------------------------------- */

static const char *path_from(Arena *arena, const char *directory, const char *path)
{
    return !directory || *path == '/' ? path : arena_printf(arena, "%s/%s", directory, path);
}

static const char *choose_directory(const Runner *runner, Run *run)
{
    run->directory = run->instance->batch ? run->instance->batch->directory : NULL;
    if (!run->job->cwd.text)
        return NULL;
    const char *wanted = path_from(&run->arena, run->directory, run->job->cwd.text);
    char resolved[PATH_MAX];
    if (!realpath(arena_printf(&run->arena, "%s/.", wanted), resolved))
        return cannot(runner, "enter", wanted);
    run->directory = arena_strdup(&run->arena, resolved);
    return NULL;
}

static const char *stream_path(Run *run, const char *pattern)
{
    Text path = {0};
    Strings parts = stream_path_parts(&run->arena, run->job, pattern);
    EACH (part, parts)
        text_printf(&path, "%s%s", part > parts.items ? run->id : "", *part);
    return path_from(&run->arena, run->directory, text_finish(&path, &run->arena));
}

/* ---- Streams ------------------------------------------------------------------------------------------ */

/* Errors follow `stdout` unless they have a file of their own. Opening must not wait for a FIFO's reader. */
static const char *open_files(Runner *runner, Run *run)
{
    const char *output = run->job->output.text, *error = run->job->error.text;
    const char *patterns[STREAM_COUNT] = {output, error ? error : output};
    for (int stream = 0; stream < STREAM_COUNT; stream++) {
        int inherited = run->instance->batch ? run->instance->batch->files[stream] : -1;
        if (!patterns[stream] && inherited < 0)
            continue;
        const char *path = patterns[stream] ? stream_path(run, patterns[stream]) : "its batch's output";
        run->files[stream] =
            patterns[stream]
                ? open(path, O_WRONLY | O_CREAT | (run->has_written ? 0 : O_TRUNC) | O_NONBLOCK | O_CLOEXEC,
                       0666)
                : fcntl(inherited, F_DUPFD_CLOEXEC, 0);
        if (run->files[stream] < 0 || fcntl(run->files[stream], F_SETFL, O_APPEND) != 0)
            return cannot(runner, "write", path);
    }
    run->has_written = true;
    report_start(runner, run, output ? stream_path(run, output) : NULL,
                 error ? stream_path(run, error) : NULL);
    return NULL;
}

static void close_files(Run *run)
{
    for (int stream = 0; stream < STREAM_COUNT; stream++) {
        if (run->files[stream] >= 0)
            close(run->files[stream]);
        run->files[stream] = -1;
    }
}

static const char *line_prefix(const Runner *runner, Run *run, int destination)
{
    if (runner->command_count == 1)
        return NULL;
    int width = runner->name_width < NAME_COLUMNS ? runner->name_width : NAME_COLUMNS;
    if (!runner->options.colour || !isatty(destination))
        return arena_printf(&run->arena, "%-*s | ", width, run->name);
    return arena_printf(&run->arena, "\033[%um%-*s |\033[0m ", FIRST_COLOUR + run->serial % COLOUR_COUNT,
                        width, run->name);
}

/* A stream with no file gets a pipe, whose writing end takes the file's place. */
static const char *open_pipes(Runner *runner, Run *run)
{
    for (int stream = 0; stream < STREAM_COUNT; stream++) {
        int ends[2], destination = STDOUT_FILENO + stream;
        if (run->files[stream] >= 0)
            continue;
        if (pipe2(ends, O_CLOEXEC) != 0)
            return cannot(runner, "make", "a pipe");
        fcntl(ends[0], F_SETFL, O_NONBLOCK);
        const char *prefix = line_prefix(runner, run, destination);
        run->relays[stream] = (Relay){
            ends[0], destination, prefix, log_of(runner, run),
            .label = prefix && run->instance->batch ? arena_printf(&run->arena, "%s | ", run->name) : NULL};
        run->files[stream] = ends[1];
    }
    return NULL;
}

/* ---- Keepers ------------------------------------------------------------------------------------------ */

void close_files_of_jobs(void *context)
{
    const Runner *runner = context;
    EACH (item, runner->running) {
        Run *run = *item;
        close_files(run);
        if (run->log)
            log_close(run->log);
        for (int stream = 0; stream < STREAM_COUNT; stream++)
            if (run->relays[stream].source >= 0)
                close(run->relays[stream].source);
        if (run->keeper.process)
            close(run->keeper.socket);
        if (run->probe.process)
            close(run->probe.socket);
    }
}

static const char *assign(Runner *runner, const Run *run, const Supervision *supervision, const int *files,
                          Keeper *keeper)
{
    Assignment assignment = {*supervision, describe_surroundings(supervision->arena, runner, run)};
    return assign_keeper(&runner->keepers, keeper, &assignment, files) ? NULL
                                                                       : cannot(runner, "start", "a process");
}

/* The signal of a batch that holds jobs goes to those that are running at the time. */
static void add_alarms(const Run *run, Supervision *supervision)
{
    for (const Run *timed = run; timed; timed = timed->instance->batch) {
        const Job *job = timed->job;
        double time = timed->started + job->duration.seconds - job->signal.before.seconds;
        if (job->signal.name && job->duration.seconds > 0 && time > run->started)
            PUSH(supervision->arena, supervision->alarms,
                 (Alarm){time, job->signal.number, signal_route(job) == SIGNAL_TO_TRAP});
    }
}

static const char *start_tasks(Runner *runner, Run *run)
{
    const Job *job = run->job;
    Supervision supervision = {.arena = &run->arena,
                               .pmi = job->kind == JOB_BATCH ? PMI_NONE : pmi_kind(job_pmi(job)),
                               .folder = run->folder,
                               .deadline = job->duration.seconds > 0 ? run->started + job->duration.seconds
                                                                     : INFINITY};
    if (job->kind == JOB_BATCH)
        PUSH(&run->arena, supervision.tasks,
             describe_leader(runner, run, task_command(runner, run, job->tasks.items, STARTED_COMMAND)));
    else
        supervision.tasks = describe_tasks(runner, run);
    if (job->input.text)
        supervision.input = stream_path(run, job->input.text);
    else if (runner->all.count > 1 || runner->options.withholds_input)
        supervision.input = "/dev/null";
    add_alarms(run, &supervision);
    const char *fault = assign(runner, run, &supervision, run->files, &run->keeper);
    close_files(run);
    return fault;
}

const char *start_run(Runner *runner, Run *run)
{
    run->started = clock_seconds();
    run->id = arena_printf(&run->arena, "%d-%u", getpid(), run->serial);
    const char *fault = choose_directory(runner, run);
    fault = fault ? fault : make_folder(runner, run);
    fault = fault ? fault : open_files(runner, run);
    if (fault || run->inside)
        return fault;
    fault = run->job->kind == JOB_BATCH ? make_launcher(runner, run) : NULL;
    fault = fault ? fault : open_pipes(runner, run);
    return fault ? fault : start_tasks(runner, run);
}

const char *start_probe(Runner *runner, Run *run)
{
    Arena scratch = {0};
    Supervision supervision = {.arena = &scratch, .input = "/dev/null", .deadline = INFINITY};
    const char *words[] = {"/bin/sh", "-c", run->job->ready.text};
    const Task probe = {.command = {.items = words, .count = LENGTH_OF(words)}};
    PUSH(&scratch, supervision.tasks,
         describe_leader(runner, run, task_command(runner, run, &probe, STARTED_PROBE)));
    const char *fault = assign(runner, run, &supervision, NULL, &run->probe);
    arena_free(&scratch);
    return fault;
}

void clear_up(Runner *runner, Run *run)
{
    if (run->probe.process) {
        stop_keeper(&run->probe);
        await_keeper(&runner->keepers, &run->probe);
    }
    run->next_probe = INFINITY;
    close_files(run);
    for (int stream = 0; stream < STREAM_COUNT; stream++)
        relay_close(&runner->console, &run->relays[stream]);
    give_up_folder(runner, run);
    arena_free(&run->arena);
}
