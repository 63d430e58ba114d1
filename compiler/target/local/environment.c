/* The commands and variables of a job's processes. */
#include <stdlib.h>
#include <unistd.h>

#include "compiler/target/launcher/launcher.h"
#include "compiler/target/local/launch.h"
#include "compiler/target/local/mpi/variables.h"
#include "compiler/target/local/runner.h"

static void add_written(Arena *arena, Strings *variables, const Environment *environment)
{
    EACH (variable, *environment)
        PUSH(arena, *variables,
             variable->value ? arena_printf(arena, "%s=%s", variable->name, variable->value)
                             : variable->name);
}

static void add_number(Arena *arena, Strings *variables, const char *name, int64_t number)
{
    PUSH(arena, *variables, arena_printf(arena, "%s=%lld", name, (long long)number));
}

/* A pretended job has no devices of its own, and uses those of its batch. */
static const Run *owner_of_devices(const Run *run)
{
    while (run && run->is_pretended)
        run = run->instance->batch;
    return run;
}

static void bind_process(const Runner *runner, Run *run, Devices devices, Process *process)
{
    const Run *owner = owner_of_devices(run);
    if (owner && owner != run)
        devices = owner->placement.devices;
    process->cpus = host_cpu_list(&run->arena, &runner->host, devices.cores);
    if (owner && runner->host.gpus.count)
        PUSH(&run->arena, process->variables,
             arena_printf(&run->arena, "CUDA_VISIBLE_DEVICES=%s",
                          host_gpu_list(&run->arena, &runner->host, devices.gpus)));
}

static void add_rank_variables(Run *run, const Rank *rank, Strings *variables)
{
    add_number(&run->arena, variables, "JSL_RANK", rank - run->placement.ranks.items);
    add_number(&run->arena, variables, "JSL_LOCAL_RANK", rank->local_rank);
    add_number(&run->arena, variables, "JSL_NODE_RANK", rank->node);
    add_number(&run->arena, variables, "JSL_CORES", rank->core_count);
}

static const char *embedded_path(Run *run, const char *name)
{
    return arena_printf(&run->arena, "%s/files/%s", run->folder, name);
}

Strings task_command(const Runner *runner, Run *run, const Task *task, Started started)
{
    Strings starters = starters_of(&run->arena, run->job, started, runner->options.container_use),
            command = {0};
    EACH (name, starters) {
        PUSH(&run->arena, command, STARTER_SHELL);
        PUSH(&run->arena, command, embedded_path(run, *name));
    }
    const char *script = task_script(task);
    EACH (word, task->command)
        PUSH(&run->arena, command,
             script && word == task->command.items ? embedded_path(run, script) : *word);
    return command;
}

Processes describe_tasks(const Runner *runner, Run *run)
{
    Processes tasks = {0};
    Strings command = {0};
    uint32_t app = 0;
    EACH (rank, run->placement.ranks) {
        app += tasks.count && rank->task != rank[-1].task;
        if (!tasks.count || rank->task != rank[-1].task)
            command = task_command(runner, run, rank->task, STARTED_COMMAND);
        Process process = {.command = command, .app = app};
        bind_process(runner, run, rank->devices, &process);
        add_written(&run->arena, &process.variables, &rank->task->environment);
        add_rank_variables(run, rank, &process.variables);
        PUSH(&run->arena, tasks, process);
    }
    return tasks;
}

Process describe_leader(const Runner *runner, Run *run, Strings command)
{
    Process process = {.command = command};
    bind_process(runner, run, run->placement.devices, &process);
    const Rank *first = run->placement.ranks.items;
    if (first && run->job->kind == JOB_BATCH)
        add_written(&run->arena, &process.variables, &first->task->environment);
    if (first)
        add_rank_variables(run, first, &process.variables);
    return process;
}

Surroundings describe_surroundings(Arena *arena, const Runner *runner, const Run *run)
{
    Variables written = merge_variables(arena, run->job, NULL);
    Strings variables = {0};
    add_written(arena, &variables, &written.changes);
    Text hosts = {0};
    for (uint32_t node = 0; node < run->placement.node_count; node++)
        text_printf(&hosts, "%s%s", node ? "," : "JSL_HOSTS=", runner->host.name);
    PUSH(arena, variables, text_finish(&hosts, arena));
    add_number(arena, &variables, "JSL_TASKS", run->placement.ranks.count);
    add_number(arena, &variables, "JSL_NODES", run->placement.node_count);
    add_number(arena, &variables, "JSL_ATTEMPT", run->attempt);
    PUSH(arena, variables, arena_printf(arena, "JSL_LEADER=%s", runner->host.name));
    PUSH(arena, variables, arena_printf(arena, "JSL_JOB_ID=%s", run->id));
    PUSH(arena, variables, arena_printf(arena, "JSL_FILES=%s/files", run->folder));
    PUSH(arena, variables,
         run->job->kind == JOB_BATCH ? arena_printf(arena, "JSL_LAUNCH=%s/" LAUNCHER_NAME, run->folder)
                                     : "JSL_LAUNCH");
    PUSH(arena, variables,
         run->allocation ? arena_printf(arena, "JSL_ALLOCATION=%s/" ALLOCATION_NAME, run->folder)
                         : "JSL_ALLOCATION");
    return (Surroundings){run->directory, written.is_clean, runner->host.gpus.count > 0, variables};
}

void enter_environment(Arena *arena, const Surroundings *surroundings)
{
    if (surroundings->is_clean)
        clearenv();
    forget_outer_world(arena);
    apply_variables(&surroundings->variables);
    /* CUDA's own order puts the fastest first, but the ids count along the bus. */
    if (surroundings->has_gpus)
        setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID", false);
    if (surroundings->directory && getenv("PWD"))
        putenv(arena_printf(arena, "PWD=%s", surroundings->directory));
}
