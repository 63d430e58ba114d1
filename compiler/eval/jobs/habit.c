/* Words that people bring from Slurm, the shell and other systems. */
#include "compiler/eval/jobs/draft.h"

static const Habit habits[] = {
    {"cpu", .meant = "core"},
    {"cpus", .meant = "core"},
    {"cpus-per-task", .meant = "core"},
    {"thread", .meant = "hardware-thread"},
    {"threads", .meant = "hardware-thread"},
    {"mem", .meant = "memory"},
    {"ram", .meant = "memory"},
    {"disk", .meant = "storage"},
    {"time", .meant = "duration"},
    {"walltime", .meant = "duration"},
    {"time-limit", .meant = "duration"},
    {"partition", .meant = "queue"},
    {"account", .meant = "bank"},
    {"ntasks", .meant = "tasks"},
    {"output", .meant = "stdout"},
    {"error", .meant = "stderr"},
    {"input", .meant = "stdin"},
    {"job-name", .meant = "name"},
    {"chdir", .meant = "cwd"},
    {"workdir", .meant = "cwd"},
    {"export", .meant = "env"},
    {"constraint", .meant = "require"},
    {"image", .meant = "container"},
    {"command", .meant = "run"},
    {"ntasks-per-node", .advice = "put a slot for each task in the node: `node 2 { slot 4 { core } }`"},
    {"tasks-per-node", .advice = "put a slot for each task in the node: `node 2 { slot 4 { core } }`"},
    {"mem-per-cpu", .advice = "put each task's memory in its slot: `slot 4 { core; memory 2GiB }`"},
    {"gpus-per-task", .advice = "put each task's GPUs in its slot: `slot 4 { core; gpu 2 }`"},
    {"gpus-per-node", .advice = "put the GPUs in the node: `node 2 { core 8; gpu 4 }`"},
    {"array", .advice = "a sweep makes a job of each value: `job NAME for i in 1..10 { ... }`"},
    {"nodelist", .advice = "name the hosts with `require \"host:n[1-4]\"`"},
    {"exclude", .advice = "keep off hosts with `require \"not host:n[1-4]\"`"},
    {"qos", .advice = "pass it on to Slurm: `option slurm \"--qos=long\"`"},
    {"mail-type", .advice = "pass it on to Slurm: `option slurm \"--mail-type=END\"`"},
    {"mail-user", .advice = "pass it on to Slurm: `option slurm \"--mail-user=ADDRESS\"`"},
    {"module", .advice = "write `modules([\"NAME\"])`, after `use std.env`"},
    {"source", .advice = "prepare the environment with `setup \"source FILE\"`"},
    {"conda", .advice = "write `conda(\"NAME\")`, after `use std.env`"},
    {"mpirun", .advice = "`run PROGRAM` starts it once in each slot, as one MPI world"},
    {"mpiexec", .advice = "`run PROGRAM` starts it once in each slot, as one MPI world"},
};

Habit habit_of(const char *word)
{
    for (size_t i = 0; i < LENGTH_OF(habits); i++)
        if (same_text(habits[i].word, word))
            return habits[i];
    return (Habit){0};
}
