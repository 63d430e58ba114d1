/*
 * Reservations. A stock Flux cannot hold resources for later, and the nearest thing is a batch that may not
 * start before the window. jsl's scheduler is asked for the reservation itself.
 */
#include <math.h>

#include "compiler/base/json.h"
#include "compiler/lower/admission.h"
#include "compiler/target/flux/flux.h"
#include "compiler/target/rewrite.h"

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

static json_t *names_of(const Strings *names)
{
    json_t *list = json_array();
    EACH (name, *names)
        json_array_append_new(list, json_string_nocheck(*name));
    return list;
}

json_t *flux_reservation_request(const Emitter *emitter, const Job *reservation)
{
    const Window *window = reservation->window;
    Job *held = job_draft(emitter, reservation);
    add_tasks(emitter->scratch, held);
    EACH (option, reservation->options)
        if (same_text(option->target, "flux"))
            report_loss(emitter, (Loss){"option", "it is left out", option->span},
                        "an option of a reservation");
    const Job *lowered;
    json_t *request = flux_v2_request(emitter, held, &lowered);
    json_t *system = json_section(json_section(request, "attributes"), "system");
    json_put(system, "duration", json_real(reservation->duration.seconds));
    json_put(system, "constraints", jobspec_constraints(reservation));
    json_put_text(system, "queue", reservation->queue.text);
    json_t *entry =
        json_pack("{s:s s:o s:I s:o s:o s:b}", "name", reservation->id, "request", request,
                  window->may_start_later ? "not_before" : "start", (json_int_t)ceil(window->start.seconds),
                  "users", names_of(&window->users), "groups", names_of(&window->groups), "by_shape",
                  reservation_is_by_shape(reservation));
    json_put_text(entry, "bank", reservation->bank.text);
    return entry;
}

/* A nested instance knows no job outside it, and the outer one none inside. */
void flux_check_dependencies(const Emitter *emitter, const Job *job, bool defers_reservations)
{
    EACH (dependency, job->dependencies) {
        const Job *awaited = dependency->jobs.count ? dependency->jobs.items[0] : NULL;
        bool is_split = dependency->jobs.count > 1 && awaited->sweep->is_split;
        if (defers_reservations && awaited && (is_split || awaited->reservation != job->reservation) &&
            !job->batch)
            report_refusal(
                emitter, E_TARGET_LIMIT, dependency->span,
                "on Flux, a job can wait only for one that is within the same reservation, or none");
        else if (!awaited && starts_with(dependency_scheme(dependency), NAMED_SCHEME))
            report_refusal(emitter, E_TARGET_LIMIT, dependency->span,
                           "Flux cannot wait for `%s`, which it knows by no id", dependency->value);
        else if (!awaited && starts_with(dependency_scheme(dependency), "after") &&
                 (job->batch || (defers_reservations && job->reservation)))
            report_refusal(emitter, E_TARGET_LIMIT, dependency->span,
                           "on Flux, a job in a %s cannot wait for one outside it",
                           job->batch ? "batch" : "reservation");
    }
}
