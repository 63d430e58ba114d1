/* jsl match: places the jobs in order on one cluster, each keeping what it got. */
#include <stdio.h>
#include <string.h>

#include "compiler/base/clock.h"
#include "compiler/base/json.h"
#include "compiler/cli/allocation_format.h"
#include "compiler/cli/holdings.h"
#include "compiler/cli/message.h"
#include "compiler/cli/output.h"
#include "compiler/cli/policy.h"
#include "compiler/cli/workload.h"
#include "compiler/emit/render.h"

enum { WIDEST_NAME = 32, STATUS_WIDTH = 11 };

typedef struct {
    jslm_state *state;
    jslm_workspace *workspace;
    jslm_match_options options;
    jslm_policy policy;
    uint64_t repeat;
    bool json;

    Output output;
    AllocationWriter writer;
    size_t name_width;
    uint64_t jobs;
    double waited; /* seconds that the output took to be accepted */
} Matcher;

typedef struct {
    const jslm_plan *plan;
    jslm_result result;
    jslm_reason reason; /* unless it was allocated */
} Outcome;

/* The binding may be another job's, so the place to blame is looked up in this job's own plan. */
static jslm_position blamed(const Outcome *outcome)
{
    return jslm_plan_position(outcome->plan, outcome->reason.request);
}

static void add_json_reason(Text *line, const Outcome *outcome)
{
    text_add(line, "\",\"reason\":");
    text_add_json_string(line, outcome->reason.text);
    jslm_position position = blamed(outcome);
    if (!position.line)
        return;
    text_add(line, ",\"file\":");
    text_add_json_string(line, jslm_plan_file(outcome->plan));
    text_add(line, ",\"line\":");
    text_add_integer(line, position.line);
    text_add(line, ",\"column\":");
    text_add_integer(line, position.column);
}

/* This runs once a job, in less time than jansson takes to build an object. */
static void print_json(Matcher *matcher, const Outcome *outcome)
{
    Text *line = &matcher->output.pending;
    text_add(line, "{\"job\":");
    text_add_json_string(line, jslm_plan_name(outcome->plan));
    text_add(line, ",\"status\":\"");
    text_add(line, jslm_verdict_name(outcome->result.verdict));
    if (outcome->result.allocation) {
        text_add(line, "\",\"R\":");
        text_add_allocation(line, &matcher->writer, outcome->result.allocation, 0, 0);
    } else {
        add_json_reason(line, outcome);
    }
    text_add(line, "}\n");
}

static void pad(Text *text, size_t used, size_t width)
{
    text_add_repeated(text, ' ', used + 2 < width ? width - used : 2);
}

static void print_for_person(Matcher *matcher, const Outcome *outcome)
{
    Text *text = &matcher->output.pending;
    size_t indent = matcher->name_width + STATUS_WIDTH;
    pad(text, text_add_visible(text, jslm_plan_name(outcome->plan)), matcher->name_width);
    pad(text, text_add_visible(text, jslm_verdict_name(outcome->result.verdict)), STATUS_WIDTH);
    if (outcome->result.allocation) {
        text_add_holdings(text, matcher->writer.cluster, outcome->result.allocation, indent);
        return;
    }
    text_add_visible(text, outcome->reason.text);
    text_add(text, outcome->result.verdict == JSLM_UNDECIDED ? "; raise --budget\n" : "\n");
    jslm_position position = blamed(outcome);
    if (!position.line)
        return;
    text_add_repeated(text, ' ', indent);
    text_add(text, "at ");
    text_add_visible(text, jslm_plan_file(outcome->plan));
    text_printf(text, ":%u:%u\n", position.line, position.column);
}

static Status match_job(Matcher *matcher, const PlannedJob *job)
{
    Outcome outcome;
    jslm_error error;
    outcome.plan = &job->plan;
    if (jslm_match(matcher->state, job->binding, matcher->workspace, &matcher->options, &outcome.result,
                   &error) != JSLM_OK)
        return show_runtime_error(&job->plan, &error);
    jslm_verdict verdict = outcome.result.verdict;
    if (verdict != JSLM_ALLOCATED && jslm_explain(matcher->state, job->binding, matcher->workspace, verdict,
                                                  &outcome.reason, &error) != JSLM_OK)
        return show_runtime_error(&job->plan, &error);
    if (matcher->json)
        print_json(matcher, &outcome);
    else
        print_for_person(matcher, &outcome);
    matcher->jobs++;
    return verdict == JSLM_NEVER || verdict == JSLM_UNDECIDED ? STATUS_BAD_INPUT : STATUS_OK;
}

