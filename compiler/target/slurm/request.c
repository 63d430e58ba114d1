/* The #SBATCH lines of a job. */
#include <math.h>

#include "compiler/target/slurm/options.h"

/* The steps that a script starts would each inherit --gpus-per-task, and some sites take only --gres. */
static bool asks_gpus_by_node(const Job *job, const SlurmPart *part)
{
    return job->kind == JOB_BATCH && (part->units == 1 || part->units_per_node == 1) &&
           !slurm_own_option(job, "--gres") && !slurm_own_option(job, "--gpus-per-task") &&
           !slurm_own_option(job, "--gpus-per-node");
}

/*
 * A batch's script may read SLURM_NTASKS_PER_NODE; and told only of one task of several CPUs, Slurm lists the
 * waiting job with two nodes. Returns 0 if there is nothing to add.
 */
static int64_t tasks_of_only_node(const Job *job, const SlurmPart *part)
{
    if (job->kind != JOB_BATCH || slurm_own_option(job, "--ntasks") ||
        slurm_own_option(job, "--ntasks-per-gpu"))
        return 0;
    if (part->nodes)
        return part->most_nodes == 1 ? part->units_per_node : 0;
    return part->units == 1 && part->cores > 1 && job->tasks.count == 1 &&
           job->tasks.items->count.kind != TASKS_TOTAL;
}

/* sbatch takes tasks and CPUs each in one way, so the job's own options come first. */
static void add_in_full(Options *options, Arena *arena, const Job *job, SlurmPart part)
{
    if (slurm_own_option(job, "--cpus-per-gpu")) {
        part.memory = slurm_memory_of_cpu(&part);
        part.cores = 0;
    }
    if (part.gpus && asks_gpus_by_node(job, &part)) {
        part.node_gpus = part.gpus;
        part.gpus = 0;
    }
    const char *gres = slurm_own_value(arena, job, "--gres");
    int64_t gpus_apart = gres && !strstr(gres, "gpu") ? part.node_gpus : 0; /* only the last --gres counts */
    part.node_gpus -= gpus_apart;
    if (slurm_own_option(job, "--ntasks-per-gpu"))
        part.units_per_node = 0;
    options_add_request(options, &part);
    options_add_number(options, "--ntasks-per-node", tasks_of_only_node(job, &part));
    options_add_gpus(options, "--gpus-per-node=", part.model, gpus_apart);
}

/* Returns the GPUs that are still to be asked for with --gres. */
static int64_t add_allocation(Options *options, Arena *arena, const Job *job, SlurmPart part,
                              const char *names)
{
    int64_t gres = 0;
    if (slurm_own_option(job, "--mem") || slurm_own_option(job, "--mem-per-cpu") ||
        slurm_own_option(job, "--mem-per-gpu"))
        part.memory = part.node_memory = 0;
    bool is_simple = names && !job->jobs.count && !part.pooled;
    /* The tasks that jsl starts count on every option. */
    if (is_simple && job->kind == JOB_BATCH && !command_mentions(job, "JSL_LAUNCH")) {
        gres = options_add_spelled(options, arena, job, &part, names);
    } else {
        if (is_simple)
            slurm_keep_memory_by_cpu(&part, names);
        add_in_full(options, arena, job, part);
    }
    if (part.exclusive)
        options_add(options, "--exclusive");
    return gres;
}

/* Only the last --gres counts, so this one also has what the job's own asks for. */
static void add_gres(Options *options, Arena *arena, const Job *job, const char *model, int64_t gpus)
{
    const char *own = slurm_own_value(arena, job, "--gres");
    Options first = {.before = "", .after = own ? "," : ""};
    if (!gpus || (own && (strstr(own, "gpu") || strcasecmp(own, "none") == 0)))
        return;
    options_add_gpus(&first, "--gres=gpu:", model, gpus);
    options_add(options, "%s%s", text_finish(&first.text, arena), own ? own : "");
}

static bool has_value(const Job *job, const Variable *wanted)
{
    EACH (variable, job->environment)
        if (same_text(variable->name, wanted->name))
            return same_text(variable->value, wanted->value);
    return false;
}

