/* Jobs that are alike are bound and judged once. */
#include "runtime/schedule/dispatch/parts.h"
#include "runtime/util/bisect.h"

enum { FEWEST_STEPS = 16, MOST_STEPS = 20000, WORK = 10000000 };

/* A step may look at each request on each host, so this keeps a search to some tens of milliseconds. */
uint64_t search_budget(const Dispatcher *dispatcher, const jslm_plan *plan)
{
    uint64_t each = (uint64_t)jslm_cluster_host_count(dispatcher->cluster) * jslm_plan_request_count(plan);
    return larger(FEWEST_STEPS, smaller(MOST_STEPS, WORK / larger(each, 1)));
}

/* Most steps cost far less than that. So a search that ran out of them, but was quick, is given more. */
static bool deserves_more(const jslm_result *result, double started, uint64_t *budget)
{
    bool deserves = result->verdict == JSLM_UNDECIDED && *budget < JSLM_DEFAULT_BUDGET &&
                    monotonic_seconds() - started < 0.01;
    *budget *= deserves ? 4 : 1;
    return deserves;
}

static void free_class(Class *class)
{
    if (!class)
        return;
    jslm_binding_free(class->binding);
    free(class->obstacle);
    free(class);
}

void drop_spare_class(Dispatcher *dispatcher)
{
    free_class(dispatcher->spare);
    dispatcher->spare = NULL;
}

static uint32_t first_with_hash(const Dispatcher *dispatcher, uint64_t hash)
{
    uint32_t at;
    BISECT(at, dispatcher->classes.count, ((Class *)dispatcher->classes.items[at])->plan.hash < hash);
    return at;
}

static bool is_class_of(const Class *class, const jslm_plan *plan, const Reservation *within)
{
    return class && class->within == within && jslm_plan_same_request(&class->plan, plan);
}

/* In a reservation, nothing is held once it has closed. */
static jslm_status check_fits(Dispatcher *dispatcher, Class *class, jslm_error *error)
{
    jslm_workspace *workspace = dispatcher->workspace;
    jslm_timeline *inner = class->within ? class->within->inner : NULL;
    jslm_time_options afterwards = {JSLM_API, search_budget(dispatcher, &class->plan), JSLM_FOREVER - 2,
                                    JSLM_FOREVER - 2, 1};
    jslm_result result;
    jslm_reason reason;
    jslm_status status;
    double started = monotonic_seconds();
    do
        status =
            inner ? jslm_timeline_match(inner, class->binding, workspace, &afterwards, &result, NULL, error)
                  : jslm_match(dispatcher->idle, class->binding, workspace,
                               &(jslm_match_options){JSLM_API, afterwards.budget, .dry_run = true}, &result,
                               error);
    while (status == JSLM_OK && deserves_more(&result, started, &afterwards.budget));
    class->budget = afterwards.budget;
    if (status != JSLM_OK || result.verdict <= JSLM_BUSY)
        return status;
    if (result.verdict == JSLM_UNDECIDED)
        return jslm_fail(
            error, JSLM_INVALID,
            "it is too hard a packing: no place for it was found in time, even on the idle cluster");
    status = inner
                 ? jslm_timeline_explain(inner, class->binding, workspace, &afterwards, result.verdict,
                                         &reason, error)
                 : jslm_explain(dispatcher->idle, class->binding, workspace, result.verdict, &reason, error);
    return status == JSLM_OK ? jslm_fail(error, JSLM_INVALID, "%s", reason.text) : status;
}

jslm_status find_class(Dispatcher *dispatcher, const jslm_plan *plan, Reservation *within, Class **found,
                       jslm_error *error)
{
    for (uint32_t at = first_with_hash(dispatcher, plan->hash); at < dispatcher->classes.count; at++) {
        *found = dispatcher->classes.items[at];
        if ((*found)->plan.hash != plan->hash)
            break;
        if (is_class_of(*found, plan, within))
            return JSLM_OK;
    }
    if (is_class_of(*found = dispatcher->spare, plan, within))
        return JSLM_OK;
    Class *class = malloc(sizeof *class + plan->size);
    if (!class)
        return out_of_memory(error);
    *class = (Class){.plan = {memcpy(class + 1, plan->bytes, plan->size), plan->size, plan->hash},
                     .within = within};
    class->duration = whole_seconds(jslm_plan_duration(plan) * SECOND);
    class->duration = class->duration > 0 && class->duration < FORESEEABLE ? class->duration : NO_LIMIT;
    jslm_status status = jslm_bind(dispatcher->cluster, &class->plan, &class->binding, error);
    status = status == JSLM_OK ? check_fits(dispatcher, class, error) : status;
    if (status != JSLM_OK) {
        free_class(class);
        return status;
    }
    drop_spare_class(dispatcher);
    *found = dispatcher->spare = class;
    return JSLM_OK;
}

jslm_status join_class(Dispatcher *dispatcher, Class *class)
{
    if (!class->jobs) {
        if (!roster_reserve(&dispatcher->classes))
            return JSLM_NO_MEMORY;
        roster_insert(&dispatcher->classes, first_with_hash(dispatcher, class->plan.hash), class);
        dispatcher->spare = NULL;
        class->blocked_in = class->distant_in = class->judged_in = 0;
    }
    class->jobs++;
    return JSLM_OK;
}

void leave_class(Dispatcher *dispatcher, Class *class)
{
    if (--class->jobs)
        return;
    uint32_t at = first_with_hash(dispatcher, class->plan.hash);
    while (dispatcher->classes.items[at] != class)
        at++;
    roster_remove(&dispatcher->classes, at);
    dispatcher->blocked_classes -= class->blocked_in == dispatcher->pass;
    drop_spare_class(dispatcher);
    dispatcher->spare = class;
}

/* Each job with no limit is a little longer than the last, so that none fits in before what waits for
 * another. */
static int64_t planned_duration(const Dispatcher *dispatcher, const Class *class)
{
    return class->duration == NO_LIMIT ? NO_LIMIT + (int64_t)dispatcher->starts : class->duration;
}

/* A job as long as its reservation could otherwise start only in the millisecond that it opens. */
static int64_t least_duration(int64_t duration)
{
    return duration == NO_LIMIT
               ? SECOND
               : duration - earlier(duration / 2, later(5 * (int64_t)SECOND, duration / 100));
}

jslm_time_options starts_of(const Dispatcher *dispatcher, const Class *class, int64_t latest)
{
    jslm_time_options times = {JSLM_API, class->budget, dispatcher->now, latest,
                               planned_duration(dispatcher, class)};
    if (class->within) {
        times.earliest = later(times.earliest, class->within->shown.start);
        times.latest = earlier(latest, class->within->shown.end - least_duration(class->duration));
    }
    return times;
}

int64_t end_of(const Dispatcher *dispatcher, const Class *class, int64_t start)
{
    int64_t end = start + planned_duration(dispatcher, class);
    return class->within ? earlier(end, class->within->shown.end) : end;
}

const jslm_allocation *find_room(Dispatcher *dispatcher, jslm_timeline *timeline, const jslm_binding *binding,
                                 jslm_time_options times, int64_t *start)
{
    jslm_result result = {0};
    double started = monotonic_seconds();
    while (times.earliest <= times.latest &&
           went_well(dispatcher, jslm_timeline_match(timeline, binding, dispatcher->workspace, &times,
                                                     &result, start, NULL)) &&
           deserves_more(&result, started, &times.budget))
        continue;
    return result.allocation;
}
