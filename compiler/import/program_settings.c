/* A job's settings. Whatever has no statement of its own is kept whole as an `attr`. */
#include <stdlib.h>

#include "compiler/base/json.h"
#include "compiler/base/timestamp.h"
#include "compiler/emit/jobspec.h"
#include "compiler/import/names.h"
#include "compiler/import/program_parts.h"

/* Objects are spread over dotted keys this deep; what lies deeper stays JSON. */
enum { DEEPEST_KEY = 6 };

static void print_text(Printer *printer, const char *setting, const char *value)
{
    if (!value || !*value)
        return;
    text_printf(&printer->text, "%s ", setting);
    text_add_quoted(&printer->text, value);
    text_add(&printer->text, "\n");
}

static void print_time(Printer *printer, const char *start, double seconds)
{
    text_add(&printer->text, start);
    text_add_duration(&printer->text, seconds);
    text_add(&printer->text, "\n");
}

/* `key` holds the statement so far, such as `attr user`. */
static void print_member(Printer *printer, Text *key, json_t *value, uint32_t depth)
{
    if (!json_object_size(value) || depth >= DEEPEST_KEY) {
        text_printf(&printer->text, "%s = ", key->data);
        text_add_datum(&printer->text, value);
        text_add(&printer->text, "\n");
        return;
    }
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at)) {
        size_t length = key->length;
        text_add_char(key, '.');
        text_add_key(key, json_object_iter_key(at));
        print_member(printer, key, json_object_iter_value(at), depth + 1);
        text_truncate(key, length);
    }
}

static void print_attribute(Printer *printer, const char *word, const Attribute *attribute)
{
    Text key = {0};
    text_add(&key, word);
    EACH (part, attribute->path) {
        text_add_char(&key, part == attribute->path.items ? ' ' : '.');
        text_add_key(&key, *part);
    }
    print_member(printer, &key, attribute->value, attribute->path.count);
    text_free(&key);
}

/* Prints `system.SECTION`, or its member `name`, just as a jobspec of the job would have it. */
static void print_as_emitted(Printer *printer, const Job *job, const char *section, const char *name)
{
    json_t *attributes = jobspec_attributes(&(Emitter){.scratch = printer->arena}, job, NULL);
    json_t *value = json_object_get(json_object_get(attributes, "system"), section);
    text_printf(&printer->text, "attr system.%s%s", section, name ? "." : "");
    if (name)
        text_add_key(&printer->text, name);
    text_add(&printer->text, " = ");
    text_add_datum(&printer->text, name ? json_object_get(value, name) : value);
    text_add(&printer->text, "\n");
    json_decref(attributes);
}

/* ---- Dependencies ---- */

static const char *after_words(const char *scheme)
{
    static const char *const schemes[][2] = {{"afterok", "after"},
                                             {"afterany", "after any"},
                                             {"afternotok", "after failed"},
                                             {"after", "after started"},
                                             {"ready", "after ready"}};
    for (size_t i = 0; i < LENGTH_OF(schemes); i++)
        if (same_text(schemes[i][0], scheme))
            return schemes[i][1];
    return NULL;
}

/* As RFC 26's URI, less the keys that have their usual values; NULL if it would not read back. */
static const char *dependency_uri(Arena *arena, const Dependency *dependency)
{
    Text uri = {0};
    bool sound = *dependency->scheme && *dependency->value && !strchr(dependency->scheme, ':') &&
                 !strpbrk(dependency->value, "?");
    text_printf(&uri, "%s:%s", dependency->scheme, dependency->value);
    size_t bare = uri.length;
    for (void *at = json_object_iter(dependency->keys); at;
         at = json_object_iter_next(dependency->keys, at)) {
        const char *key = json_object_iter_key(at), *value = json_string_value(json_object_iter_value(at));
        sound &= value && *key && !strpbrk(key, "=&;") && !strpbrk(value, "&;");
        if (sound && !same_text(value, same_text(key, "type")    ? "in"
                                       : same_text(key, "scope") ? "user"
                                                                 : NULL))
            text_printf(&uri, "%c%s=%s", uri.length == bare ? '?' : '&', key, value);
    }
    const char *text = text_finish(&uri, arena);
    return sound ? text : NULL;
}

static bool print_begin_time(Printer *printer, const char *value)
{
    static const int64_t year_10000 = 253402300800;
    int64_t seconds = strtoll(value, NULL, 10);
    if (seconds < 0 || seconds >= year_10000 ||
        !same_text(value, arena_printf(printer->arena, "%jd", (intmax_t)seconds)))
        return false;
    text_add(&printer->text, "not-before \"");
    text_add_timestamp(&printer->text, seconds);
    text_add(&printer->text, "\"\n");
    return true;
}

