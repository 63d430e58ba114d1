/* The options of the srun that starts a job's tasks. */
#include "compiler/base/arithmetic.h"
#include "compiler/target/slurm/options.h"

/* With no plugin, MPICH runs as worlds of one and succeeds. So a silent controller means pmi2 too. */
const char slurm_find_site_pmi[] =
    "jsl_site_pmi=$(scontrol show config | "
    "awk '/^MpiDefault / && !/none|null|openmpi/ { pmi = $3 } END { print pmi ? pmi : \"pmi2\" }')\n";

const char *slurm_held_request(Arena *arena, const SlurmPart *request)
{
    Options options = {.before = "", .after = " "};
    options_add_request(&options, request);
    if (!request->nodes)
        options_add(&options, "--nodes=1-%lld", (long long)request->units);
    options_add(&options, "--quiet %s", request->exclusive ? "--whole" : "--exact");
    /* Unless told so, a step keeps all the memory and GPUs from the others. */
    if (!request->memory && !request->node_memory)
        options_add(&options, "--mem=0");
    if (!request->gpus && !request->node_gpus && !request->exclusive)
        options_add(&options, "--gres=none");
    return text_finish(&options.text, arena);
}

const char *slurm_step_options(Arena *arena, const Job *job, const SlurmPart *request, bool inherits)
{
    Options options = {.before = "", .after = " "};
    if (job->batch) {
        if (request->pooled) /* in the room of a step that jsl_hold has started */
            options_add(&options,
                        "--ntasks=%lld --quiet --overlap --overcommit --whole --cpu-bind=none --mem=0%s",
                        (long long)request->tasks, request->exclusive ? "" : " --gres=none");
        else
            text_add(&options.text, slurm_held_request(arena, request));
        if (job->duration.seconds > 0)
            options_add_time(&options, "--time", job->duration.seconds);
    } else if (request->pooled) {
        options_add_number(&options, "--ntasks", request->tasks);
        options_add(&options, "--overcommit --whole --cpu-bind=none");
        /* The step would inherit the GPUs of each of Slurm's tasks for each of its own. */
        if (slurm_binds_gpus(request))
            options_add_gpus(&options, "--gpus-per-task=", request->model, request->gpus);
        else
            options_add_gpus(&options, "--gpus=", request->model,
                             saturating_product(request->gpus, request->units));
    } else if (inherits) {
        options_add_number(&options, "--cpus-per-task", request->cores); /* all but this */
    } else {
        SlurmPart all_memory = *request;
        all_memory.memory = all_memory.node_memory = 0;
        options_add_request(&options, &all_memory);
    }
    options_add_text(&options, "--distribution", request->pooled ? "arbitrary" : request->distribution);
    return text_finish(&options.text, arena);
}

bool slurm_add_srun_options(Arena *arena, const Job *job, Text *out)
{
    bool has_mpi = job->batch && slurm_add_srun_options(arena, job->batch, out);
    EACH (option, job->options) {
        if (!same_text(option->target, "srun"))
            continue;
        Strings words = {0};
        slurm_split_words(arena, option->text, &words);
        EACH (word, words)
            slurm_add_word(out, *word);
        SlurmOptions options = slurm_read_options(arena, srun_options, option->text);
        has_mpi |= slurm_find_option(&options, "--mpi") != NULL;
    }
    return has_mpi;
}

int64_t slurm_cpus_of_steps(const Emitter *emitter, const Job *job, int64_t divisor)
{
    EACH (held, job->jobs)
        divisor = slurm_cpus_of_steps(emitter, *held, divisor);
    if (!job->batch || job->jobs.count)
        return divisor;
    for (int64_t cpus = slurm_shape(emitter, job).parts.items->cores; cpus;) {
        int64_t rest = divisor % cpus;
        divisor = cpus;
        cpus = rest;
    }
    return divisor;
}
