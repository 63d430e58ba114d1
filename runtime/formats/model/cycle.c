/* A depth-first search, without recursion because a chain may be long. */
#include "runtime/formats/model/cycle.h"

#include "runtime/formats/model/records.h"
#include "runtime/util/bisect.h"

static int by_key(const void *left, const void *right)
{
    return compare_keys(((const Arc *)left)->key, ((const Arc *)right)->key, 3);
}

/* The first arc that leaves the vertex in the subsystem, or JSLM_NONE. */
static uint32_t first_leaving(const Arc *arcs, uint32_t count, uint32_t subsystem, uint32_t vertex)
{
    uint32_t wanted[] = {subsystem, vertex}, at;
    BISECT(at, count, compare_keys(arcs[at].key, wanted, 2) < 0);
    return at < count && compare_keys(arcs[at].key, wanted, 2) == 0 ? at : JSLM_NONE;
}

static uint32_t enter(Arc *arcs, uint32_t first, uint32_t caller)
{
    arcs[first].progress = ARC_ON_PATH;
    arcs[first].next = first;
    arcs[first].caller = caller;
    return first;
}

static const Arc *search_from(Arc *arcs, uint32_t count, uint32_t start)
{
    for (uint32_t at = enter(arcs, start, JSLM_NONE); at != JSLM_NONE;) {
        uint32_t index = arcs[at].next++;
        if (index == count || compare_keys(arcs[index].key, arcs[at].key, 2) != 0) {
            arcs[at].progress = ARC_DONE;
            at = arcs[at].caller;
            continue;
        }
        uint32_t next = first_leaving(arcs, count, arcs[index].key[ARC_SUBSYSTEM], arcs[index].key[ARC_TO]);
        if (next != JSLM_NONE && arcs[next].progress == ARC_ON_PATH)
            return &arcs[index];
        if (next != JSLM_NONE && arcs[next].progress == ARC_UNSEEN)
            at = enter(arcs, next, at);
    }
    return NULL;
}

const Arc *cycle_find(jslm_buffer *buffer)
{
    RECORDS_SORT(*buffer, Arc, by_key);
    Arc *arcs = RECORDS(*buffer, Arc);
    uint32_t count = RECORD_COUNT(*buffer, Arc);
    const Arc *closing = NULL;
    for (uint32_t i = 0; !closing && i < count; i++)
        if ((i == 0 || compare_keys(arcs[i - 1].key, arcs[i].key, 2) != 0) && arcs[i].progress == ARC_UNSEEN)
            closing = search_from(arcs, count, i);
    return closing;
}