/* The script sets each variable anyway, so a name is enough for srun to pass it on. jsl needs the caller's
 * PATH. */
static void add_export(Options *options, Arena *arena, const Job *job)
{
    const char *list = NULL;
    const Jobs *peers = job->sweep ? &job->sweep->jobs : NULL;
    EACH (variable, job->environment) {
        if (!variable->value || starts_with(variable->name, "SLURM_ARRAY_") ||
            !slurm_is_plain(variable->name))
            continue;
        bool shows_value = slurm_is_plain(variable->value) && !strchr(variable->value, ',') &&
                           !same_text(variable->name, "PATH") &&
                           (!peers || (has_value(peers->items[0], variable) &&
                                       has_value(peers->items[peers->count - 1], variable)));
        list = slurm_joined(arena, list, ',',
                            shows_value ? slurm_joined(arena, variable->name, '=', variable->value)
                                        : variable->name);
    }
    if (job->clean_environment.origin)
        options_add_text(options, "--export", list ? list : "NONE");
    else if (list)
        options_add(options, "--export=ALL,%s", list);
}

/* An imported script that waits only for ids stays queued if they fail, as it did. */
static bool is_skipped_by_slurm(const Job *job)
{
    EACH (dependency, job->dependencies)
        if (dependency->jobs.count || !slurm_spelling(job, 0))
            return true;
    return false;
}

static void add_settings(const Job *job, const SlurmConstraint *constraint, Options *options)
{
    if (job->duration.span.origin || job->duration.seconds > 0)
        options_add_time(options, "--time", job->duration.seconds);
    options_add_text(options, "--partition", job->queue.text);
    options_add_text(options, "--account", job->bank.text);
    options_add_text(options, "--wckey", job->project.text);
    options_add_text(options, "--reservation", job->within.text);
    options_add_text(options, "--constraint", constraint->features);
    options_add_text(options, "--nodelist", constraint->takes_all_hosts ? constraint->only_hosts : NULL);
    options_add_text(options, "--exclude", constraint->excluded_hosts);
    if (job->signal.name)
        options_add(options, "--signal=%s%d@%.0f", job->kind == JOB_BATCH && !job->jobs.count ? "B:" : "",
                    job->signal.number, ceil(job->signal.before.seconds));
    if (is_skipped_by_slurm(job))
        options_add(options, "--kill-on-invalid-dep=yes");
    EACH (option, job->options)
        if (same_text(option->target, "slurm"))
            options_add(options, "%s", option->text);
    if (job->retry.times) { /* --requeue overrules a site's JobRequeue=0 */
        options_add(options, "--requeue");
        options_add(options, "--open-mode=append");
    }
}

const char *slurm_directives(const Emitter *emitter, const Job *job)
{
    Options options = {.before = "#SBATCH ", .after = "\n"};
    SlurmShape shape = slurm_shape(emitter, job);
    SlurmConstraint constraint = slurm_constraint(emitter, job, &shape);
    EACH (part, shape.parts) {
        if (part > shape.parts.items)
            options_add(&options, "hetjob");
        const char *names = slurm_spelling(job, (uint32_t)(part - shape.parts.items));
        int64_t gres = add_allocation(&options, emitter->scratch, job, *part, names);
        if (part == shape.parts.items)
            options_add_streams(&options, emitter->scratch, job);
        if (slurm_spells_export(job))
            add_export(&options, emitter->scratch, job);
        add_settings(job, &constraint, &options);
        add_gres(&options, emitter->scratch, job, part->model, gres);
    }
    return text_finish(&options.text, emitter->scratch);
}

void slurm_check_request(const Emitter *emitter, const Job *job)
{
    EACH (option, job->options) {
        const Resource *overruled = slurm_option_demand(job, option).overruled;
        if (same_text(option->target, "slurm-request"))
            slurm_check_spelling(emitter, option);
        if (!overruled)
            continue;
        Diagnostic *warning =
            report(emitter->diagnostics, W_OVERRULED, option->span,
                   "this option and the job ask for different amounts of `%s`, and slurm obeys the option",
                   overruled->type->name);
        add_note_at(warning, overruled->span, "the job's is here");
        add_advice(warning, "remove one of them, or make them agree");
    }
}
