/*
 * The IR. Every front end makes it, and every check and target reads only it. Implied slots are in place,
 * each slot has a label and each task a slot. Strings are UTF-8 without NULs, and all is in one arena.
 */
#ifndef JSL_IR_PROGRAM_H
#define JSL_IR_PROGRAM_H

#include "compiler/ir/cluster.h"
#include "compiler/ir/dependency.h"

typedef struct {
    double seconds;
    Span span;
} TimeSetting;

typedef struct {
    const char *name;
    const char *value; /* NULL unsets it */
    Span span;
} Variable;

typedef VECTOR(Variable) Environment; /* no name twice */

/* A value at a path of keys. No path of a list leads through another. */
typedef struct {
    Strings path;
    json_t *value;
    Span span;
} Attribute;

typedef VECTOR(Attribute) Attributes;

typedef struct {
    json_t *constraint; /* RFC 31 */
    Span span;
} Requirement;

/* `option TARGET "TEXT"` */
typedef struct {
    const char *target, *text;
    Span span;
} Option;

/* Bash that prepares the environment of each task. */
typedef struct {
    const char *text;
    bool is_default;
    Span span;
} Setup;

typedef VECTOR(Setup) Setups;

/* What starts a container. */
typedef struct {
    Strings words;
    Span span;
} ContainerCommand;

/* An RFC 37 file. `data` may hold any bytes. */
typedef struct {
    const char *name, *data;
    size_t size;
    bool executable;
    Span span;
} EmbeddedFile;

typedef enum { TASKS_PER_SLOT, TASKS_TOTAL, TASKS_PER_RESOURCE } TaskCountKind;

typedef struct {
    TaskCountKind kind;
    int64_t number;
    /* `tasks per_count per per_type` as written, whichever kind it became; NULL for other forms. */
    const char *per_type;
    int64_t per_count;
    Span span;
} TaskCount;

typedef struct {
    Strings command;    /* for a script, {{tmpdir}}/NAME */
    const char *script; /* the name of its file, or NULL for `run` */
    const Resource *slot;
    TaskCount count;
    TextSetting distribution;
    Environment environment;
    json_t *attributes; /* a jobspec's other task attributes, or NULL */
    Span span;
} Task;

typedef struct {
    const char *name; /* without SIG */
    int number;       /* on Linux */
    TimeSetting before;
} Signal;

/* The jobs that one `job ... for` makes. */
typedef struct {
    const char *name;
    Strings variables;
    Jobs jobs;      /* in the order made */
    bool is_sample; /* for an editor, only its first jobs were made */
    bool is_split;  /* its jobs are not all within the same reservation, or all within none */
    /* Appends the values of one of the jobs: `t = 0.1, seed = 2`. */
    void (*describe)(const Job *job, Text *words);
    /*
     * Appends them in full, and alike if they are equal; but the cells of a row that are a size or a time
     * only `with_amounts`. NULL if it has none.
     */
    void (*identify)(const Job *job, bool with_amounts, Text *key);
} Sweep;

/* How many jobs of its sweep may run at once; 0 for no limit. They all agree. */
typedef struct {
    int64_t jobs;
    Span span;
} Limit;

/* How many more times a job runs after a failure, a lost node or its time limit. */
typedef struct {
    int64_t times;
    Span span; /* none for `retry 0` */
} Retry;

/*
 * A batch runs its command once, on its first node, or else holds jobs. Its tasks, one for each slot, say
 * what $JSL_LAUNCH starts; each carries the batch's command, which is empty if it holds jobs.
 */
typedef enum { JOB_PLAIN, JOB_BATCH, JOB_RESERVATION } JobKind;

/* What a reservation has besides resources, a duration, requirements and a bank. It has no tasks. */
typedef struct {
    TimeSetting start;     /* since the epoch */
    bool may_start_later;  /* `not-before`: the earliest window from `start` */
    Strings users, groups; /* anyone, if both are empty */
} Window;

struct Job {
    JobKind kind;
    const char *id;       /* the name that dependencies use; no two siblings share one */
    Span span;            /* of that name */
    const char *given_id; /* as a jobspec had it, which several may share; NULL in a program */
    bool writes_id;       /* its jobspec must hold the id, since its name would mislead those who wait */
    Resources resources;
    VECTOR(Task) tasks;
    VECTOR(EmbeddedFile) files;
    VECTOR(Dependency) dependencies;
    VECTOR(Requirement) requirements; /* all must hold */
    VECTOR(Option) options;
    Environment environment;
    Setups setups;
    ContainerCommand container_command;
    Attributes attributes; /* paths start with `user` or `system` */
    TextSetting name;      /* not given: the id */
    TextSetting cwd, queue, bank, project, container;
    TextSetting pmi;                  /* how MPI's ranks meet, as `srun --mpi` names it */
    TextSetting input, output, error; /* stdin, stdout, stderr */
    TimeSetting duration;             /* 0: unlimited */
    TimeSetting preemptible_after;
    Signal signal;
    Window *window;         /* of a reservation */
    TextSetting within;     /* the name of the reservation that it runs in */
    const Job *reservation; /* that one, if this program makes it */
    const Sweep *sweep;     /* or NULL */
    Limit limit;
    Retry retry;
    Job *batch;             /* that it is submitted in, or NULL */
    Jobs jobs;              /* that a batch holds, ordered like a program's */
    Attributes config;      /* of a batch's Flux instance */
    Span service;           /* it is stopped once the batch's other jobs have ended */
    TextSetting ready;      /* the shell command that `after ready` waits to see succeed */
    Span clean_environment; /* given by `inherit-env false` */
    uint32_t position;      /* among its siblings, as written */
    bool incomplete;        /* an error left out resources, so checks stay quiet about what is missing */
    bool damaged;           /* it has an error, and is not fit for a target */
};

static inline const char *job_name(const Job *job)
{
    return job->name.text ? job->name.text : job->id;
}

typedef struct {
    Jobs jobs; /* once checked: as written, each preceded by those it waits for */
    Jobs reservations;
    Clusters clusters; /* those of the files it uses first */
    const Source *source;
} Program;

#endif
