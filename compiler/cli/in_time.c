/* The flags about time, users and state, around one run of the scheduler. */
#include <grp.h>
#include <pwd.h>
#include <stdio.h>

#include "compiler/base/clock.h"
#include "compiler/base/timestamp.h"
#include "compiler/cli/message.h"
#include "compiler/cli/placement.h"
#include "compiler/cli/state_file.h"
#include "compiler/emit/render.h"

static Status read_now(const Arguments *arguments, int64_t *now)
{
    const char *text = flag_value(arguments, FLAG_NOW);
    double seconds = (double)time(NULL);
    const char *fault = text ? timestamp_parse(text, &seconds) : NULL;
    *now = (int64_t)seconds;
    return fault ? wrong_call(arguments->command, NULL, "`--now %s` is no time: %s", text, fault) : STATUS_OK;
}

/* By this machine's user database; none for a user that it does not know. */
static Strings groups_of(Arena *arena, const char *user)
{
    Strings names = {0};
    const struct passwd *account = user ? getpwnam(user) : NULL;
    if (!account)
        return names;
    int count = 0;
    gid_t primary = account->pw_gid;
    getgrouplist(user, primary, &(gid_t){0}, &count);
    gid_t *ids = arena_alloc(arena, (size_t)count * sizeof *ids);
    if (getgrouplist(user, primary, ids, &count) < 0)
        return names;
    for (int i = 0; i < count; i++) {
        const struct group *group = getgrgid(ids[i]);
        if (group)
            PUSH(arena, names, arena_strdup(arena, group->gr_name));
    }
    return names;
}

static void remark(const char *name, const char *what)
{
    Text text = {0};
    text_add(&text, "jsl: ");
    text_add_visible(&text, name);
    text_add(&text, ": ");
    text_add_visible(&text, what);
    fprintf(stderr, "%s\n", text.data);
    text_free(&text);
}

static Status release_named(const Arguments *arguments, Schedule *schedule)
{
    EACH (name, arguments->values[FLAG_RELEASE]) {
        size_t dropped = schedule_release(schedule, *name);
        if (dropped > 1)
            remark(*name, arena_printf(arguments->arena, "released, with the %zu job%s within it",
                                       dropped - 1, dropped > 2 ? "s" : ""));
        if (dropped)
            continue;
        Nearest nearest = {.word = *name};
        EACH (booking, schedule->bookings)
            nearest_offer(&nearest, (*booking)->name);
        wrong_call(arguments->command, nearest.best, "%s keeps nothing called `%s`",
                   flag_value(arguments, FLAG_STATE), *name);
        return STATUS_BAD_INPUT;
    }
    return STATUS_OK;
}

static bool is_reservation(const PlannedJob *planned)
{
    return planned->job && planned->job->kind == JOB_RESERVATION;
}

static void add_all(Placement *placement, Scheduler *scheduler, const Diagnostics *diagnostics)
{
    const Workload *workload = &placement->workload;
    EACH (planned, workload->jobs)
        if (is_reservation(planned))
            scheduler_add_reservation(scheduler, planned);
    for (uint64_t round = 0; round < placement->repeat && !diagnostics->errors && workload->jobs.count;
         round++) {
        EACH (planned, workload->jobs) {
            if (is_reservation(planned))
                continue;
            scheduler_add_job(scheduler, planned);
            placement->jobs++;
        }
    }
}

Status lay_out(Placement *placement, SchedulerOptions options, Schedule *schedule)
{
    const Arguments *arguments = placement->arguments;
    const char *path = flag_value(arguments, FLAG_STATE);
    StateFile *state = NULL;
    *schedule = (Schedule){.arena = arguments->arena, .cluster = placement->workload.choice.cluster};
    double started = clock_seconds();
    Status status = read_now(arguments, &schedule->now);
    if (status == STATUS_OK && path)
        status = state_file_open(&state, path, schedule);
    if (status == STATUS_OK)
        status = read_now(arguments, &schedule->now); /* again, as the lock may have taken a while */
    if (status != STATUS_OK || (status = release_named(arguments, schedule)) != STATUS_OK)
        return status;

    Diagnostics diagnostics = {.arena = arguments->arena};
    options.workspace = placement->workspace;
    options.budget = placement->budget;
    options.user = flag_value(arguments, FLAG_USER);
    options.groups = groups_of(arguments->arena, options.user);
    Scheduler *scheduler = scheduler_start(schedule, options, &diagnostics);
    placement->set_up = clock_seconds() - started;
    if (!diagnostics.errors)
        add_all(placement, scheduler, &diagnostics);
    if (show_diagnostics(&diagnostics) != STATUS_OK)
        return STATUS_BAD_INPUT;
    EACH (booking, schedule->bookings)
        if ((*booking)->allocation && (*booking)->reason)
            remark((*booking)->name, (*booking)->reason);
    return state ? state_file_save(state, schedule) : STATUS_OK;
}
