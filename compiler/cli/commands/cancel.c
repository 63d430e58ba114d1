/* jsl cancel: ends a program's jobs, or a reservation on the live scheduler. */
#include <unistd.h>

#include "compiler/base/clock.h"
#include "compiler/cli/message.h"
#include "compiler/cli/records/records.h"
#include "compiler/site/live.h"

#define AUTHOR_PATIENCE 30.0 /* seconds for a run, or a driver that holds jobs back, to act */

static Status cancel_reservation(const Arguments *arguments)
{
    const char *name = flag_value(arguments, FLAG_RESERVATION);
    ClusterError error;
    if (!live_unreserve(live_scheduler(arguments->arena), name, &error))
        return trouble("%s", error.message);
    show_line(arena_printf(arguments->arena, "jsl: cancelled the reservation %s", name));
    return STATUS_OK;
}

/* Its jobs have no ids until then. */
static void await_submissions(const Arguments *arguments)
{
    double started = clock_seconds();
    for (int round = 0;; round++) {
        Arena arena = {0};
        History *history = open_history(&arena, arguments);
        bool is_submitting = false;
        EACH (record, history->records)
            is_submitting |= !(*record)->fault && author_lives(*record) && !has_been_released(*record);
        arena_free(&arena);
        if (!is_submitting)
            return;
        if (round == 0)
            show_line("jsl: waiting for another jsl to finish submitting");
        pause_since(started, false);
    }
}

typedef struct {
    History *history;
    Entries chosen;
    Map is_chosen;
    bool is_unsure; /* some job may be active, and could not be seen */
} Choice;

static void choose(Choice *choice, const Entries *entries)
{
    Arena *arena = choice->history->arena;
    EACH (entry, *entries) {
        Entry *origin = (*entry)->origin;
        choice->is_unsure |= origin->is_unanswered;
        if (!state_is_active(origin->now.state) || map_get(&choice->is_chosen, awaited_key(arena, origin)))
            continue;
        map_put(arena, &choice->is_chosen, awaited_key(arena, origin), origin);
        PUSH(arena, choice->chosen, origin);
    }
}

/* Nothing of such a submission has started, so it goes whole, with what its driver had no time to note. */
static void withdraw_if_unsubmitted(Choice *choice, Record *record)
{
    if (!history_read(choice->history, record) || !is_cut_short(choice->history, record) ||
        record->phase != PHASE_BEGUN)
        return;
    if (history_mend(choice->history, record))
        show_line("jsl: a submission was cut short; what it left is now cancelled");
    else
        choice->is_unsure = true;
}

static void tell_of_other(const Record *record, const Choice *choice)
{
    uint32_t active = 0;
    EACH (entry, record->entries)
        active += !(*entry)->kept_number && state_is_active((*entry)->now.state) &&
                  !map_get(&choice->is_chosen, awaited_key(record->arena, *entry));
    if (!active)
        return;
    Text line = {0};
    text_printf(&line, "jsl: %u %s on of what was ", active, active > 1 ? "jobs go" : "job goes");
    text_add_occasion(&line, record);
    text_add(&line,
             record->defines.count ? "; give those `-D` to cancel that" : "; cancel again to end that");
    show_line(text_finish(&line, record->arena));
}

static bool has_active(const Record *record)
{
    EACH (entry, record->entries)
        if (state_is_active((*entry)->now.state) || (*entry)->origin->is_unanswered)
            return true;
    return false;
}

/* The latest, and all with the same -D. Those with others may be meant to run beside it. */
static bool choose_program(Choice *choice, const Arguments *arguments)
{
    History *history = choice->history;
    EACH (record, history->records)
        if (!(*record)->fault && !has_been_released(*record))
            withdraw_if_unsubmitted(choice, *record);
    const Record *latest = latest_record(history, arguments);
    if (!latest)
        return false;
    /* No -D can name a run that had none. */
    bool takes_plain = !flag_given(arguments, FLAG_DEFINE) && !has_active(latest);
    EACH (record, history->records)
        if (history_look(history, *record) && (same_strings(&(*record)->defines, &latest->defines) ||
                                               (takes_plain && !(*record)->defines.count)))
            choose(choice, &(*record)->entries);
    EACH (record, history->records)
        if (!(*record)->fault)
            tell_of_other(*record, choice);
    return true;
}

/* A job that has changed, or was submitted twice, may be active in an earlier record too. */
static void choose_other_copies(Choice *choice, const Entries *entries)
{
    History *history = choice->history;
    const Record *latest = entries->items[0]->record;
    Map named = {0};
    Entries copies = {0};
    EACH (entry, *entries)
        map_put(history->arena, &named, (*entry)->identity, *entry);
    EACH (record, history->records)
        if (same_strings(&(*record)->defines, &latest->defines) && history_look(history, *record))
            EACH (entry, (*record)->entries)
                if (map_get(&named, (*entry)->identity) && state_is_active((*entry)->now.state))
                    PUSH(history->arena, copies, *entry);
    choose(choice, &copies);
}

