/*
 * Holds only take away, so a start that a request was refused stays refused, for that duration and any
 * longer, until something is released. Remembering this keeps a long queue from being searched from its head
 * for each job. Requests are told apart by their plans' bytes, since a binding's address may be used again.
 */
#include "runtime/match/links.h"
#include "runtime/match/timeline.h"

enum { MOST_REFUSALS = 256 };

typedef struct {
    Window starts;
    int64_t duration;
} Refusal;

struct Refusals {
    jslm_buffer request;
    jslm_buffer list; /* of Refusal, oldest first */
};

/* The part of a plan that says what is asked, without the duration. */
typedef struct {
    const unsigned char *bytes;
    size_t size;
} Key;

static Key key_of(const jslm_binding *binding)
{
    size_t start = HEADER_ROOTS * WORD_SIZE;
    return (Key){binding->plan.bytes + start, binding->layout.positions - start};
}

/* With a match function of the caller's, the plan does not say all. */
static bool has_key(const jslm_binding *binding)
{
    for (uint32_t i = 0; binding->links && i < binding->job; i++)
        if (binding->links[i].match)
            return false;
    return true;
}

static Refusals *find(const Memo *memo, Key key)
{
    uint64_t hash = jslm_hash_bytes(key.bytes, key.size);
    uint32_t probe = 0;
    for (uint32_t index = 0; (index = jslm_table_next(&memo->index, hash, &probe)) != JSLM_NONE;) {
        Refusals *refusals = (Refusals *)memo->requests.data + index;
        if (refusals->request.length == key.size && memcmp(refusals->request.data, key.bytes, key.size) == 0)
            return refusals;
    }
    return NULL;
}

static Refusals *add(Memo *memo, Key key)
{
    Refusals added = {0};
    uint32_t index = (uint32_t)(memo->requests.length / sizeof added);
    if (!buffer_reserve(&memo->requests, sizeof added) ||
        jslm_buffer_append(&added.request, key.bytes, key.size) != JSLM_OK ||
        !jslm_table_add(&memo->index, jslm_hash_bytes(key.bytes, key.size), index)) {
        jslm_buffer_free(&added.request);
        return NULL;
    }
    memo->requests.length += sizeof added;
    return memcpy((Refusals *)memo->requests.data + index, &added, sizeof added);
}

const Refusals *jslm_find_refusals(const Memo *memo, const jslm_binding *binding)
{
    return memo->requests.length && has_key(binding) ? find(memo, key_of(binding)) : NULL;
}

int64_t jslm_skip_refused(const Refusals *refusals, int64_t from, int64_t duration)
{
    size_t count = refusals ? refusals->list.length / sizeof(Refusal) : 0;
    for (size_t i = 0; i < count; i++) {
        const Refusal *refusal = (const Refusal *)refusals->list.data + i;
        if (refusal->duration <= duration && refusal->starts.from <= from && from < refusal->starts.until)
            from = refusal->starts.until;
    }
    return from;
}

static bool implies(Refusal strong, Refusal weak)
{
    return strong.duration <= weak.duration && strong.starts.from <= weak.starts.from &&
           strong.starts.until >= weak.starts.until;
}

/* Lets a refusal start with any earlier one that leads up to it. */
static Refusal widen(const Refusal *list, size_t count, Refusal refusal)
{
    for (size_t i = 0; i < count; i++)
        if (list[i].duration <= refusal.duration && list[i].starts.from < refusal.starts.from &&
            list[i].starts.until >= refusal.starts.from)
            refusal.starts.from = list[i].starts.from;
    return refusal;
}

static void note(Refusals *refusals, Refusal refusal)
{
    Refusal *list = (Refusal *)refusals->list.data;
    size_t count = refusals->list.length / sizeof(Refusal);
    for (size_t i = 0; i < count; i++)
        if (implies(list[i], refusal))
            return;
    refusal = widen(list, count, refusal);
    size_t kept = 0;
    for (size_t i = count == MOST_REFUSALS ? 1 : 0; i < count; i++)
        if (!implies(refusal, list[i]))
            list[kept++] = list[i];
    refusals->list.length = kept * sizeof(Refusal);
    (void)jslm_buffer_append(&refusals->list, &refusal, sizeof refusal);
}

void jslm_note_refusal(Memo *memo, const jslm_binding *binding, Window starts, int64_t duration)
{
    if (!has_key(binding))
        return;
    Refusals *refusals = find(memo, key_of(binding));
    refusals = refusals ? refusals : add(memo, key_of(binding));
    if (refusals)
        note(refusals, (Refusal){starts, duration});
}

void jslm_clear_memo(Memo *memo)
{
    for (size_t i = 0; i < memo->requests.length / sizeof(Refusals); i++) {
        jslm_buffer_free(&((Refusals *)memo->requests.data)[i].request);
        jslm_buffer_free(&((Refusals *)memo->requests.data)[i].list);
    }
    jslm_buffer_free(&memo->requests);
    free(memo->index.entries);
    memo->index = (Table){0};
}
