/* Writes the functions of one job in an sbatch script: its files, its streams, and the start of its tasks. */
#include <inttypes.h>
#include <math.h>

#include "compiler/ir/pmi.h"
#include "compiler/target/launcher/launcher.h"
#include "compiler/target/slurm/options.h"
#include "compiler/target/slurm/script.h"

/* One job while its functions are written. */
typedef struct {
    Script *script;
    Arena *arena;
    uint32_t number;
    SlurmShape shape;
    Launcher launcher;
    const char *files; /* its folder of them, in $jsl_folder */
} Writing;

/* Takes the body, and returns the function's name; NULL if it is empty. */
static const char *add_function(const Writing *writing, const char *role, Text *body)
{
    return script_add_function(writing->script,
                               arena_printf(writing->arena, "jsl_%s_%u", role, writing->number), body);
}

/* ---- Starting tasks ---- */

static void add_input(const Writing *writing, Text *body)
{
    if (!writing->launcher.job->input.text)
        return;
    text_add(body, "    exec <");
    launcher_add_path(&writing->launcher, writing->launcher.job->input.text, body);
    text_add(body, " || exit\n");
}

static const char *add_task(const Writing *writing)
{
    Text body = {0};
    if (writing->launcher.job->batch)
        text_add(&body, "    jsl_use_hosts \"$SLURM_STEP_NODELIST\"\n");
    text_add(&body,
             "    export JSL_RANK=$SLURM_PROCID JSL_LOCAL_RANK=$SLURM_LOCALID JSL_TASKS=$SLURM_NTASKS");
    /* Slurm's own number for the node is right if the step is all of one plain request. */
    if (writing->launcher.job->batch || writing->shape.parts.count > 1 || writing->shape.parts.items->pooled)
        text_printf(&body, "\n    jsl_enter_node %s\n", writing->files);
    else
        text_add(&body, " JSL_NODE_RANK=$SLURM_NODEID JSL_FILES=$jsl_folder/files\n");
    if (writing->launcher.job->kind == JOB_BATCH)
        text_add(&body, "    set -- \"${@#=}\"\n");
    /* srun passes its own to only one part of a heterogeneous job. */
    if (writing->shape.parts.count > 1 && writing->launcher.job->kind == JOB_PLAIN)
        add_input(writing, &body);
    Launcher launcher = writing->launcher;
    launcher.clean_env = "jsl_exec_cleaned";
    launcher_add_tasks(&launcher, &body);
    return add_function(writing, "task", &body);
}

/* Writes the file that names a host for each task of the part, and returns its path as a word. */
static const char *add_host_file(const Writing *writing, uint32_t index, Text *body)
{
    const SlurmPart *part = &writing->shape.parts.items[index];
    const char *group =
        writing->shape.parts.count > 1 ? arena_printf(writing->arena, "_HET_GROUP_%u", index) : "";
    const char *path = arena_printf(writing->arena, "\"$jsl_folder/hosts-$BASHPID-%u\"", index);
    Blocks blocks = {0};
    EACH (kind, part->kinds)
        kind_add_blocks(writing->arena, kind, &blocks);
    const char *nodes = arena_printf(writing->arena, "\"$SLURM_JOB_NODELIST%s\"", group);
    const char *slots = arena_printf(writing->arena, "\"$SLURM_TASKS_PER_NODE%s\"", group);
    if (writing->launcher.job->batch) {
        text_printf(body, "    jsl_hold %s|| exit\n", slurm_held_request(writing->arena, part));
        nodes = "\"$jsl_held_nodes\"";
        slots = "\"$jsl_held_slots\"";
    }
    text_printf(body, "    jsl_place %s %s", nodes, part->kinds.items->group ? "''" : slots);
    EACH (block, blocks)
        text_printf(body, " %" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64,
                    block->first_node - part->kinds.items->first_node, block->nodes, block->tasks,
                    block->rounds);
    text_printf(body, " >%s\n", path);
    return path;
}

static bool has_one_task(const Writing *writing)
{
    return writing->shape.layout.tasks == 1 && writing->shape.parts.items->most_nodes <= 1;
}

