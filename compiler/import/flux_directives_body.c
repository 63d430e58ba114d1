/* Warns of what a script's commands need Flux for: its subcommands and its variables. Each is named once. */
#include <ctype.h>

#include "compiler/import/flux_directives_job.h"

#define AS_JOBS "make each a `job` in this batch, in place of its script; `after` orders them"

static const char *advice_for(const char *words)
{
    static const char *const rows[][2] = {
        {"flux run", "write `$JSL_LAUNCH COMMAND`, which starts the batch's tasks on every system"},
        {"flux exec", "write `$JSL_LAUNCH COMMAND`, with `tasks 1 per node` in the batch"},
        {"flux submit", AS_JOBS},
        {"flux bulksubmit", AS_JOBS},
        {"flux batch", AS_JOBS},
        {"flux alloc", AS_JOBS},
        {"flux queue", "a batch that holds jobs waits for them by itself"},
        {"flux hostlist", "`$JSL_HOSTS` lists the hosts, with commas, and `$JSL_LEADER` is the first"},
        {"flux getattr", "`$JSL_NODES`, `$JSL_HOSTS` and `$JSL_JOB_ID` describe the batch on every system"},
        {"flux resource", "`$JSL_NODES`, `$JSL_TASKS` and `$JSL_CORES` count what the batch has"},
        {"FLUX_JOB_ID", "write `$JSL_JOB_ID`"},
        {"FLUX_ENCLOSING_ID", "write `$JSL_JOB_ID`"},
        {"FLUX_JOB_SIZE", "write `$JSL_TASKS`"},
        {"FLUX_JOB_NNODES", "write `$JSL_NODES`"},
        {"FLUX_TASK_RANK", "write `$JSL_RANK`"},
        {"FLUX_TASK_LOCAL_ID", "write `$JSL_LOCAL_RANK`"},
        {"FLUX_JOB_TMPDIR", "write `$JSL_FILES` for the job's own files, and `${TMPDIR:-/tmp}` for scratch"},
    };
    for (size_t i = 0; i < LENGTH_OF(rows); i++)
        if (same_text(rows[i][0], words))
            return rows[i][1];
    return *words == 'f' ? "run it only where it exists, after `command -v flux &&`"
                         : "give it a value in the batch with `env`, or do without it";
}

static size_t name_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return length;
}

/* Whether a shell would run the word that starts here, so that `echo the flux is` passes. */
static bool starts_command(const char *line, const char *word)
{
    static const char *const leaders[] = {"time", "exec",  "then",  "else", "do",
                                          "if",   "while", "until", "nohup"};
    const char *end = word;
    while (end > line && isblank((unsigned char)end[-1]))
        end--;
    const char *before = end;
    while (before > line && !isblank((unsigned char)before[-1]))
        before--;
    size_t length = name_length(before);
    for (size_t i = 0; i < LENGTH_OF(leaders); i++)
        if (strlen(leaders[i]) == length && starts_with(before, leaders[i]))
            return true;
    return end == line || strchr(";&|(`/{!", end[-1]) || (length && before[length] == '=');
}

/* Of `flux SUBCOMMAND` or `FLUX_NAME`, if one starts here; else 0. */
static size_t use_length(const char *line, const char *at)
{
    if (starts_with(at, "FLUX_"))
        return at[name_length(at)] == '=' ? 0 : name_length(at);
    size_t start = strlen("flux ");
    bool is_call = starts_with(at, "flux ") && islower((unsigned char)at[start]) && starts_command(line, at);
    return is_call ? start + name_length(at + start) : 0;
}

void flux_warn_of_body(const Script *script)
{
    Map seen = {0};
    EACH (line, script->lines) {
        const char *end = line->is_taken ? line->text : script_end_of_code(line->text);
        for (const char *at = line->text; at < end; at += name_length(at) + 1) {
            size_t length = use_length(line->text, at);
            const char *words = length ? arena_strndup(script->arena, at, length) : NULL;
            if (!words || map_get(&seen, words))
                continue;
            map_put(script->arena, &seen, words, line);
            add_advice(report(script->diagnostics, W_NOT_PORTABLE, script_span(line, at, length),
                              "only Flux %s `%s`", *words == 'f' ? "has" : "sets", words),
                       "%s", advice_for(words));
        }
    }
}
