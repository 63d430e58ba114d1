#include "runtime/time/overlay.h"

#include "runtime/match/state/rooms.h"

/* The positions that one word of a bit set's first summary stands for. */
enum { BLOCK = WORD_BITS * WORD_BITS };

/* A level that a pool had until some time. Those of a pool are chained, each earlier one higher. */
typedef struct {
    int64_t until;
    uint64_t amount;
    uint32_t earlier; /* its index plus 1, or 0 */
} Peak;

struct Level {
    uint64_t amount;
    uint32_t peak; /* the latest, likewise */
};

static Peak *peak_at(const Overlay *overlay, uint32_t number)
{
    return (Peak *)overlay->peaks.data + number - 1;
}

/* ---- Resetting ---- */

static uint32_t block_count(const jslm_cluster *cluster)
{
    return cluster->position_count / BLOCK + 1;
}

static bool prepare(Overlay *overlay, const jslm_cluster *cluster)
{
    overlay->state.cluster = cluster;
    overlay->base = &cluster->everything;
    overlay->changed = new_array(words_for(block_count(cluster)), sizeof(uint64_t));
    overlay->levels = new_array(cluster->pool_positions, sizeof(Level));
    overlay->state.now.rooms = jslm_rooms_new(cluster);
    if (overlay->changed && overlay->levels && overlay->state.now.rooms &&
        jslm_availability_copy(&overlay->state.now, cluster))
        return true;
    jslm_overlay_free(overlay);
    return false;
}

void jslm_overlay_free(Overlay *overlay)
{
    for (int plane = 0; plane < MOST_PLANES; plane++) {
        free(overlay->closed.planes[plane]);
        free(overlay->touched.planes[plane]);
    }
    jslm_availability_free(&overlay->state.now);
    jslm_buffer_free(&overlay->peaks);
    free(overlay->levels);
    free(overlay->changed);
    *overlay = (Overlay){0};
}

static void restore_bits(Bitset *set, const Bitset *base, const Counters *counters, uint32_t block)
{
    size_t first = (size_t)block * WORD_BITS;
    size_t size = smaller(WORD_BITS, words_for(set->size) - first) * sizeof(uint64_t);
    memcpy(set->levels[0] + first, base->levels[0] + first, size);
    set->levels[1][block] = base->levels[1][block];
    set->levels[2][block / WORD_BITS] = base->levels[2][block / WORD_BITS];
    for (uint32_t plane = 0; plane < counters->height; plane++)
        memset(counters->planes[plane] + first, 0, size);
}

static void restore_block(Overlay *overlay, const Availability *base, uint32_t block)
{
    Availability *left = &overlay->state.now;
    size_t first = (size_t)block * BLOCK, pools = overlay->state.cluster->pool_positions;
    restore_bits(&left->open, &base->open, &overlay->closed, block);
    restore_bits(&left->idle, &base->idle, &overlay->touched, block);
    if (first >= pools)
        return;
    memcpy(left->drawn + first, base->drawn + first, smaller(BLOCK, pools - first) * sizeof(uint64_t));
    memset(overlay->levels + first, 0, smaller(BLOCK, pools - first) * sizeof(Level));
}

/* Types whose positions follow on share a span. With too many, the last takes in the gaps. */
static void choose_spans(Overlay *overlay, uint64_t types)
{
    const jslm_cluster *cluster = overlay->state.cluster;
    Range *spans = overlay->spans;
    uint32_t count = 0;
    uint64_t passed = 0; /* since the last type that was wanted */
    overlay->spanned = types;
    for (uint32_t first = 0, end; first < cluster->position_count; first = end) {
        uint32_t type = shape_of(cluster, cluster->vertex_at[first])->type;
        end = cluster->types[type].end;
        passed |= type_bit(type);
        if (!(types & type_bit(type)))
            continue;
        if (count == 0 || (count < MOST_SPANS && spans[count - 1].end < first))
            spans[count++].first = first;
        else
            overlay->spanned |= passed;
        passed = 0;
        spans[count - 1].end = end;
    }
    overlay->types = types;
    overlay->span_count = count;
}

bool jslm_overlay_reset(Overlay *overlay, const jslm_cluster *cluster, const Availability *base,
                        uint64_t types)
{
    if (!overlay->changed && !prepare(overlay, cluster))
        return false;
    uint32_t count = block_count(cluster);
    for (uint32_t first = 0; first < count; first += WORD_BITS) {
        uint64_t *changed = &overlay->changed[first / WORD_BITS];
        if (!overlay->base || overlay->base->open.levels[0] != base->open.levels[0])
            *changed = range_mask(first, count);
        for (; *changed; *changed &= *changed - 1)
            restore_block(overlay, base, first + lowest_bit(*changed));
    }
    jslm_rooms_forget(overlay->state.now.rooms, ROOT);
    choose_spans(overlay, types);
    overlay->base = base;
    overlay->state.watcher = NULL;
    overlay->closed.height = overlay->touched.height = 0;
    overlay->peaks.length = 0;
    overlay->gained = true;
    overlay->failed = false;
    return true;
}

