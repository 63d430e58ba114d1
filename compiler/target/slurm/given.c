/* Refuses, on its statement, a name, path or option that Slurm would refuse when the job is submitted. */
#include <math.h>

#include "compiler/target/slurm/options.h"

typedef struct {
    const char *target; /* of an `option` */
    const char *name;
    const KnownOption *options;
} SlurmCommand;

static const SlurmCommand sbatch = {"slurm", "sbatch", sbatch_options}, srun = {"srun", "srun", srun_options};

/* ---- Names and paths ---- */

static void check_length(const Emitter *emitter, const char *what, TextSetting text, int most)
{
    if (text.text && strlen(text.text) > (size_t)most)
        report_refusal(emitter, E_TARGET_LIMIT, text.span, "slurm takes at most %d bytes for %s", most, what);
}

void slurm_check_name(const Emitter *emitter, const char *what, TextSetting name)
{
    if (name.text && !slurm_is_plain(name.text))
        add_advice(report_refusal(emitter, E_TARGET_LIMIT, name.span,
                                  "slurm cannot take this as the name of %s", what),
                   "such a name has only ASCII letters, digits and `_-./,:+@`");
    else
        check_length(emitter, what, name, SLURM_LONGEST_NAME);
}

static void check_path(const Emitter *emitter, const Job *job, TextSetting path)
{
    Strings parts = path.text ? stream_path_parts(emitter->scratch, job, path.text) : (Strings){0};
    path.text = NULL;
    EACH (part, parts)
        path.text = slurm_joined(emitter->scratch, path.text, '0', *part);
    check_length(emitter, "a path", path, SLURM_LONGEST_PATH);
}

/* Asked for that one, srun names its plugins, runs nothing, and succeeds. */
static void check_plugin(const Emitter *emitter, TextSetting plugin)
{
    if (same_text(plugin.text, "list"))
        add_advice(report_refusal(emitter, E_TARGET_LIMIT, plugin.span, "`list` is not an MPI plugin"),
                   "name one that `srun --mpi=list` shows, such as \"pmi2\" or \"pmix\"");
}

static void check_plugin_variable(const Emitter *emitter, const Environment *environment)
{
    EACH (variable, *environment)
        if (same_text(variable->name, "SLURM_MPI_TYPE"))
            check_plugin(emitter, (TextSetting){variable->value, variable->span});
}

/* ---- Each option ---- */

/* With these the command runs nothing, or not as jsl needs; most would still succeed. */
static const char *instead_of(const SlurmCommand *command, const SlurmOption *option)
{
    static const struct {
        const SlurmCommand *command; /* NULL for both */
        const char *name, *value, *instead;
    } taken[] = {
        {&sbatch, "--array", NULL, "use `job NAME for ...`"},
        {&sbatch, "--wrap", NULL, "use `run`"},
        {&sbatch, "--wait", NULL, "use `jsl submit --wait`"},
        {NULL, "--test-only", NULL, "use `jsl submit --dry-run`"},
        {&srun, "--multi-prog", NULL, "give each kind of slot its own `run`"},
        {&srun, "--async", NULL, "remove it"},
        {NULL, "--gres", "help", "name a resource"},
        {NULL, "--gres", "list", "name a resource"},
        {NULL, "--autocomplete", NULL, "remove it"},
        {NULL, "--help", NULL, "remove it"},
        {NULL, "--usage", NULL, "remove it"},
        {NULL, "--version", NULL, "remove it"},
    };
    for (size_t i = 0; i < LENGTH_OF(taken); i++)
        if ((!taken[i].command || taken[i].command == command) && same_text(taken[i].name, option->name) &&
            (!taken[i].value || same_text(taken[i].value, option->value)))
            return taken[i].instead;
    return NULL;
}

static void check_sound(const Emitter *emitter, const SlurmCommand *command, const SlurmOption *option,
                        Span span)
{
    const char *instead = instead_of(command, option),
               *wanted = slurm_wanted_value(option->name, option->value);
    if (instead)
        add_advice(report_refusal(emitter, E_TARGET_LIMIT, span, "jsl cannot follow a job that has `%s`",
                                  option->name),
                   "%s", instead);
    else if (same_text(option->known->name, "--workdir"))
        add_advice(report_refusal(emitter, E_TARGET_LIMIT, span, "sbatch no longer has `--workdir`"),
                   "use `cwd`");
    else if (same_text(option->name, "--mpi"))
        check_plugin(emitter, (TextSetting){option->value, span});
    else if (wanted)
        add_advice(report_refusal(emitter, E_TARGET_LIMIT, span, "%s refuses this value of `%s`",
                                  command->name, option->name),
                   "write %s", wanted);
}

