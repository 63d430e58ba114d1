/* Finds the edge, flow or descent that keeps a job out, by counting what fits with each of them alone. */
#include "runtime/links/links.h"
#include "runtime/explain/phrase.h"

#include <inttypes.h>

typedef struct {
    Explainer *explainer;
    Linker *linker;
    uint32_t tie, asker; /* the asker is the request whose sites the tie leaves from */
    uint64_t asked, found;
} Suspect;

static bool blame(const Suspect *suspect, jslm_cause cause)
{
    suspect->explainer->reason->cause = cause;
    suspect->explainer->reason->request = suspect->tie;
    return true;
}

static const char *subsystem_of(const Suspect *suspect)
{
    return string_at(&suspect->explainer->search.binding->labels, suspect->linker->links[suspect->tie].name);
}

static const char *article(const char *word)
{
    return *word && strchr("aeio", *word) ? "an" : "a";
}

static const char *type_of(const Suspect *suspect, uint32_t request)
{
    uint32_t type = suspect->linker->requests[request].type;
    return type == JSLM_NONE ? "slot" : type_name(suspect->explainer->search.cluster, type);
}

/* "150 GiB of ssd", as it was written. */
static void say_wanted(const Suspect *suspect, uint32_t request)
{
    Search *search = &suspect->explainer->search;
    uint64_t *relaxed = search->counts;
    search->counts = suspect->linker->wanted;
    jslm_say_units(suspect->explainer, request, search->counts[request]);
    search->counts = relaxed;
}

static void say_room(const Suspect *suspect)
{
    if (suspect->found)
        jslm_say(suspect->explainer, "only %" PRIu64, suspect->found);
    else
        jslm_say(suspect->explainer, "none");
}

static bool is_idle(const Suspect *suspect)
{
    const Search *search = &suspect->explainer->search;
    return search->available == &search->cluster->everything;
}

/* Names the supplier that was last found to have too little of a flow. */
static void say_tightest(const Suspect *suspect, uint32_t flow)
{
    const Linker *linker = suspect->linker;
    char spare[SPARE_TEXT_SIZE];
    jslm_say(suspect->explainer, "%s has ",
             jslm_attribute_text(linker->search->cluster, linker->tightest, "name", spare));
    jslm_say_amount(suspect->explainer, linker->requests[flow].type,
                    jslm_flow_left(linker, flow, linker->tightest, UINT64_MAX));
    jslm_say(suspect->explainer, "%s", is_idle(suspect) ? "" : " left");
}

static bool falls_short(Suspect *suspect, bool with_contents)
{
    suspect->found =
        jslm_capacity_by_tie(suspect->linker, suspect->tie, suspect->asker, suspect->asked, with_contents);
    return suspect->found < suspect->asked;
}

static bool explain_flow(Suspect *suspect)
{
    Explainer *explainer = suspect->explainer;
    const char *type = type_of(suspect, suspect->tie);
    if (!falls_short(suspect, true))
        return false;
    jslm_say(explainer, "too little %s: ", type);
    say_wanted(suspect, suspect->tie);
    jslm_say_rounding(explainer, suspect->tie);
    bool per_node = suspect->linker->requests[suspect->tie].parent == explainer->search.binding->per_node;
    jslm_say(explainer, " asked %sfor %s%" PRIu64 " %s; ", per_node ? "per node " : "",
             suspect->asked > 1 && !per_node ? "each of " : "", suspect->asked,
             type_of(suspect, suspect->asker));
    if (suspect->linker->tightest == JSLM_NONE) {
        jslm_say(explainer, "%s is supplied to ", type);
        say_room(suspect);
        return blame(suspect, JSLM_CAUSE_FLOW);
    }
    jslm_say(explainer, "there is enough for ");
    say_room(suspect);
    jslm_say(explainer, ", as ");
    say_tightest(suspect, suspect->tie);
    return blame(suspect, JSLM_CAUSE_FLOW);
}

/* A group's flow is to blame if no supplier has that much, or else if no one supplier feeds the whole group.
 */
static bool explain_group_flow(Suspect *suspect, bool last_resort)
{
    Linker *linker = suspect->linker;
    uint32_t position = 0;
    linker->tightest = JSLM_NONE;
    bool has_hub = jslm_next_hub(linker, suspect->tie, &position) != JSLM_NONE ||
                   jslm_may_lack_hub(linker, suspect->tie);
    if (has_hub && !last_resort)
        return false;
    bool whole_job = linker->requests[suspect->tie].parent == linker->search->binding->job;
    say_wanted(suspect, suspect->tie);
    jslm_say(suspect->explainer, " asked for %s, from the suppliers that all its nodes have in common; ",
             whole_job ? "the whole job" : "each slot");
    if (has_hub || linker->tightest == JSLM_NONE)
        jslm_say(suspect->explainer, "wherever it fits, they have none in common or one that has too little");
    else
        say_tightest(suspect, suspect->tie);
    return blame(suspect, JSLM_CAUSE_FLOW);
}

