/* A job's resources and tasks, with no slot or label that the language would imply. */
#include <inttypes.h>

#include "compiler/import/listed.h"
#include "compiler/import/print/names.h"
#include "compiler/import/print/parts.h"

static const Roles slot_role = ROLE_BIT(ROLE_SLOT), node_role = ROLE_BIT(ROLE_NODE);

typedef VECTOR(const Task *) TaskList;

typedef struct {
    Printer *printer;
    const Job *job;
    Map default_labels; /* of the slots that would be given theirs anyway */
    Map tasks_by_label; /* each slot's TaskList */
    bool one_command;   /* a task in the job's own block says them all */
    bool slots_implied;
} Request;

/* ---- What need not be said ---- */

static bool same_environment(const Environment *a, const Environment *b)
{
    for (uint32_t i = 0; i < a->count && a->count == b->count; i++)
        if (!same_text(a->items[i].name, b->items[i].name) ||
            !same_text(a->items[i].value, b->items[i].value))
            return false;
    return a->count == b->count;
}

static bool same_task(const Task *a, const Task *b)
{
    return same_words(&a->command, &b->command) && a->count.kind == b->count.kind &&
           a->count.number == b->count.number && same_text(a->count.per_type, b->count.per_type) &&
           same_text(a->distribution.text, b->distribution.text) &&
           same_environment(&a->environment, &b->environment);
}

/* Such a command runs in each innermost slot that holds compute; its `env` would be the whole job's. */
static bool has_one_command(const Job *job)
{
    const Task *first = job->tasks.items;
    if (!job->tasks.count || first->environment.count ||
        (job->tasks.count > 1 && first->count.kind == TASKS_TOTAL))
        return false;
    bool any_compute = resources_find(&first->slot->children, COMPUTE_ROLES) != NULL;
    uint32_t next = 0;
    EACH_RESOURCE (slot, &job->resources) {
        if (!resource_is_slot(slot) || resources_find(&slot->children, slot_role) ||
            (any_compute && !resources_find(&slot->children, COMPUTE_ROLES)))
            continue;
        if (next == job->tasks.count || job->tasks.items[next].slot != slot ||
            !same_task(first, &job->tasks.items[next++]))
            return false;
    }
    return next == job->tasks.count;
}

/* Unlabelled slots take `default`, `default-2`, ... in turn, passing over the labels that are written. */
static Map find_default_labels(Arena *arena, const Job *job)
{
    Map written = {0}, defaults = {0};
    EACH_RESOURCE (resource, &job->resources)
        if (resource->label && (resource->edge || !resource_is_slot(resource)))
            map_put(arena, &written, resource->label, resource);
    EACH_RESOURCE (slot, &job->resources)
        if (resource_is_slot(slot) && !map_get(&written, slot->label) &&
            same_text(slot->label, default_label(arena, defaults.entries.count + 1)))
            map_put(arena, &defaults, slot->label, slot);
    return defaults;
}

static bool is_single(const Resource *resource)
{
    return resource->count.kind == COUNT_EXACT && resource->count.min == 1;
}

static const Resource *only_child(const Resource *resource)
{
    return resource->children.count == 1 ? resource->children.items[0] : NULL;
}

/* Where an implied slot would draw a warning for taking more than it names, the slot is written out. */
static bool is_implied_for_node(const Resource *slot)
{
    const Resource *node = only_child(slot);
    if (node && resource_is(node, node_role))
        return is_single(node) && !node->unit &&
               !resources_find(&node->children, SPINE_ROLES | ROLE_BIT(ROLE_MEMORY)) &&
               !resource_above(slot, node_role);
    return slot->parent && resource_is(slot->parent, node_role) && only_child(slot->parent) &&
           is_single(slot) && resources_find(&slot->children, CPU_ROLES) &&
           !resources_find(&slot->children, node_role | ROLE_BIT(ROLE_SOCKET));
}

static bool is_implied_for_all(const Job *job, const Resource *slot)
{
    for (uint32_t i = 1; i < job->resources.count; i++)
        if (!job->resources.items[i]->per_node)
            return false;
    return slot == job->resources.items[0] && is_single(slot) &&
           !resources_find(&slot->children, ROLE_BIT(ROLE_SOCKET));
}

static bool are_slots_implied(const Request *request)
{
    const Job *job = request->job;
    bool has_node = resources_find(&job->resources, node_role) != NULL;
    EACH_RESOURCE (resource, &job->resources) {
        if (resource_is(resource, node_role) && !resource_above(resource, slot_role) &&
            !resources_find(&resource->children, slot_role))
            return false;
        if (resource_is_slot(resource) &&
            (!map_get(&request->default_labels, resource->label) || resource->alternative ||
             resource->sharing || resource->unit || resource->tests.count ||
             resource_above(resource, slot_role) ||
             !(has_node ? is_implied_for_node(resource) : is_implied_for_all(job, resource))))
            return false;
    }
    return request->one_command;
}

/* ---- Tasks ---- */

static void print_task_settings(Printer *printer, const Task *task)
{
    Text *text = &printer->text;
    TaskCount count = task->count;
    if (count.per_type)
        text_printf(text, "tasks %" PRId64 " per %s\n", count.per_count,
                    declared_as(printer->arena, count.per_type));
    else if (count.kind == TASKS_TOTAL || count.number > 1)
        text_printf(text, "tasks %" PRId64 "%s\n", count.number,
                    count.kind == TASKS_TOTAL ? "" : " per slot");
    if (task->distribution.text)
        text_printf(text, "distribution %s\n", spell_string(printer->arena, task->distribution.text));
    print_environment(printer, &task->environment);
}

