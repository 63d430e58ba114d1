/* Records and resumes, in words. */
#include "compiler/base/timestamp.h"
#include "compiler/cli/message.h"
#include "compiler/cli/records/records.h"

enum { MOST_NAMES = 8, MOST_MEMBERS = 3 };

void text_add_entry(Text *text, const Entry *entry)
{
    text_add(text, entry->name);
    if (entry->values && *entry->values)
        text_printf(text, " (%s)", entry->values);
}

void text_add_entries(Text *text, const Entries *entries)
{
    Arena scratch = {0};
    Map groups = {0};
    EACH (entry, *entries) {
        Entries *group = map_get_or_add(&scratch, &groups, (*entry)->sweep ? (*entry)->sweep : (*entry)->name,
                                        sizeof *group);
        PUSH(&scratch, *group, *entry);
    }
    for (uint32_t i = 0; i < groups.entries.count && i < MOST_NAMES; i++) {
        const Entries *group = groups.entries.items[i].value;
        const Entry *first = group->items[0];
        const Entries *sweep = first->sweep ? map_get(&first->record->sweeps, first->sweep) : NULL;
        text_add(text, i ? ", " : "");
        if (sweep && group->count > 1 && (group->count > MOST_MEMBERS || group->count == sweep->count)) {
            text_printf(text, group->count < sweep->count ? "%s (%u of %u)" : "%s (all %u)", first->sweep,
                        group->count, sweep->count);
            continue;
        }
        EACH (entry, *group) {
            text_add(text, entry == group->items ? "" : ", ");
            text_add_entry(text, *entry);
        }
    }
    text_add(text, groups.entries.count > MOST_NAMES ? ", ..." : "");
    arena_free(&scratch);
}

void text_add_state(Text *text, const Entry *entry)
{
    Report report = entry->now;
    text_add(text, job_state_names[report.state]);
    if (report.cause && report.state != JOB_SUCCEEDED)
        text_printf(text, ": %s", report.cause);
    else if (report.state == JOB_FAILED && report.signal)
        text_printf(text, ": signal %d (%s)", report.signal, strsignal(report.signal));
    else if (report.state == JOB_FAILED && report.exit_status)
        text_printf(text, ": exit status %d", report.exit_status);
    uint32_t retries = entry->origin ? entry->origin->retries : entry->retries;
    if (report.attempt > 1 && report.attempt <= retries + 1)
        text_printf(text, ", attempt %u of %u", report.attempt, retries + 1);
}

void text_add_details(Text *text, const Entry *entry, const char *file)
{
    const Entry *origin = entry->origin;
    JobState state = entry->now.state;
    text_add_state(text, entry);
    if (origin->id && !same_text(origin->record->system, run_target.name))
        text_printf(text, "; id %s", origin->id);
    if (state != JOB_FAILED && (state != JOB_UNKNOWN || !entry->now.attempt))
        return;
    if (origin->log || origin->errors)
        text_printf(text, "; log %s", origin->errors ? origin->errors : origin->log);
    else if (tracker_of_system(origin->record->system)->show_log)
        text_printf(text, "; log by `jsl logs %s %s`", file, entry->name);
}

void text_add_counts(Text *text, const Entries *entries)
{
    static const JobState order[] = {JOB_SUCCEEDED, JOB_FAILED,  JOB_RUNNING, JOB_PENDING,
                                     JOB_CANCELLED, JOB_SKIPPED, JOB_UNKNOWN};
    uint32_t counts[JOB_STATES] = {0}, shown = 0;
    EACH (entry, *entries)
        counts[(*entry)->now.state]++;
    for (size_t i = 0; i < LENGTH_OF(order); i++)
        if (counts[order[i]])
            text_printf(text, "%s%u %s", shown++ ? ", " : "", counts[order[i]], job_state_names[order[i]]);
    text_add(text, shown ? "" : "no jobs");
}

