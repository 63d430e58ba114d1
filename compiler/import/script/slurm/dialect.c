/* How sbatch reads a script, and what the script's commands may need Slurm for. */
#include "compiler/import/script/dialect.h"

#include "compiler/import/script/slurm/parts.h"

/* ---- Directives ---------------------------------------------------------------------------------------- */

/* Slurm still obeys its first marker, `#SLURM`; but would refuse a heading such as `#SLURM settings`. */
static size_t marker_length(const char *line)
{
    size_t old = strlen("#SLURM");
    if (starts_with(line, "#SLURM"))
        return line[old + strspn(line + old, SBATCH_BLANKS)] == '-' ? old : 0;
    return starts_with(line, "#SBATCH") ? strlen("#SBATCH") : 0;
}

static bool is_obeyed(WordReader *reader)
{
    const Script *script = reader->script;
    const ScriptLine *line = reader->line;
    size_t indent = strspn(line->text, SBATCH_BLANKS);
    bool is_late = script->first_command && line >= script->first_command;
    if (!marker_length(line->text + indent) || (is_late && indent))
        return false;
    if (!is_late && !indent)
        return true;
    Diagnostic *ignored = report(script->diagnostics, W_IGNORED_DIRECTIVE, line->span,
                                 "this directive %s, so it is not applied",
                                 is_late ? "comes after the first command" : "is indented");
    if (is_late)
        add_note_at(ignored, script->first_command->span, "the first command is here");
    add_advice(ignored, "sbatch ignores it too; if it is meant, move it %s and import again",
               is_late ? "above that command" : "to the start of its line");
    return false;
}

static void report_open_quote(const WordReader *reader, const char *word_start)
{
    add_advice(report(reader->script->diagnostics, E_DIRECTIVE,
                      script_span(reader->line, word_start, strlen(word_start)),
                      "a quote in this directive is never closed"),
               "close it, or put a backslash before it");
}

/* ---- Options, as getopt_long reads them ---------------------------------------------------------------- */

static bool is_option(const char *word)
{
    return word[0] == '-' && word[1];
}

static bool takes_next_word(const OptionReader *reader)
{
    const ScriptWord *next = reader->word + 1;
    return reader->known ? reader->known->arity == ONE_VALUE
                         : next->line == reader->word->line && next->text[0] != '-';
}

static void reject_word(const OptionReader *reader, const char *fault, const char *advice)
{
    const Script *script = reader->script;
    const ScriptWord *word = reader->word;
    if (!sbatch_explain_otherwise(script, word->text, word->span))
        add_advice(report(script->diagnostics, E_DIRECTIVE, word->span, "`%s` %s", word->text, fault), "%s",
                   advice);
}

static void report_fault(const OptionReader *reader, OptionFault fault)
{
    const ScriptWord *word = reader->word;
    const char *rest_of_line = word->line->text + (word->span.start - word->line->span.start);
    switch (fault) {
    case OPTION_STRAY:
        if (!script_reject_placeholder(reader->script, rest_of_line, word->span))
            reject_word(
                reader, "is neither an option nor the value of one",
                "quote a value that holds blanks, put no blank beside `=`, and start a comment with `#`");
        break;
    case OPTION_BAD_NAME:
        reject_word(reader, "is not an option", "write it as `--name=value`");
        break;
    case OPTION_ABBREVIATED:
        reject_word(reader,
                    arena_printf(reader->script->arena, "could be `%s` or `%s`", reader->known->name,
                                 reader->rival->name),
                    "write the option in full");
        break;
    case OPTION_LACKS_VALUE:
        reject_word(reader, "has no value", "give it one, or remove it");
        break;
    case OPTION_EXTRA_VALUE:
        reject_word(reader, "gives a value to an option that takes none", "remove the `=` and what follows");
        break;
    case OPTION_UNKNOWN: /* it is warned of when it is passed on */
        break;
    }
}

/* ---- The body ------------------------------------------------------------------------------------------ */

