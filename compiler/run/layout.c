/* First lists the seats, one for each slot that the job got. Then deals each kind of task out to its seats.
 */
#include "compiler/run/layout.h"

#include <stdlib.h>

#include "compiler/emit/rewrite.h"
#include "compiler/ir/total.h"

typedef struct {
    const char *label;
    uint32_t node;
    uint32_t depth;   /* of its grant */
    Vertices granted; /* inside it, by name */
    Devices devices;
    int64_t task_count; /* of the kind being dealt out */
} Seat;

typedef VECTOR(Seat *) Seats;

typedef struct {
    Arena *arena;
    const Host *host;
    Seats seats;
    Devices common; /* outside every slot */
    Layout layout;
} Planner;

static Seat *add_seat(Planner *planner, const char *label, uint32_t node)
{
    Seat *seat = NEW(planner->arena, Seat);
    *seat = (Seat){.label = label, .node = node};
    PUSH(planner->arena, planner->seats, seat);
    return seat;
}

/* ---- Granted seats ------------------------------------------------------------------------------------ */

static void add_once(Planner *planner, Vertices *vertices, uint32_t vertex)
{
    EACH (known, *vertices)
        if (*known <= vertex && vertex < host_vertex(planner->host, *known).end)
            return;
    PUSH(planner->arena, *vertices, vertex);
}

/* What is exclusive comes with all that is in it. A shared core only holds the threads that follow. */
static void add_devices(Planner *planner, Devices *devices, const jslm_grant *grant, bool holds_grants)
{
    uint32_t end =
        grant->exclusive ? host_vertex(planner->host, grant->vertex).end : grant->vertex + !holds_grants;
    for (uint32_t vertex = grant->vertex; vertex < end; vertex++) {
        const char *type = host_vertex(planner->host, vertex).type;
        if (same_text(type, "gpu"))
            add_once(planner, &devices->gpus, vertex);
        else if (same_text(type, "core") || same_text(type, "hardware-thread"))
            add_once(planner, &devices->cores, vertex);
    }
}

static void list_granted_seats(Planner *planner, const jslm_allocation *allocation)
{
    Seats around = {0};
    jslm_grant grant, next;
    for (jslm_cursor cursor = {0}; jslm_allocation_next(allocation, &cursor, &grant);) {
        while (around.count && around.items[around.count - 1]->depth >= grant.depth)
            around.count--;
        if (grant.slot) {
            Seat *seat = add_seat(planner, grant.label, 0);
            seat->depth = grant.depth;
            PUSH(planner->arena, around, seat);
            continue;
        }
        jslm_cursor ahead = cursor;
        bool holds_grants = jslm_allocation_next(allocation, &ahead, &next) && next.depth > grant.depth;
        add_devices(planner, &planner->layout.devices, &grant, holds_grants);
        if (!around.count)
            add_devices(planner, &planner->common, &grant, holds_grants);
        EACH (seat, around) {
            PUSH(planner->arena, (*seat)->granted, grant.vertex);
            add_devices(planner, &(*seat)->devices, &grant, holds_grants);
        }
    }
}

/* ---- Pretended seats ---------------------------------------------------------------------------------- */

static void list_pretended_seats(Planner *planner, const Resources *resources, uint32_t node)
{
    const Roles nodes = ROLE_BIT(ROLE_NODE), places = nodes | ROLE_BIT(ROLE_SLOT);
    EACH (item, *resources) {
        const Resource *resource = *item;
        if (resource->edge || resource->alternative > 1 ||
            !(resource_is(resource, places) || resources_find(&resource->children, places)))
            continue;
        for (int64_t i = 0; i < resource->count.min; i++) {
            if (resource_is(resource, nodes))
                node = planner->layout.node_count++;
            if (resource_is_slot(resource))
                add_seat(planner, resource->label,
                         resources_find(&resource->children, nodes) ? planner->layout.node_count : node);
            list_pretended_seats(planner, &resource->children, node);
        }
    }
}

static int64_t cores_asked(const Resource *slot)
{
    int64_t cores = (int64_t)resources_total(&slot->children, "core").least;
    return cores ? cores : (int64_t)resources_total(&slot->children, "hardware-thread").least;
}

