/* How many of some jobs run at each moment, so that no more than a limit do. */
#ifndef JSL_RUNTIME_SCHEDULE_LIMITER_H
#define JSL_RUNTIME_SCHEDULE_LIMITER_H

#include "jslmatch.h"

/* Set `limit`, and leave the rest zeroed. A job still counts after it is dropped. */
typedef struct {
    int64_t limit;
    jslm_buffer steps;
    int64_t full_from, full_until; /* a stretch known to have no room */
} Limiter;

/* The first time from `earliest` on with room for `duration`; JSLM_FOREVER if there is none. */
int64_t limiter_first_room(Limiter *limiter, int64_t earliest, int64_t duration);
/* Gets the memory for one limiter_add, which then cannot fail. */
bool limiter_reserve(Limiter *limiter);
void limiter_add(Limiter *limiter, int64_t start, int64_t end);
void limiter_free(Limiter *limiter);

#endif
