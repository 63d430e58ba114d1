/* What has become of each job: what was told, else what the system says, else what the job said of itself. */
#include "compiler/record/files.h"
#include "compiler/record/history.h"

/* ---- Dependencies ---- */

Entries record_find(const Record *record, const char *name)
{
    Entry *entry = map_get(&record->by_name, name);
    if (entry)
        return (Entries){arena_copy(record->arena, &entry, sizeof(Entry *)), 1, 1};
    const Entries *members = map_get(&record->sweeps, name);
    return members ? *members : (Entries){0};
}

Verdict report_verdict(DependencyKind kind, Report report)
{
    static const JobOutcome outcomes[JOB_STATES] = {[JOB_RUNNING] = OUTCOME_RUNNING,
                                                    [JOB_SUCCEEDED] = OUTCOME_SUCCEEDED,
                                                    [JOB_FAILED] = OUTCOME_FAILED,
                                                    [JOB_CANCELLED] = OUTCOME_CANCELLED,
                                                    [JOB_SKIPPED] = OUTCOME_SKIPPED};
    if (report.attempt && dependency_verdict(kind, OUTCOME_RUNNING) == VERDICT_MET)
        return VERDICT_MET;
    return report.state < JOB_RUNNING ? VERDICT_PENDING : dependency_verdict(kind, outcomes[report.state]);
}

Verdict wait_verdict(const Record *record, RecordedWait wait, Map *known)
{
    Verdict **verdicts =
        map_get_or_add(record->arena, known, wait.name, DEPENDENCY_KINDS * sizeof(Verdict *));
    if (!verdicts[wait.kind]) {
        Verdict *worst = verdicts[wait.kind] = NEW(record->arena, Verdict);
        Entries awaited = record_find(record, wait.name);
        EACH (entry, awaited) {
            Verdict verdict = report_verdict(wait.kind, (*entry)->now);
            *worst = verdict > *worst ? verdict : *worst;
        }
    }
    return *verdicts[wait.kind];
}

/* ---- Looking ---- */

static Report without_system(const Entry *entry)
{
    Report report = entry->witnessed;
    if (entry->is_unanswered && report.state != JOB_SUCCEEDED)
        return (Report){.cause = "its system cannot be asked"};
    if (entry->is_doomed && report.state != JOB_SUCCEEDED)
        return (Report){.state = JOB_CANCELLED, .attempt = report.attempt};
    if (state_is_final(report.state))
        return report;
    report.attempt = report.attempt > entry->told.attempt ? report.attempt : entry->told.attempt;
    return (Report){.attempt = report.attempt,
                    .cause = report.attempt ? "it started, and its end was not seen"
                                            : "its system has forgotten it"};
}

static void ask_system(History *history, Record *record)
{
    Entries open = {0};
    EACH (item, record->entries) {
        Entry *entry = *item;
        bool has_id = entry->id || entry->parts.count;
        if (entry->kept_number)
            continue;
        entry->origin = entry;
        if (state_is_final(entry->told.state))
            entry->now = entry->told;
        else if (record->phase == PHASE_WITHDRAWN || (!has_id && !record->has_author))
            entry->now = (Report){.state = JOB_CANCELLED, .cause = "it was never started"};
        else if (!has_id)
            entry->now = (Report){.state = JOB_PENDING};
        else
            PUSH(record->arena, open, entry);
    }
    const char *failure = open.count ? history->tracker_of(record->system)->look(record, &open) : NULL;
    if (failure)
        history_complain(history, "%s", failure);
    EACH (item, open) {
        Entry *entry = *item;
        if (entry->now.state == JOB_UNKNOWN) {
            entry->is_unanswered = failure != NULL;
            entry->now = without_system(entry);
            entry->is_unanswered &= entry->now.state == JOB_UNKNOWN;
        }
    }
}

