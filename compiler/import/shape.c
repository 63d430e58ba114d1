/* A shape as a job. It has no task and perhaps no slot, so it gets those that a program would. */
#include "compiler/import/shape.h"

#include "compiler/import/jobspec_parts.h"
#include "compiler/ir/implied.h"

static bool label_is_used(const Job *job, const char *label)
{
    EACH_RESOURCE (resource, &job->resources)
        if (same_text(resource->label, label))
            return true;
    return false;
}

static void add_implied_slots(Arena *arena, Job *job)
{
    imply_slots(arena, job, type_new(arena, "slot"), type_new(arena, "core"));
    size_t number = 0;
    EACH_RESOURCE (slot, &job->resources)
        while (resource_is_slot(slot) && !slot->label) {
            const char *label = ++number > 1 ? arena_printf(arena, "default-%zu", number) : "default";
            slot->label = label_is_used(job, label) ? NULL : label;
        }
}

static bool is_innermost_slot(const Resource *resource)
{
    return resource_is_slot(resource) && !resources_find(&resource->children, ROLE_BIT(ROLE_SLOT));
}

static void add_tasks(Arena *arena, Job *job, Task task, bool compute_only)
{
    task.count = (TaskCount){.kind = TASKS_PER_SLOT, .number = 1};
    EACH_RESOURCE (slot, &job->resources) {
        task.slot = slot;
        if (is_innermost_slot(slot) && (!compute_only || resources_find(&slot->children, COMPUTE_ROLES)))
            PUSH(arena, job->tasks, task);
    }
}

static bool shape_read(const Source *shape, Diagnostics *diagnostics, Job *job, Task task)
{
    Arena *arena = diagnostics->arena;
    size_t errors = diagnostics->errors;
    Place place = {0};
    Field list = {.value = shape_parse(shape, diagnostics, &place), .place = &place};
    if (!list.value)
        return false;
    JobspecReader reader = {.diagnostics = diagnostics};
    JobReading reading = {.reader = &reader, .diagnostics = diagnostics, .arena = arena, .job = job};
    read_resources(&reading, &list, NULL);
    check_edges(&reading);
    arena_free(&reading.scratch);
    if (diagnostics->errors > errors)
        return false;
    if (!resources_find(&job->resources, ROLE_BIT(ROLE_SLOT)))
        add_implied_slots(arena, job);
    add_tasks(arena, job, task, true);
    if (!job->tasks.count)
        add_tasks(arena, job, task, false);
    return true;
}

Program *import_shape(const Source *shape, Diagnostics *diagnostics)
{
    Arena *arena = diagnostics->arena;
    Job *job = NEW(arena, Job);
    job->id = job->name.text = "shape";
    job->span = source_span(shape, 0, shape->length);
    Task task = {.span = job->span};
    PUSH(arena, task.command, "hostname");
    if (!shape_read(shape, diagnostics, job, task))
        return NULL;
    Program *program = NEW(arena, Program);
    program->source = shape;
    PUSH(arena, program->jobs, job);
    return program;
}
