/* The record's part in `jsl run` and `jsl submit`, and the steps of a resume that touch the world. */
#include <stdlib.h>
#include <unistd.h>

#include "compiler/base/clock.h"
#include "compiler/cli/message.h"
#include "compiler/cli/records/records.h"
#include "compiler/record/digest.h"
#include "compiler/target/launcher/software.h"
#include "compiler/target/sbatch/option.h"

static const char *reservation_key(Arena *arena, const Job *reservation)
{
    return arena_printf(arena, "%s %.0f %.0f", reservation->id, reservation->window->start.seconds,
                        reservation->duration.seconds);
}

static const char *option_essence(Arena *arena, const Option *option)
{
    static const char *names[] = {"--time",        "--time-min", "--mem",       "--mem-per-cpu",
                                  "--mem-per-gpu", "--qos",      "--partition", "--account"};
    if (!same_text(option->target, "slurm"))
        return option->text;
    Text rest = {0};
    SlurmOptions given = slurm_read_options(arena, sbatch_options, option->text);
    EACH (each, given)
        if (!strings_contain(&(Strings){names, LENGTH_OF(names), 0}, each->name))
            text_printf(&rest, "%s=%s\n", each->name, each->value ? each->value : "");
    return rest.length ? text_finish(&rest, arena) : NULL;
}

static void start_afresh(Recording *recording, Arena *arena, const Shipment *shipment)
{
    const Arguments *arguments = recording->arguments;
    Record *record = recording->record = NEW(arena, Record);
    *record = (Record){.arena = arena,
                       .system = recording->target->name,
                       .defines = sorted_defines(arena, arguments),
                       .is_partial = flag_given(arguments, FLAG_JOB),
                       .lock = -1};
    ContainerUse use =
        recording->target->starts_containers ? container_use(recording->target_options) : CONTAINER_ALWAYS;
    record_add_jobs(record, &shipment->jobs, option_essence,
                    use == CONTAINER_ALWAYS  ? NULL
                    : use == CONTAINER_NEVER ? "on the host"
                                             : "if found");
    EACH (reservation, shipment->reservations)
        PUSH(arena, record->reservations, reservation_key(arena, *reservation));
    recording->history = open_history(arena, arguments);
}

/* ---- Resuming ---- */

static void unlock(Recording *recording)
{
    if (recording->lock >= 0)
        close(recording->lock);
    recording->lock = -1;
}

/* If the lock cannot be had at all, nor can a record, and recording_begin says so. */
static void lock(Recording *recording, const History *history)
{
    recording->lock = history_lock(history, true);
}

typedef enum {
    ROUND_DONE,
    ROUND_AGAIN,
    ROUND_WAIT_FOR_AUTHOR,
    ROUND_WAIT,
    ROUND_WAIT_FOR_SCHEDULER,
    ROUND_FAILED,
    ROUND_CANCELLED,
    ROUND_REFUSED
} Round;

/* A submission that is under way has to finish, and one that was cut short to be put right. */
static Round settle_submissions(History *history, const char **awaited)
{
    EACH (item, history->records) {
        Record *record = *item;
        if (record->fault || has_been_released(record) || !history_read(history, record))
            continue;
        if (record->has_author && record->phase < PHASE_RELEASED) {
            *awaited = "another jsl to finish submitting";
            return ROUND_WAIT_FOR_AUTHOR;
        }
        if (!is_cut_short(history, record))
            continue;
        bool releases = record->phase == PHASE_SUBMITTED;
        if (!history_mend(history, record))
            return ROUND_FAILED;
        show_line(releases ? "jsl: an earlier submission was cut short; its jobs are now released"
                           : "jsl: an earlier submission was cut short; what it left is now cancelled");
    }
    return ROUND_DONE;
}

/* They would lose their places in the queue for nothing, if their new copies were then refused. */
static Round cancel_outdated(Recording *recording, Resume *resume)
{
    Jobs jobs = {0};
    EACH (step, resume->steps)
        if (step->reason >= REASON_NEW)
            PUSH(resume->history->arena, jobs, step->job);
    if (!recording->is_checked && (recording->refusal = recording->check(recording, &jobs)) != STATUS_OK)
        return ROUND_REFUSED;
    recording->is_checked = true;
    if (!history_cancel(resume->history, &resume->outdated, true))
        return ROUND_FAILED;
    show_entries("cancelled what was queued and is now out of date", &resume->outdated,
                 resume->record->is_partial ? "; those outside `--job` need another resume" : "");
    return ROUND_AGAIN;
}

/* `key` is an awaited_key. NULL if it is gone. */
static const Entry *look_up(History *history, const char *key)
{
    char *name;
    Record *record = history_record(history, (uint32_t)strtoul(key, &name, 10));
    return record && history_look(history, record) ? map_get(&record->by_name, name + 1) : NULL;
}

