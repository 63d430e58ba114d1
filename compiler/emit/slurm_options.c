/* Spells a job's request for sbatch, srun and scontrol. Only plain words get into a directive. */
#include <ctype.h>
#include <math.h>
#include <time.h>

#include "compiler/emit/rewrite.h"
#include "compiler/emit/slurm.h"

bool slurm_is_plain(const char *text)
{
    return *text && !text[strspn(text, SLURM_PLAIN)];
}

bool slurm_has_option(const char *text, const char *option)
{
    size_t length = strlen(option);
    for (const char *at = text; (at = strstr(at, option)); at++)
        if ((at == text || isblank((unsigned char)at[-1])) &&
            (option[1] != '-' || strchr("= \t", at[length])))
            return true;
    return false;
}

const char *slurm_joined(Arena *arena, const char *list, char joint, const char *item)
{
    return list ? arena_printf(arena, "%s%c%s", list, joint, item) : item;
}

/* ---- Options ---- */

/* Writes options, each between two fixed texts. */
typedef struct {
    Text text;
    const char *before, *after;
} Options;

PRINTF_LIKE(2) static void add_option(Options *options, const char *format, ...)
{
    Arena arena = {0};
    va_list arguments;
    va_start(arguments, format);
    text_printf(&options->text, "%s%s%s", options->before, arena_vprintf(&arena, format, arguments),
                options->after);
    va_end(arguments);
    arena_free(&arena);
}

static void add_number(Options *options, const char *name, int64_t number)
{
    if (number)
        add_option(options, "%s=%lld", name, (long long)number);
}

static void add_text(Options *options, const char *name, const char *text)
{
    if (text)
        add_option(options, "%s=%s", name, text);
}

static void add_memory(Options *options, const char *name, int64_t mebibytes)
{
    bool whole = mebibytes % 1024 == 0;
    if (mebibytes)
        add_option(options, "%s=%lld%c", name, (long long)(whole ? mebibytes / 1024 : mebibytes),
                   whole ? 'G' : 'M');
}

static void add_gpus(Options *options, const char *start, const char *model, int64_t count)
{
    if (count)
        add_option(options, "%s%s%s%lld", start, model ? model : "", model ? ":" : "", (long long)count);
}

static void add_time(Options *options, const char *name, double duration)
{
    long long seconds = (long long)ceil(duration), days = seconds / 86400;
    if (!seconds)
        add_option(options, "%s=UNLIMITED", name);
    else if (days)
        add_option(options, "%s=%lld-%02lld:%02lld:%02lld", name, days, seconds / 3600 % 24,
                   seconds / 60 % 60, seconds % 60);
    else
        add_option(options, "%s=%02lld:%02lld:%02lld", name, seconds / 3600, seconds / 60 % 60, seconds % 60);
}

static int64_t memory_of_cpu(const SlurmPart *part)
{
    return part->memory ? (part->memory - 1) / (part->cores ? part->cores : 1) + 1 : 0;
}

static void add_request(Options *options, const SlurmPart *part)
{
    if (part->most_nodes > part->nodes) {
        add_option(options, "--nodes=%lld-%lld", (long long)part->nodes, (long long)part->most_nodes);
    } else {
        add_number(options, "--nodes", part->nodes);
        add_number(options, "--ntasks", part->units);
    }
    if (part->most_nodes > 1)
        add_number(options, "--ntasks-per-node", part->units_per_node);
    add_number(options, "--cpus-per-task", part->cores);
    add_gpus(options, "--gpus-per-task=", part->model, part->gpus);
    add_gpus(options, "--gres=gpu:", part->model, part->node_gpus);
    add_memory(options, "--mem", part->node_memory);
    add_memory(options, "--mem-per-cpu", memory_of_cpu(part));
}

/* The text of the job's last `option slurm` that gives this option, or NULL. */
static const char *own_option(const Job *job, const char *name)
{
    const char *found = NULL;
    EACH (option, job->options)
        if (same_text(option->target, "slurm") && slurm_has_option(option->text, name))
            found = option->text;
    return found;
}

/* The steps that a script starts would each inherit --gpus-per-task, and some sites take only --gres. */
static bool asks_gpus_by_node(const Job *job, const SlurmPart *part)
{
    return job->kind == JOB_BATCH && (part->units == 1 || part->units_per_node == 1) &&
           !own_option(job, "--gres") && !own_option(job, "--gpus-per-task") &&
           !own_option(job, "--gpus-per-node");
}

/*
 * A batch's script may read SLURM_NTASKS_PER_NODE; and told only of one task of several CPUs, Slurm lists the
 * waiting job with two nodes. Returns 0 if there is nothing to add.
 */
