/*
 * A bit set with summaries: each bit of a higher level says whether a word of the level below is non-zero, so
 * finding the next member skips 262,144 absent ones a step.
 */
#ifndef JSLM_UTIL_BITSET_H
#define JSLM_UTIL_BITSET_H

#include "runtime/util/support.h"

enum { WORD_BITS = 64, BITSET_LEVELS = 3 };

typedef struct {
    uint64_t *levels[BITSET_LEVELS]; /* one block; levels[0] holds the members */
    uint32_t size;
} Bitset;

/* Words for `bits` bits, with room to read the bit just past them. */
static inline uint32_t words_for(uint32_t bits)
{
    return bits / WORD_BITS + 1;
}

static inline uint64_t bit_of(uint32_t index)
{
    return (uint64_t)1 << (index % WORD_BITS);
}

static inline bool has_bit(const uint64_t *words, uint32_t index)
{
    return (words[index / WORD_BITS] & bit_of(index)) != 0;
}

static inline void set_bit(uint64_t *words, uint32_t index)
{
    words[index / WORD_BITS] |= bit_of(index);
}

static inline uint32_t lowest_bit(uint64_t word)
{
    return (uint32_t)__builtin_ctzll(word);
}

/* Without an instruction for it, the compiler would call a function. */
static inline uint32_t count_bits(uint64_t word)
{
#if defined(__POPCNT__) || !defined(__x86_64__)
    return (uint32_t)__builtin_popcountll(word);
#else
    word -= (word >> 1) & 0x5555555555555555U;
    word = (word & 0x3333333333333333U) + ((word >> 2) & 0x3333333333333333U);
    return (uint32_t)((((word + (word >> 4)) & 0x0f0f0f0f0f0f0f0fU) * 0x0101010101010101U) >> 56);
#endif
}

/* The first index of the word after the one that holds `index`. */
static inline uint32_t next_word_start(uint32_t index)
{
    return (index / WORD_BITS + 1) * WORD_BITS;
}

/* The bits of first..end-1 that lie in the word of `first`. */
static inline uint64_t range_mask(uint32_t first, uint32_t end)
{
    uint64_t from_first = UINT64_MAX << (first % WORD_BITS);
    return end >= next_word_start(first) ? from_first : from_first & (bit_of(end) - 1);
}

/* Makes an empty set. */
bool jslm_bitset_init(Bitset *set, uint32_t size);
bool jslm_bitset_copy(Bitset *copy, const Bitset *set);
/* Overwrites a set with another of the same size. */
void jslm_bitset_assign(Bitset *copy, const Bitset *set);
/* For a set whose memory is the caller's: how many zeroed words it needs, and laying it out in them. */
size_t jslm_bitset_words(uint32_t size);
void jslm_bitset_place(Bitset *set, uint32_t size, uint64_t *words);
void jslm_bitset_free(Bitset *set);
void jslm_bitset_add(Bitset *set, uint32_t first, uint32_t end);
void jslm_bitset_remove(Bitset *set, uint32_t first, uint32_t end);
/* Finishes a new set whose levels[0] was written directly, dropping any bits past its size. */
void jslm_bitset_summarize(Bitset *set);
/* The first member at or after `from`, or JSLM_NONE. */
uint32_t jslm_bitset_next(const Bitset *set, uint32_t from);

static inline void bitset_remove_bits(Bitset *set, uint32_t word, uint64_t bits)
{
    if (!(set->levels[0][word] &= ~bits) && !(set->levels[1][word / WORD_BITS] &= ~bit_of(word)))
        set->levels[2][word / WORD_BITS / WORD_BITS] &= ~bit_of(word / WORD_BITS);
}

static inline void bitset_add_bits(Bitset *set, uint32_t word, uint64_t bits)
{
    if (!bits)
        return;
    set->levels[0][word] |= bits;
    set_bit(set->levels[1], word);
    set_bit(set->levels[2], word / WORD_BITS);
}

static inline bool bitset_has(const Bitset *set, uint32_t index)
{
    return has_bit(set->levels[0], index);
}

#endif