/* A resume that waits has no record yet, so this is how `jsl cancel` reaches it. */
static bool is_blocker_cancelled(const Recording *recording, History *history)
{
    EACH (blocker, recording->blockers.entries) {
        const Entry *entry = look_up(history, blocker->key);
        if (entry && entry->is_doomed)
            return true;
    }
    return false;
}

static Round plan_round(Recording *recording, Resume *resume, const char **awaited)
{
    Arena *arena = resume->history->arena, *lasting = recording->arguments->arena;
    bool is_dry = flag_given(recording->arguments, FLAG_DRY_RUN);
    Round round = is_dry ? ROUND_DONE : settle_submissions(resume->history, awaited);
    if (round != ROUND_DONE)
        return round;
    if (is_blocker_cancelled(recording, resume->history))
        return ROUND_CANCELLED;
    if (!resume_plan(resume))
        return ROUND_FAILED;
    if (is_dry)
        return ROUND_DONE;
    if (resume->outdated.count)
        return cancel_outdated(recording, resume);
    Entries active = {0};
    EACH (step, resume->steps) {
        if (step->reason != REASON_ACTIVE)
            continue;
        PUSH(arena, active, step->earlier);
        if (!map_get(&recording->awaited, awaited_key(arena, step->earlier)))
            map_put(lasting, &recording->awaited, awaited_key(lasting, step->earlier), recording);
    }
    recording->leaves_active = active.count > 0;
    /* `jsl run` returns only when all has ended. */
    const Entries *blockers = recording->target == &run_target && active.count ? &active : &resume->blockers;
    if (!blockers->count)
        return ROUND_DONE;
    EACH (blocker, *blockers)
        if (!(*blocker)->is_doomed && !map_get(&recording->blockers, awaited_key(arena, *blocker)))
            map_put(lasting, &recording->blockers, awaited_key(lasting, *blocker), recording);
    Text words = {0};
    text_add(&words, "what is still queued or running: ");
    text_add_entries(&words, blockers);
    *awaited = text_finish(&words, arena);
    return same_text(blockers->items[0]->record->system, run_target.name) ? ROUND_WAIT
                                                                          : ROUND_WAIT_FOR_SCHEDULER;
}

static bool was_reserved(const Resume *resume, const Job *reservation)
{
    History *history = resume->history;
    EACH (record, history->records)
        if (!(*record)->fault && same_text((*record)->system, resume->record->system) &&
            strings_contain(&(*record)->reservations, reservation_key(history->arena, reservation)) &&
            has_been_released(*record) && (*record)->phase == PHASE_RELEASED)
            return true;
    return false;
}

static void drop_made_reservations(const Recording *recording, const Resume *resume, Shipment *shipment)
{
    Arena *arena = recording->arguments->arena;
    Jobs left = {0};
    bool is_real =
        recording->target->handlings[FEATURE_RESERVATION].is_done; /* else it is a batch of its jobs */
    EACH (reservation, shipment->reservations) {
        bool is_made = is_real && was_reserved(resume, *reservation), is_used = false;
        EACH (job, shipment->jobs) {
            is_used |= (*job)->reservation == *reservation;
            if (is_made && (*job)->reservation == *reservation)
                (*job)->reservation = NULL;
        }
        if (is_made)
            show_line(arena_printf(arena, "jsl: skipping the reservation %s, which has been made",
                                   (*reservation)->id));
        else if (is_real || is_used)
            PUSH(arena, left, *reservation);
    }
    shipment->reservations = left;
}

static void free_arena(void *arena)
{
    arena_free(arena);
}

static Status resume_shipment(Recording *recording, Shipment *shipment)
{
    const Arguments *arguments = recording->arguments;
    Arena *arena = NEW(arguments->arena, Arena);
    arena_defer(arguments->arena, free_arena, arena);
    double started = clock_seconds();
    Round told = ROUND_DONE;
    for (;; arena_free(arena)) {
        if (!flag_given(arguments, FLAG_DRY_RUN))
            lock(recording, open_history(arena, arguments));
        start_afresh(recording, arena, shipment);
        Resume resume = {.history = recording->history,
                         .record = recording->record,
                         .jobs = &shipment->jobs,
                         .awaited = &recording->awaited,
                         .can_name_ids = recording->target->handlings[FEATURE_OUTSIDE_JOB].is_done};
        const char *awaited = NULL;
        Round round = plan_round(recording, &resume, &awaited);
        if (round == ROUND_DONE || round == ROUND_FAILED)
            show_troubles(recording->history);
        if (round == ROUND_FAILED)
            return trouble(
                "cannot tell which jobs are still queued or running, so nothing is resumed; without "
                "`--resume`, all would run");
        if (round == ROUND_CANCELLED)
            show_line("jsl: what this resume waited for was cancelled, so nothing is resumed");
        if (round == ROUND_CANCELLED || round == ROUND_REFUSED)
            return round == ROUND_REFUSED ? recording->refusal : STATUS_BAD_INPUT;
        if (round == ROUND_DONE) {
            show_resume(&resume);
            EACH (step, resume.steps)
                recording->has_failure |=
                    step->reason == REASON_AWAITED && step->entry->now.state != JOB_SKIPPED;
            shipment->jobs = resume_apply(&resume);
            drop_made_reservations(recording, &resume, shipment);
            return STATUS_OK;
        }
        unlock(recording);
        if (round == ROUND_AGAIN)
            continue;
        if (round != told)
            show_line(arena_printf(arena, "jsl: waiting for %s", awaited));
        told = round;
        pause_since(started, round == ROUND_WAIT_FOR_SCHEDULER);
    }
}

