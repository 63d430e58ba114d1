/* A schedule's whole life, from an empty one through a state and back, with each allocation failing in turn.
 */
#include <criterion/criterion.h>

#include "runtime/schedule/state.h"
#include "runtime/util/table.h"
#include "tests/unit/runtime/faults/shortage.h"

typedef struct {
    Schedule schedule;
    Limiter limiter;
    jslm_buffer plan, text, *record;
    jslm_binding *binding;
} Life;

static uint64_t digest(const Schedule *schedule)
{
    uint64_t hash = 0;
    for (uint32_t i = 0; i < schedule->bookings.count; i++) {
        const Booking *booking = schedule->bookings.items[i];
        hash = hash_mix(hash_mix(hash, (uint64_t)booking->start), (uint64_t)booking->end);
        hash = hash_mix(hash_mix(hash, (uintptr_t)booking->allocation), booking->users.count);
    }
    return hash;
}

/* So many whole nodes, for 100 seconds. */
static Request request(Life *life, const char *name, uint64_t least, uint64_t most)
{
    jslm_request node = {.type = "node", .count.min = 1};
    jslm_request slot = {
        .kind = JSLM_SLOT,
        .count = {.kind = most ? JSLM_COUNT_RANGE : JSLM_COUNT_EXACT, .min = least, .max = most},
        .label = "task",
        .children = &node,
        .child_count = 1};
    jslm_job job = {.name = name, .duration = 100, .requests = &slot, .request_count = 1};
    Request made = {.bank = "physics", .user = "alice"};
    life->plan.length = 0;
    jslm_binding_free(life->binding);
    cr_assert(jslm_plan_make(&job, &life->plan, &made.plan, NULL) == JSLM_OK &&
              jslm_bind(life->schedule.cluster, &made.plan, &life->binding, NULL) == JSLM_OK);
    made.binding = life->binding;
    return made;
}

static Booking *add_job(Life *life, JobRequest job, BookingStatus status, int64_t start)
{
    Booking *added = NULL;
    job.may_wait = true;
    ATTEMPT(schedule_add_job(&life->schedule, &job, &added), digest(&life->schedule));
    cr_assert(added->status == status && added->start == start, "%s starts at %jd", added->name,
              (intmax_t)added->start);
    record_text(life->record, added->reason ? added->reason : "placed");
    return added;
}

static Booking *reserve(Life *life, const char *name, uint64_t nodes, int64_t start,
                        ReservationVerdict verdict)
{
    ReservationRequest asked = {request(life, name, nodes, 0), start,
                                .users = {(const char *[]){"alice", "bob"}, 2}, .by_shape = true};
    ReservationResult result;
    ATTEMPT(schedule_add_reservation(&life->schedule, &asked, &result, NULL), digest(&life->schedule));
    cr_assert_eq(result.verdict, verdict);
    record_text(life->record, result.reason.text);
    return result.booking;
}

static void resize(Life *life, const char *name, uint64_t count, jslm_verdict expected)
{
    Booking *job = schedule_find(&life->schedule, name);
    jslm_verdict verdict;
    ATTEMPT(schedule_resize(&life->schedule, &job, count, &verdict, NULL), digest(&life->schedule));
    cr_assert_eq(verdict, expected);
}

static void drop(Life *life, const char *name, uint32_t expected)
{
    Booking *booking = schedule_find(&life->schedule, name);
    uint32_t jobs;
    ATTEMPT(schedule_drop(&life->schedule, booking, &jobs), digest(&life->schedule));
    cr_assert(jobs == expected && !schedule_find(&life->schedule, name));
}

static jslm_status append(void *text, const char *bytes, size_t length)
{
    return jslm_buffer_append(text, bytes, length);
}

static jslm_status save(Schedule *schedule, jslm_buffer *text)
{
    text->length = 0;
    return state_write(schedule, append, text, NULL);
}

static jslm_status start(Schedule *schedule, const jslm_buffer *text)
{
    StateCluster cluster = {0};
    jslm_status status =
        text->length ? state_read(schedule, text->data, text->length, &cluster, NULL) : JSLM_OK;
    jslm_buffer_free(&cluster.name);
    if (status == JSLM_OK && (status = schedule_start(schedule)) != JSLM_OK)
        schedule_free(schedule);
    return status;
}

static void first_run(Life *life)
{
    ATTEMPT(start(&life->schedule, &life->text), digest(&life->schedule));
    add_job(life, (JobRequest){.request = request(life, "old", 1, 0), .limiter = &life->limiter},
            BOOKING_ALLOCATED, 0);
    add_job(life, (JobRequest){.request = request(life, "range", 1, 4), .limiter = &life->limiter},
            BOOKING_RESERVED, 100);
    add_job(life, (JobRequest){.request = request(life, "huge", 5, 0)}, BOOKING_NEVER, 0);
    Booking *dat = reserve(life, "dat", 2, 1000, RESERVATION_MADE);
    reserve(life, "rival", 3, 1050, RESERVATION_COLLIDES);
    add_job(life, (JobRequest){.request = request(life, "inside", 1, 2), .within = dat}, BOOKING_RESERVED,
            1000);
    resize(life, "inside", 1, JSLM_ALLOCATED);
    ATTEMPT(save(&life->schedule, &life->text), digest(&life->schedule));
    record_text(life->record, life->text.data);
}

