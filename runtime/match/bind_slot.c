/*
 * Decides where a slot may lie. One of things found inside hosts lies on one host, and prefers one socket.
 * One that mixes kinds above that lies under a lowest vertex that holds them all. Any other may spread.
 */
#include "runtime/match/binding.h"

/* Of the resources directly in a slot, or in the slots in it. */
typedef struct {
    uint32_t a_type;
    bool mixed; /* among those that are there whichever alternatives are chosen */
    bool all_inside_hosts, any_in_socket, several;
    unsigned count;
} Contents;

static void survey(const jslm_binding *binding, uint32_t slot, bool certain, Contents *contents)
{
    const jslm_cluster *cluster = binding->cluster;
    const Request *requests = binding->requests;
    uint64_t in_socket = cluster->socket_type == JSLM_NONE ? 0 : cluster->types[cluster->socket_type].holds;
    for (uint32_t i = requests[slot].first_child; i != JSLM_NONE; i = requests[i].next_sibling) {
        const Request *child = &requests[i];
        contents->several |= child->max > 1 || child->pool;
        if (child->kind != JSLM_RESOURCE) {
            survey(binding, i, certain && child->kind == JSLM_SLOT, contents);
        } else if (child->type != JSLM_NONE) {
            contents->several |= ++contents->count > 1;
            contents->all_inside_hosts &= cluster->types[child->type].inside_hosts;
            contents->any_in_socket |= (in_socket & type_bit(child->type)) != 0;
            contents->mixed |= certain && contents->a_type != JSLM_NONE && contents->a_type != child->type;
            contents->a_type = certain ? child->type : contents->a_type;
        }
    }
}

static bool holds_every_type(const jslm_binding *binding, const Shape *shape, uint32_t slot)
{
    const Request *requests = binding->requests;
    for (uint32_t i = requests[slot].first_child; i != JSLM_NONE; i = requests[i].next_sibling) {
        if (requests[i].kind == JSLM_SLOT && !holds_every_type(binding, shape, i))
            return false;
        if (requests[i].kind == JSLM_RESOURCE && !find_tally(binding->cluster, shape, requests[i].type))
            return false;
    }
    return true;
}

static bool is_lowest(const jslm_binding *binding, const Shape *shape, uint32_t slot)
{
    const Vertex *vertices = binding->cluster->vertices;
    if (!holds_every_type(binding, shape, slot))
        return false;
    for (uint32_t child = shape->example + 1; child < vertices[shape->example].end;
         child = vertices[child].end)
        if (holds_every_type(binding, shape_of(binding->cluster, child), slot))
            return false;
    return true;
}

static bool find_anchor_shapes(jslm_binding *binding, uint32_t slot)
{
    const jslm_cluster *cluster = binding->cluster;
    uint64_t *anchors = binding->requests[slot].anchor_shapes =
        new_array(words_for(cluster->shape_count), sizeof *anchors);
    for (uint32_t i = 0; anchors && i < cluster->shape_count; i++)
        if (is_lowest(binding, &cluster->shapes[i], slot))
            set_bit(anchors, i);
    return anchors != NULL;
}

/* The type of the nearest resource that a request stands in, or NULL. */
static const Type *enclosing_type(const jslm_binding *binding, uint32_t request)
{
    while (request != JSLM_NONE && binding->requests[request].type == JSLM_NONE)
        request = binding->requests[request].parent;
    return request == JSLM_NONE ? NULL : &binding->cluster->types[binding->requests[request].type];
}

bool jslm_bind_slot(jslm_binding *binding, uint32_t slot)
{
    Request *request = &binding->requests[slot];
    const Type *around = enclosing_type(binding, slot);
    Contents contents = {.a_type = JSLM_NONE, .all_inside_hosts = true};
    survey(binding, slot, true, &contents);
    if (contents.all_inside_hosts && (!around || around->meets_hosts)) {
        request->anchoring = ANCHOR_HOST;
        request->prefers_socket = contents.any_in_socket && contents.several &&
                                  (!around || (around->holds & type_bit(binding->cluster->socket_type)));
        return true;
    }
    request->anchoring = contents.mixed ? ANCHOR_LOWEST : ANCHOR_PARENT;
    return !contents.mixed || find_anchor_shapes(binding, slot);
}
