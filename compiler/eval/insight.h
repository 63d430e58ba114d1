/* What an editor wants to know of an evaluation besides its program, and how it keeps one short. */
#ifndef JSL_EVAL_INSIGHT_H
#define JSL_EVAL_INSIGHT_H

#include <stdbool.h>

#include "compiler/base/map.h"

typedef VECTOR(struct Columns *) Sheets;

typedef struct Insight {
    uint32_t sweep_sample;        /* given: only this many jobs of each sweep are made; 0 for all */
    uint32_t steps_per_file_byte; /* given: so many more may be spent for each byte of a sheet */

    Map modules;                      /* each Module that was read, by its source's identity */
    const struct Module *module;      /* the file's own */
    struct ObservedValues **observed; /* see values/observed.h */
    Sheets sheets;
    bool sampled; /* some sweep was cut short */
    bool halted;  /* a limit was passed, and the program is empty */
} Insight;

#endif
