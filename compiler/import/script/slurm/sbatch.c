/* Says a script's options in the language, and passes on those that it has no word for. */
#include <ctype.h>

#include "compiler/import/listed.h"
#include "compiler/import/script/slurm/parts.h"
#include "compiler/syntax/encoding.h"

bool sbatch_explain_otherwise(const Script *script, const char *text, Span span)
{
    return report_lookalike_in(span, script->diagnostics) || script_reject_placeholder(script, text, span);
}

void sbatch_reject(const Sbatch *sbatch, ScriptOption *option, const char *wanted)
{
    option->is_done = true;
    if (!sbatch_explain_otherwise(sbatch->script, option->value, option->span))
        add_advice(report(sbatch->script->diagnostics, E_DIRECTIVE, option->span, "`%s` cannot be `%s`",
                          option->name, option->value),
                   "write %s", wanted);
}

void sbatch_reject_both(const Script *script, const ScriptOption *one, const ScriptOption *other)
{
    if (!one || !other)
        return;
    Diagnostic *both = report(script->diagnostics, E_DIRECTIVE, other->span,
                              "sbatch takes only one of `%s` and `%s`", one->name, other->name);
    add_note_at(both, one->span, "the other is here");
    add_advice(both, "remove one of them");
}

static const Advice untranslated[] = {
    {"--nodelist",
     "write `require \"host:LIST\"`, which means only these hosts where Slurm means at least these"},
    {"--nodefile",
     "write `require \"host:LIST\"`, which means only these hosts where Slurm means at least these"},
    {"--qos", "choose a `queue` that has those limits"},
    {"--mail-type", "send the mail from a job that runs `after any` this one"},
    {"--mail-user", "send the mail from a job that runs `after any` this one"},
    {"--ntasks-per-socket", "write `socket COUNT { slot COUNT { ... } }` in the node"},
    {"--sockets-per-node", "write `socket COUNT { ... }` in the node"},
    {"--cores-per-socket", "write `socket COUNT { core COUNT }` in the node"},
    {"--gpus-per-socket", "write `socket COUNT { gpu COUNT }` in the node"},
    {"--threads-per-core", "write `core COUNT { hardware-thread COUNT }`"},
    {"--mincpus", "write `core COUNT` in the node"},
    {"--tmp", "write `storage SIZE` in the node"},
    {"--distribution", "write `distribution \"block\"` or `\"cyclic\"`"},
    {"--comment", "write `attr user.comment = \"TEXT\"`"},
    {"--container", "write `container \"IMAGE\"`"},
    {"--hold", "`jsl submit` releases each job that it submits; wait with `after` or `not-before`"},
    {0},
};

/* These steer the sbatch command, which jsl runs itself, and not the job. */
static const Advice for_command[] = {
    {"--wait", "use `jsl submit --wait`"},
    {"--test-only", "use `jsl submit --dry-run`"},
    {"--wrap", "put the command in the script"},
    {"--autocomplete", "remove it"},
    {"--help", "remove it"},
    {"--usage", "remove it"},
    {"--version", "remove it"},
    {0},
};

/* As a word of a directive. */
static const char *spell(Arena *arena, const ScriptOption *option)
{
    Text text = {0};
    const char *value = option->value ? option->value : "";
    bool is_quoted = strpbrk(value, SBATCH_BLANKS "#'\"\\");
    text_add(&text, option->name);
    text_add(&text, !option->value ? "" : option->name[1] == '-' ? "=" : " ");
    text_add(&text, is_quoted ? "\"" : "");
    for (const char *at = value; *at; at++) {
        /* Escaped, a dash within the value is not taken for another option. */
        if (*at == '"' || *at == '\\' || (*at == '-' && at > value && isblank((unsigned char)at[-1])))
            text_add_char(&text, '\\');
        text_add_char(&text, *at);
    }
    text_add(&text, is_quoted ? "\"" : "");
    return text_finish(&text, arena);
}

static void keep_as_comment(Script *script, const ScriptOption *option, const char *why, const char *advice)
{
    const char *comment = arena_printf(script->arena, "# not applied: %s", spell(script->arena, option));
    script_say(script, option->line, "%s", script_comment(script, comment));
    add_advice(report(script->diagnostics, W_IGNORED_DIRECTIVE, option->span,
                      "`%s` %s, so it is kept as a comment", option->name, why),
               "%s", advice);
}