/* Sites add --x11 to sbatch with a plugin. */
static void report_unknown(const Emitter *emitter, const SlurmCommand *command, const char *name, Span span)
{
    const SlurmCommand *other = command == &sbatch ? &srun : &sbatch;
    const KnownOption *rival, *theirs = option_by_name(other->options, name, &rival);
    if (theirs && same_text(theirs->name, name) && !same_text(name, "--x11")) {
        add_advice(report_refusal(emitter, E_TARGET_LIMIT, span, "`%s` is an option of %s, and not of %s",
                                  name, other->name, command->name),
                   "write `option %s`", other->target);
        return;
    }
    const char *nearest = option_nearest(command->options, name);
    Diagnostic *warning =
        report(emitter->diagnostics, W_UNKNOWN_OPTION, span,
               "%s will refuse `%s`, unless the site has a plugin that adds it", command->name, name);
    if (nearest)
        add_advice(warning, "did you mean `%s`?", option_proper_name(slurm_synonyms, nearest));
    else
        add_advice(warning, "if it has, add `# jsl: allow unknown-option`");
}

/* Says whether the options after it are worth checking. */
static bool check_one(const Emitter *emitter, const SlurmCommand *command, const SlurmOption *option,
                      Span span)
{
    const char *name = option->name;
    switch (option->fault) {
    case SLURM_SOUND:
        check_sound(emitter, command, option, span);
        return true;
    case SLURM_UNKNOWN:
        report_unknown(emitter, command, name, span);
        return true;
    case SLURM_STRAY:
        add_advice(
            report_refusal(emitter, E_TARGET_LIMIT, span, "`%s` is not an option of %s", name, command->name),
            "write `--name=value`, with quotes around a value that holds blanks");
        break;
    case SLURM_AMBIGUOUS:
        add_advice(report_refusal(emitter, E_TARGET_LIMIT, span, "`%s` could be `%s` or `%s`", name,
                                  option->known->name, option->rival->name),
                   "write the option in full");
        break;
    case SLURM_LACKS_VALUE:
        report_refusal(emitter, E_TARGET_LIMIT, span, "`%s` needs a value", name);
        break;
    case SLURM_EXTRA_VALUE:
        report_refusal(emitter, E_TARGET_LIMIT, span, "`%s` takes no value", name);
        break;
    case SLURM_OPEN_QUOTE:
        report_refusal(emitter, E_TARGET_LIMIT, span, "a quote in this option is not closed");
        break;
    }
    return false;
}

static void check_option(const Emitter *emitter, const SlurmCommand *command, const Option *option)
{
    if (option->text[0] != '-' || strpbrk(option->text, "\n\r")) {
        report_refusal(emitter, E_TARGET_LIMIT, option->span,
                       "an option of %s is one line that starts with `-`", command->name);
        return;
    }
    SlurmOptions options = slurm_read_options(emitter->scratch, command->options, option->text);
    EACH (each, options)
        if (!check_one(emitter, command, each, option->span))
            return;
}

/* steps.sh finds the steps of a batch by their names, to see them start and to signal them. */
static void check_step_name(const Emitter *emitter, const Option *option)
{
    SlurmOptions options = slurm_read_options(emitter->scratch, srun_options, option->text);
    if (slurm_find_option(&options, "--job-name"))
        add_advice(report_refusal(emitter, E_TARGET_LIMIT, option->span,
                                  "jsl cannot follow the steps of a batch if they have `--job-name`"),
                   "remove it");
}

/* A value is slow to check, and most are the same throughout a sweep. */
static bool is_checked_already(const Job *job, const Option *option)
{
    const Job *first = job->sweep ? job->sweep->jobs.items[0] : job;
    EACH (other, first->options)
        if (first != job && same_text(other->target, option->target) && same_text(other->text, option->text))
            return true;
    return false;
}

void slurm_check_given(const Emitter *emitter, const Job *job)
{
    check_length(emitter, "a job's name",
                 (TextSetting){job_name(job), job->name.text ? job->name.span : job->span},
                 SLURM_LONGEST_NAME);
    check_length(emitter, "a path", job->cwd, SLURM_LONGEST_PATH);
    check_path(emitter, job, job->input);
    check_path(emitter, job, job->output);
    check_path(emitter, job, job->error);
    check_plugin(emitter, job->pmi);
    check_plugin_variable(emitter, &job->environment);
    EACH (task, job->tasks)
        check_plugin_variable(emitter, &task->environment);
    EACH (option, job->options) {
        const SlurmCommand *command = same_text(option->target, srun.target) ? &srun : &sbatch;
        if (same_text(option->target, command->target) && !is_checked_already(job, option))
            check_option(emitter, command, option);
        if (command == &srun && (job->batch || job->kind == JOB_BATCH))
            check_step_name(emitter, option);
    }
}

