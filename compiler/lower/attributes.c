/* A jobspec's `attributes`: first what the settings say, then each `attr` merged in. */
#include "compiler/lower/attributes.h"

#include <sys/stat.h>

#include "compiler/base/base64.h"
#include "compiler/base/json.h"

json_t *jobspec_environment(const Environment *environment)
{
    json_t *object = environment->count ? json_object() : NULL;
    EACH (variable, *environment)
        json_put(object, variable->name,
                 variable->value ? json_string_nocheck(variable->value) : json_null());
    return object;
}

json_t *jobspec_constraints(const Job *job)
{
    if (job->requirements.count <= 1)
        return job->requirements.count ? json_incref(job->requirements.items[0].constraint) : NULL;
    json_t *all = json_array();
    EACH (requirement, job->requirements)
        json_array_append(all, requirement->constraint);
    return json_pack("{s:o}", "and", all);
}

/* While checking, one job stands for a whole sweep. */
static json_t *dependencies_of(const Emitter *emitter, const Job *job)
{
    json_t *list = job->dependencies.count ? json_array() : NULL;
    EACH (dependency, job->dependencies) {
        const Jobs *jobs = &dependency->jobs;
        const char *scheme = dependency_scheme(dependency);
        /* Flux would read a name such as `fit` as a job id, but refuses a scheme that it does not know. */
        json_t *first = json_pack("{s:s s:s s:s+ s:s}", "type", "in", "scope", "user", "scheme",
                                  jobs->count ? NAMED_SCHEME : "", scheme, "value",
                                  jobs->count > 1 ? jobs->items[0]->id : dependency->value);
        if (dependency->keys)
            json_object_update(first, dependency->keys);
        json_array_append_new(list, first);
        for (uint32_t i = 1; i < jobs->count && !emitter->diagnostics; i++) {
            json_t *entry = json_copy(first);
            json_put_text(entry, "value", jobs->items[i]->id);
            json_array_append_new(list, entry);
        }
    }
    return list;
}

/* RFC 37 */
static json_t *file_entry(const EmbeddedFile *file)
{
    bool is_text = utf8_valid_prefix(file->data, file->size) == file->size;
    json_t *entry = json_object();
    json_put(entry, "mode", json_integer(S_IFREG | (file->executable ? 0700 : 0600)));
    json_put(entry, "size", json_integer((json_int_t)file->size));
    if (!file->size)
        return entry;
    json_put_text(entry, "encoding", is_text ? "utf-8" : "base64");
    Text encoded = {0};
    if (!is_text)
        text_add_base64(&encoded, file->data, file->size);
    json_put(entry, "data",
             is_text ? json_stringn_nocheck(file->data, file->size) : json_string_nocheck(encoded.data));
    text_free(&encoded);
    return entry;
}

static json_t *shell_options_in(json_t *system)
{
    return json_section(json_section(system, "shell"), "options");
}

static void put_stream(json_t *system, const char *direction, const char *stream, const char *path)
{
    if (path)
        json_put(json_section(shell_options_in(system), direction), stream,
                 json_pack("{s:s s:s}", "type", "file", "path", path));
}

/* As `flux submit` writes --input, --output, --error and --signal. */
static void put_shell_options(json_t *system, const Job *job, json_t *more)
{
    put_stream(system, "input", "stdin", job->input.text);
    put_stream(system, "output", "stdout", job->output.text);
    put_stream(system, "output", "stderr", job->error.text);
    if (job->signal.name)
        json_put(
            shell_options_in(system), "signal",
            json_pack("{s:i s:f}", "signum", job->signal.number, "timeleft", job->signal.before.seconds));
    if (json_object_size(more))
        json_object_update(shell_options_in(system), more);
}

static void put_software(json_t *system, const Job *job)
{
    json_t *words = job->container_command.words.count ? json_array() : NULL;
    json_t *setups = job->setups.count ? json_array() : NULL;
    EACH (word, job->container_command.words)
        json_array_append_new(words, json_string_nocheck(*word));
    EACH (setup, job->setups)
        json_array_append_new(setups, json_string_nocheck(setup->text));
    if (job->container.text)
        json_put_text(json_section(system, "jsl"), "container", job->container.text);
    if (words)
        json_put(json_section(system, "jsl"), "container-command", words);
    if (setups)
        json_put(json_section(system, "jsl"), "setup", setups);
}

static json_t *settings_of(const Emitter *emitter, const Job *job, json_t *shell_options)
{
    json_t *system = json_object();
    json_put(system, "duration", json_real(job->duration.seconds));
    json_put_text(json_section(system, "job"), "name", job_name(job));
    json_put_text(system, "cwd", job->cwd.text);
    json_put_text(system, "queue", job->queue.text);
    json_put_text(system, "bank", job->bank.text);
    json_put_text(system, "project", job->project.text);
    json_put_text(system, "reservation", job->within.text);
    if (span_source(job->preemptible_after.span))
        json_put(system, "preemptible-after", json_real(job->preemptible_after.seconds));
    json_put(system, "environment", jobspec_environment(&job->environment));
    json_put(system, "constraints", jobspec_constraints(job));
    json_put(system, "dependencies", dependencies_of(emitter, job));
    put_shell_options(system, job, shell_options);
    if (job->writes_id)
        json_put_text(json_section(system, "jsl"), "id", job->id);
    put_software(system, job);
    if (job->pmi.text)
        json_put_text(json_section(system, "jsl"), "pmi", job->pmi.text);
    if (span_source(job->clean_environment))
        json_put(json_section(system, "jsl"), "inherit-env", json_false());
    if (job->limit.jobs)
        json_put(json_section(system, "jsl"), "limit", json_integer(job->limit.jobs));
    if (job->retry.times)
        json_put(json_section(system, "jsl"), "retry", json_integer(job->retry.times));
    EACH (file, job->files)
        json_put(json_section(system, "files"), file->name, file_entry(file));
    return system;
}

