/*
 * Derives a claim by experiment:
 *
 *   1. Shrink: leave out, or lower to 1, whatever the job still fails without. The first count that cannot be
 *      lowered is the subject.
 *   2. Measure: put back all that the subject holds or stands beside, so that only what the job could reach
 *      counts, and find the most of it that fits.
 *   3. Prune: leave out whatever one more than that still fails without.
 */
#include "runtime/explain/claim.h"

enum { MOST_TRIALS = 400, MOST_STEPS = 16 * TRIAL_STEPS };

typedef struct {
    Search *search;
    uint64_t *whole, *shrunk, *saved; /* counts: as asked, after step 1, and before a change that is tried */
    unsigned trials;
    Claim claim;
} Inquest;

static bool is_spent(const Inquest *inquest)
{
    return inquest->trials >= MOST_TRIALS || inquest->search->out_of_memory;
}

static Outcome try_part(Inquest *inquest)
{
    Search *search = inquest->search;
    if (is_spent(inquest))
        return UNKNOWN;
    inquest->trials++;
    bool may_backtrack = search->steps < MOST_STEPS;
    Outcome outcome = jslm_try_part(search, may_backtrack ? TRIAL_STEPS : 1);
    return outcome == UNKNOWN && may_backtrack && jslm_rules_out(search, TRIAL_STEPS) ? DOES_NOT_FIT
                                                                                      : outcome;
}

static Outcome try_count(Inquest *inquest, uint32_t request, uint64_t count)
{
    uint64_t before = inquest->search->counts[request];
    inquest->search->counts[request] = count;
    Outcome outcome = try_part(inquest);
    inquest->search->counts[request] = before;
    return outcome;
}

static void save_counts(const Inquest *inquest, uint64_t *to)
{
    memcpy(to, inquest->search->counts, request_total(inquest->search->binding) * sizeof *to);
}

/* Leaves a request out if the rest fails too. Returns how the rest did; UNKNOWN if it cannot be left out. */
static Outcome try_without(Inquest *inquest, uint32_t request)
{
    uint64_t count = inquest->search->counts[request];
    Outcome outcome = !is_spent(inquest) && jslm_drop(inquest->search, request) ? try_part(inquest) : UNKNOWN;
    if (outcome != DOES_NOT_FIT)
        inquest->search->counts[request] = count;
    return outcome;
}

/* ---- What only links/ knows ---- */

typedef struct {
    uint64_t inside; /* how much is asked inside it, if it is a budget */
    bool of_group;
} FlowFacts;

static FlowFacts facts_of(const Inquest *inquest, uint32_t request)
{
    Search search = *inquest->search;
    const Request *flow = &search.requests[request];
    FlowFacts facts = {0};
    Linker linker;
    if (!asks_flow(&search, request) || !job_total(&search, request))
        return facts;
    if (jslm_begin_links(&linker, &search))
        facts = (FlowFacts){jslm_inner_flow(&linker, flow->parent, flow->type),
                            jslm_is_group(&linker, flow->parent)};
    jslm_end_links(&linker);
    return facts;
}

static uint32_t exceeded_budget(Search search)
{
    Linker linker;
    uint32_t flow = jslm_begin_links(&linker, &search) ? jslm_exceeded_budget(&linker) : JSLM_NONE;
    jslm_end_links(&linker);
    return flow;
}

/* The supplier that counting stops at, if what it has left comes to just the room that was measured. */
static uint32_t sole_limit(Search search, const Claim *claim)
{
    uint32_t flow = claim->culprit, position = 0;
    uint64_t each = flow == claim->subject ? 1 : job_total(&search, flow) / (claim->room + 1);
    Linker linker;
    search.stopped = false;
    if (jslm_begin_links(&linker, &search)) {
        if (claim->kind == CLAIM_COMMON)
            jslm_next_hub(&linker, flow, &position);
        else if (jslm_counts_anywhere(&linker, claim->subject))
            jslm_linked_capacity(&linker, claim->subject, ANYWHERE, claim->room + 1);
    }
    bool explains = linker.tightest != JSLM_NONE && each && claim->room &&
                    jslm_flow_left(&linker, flow, linker.tightest, UINT64_MAX) / each == claim->room;
    jslm_end_links(&linker);
    return explains ? linker.tightest : JSLM_NONE;
}

/* ---- Shrinking ---- */

