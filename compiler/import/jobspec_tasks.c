/* A jobspec's tasks: RFC 14's, and the later forms in which a task has its own script or resources. */
#include "compiler/import/jobspec_parts.h"

static Strings read_command(JobReading *reading, const Field *list)
{
    Strings command = {0};
    if (expect_filled_list(reading->diagnostics, list))
        EACH_FIELD (word, list)
            PUSH(reading->arena, command, expect_text(reading->diagnostics, &word));
    return command;
}

/* With `quiet`, the resources had an error that may have cost them a label. */
static Resource *read_task_slot(JobReading *reading, const Field *field, bool quiet)
{
    const char *label = expect_text(reading->diagnostics, field);
    Resource *slot = label ? map_get(&reading->labels, label) : NULL;
    if (slot && resource_is_slot(slot))
        return slot;
    if (!label || quiet)
        return NULL;
    Diagnostic *error = field_error(reading->diagnostics, field, "is \"%s\", which labels no slot", label);
    Nearest nearest = {.word = label};
    EACH (entry, reading->labels.entries)
        if (error && resource_is_slot(entry->value))
            nearest_offer(&nearest, entry->key);
    if (nearest.best)
        add_advice(error, "did you mean \"%s\"?", nearest.best);
    return NULL;
}

static void read_per_resource(Diagnostics *diagnostics, const Field *object, const Resource *slot,
                              TaskCount *count)
{
    if (!expect_object(diagnostics, object))
        return;
    expect_keys(diagnostics, object, (const char *const[]){"type", "count", NULL});
    Field type = field_member(object, "type");
    Field number = field_member(object, "count");
    count->kind = TASKS_PER_RESOURCE;
    count->per_type = expect_text(diagnostics, &type);
    count->number = count->per_count = expect_positive(diagnostics, &number);
    if (slot && count->per_type && !resources_find_type(&slot->children, count->per_type))
        field_error(diagnostics, &type, "is \"%s\", but the task's slot holds none", count->per_type);
}

static TaskCount read_task_count(Diagnostics *diagnostics, const Field *object, const Resource *slot)
{
    TaskCount count = {.span = field_span(object)};
    if (!expect_object(diagnostics, object))
        return count;
    Field only = field_first(object);
    if (json_object_size(object->value) != 1) {
        field_error(diagnostics, object, "must have exactly one of `per_slot`, `per_resource` and `total`");
    } else if (same_text(only.key, "per_resource")) {
        read_per_resource(diagnostics, &only, slot, &count);
    } else if (same_text(only.key, "per_slot") || same_text(only.key, "total")) {
        count.kind = same_text(only.key, "total") ? TASKS_TOTAL : TASKS_PER_SLOT;
        count.number = expect_positive(diagnostics, &only);
    } else {
        expect_keys(diagnostics, object, (const char *const[]){"per_slot", "per_resource", "total", NULL});
    }
    return count;
}

static void read_task_attributes(JobReading *reading, const Field *object, Task *task)
{
    if (!object->value || !expect_object(reading->diagnostics, object))
        return;
    EACH_FIELD (member, object) {
        if (same_text(member.key, "environment")) {
            task->environment = read_environment(reading, &member);
            continue;
        }
        if (!task->attributes)
            task->attributes = json_owned_by(reading->arena, json_object());
        json_object_set(task->attributes, member.key, keep_value(reading, &member));
    }
}

static bool links_to(const Resource *slot, const char *subsystem, const Type *type)
{
    EACH (child, slot->children)
        if (same_text((*child)->edge, subsystem) && (*child)->type == type)
            return true;
    return false;
}

static void read_match(JobReading *reading, const Field *object, const char *subsystem, Resource *slot)
{
    if (!expect_object(reading->diagnostics, object))
        return;
    expect_keys(reading->diagnostics, object, (const char *const[]){"type", NULL});
    Field field = field_member(object, "type");
    const char *name = expect_text(reading->diagnostics, &field);
    if (name && !*name)
        field_error(reading->diagnostics, &field, "must not be empty");
    if (!name || !slot || links_to(slot, subsystem, type_named(reading, name)))
        return;
    Resource *edge = NEW(reading->arena, Resource);
    *edge = (Resource){.type = type_named(reading, name),
                       .count = count_exactly(1),
                       .edge = arena_strdup(reading->arena, subsystem),
                       .span = object->place->span};
    resource_attach(reading->arena, NULL, slot, edge);
}

/* `{io: {match: [{type: shm}]}}` is `via io shm` in the task's slot. */
static void read_subsystems(JobReading *reading, const Field *object, Resource *slot)
{
    EACH_FIELD (subsystem, object) {
        if (!expect_object(reading->diagnostics, &subsystem))
            continue;
        expect_keys(reading->diagnostics, &subsystem, (const char *const[]){"match", NULL});
        Field matches = field_member(&subsystem, "match");
        if (expect_filled_list(reading->diagnostics, &matches))
            EACH_FIELD (match, &matches)
                read_match(reading, &match, subsystem.key, slot);
    }
}

static void read_program(JobReading *reading, const Field *object, Task *task)
{
    Field command = field_member(object, "command");
    Field script = field_member(object, "script");
    if (command.value && script.value)
        field_error(reading->diagnostics, object, "must have a `command` or a `script`, not both");
    else if (script.value)
        embed_script(reading, &script, task);
    else
        task->command = read_command(reading, &command);
}

