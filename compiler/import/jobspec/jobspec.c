/* One jobspec: its outermost keys, and the name that it goes by. */
#include <string.h>

#include "compiler/import/jobspec/parts.h"
#include "compiler/import/print/names.h"

static const char LATER_VERSION[] = "with `version: 2`, jsl reads it";

/* Something else gets one error, not one for each of its keys. */
static bool is_meant_as_jobspec(const Field *document)
{
    const json_t *object = document->value;
    Span span = document->place->span;
    if (json_object_get(object, "graph") || json_object_get(object, "execution"))
        add_advice(report(document->diagnostics, E_FORMAT, span, "this describes a cluster, not a job"),
                   "a cluster goes after `jsl match --cluster`");
    else if (!json_object_get(object, "resources") && !json_object_get(object, "tasks"))
        add_note(report(document->diagnostics, E_FORMAT, span,
                        "this is no jobspec: it has neither `resources` nor `tasks`"),
                 "a jobspec has the keys version, resources, tasks and attributes");
    else
        return true;
    return false;
}

/* As in Flux, a job with no name goes by its command's. */
static const char *default_name(const Job *job)
{
    const Strings *command = job->tasks.count ? &job->tasks.items->command : NULL;
    const char *program = command && command->count && command->items[0] ? basename(command->items[0]) : "";
    return *program ? program : "job";
}

const json_t *system_member(const JobReading *reading, const char *section, const char *key)
{
    const json_t *system = json_object_get(json_object_get(reading->document->value, "attributes"), "system");
    return json_object_get(json_object_get(system, section), key);
}

/* In the arena; NULL if it is no string. */
static const char *system_text(const JobReading *reading, const char *section, const char *key)
{
    const char *text = json_string_value(system_member(reading, section, key));
    return text ? arena_strdup(reading->arena, text) : NULL;
}

/* What a batch's list says of the job besides its jobspec. */
static void read_entry(JobReading *reading, const Field *entry)
{
    Field service = field_member(entry, "service");
    Field ready = field_member(entry, "ready");
    const char *sweep = optional_text(entry, "sweep");
    if (service.value && expect_boolean(&service) && json_is_true(service.value))
        reading->job->service = field_span(&service);
    if (ready.value)
        reading->job->ready = read_text(&ready);
    if (sweep && !join_sweep(reading->reader, reading->job, sweep))
        field_error(entry, "is in the sweep \"%s\", so its name must be %s.NUMBER", sweep, sweep);
}

static void name_job(JobReading *reading, const Field *entry)
{
    Job *job = reading->job;
    const char *name = system_text(reading, "job", "name"), *id = system_text(reading, "jsl", "id");
    const char *listed = entry ? optional_text(entry, "name") : NULL;
    job->name.text = name ? name : default_name(job);
    job->writes_id = id && *id;
    job->given_id = listed ? listed : job->writes_id ? id : job->name.text;
    job->id = unused_name(reading->arena, &reading->reader->names, job->given_id, '-');
    if (entry)
        read_entry(reading, entry);
}

static void expect_whole_counts(const Field *resources)
{
    EACH_FIELD (entry, resources) {
        Field count = field_member(&entry, "count");
        Field children = field_member(&entry, "with");
        if (count.value && !json_is_integer(count.value))
            add_advice(field_error(&count, "must be a whole number in version 1"), "%s", LATER_VERSION);
        expect_whole_counts(&children);
    }
}

/* What Flux asks of version 1 beyond RFC 14. */
static void check_version_1(const Field *document)
{
    Field resources = field_member(document, "resources");
    Field tasks = field_member(document, "tasks");
    Field attributes = field_member(document, "attributes");
    Field system = field_member(&attributes, "system");
    Field duration = field_member(&system, "duration");
    expect_whole_counts(&resources);
    EACH_FIELD (task, &tasks) {
        Field count = field_member(&task, "count");
        if (json_object_get(count.value, "per_resource"))
            add_advice(field_error(&count, "must have `per_slot` or `total` in version 1"), "%s",
                       LATER_VERSION);
    }
    if (!duration.value)
        add_advice(field_error(&duration, "is missing, and version 1 needs it"),
                   "write the seconds, or 0 for no limit");
}

static void read_job(JobReading *reading, const Field *entry)
{
    const Field *document = reading->document;
    if (!expect_object(document) || !is_meant_as_jobspec(document)) {
        name_job(reading, NULL);
        return;
    }
    expect_keys(document, jobspec_keys);
    Field version = field_member(document, "version");
    Field tasks = field_member(document, "tasks");
    Field attributes = field_member(document, "attributes");
    /* The later forms were never given a version, and are written without what is empty. */
    bool is_loose = has_later_form(&tasks);
    if (version.value || !is_loose)
        reading->version = expect_positive(&version);
    read_tasks(reading, document);
    name_job(reading, entry);
    if (attributes.value || !is_loose)
        read_attributes(reading, &attributes);
    if (reading->version == 1 && !is_loose && reading->diagnostics->errors == reading->earlier_errors)
        check_version_1(document);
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

void import_document(JobspecReader *reader, json_t *value, const Place *place)
{
    Field document = {.value = value, .place = place, .diagnostics = reader->diagnostics};
    if (!json_is_array(value))
        add_job(reader, &document, NULL, NULL);
    else
        EACH_FIELD (member, &document)
            add_job(reader, &member, NULL, NULL);
}
