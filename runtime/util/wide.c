/* Each loop over whole words is written once for any processor, and once for x86-64 with AVX2 and POPCNT. */
#include "runtime/util/wide.h"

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

#define VECTOR_CODE __attribute__((target("avx2,popcnt")))

enum { LANES = 4 };
typedef uint64_t Lanes __attribute__((vector_size(LANES * sizeof(uint64_t))));

bool jslm_has_vectors(void)
{
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("popcnt");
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
