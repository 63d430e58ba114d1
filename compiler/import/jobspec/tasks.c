/* A jobspec's tasks: RFC 14's, and the later forms in which a task has its own script or resources. */
#include "compiler/import/jobspec/parts.h"

static Strings read_command(JobReading *reading, const Field *list)
{
    Strings command = {0};
    if (expect_filled_list(list))
        EACH_FIELD (word, list)
            PUSH(reading->arena, command, expect_text(&word));
    return command;
}

/* The slot that has the only label of any, which alternatives may share; or NULL. */
static Resource *only_slot(const JobReading *reading)
{
    Resource *only = NULL;
    EACH_RESOURCE (slot, &reading->job->resources) {
        if (!resource_is_slot(slot))
            continue;
        if (only && !same_text(only->label, slot->label))
            return NULL;
        only = only ? only : slot;
    }
    return only;
}

/* With `quiet`, the resources had an error that may have cost them a label. */
static Resource *read_task_slot(JobReading *reading, const Field *field, bool quiet)
{
    const char *label = expect_text(field);
    Resource *slot = label ? map_get(&reading->labels, label) : NULL;
    if (slot && resource_is_slot(slot))
        return slot;
    if (!label || quiet)
        return NULL;
    /* Flux never looks at the label. */
    if ((slot = only_slot(reading))) {
        Diagnostic *warning = report(reading->diagnostics, W_SLOT_LABEL, field->place->span,
                                     "\"%s\" labels no slot, so the task runs in the only one", label);
        add_note_at(warning, slot->span, "that one is labelled \"%s\"", slot->label);
        add_advice(warning, "give the task and the slot the same label");
        return slot;
    }
    Diagnostic *error = field_error(field, "is \"%s\", which labels no slot", label);
    Nearest nearest = {.word = label};
    EACH (entry, reading->labels.entries)
        if (error && resource_is_slot(entry->value))
            nearest_offer(&nearest, entry->key);
    if (nearest.best)
        add_advice(error, "did you mean \"%s\"?", nearest.best);
    return NULL;
}

static void read_per_resource(const Field *object, const Resource *slot, TaskCount *count)
{
    if (!expect_keys(object, jobspec_per_resource_keys))
        return;
    Field type = field_member(object, "type");
    Field number = field_member(object, "count");
    count->kind = TASKS_PER_RESOURCE;
    count->per_type = expect_text(&type);
    count->number = count->per_count = expect_positive(&number);
    if (slot && count->per_type && !resources_find_type(&slot->children, count->per_type))
        field_error(&type, "is \"%s\", but the task's slot holds none", count->per_type);
}

static TaskCount read_task_count(const Field *object, const Resource *slot)
{
    TaskCount count = {.span = field_span(object)};
    if (!expect_object(object))
        return count;
    Field only = field_first(object);
    if (json_object_size(object->value) != 1) {
        field_error(object, "must have exactly one of `per_slot`, `per_resource` and `total`");
    } else if (same_text(only.key, "per_resource")) {
        read_per_resource(&only, slot, &count);
    } else if (same_text(only.key, "per_slot") || same_text(only.key, "total")) {
        count.kind = same_text(only.key, "total") ? TASKS_TOTAL : TASKS_PER_SLOT;
        count.number = expect_positive(&only);
    } else {
        expect_keys(object, jobspec_task_count_keys);
    }
    return count;
}

static void read_task_attributes(JobReading *reading, const Field *object, Task *task)
{
    if (!object->value || !expect_object(object))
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
    if (!expect_keys(object, (const char *const[]){"type", NULL}))
        return;
    Field field = field_member(object, "type");
    const char *name = expect_text(&field);
    if (name && !*name)
        field_error(&field, "must not be empty");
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
        if (!expect_keys(&subsystem, (const char *const[]){"match", NULL}))
            continue;
        Field matches = field_member(&subsystem, "match");
        if (expect_filled_list(&matches))
            EACH_FIELD (match, &matches)
                read_match(reading, &match, subsystem.key, slot);
    }
}

static void read_program(JobReading *reading, const Field *object, Task *task)
{
    Field command = field_member(object, "command");
    Field script = field_member(object, "script");
    if (command.value && script.value)
        field_error(object, "must have a `command` or a `script`, not both");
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
    const char *label = optional_text(task, "slot");
    bool counts_slots = count.value && !counts_tasks(&count);
    bool is_inside = label && holds_label(list.value, label);
    Resource *slot = NULL;
    if (counts_slots || !is_inside) {
        slot = NEW(reading->arena, Resource);
        slot->type = type_named(reading, "slot");
        slot->count = counts_slots ? read_count(&count) : count_exactly(1);
        slot->span = field_span(&list);
        resource_attach(reading->arena, &reading->job->resources, NULL, slot);
    }
    if (label && !is_inside && map_get(&reading->labels, label))
        field_error(task, "has its own resources, but \"%s\" labels others", label);
    else if (label && !is_inside)
        map_put(&reading->scratch, &reading->labels, slot->label = label, slot);
    read_resources(reading, &list, slot);
    return slot;
}

/* `own` is the slot made for its list, if it has one. */
static void read_task(JobReading *reading, const Field *object, Resource *own, bool resources_failed)
{
    if (!expect_keys(object, jobspec_task_keys))
        return;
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
        task.count = read_task_count(&count, resources_failed ? NULL : home);
    if (resources.value && !has_own_list(object) && expect_object(&resources))
        read_subsystems(reading, &resources, home);
    if (distribution.value)
        task.distribution = read_text(&distribution);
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

/* Returns for each task the slot that was made for it, or NULL. */
static Resources read_all_resources(JobReading *reading, const Field *shared, const Field *tasks)
{
    Resources own = {0};
    bool has_lists = false;
    EACH_FIELD (task, tasks) {
        has_lists |= has_own_list(&task);
        if (has_own_list(&task) && shared->value)
            field_error(&task, "has a list of `resources`, and so has the jobspec; keep one");
        PUSH(&reading->scratch, own, has_own_list(&task) ? read_own_list(reading, &task) : NULL);
    }
    if (!has_lists)
        read_resources(reading, shared, NULL);
    label_slots(reading);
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
    if (!expect_filled_list(&tasks))
        return;
    EACH_FIELD (task, &tasks)
        read_task(reading, &task, task.index < own.count ? own.items[task.index] : NULL, resources_failed);
}
