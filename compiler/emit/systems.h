/* The targets that run jobs. Each has `handlings`, a `check` for all else, and (but for `run`) a `bundle`. */
#ifndef JSL_EMIT_SYSTEMS_H
#define JSL_EMIT_SYSTEMS_H

#include "compiler/emit/target.h"

extern const Target run_target, flux_target, slurm_target, kubernetes_target, minicluster_target,
    aws_batch_target, google_batch_target;

/* The systems in turn, then NULL. */
const Target *system_at(size_t index);

/* Reports each use of a feature that is not done, also in the jobs that a batch holds. */
void check_features(const Emitter *emitter, const Handling *handlings, const Job *job);

/* The manual's page of feature against system. */
void text_add_feature_table(Text *text);

#endif
