/* Picks enough of what ends at a job's start that its allocation would be free a second earlier. */
#include "runtime/time/rivals/parts.h"

typedef struct {
    Ending *ending;
    jslm_buffer *rivals;
    bool out_of_memory;
} Picker;

static void pick(Picker *picker, Ender *ender)
{
    if (ender->is_rival)
        return;
    ender->is_rival = buffer_append(picker->rivals, &ender, sizeof(Ender *));
    picker->out_of_memory |= !ender->is_rival;
}

/* The last mark before `after` that overlaps the range, or NULL. An `after` of NULL is the end. */
static const Mark *overlapping(const jslm_buffer *list, Range range, const Mark *after)
{
    const Mark *marks = (const Mark *)list->data;
    size_t at = after ? (size_t)(after - marks) : 0;
    if (!after)
        BISECT(at, list->length / sizeof(Mark), marks[at].range.first < range.end);
    while (at > 0 && marks[--at].reach > range.first)
        if (marks[at].range.end > range.first)
            return &marks[at];
    return NULL;
}

#define EACH_OVERLAPPING(mark, ending, kind, range)                                                          \
    for (const Mark *mark = NULL; ((mark) = overlapping(&(ending)->marks[kind], range, mark));)

static void pick_all(Picker *picker, MarkKind kind, Range range)
{
    EACH_OVERLAPPING (mark, picker->ending, kind, range)
        pick(picker, mark->ender);
}

static Range pool_of(const Draw *draw)
{
    return (Range){draw->position, draw->position + 1};
}

/* To share a pool is to be in the way only while it has too little left. */
static void pick_for_pool(Picker *picker, const Draw *draw)
{
    Ending *ending = picker->ending;
    uint64_t staying = 0, freed = 0;
    EACH_OVERLAPPING (mark, ending, MARKS_DRAWN, pool_of(draw))
        *(mark->ender->is_rival ? &freed : &staying) += mark->amount;
    if (!staying || freed >= draw->amount)
        return;
    if (!jslm_count_lasting(ending)) {
        picker->out_of_memory = true;
        return;
    }
    const jslm_timeline *timeline = ending->timeline;
    uint64_t left = amount_at(timeline->cluster, draw->position) - timeline->offered.drawn[draw->position] -
                    ending->lasting[draw->position] - staying;
    EACH_OVERLAPPING (mark, ending, MARKS_DRAWN, pool_of(draw)) {
        if (left >= draw->amount)
            return;
        left += mark->ender->is_rival ? 0 : mark->amount;
        pick(picker, mark->ender);
    }
}

static void pick_holders(Picker *picker, const Claim *claim)
{
    for (uint32_t i = 0; i < claim->owned_count; i++)
        for (MarkKind kind = 0; kind < MARK_KINDS; kind++)
            pick_all(picker, kind, claim->owned[i]);
    for (uint32_t i = 0; i < claim->touched_count; i++)
        pick_all(picker, MARKS_OWNED, claim->touched[i]);
    for (uint32_t i = 0; i < claim->draw_count; i++)
        pick_all(picker, MARKS_OWNED, pool_of(&claim->draws[i]));
    for (uint32_t i = 0; i < claim->draw_count; i++)
        pick_for_pool(picker, &claim->draws[i]);
}

static int oldest_first(const void *left, const void *right)
{
    uint64_t a = (*(Ender *const *)left)->serial, b = (*(Ender *const *)right)->serial;
    return (a > b) - (a < b);
}

static bool choose_rivals(Endings *endings, const RivalQuestion *question, const Point *point)
{
    Picker picker = {jslm_ending_at(endings, question, point), .rivals = &endings->rivals};
    Claim claim;
    if (!picker.ending || !jslm_make_claim(&claim, question->allocation, question->timeline->within))
        return false;
    pick_holders(&picker, &claim);
    jslm_free_claim(&claim);
    size_t count = endings->rivals.length / sizeof(Ender *);
    if (picker.out_of_memory || count < 2)
        return !picker.out_of_memory;
    jslm_sort(endings->rivals.data, count, sizeof(Ender *), oldest_first);
    return !question->binding || jslm_spare_bystanders(endings, picker.ending, question);
}

bool jslm_find_rivals(Endings **endings, const RivalQuestion *question, jslm_buffer *owners)
{
    jslm_tidy_timeline(question->timeline);
    const Line *line = &question->timeline->line;
    const Point *point = jslm_point_from(line, question->start);
    const Booking *newest = point && point->time == question->start ? booking_at(line, point->ending) : NULL;
    if (!newest)
        return true;
    /* The job did not fit a second earlier, so if only one hold ends, that was in the way. */
    if (question->binding && newest->next_ending == JSLM_NONE)
        return buffer_append(owners, &question->owners[newest->serial], sizeof(void *));
    if (!*endings && !(*endings = new_array(1, sizeof **endings)))
        return false;
    bool ok = choose_rivals(*endings, question, point);
    EACH_IN (Ender *, rival, (*endings)->rivals) {
        ok = ok && (!(*rival)->is_rival || buffer_append(owners, &(*rival)->owner, sizeof(void *)));
        (*rival)->is_rival = false;
    }
    (*endings)->rivals.length = 0;
    return ok;
}