static void print_command(Printer *printer, const Job *job, const Task *task)
{
    Text *text = &printer->text;
    const char *script = script_text(job, &printer->files, task);
    if (script)
        text_printf(text, "script %s\n", spell_document(printer->arena, script));
    if (script || !task->command.count)
        return;
    bool has_template = false;
    text_add(text, "run");
    EACH (word, task->command) {
        bool is_bare = is_bare_word(*word) && !(word == task->command.items && strchr(*word, '='));
        text_printf(text, " %s", is_bare ? *word : spell_string(printer->arena, *word));
        has_template |= strstr(*word, "{{") != NULL;
    }
    if (has_template)
        text_printf(text, " # jsl: allow %s", code_info(W_FLUX_TEMPLATE)->name);
    text_add(text, "\n");
}

static Map group_tasks(Arena *arena, const Job *job)
{
    Map by_label = {0};
    EACH (task, job->tasks) {
        TaskList *tasks = map_get(&by_label, task->slot->label);
        if (!tasks)
            map_put(arena, &by_label, task->slot->label, tasks = NEW(arena, TaskList));
        PUSH(arena, *tasks, task);
    }
    return by_label;
}

/* A slot's own settings would reach the tasks of the slots inside it too. */
static void print_tasks_in(const Request *request, const Resource *slot)
{
    Printer *printer = request->printer;
    const Job *job = request->job;
    const TaskList *tasks = map_get(&request->tasks_by_label, slot->label);
    if (!tasks)
        return;
    bool grouped = job->kind != JOB_BATCH && (tasks->count > 1 || resources_find(&slot->children, slot_role));
    EACH (item, *tasks) {
        const Task *task = *item;
        text_add(&printer->text, grouped ? "task" : "");
        size_t start = grouped ? open_block(&printer->text) : 0;
        print_task_settings(printer, task);
        if (job->kind != JOB_BATCH)
            print_command(printer, job, task);
        if (grouped)
            close_block(&printer->text, start);
    }
}

void print_job_task(Printer *printer, const Job *job)
{
    bool one_command = has_one_command(job);
    if (one_command)
        print_task_settings(printer, job->tasks.items);
    if (one_command || (job->kind == JOB_BATCH && job->tasks.count))
        print_command(printer, job, job->tasks.items);
}

/* ---- Resources ---- */

/* A core or GPU outside every slot is the job's own without saying so. */
static const char *sharing_word(const Resource *resource)
{
    if (resource->sharing == SHARING_SHARED)
        return " shared";
    bool is_implied = resource_is(resource, CPU_ROLES | ROLE_BIT(ROLE_GPU));
    for (const Resource *outer = resource->parent; outer; outer = outer->parent)
        is_implied &= !outer->edge && !resource_is_slot(outer);
    return resource->sharing == SHARING_EXCLUSIVE && !is_implied ? " exclusive" : "";
}

static void print_header(const Request *request, const Resource *resource, Count count)
{
    Arena *arena = request->printer->arena;
    Text *text = &request->printer->text;
    if (resource->edge)
        text_printf(text, "via %s ", block_name(arena, resource->edge));
    if (resource->type)
        text_add(text, declared_as(arena, resource->type->name));
    const char *unit = resource->unit && unit_however_cased(resource->unit) ? resource->unit : NULL;
    if (!resource->edge && (unit || count.kind != COUNT_EXACT || count.min > 1)) {
        text_add_char(text, ' ');
        text_add_count(text, count, unit);
    }
    text_add(text, resource->per_node ? " per node" : "");
    if (resource->label && map_get(&request->default_labels, resource->label) != resource)
        text_printf(text, "%s%s", resource->edge ? "" : " as ", spell_key(arena, resource->label));
    text_add(text, sharing_word(resource));
    EACH (test, resource->tests)
        text_printf(text, " %s %s %s %s", test == resource->tests.items ? "where" : "and",
                    spell_key(arena, test->key), test->comparison, spell_datum(arena, test->value));
}

static void print_list(const Request *request, const Resources *resources);

static void print_resource(const Request *request, const Resource *resource, Count count)
{
    Text *text = &request->printer->text;
    if (request->slots_implied && resource_is_slot(resource)) {
        const Resource *node = only_child(resource);
        if (node && resource_is(node, node_role))
            print_resource(request, node, resource->count);
        else
            print_list(request, &resource->children);
        return;
    }
    if (resource->alternative > 1) {
        text_truncate(text, text->length - 1);
        text_add(text, " or ");
    }
    print_header(request, resource, count);
    size_t start = open_block(text);
    print_list(request, &resource->children);
    if (!request->one_command && resource_is_slot(resource))
        print_tasks_in(request, resource);
    close_block(text, start);
}

static void print_list(const Request *request, const Resources *resources)
{
    EACH (resource, *resources)
        print_resource(request, *resource, (*resource)->count);
}

void print_resources(Printer *printer, const Job *job)
{
    Request request = {.printer = printer,
                       .job = job,
                       .default_labels = find_default_labels(printer->arena, job),
                       .tasks_by_label = group_tasks(printer->arena, job),
                       .one_command = has_one_command(job)};
    request.slots_implied = are_slots_implied(&request);
    print_list(&request, &job->resources);
}
