#include "compiler/target/rewrite.h"

#include <assert.h>

#define NODE_OR_SOCKET (ROLE_BIT(ROLE_NODE) | ROLE_BIT(ROLE_SOCKET))

const char *resource_phrase(const Emitter *emitter, const Resource *resource)
{
    Text phrase = {0};
    text_add(&phrase, resource->type->name);
    if (resource->count.max != 1 || resource->unit) {
        text_add_char(&phrase, ' ');
        text_add_count(&phrase, resource->count, resource->unit);
    }
    return text_finish(&phrase, emitter->scratch);
}

static Resources copy_resources(Arena *arena, const Resources *resources, Resource *parent)
{
    Resources copies = {0};
    EACH (resource, *resources) {
        Resource *copy = arena_copy(arena, *resource, sizeof **resource);
        copy->parent = parent;
        copy->position = copies.count;
        copy->children = copy_resources(arena, &(*resource)->children, copy);
        PUSH(arena, copies, copy);
    }
    return copies;
}

/* What stands at the same place in the tree of `roots`. */
static Resource *counterpart(const Resources *roots, const Resource *resource)
{
    const Resources *siblings = resource->parent ? &counterpart(roots, resource->parent)->children : roots;
    assert(siblings->items);
    return siblings->items[resource->position];
}

Job *job_draft(const Emitter *emitter, const Job *job)
{
    Arena *arena = emitter->scratch;
    Job *draft = arena_copy(arena, job, sizeof *job);
    draft->resources = copy_resources(arena, &job->resources, NULL);
    draft->tasks.items = arena_copy(arena, job->tasks.items, job->tasks.count * sizeof(Task));
    /* With no room left, PUSH moves each of these out of the IR. */
    draft->tasks.capacity = job->tasks.count;
    draft->files.capacity = job->files.count;
    draft->attributes.capacity = job->attributes.count;
    draft->environment.capacity = job->environment.count;
    EACH (task, draft->tasks)
        task->slot = counterpart(&draft->resources, task->slot);
    return draft;
}

Resource *draft_resource(const Emitter *emitter, const char *type, Span span)
{
    Resource *resource = NEW(emitter->scratch, Resource);
    *resource = (Resource){
        .type = type_new(emitter->scratch, type), .count = count_exactly(1), .implied = true, .span = span};
    return resource;
}

typedef struct {
    const Emitter *emitter;
    Resources *roots;
    Judge *judge;
    const void *context;
} Rewrite;

/* Only a step of `+` survives multiplication; any other range or list falls back on its least. */
static Count multiplied(Count count, int64_t factor)
{
    if (factor == 1)
        return count;
    if (count.kind != COUNT_RANGE || count.step_operator != '+')
        return count_exactly(saturating_product(count.min, factor));
    count.min = saturating_product(count.min, factor);
    count.max = saturating_product(count.max, factor);
    count.step = saturating_product(count.step, factor);
    return count;
}

/* Attaches to `parent` what is left of `resources`. */
static void rebuild(const Rewrite *rewrite, Resources resources, Resource *parent, int64_t factor)
{
    EACH (item, resources) {
        Resource *resource = *item;
        resource->parent = parent;
        Fate fate = rewrite->judge(rewrite->emitter, resource, rewrite->context);
        Resources children = resource->children;
        if (fate == DISSOLVE)
            rebuild(rewrite, children, parent, saturating_product(factor, resource->count.min));
        if (fate != KEEP)
            continue;
        resource->count = multiplied(resource->count, factor);
        resource->children = (Resources){0};
        resource_attach(rewrite->emitter->scratch, rewrite->roots, parent, resource);
        rebuild(rewrite, children, resource, 1);
    }
}

static bool is_attached(const Resources *roots, const Resource *resource)
{
    for (; resource; resource = resource->parent) {
        const Resources *siblings = resource->parent ? &resource->parent->children : roots;
        if (resource->position >= siblings->count || siblings->items[resource->position] != resource)
            return false;
    }
    return true;
}

