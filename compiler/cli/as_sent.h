/* Jobs as their scheduler gets them, which is what has to fit its cluster. */
#ifndef JSL_CLI_AS_SENT_H
#define JSL_CLI_AS_SENT_H

#include "compiler/target/target.h"

/*
 * Copies that lack what `--lossy` has accepted that the target loses. With `is_live_slurm`, they have
 * the partition, least time and hosts that options and sbatch's variables give.
 */
Jobs jobs_as_sent(Arena *arena, const Target *target, const TargetOptions *options, bool is_live_slurm,
                  const Jobs *jobs);

#endif