/* ---- Tasks -------------------------------------------------------------------------------------------- */

static int64_t tasks_in_seat(const Planner *planner, const Task *task, const Seat *seat)
{
    if (task->count.kind == TASKS_PER_SLOT)
        return task->count.number;
    int64_t found = 0;
    EACH (vertex, seat->granted) {
        jslm_vertex_info info = host_vertex(planner->host, *vertex);
        found += !info.pool && same_text(info.type, task->count.per_type);
    }
    return found ? found * task->count.number : tasks_in_one_slot(task);
}

/* What does not divide evenly goes to the first seat of each node, then to the second, and so on. */
static void spread_total(const Seats *seats, int64_t total)
{
    int64_t each = total / seats->count, rest = total % seats->count;
    EACH (seat, *seats)
        (*seat)->task_count = each;
    while (rest) {
        const Seat *last = NULL;
        EACH (seat, *seats) {
            if (rest && (*seat)->task_count == each && (!last || last->node != (*seat)->node)) {
                (*seat)->task_count++;
                rest--;
                last = *seat;
            }
        }
    }
}

/* The part for one of `count` tasks. If there are too few, neighbours share one. */
static Vertices part_of(Vertices all, int64_t index, int64_t count)
{
    if (!all.count)
        return all;
    uint32_t first = (uint32_t)(index * all.count / count), end = (uint32_t)((index + 1) * all.count / count);
    return (Vertices){.items = all.items + first, .count = end > first ? end - first : 1};
}

static void add_rank(Planner *planner, const Task *task, const Seat *seat, int64_t index)
{
    Devices own = {part_of(seat->devices.cores, index, seat->task_count),
                   part_of(seat->devices.gpus, index, seat->task_count)};
    Rank rank = {.task = task, .node = seat->node, .devices = planner->common};
    if (own.cores.count)
        rank.devices.cores = own.cores;
    if (own.gpus.count)
        rank.devices.gpus = own.gpus;
    int64_t cores =
        rank.devices.cores.count ? rank.devices.cores.count : cores_asked(task->slot) / seat->task_count;
    rank.core_count = cores > 1 ? cores : 1;
    EACH (earlier, planner->layout.ranks)
        rank.local_rank += earlier->node == rank.node;
    PUSH(planner->arena, planner->layout.ranks, rank);
}

static int compare_cyclically(const void *first, const void *second)
{
    const Rank *a = first, *b = second;
    return a->local_rank != b->local_rank ? (int)a->local_rank - (int)b->local_rank
                                          : (int)a->node - (int)b->node;
}

static void deal_out(Planner *planner, const Task *task)
{
    Seats seats = {0};
    EACH (seat, planner->seats)
        if (same_text((*seat)->label, task->slot->label))
            PUSH(planner->arena, seats, *seat);
    if (!seats.count) /* an alternative that was not taken */
        return;
    if (task->count.kind == TASKS_TOTAL)
        spread_total(&seats, task->count.number);
    uint32_t first = planner->layout.ranks.count;
    EACH (seat, seats) {
        if (task->count.kind != TASKS_TOTAL)
            (*seat)->task_count = tasks_in_seat(planner, task, *seat);
        for (int64_t index = 0; index < (*seat)->task_count; index++)
            add_rank(planner, task, *seat, index);
    }
    if (same_text(task->distribution.text, "cyclic") && planner->layout.ranks.count > first)
        qsort(planner->layout.ranks.items + first, planner->layout.ranks.count - first, sizeof(Rank),
              compare_cyclically);
}

Layout lay_out_tasks(Arena *arena, const Host *host, const Job *job, const jslm_allocation *allocation)
{
    Planner planner = {.arena = arena, .host = host};
    if (allocation)
        list_granted_seats(&planner, allocation);
    else
        list_pretended_seats(&planner, &job->resources, 0);
    if (!planner.layout.node_count)
        planner.layout.node_count = 1;
    EACH (task, job->tasks)
        deal_out(&planner, task);
    return planner.layout;
}