static void keep_first_failing_child(Inquest *inquest, uint32_t parent)
{
    Search *search = inquest->search;
    if (is_spent(inquest))
        return;
    save_counts(inquest, inquest->saved);
    EACH_CHILD(child, search, parent)
    {
        if (!is_spent(inquest) && !asks_tie(search, child) && jslm_drop_siblings(search, child)) {
            if (try_part(inquest) == DOES_NOT_FIT)
                return;
            jslm_restore_counts(search, inquest->saved);
        }
    }
}

static uint64_t least_count(const Inquest *inquest, uint32_t request)
{
    return larger(facts_of(inquest, request).inside, 1);
}

static void shrink(Inquest *inquest, uint32_t parent, bool lowers)
{
    Search *search = inquest->search;
    keep_first_failing_child(inquest, parent);
    EACH_CHILD(child, search, parent)
    try_without(inquest, child);
    EACH_CHILD(child, search, parent)
    {
        bool may_lower = lowers && inquest->claim.subject == JSLM_NONE && !jslm_is_led_to(search, child);
        uint64_t least = may_lower ? least_count(inquest, child) : UINT64_MAX;
        if (search->counts[child] > least) {
            if (try_count(inquest, child, least) == DOES_NOT_FIT)
                search->counts[child] = least;
            else
                inquest->claim.subject = child;
        }
        if (first_child(search, child) != JSLM_NONE)
            shrink(inquest, child, may_lower);
    }
}

/* What had to stay for the sake of a link may go once the link has, so with links it takes two rounds. */
static int rounds_for(const Search *search)
{
    return search->binding->links ? 2 : 1;
}

static void shrink_job(Inquest *inquest)
{
    for (int round = 0; round < rounds_for(inquest->search); round++) {
        shrink(inquest, inquest->search->binding->job, true);
        shrink(inquest, inquest->search->binding->per_node, true);
    }
    save_counts(inquest, inquest->shrunk);
}

/* ---- Measuring ---- */

/* A count that the subject cannot exceed, and mostly reaches. */
static uint64_t bound_of(Search search, uint32_t subject, uint64_t limit)
{
    search.stopped = false;
    search.per_node = first_child(&search, search.binding->per_node) != JSLM_NONE;
    if (asks_tie(&search, subject) || search.requests[subject].parent == search.binding->per_node)
        return limit;
    return search.binding->links ? jslm_linked_bound(&search, subject, limit)
                                 : jslm_capacity(&search, subject, ROOT, limit);
}

/* Sets the room, which is less than the subject's count. False if a trial was undecided. */
static bool measure(Inquest *inquest)
{
    uint32_t subject = inquest->claim.subject;
    uint64_t none = least_count(inquest, subject) - 1, low = none;
    uint64_t high = bound_of(*inquest->search, subject, inquest->search->counts[subject] - 1);
    for (uint64_t middle = high; low < high; middle = high - (high - low) / 2) {
        Outcome outcome = try_count(inquest, subject, middle);
        if (outcome == UNKNOWN)
            return false;
        if (outcome == FITS)
            low = middle;
        else
            high = middle - 1;
    }
    inquest->claim.room = low == none ? 0 : low;
    return true;
}

/* Gives each request that is left in `part` the count that was asked. */
static void ask_as_written(Inquest *inquest, const uint64_t *part)
{
    for (uint32_t i = 0; i < inquest->search->binding->job; i++)
        inquest->search->counts[i] = part[i] ? inquest->whole[i] : 0;
}

static void ask_one_around(Search *search, uint32_t request)
{
    for (uint32_t at = request; (at = search->requests[at].parent) != JSLM_NONE;)
        search->counts[at] = 1;
}

/* The job's parts that were not left out, in full, with all that the job asks of their hosts. */
static void ask_failing_parts(Inquest *inquest)
{
    Search *search = inquest->search;
    jslm_restore_counts(search, inquest->whole);
    for (int round = 0; round < 2; round++)
        EACH_CHILD(part, search, search->binding->job)
    if (!inquest->shrunk[part] && !asks_tie(search, part))
        jslm_drop(search, part);
}

static bool measure_subject(Inquest *inquest)
{
    ask_failing_parts(inquest);
    ask_one_around(inquest->search, inquest->claim.subject);
    if (measure(inquest) && inquest->claim.room)
        return true;
    /* Something else in the part is wrong too, and is left for the next reason. */
    ask_as_written(inquest, inquest->shrunk);
    ask_one_around(inquest->search, inquest->claim.subject);
    return measure(inquest);
}