/* The word for srun's --mpi, or NULL. One task is a whole world under any, so it spares the controller. */
static const char *choose_pmi(const Writing *writing, Text *body)
{
    const Job *job = writing->launcher.job;
    Text word = {0};
    const char *given = job->kind == JOB_BATCH ? NULL : job_pmi(job); /* a batch's script has the last word */
    Variables variables = merge_variables(writing->arena, job, job->tasks.items);
    EACH (variable, variables.changes)
        if (!given && job->kind != JOB_BATCH && same_text(variable->name, "SLURM_MPI_TYPE"))
            given = variable->value;
    if (given) {
        shell_add_word(&word, SHELL_BASH, given);
        return text_finish(&word, writing->arena);
    }
    if (has_one_task(writing))
        return NULL;
    if (job->kind == JOB_BATCH) /* whose script may never launch */
        text_printf(body, "    %s", slurm_find_site_pmi);
    else
        writing->script->needs_site_pmi = true;
    return "\"${SLURM_MPI_TYPE:-$jsl_site_pmi}\"";
}

/* The lines that start the job's tasks. */
static void add_srun(const Writing *writing, const char *task, Text *body)
{
    const Job *job = writing->launcher.job;
    const SlurmShape *shape = &writing->shape;
    bool is_batch = job->kind == JOB_BATCH, differs_from_request = job->batch;
    EACH (part, shape->parts)
        differs_from_request |= part->pooled;
    Text options = {0}, own = {0}, placing = {0};
    const char *pmi = slurm_add_srun_options(writing->arena, job, &own) ? NULL : choose_pmi(writing, body);
    for (uint32_t i = 0; i < shape->parts.count; i++) {
        if (shape->parts.count > 1)
            text_printf(&options, "%s--het-group=%u ", i ? " : \\\n        " : "", i);
        text_add(&options,
                 slurm_step_options(writing->arena, job, &shape->parts.items[i], !differs_from_request));
        /* The jobs of an array each have an allocation, so with one name they can share their functions. */
        if (is_batch)
            text_printf(&options, "--job-name=\"jsl-%u@$HOSTNAME-$$\" ", job->batch ? writing->number : 0);
        else if (job->batch)
            text_printf(&options, "--job-name=jsl-%u ", writing->number);
        if (shape->parts.items[i].pooled)
            text_printf(&options, "--nodelist=%s ", add_host_file(writing, i, &placing));
        if (pmi && i == 0)
            text_printf(&options, "--mpi=%s ", pmi);
        text_printf(&options, "--export=ALL --kill-on-bad-exit=1 --wait=0%s", text_string(&own));
    }
    text_add(body, text_string(&placing));
    if (differs_from_request)
        text_add(body, "    jsl_forget_request\n");
    else if (slurm_own_option(job, "--cpus-per-gpu")) /* newer Slurms refuse it beside --cpus-per-task */
        text_add(body, "    unset SLURM_CPUS_PER_GPU\n");
    bool is_clean = !is_batch && merge_variables(writing->arena, job, NULL).is_clean;
    /* srun takes a lone `:` for its own, even among a command's arguments. */
    text_printf(body, "    %s%s %s \"$BASH\" \"$jsl_folder/job\" %s%s\n",
                has_one_task(writing) ? "" : "jsl_report_cause ",
                is_batch   ? "jsl_relay srun"
                : is_clean ? "jsl_srun_clean"
                           : "srun",
                text_string(&options), task, is_batch ? " \"${@/#/=}\"" : "");
    text_free(&options);
    text_free(&own);
    text_free(&placing);
}

/* What $JSL_LAUNCH runs. */
static const char *add_launch(const Writing *writing)
{
    Text body = {0};
    text_add(&body, "    (($#)) || jsl_fail 'usage: $JSL_LAUNCH COMMAND [ARGUMENT...]'\n");
    add_srun(writing, add_task(writing), &body);
    return add_function(writing, "launch", &body);
}

static int64_t seconds_until_signal(const Job *job)
{
    if (!job->batch || !job->signal.name || job->duration.seconds <= 0)
        return 0;
    return (int64_t)fmax(1, job->duration.seconds - job->signal.before.seconds);
}

