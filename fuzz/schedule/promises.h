/* What `jsl schedule` promises of a program, and of the same program again, later, on the state of the first.
 */
#ifndef JSL_FUZZ_SCHEDULE_PROMISES_H
#define JSL_FUZZ_SCHEDULE_PROMISES_H

#include "compiler/schedule/view/views.h"
#include "fuzz/reach.h"
#include "fuzz/schedule/stored.h"
#include "fuzz/schedule/waits.h"

typedef enum { VIEW_TABLE, VIEW_PAGE, VIEW_ACCOUNTING, VIEW_ACCOUNTING_JSON, VIEW_COUNT } View;

static const char *const view_names[] = {"table", "page", "accounting", "accounting-json"};

typedef struct {
    int64_t now, delay; /* the second run is that much later */
    jslm_policy_kind policy;
    unsigned views; /* a bit for each */
    size_t columns;
    uint32_t released; /* the booking to drop before the second run, from 1, if there is such a one */
} ScheduleTerms;

static void require_sound_view(const Schedule *schedule, View view, size_t columns)
{
    Text text = {0};
    if (view == VIEW_TABLE)
        schedule_show_table(schedule, columns, columns % 2, &text);
    else if (view == VIEW_PAGE)
        schedule_show_html(schedule, &text);
    else
        schedule_show_accounting(schedule, view == VIEW_ACCOUNTING_JSON, &text);
    const char *shown = text_string(&text);
    REQUIRE(strlen(shown) == text.length && utf8_valid_prefix(shown, text.length) == text.length);
    for (const char *line = shown, *end; view == VIEW_ACCOUNTING_JSON && (end = strchr(line, '\n'));
         line = end + 1)
        require_json(&(Text){.data = (char *)line, .length = (size_t)(end - line)});
    EACH (booking, schedule->bookings)
        if (view <= VIEW_PAGE ? !(*booking)->kept
                              : booking_is_placed(*booking) && !(*booking)->is_reservation)
            REQUIRE(strstr(shown, (*booking)->name));
    text_free(&text);
    reach("view", view_names[view]);
}

static void require_sound_layout(Layout *layout)
{
    place_orders(layout);
    require_nothing_given_twice(layout->schedule, layout->arena);
    EACH (order, layout->orders) {
        const Booking *booking = order->booking;
        if (!booking)
            continue;
        require_terms_kept(layout, order);
        reach("status", booking_status_name(booking->status));
        /* A reservation that was kept says what it waited for then. */
        if (!booking_is_placed(booking) || (booking->is_reservation && layout->is_repeat))
            continue;
        require_true_wait(layout, order);
        reach("wait", wait_kind_name(booking->waits.kind));
        reach("booking", booking->is_reservation     ? "reservation"
                         : booking->within           ? "within"
                         : order->queue != JSLM_NONE ? "queued"
                                                     : "plain");
    }
}

static void expect_schedules(void)
{
    static const char *const bookings[] = {"reservation", "within", "queued", "plain"};
    for (size_t i = 0; i < LENGTH_OF(bookings); i++)
        expect_reach("booking", bookings[i]);
    for (BookingStatus status = 0; status <= BOOKING_SKIPPED; status++)
        if (status != BOOKING_UNDECIDED)
            expect_reach("status", booking_status_name(status));
    for (WaitKind kind = 0; kind < WAIT_KIND_COUNT; kind++)
        expect_reach("wait", wait_kind_name(kind));
    for (View view = 0; view < VIEW_COUNT; view++)
        expect_reach("view", view_names[view]);
}

static void require_sound_schedules(const jslm_cluster *cluster, const Program *program, ScheduleTerms terms)
{
    Arena arena = {0};
    Schedule *first = schedule_in(&arena, cluster);
    jslm_workspace *workspace = first->workspace = jslm_workspace_new(cluster);
    first->budget = 5000;
    first->now = terms.now;
    first->records_waits = true;
    REQUIRE(jslm_workspace_set_policy(workspace, &(jslm_policy){.api = JSLM_API, .kind = terms.policy},
                                      NULL) == JSLM_OK);
    Layout layout = {.arena = &arena, .schedule = first};
    take_orders(&layout, program);
    require_sound_layout(&layout);

    const char *stored = state_text(first, &arena);
    Schedule *second = layout.schedule = schedule_from(stored, first, terms.now + terms.delay, &arena);
    require_same_bookings(first, second);
    REQUIRE(same_text(stored, state_text(second, &arena)));
    if (terms.released && terms.released <= second->bookings.count)
        REQUIRE(schedule_drop(second, second->bookings.items[terms.released - 1], &(uint32_t){0}) == JSLM_OK);
    layout.is_repeat = true;
    require_sound_layout(&layout);
    require_same_bookings(second, schedule_from(state_text(second, &arena), second, second->now, &arena));

    schedule_link_waits(second);
    schedule_hide_bystanders(second);
    for (View view = 0; view < VIEW_COUNT; view++)
        if (terms.views >> view & 1)
            require_sound_view(second, view, terms.columns);
    arena_free(&arena);
    jslm_workspace_free(workspace);
}

#endif
