#include "compiler/cli/placement.h"

#include <stdio.h>

#include "compiler/base/clock.h"
#include "compiler/base/json.h"
#include "compiler/base/render/render.h"
#include "compiler/base/timestamp.h"
#include "compiler/cli/message.h"
#include "runtime/formats/rv2/rv2.h"
#include "runtime/schedule/policy_name.h"

enum { WIDEST_NAME = 32, STATUS_WIDTH = 11 };

static void add_json_number(Text *line, const char *key, int64_t number)
{
    text_add(line, key);
    text_add_integer(line, number);
}

static void add_json_text(Text *line, const char *key, const char *text)
{
    if (!text)
        return;
    text_add(line, key);
    text_add_json_string(line, text);
}

/* The times are seconds since the epoch, or 0. */
static jslm_status add_allocation(Placement *placement, const jslm_allocation *allocation, double start,
                                  double end)
{
    const jslm_cluster *cluster = placement->workload.choice.cluster;
    Text *out = &placement->output.pending;
    if (placement->format == R_AS_RV1)
        return jslm_write_rv1(allocation, placement->workspace, &(jslm_rv1_options){JSLM_API, start, end},
                              out);
    if (placement->format == R_AS_RV2)
        return rv2_write_allocation(cluster, allocation, &(Rv2Options){start, end, .as_array = true}, out);
    return allocation_write_jgf(cluster, allocation, out);
}

/* The list is cut short, or the output for a sweep after a sweep would grow with the product of their sizes.
 */
static void add_awaited(Text *line, const char *key, const Awaited *jobs, uint32_t count)
{
    enum { MOST_LISTED = 100 };
    text_printf(line, ",\"%s\":[", key);
    for (uint32_t i = 0; i < count && i < MOST_LISTED; i++)
        add_json_text(line, i ? "," : "", jobs[i].name);
    text_add_char(line, ']');
    if (count > MOST_LISTED)
        text_printf(line, ",\"more_%s\":%u", key, count - MOST_LISTED);
}

static void add_waits(Text *line, Waits waits)
{
    const AwaitedList *list = waits.jobs;
    uint32_t left = list ? list->count - list->gone : 0;
    add_json_text(line, ",\"waits\":{\"for\":", wait_kind_name(waits.kind));
    add_awaited(line, "jobs", list ? list->items : NULL, left);
    if (list && list->gone)
        add_awaited(line, "gone", list->items + left, list->gone);
    text_add_char(line, '}');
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
        jslm_status status =
            add_allocation(placement, booking->allocation, (double)booking->start, (double)end);
        must_have_memory(status == JSLM_OK);
    }
    if (booking->is_reservation)
        text_add(line, ",\"reservation\":true");
    if (booking->kept)
        text_add(line, ",\"kept\":true");
    if (booking->is_live)
        text_add(line, ",\"live\":true");
    add_json_text(line, ",\"name\":", booking->title);
    if (placement->shows_waits && booking->status == BOOKING_RESERVED && booking->waits.kind != WAIT_NONE)
        add_waits(line, booking->waits);
    if (booking->is_live) {
        add_json_text(line, ",\"user\":", booking->user);
        add_json_text(line, ",\"bank\":", booking->bank);
        add_json_text(line, ",\"within\":", booking->within ? booking->within->name : NULL);
    }
    add_json_text(line, ",\"reason\":", booking->reason);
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
        text_add_holdings(text, placement->workload.choice.cluster, booking->allocation, indent);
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

void fit_name(Placement *placement, const char *name)
{
    size_t width = strnlen(name, WIDEST_NAME) + 2;
    placement->name_width = width > placement->name_width ? width : placement->name_width;
}

Status read_policy(const Arguments *arguments, jslm_policy *policy)
{
    const char *value = flag_value(arguments, FLAG_POLICY);
    if (policy_named(value, policy))
        return STATUS_OK;
    if (!policy->attribute)
        return wrong_call(arguments->command, NULL, "`--policy` takes " POLICY_NAMES ", not `%s`", value);
    return wrong_call(arguments->command, NULL,
                      "`--policy %s` needs the name of an attribute, as in `%sefficiency`", value, value);
}

static Status read_format(const Arguments *arguments, AllocationFormat *format)
{
    static const char *const names[] = {[R_AS_RV1] = "rv1", [R_AS_RV2] = "rv2", [R_AS_JGF] = "jgf"};
    const char *name = flag_value(arguments, FLAG_FORMAT);
    for (*format = 0; *format < LENGTH_OF(names); ++*format)
        if (!name || same_text(names[*format], name))
            return STATUS_OK;
    return wrong_call(arguments->command, NULL, "unknown format `%s` (there are rv1, rv2 and jgf)", name);
}

static Status read_flags(Placement *placement, jslm_policy *policy)
{
    const Arguments *arguments = placement->arguments;
    placement->repeat = 1;
    placement->json = flag_given(arguments, FLAG_JSON) || flag_given(arguments, FLAG_FORMAT);
    if (read_policy(arguments, policy) != STATUS_OK ||
        flag_number(arguments, FLAG_REPEAT, &placement->repeat) != STATUS_OK ||
        flag_number(arguments, FLAG_BUDGET, &placement->budget) != STATUS_OK ||
        check_changes(arguments) != STATUS_OK)
        return STATUS_TROUBLE;
    return read_format(arguments, &placement->format);
}

/* Complains if the policy makes no sense on the workspace's cluster. */
static Status apply_policy(const Placement *placement, const jslm_policy *policy)
{
    jslm_error error;
    jslm_status status = jslm_workspace_set_policy(placement->workspace, policy, &error);
    must_have_memory(status != JSLM_NO_MEMORY);
    if (status == JSLM_OK)
        return STATUS_OK;
    return wrong_call(placement->arguments->command, NULL, "`--policy %s`: %s",
                      flag_value(placement->arguments, FLAG_POLICY), error.message);
}

Status placement_run(const Arguments *arguments, bool needs_whole_jobs, Status (*place)(Placement *placement))
{
    Placement placement = {.arguments = arguments,
                           .workload = {.arena = arguments->arena,
                                        .choice = {.arguments = arguments, .wants_holders = true},
                                        .needs_whole_jobs = needs_whole_jobs},
                           .output = standard_output()};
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
    placement.workspace = jslm_workspace_new(workload->choice.cluster);
    must_have_memory(placement.workspace);
    EACH (job, workload->jobs)
        fit_name(&placement, jslm_plan_name(&job->plan));
    double loaded = clock_seconds();

    status = apply_policy(&placement, &policy);
    if (status == STATUS_OK)
        status = workload_bind(workload);
    if (status == STATUS_OK)
        status = place(&placement);
    double matched = clock_seconds() - placement.waited - placement.set_up;
    jslm_workspace_free(placement.workspace);
    status = worse(status, output_close(&placement.output));
    if (flag_given(arguments, FLAG_STATS))
        fprintf(stderr, "{\"load_s\":%.9f,\"plan_s\":%.9f,\"match_s\":%.9f,\"jobs\":%ju}\n",
                loaded - planned + placement.set_up, planned - started, matched - loaded,
                (uintmax_t)placement.jobs);
    return status;
}
