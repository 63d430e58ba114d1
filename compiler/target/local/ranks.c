#include "compiler/target/local/ranks.h"

#include "compiler/base/arithmetic.h"
#include "compiler/base/map.h"
#include "compiler/base/text.h"

/* One slot that the job got. */
typedef struct {
    uint32_t depth;   /* of its grant */
    Vertices granted; /* inside it, by name */
    Devices devices;
} Slot;

typedef VECTOR(Slot *) Slots;

typedef struct {
    Arena *arena;
    const Host *host;
    Map slots;      /* by the label of those that run tasks */
    Devices common; /* outside them */
    Placement placement;
} Grants;

static void add_rank(Grants *grants, Rank rank)
{
    EACH (earlier, grants->placement.ranks)
        rank.local_rank += earlier->node == rank.node;
    PUSH(grants->arena, grants->placement.ranks, rank);
}

/* ---- Pretended nodes ---- */

/* A whole one counts as one core, and slots that name no node lie on the first. */
static void pretend(Grants *grants, const Job *job)
{
    Layout layout = job_layout(grants->arena, job);
    grants->placement.node_count = (uint32_t)larger(1, layout.nodes);
    EACH (kind, layout.kinds) {
        Blocks blocks = {0};
        kind_add_blocks(grants->arena, kind, &blocks);
        EACH (block, blocks)
            for (int64_t i = 0; i < block->rounds * block->nodes * block->tasks; i++) {
                int64_t node = kind->nodes ? block->first_node + i / block->tasks % block->nodes : 0;
                add_rank(grants, (Rank){kind->task, (uint32_t)node, .core_count = larger(1, kind->cores)});
            }
    }
}

/* ---- Granted slots ---- */

static void add_once(Grants *grants, Vertices *vertices, uint32_t vertex)
{
    EACH (known, *vertices)
        if (*known <= vertex && vertex < host_vertex(grants->host, *known).end)
            return;
    PUSH(grants->arena, *vertices, vertex);
}

/* What is exclusive comes with all that is in it. A shared core only holds the threads that follow. */
static void add_devices(Grants *grants, Devices *devices, const jslm_grant *grant, bool holds_grants)
{
    uint32_t end =
        grant->exclusive ? host_vertex(grants->host, grant->vertex).end : grant->vertex + !holds_grants;
    for (uint32_t vertex = grant->vertex; vertex < end; vertex++) {
        const char *type = host_vertex(grants->host, vertex).type;
        if (same_text(type, "gpu"))
            add_once(grants, &devices->gpus, vertex);
        else if (same_text(type, "core") || same_text(type, "hardware-thread"))
            add_once(grants, &devices->cores, vertex);
    }
}

static void list_slots(Grants *grants, const jslm_allocation *allocation)
{
    Slots around = {0};
    jslm_grant grant, next;
    for (jslm_cursor cursor = {0}; jslm_allocation_next(allocation, &cursor, &grant);) {
        while (around.count && around.items[around.count - 1]->depth >= grant.depth)
            around.count--;
        Slots *alike = grant.slot ? map_get(&grants->slots, grant.label) : NULL;
        if (alike) {
            Slot *slot = arena_copy(grants->arena, &(Slot){.depth = grant.depth}, sizeof *slot);
            PUSH(grants->arena, *alike, slot);
            PUSH(grants->arena, around, slot);
        }
        if (grant.slot)
            continue;
        jslm_cursor ahead = cursor;
        bool holds_grants = jslm_allocation_next(allocation, &ahead, &next) && next.depth > grant.depth;
        add_devices(grants, &grants->placement.devices, &grant, holds_grants);
        if (!around.count)
            add_devices(grants, &grants->common, &grant, holds_grants);
        EACH (slot, around) {
            PUSH(grants->arena, (*slot)->granted, grant.vertex);
            add_devices(grants, &(*slot)->devices, &grant, holds_grants);
        }
    }
}

/* A range may have grown, so this counts what was granted. */
static int64_t count_granted_tasks(const Grants *grants, const Task *task, const Slots *slots)
{
    if (task->count.kind != TASKS_PER_RESOURCE)
        return task->count.number * (task->count.kind == TASKS_TOTAL ? 1 : slots->count);
    int64_t found = 0;
    EACH (slot, *slots)
        EACH (vertex, (*slot)->granted) {
            jslm_vertex_info info = host_vertex(grants->host, *vertex);
            found += !info.pool && same_text(info.type, task->count.per_type);
        }
    return found ? found * task->count.number : tasks_in_one_slot(task) * slots->count;
}

/* The part for one of `count` tasks. If there are too few, neighbours share one. */
static Vertices part_of(Vertices all, int64_t index, int64_t count, Vertices otherwise)
{
    if (!all.count)
        return otherwise;
    uint32_t first = (uint32_t)(index * all.count / count), end = (uint32_t)((index + 1) * all.count / count);
    return (Vertices){.items = all.items + first, .count = end > first ? end - first : 1};
}

/* A whole node comes with all its cores, but a task counts only those that were named. */
static int64_t count_cores(const Layout *asked, const TaskKind *kind, const Slot *slot)
{
    EACH (written, asked->kinds)
        if (written->task == kind->task && written->cores &&
            resources_find(&kind->task->slot->children, ROLE_BIT(ROLE_NODE)))
            return written->cores;
    return larger(1, slot->devices.cores.count / kind->sharers);
}

static void fill_slots(Grants *grants, const Job *job)
{
    Layout asked = job_layout(grants->arena, job), layout = {0};
    EACH (task, job->tasks) {
        const Slots *slots = map_get(&grants->slots, task->slot->label);
        if (slots->count) /* else an alternative that was not taken */
            PUSH(grants->arena, layout.kinds,
                 (TaskKind){task, .count = count_granted_tasks(grants, task, slots), .slots = slots->count});
    }
    layout_number_kinds(grants->arena, &layout);
    EACH (kind, layout.kinds) {
        const Slots *slots = map_get(&grants->slots, kind->task->slot->label);
        EACH (slot, *slots) {
            Share share = share_at(kind->share, kind->slots, slot - slots->items);
            for (int64_t index = share.first; index < share.end; index++) {
                Devices devices = {part_of((*slot)->devices.cores, index, share.all, grants->common.cores),
                                   part_of((*slot)->devices.gpus, index, share.all, grants->common.gpus)};
                add_rank(grants, (Rank){kind->task, .core_count = count_cores(&asked, kind, *slot),
                                        .devices = devices});
            }
        }
    }
}

Placement place_ranks(Arena *arena, const Host *host, const Job *job, const jslm_allocation *allocation)
{
    Grants grants = {.arena = arena, .host = host, .placement.node_count = 1};
    if (!allocation) {
        pretend(&grants, job);
        return grants.placement;
    }
    EACH (task, job->tasks)
        map_put(arena, &grants.slots, task->slot->label, NEW(arena, Slots));
    list_slots(&grants, allocation);
    fill_slots(&grants, job);
    return grants.placement;
}