static bool choose_jobs(Choice *choice, const Arguments *arguments)
{
    EACH (name, arguments->values[FLAG_JOB]) {
        Entries entries = find_recorded(choice->history, arguments, *name);
        if (!entries.count)
            return false;
        choose(choice, &entries);
        choose_other_copies(choice, &entries);
    }
    return true;
}

/* A scheduler has answered by now. An author acts when it sees the request. */
static bool await_authors(const Arguments *arguments, const Entries *chosen)
{
    double started = clock_seconds();
    for (;;) {
        Arena arena = {0};
        History *history = open_history(&arena, arguments);
        bool is_active = false;
        EACH (item, *chosen) {
            const Entry *was = *item;
            if ((was->id || was->parts.count) && tracker_of_system(was->record->system)->cancel)
                continue;
            Record *record = history_record(history, was->record->number);
            const Entry *entry =
                record && history_read(history, record) ? map_get(&record->by_name, was->name) : NULL;
            is_active |= entry && record->has_author && !state_is_final(entry->told.state);
        }
        arena_free(&arena);
        if (!is_active || clock_seconds() - started > AUTHOR_PATIENCE)
            return !is_active;
        pause_since(started, false);
    }
}

static void show_cancelled(Arena *arena, const Entries *chosen, bool follows)
{
    Entries those = {0};
    EACH (entry, *chosen)
        if ((*entry)->follows_doom == follows)
            PUSH(arena, those, *entry);
    show_entries(
        arena_printf(arena, follows ? "skipped %u that can no longer run" : "cancelled %u", those.count),
        &those, "");
}

static Status cancel_jobs(const Arguments *arguments)
{
    /* Held to our end, so that no resume decides meanwhile. */
    const History *history = open_history(arguments->arena, arguments);
    if (history->records.count)
        history_lock(history, true);
    await_submissions(arguments);
    Choice choice = {.history = open_history(arguments->arena, arguments)};
    if (!(flag_given(arguments, FLAG_JOB) ? choose_jobs : choose_program)(&choice, arguments))
        return STATUS_TROUBLE;
    bool is_done = !choice.chosen.count || history_cancel(choice.history, &choice.chosen, false);
    show_troubles(choice.history);
    if (is_done && !await_authors(arguments, &choice.chosen))
        return trouble("the jsl that runs these jobs has been asked to cancel them, and has not yet done so");
    if (is_done) {
        show_cancelled(arguments->arena, &choice.chosen, false);
        show_cancelled(arguments->arena, &choice.chosen, true);
    }
    if (!is_done || choice.is_unsure)
        return trouble("some jobs may still be queued or running");
    if (!choice.chosen.count)
        show_line("jsl: nothing is queued or running, so nothing was cancelled");
    return STATUS_OK;
}

static Status run_cancel(const Arguments *arguments)
{
    bool is_reservation = flag_given(arguments, FLAG_RESERVATION);
    bool names_jobs =
        arguments->files.count || flag_given(arguments, FLAG_JOB) || flag_given(arguments, FLAG_DEFINE);
    if (is_reservation ? names_jobs : arguments->files.count != 1)
        return wrong_call(
            arguments->command, NULL,
            "give one file, with `--job NAME` for some of its jobs, or else `--reservation NAME`");
    const char *file = is_reservation ? "" : arguments->files.items[0];
    if (*file && !file[strspn(file, "0123456789_")] && access(file, F_OK) != 0)
        return wrong_call(arguments->command, NULL,
                          "give the file that was submitted; a job's id is for the scheduler's own `scancel` "
                          "or `flux cancel`");
    return is_reservation ? cancel_reservation(arguments) : cancel_jobs(arguments);
}

const Command cancel_command = {
    .name = "cancel",
    .summary = "cancel a program's jobs, starting no handler; or end a reservation",
    .operands = "[FILE]",
    .flags =
        (const FlagUse[]){
            {FLAG_JOB, "only this job or sweep; may be repeated"},
            {FLAG_DEFINE, "the latest run that had this value; may be repeated"},
            {FLAG_RESERVATION, "end this reservation on the Flux or Slurm that you are on"},
            {FLAG_HELP, NULL},
        },
    .examples = "  jsl cancel pipeline.jsl\n"
                "  jsl cancel pipeline.jsl --job align.2\n"
                "  jsl cancel --reservation maintenance\n",
    .run = run_cancel,
};
