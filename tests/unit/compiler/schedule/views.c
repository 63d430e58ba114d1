/* The views of schedules laid out by hand. Each booking takes the lowest of what the sketch has free. */
#include "compiler/schedule/view/views.h"

#include <criterion/criterion.h>

#include "tests/unit/runtime/match/sketch.h"

#define NOW 1798761600 /* 2027-01-01T00:00Z */
#define WHOLE_NODES(count) "slot " #count " { node }"

static Arena arena;
static Sketch sketch;
static Schedule schedule;
static Text out;

static void set_up(void)
{
    sketch = sketch_cluster("node 4 { core 8; gpu 2 }");
    sketch.options.dry_run = true;
    schedule = (Schedule){.cluster = sketch.cluster, .now = NOW};
}

static void tear_down(void)
{
    text_free(&out);
    arena_free(&arena);
    sketch_free(&sketch);
}

TestSuite(views, .init = set_up, .fini = tear_down);

static void free_allocation(void *allocation)
{
    jslm_allocation_free(allocation);
}

static Booking *book(const char *name, const char *request, int64_t start_minute, int64_t end_minute)
{
    cr_assert_str_eq(sketch_match(&sketch, request), "allocated");
    jslm_allocation *allocation = jslm_allocation_copy(sketch.result.allocation);
    arena_defer(&arena, free_allocation, allocation);
    Booking *booking = NEW(&arena, Booking);
    *booking = (Booking){.name = name,
                         .start = NOW + 60 * start_minute,
                         .end = end_minute == FOREVER ? FOREVER : NOW + 60 * end_minute,
                         .allocation = allocation,
                         .status = start_minute > 0 ? BOOKING_RESERVED : BOOKING_ALLOCATED};
    PUSH(&arena, schedule.bookings, booking);
    return booking;
}

static void expect_shown(const char *excerpt)
{
    cr_expect_not_null(strstr(out.data, excerpt), "no %s in %.3000s", excerpt, out.data);
}

Test(views, bars_lie_under_their_times)
{
    book("a", WHOLE_NODES(2), 0, 60);
    book("dat", WHOLE_NODES(4), 60, 120)->is_reservation = true;
    schedule_show_table(&schedule, 67, false, &out);
    expect_shown("01-01       01:00\n");
    expect_shown("a      allocated  00:00  01:00  node[0-1]  ############\n");
    expect_shown("[dat]  reserved   01:00  02:00  node[0-3]              ============\n");
}

Test(views, a_narrow_table_has_its_chart_below)
{
    book("a", WHOLE_NODES(1), -30, FOREVER)->reason = "node0 is \033down";
    schedule_show_table(&schedule, 30, false, &out);
    expect_shown("12-31 23:30");
    expect_shown("\n  node0 is <U+001B>down\n");
    expect_shown("\na     <######################>\n");
}

Test(views, what_has_ended_is_only_charged)
{
    book("old", WHOLE_NODES(1), -60, 0)->kept = true;
    schedule_show_table(&schedule, 80, false, &out);
    cr_expect_null(strstr(out.data, "old"));
    schedule_show_accounting(&schedule, true, &out);
    expect_shown("\"name\":\"old\",\"nodes\":1");
}

Test(views, unused_time_is_split_among_users)
{
    Booking *reservation = book("dat", WHOLE_NODES(4), 60, 180);
    reservation->is_reservation = true;
    reservation->bank = "physics";
    reservation->users = (Names){(const char *[]){"alice", "bob"}, 2};
    book("quarter", "slot 1 { core 2 }", 60, 180)->within = reservation;
    book("endless", WHOLE_NODES(1), 180, FOREVER);
    schedule_show_accounting(&schedule, true, &out);
    expect_shown("\"nodes\":0.25,\"node_hours\":0.5}");
    expect_shown("\"bank\":\"physics\",\"user\":\"alice\",\"node_hours\":3.75}");
    expect_shown("\"bank\":\"physics\",\"user\":\"bob\",\"node_hours\":3.75}");
    expect_shown("\"node_hours\":7.5}");
    expect_shown("\"node_hours\":0.5,\"open_ended\":true}");
}

static void set_wait(Booking *job, WaitKind kind, const Booking *awaited)
{
    AwaitedList *list = arena_alloc(&arena, sizeof *list + sizeof(Awaited));
    list->items[list->count++] = (Awaited){awaited->name, awaited};
    job->waits = (Waits){kind, list};
}

Test(views, the_critical_path_follows_what_is_recorded)
{
    Booking *first = book("first", WHOLE_NODES(4), 0, 60);
    book("bystander", WHOLE_NODES(1), 60, 120);
    Booking *needed = book("needed", WHOLE_NODES(1), 60, 120);
    set_wait(needed, WAIT_RESOURCES, first);
    set_wait(book("last", WHOLE_NODES(1), 120, 180), WAIT_DEPENDENCY, needed);
    schedule_show_html(&schedule, &out);
    expect_shown("\"path\":[{\"booking\":0,\"cause\":\"none\"},{\"booking\":2,\"cause\":\"resources\"},"
                 "{\"booking\":3,\"cause\":\"dependency\"}]");
}

Test(views, a_name_cannot_end_the_script)
{
    book("</script>\"\a/* script */", WHOLE_NODES(1), 0, 60);
    schedule_show_html(&schedule, &out);
    expect_shown("\"name\":\"\\u003c/script>\\\"\\u003cU+0007>/* script */\"");
}
