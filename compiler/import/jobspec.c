/* One jobspec: its outermost keys, and the name that it goes by. */
#include <string.h>

#include "compiler/import/jobspec_parts.h"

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

static const char *written_name(const Field *document)
{
    const json_t *system = json_object_get(json_object_get(document->value, "attributes"), "system");
    return json_string_value(json_object_get(json_object_get(system, "job"), "name"));
}

/* What a batch's list says of the job besides its jobspec. */
static void read_entry(JobReading *reading, const Field *entry)
{
    Diagnostics *diagnostics = reading->diagnostics;
    Field service = field_member(entry, "service");
    Field ready = field_member(entry, "ready");
    const char *sweep = optional_text(diagnostics, entry, "sweep");
    if (service.value && expect_boolean(diagnostics, &service) && json_is_true(service.value))
        reading->job->service = field_span(&service);
    if (ready.value)
        reading->job->ready = (TextSetting){expect_text(diagnostics, &ready), field_span(&ready)};
    if (sweep && !join_sweep(reading->reader, reading->job, sweep))
        field_error(diagnostics, entry, "is in the sweep \"%s\", so its name must be %s.NUMBER", sweep,
                    sweep);
}

static void name_job(JobReading *reading, const Field *entry)
{
    Job *job = reading->job;
    const char *written = written_name(reading->document);
    job->name.text = written ? arena_strdup(reading->arena, written) : default_name(job);
    const char *listed = entry ? optional_text(reading->diagnostics, entry, "name") : NULL;
    job->id = unique_id(reading->reader, listed ? listed : job->name.text);
    if (entry)
        read_entry(reading, entry);
}

static void read_job(JobReading *reading, const Field *entry)
{
    Diagnostics *diagnostics = reading->diagnostics;
    const Field *document = reading->document;
    if (!expect_object(diagnostics, document) || !is_meant_as_jobspec(diagnostics, document)) {
        name_job(reading, NULL);
        return;
    }
    expect_keys(diagnostics, document,
                (const char *const[]){"version", "resources", "tasks", "attributes", NULL});
    Field version = field_member(document, "version");
    Field tasks = field_member(document, "tasks");
    Field attributes = field_member(document, "attributes");
    /* The later forms were never given a version, and are written without what is empty. */
    bool is_loose = has_later_form(&tasks);
    if (version.value || !is_loose)
        reading->version = expect_positive(diagnostics, &version);
    read_tasks(reading, document);
    name_job(reading, entry);
    if (attributes.value || !is_loose)
        read_attributes(reading, &attributes);
}

void add_job(JobspecReader *reader, const Field *document, Job *batch, const Field *entry)
{
    Diagnostics *diagnostics = reader->diagnostics;
    Job *job = NEW(diagnostics->arena, Job);
    *job = (Job){.span = document->place->span, .position = reader->program.jobs.count, .batch = batch};
    JobReading reading = {.reader = reader,
                          .diagnostics = diagnostics,
                          .arena = diagnostics->arena,
                          .job = job,
                          .document = document,
                          .earlier_errors = diagnostics->errors};
    read_job(&reading, entry);
    arena_free(&reading.scratch);
    job->damaged = diagnostics->errors > reading.earlier_errors;
    PUSH(diagnostics->arena, reader->program.jobs, job);
}

void import_jobspec(JobspecReader *reader, const Field *document)
{
    add_job(reader, document, NULL, NULL);
}

void import_document(JobspecReader *reader, const Field *document)
{
    if (!json_is_array(document->value))
        import_jobspec(reader, document);
    else
        EACH_FIELD (member, document)
            import_jobspec(reader, &member);
}
