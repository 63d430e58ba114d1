/* Which records go. docs/guide/status.md tells users the same. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "compiler/base/disk.h"
#include "compiler/record/files.h"
#include "compiler/record/history.h"

enum { DAY = 24 * 3600, KEPT_SECONDS = 90 * DAY, KEPT_RECORDS = 20, MOST_RECORDS = 200 };

static bool is_older(const char *path, int64_t time)
{
    struct stat status;
    return stat(path, &status) != 0 || status.st_mtime < time;
}

/* As far as the record itself shows, which asks no system. */
static bool has_ended(const History *history, Record *record)
{
    if (is_cut_short(history, record))
        return false;
    EACH (item, record->entries) {
        const Entry *entry = *item;
        if ((entry->id || entry->parts.count) && !state_is_final(entry->told.state) &&
            entry->witnessed.state != JOB_SUCCEEDED && record->phase != PHASE_WITHDRAWN)
            return false;
    }
    return true;
}

/* The jobs of the records from `from` on, which are read only as far back as need be. */
typedef struct {
    Map identities;
    uint32_t from;
} Later;

/* Whether it has the latest run of none of its jobs. */
static bool is_superseded(History *history, uint32_t at, Later *later)
{
    EACH (entry, history->records.items[at]->entries) {
        while (!map_get(&later->identities, (*entry)->identity)) {
            if (later->from == at + 1 || !history_read(history, history->records.items[--later->from]))
                return false;
            EACH (other, history->records.items[later->from]->entries)
                map_put(history->arena, &later->identities, (*other)->identity, *other);
        }
    }
    return true;
}

typedef enum {
    STAYS,
    GOES,
    GOES_IF_OLDEST /* or an earlier result of one of its jobs would be the latest */
} Fate;

static Fate fate_of(History *history, uint32_t at, Later *later, int64_t now)
{
    Record *record = history->records.items[at];
    uint32_t newer = history->records.count - 1 - at;
    bool is_old = record->time < now - KEPT_SECONDS;
    if (!(is_old || newer >= KEPT_RECORDS) || !history_read(history, record) || record->has_author ||
        !(is_old || has_ended(history, record)))
        return STAYS;
    return is_superseded(history, at, later) ? GOES
           : is_old || newer >= MOST_RECORDS ? GOES_IF_OLDEST
                                             : STAYS;
}

/* It is first moved aside, so that a kill leaves no half of it. */
static bool remove_record(const History *history, const Record *record)
{
    const char *aside =
        arena_printf(history->arena, "%s/" DRAFT_PREFIX "%u", history->folder, record->number);
    if (rename(record->folder, aside) != 0)
        return false;
    remove_folder(aside);
    return true;
}

static void prune_records(History *history, int64_t now)
{
    Arena *arena = history->arena;
    Map needed = {0};
    Later later = {.from = history->records.count};
    Fate *fates = arena_alloc(arena, history->records.count * sizeof *fates);
    /* What a record that cannot be read keeps is not known, so all before it stay. */
    for (uint32_t i = history->records.count; i-- > 0 && !history->records.items[i]->fault;) {
        Record *record = history->records.items[i];
        if (!map_get(&needed, arena_printf(arena, "%u", record->number)))
            fates[i] = fate_of(history, i, &later, now);
        if (fates[i] == STAYS)
            EACH (number, record->kepts)
                map_put(arena, &needed, arena_printf(arena, "%u", *number), record);
    }
    bool is_oldest = true;
    for (uint32_t i = 0; i < history->records.count; i++)
        is_oldest &= (fates[i] == GOES || (fates[i] == GOES_IF_OLDEST && is_oldest)) &&
                     remove_record(history, history->records.items[i]);
    Strings drafts = list_folder(arena, history->folder, DRAFT_PREFIX);
    EACH (name, drafts) {
        const char *draft = arena_printf(arena, "%s/%s", history->folder, *name);
        if (is_older(draft, now - DAY))
            remove_folder(draft);
    }
}

/* Under its lock, lest a resume be about to keep one of the records. */
static void prune_unless_busy(History *history, int64_t now)
{
    bool is_idle = is_older(history->folder, now - DAY);
    int lock = history_lock(history, false);
    if (lock < 0)
        return;
    uint32_t count = history->records.count, last = count ? history->records.items[count - 1]->number : 0;
    if (access(arena_printf(history->arena, "%s/%u", history->folder, last + 1), F_OK) != 0)
        prune_records(history, now);
    if (is_idle && !count && unlink(arena_printf(history->arena, "%s/" LOCK_FILE, history->folder)) == 0)
        rmdir(history->folder);
    close(lock);
}

void history_prune(History *history, int64_t now)
{
    prune_unless_busy(history, now);
    const char *stamp = arena_printf(history->arena, "%s/../../pruned", history->folder);
    int stamped =
        is_older(stamp, now - DAY) ? open(stamp, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600) : -1;
    if (stamped < 0)
        return;
    close(stamped);
    Histories all = all_histories(history->arena, history->tracker_of);
    EACH (other, all)
        prune_unless_busy(*other, now);
}
