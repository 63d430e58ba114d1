/* Whether a job can fit in the allocation around it. Only what is certain, on any cluster, is reported. */
#include <math.h>
#include <stdlib.h>

#include "compiler/check/checks.h"
#include "compiler/ir/total.h"

static const Roles node_role = ROLE_BIT(ROLE_NODE);

/* Whether the allocation may hold some of a type without naming it, as a whole node holds its cores. */
static bool may_hold_unnamed(const Job *outer, const Type *type)
{
    EACH_RESOURCE (resource, &outer->resources) {
        if (resource->edge || resource_is_slot(resource) || same_text(resource->type->name, type->name) ||
            !resource_is_exclusive(resource))
            continue;
        if (type_may_stand_in(type, resource->type) &&
            !(resource_is(resource, CPU_ROLES) && type->role != ROLE_THREAD))
            return true;
    }
    return false;
}

/* The most of a type in one node, of those that it names; or, naming none, in one slot. */
static Total most_in_one(const Resources *resources, const char *type, Roles holder)
{
    Total largest = {0};
    EACH_RESOURCE (resource, resources) {
        if (!resource_is(resource, holder) || resource->alternative ||
            resources_find(&resource->children, holder | node_role))
            continue;
        Total inside = resources_total(&resource->children, type);
        largest.most = fmaxl(largest.most, inside.most);
        if (inside.least > largest.least)
            largest = (Total){inside.least, largest.most, inside.unit, inside.first};
    }
    return largest;
}

/* Whether some of a type is asked for outside every node, and so may come from a node of any size. */
static bool lies_outside_nodes(const Resources *resources, const Type *type)
{
    EACH_RESOURCE (resource, resources)
        if (!resource->edge && same_text(resource->type->name, type->name) &&
            !resource_above(resource, node_role))
            return true;
    return false;
}

/* Whether a flow is named twice: one may be a budget that includes the other, so they do not add up. */
static bool may_be_budget(const Resources *resources, const Type *type)
{
    if (!type->subsystem || !type->subsystem->is_flow)
        return false;
    int times = 0;
    EACH_RESOURCE (resource, resources)
        times += !resource->edge && same_text(resource->type->name, type->name);
    return type->is_pool && times > 1;
}

static bool exceeds(Checker *checker, const Job *outer, Total need, Total room, const char *type,
                    const char *where)
{
    if (need.least <= room.most || (room.first && !need.unit != !room.unit))
        return false;
    Text asked = {0}, held = {0};
    text_add_total(&asked, (Total){need.least, need.least, need.unit, NULL});
    text_add_total(&held, (Total){room.most, room.most, room.unit, NULL});
    Diagnostic *large =
        report(checker->diagnostics, E_NO_FIT, need.first ? need.first->span : checker->job->span,
               "job `%s` cannot fit in `%s`: it needs %s %s%s, of %s", checker->job->id, outer->id,
               asked.data, type, where, held.data);
    add_note_at(large, room.first ? room.first->span : outer->span, "`%s` has %s%s", outer->id,
                room.least < room.most ? "at most " : "", held.data);
    add_advice(large, "ask for less here, or for more in `%s`", outer->id);
    text_free(&asked);
    text_free(&held);
    return true;
}

static bool exceeds_type(Checker *checker, const Job *outer, const Type *type)
{
    const Resources *inner = &checker->job->resources;
    Total room = resources_total(&outer->resources, type->name);
    /* Nodes bring memory and the like with them, but a GPU only if it is asked for. */
    if ((!room.first && type->role != ROLE_GPU) || may_hold_unnamed(outer, type) ||
        may_be_budget(inner, type))
        return false;
    if (exceeds(checker, outer, resources_total(inner, type->name), room, type->name, ""))
        return true;
    if (!room.first || lies_outside_nodes(&outer->resources, type))
        return false;
    Total need =
        most_in_one(inner, type->name, resources_find(inner, node_role) ? node_role : ROLE_BIT(ROLE_SLOT));
    EACH_RESOURCE (resource, inner)
        if (resource->alternative)
            return false;
    return exceeds(checker, outer, need, most_in_one(&outer->resources, type->name, node_role), type->name,
                   " on one node");
}

static bool exceeds_resources(Checker *checker, const Job *job, const Job *outer)
{
    bool too_large = exceeds(checker, outer, resources_nodes(&job->resources),
                             resources_nodes(&outer->resources), "node", "");
    Arena scratch = {0};
    Map judged = {0};
    EACH_RESOURCE (resource, &job->resources) {
        if (too_large || resource->edge || resource_is(resource, node_role | ROLE_BIT(ROLE_SLOT)) ||
            map_get(&judged, resource->type->name))
            continue;
        map_put(&scratch, &judged, resource->type->name, resource);
        too_large = exceeds_type(checker, outer, resource->type);
    }
    arena_free(&scratch);
    return too_large;
}

static void check_time_fits(Checker *checker, const Job *job, const Job *outer)
{
    if (!outer || job->duration.seconds <= outer->duration.seconds)
        return;
    Diagnostic *longer = report(checker->diagnostics, E_NO_FIT, job->duration.span,
                                "job `%s` would outlast `%s`", job->id, outer->id);
    add_note_at(longer, outer->duration.span, "`%s` lasts only this long", outer->id);
    add_advice(longer, "shorten this duration, or lengthen that one");
}

static void check_start_fits(Checker *checker, const Job *job, const Job *reservation)
{
    if (reservation->window->may_start_later)
        return;
    double closing = reservation->window->start.seconds + reservation->duration.seconds;
    EACH (dependency, job->dependencies) {
        double start = dependency->kind == NOT_BEFORE ? strtod(dependency->value, NULL) : 0;
        if (start < closing && start + job->duration.seconds <= closing)
            continue;
        Diagnostic *late =
            report(checker->diagnostics, E_NO_FIT, dependency->span,
                   "starting this late, job `%s` would outlast `%s`", job->id, reservation->id);
        add_note_at(late, reservation->window->start.span, "its window opens here");
        add_advice(late, "start the job earlier, or move the reservation");
    }
}

void check_fit(Checker *checker, const Job *job)
{
    const Job *reservation = job->reservation;
    if (reservation && !reservation->damaged) {
        exceeds_resources(checker, job, reservation);
        check_time_fits(checker, job, reservation);
        if (job->duration.seconds <= reservation->duration.seconds)
            check_start_fits(checker, job, reservation);
    }
    if (!job->batch || !checker->batch_is_sound)
        return;
    /* An inner batch of whole nodes says nothing of their size, but one around it may. */
    const Job *outer = job->batch;
    while (outer && !outer->damaged && !exceeds_resources(checker, job, outer))
        outer = outer->batch;
    check_time_fits(checker, job, job_timed_batch(job));
}
