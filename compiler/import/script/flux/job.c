/* Each option becomes the language's word for it, or else an `option flux`. */
#include "compiler/import/script/flux/job.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "compiler/base/json.h"
#include "compiler/base/timestamp.h"
#include "compiler/import/listed.h"
#include "compiler/ir/signal.h"
#include "compiler/syntax/constraint.h"
#include "compiler/syntax/encoding.h"
#include "compiler/target/launcher/shell.h"
#include "runtime/formats/flux/duration.h"

void flux_bad_value(FluxBatch *batch, const ScriptOption *option, const char *wanted)
{
    if (report_lookalike_in(option->span, batch->diagnostics))
        return;
    add_advice(report(batch->diagnostics, E_DIRECTIVE, option->span, "`%s` takes %s, not `%s`", option->name,
                      wanted, option->value),
               "`flux batch --help` describes it");
}

const char *flux_option_word(Arena *arena, const ScriptOption *option)
{
    const char *word =
        option->value ? arena_printf(arena, "%s=%s", option->name, option->value) : option->name;
    if (is_bare_word(word))
        return word;
    /* No shell reads it, and the program can then hold its `$` in single quotes. */
    if (strchr(word, '$') && !strpbrk(word, "\"\\"))
        return arena_printf(arena, "\"%s\"", word);
    Text quoted = {0};
    shell_add_word(&quoted, SHELL_POSIX, word);
    return text_finish(&quoted, arena);
}

void flux_pass_on(FluxBatch *batch, const ScriptOption *option, const char *instead)
{
    PUSH(batch->arena, batch->job->options,
         (Option){"flux", flux_option_word(batch->arena, option), option->span});
    if (instead)
        add_advice(report(batch->diagnostics, W_NOT_PORTABLE, option->span,
                          "this `%s` becomes an `option flux`, which other systems ignore", option->name),
                   "%s", instead);
}

static void apply_time_limit(FluxBatch *batch, const ScriptOption *option)
{
    batch->job->duration.span = option->span;
    if (!flux_duration_is_infinite(option->value) &&
        !flux_duration(option->value, 60, &batch->job->duration.seconds))
        flux_bad_value(batch, option,
                       strchr(option->value, ':')
                           ? "minutes, or a duration such as 90m, in place of a Slurm-style time"
                           : "minutes, or a duration such as 30s or 1.5h");
}

/* By number or name; one with no name if the language does not know it. */
static Signal signal_spelt(Arena *arena, const char *text)
{
    const Signal *known;
    for (size_t i = 0; (known = signal_at(i)); i++)
        if (same_text(known->name, starts_with(text, "SIG") ? text + 3 : text) ||
            same_text(arena_printf(arena, "%d", known->number), text))
            return *known;
    return (Signal){0};
}

static void apply_signal_option(FluxBatch *batch, const ScriptOption *option)
{
    char *time = arena_strdup(batch->arena, option->value);
    const char *name = strsep(&time, "@");
    Signal signal = signal_spelt(batch->arena, *name ? name : "USR1");
    signal.before = (TimeSetting){60, option->span};
    if (time && *time && !flux_duration(time, 1, &signal.before.seconds))
        flux_bad_value(batch, option, "SIGNAL@TIME, such as USR1@2m");
    else if (signal.name)
        batch->job->signal = signal;
    else
        flux_pass_on(batch, option, "name a common signal, as in `signal \"USR1\", 1m`");
}

static void apply_begin_time(FluxBatch *batch, const ScriptOption *option)
{
    double seconds;
    if (timestamp_parse(option->value, &seconds))
        flux_pass_on(batch, option, "give a time with its zone, as in `not-before \"2027-01-05T08:00Z\"`");
    else
        PUSH(batch->arena, batch->job->dependencies,
             dependency_from(dependency_rules[NOT_BEFORE].scheme, arena_printf(batch->arena, "%.0f", seconds),
                             option->span));
}

