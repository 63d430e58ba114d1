/* jsl import: prints what a file of another format says, as a program. */
#include "compiler/check/check.h"
#include "compiler/cli/cluster.h"
#include "compiler/cli/input.h"
#include "compiler/cli/message.h"
#include "compiler/cli/output.h"
#include "compiler/import/cluster/cluster.h"
#include "compiler/import/format.h"
#include "compiler/import/print/program.h"
#include "compiler/import/script/script.h"
#include "compiler/import/shape/shape.h"
#include "compiler/syntax/encoding.h"

static void import_jobs(const Arguments *arguments, const Source *source, Diagnostics *diagnostics, Text *out)
{
    if (report_utf16(source, diagnostics))
        return;
    if (is_sound_program(source)) {
        add_advice(report(diagnostics, E_FORMAT, source_span(source, 0, 0), "this is already a program"),
                   "`jsl build` and `jsl submit` take it as it is");
        return;
    }
    if (is_batch_script(source)) {
        import_script(source, diagnostics, out);
        return;
    }
    if (input_format(source->text, source->length) == FORMAT_JSL) {
        add_advice(
            report(diagnostics, E_FORMAT, source_span(source, 0, 0),
                   "this is not a jobspec, a batch script or a cluster"),
            "a jobspec is JSON or YAML with `version`, `resources`, `tasks` and `attributes`; a script "
            "has `#SBATCH` or `# flux:` lines, or starts with `#!`");
        return;
    }
    const Program *program = input_program(arguments, source, diagnostics);
    expect_jobs(program, source, diagnostics);
    report_absent_jobs(&program->jobs, diagnostics);
    if (!diagnostics->errors)
        import_program(program, diagnostics, out);
}

static Status import_file(const Arguments *arguments, Diagnostics *diagnostics, Text *out)
{
    const char *cluster = flag_value(arguments, FLAG_CLUSTER);
    const char *path = cluster ? cluster : arguments->files.items[0];
    ClusterChoice choice = {.arguments = arguments};
    const Source *jobs = NULL;
    Status status = cluster ? cluster_settle(&choice) : cluster_read(&choice, path, &jobs);
    if (jobs)
        import_jobs(arguments, jobs, diagnostics, out);
    else if (status == STATUS_OK)
        import_cluster(choice.cluster,
                       source_span(source_new(arguments->arena, input_name(path), "", 0), 0, 0), diagnostics,
                       out);
    return status;
}

static Status run_import(const Arguments *arguments)
{
    Diagnostics diagnostics = {.arena = arguments->arena};
    Output output = standard_output();
    const char *shape = flag_value(arguments, FLAG_SHAPE);
    Status status = shape ? STATUS_OK : import_file(arguments, &diagnostics, &output.pending);
    const Program *program =
        shape ? import_shape(source_new(arguments->arena, "--shape", shape, strlen(shape)), &diagnostics)
              : NULL;
    if (program)
        import_program(program, &diagnostics, &output.pending);
    apply_deny_warnings(arguments, &diagnostics);
    if (diagnostics.errors)
        text_truncate(&output.pending, 0);
    status = worse(status, output_close(&output));
    return worse(status, show_diagnostics(&diagnostics));
}

const Command import_command = {
    .name = "import",
    .summary = "print a jobspec, a batch script or a cluster as a program",
    .flags =
        (const FlagUse[]){
            {FLAG_SHAPE, "import this resource shape (RFC 46), and no file"},
            {FLAG_CLUSTER, "import this cluster; `live` is the Slurm or Flux that you are on"},
            {FLAG_DENY_WARNINGS, "fail if the program cannot say all that the file does"},
            {FLAG_HELP, NULL},
        },
    .examples = "  jsl import job.sbatch > job.jsl\n"
                "  flux batch -N2 --dry-run job.sh | jsl import -\n"
                "  jsl import --shape 'slot=4/node/core=2'\n"
                "  jsl import cluster.json > site.jsl\n"
                "  jsl import --cluster live > site.jsl\n",
    .run = run_import,
};
