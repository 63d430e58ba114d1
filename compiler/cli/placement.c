#include "compiler/cli/placement.h"

#include <stdio.h>

#include "compiler/base/clock.h"
#include "compiler/base/json.h"
#include "compiler/base/timestamp.h"
#include "compiler/cli/holdings.h"
#include "compiler/cli/message.h"
#include "compiler/cli/policy.h"
#include "compiler/emit/render.h"

enum { WIDEST_NAME = 32, STATUS_WIDTH = 11 };

static void add_json_number(Text *line, const char *key, int64_t number)
{
    text_add(line, key);
    text_add_integer(line, number);
}

/* This runs once a job, in less time than jansson takes to build an object. */
static void print_json(Placement *placement, const Booking *booking)
{
    Text *line = &placement->output.pending;
    text_add(line, "{\"job\":");
    text_add_json_string(line, booking->name);
    text_add(line, ",\"status\":\"");
    text_add(line, booking_status_name(booking->status));
    text_add_char(line, '"');
    if (booking->allocation) {
        int64_t end = booking->end == FOREVER ? 0 : booking->end;
        if (booking->end)
            add_json_number(line, ",\"start\":", booking->start);
        if (end)
            add_json_number(line, ",\"end\":", end);
        text_add(line, ",\"R\":");
        text_add_allocation(line, &placement->writer, booking->allocation, (double)booking->start,
                            (double)end);
    }
    if (booking->is_reservation)
        text_add(line, ",\"reservation\":true");
    if (booking->kept)
        text_add(line, ",\"kept\":true");
    if (booking->reason) {
        text_add(line, ",\"reason\":");
        text_add_json_string(line, booking->reason);
    }
    if (booking->position.line) {
        text_add(line, ",\"file\":");
        text_add_json_string(line, jslm_plan_file(&booking->plan));
        add_json_number(line, ",\"line\":", booking->position.line);
        add_json_number(line, ",\"column\":", booking->position.column);
    }
    text_add(line, "}\n");
}

static void pad(Text *text, size_t used, size_t width)
{
    text_add_repeated(text, ' ', used + 2 < width ? width - used : 2);
}

static void print_for_person(Placement *placement, const Booking *booking)
{
    Text *text = &placement->output.pending;
    size_t indent = placement->name_width + STATUS_WIDTH;
    pad(text, text_add_visible(text, booking->name), placement->name_width);
    pad(text, text_add_visible(text, booking_status_name(booking->status)), STATUS_WIDTH);
    if (booking->status == BOOKING_RESERVED) {
        text_add(text, "from ");
        text_add_timestamp(text, booking->start);
        text_add(text, ", ");
    }
    if (booking->allocation) {
        text_add_holdings(text, placement->writer.cluster, booking->allocation, indent);
        return;
    }
    text_add_visible(text, booking->reason);
    text_add(text, booking->status == BOOKING_UNDECIDED ? "; raise --budget\n" : "\n");
    if (!booking->position.line)
        return;
    text_add_repeated(text, ' ', indent);
    text_add(text, "at ");
    text_add_visible(text, jslm_plan_file(&booking->plan));
    text_printf(text, ":%u:%u\n", booking->position.line, booking->position.column);
}

Status booking_exit_status(const Booking *booking)
{
    return booking->status == BOOKING_NEVER || booking->status == BOOKING_UNDECIDED ? STATUS_BAD_INPUT
                                                                                    : STATUS_OK;
}

Status print_booking(Placement *placement, const Booking *booking)
{
    (placement->json ? print_json : print_for_person)(placement, booking);
    return booking_exit_status(booking);
}

bool keep_writing(Placement *placement)
{
    if (!output_is_full(&placement->output))
        return true;
    double start = clock_seconds();
    bool taken = output_flush(&placement->output);
    placement->waited += clock_seconds() - start;
    return taken;
}

static size_t name_width(const Workload *workload)
{
    size_t width = 0;
    EACH (job, workload->jobs) {
        size_t length = strnlen(jslm_plan_name(&job->plan), WIDEST_NAME);
        width = length > width ? length : width;
    }
    return width + 2;
}

static Status read_flags(Placement *placement, jslm_policy *policy)
{
    const Arguments *arguments = placement->arguments;
    placement->repeat = 1;
    placement->json = flag_given(arguments, FLAG_JSON) || flag_given(arguments, FLAG_FORMAT);
    if (policy_read(arguments, policy) != STATUS_OK ||
        flag_number(arguments, FLAG_REPEAT, &placement->repeat) != STATUS_OK ||
        flag_number(arguments, FLAG_BUDGET, &placement->budget) != STATUS_OK)
        return STATUS_TROUBLE;
    if (flag_given(arguments, FLAG_RELEASE) && !flag_given(arguments, FLAG_STATE))
        return wrong_call(arguments->command, NULL,
                          "`--release` drops a booking from the file of `--state`, and none was given");
    return choose_allocation_format(arguments, &placement->writer.format);
}

static void free_workspace(void *workspace)
{
    jslm_workspace_free(workspace);
}

static void prepare(Placement *placement)
{
    placement->writer.cluster = placement->workload.choice.cluster;
    placement->writer.workspace = placement->workspace = jslm_workspace_new(placement->writer.cluster);
    if (!placement->workspace)
        out_of_memory();
    arena_defer(placement->arguments->arena, free_workspace, placement->workspace);
    placement->output = standard_output();
    placement->name_width = name_width(&placement->workload);
}

Status placement_run(const Arguments *arguments, Status (*place)(Placement *placement))
{
    Placement placement = {.arguments = arguments,
                           .workload = {.arena = arguments->arena, .choice.arguments = arguments}};
    Workload *workload = &placement.workload;
    jslm_policy policy;
    Status status = read_flags(&placement, &policy);
    if (status != STATUS_OK)
        return status;

    double started = clock_seconds();
    EACH (path, arguments->files)
        status = worse(status, workload_add_file(workload, arguments, *path));
    double planned = clock_seconds() - workload->choice.seconds;
    if (status != STATUS_OK || (status = cluster_settle(&workload->choice)) != STATUS_OK)
        return status;
    prepare(&placement);
    double loaded = clock_seconds();

    status = policy_apply(arguments, &policy, placement.workspace);
    if (status == STATUS_OK)
        status = workload_bind(workload);
    if (status == STATUS_OK)
        status = place(&placement);
    double matched = clock_seconds() - placement.waited - placement.set_up;
    jslm_buffer_free(&placement.writer.buffer);
    status = worse(status, output_close(&placement.output));
    if (flag_given(arguments, FLAG_STATS))
        fprintf(stderr, "{\"load_s\":%.9f,\"plan_s\":%.9f,\"match_s\":%.9f,\"jobs\":%ju}\n",
                loaded - planned + placement.set_up, planned - started, matched - loaded,
                (uintmax_t)placement.jobs);
    return status;
}
