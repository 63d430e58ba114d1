/* What a job waits for, and which reservation and limit it comes under. */
#include "compiler/base/arithmetic.h"
#include "compiler/schedule/parts.h"

/* How a dependency turns out, and when. Every job is taken to run its full duration and succeed. */
typedef struct {
    DependencyKind kind;
    const Booking *other; /* the job that decides it; NULL if there is nothing to wait for */
    int64_t time;
    bool is_met;
    const AwaitedList
        *jobs; /* all that decide it at that time; NULL if it is just `other`, or not yet known */
} Wait;

static Wait wait_for_booking(DependencyKind kind, const Booking *other)
{
    bool is_placed = booking_is_placed(other);
    if (is_placed && dependency_verdict(kind, OUTCOME_RUNNING) == VERDICT_MET)
        return (Wait){kind, other, other->start, true, NULL};
    /* One that finds no room has no outcome. */
    bool has_outcome = is_placed || other->status == BOOKING_SKIPPED;
    Verdict verdict = dependency_verdict(kind, is_placed ? OUTCOME_SUCCEEDED : OUTCOME_SKIPPED);
    return (Wait){kind, other, other->end, has_outcome && verdict == VERDICT_MET && other->end != FOREVER,
                  NULL};
}

/* Both are met when the later is, and fail as soon as one does. */
static Wait both(Wait a, Wait b)
{
    if (a.is_met != b.is_met)
        return a.is_met ? b : a;
    return (a.is_met ? b.time > a.time : b.time < a.time) ? b : a;
}

static const Wait no_wait = {.time = INT64_MIN, .is_met = true};

typedef VECTOR(Wait) WaitList;

/* A job that does not run has no end of its own, and stands for those that decided its fate. */
static const AwaitedList *jobs_behind(Wait wait)
{
    return wait.jobs || booking_is_placed(wait.other) ? wait.jobs : wait.other->waits.jobs;
}

static void add_once(Arena *arena, Bookings *jobs, const Booking *job)
{
    if (!job || job->is_marked)
        return;
    ((Booking *)job)->is_marked = true;
    PUSH(arena, *jobs, job);
}

static bool decides(Wait part, Wait all)
{
    return part.time == all.time && part.is_met == all.is_met;
}

/* The list that all the deciding parts have, if there is one. */
static const AwaitedList *common_list(WaitList parts, Wait all)
{
    const AwaitedList *common = jobs_behind(all);
    EACH (part, parts)
        if (decides(*part, all) && jobs_behind(*part) != common)
            return NULL;
    return common;
}

static const AwaitedList *list_deciders(Schedule *schedule, WaitList parts, Wait all)
{
    const AwaitedList *list = common_list(parts, all), *added = NULL;
    if (list)
        return list;
    Arena arena = {0};
    Bookings jobs = {0};
    EACH (part, parts) {
        if (!decides(*part, all))
            continue;
        const AwaitedList *behind = jobs_behind(*part);
        if (!behind)
            add_once(&arena, &jobs, part->other);
        for (uint32_t i = 0; behind && behind != added && i < behind->count; i++)
            add_once(&arena, &jobs, behind->items[i].booking);
        added = behind ? behind : added;
    }
    EACH (job, jobs)
        ((Booking *)*job)->is_marked = false;
    list = schedule_list_awaited(schedule, jobs.items, jobs.count);
    must_have_memory(list);
    arena_free(&arena);
    return list;
}

static Wait all_of(Scheduler *scheduler, WaitList parts)
{
    Wait all = no_wait;
    EACH (part, parts)
        all = both(all, *part);
    if (all.other)
        all.jobs = list_deciders(scheduler->schedule, parts, all);
    return all;
}

static Wait wait_for_jobs(Scheduler *scheduler, const Dependency *dependency)
{
    Bookings placed = scheduler->placed;
    if (dependency->jobs.count == 1)
        return wait_for_booking(dependency->kind, placed.items[dependency->jobs.items[0]->position]);
    const char *key = dependency_key(scheduler->arena, dependency);
    const Wait *known = map_get(&scheduler->waits, key);
    if (known)
        return *known;
    Arena scratch = {0};
    WaitList parts = {0};
    EACH (job, dependency->jobs)
        PUSH(&scratch, parts, wait_for_booking(dependency->kind, placed.items[(*job)->position]));
    Wait wait = all_of(scheduler, parts);
    arena_free(&scratch);
    map_put(scheduler->arena, &scheduler->waits, key, arena_copy(scheduler->arena, &wait, sizeof wait));
    return wait;
}

/* A job that is not in the files may be in the state. */
static Wait wait_outside(Scheduler *scheduler, const Job *job, const Dependency *dependency)
{
    DependencyKind kind =
        dependency->kind == DEPENDENCY_OTHER ? unresolved_kind(dependency) : dependency->kind;
    const Booking *other = kind >= AFTER_OK ? map_get(&scheduler->jobs, dependency->value) : NULL;
    if (other)
        return wait_for_booking(kind, other);
    if (kind >= AFTER_OK)
        add_advice(report(scheduler->diagnostics, W_LOST_DEPENDENCY, dependency->span,
                          "`%s` is neither in the files nor in the state, so `%s` does not wait for it",
                          dependency->value, job->id),
                   "give its file too, or the state that keeps it");
    else if (kind == DEPENDENCY_OTHER)
        report(scheduler->diagnostics, W_LOST_DEPENDENCY, dependency->span,
               "a schedule cannot follow this dependency, so `%s` does not wait for it", job->id);
    return no_wait;
}

