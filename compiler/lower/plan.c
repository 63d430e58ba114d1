/* Describes a job in the runtime's own structs, and has the runtime encode it. */
#include "compiler/lower/plan.h"

#include <string.h>

#include "compiler/base/json.h"
#include "compiler/lower/attributes.h"
#include "runtime/formats/jobspec/rules.h"

typedef struct {
    const Emitter *emitter;
    const Job *job;
    Arena *arena;
} Planner;

/* A plan names one file, so a place in a template from another is blamed on the call. */
jslm_position plan_position(const Job *job, Span span)
{
    const Source *source = span_source(job->span);
    if (!source || !span.origin)
        return (jslm_position){0};
    while (span.origin && span_source(span) != source)
        span = span.origin->call;
    Position position = source_position(source, span.origin ? span.start : job->span.start);
    return (jslm_position){position.line, position.column};
}

static jslm_count describe_count(Count count)
{
    if (count.kind == COUNT_EXACT)
        return (jslm_count){.kind = JSLM_COUNT_EXACT, .min = (uint64_t)count.min};
    if (count.kind == COUNT_LIST)
        return (jslm_count){.kind = JSLM_COUNT_LIST,
                            .values = (const uint64_t *)count.choices->items,
                            .value_count = count.choices->count};
    return (jslm_count){.kind = JSLM_COUNT_RANGE,
                        .min = (uint64_t)count.min,
                        .max = (uint64_t)count.max,
                        .op = count.step_operator,
                        .operand = (uint64_t)count.step};
}

static jslm_test describe_test(const Planner *planner, const Test *test)
{
    jslm_test described = {test->key, JSLM_EQUAL, json_string_value(test->value),
                           json_is_number(test->value)};
    for (size_t i = 0; jobspec_comparisons[i]; i++)
        if (same_text(jobspec_comparisons[i], test->comparison))
            described.comparison = (jslm_comparison)i;
    if (described.value) {
        described.numeric = jobspec_is_amount(described.value);
    } else {
        Text value = {0};
        text_add_json(&value, test->value, JSON_ONE_LINE);
        described.value = text_finish(&value, planner->arena);
    }
    return described;
}

typedef VECTOR(jslm_request) Requests;

static Requests describe_resources(const Planner *planner, const Resources *resources);

static jslm_request describe_resource(const Planner *planner, const Resource *resource)
{
    static const jslm_sharing sharings[] = {[SHARING_DEFAULT] = JSLM_SHARING_DEFAULT,
                                            [SHARING_EXCLUSIVE] = JSLM_EXCLUSIVE,
                                            [SHARING_SHARED] = JSLM_SHARED};
    Tests asked;
    if (!resource_all_tests(planner->arena, resource, &asked))
        report_loss(planner->emitter, (Loss){"id", "any will do", resource->span},
                    "the `id` \"%s\", which is neither one name nor one run of numbers", resource->id);
    VECTOR(jslm_test) tests = {0};
    EACH (test, asked)
        PUSH(planner->arena, tests, describe_test(planner, test));
    Requests children = describe_resources(planner, &resource->children);
    return (jslm_request){
        .kind = resource->edge               ? JSLM_EDGE
                : resource_is_slot(resource) ? JSLM_SLOT
                                             : JSLM_RESOURCE,
        .type = resource->type ? resource->type->name : NULL,
        .count = describe_count(resource->count),
        .unit = resource->unit,
        .label = resource->edge ? NULL : resource->label,
        .sharing = sharings[resource->sharing],
        .per_node = resource->per_node,
        .tests = tests.items,
        .test_count = tests.count,
        .subsystem = resource->edge,
        .target = resource->edge ? resource->label : NULL,
        .children = children.items,
        .child_count = children.count,
        .position = plan_position(planner->job, resource->span),
    };
}

/* Describes the alternatives that start at `*next`, and moves it past them. */
static jslm_request describe_choice(const Planner *planner, const Resources *siblings, uint32_t *next)
{
    Requests slots = {0};
    do
        PUSH(planner->arena, slots, describe_resource(planner, siblings->items[(*next)++]));
    while (*next < siblings->count && siblings->items[*next]->alternative > 1);
    return (jslm_request){.kind = JSLM_CHOICE,
                          .children = slots.items,
                          .child_count = slots.count,
                          .position = slots.items->position};
}

static Requests describe_resources(const Planner *planner, const Resources *resources)
{
    Requests requests = {0};
    for (uint32_t next = 0; next < resources->count;) {
        if (resources->items[next]->alternative)
            PUSH(planner->arena, requests, describe_choice(planner, resources, &next));
        else
            PUSH(planner->arena, requests, describe_resource(planner, resources->items[next++]));
    }
    return requests;
}

static bool describe_constraint(Arena *arena, json_t *constraint, jslm_constraint *described);

