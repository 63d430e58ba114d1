#include "tests/unit/runtime/schedule/desk.h"

#include <criterion/criterion.h>
#include <stdio.h>

static void note(Desk *desk, const char *what, const char *subject, const char *reason)
{
    char line[400];
    int length = snprintf(line, sizeof line, "%s %s%s%s; ", what, subject, *reason ? ": " : "", reason);
    cr_assert_eq(jslm_buffer_append(&desk->log, line, (size_t)length), JSLM_OK);
}

static void denied(void *desk, const LiveJob *job, const char *reason)
{
    char id[24];
    (void)snprintf(id, sizeof id, "%ju", (uintmax_t)job->id);
    note(desk, *reason ? "deny" : "start", id, reason);
}

static void started(void *context, const LiveJob *job)
{
    Desk *desk = context;
    denied(desk, job, "");
    if (desk->on_start)
        desk->on_start(job);
}

static void explained(void *desk, const LiveJob *job)
{
    (void)desk;
    cr_assert(job->reason && !job->is_running);
}

static void moved(void *desk, const LiveReservation *reservation)
{
    note(desk, "moved", reservation->name, "");
}

static void closed(void *desk, const LiveReservation *reservation)
{
    note(desk, "closed", reservation->name, "");
}

void desk_open(Desk *desk, const char *cluster)
{
    *desk = (Desk){.sketch = sketch_cluster(cluster), .now = T0};
    DispatchEvents events = {desk, started, denied, explained, NULL, moved, closed};
    cr_assert_eq(dispatcher_new(desk->sketch.cluster, NULL, events, &desk->dispatcher, NULL), JSLM_OK);
}

void desk_close(Desk *desk)
{
    dispatcher_free(desk->dispatcher);
    sketch_free(&desk->sketch);
    jslm_buffer_free(&desk->plan);
    jslm_buffer_free(&desk->log);
}

jslm_plan desk_plan(Desk *desk, const char *job, double seconds)
{
    jslm_buffer bytes = {0};
    jslm_plan plan;
    cr_assert(sketch_plan(job, NULL, &bytes, NULL) == JSLM_OK &&
              jslm_plan_open(bytes.data, bytes.length, &plan, NULL) == JSLM_OK);
    jslm_job *decoded = jslm_plan_decode(&plan);
    decoded->duration = seconds;
    desk->plan.length = 0;
    cr_assert_eq(jslm_plan_make(decoded, &desk->plan, &plan, NULL), JSLM_OK);
    jslm_job_free(decoded);
    jslm_buffer_free(&bytes);
    return plan;
}

jslm_status desk_submit(Desk *desk, LiveRequest request, const char *job, double seconds)
{
    request.plan = desk_plan(desk, job, seconds);
    return dispatcher_submit(desk->dispatcher, &request, desk->now, &desk->error);
}

void desk_run(Desk *desk, int64_t until)
{
    for (int64_t next; (next = dispatcher_work(desk->dispatcher, desk->now)) <= until || next == desk->now;)
        desk->now = next;
    desk->now = until > desk->now ? until : desk->now;
}
