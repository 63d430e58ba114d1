/* A live scheduler's decisions, a story at a time. Times are in seconds from T0. */
#include <criterion/criterion.h>

#include "tests/unit/runtime/schedule/desk.h"

static Desk desk;

static void open_four_nodes(void)
{
    desk_open(&desk, "node 4 { core 2 }");
}

static void close_desk(void)
{
    desk_close(&desk);
}

TestSuite(dispatch, .init = open_four_nodes, .fini = close_desk);

#define NODES(count) "slot " #count " { node }"
#define AT(seconds) (T0 + (int64_t)((seconds)*1000))

static void submit(uint64_t id, const char *job, double seconds)
{
    cr_assert_eq(desk_submit(&desk, (LiveRequest){.id = id}, job, seconds), JSLM_OK, "%s",
                 desk.error.message);
}

static void expect(double seconds, const char *events)
{
    desk.log.length = 0;
    desk_run(&desk, AT(seconds));
    cr_assert_str_eq(desk.log.length ? desk.log.data : "", events, "at %g s: %s", seconds,
                     desk.log.length ? desk.log.data : "");
}

static void release(uint64_t id)
{
    cr_assert_eq(dispatcher_release(desk.dispatcher, id, NULL, desk.now, NULL), JSLM_OK);
}

static void set_down(uint32_t rank, bool down)
{
    dispatcher_set_down(desk.dispatcher, &(jslm_idset){&(jslm_id_range){rank, rank}, 1, 1}, down);
}

static void expect_wait(uint64_t id, double seconds, const char *reason)
{
    const LiveJob *job = dispatcher_job(desk.dispatcher, id);
    cr_assert(job->reason && strstr(job->reason, reason), "%s", job->reason);
    cr_assert_eq(job->estimate, seconds ? AT(seconds) : 0, "%jd", (intmax_t)(job->estimate - T0));
}

static const LiveReservation *reserve(const char *name, const char *job, double start, double seconds,
                                      bool may_start_later)
{
    LiveReservationRequest request = {{name, desk_plan(&desk, job, seconds), AT(start),
                                       .users = {(const char *[]){"ann"}, 1},
                                       .groups = {(const char *[]){"lab"}, 1}, .by_shape = true},
                                      .may_start_later = may_start_later};
    const LiveReservation *made;
    dispatcher_reserve(desk.dispatcher, &request, desk.now, &made, &desk.error);
    return made;
}

static void expect_refusal(bool is_refused, const char *words)
{
    cr_assert(is_refused && strstr(desk.error.message, words), "%s", desk.error.message);
}

Test(dispatch, only_what_delays_nobody_is_backfilled)
{
    submit(1, NODES(3), 100);
    submit(2, NODES(4), 100);
    submit(3, NODES(1), 101);
    submit(4, NODES(1), 100);
    expect(0, "start 1; start 4; ");
    release(4);
    expect(1, "");
    expect_wait(2, 100, "running jobs hold too much of that");
    expect_wait(3, 200, "it would delay a job that is ahead of it");
    release(1);
    expect(2, "start 2; ");
}

Test(dispatch, backfill_spares_every_waiting_job_and_not_only_the_first)
{
    submit(1, NODES(3), 100);
    submit(2, NODES(2), 100);
    submit(3, NODES(4), 100);
    submit(4, NODES(1), 250);
    submit(5, NODES(1), 200);
    expect(0, "start 1; start 5; ");
}

Test(dispatch, a_job_with_no_limit_overtakes_nobody)
{
    submit(1, NODES(3), 0);
    submit(2, NODES(4), 0);
    submit(3, NODES(1), 0);
    submit(4, NODES(1), 1e6);
    expect(0, "start 1; start 4; ");
    cr_assert_eq(dispatcher_job(desk.dispatcher, 1)->end, JSLM_FOREVER);
    expect(1, "");
    expect_wait(2, 0, "running jobs");
}

Test(dispatch, priority_and_cancelling)
{
    for (uint64_t id = 1; id <= 4; id++)
        submit(id, NODES(4), 10);
    expect(0, "start 1; ");
    dispatcher_prioritize(desk.dispatcher, 4, 9);
    dispatcher_prioritize(desk.dispatcher, 3, 8);
    cr_assert(dispatcher_cancel(desk.dispatcher, 4) && !dispatcher_cancel(desk.dispatcher, 4) &&
              !dispatcher_cancel(desk.dispatcher, 1));
    release(1);
    expect(1, "start 3; ");
}

Test(dispatch, a_job_that_outstays_its_end_keeps_its_hosts)
{
    submit(1, NODES(3), 10);
    submit(2, NODES(2), 10);
    expect(0, "start 1; ");
    expect(500, "");
    cr_assert_eq(
        dispatcher_release(desk.dispatcher, 1, &(jslm_idset){&(jslm_id_range){1, 1}, 1, 1}, desk.now, NULL),
        JSLM_OK);
    expect(501, "start 2; ");
}

Test(dispatch, a_job_waits_for_a_host_that_is_down_and_holds_up_nobody)
{
    set_down(2, true);
    submit(1, NODES(4), 10);
    submit(2, NODES(3), 0);
    expect(0, "start 2; ");
    expect(1, "");
    expect_wait(1, 0, "node2 is down");
    release(2);
    set_down(2, false);
    expect(2, "start 1; ");
    expect_refusal(desk_submit(&desk, (LiveRequest){.id = 3}, NODES(5), 1) == JSLM_INVALID,
                   "the cluster has 4");
}

