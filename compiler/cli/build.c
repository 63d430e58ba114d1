/* jsl build: checks every job for the target first, so that nothing is written unless all of it can be. */
#include <string.h>
#include <unistd.h>

#include "compiler/cli/cluster.h"
#include "compiler/cli/input.h"
#include "compiler/cli/message.h"
#include "compiler/cli/output.h"

/* A sweep's name stands for all its jobs: `sim` for `sim.0` and `sim.1`. */
static bool is_called(const Job *job, const char *name)
{
    return same_text(job->id, name) || (starts_with(job->id, name) && job->id[strlen(name)] == '.');
}

static Status check_job_name(const Arguments *arguments, const Program *program, const char *name)
{
    EACH (job, program->jobs)
        if (is_called(*job, name))
            return STATUS_OK;
    Nearest nearest = {.word = name};
    EACH (job, program->jobs)
        nearest_offer(&nearest, (*job)->id);
    return wrong_call(arguments->command, nearest.best, "%s has no job `%s`",
                      input_name(arguments->files.items[0]), name);
}

static Jobs chosen_jobs(const Arguments *arguments, const Program *program)
{
    if (!flag_given(arguments, FLAG_JOB))
        return program->jobs;
    Jobs jobs = {0};
    EACH (job, program->jobs) {
        bool chosen = false;
        EACH (name, arguments->values[FLAG_JOB])
            chosen |= is_called(*job, *name);
        if (chosen)
            PUSH(arguments->arena, jobs, *job);
    }
    return jobs;
}

static Status check_output_flags(const Arguments *arguments, const Target *target)
{
    const char *path = flag_value(arguments, FLAG_OUTPUT);
    if (target->binary && flag_given(arguments, FLAG_YAML))
        return wrong_call(arguments->command, NULL, "the target `%s` is binary, and has no `--yaml` form",
                          target->name);
    if (target->show && flag_given(arguments, FLAG_YAML))
        return wrong_call(arguments->command, NULL, "the target `%s` is not JSON, and has no `--yaml` form",
                          target->name);
    if (target->binary && !path && isatty(STDOUT_FILENO))
        return wrong_call(arguments->command, NULL, "the target `%s` is binary; give `-o PATH` or a pipe",
                          target->name);

    return STATUS_OK;
}

static Status write_jobs(const Arguments *arguments, const Target *target, TargetOptions options, Jobs jobs)
{
    Output output;
    if (output_open(&output, arguments->arena, flag_value(arguments, FLAG_OUTPUT)) != STATUS_OK)
        return STATUS_TROUBLE;
    if (target->show) {
        target_show(target, &jobs, &output.pending);
        return output_close(&output);
    }
    if (flag_given(arguments, FLAG_YAML))
        options.syntax = SYNTAX_YAML;
    else if (isatty(output.descriptor))
        options.syntax = SYNTAX_JSON_INDENTED;
    EACH (job, jobs) {
        target_emit(target, &options, *job, &output.pending);
        if (output_is_full(&output) && !output_flush(&output))
            break;
    }
    return output_close(&output);
}

static Status build_jobs(const Arguments *arguments)
{
    const Target *target;
    TargetOptions options;
    const Source *source;
    Diagnostics diagnostics = {.arena = arguments->arena};
    if (choose_target(arguments, &target, &options) != STATUS_OK ||
        check_output_flags(arguments, target) != STATUS_OK ||
        input_read(arguments->files.items[0], &diagnostics, &source) != STATUS_OK)
        return STATUS_TROUBLE;

    const Program *program = input_program(arguments, source, &diagnostics);
    expect_jobs(program, source, &diagnostics);
    Jobs jobs = chosen_jobs(arguments, program);
    EACH (job, jobs)
        target_check(target, &options, *job, &diagnostics);
    input_conclude(arguments, source, &diagnostics);
    if (show_diagnostics(&diagnostics) != STATUS_OK)
        return STATUS_BAD_INPUT;
    EACH (name, arguments->values[FLAG_JOB])
        if (check_job_name(arguments, program, *name) != STATUS_OK)
            return STATUS_TROUBLE;
    return write_jobs(arguments, target, options, jobs);
}

static Status run_build(const Arguments *arguments)
{
    if (check_output_spares_inputs(arguments) != STATUS_OK)
        return STATUS_TROUBLE;
    if (is_cluster_target(flag_value(arguments, FLAG_TO)))
        return build_cluster(arguments);
    if (flag_given(arguments, FLAG_CLUSTER))
        return wrong_call(arguments->command, NULL,
                          "`--cluster` picks the cluster for `--to rv2`, `rv1` or `jgf`");
    return build_jobs(arguments);
}

const Command build_command = {
    .name = "build",
    .summary = "compile a program or jobspecs, one document a job",
    .flags =
        (const FlagUse[]){
            {FLAG_TO, "what to compile to; v2 by default"},
            {FLAG_STRICT, "hold v2 to the V2 draft"},
            {FLAG_LOSSY, "only warn of what the target cannot say: all, or these kinds"},
            {FLAG_JOB, "build only this job; may be repeated"},
            {FLAG_CLUSTER, "which of the file's clusters to write, with --to rv2, rv1 or jgf"},
            {FLAG_OUTPUT, "write there; after an error the file is as it was"},
            {FLAG_YAML, "write YAML instead of JSON"},
            {FLAG_DEFINE, "set a `param`; may be repeated"},
            {FLAG_DENY_WARNINGS, "treat every warning as an error"},
            {FLAG_HELP, NULL},
        },
    .examples = "  jsl build train.jsl --yaml\n"
                "  jsl build train.jsl --job prepare --to v1 --lossy=memory | flux job submit\n",
    .run = run_build,
};
