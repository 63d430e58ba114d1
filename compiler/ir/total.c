#include "compiler/ir/total.h"

#include <math.h>

/* What one of a resource adds by itself, apart from its count. True if that stands for its contents too. */
typedef bool Measure(const Resource *resource, const char *type, Total *one);

static Total scaled(Total total, long double least, long double most)
{
    total.least *= least;
    total.most = total.most > 0 ? total.most * most : 0;
    return total;
}

static Total merged(Total a, Total b, bool either)
{
    return (Total){either ? fminl(a.least, b.least) : a.least + b.least,
                   either ? fmaxl(a.most, b.most) : a.most + b.most, a.unit ? a.unit : b.unit,
                   a.first ? a.first : b.first};
}

static Total sum(const Resources *resources, Measure *measure, const char *type, long double most_nodes)
{
    Total all = {0}, group = {0};
    EACH (item, *resources) {
        const Resource *resource = *item;
        Total total = {0};
        if (!resource->edge && !measure(resource, type, &total))
            total = merged(total, sum(&resource->children, measure, type, most_nodes), false);
        long double most = resource->count.max ? (long double)resource->count.max : INFINITY;
        total = scaled(total, resource->count.min, resource->per_node ? most * most_nodes : most);
        if (resource->alternative <= 1)
            all = merged(all, group, false);
        group = resource->alternative > 1 ? merged(group, total, true) : total;
    }
    return merged(all, group, false);
}

static bool measure_type(const Resource *resource, const char *type, Total *one)
{
    if (!same_text(resource->type->name, type))
        return false;
    const Unit *unit = resource->unit ? unit_named(resource->unit) : NULL;
    long double size = unit ? unit->scale : 1;
    *one = (Total){size, size, unit, resource};
    return false;
}

/* A slot or socket outside every node lies on one, which it may share with the others. */
static bool measure_nodes(const Resource *resource, const char *type, Total *one)
{
    (void)type;
    bool is_node = resource_is(resource, ROLE_BIT(ROLE_NODE));
    bool on_one_node = !resource->per_node && resource_is(resource, ROLE_BIT(ROLE_SLOT) | COMPUTE_ROLES) &&
                       !resources_find(&resource->children,
                                       ROLE_BIT(ROLE_NODE) | ROLE_BIT(ROLE_SLOT) | ROLE_BIT(ROLE_SOCKET));
    if (is_node || on_one_node)
        *one = (Total){is_node, 1, NULL, resource};
    return is_node || on_one_node;
}

Total resources_nodes(const Resources *resources)
{
    Total nodes = sum(resources, measure_nodes, NULL, 0);
    nodes.least = fmaxl(nodes.least, 1);
    nodes.most = nodes.first ? nodes.most : INFINITY;
    return nodes;
}

Total resources_total(const Resources *resources, const char *type)
{
    bool asks_per_node = false;
    EACH (resource, *resources)
        asks_per_node |= (*resource)->per_node;
    return sum(resources, measure_type, type, asks_per_node ? resources_nodes(resources).most : 1);
}

static bool is_in_family(const Unit *unit, const Unit *member)
{
    return unit->dimension == member->dimension &&
           (unit->dimension != DIMENSION_BYTES || (unit->scale % 1000 == 0) == (member->scale % 1000 == 0));
}

static void add_amount(Text *text, long double amount, const Unit *written)
{
    const Unit *best = NULL;
    for (size_t i = 0; written && unit_at(i); i++)
        if ((is_in_family(unit_at(i), written) || (!best && unit_at(i)->dimension == written->dimension)) &&
            fmodl(amount, unit_at(i)->scale) == 0)
            best = unit_at(i);
    text_printf(text, "%.0Lf%s", best ? amount / best->scale : amount, best && amount > 0 ? best->name : "");
}

void text_add_total(Text *text, Total total)
{
    add_amount(text, total.least, total.unit);
    if (total.most > total.least)
        text_add(text, "..");
    if (total.most > total.least && !isinf(total.most))
        add_amount(text, total.most, total.unit);
}

const Job *job_timed_batch(const Job *job)
{
    const Job *batch = job->batch;
    while (batch && batch->duration.seconds == 0)
        batch = batch->batch;
    return batch;
}