static void second_run(Life *life)
{
    jslm_buffer text = {0};
    ATTEMPT(start(&life->schedule, &life->text), digest(&life->schedule));
    cr_assert_str_eq(schedule_find(&life->schedule, "dat")->reason, "it was moved, as node0 is down");
    reserve(life, "dat", 2, 1000, RESERVATION_MADE);
    resize(life, "range", 2, JSLM_ALLOCATED);
    add_job(life, (JobRequest){.request = request(life, "beside", 1, 0)}, BOOKING_ALLOCATED, 150);
    resize(life, "range", 4, JSLM_BUSY);
    Booking *old = schedule_find(&life->schedule, "old");
    cr_assert_null(old->allocation);
    ATTEMPT(state_recall(&life->schedule, old, NULL), digest(&life->schedule));
    ATTEMPT(save(&life->schedule, &text), digest(&life->schedule));
    record_text(life->record, text.data);
    jslm_buffer_free(&text);

    /* What is dropped is free at once. */
    drop(life, "range", 0);
    add_job(life, (JobRequest){.request = request(life, "next", 2, 0)}, BOOKING_ALLOCATED, 150);
    drop(life, "dat", 1);
    reserve(life, "dat", 3, 1050, RESERVATION_MADE);
    cr_assert_eq(life->schedule.bookings.count, 4);
}

static jslm_cluster *four_nodes(bool is_first_down)
{
    jslm_builder *builder = jslm_builder_new();
    jslm_cluster *cluster = NULL;
    for (int64_t id = 0; id < 4; id++)
        cr_assert_eq(
            jslm_builder_add_vertex(
                builder,
                &(jslm_vertex){.type = "node", .id = id, .rank = id, .down = is_first_down && id == 0}, NULL,
                NULL),
            JSLM_OK);
    cr_assert_eq(jslm_builder_finish(builder, &cluster, NULL), JSLM_OK);
    jslm_builder_free(builder);
    return cluster;
}

static void story(const void *context, jslm_buffer *record)
{
    (void)context;
    Life life = {.limiter.limit = 1, .record = record};
    for (int is_second = 0; is_second <= 1; is_second++) {
        jslm_cluster *cluster = four_nodes(is_second);
        life.schedule = (Schedule){.cluster = cluster,
                                   .workspace = jslm_workspace_new(cluster),
                                   .now = is_second ? 150 : 0,
                                   .records_waits = true};
        (is_second ? second_run : first_run)(&life);
        schedule_free(&life.schedule);
        jslm_binding_free(life.binding);
        life.binding = NULL;
        jslm_workspace_free(life.schedule.workspace);
        jslm_cluster_free(cluster);
    }
    limiter_free(&life.limiter);
    jslm_buffer_free(&life.plan);
    jslm_buffer_free(&life.text);
}

static void story_of_waits(const void *context, jslm_buffer *record)
{
    (void)context;
    jslm_cluster *cluster = four_nodes(false);
    Life life = {{cluster, jslm_workspace_new(cluster), .records_waits = true}, .record = record};
    ATTEMPT(start(&life.schedule, &life.text), digest(&life.schedule));
    add_job(&life, (JobRequest){.request = request(&life, "narrow", 1, 0)}, BOOKING_ALLOCATED, 0);
    add_job(&life, (JobRequest){.request = request(&life, "wide", 3, 0)}, BOOKING_ALLOCATED, 0);
    const Booking *last =
        add_job(&life, (JobRequest){.request = request(&life, "last", 2, 0)}, BOOKING_RESERVED, 100);
    cr_assert(last->waits.kind == WAIT_RESOURCES && last->waits.jobs->count == 1);
    drop(&life, "wide", 0);
    cr_assert_null(last->waits.jobs->items->booking);
    cr_assert_str_eq(last->waits.jobs->items->name, "wide");
    schedule_free(&life.schedule);
    jslm_binding_free(life.binding);
    jslm_buffer_free(&life.plan);
    jslm_workspace_free(life.schedule.workspace);
    jslm_cluster_free(cluster);
}

Test(faults, what_a_job_waits_for_survives_a_lack_of_memory)
{
    fail_each_allocation(story_of_waits, NULL, "waits");
}

Test(faults, a_schedule_survives_a_lack_of_memory)
{
    fail_each_allocation(story, NULL, "schedule");
}
