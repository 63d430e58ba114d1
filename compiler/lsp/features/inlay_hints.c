/* Hints in the line: totals where counts multiply, and the slots that a job gets without writing them. */
#include "compiler/lsp/features/handlers.h"
#include "compiler/lsp/workspace/sites.h"

static void add_hint(const Request *request, json_t *hints, const Site *site, const char *label)
{
    json_t *position = position_json(request->client, request->analysis->source, site->statement->header.end);
    json_array_append_new(hints,
                          json_pack("{sosssb}", "position", position, "label", label, "paddingLeft", true));
}

/* In brackets, or `core 4` and its total of 8 would read as 48. */
static void hint_total(const Request *request, json_t *hints, const Site *site)
{
    bool multiplied = false;
    EACH (outcome, site->outcomes)
        multiplied |= outcome->multiplied && !(outcome->resource && outcome->resource->total);
    Spread spread = multiplied ? site_spread(site) : (Spread){0};
    if (spread.count)
        add_hint(request, hints, site,
                 arena_printf(request->arena, "(%s in all)%s", spread_text(request->arena, spread),
                              sample_caveat(spread.sampled)));
}

static const char *slot_of_node(const Resource *node)
{
    if (!node || !resource_is(node, ROLE_BIT(ROLE_NODE)))
        return NULL;
    if (node->children.count && node->children.items[0]->implied)
        return "a slot in each";
    return node->parent && node->parent->implied ? "a slot around each" : NULL;
}

static const char *slot_of_job(const Job *job)
{
    const Resource *slot = job->resources.items[0];
    if (!slot->implied || resources_find(&job->resources, ROLE_BIT(ROLE_NODE)))
        return NULL;
    return slot->children.items[slot->children.count - 1]->implied ? "one slot of one core" : "one slot";
}

/* The implied slots that a statement's expansions have. */
typedef struct {
    Strings kinds;
    bool some_have_none, sampled, unsure;
} Implied;

static void note_slot(const Request *request, Implied *implied, const Job *job, const char *kind)
{
    implied->some_have_none |= !kind;
    implied->sampled |= job_is_sample(job);
    implied->unsure |= job && job->incomplete;
    if (kind && !strings_contain(&implied->kinds, kind))
        PUSH(request->arena, implied->kinds, kind);
}

static void hint_slot(const Request *request, json_t *hints, const Site *site)
{
    Implied implied = {0};
    EACH (outcome, site->outcomes)
        note_slot(request, &implied, outcome->job, slot_of_node(outcome->resource));
    EACH (job, site->jobs)
        note_slot(request, &implied, *job, slot_of_job(*job));
    if (!implied.kinds.count || implied.unsure)
        return;
    Text label = {0};
    EACH (kind, implied.kinds)
        text_printf(&label, "%s%s", label.length ? " or " : "", *kind);
    text_printf(&label, "%s%s", implied.some_have_none ? ", in some jobs" : "",
                sample_caveat(implied.sampled));
    add_hint(request, hints, site, text_finish(&label, request->arena));
}

json_t *handle_inlay_hints(Request *request)
{
    json_t *hints = json_array();
    Sites sites = sites_of(request->arena, request->analysis);
    EACH (site, sites) {
        uint32_t end = site->statement->header.end;
        if (end < request->range.start || end > request->range.end)
            continue;
        hint_total(request, hints, site);
        hint_slot(request, hints, site);
    }
    return hints;
}
