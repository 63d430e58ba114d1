/*
 * Chooses a share for each bin in turn, backtracking without recursion.
 *
 * What keeps it from wandering is a set of weightings. Give each kind any weight: what is still wanted cannot
 * be worth more than the best shares of the remaining bins. Weights of 0 and 1 make that Hall's condition,
 * which settles who gets which whole node; weights along the edges of a menu make it the linear bound on
 * packing.
 */
#include "runtime/match/search/split.h"

enum { MAX_WEIGHTINGS = 192, ALL_SUBSETS_UP_TO = 6, MAX_SHARES_PAIRED = 64, MAX_DEAD_ENDS = 1 << 16 };

typedef struct {
    Split *split;
    size_t kinds, weighting_count;
    uint64_t *weights; /* weighting_count rows of kinds */
    uint64_t *supply;  /* by weighting: the worth of the bins that have no share yet */
    uint64_t given[MAX_KINDS], wanted[MAX_KINDS];
    uint64_t *dead_ends; /* states known to fail, by their number; NULL if there are too many to number */
    size_t dead_end_count;
} Chooser;

static uint64_t worth(const Chooser *chooser, const uint64_t *weights, const uint64_t *counts)
{
    uint64_t sum = 0;
    for (size_t kind = 0; kind < chooser->kinds; kind++)
        sum = plus(sum, times(weights[kind], counts[kind]));
    return sum;
}

static uint64_t best_worth(const Chooser *chooser, const uint64_t *weights, const Menu *menu)
{
    uint64_t best = 0;
    for (size_t row = 0; row < menu->share_count; row++)
        best = larger(best, worth(chooser, weights, &menu->shares[row * chooser->kinds]));
    return best;
}

/* Keeps a weighting, in lowest terms, unless it is known or its sums could overflow. */
static void add_weighting(Chooser *chooser, uint64_t *weights)
{
    size_t bytes = chooser->kinds * sizeof *weights;
    uint64_t divisor = 0;
    for (size_t kind = 0; kind < chooser->kinds; kind++)
        divisor = common_divisor(divisor, weights[kind]);
    if (divisor == 0 || chooser->weighting_count == MAX_WEIGHTINGS)
        return;
    for (size_t kind = 0; kind < chooser->kinds; kind++)
        weights[kind] /= divisor;
    for (size_t i = 0; i < chooser->weighting_count; i++)
        if (memcmp(&chooser->weights[i * chooser->kinds], weights, bytes) == 0)
            return;
    if (times(worth(chooser, weights, chooser->split->totals), chooser->split->bin_count) < UINT64_MAX)
        memcpy(&chooser->weights[chooser->weighting_count++ * chooser->kinds], weights, bytes);
}

static void weigh_subset(Chooser *chooser, uint64_t subset)
{
    uint64_t weights[MAX_KINDS];
    for (size_t kind = 0; kind < chooser->kinds; kind++)
        weights[kind] = subset >> kind & 1;
    add_weighting(chooser, weights);
}

static void weigh_subsets(Chooser *chooser)
{
    for (uint64_t subset = 1;
         chooser->kinds <= ALL_SUBSETS_UP_TO && subset < bit_of((uint32_t)chooser->kinds); subset++)
        weigh_subset(chooser, subset);
    for (uint32_t kind = 0; kind < chooser->kinds; kind++)
        weigh_subset(chooser, bit_of(kind));
    weigh_subset(chooser, UINT64_MAX);
}

/* The kinds that a menu has no room for must all go elsewhere. */
static void weigh_absent_kinds(Chooser *chooser, const Menu *menu)
{
    uint64_t absent = UINT64_MAX;
    for (size_t i = 0; i < menu->share_count * chooser->kinds; i++)
        if (menu->shares[i])
            absent &= ~bit_of((uint32_t)(i % chooser->kinds));
    weigh_subset(chooser, absent);
}

/* Weighs each kind by how much of one type it takes. */
static void weigh_types(Chooser *chooser)
{
    const Search *search = chooser->split->search;
    uint64_t weights[MAX_KINDS];
    for (uint32_t type = 0; type < smaller(search->cluster->type_count, WORD_BITS); type++) {
        for (size_t kind = 0; kind < chooser->kinds; kind++) {
            uint32_t request = request_of_kind(chooser->split, kind);
            weights[kind] = plus(search->requests[request].type == type,
                                 jslm_need_within(search->binding, search->counts, request, type));
        }
        add_weighting(chooser, weights);
    }
}

/* If `b` trades some of one kind in `a` for some of another, and no share does better, weighs them at that
 * rate. */
static void weigh_trade(Chooser *chooser, const Menu *menu, const uint64_t *a, const uint64_t *b)
{
    size_t differing[3];
    size_t count = 0;
    for (size_t kind = 0; kind < chooser->kinds && count < 3; kind++)
        if (a[kind] != b[kind])
            differing[count++] = kind;
    if (count != 2 || a[differing[0]] < b[differing[0]] || a[differing[1]] > b[differing[1]])
        return;
    uint64_t weights[MAX_KINDS] = {0};
    weights[differing[0]] = b[differing[1]] - a[differing[1]];
    weights[differing[1]] = a[differing[0]] - b[differing[0]];
    if (worth(chooser, weights, a) == best_worth(chooser, weights, menu))
        add_weighting(chooser, weights);
}

