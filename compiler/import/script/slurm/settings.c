/* The options that are settings of a job. One whose value the language cannot say is left to be passed on. */
#include <ctype.h>
#include <strings.h>

#include "compiler/base/timestamp.h"
#include "compiler/import/script/slurm/parts.h"
#include "compiler/ir/signal.h"
#include "compiler/target/slurm/slurm.h"
#include "jslmatch.h"

enum { DEFAULT_SIGNAL_SECONDS = 60, MOST_SIGNAL_SECONDS = 65535 };

static void say_string(const Sbatch *sbatch, ScriptOption *option, const char *word, const char *text)
{
    script_say(sbatch->script, option->line, "%s %s", word, spell_string(sbatch->script->arena, text));
    option->is_done = true;
}

static void say_name(const Sbatch *sbatch, ScriptOption *option, const char *word)
{
    (void)word;
    sbatch->script->name = option->value;
    sbatch->script->name_line = option->line;
    option->is_done = true;
}

static void say_path(const Sbatch *sbatch, ScriptOption *option, const char *word)
{
    if (slurm_is_quotable(option->value))
        say_string(sbatch, option, word, option->value);
}

/* A list means any one of them, which only Slurm knows. */
static void say_one_name(const Sbatch *sbatch, ScriptOption *option, const char *word)
{
    if (slurm_is_plain(option->value) && !strchr(option->value, ','))
        say_string(sbatch, option, word, option->value);
    else
        option->advice =
            arena_printf(sbatch->script->arena, "write `%s \"NAME\"`, with one plain name", word);
}

static void say_time(const Sbatch *sbatch, ScriptOption *option, const char *word)
{
    int64_t seconds;
    option->is_done = true;
    if (slurm_read_seconds(option->value, &seconds))
        script_say(sbatch->script, option->line, "%s %s", word,
                   seconds ? spell_duration(sbatch->script->arena, (double)seconds) : "unlimited");
    else
        sbatch_reject(sbatch, option, slurm_wanted_value(option->name, option->value));
}

static bool add_features(const char **text, bool is_nested, Text *query);

/* Adds a feature, or those in parentheses, and moves past it. */
static bool add_feature(const char **text, bool is_nested, Text *query)
{
    if (**text == '(' && !is_nested) {
        text_add_char(query, *(*text)++);
        if (!add_features(text, true, query) || **text != ')')
            return false;
        text_add_char(query, *(*text)++);
        return true;
    }
    size_t length = isalnum((unsigned char)**text) ? strspn(*text, ALPHANUMERIC "_-.") : 0;
    size_t start = query->length;
    text_add_bytes(query, *text, length);
    *text += length;
    const char *name = text_string(query) + start;
    return length && !same_text(name, "and") && !same_text(name, "or") && !same_text(name, "not");
}

/* Slurm reads `&` and `|` from left to right, so a mixture of them is left to it. */
static bool add_features(const char **text, bool is_nested, Text *query)
{
    for (const char *joint = NULL; add_feature(text, is_nested, query); ++*text) {
        const char *next = **text == '|' ? " or " : **text == '&' || **text == ',' ? " and " : NULL;
        if (!next || (joint && !same_text(joint, next)))
            return !next;
        text_add(query, joint = next);
    }
    return false;
}

static void say_constraint(const Sbatch *sbatch, ScriptOption *option, const char *word)
{
    Text query = {0};
    const char *rest = option->value;
    if (add_features(&rest, false, &query) && !*rest)
        say_string(sbatch, option, word, text_string(&query));
    option->advice = "write `require \"a and (b or c)\"`, which holds for every node";
    text_free(&query);
}

static void say_exclusion(const Sbatch *sbatch, ScriptOption *option, const char *word)
{
    const char *hosts = option->value;
    size_t count;
    if (!hosts[strspn(hosts, ALPHANUMERIC "_-.,[]")] && jslm_hostlist_count(hosts, &count, NULL) == JSLM_OK &&
        count)
        say_string(sbatch, option, word, arena_printf(sbatch->script->arena, "not host:%s", hosts));
    option->advice = "write `require \"not host:LIST\"`";
}

/* `afterok:1:2` as a statement, or NULL. */
static const char *spell_dependency(Arena *arena, const char *text)
{
    Strings parts =
        sbatch_split(arena, slurm_is_job_id(text) ? arena_printf(arena, "afterany:%s", text) : text, ":");
    DependencyKind kind = AFTER_OK;
    while (kind < AFTER_READY && strcasecmp(parts.items[0], dependency_rules[kind].scheme) != 0)
        kind++;
    const char *condition = dependency_rules[kind].condition;
    bool is_sound = kind != AFTER_READY && parts.count > 1;
    Text statement = {0};
    text_printf(&statement, "after%s%s", condition ? " " : "", condition ? condition : "");
    for (uint32_t i = 1; i < parts.count; i++) {
        is_sound &= slurm_is_job_id(parts.items[i]);
        text_printf(&statement, "%s \"%s\"", i > 1 ? "," : "", parts.items[i]);
    }
    const char *spelt = text_finish(&statement, arena);
    return is_sound ? spelt : NULL;
}

