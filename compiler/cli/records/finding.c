/* From a command line to the record that it means. */
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "compiler/base/clock.h"
#include "compiler/cli/message.h"
#include "compiler/cli/records/records.h"
#include "compiler/target/catalog/catalog.h"

const Tracker *tracker_of_system(const char *system)
{
    const Target *target = target_named(system);
    return target ? target->tracker : NULL;
}

History *open_history(Arena *arena, const Arguments *arguments)
{
    return history_open(arena, arguments->files.items[0], tracker_of_system);
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

Strings sorted_defines(Arena *arena, const Arguments *arguments)
{
    Strings defines = {0};
    EACH (define, arguments->defines->values.entries)
        PUSH(arena, defines, arena_printf(arena, "%s=%s", define->key, (const char *)define->value));
    if (defines.count)
        qsort(defines.items, defines.count, sizeof *defines.items, compare_texts);
    return defines;
}

bool show_troubles(History *history)
{
    EACH (each, history->troubles.entries) {
        bool *is_shown = each->value;
        if (!*is_shown)
            trouble("%s", each->key);
        *is_shown = true;
    }
    return history->troubles.entries.count > 0;
}

/* The one before `later`, or the latest for NULL. One that cannot be read might be the one that is meant. */
static Record *record_before(const History *history, const Arguments *arguments, const Record *later)
{
    Strings defines = sorted_defines(history->arena, arguments);
    for (uint32_t i = history->records.count; i-- > 0;) {
        Record *record = history->records.items[i];
        bool has_all = !later || record->number < later->number;
        EACH (define, defines)
            has_all &= record->fault || strings_contain(&record->defines, *define);
        if (has_all)
            return record;
    }
    return NULL;
}

static Record *latest_unseen(History *history, const Arguments *arguments)
{
    Record *record = record_before(history, arguments, NULL);
    if (!record)
        trouble("there is no record that %s was run or submitted from this folder%s; `jsl status` lists the "
                "recent ones",
                arguments->files.items[0], history->records.count ? " with those `-D`" : "");
    return record;
}

Record *latest_record(History *history, const Arguments *arguments)
{
    Record *record = latest_unseen(history, arguments);
    if (!record || history_look(history, record))
        return record;
    show_troubles(history);
    return NULL;
}

Entries find_recorded(History *history, const Arguments *arguments, const char *name)
{
    Nearest nearest = {.word = name};
    bool is_of_sweep = false;
    Record *record = latest_unseen(history, arguments);
    if (!record)
        return (Entries){0};
    for (; record; record = record->is_partial ? record_before(history, arguments, record) : NULL) {
        if (!history_read(history, record)) {
            show_troubles(history);
            return (Entries){0};
        }
        Entries found = record_find(record, name);
        if (found.count && history_look(history, record))
            return found;
        EACH (entry, record->entries) {
            nearest_offer(&nearest, (*entry)->sweep ? (*entry)->sweep : (*entry)->name);
            nearest_offer(&nearest, (*entry)->name);
            const char *sweep = (*entry)->sweep, *dot = strrchr(name, '.');
            is_of_sweep |= sweep && dot && starts_with(name, sweep) && name + strlen(sweep) == dot;
        }
    }
    /* The nearest name to `trim.S07` is `trim.0`, which is another sample. */
    wrong_call(arguments->command, is_of_sweep ? NULL : nearest.best,
               "the latest run of %s has no job `%s`%s", arguments->files.items[0], name,
               strchr(name, '/') ? "; the jobs in a batch go by the batch's name"
               : is_of_sweep     ? "; `jsl status --json` lists the sweep's jobs with their values"
                                 : "");
    return (Entries){0};
}

void pause_since(double started, bool asks_scheduler)
{
    double share = (clock_seconds() - started) / 4;
    double seconds = asks_scheduler ? fmin(fmax(share, 1), 30) : fmin(fmax(share, 0.05), 1);
    nanosleep(&(struct timespec){(time_t)seconds, (long)(fmod(seconds, 1) * 1e9)}, NULL);
}