/* Flux gives a URI's keys types, and takes one with no value; `dependency` does neither. */
static void apply_dependency_option(FluxBatch *batch, const ScriptOption *option)
{
    char *value = arena_strdup(batch->arena, option->value);
    const char *scheme = strsep(&value, ":");
    if (!isalpha((unsigned char)*scheme))
        flux_bad_value(batch, option, "SCHEME:VALUE, such as afterok:JOBID");
    else if (!value || !*value || strchr(value, '?') ||
             same_text(scheme, dependency_rules[AFTER_READY].scheme))
        flux_pass_on(batch, option, "wait with `after`, or with `dependency \"SCHEME:VALUE\"`");
    else
        PUSH(
            batch->arena, batch->job->dependencies,
            dependency_from(same_text(scheme, "afterstart") ? dependency_rules[AFTER_STARTED].scheme : scheme,
                            value, option->span));
}

/* Flux joins them all with blanks before it reads them. */
static void apply_requirements(FluxBatch *batch)
{
    const ScriptOption *last = script_option(batch->options, "--requires");
    if (!last)
        return;
    Text joined = {0};
    EACH (option, *batch->options)
        if (same_text(option->name, last->name))
            text_printf(&joined, "%s%s", joined.length ? " " : "", option->value);
    const char *query = text_finish(&joined, batch->arena), *fault;
    json_t *constraint = constraint_parse(batch->arena, query, &fault);
    if (constraint)
        PUSH(batch->arena, batch->job->requirements, (Requirement){constraint, last->span});
    else
        add_advice(
            report(batch->diagnostics, E_CONSTRAINT, last->span, "bad constraint `%s`: %s", query, fault),
            "write it like `--requires='ssd and not host:n[1-4]'`");
}

static void apply_text_option(FluxBatch *batch, const char *name, TextSetting *setting)
{
    const ScriptOption *option = script_option(batch->options, name);
    if (option && !*option->value)
        flux_bad_value(batch, option, "some text");
    else if (option)
        *setting = (TextSetting){option->value, option->span};
}

static void apply_stream(FluxBatch *batch, const char *name, TextSetting *path)
{
    apply_text_option(batch, name, path);
    if (path != &batch->job->input && (same_text(path->text, "none") || same_text(path->text, "kvs")))
        *path = (TextSetting){0};
    for (const char *at = path->text; at && (at = strstr(at, "{{")); at++)
        if (!starts_with(at, "{{id}}") && !starts_with(at, "{{name}}"))
            add_advice(report(batch->diagnostics, W_NOT_PORTABLE, path->span,
                              "no system but Flux fills in `%.*s}}`", (int)strcspn(at, "}"), at),
                       "`{{id}}` and `{{name}}` work on every system");
}

static void pass_on_quietly(FluxBatch *batch, const ScriptOption *option)
{
    flux_pass_on(batch, option, NULL);
}

/* The flux target takes no option that changes the tasks. */
static void pass_on_unusable(FluxBatch *batch, const ScriptOption *option)
{
    flux_pass_on(batch, option, NULL);
    add_advice(report(batch->diagnostics, W_NOT_PORTABLE, option->span,
                      "`%s` is kept as an `option flux`, but `jsl submit` will refuse it", option->name),
               "remove it: a batch has one broker on each node");
}

static void apply_urgency(FluxBatch *batch, const ScriptOption *option)
{
    static const char *const names[] = {"hold", "default", "expedite", NULL};
    enum { MOST_URGENT = 31 };
    char *end;
    long number = strtol(option->value, &end, 10);
    ScriptOption plain = *option;
    if (end > option->value && !*end && number >= 0 && number <= MOST_URGENT)
        plain.value = arena_printf(batch->arena, "%ld", number);
    else if (!is_listed(names, option->value))
        flux_bad_value(batch, option, "0 to 31, hold, default or expedite");
    flux_pass_on(batch, &plain, NULL);
}

static void apply_flags(FluxBatch *batch, const ScriptOption *option)
{
    static const char *const flags[] = {"debug", "waitable", "novalidate", NULL};
    char *rest = arena_strdup(batch->arena, option->value);
    bool are_known = true;
    while (rest)
        are_known &= is_listed(flags, strsep(&rest, ","));
    if (!are_known)
        flux_bad_value(batch, option, "debug, waitable or novalidate, with commas between");
    flux_pass_on(batch, option, NULL);
}

