/* Groups the jobs into calls of sbatch, and writes the plan that slurm_submit.sh follows. */
#include <math.h>
#include <stdlib.h>

#include "compiler/base/json.h"
#include "compiler/emit/slurm.h"

#define LONGEST_ARRAY 1000 /* within Slurm's default MaxArraySize */

extern const char slurm_submit[];

/* Where a job went. */
typedef struct {
    const SlurmSubmission *submission;
    uint32_t position; /* in that */
} Berth;

typedef struct {
    Jobs jobs;        /* of a sweep, in the order of the shipment */
    uint32_t written; /* how many of them */
} Family;

typedef struct {
    const Emitter *emitter;
    Bundle *bundle;
    Text plan;
    Map berths, families; /* by the job's id, and the sweep's name */
    uint32_t submission_count;
} Planner;

/* The dependencies of one submission, each once. */
typedef struct {
    Planner *planner;
    Arena *arena;
    Map lines, inherited;
} Waits;

bool slurm_knows_scheme(const char *scheme)
{
    return same_text(scheme, "afterok") || same_text(scheme, "afterany") || same_text(scheme, "afternotok") ||
           same_text(scheme, "after");
}

bool slurm_is_job_id(const char *text)
{
    return *text >= '1' && *text <= '9' && !text[strspn(text, "0123456789_")];
}

int64_t slurm_begin_time(const Job *job)
{
    double latest = 0;
    EACH (dependency, job->dependencies)
        if (same_text(dependency->scheme, "begin-time"))
            latest = fmax(latest, strtod(dependency->value, NULL));
    return (int64_t)ceil(fmin(latest, 1e15));
}

static void add_line(Waits *waits, const char *line)
{
    map_put(waits->arena, &waits->lines, line, line);
}

static void wait_for(Waits *waits, const char *scheme, const Job *job, bool whole_array)
{
    const Berth *berth = map_get(&waits->planner->berths, job->id);
    const SlurmSubmission *submission = berth->submission;
    const char *line = arena_printf(waits->arena, "after %s %u", scheme, submission->number);
    if (submission->indices.count && !whole_array)
        line = arena_printf(waits->arena, "%s %lld", line,
                            (long long)submission->indices.items[berth->position]);
    add_line(waits, line);
}

/* Whether the dependencies from this one on name every job of an array in turn, as `after SWEEP` does. */
static uint32_t length_of_whole_array(const Waits *waits, const Job *job, const Dependency *first)
{
    const Berth *berth = map_get(&waits->planner->berths, first->job->id);
    const Jobs *members = &berth->submission->jobs;
    /* For an array, Slurm's other schemes mean "any of its jobs". */
    if ((!same_text(first->scheme, "afterok") && !same_text(first->scheme, "afterany")) ||
        job->dependencies.items + job->dependencies.count - first < (ptrdiff_t)members->count)
        return 0;
    for (uint32_t i = 0; i < members->count; i++)
        if (first[i].job != members->items[i] || !same_text(first[i].scheme, first->scheme))
            return 0;
    return members->count;
}

/*
 * Slurm skips a job by cancelling it, which it then counts as started and failed. So a job that waits for
 * either also takes on the conditions under which the other runs at all.
 */
static void add_conditions(Waits *waits, const Job *job, Jobs *others)
{
    for (uint32_t i = 0; i < job->dependencies.count; i++) {
        const Dependency *dependency = &job->dependencies.items[i];
        const char *scheme = dependency->scheme;
        if (!slurm_knows_scheme(scheme))
            continue;
        if (!dependency->job) {
            if (slurm_is_job_id(dependency->value))
                add_line(waits, arena_printf(waits->arena, "after_id %s %s", scheme, dependency->value));
            continue;
        }
        uint32_t length = length_of_whole_array(waits, job, dependency);
        wait_for(waits, scheme, dependency->job, length > 0);
        i += length ? length - 1 : 0;
        if ((same_text(scheme, "afternotok") || same_text(scheme, "after")) &&
            !map_get(&waits->inherited, dependency->job->id)) {
            map_put(waits->arena, &waits->inherited, dependency->job->id, job);
            PUSH(waits->arena, *others, dependency->job);
        }
    }
}

