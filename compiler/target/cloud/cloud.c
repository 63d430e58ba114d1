/* Starting a container, names and options: the parts that both clouds do alike. */
#include "compiler/target/cloud/cloud.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>

extern const char cloud_meeting[];

enum { MOST_NODES = 1000, SECONDS_TO_START = 3600, MEBIBYTE = 1024 * 1024 };

CloudStart cloud_start(const Emitter *emitter, const ContainerJob *shape, CloudVariables variables)
{
    if (shape->nodes > MOST_NODES)
        report_refusal(emitter, E_TARGET_LIMIT, shape->job->span,
                       "%s runs a job on at most %d nodes, not %" PRId64, emitter->name, MOST_NODES,
                       shape->nodes);
    Text script = {0}, command = {0};
    text_add_container_script(&script, shape, (ContainerScript){.attempt = variables.attempt});
    text_printf(&command,
                "jsl_self=$(mktemp) && printf %%s \"$1\" >\"$jsl_self\" && export JSL_JOB_ID=%s && ",
                variables.job_id);
    if (shape->nodes > 1)
        text_printf(&command, "export JSL_NODE_RANK=%s && exec python3 -I -c \"$2\" %s %" PRId64,
                    variables.node_rank, variables.main_host, shape->nodes);
    else
        text_add(&command, "exec");
    text_add(&command, " /bin/sh \"$jsl_self\"");
    return (CloudStart){text_finish(&command, emitter->scratch), text_finish(&script, emitter->scratch),
                        shape->nodes > 1 ? cloud_meeting : NULL};
}

/*
 * The cloud's clock starts before the script's does, and must not run out before a `signal` is due. Nor may
 * it end an attempt, since AWS retries no job that it has timed out.
 */
int64_t cloud_timeout(const Job *job)
{
    int64_t seconds = (int64_t)ceil(fmin(job->duration.seconds, 1e15));
    return seconds && (job->signal.name || job->retry.times) ? seconds + SECONDS_TO_START : seconds;
}

int64_t cloud_mebibytes(int64_t bytes)
{
    return bytes / MEBIBYTE + (bytes % MEBIBYTE != 0);
}

const char *cloud_name(const Emitter *emitter, const Job *job, NameRule rule)
{
    const char *wanted = job_name(job);
    unsigned char first = (unsigned char)*wanted;
    Text name = {0};
    text_add(&name, (rule.lower_case ? isalpha(first) : isalnum(first)) ? "" : "job");
    for (const char *rest = wanted; *rest && name.length < rule.longest; rest++) {
        int letter = rule.lower_case ? tolower((unsigned char)*rest) : (unsigned char)*rest;
        text_add_char(&name, (char)(isalnum(letter) || (letter == '_' && !rule.lower_case) ? letter : '-'));
    }
    const char *allowed = text_finish(&name, emitter->scratch);
    if (job->name.text && !same_text(allowed, wanted))
        report_loss(
            emitter,
            (Loss){"name", arena_printf(emitter->scratch, "it is called `%s`", allowed), job->name.span},
            "this `name`: one has up to %zu %s", rule.longest, rule.phrase);
    return allowed;
}

void cloud_merge(json_t *object, json_t *additions)
{
    const char *key;
    json_t *value;
    json_object_foreach(additions, key, value)
    {
        json_t *present = json_object_get(object, key);
        if (json_is_object(present) && json_is_object(value))
            cloud_merge(present, value);
        else if (json_is_array(present) && json_is_array(value))
            json_array_extend(present, value);
        else
            json_object_set(object, key, value);
    }
}

static void report_option(const Emitter *emitter, const Option *option, const OptionPlace *places,
                          size_t count, const char *fault)
{
    Text names = {0};
    for (size_t i = 0; i < count; i++)
        text_printf(&names, "%s`%s`", i ? ", " : "", places[i].name);
    add_advice(report_refusal(emitter, E_BAD_VALUE, option->span, "%s cannot read this option: %s",
                              emitter->name, fault),
               "write a JSON object with an object under any of %s", text_string(&names));
    text_free(&names);
}

/* Returns the fault, or NULL. */
static const char *apply_option(Arena *scratch, const Option *option, const OptionPlace *places, size_t count)
{
    json_error_t error;
    json_t *additions = json_loads(option->text, JSON_REJECT_DUPLICATES, &error);
    if (!additions)
        return arena_strdup(scratch, error.text);
    json_owned_by(scratch, additions); /* not inside json_is_object, a macro that evaluates twice */
    if (!json_is_object(additions))
        return "it is a list";
    const char *key;
    json_t *value;
    json_object_foreach(additions, key, value)
    {
        size_t place = 0;
        while (place < count && !same_text(places[place].name, key))
            place++;
        if (place == count)
            return arena_printf(scratch, "there is no `%s`", key);
        if (!json_is_object(value))
            return arena_printf(scratch, "`%s` is %s", key, json_kind_phrase(value));
        cloud_merge(places[place].object, value);
    }
    return NULL;
}

void cloud_apply_options(const Emitter *emitter, const Job *job, const OptionPlace *places, size_t count)
{
    /* An option may replace the key that holds a later one's place. */
    for (size_t i = 0; i < count; i++)
        json_owned_by(emitter->scratch, json_incref(places[i].object));
    EACH (option, job->options) {
        if (!same_text(option->target, emitter->name))
            continue;
        const char *fault = apply_option(emitter->scratch, option, places, count);
        if (fault)
            report_option(emitter, option, places, count, fault);
    }
}

void cloud_report_size(const Emitter *emitter, const Job *job, const char *what, size_t size, size_t most)
{
    const EmbeddedFile *largest = NULL;
    EACH (file, job->files)
        if (file->size > (largest ? largest->size : size / 8))
            largest = file;
    add_advice(report_refusal(emitter, E_TARGET_LIMIT, largest ? largest->span : job->span,
                              "%s allows %s %zu KiB, and this job's comes to %zu KiB", emitter->name, what,
                              most / 1024, size / 1024 + 1),
               "put large scripts and files in the image");
}