static bool counts_tasks(const Field *count)
{
    return json_object_get(count->value, "per_slot") || json_object_get(count->value, "per_resource") ||
           json_object_get(count->value, "total");
}

static bool has_own_list(const Field *task)
{
    return json_is_array(field_member(task, "resources").value);
}

static bool holds_label(const json_t *list, const char *label)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *entry = json_array_get(list, i), *written = json_object_get(entry, "label");
        if (same_text(json_string_value(written), label) ||
            holds_label(json_object_get(entry, "with"), label))
            return true;
    }
    return false;
}

/* Returns the slot that is made to hold the task's list, still unlabelled unless the task names it; or NULL
 * if the list has the task's slot in it and there is no number of slots to add. */
static Resource *read_own_list(JobReading *reading, const Field *task)
{
    Field list = field_member(task, "resources");
    Field count = field_member(task, "count");
    const char *label = optional_text(reading->diagnostics, task, "slot");
    bool counts_slots = count.value && !counts_tasks(&count);
    bool is_inside = label && holds_label(list.value, label);
    Resource *slot = NULL;
    if (counts_slots || !is_inside) {
        slot = NEW(reading->arena, Resource);
        slot->type = type_named(reading, "slot");
        slot->count = counts_slots ? read_count(reading->diagnostics, &count) : count_exactly(1);
        slot->span = field_span(&list);
        resource_attach(reading->arena, &reading->job->resources, NULL, slot);
    }
    if (label && !is_inside && map_get(&reading->labels, label))
        field_error(reading->diagnostics, task, "has its own resources, but \"%s\" labels others", label);
    else if (label && !is_inside)
        map_put(&reading->scratch, &reading->labels, slot->label = label, slot);
    read_resources(reading, &list, slot);
    return slot;
}

/* `own` is the slot made for its list, if it has one. */
static void read_task(JobReading *reading, const Field *object, Resource *own, bool resources_failed)
{
    static const char *const keys[] = {"command",    "slot",   "count",     "distribution",
                                       "attributes", "script", "resources", NULL};
    Diagnostics *diagnostics = reading->diagnostics;
    if (!expect_object(diagnostics, object))
        return;
    expect_keys(diagnostics, object, keys);
    Field slot = field_member(object, "slot");
    Field count = field_member(object, "count");
    Field distribution = field_member(object, "distribution");
    Field attributes = field_member(object, "attributes");
    Field resources = field_member(object, "resources");

    Task task = {.count = {.kind = TASKS_PER_SLOT, .number = 1}, .span = object->place->span};
    read_program(reading, object, &task);
    Resource *home =
        own && !json_is_string(slot.value) ? own : read_task_slot(reading, &slot, resources_failed);
    task.slot = home;
    if (!has_own_list(object) || counts_tasks(&count))
        task.count = read_task_count(diagnostics, &count, resources_failed ? NULL : home);
    if (resources.value && !has_own_list(object) && expect_object(diagnostics, &resources))
        read_subsystems(reading, &resources, home);
    if (distribution.value)
        task.distribution = (TextSetting){expect_text(diagnostics, &distribution), field_span(&distribution)};
    read_task_attributes(reading, &attributes, &task);
    if (task.slot)
        PUSH(reading->arena, reading->job->tasks, task);
}

bool has_later_form(const Field *tasks)
{
    EACH_FIELD (task, tasks)
        if (json_object_get(task.value, "script") || json_object_get(task.value, "resources"))
            return true;
    return false;
}

static void label_own_slots(JobReading *reading, const Resources *slots)
{
    unsigned number = 0;
    EACH (slot, *slots) {
        while (*slot && !(*slot)->label) {
            const char *label =
                ++number == 1 ? "default" : arena_printf(reading->arena, "default-%u", number);
            if (!map_get(&reading->labels, label))
                (*slot)->label = label;
        }
    }
}

/* Returns for each task the slot that was made for it, or NULL. */
static Resources read_all_resources(JobReading *reading, const Field *shared, const Field *tasks)
{
    Resources own = {0};
    bool has_lists = false;
    EACH_FIELD (task, tasks) {
        has_lists |= has_own_list(&task);
        if (has_own_list(&task) && shared->value)
            field_error(reading->diagnostics, &task,
                        "has a list of `resources`, and so has the jobspec; keep one");
        PUSH(&reading->scratch, own, has_own_list(&task) ? read_own_list(reading, &task) : NULL);
    }
    if (!has_lists)
        read_resources(reading, shared, NULL);
    label_own_slots(reading, &own);
    return own;
}

void read_tasks(JobReading *reading, const Field *document)
{
    Diagnostics *diagnostics = reading->diagnostics;
    Field resources = field_member(document, "resources");
    Field tasks = field_member(document, "tasks");
    size_t errors = diagnostics->errors;
    Resources own = read_all_resources(reading, &resources, &tasks);
    if (diagnostics->errors == errors)
        check_edges(reading);
    bool resources_failed = diagnostics->errors > errors;
    if (!expect_filled_list(diagnostics, &tasks))
        return;
    EACH_FIELD (task, &tasks)
        read_task(reading, &task, task.index < own.count ? own.items[task.index] : NULL, resources_failed);
}