static bool wait_alike(const Job *a, const Job *b)
{
    if (a->dependencies.count != b->dependencies.count)
        return false;
    for (uint32_t i = 0; i < a->dependencies.count; i++) {
        const Dependency *one = &a->dependencies.items[i], *other = &b->dependencies.items[i];
        if (one->job != other->job || !same_text(one->scheme, other->scheme) ||
            !same_text(one->value, other->value))
            return false;
    }
    return true;
}

/*
 * Outside one array, `limit N` makes N queues, in which each job waits for the one before it to end. One that
 * may be skipped ends early, so the one before that is waited for too. Arrays take turns as wholes.
 */
static void keep_to_limit(Waits *waits, const SlurmSubmission *submission, const Family *family)
{
    const Job *job = submission->jobs.items[0];
    int64_t stride = submission->indices.count ? 1 : job->limit.jobs;
    for (int64_t at = family->written - stride; at >= 0; at -= stride) {
        const Job *earlier = family->jobs.items[at];
        wait_for(waits, "afterany", earlier, true);
        if (!earlier->dependencies.count || wait_alike(earlier, job))
            break;
    }
}

static void add_waits(Planner *planner, Arena *arena, const SlurmSubmission *submission, const Family *family)
{
    const Job *job = submission->jobs.items[0];
    Waits waits = {.planner = planner, .arena = arena};
    Jobs sources = {0};
    add_conditions(&waits, job, &sources);
    for (uint32_t i = 0; i < sources.count; i++)
        add_conditions(&waits, sources.items[i], &sources);
    if (family && job->limit.jobs)
        keep_to_limit(&waits, submission, family);
    EACH (line, waits.lines.entries)
        text_printf(&planner->plan, "%s\n", line->key);
    if (slurm_begin_time(job))
        text_printf(&planner->plan, "not_before %lld\n", (long long)slurm_begin_time(job));
}

static SlurmConstraint constraint_of(const Emitter *emitter, const Job *job)
{
    SlurmShape shape = slurm_shape(emitter, job);
    return slurm_constraint(emitter, job, &shape);
}

/* What cannot stand in a directive. */
static void add_arguments(const Emitter *emitter, const SlurmSubmission *submission, Text *plan)
{
    SlurmConstraint constraint = constraint_of(emitter, submission->jobs.items[0]);
    if (constraint.only_hosts && !constraint.takes_all_hosts) {
        text_add(plan, "only_hosts");
        slurm_add_word(plan, constraint.only_hosts);
        slurm_add_word(plan, constraint.excluded_hosts ? constraint.excluded_hosts : "");
        text_add_char(plan, '\n');
    }
    if (!slurm_is_plain(slurm_name(submission))) {
        text_add(plan, "named");
        slurm_add_word(plan, slurm_name(submission));
        text_add_char(plan, '\n');
    }
}

static void add_members(Planner *planner, const SlurmSubmission *submission)
{
    Arena *arena = planner->emitter->scratch;
    for (uint32_t i = 0; i < submission->jobs.count; i++) {
        const char *id = submission->jobs.items[i]->id;
        map_put(arena, &planner->berths, id, arena_copy(arena, &(Berth){submission, i}, sizeof(Berth)));
        Text quoted = {0};
        text_add_json_string(&quoted, id);
        text_add(&planner->plan, "job");
        slurm_add_word(&planner->plan, text_string(&quoted));
        if (submission->indices.count)
            text_printf(&planner->plan, " %lld", (long long)submission->indices.items[i]);
        text_add_char(&planner->plan, '\n');
        text_free(&quoted);
    }
}

/* `sim.7` is index 7, as scripts that read SLURM_ARRAY_TASK_ID expect, if all the names allow it. */
static Integers indices_of(Arena *arena, const Jobs *jobs)
{
    Integers named = {0}, counted = {0};
    EACH (job, *jobs) {
        const char *dot = strrchr((*job)->id, '.');
        int64_t index = dot ? strtoll(dot + 1, NULL, 10) : -1;
        if (index <= LONGEST_ARRAY && index > (named.count ? named.items[named.count - 1] : -1))
            PUSH(arena, named, index);
        PUSH(arena, counted, counted.count);
    }
    return named.count == jobs->count ? named : counted;
}

