#include "compiler/ir/implied.h"

static Resource *implied(Arena *arena, const Type *type, Span span)
{
    Resource *resource = NEW(arena, Resource);
    *resource = (Resource){.type = type, .count = count_exactly(1), .implied = true, .span = span};
    return resource;
}

/* `node 4 { core 8 }` is `node 4 { slot { core 8 } }`. */
static void put_slot_inside(Arena *arena, Resource *node, const Type *slot_type)
{
    Resource *slot = implied(arena, slot_type, node->span);
    slot->children = node->children;
    EACH (child, slot->children)
        (*child)->parent = slot;
    node->children = (Resources){0};
    resource_attach(arena, NULL, node, slot);
}

/* `node 4` is `slot 4 { node }`. */
static Resource *put_slot_around(Arena *arena, Resource *node, const Type *slot_type)
{
    Resource *slot = implied(arena, slot_type, node->span);
    slot->count = node->count;
    slot->parent = node->parent;
    slot->position = node->position;
    node->count = count_exactly(1);
    resource_attach(arena, NULL, slot, node);
    return slot;
}

static void slot_each_node(Arena *arena, Resources *resources, const Type *slot_type)
{
    EACH (item, *resources) {
        Resource *resource = *item;
        if (resource->edge)
            continue;
        if (!resource_is(resource, ROLE_BIT(ROLE_NODE)))
            slot_each_node(arena, &resource->children, slot_type);
        else if (resources_find(&resource->children, ROLE_BIT(ROLE_SOCKET) | CPU_ROLES))
            put_slot_inside(arena, resource, slot_type);
        else
            *item = put_slot_around(arena, resource, slot_type);
    }
}

/* One slot takes all but what is asked `per node`. */
static void slot_everything(Arena *arena, Job *job, const Type *slot_type, const Type *core)
{
    Resources written = job->resources;
    Resource *slot = implied(arena, slot_type, job->span);
    job->resources = (Resources){0};
    resource_attach(arena, &job->resources, NULL, slot);
    EACH (resource, written)
        resource_attach(arena, &job->resources, (*resource)->per_node ? NULL : slot, *resource);
    bool has_contents = false;
    EACH (child, slot->children)
        has_contents |= !(*child)->edge;
    if (has_contents)
        slot->span = slot->children.items[0]->span;
    else
        resource_attach(arena, NULL, slot, implied(arena, core, job->span));
}

static void own_compute_outside_slots(const Resources *resources)
{
    EACH (item, *resources) {
        Resource *resource = *item;
        if (resource->edge || resource_is_slot(resource))
            continue;
        if (resource_is(resource, CPU_ROLES | ROLE_BIT(ROLE_GPU)) && resource->sharing == SHARING_DEFAULT)
            resource->sharing = SHARING_EXCLUSIVE;
        own_compute_outside_slots(&resource->children);
    }
}

void imply_slots(Arena *arena, Job *job, const Type *slot, const Type *core)
{
    if (!resources_find(&job->resources, ROLE_BIT(ROLE_SLOT))) {
        if (resources_find(&job->resources, ROLE_BIT(ROLE_NODE)))
            slot_each_node(arena, &job->resources, slot);
        else
            slot_everything(arena, job, slot, core);
    }
    own_compute_outside_slots(&job->resources);
}
