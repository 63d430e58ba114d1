/* Runs of bits: the portable loops and the vector ones, against each other and against one bit at a time. */
#include "runtime/util/wide.h"
#include "runtime/util/table.h"

#include <criterion/criterion.h>

enum { WORDS = 24, BITS = WORDS * WORD_BITS };

static uint64_t next_random(uint64_t *seed)
{
    return *seed = hash_mix(*seed, 0x5bd1e995);
}

static bool every_run_agrees(const uint64_t *words, bool vectors)
{
    bool agrees = true;
    for (uint32_t first = 0; first <= 5 * WORD_BITS; first++) {
        uint32_t count = 0;
        for (uint32_t end = first; end < BITS; count += has_bit(words, end++))
            agrees &= jslm_count_bits(vectors, words, first, end) == count &&
                      jslm_all_bits(vectors, words, first, end) == (count == end - first);
    }
    return agrees;
}

static void check_both_paths(const uint64_t *words)
{
    cr_assert(every_run_agrees(words, false));
    cr_assert(every_run_agrees(words, jslm_has_vectors()));
}

Test(wide, counts_random_bits_at_every_alignment_and_length)
{
    uint64_t words[WORDS], seed = 1;
    for (uint32_t i = 0; i < WORDS; i++)
        words[i] = next_random(&seed);
    check_both_paths(words);
}

Test(wide, finds_one_missing_bit_in_any_lane)
{
    uint64_t words[WORDS], seed = 2;
    for (uint32_t word = 8; word < 13; word++) {
        memset(words, 0xff, sizeof words);
        words[word] = ~bit_of((uint32_t)next_random(&seed));
        check_both_paths(words);
    }
}