/* ---- Options together ---- */

/* Whether a component of the job has both, among jsl's own directives too. */
static bool has_both(const Emitter *emitter, const Job *job, const char *one, const char *other)
{
    Emitter silent = *emitter;
    silent.diagnostics = NULL;
    Strings lines = sbatch_split(emitter->scratch, slurm_directives(&silent, job), "\n");
    bool has_one = false, has_other = false;
    EACH (line, lines) {
        SlurmOptions options = slurm_read_options(emitter->scratch, sbatch_options, strchrnul(*line, ' '));
        if (same_text(*line, "#SBATCH hetjob"))
            has_one = has_other = false;
        has_one |= slurm_find_option(&options, one) != NULL;
        has_other |= slurm_find_option(&options, other) != NULL;
        if (has_one && has_other)
            return true;
    }
    return false;
}

static void check_least_time(const Emitter *emitter, const Job *job)
{
    const char *least = slurm_own_value(emitter->scratch, job, "--time-min");
    int64_t seconds;
    if (least && slurm_read_seconds(least, &seconds) && job->duration.seconds > 0 &&
        !slurm_own_option(job, "--time") && ceil((double)seconds / 60) > ceil(job->duration.seconds / 60))
        add_note_at(report_refusal(emitter, E_TARGET_LIMIT, slurm_own_option(job, "--time-min")->span,
                                   "slurm refuses a `--time-min` that is longer than the job's `duration`"),
                    job->duration.span, "that is here");
}

void slurm_check_together(const Emitter *emitter, const Job *job, const SlurmConstraint *constraint)
{
    static const char *const exclusions[][2] = {
        {"--mem", "--mem-per-cpu"},
        {"--mem", "--mem-per-gpu"},
        {"--mem-per-cpu", "--mem-per-gpu"},
        {"--cpus-per-task", "--cpus-per-gpu"},
        {"--ntasks-per-gpu", "--gpus-per-task"},
        {"--ntasks-per-gpu", "--gpus-per-socket"},
        {"--ntasks-per-gpu", "--ntasks-per-node"},
        {"--core-spec", "--thread-spec"},
        {"--bb", "--bbf"},
    };
    for (size_t i = 0; i < LENGTH_OF(exclusions); i++) {
        const char *one = exclusions[i][0], *other = exclusions[i][1];
        const Option *first = slurm_own_option(job, one), *second = slurm_own_option(job, other);
        if ((!first && !second) || !has_both(emitter, job, one, other))
            continue;
        Diagnostic *error = report_refusal(emitter, E_TARGET_LIMIT, (second ? second : first)->span,
                                           "sbatch takes only one of `%s` and `%s`", one, other);
        if (!first || !second)
            add_advice(error, "the job's resources need `%s`", first ? other : one);
        else if (first != second)
            add_note_at(error, first->span, "the other is here");
    }
    check_least_time(emitter, job);
    const Option *dependency = slurm_own_option(job, "--dependency");
    if (dependency && (job->dependencies.count || job->limit.jobs))
        report_refusal(emitter, E_TARGET_LIMIT, dependency->span,
                       "slurm keeps one list of dependencies, and this job's `after` or `limit` needs it");
    const Option *refusal = slurm_own_option(job, "--no-requeue");
    if (refusal && job->retry.times)
        add_note_at(
            report_refusal(emitter, E_TARGET_LIMIT, refusal->span, "on slurm, `retry` requeues the job"),
            job->retry.span, "that is here");
    const Option *exclusion = slurm_own_option(job, "--exclude");
    if (exclusion && constraint->only_hosts && !constraint->takes_all_hosts)
        add_advice(report_refusal(emitter, E_TARGET_LIMIT, exclusion->span,
                                  "slurm keeps one list of excluded hosts, and this job's `host:` needs it"),
                   "write `require \"not host:LIST\"`");
    if (constraint->features)
        check_length(emitter, "a job's features",
                     (TextSetting){constraint->features, job->requirements.items->span}, SLURM_LONGEST_NAME);
}
