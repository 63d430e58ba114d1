/* From a `cluster` block to the runtime's cluster, and whether a job can ever run on one. */
#ifndef JSL_LOWER_CLUSTER_H
#define JSL_LOWER_CLUSTER_H

#include "compiler/base/diagnostic.h"
#include "compiler/ir/program.h"
#include "jslmatch.h"

/* cluster_expand.c: for jslm_cluster_free. NULL after an error, and for a damaged one. */
jslm_cluster *cluster_expand(const Cluster *cluster, Diagnostics *diagnostics);

/* cluster_fit.c: reports each job that could not run even if the cluster were idle and every host up. */
void check_jobs_fit(const Jobs *jobs, const jslm_cluster *cluster, Diagnostics *diagnostics);
/* Likewise its reservations and its jobs. */
void check_program_fits(const Program *program, const jslm_cluster *cluster, Diagnostics *diagnostics);

/* What a live scheduler has against a job. */
typedef struct {
    const char *words;
    bool is_for_now; /* only because of what is down */
} Objection;

typedef struct {
    const char *scheduler; /* as messages call it */
    Map objections;        /* by the job's id */
    bool has_losses;       /* the scheduler is not asked for all that the jobs say */
    /* Whether something that the model does not see, such as an option, may change its queue or limits. */
    bool (*may_overrule)(void *context, const Job *job);
    void *context;
} SchedulerReply;

/*
 * Weighs the scheduler's reply against the model, which may be NULL. Its refusals are errors, with the
 * model's reason if it has one. Of what only the model objects to, a queue's limit is an error and the rest a
 * warning.
 */
void check_jobs_fit_for(const SchedulerReply *reply, const Jobs *jobs, const jslm_cluster *cluster,
                        Diagnostics *diagnostics);

/* cluster_choice.c: the one of that name; for NULL, the file's own rather than one that it uses. */
const Cluster *cluster_pick(const Program *program, const char *name, Diagnostics *diagnostics);
void reject_rival_clusters(Span second, const Cluster *first, Diagnostics *diagnostics);

typedef jslm_status ClusterWriter(const jslm_cluster *cluster, jslm_buffer *out);
/* Of `rv2`, `rv1` or `jgf`; NULL for any other name. */
ClusterWriter *cluster_writer_named(const char *name);

#endif