/* ---- Pruning ---- */

static bool is_in_tie(const Search *search, uint32_t request)
{
    return asks_tie(search, request) || (search->binding->links && search->binding->links[request].in_edge);
}

/* A tie beside the subject, in a node or the like, only narrows where the subject is looked for. */
static bool only_narrows(const Search *search, uint32_t tie, uint32_t subject)
{
    if (lies_within(search, tie, subject))
        return false;
    while ((subject = search->requests[subject].parent) != JSLM_NONE)
        if (search->requests[subject].type != JSLM_NONE || search->requests[subject].anchoring == ANCHOR_HOST)
            return true;
    return false;
}

/* An amount says more than the bare link that it may come with. */
static void suspect(Inquest *inquest, uint32_t request)
{
    uint32_t *culprit = &inquest->claim.culprit;
    if (is_in_tie(inquest->search, request) &&
        !only_narrows(inquest->search, request, inquest->claim.subject) &&
        (*culprit == JSLM_NONE || !inquest->search->requests[*culprit].pool))
        *culprit = request;
}

static void prune(Inquest *inquest, uint32_t parent)
{
    Search *search = inquest->search;
    EACH_CHILD(child, search, parent)
    if (!lies_within(search, inquest->claim.subject, child) && try_without(inquest, child) == FITS)
        suspect(inquest, child);
    EACH_CHILD(child, search, parent)
    prune(inquest, child);
}

static bool fits_without_constraint(Inquest *inquest)
{
    const Bitset *hosts = inquest->search->hosts;
    inquest->search->hosts = NULL;
    bool may_fit = hosts && try_part(inquest) != DOES_NOT_FIT;
    inquest->search->hosts = hosts;
    return may_fit;
}

/* For counts that just fail. */
static void conclude(Inquest *inquest, ClaimKind kind)
{
    Search *search = inquest->search;
    Claim *claim = &inquest->claim;
    claim->kind = kind;
    suspect(inquest, claim->subject);
    for (int round = 0; kind == CLAIM_ROOM && round < rounds_for(search); round++) {
        prune(inquest, search->binding->job);
        prune(inquest, search->binding->per_node);
    }
    claim->constrained = fits_without_constraint(inquest);
    if (claim->culprit != JSLM_NONE && asks_flow(search, claim->culprit))
        claim->supplier = sole_limit(*search, claim);
    ask_as_written(inquest, search->counts);
}

static void conclude_measured(Inquest *inquest, ClaimKind kind)
{
    uint32_t subject = inquest->claim.subject;
    inquest->search->counts[subject] = larger(inquest->claim.room + 1, least_count(inquest, subject));
    conclude(inquest, kind);
}

/* ---- The kinds of claim ---- */

/* Most jobs that never fit ask for more than any node has. If they fit with that much, one trial shows all.
 */
static bool claim_shortfall(Inquest *inquest)
{
    Search *search = inquest->search;
    const jslm_binding *binding = search->binding;
    Shortfall lack;
    if (search->available != &search->cluster->everything || binding->links || binding->has_choices ||
        !jslm_find_shortfall(binding, search->counts, &lack) || !lack.most)
        return false;
    uint32_t subject = lack.within == binding->job ? 0 : lack.within + 1;
    while (subject < binding->job && search->requests[subject].type != lack.type)
        subject++;
    if (subject >= binding->job || !lies_within(search, subject, lack.within))
        return false;
    uint64_t parents = 1;
    for (uint32_t at = subject; (at = search->requests[at].parent) != lack.within;)
        parents = times(parents, search->counts[at]);
    if (times(parents, search->counts[subject]) != lack.needed || lack.most % parents ||
        (parents > 1 && lack.within == binding->job))
        return false;
    ask_one_around(search, lack.within);
    search->counts[lack.within] = 1;
    search->counts[subject] = lack.most / parents;
    Search trial = *search;
    trial.budget = TRIAL_STEPS;
    bool fits = jslm_attempt(&trial, false) == FITS;
    search->out_of_memory |= trial.out_of_memory;
    jslm_restore_counts(search, inquest->whole);
    if (fits)
        inquest->claim = (Claim){CLAIM_SHORTFALL, subject, JSLM_NONE, JSLM_NONE, .lack = lack};
    return fits;
}

