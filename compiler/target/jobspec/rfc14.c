/* The canonical jobspec: RFC 14 and no more. It adds no core. */
#include "compiler/base/json.h"
#include "compiler/target/jobspec/batch.h"
#include "compiler/target/rewrite.h"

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
    lower_batch(emitter, draft, shell_options, &rfc14_form, true);
    lose_alternatives(emitter, draft);
    lose_v2_additions(emitter, draft);
    return (Lowered){draft, shell_options};
}

const JobspecForm rfc14_form = {.version = 999, .lower = lower};
