/* jsl build: checks every job for the target first, so that nothing is written unless all of it can be. */
#include <unistd.h>

#include "compiler/cli/cluster.h"
#include "compiler/cli/input.h"
#include "compiler/cli/message.h"
#include "compiler/cli/output.h"
#include "compiler/cli/shipping.h"
#include "compiler/lower/cluster.h"

static Status check_output_flags(const Arguments *arguments, const Target *target)
{
    const char *path = flag_value(arguments, FLAG_OUTPUT);
    if ((target->binary || target->show) && flag_given(arguments, FLAG_YAML))
        return wrong_call(arguments->command, NULL, "the target `%s` is %s, and has no `--yaml` form",
                          target->name, target->binary ? "binary" : "not JSON");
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

/* With no folder to write to, only what the system itself would read is shown. */
static Status write_for_system(const Arguments *arguments, const Target *target, TargetOptions options,
                               const Shipment *shipment)
{
    const char *folder = flag_value(arguments, FLAG_OUTPUT);
    Bundle bundle = {.arena = arguments->arena};
    options.syntax = flag_given(arguments, FLAG_YAML) ? SYNTAX_YAML : SYNTAX_JSON_LINES;
    target_bundle(target, &options, shipment, &bundle);
    if (folder && !same_text(folder, "-"))
        return write_bundle(&bundle, folder);
    Output output = standard_output();
    EACH (file, bundle.files)
        if (file->kind == BUNDLE_DOCUMENT)
            text_add_bytes(&output.pending, file->data, file->size);
    return output_close(&output);
}

static Status build_jobs(const Arguments *arguments)
{
    const Target *target;
    TargetOptions options;
    Shipment shipment;
    if (choose_target(arguments, NULL, &target, &options) != STATUS_OK ||
        check_output_flags(arguments, target) != STATUS_OK)
        return STATUS_TROUBLE;
    if (target->handlings && !target->bundle)
        return wrong_call(arguments->command, NULL, "`%s` has nothing to build; use `jsl %s`", target->name,
                          target->name);
    Status status = prepare_shipment(arguments, target, &options, &shipment, NULL);
    if (status != STATUS_OK)
        return status;
    return target->bundle ? write_for_system(arguments, target, options, &shipment)
                          : write_jobs(arguments, target, options, shipment.jobs);
}

static Status build_cluster(const Arguments *arguments)
{
    const char *name = flag_value(arguments, FLAG_TO);
    if (flag_given(arguments, FLAG_YAML) || flag_given(arguments, FLAG_STRICT) ||
        flag_given(arguments, FLAG_JOB))
        return wrong_call(arguments->command, NULL,
                          "the target `%s` writes a cluster, and takes no `--yaml`, `--strict` or `--job`",
                          name);
    ClusterChoice choice = {.arguments = arguments};
    Status status = cluster_read(&choice, arguments->files.items[0], NULL);
    Output output;
    if (status != STATUS_OK ||
        (status = output_open(&output, arguments->arena, flag_value(arguments, FLAG_OUTPUT))) != STATUS_OK)
        return status;
    must_have_memory(cluster_writer_named(name)(choice.cluster, &output.pending) == JSLM_OK);
    if (output.pending.data[output.pending.length - 1] != '\n')
        text_add_char(&output.pending, '\n');
    return output_close(&output);
}

static Status run_build(const Arguments *arguments)
{
    if (check_output_spares_inputs(arguments) != STATUS_OK)
        return STATUS_TROUBLE;
    if (cluster_writer_named(flag_value(arguments, FLAG_TO)))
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
            {FLAG_OUTPUT, "the file, or a system's folder; after an error it is as it was"},
            {FLAG_YAML, "write YAML instead of JSON"},
            {FLAG_DEFINE, "set a `param`; may be repeated"},
            {FLAG_DENY_WARNINGS, "treat every warning as an error"},
            {FLAG_HELP, NULL},
        },
    .examples = "  jsl build train.jsl --yaml\n"
                "  jsl build train.jsl --job prepare --to v1 --lossy=memory | flux job submit\n",
    .run = run_build,
};
