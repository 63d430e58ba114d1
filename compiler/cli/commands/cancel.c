/* jsl cancel: ends a reservation on the live scheduler. */
#include "compiler/cli/message.h"
#include "compiler/site/live.h"

static Status run_cancel(const Arguments *arguments)
{
    const char *name = flag_value(arguments, FLAG_RESERVATION);
    if (!name || arguments->files.count)
        return wrong_call(
            arguments->command, NULL,
            "`jsl cancel` takes only `--reservation NAME`; cancel jobs with the scheduler's own "
            "`scancel` or `flux cancel`");
    ClusterError error;
    if (!live_unreserve(live_scheduler(arguments->arena), name, &error))
        return trouble("%s", error.message);
    show_line(arena_printf(arguments->arena, "jsl: cancelled the reservation %s", name));
    return STATUS_OK;
}

const Command cancel_command = {
    .name = "cancel",
    .summary = "end a reservation on the Flux or Slurm that you are on",
    .operands = "--reservation NAME",
    .flags = (const FlagUse[]){{FLAG_RESERVATION, "the reservation to end"}, {FLAG_HELP, NULL}},
    .examples = "  jsl cancel --reservation maintenance\n",
    .run = run_cancel,
};