Test(dispatch, nothing_runs_or_is_extended_into_a_reservation)
{
    cr_assert(reserve("r", NODES(4), 100, 50, false));
    submit(1, NODES(1), 101);
    submit(2, NODES(1), 0);
    submit(3, NODES(1), 90);
    expect(0, "start 3; ");
    cr_assert_eq(dispatcher_set_end(desk.dispatcher, 3, AT(100), desk.now, NULL), JSLM_OK);
    expect_refusal(dispatcher_set_end(desk.dispatcher, 3, AT(101), desk.now, &desk.error) == JSLM_INVALID,
                   "into the reservation r");
    expect(1, "");
    expect_wait(1, 150, "it would run into the reservation r");
    release(3);
    expect(149, "");
    expect(150, "closed r; start 1; start 2; ");
}

Test(dispatch, who_may_use_a_reservation_and_when)
{
    cr_assert(reserve("r", NODES(2), 100, 50, false));
    LiveRequest request = {.id = 1, .reservation = "r", .user = "bob"};
    expect_refusal(desk_submit(&desk, request, NODES(1), 10) == JSLM_INVALID,
                   "bob may not use the reservation r");
    request.groups = (Names){(const char *[]){"staff", "lab"}, 2};
    expect_refusal(desk_submit(&desk, request, NODES(1), 60) == JSLM_INVALID,
                   "it would outlast the reservation r");
    cr_assert_eq(desk_submit(&desk, request, NODES(3), 10), JSLM_INVALID);
    for (; request.id <= 2; request.id++)
        cr_assert_eq(desk_submit(&desk, request, NODES(2), 50), JSLM_OK);
    request.reservation = "s";
    expect_refusal(desk_submit(&desk, request, NODES(1), 10) == JSLM_INVALID, "there is no reservation s");
    expect(1, "");
    expect_wait(1, 100, "its reservation r opens at");
    desk.now = AT(100.02); /* a timer is never quite on time */
    expect(100.02, "start 1; ");
    cr_assert_eq(dispatcher_job(desk.dispatcher, 1)->end, AT(150));
    expect(151, "closed r; deny 2: its reservation r has ended; ");
}

Test(dispatch, a_reservation_waits_for_a_job_that_is_late_in_leaving)
{
    submit(1, NODES(4), 100);
    expect(0, "start 1; ");
    expect_refusal(!reserve("r", NODES(4), 50, 50, false), "are in its way; it could start at");
    cr_assert_eq(reserve("r", NODES(4), 50, 50, true)->start, AT(100));
    cr_assert_eq(desk_submit(&desk, (LiveRequest){.id = 2, .reservation = "r"}, NODES(1), 10), JSLM_OK);
    expect(105, "");
    expect_wait(2, 0.25 + 100, "past its end");
    release(1);
    expect(106, "start 2; ");
}

Test(dispatch, a_reservation_moves_off_a_host_that_goes_down)
{
    const LiveReservation *made = reserve("r", NODES(3), 0, 500, false);
    cr_assert_eq(desk_submit(&desk, (LiveRequest){.id = 1, .reservation = "r"}, NODES(1), 100), JSLM_OK);
    cr_assert_eq(desk_submit(&desk, (LiveRequest){.id = 2, .reservation = "r"}, NODES(3), 100), JSLM_OK);
    expect(0, "start 1; ");
    set_down(1, true);
    expect(1, "moved r; ");
    set_down(2, true);
    expect(2, "moved r; ");
    cr_assert_str_eq(made->trouble, "node2 is down, and it could not be moved to equal free hosts");
    set_down(1, false);
    release(1);
    expect(3, "moved r; start 2; ");
    cr_assert_null(made->trouble);
}

Test(dispatch, cancelling_a_reservation_spares_its_running_jobs)
{
    cr_assert(reserve("r", NODES(4), 0, 500, false) == reserve("r", NODES(4), 0, 500, false));
    expect_refusal(!reserve("r", NODES(3), 0, 500, false), "there is another reservation called r");
    for (uint64_t id = 1; id <= 2; id++)
        cr_assert_eq(desk_submit(&desk, (LiveRequest){.id = id, .reservation = "r"}, NODES(3), 100), JSLM_OK);
    submit(3, NODES(1), 50);
    submit(4, NODES(1), 50);
    expect(0, "start 1; ");
    cr_assert(dispatcher_unreserve(desk.dispatcher, "r", desk.now) &&
              !dispatcher_reservation(desk.dispatcher, 0));
    expect(1, "deny 2: its reservation r was cancelled; start 3; ");
}

Test(dispatch, a_running_job_is_adopted_once)
{
    sketch_match(&desk.sketch, NODES(3));
    RunningJob running = {1, .allocation = desk.sketch.result.allocation, .start = AT(-10), .end = AT(100)};
    cr_assert_eq(dispatcher_adopt(desk.dispatcher, &running, desk.now, NULL), JSLM_OK);
    running.id = 2;
    expect_refusal(dispatcher_adopt(desk.dispatcher, &running, desk.now, &desk.error) == JSLM_INVALID,
                   "another job has");
    submit(3, NODES(2), 10);
    expect(1, "");
    expect_wait(3, 100, "running jobs");
}
