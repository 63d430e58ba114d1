/* jsl import: prints what a file of another format says, as a program. */
#include "compiler/cli/cluster.h"
#include "compiler/cli/input.h"
#include "compiler/cli/message.h"
#include "compiler/cli/output.h"
#include "compiler/import/cluster.h"

static Status run_import(const Arguments *arguments)
{
    const char *path = arguments->files.items[0];
    ClusterChoice choice = {.arguments = arguments};
    Status status = cluster_read(&choice, path);
    if (status != STATUS_OK)
        return status;
    Diagnostics diagnostics = {.arena = arguments->arena};
    Span file = source_span(source_new(arguments->arena, input_name(path), "", 0), 0, 0);
    Output output = standard_output();
    import_cluster(choice.cluster, file, &diagnostics, &output.pending);
    if (flag_given(arguments, FLAG_DENY_WARNINGS))
        diagnostics_deny_warnings(&diagnostics);
    if (diagnostics.errors)
        text_truncate(&output.pending, 0);
    status = output_close(&output);
    return worse(status, show_diagnostics(&diagnostics));
}

const Command import_command = {
    .name = "import",
    .summary = "print a cluster of another format as a program",
    .flags =
        (const FlagUse[]){
            {FLAG_DENY_WARNINGS, "fail if the program cannot say all that the file does"},
            {FLAG_HELP, NULL},
        },
    .examples = "  jsl import cluster.json > site.jsl\n"
                "  flux kvs get resource.R | jsl import -\n",
    .run = run_import,
};