/* ---- The whole ---- */

/* Two copies of a job would write the same files, and the older might end last. */
static void start_beside_others(Recording *recording, const Shipment *shipment)
{
    start_afresh(recording, recording->arguments->arena, shipment);
    Arena scratch = {0};
    History *history = open_history(&scratch, recording->arguments);
    Record *last = history->records.count ? history->records.items[history->records.count - 1] : NULL;
    Entries active = {0};
    if (last && same_text(last->system, recording->target->name) &&
        same_strings(&last->defines, &recording->record->defines) && history_look(history, last))
        EACH (entry, last->entries)
            if (state_is_active((*entry)->now.state) && !(*entry)->origin->is_doomed &&
                map_get(&recording->record->by_name, (*entry)->name))
                PUSH(&scratch, active, *entry);
    show_entries("warning: still queued or running from before", &active,
                 "; `--resume` would not start them twice");
    arena_free(&scratch);
}

Status recording_prepare(Recording *recording, Shipment *shipment)
{
    const Arguments *arguments = recording->arguments;
    recording->lock = -1;
    bool is_dry = flag_given(arguments, FLAG_DRY_RUN);
    Status status = STATUS_OK;
    if (flag_given(arguments, FLAG_RESUME))
        status = resume_shipment(recording, shipment);
    else if (!is_dry)
        start_beside_others(recording, shipment);
    if (is_dry)
        recording->record = NULL;
    return status;
}

void recording_begin(Recording *recording, const Shipment *shipment)
{
    Record *record = recording->record;
    if (!record)
        return;
    if (!shipment->jobs.count && !shipment->reservations.count)
        record->phase = PHASE_RELEASED;
    const char *failure = history_add(recording->history, record);
    unlock(recording);
    if (failure) {
        recording->record = NULL;
        show_line(arena_printf(
            record->arena,
            "jsl: warning: %s; the jobs run, but `jsl status` and `--resume` will not know them", failure));
        return;
    }
    Arena scratch = {0};
    history_prune(open_history(&scratch, recording->arguments), record->time);
    arena_free(&scratch);
}

/* Returns how many are still active. */
static uint32_t look_at_awaited(Recording *recording, History *history)
{
    uint32_t active = 0;
    EACH (awaited, recording->awaited.entries) {
        const Entry *entry = awaited->value ? look_up(history, awaited->key) : NULL;
        if (entry && (state_is_active(entry->now.state) || entry->is_unanswered)) {
            active++;
            continue;
        }
        recording->has_failure |=
            awaited->value &&
            (!entry || (entry->now.state != JOB_SUCCEEDED && entry->now.state != JOB_SKIPPED));
        awaited->value = NULL;
    }
    return active;
}

Status recording_await_kept(Recording *recording)
{
    enum { MOST_FAILED_LOOKS = 10 };
    double started = clock_seconds();
    for (int failures = 0; recording->leaves_active;) {
        Arena arena = {0};
        History *history = open_history(&arena, recording->arguments);
        recording->leaves_active = look_at_awaited(recording, history) > 0;
        failures = history->troubles.entries.count ? failures + 1 : 0;
        bool gives_up = failures == MOST_FAILED_LOOKS && show_troubles(history);
        arena_free(&arena);
        if (gives_up)
            return trouble("no longer waiting; the jobs go on");
        if (recording->leaves_active)
            pause_since(started, true);
    }
    return recording->has_failure ? STATUS_BAD_INPUT : STATUS_OK;
}

void recording_sum_up(const Recording *recording)
{
    enum { MOST_NAMED = 10 };
    Arena *arena = recording->arguments->arena;
    History *history = open_history(arena, recording->arguments);
    Record *record = recording->record ? history_record(history, recording->record->number) : NULL;
    if (!record || !history_look(history, record))
        return;
    Text line = {0};
    uint32_t failures = 0;
    EACH (entry, record->entries) {
        if ((*entry)->now.state != JOB_FAILED || failures++ >= MOST_NAMED)
            continue;
        text_add(&line, "jsl: ");
        text_add_entry(&line, *entry);
        text_add_char(&line, ' ');
        text_add_details(&line, *entry, recording->arguments->files.items[0]);
        show_line(text_finish(&line, arena));
    }
    text_add(&line, "jsl: ");
    text_add_counts(&line, &record->entries);
    text_add(&line, failures > MOST_NAMED ? "; `jsl status` names all that failed" : "");
    show_line(text_finish(&line, arena));
}
