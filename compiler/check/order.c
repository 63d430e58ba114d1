/* A depth-first order of the jobs, with a stack of its own, since a chain may be 100,000 jobs long. */
#include "compiler/check/check.h"

typedef struct {
    Job *job;
    uint32_t next_dependency;
} Visit;

typedef struct {
    uint32_t depth; /* one more than its place on the stack, while it is there */
    bool seen, in_reported_cycle;
} Progress;

typedef struct {
    Diagnostics *diagnostics;
    Progress *marks; /* by position */
    Visit *stack;
    uint32_t depth;
    Jobs ordered;
} Ordering;

enum { NOTED_STEPS = 8 };

static void report_cycle(Ordering *ordering, const Dependency *closing)
{
    uint32_t first = ordering->marks[closing->job->position].depth - 1;
    if (ordering->marks[closing->job->position].in_reported_cycle ||
        ordering->marks[ordering->stack[ordering->depth - 1].job->position].in_reported_cycle)
        return;
    Text chain = {0};
    for (uint32_t i = first; i < ordering->depth; i++) {
        text_printf(&chain, "%s -> ", ordering->stack[i].job->id);
        ordering->marks[ordering->stack[i].job->position].in_reported_cycle = true;
    }
    Diagnostic *cycle = report(ordering->diagnostics, E_CYCLE, closing->span, "dependency cycle: %s%s",
                               text_string(&chain), closing->job->id);
    text_free(&chain);
    for (uint32_t i = first; i + 1 < ordering->depth && i < first + NOTED_STEPS; i++) {
        const Visit *visit = &ordering->stack[i];
        add_note_at(cycle, visit->job->dependencies.items[visit->next_dependency - 1].span,
                    "`%s` waits for `%s`", visit->job->id, visit[1].job->id);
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

static void step(Ordering *ordering)
{
    Visit *visit = &ordering->stack[ordering->depth - 1];
    if (visit->next_dependency == visit->job->dependencies.count) {
        ordering->marks[visit->job->position].depth = 0;
        ordering->ordered.items[ordering->ordered.count++] = visit->job;
        ordering->depth--;
        return;
    }
    const Dependency *dependency = &visit->job->dependencies.items[visit->next_dependency++];
    if (dependency->job && ordering->marks[dependency->job->position].depth)
        report_cycle(ordering, dependency);
    else if (dependency->job)
        enter(ordering, dependency->job);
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
    *jobs = ordering.ordered;
    arena_free(&scratch);
}
