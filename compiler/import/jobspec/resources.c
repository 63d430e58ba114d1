/* A jobspec's tree of resources. */
#include "compiler/base/limits.h"
#include "compiler/import/jobspec/parts.h"
#include "compiler/import/print/names.h"

static const char *type_name_of(const Field *entry)
{
    return json_string_value(json_object_get(entry->value, "type"));
}

static bool is_alternative(const Field *entry)
{
    return same_text(type_name_of(entry), "xor_slot");
}

const Type *type_named(JobReading *reading, const char *name)
{
    Type *type = map_get(&reading->reader->types, name);
    if (!type) {
        type = type_new(reading->arena, arena_strdup(reading->arena, name));
        map_put(reading->arena, &reading->reader->types, type->name, type);
    }
    return type;
}

static const Type *read_type(JobReading *reading, const Field *entry)
{
    Field field = field_member(entry, "type");
    const char *name = is_alternative(entry) ? "slot" : type_name_of(entry);
    if (!name)
        expect_text(&field);
    else if (!*name)
        field_error(&field, "must not be empty");
    return type_named(reading, name ? name : "");
}

static void read_test(JobReading *reading, const Field *object, Resource *resource)
{
    if (!expect_keys(object, jobspec_test_keys))
        return;
    Field key = field_member(object, "key");
    Field comparison = field_member(object, "op");
    Field value = field_member(object, "value");
    Test test = {.key = expect_text(&key), .span = object->place->span};
    test.comparison = expect_text(&comparison);
    if (test.comparison && !is_listed(jobspec_comparisons, test.comparison))
        field_error(&comparison, "must be one of == != < <= > >=");
    if (json_is_string(value.value) || json_is_number(value.value) || json_is_boolean(value.value))
        test.value = keep_value(reading, &value);
    else
        field_error(&value, "must be a string, a number or a boolean");
    PUSH(reading->arena, resource->tests, test);
}

static void read_label(JobReading *reading, const Field *entry, Resource *resource)
{
    Field field = field_member(entry, "label");
    if (!field.value && !resource_is_slot(resource))
        return;
    resource->label = expect_text(&field);
    if (!resource->label || resource->edge)
        return;
    const Resource *first = map_get(&reading->labels, resource->label);
    /* Fluxion lets alternatives share a label, so that one task serves whichever is chosen. */
    if (!first)
        map_put(&reading->scratch, &reading->labels, resource->label, resource);
    else if (!first->alternative || !resource->alternative || first->parent != resource->parent)
        add_note_at(field_error(&field, "repeats the label \"%s\"", resource->label), first->span,
                    "it is first used here");
}

static void read_per(const Field *entry, Resource *resource)
{
    Field per = field_member(entry, "per");
    if (!per.value)
        return;
    resource->per_node = true;
    if (!same_text(json_string_value(per.value), "node"))
        field_error(&per, "must be \"node\"");
    else if (resource->parent || resource->edge ||
             resource_is(resource, ROLE_BIT(ROLE_SLOT) | ROLE_BIT(ROLE_NODE)))
        field_error(&per, "belongs on an outermost resource that stands beside the slots");
}

static void read_details(JobReading *reading, const Field *entry, Resource *resource)
{
    Field count = field_member(entry, "count");
    Field exclusive = field_member(entry, "exclusive");
    Field tests = field_member(entry, "where");
    resource->count = count.value || !resource->edge ? read_count(&count) : count_exactly(1);
    if (resource_multiple(resource, NULL).overflow && !resource_multiple(resource->parent, NULL).overflow)
        field_error(&count, "overflows when the counts above it are multiplied in");
    resource->unit = optional_text(entry, "unit");
    resource->id = optional_text(entry, "id");
    if (exclusive.value && expect_boolean(&exclusive))
        resource->sharing = json_is_true(exclusive.value) ? SHARING_EXCLUSIVE : SHARING_SHARED;
    if (tests.value && expect_list(&tests))
        EACH_FIELD (test, &tests)
            read_test(reading, &test, resource);
    read_label(reading, entry, resource);
    read_per(entry, resource);
}

static bool is_zero_gpus(const Field *entry)
{
    const json_t *count = json_object_get(entry->value, "count");
    return same_text(type_name_of(entry), "gpu") && json_is_integer(count) &&
           json_integer_value(count) == 0 && !json_object_get(entry->value, "with");
}

static void read_edge(JobReading *reading, const Field *entry, Resource *resource)
{
    resource->edge = optional_text(entry, "edge");
    bool to_label = resource->edge && json_object_get(entry->value, "label");
    if (!to_label)
        resource->type = read_type(reading, entry);
    else if (json_object_get(entry->value, "type"))
        field_error(entry, "is an edge, which leads to a `label` or a `type` but not both");
    if (resource->edge && !resource->parent)
        field_error(entry, "is an edge, which belongs in the `with` of the resource it leaves");
}

static void read_entry(JobReading *reading, const Field *entry, Resource *parent, uint32_t alternative)
{
    if (!expect_keys(entry, jobspec_resource_keys))
        return;
    if (is_zero_gpus(entry)) {
        report(reading->diagnostics, W_ZERO_GPUS, entry->place->span, "a `gpu` of count 0 is left out");
        return;
    }
    Resource *resource = NEW(reading->arena, Resource);
    resource->span = entry->place->span;
    resource->alternative = alternative;
    resource_attach(reading->arena, &reading->job->resources, parent, resource);
    read_edge(reading, entry, resource);
    read_details(reading, entry, resource);
    Field children = field_member(entry, "with");
    if (children.value || resource_is_slot(resource))
        read_resources(reading, &children, resource);
}

/* All the `xor_slot`s of a list are one group, which the IR keeps side by side. */
static void read_alternatives(JobReading *reading, Field first, Resource *parent)
{
    uint32_t number = 0;
    for (Field entry = first; entry.value; entry = field_next(&entry))
        if (is_alternative(&entry))
            read_entry(reading, &entry, parent, ++number);
}

void read_resources(JobReading *reading, const Field *list, Resource *parent)
{
    if (!expect_filled_list(list))
        return;
    int depth = 1;
    for (const Resource *outer = parent; outer; outer = outer->parent)
        depth++;
    if (depth > MAX_NESTING) {
        report(reading->diagnostics, E_LIMIT, list->place->span, "resources nest deeper than the limit of %d",
               MAX_NESTING);
        return;
    }
    size_t errors = reading->diagnostics->errors;
    bool alternatives_read = false;
    EACH_FIELD (entry, list) {
        if (!is_alternative(&entry))
            read_entry(reading, &entry, parent, 0);
        else if (!alternatives_read)
            read_alternatives(reading, entry, parent);
        alternatives_read |= is_alternative(&entry);
    }
    if (parent && resource_is_slot(parent) && !parent->children.count &&
        reading->diagnostics->errors == errors)
        field_error(list, "leaves the slot with nothing in it");
}

void check_edges(JobReading *reading)
{
    EACH_RESOURCE (resource, &reading->job->resources)
        if (resource->edge && resource->label && !map_get(&reading->labels, resource->label))
            report(reading->diagnostics, E_JOBSPEC, resource->span,
                   "this edge leads to \"%s\", which labels no resource", resource->label);
}

void label_slots(JobReading *reading)
{
    uint32_t number = 0;
    EACH_RESOURCE (slot, &reading->job->resources)
        while (resource_is_slot(slot) && !slot->label) {
            const char *label = default_label(reading->arena, ++number);
            slot->label = map_get(&reading->labels, label) ? NULL : label;
        }
}
