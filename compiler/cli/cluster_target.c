/* The targets of `jsl build` that write a cluster instead of jobs. */
#include "compiler/cli/cluster.h"
#include "compiler/cli/message.h"
#include "compiler/cli/output.h"
#include "compiler/emit/cluster.h"

bool is_cluster_target(const char *name)
{
    return cluster_writer_named(name) != NULL;
}

Status build_cluster(const Arguments *arguments)
{
    const char *name = flag_value(arguments, FLAG_TO);
    if (flag_given(arguments, FLAG_YAML) || flag_given(arguments, FLAG_STRICT) ||
        flag_given(arguments, FLAG_JOB))
        return wrong_call(arguments->command, NULL,
                          "the target `%s` writes a cluster, and takes no `--yaml`, `--strict` or `--job`",
                          name);
    ClusterChoice choice = {.arguments = arguments};
    Status status = cluster_read(&choice, arguments->files.items[0]);
    Output output;
    if (status != STATUS_OK ||
        (status = output_open(&output, arguments->arena, flag_value(arguments, FLAG_OUTPUT))) != STATUS_OK)
        return status;
    jslm_buffer written = {0};
    if (cluster_writer_named(name)(choice.cluster, &written) != JSLM_OK)
        out_of_memory();
    output.pending = (Text){written.data, written.length, written.capacity};
    if (written.data[written.length - 1] != '\n')
        text_add_char(&output.pending, '\n');
    return output_close(&output);
}
