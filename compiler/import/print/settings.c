/* A job's settings. Whatever has no statement of its own is kept whole as an `attr`. */
#include <stdlib.h>

#include "compiler/base/timestamp.h"
#include "compiler/import/print/names.h"
#include "compiler/import/print/parts.h"
#include "compiler/target/jobspec/jobspec.h"

/* Objects are spread over dotted keys this deep; what lies deeper stays JSON. */
enum { DEEPEST_KEY = 6 };

static void print_text(Printer *printer, const char *setting, const char *value)
{
    if (value && *value)
        text_printf(&printer->text, "%s %s\n", setting, spell_string(printer->arena, value));
}

/* `key` is the statement so far, such as `attr user`. */
static void print_member(Printer *printer, const char *key, json_t *value, uint32_t depth)
{
    Arena *arena = printer->arena;
    if (!json_object_size(value) || depth >= DEEPEST_KEY) {
        text_printf(&printer->text, "%s = %s\n", key, spell_datum(arena, value));
        return;
    }
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
        print_member(printer, arena_printf(arena, "%s.%s", key, spell_key(arena, json_object_iter_key(at))),
                     json_object_iter_value(at), depth + 1);
}

static void print_attribute(Printer *printer, const char *word, const Attribute *attribute)
{
    Text key = {0};
    text_add(&key, word);
    EACH (part, attribute->path)
        text_printf(&key, "%c%s", part == attribute->path.items ? ' ' : '.',
                    spell_key(printer->arena, *part));
    print_member(printer, text_finish(&key, printer->arena), attribute->value, attribute->path.count);
}

/* Prints `system.SECTION`, or its member `name`, just as a jobspec of the job would have it. */
static void print_as_emitted(Printer *printer, const Job *job, const char *section, const char *name)
{
    json_t *attributes = jobspec_attributes(&(Emitter){.scratch = printer->arena}, job, NULL);
    json_t *value = json_object_get(json_object_get(attributes, "system"), section);
    text_printf(&printer->text, "attr system.%s%s%s = %s\n", section, name ? "." : "",
                name ? spell_key(printer->arena, name) : "",
                spell_datum(printer->arena, name ? json_object_get(value, name) : value));
    json_decref(attributes);
}

/* ---- Dependencies ---- */

