/* Turns the picks of a search that succeeded into an allocation. */
#include "runtime/match/search/search.h"

Hold jslm_hold_of(const jslm_binding *binding, uint32_t index)
{
    const Request *request = &binding->requests[index];
    if (index >= binding->job || request->kind == JSLM_CHOICE)
        return HOLD_NOTHING;
    if (request->kind == JSLM_SLOT)
        return HOLD_SLOT;
    if (request->pool)
        return HOLD_AMOUNT;
    return request->exclusive ? HOLD_EXCLUSIVE : HOLD_SHARED;
}

static void describe_requests(const Search *search, jslm_allocation *allocation)
{
    const jslm_binding *binding = search->binding;
    Granted *granted = allocation->requests;
    for (uint32_t i = 0; i < allocation->request_count; i++) {
        const Request *request = &search->requests[i];
        granted[i] = (Granted){.each = search->counts[i],
                               .count = search->workspace->granted[i],
                               .minimum = request->min,
                               .ranged = request->max != request->min,
                               .parent = request->parent,
                               .first_child = request->first_child,
                               .next_sibling = request->next_sibling,
                               .label = request->label,
                               .hold = jslm_hold_of(binding, i),
                               .covered = request->covered};
        if (request->parent < binding->job)
            granted[i].depth =
                granted[request->parent].depth + (granted[request->parent].hold != HOLD_NOTHING);
    }
    granted[binding->job].next_sibling = binding->per_node;
    granted[binding->per_node].each = search->hosts_entered;
}

static int by_first_unit(const void *left, const void *right)
{
    const Pick *a = left;
    const Pick *b = right;
    return (a->first > b->first) - (a->first < b->first);
}

/* A request's picks come in order of unit unless a split dealt them out, so this seldom has work to do. */
static void sort_by_unit(Pick *picks, uint32_t count)
{
    for (uint32_t i = 1; i < count; i++) {
        if (picks[i - 1].first > picks[i].first) {
            jslm_sort(picks, count, sizeof *picks, by_first_unit);
            return;
        }
    }
}

static void copy_picks(const Search *search, jslm_allocation *allocation, Pick *sorted)
{
    const Pick *picks = (const Pick *)search->workspace->picks.data;
    Granted *granted = allocation->requests;
    for (uint32_t i = 0; i < allocation->pick_count; i++)
        granted[picks[i].request].first_pick++;
    for (uint32_t i = 1; i < allocation->request_count; i++)
        granted[i].first_pick += granted[i - 1].first_pick;
    for (uint32_t i = allocation->pick_count; i-- > 0;) {
        Granted *request = &granted[picks[i].request];
        sorted[--request->first_pick] = picks[i];
        request->pick_count++;
        if (request->hold == HOLD_SLOT && search->requests[picks[i].request].holds_resources)
            allocation->slot_count = plus(allocation->slot_count, picks[i].count);
    }
    for (uint32_t i = 0; i < allocation->request_count; i++)
        sort_by_unit(sorted + granted[i].first_pick, granted[i].pick_count);
}

void jslm_keep_allocation(Search *search)
{
    const jslm_buffer *labels = &search->binding->labels.text;
    const jslm_buffer *picks = &search->workspace->picks;
    uint32_t request_count = request_total(search->binding);
    size_t size =
        sizeof(jslm_allocation) + request_count * sizeof(Granted) + picks->length + labels->length + 1;
    if (!buffer_reserve(&search->workspace->allocation, size)) {
        search->stopped = search->out_of_memory = true;
        return;
    }
    jslm_allocation *allocation = (jslm_allocation *)search->workspace->allocation.data;
    *allocation = (jslm_allocation){.cluster = search->cluster,
                                    .size = size,
                                    .request_count = request_count,
                                    .pick_count = (uint32_t)(picks->length / sizeof(Pick))};
    Pick *sorted = (Pick *)(allocation->requests + request_count);
    describe_requests(search, allocation);
    copy_picks(search, allocation, sorted);
    char *text = (char *)(sorted + allocation->pick_count);
    text[labels->length] = '\0';
    if (labels->length)
        memcpy(text, labels->data, labels->length);
}
