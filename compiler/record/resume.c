#include "compiler/record/resume.h"

enum { MOST_NAMED_IDS = 100000 }; /* in all; beyond that, jsl does the waiting */

/* What a resume does with the job or the sweep that a dependency names. */
typedef struct {
    Jobs running;
    Entries active;
    uint32_t newest; /* the number of the latest record in which any of them ran */
} Awaited;

typedef struct {
    Resume *resume;
    Arena *arena;
    Map steps, awaited, verdicts; /* by name */
    Map at_hand;                  /* by a record's folder */
    uint32_t named_ids;
} Planner;

/* ---- Finding each job's latest run ---- */

/* A later copy that was skipped, or had other values, may hide one that is still active. */
static bool may_hide_another(const Step *step)
{
    const Entry *earlier = step->earlier;
    return !earlier ||
           !(state_is_active(earlier->now.state) ||
             (earlier->now.state == JOB_SUCCEEDED && same_text(earlier->digest, step->entry->digest)));
}

/* For a copy that the program no longer wants. A run with other values may be meant to go on. */
static void retire(Resume *resume, Entry *copy, bool whatever_values)
{
    if (!state_is_active(copy->now.state) || copy->is_doomed || copy->is_retired)
        return;
    copy->is_retired = true;
    bool is_cancelled = copy->now.state == JOB_PENDING &&
                        (whatever_values || same_strings(&copy->record->defines, &resume->record->defines));
    Entries *those = is_cancelled ? &resume->outdated : &resume->lingering;
    PUSH(resume->history->arena, *those, copy);
}

static bool draw_on(Resume *resume, Record *record, const Map *by_identity, bool is_covered)
{
    EACH (item, record->entries) {
        Step *step = map_get(by_identity, (*item)->identity);
        if (!step && !is_covered && !resume->record->is_partial && history_look(resume->history, record))
            retire(resume, (*item)->origin, false);
        if (!step || !may_hide_another(step))
            continue;
        history_look(resume->history, record);
        Entry *origin = (*item)->origin;
        if (origin->is_unanswered && !(is_covered && step->earlier))
            return false;
        if (!step->earlier || state_is_active(origin->now.state) ||
            (!same_text(step->earlier->digest, step->entry->digest) &&
             map_get(resume->awaited, awaited_key(record->arena, origin))))
            step->earlier = origin;
        resume->latest = resume->latest ? resume->latest : record;
    }
    return true;
}

/* A row that was edited and then restored is back, but its files are those that the edited one wrote. */
static void mark_superseded(Resume *resume, const Record *record, const Map *by_identity)
{
    Map with_strangers = {0};
    EACH (entry, record->entries)
        if ((*entry)->sweep && !(*entry)->kept_number && !map_get(by_identity, (*entry)->identity))
            map_put(resume->history->arena, &with_strangers, (*entry)->sweep, *entry);
    EACH (step, resume->steps)
        step->is_superseded |=
            !step->earlier && step->entry->sweep && map_get(&with_strangers, step->entry->sweep);
}

static bool needs_more(const Resume *resume)
{
    EACH (step, resume->steps)
        if (may_hide_another(step))
            return true;
    return false;
}

/* A record that cannot be read, or whose system does not answer, matters only if no whole run has come since.
 */
static bool find_earlier(Resume *resume)
{
    History *history = resume->history;
    Map by_identity = {0};
    EACH (step, resume->steps)
        map_put(history->arena, &by_identity, step->entry->identity, step);
    bool is_covered = false;
    for (uint32_t i = history->records.count; i-- > 0 && (!is_covered || needs_more(resume));) {
        Record *record = history->records.items[i];
        if (history_read(history, record) ? !draw_on(resume, record, &by_identity, is_covered) : !is_covered)
            return false;
        bool is_whole = !record->fault && !record->is_partial;
        if (is_whole && !resume->record->is_partial)
            mark_superseded(resume, record, &by_identity);
        is_covered |= is_whole;
    }
    return true;
}

/* ---- Deciding ---- */

static const Awaited *awaited_by(Planner *planner, const char *name)
{
    Awaited *awaited = map_get(&planner->awaited, name);
    if (awaited)
        return awaited;
    map_put(planner->arena, &planner->awaited, name, awaited = NEW(planner->arena, Awaited));
    Entries entries = record_find(planner->resume->record, name);
    EACH (entry, entries) {
        const Step *step = map_get(&planner->steps, (*entry)->name);
        uint32_t number = (*entry)->kept_number ? (*entry)->kept_number : UINT32_MAX;
        awaited->newest = number > awaited->newest ? number : awaited->newest;
        if (step->reason >= REASON_NEW)
            PUSH(planner->arena, awaited->running, step->job);
        else if (step->reason == REASON_ACTIVE)
            PUSH(planner->arena, awaited->active, step->earlier);
    }
    return awaited;
}

static Reason reason_of_earlier(const Planner *planner, const Entry *earlier)
{
    JobState state = earlier->now.state;
    if (state == JOB_SUCCEEDED || (state_is_active(state) && !earlier->is_doomed))
        return state == JOB_SUCCEEDED ? REASON_SUCCEEDED : REASON_ACTIVE;
    /* The jobs of a run that was killed seem active until its last process has gone. */
    bool has_had_its_turn = state != JOB_UNKNOWN && (earlier->id || state_is_final(earlier->told.state));
    if (has_had_its_turn && map_get(planner->resume->awaited, awaited_key(planner->arena, earlier)))
        return REASON_AWAITED;
    return state == JOB_FAILED ? REASON_FAILED : state == JOB_UNKNOWN ? REASON_UNKNOWN : REASON_UNFINISHED;
}