/* A scheduler skips a job by cancelling it, and one that never started has no word of its own. */
static bool may_be_skipped(const Entry *entry)
{
    bool is_open = !state_is_final(entry->told.state) && (entry->id || entry->parts.count);
    return !entry->kept_number && entry->waits.count && !entry->now.attempt && !entry->is_unanswered &&
           (entry->now.state == JOB_CANCELLED || entry->now.state == JOB_UNKNOWN) &&
           (entry->is_doomed ? entry->follows_doom : is_open && entry->record->phase != PHASE_WITHDRAWN);
}

static void link_kept(History *history, Record *record);

static void find_skipped(History *history, Record *record)
{
    Map known = {0};
    EACH (entry, record->entries) {
        if (!may_be_skipped(*entry))
            continue;
        link_kept(history, record);
        EACH (wait, (*entry)->waits)
            if (wait_verdict(record, *wait, &known) == VERDICT_NEVER)
                (*entry)->now = (Report){.state = JOB_SKIPPED};
    }
}

/* The system will forget. If this cannot be written, the next look only has to ask again. */
static void save_endings(const Record *record)
{
    Text lines = {0};
    EACH (item, record->entries) {
        const Entry *entry = *item;
        if (!entry->kept_number && (entry->id || entry->parts.count) && state_is_final(entry->now.state) &&
            !state_is_final(entry->told.state))
            text_add_report(&lines, entry->name, entry->now, NULL, entry->log, entry->errors);
    }
    if (lines.length)
        add_lines(record, SEEN_PREFIX, &lines);
    text_free(&lines);
}

static bool look_at_own(History *history, Record *record)
{
    if (!history_read(history, record))
        return false;
    if (!record->is_seen) {
        record->is_seen = true;
        ask_system(history, record);
        find_skipped(history, record);
        save_endings(record);
    }
    return true;
}

static void link_kept(History *history, Record *record)
{
    if (record->is_linked)
        return;
    record->is_linked = true;
    EACH (item, record->entries) {
        Entry *entry = *item;
        if (!entry->kept_number)
            continue;
        Record *earlier = history_record(history, entry->kept_number);
        bool is_there = earlier && (earlier->is_seen ||
                                    (!(earlier->is_read && earlier->fault) && look_at_own(history, earlier)));
        Entry *origin = is_there ? map_get(&earlier->by_name, entry->kept_name) : NULL;
        bool is_same = origin && !origin->kept_number && same_text(origin->identity, entry->identity);
        entry->origin = is_same ? origin : entry;
        entry->now = is_same ? origin->now : (Report){.cause = "the record of its run is gone or damaged"};
        entry->is_unanswered = earlier && earlier->fault;
    }
}

bool history_look(History *history, Record *record)
{
    if (!look_at_own(history, record))
        return false;
    link_kept(history, record);
    return true;
}

/* ---- After a kill ---- */

bool is_cut_short(const History *history, const Record *record)
{
    return !record->has_author && record->phase < PHASE_RELEASED && history->tracker_of(record->system)->mend;
}

bool history_mend(History *history, Record *record)
{
    /* The reservations of those names are then a later submission's. */
    EACH (later, history->records)
        if ((*later)->number > record->number && (*later)->reservations.count && has_been_released(*later) &&
            (*later)->phase == PHASE_RELEASED && map_get(&record->notes, "reservations"))
            map_put(record->arena, &record->notes, "reservations", "");
    /* A driver notes its mark before it submits anything. */
    const char *failure =
        record->notes.entries.count ? history->tracker_of(record->system)->mend(record) : NULL;
    if (failure) {
        history_complain(history, "%s", failure);
        return false;
    }
    Text line = {0};
    record->phase = record->phase == PHASE_SUBMITTED ? PHASE_RELEASED : PHASE_WITHDRAWN;
    text_add_phase(&line, record->phase);
    add_lines(record, SEEN_PREFIX, &line);
    text_free(&line);
    return true;
}
