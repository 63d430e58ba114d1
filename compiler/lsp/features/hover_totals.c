/* What a resource statement or a job comes to. */
#include "compiler/ir/usage.h"
#include "compiler/lsp/features/hover.h"

enum { SHOWN_DEPENDENCIES = 8 };

static const char *sharing_of(const Resource *resource, const Statement *statement)
{
    if (statement->sharing.text)
        return resource->sharing == SHARING_SHARED ? "Shared: it is marked so."
                                                   : "Exclusive: it is marked so.";
    if (resource->sharing == SHARING_EXCLUSIVE)
        return "Exclusive: a core or GPU is the job's own even outside a slot.";
    if (resource_is_slot(resource))
        return "Exclusive: what is in a slot belongs to the job alone, unless it is marked `shared`.";
    if (resource_is_exclusive(resource))
        return resource_above(resource, ROLE_BIT(ROLE_SLOT))->implied ? "Exclusive: it is in an implied slot."
                                                                      : "Exclusive: it is in a slot.";
    const Resource *outer = resource->parent;
    while (outer && !outer->edge && outer->sharing == SHARING_DEFAULT)
        outer = outer->parent;
    if (outer && outer->sharing == SHARING_EXCLUSIVE)
        return "Exclusive: it is beneath a resource that is.";
    if (resource->type->is_pool)
        return "Shared: the job takes only this amount of the pool.";
    return outer && outer->edge ? "Shared: it is reached through `via`."
           : outer && resource_is_slot(outer)
               ? "Shared: its slot is marked so."
               : "Shared: it is outside every slot, so other jobs may use the rest of it.";
}

static void say_sharing(Hover *hover, const Site *site)
{
    Strings reasons = {0};
    EACH (outcome, site->outcomes) {
        const char *reason = outcome->resource ? sharing_of(outcome->resource, site->statement) : NULL;
        if (reason && !strings_contain(&reasons, reason))
            PUSH(hover->arena, reasons, reason);
    }
    EACH (reason, reasons)
        hover_say(hover, "%s%s", reasons.count > 1 ? "In some jobs or calls: " : "", *reason);
}

/* All of that type that each job names, here or elsewhere. Empty if an error hides some. */
static Spread type_spread(const Site *site)
{
    Spread spread = {0};
    const Job *last = NULL;
    EACH (outcome, site->outcomes) {
        if (!outcome->job || outcome->job == last)
            continue;
        last = outcome->job;
        if (!job_is_counted(last))
            return (Spread){0};
        spread_add(&spread, resources_total(&last->resources, outcome->resource->type->name));
    }
    return spread;
}

static const char *extent_of(const Outcome *outcome)
{
    for (const Resource *resource = outcome->resource; resource; resource = resource->parent) {
        if (resource->per_node)
            return "on each node that the job lands on";
        if (resource->alternative)
            return "in the job, if this alternative is taken";
    }
    return outcome->job ? "in the job" : "in the cluster";
}

void hover_resource(Hover *hover, const Site *site)
{
    Spread own = site_spread(site), all = type_spread(site);
    if (own.count) {
        const char *text = spread_text(hover->arena, own), *whole = spread_text(hover->arena, all);
        hover_say(hover, "Total: %s %s%s%s.", text, extent_of(site->outcomes.items),
                  own.varies ? ", depending on the job or call" : "", sample_caveat(own.sampled));
        if (all.bounds.first && !same_text(text, whole))
            hover_say(hover, "All `%s` that the job names: %s%s.", site->statement->head.text, whole,
                      sample_caveat(own.sampled));
    }
    say_sharing(hover, site);
}

static const char *usage_text(Hover *hover, const Usage *usage)
{
    Text text = {0};
    text_add_usage(&text, usage);
    return text_finish(&text, hover->arena);
}

static void say_usage(Hover *hover, const Jobs *jobs, bool sampled)
{
    Usage sum = {0};
    Spread spreads[USED_KINDS] = {0};
    EACH (job, *jobs) {
        if (!job_is_counted(*job))
            return;
        Usage usage = job_usage(*job);
        usage_add(&sum, &usage);
        for (size_t kind = 0; kind < USED_KINDS; kind++)
            spread_add(&spreads[kind], usage.amounts[kind]);
    }
    Usage each = {.taken_whole = sum.taken_whole};
    for (size_t kind = 0; kind < USED_KINDS; kind++)
        each.amounts[kind] = spreads[kind].bounds;
    hover_say(hover, "%s%s: %s.", jobs->count > 1 ? "Each job" : "Total", sample_caveat(sampled),
              usage_text(hover, &each));
    if (jobs->count > 1 && !sampled)
        hover_say(hover, "All %u jobs: %s.", jobs->count, usage_text(hover, &sum));
}

static const char *wait_text(Arena *arena, const Dependency *dependency)
{
    if (dependency->kind < AFTER_OK)
        return span_text(arena, dependency->span);
    const char *verb = dependency_rules[dependency->kind].verb;
    if (!dependency->jobs.count)
        return arena_printf(arena, "job %s to %s", dependency->value, verb);
    return arena_printf(arena, "%s`%s` to %s", dependency->jobs.count > 1 ? "all of " : "", dependency->value,
                        verb);
}

static void say_waits(Hover *hover, const Jobs *jobs, bool sampled)
{
    const Job *shown = jobs->items[0];
    bool alike = !sampled;
    EACH (job, *jobs) {
        alike = alike && jobs_wait_alike(*job, jobs->items[0]);
        shown = shown->dependencies.count ? shown : *job;
    }
    uint32_t count = shown->dependencies.count;
    if (!count)
        return;
    Text list = {0};
    for (uint32_t i = 0; i < count && i < SHOWN_DEPENDENCIES; i++)
        text_printf(&list, "%s%s", i ? ", " : "", wait_text(hover->arena, &shown->dependencies.items[i]));
    text_add(&list, count > SHOWN_DEPENDENCIES ? ", and more" : "");
    hover_say(hover, "%s for %s.",
              alike ? "Waits" : arena_printf(hover->arena, "`%s`, for one, waits", shown->id),
              text_finish(&list, hover->arena));
}

/* A batch counts the tasks of the jobs it holds. */
static bool holds_sample(const Job *batch)
{
    EACH (job, batch->jobs)
        if (job_is_sample(*job) || holds_sample(*job))
            return true;
    return false;
}

void hover_jobs(Hover *hover, const Jobs *jobs)
{
    if (!jobs->count)
        return;
    bool sampled = false;
    EACH (job, *jobs)
        sampled |= job_is_sample(*job) || holds_sample(*job);
    say_usage(hover, jobs, sampled);
    say_waits(hover, jobs, sampled);
}