static const Advice advice[] = {
    {"srun", "write `$JSL_LAUNCH COMMAND`, which starts the batch's tasks on every system"},
    {"sbatch", "make that script a job of this program, with `after` if it has to wait"},
    {"salloc", "ask for those resources in a job of this program"},
    {"scontrol", "`$JSL_HOSTS` lists the hosts, with commas, and `$JSL_LEADER` is the first"},
    {"sbcast", "`file \"NAME\" from \"PATH\"` puts a file in `$JSL_FILES` on every node"},
    {"scancel", "end the script with `exit`; a `service` is stopped when the others have ended"},
    {"squeue", "let one job wait for another with `after`"},
    {"sacct", "run it only where it exists, after `command -v sacct &&`"},
    {"SLURM_JOB_ID", "write `$JSL_JOB_ID`"},
    {"SLURM_JOBID", "write `$JSL_JOB_ID`"},
    {"SLURM_ARRAY_JOB_ID", "write `$JSL_JOB_ID`, which differs for each job of a sweep"},
    {"SLURM_NTASKS", "write `$JSL_TASKS`"},
    {"SLURM_NPROCS", "write `$JSL_TASKS`"},
    {"SLURM_PROCID", "write `$JSL_RANK`"},
    {"SLURM_LOCALID", "write `$JSL_LOCAL_RANK`"},
    {"SLURM_NODEID", "write `$JSL_NODE_RANK`"},
    {"SLURM_NNODES", "write `$JSL_NODES`"},
    {"SLURM_JOB_NUM_NODES", "write `$JSL_NODES`"},
    {"SLURM_NODELIST", "write `$JSL_HOSTS`, which lists every host, with commas"},
    {"SLURM_JOB_NODELIST", "write `$JSL_HOSTS`, which lists every host, with commas"},
    {"SLURM_LAUNCH_NODE_IPADDR", "write `$JSL_LEADER`, the first host"},
    {"SLURM_CPUS_PER_TASK", "write `$JSL_CORES`"},
    {"SLURM_NTASKS_PER_NODE", "write `$((JSL_TASKS / JSL_NODES))`"},
    {"SLURM_TASKS_PER_NODE", "write `$((JSL_TASKS / JSL_NODES))`"},
    {"SLURM_CPUS_ON_NODE", "write `$((JSL_CORES * JSL_TASKS / JSL_NODES))`"},
    {"SLURM_JOB_CPUS_PER_NODE", "write `$((JSL_CORES * JSL_TASKS / JSL_NODES))`"},
    {"SLURM_SUBMIT_DIR", "write `$PWD`: a job starts where it was submitted, unless it has a `cwd`"},
    {"SLURM_TMPDIR", "write `${TMPDIR:-/tmp}`"},
    {"SLURMD_NODENAME", "write `$(hostname)`"},
    {0},
};

static const char *other_advice(Arena *arena, const char *use)
{
    if (starts_with(use, "SLURM_ARRAY_TASK_"))
        return "make the batch a sweep, as `batch NAME for index in 0..9`, with `env SLURM_ARRAY_TASK_ID = "
               "index`";
    return *use == 'S' ? arena_printf(arena, "give it a value in the batch, with `env %s = VALUE`", use)
                       : NULL;
}

static size_t use_length(const Script *script, const char *line, const char *at)
{
    size_t length = script_name_length(at);
    if (starts_with(at, "SLURM_") || starts_with(at, "SLURMD_"))
        return at[length] == '=' || (script->sweep && starts_with(at, "SLURM_ARRAY_TASK_")) ? 0 : length;
    /* Not `srun.log`, `job.sbatch`, `my-srun` or `srun=1`. */
    bool stands_alone =
        (at == line || strchr(" \t;&|(`\"'=/", at[-1])) && strchr(" \t;&|)`\"'\\", at[length]);
    return *at == 's' && stands_alone ? length : 0;
}

const Dialect slurm_dialect = {
    .system = "Slurm",
    .command = "sbatch",
    .marker_length = marker_length,
    .words = {.is_obeyed = is_obeyed,
              .separators = (const char *const[]){"hetjob", "packjob", NULL},
              .blanks = SBATCH_BLANKS,
              .operators = "",
              .escapes_in_quotes = true,
              .stops_at_empty_word = true,
              .refuses_templates = true,
              .report_open_quote = report_open_quote},
    .options = {.known = sbatch_options,
                .synonyms = slurm_synonyms,
                .adding_up = (const char *const[]){"--mail-type", "--verbose", NULL},
                .warns_of_repeats = true,
                .is_option = is_option,
                .may_be_added = slurm_may_add,
                .takes_next_word = takes_next_word,
                .report = report_fault},
    .body = {use_length, advice, other_advice},
    .translate = sbatch_translate,
};