void rewrite_resources(const Emitter *emitter, Job *draft, Judge *judge, const void *context)
{
    Resources roots = draft->resources;
    draft->resources = (Resources){0};
    rebuild(&(Rewrite){emitter, &draft->resources, judge, context}, roots, NULL, 1);
    uint32_t kept = 0;
    EACH (task, draft->tasks)
        if (is_attached(&draft->resources, task->slot))
            draft->tasks.items[kept++] = *task;
    if (draft->tasks.count && !kept)
        report_refusal(emitter, E_NO_TASK, draft->span, "%s cannot say any slot that runs a task of this job",
                       emitter->name);
    draft->tasks.count = kept;
}

static Resource *home_of_core(Resource *slot)
{
    Resource *home = slot;
    for (Resource *inner; (inner = resources_find(&home->children, NODE_OR_SOCKET));)
        home = inner;
    return home;
}

static bool ends_in_core(const Resource *resource)
{
    const Resources *children = &resource->children;
    return children->count && resource_is(children->items[children->count - 1], CPU_ROLES);
}

void add_default_cores(const Emitter *emitter, Job *draft)
{
    if (resources_find(&draft->resources, CPU_ROLES))
        return;
    EACH (task, draft->tasks) {
        Resource *home = home_of_core(counterpart(&draft->resources, task->slot));
        if (!ends_in_core(home))
            resource_attach(emitter->scratch, NULL, home, draft_resource(emitter, "core", home->span));
    }
}

static Fate judge_alternative(const Emitter *emitter, Resource *resource, const void *context)
{
    (void)context;
    if (resource->alternative == 2)
        report_loss(emitter, (Loss){"alternatives", "only the first is asked for", resource->span},
                    "alternatives with `or`");
    if (resource->alternative > 1)
        return REMOVE;
    resource->alternative = 0;
    return KEEP;
}

void lose_alternatives(const Emitter *emitter, Job *draft)
{
    rewrite_resources(emitter, draft, judge_alternative, NULL);
}

/* A slot that losses have emptied still has to hold something. */
static void fill_empty_slots(const Emitter *emitter, Job *draft)
{
    EACH_RESOURCE (resource, &draft->resources)
        if (resource_is_slot(resource) && !resource->children.count)
            resource_attach(emitter->scratch, NULL, resource,
                            draft_resource(emitter, "core", resource->span));
}

static bool is_in_edge(const Resource *resource)
{
    while (resource && !resource->edge)
        resource = resource->parent;
    return resource != NULL;
}

static Fate judge_type(const Emitter *emitter, Resource *resource, const void *roles)
{
    if (is_in_edge(resource) || resource_is(resource, *(const Roles *)roles))
        return KEEP;
    bool becomes_core = resource_is(resource, ROLE_BIT(ROLE_THREAD)) && !resource_above(resource, CPU_ROLES);
    const char *outcome = resource->children.count ? "only what is in it is asked for" : "it is left out";
    report_loss(
        emitter,
        (Loss){resource->type->name, becomes_core ? "as many cores are asked for" : outcome, resource->span},
        "`%s`", resource_phrase(emitter, resource));
    if (!becomes_core)
        return DISSOLVE;
    resource->type = type_new(emitter->scratch, "core");
    return KEEP;
}

void lose_other_types(const Emitter *emitter, Job *draft, Roles roles)
{
    /* A count per a type that is about to go is worked out while the type is still there. */
    EACH (task, draft->tasks) {
        TaskCount *count = &task->count;
        if (count->kind == TASKS_PER_RESOURCE &&
            !(ROLE_BIT(type_new(emitter->scratch, count->per_type)->role) & roles))
            *count =
                (TaskCount){.kind = TASKS_PER_SLOT, .number = tasks_in_one_slot(task), .span = count->span};
    }
    rewrite_resources(emitter, draft, judge_type, &roles);
    fill_empty_slots(emitter, draft);
}

/* A lone slot of cores lies on one node, so `per node` can be said by putting that node around the job. */
static void name_the_only_node(const Emitter *emitter, Job *draft)
{
    const Resource *slot = NULL;
    EACH (root, draft->resources) {
        if ((*root)->per_node)
            continue;
        if (slot)
            return;
        slot = *root;
    }
    if (!slot || draft->resources.count == 1 || !resource_is_slot(slot) || slot->count.max != 1)
        return;
    EACH (child, slot->children)
        if (!resource_is(*child, (COMPUTE_ROLES & ~ROLE_BIT(ROLE_NODE)) | ROLE_BIT(ROLE_MEMORY)))
            return;
    Resource *node = draft_resource(emitter, "node", slot->span);
    Resources roots = draft->resources;
    draft->resources = (Resources){0};
    resource_attach(emitter->scratch, &draft->resources, NULL, node);
    EACH (root, roots) {
        (*root)->per_node = false;
        resource_attach(emitter->scratch, NULL, node, *root);
    }
}