static void print_dependency(Printer *printer, const Dependency *dependency)
{
    const char *uri = dependency_uri(printer->arena, dependency), *words = after_words(dependency->scheme);
    bool has_keys = uri && strchr(uri + strlen(dependency->scheme), '?');
    if (dependency->job && words)
        text_printf(&printer->text, "%s %s\n", words, dependency->job->id);
    else if (words && !has_keys && !same_text(dependency->scheme, "ready"))
        print_text(printer, words, dependency->value);
    else if (has_keys || !same_text(dependency->scheme, "begin-time") ||
             !print_begin_time(printer, dependency->value))
        print_text(printer, "dependency", uri);
}

static void print_dependencies(Printer *printer, const Job *job)
{
    EACH (dependency, job->dependencies) {
        if (!dependency->job && !dependency_uri(printer->arena, dependency)) {
            print_as_emitted(printer, job, "dependencies", NULL);
            return;
        }
    }
    EACH (dependency, job->dependencies)
        print_dependency(printer, dependency);
}

/* ---- The rest ---- */

void print_settings(Printer *printer, const Job *job)
{
    print_text(printer, "name", job->name.text);
    print_dependencies(printer, job);
    print_text(printer, "within", job->within.text);
    text_add(&printer->text, span_source(job->service) ? "service\n" : "");
    print_text(printer, "ready", job->ready.text);
    if (job->duration.seconds > 0)
        print_time(printer, "duration ", job->duration.seconds);
    if (span_source(job->preemptible_after.span))
        print_time(printer, "preemptible-after ", job->preemptible_after.seconds);
    if (job->signal.name)
        print_time(printer, arena_printf(printer->arena, "signal \"%s\", ", job->signal.name),
                   job->signal.before.seconds);
    print_text(printer, "queue", job->queue.text);
    print_text(printer, "bank", job->bank.text);
    print_text(printer, "project", job->project.text);
    EACH (requirement, job->requirements)
        print_text(printer, "require", constraint_query(printer->arena, requirement->constraint));
    print_text(printer, "container", job->container.text);
    print_text(printer, "cwd", job->cwd.text);
    print_text(printer, "stdin", job->input.text);
    print_text(printer, "stdout", job->output.text);
    print_text(printer, "stderr", job->error.text);
    text_add(&printer->text, span_source(job->clean_environment) ? "inherit-env false\n" : "");
}

void print_environment(Printer *printer, const Environment *environment)
{
    Text *text = &printer->text;
    EACH (variable, *environment) {
        bool is_bare = variable->value || is_plain_name(variable->name);
        text_add(text, variable->value ? "env " : "unset ");
        (is_bare ? text_add_key : text_add_quoted)(text, variable->name);
        if (variable->value) {
            text_add(text, " = ");
            text_add_quoted(text, variable->value);
        }
        text_add(text, "\n");
    }
}

static bool is_text(const EmbeddedFile *file)
{
    return utf8_valid_prefix(file->data, file->size) == file->size;
}

Map files_by_name(Arena *arena, const Job *job)
{
    Map files = {0};
    EACH (file, job->files)
        map_put(arena, &files, file->name, file);
    return files;
}

const char *script_text(const Job *job, const Map *files, const Task *task)
{
    const EmbeddedFile *file = task->script ? map_get(files, task->script) : NULL;
    if (!file || !file->size || !is_text(file))
        return NULL;
    bool is_exact = task->command.count == 1 && starts_with(file->data, "#!") && !strstr(file->data, "\r\n");
    return is_exact || job->kind == JOB_BATCH ? file->data : NULL;
}

static void print_file(Printer *printer, const Job *job, const EmbeddedFile *file)
{
    Text *text = &printer->text;
    if (file->executable || !is_text(file)) {
        EmbeddedFile only = *file;
        print_as_emitted(printer, &(Job){.id = job->id, .files = {&only, 1, 1}}, "files", file->name);
        return;
    }
    const char *data = file->size ? arena_strndup(printer->arena, file->data, file->size) : "";
    text_add(text, "file ");
    text_add_quoted(text, file->name);
    text_add(text, fits_document(data) ? " " : " = ");
    if (fits_document(data)) {
        text_add_document(text, data);
    } else {
        text_add_quoted(text, data);
        text_add(text, "\n");
    }
}

static void print_files(Printer *printer, const Job *job)
{
    Map first_tasks = {0};
    EACH (task, job->tasks)
        if (task->script && !map_get(&first_tasks, task->script))
            map_put(printer->arena, &first_tasks, task->script, task);
    EACH (file, job->files) {
        const Task *task = map_get(&first_tasks, file->name);
        if (!task || !script_text(job, &printer->files, task))
            print_file(printer, job, file);
    }
}

void print_attachments(Printer *printer, const Job *job)
{
    EACH (option, job->options)
        print_text(printer, arena_printf(printer->arena, "option %s", option->target), option->text);
    if (job->limit.jobs)
        text_printf(&printer->text, "attr system.jsl.limit = %jd\n", (intmax_t)job->limit.jobs);
    EACH (attribute, job->attributes)
        print_attribute(printer, "attr", attribute);
    EACH (attribute, job->config)
        print_attribute(printer, "config", attribute);
    print_files(printer, job);
}
