#include "compiler/schedule/lines.h"
#include "runtime/formats/bisect.h"

/* How many steps are at or before `time`. */
static uint32_t steps_until(const Limiter *limiter, int64_t time)
{
    uint32_t at;
    BISECT(at, limiter->steps.count, limiter->steps.items[at].time <= time);
    return at;
}

int64_t limiter_first_room(Limiter *limiter, int64_t limit, int64_t earliest, int64_t duration)
{
    if (earliest < limiter->full_from || earliest > limiter->full_until)
        limiter->full_from = limiter->full_until = earliest;
    int64_t start = limiter->full_until;
    uint32_t next = steps_until(limiter, start);
    for (uint32_t i = next - (next > 0); i < limiter->steps.count; i++) {
        const Step *step = &limiter->steps.items[i];
        if (step->time >= later_by(start, duration))
            break;
        if (step->running < limit)
            continue;
        start = i + 1 < limiter->steps.count ? step[1].time : FOREVER;
        if (step->time <= limiter->full_until)
            limiter->full_until = start;
    }
    return start;
}

/* The index of the step at exactly `time`, which is added if need be. */
static uint32_t split_at(Arena *arena, Limiter *limiter, int64_t time)
{
    uint32_t index = steps_until(limiter, time);
    Step before = index ? limiter->steps.items[index - 1] : (Step){INT64_MIN, 0};
    if (before.time == time)
        return index - 1;
    PUSH(arena, limiter->steps, before);
    Step *step = &limiter->steps.items[index];
    memmove(step + 1, step, (limiter->steps.count - 1 - index) * sizeof *step);
    *step = (Step){time, before.running};
    return index;
}

void limiter_add(Arena *arena, Limiter *limiter, int64_t start, int64_t end)
{
    uint32_t first = split_at(arena, limiter, start);
    for (uint32_t last = split_at(arena, limiter, end); first < last; first++)
        limiter->steps.items[first].running++;
}
