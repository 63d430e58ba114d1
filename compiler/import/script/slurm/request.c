/* What a job asks Slurm for, once each count that it leaves out has been worked out from the others. */
#include <strings.h>

#include "compiler/base/arithmetic.h"
#include "compiler/import/script/slurm/parts.h"
#include "compiler/target/slurm/slurm.h"

/* The counts as they are given. */
typedef struct {
    const Sbatch *sbatch;
    SbatchAmount tasks_per_node, tasks_per_gpu, cores_per_gpu, all_gpus, gres;
} Given;

static void pass_on(ScriptOption *option, const char *advice)
{
    if (option) {
        option->is_done = false;
        option->advice = advice;
    }
}

static SbatchAmount read_count(const Sbatch *sbatch, const char *name)
{
    SbatchAmount amount = {.option = script_option(&sbatch->options, name)};
    if (!amount.option)
        return amount;
    amount.option->is_done = true;
    if (sbatch_read_count(amount.option->value, &amount.count) && amount.count)
        return amount;
    sbatch_reject(sbatch, amount.option, "a whole number of at least 1");
    return (SbatchAmount){0};
}

static void read_nodes(const Sbatch *sbatch, SbatchRequest *request)
{
    ScriptOption *option = script_option(&sbatch->options, "--nodes");
    if (!option)
        return;
    Arena *arena = sbatch->script->arena;
    Strings ends = sbatch_split(arena, option->value, "-");
    int64_t least = 0, most = 0;
    bool is_sound =
        strpbrk(option->value, ",:")
            ? (request->node_counts = sbatch_spell_set(arena, option->value, &least, &most)) != NULL
            : ends.count <= 2 && sbatch_read_count(ends.items[0], &least) &&
                  sbatch_read_count(ends.items[ends.count - 1], &most) && most >= least;
    if (!is_sound) {
        sbatch_reject(sbatch, option,
                      "a number of nodes, a range such as `2-8` or `2-8:2`, or a list such as `1,2,4`");
    } else if (least) {
        request->nodes = (SbatchAmount){least, option, NULL};
        request->most_nodes = most;
        option->is_done = true;
    }
}

/* `[MODEL:]COUNT`; after `gpu:` the count may be left out. Anything else is left to be passed on. */
static SbatchAmount read_gpus(const Sbatch *sbatch, ScriptOption *option, const char *text)
{
    Strings parts = sbatch_split(sbatch->script->arena, text, ":");
    SbatchAmount gpus = {.count = 1, .option = option};
    bool has_count = sbatch_read_count(parts.items[parts.count - 1], &gpus.count);
    if (parts.count - has_count == 1 && slurm_is_plain(parts.items[0]) && !strchr(text, ','))
        gpus.model = parts.items[0];
    gpus.count = has_count ? gpus.count : 1;
    if (parts.count - has_count == (gpus.model != NULL))
        return gpus;
    if (script_reject_placeholder(sbatch->script, text, option->span))
        option->is_done = true;
    return (SbatchAmount){0};
}

static SbatchAmount read_gpu_option(const Sbatch *sbatch, const char *name)
{
    ScriptOption *option = script_option(&sbatch->options, name);
    if (!option)
        return (SbatchAmount){0};
    option->advice = "write `gpu COUNT` in a slot or a node, with one `where model == \"NAME\"` if need be";
    SbatchAmount gpus = read_gpus(sbatch, option, option->value);
    option->is_done |= gpus.option && !gpus.count;
    return gpus;
}

static bool is_gpu_entry(const char *entry, const char **rest)
{
    entry += starts_with(entry, "gres:") || starts_with(entry, "gres/") ? strlen("gres:") : 0;
    if (strcmp(entry, "gpu") != 0 && !starts_with(entry, "gpu:"))
        return false;
    *rest = entry[strlen("gpu")] ? entry + strlen("gpu:") : "1";
    return true;
}

/* The GPUs of `--gres`, if they are of one kind. Whatever else it lists is left in `others`. */
static SbatchAmount read_gres(const Sbatch *sbatch, const char **others)
{
    ScriptOption *option = script_option(&sbatch->options, "--gres");
    SbatchAmount gpus = {0};
    uint32_t kinds = 0;
    if (!option)
        return gpus;
    option->advice = "write `gpu COUNT` in the node; declare another resource with `type NAME`";
    Strings entries = sbatch_split(sbatch->script->arena, option->value, ",");
    EACH (entry, entries) {
        const char *text;
        if (is_gpu_entry(*entry, &text)) {
            gpus = read_gpus(sbatch, option, text);
            kinds++;
        } else if (**entry) {
            *others = slurm_joined(sbatch->script->arena, *others, ',', *entry);
        }
    }
    option->is_done |= entries.count == 1 && gpus.option && !gpus.count;
    /* To the target, an option that mentions GPUs has them all. */
    return kinds == 1 && !(*others && strstr(*others, "gpu")) ? gpus : (SbatchAmount){0};
}

