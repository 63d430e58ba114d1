/*
 * `option slurm-request "--nodes --mem-per-cpu"` names the options that ask for a batch's resources. Each
 * sets variables that the script's own srun and mpirun obey, so an imported script must get those it had and
 * no others. The values are the job's, and an option that is not named is added only if the request would
 * differ without it.
 */
#include <stdlib.h>

#include "compiler/base/arithmetic.h"
#include "compiler/target/slurm/options.h"
#include "jslmatch.h"

const char *const slurm_request_options[] = {
    "--nodes",        "--ntasks",      "--ntasks-per-node", "--ntasks-per-gpu", "--cpus-per-task",
    "--cpus-per-gpu", "--gpus",        "--gpus-per-node",   "--gpus-per-task",  "--gres",
    "--mem",          "--mem-per-cpu", "--mem-per-gpu",     "--export",         NULL};

const char *const slurm_task_factors[] = {"--sockets-per-node", "--cores-per-socket", "--threads-per-core",
                                          NULL};

static bool is_named(const char *names, const char *name)
{
    for (const char *at = names; (at = strstr(at, name)); at++)
        if (strchr(" \t", at[strlen(name)]))
            return true;
    return false;
}

const char *slurm_spelling(const Job *job, uint32_t part)
{
    const char *found = NULL;
    uint32_t seen = 0;
    EACH (option, job->options)
        if (same_text(option->target, "slurm-request") && seen++ <= part)
            found = option->text;
    return job->batch ? NULL : found;
}

bool slurm_spells_part(const Job *job, uint32_t part)
{
    uint32_t count = 0;
    EACH (option, job->options)
        count += same_text(option->target, "slurm-request");
    return !job->batch && !job->jobs.count && part < count;
}

bool slurm_spells_export(const Job *job)
{
    const char *names = slurm_spelling(job, 0);
    return names && is_named(names, "--export") && !job->jobs.count;
}

bool slurm_needs_only_first_node(const Job *job)
{
    return slurm_spelling(job, 0) && job->files.count <= 1 && !command_mentions(job, "JSL_");
}

void slurm_check_spelling(const Emitter *emitter, const Option *option)
{
    for (char *rest = arena_strdup(emitter->scratch, option->text); rest;) {
        Nearest nearest = {.word = strsep(&rest, " \t")};
        for (const char *const *name = slurm_request_options; *name; name++)
            nearest_offer(&nearest, *name);
        if (*nearest.word && !same_text(nearest.word, nearest.best))
            add_advice(report_refusal(emitter, E_TARGET_LIMIT, option->span,
                                      "jsl cannot ask for a job's resources with `%s`", nearest.word),
                       "name options with no values, as in \"--nodes %s\"; any other is an `option slurm`",
                       nearest.best ? nearest.best : "--mem-per-cpu");
    }
}

int64_t slurm_count_hosts(const char *list)
{
    size_t count;
    return !strchr(list, '/') && jslm_hostlist_count(list, &count, NULL) == JSLM_OK && count <= INT32_MAX
               ? (int64_t)count
               : 0;
}

/* ---- Amounts ---- */

/* So much for each task, and so much more for each node. */
typedef struct {
    int64_t of_task, of_node;
} Amount;

static const Amount TASKS = {1, 0}, NODES = {0, 1};

/* 0 if Slurm chooses. */
static int64_t nodes_of(const SlurmPart *part)
{
    return part->nodes ? part->nodes : part->units == 1;
}

/* On the least number of nodes; 0 if it depends on Slurm's choice. */
static int64_t in_all(const SlurmPart *part, Amount amount)
{
    if (amount.of_node && !nodes_of(part))
        return 0;
    return saturating_sum(saturating_product(amount.of_task, part->units),
                          saturating_product(amount.of_node, nodes_of(part)));
}

/* How much of one there is for each of the other; 0 if that is not known, or neither whole nor to be rounded
 * up. */
static int64_t ratio(const SlurmPart *part, Amount one, Amount other, bool rounds)
{
    bool by_node = !one.of_task && !other.of_task;
    int64_t above = by_node ? one.of_node : in_all(part, one),
            below = by_node ? other.of_node : in_all(part, other);
    return below && (rounds || above % below == 0) ? divide_up(above, below) : 0;
}

static Amount gpus_of(const SlurmPart *part)
{
    return (Amount){part->gpus, part->node_gpus};
}

static Amount memory_of(const SlurmPart *part)
{
    return (Amount){part->memory, part->node_memory};
}

/* ---- The options ---- */

/* The value of each option, or 0 to leave it out. */
typedef struct {
    Arena *arena;
    const Job *job;
    const SlurmPart *part;
    const char *names;
    int64_t tasks, tasks_per_node, tasks_per_gpu, cpus_per_task, cpus_per_gpu;
    int64_t gpus, gpus_per_node, gpus_per_task, gres;
} Request;

static int64_t if_named(const Request *request, const char *name, int64_t value)
{
    return is_named(request->names, name) ? value : 0;
}

