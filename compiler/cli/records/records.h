/* What the commands that write or read records share. */
#ifndef JSL_CLI_RECORDS_H
#define JSL_CLI_RECORDS_H

#include "compiler/cli/command.h"
#include "compiler/record/resume.h"
#include "compiler/target/target.h"

/* ---- finding.c ---- */

TrackerFinder tracker_of_system;
History *open_history(Arena *arena, const Arguments *arguments);
/* NAME=VALUE for each -D that counts, sorted. */
Strings sorted_defines(Arena *arena, const Arguments *arguments);
/* The latest, or with -D the latest that has those values, looked at. NULL after a complaint. */
Record *latest_record(History *history, const Arguments *arguments);
/* The entries that a job's or a sweep's name means, in the latest record that has it. None after a complaint.
 */
Entries find_recorded(History *history, const Arguments *arguments, const char *name);
/* Shows each once. Returns whether there were any. */
bool show_troubles(History *history);
/* Sleeps between two looks: the longer it has been, the longer. A record with an author is cheap to read. */
void pause_since(double started, bool asks_scheduler);

/* ---- wording.c ---- */

/* `align.2 (sample = "c")` */
void text_add_entry(Text *text, const Entry *entry);
/* `prepare, align (4 of 5), merge`, cut short if there are many. They are in their record's order. */
void text_add_entries(Text *text, const Entries *entries);
/* `failed: exit status 3, in attempt 2 of 3` */
void text_add_state(Text *text, const Entry *entry);
/* The same, with its id and, after a failure, its log. `file` is the program's. */
void text_add_details(Text *text, const Entry *entry, const char *file);
/* `4 succeeded, 1 failed` */
void text_add_counts(Text *text, const Entries *entries);
/* `run here at TIME` or `submitted to slurm at TIME`, with its -D. */
void text_add_occasion(Text *text, const Record *record);
/* A line that names them, unless there are none. */
void show_entries(const char *before, const Entries *entries, const char *after);
/* Says what is skipped and what runs, and why. */
void show_resume(const Resume *resume);

/* ---- recording.c ---- */

/* One `jsl run` or `jsl submit` on its way to a record. Set the first four. */
typedef struct Recording {
    const Arguments *arguments;
    const Target *target;
    /* Whether the system could take these jobs. A resume asks before it cancels anything. */
    Status (*check)(const struct Recording *recording, const Jobs *jobs);
    void *context;
    const TargetOptions *target_options;

    bool is_checked;
    Status refusal;
    History *history;
    Record *record;   /* NULL in a dry run, or once it could not be written */
    int lock;         /* the history's, while a resume holds it; else -1 */
    Map awaited;      /* by awaited_key: what was active when the resume began */
    bool has_failure; /* among those */
    Map blockers;     /* likewise: what jsl itself has waited for */
    bool leaves_active;
} Recording;

/* With --resume, cuts the shipment down to what must run, after saying so and perhaps waiting. */
Status recording_prepare(Recording *recording, Shipment *shipment);
/* Writes the record, or warns that it cannot. */
void recording_begin(Recording *recording, const Shipment *shipment);
/* Waits for the jobs that a resume found active. STATUS_BAD_INPUT if one of them did not succeed. */
Status recording_await_kept(Recording *recording);
/* After a wait: names the failures, and sums up. */
void recording_sum_up(const Recording *recording);

#endif
