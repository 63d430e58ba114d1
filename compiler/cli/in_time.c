/* The flags about time, users and state, around one run of the scheduler. */
#include <grp.h>
#include <pwd.h>

#include "compiler/base/clock.h"
#include "compiler/base/timestamp.h"
#include "compiler/cli/message.h"
#include "compiler/cli/placement.h"
#include "compiler/cli/state_file.h"
#include "compiler/schedule/holders.h"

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

static bool is_reservation(const PlannedJob *planned)
{
    return planned->job && planned->job->kind == JOB_RESERVATION;
}

static void add_all(Placement *placement, Scheduler *scheduler, const Diagnostics *diagnostics)
{
    const Workload *workload = &placement->workload;
    /* One that may start later goes around those that may not. */
    for (int may_start_later = 0; may_start_later <= 1; may_start_later++)
        EACH (planned, workload->jobs)
            if (is_reservation(planned) && planned->job->window->may_start_later == may_start_later)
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

Status lay_out(Placement *placement, SchedulerOptions options, Schedule **laid_out)
{
    const Arguments *arguments = placement->arguments;
    const char *path = flag_value(arguments, FLAG_STATE);
    StateFile *state = NULL;
    Schedule *schedule = *laid_out = schedule_in(arguments->arena, placement->workload.choice.cluster);
    schedule->workspace = placement->workspace;
    schedule->budget = placement->budget;
    schedule->records_waits = options.follows_jobs || path;
    double started = clock_seconds();
    Status status = read_now(arguments, &schedule->now);
    if (status == STATUS_OK && path)
        status = state_file_lock(&state, arguments->arena, path);
    if (status == STATUS_OK)
        status = read_now(arguments, &schedule->now); /* again, as the lock may have taken a while */
    if (status == STATUS_OK && path)
        status = state_file_load(state, schedule, flag_given(arguments, FLAG_ACCOUNTING));
    if (status != STATUS_OK || (status = release_named(arguments, schedule)) != STATUS_OK)
        return status;

    Diagnostics diagnostics = {.arena = arguments->arena};
    options.user = flag_value(arguments, FLAG_USER);
    options.groups = groups_of(arguments->arena, options.user);
    Scheduler *scheduler = scheduler_start(schedule, options, &diagnostics);
    if (!diagnostics.errors) {
        scheduler_add_holders(scheduler, &placement->workload.choice.holders);
        scheduler_add_plan(scheduler, &placement->workload.choice.plan);
    }
    placement->set_up = clock_seconds() - started;
    if (!diagnostics.errors && (status = resize_named(arguments, schedule)) != STATUS_OK)
        return status;
    if (!diagnostics.errors)
        add_all(placement, scheduler, &diagnostics);
    apply_deny_warnings(arguments, &diagnostics);
    if (show_diagnostics(&diagnostics) != STATUS_OK)
        return STATUS_BAD_INPUT;
    EACH (booking, schedule->bookings)
        if ((*booking)->reason &&
            ((*booking)->is_live ? (*booking)->is_reservation : !!(*booking)->allocation))
            show_line(arena_printf(arguments->arena, "jsl: %s: %s", (*booking)->name, (*booking)->reason));
    return state ? state_file_save(state, schedule) : STATUS_OK;
}
