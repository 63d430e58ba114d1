/* A claim as a sentence: what was asked, a semicolon, and what there is. */
#include "runtime/explain/phrase.h"

static const char *const whose_room[] = {[IN_CLUSTER] = "the cluster has",
                                         [IN_RESERVATION] = "the reservation has",
                                         [IN_WHAT_IS_UP] = "there is",
                                         [IN_WHAT_IS_FREE] = "other jobs leave",
                                         [IN_WHAT_IS_LEFT] = "what is free and up has"};

static void say_room_in(Explainer *explainer, const Claim *claim)
{
    Setting setting = explainer->setting;
    const char *whose = whose_room[setting];
    if (setting >= IN_WHAT_IS_FREE && explainer->wording.when)
        jslm_say(explainer, "%s", explainer->wording.when);
    if (setting == IN_WHAT_IS_FREE && explainer->wording.holders)
        whose = explainer->wording.holders;
    /* Under a constraint, the reason has named the hosts already. */
    if (setting == IN_CLUSTER && claim->constrained)
        whose = claim->room ? "that is" : "those hosts have";
    jslm_say(explainer, "%s room for ", whose);
}

static void say_room(Explainer *explainer, const Claim *claim)
{
    say_room_in(explainer, claim);
    jslm_say(explainer, claim->room ? "only " : "none");
    if (claim->room)
        jslm_say_amount(explainer, claim->subject, claim->room);
}

static uint32_t part_around(const Search *search, uint32_t request)
{
    while (search->requests[request].parent < search->binding->job)
        request = search->requests[request].parent;
    return request;
}

/* The nearest request around the subject that is quoted; JSLM_NONE if the subject is its part as quoted. */
static uint32_t container_of(const Search *search, uint32_t subject)
{
    uint32_t head = jslm_shown(search, part_around(search, subject)).request;
    if (lies_within(search, head, subject) &&
        jslm_shown(search, subject).count == jslm_shown(search, part_around(search, subject)).count)
        return JSLM_NONE;
    uint32_t around = search->requests[subject].parent;
    while (around != head && jslm_is_transparent(search, around))
        around = search->requests[around].parent;
    return around;
}

static void say_supplier(Explainer *explainer, const Claim *claim)
{
    Search search = explainer->search;
    Linker linker;
    char spare[SPARE_TEXT_SIZE];
    if (claim->supplier == JSLM_NONE)
        return;
    if (jslm_begin_links(&linker, &search)) {
        jslm_say(explainer, ", as %s has ",
                 jslm_attribute_text(search.cluster, claim->supplier, "name", spare));
        jslm_say_amount(explainer, claim->culprit,
                        jslm_flow_left(&linker, claim->culprit, claim->supplier, UINT64_MAX));
        jslm_say(explainer, "%s", explainer->setting == IN_CLUSTER ? "" : " left");
    }
    jslm_end_links(&linker);
}

/* ---- By the cluster's shapes ---- */

static void say_lack(Explainer *explainer, uint32_t request, Shortfall lack, bool is_total)
{
    const Search *search = &explainer->search;
    const jslm_binding *binding = search->binding;
    if (search->requests[request].pool && search->counts[request] == lack.needed)
        jslm_say_written(explainer, request);
    else
        jslm_say_units(explainer, request, lack.needed);
    bool is_resource = search->requests[lack.within].type != JSLM_NONE;
    const char *container = is_resource ? jslm_noun(explainer, lack.within) : "node";
    if (lack.within == binding->job)
        jslm_say(explainer, " asked%s; the cluster has ", is_total ? " in all" : "");
    else if (is_resource || lack.within == binding->per_node)
        jslm_say(explainer, " per %s asked; the largest %s has ", container, container);
    else if (job_total(search, lack.within) == 1)
        jslm_say(explainer, " on one node asked; the largest node has ");
    else
        jslm_say(explainer, " per slot asked, and a slot lies on one node; the largest node has ");
    jslm_say_amount(explainer, request, lack.most);
    explainer->reason->cause = lack.within == binding->job ? JSLM_CAUSE_TOO_MANY : JSLM_CAUSE_TOO_MANY_WITHIN;
}

static void say_shortfall(Explainer *explainer, const Claim *claim)
{
    say_lack(explainer, claim->subject, claim->lack, false);
}

