/* Giving a job another count. What it held until then stays a booking of its own, for accounting. */
#include "runtime/formats/timestamp.h"
#include "runtime/schedule/parts.h"

/* A resizing moves nothing that stays, so the counts tell. */
static bool have_same_counts(const jslm_allocation *a, const jslm_allocation *b)
{
    jslm_grant of_a, of_b;
    jslm_cursor in_b = {0};
    for (jslm_cursor in_a = {0}; jslm_allocation_next(a, &in_a, &of_a);)
        if (!jslm_allocation_next(b, &in_b, &of_b) || of_a.request != of_b.request ||
            of_a.count != of_b.count)
            return false;
    return true;
}

jslm_status exchange_allocation(jslm_timeline *timeline, Booking *booking, const jslm_allocation *allocation,
                                jslm_error *error)
{
    jslm_allocation *copy = jslm_allocation_copy(allocation);
    jslm_status status =
        copy ? jslm_timeline_exchange(timeline, &booking->hold, copy, booking->start, error) : JSLM_NO_MEMORY;
    if (status == JSLM_OK)
        booking_set_allocation(booking, copy);
    else
        jslm_allocation_free(copy);
    return status;
}

/* The job ends now, and a booking after it takes over its hold. */
static jslm_status continue_with(Schedule *schedule, Booking **job, const jslm_allocation *allocation,
                                 jslm_error *error)
{
    Booking *before = *job;
    Booking *after = booking_for(
        &(Request){.plan = before->plan, .bank = before->bank, .user = before->user, .title = before->title},
        before->name);
    jslm_status status = memory_status(after && schedule_reserve(schedule));
    if (status == JSLM_OK) {
        after->hold = before->hold;
        booking_set_times(after, schedule->now, before->end, schedule->now);
        status = exchange_allocation(timeline_of(schedule, before), after, allocation, error);
    }
    if (status != JSLM_OK) {
        booking_free(after);
        return status;
    }
    after->within = before->within;
    after->context = before->context;
    after->continues = after->is_held = true;
    before->end = schedule->now;
    before->is_held = false;
    before->kept = true;
    before->stored.text = NULL;
    booking_clear_reason(before);
    schedule_insert(schedule, schedule_index_of(schedule, before) + 1, after);
    *job = after;
    return JSLM_OK;
}

static jslm_status take(Schedule *schedule, Booking **job, const jslm_allocation *allocation,
                        jslm_error *error)
{
    if (have_same_counts((*job)->allocation, allocation))
        return JSLM_OK;
    /* Its reason is worked out first, as nothing may fail once it has changed. */
    Booking trial = {.allocation = allocation};
    if (!note_down_host(schedule, &trial))
        return JSLM_NO_MEMORY;
    jslm_status status = (*job)->start < schedule->now
                             ? continue_with(schedule, job, allocation, error)
                             : exchange_allocation(timeline_of(schedule, *job), *job, allocation, error);
    if (status == JSLM_OK)
        (*job)->reason = trial.reason;
    else
        booking_clear_reason(&trial);
    return status;
}

static jslm_status check_resizable(const Schedule *schedule, const Booking *job, jslm_error *error)
{
    uint32_t next = schedule_index_of(schedule, job) + 1;
    if (job->is_reservation)
        return jslm_fail(error, JSLM_INVALID, "it is a reservation, and only a job can be");
    if (!booking_is_placed(job))
        return jslm_fail(error, JSLM_INVALID, "it was not placed");
    if (job->end <= schedule->now || !job->is_held) {
        while (next < schedule->bookings.count && schedule->bookings.items[next]->continues)
            job = schedule->bookings.items[next++];
        return jslm_fail(error, JSLM_INVALID, "it ended at %s", timestamp_of(job->end).text);
    }
    if (next < schedule->bookings.count && schedule->bookings.items[next]->continues)
        return jslm_fail(error, JSLM_INVALID, "it was resized at %s, which is later than now",
                         timestamp_of(job->end).text);
    return JSLM_OK;
}

jslm_status schedule_resize(Schedule *schedule, Booking **job, uint64_t count, jslm_verdict *verdict,
                            jslm_error *error)
{
    const Booking *old = *job;
    jslm_resize_options options = {
        .api = JSLM_API, .count = count, .budget = schedule->budget, .at = later(old->start, schedule->now)};
    jslm_binding *binding = NULL;
    jslm_result result = {0};
    forget_holds(schedule);
    jslm_status status = check_resizable(schedule, old, error);
    if (status == JSLM_OK)
        status = jslm_bind(schedule->cluster, &old->plan, &binding, error);
    if (status == JSLM_OK)
        status = jslm_timeline_resize(timeline_of(schedule, old), old->hold, binding, schedule->workspace,
                                      old->allocation, &options, &result, error);
    if (status == JSLM_OK && result.allocation)
        status = take(schedule, job, result.allocation, error);
    jslm_binding_free(binding);
    *verdict = result.verdict;
    if (status == JSLM_OK && result.allocation) {
        (*job)->kept = false;
        (*job)->position = (jslm_position){0};
    }
    return status == JSLM_NO_MEMORY ? out_of_memory(error) : status;
}