/* ---- Counting ---- */

static bool add_plane(Overlay *overlay, Counters *counters)
{
    if (counters->height == counters->allocated) {
        uint64_t *plane = new_array(words_for(overlay->state.cluster->position_count), sizeof *plane);
        overlay->failed |= !plane;
        if (!plane)
            return false;
        counters->planes[counters->allocated++] = plane;
    }
    counters->height++;
    return true;
}

static inline void count_up(Overlay *overlay, Counters *counters, uint32_t word, uint64_t carry)
{
    for (uint32_t plane = 0; carry && (plane < counters->height || add_plane(overlay, counters)); plane++)
        carry &= ~(counters->planes[plane][word] ^= carry);
}

/* Returns the positions of the word that are still counted. */
static inline uint64_t count_down(Counters *counters, uint32_t word, uint64_t borrow)
{
    uint64_t counted = 0;
    for (uint32_t plane = 0; plane < counters->height; plane++) {
        uint64_t bits = counters->planes[plane][word] ^= borrow;
        borrow &= bits;
        counted |= bits;
    }
    return counted;
}

/* These are inlined, so that each is compiled once for each kind of counter. */
#define SPECIALISED static inline __attribute__((always_inline))

SPECIALISED void take(Overlay *overlay, bool closes, Range range)
{
    Availability *left = &overlay->state.now;
    uint32_t word = range.first / WORD_BITS, last = (range.end - 1) / WORD_BITS;
    for (uint32_t block = word / WORD_BITS; block <= last / WORD_BITS; block++)
        set_bit(overlay->changed, block);
    for (uint64_t bits = -bit_of(range.first); word <= last; word++, bits = UINT64_MAX) {
        bits &= word == last ? UINT64_MAX >> (-range.end % WORD_BITS) : UINT64_MAX;
        count_up(overlay, closes ? &overlay->closed : &overlay->touched, word, bits);
        if (closes && !(left->open.levels[0][word] & bits))
            continue; /* nor is it idle */
        if (closes)
            bitset_remove_bits(&left->open, word, bits);
        bitset_remove_bits(&left->idle, word, bits);
    }
}

static void note_gain(Overlay *overlay, uint32_t word, uint64_t bits)
{
    overlay->gained = true;
    overlay->state.watcher = NULL;
    jslm_rooms_forget_word(overlay->state.now.rooms, word, bits);
}

SPECIALISED void give_back(Overlay *overlay, bool reopens, Range range)
{
    Availability *left = &overlay->state.now;
    uint32_t word = range.first / WORD_BITS, last = (range.end - 1) / WORD_BITS;
    for (uint64_t bits = -bit_of(range.first); word <= last; word++, bits = UINT64_MAX) {
        bits &= word == last ? UINT64_MAX >> (-range.end % WORD_BITS) : UINT64_MAX;
        bits &= ~count_down(reopens ? &overlay->closed : &overlay->touched, word, bits);
        if (!bits)
            continue;
        uint64_t open = reopens ? bits & overlay->base->open.levels[0][word] : 0;
        uint64_t idle = bits & overlay->base->idle.levels[0][word] &
                        ~count_down(reopens ? &overlay->touched : &overlay->closed, word, 0);
        bitset_add_bits(&left->open, word, open);
        bitset_add_bits(&left->idle, word, idle);
        if (open | idle)
            note_gain(overlay, word, open | idle);
    }
}

SPECIALISED void change_ranges(Overlay *overlay, const Range *ranges, uint32_t count, bool owned, bool taking)
{
    if (!count) /* a claim of only some kinds has NULL for the rest */
        return;
    const Range *end = ranges + count;
    for (const Range *next = overlay->spans; next < overlay->spans + overlay->span_count; next++) {
        Range span = *next;
        while (ranges < end && ranges->end <= span.first)
            ranges++;
        for (; ranges < end && ranges->first < span.end; ranges++) {
            Range part = {(uint32_t)larger(ranges->first, span.first),
                          (uint32_t)smaller(ranges->end, span.end)};
            if (taking)
                take(overlay, owned, part);
            else
                give_back(overlay, owned, part);
            if (ranges->end > span.end)
                break; /* it may reach into the next */
        }
    }
}

