/* Requests that are valid, but probably take more or less than was meant. */
#include "compiler/check/checks.h"

void check_memory_unit(Checker *checker, const Resource *resource)
{
    bool may_stand_for_error = checker->job->damaged && resource->count.max == 1;
    if (resource_is(resource, ROLE_BIT(ROLE_MEMORY)) && !resource->unit && !may_stand_for_error)
        add_advice(report(checker->diagnostics, W_MEMORY_UNIT, resource->span,
                          "this memory has no unit, so it is read as GiB"),
                   "write the unit that you mean, as in `memory 4GiB`");
}

static bool is_in_implied_slot(const Resource *resource)
{
    const Resource *slot = resource_above(resource, ROLE_BIT(ROLE_SLOT));
    return slot && slot->implied && resource->sharing == SHARING_DEFAULT;
}

void check_whole_node(Checker *checker, const Resource *resource)
{
    if (!resource_is(resource, ROLE_BIT(ROLE_NODE)) || !is_in_implied_slot(resource) ||
        !resource->children.count)
        return;
    EACH (child, resource->children)
        if (!resource_is(*child, ROLE_BIT(ROLE_MEMORY)))
            return;
    add_advice(report(checker->diagnostics, W_WHOLE_NODE, resource->span,
                      "this takes each whole node for memory alone"),
               "add the cores that it needs, or mark the node `exclusive` if that is meant");
}

void check_whole_socket(Checker *checker, const Resource *resource)
{
    if (!resource_is(resource, ROLE_BIT(ROLE_SOCKET)) || !is_in_implied_slot(resource))
        return;
    const Resource *cores = resources_find(&resource->children, CPU_ROLES),
                   *node = resource_above(resource, ROLE_BIT(ROLE_NODE));
    if (cores && cores->count.max && !(node && node->sharing == SHARING_EXCLUSIVE))
        add_advice(report(checker->diagnostics, W_WHOLE_SOCKET, resource->span,
                          "this takes each whole socket for some of its cores"),
                   "mark the socket `shared` to take only those cores, or `exclusive` if it is meant");
}