/* 0 is all that a node has, which the language cannot say. */
static SbatchAmount read_memory(const Sbatch *sbatch, const char *name)
{
    SbatchAmount memory = {.option = script_option(&sbatch->options, name)};
    if (!memory.option)
        return memory;
    memory.option->advice =
        "write `memory SIZE` in a slot or a node; an `exclusive` node comes with all of its own";
    if (!sbatch_read_mebibytes(memory.option->value, &memory.count)) {
        sbatch_reject(sbatch, memory.option,
                      "a whole number of MiB, or one followed by K, M, G or T, as `1500M`");
        memory.count = 0;
    }
    return memory;
}

static void take(SbatchAmount *place, SbatchAmount amount, int64_t count)
{
    *place = amount;
    place->count = count;
    if (amount.option)
        amount.option->is_done = true;
}

static int64_t listed_hosts(const Sbatch *sbatch)
{
    const ScriptOption *option = script_option(&sbatch->options, "--nodelist");
    return option ? slurm_count_hosts(option->value) : 0;
}

/* With nodes but no tasks, sbatch makes a task for each socket, core and thread that is asked of a node. */
static int64_t implied_tasks_per_node(const Sbatch *sbatch)
{
    int64_t tasks = 1, count;
    for (const char *const *name = slurm_task_factors; *name; name++) {
        const ScriptOption *option = script_option(&sbatch->options, *name);
        if (option && sbatch_read_count(option->value, &count) && count)
            tasks = saturating_product(tasks, count);
    }
    return tasks;
}

/* Without a count of tasks, that of GPUs may give one. 0 if not. */
static int64_t tasks_from_gpus(const Given *given, const SbatchRequest *request)
{
    int64_t nodes = request->nodes.count ? request->nodes.count : 1;
    int64_t gpus = given->all_gpus.count ? given->all_gpus.count : nodes * request->node_gpus.count;
    if (given->tasks_per_gpu.count)
        return saturating_product(gpus, given->tasks_per_gpu.count);
    return request->task_gpus.count ? gpus / request->task_gpus.count : 0;
}

/* The count of tasks holds however many nodes there are, and `--ntasks-per-node` is then only a bound. */
static void fit_nodes_to_tasks(const Given *given, SbatchRequest *request)
{
    int64_t tasks = request->tasks.count, each = given->tasks_per_node.count;
    if (!request->nodes.count && each && tasks % each == 0 && tasks > 1)
        request->nodes.count = request->most_nodes = tasks / each;
    if (tasks < request->nodes.count && request->nodes.option)
        add_advice(
            report(given->sbatch->script->diagnostics, W_IGNORED_DIRECTIVE, request->nodes.option->span,
                   "there are fewer tasks than nodes, so the job gets %lld of these nodes, as from sbatch",
                   (long long)tasks),
            "ask for at least as many tasks as nodes");
    request->nodes.count = tasks < request->nodes.count ? tasks : request->nodes.count;
    request->most_nodes = tasks < request->most_nodes ? tasks : request->most_nodes;
    if (request->most_nodes > request->nodes.count) {
        pass_on(request->nodes.option,
                "write `node 2..8 { slot COUNT { ... } }`, for so many tasks on each node");
        request->nodes = (SbatchAmount){0};
        request->most_nodes = 0;
    }
    if (tasks != each * (request->nodes.count ? request->nodes.count : tasks == 1))
        pass_on(given->tasks_per_node.option,
                "it is only a bound here; `node COUNT { slot COUNT { ... } }` says how many each node has");
}

static void settle_tasks(const Given *given, SbatchRequest *request)
{
    int64_t hosts = listed_hosts(given->sbatch), each = given->tasks_per_node.count;
    if (!request->nodes.count && !request->tasks.count)
        request->nodes.count = request->most_nodes = hosts > 1 ? hosts : each > 1;
    if (!request->tasks.count && !each) {
        request->tasks.count = tasks_from_gpus(given, request);
        if (request->tasks.count > 1 && !request->nodes.count && !given->all_gpus.count)
            request->nodes.count = request->most_nodes = 1;
    }
    if (request->tasks.count) {
        fit_nodes_to_tasks(given, request);
        return;
    }
    bool names_nodes = (request->nodes.option || hosts) && request->most_nodes == request->nodes.count;
    each = each ? each : names_nodes ? implied_tasks_per_node(given->sbatch) : 1;
    request->tasks.count = saturating_product(each, request->nodes.count ? request->nodes.count : 1);
    request->tasks.option = given->tasks_per_node.option;
}

/* The GPUs of the whole job on its least number of nodes, or 0 if that is not known. */
static int64_t total_gpus(const SbatchRequest *request)
{
    int64_t nodes = request->nodes.count ? request->nodes.count : request->tasks.count == 1;
    return request->task_gpus.count ? saturating_product(request->tasks.count, request->task_gpus.count)
                                    : nodes * request->node_gpus.count;
}

