/* Jobspec v2, which holds nearly any job as it is; and under --strict, the narrower V2 draft. */
#include "compiler/base/json.h"
#include "compiler/target/jobspec/batch.h"
#include "compiler/target/rewrite.h"

#define PRELUDE_ROLES (~ROLE_BIT(ROLE_OTHER))

/* The `xor_slot`s of one list are one group, so a second group there has no spelling. */
static bool is_in_later_group(const Resources *siblings, const Resource *slot)
{
    for (uint32_t i = 0; slot->alternative && i + slot->alternative <= slot->position; i++)
        if (siblings->items[i]->alternative)
            return true;
    return false;
}

static bool has_later_group(const Job *job)
{
    EACH_RESOURCE (resource, &job->resources)
        if (is_in_later_group(resource->parent ? &resource->parent->children : &job->resources, resource))
            return true;
    return false;
}

static Fate judge_later_group(const Emitter *emitter, Resource *resource, const void *context)
{
    const Job *draft = context;
    const Resources *earlier = resource->parent ? &resource->parent->children : &draft->resources;
    if (!resource->alternative)
        return KEEP;
    if (resource->alternative > 1)
        return earlier->items[earlier->count - 1]->alternative ? KEEP : REMOVE;
    EACH (sibling, *earlier) {
        if (!(*sibling)->alternative)
            continue;
        report_loss(emitter,
                    (Loss){"alternatives", "only the first of this group is asked for", resource->span},
                    "two groups of alternatives in one block");
        resource->alternative = 0;
        break;
    }
    return KEEP;
}

/* The nearest spine type above that may not hold this one. */
static const Resource *misordered_above(const Resource *resource)
{
    const Resource *above = resource_is(resource, SPINE_ROLES) ? resource_above(resource, SPINE_ROLES) : NULL;
    return above && above->type->role >= resource->type->role ? above : NULL;
}

static Fate judge_by_draft(const Emitter *emitter, Resource *resource, const void *task_slot)
{
    bool holds_task = resource_contains(resource, task_slot);
    if (!resource->parent && !holds_task) {
        Diagnostic *loss =
            report_loss(emitter, (Loss){"shape", "it is left out", resource->span},
                        "`%s` as a second outermost resource", resource_phrase(emitter, resource));
        add_advice(loss, "put the job's resources inside one `node` or `slot`");
        return REMOVE;
    }
    const Resource *above = misordered_above(resource);
    if (above) {
        report_loss(emitter, (Loss){"shape", "only what is in it is asked for", resource->span},
                    "a %s inside a %s", resource->type->name, above->type->name);
        return DISSOLVE;
    }
    bool is_slot = resource_is_slot(resource);
    if (resource->sharing == SHARING_SHARED && (is_slot || resource_above(resource, ROLE_BIT(ROLE_SLOT)))) {
        report_loss(emitter, (Loss){"shared", "it is exclusive", resource->span}, "`shared` %s a slot",
                    is_slot ? "on" : "in");
        resource->sharing = SHARING_DEFAULT;
    }
    return KEEP;
}

static void require_spine_in_slots(const Emitter *emitter, Job *draft)
{
    EACH_RESOURCE (slot, &draft->resources) {
        if (!resource_is_slot(slot) || resources_find(&slot->children, SPINE_ROLES))
            continue;
        if (resource_above(slot, CPU_ROLES)) {
            report_refusal(emitter, E_TARGET_LIMIT, slot->span,
                           "%s cannot say a slot in a core unless it holds a hardware-thread", emitter->name);
            continue;
        }
        report_loss(emitter, (Loss){"shape", "it gets one core", slot->span},
                    "a slot with no node, socket, core or hardware-thread in it");
        resource_attach(emitter->scratch, NULL, slot, draft_resource(emitter, "core", slot->span));
    }
}

static void lower_to_draft(const Emitter *emitter, Job *draft)
{
    lose_alternatives(emitter, draft);
    lose_further_tasks(emitter, draft);
    lose_other_types(emitter, draft, PRELUDE_ROLES);
    lose_v2_additions(emitter, draft);
    rewrite_resources(emitter, draft, judge_by_draft, draft->tasks.count ? draft->tasks.items[0].slot : NULL);
    add_default_cores(emitter, draft);
    require_spine_in_slots(emitter, draft);
    if (!span_source(draft->duration.span)) {
        Diagnostic *loss = report_loss(emitter, (Loss){"duration", "it is unlimited", draft->span},
                                       "a job without a `duration`");
        add_advice(loss, "add one, such as `duration 1h` or `duration unlimited`");
    }
}

static Lowered lower(const Emitter *emitter, const Job *job)
{
    if (job->kind == JOB_PLAIN && !emitter->options->strict && resources_find(&job->resources, CPU_ROLES) &&
        !has_later_group(job))
        return (Lowered){job, NULL};
    json_t *shell_options = json_owned_by(emitter->scratch, json_object());
    Job *draft = job_draft(emitter, job);
    if (!emitter->options->strict)
        rewrite_resources(emitter, draft, judge_later_group, draft);
    add_default_cores(emitter, draft);
    lower_batch(emitter, draft, shell_options, &v2_form, true);
    if (emitter->options->strict)
        lower_to_draft(emitter, draft);
    return (Lowered){draft, shell_options};
}

const JobspecForm v2_form = {.version = 2, .lower = lower};
