#include "compiler/ir/resource.h"

#include "compiler/base/json.h"
#include "runtime/formats/jobspec/rules.h"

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
    return jobspec_range_fault(range.min, range.max, range.step_operator, range.step);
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
    jslm_id_range run;
    JobspecIdKind kind = jobspec_id_kind(resource->id, &run);
    must_have_memory(kind != ID_NO_MEMORY);
    tests->items = arena_copy(arena, tests->items, tests->count * sizeof(Test));
    tests->capacity = tests->count;
    if (kind == ID_NUMBER) {
        add_id_test(arena, tests, (Test){"id", "==", json_integer(run.first), span});
    } else if (kind == ID_RUN) {
        add_id_test(arena, tests, (Test){"id", ">=", json_integer(run.first), span});
        add_id_test(arena, tests, (Test){"id", "<=", json_integer(run.last), span});
    } else if (kind == ID_NAME) {
        add_id_test(arena, tests, (Test){"name", "==", json_string(resource->id), span});
    }
    return kind != ID_OTHER;
}

void resource_spread_total(Resource *slot)
{
    slot->count = count_exactly((slot->total - 1) / resource_multiple(slot->parent, NULL).least + 1);
}
