/* Flux cannot hold resources for later. The nearest thing is a batch that may not start before the window. */
#include <math.h>

#include "compiler/base/json.h"
#include "compiler/target/flux/flux.h"

/* An instance must have shut down before its time is up, or it counts as failed. */
enum { SHUTDOWN_SECONDS = 30 };

/* RFC 33's `policy.access` */
static void allow(Arena *arena, Job *batch, const char *key, const Strings *names)
{
    if (!names->count)
        return;
    Attribute setting = {.value = json_owned_by(arena, json_array()), .span = batch->span};
    PUSH(arena, setting.path, "policy");
    PUSH(arena, setting.path, "access");
    PUSH(arena, setting.path, key);
    EACH (name, *names)
        json_array_append_new(setting.value, json_string_nocheck(*name));
    PUSH(arena, batch->config, setting);
}

/* With no job to run, the instance stays up for those that are submitted to it by hand. */
static Strings idle_command(Arena *arena, double seconds)
{
    Strings command = {0};
    PUSH(arena, command, "sleep");
    PUSH(arena, command, arena_printf(arena, "%.0f", fmax(seconds - SHUTDOWN_SECONDS, seconds / 2)));
    return command;
}

/* One for each innermost slot, as a batch has. */
static void add_tasks(Arena *arena, Job *batch)
{
    Task task = {.count = {.kind = TASKS_PER_SLOT, .number = 1}, .span = batch->span};
    if (!batch->jobs.count)
        task.command = idle_command(arena, batch->duration.seconds);
    EACH_RESOURCE (slot, &batch->resources) {
        task.slot = slot;
        if (resource_is_slot(slot) && !resources_find(&slot->children, ROLE_BIT(ROLE_SLOT)))
            PUSH(arena, batch->tasks, task);
    }
}

Job *flux_deferred_batch(const Emitter *emitter, const Job *reservation, const Jobs *jobs)
{
    Arena *arena = emitter->scratch;
    const Window *window = reservation->window;
    Job *batch = arena_copy(arena, reservation, sizeof *reservation);
    batch->kind = JOB_BATCH;
    batch->id = arena_printf(arena, "reservation:%s", reservation->id); /* no job can be called that */
    batch->name.text = job_name(reservation);
    Dependency start = {.kind = NOT_BEFORE,
                        .value = arena_printf(arena, "%.0f", ceil(window->start.seconds)),
                        .span = window->start.span};
    PUSH(arena, batch->dependencies, start);
    allow(arena, batch, "allow-user", &window->users);
    allow(arena, batch, "allow-group", &window->groups);
    EACH (job, *jobs) {
        if ((*job)->reservation != reservation)
            continue;
        PUSH(arena, batch->jobs, *job);
        batch->queue = batch->queue.text ? batch->queue : (*job)->queue;
    }
    add_tasks(arena, batch);
    return batch;
}

/* A nested instance knows no job outside it, and the outer one none inside. */
void flux_check_dependencies(const Emitter *emitter, const Job *job)
{
    EACH (dependency, job->dependencies) {
        const Job *awaited = dependency->jobs.count ? dependency->jobs.items[0] : NULL;
        bool is_split = dependency->jobs.count > 1 && awaited->sweep->is_split;
        if (awaited && (is_split || awaited->reservation != job->reservation) && !job->batch)
            report_refusal(
                emitter, E_TARGET_LIMIT, dependency->span,
                "on Flux, a job can wait only for one that is within the same reservation, or none");
        else if (!awaited && starts_with(dependency_scheme(dependency), NAMED_SCHEME))
            report_refusal(emitter, E_TARGET_LIMIT, dependency->span,
                           "Flux cannot wait for `%s`, which it knows by no id", dependency->value);
        else if (!awaited && starts_with(dependency_scheme(dependency), "after") &&
                 (job->batch || job->reservation))
            report_refusal(emitter, E_TARGET_LIMIT, dependency->span,
                           "on Flux, a job in a %s cannot wait for one outside it",
                           job->batch ? "batch" : "reservation");
    }
}
