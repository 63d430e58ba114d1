/* How many of some jobs run at each moment, so that no more than a limit do. */
#ifndef JSL_RUNTIME_SCHEDULE_LIMITER_H
#define JSL_RUNTIME_SCHEDULE_LIMITER_H

#include "runtime/schedule/waits/waits.h"

/* Set `limit`, and leave the rest zeroed. A job still counts after it is dropped, but none may be added then.
 */
typedef struct {
    int64_t limit;
    jslm_buffer steps, members;
    uint32_t listed;               /* the newest member of ... */
    const AwaitedList *list;       /* ... the last list of those that end at one time, for its user to set */
    int64_t full_from, full_until; /* a stretch known to have no room */
} Limiter;

/* The first time from `earliest` on with room for `duration`; JSLM_FOREVER if there is none. */
int64_t limiter_first_room(Limiter *limiter, int64_t earliest, int64_t duration);
bool limiter_is_full(const Limiter *limiter, int64_t time);
/* Gets the memory for one limiter_add, which then cannot fail. */
bool limiter_reserve(Limiter *limiter);
void limiter_add(Limiter *limiter, const Booking *job);
/* The number, from 1, of the newest member that ends at this time; or 0. */
uint32_t limiter_newest_ending(const Limiter *limiter, int64_t time);
/* Appends pointers to it and to the older ones that end with it, oldest first. False when out of memory. */
bool limiter_list_ending(const Limiter *limiter, uint32_t newest, jslm_buffer *jobs);
void limiter_free(Limiter *limiter);

#endif
