/* Keeping a bit set's summaries true, and searching by them. */
#include "runtime/util/bitset.h"

size_t jslm_bitset_words(uint32_t size)
{
    size_t total = 0;
    for (int level = 0; level < BITSET_LEVELS; level++) {
        size = words_for(size);
        total += size;
    }
    return total;
}

void jslm_bitset_place(Bitset *set, uint32_t size, uint64_t *words)
{
    set->size = size;
    for (int level = 0; level < BITSET_LEVELS; level++, words += size) {
        size = words_for(size);
        set->levels[level] = words;
    }
}

bool jslm_bitset_init(Bitset *set, uint32_t size)
{
    uint64_t *words = new_array(jslm_bitset_words(size), sizeof *words);
    *set = (Bitset){.size = size};
    if (words)
        jslm_bitset_place(set, size, words);
    return words != NULL;
}

bool jslm_bitset_copy(Bitset *copy, const Bitset *set)
{
    if (!jslm_bitset_init(copy, set->size))
        return false;
    jslm_bitset_assign(copy, set);
    return true;
}

void jslm_bitset_assign(Bitset *copy, const Bitset *set)
{
    memcpy(copy->levels[0], set->levels[0], jslm_bitset_words(set->size) * sizeof(uint64_t));
}

void jslm_bitset_free(Bitset *set)
{
    free(set->levels[0]);
    *set = (Bitset){0};
}

void jslm_bitset_add(Bitset *set, uint32_t first, uint32_t end)
{
    for (; first < end; first = next_word_start(first))
        bitset_add_bits(set, first / WORD_BITS, range_mask(first, end));
}

void jslm_bitset_remove(Bitset *set, uint32_t first, uint32_t end)
{
    for (; first < end; first = next_word_start(first)) {
        uint32_t word = first / WORD_BITS;
        bitset_remove_bits(set, word, range_mask(first, end));
    }
}

uint32_t jslm_bitset_next(const Bitset *set, uint32_t from)
{
    int level = 0;
    uint32_t size = set->size;
    uint64_t word = 0;
    while (from < size && !(word = set->levels[level][from / WORD_BITS] >> (from % WORD_BITS))) {
        if (level == BITSET_LEVELS - 1) {
            from = next_word_start(from);
            continue;
        }
        from = from / WORD_BITS + 1;
        size = words_for(size);
        level++;
    }
    if (!word)
        return JSLM_NONE;
    from += lowest_bit(word);
    while (level-- > 0)
        from = from * WORD_BITS + lowest_bit(set->levels[level][from]);
    return from;
}

void jslm_bitset_summarize(Bitset *set)
{
    uint32_t size = set->size;
    set->levels[0][size / WORD_BITS] &= bit_of(size) - 1;
    for (int level = 1; level < BITSET_LEVELS; level++) {
        size = words_for(size);
        for (uint32_t word = 0; word < size; word++)
            if (set->levels[level - 1][word])
                set_bit(set->levels[level], word);
    }
}