static void say_dependency(const Sbatch *sbatch, ScriptOption *option, const char *word)
{
    Strings parts = sbatch_split(sbatch->script->arena, option->value, ",");
    option->advice =
        arena_printf(sbatch->script->arena, "put the jobs in one program, and write `%s NAME`", word);
    EACH (part, parts)
        if (!(*part = spell_dependency(sbatch->script->arena, *part)))
            return;
    EACH (part, parts)
        script_say(sbatch->script, option->line, "%s", *part);
    option->is_done = true;
}

static void say_begin(const Sbatch *sbatch, ScriptOption *option, const char *word)
{
    Script *script = sbatch->script;
    const char *time =
        arena_printf(script->arena, "%s%sZ", option->value, strchr(option->value, 'T') ? "" : "T00:00");
    double seconds;
    option->advice = "write `not-before \"2027-01-05T08:00Z\"`, with a date and a zone";
    if (timestamp_parse(time, &seconds))
        return;
    say_string(sbatch, option, word, time);
    add_advice(report(script->diagnostics, W_NOT_PORTABLE, option->span,
                      "sbatch reads this time in the zone of whoever submits, and it is imported as UTC"),
               "in `not-before`, write that zone's offset in place of the `Z`, as in `+01:00`");
}

/* The name of a signal that `signal` can send, or NULL. */
static const char *signal_named(const char *text)
{
    int64_t number;
    bool is_number = sbatch_read_count(text, &number);
    text += strncasecmp(text, "SIG", 3) == 0 ? 3 : 0;
    const Signal *signal;
    for (size_t i = 0; (signal = signal_at(i)); i++)
        if (is_number ? number == signal->number : strcasecmp(text, signal->name) == 0)
            return signal->name;
    return NULL;
}

/* A batch's `signal` goes to its script, which Slurm spares unless the value starts with `B:`. */
static void say_signal(const Sbatch *sbatch, ScriptOption *option, const char *word)
{
    Arena *arena = sbatch->script->arena;
    const ScriptOption *time = script_option(&sbatch->options, "--time");
    int64_t before = DEFAULT_SIGNAL_SECONDS, duration = 0;
    option->advice =
        "write `signal \"USR1\", 1m`, within the duration, and let the script trap it and pass it on";
    if (strncasecmp(option->value, "B:", 2) != 0 || (time && !slurm_read_seconds(time->value, &duration)))
        return;
    Strings parts = sbatch_split(arena, option->value + 2, "@");
    const char *name = signal_named(parts.items[0]);
    if (!name || parts.count > 2 || (parts.count == 2 && !sbatch_read_count(parts.items[1], &before)) ||
        !before || before > MOST_SIGNAL_SECONDS || (duration && before >= duration))
        return;
    script_say(sbatch->script, option->line, "%s \"%s\", %s", word, name,
               spell_duration(arena, (double)before));
    option->is_done = true;
}

/* A name with no value takes the caller's, which the language can only do for all or none. */
static void say_export(const Sbatch *sbatch, ScriptOption *option, const char *word)
{
    Script *script = sbatch->script;
    Strings parts = sbatch_split(script->arena, option->value, ",");
    Map values = {0};
    bool inherits = false, names_some = false;
    EACH (part, parts) {
        const char *equals = strchr(*part, '=');
        if (equals && equals > *part && !starts_with(*part, "SLURM_ARRAY_TASK_"))
            map_put(script->arena, &values, arena_strndup(script->arena, *part, (size_t)(equals - *part)),
                    equals + 1);
        else if (strcasecmp(*part, "ALL") == 0)
            inherits = true;
        else
            names_some |= strcasecmp(option->value, "NONE") != 0;
    }
    option->advice = "write `env NAME = VALUE` for each, and `inherit-env false` to leave out the rest";
    if ((names_some && !inherits) || strpbrk(option->value, "'\""))
        return;
    if (!inherits)
        script_say(script, option->line, "inherit-env false");
    EACH (entry, values.entries)
        script_say(script, option->line, "%s %s = %s", word, spell_key(script->arena, entry->key),
                   spell_string(script->arena, entry->value));
    option->is_done = true;
}

void sbatch_say_settings(const Sbatch *sbatch)
{
    static const struct {
        const char *name, *word;
        void (*say)(const Sbatch *sbatch, ScriptOption *option, const char *word);
    } settings[] = {
        {"--job-name", "name", say_name},
        {"--time", "duration", say_time},
        {"--partition", "queue", say_one_name},
        {"--account", "bank", say_one_name},
        {"--wckey", "project", say_one_name},
        {"--reservation", "within", say_one_name},
        {"--constraint", "require", say_constraint},
        {"--exclude", "require", say_exclusion},
        {"--dependency", "after", say_dependency},
        {"--begin", "not-before", say_begin},
        {"--signal", "signal", say_signal},
        {"--export", "env", say_export},
        {"--chdir", "cwd", say_path},
    };
    /* sbatch names a job after its file, extension and all. */
    const char *file = basename(sbatch->script->source->name);
    if (!script_option(&sbatch->options, "--job-name") && *file != '<')
        script_say(sbatch->script, NULL, "name %s", spell_string(sbatch->script->arena, file));
    for (size_t i = 0; i < LENGTH_OF(settings); i++) {
        ScriptOption *option = script_option(&sbatch->options, settings[i].name);
        if (option && (*option->value || settings[i].say == say_time))
            settings[i].say(sbatch, option, settings[i].word);
    }
}
