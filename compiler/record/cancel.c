/* Schedulers take a cancellation for a failure, so what waits for one has to be cancelled first. */
#include "compiler/record/files.h"
#include "compiler/record/history.h"

static bool waits_for_any(const Record *record, RecordedWait wait, Map *known)
{
    Entries *taken = map_get(known, wait.name);
    if (!taken) {
        map_put(record->arena, known, wait.name, taken = NEW(record->arena, Entries));
        Entries awaited = record_find(record, wait.name);
        EACH (entry, awaited)
            if ((*entry)->origin->is_chosen)
                PUSH(record->arena, *taken, *entry);
    }
    return taken->count > 0;
}

static void choose_waiters(Record *record, Entries *chosen, bool takes_all)
{
    Map verdicts = {0}, taken = {0};
    EACH (item, record->entries) {
        Entry *entry = *item;
        entry->now = entry->origin->now;
        if (entry->kept_number || entry->now.state != JOB_PENDING || entry->now.attempt)
            continue;
        EACH (wait, entry->waits)
            entry->follows_doom |= waits_for_any(record, *wait, &taken) &&
                                   (takes_all || wait_verdict(record, *wait, &verdicts) == VERDICT_NEVER);
        if (entry->follows_doom) {
            entry->is_chosen = true;
            entry->now.state = JOB_SKIPPED;
            PUSH(record->arena, *chosen, entry);
        }
    }
}

static bool cancel_chosen(History *history, Record *record)
{
    Entries submitted = {0};
    Text lines = {0};
    for (uint32_t i = record->entries.count; i-- > 0;) {
        Entry *entry = record->entries.items[i];
        if (!entry->is_chosen)
            continue;
        entry->is_doomed = true;
        text_add_doom(&lines, entry);
        if (entry->id || entry->parts.count)
            PUSH(record->arena, submitted, entry);
    }
    int error = lines.length ? add_lines(record, CANCEL_PREFIX, &lines) : 0;
    text_free(&lines);
    const Tracker *tracker = history->tracker_of(record->system);
    const char *failure = submitted.count && tracker->cancel ? tracker->cancel(record, &submitted) : NULL;
    if (error)
        history_complain(history, "cannot write to the record %s: %s", record->folder, strerror(error));
    if (failure)
        history_complain(history, "%s", failure);
    return !failure && !error;
}

bool history_cancel(History *history, Entries *chosen, bool takes_all_waiters)
{
    uint32_t oldest = UINT32_MAX;
    EACH (entry, *chosen)
        oldest = (*entry)->record->number < oldest ? (*entry)->record->number : oldest;
    VECTOR(Record *) records = {0};
    EACH (record, history->records)
        if ((*record)->number >= oldest && history_look(history, *record))
            PUSH(history->arena, records, *record);
    EACH (entry, *chosen) {
        (*entry)->is_chosen = true;
        (*entry)->now.state = JOB_CANCELLED;
    }
    EACH (record, records)
        choose_waiters(*record, chosen, takes_all_waiters);
    EACH (record, records) {
        const Tracker *tracker = history->tracker_of((*record)->system);
        const char *refusal = tracker->refuse_to_cancel ? tracker->refuse_to_cancel(*record) : NULL;
        if (refusal) {
            history_complain(history, "%s", refusal);
            return false;
        }
    }
    /* After a failure the earlier ones stay, or their ends would start what could not be cancelled. */
    for (uint32_t i = records.count; i-- > 0;)
        if (!cancel_chosen(history, records.items[i]))
            return false;
    return true;
}