static void choose_gpus(Request *request)
{
    const SlurmPart *part = request->part;
    Amount gpus = gpus_of(part);
    int64_t per_node =
        part->gpus && !part->units_per_node && part->units > 1 ? 0 : ratio(part, gpus, NODES, false);
    bool is_alone = part->units == 1 || part->units_per_node == 1;
    request->gpus = if_named(request, "--gpus", part->most_nodes > part->nodes ? 0 : in_all(part, gpus));
    request->gpus_per_node = if_named(request, "--gpus-per-node", per_node);
    request->gres = if_named(request, "--gres", per_node);
    request->gpus_per_task = if_named(request, "--gpus-per-task", is_alone ? per_node : part->gpus);
    if (request->gpus || request->gpus_per_task)
        return;
    if (part->gpus && !is_alone)
        request->gpus_per_task = part->gpus;
    else if (!request->gpus_per_node)
        request->gres = per_node;
}

/* The tasks of a node that is given no count of them. */
static int64_t default_tasks(const Request *request)
{
    int64_t tasks = 1;
    for (const char *const *name = slurm_task_factors; *name; name++) {
        const char *text = slurm_own_value(request->arena, request->job, *name);
        if (text && request->part->nodes && request->part->most_nodes == request->part->nodes)
            tasks = saturating_product(tasks, larger(1, strtoll(text, NULL, 10)));
    }
    return tasks;
}

static void choose_tasks(Request *request)
{
    const SlurmPart *part = request->part;
    bool is_range = part->most_nodes > part->nodes;
    int64_t per_node = part->units == 1 ? 1 : part->units_per_node;
    request->tasks = if_named(request, "--ntasks", is_range ? 0 : part->units);
    request->tasks_per_node = if_named(request, "--ntasks-per-node", per_node);
    if (!request->gpus_per_task && !request->tasks_per_node)
        request->tasks_per_gpu =
            if_named(request, "--ntasks-per-gpu", ratio(part, TASKS, gpus_of(part), false));
    bool follow_gpus = request->tasks_per_gpu || slurm_own_option(request->job, "--ntasks-per-gpu") ||
                       (request->gpus_per_task && (request->gpus || request->gpus_per_node || request->gres));
    if (request->tasks || request->tasks_per_node || follow_gpus || per_node == default_tasks(request))
        return;
    if (per_node && part->nodes)
        request->tasks_per_node = per_node;
    else
        request->tasks = part->units;
}

static void choose_cpus(Request *request)
{
    int64_t cores = larger(1, request->part->cores);
    if (slurm_own_option(request->job, "--cpus-per-gpu"))
        return;
    request->cpus_per_gpu = if_named(request, "--cpus-per-gpu",
                                     ratio(request->part, (Amount){cores, 0}, gpus_of(request->part), false));
    if (!request->cpus_per_gpu)
        request->cpus_per_task = cores > 1 ? cores : if_named(request, "--cpus-per-task", cores);
}

/* Whether the other options leave Slurm a choice of how many nodes. */
static bool needs_nodes(const Request *request)
{
    const SlurmPart *part = request->part;
    if (part->most_nodes > part->nodes)
        return true;
    if (part->units == 1 || request->tasks)
        return part->units > 1 && !request->tasks_per_node;
    const char *hosts = slurm_own_value(request->arena, request->job, "--nodelist");
    return part->nodes != (hosts ? slurm_count_hosts(hosts) : !request->gpus || request->tasks_per_node);
}

/* The job's own --mem is the only one, since sbatch takes memory in one way. */
static void add_memory(Options *options, const Request *request)
{
    const SlurmPart *part = request->part;
    Amount memory = memory_of(part);
    int64_t per_cpu = ratio(part, memory, (Amount){larger(1, part->cores), 0}, true);
    int64_t per_node = part->memory && !part->units_per_node ? 0 : ratio(part, memory, NODES, true);
    int64_t per_gpu = ratio(part, memory, gpus_of(part), true);
    if (if_named(request, "--mem-per-gpu", per_gpu))
        options_add_memory(options, "--mem-per-gpu", per_gpu);
    else if (if_named(request, "--mem-per-cpu", per_cpu) ||
             (part->memory && !if_named(request, "--mem", per_node)))
        options_add_memory(options, "--mem-per-cpu", per_cpu);
    else
        options_add_memory(options, "--mem", per_node);
}

void slurm_keep_memory_by_cpu(SlurmPart *part, const char *names)
{
    int64_t per_cpu = ratio(part, memory_of(part), (Amount){part->cores, 0}, true);
    if (per_cpu && is_named(names, "--mem-per-cpu")) {
        part->memory = saturating_product(per_cpu, part->cores);
        part->node_memory = 0;
    }
}

int64_t options_add_spelled(Options *options, Arena *arena, const Job *job, const SlurmPart *part,
                            const char *names)
{
    Request request = {.arena = arena, .job = job, .part = part, .names = names};
    choose_gpus(&request);
    choose_tasks(&request);
    choose_cpus(&request);
    if (is_named(names, "--nodes") || needs_nodes(&request))
        options_add_nodes(options, part);
    options_add_number(options, "--ntasks", request.tasks);
    options_add_number(options, "--ntasks-per-node", request.tasks_per_node);
    options_add_number(options, "--ntasks-per-gpu", request.tasks_per_gpu);
    options_add_number(options, "--cpus-per-task", request.cpus_per_task);
    options_add_number(options, "--cpus-per-gpu", request.cpus_per_gpu);
    options_add_gpus(options, "--gpus=", part->model, request.gpus);
    options_add_gpus(options, "--gpus-per-node=", part->model, request.gpus_per_node);
    options_add_gpus(options, "--gpus-per-task=", part->model, request.gpus_per_task);
    add_memory(options, &request);
    return request.gres;
}
