/* The rows of the table in check.c. */
#ifndef JSL_CHECK_CHECKS_H
#define JSL_CHECK_CHECKS_H

#include "compiler/check/check.h"

typedef struct {
    Diagnostics *diagnostics;
    const Job *job;
    bool batch_is_sound;        /* the batch around the job has no error of its own */
    const Resource *first_node; /* of the job, or NULL */
    const char *clean_script;   /* the last one with no launcher: a sweep's jobs share their script */
    Map judged;                 /* by dependency_key: the job that speaks for a sweep that is waited for */
} Checker;

typedef void CheckResource(Checker *checker, const Resource *resource);
typedef void CheckJob(Checker *checker, const Job *job);

/* nesting.c */
CheckResource check_nesting, check_pool_contents, check_empty_slot, check_sharing, check_total,
    check_per_node;
CheckJob check_beside;
/* Whether `inner` may stand directly in `outer`, with any levels between them left out. */
bool type_may_stand_in(const Type *inner, const Type *outer);

/* waste.c */
CheckResource check_memory_unit, check_whole_node, check_whole_socket;

/* budget.c */
CheckResource check_budget;

/* fit.c */
CheckJob check_fit;

/* resolve.c: `jsl import` prints `sim.1` as `job sim_1 { name "sim.1" }`, so that name implies that id. */
const char *imported_id(Arena *arena, const char *name);

/* together.c */
CheckJob check_limit, check_dependency_count, check_waits_for_services, check_has_work;

/* running.c */
CheckJob check_signal, check_launchers, check_read_loops;

#endif
