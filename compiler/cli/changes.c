/* `--release` and `--resize`: the changes to what a state keeps. */
#include <errno.h>
#include <stdlib.h>

#include "compiler/cli/message.h"
#include "compiler/cli/placement.h"

/* Complains if there is none. */
static Booking *find_kept(const Arguments *arguments, const Schedule *schedule, const char *name)
{
    Booking *found = schedule_find(schedule, name);
    if (found)
        return found;
    Nearest nearest = {.word = name};
    EACH (booking, schedule->bookings)
        nearest_offer(&nearest, (*booking)->name);
    wrong_call(arguments->command, nearest.best, "%s keeps nothing called `%s`",
               flag_value(arguments, FLAG_STATE), name);
    return NULL;
}

Status release_named(const Arguments *arguments, Schedule *schedule)
{
    EACH (name, arguments->values[FLAG_RELEASE]) {
        Booking *released = find_kept(arguments, schedule, *name);
        uint32_t jobs = 0;
        if (!released)
            return STATUS_BAD_INPUT;
        must_have_memory(schedule_drop(schedule, released, &jobs) == JSLM_OK);
        if (jobs)
            show_line(arena_printf(arguments->arena, "jsl: %s: released, with the %u job%s within it", *name,
                                   jobs, jobs > 1 ? "s" : ""));
    }
    return STATUS_OK;
}

/* NULL unless the value is NAME=N. */
static const char *split_resize(Arena *arena, const char *value, uint64_t *count)
{
    const char *equals = strrchr(value, '=');
    if (!equals || equals == value || !equals[1] || equals[1 + strspn(equals + 1, "0123456789")])
        return NULL;
    errno = 0;
    *count = strtoull(equals + 1, NULL, 10);
    return errno ? NULL : arena_strndup(arena, value, (size_t)(equals - value));
}

Status check_changes(const Arguments *arguments)
{
    bool has_state = flag_given(arguments, FLAG_STATE);
    if (flag_given(arguments, FLAG_RELEASE) && !has_state)
        return wrong_call(arguments->command, NULL,
                          "`--release` drops a booking from the file of `--state`, and none was given");
    if (flag_given(arguments, FLAG_RESIZE) && !has_state)
        return wrong_call(arguments->command, NULL,
                          "`--resize` changes a job in the file of `--state`, and none was given");
    EACH (value, arguments->values[FLAG_RESIZE])
        if (!split_resize(arguments->arena, *value, &(uint64_t){0}))
            return wrong_call(arguments->command, NULL,
                              "`--resize` takes a job's name and a whole number, as in `render=8`, not `%s`",
                              *value);
    return STATUS_OK;
}

static const char *lack_of_room(Arena *arena, const Booking *job, jslm_verdict verdict)
{
    const char *place =
        job->within ? arena_printf(arena, "the reservation %s", job->within->name) : "the cluster";
    if (verdict == JSLM_UNDECIDED)
        return "the search ran out of steps; raise --budget";
    if (verdict == JSLM_NEVER)
        return arena_printf(arena, "even with no other job, %s has no room for it to grow that far", place);
    return arena_printf(arena, "%s has no room before it ends, as what it needs is in use or down", place);
}

Status resize_named(const Arguments *arguments, Schedule *schedule)
{
    Arena *arena = arguments->arena;
    EACH (value, arguments->values[FLAG_RESIZE]) {
        uint64_t count = 0;
        Booking *job = find_kept(arguments, schedule, split_resize(arena, *value, &count));
        if (!job)
            return STATUS_BAD_INPUT;
        jslm_verdict verdict;
        jslm_error error;
        jslm_status status = schedule_resize(schedule, &job, count, &verdict, &error);
        must_have_memory(status != JSLM_NO_MEMORY);
        if (status == JSLM_OK && verdict == JSLM_ALLOCATED)
            continue;
        show_line(arena_printf(arena, "jsl: `%s` cannot be resized to %ju: %s", job->name, (uintmax_t)count,
                               status == JSLM_OK ? lack_of_room(arena, job, verdict) : error.message));
        return STATUS_BAD_INPUT;
    }
    return STATUS_OK;
}