static int64_t tasks_of_only_node(const Job *job, const SlurmPart *part)
{
    if (job->kind != JOB_BATCH || own_option(job, "--ntasks") || own_option(job, "-n") ||
        own_option(job, "--ntasks-per-gpu"))
        return 0;
    if (part->nodes)
        return part->most_nodes == 1 ? part->units_per_node : 0;
    return part->units == 1 && part->cores > 1 && job->tasks.count == 1 &&
           job->tasks.items->count.kind != TASKS_TOTAL;
}

/* sbatch takes tasks, CPUs and memory each in one way, so the job's own options come first. */
static void add_allocation(Options *options, const Job *job, SlurmPart part)
{
    if (own_option(job, "--mem") || own_option(job, "--mem-per-cpu") || own_option(job, "--mem-per-gpu"))
        part.memory = part.node_memory = 0;
    if (own_option(job, "--cpus-per-gpu")) {
        part.memory = memory_of_cpu(&part);
        part.cores = 0;
    }
    if (part.gpus && asks_gpus_by_node(job, &part)) {
        part.node_gpus = part.gpus;
        part.gpus = 0;
    }
    const char *gres = own_option(job, "--gres");
    int64_t gpus_apart = gres && !strstr(gres, "gpu") ? part.node_gpus : 0; /* only the last --gres counts */
    part.node_gpus -= gpus_apart;
    if (own_option(job, "--ntasks-per-gpu"))
        part.units_per_node = 0;
    add_request(options, &part);
    add_number(options, "--ntasks-per-node", tasks_of_only_node(job, &part));
    add_gpus(options, "--gpus-per-node=", part.model, gpus_apart);
    if (part.exclusive)
        add_option(options, "--exclusive");
}

const char *slurm_stream_pattern(const Emitter *emitter, const Job *job, TextSetting stream)
{
    if (!stream.text || job->sweep || job->batch || job->cwd.text)
        return NULL;
    Text pattern = {0};
    const char *rest = stream.text;
    for (size_t length = 1; length; rest += length) {
        length = strspn(rest, SLURM_PLAIN);
        text_add_bytes(&pattern, rest, length);
        if (!length && starts_with(rest, "{{id}}")) {
            text_add(&pattern, "%j");
            length = strlen("{{id}}");
        }
    }
    const char *result = text_finish(&pattern, emitter->scratch);
    return *rest || !*result || strcasecmp(result, "none") == 0 ? NULL : result;
}

static void add_streams(const Emitter *emitter, const Job *job, Options *options)
{
    const char *output = slurm_stream_pattern(emitter, job, job->output);
    add_text(options, "--output", output || !job->output.text ? output : "/dev/null");
    if (output || !job->output.text)
        add_text(options, "--error", slurm_stream_pattern(emitter, job, job->error));
}

static void add_settings(const Job *job, const SlurmConstraint *constraint, Options *options)
{
    if (job->duration.span.origin || job->duration.seconds > 0)
        add_time(options, "--time", job->duration.seconds);
    add_text(options, "--partition", job->queue.text);
    add_text(options, "--account", job->bank.text);
    add_text(options, "--wckey", job->project.text);
    add_text(options, "--reservation", job->within.text);
    add_text(options, "--constraint", constraint->features);
    add_text(options, "--nodelist", constraint->takes_all_hosts ? constraint->only_hosts : NULL);
    add_text(options, "--exclude", constraint->excluded_hosts);
    if (job->signal.name)
        add_option(options, "--signal=%s%d@%.0f", job->kind == JOB_BATCH && !job->jobs.count ? "B:" : "",
                   job->signal.number, ceil(job->signal.before.seconds));
    if (job->dependencies.count)
        add_option(options, "--kill-on-invalid-dep=yes");
    EACH (option, job->options)
        if (same_text(option->target, "slurm"))
            add_option(options, "%s", option->text);
}

const char *slurm_directives(const Emitter *emitter, const Job *job)
{
    Options options = {.before = "#SBATCH ", .after = "\n"};
    SlurmShape shape = slurm_shape(emitter, job);
    SlurmConstraint constraint = slurm_constraint(emitter, job, &shape);
    EACH (part, shape.parts) {
        if (part > shape.parts.items)
            add_option(&options, "hetjob");
        add_allocation(&options, job, *part);
        if (part == shape.parts.items)
            add_streams(emitter, job, &options);
        add_settings(job, &constraint, &options);
    }
    return text_finish(&options.text, emitter->scratch);
}