/* The keys that mean something to Flux, what each must hold, and the statement that writes it. */
typedef struct {
    const char *path;
    json_type type; /* JSON_REAL is any number */
    const char *phrase, *setting;
} KnownKey;

static const KnownKey known_keys[] = {
    {"user", JSON_OBJECT, "an object", NULL},
    {"system", JSON_OBJECT, "an object", NULL},
    {"system.duration", JSON_REAL, "a number of seconds", "duration"},
    {"system.preemptible-after", JSON_REAL, "a number of seconds", "preemptible-after"},
    {"system.job", JSON_OBJECT, "an object", "name"},
    {"system.cwd", JSON_STRING, "a string", "cwd"},
    {"system.queue", JSON_STRING, "a string", "queue"},
    {"system.bank", JSON_STRING, "a string", "bank"},
    {"system.reservation", JSON_STRING, "a string", "within"},
    {"system.project", JSON_STRING, "a string", "project"},
    {"system.environment", JSON_OBJECT, "an object", "env"},
    {"system.constraints", JSON_OBJECT, "an object", "require"},
    {"system.dependencies", JSON_ARRAY, "a list", "dependency"},
    {"system.files", JSON_OBJECT, "an object", "file"},
    {"system.shell", JSON_OBJECT, "an object", NULL},
    {"system.shell.options", JSON_OBJECT, "an object", NULL},
};

typedef struct {
    const Emitter *emitter;
    Span span;
    Text path;           /* down to the key being merged */
    const char *setting; /* that writes the keys here, if known */
} Merge;

static bool has_known_type(Merge *merge, const json_t *value)
{
    for (const KnownKey *known = known_keys; known < known_keys + LENGTH_OF(known_keys); known++) {
        if (!same_text(known->path, merge->path.data))
            continue;
        merge->setting = known->setting;
        if (known->type == JSON_REAL ? json_is_number(value) && json_number_value(value) >= 0
                                     : json_typeof(value) == known->type)
            return true;
        report_refusal(merge->emitter, E_BAD_VALUE, merge->span, "`%s` must be %s", known->path,
                       known->phrase);
        return false;
    }
    return true;
}

static void report_clash(const Merge *merge)
{
    Diagnostic *error = report_refusal(merge->emitter, E_ATTRIBUTE_CLASH, merge->span,
                                       "`%s` is already written by a setting", merge->path.data);
    if (merge->setting)
        add_advice(error, "say it with `%s` alone", merge->setting);
    else
        add_advice(error, "remove this `attr` or that setting");
}

static void merge_member(Merge *merge, json_t *into, const char *key, json_t *value);

static void merge_value(Merge *merge, json_t *into, const char *key, json_t *value)
{
    json_t *present = json_object_get(into, key);
    /* A constraint is one expression, which belongs to the IR: more keys cannot join it. */
    bool open = !present || (json_is_object(present) && !same_text(merge->path.data, "system.constraints"));
    if (open && json_is_object(value)) {
        json_t *section = json_section(into, key);
        for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
            merge_member(merge, section, json_object_iter_key(at), json_object_iter_value(at));
    } else if (present) {
        report_clash(merge);
    } else {
        json_put(into, key, json_incref(value));
    }
}

static void merge_member(Merge *merge, json_t *into, const char *key, json_t *value)
{
    size_t length = merge->path.length;
    const char *setting = merge->setting;
    text_add(&merge->path, length ? "." : "");
    text_add(&merge->path, key);
    if (!merge->emitter->diagnostics || has_known_type(merge, value))
        merge_value(merge, into, key, value);
    text_truncate(&merge->path, length);
    merge->setting = setting;
}

/* The `attr`s are merged one by one, so that a clash is blamed on its own statement. */
static void merge_attribute(const Emitter *emitter, json_t *attributes, const Attribute *attribute)
{
    json_t *nested = json_incref(attribute->value);
    for (uint32_t i = attribute->path.count; i-- > 1;) {
        json_t *outer = json_object();
        json_put(outer, attribute->path.items[i], nested);
        nested = outer;
    }
    Merge merge = {.emitter = emitter, .span = attribute->span};
    merge_member(&merge, attributes, attribute->path.items[0], nested);
    text_free(&merge.path);
    json_decref(nested);
}

json_t *jobspec_attributes(const Emitter *emitter, const Job *job, json_t *shell_options)
{
    json_t *attributes = json_object();
    json_put(attributes, "system", settings_of(emitter, job, shell_options));
    EACH (attribute, job->attributes)
        merge_attribute(emitter, attributes, attribute);
    return attributes;
}
