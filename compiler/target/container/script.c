/* Writes a container's script: the launcher, and the calls of supervisor.sh that start it for each task. */
#include <inttypes.h>
#include <math.h>

#include "compiler/target/container/job.h"

extern const char container_supervisor[];

static void add_preparation(Text *code, const Launcher *launcher, const ContainerJob *shape,
                            ContainerScript options)
{
    const Job *job = shape->job;
    text_printf(code, "jsl_prepare() {\n%s\n", options.prologue ? options.prologue : "true");
    if (!options.files_are_mounted) {
        text_add(code, "JSL_FILES=$jsl_work/files && mkdir \"$JSL_FILES\" || return\n");
        launcher_add_files(launcher, code);
    }
    /* Several containers may share a file, and so may attempts, so only a lone one empties it. */
    OutputFiles files = {job->output.text, job->error.text, .appends = shape->nodes > 1 || job->retry.times};
    launcher_add_outputs(launcher, options.without_streams ? (OutputFiles){0} : files, code);
    if (job->input.text && !options.without_streams) {
        text_add(code, "jsl_input=");
        launcher_add_path(launcher, job->input.text, code);
        text_add_char(code, '\n');
    }
    text_add(code, "}\n");
}

static void add_timers(Text *code, const ContainerJob *shape)
{
    const Job *job = shape->job;
    if (job->duration.seconds > 0)
        text_printf(code, "jsl_timer %.0f limit\n", ceil(job->duration.seconds));
    if (job->duration.seconds > 0 && job->signal.name)
        text_printf(code, "jsl_timer %.0f 'send %s%s'\n",
                    fmax(floor(job->duration.seconds - job->signal.before.seconds), 0), job->signal.name,
                    shape->signal_route == SIGNAL_TO_PROGRAMS ? " -" : "");
}

static void add_blocks(Text *code, const Launcher *launcher)
{
    Blocks blocks = {0};
    EACH (kind, launcher->layout->kinds)
        if (layout_is_listable(launcher->layout))
            kind_add_blocks(launcher->arena, kind, &blocks);
    EACH (block, blocks)
        text_printf(code, "jsl_start_block %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " \"$@\"\n",
                    block->first_node, block->nodes, block->tasks, block->rounds);
}

static void add_main(Text *code, const Launcher *launcher, const ContainerJob *shape, ContainerScript options)
{
    const char *enter =
        arena_printf(launcher->arena, "jsl_enter %" PRId64 "\n", shape->layout.kinds.items->first_node + 1);
    bool is_batch = shape->job->kind == JOB_BATCH;
    text_add(code, "jsl_begin\n");
    if (is_batch && !options.dispatch) {
        text_printf(code, "if [ $# != 0 ]; then\njsl_pass_on USR1 USR2\n%s", enter);
        add_blocks(code, launcher);
        text_add(code, "jsl_watch\nfi\n");
    }
    text_printf(code, "%sjsl_prepare || exit 125\n%s", is_batch ? "jsl_offer_launch && " : "", enter);
    add_timers(code, shape);
    if (is_batch)
        text_add(code, "jsl_start jsl_script\n");
    else
        add_blocks(code, launcher);
    text_add(code, "jsl_watch\n");
}

void text_add_container_script(Text *text, const ContainerJob *shape, ContainerScript options)
{
    if (!shape->layout.kinds.count)
        return;
    Arena arena = {0};
    const Job *job = shape->job;
    /* A signal reaches a script's programs only through a process group, which a scheduler would make. */
    const char *env = job->signal.name ? "exec $(command -v setsid) env" : "exec env";
    Launcher launcher = {.arena = &arena,
                         .shell = SHELL_POSIX,
                         .job = job,
                         .layout = &shape->layout,
                         .env = options.dispatch ? "exec env" : env,
                         .node_cores = "$(unset OMP_NUM_THREADS OMP_THREAD_LIMIT; nproc)"};
    Text code = {0};
    text_add(&code, "jsl_task() {\n");
    launcher_add_tasks(&launcher, &code);
    if (job->kind == JOB_BATCH) {
        text_add(&code, "}\njsl_script() {\n");
        launcher.env = env;
        launcher_add_script(&launcher, &code);
    }
    text_add(&code, "}\n");
    add_preparation(&code, &launcher, shape, options);
    text_printf(&code, "export JSL_NODES=%" PRId64 " JSL_TASKS=%" PRId64 " JSL_ATTEMPT=%s\n%s", shape->nodes,
                shape->layout.tasks, options.attempt ? options.attempt : "1",
                options.dispatch ? options.dispatch : "");
    if (!options.dispatch || job->kind == JOB_BATCH)
        add_main(&code, &launcher, shape, options);

    /* Some systems allow a job only a few kilobytes. */
    const char *const libraries[] = {options.library ? options.library : "", container_supervisor,
                                     launcher_library, NULL};
    text_add(text, "#!/bin/sh\n");
    shell_add_functions(text, &code, libraries, COMPACT);
    text_add(text, text_string(&code));
    text_free(&code);
    arena_free(&arena);
}