/* Each rule acts on what the earlier ones left, so they go to Flux together. */
static void apply_resource_limits(FluxBatch *batch)
{
    const ScriptOption *last = script_option(batch->options, "--rlimit");
    if (!last)
        return;
    Text words = {0};
    EACH (option, *batch->options)
        if (same_text(option->name, last->name))
            text_printf(&words, "%s%s", words.length ? " " : "", flux_option_word(batch->arena, option));
    PUSH(batch->arena, batch->job->options, (Option){"flux", text_finish(&words, batch->arena), last->span});
}

/* Flux labels only the streams that go to files. */
static void apply_label(FluxBatch *batch, const TextSetting *path, const char *shell_option)
{
    const ScriptOption *option = script_option(batch->options, "--label-io");
    if (option && path->text)
        flux_apply_attribute(
            batch, &(ScriptOption){.name = "--setopt", .value = shell_option, .span = option->span});
}

static void leave_to_command(FluxBatch *batch, const ScriptOption *option)
{
    add_advice(report(batch->diagnostics, W_IGNORED_DIRECTIVE, option->span,
                      "`%s` is about the command `flux batch` and not the job, so it is left out",
                      option->name),
               "`jsl submit --help` lists that command's own flags");
}

static void apply_each(FluxBatch *batch, bool attributes)
{
    static const struct {
        const char *name;
        void (*apply)(FluxBatch *batch, const ScriptOption *option);
    } rows[] = {
        {"--time-limit", apply_time_limit},   {"--signal", apply_signal_option},
        {"--begin-time", apply_begin_time},   {"--dependency", apply_dependency_option},
        {"--setopt", flux_apply_attribute},   {"--setattr", flux_apply_attribute},
        {"--conf", flux_apply_config},        {"--add-file", flux_apply_file},
        {"--unbuffered", pass_on_quietly},    {"--debug-emulate", pass_on_quietly},
        {"--urgency", apply_urgency},         {"--flags", apply_flags},
        {"--broker-opts", pass_on_quietly},   {"--dump", pass_on_quietly},
        {"--add-brokers", pass_on_unusable},  {"--dry-run", leave_to_command},
        {"--quiet", leave_to_command},        {"--help", leave_to_command},
        {"--list-plugins", leave_to_command},
    };
    EACH (option, *batch->options) {
        if (option->is_done || same_text(option->name, "--setattr") != attributes)
            continue;
        if (!option->is_known)
            pass_on_quietly(batch, option);
        for (size_t i = 0; i < LENGTH_OF(rows); i++)
            if (same_text(rows[i].name, option->name))
                rows[i].apply(batch, option);
    }
}

static void list_members(Arena *arena, json_t *object, Span span, Attributes *list)
{
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        Attribute member = {.value = json_object_iter_value(at), .span = span};
        PUSH(arena, member.path, json_object_iter_key(at));
        PUSH(arena, *list, member);
    }
}

void flux_apply_settings(FluxBatch *batch)
{
    Job *job = batch->job;
    batch->attributes = json_owned_by(batch->arena, json_object());
    batch->config = json_owned_by(batch->arena, json_object());
    apply_text_option(batch, "--job-name", &job->name);
    apply_text_option(batch, "--queue", &job->queue);
    apply_text_option(batch, "--bank", &job->bank);
    apply_text_option(batch, "--cwd", &job->cwd);
    job->output = (TextSetting){"flux-{{id}}.out", job->span};
    apply_stream(batch, "--input", &job->input);
    apply_stream(batch, "--output", &job->output);
    apply_stream(batch, "--error", &job->error);
    apply_requirements(batch);
    apply_label(batch, &job->output, "output.stdout.label=true");
    apply_label(batch, &job->error, "output.stderr.label=true");
    apply_resource_limits(batch);
    flux_apply_environment(batch);
    /* --setattr has the last word, wherever it stands. */
    apply_each(batch, false);
    apply_each(batch, true);
    list_members(batch->arena, batch->attributes, job->span, &job->attributes);
    list_members(batch->arena, batch->config, job->span, &job->config);
}
