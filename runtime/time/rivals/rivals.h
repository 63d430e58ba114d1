/*
 * Whose end a job waits for. A function here that returns bool gives false when out of memory.
 *
 *   ending.c   what ends at one time, indexed by position, since a sweep asks about one time again and again
 *   rivals.c   picks what holds the job's allocation
 *   spare.c    tries which of those could stay, as the job might as well have taken something else
 */
#ifndef JSLM_TIME_RIVALS_RIVALS_H
#define JSLM_TIME_RIVALS_RIVALS_H

#include "runtime/time/timeline.h"

/* A hold that ends at the time. Those of one owner lie side by side, and the first stands for them all. */
typedef struct {
    const void *owner;
    Claim claim;
    uint64_t serial;
    uint32_t owned_holds; /* in the first; else 0 */
    bool is_rival;        /* likewise, during a query */
} Ender;

/* Some positions that an owner has. */
typedef struct {
    Range range;
    uint32_t reach;  /* the last end of this mark and all before it */
    uint64_t amount; /* drawn from a pool; else 1 */
    Ender *ender;
} Mark;

typedef enum { MARKS_OWNED, MARKS_TOUCHED, MARKS_DRAWN, MARK_KINDS } MarkKind;

typedef struct {
    const jslm_timeline *timeline; /* NULL while it is of no use */
    int64_t time;
    uint32_t newest; /* the line's latest booking that ends then */
    jslm_buffer enders;
    jslm_buffer marks[MARK_KINDS]; /* each in order of position */
    jslm_buffer sums[MARK_KINDS];  /* the same in few marks, with no ender: their amounts add up */
    uint64_t *lasting;             /* by pool: what is drawn both before and after the time ... */
    uint32_t counted;              /* ... by so many of the line's bookings */
} Ending;

enum { ENDING_BITS = 6 };

struct jslm_endings {
    Ending by_time[1 << ENDING_BITS];
    jslm_buffer rivals; /* Ender pointers */
    uint64_t *excess;   /* by pool, for spare.c; all 0 between queries */
};

static inline const void *owner_of_hold(const jslm_rival_query *query, const Booking *booking)
{
    uint32_t hold = (uint32_t)booking->serial;
    return hold < query->owner_count ? query->owners[hold] : NULL;
}

#define EACH_IN(Type, item, buffer)                                                                          \
    for (__typeof__(Type) *item = (void *)(buffer).data;                                                     \
         item && (char *)(item) < (buffer).data + (buffer).length; (item)++)

/* NULL when out of memory. */
Ending *jslm_ending_at(jslm_endings *endings, const jslm_rival_query *query, const Point *point);
/* Brings `lasting` up to date. */
bool jslm_count_lasting(Ending *ending);
/* Takes `is_rival` from as many of the rivals as the job can do without. */
bool jslm_spare_bystanders(jslm_endings *endings, Ending *ending, const jslm_rival_query *query);

#endif
