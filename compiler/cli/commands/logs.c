/* jsl logs: a job's output, from its files or from its system. */
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

#include "compiler/base/clock.h"
#include "compiler/base/render/render.h"
#include "compiler/cli/message.h"
#include "compiler/cli/output.h"
#include "compiler/cli/records/records.h"

#define LONGEST_BETWEEN_LOOKS 30.0

/* How far a file has been shown. */
typedef struct {
    int destination;
    off_t offset;
    int failure; /* the errno of the last try to read it */
} Stream;

/* It is opened each time, since NFS shows what another host wrote only then. False if writing failed. */
static bool copy_more(Stream *stream, const Record *record, const char *path)
{
    if (!path)
        return true;
    path = *path == '/' ? path : arena_printf(record->arena, "%s/%s", record->directory, path);
    int source = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC), failure = 0;
    struct stat status;
    stream->failure = source < 0 ? errno : 0;
    if (source >= 0 && fstat(source, &status) == 0 && S_ISREG(status.st_mode)) {
        stream->offset = status.st_size < stream->offset ? 0 : stream->offset;
        char block[65536];
        for (ssize_t got; !failure && (got = pread(source, block, sizeof block, stream->offset)) != 0;) {
            stream->failure = got < 0 ? errno : 0;
            if (got < 0)
                break;
            failure = write_fully(stream->destination, block, (size_t)got);
            stream->offset += got;
        }
    }
    if (source >= 0)
        close(source);
    errno = failure;
    return !failure;
}

/* Until then, a file of that name is an earlier run's. */
static bool may_have_started(const Entry *entry)
{
    JobState state = entry->now.state;
    return entry->now.attempt || (state != JOB_PENDING && state != JOB_CANCELLED && state != JOB_SKIPPED);
}

static Status explain_silence(const Entry *entry, const char *name, const Stream streams[2])
{
    for (int i = 0; i < 2; i++)
        if (streams[i].failure)
            return trouble("cannot read %s, the log of %s: %s", i ? entry->errors : entry->log, name,
                           strerror(streams[i].failure));
    if (!streams[0].offset && !streams[1].offset)
        show_line(arena_printf(entry->record->arena, "jsl: %s has no output (%s)", name,
                               job_state_names[entry->now.state]));
    return STATUS_OK;
}

/* The same job, as it is now; or as it was, if its record has gone. */
static const Entry *look_again(const Arguments *arguments, Arena *arena, const Entry *first)
{
    arena_free(arena);
    History *history = open_history(arena, arguments);
    Record *record = history_record(history, first->record->number);
    const Entry *entry =
        record && history_look(history, record) ? map_get(&record->by_name, first->name) : NULL;
    show_troubles(history);
    return entry;
}

static Status show_log(const Arguments *arguments, Arena *arena, const Entry *first, const char *name)
{
    const Tracker *tracker = tracker_of_system(first->record->system);
    bool follows = flag_given(arguments, FLAG_FOLLOW),
         is_local = same_text(first->record->system, run_target.name);
    Stream streams[2] = {{.destination = STDOUT_FILENO}, {.destination = STDERR_FILENO}};
    double started = clock_seconds(), looked = started;
    for (const Entry *entry = first; entry;) {
        bool goes_on = follows && state_is_active(entry->now.state);
        bool has_both = entry->log && entry->errors && !same_text(entry->log, entry->errors);
        if (may_have_started(entry) && !entry->log && tracker->show_log) {
            const char *failure = tracker->show_log(entry->record, entry, follows);
            if (failure)
                return trouble("%s", failure);
            copy_more(&streams[1], entry->record, entry->errors);
            return STATUS_OK;
        }
        if (may_have_started(entry) &&
            (!copy_more(&streams[0], entry->record, entry->log) ||
             !copy_more(&streams[1], entry->record, has_both || !entry->log ? entry->errors : NULL)))
            return errno == EPIPE ? STATUS_OK : trouble("cannot write the log: %s", strerror(errno));
        if (!goes_on)
            return worse(explain_silence(entry, name, streams),
                         entry->is_unanswered ? STATUS_TROUBLE : STATUS_OK);
        pause_since(started, false);
        double now = clock_seconds();
        if (is_local || now - looked >= fmin(fmax((now - started) / 4, 1), LONGEST_BETWEEN_LOOKS)) {
            entry = look_again(arguments, arena, first);
            looked = now;
        }
    }
    return trouble("the record of %s has gone", name);
}

static Status run_logs(const Arguments *arguments)
{
    if (arguments->files.count != 2)
        return wrong_call(arguments->command, NULL, "give a file and the name of one of its jobs");
    History *history = open_history(arguments->arena, arguments);
    Entries entries = find_recorded(history, arguments, arguments->files.items[1]);
    if (!entries.count)
        return STATUS_TROUBLE;
    if (entries.count > 1 && flag_given(arguments, FLAG_FOLLOW))
        return wrong_call(arguments->command, NULL, "`--follow` takes one job of a sweep, such as `%s`",
                          entries.items[0]->name);
    show_troubles(history);
    Status status = STATUS_OK;
    EACH (entry, entries) {
        Arena arena = {0};
        Text name = {0};
        text_add_entry(&name, *entry);
        Output heading = standard_output();
        if (entries.count > 1)
            text_add_visible(&heading.pending, arena_printf(&arena, "==> %s <==", name.data));
        text_add(&heading.pending, entries.count > 1 ? "\n" : "");
        bool is_read = output_flush(&heading);
        status = worse(status, output_close(&heading));
        if (is_read)
            status = worse(status, show_log(arguments, &arena, (*entry)->origin, name.data));
        text_free(&name);
        arena_free(&arena);
        if (!is_read)
            break;
    }
    return status;
}

const Command logs_command = {
    .name = "logs",
    .summary = "print the output of a job that was run or submitted",
    .operands = "FILE JOB",
    .flags =
        (const FlagUse[]){
            {FLAG_FOLLOW, "go on printing until the job has ended"},
            {FLAG_DEFINE, "the latest run that had this value; may be repeated"},
            {FLAG_HELP, NULL},
        },
    .examples = "  jsl logs pipeline.jsl align.2\n"
                "  jsl logs train.jsl train --follow\n",
    .run = run_logs,
};