static void add_submission(Planner *planner, Jobs jobs, bool is_array, Family *family)
{
    Arena scratch = {0}, *lasting = planner->emitter->scratch;
    Emitter emitter = *planner->emitter;
    emitter.scratch = &scratch;
    SlurmSubmission *submission = NEW(lasting, SlurmSubmission);
    *submission = (SlurmSubmission){.jobs = jobs, .number = planner->submission_count++};
    if (is_array)
        submission->indices = indices_of(lasting, &jobs);

    const char *title = is_array ? jobs.items[0]->sweep->name : jobs.items[0]->id;
    const char *file = arena_printf(&scratch, "%u-%.64s.sbatch", submission->number,
                                    slurm_is_plain(title) && !strchr(title, '/') ? title : "job");
    Text script = {0};
    slurm_add_script(&emitter, submission, &script);
    bundle_add(planner->bundle, file, BUNDLE_DOCUMENT, &script);

    text_add_char(&planner->plan, '\n');
    add_waits(planner, &scratch, submission, family);
    add_arguments(&emitter, submission, &planner->plan);
    text_printf(&planner->plan, "submission %s\n", file);
    add_members(planner, submission);
    if (family)
        family->written += jobs.count;
    arena_free(&scratch);
}

static bool is_one_array(const Emitter *emitter, const Jobs *jobs)
{
    const Job *first = jobs->items[0];
    const char *directives = slurm_directives(emitter, first);
    const char *hosts = constraint_of(emitter, first).only_hosts;
    bool alike = jobs->count > 1 && slurm_shape(emitter, first).parts.count == 1;
    for (uint32_t i = 1; alike && i < jobs->count; i++) {
        Arena scratch = {0};
        const Emitter brief = {emitter->name, emitter->options, NULL, &scratch};
        const Job *job = jobs->items[i];
        alike = wait_alike(first, job) && same_text(directives, slurm_directives(&brief, job)) &&
                (!job->requirements.count || same_text(hosts, constraint_of(&brief, job).only_hosts));
        arena_free(&scratch);
    }
    return alike;
}

static void add_arrays(Planner *planner, Family *family)
{
    while (family->written < family->jobs.count) {
        uint32_t left = family->jobs.count - family->written,
                 count = left < LONGEST_ARRAY ? left : LONGEST_ARRAY;
        add_submission(planner, (Jobs){family->jobs.items + family->written, count, count}, true, family);
    }
}

static void gather_families(Planner *planner, const Jobs *jobs)
{
    Arena *arena = planner->emitter->scratch;
    EACH (job, *jobs) {
        if (!(*job)->sweep)
            continue;
        Family *family = map_get(&planner->families, (*job)->sweep->name);
        if (!family) {
            family = NEW(arena, Family);
            map_put(arena, &planner->families, (*job)->sweep->name, family);
        }
        PUSH(arena, family->jobs, *job);
    }
}

static void add_reservation(Planner *planner, const Job *reservation)
{
    Text settings = {0}, command = {0};
    slurm_add_reservation(planner->emitter, reservation, &settings);
    text_printf(&planner->plan, "reservation %s%s\n", reservation->id, text_string(&settings));
    text_printf(&command, "TZ=UTC scontrol create reservation ReservationName=%s%s\n", reservation->id,
                text_string(&settings));
    const char *file =
        arena_printf(planner->emitter->scratch, "reservation-%u", planner->bundle->files.count);
    bundle_add(planner->bundle, file, BUNDLE_DOCUMENT, &command);
    text_free(&settings);
}

void slurm_bundle(const Emitter *emitter, const Shipment *shipment, Bundle *bundle)
{
    Planner planner = {.emitter = emitter, .bundle = bundle};
    text_add(&planner.plan, "# What ./submit does, in order. Submissions are numbered from 0.\n");
    EACH (reservation, shipment->reservations)
        add_reservation(&planner, *reservation);
    gather_families(&planner, &shipment->jobs);
    EACH (job, shipment->jobs) {
        Family *family = (*job)->sweep ? map_get(&planner.families, (*job)->sweep->name) : NULL;
        if (family && !family->written && is_one_array(emitter, &family->jobs))
            add_arrays(&planner, family);
        else if (!map_get(&planner.berths, (*job)->id))
            add_submission(&planner, (Jobs){job, 1, 1}, false, family);
    }
    bundle_add(bundle, "plan", BUNDLE_DATA, &planner.plan);
    Text driver = {0};
    text_add(&driver, slurm_submit);
    bundle_add(bundle, BUNDLE_DRIVER, BUNDLE_PROGRAM, &driver);
}
