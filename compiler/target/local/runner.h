/* The state of a run, shared by the files of this folder. */
#ifndef JSL_TARGET_LOCAL_RUNNER_H
#define JSL_TARGET_LOCAL_RUNNER_H

#include "compiler/target/local/console.h"
#include "compiler/target/local/keeper.h"
#include "compiler/target/local/ranks.h"
#include "compiler/target/local/run.h"

typedef enum {
    STATE_WAITING,
    STATE_RUNNING,
    STATE_SUCCEEDED, /* this and those below have ended */
    STATE_FAILED,
    STATE_SKIPPED,
    STATE_STOPPED,   /* a service that is no longer needed */
    STATE_CANCELLED, /* with its batch, or with the whole run */
    STATE_COUNT
} State;

#define ALLOCATION_NAME "allocation.json" /* in a job's folder */

typedef struct Run Run;
typedef VECTOR(Run *) Runs;

/* Jobs of one sweep that ask for the same and wait only for room. If the first cannot start, none can. */
typedef struct {
    Runs runs;
    uint32_t first;
} Queue;

/* The machine, or a batch's share of it, and the jobs that run there. */
typedef struct {
    Run *batch; /* NULL for the machine */
    Runs runs;
    Map by_id;
    VECTOR(Queue *) queues;
    jslm_timeline *timeline;
    uint32_t unfinished, work_left; /* the second leaves out services */
    const Run *failed;              /* the first that did, or NULL */
} Instance;

/* One kind of dependency on a job or on a sweep, shared by all who have it. */
typedef struct {
    DependencyKind kind;
    uint32_t unmet; /* jobs that have yet to meet it */
    Runs waiters;
} Wait;

/* Why a job failed. */
typedef struct {
    const char *reason;      /* for the user */
    int exit_status, signal; /* these three as in a Report */
    const char *cause;
} Failure;

/* One job on its way. */
struct Run {
    const Job *job;
    const char *name; /* after those of its batches: outer/inner/server */
    uint32_t serial;
    Instance *instance, *inside; /* the second is that of a batch that holds jobs */
    const jslm_binding *binding;
    Queue *queue;
    int64_t *sweep_running; /* shared by its sweep */
    VECTOR(Wait *) waits;   /* for this job, while it leaves them pending */
    uint32_t unmet;
    double not_before; /* since the epoch */
    bool is_delayed;   /* it is on the runner's list for that */
    bool has_started;
    bool has_written; /* its `stdout` and `stderr` hold an earlier attempt's output */
    uint32_t attempt; /* the latest, from 1 */
    State state;
    State verdict; /* how it is to end, once it has been told to; until then STATE_WAITING */
    Failure failure;
    bool is_log_named; /* in the record */
    Log *log;          /* or NULL; the jobs in a batch use the batch's */

    /* While it runs: */
    Arena arena;
    double started;
    bool is_pretended;
    uint32_t hold; /* on the instance's timeline, unless it is pretended */
    Placement placement;
    const char *allocation; /* as Rv2, or NULL if it is pretended */
    const char *id, *directory, *folder;
    uint32_t folder_number;
    int files[STREAM_COUNT]; /* for its keeper, or for the jobs that it holds; else -1 */
    Relay relays[STREAM_COUNT];
    Keeper keeper, probe;
    double next_probe; /* INFINITY unless `ready` is due to be tried */
};

typedef struct {
    Text lines; /* still to be written */
    int error;  /* of the write that failed */
    bool has_warned, has_cancelled;
    uint64_t log_bytes;
    double next_look; /* for what `jsl cancel` has asked */
} Author;

typedef struct {
    Arena *arena;
    RunOptions options;
    Host host;
    jslm_workspace *workspace;
    Console console;
    Author author;
    Keepers keepers;
    const char *folder; /* temporary */
    uint32_t folder_count;
    VECTOR(uint32_t) spare_folders; /* by number */
    Instance top;
    Runs all, running;
    Runs delayed; /* by `not-before` */
    Runs ended;   /* whose consequences are still to be drawn */
    uint32_t counts[STATE_COUNT];
    uint32_t command_count; /* of the jobs that have output of their own */
    int name_width;
    double started;
} Runner;

/* order.c: dependencies, and how jobs end. */
void set_up_runs(Runner *runner, const Jobs *jobs);
/* Meets the dependencies on the job that this outcome meets, and skips the jobs that it leaves no hope. */
void announce(Runner *runner, Run *run, JobOutcome outcome);
bool is_awaited(const Run *run, DependencyKind kind);
void set_state(Runner *runner, Run *run, State state);
/* Nothing of this attempt is running any more. An earlier verdict overrides `state`, and `failure`. */
void finish_run(Runner *runner, Run *run, State state);
void fail_run(Runner *runner, Run *run, Failure failure);
/* Has the job end, now or as soon as its processes have. Only STATE_FAILED leaves it another attempt. */
void stop_run(Runner *runner, Run *run, State verdict);
/* Makes the jobs of a batch wait again, for its next attempt. */
void renew_instance(Runner *runner, Instance *instance);
void draw_consequences(Runner *runner);
/* Releases the jobs whose `not-before` has come, and returns the seconds until the next. */
double release_delayed(Runner *runner);

/* admit.c: what the matcher lets start. */
void bind_requests(Runner *runner);
void enqueue(Runner *runner, Run *run);
/* Returns whether any job started or failed to. */
bool admit_jobs(Runner *runner, Instance *instance);
void release_resources(Run *run);

/* start.c: a job's files and processes. Those that return text say what went wrong, or NULL. */
const char *start_run(Runner *runner, Run *run);
const char *start_probe(Runner *runner, Run *run);
/* Closes and removes what start_run made. */
void clear_up(Runner *runner, Run *run);
/* For Keepers. */
void close_files_of_jobs(void *context);
/* What errno says went wrong. */
const char *cannot(const Runner *runner, const char *verb, const char *object);

/* folder.c: a job's temporary folder. These too say what went wrong, or NULL. */
const char *make_folder(Runner *runner, Run *run);
const char *make_launcher(const Runner *runner, Run *run);
void give_up_folder(Runner *runner, Run *run);

/* environment.c: what a job's processes are and see. */
Processes describe_tasks(const Runner *runner, Run *run);
/* One process as rank 0 of the whole job: a batch's script, or a `ready` command. */
Process describe_leader(const Runner *runner, Run *run, Strings command);
Strings task_command(const Runner *runner, Run *run, const Task *task, Started started);
Surroundings describe_surroundings(Arena *arena, const Runner *runner, const Run *run);

/* author.c: the record. With none, these do nothing. */
void begin_record(Runner *runner);
/* Writes it at once, with all that came before: nothing starts ahead of its record. The files may be NULL. */
void report_start(Runner *runner, Run *run, const char *output, const char *errors);
/* Of a job that has ended, or waits for another attempt. It is written with the next. */
void report_state(Runner *runner, Run *run);
void write_reports(Runner *runner);
/* Names new logs, and stops the jobs that `jsl cancel` has named, if a look is due. Returns the seconds until
 * the next. */
double mind_record(Runner *runner);
Log *log_of(Runner *runner, Run *run);
void copy_failure_to_log(Run *run, const char *message);

/* progress.c: what the user is told. */
void show_progress(Runner *runner);
void show_summary(Runner *runner);
void show_failure(Runner *runner, Run *run, bool is_retried);
Failure describe_ending(Arena *arena, const Run *run, Ending ending);

#endif