static bool explain_unlinked(Suspect *suspect)
{
    Explainer *explainer = suspect->explainer;
    const jslm_cluster *cluster = explainer->search.cluster;
    const Link *link = &suspect->linker->links[suspect->tie];
    if (!falls_short(suspect, false))
        return false;
    jslm_say(explainer, "%" PRIu64 " %s with %s %s link to %s %s", suspect->asked,
             type_of(suspect, suspect->asker), article(subsystem_of(suspect)), subsystem_of(suspect),
             article(type_of(suspect, suspect->tie)), type_of(suspect, suspect->tie));
    jslm_say_tests(explainer, suspect->tie);
    uint32_t edge = 0;
    while (edge < cluster->edge_count && cluster->edges[edge].subsystem != link->subsystem)
        edge++;
    if (edge == cluster->edge_count && !link->match) {
        jslm_say(explainer, " asked; the cluster has no %s links", subsystem_of(suspect));
    } else {
        jslm_say(explainer, " asked; the cluster has ");
        say_room(suspect);
        jslm_say(explainer, "%s", is_idle(suspect) ? "" : " free");
    }
    return blame(suspect, suspect->found ? JSLM_CAUSE_FEW_LINKED : JSLM_CAUSE_NO_LINK);
}

/* Says the most that any target has of one thing that an edge takes. */
static void say_largest(const Suspect *suspect, uint32_t request)
{
    Linker *linker = suspect->linker;
    uint64_t most = 0;
    Sites targets = jslm_open_sites(linker, suspect->tie, ANYWHERE);
    for (uint32_t target; (target = jslm_first_site(linker, suspect->tie, ANYWHERE, &targets)) != JSLM_NONE;
         targets.first++)
        most = larger(most, linker->links[request].flow
                                ? times(jslm_flow_capacity(linker, request, target, UINT64_MAX),
                                        linker->wanted[request])
                                : jslm_linked_capacity(linker, request, target, UINT64_MAX));
    jslm_say(suspect->explainer, "; the most that one %s %s is ", type_of(suspect, suspect->tie),
             linker->links[request].flow ? "can give in such parts"
             : is_idle(suspect)          ? "has"
                                         : "has left");
    jslm_say_amount(suspect->explainer, linker->requests[request].type, most);
}

static void say_taken(const Suspect *suspect, uint64_t askers, const char *whose)
{
    Explainer *explainer = suspect->explainer;
    uint32_t first = first_wanted(suspect->linker, suspect->tie);
    jslm_say(explainer, "too little %s %s: ", type_of(suspect, suspect->tie),
             suspect->linker->links[first].flow ? type_of(suspect, first) : subsystem_of(suspect));
    EACH_WANTED (child, suspect->linker, suspect->tie) {
        jslm_say(explainer, "%s", child == first ? "" : " and ");
        say_wanted(suspect, child);
        jslm_say_rounding(explainer, child);
    }
    jslm_say(explainer, " asked for %s%" PRIu64 " %s from %s %s", askers > 1 ? "each of " : "", askers,
             type_of(suspect, suspect->asker), whose, type_of(suspect, suspect->tie));
    say_largest(suspect, first);
    jslm_say(explainer, ", and there is enough for ");
    say_room(suspect);
}

static bool explain_amount(Suspect *suspect)
{
    if (first_wanted(suspect->linker, suspect->tie) == JSLM_NONE || !falls_short(suspect, true))
        return false;
    say_taken(suspect, suspect->asked, "its");
    return blame(suspect, JSLM_CAUSE_LINKED_AMOUNT);
}

static uint64_t most_on_one_target(Suspect *suspect, bool with_contents)
{
    return suspect->found = jslm_most_on_one_target(suspect->linker, suspect->tie, suspect->asker,
                                                    suspect->asked, with_contents);
}

static bool explain_label(Suspect *suspect)
{
    const Linker *linker = suspect->linker;
    const Link *link = &linker->links[suspect->tie];
    uint64_t groups = link->target == JSLM_NONE ? 0 : jslm_total_wanted(linker, link->common);
    uint64_t targets = groups ? jslm_total_wanted(linker, link->target) : 0;
    if (targets == 0 || suspect->asked < targets)
        return false;
    suspect->asked = (suspect->asked - 1) / targets + 1;
    if (most_on_one_target(suspect, false) < suspect->asked) {
        const char *target = type_of(suspect, suspect->tie);
        jslm_say(suspect->explainer,
                 "%" PRIu64 " %s with %s %s link to the same %s asked; no %s has more than %" PRIu64 "%s",
                 suspect->asked, type_of(suspect, suspect->asker), article(subsystem_of(suspect)),
                 subsystem_of(suspect), target, target, suspect->found, is_idle(suspect) ? "" : " free");
        return blame(suspect, JSLM_CAUSE_FEW_LINKED);
    }
    if (first_wanted(linker, suspect->tie) == JSLM_NONE ||
        most_on_one_target(suspect, true) >= suspect->asked)
        return false;
    say_taken(suspect, suspect->asked, "the same");
    return blame(suspect, JSLM_CAUSE_LINKED_AMOUNT);
}