/* Sets the request's earliest start, and what decides it. Returns NULL, or why the job is skipped. */
static const char *follow_dependencies(Scheduler *scheduler, const Job *job, JobRequest *request,
                                       Bookings *dependencies)
{
    Arena *arena = scheduler->arena;
    WaitList parts = {0};
    EACH (dependency, job->dependencies) {
        Wait wait = dependency->jobs.count ? wait_for_jobs(scheduler, dependency)
                                           : wait_outside(scheduler, job, dependency);
        if (!wait.other)
            continue;
        PUSH(arena, *dependencies, wait.other);
        PUSH(arena, parts, wait);
    }
    Wait all = all_of(scheduler, parts);
    int64_t not_before = whole_seconds(job_begin_time(job));
    /* In a tie, no job's end could have made it start sooner. */
    bool is_put_off = all.is_met && not_before >= all.time;
    request->earliest = is_put_off ? not_before : all.time;
    request->waits = is_put_off ? (Waits){.kind = WAIT_NOT_BEFORE} : (Waits){WAIT_DEPENDENCY, all.jobs};
    if (all.is_met)
        return NULL;
    if (!booking_is_placed(all.other))
        return arena_printf(arena, "it waits for %s, which does not run", all.other->name);
    if (all.time == FOREVER)
        return arena_printf(arena, "it waits for %s, which has no end", all.other->name);
    return arena_printf(arena, "it waits for %s to %s, and every job is taken to succeed", all.other->name,
                        dependency_rules[all.kind].verb);
}

static void free_limiter(void *limiter)
{
    limiter_free(limiter);
}

static Limiter *limiter_of(Scheduler *scheduler, const Job *job)
{
    if (!job->limit.jobs)
        return NULL;
    Limiter *limiter =
        map_get_or_add(scheduler->arena, &scheduler->limiters, job->sweep->name, sizeof *limiter);
    if (!limiter->limit)
        arena_defer(scheduler->arena, free_limiter, limiter);
    limiter->limit = job->limit.jobs;
    return limiter;
}

static Booking *add(Scheduler *scheduler, const PlannedJob *planned, JobRequest *request,
                    const char *why_skipped)
{
    Schedule *schedule = scheduler->schedule;
    const char *within = planned->job ? planned->job->within.text : NULL;
    request->within = within ? schedule_find_reservation(schedule, within) : NULL;
    Refusal refusal = planned->refusal ? *planned->refusal
                                       : (Refusal){.status = why_skipped ? BOOKING_SKIPPED : BOOKING_NEVER,
                                                   .reason = why_skipped};
    if (!refusal.reason && within && !request->within)
        refusal.reason =
            arena_printf(scheduler->arena,
                         "there is no reservation %s; give its file, or the state that keeps it", within);
    Booking *booking = NULL;
    jslm_status status =
        refusal.reason ? schedule_add_refused(schedule, request, refusal.status, refusal.reason, &booking)
                       : schedule_add_job(schedule, request, &booking);
    must_have_memory(status == JSLM_OK);
    if (refusal.reason)
        booking->position = refusal.position;
    return booking;
}

void scheduler_add_job(Scheduler *scheduler, const PlannedJob *planned)
{
    const Job *job = planned->job;
    JobRequest request = {.request = request_of(scheduler, planned),
                          .groups = names_of(scheduler->options.groups),
                          .may_wait = scheduler->options.may_wait,
                          .packing = planned->packing ? *planned->packing : (Packing){0},
                          .earliest = INT64_MIN};
    if (!job || !scheduler->options.follows_jobs) {
        add(scheduler, planned, &request, NULL);
        return;
    }
    BookingSource source = {0};
    request.limiter = limiter_of(scheduler, job);
    Booking *booking = add(scheduler, planned, &request,
                           follow_dependencies(scheduler, job, &request, &source.dependencies));
    if (source.dependencies.count)
        booking->context = arena_copy(scheduler->arena, &source, sizeof source);
    map_put(scheduler->arena, &scheduler->jobs, booking->name, booking);
    while (scheduler->placed.count <= job->position)
        PUSH(scheduler->arena, scheduler->placed, NULL);
    scheduler->placed.items[job->position] = booking;
}

Scheduler *scheduler_start(Schedule *schedule, SchedulerOptions options, Diagnostics *diagnostics)
{
    Scheduler *scheduler = NEW(diagnostics->arena, Scheduler);
    *scheduler = (Scheduler){
        .schedule = schedule, .arena = diagnostics->arena, .options = options, .diagnostics = diagnostics};
    must_have_memory(schedule_start(schedule) != JSLM_NO_MEMORY);
    EACH (item, schedule->bookings) {
        Booking *booking = *item;
        if (booking->collides)
            add_advice(report(diagnostics, E_COLLISION, (Span){0},
                              "in the state file, `%s` collides with an earlier booking", booking->name),
                       "drop it with `--release %s`", booking->name);
        if (options.follows_jobs && !booking->is_reservation)
            map_put(scheduler->arena, &scheduler->jobs, booking->name, booking);
    }
    return scheduler;
}
