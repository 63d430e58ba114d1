/* Flux's Tracker, which asks through tracker.py. That describes the requests. */
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "compiler/base/json.h"
#include "compiler/record/history.h"
#include "compiler/site/live.h"
#include "compiler/target/flux/flux.h"

extern const char flux_tracker[];

enum { CANNOT = 3 }; /* the script's status */

/* RFC 19's F58, which Flux's Python reads too slowly for a large sweep. 0 is no job's id. */
static uint64_t number_of(const char *id)
{
    static const char digits[] = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz";
    uint64_t number = 0;
    for (const char *at = id && *id == 'f' ? id + 1 : ""; *at; at++) {
        const char *digit = strchr(digits, *at);
        if (!digit || __builtin_mul_overflow(number, 58, &number) ||
            __builtin_add_overflow(number, digit - digits, &number))
            return 0;
    }
    return number;
}

static const char *note_on(Record *record, const char *kind, const char *name)
{
    return name ? map_get(&record->notes, arena_printf(record->arena, "%s %s", kind, name)) : NULL;
}

static json_t *parsed(const char *note)
{
    return note ? json_loads(note, 0, NULL) : NULL;
}

/* Takes over `request`. Returns a file in memory, or -1. */
static int write_request(Record *record, json_t *request, const Entries *entries)
{
    json_put(request, "instance", parsed(map_get(&record->notes, "instance")));
    json_put_text(request, "mark", map_get(&record->notes, "mark"));
    Text text = {0};
    text_add_json_line(&text, request);
    EACH (entry, *entries) {
        text_printf(&text, "%" PRIu64, number_of((*entry)->id));
        EACH (part, (*entry)->parts)
            text_printf(&text, " %" PRIu64, number_of(*part));
        text_add_char(&text, '\n');
    }
    int file = memfd_create("jsl-request", 0);
    if (file >= 0 && pwrite(file, text.data, text.length, 0) != (ssize_t)text.length) {
        close(file);
        file = -1;
    }
    text_free(&text);
    return file;
}

/* With our own streams, and for as long as it takes. */
static const char *run_in_view(Arena *arena, Call *call)
{
    pid_t child;
    int outcome = 0,
        failure = posix_spawnp(&child, call->words[0], NULL, NULL, (char *const *)call->words, environ);
    if (failure || TEMP_FAILURE_RETRY(waitpid(child, &outcome, 0)) < 0)
        return arena_printf(arena, "cannot run `flux`: %s", strerror(failure ? failure : errno));
    bool is_unread = WIFSIGNALED(outcome) && WTERMSIG(outcome) == SIGPIPE;
    call->status = is_unread ? CANNOT + 1 : WIFEXITED(outcome) ? WEXITSTATUS(outcome) : 1;
    return is_unread || !call->status || call->status == CANNOT ? NULL : "`flux python` failed";
}

static const char *run_aside(Arena *arena, Call *call)
{
    ClusterError error;
    bool has_answered =
        calls_run(arena, call, 1, &error) && (call->status == CANNOT || call_succeeded(call, &error));
    return has_answered ? NULL : arena_strdup(arena, error.message);
}

/* Takes over `request`. Returns why there is no answer, or NULL. */
static const char *ask(Record *record, json_t *request, const Entries *entries, char **answer)
{
    Arena *arena = record->arena;
    bool is_in_view = json_object_get(request, "follows") != NULL;
    *answer = arena_strdup(arena, "");
    int file = write_request(record, request, entries);
    if (file < 0)
        return arena_printf(arena, "cannot write a request for Flux: %s", strerror(errno));
    Call call = flux_python(arena, flux_tracker, arena_printf(arena, "%d", file));
    const char *fault = !map_get(&record->notes, "mark")
                            ? "the record does not say which Flux instance it was"
                        : is_in_view ? run_in_view(arena, &call)
                                     : run_aside(arena, &call);
    off_t size = lseek(file, 0, SEEK_END);
    if (!fault &&
        (size < 0 || pread(file, *answer = arena_alloc(arena, (size_t)size + 1), (size_t)size, 0) != size))
        fault = "cannot read Flux's answer";
    close(file);
    return fault ? fault : call.status == CANNOT ? *answer : NULL;
}

static json_t *request_to(const char *action)
{
    return json_pack("{s:s}", "action", action);
}

