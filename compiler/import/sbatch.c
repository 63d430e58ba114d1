/* Says a script's options in the language, and passes on those that it has no word for. */
#include "compiler/import/sbatch.h"

#include "compiler/import/sbatch_parts.h"

typedef struct {
    const char *name, *advice;
    bool is_for_command; /* it steers the sbatch command, which jsl runs itself, and not the job */
} Untranslated;

static const Untranslated untranslated[] = {
    {"--nodelist",
     "write `require \"host:LIST\"`, which means only these hosts where Slurm means at least these", false},
    {"--nodefile",
     "write `require \"host:LIST\"`, which means only these hosts where Slurm means at least these", false},
    {"--qos", "choose a `queue` that has those limits", false},
    {"--mail-type", "send the mail from a job that runs `after any` this one", false},
    {"--mail-user", "send the mail from a job that runs `after any` this one", false},
    {"--ntasks-per-socket", "write `socket COUNT { slot COUNT { ... } }` in the node", false},
    {"--sockets-per-node", "write `socket COUNT { ... }` in the node", false},
    {"--cores-per-socket", "write `socket COUNT { core COUNT }` in the node", false},
    {"--gpus-per-socket", "write `socket COUNT { gpu COUNT }` in the node", false},
    {"--threads-per-core", "write `core COUNT { hardware-thread COUNT }`", false},
    {"--mincpus", "write `core COUNT` in the node", false},
    {"--tmp", "write `storage SIZE` in the node", false},
    {"--distribution", "write `distribution \"block\"` or `\"cyclic\"`", false},
    {"--comment", "write `attr user.comment = \"TEXT\"`", false},
    {"--container", "write `container \"IMAGE\"`", false},
    {"--hold", "`jsl submit` releases each job that it submits; wait with `after` or `not-before`", false},
    {"--wait", "use `jsl submit --wait`", true},
    {"--test-only", "use `jsl submit --dry-run`", true},
    {"--wrap", "put the command in the script", true},
    {"--help", "remove it", true},
    {"--usage", "remove it", true},
    {"--version", "remove it", true},
};

static Untranslated about(const SbatchOption *option)
{
    for (size_t i = 0; i < LENGTH_OF(untranslated); i++)
        if (same_text(untranslated[i].name, option->name))
            return untranslated[i];
    return (Untranslated){option->name,
                          option->advice ? option->advice : "for another system, add an `option` of its own",
                          false};
}

static void keep_as_comment(Script *script, const SbatchOption *option, const char *why, const char *advice)
{
    const char *comment =
        arena_printf(script->arena, "# not applied: %s", sbatch_spell(script->arena, option));
    script_say(script, option->line, "%s", script_comment(script, comment));
    add_advice(report(script->diagnostics, W_IGNORED_DIRECTIVE, option->span,
                      "`%s` %s, so it is kept as a comment", option->name, why),
               "%s", advice);
}

static void pass_on(Script *script, const SbatchOption *option)
{
    Untranslated facts = about(option);
    if (facts.is_for_command) {
        keep_as_comment(script, option, "steers the sbatch command and not the job", facts.advice);
        return;
    }
    script_say(script, option->line, "option slurm %s",
               script_quote(script, sbatch_spell(script->arena, option)));
    add_advice(report(script->diagnostics, W_NOT_PORTABLE, option->span,
                      "%s`%s` becomes `option slurm`, which other systems ignore",
                      option->is_known ? "" : "the unknown option ", option->name),
               "%s", facts.advice);
}

/* sbatch takes these as they are, and so they stay; but that is seldom what was meant. */
static void warn_of_placeholders(const Sbatch *sbatch)
{
    const Script *script = sbatch->script;
    EACH (option, sbatch->options) {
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
        const SbatchOption *shared = option->is_done ? NULL : sbatch_find(first, option->name);
        if (!option->is_done && !(shared && same_text(shared->value, option->value)))
            keep_as_comment(
                later->script, option, "is for one component of the job",
                "a batch's settings and options hold for all of it; give them before the first `hetjob`");
    }
}

void read_sbatch(Script *script)
{
    size_t errors = script->diagnostics->errors;
    SbatchComponents components = sbatch_read_directives(script);
    const Sbatch *first = components.items;
    sbatch_say_array(first);
    sbatch_say_settings(first);
    sbatch_say_resources(first, components.count == 1);
    for (uint32_t i = 1; i < components.count; i++) {
        sbatch_say_resources(&components.items[i], false);
        check_later_component(first, &components.items[i]);
    }
    if (script->diagnostics->errors > errors)
        return;
    EACH (option, first->options)
        if (!option->is_done)
            pass_on(script, option);
    EACH (component, components)
        warn_of_placeholders(component);
    sbatch_warn_of_body(script);
}
