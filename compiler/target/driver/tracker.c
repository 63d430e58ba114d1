#include "compiler/target/driver/tracker.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "compiler/site/call.h"

extern const char driver_shared[], driver_tracker[];

enum { CALLS_AT_ONCE = 8 };

const char *ordered_functions(Arena *arena, const OrderedSystem *system)
{
    return arena_printf(arena, "%s%s%s%s\n", driver_shared, system->script, system->kind ? "KIND=" : "",
                        system->kind ? system->kind : "");
}

static const char *const *command_of(Arena *arena, const OrderedSystem *system, const char *function,
                                     const char *const *arguments, uint32_t count)
{
    Strings words = {0};
    PUSH(arena, words, "/bin/bash");
    PUSH(arena, words, "-c");
    PUSH(arena, words, arena_printf(arena, "%s%s", ordered_functions(arena, system), driver_tracker));
    PUSH(arena, words, "jsl");
    PUSH(arena, words, function);
    for (uint32_t i = 0; i < count; i++)
        PUSH(arena, words, arguments[i]);
    PUSH(arena, words, NULL);
    return words.items;
}

static void add_lines(Arena *arena, Strings *lines, const char *text)
{
    char *rest = arena_strdup(arena, text);
    for (const char *line; (line = strsep(&rest, "\n"));)
        if (*line)
            PUSH(arena, *lines, line);
}

/* Gives a function the arguments, `most` at a time, and adds what it prints to `lines`. Returns the fault. */
static const char *call_on(Arena *arena, const OrderedSystem *system, const char *function, Strings arguments,
                           uint32_t most, Strings *lines)
{
    const char *fault = NULL;
    for (uint32_t done = 0; done < arguments.count;) {
        Call calls[CALLS_AT_ONCE];
        size_t count = 0;
        for (; count < CALLS_AT_ONCE && done < arguments.count; count++) {
            uint32_t taken = arguments.count - done < most ? arguments.count - done : most;
            calls[count] = (Call){.words = command_of(arena, system, function, arguments.items + done, taken),
                                  .name = system->tool};
            done += taken;
        }
        ClusterError error;
        if (!calls_run(arena, calls, count, &error))
            return arena_strdup(arena, error.message);
        for (size_t i = 0; i < count; i++) {
            if (call_succeeded(&calls[i], &error))
                add_lines(arena, lines, calls[i].output);
            else if (!fault)
                fault = arena_strdup(arena, error.message);
        }
    }
    return fault;
}

/* Elsewhere the jobs would seem forgotten, and a resume would run again what is still running. */
static const char *check_place(const OrderedSystem *system, Record *record)
{
    const char *noted = map_get(&record->notes, "place");
    if (!noted)
        return NULL;
    Strings lines = {0};
    const char *fault =
        call_on(record->arena, system, "system_place", (Strings){&(const char *){""}, 1, 1}, 1, &lines);
    const char *present = lines.count ? lines.items[0] : "";
    if (fault || same_text(present, noted))
        return fault;
    return arena_printf(record->arena, "the jobs went to %s, but `%s` now uses %s", noted, system->tool,
                        present);
}

/* Each entry under its id. A job that the driver had no time to write an id for has its handle as a part. */
static const char *find_ids(const OrderedSystem *system, Record *record, const Entries *entries, Map *by_id)
{
    Arena *arena = record->arena;
    const char *fault = check_place(system, record);
    if (fault)
        return fault;
    Map by_handle = {0};
    Strings handles = {0}, lines = {0};
    EACH (entry, *entries) {
        if ((*entry)->id) {
            map_put(arena, by_id, (*entry)->id, *entry);
        } else if ((*entry)->parts.count) {
            map_put(arena, &by_handle, (*entry)->parts.items[0], *entry);
            PUSH(arena, handles, (*entry)->parts.items[0]);
        }
    }
    fault = call_on(arena, system, "find_each", handles, 1, &lines);
    EACH (line, lines) {
        char *id = arena_strdup(arena, *line);
        const Entry *entry = map_get(&by_handle, strsep(&id, " "));
        if (entry && id)
            map_put(arena, by_id, id, entry);
    }
    return fault;
}

static JobState state_named(const char *name)
{
    for (JobState state = JOB_RUNNING; state < JOB_STATES; state++)
        if (same_text(job_state_names[state], name))
            return state;
    return same_text(name, "waiting") ? JOB_PENDING : JOB_UNKNOWN;
}

static void read_report(char *line, const Map *by_id)
{
    const char *id = strsep(&line, " ");
    Entry *entry = map_get(by_id, id);
    JobState state = state_named(strsep(&line, " "));
    const char *attempt = strsep(&line, " "), *exit_status = strsep(&line, " ");
    if (!entry || state == JOB_UNKNOWN || !line)
        return;
    entry->id = id;
    entry->now = (Report){.state = state,
                          .attempt = (uint32_t)strtoul(attempt, NULL, 10),
                          .exit_status = (int)strtol(exit_status, NULL, 10),
                          .cause = *line ? line : NULL};
}

const char *ordered_look(const OrderedSystem *system, Record *record, const Entries *entries)
{
    Arena *arena = record->arena;
    Map by_id = {0};
    Strings ids = {0}, lines = {0};
    const char *fault = find_ids(system, record, entries, &by_id);
    EACH (known, by_id.entries)
        PUSH(arena, ids, known->key);
    if (!fault)
        fault = call_on(arena, system, "system_look", ids, system->looks, &lines);
    EACH (line, lines)
        read_report(arena_strdup(arena, *line), &by_id);
    /* The driver is submitting it just now. */
    EACH (entry, *entries)
        if (!fault && !(*entry)->id && record->has_author)
            (*entry)->now = (Report){.state = JOB_PENDING};
    return fault;
}

/* A job that the system does not have even now is cancelled by the driver, which reads the mark afterwards.
 */
const char *ordered_cancel(const OrderedSystem *system, Record *record, const Entries *entries)
{
    Arena *arena = record->arena;
    Strings ids = {0};
    EACH (item, *entries) {
        Entry copy = **item;
        const char *fault =
            copy.id ? NULL : ordered_look(system, record, &(Entries){&(Entry *){&copy}, 1, 1});
        if (fault)
            return fault;
        if (copy.id)
            PUSH(arena, ids, copy.id);
    }
    return call_on(arena, system, "system_cancel", ids, system->cancels, &(Strings){0});
}

const char *ordered_show_log(const OrderedSystem *system, Record *record, const Entry *entry, bool follows)
{
    Map by_id = {0};
    const char *fault = find_ids(system, record, &(Entries){&(Entry *){(Entry *)entry}, 1, 1}, &by_id);
    if (fault || !by_id.entries.count)
        return fault ? fault : "the job has not been submitted";
    const char *const *words =
        command_of(record->arena, system, follows ? "follow_log" : "show_log", &by_id.entries.items->key, 1);
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        signal(SIGPIPE, SIG_DFL);
        execv(words[0], (char *const *)words);
        _exit(127);
    }
    int outcome;
    if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &outcome, 0)) < 0)
        return arena_printf(record->arena, "cannot run `%s`: %s", system->tool, strerror(errno));
    return outcome ? arena_printf(record->arena, "`%s` could not show the job's output", system->tool) : NULL;
}

bool ordered_is_at_hand(const OrderedSystem *system, Record *record)
{
    return !check_place(system, record);
}
