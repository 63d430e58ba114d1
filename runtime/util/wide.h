/* Long runs of bits, many words at a time. `vectors` is what jslm_has_vectors said, or false. */
#ifndef JSLM_UTIL_WIDE_H
#define JSLM_UTIL_WIDE_H

#include "runtime/util/bitset.h"

/* Whether the processor has AVX2 and POPCNT. */
bool jslm_has_vectors(void);

/* Of the bits first..end-1: how many are set, and whether all are. */
uint32_t jslm_count_bits(bool vectors, const uint64_t *words, uint32_t first, uint32_t end);
bool jslm_all_bits(bool vectors, const uint64_t *words, uint32_t first, uint32_t end);

#endif