/* The line that runs a batch's script. */
static void add_batch_script(const Writing *writing, SignalRoute route, Text *start)
{
    const Job *job = writing->launcher.job;
    const SlurmPart *first = writing->shape.parts.items;
    Text body = {0};
    if (job->batch)
        text_printf(&body, "    jsl_keep_hosts %" PRId64 "\n", first->nodes ? first->nodes : first->units);
    if (job_pmi(job)) /* for the script's own srun too */
        text_printf(&body, "    export SLURM_MPI_TYPE=%s\n", job_pmi(job));
    text_printf(&body,
                "    jsl_enter_node %s\n    export JSL_LAUNCH=$JSL_FILES.launch JSL_TASKS=", writing->files);
    if (first->most_nodes > first->nodes)
        text_printf(&body, "$((JSL_NODES * %" PRId64 "))\n", first->units_per_node);
    else
        text_printf(&body, "%" PRId64 "\n", writing->shape.layout.tasks);
    launcher_add_script(&writing->launcher, &body);
    const char *script = add_function(writing, "script", &body);
    int64_t seconds = seconds_until_signal(job);
    if (!job->batch && !(job->signal.name && route == SIGNAL_TO_PROGRAMS))
        text_printf(start, "    jsl_stand_in %s%s%s\n", script, job->signal.name ? " " : "",
                    job->signal.name ? job->signal.name : "");
    else if (job->signal.name)
        text_printf(start, "    jsl_run_and_signal %s '%s' '%s' %s\n", job->signal.name,
                    route == SIGNAL_TO_PROGRAMS ? "-" : "",
                    seconds ? arena_printf(writing->arena, "%" PRId64, seconds) : "", script);
    else
        text_printf(start, "    (%s)\n", script);
}

/* ---- One job ---- */

static void add_streams(const Writing *writing, Text *body)
{
    Text lines = {0};
    bool needs_explaining = slurm_add_opening(&writing->launcher, &lines);
    const char *open = add_function(writing, "open", &lines);
    if (open)
        text_printf(body, "    %s%s || exit\n", needs_explaining ? "jsl_explain_failure " : "", open);
    add_input(writing, body);
}

/* What Slurm sees to for a job of its own. */
static void add_watch(const Writing *writing, Text *body)
{
    const Job *job = writing->launcher.job;
    Text ready = {0};
    if (job->ready.text) {
        const char *words[] = {"/bin/sh", "-c", job->ready.text};
        text_printf(&ready, "    jsl_enter_node %s\n", writing->files);
        Launcher launcher = writing->launcher;
        launcher.clean_env = "jsl_exec_plain '*_VISIBLE_DEVICES'";
        launcher_add_probe(&launcher, (Strings){words, LENGTH_OF(words), 0}, &ready);
    }
    const char *probe = add_function(writing, "ready", &ready);
    text_printf(body, "    jsl_mark_%s %u %s\n", job->kind == JOB_PLAIN ? "step" : "batch", writing->number,
                probe ? probe : "''");
    if (job->kind == JOB_PLAIN && seconds_until_signal(job))
        text_printf(body, "    jsl_signal_step %u %s %" PRId64 " &\n", writing->number, job->signal.name,
                    seconds_until_signal(job));
    if (job->kind == JOB_BATCH && job->duration.seconds > 0) {
        text_printf(body, "    jsl_limit_time %.0f", ceil(job->duration.seconds));
        slurm_add_word(body, job_name(job));
        text_add_char(body, '\n');
    }
}

static void add_held_jobs(const Writing *writing, Text *unpack, Text *start)
{
    Script *script = writing->script;
    const Job *batch = writing->launcher.job;
    uint32_t number = script->job_count;
    script->job_count += batch->jobs.count;
    script->holds_jobs = true;
    text_printf(start, "    (supervise {%u..%u})\n", number, script->job_count - 1);
    slurm_add_held_order(script->emitter, batch, number, &script->code);
    EACH (held, batch->jobs)
        script_add_job(script, *held, number++, unpack);
}

static void add_unpacking(const Writing *writing, const char *write, Text *unpack)
{
    if (write)
        text_printf(unpack, "    mkdir -p \"$jsl_folder/%s\" && JSL_FILES=$_ %s || return\n", writing->files,
                    write);
}

