/*
 * Decides where a slot may lie. One of things found inside hosts lies on one host, and prefers one socket.
 * One that mixes kinds above that lies under a lowest vertex that holds them all. Any other may spread.
 */
#include "runtime/match/bind/binding.h"

/* Of the resources directly in a slot, or in the slots in it. */
typedef struct {
    uint32_t a_type;
    bool mixed, several, any_outside_hosts, any_in_socket, has_choice;
} Contents;

static void survey(const jslm_binding *binding, const uint64_t *counts, uint32_t slot, Contents *contents)
{
    const jslm_cluster *cluster = binding->cluster;
    const Request *requests = binding->requests;
    uint64_t in_socket = cluster->socket_type == JSLM_NONE ? 0 : cluster->types[cluster->socket_type].holds;
    for (uint32_t i = first_wanted_child(requests, counts, slot); i != JSLM_NONE;
         i = next_wanted_sibling(requests, counts, i)) {
        const Request *child = &requests[i];
        contents->several |= child->max > 1 || child->pool;
        contents->has_choice |= child->kind == JSLM_CHOICE;
        if (child->kind != JSLM_RESOURCE) {
            survey(binding, counts, i, contents);
        } else if (child->type != JSLM_NONE) {
            contents->several |= contents->a_type != JSLM_NONE;
            contents->mixed |= contents->a_type != JSLM_NONE && contents->a_type != child->type;
            contents->any_outside_hosts |= !cluster->types[child->type].inside_hosts;
            contents->any_in_socket |= (in_socket & type_bit(child->type)) != 0;
            contents->a_type = child->type;
        }
    }
}

static bool holds_every_type(const jslm_binding *binding, const uint64_t *counts, uint32_t slot,
                             const Shape *shape)
{
    const Request *requests = binding->requests;
    for (uint32_t i = first_wanted_child(requests, counts, slot); i != JSLM_NONE;
         i = next_wanted_sibling(requests, counts, i)) {
        bool held = requests[i].kind == JSLM_RESOURCE
                        ? find_tally(binding->cluster, shape, requests[i].type) != NULL
                        : holds_every_type(binding, counts, i, shape);
        if (!held)
            return false;
    }
    return true;
}

bool jslm_is_lowest(const jslm_binding *binding, const uint64_t *counts, uint32_t slot, const Shape *shape)
{
    const Vertex *vertices = binding->cluster->vertices;
    if (!holds_every_type(binding, counts, slot, shape))
        return false;
    for (uint32_t child = shape->example + 1; child < vertices[shape->example].end;
         child = vertices[child].end)
        if (holds_every_type(binding, counts, slot, shape_of(binding->cluster, child)))
            return false;
    return true;
}

static bool find_anchor_shapes(jslm_binding *binding, uint32_t slot)
{
    const jslm_cluster *cluster = binding->cluster;
    uint64_t *anchors = new_array(words_for(cluster->shape_count), sizeof *anchors);
    for (uint32_t i = 0; anchors && i < cluster->shape_count; i++)
        if (jslm_is_lowest(binding, binding->least, slot, &cluster->shapes[i]))
            set_bit(anchors, i);
    binding->requests[slot].anchor_shapes = anchors;
    return anchors != NULL;
}

/* The type of the nearest resource that a request stands in, or NULL. */
static const Type *enclosing_type(const jslm_binding *binding, uint32_t request)
{
    while (request != JSLM_NONE && binding->requests[request].type == JSLM_NONE)
        request = binding->requests[request].parent;
    return request == JSLM_NONE ? NULL : &binding->cluster->types[binding->requests[request].type];
}

static Anchoring anchoring_for(const Contents *contents, const Type *around)
{
    if (!contents->any_outside_hosts && (!around || around->meets_hosts || around->supplies))
        return ANCHOR_HOST;
    return contents->mixed ? ANCHOR_LOWEST : ANCHOR_PARENT;
}

Anchoring jslm_anchoring(const jslm_binding *binding, const uint64_t *counts, uint32_t slot)
{
    Contents contents = {.a_type = JSLM_NONE};
    survey(binding, counts, slot, &contents);
    return anchoring_for(&contents, enclosing_type(binding, slot));
}

bool jslm_bind_slot(jslm_binding *binding, uint32_t slot)
{
    Request *request = &binding->requests[slot];
    const Type *around = enclosing_type(binding, slot);
    Contents contents = {.a_type = JSLM_NONE};
    survey(binding, binding->least, slot, &contents);
    request->anchoring = contents.has_choice ? ANCHOR_VARIES : anchoring_for(&contents, around);
    request->prefers_socket = request->anchoring == ANCHOR_HOST && contents.any_in_socket &&
                              contents.several &&
                              (!around || (around->holds & type_bit(binding->cluster->socket_type)));
    return request->anchoring != ANCHOR_LOWEST || find_anchor_shapes(binding, slot);
}