static void decide(Planner *planner, Step *step)
{
    Entry *entry = step->entry, *earlier = step->earlier;
    bool is_stale = false, is_needless = false;
    EACH (wait, entry->waits) {
        is_stale |= earlier && awaited_by(planner, wait->name)->newest > earlier->record->number;
        is_needless |= wait_verdict(entry->record, *wait, &planner->verdicts) == VERDICT_NEVER;
    }
    Reason reason = earlier ? reason_of_earlier(planner, earlier) : REASON_NEW;
    bool is_queued = earlier && earlier->now.state == JOB_PENDING && !earlier->is_doomed;
    bool is_same = earlier && same_text(earlier->digest, entry->digest);
    bool asks_otherwise = is_queued && is_same && !earlier->now.attempt && earlier->request &&
                          !same_text(earlier->request, entry->request);
    if (earlier && (!is_same || asks_otherwise || (step->is_superseded && reason == REASON_SUCCEEDED)))
        reason = REASON_CHANGED;
    else if (is_stale && reason != REASON_FAILED)
        reason = REASON_STALE;
    step->reason = reason >= REASON_NEW && is_needless ? REASON_NEEDLESS : reason;
    bool stays_skipped = reason == REASON_UNFINISHED && is_needless && earlier->now.state == JOB_SKIPPED;
    if (earlier && (reason < REASON_NEW || stays_skipped)) {
        entry->kept_number = earlier->record->number;
        entry->kept_name = earlier->name;
        entry->now = earlier->now;
        return;
    }
    entry->told.state = is_needless ? JOB_SKIPPED : JOB_UNKNOWN;
    entry->now.state = is_needless ? JOB_SKIPPED : JOB_PENDING;
    if (earlier)
        retire(planner->resume, earlier, asks_otherwise);
}

/* ---- Waiting for what is left out ---- */

/* `flux` and `flux-jsl` are one system. */
static bool is_same_system(const Record *one, const Record *other)
{
    return starts_with(one->system, other->system) || starts_with(other->system, one->system);
}

static bool is_at_hand(Planner *planner, Record *record)
{
    const Resume *resume = planner->resume;
    const Tracker *tracker = resume->history->tracker_of(record->system);
    bool *known = map_get(&planner->at_hand, record->folder);
    if (!known) {
        map_put(planner->arena, &planner->at_hand, record->folder, known = NEW(planner->arena, bool));
        *known = resume->can_name_ids && is_same_system(record, resume->record) && tracker->is_at_hand &&
                 tracker->is_at_hand(record);
    }
    return *known;
}

/* Schedulers count a skipped job as failed and as started, so by an id only the other two kinds are exact. */
static void wait_for_active(Planner *planner, Step *step, DependencyKind kind, Entry *active)
{
    if (report_verdict(kind, active->now) == VERDICT_MET)
        return;
    if ((kind == AFTER_OK || kind == AFTER_ANY) && active->id && !active->cluster &&
        is_at_hand(planner, active->record) && planner->named_ids++ < MOST_NAMED_IDS) {
        PUSH(planner->arena, step->dependencies,
             dependency_from(dependency_rules[kind].scheme, active->id, step->job->span));
    } else if (!active->is_blocker) {
        active->is_blocker = true;
        PUSH(planner->arena, planner->resume->blockers, active);
    }
}

static void rewrite_dependencies(Planner *planner, Step *step)
{
    const Job *job = step->job;
    EACH (dependency, job->dependencies) {
        if (!dependency->jobs.count) {
            PUSH(planner->arena, step->dependencies, *dependency);
            continue;
        }
        const Awaited *awaited = awaited_by(planner, dependency->value);
        if (awaited->running.count)
            PUSH(planner->arena, step->dependencies,
                 dependency_on(dependency->kind, awaited->running, dependency->span));
        EACH (active, awaited->active)
            wait_for_active(planner, step, dependency->kind, *active);
    }
    /* Two copies of a job would write the same files. */
    if (step->earlier && state_is_active(step->earlier->now.state))
        wait_for_active(planner, step, AFTER_ANY, step->earlier);
    /* Each submission keeps to the limit only by itself. */
    const Awaited *sweep = job->sweep && job->limit.jobs ? awaited_by(planner, job->sweep->name) : NULL;
    if (sweep && sweep->active.count + sweep->running.count > job->limit.jobs)
        EACH (active, sweep->active)
            wait_for_active(planner, step, AFTER_ANY, *active);
}

bool resume_plan(Resume *resume)
{
    Planner planner = {.resume = resume, .arena = resume->history->arena};
    for (uint32_t i = 0; i < resume->jobs->count; i++)
        PUSH(planner.arena, resume->steps,
             (Step){.job = resume->jobs->items[i], .entry = resume->record->entries.items[i]});
    if (!find_earlier(resume))
        return false;
    EACH (step, resume->steps) {
        map_put(planner.arena, &planner.steps, step->entry->name, step);
        decide(&planner, step);
    }
    EACH (step, resume->steps)
        if (step->reason >= REASON_NEW)
            rewrite_dependencies(&planner, step);
    return true;
}

Jobs resume_apply(const Resume *resume)
{
    Record *record = resume->record;
    Jobs jobs = {0};
    EACH (step, resume->steps) {
        uint32_t number = step->entry->kept_number;
        bool is_listed = !number;
        EACH (kept, record->kepts)
            is_listed |= *kept == number;
        if (!is_listed)
            PUSH(record->arena, record->kepts, number);
        if (step->reason < REASON_NEW)
            continue;
        step->job->dependencies.items = step->dependencies.items;
        step->job->dependencies.count = step->job->dependencies.capacity = step->dependencies.count;
        PUSH(record->arena, jobs, step->job);
    }
    return jobs;
}
