/* Writes the wrapper that Flux starts: the launcher, after the prologue of task.sh. */
#include <inttypes.h>
#include <math.h>
#include <signal.h>

#include "compiler/target/flux/flux.h"
#include "compiler/target/flux_pmi.h"

extern const char flux_task[], flux_witness[];

/* launch.py writes that file, with what only the caller knows. */
#define READ_DATA ". \"$0.data\" && jsl_settle \"$jsl_umask\" \"$jsl_cwd\""

/* The job's own words are in the file, where Flux expands no template. launch.py adds the path of `flux`. */
static void wrap(Arena *arena, Job *draft, Text *code)
{
    static const char *const words[] = {("{{tmpdir}}/" FLUX_WRAPPER), "{{id.f58plain}}", "{{node.id}}",
                                        "{{node.name}}", "{{node.ncores}}"};
    draft->tasks.items[0].command =
        (Strings){arena_copy(arena, words, sizeof words), LENGTH_OF(words), LENGTH_OF(words)};
    /* With -p, bash runs none of the caller's start-up files or functions. */
    Text script = {0};
    text_add(&script, "#!/bin/bash -p\n");
    shell_add_functions(&script, code, (const char *const[]){flux_task, launcher_library, NULL}, COMPACT);
    text_add(&script, text_string(code));
    text_free(code);
    size_t size = script.length;
    PUSH(arena, draft->files,
         (EmbeddedFile){FLUX_WRAPPER, text_finish(&script, arena), size, true, draft->span});
}

/* The functions that `calls` needs, and then `last`. */
static void add_code(Bundle *bundle, const char *name, const char *calls, const char *last)
{
    Text code = {0}, script = {0};
    text_printf(&code, "%s %s", calls, last);
    const char *const libraries[] = {flux_witness, flux_task, launcher_library, NULL};
    shell_add_functions(&script, &code, libraries, COMPACT);
    text_free(&code);
    text_add(&script, last);
    bundle_add_string(bundle, name, BUNDLE_DATA, text_finish(&script, bundle->arena));
}

void flux_add_witness(Bundle *bundle)
{
    add_code(bundle, "flux_witness.sh", "jsl_witness jsl_heed_gate", "");
    add_code(bundle, "flux_broker.sh", "jsl_witness jsl_heed_gate jsl_run_broker", "");
    add_code(bundle, "flux_gate.sh", "", "jsl_gate \"$@\"\n");
}

static Launcher launcher_of(const Emitter *emitter, const Job *job, const Layout *layout)
{
    bool *gpus_are_bound = arena_alloc(emitter->scratch, layout->kinds.count);
    memset(gpus_are_bound, flux_tasks_own_gpus(layout), layout->kinds.count);
    return (Launcher){.arena = emitter->scratch,
                      .shell = SHELL_BASH,
                      .job = job,
                      .layout = layout,
                      .node_cores = "jsl_node_cores",
                      .env = "exec /usr/bin/env -- \"${jsl_kept[@]}\" /usr/bin/env",
                      .has_job_variables = true,
                      .gpus_are_bound = gpus_are_bound,
                      .container_use = container_use(emitter->options)};
}

static bool may_set_shell_options(const Job *job)
{
    return job->options.count || job->attributes.count;
}

/* Rank 0 is on the first node, unless the program has a say in the task map. */
static bool may_move_leader(const Job *job, const Layout *layout)
{
    const char *given = layout->kinds.items[0].task->distribution.text;
    return may_set_shell_options(job) || (given && strchr(given, ':'));
}

static bool is_warned_by_alarm(const Job *job)
{
    return job && ((job->signal.name && job->signal.number == SIGALRM) || is_warned_by_alarm(job->batch));
}

static void add_task_prologue(const Job *job, const char *placing, Text *code)
{
    text_printf(code, "}\njsl_enter_task \"$@\"\n%s" READ_DATA " || jsl_fail\n", placing);
    text_add(code, pmi_kind(job_pmi(job)) == PMI_PMIX ? "jsl_need_pmix '" FLUX_LACKS_PMIX "'\n" : "");
}

/* Flux sends ALRM at the time limit, where other systems send TERM. */
static void add_task_run(const Job *job, Text *code)
{
    if (may_set_shell_options(job))
        text_add(code, "[[ -t 0 ]] && jsl_run_at_terminal jsl_task \"$@\"\n");
    text_printf(code, "jsl_run '%s' true jsl_task \"$@\" || jsl_fail\n",
                is_warned_by_alarm(job) ? "" : "ALRM");
}

