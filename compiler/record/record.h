/*
 * The record of one `jsl run` or `jsl submit`: a folder of JSON lines, which docs/internals/records.md
 * describes. Each file has one writer, or writers on one host, since appending is not atomic across NFS's
 * clients.
 */
#ifndef JSL_RECORD_RECORD_H
#define JSL_RECORD_RECORD_H

#include "compiler/base/map.h"
#include "compiler/ir/dependency.h"

enum { RECORD_FORMAT = 1 };

typedef enum {
    JOB_UNKNOWN,
    JOB_PENDING,
    JOB_RUNNING,
    JOB_SUCCEEDED, /* this and those below are final */
    JOB_FAILED,
    JOB_CANCELLED,
    JOB_SKIPPED,
    JOB_STATES
} JobState;

extern const char *const job_state_names[JOB_STATES];

static inline bool state_is_final(JobState state)
{
    return state >= JOB_SUCCEEDED;
}

static inline bool state_is_active(JobState state)
{
    return state == JOB_PENDING || state == JOB_RUNNING;
}

/* The causes that are spelt alike on every system. */
#define CAUSE_TIME_LIMIT "time limit"
#define CAUSE_MEMORY "out of memory"
#define CAUSE_LOST_NODE "lost node"

/* What someone says of a job. Zeroed says nothing. */
typedef struct {
    JobState state;
    uint32_t attempt;        /* from 1; 0 if it has not started, or that is not known */
    int exit_status, signal; /* of a failure; 0 if there is none, or it is not known */
    const char *cause;       /* a few words, where those two do not say it all; or NULL */
} Report;

typedef struct Record Record;

/* `after KIND NAME`, where NAME is that of a job or of a sweep in the same record. */
typedef struct {
    DependencyKind kind;
    const char *name;
} RecordedWait;

/* One job of the program. The jobs that a batch holds have none. */
typedef struct Entry {
    Record *record;
    const char *name, *sweep, *values; /* the last two are NULL outside a sweep */
    const char *identity, *digest;     /* which job it is, whatever its number; and what it does */
    const char *request;               /* a hash of when and where it may run, or NULL */
    VECTOR(RecordedWait) waits;
    uint32_t retries;
    uint32_t kept_number; /* a resume did not run it, but kept a job of that record; else 0 */
    const char *kept_name;

    const char *id, *cluster;    /* NULL until it is submitted; the id is the one that others may wait for */
    Strings parts;               /* the ids of further jobs that stand for it, as its attempts do on Flux */
    const char *log, *errors;    /* files, absolute or from the record's `directory`; or NULL */
    Report told;                 /* by the author, or by the system when it was last asked */
    Report witnessed;            /* by the job itself; it counts once the system has forgotten */
    bool is_doomed;              /* `jsl cancel` has named it */
    bool follows_doom;           /* only because of a job that it waits for */
    bool is_chosen;              /* by the cancellation that is under way */
    bool is_blocker, is_retired; /* by the resume that is under way */

    struct Entry *origin; /* after a look: the entry that it kept, or else itself */
    Report now;           /* what a look came to */
    bool is_unanswered;   /* the system could not be asked, so it may be queued or running */
} Entry;

typedef VECTOR(Entry *) Entries;

/* How far the author got. Before PHASE_SUBMITTED no job can start; from then on each has its id. */
typedef enum { PHASE_BEGUN, PHASE_SUBMITTED, PHASE_RELEASED, PHASE_WITHDRAWN } Phase;

struct Record {
    Arena *arena;
    const char *folder; /* its own, absolute */
    uint32_t number;    /* among the records of its file and directory, from 1 */
    const char *system; /* a target's name */
    const char *file, *directory, *host;
    Strings defines;      /* NAME=VALUE, sorted */
    Strings reservations; /* that it makes: the name, start and duration of each */
    int64_t time;
    bool is_partial;        /* it was made with --job */
    VECTOR(uint32_t) kepts; /* the records whose jobs it kept */
    Entries entries;        /* each after those that it waits for */
    Map by_name, by_id;     /* of Entry */
    Map sweeps;             /* of Entries */
    Map notes;              /* text that the driver left for its tracker, by key */
    Phase phase;
    bool has_author; /* the run, or the driver, was still going when this was read */
    int lock;        /* held by its author, and by the processes that inherit it; else -1 */

    /* For the reader: */
    uint32_t job_count;
    const char *fault;   /* why it cannot be used: "is damaged ..." */
    const char *blemish; /* what was passed over */
    Map files_read;
    Entries doomed;
    bool is_read, is_seen, is_linked;
};

/*
 * What a system does for `jsl status`, `logs`, `cancel` and `--resume`. Each function returns NULL, or else a
 * sentence that says why it could not. All take a few calls of the scheduler, however many the jobs.
 */
typedef struct {
    /*
     * Sets `now` of each entry that the system still knows, and may fill in its `log` and `errors`. They all
     * have an id, or parts. A job that only has the same id as one of ours is not known.
     */
    const char *(*look)(Record *record, const Entries *entries);
    /*
     * They were active at the last look, and those that wait come first. They are already marked as doomed.
     * No attempt of any may start, nor any job that is not ours be touched. NULL if the mark is enough.
     */
    const char *(*cancel)(Record *record, const Entries *entries);
    /*
     * The driver died. In PHASE_SUBMITTED this releases what is still held. In PHASE_BEGUN it cancels all
     * that the driver made, also what it had no time to note. NULL if the driver holds nothing back.
     */
    const char *(*mend)(Record *record);
    /* Copies to our own streams the output of a job that has no `log`. NULL if the system keeps none. */
    const char *(*show_log)(Record *record, const Entry *entry, bool follows);
    /* Whether a new submission could wait for that record's jobs by their ids. NULL if it never can. */
    bool (*is_at_hand)(Record *record);
    /* Why the jobs that are chosen cannot be cancelled without others, or NULL. May be NULL. */
    const char *(*refuse_to_cancel)(Record *record);
} Tracker;

/* ---- For an author in C ---- */

/* Adds a line that gives the job's state. Each of `id`, `log` and `errors` may be NULL. */
void text_add_report(Text *lines, const char *name, Report report, const char *id, const char *log,
                     const char *errors);
void text_add_phase(Text *lines, Phase phase);
/* These go on with an object that has a member already. They add nothing for what is NULL or 0. */
void text_add_report_members(Text *line, Report report);
void text_add_member_text(Text *line, const char *key, const char *text);
/* Appends whole lines to the author's file and empties them. Returns 0 or an errno. */
int record_tell(Record *record, Text *lines);
/* Reads the requests of `jsl cancel` that are new, marks their jobs as doomed, and returns those. */
Entries record_new_dooms(Record *record);

#endif
