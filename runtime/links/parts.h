/*
 * Parts of a job. A part is the job's counts with some set to 0, in such a way that it asks no more than the
 * job: so if a part does not fit, the job does not. These serve any binding, with links or without.
 *
 *   parts.c    what may be left out, and whether some part alone rules a job out
 *   census.c   which vertices a request could use, and whether several requests have enough between them
 */
#ifndef JSLM_LINKS_PARTS_H
#define JSLM_LINKS_PARTS_H

#include "runtime/links/links.h"

static inline bool asks_tie(const Search *search, uint32_t request)
{
    return search->binding->links && is_tie(search->binding, request);
}

static inline bool asks_flow(const Search *search, uint32_t request)
{
    return search->binding->links && search->binding->links[request].flow;
}

static inline bool lies_within(const Search *search, uint32_t request, uint32_t outer)
{
    while (request != JSLM_NONE && request != outer)
        request = search->requests[request].parent;
    return request == outer;
}

/* How many units of a request the whole job needs; for one per node, each node. 0 if it is left out. */
static inline uint64_t job_total(const Search *search, uint32_t request)
{
    uint64_t total = 1;
    for (; request != JSLM_NONE; request = search->requests[request].parent)
        total = times(total, search->counts[request]);
    return total;
}

#define EACH_CHILD(child, search, parent)                                                                    \
    for (uint32_t child = first_child(search, parent); (child) != JSLM_NONE;                                 \
         (child) = next_sibling(search, child))

/* ---- parts.c ---- */

/* A copy of the search's counts on its scratch stack, or NULL. */
uint64_t *jslm_copy_counts(Search *search);
void jslm_restore_counts(Search *search, const uint64_t *counts);
/* Gives a copy of a search counts of its own, without what stands apart. False if there is no room. */
bool jslm_relax_copy(Search *search);
/* Whether a `via` from outside leads to a label in this request, so that fewer of it would be asking more. */
bool jslm_is_led_to(const Search *search, uint32_t request);
/* Leaves a request out, unless the rest would then mean something else. Returns whether it did. */
bool jslm_drop(Search *search, uint32_t request);
/* Likewise its siblings, but for the ties. Returns whether any went. */
bool jslm_drop_siblings(Search *search, uint32_t request);
/* Tries the counts as they stand, with so many steps; those that it takes are added to the search's. */
Outcome jslm_try_part(Search *search, uint64_t budget);
/* For counts that the search has not decided: whether a census, or one part alone, shows that they fail. */
bool jslm_rules_out(Search *search, uint64_t budget);
/* Like jslm_attempt, but a search that drags on, or runs out of steps, is first put to that test. */
Outcome jslm_settle(Search *search, bool keep);

/* ---- census.c ---- */

/* Several requests that ask for more of a type than they can reach. */
typedef struct {
    uint32_t request; /* the first of them */
    uint64_t asked, reached;
} Excess;

/*
 * Finds one. If `as_written`, it is of all the requests for its type. Else it may be of some, and an
 * exclusive request asks for all that its vertices hold.
 */
bool jslm_find_excess(const Search *search, bool as_written, Excess *excess);
/* By vertex, on the scratch stack: not 0 for each host that some of the job could use. Or NULL. */
const uint8_t *jslm_mark_usable_hosts(Search *search);

#endif
