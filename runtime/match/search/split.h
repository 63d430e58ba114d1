/*
 * The complete search, for rivals that fit in no simple order.
 *
 * The outermost sites of the rivals are disjoint subtrees, called bins, and every unit lies in exactly one.
 * So a placement is a share of the units for each bin. Demands that ask the same are counted together, as one
 * kind; a share is a count for each kind.
 *
 *   split.c         finds the kinds and the bins, and places a share in a bin
 *   split_menus.c   lists the largest shares that each bin can take: its menu. Idle bins of a shape have one.
 *   split_choose.c  chooses a share from each menu so that together they cover the demands
 *
 * No two orders of like units or like vertices are ever both tried, since only counts are chosen.
 */
#ifndef JSLM_MATCH_SEARCH_SPLIT_H
#define JSLM_MATCH_SEARCH_SPLIT_H

#include "runtime/match/search/search.h"

enum { MAX_KINDS = 64 };

typedef struct Menu {
    uint64_t *shares; /* share_count rows of kind_count, the first kind's largest first */
    size_t share_count;
    uint64_t hash;
    uint64_t *best; /* for each weighting, the most that a share is worth */
    struct Menu *next;
} Menu;

typedef struct {
    uint32_t vertex;
    uint32_t chosen; /* a row of its menu */
    Menu *menu;
} Bin;

typedef struct {
    Search *search;
    const Demand *demands; /* those of a kind side by side */
    size_t kind_count;
    size_t kind_starts[MAX_KINDS + 1]; /* in `demands` */
    uint64_t totals[MAX_KINDS];
    Bin *bins;
    size_t bin_count;
    Menu *menus; /* the distinct ones */
} Split;

static inline uint32_t request_of_kind(const Split *split, size_t kind)
{
    return split->demands[split->kind_starts[kind]].request;
}

/* Places a share at or beneath a vertex. `given` says how many of each kind earlier bins have had. */
bool jslm_place_share(const Split *split, uint32_t vertex, const uint64_t *share, const uint64_t *given);
/* False if the search stopped. */
bool jslm_list_menus(Split *split);
/* Sets `chosen` in as many bins as it takes, from the first; false if no choice covers the demands. */
bool jslm_choose_shares(Split *split);

#endif
