#include "compiler/ir/resource.h"

#include "compiler/base/json.h"
#include "jslmatch.h"

Type *type_new(Arena *arena, const char *name)
{
    static const char *const role_names[] = {
        [ROLE_NODE] = "node",       [ROLE_SOCKET] = "socket",
        [ROLE_CORE] = "core",       [ROLE_THREAD] = "hardware-thread",
        [ROLE_GPU] = "gpu",         [ROLE_MEMORY] = "memory",
        [ROLE_STORAGE] = "storage", [ROLE_SLOT] = "slot",
    };
    Type *type = NEW(arena, Type);
    type->name = name;
    for (size_t role = 0; role < LENGTH_OF(role_names); role++)
        if (same_text(role_names[role], name))
            type->role = (Role)role;
    return type;
}

Count count_exactly(int64_t number)
{
    return (Count){.kind = COUNT_EXACT, .min = number, .max = number, .step_operator = '+', .step = 1};
}

const char *count_range_fault(Count range)
{
    if (range.min < 1)
        return "a range starts at 1 or more";
    if (range.max && range.max < range.min)
        return "the range ends below its start";
    if (range.step < 1)
        return "a range's step is 1 or more";
    if (range.step_operator != '+' && range.step < 2)
        return "a step of `*` or `^` needs 2 or more to grow";
    if (range.step_operator == '^' && range.min < 2)
        return "a range with a `^` step starts at 2 or more";
    return NULL;
}

static void add_amount(Text *text, int64_t number, const char *unit)
{
    text_add_integer(text, number);
    text_add(text, unit ? unit : "");
}

void text_add_count(Text *text, Count count, const char *unit)
{
    if (count.kind == COUNT_LIST) {
        EACH (choice, *count.choices) {
            text_add(text, choice == count.choices->items ? "[" : ", ");
            add_amount(text, *choice, unit);
        }
        text_add_char(text, ']');
        return;
    }
    add_amount(text, count.min, unit);
    if (count.kind == COUNT_EXACT)
        return;
    text_add(text, "..");
    if (count.max)
        add_amount(text, count.max, unit);
    if (count.step_operator != '+') {
        text_printf(text, " by %c", count.step_operator);
        text_add_integer(text, count.step);
    } else if (count.step != 1) {
        text_add(text, " by ");
        add_amount(text, count.step, unit);
    }
}

bool resource_is(const Resource *resource, Roles roles)
{
    return !resource->edge && (ROLE_BIT(resource->type->role) & roles);
}

bool resource_is_slot(const Resource *resource)
{
    return resource_is(resource, ROLE_BIT(ROLE_SLOT));
}

static Resource *find(const Resources *resources, Roles roles, const char *type)
{
    EACH (item, *resources) {
        Resource *found = *item;
        if (found->edge)
            continue;
        if (resource_is(found, roles) || same_text(found->type->name, type) ||
            (found = find(&found->children, roles, type)))
            return found;
    }
    return NULL;
}

Resource *resources_find(const Resources *resources, Roles roles)
{
    return find(resources, roles, NULL);
}

Resource *resources_find_type(const Resources *resources, const char *type)
{
    return find(resources, 0, type);
}

Resource *resource_above(const Resource *resource, Roles roles)
{
    Resource *above = resource->parent;
    while (above && !resource_is(above, roles))
        above = above->parent;
    return above;
}

bool resource_contains(const Resource *outer, const Resource *inner)
{
    while (inner && inner != outer)
        inner = inner->parent;
    return inner != NULL;
}

bool resource_is_exclusive(const Resource *resource)
{
    if (resource->sharing != SHARING_DEFAULT)
        return resource->sharing == SHARING_EXCLUSIVE;
    while (resource && !resource->edge && !resource_is_slot(resource))
        resource = resource->parent;
    return resource && !resource->edge && resource->sharing != SHARING_SHARED;
}

Multiple resource_multiple(const Resource *resource, const Resource *outer)
{
    Multiple multiple = {.least = 1, .exact = true};
    for (; resource && resource != outer; resource = resource->parent) {
        multiple.exact &= resource->count.min == resource->count.max;
        if (__builtin_mul_overflow(multiple.least, resource->count.min, &multiple.least))
            return (Multiple){.least = INT64_MAX, .overflow = true};
    }
    return multiple;
}

void resource_attach(Arena *arena, Resources *roots, Resource *parent, Resource *child)
{
    Resources *siblings = parent ? &parent->children : roots;
    child->parent = parent;
    child->position = siblings->count;
    PUSH(arena, *siblings, child);
}

Resource *resource_next(const Resources *roots, const Resource *resource)
{
    const Resources *inside = resource ? &resource->children : roots;
    if (inside->count)
        return inside->items[0];
    for (; resource; resource = resource->parent) {
        const Resources *siblings = resource->parent ? &resource->parent->children : roots;
        if (resource->position + 1 < siblings->count)
            return siblings->items[resource->position + 1];
        if (siblings == roots)
            break;
    }
    return NULL;
}

static void add_id_test(Arena *arena, Tests *tests, Test test)
{
    json_owned_by(arena, test.value);
    PUSH(arena, *tests, test);
}

bool resource_all_tests(Arena *arena, const Resource *resource, Tests *tests)
{
    *tests = resource->tests;
    if (!resource->id)
        return true;
    Span span = resource->span;
    jslm_idset ids = {0};
    bool is_idset = jslm_idset_parse(resource->id, &ids, NULL) == JSLM_OK;
    bool is_run = is_idset && ids.range_count == 1, is_name = !is_idset && !strpbrk(resource->id, "[,");
    tests->items = arena_copy(arena, tests->items, tests->count * sizeof(Test));
    tests->capacity = tests->count;
    if (is_run && ids.ranges->first == ids.ranges->last) {
        add_id_test(arena, tests, (Test){"id", "==", json_integer(ids.ranges->first), span});
    } else if (is_run) {
        add_id_test(arena, tests, (Test){"id", ">=", json_integer(ids.ranges->first), span});
        add_id_test(arena, tests, (Test){"id", "<=", json_integer(ids.ranges->last), span});
    } else if (is_name) {
        add_id_test(arena, tests, (Test){"name", "==", json_string(resource->id), span});
    }
    jslm_idset_free(&ids);
    return is_run || is_name;
}
