#include "runtime/schedule/parts.h"
#include "runtime/util/bisect.h"

typedef struct {
    int64_t time, running; /* from this time to the next step's */
} Step;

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

bool limiter_reserve(Limiter *limiter)
{
    return buffer_reserve(&limiter->steps, 2 * sizeof(Step));
}

/* The index of the step at exactly `time`, which is added if need be. */
static size_t split_at(Limiter *limiter, int64_t time)
{
    size_t index = steps_until(limiter, time);
    Step *step = &steps_of(limiter)[index];
    Step before = index ? step[-1] : (Step){INT64_MIN, 0};
    if (before.time == time)
        return index - 1;
    memmove(step + 1, step, (step_count(limiter) - index) * sizeof *step);
    limiter->steps.length += sizeof *step;
    *step = (Step){time, before.running};
    return index;
}

void limiter_add(Limiter *limiter, int64_t start, int64_t end)
{
    size_t first = split_at(limiter, start);
    for (size_t last = split_at(limiter, end); first < last; first++)
        steps_of(limiter)[first].running++;
}

void limiter_free(Limiter *limiter)
{
    jslm_buffer_free(&limiter->steps);
}
