/* Counts what a harness gets to. With JSL_FUZZ_REACH set, the run prints that and fails if it missed some. */
#ifndef JSL_FUZZ_REACH_H
#define JSL_FUZZ_REACH_H

#include "compiler/base/text.h"
#include "fuzz/require.h"

typedef struct {
    const char *group, *name;
    uint64_t times;
} Goal;

static struct {
    Goal items[128];
    uint32_t count;
} goals;

static void report_reach(void)
{
    bool has_missed = false;
    for (const Goal *goal = goals.items; goal < goals.items + goals.count; goal++) {
        fprintf(stderr, "%s %s: %ju%s\n", goal->group, goal->name, (uintmax_t)goal->times,
                goal->times ? "" : " MISSED");
        has_missed |= !goal->times;
    }
    if (has_missed)
        _Exit(1);
}

static void expect_reach(const char *group, const char *name)
{
    if (!goals.count && getenv("JSL_FUZZ_REACH"))
        REQUIRE(atexit(report_reach) == 0);
    REQUIRE(goals.count < LENGTH_OF(goals.items));
    goals.items[goals.count++] = (Goal){group, name, 0};
}

static void reach(const char *group, const char *name)
{
    for (Goal *goal = goals.items; goal < goals.items + goals.count; goal++)
        goal->times += same_text(goal->name, name) && same_text(goal->group, group);
}

#endif
