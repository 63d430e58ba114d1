/* jsl schedule: lays jobs, dependencies and reservations out in time. */
#include <sys/ioctl.h>

#include "compiler/cli/message.h"
#include "compiler/cli/placement.h"
#include "compiler/schedule/view/views.h"

enum { USUAL_COLUMNS = 120 };

static size_t terminal_columns(int descriptor)
{
    struct winsize size;
    return ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : USUAL_COLUMNS;
}

static void show(Placement *placement, const Schedule *schedule)
{
    Output *output = &placement->output;
    placement->shows_waits = true;
    if (flag_given(placement->arguments, FLAG_ACCOUNTING))
        schedule_show_accounting(schedule, placement->json, &output->pending);
    else if (flag_given(placement->arguments, FLAG_HTML))
        schedule_show_html(schedule, &output->pending);
    else if (!placement->json)
        schedule_show_table(schedule, terminal_columns(output->descriptor), wants_colour(output->descriptor),
                            &output->pending);
    else
        EACH (booking, schedule->bookings)
            if (!(*booking)->is_hidden && (!(*booking)->kept || (*booking)->end > schedule->now) &&
                keep_writing(placement))
                print_booking(placement, *booking);
}

static Status schedule_all(Placement *placement)
{
    const Arguments *arguments = placement->arguments;
    Schedule *schedule;
    Status status = workload_order(&placement->workload);
    if (status == STATUS_OK)
        status = lay_out(placement, (SchedulerOptions){.may_wait = true, .follows_jobs = true}, &schedule);
    if (status != STATUS_OK)
        return status;
    if (output_open(&placement->output, arguments->arena, flag_value(arguments, FLAG_OUTPUT)) != STATUS_OK) {
        placement->output = standard_output();
        return STATUS_TROUBLE;
    }
    /* With nothing of the user's to lay out, the cluster's own is what is asked for. */
    const ClusterChoice *choice = &placement->workload.choice;
    bool lists_live = choice->scheduler && !arguments->files.count && !flag_given(arguments, FLAG_STATE);
    schedule_link_waits(schedule);
    (lists_live ? schedule_list_live : schedule_hide_bystanders)(schedule);
    if (lists_live && !choice->plan.is_known)
        show_line("jsl: this scheduler does not tell its plan, so no waiting job is shown");
    show(placement, schedule);
    EACH (booking, schedule->bookings)
        status = worse(status, booking_exit_status(*booking));
    return status;
}

static Status run_schedule(const Arguments *arguments)
{
    if (flag_given(arguments, FLAG_HTML) &&
        (flag_given(arguments, FLAG_JSON) || flag_given(arguments, FLAG_FORMAT) ||
         flag_given(arguments, FLAG_ACCOUNTING)))
        return wrong_call(arguments->command, NULL,
                          "`--html` goes with none of `--json`, `--format` and `--accounting`");
    return check_output_spares_inputs(arguments) == STATUS_OK ? placement_run(arguments, true, schedule_all)
                                                              : STATUS_TROUBLE;
}

const Command schedule_command = {
    .name = "schedule",
    .summary = "lay jobs, their dependencies and reservations out in time",
    .many_files = true,
    .flags =
        (const FlagUse[]){
            {FLAG_JSON, "print one JSON object a job or reservation"},
            {FLAG_HTML, "write one page, with a Gantt chart by host and the critical path"},
            {FLAG_ACCOUNTING, "print node-hours by job and by bank instead"},
            {FLAG_OUTPUT, "write there; after an error the file is as it was"},
            PLACEMENT_FLAGS,
        },
    .examples = "  jsl schedule week.jsl --cluster site.jsl\n"
                "  jsl schedule week.jsl --cluster live\n"
                "  jsl schedule --cluster live --accounting\n"
                "  jsl schedule week.jsl --now 2027-01-04T08:00Z --html -o week.html\n",
    .run = run_schedule,
};
