/* The cluster as its scheduler has it now, asked through the scheduler's own commands. */
#ifndef JSL_SITE_LIVE_H
#define JSL_SITE_LIVE_H

#include "compiler/site/call.h"
#include "compiler/site/holder.h"
#include "compiler/site/plan.h"

/* What `--cluster` calls it, unless a file or a block has that name. */
#define LIVE_CLUSTER "live"

/* "slurm", "flux" or NULL. Inside a Flux instance, Flux; else Slurm, which often has an idle Flux beside it.
 */
const char *live_scheduler(Arena *arena);

/*
 * A cluster for jslm_cluster_free; or NULL, and an error with no place, whose message is a whole sentence.
 * `scheduler` may be NULL, which is such an error.
 */
jslm_cluster *live_cluster(const char *scheduler, ClusterError *error);
/* The same, and adds the running jobs and the reservations to `holders`, or else fills in `plan`, in the
 * arena. */
jslm_cluster *live_cluster_in_use(const char *scheduler, Arena *arena, Holders *holders, LivePlan *plan,
                                  ClusterError *error);

/* A call of a script in Flux's own Python. `argument` may be NULL. */
Call flux_python(Arena *arena, const char *script, const char *argument);

/* Ends a reservation; or is false, with such an error. */
bool live_unreserve(const char *scheduler, const char *name, ClusterError *error);

/* Whether the site has plugins that may change a job as it is submitted. False if Slurm does not say. */
bool slurm_has_submit_plugins(Arena *arena);
/* False if the site is known to keep no accounts, so that a QOS means nothing. */
bool slurm_may_have_qos(Arena *arena);
/* False if Slurm does not say. */
bool slurm_reservation_names(Arena *arena, Strings *names);

#endif