/* Each has a function of its own, which the jobs of a sweep can share though their other files differ. */
static const char *add_starter(const Writing *writing, const Starter *starter)
{
    const char *known = script_find_function(writing->script, starter->code);
    if (known)
        return known;
    Text body = {0};
    EmbeddedFile file = starter_file(writing->arena, starter, writing->launcher.job->span);
    launcher_add_file(&writing->launcher, &file, &body);
    const char *name =
        arena_printf(writing->arena, "jsl_%s_%u", strchr(starter->name, '-') + 1, writing->number);
    return script_define_function(writing->script, starter->code, name, text_finish(&body, writing->arena));
}

/* The lines of `unpack` that write the job's files, and its $JSL_LAUNCH. */
static void add_files(const Writing *writing, const Starters *starters, const char *launch, Text *unpack)
{
    Text body = {0};
    launcher_add_files(&writing->launcher, &body);
    add_unpacking(writing, add_function(writing, "files", &body), unpack);
    EACH (starter, *starters)
        add_unpacking(writing, add_starter(writing, starter), unpack);
    if (launch)
        text_printf(unpack, "    jsl_write_launch %s %s || return\n", writing->files, launch);
}

void script_add_job(Script *script, const Job *job, uint32_t number, Text *unpack)
{
    Arena arena = {0};
    Emitter emitter = *script->emitter;
    emitter.scratch = &arena;
    const Starters starters = job_starters(&arena, job, container_use(emitter.options));
    bool has_own_files = job->batch && (job->files.count || starters.count || job->kind == JOB_BATCH);
    Writing writing = {script, &arena, number, slurm_shape(&emitter, job),
                       .files = has_own_files ? arena_printf(&arena, "files-%u", number) : "files"};
    bool *gpus_are_bound = arena_alloc(&arena, writing.shape.layout.kinds.count);
    EACH (part, writing.shape.parts)
        EACH (kind, part->kinds)
            gpus_are_bound[kind - writing.shape.layout.kinds.items] = slurm_binds_gpus(part);
    writing.launcher = (Launcher){.arena = &arena,
                                  .shell = SHELL_BASH,
                                  .job = with_shielded_scripts(&arena, job),
                                  .layout = &writing.shape.layout,
                                  .node_cores = "SLURM_CPUS_ON_NODE",
                                  .env = "exec env",
                                  .clean_env = slurm_spells_export(job) ? NULL : "jsl_exec_clean",
                                  .gpus_are_bound = gpus_are_bound,
                                  .container_use = container_use(emitter.options)};
    script->is_heterogeneous |= writing.shape.parts.count > 1 && !job->batch;

    Text body = {0}, start = {0};
    bool is_script = job->kind == JOB_BATCH && !job->jobs.count;
    if (!job->jobs.count)
        add_files(&writing, &starters, is_script ? add_launch(&writing) : NULL, unpack);
    if (job->jobs.count)
        add_held_jobs(&writing, unpack, &start);
    else if (is_script)
        add_batch_script(&writing, signal_route(job), &start);
    else
        add_srun(&writing, add_task(&writing), &start);

    if (job->retry.times && !job->batch) {
        text_printf(&body, "    jsl_retry %lld%s\n", (long long)job->retry.times,
                    slurm_appends(&arena, job) ? " appends" : "");
        script->retries = true;
    }
    if (job->sweep && job->name.text && !job->batch) {
        text_add(&body, "    jsl_rename");
        slurm_add_word(&body, job->name.text);
        text_add_char(&body, '\n');
    }
    add_streams(&writing, &body);
    const char *unpacker = job->batch ? NULL : add_function(&writing, "unpack", unpack);
    if (is_script && slurm_needs_only_first_node(job))
        text_add(&body, "    jsl_on_nodes() { /bin/sh -c \"$1\" \"$jsl_folder\" <\"$2\"; }\n");
    if (job->batch)
        add_watch(&writing, &body);
    else
        text_printf(&body, "    jsl_copy_to_nodes %s\n", unpacker ? unpacker : "true");
    text_printf(&script->code, "jsl_job_%u() {\n%s%s}\n\n", number, text_string(&body), text_string(&start));
    text_free(&body);
    text_free(&start);
    arena_free(&arena);
}