static void take_claim(Overlay *overlay, const Claim *claim)
{
    change_ranges(overlay, claim->owned, claim->owned_count, true, true);
    change_ranges(overlay, claim->touched, claim->touched_count, false, true);
}

static void give_claim_back(Overlay *overlay, const Claim *claim)
{
    change_ranges(overlay, claim->owned, claim->owned_count, true, false);
    change_ranges(overlay, claim->touched, claim->touched_count, false, false);
}

/* ---- Pools ---- */

static inline bool sees(const Overlay *overlay, uint32_t position)
{
    const Range *span = overlay->spans, *end = span + overlay->span_count;
    while (span < end && span->end <= position)
        span++;
    return span < end && span->first <= position;
}

#define EACH_DRAW(draw, overlay, claim)                                                                      \
    for (const Draw *draw = (claim)->draws, *end_ = (draw) ? (draw) + (claim)->draw_count : NULL;            \
         (draw) != end_; (draw)++)                                                                           \
        if (sees(overlay, (draw)->position))

bool jslm_overlay_sees_draws(const Overlay *overlay, const Claim *claim)
{
    EACH_DRAW (draw, overlay, claim)
        return true;
    return false;
}

/* A pool counts as touched while anything is drawn from it, and as closed while all is. */
static void set_highest(Overlay *overlay, uint32_t position, uint64_t level)
{
    uint64_t *drawn = &overlay->state.now.drawn[position];
    uint64_t before = *drawn, after = overlay->base->drawn[position] + level;
    if (after == before)
        return;
    *drawn = after;
    if (after < before)
        note_gain(overlay, position / WORD_BITS, bit_of(position));
    Range pool = {position, position + 1};
    Claim change = {.owned = &pool,
                    .touched = &pool,
                    .owned_count = larger(before, after) == amount_at(overlay->state.cluster, position),
                    .touched_count = smaller(before, after) == overlay->base->drawn[position]};
    if (change.owned_count || change.touched_count)
        (after < before ? give_claim_back : take_claim)(overlay, &change);
}

/* Of a pool's level and the peaks that last beyond a time. It forgets the others. */
static uint64_t highest_after(Overlay *overlay, Level *level, int64_t time)
{
    uint64_t highest = level->amount;
    uint32_t *number = &level->peak;
    for (; *number && peak_at(overlay, *number)->until > time; number = &peak_at(overlay, *number)->earlier)
        highest = larger(highest, peak_at(overlay, *number)->amount);
    *number = 0;
    return highest;
}

void jslm_overlay_enter(Overlay *overlay, const Claim *claim)
{
    take_claim(overlay, claim);
    EACH_DRAW (draw, overlay, claim) {
        uint64_t level = overlay->levels[draw->position].amount += draw->amount;
        if (overlay->base->drawn[draw->position] + level > overlay->state.now.drawn[draw->position])
            set_highest(overlay, draw->position, level);
    }
}

void jslm_overlay_end(Overlay *overlay, const Claim *claim, int64_t time)
{
    overlay->failed |= !buffer_reserve(&overlay->peaks, claim->draw_count * sizeof(Peak)) ||
                       overlay->peaks.length / sizeof(Peak) > INT32_MAX;
    if (overlay->failed)
        return;
    EACH_DRAW (draw, overlay, claim) {
        Level *level = &overlay->levels[draw->position];
        while (level->peak && peak_at(overlay, level->peak)->amount <= level->amount)
            level->peak = peak_at(overlay, level->peak)->earlier;
        overlay->peaks.length += sizeof(Peak);
        uint32_t number = (uint32_t)(overlay->peaks.length / sizeof(Peak));
        *peak_at(overlay, number) = (Peak){time, level->amount, level->peak};
        *level = (Level){level->amount - draw->amount, number};
    }
}

void jslm_overlay_leave(Overlay *overlay, const Claim *claim, int64_t time)
{
    if (overlay->failed)
        return;
    give_claim_back(overlay, claim);
    EACH_DRAW (draw, overlay, claim)
        set_highest(overlay, draw->position, highest_after(overlay, &overlay->levels[draw->position], time));
}

void jslm_overlay_amend(Overlay *overlay, const Claim *claim, bool adding, int64_t time)
{
    (adding ? take_claim : give_claim_back)(overlay, claim);
    EACH_DRAW (draw, overlay, claim) {
        Level *level = &overlay->levels[draw->position];
        uint64_t change = adding ? draw->amount : -draw->amount;
        highest_after(overlay, level, time);
        level->amount += change;
        for (uint32_t number = level->peak; number; number = peak_at(overlay, number)->earlier)
            peak_at(overlay, number)->amount += change;
        set_highest(overlay, draw->position, highest_after(overlay, level, time));
    }
}