/* False once nobody takes the output. */
static bool keep_writing(Matcher *matcher)
{
    if (!output_is_full(&matcher->output))
        return true;
    double start = clock_seconds();
    bool taken = output_flush(&matcher->output);
    matcher->waited += clock_seconds() - start;
    return taken;
}

static Status match_all(Matcher *matcher, const Workload *workload)
{
    Status status = STATUS_OK;
    for (uint64_t round = 0; round < matcher->repeat && workload->jobs.count; round++) {
        EACH (job, workload->jobs) {
            status = worse(status, match_job(matcher, job));
            if (!keep_writing(matcher))
                return status;
        }
    }
    return status;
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

static void start_matcher(Matcher *matcher, const Workload *workload)
{
    matcher->state = jslm_state_new(workload->choice.cluster);
    matcher->workspace = jslm_workspace_new(workload->choice.cluster);
    if (!matcher->state || !matcher->workspace)
        out_of_memory();
    matcher->writer.cluster = workload->choice.cluster;
    matcher->writer.workspace = matcher->workspace;
    matcher->output = standard_output();
    matcher->name_width = name_width(workload);
}

static Status finish_matcher(Matcher *matcher)
{
    jslm_buffer_free(&matcher->writer.buffer);
    jslm_workspace_free(matcher->workspace);
    jslm_state_free(matcher->state);
    return output_close(&matcher->output);
}

static Status read_flags(const Arguments *arguments, Matcher *matcher)
{
    *matcher = (Matcher){.options.api = JSLM_API,
                         .repeat = 1,
                         .json = flag_given(arguments, FLAG_JSON) || flag_given(arguments, FLAG_FORMAT)};
    if (policy_read(arguments, &matcher->policy) != STATUS_OK ||
        flag_number(arguments, FLAG_REPEAT, &matcher->repeat) != STATUS_OK ||
        flag_number(arguments, FLAG_BUDGET, &matcher->options.budget) != STATUS_OK)
        return STATUS_TROUBLE;
    return choose_allocation_format(arguments, &matcher->writer.format);
}

static Status run_match(const Arguments *arguments)
{
    Matcher matcher;
    if (read_flags(arguments, &matcher) != STATUS_OK)
        return STATUS_TROUBLE;

    double started = clock_seconds();
    Workload workload = {.arena = arguments->arena, .choice.arguments = arguments};
    Status status = STATUS_OK;
    EACH (path, arguments->files)
        status = worse(status, workload_add_file(&workload, arguments, *path));
    double planned = clock_seconds() - workload.choice.seconds;
    if (status == STATUS_OK)
        status = cluster_settle(&workload.choice);
    if (status != STATUS_OK)
        return status;
    start_matcher(&matcher, &workload);
    double loaded = clock_seconds();

    status = policy_apply(arguments, &matcher.policy, matcher.workspace);
    if (status == STATUS_OK)
        status = workload_bind(&workload);
    if (status == STATUS_OK)
        status = match_all(&matcher, &workload);
    double matched = clock_seconds();
    status = worse(status, finish_matcher(&matcher));
    if (flag_given(arguments, FLAG_STATS))
        fprintf(stderr, "{\"load_s\":%.9f,\"plan_s\":%.9f,\"match_s\":%.9f,\"jobs\":%ju}\n", loaded - planned,
                planned - started, matched - loaded - matcher.waited, (uintmax_t)matcher.jobs);
    return status;
}

const Command match_command = {
    .name = "match",
    .summary = "place programs, jobspecs or plans on a cluster, or say why not",
    .many_files = true,
    .flags =
        (const FlagUse[]){
            {FLAG_CLUSTER, "a cluster's file or name; by default the program's own, else this machine"},
            {FLAG_FORMAT, "R as rv1 (the default), rv2 or jgf; implies --json"},
            {FLAG_JSON, "print one JSON object a job, with its Rv1"},
            {FLAG_POLICY, POLICY_HELP},
            {FLAG_REPEAT, "give the list of jobs N times"},
            {FLAG_BUDGET, "backtracking steps before a job is undecided; 1000000 by default"},
            {FLAG_STATS, "end standard error with the times taken, as JSON"},
            {FLAG_DEFINE, "set a `param`; may be repeated"},
            {FLAG_DENY_WARNINGS, "treat every warning as an error"},
            {FLAG_HELP, NULL},
        },
    .examples = "  jsl match train.jsl --cluster cluster.json\n"
                "  jsl match queue.jsonl --cluster cluster.json --json --stats\n",
    .run = run_match,
};
