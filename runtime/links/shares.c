/* Counts what fits with one tie alone, to rule a job out early. */
#include "runtime/links/links.h"

/* The units of `asker`, up to `limit`, with every tie left out but this one and those in it. */
static uint64_t capacity_by_tie(Linker *linker, uint32_t tie, uint32_t asker, uint64_t limit)
{
    Linker alone = *linker;
    size_t used = alone.search->scratch_used;
    uint32_t total = request_total(alone.search->binding);
    alone.wanted = jslm_scratch(alone.search, total, sizeof(uint64_t));
    if (!alone.wanted)
        return limit;
    memcpy(alone.wanted, linker->wanted, total * sizeof(uint64_t));
    for (uint32_t i = 0; i < total; i++)
        if (alone.requests[i].parent != tie && i != tie && is_tie(alone.search->binding, i))
            alone.wanted[i] = 0;
    alone.ties = &tie;
    alone.tie_count = 1;
    uint64_t found = jslm_linked_capacity(&alone, asker, ANYWHERE, limit);
    alone.search->scratch_used = used;
    return found;
}

/* The most that any one target of a label serves. It pretends that the label means each target in turn. */
static uint64_t most_on_one_target(Linker *linker, uint32_t tie, uint32_t asker, uint64_t limit)
{
    Search *search = linker->search;
    const Link *link = &linker->links[tie];
    uint64_t most = 0;
    Sites targets = jslm_open_sites(linker, link->target, ANYWHERE);
    for (uint32_t target;
         most < limit && (target = jslm_first_site(linker, link->target, ANYWHERE, &targets)) != JSLM_NONE;
         targets.first++) {
        Checkpoint before = checkpoint(search);
        jslm_change(search, &linker->wanted[link->target], 1); /* so that only its sites are looked at */
        jslm_change(search, &linker->progress[link->common].open, true);
        jslm_change(search, &linker->progress[link->target].placed, jslm_total_wanted(linker, link->target));
        jslm_change(search, &linker->progress[link->target].vertex, target);
        jslm_change(search, &linker->notes[target].granted_to, link->target + 1);
        if (jslm_site_capacity(linker, link->target, ANYWHERE, target, 1))
            most = larger(most, capacity_by_tie(linker, tie, asker, limit));
        jslm_roll_back(search, before);
    }
    return most;
}

/* Some target must serve at least its share of the askers. */
static bool overloads_label(Linker *linker, uint32_t tie, uint32_t asker)
{
    uint64_t targets = jslm_total_wanted(linker, linker->links[tie].target);
    uint64_t askers = jslm_total_wanted(linker, asker);
    if (targets == 0 || askers <= targets)
        return false;
    uint64_t share = (askers - 1) / targets + 1;
    return most_on_one_target(linker, tie, asker, share) < share;
}

bool jslm_labels_allow(Linker *linker)
{
    uint64_t targets = 0;
    for (uint32_t i = 0; i < linker->search->binding->job; i++)
        targets = plus(targets, linker->links[i].is_target ? jslm_total_wanted(linker, i) : 0);
    for (uint32_t i = 0; targets > 1 && i < linker->tie_count; i++) {
        uint32_t tie = linker->ties[i], asker = linker->requests[tie].parent;
        uint32_t target = linker->links[tie].target;
        if (target != JSLM_NONE && linker->requests[target].parent == linker->search->binding->job &&
            linker->requests[asker].kind == JSLM_RESOURCE && jslm_counts_anywhere(linker, asker) &&
            overloads_label(linker, tie, asker))
            return linker->search->stopped;
    }
    return true;
}
