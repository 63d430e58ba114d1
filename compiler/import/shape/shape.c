/* A shape as a job. It has no task and perhaps no slot, so it gets those that a program would. */
#include "compiler/import/shape/shape.h"

#include "compiler/import/jobspec/parts.h"
#include "compiler/ir/implied.h"

static bool is_innermost_slot(const Resource *resource)
{
    return resource_is_slot(resource) && !resources_find(&resource->children, ROLE_BIT(ROLE_SLOT));
}

static void add_tasks(Arena *arena, Job *job, bool compute_only)
{
    Task task = {.count = {.kind = TASKS_PER_SLOT, .number = 1}, .span = job->span};
    PUSH(arena, task.command, "hostname");
    EACH_RESOURCE (slot, &job->resources) {
        task.slot = slot;
        if (is_innermost_slot(slot) && (!compute_only || resources_find(&slot->children, COMPUTE_ROLES)))
            PUSH(arena, job->tasks, task);
    }
}

static bool read_shape(const Source *shape, Diagnostics *diagnostics, Job *job)
{
    Arena *arena = diagnostics->arena;
    size_t errors = diagnostics->errors;
    Parsed list = shape_parse(shape, diagnostics);
    if (!list.value)
        return false;
    JobspecReader reader = {.diagnostics = diagnostics};
    JobReading reading = {.reader = &reader, .diagnostics = diagnostics, .arena = arena, .job = job};
    read_resources(&reading, &(Field){list.value, &list.place, .diagnostics = diagnostics}, NULL);
    check_edges(&reading);
    if (diagnostics->errors == errors && !resources_find(&job->resources, ROLE_BIT(ROLE_SLOT))) {
        imply_slots(arena, job, type_new(arena, "slot"), type_new(arena, "core"));
        label_slots(&reading);
    }
    arena_free(&reading.scratch);
    return diagnostics->errors == errors;
}

Program *import_shape(const Source *shape, Diagnostics *diagnostics)
{
    Arena *arena = diagnostics->arena;
    Job *job = NEW(arena, Job);
    job->id = job->name.text = "shape";
    job->span = source_span(shape, 0, shape->length);
    if (!read_shape(shape, diagnostics, job))
        return NULL;
    add_tasks(arena, job, true);
    if (!job->tasks.count)
        add_tasks(arena, job, false);
    Program *program = NEW(arena, Program);
    program->source = shape;
    PUSH(arena, program->jobs, job);
    return program;
}
