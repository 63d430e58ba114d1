/* What `jsl match` and `jsl schedule` share: the flags, the workload, the cluster and the output. */
#ifndef JSL_CLI_PLACEMENT_H
#define JSL_CLI_PLACEMENT_H

#include "compiler/cli/output.h"
#include "compiler/cli/workload.h"

/* The forms of "R" that --format chooses among. */
typedef enum { R_AS_RV1, R_AS_RV2, R_AS_JGF } AllocationFormat;

typedef struct {
    const Arguments *arguments;
    Workload workload;
    jslm_workspace *workspace;
    uint64_t budget, repeat;
    bool json, shows_waits;
    AllocationFormat format;

    Output output;
    size_t name_width;
    uint64_t jobs; /* placed or refused so far */
    double waited; /* seconds that the output took to be accepted */
    double set_up; /* seconds spent on making the idle state, which count as loading the cluster */
} Placement;

/* They end the list of flags of both commands. */
/* clang-format off */
#define PLACEMENT_FLAGS \
    {FLAG_CLUSTER, "a file, a name or `live`; by default the program's own, else this machine"}, \
    {FLAG_FORMAT, "R as rv1 (the default), rv2 or jgf; implies --json"}, \
    {FLAG_POLICY, "what to prefer: low (the default), high, best-fit, attr:NAME or attr:-NAME"}, \
    {FLAG_NOW, "the present, like 2027-01-05T08:00Z; by default the clock's"}, \
    {FLAG_USER, "who asks; a reservation refuses those it is not for"}, \
    {FLAG_STATE, "keep allocations and reservations in this file between runs"}, \
    {FLAG_RELEASE, "first drop this job or reservation from the state; may be repeated"}, \
    {FLAG_BUDGET, "backtracking steps before a job is undecided; 1000000 by default"}, \
    {FLAG_STATS, "end standard error with the times taken, as JSON"}, \
    {FLAG_DEFINE, "set a `param`; may be repeated"}, \
    {FLAG_DENY_WARNINGS, "treat every warning as an error"}, \
    {FLAG_HELP, NULL}
/* clang-format on */

/* Reads --policy, or complains. */
Status read_policy(const Arguments *arguments, jslm_policy *policy);
/* Reads the flags and files, loads the cluster, binds the plans, calls `place`, and prints any --stats. */
Status placement_run(const Arguments *arguments, bool needs_whole_jobs,
                     Status (*place)(Placement *placement));

/* Prints it as JSON or for a person, and gives the exit status that it calls for. Times of 0 are left out. */
Status print_booking(Placement *placement, const Booking *booking);
Status booking_exit_status(const Booking *booking);
/* Makes the column of names wide enough for this one. */
void fit_name(Placement *placement, const char *name);
/* Writes the output if enough is pending. False once nobody takes it. */
bool keep_writing(Placement *placement);

/*
 * holdings.c: "2 slots on n[0-1]: 16 cores, 64 GiB memory", then which cores and GPUs, a line for each run of
 * hosts that hold the same ones. Those lines are indented by `indent`.
 */
void text_add_holdings(Text *text, const jslm_cluster *cluster, const jslm_allocation *allocation,
                       size_t indent);

/* changes.c: each complains if it fails. The first looks only at the flags. */
Status check_changes(const Arguments *arguments);
Status release_named(const Arguments *arguments, Schedule *schedule);
Status resize_named(const Arguments *arguments, Schedule *schedule);

/* in_time.c: lays the workload out from --now on, with any --state, which is saved unless this fails. */
Status lay_out(Placement *placement, SchedulerOptions options, Schedule **laid_out);

#endif
