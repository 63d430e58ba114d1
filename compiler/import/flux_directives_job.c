/* Each option becomes the language's word for it, or else an `option flux`. */
#include "compiler/import/flux_directives_job.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "compiler/base/json.h"
#include "compiler/base/timestamp.h"
#include "compiler/ir/signal.h"
#include "compiler/syntax/constraint.h"
#include "compiler/syntax/encoding.h"

void flux_bad_value(FluxBatch *batch, const FluxOption *option, const char *wanted)
{
    if (report_lookalike_in(option->span, batch->diagnostics))
        return;
    add_advice(report(batch->diagnostics, E_DIRECTIVE, option->span, "`%s` takes %s, not `%s`", option->name,
                      wanted, option->value),
               "`flux batch --help` describes it");
}

const char *flux_option_word(Arena *arena, const FluxOption *option)
{
    const char *word =
        option->value ? arena_printf(arena, "%s=%s", option->name, option->value) : option->name;
    bool is_bare = true;
    for (const char *at = word; *at; at++)
        is_bare &= isalnum((unsigned char)*at) || strchr("_-+=./:,@%^", *at);
    if (is_bare)
        return word;
    /* No shell reads it, and the program can then hold its `$` in single quotes. */
    if (strchr(word, '$') && !strpbrk(word, "\"\\"))
        return arena_printf(arena, "\"%s\"", word);
    Text quoted = {0};
    text_add_char(&quoted, '\'');
    for (const char *at = word; *at; at++)
        text_add_bytes(&quoted, *at == '\'' ? "'\\''" : at, *at == '\'' ? 4 : 1);
    text_add_char(&quoted, '\'');
    return text_finish(&quoted, arena);
}

void flux_pass_on(FluxBatch *batch, const FluxOption *option, const char *instead)
{
    PUSH(batch->arena, batch->job->options,
         (Option){"flux", flux_option_word(batch->arena, option), option->span});
    if (instead)
        add_advice(report(batch->diagnostics, W_NOT_PORTABLE, option->span,
                          "this `%s` becomes an `option flux`, which other systems ignore", option->name),
                   "%s", instead);
}

/* A Flux standard duration (RFC 23), in which a bare number counts `unit` seconds. */
static bool flux_duration(const char *text, double unit, double *seconds)
{
    static const double longest = 1e12;
    char *end;
    double number = strtod(text, &end);
    const Unit *suffix = unit_named(end);
    if (end == text || strpbrk(text, "xX") || (*end && !(suffix && suffix->dimension == DIMENSION_TIME)))
        return false;
    *seconds = number * (suffix ? quantity_seconds((Quantity){{1, 1}, suffix}) : unit);
    if (!(*seconds >= 0 && *seconds <= longest))
        return false;
    *seconds = (double)(int64_t)(*seconds * 1000 + 0.5) / 1000; /* the language's least unit is `ms` */
    return true;
}

static void apply_time_limit(FluxBatch *batch, const FluxOption *option)
{
    batch->job->duration.span = option->span;
    if (strcasecmp(option->value, "inf") != 0 && strcasecmp(option->value, "infinity") != 0 &&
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

static void apply_signal_option(FluxBatch *batch, const FluxOption *option)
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

static void apply_begin_time(FluxBatch *batch, const FluxOption *option)
{
    double seconds;
    if (timestamp_parse(option->value, &seconds))
        flux_pass_on(batch, option, "give a time with its zone, as in `not-before \"2027-01-05T08:00Z\"`");
    else
        PUSH(batch->arena, batch->job->dependencies,
             (Dependency){.scheme = "begin-time",
                          .value = arena_printf(batch->arena, "%.0f", seconds),
                          .span = option->span});
}

/* Flux gives a URI's keys types, and takes one with no value; `dependency` does neither. */
static void apply_dependency_option(FluxBatch *batch, const FluxOption *option)
{
    char *value = arena_strdup(batch->arena, option->value);
    const char *scheme = strsep(&value, ":");
    if (!isalpha((unsigned char)*scheme))
        flux_bad_value(batch, option, "SCHEME:VALUE, such as afterok:JOBID");
    else if (!value || !*value || strchr(value, '?') || same_text(scheme, "ready"))
        flux_pass_on(batch, option, "wait with `after`, or with `dependency \"SCHEME:VALUE\"`");
    else
        PUSH(batch->arena, batch->job->dependencies,
             (Dependency){.scheme = same_text(scheme, "afterstart") ? "after" : scheme,
                          .value = value,
                          .span = option->span});
}

/* Flux joins them all with blanks before it reads them. */
static void apply_requirements(FluxBatch *batch)
{
    const FluxOption *last = flux_option_named(batch->options, "--requires");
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
    const FluxOption *option = flux_option_named(batch->options, name);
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

static void apply_texts(FluxBatch *batch)
{
    Job *job = batch->job;
    apply_text_option(batch, "--job-name", &job->name);
    apply_text_option(batch, "--queue", &job->queue);
    apply_text_option(batch, "--bank", &job->bank);
    apply_text_option(batch, "--cwd", &job->cwd);
    job->output = (TextSetting){"flux-{{id}}.out", job->span};
    apply_stream(batch, "--input", &job->input);
    apply_stream(batch, "--output", &job->output);
    apply_stream(batch, "--error", &job->error);
}

static void pass_on_quietly(FluxBatch *batch, const FluxOption *option)
{
    flux_pass_on(batch, option, NULL);
}

/* The flux target takes no option that changes the tasks. */
static void pass_on_unusable(FluxBatch *batch, const FluxOption *option)
{
    flux_pass_on(batch, option, NULL);
    add_advice(report(batch->diagnostics, W_NOT_PORTABLE, option->span,
                      "`%s` is kept as an `option flux`, but `jsl submit` will refuse it", option->name),
               "remove it: a batch has one broker on each node");
}

static void leave_to_command(FluxBatch *batch, const FluxOption *option)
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
        void (*apply)(FluxBatch *batch, const FluxOption *option);
    } rows[] = {
        {"--time-limit", apply_time_limit},   {"--signal", apply_signal_option},
        {"--begin-time", apply_begin_time},   {"--dependency", apply_dependency_option},
        {"--setopt", flux_apply_attribute},   {"--setattr", flux_apply_attribute},
        {"--conf", flux_apply_config},        {"--add-file", flux_apply_file},
        {"--rlimit", pass_on_quietly},        {"--unbuffered", pass_on_quietly},
        {"--label-io", pass_on_quietly},      {"--debug-emulate", pass_on_quietly},
        {"--urgency", pass_on_quietly},       {"--flags", pass_on_quietly},
        {"--broker-opts", pass_on_quietly},   {"--dump", pass_on_quietly},
        {"--add-brokers", pass_on_unusable},  {"--dry-run", leave_to_command},
        {"--quiet", leave_to_command},        {"--help", leave_to_command},
        {"--list-plugins", leave_to_command},
    };
    EACH (option, *batch->options) {
        if (same_text(option->name, "--setattr") != attributes)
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
    apply_texts(batch);
    apply_requirements(batch);
    flux_apply_environment(batch);
    /* --setattr has the last word, wherever it stands. */
    apply_each(batch, false);
    apply_each(batch, true);
    list_members(batch->arena, batch->attributes, job->span, &job->attributes);
    list_members(batch->arena, batch->config, job->span, &job->config);
}