/* A second count of the GPUs needs no saying if it agrees with the first. */
static void absorb_gpus(const SbatchRequest *request, SbatchAmount other, int64_t times)
{
    const char *model = request->task_gpus.count ? request->task_gpus.model : request->node_gpus.model;
    if (other.option && other.count && times && other.count * times == total_gpus(request) &&
        same_text(other.model, model))
        other.option->is_done = true;
}

static void settle_gpus(const Given *given, SbatchRequest *request)
{
    SbatchAmount all = given->all_gpus, per_node = request->node_gpus;
    int64_t nodes = request->nodes.count ? request->nodes.count : request->tasks.count == 1;
    bool is_range = request->most_nodes > request->nodes.count;
    request->node_gpus = (SbatchAmount){0};
    if (request->task_gpus.count)
        take(&request->task_gpus, request->task_gpus, request->task_gpus.count);
    else if (per_node.count)
        take(&request->node_gpus, per_node, per_node.count);
    else if (all.count && !is_range && nodes && all.count % nodes == 0)
        take(&request->node_gpus, all, all.count / nodes);
    else if (all.count && !is_range && all.count % request->tasks.count == 0)
        take(&request->task_gpus, all, all.count / request->tasks.count);
    absorb_gpus(request, all, !is_range);
    absorb_gpus(request, per_node, nodes);
    absorb_gpus(request, given->gres, nodes);
    if (given->tasks_per_gpu.option)
        given->tasks_per_gpu.option->is_done =
            saturating_product(total_gpus(request), given->tasks_per_gpu.count) == request->tasks.count;
}

static void settle_cores(const Given *given, SbatchRequest *request)
{
    SbatchAmount per_gpu = given->cores_per_gpu;
    int64_t cores = saturating_product(per_gpu.count, total_gpus(request));
    if (!request->cores.count && cores && cores % request->tasks.count == 0)
        take(&request->cores, per_gpu, cores / request->tasks.count);
    else
        pass_on(per_gpu.option, "write `slot COUNT { gpu; core COUNT }`");
}

static void settle_memory(const Sbatch *sbatch, SbatchRequest *request)
{
    SbatchAmount per_node = read_memory(sbatch, "--mem"), per_core = read_memory(sbatch, "--mem-per-cpu"),
                 per_gpu = read_memory(sbatch, "--mem-per-gpu");
    sbatch_reject_both(sbatch->script, per_node.option, per_core.option);
    sbatch_reject_both(sbatch->script, per_node.option ? per_node.option : per_core.option, per_gpu.option);
    if (per_node.count)
        take(&request->node_memory, per_node, per_node.count);
    else if (per_core.count)
        take(&request->task_memory, per_core,
             saturating_product(per_core.count, request->cores.count ? request->cores.count : 1));
    else if (per_gpu.count && request->task_gpus.count)
        take(&request->task_memory, per_gpu, saturating_product(per_gpu.count, request->task_gpus.count));
    else if (per_gpu.count && request->node_gpus.count)
        take(&request->node_memory, per_gpu, saturating_product(per_gpu.count, request->node_gpus.count));
}

static void settle_sharing(const Sbatch *sbatch, SbatchRequest *request)
{
    ScriptOption *option = script_option(&sbatch->options, "--exclusive");
    if (!option)
        return;
    option->advice = "say how many nodes, and write `node COUNT exclusive { ... }`";
    if ((option->value && strcasecmp(option->value, "exclusive") != 0) ||
        (!request->nodes.count && request->tasks.count > 1))
        return;
    if (!request->nodes.count)
        request->nodes.count = request->most_nodes = 1;
    request->exclusive = option;
    option->is_done = true;
}

SbatchRequest sbatch_request(const Sbatch *sbatch)
{
    SbatchRequest request = {0};
    Given given = {.sbatch = sbatch};
    read_nodes(sbatch, &request);
    request.tasks = read_count(sbatch, "--ntasks");
    request.cores = read_count(sbatch, "--cpus-per-task");
    given.tasks_per_node = read_count(sbatch, "--ntasks-per-node");
    given.tasks_per_gpu = read_count(sbatch, "--ntasks-per-gpu");
    given.cores_per_gpu = read_count(sbatch, "--cpus-per-gpu");
    given.all_gpus = read_gpu_option(sbatch, "--gpus");
    given.gres = read_gres(sbatch, &request.other_gres);
    request.task_gpus = read_gpu_option(sbatch, "--gpus-per-task");
    request.node_gpus = read_gpu_option(sbatch, "--gpus-per-node");
    if (!request.node_gpus.count)
        request.node_gpus = given.gres;
    settle_tasks(&given, &request);
    settle_gpus(&given, &request);
    settle_cores(&given, &request);
    settle_memory(sbatch, &request);
    settle_sharing(sbatch, &request);
    if (!given.gres.option || !given.gres.option->is_done)
        request.other_gres = NULL;
    return request;
}