static Fate judge_addition(const Emitter *emitter, Resource *resource, const void *context)
{
    (void)context;
    if (resource->edge) {
        report_loss(emitter, (Loss){"via", "the link is left out", resource->span}, "`via %s`",
                    resource->edge);
        return REMOVE;
    }
    if (resource->per_node) {
        Diagnostic *loss = report_loss(emitter, (Loss){"per-node", "it is left out", resource->span},
                                       "`%s per node`", resource_phrase(emitter, resource));
        add_advice(loss, "say how many nodes, and move it in with the slots: `node 2 { ... }`");
        return REMOVE;
    }
    EACH (test, resource->tests)
        report_loss(emitter, (Loss){"where", "the test is left out", test->span}, "a `where` test of `%s`",
                    test->key);
    resource->tests.count = 0;
    return KEEP;
}

void lose_v2_additions(const Emitter *emitter, Job *draft)
{
    name_the_only_node(emitter, draft);
    rewrite_resources(emitter, draft, judge_addition, NULL);
    fill_empty_slots(emitter, draft);
}

static bool is_lost(const Emitter *emitter, const Handling *handlings, Feature feature)
{
    const TargetOptions *options = emitter->options;
    return !handlings[feature].is_done &&
           (options->lose_all || strings_contain(&options->losses, feature_info(feature)->kind));
}

static Fate judge_accepted(const Emitter *emitter, Resource *resource, const void *handlings)
{
    if ((resource->edge && is_lost(emitter, handlings, FEATURE_VIA)) ||
        (resource_is(resource, ROLE_BIT(ROLE_MEMORY)) && is_lost(emitter, handlings, FEATURE_MEMORY)))
        return REMOVE;
    if (is_lost(emitter, handlings, FEATURE_WHERE))
        resource->tests.count = 0;
    if (is_lost(emitter, handlings, FEATURE_RANGES))
        resource->count = count_exactly(resource->count.min);
    return KEEP;
}

void lose_accepted(const Emitter *emitter, Job *draft, const Handling *handlings)
{
    if (is_lost(emitter, handlings, FEATURE_ALTERNATIVES))
        lose_alternatives(emitter, draft);
    rewrite_resources(emitter, draft, judge_accepted, handlings);
    fill_empty_slots(emitter, draft);
}

typedef struct {
    const Resource *first_slot;
    Map other_slots; /* by label */
} TaskSlots;

static Fate judge_slot_of_lost_task(const Emitter *emitter, Resource *resource, const void *context)
{
    (void)emitter;
    const TaskSlots *slots = context;
    if (resource_contains(resource, slots->first_slot) || resource_contains(slots->first_slot, resource))
        return KEEP;
    EACH_RESOURCE (inner, &resource->children)
        if (resource_is_slot(inner) && map_get(&slots->other_slots, inner->label))
            return REMOVE;
    return resource_is_slot(resource) && map_get(&slots->other_slots, resource->label) ? REMOVE : KEEP;
}

void lose_further_tasks(const Emitter *emitter, Job *draft)
{
    if (draft->tasks.count < 2)
        return;
    const Task *first = draft->tasks.items;
    TaskSlots slots = {.first_slot = first->slot};
    for (const Task *task = first + 1; task < first + draft->tasks.count; task++) {
        bool same_statement =
            task->span.origin == first->span.origin && task->span.start == first->span.start;
        Loss loss = {"tasks", "only the first runs", same_statement ? task->slot->span : task->span};
        Diagnostic *reported =
            report_loss(emitter, loss, "%s",
                        same_statement ? "tasks in more than one kind of slot" : "more than one task");
        add_note_at(reported, same_statement ? first->slot->span : first->span, "the first is here");
        map_put(emitter->scratch, &slots.other_slots, task->slot->label, task);
    }
    draft->tasks.count = 1;
    rewrite_resources(emitter, draft, judge_slot_of_lost_task, &slots);
}
