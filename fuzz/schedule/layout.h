/* Lays a program out in a schedule, as `jsl schedule` does, and remembers what each booking was made from. */
#ifndef JSL_FUZZ_SCHEDULE_LAYOUT_H
#define JSL_FUZZ_SCHEDULE_LAYOUT_H

#include "compiler/lower/admission.h"
#include "compiler/schedule/scheduler.h"
#include "compiler/target/catalog/catalog.h"
#include "fuzz/emit_promises.h"

#define ASKING_USER "ann"
#define ASKING_GROUP "lab"

typedef struct {
    PlannedJob planned;
    uint32_t queue;         /* or JSLM_NONE */
    const Booking *booking; /* NULL for a reservation that could not be made */
} Order;

typedef struct {
    Arena *arena;
    Schedule *schedule;
    VECTOR(Order) orders; /* as they were placed */
    bool is_repeat;       /* they were placed before, and the schedule keeps that */
} Layout;

static void free_binding(void *binding)
{
    jslm_binding_free(binding);
}

static Order order_of(const Layout *layout, Gate *gate, const Job *job)
{
    Arena *arena = layout->arena;
    Text bytes = {0};
    jslm_plan plan;
    Diagnostics diagnostics = {.arena = arena};
    target_check(target_named("plan"), &(TargetOptions){0}, job, &diagnostics);
    REQUIRE(!diagnostics.errors);
    target_emit(target_named("plan"), &(TargetOptions){0}, job, &bytes);
    REQUIRE(jslm_plan_open(bytes.data, bytes.length, &plan, NULL) == JSLM_OK);
    Admission admission = admit_job(gate, job, &plan);
    PlannedJob planned = {.plan = admission.plan, .job = job};
    planned.plan.bytes = arena_copy(arena, admission.plan.bytes, admission.plan.size);
    if (admission.verdict != ADMITTED) {
        REQUIRE(admission.reason[0] && admission_blame(job, &admission).origin);
        Refusal refusal = {admission.verdict == ADMITTED_TO_WAIT ? BOOKING_BUSY : BOOKING_NEVER,
                           arena_strdup(arena, admission.reason), admission.position};
        planned.refusal = arena_copy(arena, &refusal, sizeof refusal);
    } else if (admission.packing.most_hosts) {
        planned.packing = arena_copy(arena, &admission.packing, sizeof admission.packing);
    }
    text_free(&bytes);
    jslm_binding *binding;
    REQUIRE(jslm_bind(layout->schedule->cluster, &planned.plan, &binding, NULL) == JSLM_OK);
    arena_defer(arena, free_binding, binding);
    planned.binding = binding;
    return (Order){planned, admission.queue, NULL};
}

static void take_orders(Layout *layout, const Program *program)
{
    Gate *gate = gate_in(layout->arena, layout->schedule->cluster);
    for (int may_start_later = 0; may_start_later <= 1; may_start_later++)
        EACH (reservation, program->reservations)
            if ((*reservation)->window->may_start_later == may_start_later)
                PUSH(layout->arena, layout->orders, order_of(layout, gate, *reservation));
    EACH (job, program->jobs)
        PUSH(layout->arena, layout->orders, order_of(layout, gate, *job));
}

/* Unlike the command, it goes on after a reservation fails, whose jobs are then refused. */
static void place_orders(Layout *layout)
{
    Schedule *schedule = layout->schedule;
    Diagnostics *diagnostics = NEW(layout->arena, Diagnostics);
    diagnostics->arena = layout->arena;
    SchedulerOptions options = {.may_wait = true, .follows_jobs = true, .user = ASKING_USER};
    PUSH(layout->arena, options.groups, ASKING_GROUP);
    Scheduler *scheduler = scheduler_start(schedule, options, diagnostics);
    REQUIRE(!diagnostics->errors);
    EACH (order, layout->orders) {
        const Job *job = order->planned.job;
        size_t errors = diagnostics->errors;
        if (job->window) {
            scheduler_add_reservation(scheduler, &order->planned);
            order->booking =
                diagnostics->errors > errors ? NULL : schedule_find_reservation(schedule, job->id);
        } else {
            scheduler_add_job(scheduler, &order->planned);
            order->booking = schedule->bookings.items[schedule->bookings.count - 1];
        }
        REQUIRE(diagnostics->errors > errors || (order->booking && same_text(order->booking->name, job->id)));
    }
    EACH (diagnostic, diagnostics->list)
        require_sound_diagnostic(*diagnostic);
}

static const Booking *booking_of(const Layout *layout, const Job *job)
{
    const Booking *found = NULL;
    EACH (order, layout->orders)
        found = order->planned.job == job ? order->booking : found;
    REQUIRE(found);
    return found;
}

#endif
