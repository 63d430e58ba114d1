/* What the files of this folder share. A function that returns bool gives false when out of memory. */
#ifndef JSLM_TIME_RIVALS_PARTS_H
#define JSLM_TIME_RIVALS_PARTS_H

#include "runtime/time/rivals/rivals.h"
#include "runtime/time/timeline.h"

/* A hold that ends at the time. Those of one owner lie side by side, and the first stands for them all. */
typedef struct {
    const void *owner;
    Claim claim;
    uint64_t serial;
    uint32_t owned_holds; /* in the first; else 0 */
    bool is_rival;        /* likewise, during a question */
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

struct Endings {
    Ending by_time[1 << ENDING_BITS];
    jslm_buffer rivals; /* Ender pointers */
    uint64_t *excess;   /* by pool, for spare.c; all 0 between questions */
};

#define EACH_IN(Type, item, buffer)                                                                          \
    for (__typeof__(Type) *item = (void *)(buffer).data;                                                     \
         item && (char *)(item) < (buffer).data + (buffer).length; (item)++)

/* NULL when out of memory. */
Ending *jslm_ending_at(Endings *endings, const RivalQuestion *question, const Point *point);
/* Brings `lasting` up to date. */
bool jslm_count_lasting(Ending *ending);
/* Takes `is_rival` from as many of the rivals as the job can do without. */
bool jslm_spare_bystanders(Endings *endings, Ending *ending, const RivalQuestion *question);

#endif
