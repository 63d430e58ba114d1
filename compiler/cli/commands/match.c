/* jsl match: places the jobs in order on one cluster, each keeping what it got. */
#include "compiler/base/clock.h"
#include "compiler/cli/message.h"
#include "compiler/cli/placement.h"

static Status match_job(Placement *placement, jslm_state *state, const PlannedJob *job)
{
    const char *title = job->job ? job->job->name.text : NULL;
    placement->jobs++;
    if (job->refusal)
        return print_booking(placement, &(Booking){.name = jslm_plan_name(&job->plan),
                                                   .title = title,
                                                   .plan = job->plan,
                                                   .status = job->refusal->status,
                                                   .reason = job->refusal->reason,
                                                   .position = job->refusal->position});
    jslm_result result;
    jslm_reason reason;
    jslm_error error;
    jslm_match_options options = {.api = JSLM_API, .budget = placement->budget};
    if (jslm_match(state, job->binding, placement->workspace, &options, &result, &error) != JSLM_OK)
        return show_runtime_error(&job->plan, &error);
    Booking booking = {.name = jslm_plan_name(&job->plan),
                       .title = title,
                       .plan = job->plan,
                       .allocation = result.allocation,
                       .status = booking_status_of(result.verdict)};
    if (!result.allocation) {
        if (jslm_explain(state, job->binding, placement->workspace, result.verdict, &reason, &error) !=
            JSLM_OK)
            return show_runtime_error(&job->plan, &error);
        booking.reason = reason.text;
        /* The binding may be another job's, so the place to blame is looked up in this job's own plan. */
        booking.position = jslm_plan_position(&job->plan, reason.request);
    }
    return print_booking(placement, &booking);
}

static void free_state(void *state)
{
    jslm_state_free(state);
}

static Status match_now(Placement *placement)
{
    const Workload *workload = &placement->workload;
    double started = clock_seconds();
    jslm_state *state = jslm_state_new(workload->choice.cluster);
    must_have_memory(state);
    arena_defer(workload->arena, free_state, state);
    placement->set_up = clock_seconds() - started;
    Status status = STATUS_OK;
    for (uint64_t round = 0; round < placement->repeat && workload->jobs.count; round++) {
        EACH (job, workload->jobs) {
            status = worse(status, match_job(placement, state, job));
            if (!keep_writing(placement))
                return status;
        }
    }
    return status;
}

static Status match_in_time(Placement *placement)
{
    Schedule *schedule;
    Status status = lay_out(
        placement, (SchedulerOptions){.may_wait = flag_given(placement->arguments, FLAG_RESERVE)}, &schedule);
    if (status != STATUS_OK)
        return status;
    EACH (booking, schedule->bookings)
        if (!(*booking)->kept)
            fit_name(placement, (*booking)->name);
    EACH (booking, schedule->bookings)
        if (!(*booking)->kept && keep_writing(placement))
            status = worse(status, print_booking(placement, *booking));
    return status;
}

static void warn_of_dependencies(const Workload *workload)
{
    Diagnostics diagnostics = {.arena = workload->arena};
    EACH (planned, workload->jobs)
        if (planned->job && planned->job->dependencies.count && !diagnostics.list.count)
            add_advice(report(&diagnostics, W_LOST_DEPENDENCY, planned->job->dependencies.items->span,
                              "`jsl match` places the jobs side by side, whatever they wait for"),
                       "`jsl schedule` follows dependencies");
    show_diagnostics(&diagnostics);
}

static Status match(Placement *placement)
{
    const Arguments *arguments = placement->arguments;
    bool needs_time = flag_given(arguments, FLAG_RESERVE) || flag_given(arguments, FLAG_STATE) ||
                      flag_given(arguments, FLAG_NOW);
    needs_time |= placement->workload.choice.scheduler != NULL; /* what is in use there lies in time */
    EACH (planned, placement->workload.jobs)
        needs_time |= planned->packing ||
                      (planned->job && (planned->job->kind == JOB_RESERVATION || planned->job->within.text));
    warn_of_dependencies(&placement->workload);
    return needs_time ? match_in_time(placement) : match_now(placement);
}

static Status run_match(const Arguments *arguments)
{
    return placement_run(arguments, false, match);
}

const Command match_command = {
    .name = "match",
    .summary = "place programs, jobspecs or plans on a cluster, or say why not",
    .many_files = true,
    .flags =
        (const FlagUse[]){
            {FLAG_JSON, "print one JSON object a job, with its R"},
            {FLAG_RESERVE, "give a job that is busy now its earliest start"},
            {FLAG_REPEAT, "give the list of jobs N times"},
            {FLAG_RESIZE, "shrink or grow a job of the state within its range; may be repeated"},
            PLACEMENT_FLAGS,
        },
    .examples = "  jsl match train.jsl --cluster cluster.json\n"
                "  jsl match queue.jsonl --cluster cluster.json --reserve --json --stats\n",
    .run = run_match,
};
