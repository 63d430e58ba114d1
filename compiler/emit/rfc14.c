/* The canonical jobspec: RFC 14 and no more. It adds no core. */
#include "compiler/base/json.h"
#include "compiler/emit/batch.h"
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

static Lowered lower(const Emitter *emitter, const Job *job)
{
    if (job->kind == JOB_PLAIN && !uses_v2_additions(job))
        return (Lowered){job, NULL};
    json_t *shell_options = json_owned_by(emitter->scratch, json_object());
    Job *draft = job_draft(emitter, job);
    lower_batch(emitter, draft, shell_options, (HeldForm){rfc14_check, rfc14_document});
    lose_alternatives(emitter, draft);
    lose_v2_additions(emitter, draft);
    return (Lowered){draft, shell_options};
}

void rfc14_check(const Emitter *emitter, const Job *job)
{
    jobspec_check_attributes(emitter, lower(emitter, job));
}

void rfc14_emit(const Emitter *emitter, const Job *job, Text *out)
{
    jobspec_write(emitter, lower(emitter, job), CANONICAL_VERSION, out);
}

json_t *rfc14_document(const Emitter *emitter, const Job *job)
{
    return jobspec_document(emitter, lower(emitter, job), CANONICAL_VERSION);
}
