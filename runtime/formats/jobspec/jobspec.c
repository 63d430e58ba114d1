/* One jobspec: its outermost keys and its name. And the ways in: one text, or many jobspecs in a row. */
#include "runtime/formats/jobspec/reader.h"

enum { MAX_JSON_DEPTH = 2048 }; /* as Flux reads it */

static const char *script_name(Reader *reader, const Value *files)
{
    char name[NUMBERED_NAME_SIZE];
    const char *text = NULL;
    for (uint32_t number = 1; !text || value_member(files, text); number++) {
        text = jobspec_script_name(name, number);
        if (!reader_step(reader, files ? files->length * sizeof *files : 0))
            return NULL;
    }
    return reader_copy(reader, text, strlen(text));
}

/* As in Flux, a job with no name goes by its command's. */
static const char *read_name(Reader *reader, const Value *system, const Value *task)
{
    const Value *id = value_member(value_member(system, "jsl"), "id");
    const Value *name = value_member(value_member(system, "job"), "name");
    const Value *command = value_member(task, "command");
    if (value_is(id, TOKEN_STRING) && id->length)
        return value_string(reader, id);
    if (name)
        return value_string(reader, name);
    if (!command)
        return script_name(reader, value_member(system, "files"));
    const char *path = value_string(reader, command + 1), *program = path ? basename(path) : "";
    return *program ? program : "job";
}

static bool read_jobspec(Reader *reader)
{
    const Value *document = reader->values, *members[JOBSPEC_KEYS] = {0};
    if (!value_members(reader, document, jobspec_keys, members))
        return false;
    const Value *tasks = value_require(reader, document, members[KEY_TASKS], "tasks");
    /* The later forms were never given a version, and are written without what is empty. */
    bool is_loose = tasks_have_later_form(tasks);
    if (!is_loose) {
        value_require(reader, document, members[KEY_VERSION], "version");
        value_require(reader, document, members[KEY_ATTRIBUTES], "attributes");
    }
    reader->is_version_1 = value_positive(reader, members[KEY_VERSION]) == 1 && !is_loose;
    tasks_read(reader, tasks, members[KEY_RESOURCES]);
    attributes_read(reader, members[KEY_ATTRIBUTES]);
    if (!tasks || !is_sound(reader))
        return false;
    const Value *system = value_member(members[KEY_ATTRIBUTES], "system");
    if (reader->is_version_1 && !value_member(system, "duration"))
        return value_fail(reader, system ? system : members[KEY_ATTRIBUTES],
                          "has no `duration`, and version 1 needs it");
    if (!reader->root.first)
        return value_fail(reader, document, "must ask for some resource");
    jslm_job *job = &reader->jobspec.job;
    job->name = read_name(reader, system, tasks + 1);
    job->requests = node_requests(reader, &reader->root, &job->request_count);
    return is_sound(reader);
}

static bool read_text(Reader *reader, const char *text, size_t size, JsonVisitor *visit, void *context)
{
    reader_reset(reader);
    Input input = {.rest = size ? text : "", .rest_size = size};
    JsonLimits limits = {.depth = MAX_JSON_DEPTH, .length = JSLF_MAX_JOBSPEC_BYTES, .is_strict = true};
    return input_open(&input, &reader->error) &&
           json_stream_read_all(&input, limits, visit, context, &reader->error);
}

/* ---- One ---------------------------------------------------------------------------------------------- */

static bool add_to_one(void *context, const JsonToken *token)
{
    Reader *reader = context;
    if (reader->open != JSLM_NONE || !reader->value_count)
        return values_add(reader, token);
    return cluster_fail(&reader->error, CLUSTER_INVALID, token->position,
                        "there is more text after the jobspec");
}

jslm_status jslf_read_jobspec(jslf_reader *reader, const char *text, size_t size, jslf_jobspec **jobspec,
                              jslm_error *error)
{
    reader->error.status = CLUSTER_OK;
    if (size > JSLF_MAX_JOBSPEC_BYTES)
        cluster_fail(&reader->error, CLUSTER_TOO_LARGE, (jslm_position){1, 1},
                     "the jobspec is larger than the limit of %u MiB", JSLF_MAX_JOBSPEC_BYTES >> 20);
    else if (read_text(reader, text, size, add_to_one, reader) && !reader->value_count)
        cluster_fail(&reader->error, CLUSTER_INVALID, (jslm_position){1, 1}, "the file is empty");
    if (is_sound(reader) && read_jobspec(reader))
        *jobspec = &reader->jobspec;
    return cluster_error_export(&reader->error, error);
}

jslm_status jslf_plan_jobspec(jslf_reader *reader, const char *text, size_t size, jslm_buffer *out,
                              jslm_plan *plan, jslm_error *error)
{
    jslf_jobspec *jobspec;
    jslm_status status = jslf_read_jobspec(reader, text, size, &jobspec, error);
    return status == JSLM_OK ? jslm_plan_make(&reader->jobspec.job, out, plan, error) : status;
}

/* ---- Many --------------------------------------------------------------------------------------------- */

typedef struct {
    Reader *reader;
    JobspecVisitor *visit;
    void *context;
    bool in_list;
} Series;

/* Takes the tokens that are not well inside a jobspec. */
__attribute__((noinline)) static bool add_outermost(Series *series, const JsonToken *token)
{
    Reader *reader = series->reader;
    if (reader->open == JSLM_NONE && token->kind == (series->in_list ? TOKEN_END : TOKEN_ARRAY)) {
        series->in_list = !series->in_list;
        return true;
    }
    if (!values_add(reader, token))
        return false;
    if (reader->open != JSLM_NONE)
        return true;
    bool goes_on = read_jobspec(reader) && series->visit(series->context, &reader->jobspec);
    reader_reset(reader);
    return goes_on;
}

static bool add_to_series(void *context, const JsonToken *token)
{
    Reader *reader = ((Series *)context)->reader;
    if (reader->open == JSLM_NONE || (reader->open == 0 && token->kind == TOKEN_END))
        return add_outermost(context, token);
    return values_add(reader, token);
}

bool jobspec_read_each(jslf_reader *reader, const char *text, size_t size, JobspecVisitor *visit,
                       void *context)
{
    return read_text(reader, text, size, add_to_series, &(Series){reader, visit, context, false});
}