static void weigh_trades(Chooser *chooser, const Menu *menu)
{
    size_t count = smaller(menu->share_count, MAX_SHARES_PAIRED);
    for (size_t a = 0; a < count && chooser->weighting_count < MAX_WEIGHTINGS; a++)
        for (size_t b = a + 1; b < count; b++)
            weigh_trade(chooser, menu, &menu->shares[a * chooser->kinds], &menu->shares[b * chooser->kinds]);
}

static bool prepare_weightings(Chooser *chooser)
{
    Split *split = chooser->split;
    chooser->weights = jslm_scratch(split->search, MAX_WEIGHTINGS * chooser->kinds, sizeof(uint64_t));
    chooser->supply = jslm_scratch(split->search, MAX_WEIGHTINGS, sizeof(uint64_t));
    if (!chooser->weights || !chooser->supply)
        return false;
    weigh_subsets(chooser);
    weigh_types(chooser);
    for (const Menu *menu = split->menus; menu; menu = menu->next) {
        weigh_absent_kinds(chooser, menu);
        weigh_trades(chooser, menu);
    }
    for (Menu *menu = split->menus; menu; menu = menu->next) {
        menu->best = jslm_scratch(split->search, chooser->weighting_count, sizeof(uint64_t));
        if (!menu->best)
            return false;
        for (size_t i = 0; i < chooser->weighting_count; i++)
            menu->best[i] = best_worth(chooser, &chooser->weights[i * chooser->kinds], menu);
    }
    memset(chooser->supply, 0, MAX_WEIGHTINGS * sizeof(uint64_t));
    for (size_t bin = 0; bin < split->bin_count; bin++)
        for (size_t i = 0; i < chooser->weighting_count; i++)
            chooser->supply[i] += split->bins[bin].menu->best[i];
    return true;
}

static void prepare_dead_ends(Chooser *chooser)
{
    Search *search = chooser->split->search;
    uint64_t states = chooser->split->bin_count + 1;
    for (size_t kind = 0; kind < chooser->kinds; kind++)
        states = times(states, plus(chooser->split->totals[kind], 1));
    size_t room = (search->workspace->scratch_size - search->scratch_used) / sizeof(uint64_t) / 2;
    chooser->dead_end_count = smaller(smaller(states, MAX_DEAD_ENDS), room) | 1;
    if (states == UINT64_MAX || room == 0)
        return;
    chooser->dead_ends = jslm_scratch(search, chooser->dead_end_count, sizeof(uint64_t));
    if (chooser->dead_ends)
        memset(chooser->dead_ends, 0, chooser->dead_end_count * sizeof(uint64_t));
}

/* Numbers the state exactly, from 1, and gives its place among the dead ends. */
static uint64_t *dead_end_for(const Chooser *chooser, size_t next_bin, uint64_t *number)
{
    *number = next_bin;
    for (size_t kind = 0; kind < chooser->kinds; kind++)
        *number = *number * (chooser->split->totals[kind] + 1) + chooser->wanted[kind];
    return &chooser->dead_ends[hash_mix(0, ++*number) % chooser->dead_end_count];
}

static bool is_promising(const Chooser *chooser, size_t next_bin)
{
    for (size_t i = 0; i < chooser->weighting_count; i++)
        if (worth(chooser, &chooser->weights[i * chooser->kinds], chooser->wanted) > chooser->supply[i])
            return false;
    uint64_t number = 0;
    return next_bin < chooser->split->bin_count &&
           (!chooser->dead_ends || *dead_end_for(chooser, next_bin, &number) != number);
}

static void record_dead_end(Chooser *chooser, size_t next_bin)
{
    if (chooser->dead_end_count == 0)
        prepare_dead_ends(chooser);
    if (!chooser->dead_ends)
        return;
    uint64_t number = 0;
    uint64_t *place = dead_end_for(chooser, next_bin, &number);
    *place = number;
}

/* Gives a bin its chosen share, or takes it back. Returns whether anything is still wanted. */
static bool apply_share(Chooser *chooser, const Bin *bin, bool give)
{
    const uint64_t *share = &bin->menu->shares[bin->chosen * chooser->kinds];
    bool wanting = false;
    for (size_t kind = 0; kind < chooser->kinds; kind++) {
        uint64_t total = chooser->split->totals[kind];
        chooser->given[kind] += give ? share[kind] : -share[kind];
        chooser->wanted[kind] = total - smaller(total, chooser->given[kind]);
        wanting |= chooser->wanted[kind] > 0;
    }
    for (size_t i = 0; i < chooser->weighting_count; i++)
        chooser->supply[i] += give ? -bin->menu->best[i] : bin->menu->best[i];
    return wanting;
}

bool jslm_choose_shares(Split *split)
{
    Chooser chooser = {.split = split, .kinds = split->kind_count};
    memcpy(chooser.wanted, split->totals, sizeof chooser.wanted);
    if (!prepare_weightings(&chooser) || !is_promising(&chooser, 0))
        return false;
    for (size_t index = 0;;) {
        Bin *bin = &split->bins[index];
        if (bin->chosen == bin->menu->share_count) {
            if (index == 0 || !spend_step(split->search))
                return false;
            record_dead_end(&chooser, index--);
            bin->chosen = 0;
            bin--;
        } else if (!apply_share(&chooser, bin, true)) {
            split->bin_count = index + 1;
            return true;
        } else if (is_promising(&chooser, index + 1)) {
            index++;
            continue;
        }
        apply_share(&chooser, bin, false);
        bin->chosen++;
    }
}
