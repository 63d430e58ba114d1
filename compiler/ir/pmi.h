/* What the name in a `pmi` setting stands for. A site may have more, so any name is valid in a program. */
#ifndef JSL_IR_PMI_H
#define JSL_IR_PMI_H

#include "compiler/base/text.h"
#include "compiler/ir/program.h"

typedef enum { PMI_DEFAULT, PMI_NONE, PMI_PMI2, PMI_PMIX, PMI_OTHER } PmiKind;

/* Its own, or that of the nearest batch around it that has one; or NULL. */
static inline const char *job_pmi(const Job *job)
{
    while (!job->pmi.text && job->batch)
        job = job->batch;
    return job->pmi.text;
}

/* `name` is NULL if there is no setting. Slurm names a plugin for each release of PMIx, as in pmix_v4. */
static inline PmiKind pmi_kind(const char *name)
{
    if (!name)
        return PMI_DEFAULT;
    if (same_text(name, "pmix") || starts_with(name, "pmix_v"))
        return PMI_PMIX;
    return same_text(name, "none") ? PMI_NONE : same_text(name, "pmi2") ? PMI_PMI2 : PMI_OTHER;
}

#endif
