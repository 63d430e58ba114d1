/* `--tres-per-task`, whose CPUs and GPUs sbatch treats as `--cpus-per-task` and `--gpus-per-task`. */
#include <strings.h>

#include "compiler/import/script/slurm/parts.h"
#include "compiler/target/slurm/slurm.h"

/* What follows the name and its `=` or `:`, with colons only; or NULL. */
static const char *value_of(Arena *arena, const char *entry, const char *name)
{
    size_t length = strlen(name);
    if (strncasecmp(entry, name, length) != 0 || !strspn(entry + length, "=:"))
        return NULL;
    char *value = arena_strdup(arena, entry + length + 1), *equals = strchr(value, '=');
    if (equals)
        *equals = ':';
    return value;
}

static void add_sibling(Script *script, ScriptOptions *options, ScriptOption sibling, const char *name,
                        const char *value)
{
    if (!value)
        return;
    sbatch_reject_both(script, script_option(options, name), &sibling);
    sibling.name = name;
    sibling.value = value;
    PUSH(script->arena, *options, sibling);
}

void sbatch_expand_tres(Script *script, ScriptOptions *options)
{
    ScriptOption *option = script_option(options, "--tres-per-task");
    if (!option)
        return;
    const ScriptOption whole = *option;
    const char *cpus = NULL, *gpus = NULL, *others = NULL;
    Strings entries = sbatch_split(script->arena, option->value, ",");
    EACH (entry, entries) {
        const char *value = value_of(script->arena, *entry, "cpu");
        if (value)
            cpus = value;
        else if ((value = value_of(script->arena, *entry, "gres/gpu")) ||
                 (value = value_of(script->arena, *entry, "gres:gpu")))
            gpus = slurm_joined(script->arena, gpus, ',', value);
        else
            others = slurm_joined(script->arena, others, ',', *entry);
    }
    option->value = others ? others : option->value;
    option->is_done = !others;
    add_sibling(script, options, whole, "--cpus-per-task", cpus);
    add_sibling(script, options, whole, "--gpus-per-task", gpus);
}
