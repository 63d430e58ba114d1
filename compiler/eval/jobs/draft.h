/* A job while its statements are being read, and the parts of the evaluator that fill it in. */
#ifndef JSL_EVAL_JOBS_DRAFT_H
#define JSL_EVAL_JOBS_DRAFT_H

#include "compiler/eval/module.h"

typedef struct Draft Draft;

/* A block of the job: the job's own, a resource's, or a `task`. */
typedef struct Place {
    Draft *draft;
    Resource *resource; /* the innermost around it, or NULL */
    bool is_task;
    Task task;          /* the command written here, and the `tasks`, `env` and `distribution` beside it */
    const char *script; /* the command's text, if it is a script */
    Map claims;         /* see claim.c */
    bool reached_task;  /* its settings took effect */
} Place;

/* The jobs that one `job` statement makes. */
typedef struct {
    const Declaration *declaration;
    Jobs jobs;
    Sweep *sweep; /* or NULL */
    Map members;  /* see member.c */
    bool names_indexed, values_indexed;
    bool is_broken; /* already reported */
} Family;

typedef struct {
    Resource *edge;
    const Expr *target;
    Scope scope;
    bool subsystem_is_known;
} PendingEdge;

struct Draft {
    Job *job;
    const Map *siblings; /* Family by name */
    Arena scratch;
    Place *root;
    VECTOR(Place *) places;   /* outer before inner */
    VECTOR(Place *) commands; /* in the order written */
    VECTOR(struct Claim *) claims;
    VECTOR(PendingEdge) edges;
    Declarations jobs; /* of a batch */
    Map labels, file_names, key_prefixes;
    bool may_lack_task; /* a statement lost to an error could have been its command */
};

/* family.c */
Jobs evaluate_jobs(Evaluator *evaluator, const Declarations *declarations, Job *batch);

/* member.c */
/* The jobs of the family that a target of `after` names; NULL after an error. */
const Jobs *find_members(const Scope *scope, const Expr *target, Family *family);
/* A sweep's `identify`. */
void identify_member(const Job *job, bool with_amounts, Text *key);

/* settings/reservation.c */
void evaluate_reservation(const Declaration *declaration);
bool suits_reservation(const Scope *scope, const Statement *statement);
void finish_reservation(const Scope *scope, const Draft *draft);

/* settings/batch.c */
void finish_batch(const Scope *scope, Draft *draft);

/* job.c */
void evaluate_job(const Scope *outer, const Block *body, Job *job, const Map *siblings);
/* Reads the defaults of a file that has no job to read them for. */
void check_defaults(const Scope *scope);
Place *place_new(Draft *draft, Resource *resource);
void evaluate_body(const Scope *scope, const Block *body, Place *place);

/* habit.c */
typedef struct {
    const char *word;
    const char *meant;  /* the word that can take its place, or NULL */
    const char *advice; /* what to write where no single word will do, or NULL */
} Habit;

Habit habit_of(const char *word);

/* resource.c */
void evaluate_resource(const Scope *scope, const Statement *statement, const Type *type, Place *place);
/* Adds one test of a `where` to the resource. */
void evaluate_test(const Scope *scope, const Expr *expr, Resource *resource);
void evaluate_via(const Scope *scope, const Statement *statement, Place *place);
/* Adds the implied slots and labels, and resolves `total` and the targets of `via`. */
void finish_resources(const Scope *scope, Draft *draft);

/* count.c */
/* Sets the resource's count and unit; after an error they stay as they were. */
void evaluate_count(const Scope *scope, const Expr *expr, Resource *resource);
bool evaluate_positive(const Scope *scope, const Expr *expr, int64_t *number);

/* settings/command.c */
void evaluate_run(const Scope *scope, const Statement *statement, Place *place);
/* Takes the place's one command; false, after a report, if it has one already. */
bool begin_command(const Scope *scope, const Statement *statement, Place *place);

/* settings/embed.c */
/* Adds each script to the job's files, and makes it its task's command. */
void finish_scripts(const Scope *scope, Draft *draft);

/* task.c */
/* Gives each command its slots, count and environment. */
void finish_tasks(const Scope *scope, Draft *draft);

/* settings/dependency.c */
void evaluate_after(const Scope *scope, const Statement *statement, Place *place);

/* claim.c */
typedef struct Claim {
    const char *key;
    Span span;
    int remoteness;
    Span rival;     /* an equally remote statement that disagrees */
    uint32_t index; /* for the caller: one more than where it keeps the value, or 0 at first */
    Value value;
} Claim;

/* Asks to set `key` in the place. NULL if a nearer statement has set it, or if this one is a duplicate. */
Claim *claim(const Scope *scope, Place *place, const char *key, Span span, Value value);
void finish_claims(const Scope *scope, const Draft *draft);

#endif
