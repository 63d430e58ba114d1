/* jsl check: all that `jsl build` would say about each file, and nothing else. */
#include "compiler/cli/cluster.h"
#include "compiler/cli/input.h"
#include "compiler/cli/mend.h"
#include "compiler/cli/message.h"
#include "compiler/cli/output.h"
#include "compiler/emit/cluster.h"
#include "compiler/emit/render.h"

static Status write_json(Diagnostics *diagnostics, Output *output)
{
    diagnostics_sort(diagnostics);
    EACH (diagnostic, diagnostics->list)
        render_diagnostic_json(&output->pending, *diagnostic);
    output_flush(output);
    return diagnostics->errors ? STATUS_BAD_INPUT : STATUS_OK;
}

/* Each of the program's clusters must be sound. With --cluster, each job must be able to run on that one. */
static Status check_clusters(ClusterChoice *named, const Program *program, Diagnostics *diagnostics)
{
    EACH (cluster, program->clusters)
        jslm_cluster_free(cluster_expand(*cluster, diagnostics));
    if (!flag_given(named->arguments, FLAG_CLUSTER))
        return STATUS_OK;
    ClusterChoice own = {.arguments = named->arguments};
    cluster_take_own(&own, program, diagnostics);
    Status status = own.declared_at ? STATUS_OK : cluster_settle(named);
    const jslm_cluster *cluster = own.declared_at ? own.cluster : named->cluster;
    if (cluster) {
        check_jobs_fit(&program->reservations, cluster, diagnostics);
        check_jobs_fit(&program->jobs, cluster, diagnostics);
    }
    return status;
}

/* Shows the diagnostics as JSON if there is a `json` output. Reads the file unless given its `source`. */
static Status check_file(const Arguments *arguments, ClusterChoice *named, const char *path,
                         const Source *source, const Target *target, const TargetOptions *options,
                         Output *json)
{
    Arena arena = {0};
    Diagnostics diagnostics = {.arena = &arena};
    Status status = source ? STATUS_OK : input_read(path, &diagnostics, &source);
    if (status == STATUS_OK) {
        const Program *program = input_program(arguments, source, &diagnostics);
        target_check_all(target, options, &(Shipment){program->jobs, program->reservations}, &diagnostics);
        status = check_clusters(named, program, &diagnostics);
        input_conclude(arguments, source, &diagnostics);
        status = worse(status, json ? write_json(&diagnostics, json) : show_diagnostics(&diagnostics));
    }
    arena_free(&arena);
    return status;
}

static Status run_check(const Arguments *arguments)
{
    const Target *target;
    TargetOptions options;
    if (choose_target(arguments, &target, &options) != STATUS_OK)
        return STATUS_TROUBLE;
    const Strings *paths = &arguments->files;
    bool fixing = flag_given(arguments, FLAG_FIX), as_json = flag_given(arguments, FLAG_JSON);
    if (fixing && as_json && strings_contain(paths, "-"))
        return wrong_call(arguments->command, NULL, "`--fix -` and `--json` cannot share standard output");
    ClusterChoice named = {.arguments = arguments};
    Output output = standard_output();
    const Source **mended = arena_alloc(arguments->arena, paths->count * sizeof(Source *));
    Status status = fixing ? mend_files(arguments, mended, &output) : STATUS_OK;
    for (uint32_t i = 0; i < paths->count; i++)
        if (!fixing || mended[i])
            status = worse(status, check_file(arguments, &named, paths->items[i], mended[i], target, &options,
                                              as_json ? &output : NULL));
    return worse(status, output_close(&output));
}

const Command check_command = {
    .name = "check",
    .summary = "report the mistakes in programs or jobspecs",
    .many_files = true,
    .flags =
        (const FlagUse[]){
            {FLAG_TO, "also report what this target cannot say; v2 by default"},
            {FLAG_STRICT, "hold v2 to the V2 draft"},
            {FLAG_LOSSY, "only warn of what the target cannot say: all, or these kinds"},
            {FLAG_CLUSTER, "also report each job that can never run on this cluster: a file, or a name"},
            {FLAG_FIX, "first apply each fix that is an exact edit; `-` prints the result"},
            {FLAG_JSON, "print one JSON object a diagnostic, on standard output"},
            {FLAG_DEFINE, "set a `param`; may be repeated"},
            {FLAG_DENY_WARNINGS, "treat every warning as an error"},
            {FLAG_HELP, NULL},
        },
    .examples = "  jsl check *.jsl\n"
                "  jsl check --fix train.jsl\n"
                "  jsl check train.jsl --to v1 --json\n",
    .run = run_check,
};
