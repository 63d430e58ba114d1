#include "runtime/schedule/parts.h"
#include "runtime/util/bisect.h"

typedef struct {
    int64_t time, running; /* from this time to the next step's */
    uint32_t ending;       /* the newest member that ends at this time */
} Step;

typedef struct {
    const Booking *job;
    uint32_t older; /* the next that ends when it does */
} Member;

static Step *steps_of(const Limiter *limiter)
{
    return (Step *)limiter->steps.data;
}

static size_t step_count(const Limiter *limiter)
{
    return limiter->steps.length / sizeof(Step);
}

/* How many steps are at or before `time`. */
static size_t steps_until(const Limiter *limiter, int64_t time)
{
    size_t at;
    BISECT(at, step_count(limiter), steps_of(limiter)[at].time <= time);
    return at;
}

int64_t limiter_first_room(Limiter *limiter, int64_t earliest, int64_t duration)
{
    if (earliest < limiter->full_from || earliest > limiter->full_until)
        limiter->full_from = limiter->full_until = earliest;
    int64_t start = limiter->full_until;
    size_t next = steps_until(limiter, start), count = step_count(limiter);
    for (size_t i = next - (next > 0); i < count; i++) {
        const Step *step = &steps_of(limiter)[i];
        if (step->time >= time_after(start, duration))
            break;
        if (step->running < limiter->limit)
            continue;
        start = i + 1 < count ? step[1].time : JSLM_FOREVER;
        if (step->time <= limiter->full_until)
            limiter->full_until = start;
    }
    return start;
}

bool limiter_is_full(const Limiter *limiter, int64_t time)
{
    size_t count = steps_until(limiter, time);
    return count && steps_of(limiter)[count - 1].running >= limiter->limit;
}

bool limiter_reserve(Limiter *limiter)
{
    return buffer_reserve(&limiter->steps, 2 * sizeof(Step)) &&
           buffer_reserve(&limiter->members, sizeof(Member));
}

/* The index of the step at exactly `time`, which is added if need be. */
static size_t split_at(Limiter *limiter, int64_t time)
{
    size_t index = steps_until(limiter, time);
    Step *step = &steps_of(limiter)[index];
    Step before = index ? step[-1] : (Step){.time = INT64_MIN};
    if (before.time == time)
        return index - 1;
    memmove(step + 1, step, (step_count(limiter) - index) * sizeof *step);
    limiter->steps.length += sizeof *step;
    *step = (Step){time, before.running, 0};
    return index;
}

void limiter_add(Limiter *limiter, const Booking *job)
{
    size_t first = split_at(limiter, job->start), last = split_at(limiter, job->end);
    for (; first < last; first++)
        steps_of(limiter)[first].running++;
    uint32_t *ending = &steps_of(limiter)[last].ending;
    buffer_append(&limiter->members, &(Member){job, *ending}, sizeof(Member));
    *ending = (uint32_t)(limiter->members.length / sizeof(Member));
}

uint32_t limiter_newest_ending(const Limiter *limiter, int64_t time)
{
    size_t count = steps_until(limiter, time);
    return count && steps_of(limiter)[count - 1].time == time ? steps_of(limiter)[count - 1].ending : 0;
}

bool limiter_list_ending(const Limiter *limiter, uint32_t newest, jslm_buffer *jobs)
{
    const Member *members = (const Member *)limiter->members.data;
    size_t count = 0;
    for (uint32_t number = newest; number; number = members[number - 1].older)
        count++;
    const Booking **list = (const Booking **)buffer_push(jobs, count * sizeof(Booking *));
    for (uint32_t number = newest; list && number; number = members[number - 1].older)
        list[--count] = members[number - 1].job;
    return list != NULL;
}

void limiter_free(Limiter *limiter)
{
    jslm_buffer_free(&limiter->steps);
    jslm_buffer_free(&limiter->members);
}
