#include "compiler/schedule/view/survey.h"

#include <stdio.h>

static void find_awaited(Survey *survey, Entry *waiting)
{
    const Booking *booking = waiting->booking;
    EACH (awaited, *booking->waits.jobs) {
        const Entry *entry = survey_find(survey, awaited->booking);
        if (!entry)
            continue;
        PUSH(&survey->arena, waiting->awaited, entry);
        waiting->awaited_starts +=
            entry->booking->start == booking->start && entry->booking->end > booking->start;
    }
}

static void link_waits(Survey *survey)
{
    Arena *arena = &survey->arena;
    Map by_list = {0};
    EACH (item, survey->entries) {
        Entry *entry = (Entry *)*item;
        const Booking *booking = entry->booking;
        if (booking->status != BOOKING_RESERVED)
            continue;
        entry->waits_for = booking->waits.kind;
        const Entry *opening =
            entry->waits_for == WAIT_RESERVATION ? survey_find(survey, booking->within) : NULL;
        if (opening)
            PUSH(arena, entry->awaited, opening);
        if (!booking->waits.jobs)
            continue;
        const char *key =
            arena_printf(arena, "%p %jd", (const void *)booking->waits.jobs, (intmax_t)booking->start);
        const Entry *alike = map_get(&by_list, key);
        if (alike) {
            entry->awaited = alike->awaited;
            entry->awaited_starts = alike->awaited_starts;
        } else {
            find_awaited(survey, entry);
            map_put(arena, &by_list, key, entry);
        }
    }
}

Survey survey_of(const Schedule *schedule, SurveyScope scope)
{
    Survey survey = {.schedule = schedule};
    Arena *arena = &survey.arena;
    survey.index = host_index_of(arena, schedule->cluster);
    EACH (item, schedule->bookings) {
        const Booking *booking = *item;
        if (booking->is_live && !booking->is_reservation && !booking->is_unknown)
            ++*(booking->status == BOOKING_ALLOCATED ? &survey.live_jobs : &survey.waiting_jobs);
        survey.lists_live |= booking->is_listed;
        survey.live_reservations += booking->is_live && booking->is_reservation;
        survey.has_unknown_jobs |= booking->is_unknown;
        if (scope == SURVEY_CURRENT ? booking->is_hidden || (booking->kept && booking->end <= schedule->now)
                                    : is_bystander(booking))
            continue;
        Entry *entry = NEW(arena, Entry);
        *entry = (Entry){booking, footprint_of(arena, &survey.index, booking->allocation),
                         .number = survey.entries.count};
        PUSH(arena, survey.entries, entry);
        map_put(arena, &survey.by_address, arena_printf(arena, "%p", (const void *)booking), entry);
    }
    if (scope == SURVEY_CURRENT)
        link_waits(&survey);
    return survey;
}

const Entry *survey_find(const Survey *survey, const Booking *booking)
{
    char key[24];
    (void)snprintf(key, sizeof key, "%p", (const void *)booking);
    return map_get(&survey->by_address, key);
}

const char *survey_live_summary(Survey *survey)
{
    uint32_t jobs = survey->live_jobs, reservations = survey->live_reservations;
    uint32_t waiting = survey->waiting_jobs;
    if (!jobs && !waiting && !reservations && !survey->has_unknown_jobs)
        return NULL;
    Text text = {0};
    text_printf(&text, "The cluster has %u running job%s", jobs, jobs == 1 ? "" : "s");
    if (waiting)
        text_printf(&text, "%s %u waiting job%s", reservations ? "," : " and", waiting,
                    waiting == 1 ? "" : "s");
    if (survey->has_unknown_jobs)
        text_add(&text, " that you may see, others that you may not,");
    if (reservations || survey->has_unknown_jobs)
        text_printf(&text, " and %u reservation%s", reservations, reservations == 1 ? "" : "s");
    text_add(&text, survey->lists_live ? "." : "; only what your jobs wait for or run in is shown.");
    return text_finish(&text, &survey->arena);
}
