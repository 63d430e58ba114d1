/* The holds that end at one time, and which positions each has. */
#include "runtime/time/rivals/parts.h"

static int by_owner(const void *left, const void *right)
{
    const Ender *a = left, *b = right;
    if (a->owner != b->owner)
        return (uintptr_t)a->owner < (uintptr_t)b->owner ? -1 : 1;
    return (a->serial > b->serial) - (a->serial < b->serial);
}

/* The oldest comes last, where a search begins. */
static int by_position(const void *left, const void *right)
{
    const Mark *a = left, *b = right;
    if (a->range.first != b->range.first)
        return a->range.first < b->range.first ? -1 : 1;
    return (a->ender->serial < b->ender->serial) - (a->ender->serial > b->ender->serial);
}

static bool add_mark(Ending *ending, MarkKind kind, Mark mark)
{
    return buffer_append(&ending->marks[kind], &mark, sizeof mark);
}

static bool mark_claim(Ending *ending, const Claim *claim, Ender *first)
{
    bool ok = true;
    for (uint32_t i = 0; i < claim->owned_count; i++)
        ok &= add_mark(ending, MARKS_OWNED, (Mark){claim->owned[i], .amount = 1, .ender = first});
    for (uint32_t i = 0; i < claim->touched_count; i++)
        ok &= add_mark(ending, MARKS_TOUCHED, (Mark){claim->touched[i], .amount = 1, .ender = first});
    for (const Draw *draw = claim->draws; draw < claim->draws + claim->draw_count; draw++)
        ok &= add_mark(ending, MARKS_DRAWN,
                       (Mark){{draw->position, draw->position + 1}, .amount = draw->amount, .ender = first});
    return ok;
}

static void order_marks(jslm_buffer *marks)
{
    if (marks->length > sizeof(Mark))
        jslm_sort(marks->data, marks->length / sizeof(Mark), sizeof(Mark), by_position);
    uint32_t reach = 0;
    EACH_IN (Mark, mark, *marks)
        reach = mark->reach = (uint32_t)larger(reach, mark->range.end);
}

static bool sum_marks(Ending *ending, MarkKind kind)
{
    Mark *sum = NULL;
    ending->sums[kind].length = 0;
    EACH_IN (const Mark, mark, ending->marks[kind]) {
        if (sum && sum->range.first == mark->range.first && sum->range.end == mark->range.end)
            sum->amount += mark->amount;
        else if (sum && kind == MARKS_OWNED && sum->range.end == mark->range.first)
            sum->range.end = mark->range.end;
        else if ((sum = buffer_push(&ending->sums[kind], sizeof *sum)))
            *sum = (Mark){mark->range, .amount = mark->amount};
        else
            return false;
    }
    return true;
}

static bool index_enders(Ending *ending, const RivalQuestion *question, const Point *point)
{
    ending->enders.length = 0;
    for (MarkKind kind = 0; kind < MARK_KINDS; kind++)
        ending->marks[kind].length = 0;
    EACH_ENDING (booking, &question->timeline->line, point) {
        Ender ender = {question->owners[booking->serial], booking->claim, .serial = booking->serial};
        if (!buffer_append(&ending->enders, &ender, sizeof ender))
            return false;
    }
    jslm_sort(ending->enders.data, ending->enders.length / sizeof(Ender), sizeof(Ender), by_owner);
    Ender *first = NULL;
    EACH_IN (Ender, ender, ending->enders) {
        first = first && first->owner == ender->owner ? first : ender;
        first->owned_holds++;
        if (!mark_claim(ending, &ender->claim, first))
            return false;
    }
    for (MarkKind kind = 0; kind < MARK_KINDS; kind++) {
        order_marks(&ending->marks[kind]);
        if (!sum_marks(ending, kind))
            return false;
    }
    return true;
}

Ending *jslm_ending_at(Endings *endings, const RivalQuestion *question, const Point *point)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    Ending *ending = &endings->by_time[(uint64_t)point->time * golden_ratio >> (64 - ENDING_BITS)];
    bool is_same = ending->timeline == question->timeline && ending->time == point->time;
    if (is_same && ending->newest == point->ending)
        return ending;
    ending->counted = is_same ? ending->counted : 0;
    ending->time = point->time;
    ending->newest = point->ending;
    ending->timeline = index_enders(ending, question, point) ? question->timeline : NULL;
    return ending->timeline ? ending : NULL;
}

static void count_if_lasting(void *context, const Booking *booking)
{
    Ending *ending = context;
    if (booking->window.from < ending->time && booking->window.until > ending->time)
        for (uint32_t i = 0; i < booking->claim.draw_count; i++)
            ending->lasting[booking->claim.draws[i].position] += booking->claim.draws[i].amount;
}

bool jslm_count_lasting(Ending *ending)
{
    const Line *line = &ending->timeline->line;
    size_t pools = ending->timeline->cluster->pool_positions;
    if (!ending->lasting && !(ending->lasting = new_array(pools, sizeof(uint64_t))))
        return false;
    if (!ending->counted) {
        memset(ending->lasting, 0, pools * sizeof(uint64_t));
        jslm_line_visit(line, ending->time, count_if_lasting, ending);
        ending->counted = booking_count(line);
    }
    while (ending->counted < booking_count(line))
        count_if_lasting(ending, booking_at(line, ending->counted++));
    return true;
}

void jslm_free_endings(Endings *endings)
{
    if (!endings)
        return;
    for (Ending *ending = endings->by_time; ending < endings->by_time + (1 << ENDING_BITS); ending++) {
        jslm_buffer_free(&ending->enders);
        for (MarkKind kind = 0; kind < MARK_KINDS; kind++) {
            jslm_buffer_free(&ending->marks[kind]);
            jslm_buffer_free(&ending->sums[kind]);
        }
        free(ending->lasting);
    }
    jslm_buffer_free(&endings->rivals);
    free(endings->excess);
    free(endings);
}
