#include "compiler/target/slurm/tracker/tracker.h"

#include <stdlib.h>
#include <unistd.h>

#include "compiler/base/clock.h"
#include "compiler/target/slurm/tracker/queue.h"

enum { INDICES_OF_AN_ID = 50, SECONDS_TO_STOP = 90, PAUSE_MICROSECONDS = 500000 };

/* ---- Looking ---- */

/* Slurm calls a job only FAILED if one of its steps ran out of memory. */
static void add_cause(Entry *entry)
{
    const Report *witnessed = &entry->witnessed;
    if (entry->now.state == JOB_FAILED && !entry->now.cause && witnessed->attempt == entry->now.attempt &&
        same_text(witnessed->cause, CAUSE_MEMORY))
        entry->now = *witnessed;
}

static const char *look(Record *record, const Entries *entries)
{
    const char *first_failure = NULL;
    Queues queues = queues_of(record, entries);
    EACH (queue, queues) {
        const char *failure = queue_list(queue, false);
        first_failure = first_failure ? first_failure : failure;
        EACH (row, queue->rows)
            if (row->entry)
                row->entry->now = row->report;
        if (!failure)
            queue_ask_accounting(queue);
    }
    EACH (entry, *entries)
        add_cause(*entry);
    return first_failure;
}

/* ---- Naming many jobs ---- */

/* What one call of sbatch made, as far as it is still active. */
typedef struct {
    VECTOR(const Row *) chosen;
    bool has_others;
} Submission;

static Map submissions_of(const Queue *queue)
{
    Arena *arena = queue->record->arena;
    Map submissions = {0};
    EACH (row, queue->rows) {
        if (!state_is_active(row->report.state))
            continue;
        Submission *submission =
            map_get_or_add(arena, &submissions, submission_of(arena, row->id), sizeof *submission);
        if (row->is_chosen)
            PUSH(arena, submission->chosen, row);
        submission->has_others |= !row->is_chosen;
    }
    return submissions;
}

/* A whole array goes by its own id, and a part of one as in 12_[1,5]. */
static Strings chosen_ids(const Queue *queue)
{
    Arena *arena = queue->record->arena;
    Strings ids = {0};
    Map submissions = submissions_of(queue);
    EACH (item, submissions.entries) {
        const Submission *submission = item->value;
        if (!submission->has_others)
            PUSH(arena, ids, item->key);
        Text list = {0};
        for (uint32_t i = 0; submission->has_others && i < submission->chosen.count; i++) {
            text_printf(&list, ",%s", strchrnul(submission->chosen.items[i]->id, '_') + 1);
            if ((i + 1) % INDICES_OF_AN_ID == 0 || i + 1 == submission->chosen.count)
                PUSH(arena, ids, arena_printf(arena, "%s_[%s]", item->key, text_finish(&list, arena) + 1));
        }
    }
    return ids;
}

static const char *run_on_chosen(const Queue *queue, const char *command, const char *word)
{
    Strings ids = chosen_ids(queue);
    return queue_run(queue, (const char *const[]){command, word, NULL}, &ids);
}

/* ---- Keeping to a `limit` ---- */

/* Slurm spells them as in afterany:12_*(unfulfilled),afterok:13(unfulfilled). */
static Strings waits_of(Arena *arena, const Row *row)
{
    Strings waits = {0};
    for (char *rest = arena_strdup(arena, row->waits); rest;) {
        char *wait = strsep(&rest, ",");
        *strchrnul(wait, '(') = '\0';
        if (*wait)
            PUSH(arena, waits, wait);
    }
    return waits;
}

/* The job that had the turn before this one, if all of its submission is to be cancelled; else NULL. */
static const Row *lost_turn(Arena *arena, const Map *submissions, const Entry *entry, const char *wait)
{
    const Submission *before = starts_with(wait, "afterany:")
                                   ? map_get(submissions, submission_of(arena, strchr(wait, ':') + 1))
                                   : NULL;
    const Row *row = before && !before->has_others ? before->chosen.items[0] : NULL;
    return row && row->entry && same_text(row->entry->sweep, entry->sweep) ? row : NULL;
}

/* NULL if they stay as they are. */
static const char *waits_after_cancelling(Arena *arena, const Map *submissions, const Row *row,
                                          const Entry *entry)
{
    Strings waits = waits_of(arena, row);
    uint32_t own = waits.count;
    for (uint32_t i = 0; i < waits.count; i++) {
        const Row *before = lost_turn(arena, submissions, entry, waits.items[i]);
        Strings earlier = before ? waits_of(arena, before) : (Strings){0};
        EACH (wait, earlier)
            if (starts_with(*wait, "afterany:") && !strings_contain(&waits, *wait))
                PUSH(arena, waits, *wait);
    }
    if (waits.count == own)
        return NULL;
    Text text = {0};
    EACH (wait, waits)
        text_printf(&text, "%s%s", text.length ? "," : "Dependency=", *wait);
    return text_finish(&text, arena);
}

/* The jobs of a sweep take turns by afterany, so the one after a cancelled job takes on what that waited for.
 */
