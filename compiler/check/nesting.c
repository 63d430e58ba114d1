/* What may stand within and beside what. */
#include "compiler/check/checks.h"

enum { LONGEST_CHAIN = 6 }; /* of `within` declarations, which may form cycles */

static const Roles in_node_roles = (COMPUTE_ROLES & ~ROLE_BIT(ROLE_NODE)) | ROLE_BIT(ROLE_MEMORY);

/* Whether the declarations put `outer` somewhere above `inner`. */
static bool is_declared_above(const Type *outer, const Type *inner, int steps, int *budget)
{
    if (inner->role == ROLE_NODE)
        return !outer->is_pool && !(ROLE_BIT(outer->role) & COMPUTE_ROLES);
    EACH (listed, inner->within)
        if (*listed == outer)
            return true;
    EACH (listed, inner->within)
        if (steps && --*budget > 0 && is_declared_above(outer, *listed, steps - 1, budget))
            return true;
    return false;
}

bool type_may_stand_in(const Type *inner, const Type *outer)
{
    int budget = 4096;
    if (outer->is_pool)
        return false;
    return (!inner->within.count && inner->role != ROLE_NODE) ||
           is_declared_above(outer, inner, LONGEST_CHAIN, &budget);
}

static void reject_nesting(Checker *checker, const Resource *inner, const Resource *outer)
{
    const char *name = inner->type->name, *outer_name = outer->type->name;
    Diagnostic *wrong = report(checker->diagnostics, E_NESTING, inner->span, "`%s` cannot stand within `%s`",
                               name, outer_name);
    if (outer->type != inner->type && type_may_stand_in(outer->type, inner->type))
        add_advice(wrong, "turn them round: `%s { %s }`", name, outer_name);
    else
        add_advice(wrong, "move it out of `%s`", outer_name);
}

/* The nearest type above decides; the spine keeps its order whatever stands between. */
void check_nesting(Checker *checker, const Resource *resource)
{
    bool nearest = true;
    if (resource->edge || resource_is_slot(resource))
        return;
    for (const Resource *outer = resource->parent; outer && !outer->edge; outer = outer->parent) {
        if (resource_is_slot(outer))
            continue;
        /* A type that was never declared stands in for a misspelt word. */
        if (outer->type->is_pool || (!outer->type->span.origin && !outer->type->role))
            return;
        bool decides = nearest || (resource_is(resource, COMPUTE_ROLES) && resource_is(outer, COMPUTE_ROLES));
        if (decides && !type_may_stand_in(resource->type, outer->type))
            reject_nesting(checker, resource, outer);
        if (resource_is(outer, COMPUTE_ROLES) || (decides && !type_may_stand_in(resource->type, outer->type)))
            return;
        nearest = false;
    }
}

void check_pool_contents(Checker *checker, const Resource *resource)
{
    if (resource->type && resource->type->is_pool && resource->children.count)
        add_advice(report(checker->diagnostics, E_POOL_CONTENTS, resource->span,
                          "`%s` is a pool, and nothing can stand inside it", resource->type->name),
                   "put them side by side, or the amount inside what needs it");
}

void check_empty_slot(Checker *checker, const Resource *resource)
{
    if (!resource_is_slot(resource))
        return;
    EACH (child, resource->children)
        if (!(*child)->edge)
            return;
    add_advice(report(checker->diagnostics, E_EMPTY_SLOT, resource->span, "this slot is empty"),
               "put in it what one task needs, as in `slot 4 { core }`");
}

void check_sharing(Checker *checker, const Resource *resource)
{
    if (resource->sharing != SHARING_SHARED || resource->edge)
        return;
    for (const Resource *outer = resource->parent; outer && !outer->edge && outer->sharing != SHARING_SHARED;
         outer = outer->parent) {
        if (resource_is_slot(outer) || !resource_is_exclusive(outer))
            continue;
        Diagnostic *wrong =
            report(checker->diagnostics, E_SHARED_IN_EXCLUSIVE, resource->span,
                   "`%s` cannot be shared inside an exclusive `%s`", resource->type->name, outer->type->name);
        add_note_at(wrong, outer->span,
                    outer->sharing ? "this is exclusive" : "this is in a slot, so it is exclusive");
        add_advice(wrong, "remove `shared`, or mark the `%s` as `shared` too", outer->type->name);
        return;
    }
}

void check_total(Checker *checker, const Resource *resource)
{
    if (resource->count.min > 1 && resource_multiple(resource, NULL).overflow &&
        !resource_multiple(resource->parent, NULL).overflow)
        add_advice(report(checker->diagnostics, E_TOTAL_OVERFLOW, resource->span,
                          "the total of `%s` overflows", resource->type->name),
                   "give the count for one of the enclosing resource, not for the whole job");
}

void check_per_node(Checker *checker, const Resource *resource)
{
    if (!resource->per_node)
        return;
    const Resource *node = checker->first_node;
    if (node) {
        Diagnostic *wrong = report(checker->diagnostics, E_PER_NODE, resource->span,
                                   "`per node` is for a job that names no node");
        add_note_at(wrong, node->span, "this job names one here");
        add_advice(wrong, "put it inside the `node`, without `per node`");
    } else if (resource->parent) {
        add_advice(report(checker->diagnostics, E_PER_NODE, resource->span,
                          "`per node` cannot stand inside `%s`",
                          resource->parent->type ? resource->parent->type->name : "via"),
                   "move it to the job's own block");
    } else if (resources_find(&resource->children, ROLE_BIT(ROLE_SLOT))) {
        add_advice(report(checker->diagnostics, E_PER_NODE, resource->span,
                          "what is asked `per node` cannot hold a slot"),
                   "write `node COUNT { ... }` instead");
    }
}

static void reject_beside(Checker *checker, const Resource *resource, const Resource *node)
{
    const char *name = resource->type->name;
    Diagnostic *wrong = report(checker->diagnostics, E_BESIDE, resource->span,
                               "`%s` stands beside a %s, not in it", name, node ? "node" : "slot");
    if (node) {
        add_note_at(wrong, node->span, "the node is here");
        add_advice(wrong, "move it into the node: `node COUNT { %s ... }`", name);
        return;
    }
    add_advice(wrong, "move it into the slot, to ask it for each task");
    /* In another expansion of a template or sweep it may stand in a slot or a node. */
    Span end = {resource->span.origin, resource->span.end, resource->span.end};
    if (!resource->parent)
        add_fix(wrong, end.origin && end.origin->call.origin ? (Span){0} : end, " per node",
                "or add `per node`, to ask it of each node that the slots land on");
}

static void check_level(Checker *checker, const Resources *siblings)
{
    const Resource *node = resources_find(siblings, ROLE_BIT(ROLE_NODE));
    bool has_slot = resources_find(siblings, ROLE_BIT(ROLE_SLOT)) != NULL;
    EACH (item, *siblings) {
        const Resource *resource = *item;
        if (resource->edge || resource->per_node ||
            resource_is(resource, ROLE_BIT(ROLE_SLOT) | ROLE_BIT(ROLE_NODE)))
            continue;
        if (!resource_is(resource, in_node_roles))
            check_level(checker, &resource->children);
        else if ((node || has_slot) &&
                 !resources_find(&resource->children, ROLE_BIT(ROLE_SLOT) | ROLE_BIT(ROLE_NODE)))
            reject_beside(checker, resource, node);
    }
}

void check_beside(Checker *checker, const Job *job)
{
    check_level(checker, &job->resources);
}