void flux_wrap_tasks(const Emitter *emitter, Job *draft, const Job *job, const Layout *layout)
{
    const Launcher launcher = launcher_of(emitter, job, layout);
    Text code = {0};
    text_add(&code, "jsl_task() {\n");
    launcher_add_tasks(&launcher, &code);
    add_task_prologue(job, "", &code);
    if (layout->nodes > 1 || layout->tasks > 1)
        text_printf(&code, "%s || jsl_fail\n",
                    may_move_leader(job, layout) ? "jsl_share_hosts jsl_find_leader"
                                                 : "jsl_share_hosts true");
    add_task_run(job, &code);
    wrap(emitter->scratch, draft, &code);
}

/* A whole node comes with all its cores, but a task counts only those that were named. */
static bool counts_named_cores(const Resource *slot)
{
    const Resource *named = resources_find(&slot->children, ROLE_BIT(ROLE_CORE));
    return named && !named->implied && resources_find(&slot->children, ROLE_BIT(ROLE_NODE));
}

/* jsl_take_place has said which of the request's tasks this is. */
static void add_granted_kinds(const Emitter *emitter, const Job *job, const Job *request, bool is_script,
                              Text *code)
{
    const Launcher launcher = launcher_of(emitter, job, &(Layout){0});
    EACH (task, request->tasks) {
        text_printf(code, "    if [[ $jsl_kind == %td ]]; then\n        export JSL_CORES=$jsl_%scores\n",
                    task - request->tasks.items, counts_named_cores(task->slot) ? "named_" : "");
        launcher_add_task(&launcher, task, is_script, code);
        text_add(code, "    fi\n");
    }
    text_add(code, "    exit 1\n");
}

void flux_wrap_granted_tasks(const Emitter *emitter, Job *draft, const Job *job, const Job *request)
{
    Text code = {0};
    text_add(&code, "jsl_task() {\n");
    add_granted_kinds(emitter, job, request, false, &code);
    add_task_prologue(job, "jsl_take_place \"$JSL_LOCAL_RANK\"\n", &code);
    add_task_run(job, &code);
    wrap(emitter->scratch, draft, &code);
}

/* `flux run` passes a signal on, but nothing would to a job that the script has only submitted. */
static const char *whom_to_warn(const Job *job, Signal signal)
{
    Job warned = *job;
    warned.signal = signal;
    if (signal_route(&warned) == SIGNAL_TO_TRAP)
        return "script";
    bool submits = command_mentions(job, "submit") || command_mentions(job, "bulksubmit");
    return submits && command_mentions(job, "flux") ? "jobs" : "programs";
}

/* The timers for the signals of the batch and of those around it. */
static const char *warnings_of(Arena *arena, const Job *job)
{
    Text lines = {0};
    const char *parents = "";
    for (const Job *batch = job; batch; batch = batch->batch) {
        if (batch->signal.name)
            text_printf(&lines, "    jsl_warn %s %s %.0f%s\n", batch->signal.name,
                        whom_to_warn(job, batch->signal), ceil(batch->signal.before.seconds), parents);
        parents = arena_printf(arena, "%s --parent", parents);
    }
    return text_finish(&lines, arena);
}

/* A broker that is told to end, by TERM or ALRM, adds a HUP of its own. */
static void wrap_script(const Emitter *emitter, Job *draft, const Job *job, Text *body, const char *placing)
{
    const char *warnings = warnings_of(emitter->scratch, job);
    Text code = {0};
    if (*warnings)
        text_printf(&code, "jsl_warnings() {\n%s}\n", warnings);
    text_printf(&code, "jsl_script() {\n%s}\njsl_enter_batch \"$@\" && " READ_DATA " || exit\n%s\n",
                text_finish(body, emitter->scratch), placing);
    text_printf(&code, "jsl_run 'ALRM TERM HUP' %s jsl_script\n", *warnings ? "jsl_warnings" : "true");
    wrap(emitter->scratch, draft, &code);
}

void flux_wrap_script(const Emitter *emitter, Job *draft, const Job *job, const Layout *layout)
{
    const Launcher launcher = launcher_of(emitter, job, layout);
    Text body = {0};
    launcher_add_script(&launcher, &body);
    wrap_script(emitter, draft, job, &body,
                arena_printf(emitter->scratch, "export JSL_TASKS=%" PRId64, layout->tasks));
}

void flux_wrap_granted_script(const Emitter *emitter, Job *draft, const Job *job, const Job *request)
{
    Text body = {0};
    text_add(&body, "    export JSL_RANK=0 JSL_LOCAL_RANK=0\n");
    add_granted_kinds(emitter, job, request, true, &body);
    wrap_script(emitter, draft, job, &body, "jsl_take_place 0");
}