static bool claim_budget(Inquest *inquest)
{
    uint32_t flow = inquest->search->binding->links ? exceeded_budget(*inquest->search) : JSLM_NONE;
    if (flow == JSLM_NONE)
        return false;
    inquest->claim.kind = CLAIM_BUDGET;
    inquest->claim.subject = inquest->claim.culprit = flow;
    inquest->claim.total = facts_of(inquest, flow).inside;
    return true;
}

/* Whether some slot has such a flow, and the job itself none. Its parts can then be tried alone. */
static bool only_slots_have_common_flows(const Inquest *inquest)
{
    const Search *search = inquest->search;
    bool any = false;
    for (uint32_t i = 0; i < search->binding->job; i++) {
        if (!facts_of(inquest, i).of_group)
            continue;
        if (search->requests[i].parent == search->binding->job)
            return false;
        any = true;
    }
    return any;
}

/*
 * Fewer hosts have more suppliers in common, so less of a job with such a flow is not easier to place. Each
 * is left out first, or else is the subject, with the rest of the job as it is.
 */
static bool claim_common(Inquest *inquest)
{
    bool is_needed = false;
    if (only_slots_have_common_flows(inquest))
        keep_first_failing_child(inquest, inquest->search->binding->job);
    for (uint32_t i = 0; i < inquest->search->binding->job; i++) {
        Outcome without = facts_of(inquest, i).of_group ? try_without(inquest, i) : DOES_NOT_FIT;
        is_needed |= without != DOES_NOT_FIT;
        if (without == FITS)
            inquest->claim.subject = i;
    }
    save_counts(inquest, inquest->whole);
    if (inquest->claim.subject != JSLM_NONE && measure(inquest))
        conclude_measured(inquest, CLAIM_COMMON);
    return is_needed;
}

static bool has_several_parts(const Search *search)
{
    unsigned parts = 0;
    EACH_CHILD(part, search, search->binding->job)
    parts += !asks_tie(search, part) && !jslm_is_led_to(search, part);
    return parts > 1;
}

static bool claim_total(Inquest *inquest)
{
    Search *search = inquest->search;
    Excess excess, unconstrained;
    if (!has_several_parts(search))
        return false;
    ask_failing_parts(inquest);
    if (!jslm_find_excess(search, true, &excess) || !excess.reached)
        return false;
    Search anywhere = *search;
    anywhere.hosts = NULL;
    inquest->claim = (Claim){.kind = CLAIM_TOTAL,
                             .subject = excess.request,
                             .culprit = JSLM_NONE,
                             .supplier = JSLM_NONE,
                             .room = excess.reached,
                             .total = excess.asked};
    inquest->claim.constrained = search->hosts && !(jslm_find_excess(&anywhere, true, &unconstrained) &&
                                                    unconstrained.request == excess.request &&
                                                    unconstrained.reached == excess.reached);
    return true;
}

/* With every count at 1 it still fails, so there is room for none of its first part. */
static bool claim_none(Inquest *inquest)
{
    Search *search = inquest->search;
    jslm_restore_counts(search, inquest->shrunk);
    EACH_CHILD(part, search, search->binding->job)
    {
        if (!asks_tie(search, part) && !jslm_is_led_to(search, part) && search->counts[part] == 1) {
            inquest->claim.subject = part;
            inquest->claim.at_any_size = true;
            conclude(inquest, CLAIM_ROOM);
            return true;
        }
    }
    return false;
}

static bool claim_room(Inquest *inquest)
{
    if (inquest->claim.subject == JSLM_NONE)
        return claim_none(inquest);
    if (!measure_subject(inquest))
        return false;
    conclude_measured(inquest, CLAIM_ROOM);
    return true;
}

Claim jslm_derive_claim(Search *search)
{
    const Claim refused = {CLAIM_REFUSED, JSLM_NONE, JSLM_NONE, JSLM_NONE, .constrained = search->hosts};
    size_t used = search->scratch_used;
    Inquest inquest = {.search = search, .claim = refused};
    search->steps = 0;
    inquest.whole = jslm_copy_counts(search);
    inquest.shrunk = jslm_copy_counts(search);
    inquest.saved = jslm_copy_counts(search);
    if (inquest.saved && !claim_shortfall(&inquest) && !claim_budget(&inquest) && !claim_common(&inquest)) {
        shrink_job(&inquest);
        if (!claim_total(&inquest) && !claim_room(&inquest))
            ask_as_written(&inquest, inquest.shrunk);
    }
    search->scratch_used = used;
    return inquest.claim.kind == CLAIM_REFUSED ? refused : inquest.claim;
}
