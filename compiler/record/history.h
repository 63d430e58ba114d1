/* The records of one file in one directory: finding, making and pruning them, and what has become of their
 * jobs. */
#ifndef JSL_RECORD_HISTORY_H
#define JSL_RECORD_HISTORY_H

#include "compiler/record/record.h"

/* NULL for a system that this release does not know. */
typedef const Tracker *TrackerFinder(const char *system);

/* What is read is kept, so a fresh view takes a new one. */
typedef struct {
    Arena *arena;
    TrackerFinder *tracker_of;
    const char *folder;           /* NULL if there is no state folder */
    const char *file, *directory; /* absolute; NULL if it was not opened by them */
    VECTOR(Record *) records;     /* oldest first. Each has its header, or else a `fault` */
    Map troubles;                 /* by a sentence on what could not be read or asked: whether it was shown */
} History;

typedef VECTOR(History *) Histories;

/* ---- store.c ---- */

/* `file` is as the user gave it, from the current directory. */
History *history_open(Arena *arena, const char *file, TrackerFinder *tracker_of);
Histories all_histories(Arena *arena, TrackerFinder *tracker_of);
Record *history_record(const History *history, uint32_t number); /* or NULL */
/* Reads the rest of it. False, with a trouble, if it has a fault. */
bool history_read(History *history, Record *record);
void history_complain(History *history, const char *format, ...) PRINTF_LIKE(2);

/* Gives a descriptor to close, or -1 and errno. Unless it `waits`, that is EWOULDBLOCK if another has it. */
int history_lock(const History *history, bool waits);
/* Writes a record that has its system, defines and entries. Returns why it could not, or NULL. */
const char *history_add(const History *history, Record *record);

/* ---- read.c: these need only a record's header ---- */

/* The record as it is now on disk, or NULL. */
Record *record_reread(Arena *arena, const Record *record);
bool author_lives(const Record *record);
/* Or withdrawn, or damaged: no submission is under way that could be waited for or mended. */
bool has_been_released(Record *record);

/* ---- prune.c ---- */

void history_prune(History *history, int64_t now);

/* ---- look.c ---- */

/* Sets `now` of each entry and `origin`, with a few questions to each system. False if the record has a
 * fault. */
bool history_look(History *history, Record *record);
/* Finishes or undoes the work of a driver that died. False, with a trouble, if the system would not. */
bool history_mend(History *history, Record *record);
bool is_cut_short(const History *history, const Record *record);

/* What a wait has come to, given the `now` of the record's entries. `known` spares going through a sweep
 * again. */
Verdict wait_verdict(const Record *record, RecordedWait wait, Map *known);
Verdict report_verdict(DependencyKind kind, Report report);
/* The job of that name, or the members of that sweep. */
Entries record_find(const Record *record, const char *name);

/* ---- cancel.c ---- */

/*
 * Cancels these active jobs, which are origins. What waits and now never could run goes first, or with
 * `takes_all_waiters` all that waits; those are added to the list. False, with a trouble, if the system would
 * not.
 */
bool history_cancel(History *history, Entries *chosen, bool takes_all_waiters);

#endif