static bool describe_operator(Arena *arena, const char *name, const json_t *list, jslm_constraint *described)
{
    size_t kind = 0;
    while (jobspec_constraint_keys[kind] && !same_text(jobspec_constraint_keys[kind], name))
        kind++;
    size_t count = json_array_size(list);
    bool valid = jobspec_constraint_keys[kind] && json_is_array(list);
    if (kind <= JSLM_NOT) {
        jslm_constraint *operands = arena_alloc(arena, count * sizeof *operands);
        for (size_t i = 0; valid && i < count; i++)
            valid = describe_constraint(arena, json_array_get(list, i), &operands[i]);
        *described =
            (jslm_constraint){(jslm_constraint_kind)kind, .operands = operands, .operand_count = count};
    } else if (valid) {
        const char **values = arena_alloc(arena, count * sizeof *values);
        for (size_t i = 0; valid && i < count; i++) {
            values[i] = json_string_value(json_array_get(list, i));
            valid = values[i] != NULL;
        }
        *described = (jslm_constraint){(jslm_constraint_kind)kind, .values = values, .value_count = count};
    }
    return valid;
}

/* False if it is not RFC 31. All the keys of an object must hold. */
static bool describe_constraint(Arena *arena, json_t *constraint, jslm_constraint *described)
{
    size_t count = json_object_size(constraint);
    jslm_constraint *operands = arena_alloc(arena, count * sizeof *operands);
    jslm_constraint *next = operands;
    for (void *at = json_object_iter(constraint); at; at = json_object_iter_next(constraint, at))
        if (!describe_operator(arena, json_object_iter_key(at), json_object_iter_value(at), next++))
            return false;
    *described =
        count == 1 ? *operands : (jslm_constraint){JSLM_AND, .operands = operands, .operand_count = count};
    return json_is_object(constraint);
}

static Span place_of_constraint(const Job *job)
{
    return job->requirements.count ? job->requirements.items->span
           : job->queue.text       ? job->queue.span
                                   : job->span;
}

/* The constraint that a jobspec of this job would carry, which an `attr` may have given. */
static json_t *find_constraint(const Planner *planner, Span *span)
{
    const Job *job = planner->job;
    *span = place_of_constraint(job);
    if (!job->attributes.count)
        return json_owned_by(planner->arena, jobspec_constraints(job));
    EACH (attribute, job->attributes)
        if (attribute->path.count > 1 && same_text(attribute->path.items[0], "system") &&
            same_text(attribute->path.items[1], "constraints"))
            *span = attribute->span;
    json_t *attributes = json_owned_by(planner->arena, jobspec_attributes(planner->emitter, job, NULL));
    return json_object_get(json_object_get(attributes, "system"), "constraints");
}

/* An implied slot has the position of what implied it, which is the one to blame. */
static Resource *resource_at(const Job *job, jslm_position position)
{
    Resource *found = NULL;
    EACH_RESOURCE (resource, &job->resources) {
        jslm_position candidate = plan_position(job, resource->span);
        if (candidate.line == position.line && candidate.column == position.column &&
            (!found || found->implied))
            found = resource;
    }
    return found;
}

Span plan_blame(const Job *job, const jslm_reason *reason, Resource **resource)
{
    *resource = reason->request == JSLM_NONE ? NULL : resource_at(job, reason->position);
    return *resource ? (*resource)->span : place_of_constraint(job);
}

void plan_emit(const Emitter *emitter, const Job *job, Text *out)
{
    const Planner planner = {emitter, job, emitter->scratch};
    Requests requests = describe_resources(&planner, &job->resources);
    jslm_job described = {
        .api = JSLM_API,
        .name = job->id,
        .file = span_source(job->span) ? span_source(job->span)->name : NULL,
        .duration = job->duration.seconds,
        .requests = requests.items,
        .request_count = requests.count,
    };
    Span constraint_span;
    jslm_constraint constraint;
    json_t *written = find_constraint(&planner, &constraint_span);
    if (written && describe_constraint(planner.arena, written, &constraint))
        described.constraint = &constraint;
    else if (written)
        report_refusal(emitter, E_CONSTRAINT, constraint_span,
                       "`system.constraints` is not an RFC 31 constraint");

    jslm_constraint parts[] = {{JSLM_QUEUE, .values = &job->queue.text, .value_count = 1},
                               described.constraint ? constraint : (jslm_constraint){.kind = JSLM_AND}};
    jslm_constraint both = {JSLM_AND, .operands = parts, .operand_count = LENGTH_OF(parts)};
    if (job->queue.text)
        described.constraint = &both;
    if (described.constraint)
        described.constraint_position = plan_position(job, constraint_span);

    jslm_error error;
    jslm_status status = jslm_plan_encode(&described, out, &error);
    must_have_memory(status != JSLM_NO_MEMORY);
    if (status == JSLM_OK)
        return;
    const Resource *blamed = resource_at(job, error.position);
    Span span = blamed ? blamed->span : error.position.line ? constraint_span : job->span;
    report_refusal(emitter, E_TARGET_LIMIT, span, "this cannot be matched: %s", error.message);
}

void plan_check(const Emitter *emitter, const Job *job)
{
    Text bytes = {0};
    plan_emit(emitter, job, &bytes);
    text_free(&bytes);
}

void plan_write(const Job *job, Text *out)
{
    Arena scratch = {0};
    plan_emit(&(Emitter){"plan", &(TargetOptions){.lose_all = true}, NULL, &scratch}, job, out);
    arena_free(&scratch);
}