/* The request at or around `request` whose sites can be counted; for a group, the first one in it. */
static uint32_t find_asker(const Linker *linker, uint32_t request)
{
    const jslm_binding *binding = linker->search->binding;
    request = request == binding->per_node ? binding->job : request;
    if (jslm_is_group(linker, request)) {
        EACH_WANTED (child, linker, request) {
            uint32_t type = linker->requests[child].type;
            if (!is_tie(binding, child) && (type == JSLM_NONE || binding->cluster->types[type].meets_hosts))
                return find_asker(linker, child);
        }
        return JSLM_NONE;
    }
    while (request < binding->job && !jslm_counts_anywhere(linker, request))
        request = linker->requests[request].parent;
    return request < binding->job ? request : JSLM_NONE;
}

static bool explain_tie(Explainer *explainer, Linker *linker, uint32_t tie, bool last_resort)
{
    uint32_t parent = linker->requests[tie].parent;
    Suspect suspect = {explainer, linker, tie, find_asker(linker, parent), 0, 0};
    if (linker->links[tie].flow && jslm_is_group(linker, parent))
        return explain_group_flow(&suspect, last_resort);
    if (suspect.asker == JSLM_NONE || last_resort)
        return false;
    suspect.asked = jslm_total_wanted(linker, suspect.asker);
    if (linker->links[tie].flow)
        return explain_flow(&suspect);
    return explain_unlinked(&suspect) || explain_amount(&suspect) || explain_label(&suspect);
}

static bool explain_budget(Explainer *explainer, Linker *linker)
{
    Suspect suspect = {.explainer = explainer, .linker = linker, .tie = jslm_exceeded_budget(linker)};
    if (suspect.tie == JSLM_NONE)
        return false;
    const Request *flow = &linker->requests[suspect.tie];
    jslm_say(explainer, "a budget of ");
    say_wanted(&suspect, suspect.tie);
    jslm_say(explainer, " is less than the ");
    jslm_say_amount(explainer, flow->type, jslm_inner_flow(linker, flow->parent, flow->type));
    jslm_say(explainer, " asked inside it");
    return blame(&suspect, JSLM_CAUSE_FLOW);
}

/* Too few of the vertices that a request stands in supply or hold enough of it. */
static bool explain_apart(Explainer *explainer, Linker *linker, uint32_t request)
{
    uint32_t parent = linker->requests[request].parent;
    bool down = linker->links[request].supplier != JSLM_NONE;
    Suspect suspect = {explainer, linker, request, down ? parent : request, 0, 0};
    if (!linker->links[request].apart || is_tie(linker->search->binding, request) ||
        !jslm_counts_anywhere(linker, suspect.asker) || !jslm_total_wanted(linker, request))
        return false;
    suspect.asked = jslm_total_wanted(linker, suspect.asker);
    suspect.found = jslm_linked_capacity(linker, suspect.asker, ANYWHERE, suspect.asked);
    if (suspect.found == suspect.asked)
        return false;
    jslm_say(explainer, "%" PRIu64 " %s", suspect.asked, type_of(&suspect, suspect.asker));
    if (down) {
        jslm_say(explainer, " with %s links to ", subsystem_of(&suspect));
        say_wanted(&suspect, request);
        jslm_say_contents(explainer, request);
    }
    jslm_say(explainer, " asked; the cluster has ");
    say_room(&suspect);
    jslm_say(explainer, "%s", is_idle(&suspect) ? "" : " free");
    return blame(&suspect, down ? JSLM_CAUSE_FEW_LINKED : JSLM_CAUSE_TOO_MANY);
}

bool jslm_explain_links(Explainer *explainer)
{
    Search *search = &explainer->search;
    Linker linker;
    jslm_reset_counts(search);
    bool ready = jslm_begin_links(&linker, search);
    bool found = ready && explain_budget(explainer, &linker);
    for (uint32_t i = 0; ready && !found && i < linker.tie_count; i++)
        found = explain_tie(explainer, &linker, linker.ties[i], false);
    for (uint32_t i = search->binding->job; ready && !found && i-- > 0;)
        found = explain_apart(explainer, &linker, i);
    for (uint32_t i = 0; ready && !found && i < linker.tie_count; i++)
        found = explain_tie(explainer, &linker, linker.ties[i], true);
    jslm_end_links(&linker);
    return found;
}