/* The plainest words, if the number that was measured is simply what the cluster or its largest node has. */
static bool say_as_shortfall(Explainer *explainer, const Claim *claim)
{
    const Search *search = &explainer->search;
    const jslm_binding *binding = search->binding;
    Shown shown = jslm_shown(search, claim->subject);
    bool is_total = claim->kind == CLAIM_TOTAL;
    Shortfall lack;
    if (explainer->setting != IN_CLUSTER || claim->constrained || claim->culprit != JSLM_NONE)
        return false;
    Search relaxed = *search;
    if (!jslm_relax_copy(&relaxed) || !jslm_find_shortfall(binding, relaxed.counts, &lack) ||
        lack.most != claim->room || lack.type != search->requests[shown.request].type ||
        lack.needed != (is_total ? claim->total : shown.count) || (is_total && lack.within != binding->job) ||
        !lies_within(search, claim->subject, lack.within))
        return false;
    say_lack(explainer, shown.request, lack, is_total);
    return true;
}

/* ---- By what was measured ---- */

static bool has_amount_at_fault(const Explainer *explainer, const Claim *claim)
{
    return claim->culprit != JSLM_NONE && explainer->search.requests[claim->culprit].pool;
}

/* ", with 10400 W for each pdu", where that is not what was written. */
static void say_sum(Explainer *explainer, const Claim *claim, Shown head)
{
    const Search *search = &explainer->search;
    if (!has_amount_at_fault(explainer, claim) || claim->culprit == head.request ||
        !lies_within(search, claim->culprit, head.request))
        return;
    uint64_t each = 1;
    for (uint32_t at = claim->culprit; at != head.request; at = search->requests[at].parent)
        each = times(each, search->counts[at]);
    if (each == search->counts[claim->culprit])
        return;
    jslm_say(explainer, ", which is ");
    jslm_say_amount(explainer, claim->culprit, each);
    jslm_say(explainer, " for %s %s", head.count > 1 ? "each" : "the", jslm_noun(explainer, head.request));
}

/* "no node { gpu 1 }" if the tie stands right in a part that is alone; else only a loose word is true. */
static void say_asker(Explainer *explainer, const Claim *claim)
{
    Search *search = &explainer->search;
    const jslm_binding *binding = search->binding;
    uint32_t asker = search->requests[claim->culprit].parent;
    uint64_t count = search->counts[claim->culprit];
    while (asker < binding->job && jslm_is_transparent(search, asker))
        asker = search->requests[asker].parent;
    if (asker != jslm_shown(search, claim->subject).request ||
        first_child(search, binding->job) != claim->subject ||
        next_sibling(search, claim->subject) != JSLM_NONE ||
        first_child(search, binding->per_node) != JSLM_NONE || claim->constrained ||
        explainer->setting != IN_CLUSTER) {
        jslm_say(explainer, "nothing that would otherwise do");
        return;
    }
    jslm_say(explainer, "no %s", jslm_noun(explainer, asker));
    jslm_say_tests(explainer, asker);
    search->counts[claim->culprit] = 0;
    jslm_say_contents(explainer, asker);
    search->counts[claim->culprit] = count;
}

static void say_missing_tie(Explainer *explainer, const Claim *claim)
{
    if (!claim->at_any_size || claim->culprit == JSLM_NONE || explainer->setting > IN_RESERVATION)
        return;
    jslm_say(explainer, ", as ");
    say_asker(explainer, claim);
    if (explainer->search.requests[claim->culprit].kind == JSLM_EDGE)
        jslm_say(explainer, " has that link");
    else
        jslm_say(explainer, " can get any %s", jslm_noun(explainer, claim->culprit));
    if (explainer->setting == IN_RESERVATION)
        jslm_say(explainer, " within it");
}

static void say_measured(Explainer *explainer, const Claim *claim)
{
    const Search *search = &explainer->search;
    uint32_t part = part_around(search, claim->subject), container = container_of(search, claim->subject);
    if (has_amount_at_fault(explainer, claim))
        jslm_say(explainer, "too little %s: ", jslm_noun(explainer, claim->culprit));
    jslm_say_part(explainer, part);
    jslm_say(explainer, " asked");
    jslm_say_parts(explainer, " beside ", part);
    if (container == JSLM_NONE)
        say_sum(explainer, claim, jslm_shown(search, part));
    if (has_amount_at_fault(explainer, claim) && claim->culprit != claim->subject)
        jslm_say_rounding(explainer, claim->culprit);
    jslm_say(explainer, "; ");
    if (container == JSLM_NONE || !claim->room) {
        say_room(explainer, claim);
        say_missing_tie(explainer, claim);
    } else {
        say_room_in(explainer, claim);
        jslm_say(explainer, "at most ");
        jslm_say_units(explainer, jslm_shown(search, claim->subject).request, claim->room);
        uint32_t type = search->requests[container].type;
        jslm_say(explainer, " %s any such %s", asks_tie(search, claim->subject) ? "for" : "in",
                 type == JSLM_NONE ? "slot" : type_name(search->cluster, type));
    }
    say_supplier(explainer, claim);
}

