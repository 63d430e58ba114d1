/*
 * Holds only take away, so until something is released, a start that a request was refused stays refused: for
 * that duration and any longer, and for those counts and any larger. Remembering this keeps a long queue from
 * being searched from its head for each job, even if no two jobs are alike.
 */
#include "runtime/links/links.h"
#include "runtime/time/timeline.h"

enum { MOST_REFUSALS = 1024, MOST_FAMILIES = 4096 };

typedef struct {
    Window starts;
    int64_t duration;
    uint64_t counts[]; /* the least of each request */
} Refusal;

/* The requests that have one form: they differ at most in their counts and durations. */
struct Family {
    jslm_buffer form;
    jslm_buffer refusals; /* oldest first */
    size_t refusal_size;
};

#define EACH_REFUSAL(refusal, family)                                                                        \
    for (Refusal *refusal = (Refusal *)(family)->refusals.data;                                              \
         (size_t)((char *)(refusal) - (family)->refusals.data) < (family)->refusals.length;                  \
         (refusal) = (Refusal *)((char *)(refusal) + (family)->refusal_size))

/* Whether a flow's parent holds another of its type, further in. */
static bool is_budget(const jslm_binding *binding, uint32_t flow)
{
    const Request *requests = binding->requests;
    for (uint32_t i = 0; i < binding->job; i++) {
        if (!binding->links[i].flow || requests[i].type != requests[flow].type)
            continue;
        for (uint32_t above = requests[i].parent; (above = requests[above].parent) != JSLM_NONE;)
            if (above == requests[flow].parent)
                return true;
    }
    return false;
}

/*
 * Whether a job fits wherever one with larger counts does. Fewer hosts may have more suppliers in common for
 * a group's flow to be drawn from, a label may need all its targets, and a smaller budget may be exceeded.
 */
static bool is_monotonic(const jslm_binding *binding)
{
    for (uint32_t i = 0; binding->links && i < binding->job; i++)
        if (binding->links[i].target != JSLM_NONE ||
            (binding->links[i].flow &&
             (binding->requests[binding->requests[i].parent].kind != JSLM_RESOURCE || is_budget(binding, i))))
            return false;
    return true;
}

/* With a match function of the caller's, the plan does not say all. */
static bool has_form(const jslm_binding *binding)
{
    for (uint32_t i = 0; binding->links && i < binding->job; i++)
        if (binding->links[i].match)
            return false;
    return true;
}

static Family *add_family(Memo *memo, uint64_t hash, uint32_t request_count)
{
    Family added = {.refusal_size = sizeof(Refusal) + request_count * sizeof(uint64_t)};
    uint32_t index = (uint32_t)(memo->families.length / sizeof added);
    if (!buffer_reserve(&memo->families, sizeof added) ||
        !buffer_append(&added.form, memo->form.data, memo->form.length) ||
        !jslm_table_add(&memo->index, hash, index)) {
        jslm_buffer_free(&added.form);
        return NULL;
    }
    return memcpy(buffer_push(&memo->families, sizeof added), &added, sizeof added);
}

Family *jslm_find_family(Memo *memo, const jslm_binding *binding)
{
    if (memo->families.length / sizeof(Family) == MOST_FAMILIES)
        jslm_clear_memo(memo);
    jslm_buffer *form = &memo->form;
    form->length = 0;
    if (!has_form(binding) || !jslm_plan_form(&binding->layout, !is_monotonic(binding), form))
        return NULL;
    uint64_t hash = jslm_hash_bytes(form->data, form->length);
    uint32_t probe = 0;
    for (uint32_t index = 0; (index = jslm_table_next(&memo->index, hash, &probe)) != JSLM_NONE;) {
        Family *family = (Family *)memo->families.data + index;
        if (family->form.length == form->length && memcmp(family->form.data, form->data, form->length) == 0)
            return family;
    }
    return add_family(memo, hash, binding->job);
}

static bool applies(const Refusal *refusal, const jslm_binding *binding, int64_t duration)
{
    bool asks_no_less = duration >= refusal->duration;
    for (uint32_t i = 0; asks_no_less && i < binding->job; i++)
        asks_no_less = binding->requests[i].min >= refusal->counts[i];
    return asks_no_less;
}

Window jslm_unrefused(const Family *family, const jslm_binding *binding, int64_t from, int64_t duration)
{
    Window starts = {from, JSLM_FOREVER};
    if (!family)
        return starts;
    do {
        starts.until = JSLM_FOREVER;
        EACH_REFUSAL (refusal, family) {
            if (refusal->starts.until <= starts.from || !applies(refusal, binding, duration))
                continue;
            if (refusal->starts.from <= starts.from)
                starts.from = refusal->starts.until;
            else
                starts.until = lower(starts.until, refusal->starts.from);
        }
    } while (is_empty(starts) && starts.from != JSLM_FOREVER);
    return starts;
}

static bool is_implied(const Refusal *refusal, const jslm_binding *binding, Window starts, int64_t duration)
{
    bool implied = refusal->duration >= duration && refusal->starts.from >= starts.from &&
                   refusal->starts.until <= starts.until;
    for (uint32_t i = 0; implied && i < binding->job; i++)
        implied = refusal->counts[i] >= binding->requests[i].min;
    return implied;
}

void jslm_note_refusal(Family *family, const jslm_binding *binding, Window starts, int64_t duration)
{
    if (!family)
        return;
    /* It may start with any earlier one that leads up to it. */
    EACH_REFUSAL (refusal, family)
        if (refusal->starts.from < starts.from && refusal->starts.until >= starts.from &&
            applies(refusal, binding, duration))
            starts.from = refusal->starts.from;
    jslm_buffer *list = &family->refusals;
    size_t kept = 0, size = family->refusal_size;
    EACH_REFUSAL (refusal, family) {
        bool evicted = (char *)refusal == list->data && list->length == MOST_REFUSALS * size;
        if (evicted || is_implied(refusal, binding, starts, duration))
            continue;
        if ((char *)refusal != list->data + kept)
            memcpy(list->data + kept, refusal, size);
        kept += size;
    }
    list->length = kept;
    Refusal *added = buffer_push(list, size);
    if (!added)
        return;
    *added = (Refusal){starts, duration};
    for (uint32_t i = 0; i < binding->job; i++)
        added->counts[i] = binding->requests[i].min;
}

void jslm_clear_memo(Memo *memo)
{
    for (size_t i = 0; i < memo->families.length / sizeof(Family); i++) {
        jslm_buffer_free(&((Family *)memo->families.data)[i].form);
        jslm_buffer_free(&((Family *)memo->families.data)[i].refusals);
    }
    jslm_buffer_free(&memo->families);
    jslm_buffer_free(&memo->form);
    free(memo->index.entries);
    memo->index = (HashTable){0};
}
