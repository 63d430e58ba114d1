/* An amount of a flow on an outer level is a budget, which what is inside may not exceed. */
#include <math.h>

#include "compiler/check/checks.h"
#include "compiler/ir/total.h"

/* What the level's own statements ask of the type. */
static Total asked_at(const Resources *level, const Type *type)
{
    Total total = {0};
    EACH (item, *level) {
        if ((*item)->edge || (*item)->type != type)
            continue;
        Total one = resources_total(&(Resources){(Resource **)item, 1, 1}, type->name);
        total = (Total){total.least + one.least, total.most + one.most, one.unit,
                        total.first ? total.first : one.first};
    }
    return total;
}

/* The least that is drawn beneath the level: an inner budget stands for what is inside it. */
static Total asked_beneath(const Resources *level, const Type *type)
{
    Total total = {0};
    long double cheapest = 0;
    EACH (item, *level) {
        const Resource *resource = *item;
        Total each = resource->edge ? (Total){0} : asked_at(&resource->children, type);
        if (!each.first && !resource->edge)
            each = asked_beneath(&resource->children, type);
        long double amount = each.least * resource->count.min;
        total.least += resource->alternative > 1 ? fminl(amount - cheapest, 0) : amount;
        cheapest = resource->alternative > 1 ? fminl(amount, cheapest) : amount;
        total.unit = total.first ? total.unit : each.unit;
        total.first = total.first ? total.first : each.first;
    }
    return total;
}

void check_budget(Checker *checker, const Resource *resource)
{
    const Type *type = resource->type;
    if (resource->edge || resource->per_node || !type->is_pool || !type->subsystem ||
        !type->subsystem->is_flow)
        return;
    const Resources *level = resource->parent ? &resource->parent->children : &checker->job->resources;
    Total budget = asked_at(level, type);
    if (budget.first != resource)
        return;
    Total inside = asked_beneath(level, type);
    if (!inside.first || inside.least <= budget.most || !inside.unit != !budget.unit)
        return;
    Text allowed = {0}, drawn = {0};
    text_add_total(&allowed, (Total){budget.most, budget.most, budget.unit, NULL});
    text_add_total(&drawn, (Total){inside.least, inside.least, inside.unit, NULL});
    Diagnostic *over =
        report(checker->diagnostics, E_BUDGET, resource->span,
               "this budget of %s is smaller than the %s asked inside it", allowed.data, drawn.data);
    add_note_at(over, inside.first->span, "this is multiplied by the counts around it");
    add_advice(over, "raise the budget to %s, or ask for less inside", drawn.data);
    text_free(&allowed);
    text_free(&drawn);
}
