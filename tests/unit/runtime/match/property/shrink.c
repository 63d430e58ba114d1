/* Makes a failing story small: it tries each small cut in turn, and keeps those after which it still fails.
 */
#include <string.h>

#include "tests/unit/runtime/match/oracle/oracle.h"
#include "tests/unit/runtime/match/property/story.h"

/* Each cut returns false if it does not apply. */

static bool drop_event(Script *script, int event)
{
    if (event >= script->event_count)
        return false;
    script->event_count--;
    memmove(&script->events[event], &script->events[event + 1],
            (size_t)(script->event_count - event) * sizeof(Event));
    return true;
}

/* ---- Jobs ---------------------------------------------------------------------------------------------- */

static int renumber(int number, int first_dropped, int dropped)
{
    return number >= first_dropped ? number - dropped : number;
}

static bool holds_compute(const ModelJob *job, int parent)
{
    for (const ModelRequest *request = job->requests; request < job->requests + job->count; request++)
        if (request->parent == parent && request->form != JSLM_EDGE && !request->per_node &&
            !oracle_is_flow(request))
            return true;
    return false;
}

static bool drop_request(ModelJob *job, int first)
{
    int parent = job->requests[first].parent, end = first + 1;
    while (end < job->count && job->requests[end].parent >= first)
        end++;
    job->count -= end - first;
    memmove(&job->requests[first], &job->requests[end], (size_t)(job->count - first) * sizeof(ModelRequest));
    for (ModelRequest *request = job->requests; request < job->requests + job->count; request++) {
        if (request->target >= first && request->target < end)
            return false;
        request->parent = renumber(request->parent, first, end - first);
        request->target = renumber(request->target, first, end - first);
    }
    return holds_compute(job, parent) || (parent != ABSENT && job->requests[parent].form != JSLM_SLOT &&
                                          job->requests[parent].form != JSLM_CHOICE);
}

enum { DROP, MAKE_EXACT, MAKE_FEWER, DROP_TEST, DROP_SHARING, REQUEST_CUTS };

static bool cut_request(Script *script, int number)
{
    int cut = number % REQUEST_CUTS, index = number / REQUEST_CUTS % MODEL_REQUESTS;
    int event = number / REQUEST_CUTS / MODEL_REQUESTS;
    ModelJob *job = &script->events[event].job;
    if (event >= script->event_count || index >= job->count)
        return false;
    ModelRequest *request = &job->requests[index], before = *request;
    switch (cut) {
    case DROP:
        return drop_request(job, index);
    case MAKE_EXACT:
        request->count = (jslm_count){.min = oracle_least_count(&before.count)};
        return before.count.kind != JSLM_COUNT_EXACT;
    case MAKE_FEWER:
        request->count.min = before.count.min > 8 ? before.count.min / 2 : before.count.min - 1;
        return before.count.kind == JSLM_COUNT_EXACT && before.count.min > 1;
    case DROP_TEST:
        request->grade = ABSENT;
        return before.grade != ABSENT;
    default:
        request->sharing = JSLM_SHARING_DEFAULT;
        return before.sharing != JSLM_SHARING_DEFAULT;
    }
}

static bool drop_constraint(Script *script, int event)
{
    ModelJob *job = &script->events[event].job;
    bool had_one = job->constraint_count > 0;
    job->constraint_count = 0;
    job->forbidden = 0;
    return had_one;
}

static bool drop_policy(Script *script, int event)
{
    bool had_one = script->events[event].policy != 0;
    script->events[event].policy = 0;
    return had_one;
}

/* ---- Clusters ------------------------------------------------------------------------------------------ */

static VertexSet without(VertexSet set, int vertex)
{
    VertexSet before = ONLY(vertex) - 1;
    return (set & before) | (set >> 1 & ~before);
}

/* Only one that holds nothing, and never the last node. */
static bool drop_vertex(Script *script, int number)
{
    ModelCluster *cluster = &script->cluster;
    if (number == 0 || number >= cluster->count || cluster->vertices[number].subtree != ONLY(number) ||
        cluster->of_kind[NODE] == ONLY(number))
        return false;
    cluster->count--;
    memmove(&cluster->vertices[number], &cluster->vertices[number + 1],
            (size_t)(cluster->count - number) * sizeof(ModelVertex));
    for (ModelVertex *vertex = cluster->vertices; vertex < cluster->vertices + cluster->count; vertex++) {
        vertex->parent = renumber(vertex->parent, number, 1);
        for (Subsystem subsystem = 0; subsystem < SUBSYSTEM_COUNT; subsystem++)
            vertex->suppliers[subsystem] = without(vertex->suppliers[subsystem], number);
    }
    model_derive(cluster);
    for (Event *event = script->events; event < script->events + script->event_count; event++) {
        if (event->kind == TOGGLE_VERTEX && event->vertex == number)
            return false;
        event->vertex = renumber(event->vertex, number, 1);
        event->job.forbidden = without(event->job.forbidden, number);
    }
    return true;
}

static bool drop_grade(Script *script, int number)
{
    bool had_one = number < script->cluster.count && script->cluster.vertices[number].grade != ABSENT;
    script->cluster.vertices[number].grade = ABSENT;
    return had_one;
}

/* ---- Trying them --------------------------------------------------------------------------------------- */

typedef bool Cut(Script *script, int number);

static bool try_cut(Script *script, const char *fault, Cut *cut, int number)
{
    Script smaller = *script;
    const char *shown = cut(&smaller, number) ? story_play(&smaller, &(Tally){0}, NULL) : NULL;
    if (!shown || strcmp(shown, fault) != 0)
        return false;
    *script = smaller;
    return true;
}

void story_shrink(Script *script, const char *fault)
{
    static const struct {
        Cut *cut;
        int count;
    } cuts[] = {
        {drop_event, MOST_EVENTS},     {drop_constraint, MOST_EVENTS},
        {drop_policy, MOST_EVENTS},    {cut_request, MOST_EVENTS * MODEL_REQUESTS * REQUEST_CUTS},
        {drop_vertex, MODEL_VERTICES}, {drop_grade, MODEL_VERTICES},
    };
    for (bool shrank = true; shrank;) {
        shrank = false;
        for (size_t i = 0; i < sizeof cuts / sizeof *cuts; i++)
            for (int number = cuts[i].count - 1; number >= 0; number--)
                shrank |= try_cut(script, fault, cuts[i].cut, number);
    }
}