static const char *pass_turns_on(const Queue *queue)
{
    Record *record = queue->record;
    Map submissions = submissions_of(queue), entries = {0};
    EACH (entry, record->entries)
        if ((*entry)->sweep && (*entry)->id && same_text((*entry)->cluster, queue->cluster))
            map_put(record->arena, &entries, (*entry)->id, *entry);
    const char *failure = NULL;
    EACH (row, queue->rows) {
        const Entry *entry = map_get(&entries, row->id);
        if (failure || !entry || row->is_chosen || row->report.state != JOB_PENDING ||
            !strstr(row->waits, "afterany:"))
            continue;
        const char *waits = waits_after_cancelling(record->arena, &submissions, row, entry);
        const char *const words[] = {"scontrol", "update", arena_printf(record->arena, "JobId=%s", row->id),
                                     NULL};
        failure = queue_run(queue, words, &(Strings){&waits, waits != NULL, 0});
    }
    return failure;
}

/* ---- Cancelling ---- */

/* Once no job is spared, the gates go too. Returns how many of the chosen could still run. */
static uint32_t choose_doomed(Queue *queue, bool takes_all)
{
    Arena *arena = queue->record->arena;
    bool spares = false;
    EACH (row, queue->rows) {
        const char *key = queue->cluster ? arena_printf(arena, "%s/%s", queue->cluster, row->id) : row->id;
        spares |= !takes_all && !row->entry && state_is_active(row->report.state) &&
                  map_get(&queue->record->by_id, key);
    }
    uint32_t count = 0;
    EACH (row, queue->rows) {
        row->is_chosen = state_is_active(row->report.state) && (row->entry || !spares);
        /* Past its time limit a job cannot be cancelled, until it has requeued itself. */
        bool may_requeue = row->ran_out_of_time && row->entry && row->entry->retries;
        count += row->is_chosen && (!row->is_completing || may_requeue);
    }
    return count;
}

/* scancel keeps no order, so all are held first: a handler could start between two of its calls. */
static const char *cancel_on(Queue *queue, bool takes_all)
{
    const char *failure = queue_list(queue, !takes_all);
    choose_doomed(queue, takes_all);
    if (!failure && !takes_all)
        failure = run_on_chosen(queue, "scontrol", "uhold");
    if (!failure && !takes_all)
        failure = pass_turns_on(queue);
    for (double deadline = clock_seconds() + SECONDS_TO_STOP; !failure; usleep(PAUSE_MICROSECONDS)) {
        failure = run_on_chosen(queue, "scancel", "--quiet");
        failure = failure ? failure : queue_list(queue, false);
        uint32_t left = choose_doomed(queue, takes_all);
        if (!failure && left && clock_seconds() > deadline)
            failure = arena_printf(queue->record->arena, "Slurm has not cancelled %u of the jobs", left);
        if (failure || !left)
            break;
    }
    return failure;
}

static const char *cancel(Record *record, const Entries *entries)
{
    const char *first_failure = NULL;
    Queues queues = queues_of(record, entries);
    EACH (queue, queues) {
        const char *failure = cancel_on(queue, false);
        first_failure = first_failure ? first_failure : failure;
    }
    return first_failure;
}

/* ---- After a kill ---- */

static Strings noted(const Record *record, const char *key, const char *separator)
{
    Strings words = {0};
    const char *text = map_get(&record->notes, key);
    for (char *rest = text ? arena_strdup(record->arena, text) : NULL; rest;) {
        const char *word = strsep(&rest, separator);
        if (*word && !strings_contain(&words, word))
            PUSH(record->arena, words, word);
    }
    return words;
}

/* Those with `option slurm "--hold"` stay held. */
static uint32_t choose_held(Queue *queue)
{
    Arena *arena = queue->record->arena;
    Strings kept = noted(queue->record, "held", " ");
    uint32_t count = 0;
    EACH (row, queue->rows) {
        const char *key = arena_printf(arena, "%s/%s", queue->cluster ? queue->cluster : "-",
                                       submission_of(arena, row->id));
        row->is_chosen = row->is_held && row->report.state == JOB_PENDING && !strings_contain(&kept, key);
        count += row->is_chosen;
    }
    return count;
}

static const char *release_on(Queue *queue)
{
    const char *failure = queue_list(queue, false);
    if (failure || !choose_held(queue))
        return failure;
    failure = run_on_chosen(queue, "scontrol", "release");
    failure = failure ? failure : queue_list(queue, false);
    return failure || !choose_held(queue) ? failure : "Slurm would not release the jobs";
}

static const char *mend(Record *record)
{
    const char *failure = NULL;
    Strings clusters = noted(record, "clusters", ",");
    EACH (cluster, clusters) {
        Queue queue = {.record = record, .cluster = same_text(*cluster, "-") ? NULL : *cluster};
        failure = failure                        ? failure
                  : record->phase == PHASE_BEGUN ? cancel_on(&queue, true)
                                                 : release_on(&queue);
    }
    Strings reservations = noted(record, "reservations", " ");
    if (record->phase != PHASE_BEGUN || !reservations.count || failure || !is_own_cluster(record))
        return failure;
    EACH (name, reservations) {
        const char *word = arena_printf(record->arena, "ReservationName=%s", *name);
        failure = failure
                      ? failure
                      : queue_run(&(Queue){.record = record},
                                  (const char *const[]){"scontrol", "delete", NULL}, &(Strings){&word, 1, 0});
    }
    return failure;
}

static bool is_at_hand(Record *record)
{
    const char *for_sbatch = getenv("SBATCH_CLUSTERS"), *for_all = getenv("SLURM_CLUSTERS");
    return !(for_sbatch && *for_sbatch) && !(for_all && *for_all) && is_own_cluster(record);
}

const Tracker slurm_tracker = {.look = look, .cancel = cancel, .mend = mend, .is_at_hand = is_at_hand};
