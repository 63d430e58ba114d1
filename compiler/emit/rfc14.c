/* The canonical jobspec: RFC 14 and no more. It adds no core. */
#include "compiler/emit/jobspec.h"
#include "compiler/emit/rewrite.h"

enum { CANONICAL_VERSION = 999 };

static bool uses_v2_additions(const Job *job)
{
    EACH_RESOURCE (resource, &job->resources)
        if (resource->edge || resource->tests.count || resource->per_node || resource->alternative)
            return true;
    return false;
}

static const Job *lower(const Emitter *emitter, const Job *job)
{
    if (!uses_v2_additions(job))
        return job;
    Job *draft = job_draft(emitter, job);
    lose_alternatives(emitter, draft);
    lose_v2_additions(emitter, draft);
    return draft;
}

void rfc14_check(const Emitter *emitter, const Job *job)
{
    jobspec_check_attributes(emitter, lower(emitter, job), NULL);
}

void rfc14_emit(const Emitter *emitter, const Job *job, Text *out)
{
    jobspec_write(emitter, lower(emitter, job), CANONICAL_VERSION, NULL, out);
}