static void pass_on(Script *script, const ScriptOption *option)
{
    const char *advice = advice_on(for_command, option->name);
    if (advice) {
        keep_as_comment(script, option, "steers the sbatch command and not the job", advice);
        return;
    }
    advice = advice_on(untranslated, option->name);
    advice = advice ? advice : option->advice;
    script_say(script, option->line, "option slurm %s",
               spell_string(script->arena, spell(script->arena, option)));
    add_advice(report(script->diagnostics, W_NOT_PORTABLE, option->span,
                      "%s`%s` becomes `option slurm`, which only Slurm obeys",
                      option->is_known ? "" : "the unknown option ", option->name),
               "%s", advice ? advice : "for another system, add an `option` of its own");
}

/* sbatch takes these as they are, and so they stay; but that is seldom what was meant. */
static void warn_of_placeholders(const Script *script, const ScriptOptions *options)
{
    EACH (option, *options) {
        const char *placeholder = option->value ? script_placeholder(script, option->value) : NULL;
        if (placeholder)
            add_advice(report(script->diagnostics, W_UNEXPANDED, option->span,
                              "nothing fills in `%s` here, in sbatch or in jsl", placeholder),
                       "write the value, or declare a `param` and insert it with `\\(name)`");
    }
}

/* A batch has one set of settings, which is that of the first component. */
static void check_later_component(const Sbatch *first, const Sbatch *later)
{
    EACH (option, later->options) {
        const ScriptOption *shared = option->is_done ? NULL : script_option(&first->options, option->name);
        if (!option->is_done && !(shared && same_text(shared->value, option->value)))
            keep_as_comment(
                later->script, option, "is for one component of the job",
                "a batch's settings and options hold for all of it; give them before the first `hetjob`");
    }
}

/* sbatch carries most settings on to the next component, but not where the job runs nor what it takes there.
 */
static void warn_of_spreading(const Sbatch *first, const Sbatch *later)
{
    static const char *const settings[] = {"--partition", "--constraint", NULL};
    static const char *const passed_on[] = {
        "--nodelist",       "--nodefile",     "--nodes",     "--ntasks-per-node",
        "--ntasks-per-gpu", "--cpus-per-gpu", "--gpus",      "--gpus-per-node",
        "--gpus-per-task",  "--gres",         "--exclusive", "--licenses",
        "--hint",           "--tmp",          NULL};
    EACH (option, first->options)
        if ((is_listed(settings, option->name) || (!option->is_done && is_listed(passed_on, option->name))) &&
            !script_option(&later->options, option->name))
            add_advice(report(first->script->diagnostics, W_NOT_PORTABLE, option->span,
                              "sbatch applies `%s` to this component alone, and jsl to all of them",
                              option->name),
                       "check that the other components can run with it");
}

/* The controller reads these from the script, which jsl wraps in its own. */
static void warn_of_burst_buffers(const Script *script)
{
    EACH (line, script->lines) {
        if (line == script->first_command)
            return;
        if (starts_with(line->text, "#DW ") || starts_with(line->text, "#BB ") ||
            starts_with(line->text, "#BB_LUA "))
            add_advice(report(script->diagnostics, W_IGNORED_DIRECTIVE, line->span,
                              "Slurm does not see this request for a burst buffer in a batch's script"),
                       "put such lines in a file, and add `option slurm \"--bbf=FILE\"`");
    }
}

static void check_requeue(const Sbatch *sbatch)
{
    ScriptOption *option = script_option(&sbatch->options, "--requeue");
    const char *wanted = option ? slurm_wanted_value(option->name, option->value) : NULL;
    if (wanted)
        sbatch_reject(sbatch, option, wanted);
}

void sbatch_translate(Script *script, const ScriptComponents *components)
{
    EACH (options, *components)
        sbatch_expand_tres(script, options);
    const Sbatch first = {script, components->items[0]};
    Strings spellings = {0};
    check_requeue(&first);
    sbatch_say_array(&first);
    sbatch_say_settings(&first);
    sbatch_say_streams(&first);
    PUSH(script->arena, spellings, sbatch_say_resources(&first, components->count == 1));
    for (uint32_t i = 1; i < components->count; i++) {
        const Sbatch later = {script, components->items[i]};
        PUSH(script->arena, spellings, sbatch_say_resources(&later, false));
        check_later_component(&first, &later);
        warn_of_spreading(&first, &later);
    }
    EACH (names, spellings)
        script_say(script, NULL, "option slurm-request \"%s\"", *names);
    if (script_has_errors(script))
        return;
    EACH (option, first.options)
        if (!option->is_done)
            pass_on(script, option);
    EACH (options, *components)
        warn_of_placeholders(script, options);
    warn_of_burst_buffers(script);
    script_warn_of_body(script);
}
