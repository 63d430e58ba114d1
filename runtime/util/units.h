/* The units that amounts come in, and conversion between them. */
#ifndef JSLM_UTIL_UNITS_H
#define JSLM_UTIL_UNITS_H

#include "runtime/util/support.h"

/* One of some unit is `numerator / denominator` of another. */
typedef struct {
    uint64_t numerator, denominator;
} Ratio;

/*
 * How many `to` make one `from`; false if they measure different things. Case is ignored. An empty unit is
 * taken to be the other one, and a unit we do not know converts only to itself.
 */
bool jslm_unit_ratio(const char *from, const char *to, Ratio *ratio);

/* Both stick at UINT64_MAX. */
uint64_t jslm_scale_up(uint64_t amount, Ratio ratio);
uint64_t jslm_scale_down(uint64_t amount, Ratio ratio);

#endif
