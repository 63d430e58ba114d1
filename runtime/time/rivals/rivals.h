/*
 * Why a job starts no sooner: of the holds that end just as it starts, some without which it would fit a
 * second earlier, and none that could stay.
 *
 *   ending.c   what ends at one time, indexed by position, since a sweep asks about one time again and again
 *   rivals.c   picks what holds the job's allocation
 *   spare.c    tries which of those could stay, as the job might as well have taken something else
 */
#ifndef JSLM_TIME_RIVALS_RIVALS_H
#define JSLM_TIME_RIVALS_RIVALS_H

#include "jslmatch.h"

/* What is remembered between questions. Free it when a hold is shortened or a timeline is freed. */
typedef struct Endings Endings;

typedef struct RivalQuestion RivalQuestion;

struct RivalQuestion {
    jslm_timeline *timeline;
    const void *const *owners;         /* by hold number; several holds may have one, and none is NULL */
    const jslm_allocation *allocation; /* what the job gets, and does not hold yet */
    int64_t start, duration;
    /* Without a binding, the answer is all that holds the allocation. */
    const jslm_binding *binding;
    uint64_t budget;
    jslm_workspace *workspaces[2]; /* the second, if any, is for when the first's result is not accepted */
    bool (*accepts)(void *context, const jslm_allocation *allocation);
    void *context;
};

/* Appends the owners, as pointers, oldest first. `*endings` starts as NULL. False when out of memory. */
bool jslm_find_rivals(Endings **endings, const RivalQuestion *question, jslm_buffer *owners);
void jslm_free_endings(Endings *endings);

#endif
