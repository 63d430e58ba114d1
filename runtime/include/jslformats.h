/*
 * libjslformats reads what Flux writes into the objects of libjslmatch. It needs only that, libc and libm.
 *
 *   a jobspec ── jslm_job ── a plan        R, JGF ── jslm_cluster        a job's R ── jslm_allocation
 *
 * What jslmatch.h says of errors, structs and threads holds here too. An error's position is a line and a
 * column of the text, counted in characters. A text need not end with a NUL.
 */
#ifndef JSLFORMATS_H
#define JSLFORMATS_H

#include "jslmatch.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Jobspecs ----------------------------------------------------------------------------------------- */

#define JSLF_MAX_JOBSPEC_BYTES (64U << 20)
#define JSLF_MAX_JOBSPEC_VALUES (1U << 20) /* of JSON; each number in a count such as "1-9,16" is one too */

/* The memory for reading, which is used again for each jobspec. It is for one thread at a time. */
typedef struct jslf_reader jslf_reader;

/* NULL when out of memory. */
jslf_reader *jslf_reader_new(void);
void jslf_reader_free(jslf_reader *reader);

typedef struct {
    jslm_job job; /* for jslm_plan_encode; its name is the jobspec's, or else that of its command */
    const char *queue, *bank, *project, *reservation; /* or NULL; the queue is in the constraint too */
    bool has_warning; /* a `gpu` of count 0 was left out, or a task's label missed the only slot's */
    bool names_jobs; /* it has dependencies, or holds a batch's jobs; whether those are sound is not judged */
} jslf_jobspec;

/*
 * Reads one jobspec in JSON, of version 1 or 2. What `jobspec` then points to lies in the reader until its
 * next use; you may change it, as to name the job. JSLM_INVALID, JSLM_TOO_LARGE.
 */
jslm_status jslf_read_jobspec(jslf_reader *reader, const char *text, size_t size, jslf_jobspec **jobspec,
                              jslm_error *error);
/* Reads it and then does as jslm_plan_make. */
jslm_status jslf_plan_jobspec(jslf_reader *reader, const char *text, size_t size, jslm_buffer *out,
                              jslm_plan *plan, jslm_error *error);

/* ---- Clusters ----------------------------------------------------------------------------------------- */

/*
 * Reads JGF, Rv1 (also with a graph or topology in "scheduling"), Rv2, or Flux's configuration as JSON, told
 * apart by content. Free the cluster with jslm_cluster_free. JSLM_INVALID, JSLM_TOO_LARGE.
 */
jslm_status jslf_read_cluster(const char *text, size_t size, jslm_cluster **cluster, jslm_error *error);

/* ---- Allocations -------------------------------------------------------------------------------------- */

/* Rv1 lists cores and GPUs, and does not say whether a job has its hosts to itself, memory and all. */
typedef enum {
    JSLF_WHOLE_IF_ALL, /* it has each host whose every core and GPU it lists */
    JSLF_WHOLE_ALWAYS, /* it has every host that it names */
    JSLF_WHOLE_NEVER,  /* it has only what it lists */
} jslf_whole_hosts;

typedef struct {
    unsigned api;
    jslf_whole_hosts whole_hosts;
} jslf_allocation_options;

/*
 * Reads the Rv1 (RFC 20) of one job, from any scheduler, into an allocation to claim or hold, and then to
 * free. "scheduling" is passed over. `options` may be NULL; so may `times`, which gets 0 for a time that R
 * lacks. JSLM_INVALID names any rank, core or GPU that the cluster lacks, and a rank that is another host
 * there.
 */
jslm_status jslf_read_allocation(const jslm_cluster *cluster, const char *text, size_t size,
                                 const jslf_allocation_options *options, jslm_allocation **allocation,
                                 jslm_rv1_options *times, jslm_error *error);

#ifdef __cplusplus
}
#endif

#endif
