/*
 * Matches the job a second before its start, without some of its rivals. That window has what the one from
 * the start has, less its last second, and the enders. So they are laid over that view, and taken off again.
 */
#include "runtime/links/links.h"
#include "runtime/time/rivals/parts.h"

typedef struct {
    const RivalQuestion *question;
    Overlay *overlay;
    uint64_t *levels; /* of each pool, a second before the start */
    uint64_t *excess; /* by how much that is above its highest in the view */
    Amounts limits;   /* how much may be in use then, as the gauges count it: with the absent too */
    bool is_undecided, out_of_memory;
} Trial;

/* A pool has left what its highest level leaves, be that before the start or after. */
static void settle_pool(Trial *trial, uint32_t position)
{
    Overlay *overlay = trial->overlay;
    uint64_t before = trial->excess[position], level = trial->levels[position];
    Draw draw = {.position = position};
    Claim change = {.draws = &draw, .draw_count = 1};
    if (!jslm_overlay_sees_draws(overlay, &change))
        return;
    uint64_t highest = overlay->state.now.drawn[position] - overlay->base->drawn[position] - before;
    uint64_t after = trial->excess[position] = level > highest ? level - highest : 0;
    draw.amount = larger(before, after) - smaller(before, after);
    if (draw.amount)
        jslm_overlay_amend(overlay, &change, after > before, trial->question->start);
}

static void change_level(Trial *trial, Draw draw, bool is_present)
{
    trial->levels[draw.position] += is_present ? draw.amount : -draw.amount;
    settle_pool(trial, draw.position);
}

static void set_present(Trial *trial, const Ender *first, bool is_present)
{
    const jslm_timeline *timeline = trial->question->timeline;
    for (const Ender *ender = first; ender < first + first->owned_holds; ender++) {
        Claim claim = ender->claim;
        Amounts amounts = jslm_measure_claim(timeline, &claim);
        for (uint32_t i = 0; i < timeline->line.gauge_count; i++)
            if (trial->limits.of[i] >= 0)
                trial->limits.of[i] += is_present ? -amounts.of[i] : amounts.of[i];
        for (uint32_t i = 0; i < claim.draw_count; i++)
            change_level(trial, claim.draws[i], is_present);
        claim.draw_count = 0;
        jslm_overlay_amend(trial->overlay, &claim, is_present, trial->question->start);
    }
}

/* The enders may be thousands. What they share need only stay touched while `most_absent` of them go. */
static void set_all_present(Trial *trial, const Ending *ending, uint64_t most_absent, bool is_present)
{
    int64_t time = trial->question->start;
    EACH_IN (Mark, sum, ending->sums[MARKS_OWNED])
        jslm_overlay_amend(trial->overlay, &(Claim){.owned = &sum->range, .owned_count = 1}, is_present,
                           time);
    EACH_IN (Mark, sum, ending->sums[MARKS_TOUCHED])
        for (uint64_t i = 0; i < sum->amount && i <= most_absent; i++)
            jslm_overlay_amend(trial->overlay, &(Claim){.touched = &sum->range, .touched_count = 1},
                               is_present, time);
    EACH_IN (Mark, sum, ending->sums[MARKS_DRAWN])
        change_level(trial, (Draw){sum->range.first, sum->amount}, is_present);
}

static bool fits(Trial *trial)
{
    const RivalQuestion *question = trial->question;
    int64_t sooner = question->start - 1;
    if (jslm_next_room(&question->timeline->line, &trial->limits, sooner, sooner, 1) != sooner)
        return false;
    for (int i = 0; i < 2 && question->workspaces[i] && !trial->overlay->failed; i++) {
        jslm_workspace *workspace = question->workspaces[i];
        Search search = jslm_begin_search(question->binding, workspace,
                                          question->budget ? question->budget : JSLM_DEFAULT_BUDGET);
        if (workspace->policy)
            jslm_policy_watch(workspace->policy, &trial->overlay->state);
        Outcome outcome = jslm_place_job(&search, &trial->overlay->state.now);
        trial->out_of_memory |= search.out_of_memory;
        trial->is_undecided |= outcome == UNKNOWN || search.out_of_memory;
        if (outcome != FITS || search.out_of_memory)
            return false;
        if (question->accepts(question->context, (const jslm_allocation *)workspace->allocation.data))
            return true;
    }
    return false;
}

static void spare_halves(Trial *trial, Ender *const *rivals, size_t count);

/* Lets all of them stay if the job then still fits, and else as many as it can. */
static void spare(Trial *trial, Ender *const *rivals, size_t count)
{
    if (trial->is_undecided) /* each further search might use the whole budget too */
        return;
    for (size_t i = 0; i < count; i++)
        set_present(trial, rivals[i], true);
    bool can_stay = fits(trial);
    for (size_t i = 0; i < count; i++) {
        rivals[i]->is_rival = !can_stay;
        if (!can_stay)
            set_present(trial, rivals[i], false);
    }
    if (!can_stay && count > 1)
        spare_halves(trial, rivals, count);
}

static void spare_halves(Trial *trial, Ender *const *rivals, size_t count)
{
    spare(trial, rivals + count / 2, count - count / 2);
    spare(trial, rivals, count / 2);
}

static void try_rivals(Trial *trial, const Ending *ending, Ender *const *rivals, size_t count)
{
    uint64_t holds = 0;
    for (size_t i = 0; i < count; i++)
        holds += rivals[i]->owned_holds;
    set_all_present(trial, ending, holds, true);
    for (size_t i = 0; i < count; i++)
        set_present(trial, rivals[i], false);
    spare_halves(trial, rivals, count);
    for (size_t i = 0; i < count; i++)
        if (rivals[i]->is_rival)
            set_present(trial, rivals[i], true);
    set_all_present(trial, ending, holds, false);
}

bool jslm_spare_bystanders(Endings *endings, Ending *ending, const RivalQuestion *question)
{
    jslm_timeline *timeline = question->timeline;
    int64_t duration = question->duration;
    duration -= duration > 1 && duration != JSLM_FOREVER;
    uint64_t types =
        question->workspaces[1] ? UINT64_MAX : jslm_types_read(question->binding, question->workspaces[0]);
    View *view = jslm_view(timeline, &timeline->up, types, window_of(question->start, duration));
    if (!endings->excess)
        endings->excess = new_array(timeline->cluster->pool_positions, sizeof(uint64_t));
    if (!view || !endings->excess || (ending->marks[MARKS_DRAWN].length && !jslm_count_lasting(ending)))
        return false;
    Trial trial = {question, &view->overlay, ending->lasting, .excess = endings->excess};
    jslm_gauge_limits(timeline, question->binding, question->workspaces[0], &trial.limits);
    try_rivals(&trial, ending, (Ender *const *)endings->rivals.data,
               endings->rivals.length / sizeof(Ender *));
    if (!view->overlay.failed)
        return !trial.out_of_memory;
    jslm_views_forget(timeline);
    memset(endings->excess, 0, timeline->cluster->pool_positions * sizeof(uint64_t));
    return false;
}
