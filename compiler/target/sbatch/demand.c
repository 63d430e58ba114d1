/* What an `option slurm` asks for, beside what its job does. */
#include <math.h>
#include <stdlib.h>

#include "compiler/ir/layout.h"
#include "compiler/ir/total.h"
#include "compiler/target/sbatch/option.h"

/* So many of a type for each of another. "task" counts as a type. */
typedef struct {
    const char *option, *type, *per;
    bool is_least; /* so the job's own amount holds if it is more */
} Meaning;

static const Meaning meanings[] = {
    {"--nodes", "node", NULL, false},
    {"--ntasks", "task", NULL, false},
    {"--ntasks-per-gpu", "task", "gpu", false},
    {"--cpus-per-task", "core", "task", false},
    {"--cpus-per-gpu", "core", "gpu", false},
    {"--mincpus", "core", "node", true},
    {"--gpus", "gpu", NULL, false},
    {"--gpus-per-node", "gpu", "node", false},
    {"--gpus-per-task", "gpu", "task", false},
    {"--gres", "gpu", "node", false},
    {"--mem", "memory", "node", false},
    {"--mem-per-cpu", "memory", "core", false},
    {"--mem-per-gpu", "memory", "gpu", false},
    {"--tmp", "storage", "node", true},
};

static const char *const uncounted[] = {"--gpus-per-socket", "--tres-per-task", "--licenses", "--bb",
                                        "--bbf"};

static long double stated(const Job *job, const char *type)
{
    if (!type)
        return 1;
    if (!same_text(type, "task"))
        return (same_text(type, "node") ? resources_nodes(&job->resources)
                                        : resources_total(&job->resources, type))
            .least;
    long double tasks = 0;
    EACH (task, job->tasks)
        tasks += (long double)task_count(task);
    return tasks;
}

/* A size is in bytes. Infinite for `--mem=0`, which is all there is. */
static long double amount_in(const char *value, const char *type)
{
    int64_t amount;
    if (!same_text(type, "memory") && !same_text(type, "storage"))
        return (long double)strtoull(value, NULL, 10);
    return sbatch_read_mebibytes(value, &amount) && (amount || same_text(type, "storage"))
               ? ldexpl((long double)amount, 20)
               : INFINITY;
}

/* Of all the models in the list. -1 for a --gres of only other things, beside which jsl asks for the GPUs. */
static long double gpus_in(Arena *arena, const SlurmOption *given, SlurmDemand *demand)
{
    bool is_gres = same_text(given->name, "--gres"), has_others = false;
    long double gpus = 0;
    Strings entries = sbatch_split(arena, strcasecmp(given->value, "none") ? given->value : "", ",");
    EACH (entry, entries) {
        const char *colon = strrchr(*entry, ':');
        int64_t count;
        if (is_gres && !strstr(*entry, "gpu"))
            has_others |= **entry != '\0';
        else if (**entry)
            gpus += sbatch_read_count(colon ? colon + 1 : *entry, &count) ? (long double)count : 1;
    }
    demand->is_more |= has_others;
    return has_others && gpus < 1 ? -1 : gpus;
}

static void compare(const Job *job, const Meaning *meaning, long double amount, SlurmDemand *demand)
{
    long double asked = amount * fmaxl(1, stated(job, meaning->per));
    long double own = stated(job, meaning->type);
    const Resource *first = resources_total(&job->resources, meaning->type).first;
    demand->is_more |= asked > own;
    if (first && !first->implied && (asked > own || (asked < own && !meaning->is_least)))
        demand->overruled = first;
}

static bool has_whole_nodes(const Job *job)
{
    const Resource *node = resources_find(&job->resources, ROLE_BIT(ROLE_NODE));
    return node && resource_is_exclusive(node);
}

SlurmDemand slurm_option_demand(const Job *job, const Option *option)
{
    SlurmDemand demand = {0};
    if (!same_text(option->target, "slurm") || job->kind == JOB_RESERVATION)
        return demand;
    Arena scratch = {0};
    SlurmOptions options = slurm_read_options(&scratch, sbatch_options, option->text);
    for (const Meaning *meaning = meanings; meaning < meanings + LENGTH_OF(meanings); meaning++) {
        const SlurmOption *given = slurm_find_option(&options, meaning->option);
        if (!given)
            continue;
        long double amount = same_text(meaning->type, "gpu") ? gpus_in(&scratch, given, &demand)
                                                             : amount_in(given->value, meaning->type);
        if (amount >= 0)
            compare(job, meaning, amount, &demand);
    }
    for (size_t i = 0; i < LENGTH_OF(uncounted); i++)
        demand.is_more |= slurm_find_option(&options, uncounted[i]) != NULL;
    const SlurmOption *sharing = slurm_find_option(&options, "--exclusive");
    demand.is_more |= sharing && !sharing->value && !has_whole_nodes(job);
    arena_free(&scratch);
    return demand;
}
