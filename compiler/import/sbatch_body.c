/* Warns of what a script's commands need Slurm for: its programs and its variables. Each is named once. */
#include <ctype.h>

#include "compiler/import/sbatch_parts.h"

typedef struct {
    const char *word, *advice;
} Advice;

static const Advice programs[] = {
    {"srun", "write `$JSL_LAUNCH COMMAND`, which starts the batch's tasks on every system"},
    {"sbatch", "make that script a job of this program, with `after` if it has to wait"},
    {"salloc", "ask for those resources in a job of this program"},
    {"scontrol", "`$JSL_HOSTS` lists the hosts, with commas, and `$JSL_LEADER` is the first"},
    {"sbcast", "`file \"NAME\" from \"PATH\"` puts a file in `$JSL_FILES` on every node"},
    {"scancel", "end the script with `exit`; a `service` is stopped when the others have ended"},
    {"squeue", "let one job wait for another with `after`"},
    {"sacct", "run it only where it exists, after `command -v sacct &&`"},
};

/* Each by what follows `SLURM_`. */
static const Advice variables[] = {
    {"JOB_ID", "write `$JSL_JOB_ID`"},
    {"JOBID", "write `$JSL_JOB_ID`"},
    {"ARRAY_JOB_ID", "write `$JSL_JOB_ID`, which differs for each job of a sweep"},
    {"NTASKS", "write `$JSL_TASKS`"},
    {"NPROCS", "write `$JSL_TASKS`"},
    {"PROCID", "write `$JSL_RANK`"},
    {"LOCALID", "write `$JSL_LOCAL_RANK`"},
    {"NODEID", "write `$JSL_NODE_RANK`"},
    {"NNODES", "write `$JSL_NODES`"},
    {"JOB_NUM_NODES", "write `$JSL_NODES`"},
    {"NODELIST", "write `$JSL_HOSTS`, which lists every host, with commas"},
    {"JOB_NODELIST", "write `$JSL_HOSTS`, which lists every host, with commas"},
    {"LAUNCH_NODE_IPADDR", "write `$JSL_LEADER`, the first host"},
    {"CPUS_PER_TASK", "write `$JSL_CORES`"},
    {"NTASKS_PER_NODE", "write `$((JSL_TASKS / JSL_NODES))`"},
    {"TASKS_PER_NODE", "write `$((JSL_TASKS / JSL_NODES))`"},
    {"CPUS_ON_NODE", "write `$((JSL_CORES * JSL_TASKS / JSL_NODES))`"},
    {"JOB_CPUS_PER_NODE", "write `$((JSL_CORES * JSL_TASKS / JSL_NODES))`"},
    {"SUBMIT_DIR", "write `$PWD`: a job starts where it was submitted, unless it has a `cwd`"},
    {"TMPDIR", "write `${TMPDIR:-/tmp}`"},
};

static const char *advice_for(const Advice *table, size_t count, const char *word)
{
    for (size_t i = 0; i < count; i++)
        if (same_text(table[i].word, word))
            return table[i].advice;
    return NULL;
}

static bool is_word_character(char character)
{
    return isalnum((unsigned char)character) || character == '_';
}

/* Not `srun.log`, `job.sbatch`, `my-srun` or `srun=1`. */
static bool stands_alone(const ScriptLine *line, const char *word, size_t length)
{
    return (word == line->text || strchr(" \t;&|(`\"'=/", word[-1])) && strchr(" \t;&|)`\"'\\", word[length]);
}

static void check_word(const Script *script, const ScriptLine *line, const char *start, size_t length,
                       Map *seen)
{
    const char *word = arena_strndup(script->arena, start, length), *advice = NULL;
    bool is_variable = starts_with(word, "SLURM_") || starts_with(word, "SLURMD_");
    if (is_variable && start[length] != '=' && !(script->sweep && starts_with(word, "SLURM_ARRAY_TASK_"))) {
        advice = advice_for(variables, LENGTH_OF(variables), word + strlen("SLURM_"));
        advice =
            advice ? advice
            : starts_with(word, "SLURM_ARRAY_TASK_")
                ? "make the batch a sweep, as `batch NAME for index in 0..9`, "
                  "with `env SLURM_ARRAY_TASK_ID = index`"
            : same_text(word, "SLURMD_NODENAME")
                ? "write `$(hostname)`"
                : arena_printf(script->arena, "give it a value in the batch, with `env %s = VALUE`", word);
    } else if (stands_alone(line, start, length)) {
        advice = advice_for(programs, LENGTH_OF(programs), word);
    }
    if (!advice || map_get(seen, word))
        return;
    map_put(script->arena, seen, word, word);
    add_advice(report(script->diagnostics, W_NOT_PORTABLE, script_span(line, start, length),
                      is_variable ? "only Slurm sets `%s`" : "only Slurm has `%s`", word),
               "%s", advice);
}

const char *script_end_of_code(const char *text)
{
    char quote = '\0';
    const char *at = text;
    for (; *at && (quote || *at != '#' || (at > text && !isblank((unsigned char)at[-1]))); at++) {
        if (*at == quote)
            quote = '\0';
        else if (!quote && (*at == '"' || *at == '\''))
            quote = *at;
    }
    return at;
}

void sbatch_warn_of_body(const Script *script)
{
    Map seen = {0};
    EACH (line, script->lines) {
        const char *end = script_end_of_code(line->text);
        for (const char *at = line->text; at < end; at++) {
            const char *start = at;
            while (is_word_character(*at))
                at++;
            if (*start == 's' || *start == 'S')
                check_word(script, line, start, (size_t)(at - start), &seen);
        }
    }
}

bool sbatch_body_mentions(const Script *script, const char *word)
{
    EACH (line, script->lines)
        if (!line->is_taken && strstr(line->text, word))
            return true;
    return false;
}
