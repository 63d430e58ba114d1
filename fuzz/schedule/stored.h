/* A schedule that is written as a state reads back the same. */
#ifndef JSL_FUZZ_SCHEDULE_STORED_H
#define JSL_FUZZ_SCHEDULE_STORED_H

#include "compiler/schedule/state.h"
#include "fuzz/require.h"

static jslm_status add_to_text(void *text, const char *bytes, size_t length)
{
    text_add_bytes(text, bytes, length);
    return JSLM_OK;
}

static const char *state_text(Schedule *schedule, Arena *arena)
{
    Text text = {0};
    REQUIRE(state_write(schedule, add_to_text, &text, NULL) == JSLM_OK);
    return text_finish(&text, arena);
}

/* Like the model, but at another time and with the bookings of the text. */
static Schedule *schedule_from(const char *text, const Schedule *model, int64_t now, Arena *arena)
{
    Schedule *schedule = schedule_in(arena, model->cluster);
    schedule->workspace = model->workspace;
    schedule->budget = model->budget;
    schedule->records_waits = true;
    schedule->now = now;
    REQUIRE(!state_load(arena, schedule, text, strlen(text), true));
    return schedule;
}

static void describe_booking(Text *text, const Booking *booking)
{
    text_printf(text, "%s %jd %jd %d %d in %s, hash %ju, waits for %s", booking->name,
                (intmax_t)booking->start, (intmax_t)booking->end, booking->is_reservation, booking->by_shape,
                booking->within ? booking->within->name : "", (uintmax_t)booking->plan.hash,
                wait_kind_name(booking->waits.kind));
    for (uint32_t i = 0; booking->waits.jobs && i < booking->waits.jobs->count; i++)
        text_printf(text, " %s", booking->waits.jobs->items[i].name);
    const char *words[] = {booking->title, booking->bank, booking->user};
    for (size_t i = 0; i < LENGTH_OF(words); i++)
        text_printf(text, "|%s", words[i] ? words[i] : "");
    EACH (user, booking->users)
        text_printf(text, "|user %s", *user);
    EACH (group, booking->groups)
        text_printf(text, "|group %s", *group);
    REQUIRE(jslm_allocation_encode(booking->allocation, text) == JSLM_OK);
}

static void require_same_bookings(const Schedule *written, const Schedule *read)
{
    Text before = {0}, after = {0};
    EACH (booking, written->bookings)
        if (booking_is_placed(*booking))
            describe_booking(&before, *booking);
    EACH (booking, read->bookings)
        describe_booking(&after, *booking);
    REQUIRE(before.length == after.length &&
            !memcmp(text_string(&before), text_string(&after), before.length));
    text_free(&before);
    text_free(&after);
}

#endif