/* As RFC 26's URI; NULL if it would not read back. */
static const char *dependency_uri(Arena *arena, const Dependency *dependency)
{
    Text uri = {0};
    const char *scheme = dependency_scheme(dependency);
    bool sound = *scheme && *dependency->value && !strchr(scheme, ':') && !strpbrk(dependency->value, "?");
    text_printf(&uri, "%s:%s", scheme, dependency->value);
    size_t bare = uri.length;
    for (void *at = json_object_iter(dependency->keys); at;
         at = json_object_iter_next(dependency->keys, at)) {
        const char *key = json_object_iter_key(at), *value = json_string_value(json_object_iter_value(at));
        sound &= value && *key && !strpbrk(key, "=&;") && !strpbrk(value, "&;");
        if (sound)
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
    DependencyKind kind = dependency->kind;
    const char *condition = dependency_rules[kind].condition;
    const char *words = condition ? arena_printf(printer->arena, "after %s", condition) : "after";
    bool has_keys = json_object_size(dependency->keys) > 0;
    const Job *member = dependency->jobs.count == 1 ? dependency->jobs.items[0] : NULL;
    if (member && member->sweep)
        text_printf(&printer->text, "%s %s(%jd)\n", words, member->sweep->name,
                    (intmax_t)member_number(member));
    else if (dependency->jobs.count)
        text_printf(&printer->text, "%s %s\n", words, dependency->value);
    else if (kind >= AFTER_OK && !has_keys)
        print_text(printer, words, dependency->value);
    else if (has_keys || kind != NOT_BEFORE || !print_begin_time(printer, dependency->value))
        print_text(printer, "dependency", dependency_uri(printer->arena, dependency));
}

static void print_dependencies(Printer *printer, const Job *job)
{
    EACH (dependency, job->dependencies) {
        if (!dependency->jobs.count && !dependency_uri(printer->arena, dependency)) {
            print_as_emitted(printer, job, "dependencies", NULL);
            return;
        }
    }
    EACH (dependency, job->dependencies)
        print_dependency(printer, dependency);
}

/* ---- The rest ---- */

static void print_software(Printer *printer, const Job *job)
{
    const Strings *words = &job->container_command.words;
    print_text(printer, "container", job->container.text);
    EACH (word, *words)
        text_printf(&printer->text, "%s%s", word == words->items ? "container-command [" : ", ",
                    spell_string(printer->arena, *word));
    text_add(&printer->text, words->count ? "]\n" : "");
    EACH (setup, job->setups)
        text_printf(
            &printer->text, "setup %s\n",
            (fits_document(setup->text) ? spell_document : spell_string)(printer->arena, setup->text));
}

void print_settings(Printer *printer, const Job *job)
{
    print_text(printer, "name", job->name.text);
    print_dependencies(printer, job);
    if (job->limit.jobs && job->sweep)
        text_printf(&printer->text, "limit %jd\n", (intmax_t)job->limit.jobs);
    print_text(printer, "within", job->within.text);
    text_add(&printer->text, span_source(job->service) ? "service\n" : "");
    print_text(printer, "ready", job->ready.text);
    if (job->duration.seconds > 0)
        text_printf(&printer->text, "duration %s\n", spell_duration(printer->arena, job->duration.seconds));
    if (span_source(job->preemptible_after.span))
        text_printf(&printer->text, "preemptible-after %s\n",
                    spell_duration(printer->arena, job->preemptible_after.seconds));
    if (job->signal.name)
        text_printf(&printer->text, "signal \"%s\", %s\n", job->signal.name,
                    spell_duration(printer->arena, job->signal.before.seconds));
    if (job->retry.times)
        text_printf(&printer->text, "retry %jd\n", (intmax_t)job->retry.times);
    print_text(printer, "queue", job->queue.text);
    print_text(printer, "bank", job->bank.text);
    print_text(printer, "project", job->project.text);
    EACH (requirement, job->requirements)
        print_text(printer, "require", constraint_query(printer->arena, requirement->constraint));
    print_software(printer, job);
    print_text(printer, "pmi", job->pmi.text);
    print_text(printer, "cwd", job->cwd.text);
    print_text(printer, "stdin", job->input.text);
    print_text(printer, "stdout", job->output.text);
    print_text(printer, "stderr", job->error.text);
    text_add(&printer->text, span_source(job->clean_environment) ? "inherit-env false\n" : "");
}

void print_environment(Printer *printer, const Environment *environment)
{
    Arena *arena = printer->arena;
    EACH (variable, *environment) {
        const char *name = spell_key(arena, variable->name);
        if (variable->value)
            text_printf(&printer->text, "env %s = %s\n", name, spell_string(arena, variable->value));
        else
            text_printf(&printer->text, "unset %s\n", name);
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
    if (file->executable || !is_text(file)) {
        EmbeddedFile only = *file;
        print_as_emitted(printer, &(Job){.id = job->id, .files = {&only, 1, 1}}, "files", file->name);
        return;
    }
    const char *data = file->size ? arena_strndup(printer->arena, file->data, file->size) : "";
    const char *name = spell_string(printer->arena, file->name);
    if (fits_document(data))
        text_printf(&printer->text, "file %s %s\n", name, spell_document(printer->arena, data));
    else
        text_printf(&printer->text, "file %s = %s\n", name, spell_string(printer->arena, data));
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
    if (job->limit.jobs && !job->sweep)
        text_printf(&printer->text, "attr system.jsl.limit = %jd\n", (intmax_t)job->limit.jobs);
    EACH (attribute, job->attributes)
        print_attribute(printer, "attr", attribute);
    EACH (attribute, job->config)
        print_attribute(printer, "config", attribute);
    print_files(printer, job);
}
