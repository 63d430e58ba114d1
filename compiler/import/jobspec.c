/* One jobspec: its outermost keys, its tasks, and the name that it goes by. */
#include <string.h>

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
static const Resource *read_task_slot(JobReading *reading, const Field *field, bool quiet)
{
    const char *label = expect_text(reading->diagnostics, field);
    const Resource *slot = label ? map_get(&reading->labels, label) : NULL;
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

static void read_task(JobReading *reading, const Field *object, bool resources_failed)
{
    Diagnostics *diagnostics = reading->diagnostics;
    if (!expect_object(diagnostics, object))
        return;
    expect_keys(diagnostics, object,
                (const char *const[]){"command", "slot", "count", "distribution", "attributes", NULL});
    Field command = field_member(object, "command");
    Field slot = field_member(object, "slot");
    Field count = field_member(object, "count");
    Field distribution = field_member(object, "distribution");
    Field attributes = field_member(object, "attributes");

    Task task = {.command = read_command(reading, &command), .span = object->place->span};
    task.slot = read_task_slot(reading, &slot, resources_failed);
    task.count = read_task_count(diagnostics, &count, resources_failed ? NULL : task.slot);
    if (distribution.value)
        task.distribution = (TextSetting){expect_text(diagnostics, &distribution), field_span(&distribution)};
    read_task_attributes(reading, &attributes, &task);
    if (task.slot)
        PUSH(reading->arena, reading->job->tasks, task);
}

/* Something else gets one error, not one for each of its keys. */
static bool is_meant_as_jobspec(Diagnostics *diagnostics, const Field *document)
{
    const json_t *object = document->value;
    Span span = document->place->span;
    if (json_object_get(object, "graph") || json_object_get(object, "execution"))
        add_advice(report(diagnostics, E_FORMAT, span, "this describes a cluster, not a job"),
                   "a cluster goes after `jsl match --cluster`");
    else if (!json_object_get(object, "resources") && !json_object_get(object, "tasks"))
        add_note(
            report(diagnostics, E_FORMAT, span, "this is no jobspec: it has neither `resources` nor `tasks`"),
            "a jobspec has the keys version, resources, tasks and attributes");
    else
        return true;
    return false;
}

static void read_job(JobReading *reading, const Field *document)
{
    Diagnostics *diagnostics = reading->diagnostics;
    if (!expect_object(diagnostics, document))
        return;
    if (!is_meant_as_jobspec(diagnostics, document))
        return;
    expect_keys(diagnostics, document,
                (const char *const[]){"version", "resources", "tasks", "attributes", NULL});
    Field version = field_member(document, "version");
    Field resources = field_member(document, "resources");
    Field tasks = field_member(document, "tasks");
    Field attributes = field_member(document, "attributes");

    expect_positive(diagnostics, &version);
    size_t errors = diagnostics->errors;
    read_resources(reading, &resources);
    bool resources_failed = diagnostics->errors > errors;
    if (expect_filled_list(diagnostics, &tasks))
        EACH_FIELD (task, &tasks)
            read_task(reading, &task, resources_failed);
    read_attributes(reading, &attributes);
}

/* As in Flux, a job with no name goes by its command's. */
static const char *default_name(const Job *job)
{
    const Strings *command = job->tasks.count ? &job->tasks.items->command : NULL;
    const char *program = command && command->count && command->items[0] ? command->items[0] : "";
    const char *slash = strrchr(program, '/');
    program = slash ? slash + 1 : program;
    return *program ? program : "job";
}

/* The name, then NAME-2, NAME-3, ... for later jobs that share it. */
static const char *unique_id(JobspecReader *reader, const char *name)
{
    Arena *arena = reader->diagnostics->arena;
    const char *id = name;
    size_t *repeats = map_get(&reader->names, name);
    while (repeats && map_get(&reader->names, id))
        id = arena_printf(arena, "%s-%zu", name, ++*repeats + 1);
    map_put(arena, &reader->names, id, NEW(arena, size_t));
    return id;
}

void import_jobspec(JobspecReader *reader, const Field *document)
{
    Diagnostics *diagnostics = reader->diagnostics;
    size_t errors = diagnostics->errors;
    Job *job = NEW(diagnostics->arena, Job);
    job->span = document->place->span;
    job->position = reader->program.jobs.count;

    JobReading reading = {
        .reader = reader, .diagnostics = diagnostics, .arena = diagnostics->arena, .job = job};
    read_job(&reading, document);
    arena_free(&reading.scratch);

    if (!job->name.text)
        job->name.text = default_name(job);
    job->id = unique_id(reader, job->name.text);
    job->damaged = diagnostics->errors > errors;
    PUSH(diagnostics->arena, reader->program.jobs, job);
}

void import_document(JobspecReader *reader, const Field *document)
{
    if (!json_is_array(document->value))
        import_jobspec(reader, document);
    else
        EACH_FIELD (member, document)
            import_jobspec(reader, &member);
}

Program *import_finish(JobspecReader *reader)
{
    return arena_copy(reader->diagnostics->arena, &reader->program, sizeof reader->program);
}
