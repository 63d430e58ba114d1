#include "compiler/lsp/workspace/sites.h"

#include <math.h>

#include "compiler/ir/usage.h"
#include "runtime/util/bisect.h"

static void list_statements(Arena *arena, Sites *sites, const Statements *statements, Site outer)
{
    EACH (item, *statements) {
        const Statement *statement = outer.statement = *item;
        PUSH(arena, *sites, outer);
        Site inner = outer;
        inner.parent = statement->kind == STATEMENT_IF ? outer.parent : statement;
        inner.in_cluster |= same_text(statement->head.text, "cluster") &&
                            (!outer.parent || outer.parent->kind == STATEMENT_TEMPLATE);
        if (statement->body)
            list_statements(arena, sites, &statement->body->statements, inner);
        if (statement->otherwise)
            list_statements(arena, sites, &statement->otherwise->statements, inner);
        list_statements(arena, sites, &statement->alternatives, outer);
    }
}

Site *site_before(const Sites *sites, uint32_t offset)
{
    uint32_t at;
    BISECT(at, sites->count, sites->items[at].statement->span.start <= offset);
    return at ? &sites->items[at - 1] : NULL;
}

static Site *site_of(const Sites *sites, const Analysis *analysis, Span span)
{
    return span_source(span) == analysis->source ? site_before(sites, span.start) : NULL;
}

static void list_jobs(Arena *arena, Jobs *all, const Jobs *jobs)
{
    EACH (job, *jobs) {
        if ((*job)->resources.count)
            PUSH(arena, *all, *job);
        list_jobs(arena, all, &(*job)->jobs);
    }
}

Jobs all_jobs(Arena *arena, const Program *program)
{
    Jobs all = {0};
    list_jobs(arena, &all, &program->jobs);
    list_jobs(arena, &all, &program->reservations);
    return all;
}

bool job_is_sample(const Job *job)
{
    for (; job; job = job->batch)
        if (job->sweep && job->sweep->is_sample)
            return true;
    return false;
}

bool job_is_counted(const Job *job)
{
    EACH_RESOURCE (resource, &job->resources)
        if (resource->miscounted)
            return false;
    return !job->incomplete;
}

static Total in_unit(Total number, const char *unit_name)
{
    const Unit *unit = unit_name ? unit_named(unit_name) : NULL;
    long double scale = unit ? unit->scale : 1;
    return (Total){.least = number.least * scale, .most = number.most * scale, .unit = unit};
}

static Total total_of(const Outcome *outcome)
{
    if (outcome->resource)
        return in_unit(resource_instances(outcome->resource), outcome->resource->unit);
    long double amount = (long double)outcome->vertices * (outcome->part->size ? outcome->part->size : 1);
    return in_unit((Total){.least = amount, .most = amount}, outcome->part->unit);
}

static Outcome outcome_of(const Job *job, const Resource *resource)
{
    Outcome outcome = {job, resource, .counted = true};
    for (const Resource *outer = resource; outer; outer = outer->parent)
        outcome.counted &= !outer->miscounted;
    outcome.counted &= !resource_multiple(resource, NULL).overflow;
    /* The slot around a whole node has taken over that node's own count. */
    const Resource *above = resource->parent;
    if (above && above->implied && resource_is(resource, ROLE_BIT(ROLE_NODE)))
        above = above->parent;
    outcome.multiplied = resource_instances(above).most > 1;
    return outcome;
}

static void add_job(Arena *arena, const Sites *sites, const Analysis *analysis, Job *job)
{
    Site *site = site_of(sites, analysis, job->span);
    if (site)
        PUSH(arena, site->jobs, job);
    EACH_RESOURCE (resource, &job->resources)
        if (!resource->implied && !resource->edge && (site = site_of(sites, analysis, resource->span)))
            PUSH(arena, site->outcomes, outcome_of(job, resource));
}

/* What `on` adds is left out: how many hosts get it is known only once the cluster is expanded. */
static void add_parts(Arena *arena, const Sites *sites, const Analysis *analysis, const Parts *parts,
                      double above)
{
    EACH (item, *parts) {
        const Part *part = *item;
        double count = above * (double)part->count;
        Site *site = part->type ? site_of(sites, analysis, part->span) : NULL;
        if (site)
            PUSH(arena, site->outcomes,
                 (Outcome){.part = part, .vertices = count, .counted = true, .multiplied = above > 1});
        add_parts(arena, sites, analysis, &part->parts, count);
    }
}

Sites sites_of(Arena *arena, const Analysis *analysis)
{
    Sites sites = {0};
    list_statements(arena, &sites, &analysis->tree->root->statements, (Site){0});
    Jobs jobs = all_jobs(arena, analysis->program);
    EACH (job, jobs)
        add_job(arena, &sites, analysis, *job);
    EACH (cluster, analysis->program->clusters)
        if (!(*cluster)->damaged)
            add_parts(arena, &sites, analysis, &(*cluster)->root->parts, 1);
    return sites;
}

void spread_add(Spread *spread, Total total)
{
    Total *bounds = &spread->bounds;
    if (!spread->count++)
        *bounds = total;
    spread->varies |= total.least != bounds->least || total.most != bounds->most;
    bounds->least = fminl(bounds->least, total.least);
    bounds->most = fmaxl(bounds->most, total.most);
    bounds->unit = bounds->unit ? bounds->unit : total.unit;
}

Spread site_spread(const Site *site)
{
    Spread spread = {0};
    EACH (outcome, site->outcomes) {
        if (!outcome->counted)
            return (Spread){0};
        spread_add(&spread, total_of(outcome));
        spread.sampled |= job_is_sample(outcome->job);
    }
    return spread;
}

const char *spread_text(Arena *arena, Spread spread)
{
    Text text = {0};
    Total bounds = spread.bounds;
    text_add_total(&text, spread.varies ? (Total){bounds.least, bounds.least, bounds.unit, NULL} : bounds);
    if (spread.varies && isinf(bounds.most)) {
        text_add(&text, " or more");
    } else if (spread.varies) {
        text_add(&text, " to ");
        text_add_total(&text, (Total){bounds.most, bounds.most, bounds.unit, NULL});
    }
    return text_finish(&text, arena);
}

const char *sample_caveat(bool sampled)
{
    return sampled ? " (in a sample of the sweep)" : "";
}