void text_add_occasion(Text *text, const Record *record)
{
    if (same_text(record->system, run_target.name))
        text_printf(text, "run on %s at ", record->host);
    else
        text_printf(text, "submitted to %s at ", record->system);
    text_add_timestamp(text, record->time);
    text_add(text, record->is_partial ? " with --job" : record->defines.count ? " with" : "");
    EACH (define, record->defines)
        text_printf(text, " -D %.60s%s", *define, strlen(*define) > 60 ? "..." : "");
}

void show_entries(const char *before, const Entries *entries, const char *after)
{
    if (!entries->count)
        return;
    Text line = {0};
    text_printf(&line, "jsl: %s: ", before);
    text_add_entries(&line, entries);
    text_add(&line, after);
    show_line(line.data);
    text_free(&line);
}

static bool has_name_in_path(const Job *job)
{
    return (job->output.text && strstr(job->output.text, "{{name}}")) ||
           (job->error.text && strstr(job->error.text, "{{name}}"));
}

static void warn_of_overwriting(const Resume *resume)
{
    Arena *arena = resume->history->arena;
    Map writers = {0};
    Entries overwritten = {0};
    EACH (step, resume->steps)
        if (step->reason >= REASON_NEW && has_name_in_path(step->job) && !step->job->name.text)
            map_put(arena, &writers, step->entry->name, step);
    EACH (step, resume->steps)
        if (step->entry->kept_number && map_get(&writers, step->entry->kept_name))
            PUSH(arena, overwritten, step->entry);
    show_entries("warning: another job now has the old number, and so the `{{name}}` files, of", &overwritten,
                 "; name such files by the sweep's values");
}

void show_resume(const Resume *resume)
{
    /* The verb, and the reason for one job and for several. */
    static const char *const words[REASONS][3] = {
        [REASON_SUCCEEDED] = {"skipping", "has succeeded", "have succeeded"},
        [REASON_NEEDLESS] = {"skipping", "waits for what will not happen", "wait for what will not happen"},
        [REASON_ACTIVE] = {"keeping", "is still queued or running", "are still queued or running"},
        [REASON_AWAITED] = {"skipping", "has just ended without success", "have just ended without success"},
        [REASON_NEW] = {"running", "is new", "are new"},
        [REASON_CHANGED] = {"running", "has changed", "have changed"},
        [REASON_FAILED] = {"running", "failed", "failed"},
        [REASON_UNKNOWN] = {"running", "is not known to have succeeded", "are not known to have succeeded"},
        [REASON_UNFINISHED] = {"running", "was cancelled or skipped", "were cancelled or skipped"},
        [REASON_STALE] = {"running", "comes after a job that is run again",
                          "come after a job that is run again"},
    };
    Arena *arena = resume->history->arena;
    if (!resume->latest) {
        show_line(resume->history->records.count
                      ? "jsl: none of these jobs has run before, so every job runs"
                      : "jsl: there is nothing to resume from this folder, so every job runs");
        return;
    }
    Text line = {0};
    text_add(&line, "jsl: resuming what was ");
    text_add_occasion(&line, resume->latest);
    show_line(text_finish(&line, arena));
    Entries groups[REASONS] = {{0}};
    EACH (step, resume->steps)
        PUSH(arena, groups[step->reason], step->entry);
    bool runs_any = false;
    for (Reason reason = 0; reason < REASONS; reason++) {
        uint32_t count = groups[reason].count;
        if (!count)
            continue;
        runs_any |= reason >= REASON_NEW;
        text_printf(&line, "jsl: %s %u that %s: ", words[reason][0], count, words[reason][count > 1 ? 2 : 1]);
        text_add_entries(&line, &groups[reason]);
        show_line(text_finish(&line, arena));
    }
    show_entries("would cancel what is queued and now out of date", &resume->outdated, "");
    show_entries("going on as submitted, and before any new copy", &resume->lingering,
                 "; `jsl cancel` would end that");
    warn_of_overwriting(resume);
    if (!runs_any)
        show_line("jsl: there is nothing to run");
}
