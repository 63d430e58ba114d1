#include "compiler/eval/habit.h"

#include "compiler/base/text.h"

static const char *look_up(const char *const habits[][2], size_t count, const char *word)
{
    for (size_t i = 0; i < count; i++)
        if (same_text(habits[i][0], word))
            return habits[i][1];
    return NULL;
}

const char *habit_word(const char *word)
{
    static const char *const habits[][2] = {
        {"cpu", "core"},
        {"cpus", "core"},
        {"cpus-per-task", "core"},
        {"thread", "hardware-thread"},
        {"threads", "hardware-thread"},
        {"mem", "memory"},
        {"ram", "memory"},
        {"disk", "storage"},
        {"time", "duration"},
        {"walltime", "duration"},
        {"time-limit", "duration"},
        {"partition", "queue"},
        {"account", "bank"},
        {"ntasks", "tasks"},
        {"output", "stdout"},
        {"error", "stderr"},
        {"input", "stdin"},
        {"job-name", "name"},
        {"chdir", "cwd"},
        {"workdir", "cwd"},
        {"export", "env"},
        {"constraint", "require"},
        {"image", "container"},
        {"command", "run"},
    };
    return look_up(habits, LENGTH_OF(habits), word);
}

const char *habit_advice(const char *word)
{
    static const char *const habits[][2] = {
        {"ntasks-per-node", "put a slot for each task in the node: `node 2 { slot 4 { core } }`"},
        {"tasks-per-node", "put a slot for each task in the node: `node 2 { slot 4 { core } }`"},
        {"mem-per-cpu", "put each task's memory in its slot: `slot 4 { core; memory 2GiB }`"},
        {"gpus-per-task", "put each task's GPUs in its slot: `slot 4 { core; gpu 2 }`"},
        {"gpus-per-node", "put the GPUs in the node: `node 2 { core 8; gpu 4 }`"},
        {"array", "a sweep makes a job of each value: `job NAME for i in 1..10 { ... }`"},
        {"nodelist", "name the hosts with `require \"host:n[1-4]\"`"},
        {"exclude", "keep off hosts with `require \"not host:n[1-4]\"`"},
        {"qos", "pass it on to Slurm: `option slurm \"--qos=long\"`"},
        {"mail-type", "pass it on to Slurm: `option slurm \"--mail-type=END\"`"},
        {"mail-user", "pass it on to Slurm: `option slurm \"--mail-user=ADDRESS\"`"},
        {"module", "lines for the shell go in a `script <<END ... END`"},
        {"source", "lines for the shell go in a `script <<END ... END`"},
        {"conda", "lines for the shell go in a `script <<END ... END`"},
        {"mpirun", "`run PROGRAM` starts it once in each slot, as one MPI world"},
        {"mpiexec", "`run PROGRAM` starts it once in each slot, as one MPI world"},
    };
    return look_up(habits, LENGTH_OF(habits), word);
}