static const char *distribution_of(const Emitter *emitter, const SlurmShape *shape, uint32_t part)
{
    const char *distribution = NULL;
    uint32_t kinds = 0;
    EACH (each, shape->tasks)
        kinds += each->part == part;
    EACH (each, shape->tasks) {
        TextSetting given = each->task->distribution;
        if (each->part != part || !given.text)
            continue;
        if (same_text(given.text, "block") ||
            (same_text(given.text, "cyclic") && kinds == 1 && !shape->parts.items[part].pooled))
            distribution = given.text;
        else
            report_loss(emitter, (Loss){"distribution", "tasks are dealt out in blocks", given.span},
                        "a `distribution` other than \"block\", or \"cyclic\" for tasks that are all alike");
    }
    return distribution;
}

const char *slurm_step_options(const Emitter *emitter, const Job *job, const SlurmShape *shape, uint32_t part)
{
    Options options = {.before = "", .after = " "};
    const SlurmPart *request = &shape->parts.items[part];
    const char *distribution = distribution_of(emitter, shape, part);
    if (job->batch) {
        add_request(&options, request);
        if (!request->nodes)
            add_option(&options, "--nodes=1-%lld", (long long)request->units);
        add_option(&options, "--quiet %s", request->exclusive ? "--whole" : "--exact");
        /* Unless told so, a step keeps all the memory and GPUs from the others. */
        if (!request->memory && !request->node_memory)
            add_option(&options, "--mem=0");
        if (!request->gpus && !request->node_gpus && !request->exclusive)
            add_option(&options, "--gres=none");
        if (job->duration.seconds > 0)
            add_time(&options, "--time", job->duration.seconds);
    } else if (request->pooled) {
        add_number(&options, "--ntasks", request->tasks);
        add_option(&options, "--overcommit --whole --cpu-bind=none");
        distribution = "arbitrary";
    } else {
        add_number(&options, "--cpus-per-task", request->cores); /* srun does not inherit it */
    }
    add_text(&options, "--distribution", distribution);
    return text_finish(&options.text, emitter->scratch);
}

/* ---- Reservations ---- */

static const char *name_list(Arena *arena, const Strings *names)
{
    const char *list = NULL;
    EACH (name, *names)
        list = slurm_joined(arena, list, ',', *name);
    return list;
}

static void add_reserved_amounts(const Emitter *emitter, const Job *reservation, const SlurmShape *shape,
                                 Options *options)
{
    int64_t nodes = 0, cores = 0;
    bool whole = false, exact = shape->parts.count == 1;
    EACH (part, shape->parts) {
        nodes = saturating_sum(nodes, part->nodes ? part->nodes : part->units == 1);
        cores = saturating_sum(cores, saturating_product(part->units, part->cores));
        whole |= part->exclusive;
        exact &= !part->gpus && !part->node_gpus && !part->memory && !part->node_memory;
    }
    if (!exact)
        report_loss(emitter, (Loss){"shape", "only the nodes and cores are counted", reservation->span},
                    "a reservation of more than one kind of node or slot, or of GPUs or memory");
    add_number(options, "NodeCnt", nodes);
    add_number(options, "CoreCnt", whole ? 0 : cores);
}

void slurm_add_reservation(const Emitter *emitter, const Job *reservation, Text *out)
{
    Options options = {.before = " '", .after = "'"};
    SlurmShape shape = slurm_shape(emitter, reservation);
    SlurmConstraint constraint = slurm_constraint(emitter, reservation, &shape);
    const Window *window = reservation->window;
    char start[64] = "";
    struct tm parts;
    if (gmtime_r(&(time_t){(time_t)window->start.seconds}, &parts) &&
        strftime(start, sizeof start, "%FT%T", &parts))
        add_text(&options, "StartTime", start);
    add_time(&options, "Duration", reservation->duration.seconds);
    add_reserved_amounts(emitter, reservation, &shape, &options);
    add_text(&options, "Nodes", constraint.only_hosts);
    add_text(&options, "Features", constraint.features);
    add_text(&options, "PartitionName", reservation->queue.text);
    add_text(&options, "Accounts", reservation->bank.text);
    add_text(&options, "Users", name_list(emitter->scratch, &window->users));
    add_text(&options, "Groups", name_list(emitter->scratch, &window->groups));
    if (!window->users.count && !window->groups.count && !reservation->bank.text)
        add_text(&options, "Users", "-nobody"); /* Slurm's nearest to "anyone" */
    text_add(out, text_string(&options.text));
    EACH (option, reservation->options)
        if (same_text(option->target, "slurm"))
            slurm_add_word(out, option->text);
    text_free(&options.text);
}
