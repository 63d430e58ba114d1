/* Long runs of bits, many words at a time. `vectors` is what jslm_has_vectors said, or false. */
#ifndef JSLM_WIDE_H
#define JSLM_WIDE_H

#include "runtime/match/bitset.h"

/* Whether the processor has AVX2 and POPCNT. Asking is slow in a virtual machine, so keep the answer. */
bool jslm_has_vectors(void);

/* Of the bits first..end-1: how many are set, and whether all are. */
uint32_t jslm_count_bits(bool vectors, const uint64_t *words, uint32_t first, uint32_t end);
bool jslm_all_bits(bool vectors, const uint64_t *words, uint32_t first, uint32_t end);

/* As jslm_bitset_remove, but by memset, for which libc chooses the vectors. */
void jslm_remove_run(Bitset *set, uint32_t first, uint32_t end);

#endif
