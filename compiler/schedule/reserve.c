/* Asks for a reservation, and says what is in its way. */
#include <math.h>

#include "compiler/lower/admission.h"
#include "compiler/schedule/parts.h"
#include "runtime/formats/timestamp.h"

static void report_collision(Diagnostics *diagnostics, const Job *job, const ReservationResult *result)
{
    const Booking *first = result->rivals[0];
    Diagnostic *collision =
        report(diagnostics, E_COLLISION, job->span, "reservation `%s` collides with %s `%s`", job->id,
               first->is_reservation ? "reservation" : "job", first->name);
    for (uint32_t i = 0; i < result->rival_count; i++) {
        const Booking *other = result->rivals[i];
        add_note_at(collision, source_of(other).span, "`%s` holds its resources from %s to %s", other->name,
                    timestamp_of(other->start).text, timestamp_of(other->end).text);
    }
    add_note(collision, "%s", result->reason.text);
    add_advice(collision, "give it another window or fewer resources%s",
               first->is_live ? "" : ", or drop a kept booking with `--release`");
}

static void report_misfit(Diagnostics *diagnostics, const Job *job, const jslm_reason *reason)
{
    Diagnostic *misfit = report(diagnostics, E_NEVER_FITS, job->span,
                                "reservation `%s` cannot be made, because %s", job->id, reason->text);
    bool is_down = reason->cause == JSLM_CAUSE_DOWN;
    /* The code's own rule, which is the first note, is about a cluster with every host up. */
    if (misfit && is_down)
        misfit->notes.items[0].message = "a reservation takes only hosts that are up";
    add_advice(misfit, "%sask for less, or for other hosts",
               is_down ? "make it once its hosts are back, or " : "");
}

static void report_namesake(Diagnostics *diagnostics, const Job *job, const Booking *other)
{
    Span span = source_of(other).span;
    Diagnostic *taken =
        report(diagnostics, E_COLLISION, job->span, "there is another reservation called `%s`", job->id);
    add_note_at(taken, span, "it is from %s to %s", timestamp_of(other->start).text,
                timestamp_of(other->end).text);
    add_advice(taken,
               span.origin      ? "rename one of them"
               : other->is_live ? "rename this one, or leave it out: a job can be `within` the cluster's"
                                : "rename this one, or replace that one with `--release %s`",
               job->id);
}

/* As after the program has been submitted. Slurm keeps a reservation's length in whole minutes. */
static bool is_made_already(const Booking *live, const ReservationRequest *request)
{
    int64_t start = request->may_start_later ? live->start : request->start;
    double end = (double)start + jslm_plan_duration(&request->request.plan);
    return live->start >= request->start && fabs((double)live->end - end) < 60;
}

static void take_as_asked(Scheduler *scheduler, Booking *booking, const Job *job)
{
    booking->context =
        arena_copy(scheduler->arena, &(BookingSource){.span = job->span}, sizeof(BookingSource));
}

void scheduler_add_reservation(Scheduler *scheduler, const PlannedJob *planned)
{
    const Job *job = planned->job;
    Diagnostics *diagnostics = scheduler->diagnostics;
    ReservationRequest request = {request_of(scheduler, planned), whole_seconds(job->window->start.seconds),
                                  names_of(job->window->users),   names_of(job->window->groups),
                                  reservation_is_by_shape(job),   job->window->may_start_later};
    Booking *namesake = schedule_find_reservation(scheduler->schedule, job->id);
    if (namesake && namesake->is_live) {
        if (is_made_already(namesake, &request))
            take_as_asked(scheduler, namesake, job);
        else
            report_namesake(diagnostics, job, namesake);
        return;
    }
    ReservationResult result;
    jslm_error error;
    jslm_status status = schedule_add_reservation(scheduler->schedule, &request, &result, &error);
    must_have_memory(status != JSLM_NO_MEMORY);
    if (status != JSLM_OK) {
        report(diagnostics, E_STATE, job->span, "the state file that keeps `%s` %s", job->id, error.message);
        return;
    }
    switch (result.verdict) {
    case RESERVATION_MADE:
        take_as_asked(scheduler, result.booking, job);
        break;
    case RESERVATION_NAME_TAKEN:
        report_namesake(diagnostics, job, result.booking);
        break;
    case RESERVATION_IN_THE_PAST:
        add_advice(report(diagnostics, E_TIME, job->window->start.span,
                          "the window of `%s` starts in the past: it is now %s", job->id,
                          timestamp_of(scheduler->schedule->now).text),
                   "give it a later start, or plan from another moment with `--now`");
        break;
    case RESERVATION_COLLIDES:
        report_collision(diagnostics, job, &result);
        break;
    case RESERVATION_DOES_NOT_FIT:
        report_misfit(diagnostics, job, &result.reason);
        break;
    }
}
