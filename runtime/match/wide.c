/* Each loop over whole words is written once for any processor, and once for x86-64 with AVX2 and POPCNT. */
#include "runtime/match/wide.h"

static uint32_t count_words(const uint64_t *words, uint32_t count)
{
    uint32_t total = 0;
    for (uint32_t i = 0; i < count; i++)
        total += (uint32_t)__builtin_popcountll(words[i]);
    return total;
}

static bool are_full(const uint64_t *words, uint32_t count)
{
    uint64_t common = UINT64_MAX;
    for (uint32_t i = 0; i < count; i++)
        common &= words[i];
    return common == UINT64_MAX;
}

#if defined(__x86_64__)

#include <cpuid.h>

#define VECTOR_CODE __attribute__((target("avx2,popcnt")))

enum { LANES = 4 };
typedef uint64_t Lanes __attribute__((vector_size(LANES * sizeof(uint64_t))));

bool jslm_has_vectors(void)
{
    enum { NEEDED = bit_POPCNT | bit_OSXSAVE | bit_AVX, SSE_AND_AVX_STATE = 6 };
    unsigned a = 0, b = 0, c = 0, d = 0;
    __cpuid(1, a, b, c, d);
    if ((c & NEEDED) != NEEDED)
        return false;
    /* The kernel must also save the wide registers. */
    __asm__ volatile("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
    return (a & SSE_AND_AVX_STATE) == SSE_AND_AVX_STATE && __get_cpuid_count(7, 0, &a, &b, &c, &d) &&
           (b & bit_AVX2);
}

VECTOR_CODE static uint32_t count_words_wide(const uint64_t *words, uint32_t count)
{
    uint32_t total = 0;
    for (const uint64_t *end = words + count; words < end; words++)
        total += (uint32_t)__builtin_popcountll(*words);
    return total;
}

VECTOR_CODE static bool are_full_wide(const uint64_t *words, uint32_t count)
{
    Lanes missing = {0};
    for (; count >= LANES; count -= LANES, words += LANES) {
        Lanes next;
        memcpy(&next, words, sizeof next);
        missing |= ~next;
    }
    return !(missing[0] | missing[1] | missing[2] | missing[3]) && are_full(words, count);
}

#else

bool jslm_has_vectors(void)
{
    return false;
}

#define count_words_wide count_words
#define are_full_wide are_full

#endif

/* A run of bits as the whole words in it, and the bits that it has of the words on either side. */
typedef struct {
    uint32_t first_word, word_count;
    uint64_t ends[2];
} Run;

/* Outside the run, `ends` are filled from `padding`. The run is not empty. */
static inline Run split_run(const uint64_t *words, uint32_t first, uint32_t end, uint64_t padding)
{
    uint32_t low = first / WORD_BITS, high = (end - 1) / WORD_BITS;
    uint64_t head = range_mask(first, end), tail = low < high ? range_mask(high * WORD_BITS, end) : 0;
    return (Run){low + 1,
                 low < high ? high - low - 1 : 0,
                 {(words[low] & head) | (padding & ~head), (words[high] & tail) | (padding & ~tail)}};
}

uint32_t jslm_count_bits(bool vectors, const uint64_t *words, uint32_t first, uint32_t end)
{
    if (first >= end)
        return 0;
    Run run = split_run(words, first, end, 0);
    uint32_t (*count)(const uint64_t *, uint32_t) = vectors ? count_words_wide : count_words;
    return count(run.ends, 2) + count(words + run.first_word, run.word_count);
}

bool jslm_all_bits(bool vectors, const uint64_t *words, uint32_t first, uint32_t end)
{
    if (first >= end)
        return true;
    Run run = split_run(words, first, end, UINT64_MAX);
    return are_full(run.ends, 2) &&
           (vectors ? are_full_wide : are_full)(words + run.first_word, run.word_count);
}

_Static_assert(BITSET_LEVELS == 3, "jslm_remove_run keeps two summaries");

void jslm_remove_run(Bitset *set, uint32_t first, uint32_t end)
{
    uint32_t low = (first + WORD_BITS - 1) / WORD_BITS, high = end / WORD_BITS;
    if (low + 1 < high) {
        memset(set->levels[0] + low, 0, (high - low) * sizeof(uint64_t));
        for (uint32_t word = low; word < high; word = next_word_start(word))
            if (!(set->levels[1][word / WORD_BITS] &= ~range_mask(word, high)))
                set->levels[2][word / WORD_BITS / WORD_BITS] &= ~bit_of(word / WORD_BITS);
        jslm_bitset_remove(set, first, low * WORD_BITS);
        first = high * WORD_BITS;
    }
    jslm_bitset_remove(set, first, end);
}