static void say_total(Explainer *explainer, const Claim *claim)
{
    jslm_say_parts(explainer, "", JSLM_NONE);
    jslm_say(explainer, " asked, which is ");
    jslm_say_units(explainer, claim->subject, claim->total);
    jslm_say(explainer, " in all; ");
    say_room_in(explainer, claim);
    jslm_say(explainer, "no more than ");
    jslm_say_amount(explainer, claim->subject, claim->room);
}

static void say_common(Explainer *explainer, const Claim *claim)
{
    bool whole_job = explainer->search.requests[claim->subject].parent == explainer->search.binding->job;
    jslm_say_written(explainer, claim->subject);
    jslm_say(explainer, " asked for %s, from the suppliers that all its nodes have in common; ",
             whole_job ? "the whole job" : "each slot");
    say_room(explainer, claim);
    say_supplier(explainer, claim);
}

static void say_budget(Explainer *explainer, const Claim *claim)
{
    jslm_say(explainer, "a budget of ");
    jslm_say_written(explainer, claim->subject);
    jslm_say(explainer, " is less than the ");
    jslm_say_amount(explainer, claim->subject, claim->total);
    jslm_say(explainer, " asked inside it");
}

static void say_refused(Explainer *explainer, const Claim *claim)
{
    jslm_say_parts(explainer, "", JSLM_NONE);
    jslm_say(explainer, " asked; ");
    say_room_in(explainer, claim);
    jslm_say(explainer, "less than all of that");
}

/* ---- The cause ---- */

static jslm_cause cause_of_tie(const Search *search, const Claim *claim)
{
    if (search->requests[claim->culprit].kind == JSLM_EDGE)
        return claim->room ? JSLM_CAUSE_FEW_LINKED : JSLM_CAUSE_NO_LINK;
    return search->binding->links[claim->culprit].in_edge ? JSLM_CAUSE_LINKED_AMOUNT : JSLM_CAUSE_FLOW;
}

static jslm_cause cause_of(const Search *search, const Claim *claim)
{
    const Link *links = search->binding->links;
    if (claim->kind == CLAIM_REFUSED)
        return JSLM_CAUSE_OTHER;
    if (claim->culprit != JSLM_NONE)
        return cause_of_tie(search, claim);
    if (links && links[claim->subject].supplier != JSLM_NONE)
        return JSLM_CAUSE_FEW_LINKED;
    if (claim->kind == CLAIM_TOTAL)
        return JSLM_CAUSE_TOO_MANY;
    if (search->requests[jslm_shown(search, claim->subject).request].passes)
        return JSLM_CAUSE_TEST;
    return container_of(search, claim->subject) == JSLM_NONE ? JSLM_CAUSE_TOO_MANY
                                                             : JSLM_CAUSE_TOO_MANY_WITHIN;
}

void jslm_say_claim(Explainer *explainer, const Claim *claim)
{
    static void (*const sayers[])(Explainer *, const Claim *) = {
        [CLAIM_REFUSED] = say_refused, [CLAIM_ROOM] = say_measured, [CLAIM_TOTAL] = say_total,
        [CLAIM_COMMON] = say_common,   [CLAIM_BUDGET] = say_budget, [CLAIM_SHORTFALL] = say_shortfall};
    const Search *search = &explainer->search;
    uint32_t blamed = claim->culprit != JSLM_NONE ? claim->culprit : claim->subject;
    explainer->reason->request =
        jslm_shown(search, blamed != JSLM_NONE ? blamed : first_child(search, search->binding->job)).request;
    explainer->reason->cause = cause_of(search, claim);
    bool is_count = claim->kind == CLAIM_ROOM || claim->kind == CLAIM_TOTAL;
    if (!is_count || !claim->room || !say_as_shortfall(explainer, claim))
        sayers[claim->kind](explainer, claim);
}
