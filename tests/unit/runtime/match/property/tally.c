/* Tells which features a job has, and holds the counts to their floors. */
#include "tests/unit/runtime/match/property/tally.h"

#include <criterion/criterion.h>

#include "tests/unit/runtime/match/oracle/oracle.h"

static const char *const feature_names[FEATURE_COUNT] = {
    "any",
    "a range",
    "alternatives",
    "per node",
    "a constraint",
    "a link to a type",
    "a link to a label",
    "an amount in a link",
    "a test in a link",
    "an exclusive link",
    "a flow",
    "a budget",
    "a flow for the whole job",
    "a request down a subsystem",
};

static bool is_budget(const ModelJob *job, const ModelRequest *flow)
{
    for (const ModelRequest *inner = job->requests; inner < job->requests + job->count; inner++)
        for (int above = inner->parent; oracle_is_flow(inner) && inner->kind == flow->kind && above != ABSENT;
             above = job->requests[above].parent)
            if (job->requests[above].parent == flow->parent)
                return true;
    return false;
}

static bool has_feature(const ModelJob *job, const ModelRequest *request, Feature feature)
{
    const ModelRequest *parent = request->parent == ABSENT ? NULL : &job->requests[request->parent];
    bool edge = request->form == JSLM_EDGE, flow = oracle_is_flow(request);
    bool under_supplier =
        parent && parent->form == JSLM_RESOURCE && parent->kind <= RABBIT && parent->kind != RACK;
    const bool has[FEATURE_COUNT] = {
        [ANY_JOB] = true,
        [WITH_RANGE] = request->count.kind != JSLM_COUNT_EXACT,
        [WITH_CHOICE] = request->form == JSLM_CHOICE,
        [WITH_PER_NODE] = request->per_node,
        [WITH_CONSTRAINT] = job->constraint_count > 0,
        [WITH_LINK_TO_TYPE] = edge && request->target == ABSENT,
        [WITH_LINK_TO_LABEL] = edge && request->target != ABSENT,
        [WITH_LINKED_AMOUNT] = parent && parent->form == JSLM_EDGE,
        [WITH_LINK_TEST] = edge && request->grade != ABSENT,
        [WITH_EXCLUSIVE_LINK] = edge && request->sharing == JSLM_EXCLUSIVE,
        [WITH_FLOW] = flow,
        [WITH_BUDGET] = feature == WITH_BUDGET && flow && is_budget(job, request),
        [WITH_JOB_FLOW] = flow && !parent && !request->per_node,
        [WITH_OTHER_TREE] = under_supplier && !flow && request->kind != SSD,
    };
    return has[feature];
}

void tally_verdict(Tally *tally, const ModelJob *job, jslm_verdict verdict)
{
    for (Feature feature = 0; feature < FEATURE_COUNT; feature++) {
        bool has = false;
        for (int i = 0; i < job->count && !has; i++)
            has = has_feature(job, &job->requests[i], feature);
        tally->verdicts[feature][verdict] += has;
    }
}

static long total_of(const long *verdicts)
{
    return verdicts[JSLM_ALLOCATED] + verdicts[JSLM_BUSY] + verdicts[JSLM_NEVER] + verdicts[JSLM_UNDECIDED];
}

static void check_feature(const long *verdicts, const char *name)
{
    enum { FEWEST = 50 };
    long jobs = total_of(verdicts);
    cr_log_info("%s: %ld allocated, %ld busy, %ld never, %ld too hard for brute force", name,
                verdicts[JSLM_ALLOCATED], verdicts[JSLM_BUSY], verdicts[JSLM_NEVER],
                verdicts[JSLM_UNDECIDED]);
    for (jslm_verdict verdict = JSLM_ALLOCATED; verdict <= JSLM_NEVER; verdict++)
        cr_expect(verdicts[verdict] >= FEWEST && verdicts[verdict] > jobs / 25,
                  "%s: only %ld of %ld jobs are %s", name, verdicts[verdict], jobs,
                  jslm_verdict_name(verdict));
    cr_expect_lt(verdicts[JSLM_UNDECIDED], jobs / 50, "%s: too many jobs are too hard for brute force", name);
}

void tally_check_reach(const Tally *tally, Feature last)
{
    long jobs = total_of(tally->verdicts[ANY_JOB]), matches = jobs * (POLICY_COUNT + 1);
    for (Feature feature = 0; feature <= last; feature++)
        check_feature(tally->verdicts[feature], feature_names[feature]);
    for (int policy = 1; policy < POLICY_COUNT; policy++)
        cr_expect_gt(tally->moved[policy], jobs / 50, "policy %d seldom changes a placement", policy);
    cr_expect_gt(tally->grown, matches / 50);
    cr_expect_gt(tally->later_alternatives, matches / 200);
    cr_expect_gt(tally->releases, jobs / 20);
}