/* "STATE ATTEMPT EXIT SIGNAL CAUSE" */
static Report read_report(char *line)
{
    Report report = {0};
    const char *name = strsep(&line, " ");
    for (JobState state = 0; state < JOB_STATES; state++)
        if (same_text(name, job_state_names[state]))
            report.state = state;
    if (!line)
        return (Report){0};
    report.attempt = (uint32_t)strtoul(line, &line, 10);
    report.exit_status = (int)strtol(line, &line, 10);
    report.signal = (int)strtol(line, &line, 10);
    report.cause = *line && line[1] ? line + 1 : NULL;
    return report;
}

/* Flux knows only the batch that a reservation has become. Each of its jobs speaks for itself. */
static Report report_of_held(const Entry *entry, Report batch, Map *verdicts)
{
    Report own = entry->witnessed;
    EACH (wait, entry->waits)
        if (!own.state && wait_verdict(entry->record, *wait, verdicts) == VERDICT_NEVER && !entry->is_doomed)
            return (Report){.state = JOB_SKIPPED};
    if (state_is_active(batch.state) && (own.state != JOB_FAILED || own.attempt > entry->retries))
        return own.state ? own : (Report){.state = JOB_PENDING};
    if (state_is_active(batch.state))
        return (Report){.state = JOB_PENDING, .attempt = own.attempt};
    if (batch.state == JOB_CANCELLED && !state_is_final(own.state))
        return (Report){.state = JOB_CANCELLED, .attempt = own.attempt};
    return !batch.attempt && batch.state == JOB_FAILED ? batch
           : own.state < JOB_SUCCEEDED                 ? (Report){0}
                                                       : own;
}

static const char *look(Record *record, const Entries *entries)
{
    char *answer;
    Map verdicts = {0};
    const char *fault = ask(record, request_to("look"), entries, &answer);
    for (uint32_t i = 0; !fault && i < entries->count && answer && *answer; i++) {
        Entry *entry = entries->items[i];
        Report report = read_report(strsep(&answer, "\n"));
        entry->now = note_on(record, "batch", entry->id) ? report_of_held(entry, report, &verdicts) : report;
    }
    return fault;
}

static const char *refuse_to_cancel(Record *record)
{
    Map spared = {0}; /* by the id of its batch */
    EACH (entry, record->entries)
        if (!(*entry)->is_doomed && !(*entry)->is_chosen && state_is_active((*entry)->now.state) &&
            note_on(record, "batch", (*entry)->id))
            map_put(record->arena, &spared, (*entry)->id, *entry);
    EACH (entry, record->entries) {
        const Entry *other = (*entry)->is_chosen && (*entry)->id ? map_get(&spared, (*entry)->id) : NULL;
        if (other)
            return arena_printf(record->arena,
                                "`%s` and `%s` are in the batch that their reservation became, which can "
                                "only be cancelled whole",
                                (*entry)->name, other->name);
    }
    return NULL;
}

static const char *cancel(Record *record, const Entries *entries)
{
    return ask(record, request_to("cancel"), entries, &(char *){NULL});
}

static const char *mend(Record *record)
{
    if (!map_get(&record->notes, "mark"))
        return NULL; /* the driver had submitted nothing */
    json_t *request = request_to("mend");
    json_put(request, "releases", json_boolean(record->phase == PHASE_SUBMITTED));
    json_put(request, "urgencies", parsed(map_get(&record->notes, "urgencies")));
    return ask(record, request, &record->entries, &(char *){NULL});
}

static const char *show_log(Record *record, const Entry *entry, bool follows)
{
    json_t *request = request_to("show-log");
    json_put(request, "follows", json_boolean(follows));
    json_put(request, "files", parsed(note_on(record, "files", entry->name)));
    return ask(record, request, &(Entries){(Entry *[]){(Entry *)entry}, 1, 1}, &(char *){NULL});
}

/* A job in the batch that a reservation became has no id of its own, and can wait for none. */
static bool is_at_hand(Record *record)
{
    EACH (entry, record->entries)
        if (note_on(record, "batch", (*entry)->id))
            return false;
    char *answer = NULL;
    return !ask(record, request_to("is-at-hand"), &record->entries, &answer) && answer && *answer;
}

const Tracker flux_job_tracker = {look, cancel, mend, show_log, is_at_hand, refuse_to_cancel};
