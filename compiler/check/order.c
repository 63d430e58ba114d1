/* A depth-first order of the jobs, with a stack of its own, since a chain may be 100,000 jobs long. */
#include "compiler/check/checks.h"

typedef struct {
    Job *job;
    uint32_t next_dependency;
} Visit;

typedef struct {
    uint32_t depth;           /* one more than its place on the stack, while it is there */
    uint32_t members_ordered; /* of a sweep's first job: how many of the sweep are known to be in the order */
    bool seen, in_reported_cycle, is_awaited;
} Progress;

typedef struct {
    Diagnostics *diagnostics;
    Progress *marks; /* by position */
    Visit *stack;
    uint32_t depth;
    Jobs ordered;
} Ordering;

enum { NOTED_STEPS = 8 };

static void report_cycle(Ordering *ordering, const Job *closing, Span span)
{
    uint32_t first = ordering->marks[closing->position].depth - 1;
    if (ordering->marks[closing->position].in_reported_cycle ||
        ordering->marks[ordering->stack[ordering->depth - 1].job->position].in_reported_cycle)
        return;
    Text chain = {0};
    for (uint32_t i = first; i < ordering->depth; i++) {
        text_printf(&chain, "%s -> ", ordering->stack[i].job->id);
        ordering->marks[ordering->stack[i].job->position].in_reported_cycle = true;
    }
    Diagnostic *cycle = report(ordering->diagnostics, E_CYCLE, span, "dependency cycle: %s%s",
                               text_string(&chain), closing->id);
    text_free(&chain);
    for (uint32_t i = first; i + 1 < ordering->depth && i < first + NOTED_STEPS; i++) {
        const Visit *visit = &ordering->stack[i];
        add_note_at(cycle, visit->job->dependencies.items[visit->next_dependency].span, "`%s` waits for `%s`",
                    visit->job->id, visit[1].job->id);
    }
    add_advice(cycle, "remove one of these dependencies");
}

static void enter(Ordering *ordering, Job *job)
{
    Progress *mark = &ordering->marks[job->position];
    if (mark->seen)
        return;
    ordering->stack[ordering->depth++] = (Visit){job, 0};
    *mark = (Progress){.depth = ordering->depth, .seen = true};
}

/* Or NULL. All who wait for a sweep share one pass through it. */
static Job *first_unordered(Ordering *ordering, const Jobs *jobs)
{
    uint32_t own = 0,
             *at = jobs->count > 1 ? &ordering->marks[jobs->items[0]->position].members_ordered : &own;
    for (; *at < jobs->count; ++*at) {
        Progress *mark = &ordering->marks[jobs->items[*at]->position];
        mark->is_awaited = true;
        if (!mark->seen || mark->depth)
            return jobs->items[*at];
    }
    return NULL;
}

static void step(Ordering *ordering)
{
    Visit *visit = &ordering->stack[ordering->depth - 1];
    if (visit->next_dependency == visit->job->dependencies.count) {
        ordering->marks[visit->job->position].depth = 0;
        ordering->ordered.items[ordering->ordered.count++] = visit->job;
        ordering->depth--;
        return;
    }
    const Dependency *dependency = &visit->job->dependencies.items[visit->next_dependency];
    Job *awaited = first_unordered(ordering, &dependency->jobs);
    if (awaited && !ordering->marks[awaited->position].seen) {
        enter(ordering, awaited);
        return;
    }
    if (awaited)
        report_cycle(ordering, awaited, dependency->span);
    visit->next_dependency++;
}

/* A jobspec goes by its name, so it needs its id where the two differ and either is waited for. */
static void mark_ids(const Ordering *ordering, Arena *scratch)
{
    Map awaited = {0};
    EACH (job, ordering->ordered)
        if (ordering->marks[(*job)->position].is_awaited)
            map_put(scratch, &awaited, (*job)->id, *job);
    EACH (item, ordering->ordered) {
        Job *job = *item;
        const char *name = job->name.text;
        if (!name || same_text(name, job->id))
            continue;
        job->writes_id |= job->limit.jobs || map_get(&awaited, name) ||
                          (map_get(&awaited, job->id) && !same_text(imported_id(scratch, name), job->id));
    }
}

void order_jobs(Jobs *jobs, Diagnostics *diagnostics)
{
    Arena scratch = {0};
    Ordering ordering = {
        .diagnostics = diagnostics,
        .marks = arena_alloc(&scratch, jobs->count * sizeof(Progress)),
        .stack = arena_alloc(&scratch, jobs->count * sizeof(Visit)),
        .ordered = {arena_alloc(diagnostics->arena, jobs->count * sizeof(Job *)), 0, jobs->count},
    };
    EACH (job, *jobs)
        for (enter(&ordering, *job); ordering.depth;)
            step(&ordering);
    mark_ids(&ordering, &scratch);
    *jobs = ordering.ordered;
    arena_free(&scratch);
}
