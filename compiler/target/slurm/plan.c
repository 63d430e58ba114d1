/* Writes the scripts of a program, and the plan that the driver follows to submit them. */
#include <math.h>

#include "compiler/base/json.h"
#include "compiler/target/slurm/options.h"
#include "compiler/target/slurm/tracker/tracker.h"

extern const char slurm_controller[], slurm_submit[], slurm_checks[], slurm_wait[], slurm_arrays[],
    slurm_nodes[], slurm_author[];

/* Where a job went. */
typedef struct {
    const SlurmScript *script;
    uint32_t number;
} Placed;

typedef struct {
    const Emitter *emitter;
    Bundle *bundle;
    Text plan;
    Map placed, sweeps; /* by the job's id; and of a sweep's first job, by its name */
    Map sweep_waits;    /* by dependency_key: the line of the plan that stands for each */
} Planner;

/* The dependencies of one script, each once. */
typedef struct {
    Planner *planner;
    Arena *arena;
    Map lines, inherited;
    VECTOR(const Job *) sources; /* the jobs whose dependencies it takes on */
    Map partners;                /* of the first source, by id: they are listed with the job */
} Waits;

bool slurm_is_job_id(const char *text)
{
    return *text >= '1' && *text <= '9' && !text[strspn(text, "0123456789_")];
}

int64_t slurm_begin_time(const Job *job)
{
    return (int64_t)ceil(job_begin_time(job));
}

static void add_line(Waits *waits, const char *line)
{
    map_put(waits->arena, &waits->lines, line, line);
}

/* An array counts as failed once a job of it has run out of time, even if a later attempt succeeds. */
static bool may_seem_failed(const Dependency *dependency)
{
    EACH (job, dependency->jobs)
        if ((*job)->retry.times && dependency->kind == AFTER_OK)
            return true;
    return false;
}

/*
 * Slurm skips a job by cancelling it, which it then counts as started and failed. So a job that waits for
 * either also takes on the conditions under which the other runs at all. For an array, these two kinds mean
 * "any of its jobs", so each job is named.
 */
static void wait_for_jobs(Waits *waits, const Dependency *dependency)
{
    bool is_exact = dependency->kind == AFTER_OK || dependency->kind == AFTER_ANY;
    bool takes_scripts = is_exact && dependency->jobs.count > 1 && !may_seem_failed(dependency);
    EACH (job, dependency->jobs) {
        const Placed *placed = map_get(&waits->planner->placed, (*job)->id);
        if (!takes_scripts || placed->number == placed->script->members.items->number)
            add_line(waits, arena_printf(waits->arena, "%s %s %u", takes_scripts ? "after_script" : "after",
                                         dependency_scheme(dependency), placed->number));
        if (is_exact || map_get(&waits->inherited, (*job)->id))
            continue;
        map_put(waits->arena, &waits->inherited, (*job)->id, *job);
        PUSH(waits->arena, waits->sources, *job);
    }
}

static const char *line_for_sweep(Planner *planner, Arena *arena, const Dependency *dependency);

/* No statement of the job gives such a wait. */
static bool is_from_resume(const Job *job, const Dependency *dependency)
{
    return memcmp(&dependency->span, &job->span, sizeof(Span)) == 0;
}

static void add_conditions(Waits *waits)
{
    for (uint32_t i = 0; i < waits->sources.count; i++) {
        const Job *job = waits->sources.items[i];
        EACH (dependency, job->dependencies) {
            if (i == 0 && dependency->kind == AFTER_OK && map_get(&waits->partners, dependency->value))
                continue;
            if (dependency->jobs.count > 1)
                add_line(waits, line_for_sweep(waits->planner, waits->arena, dependency));
            else if (dependency->jobs.count)
                wait_for_jobs(waits, dependency);
            else if (dependency->kind >= AFTER_OK && slurm_is_job_id(dependency->value))
                add_line(waits, arena_printf(waits->arena, "%s %s %s",
                                             is_from_resume(job, dependency) ? "after_seen" : "after_id",
                                             dependency_scheme(dependency), dependency->value));
        }
    }
}

/* The wait for a sweep is written once, as a function of the plan. */
static const char *line_for_sweep(Planner *planner, Arena *arena, const Dependency *dependency)
{
    Arena *lasting = planner->emitter->scratch;
    const char *line = map_get(&planner->sweep_waits, dependency_key(arena, dependency));
    if (line)
        return line;
    Waits waits = {.planner = planner, .arena = arena};
    wait_for_jobs(&waits, dependency);
    add_conditions(&waits);
    uint32_t number = planner->sweep_waits.entries.count;
    text_printf(&planner->plan, "sweep_%u() {\n", number);
    EACH (entry, waits.lines.entries)
        text_printf(&planner->plan, "    %s\n", entry->key);
    text_add(&planner->plan, "}\n");
    line = arena_printf(lasting, "after_all sweep_%u", number);
    map_put(lasting, &planner->sweep_waits, dependency_key(lasting, dependency), line);
    return line;
}

static void add_waits(Planner *planner, Arena *arena, const SlurmScript *script)
{
    const SlurmMember *first = script->members.items;
    const Job *job = first->job;
    Waits waits = {.planner = planner, .arena = arena};
    PUSH(arena, waits.sources, job);
    EACH (partner, first->partners)
        map_put(arena, &waits.partners, (*partner)->id, *partner);
    add_conditions(&waits);
    const char *clusters = slurm_clusters(arena, job);
    if (clusters)
        text_printf(&planner->plan, "on_clusters '%s'\n", clusters);
    EACH (line, waits.lines.entries)
        text_printf(&planner->plan, "%s\n", line->key);
    if (job->sweep && job->limit.jobs && job->limit.jobs < job->sweep->jobs.count)
        text_printf(&planner->plan, "limit %u %lld %lld\n",
                    ((const Placed *)map_get(&planner->sweeps, job->sweep->name))->number,
                    (long long)job->limit.jobs, (long long)script->wait_class);
    if (slurm_begin_time(job))
        text_printf(&planner->plan, "not_before %lld\n", (long long)slurm_begin_time(job));
}

/* Whether the steps need a core for each CPU depends on the site's nodes, and so is left to the driver. */
static void add_step_size(const Emitter *emitter, const SlurmScript *script, const SlurmShape *shape,
                          Text *plan)
{
    const Job *job = shape->job;
    if (!job->jobs.count || shape->parts.items->exclusive || slurm_own_option(job, "--threads-per-core") ||
        slurm_own_option(job, "--ntasks-per-core") || slurm_own_option(job, "--hint"))
        return;
    int64_t cpus = 0;
    EACH (member, script->members) {
        const Jobs *held = &member->job->jobs;
        if (held->count > 1 || (held->count && held->items[0]->jobs.count))
            cpus = slurm_cpus_of_steps(emitter, member->job, cpus);
    }
    if (cpus)
        text_printf(plan, "steps_of %lld\n", (long long)cpus);
}

/* What cannot stand in a directive. */
static void add_arguments(const Emitter *emitter, const SlurmScript *script, Text *plan)
{
    SlurmShape shape = slurm_shape(emitter, script->members.items->job);
    SlurmConstraint constraint = slurm_constraint(emitter, script->members.items->job, &shape);
    if (constraint.only_hosts && !constraint.takes_all_hosts) {
        text_add(plan, "only_hosts");
        slurm_add_word(plan, constraint.only_hosts);
        slurm_add_word(plan, constraint.excluded_hosts ? constraint.excluded_hosts : "");
        text_add_char(plan, '\n');
    }
    add_step_size(emitter, script, &shape, plan);
    if (slurm_own_option(shape.job, "--hold"))
        text_add(plan, "stay_held\n");
    if (!slurm_is_plain(slurm_name(script))) {
        text_add(plan, "named");
        slurm_add_word(plan, slurm_name(script));
        text_add_char(plan, '\n');
    }
}

static void add_jobs(Planner *planner, Arena *arena, const SlurmScript *script)
{
    const char *last_logs = slurm_logs(arena, &(Job){.id = ""});
    EACH (member, script->members) {
        const char *logs = slurm_logs(arena, member->job);
        if (!same_text(logs, last_logs)) {
            text_add(&planner->plan, "logs");
            slurm_add_word(&planner->plan, last_logs = logs);
            text_add_char(&planner->plan, '\n');
        }
        Text quoted = {0};
        text_add_json_string(&quoted, member->job->id);
        text_printf(&planner->plan, "job %u", member->number);
        slurm_add_word(&planner->plan, text_string(&quoted));
        if (script->is_array)
            text_printf(&planner->plan, " %u", member->index);
        EACH (partner, member->partners)
            text_printf(&planner->plan, " %u",
                        ((const Placed *)map_get(&planner->placed, (*partner)->id))->number);
        text_add_char(&planner->plan, '\n');
        text_free(&quoted);
    }
}

static void add_script(Planner *planner, const SlurmScript *script)
{
    Arena scratch = {0}, *lasting = planner->emitter->scratch;
    Emitter emitter = *planner->emitter;
    emitter.scratch = &scratch;
    const Job *first = script->members.items->job;
    EACH (member, script->members)
        map_put(lasting, &planner->placed, member->job->id,
                arena_copy(lasting, &(Placed){script, member->number}, sizeof(Placed)));
    if (first->sweep && !map_get(&planner->sweeps, first->sweep->name))
        map_put(lasting, &planner->sweeps, first->sweep->name, map_get(&planner->placed, first->id));

    const char *title = first->sweep && script->is_array ? first->sweep->name : first->id;
    const char *file = arena_printf(&scratch, "%u-%.64s.sbatch", script->number,
                                    slurm_is_plain(title) && !strchr(title, '/') ? title : "job");
    Text code = {0};
    slurm_add_script(&emitter, script, &code);
    bundle_add(planner->bundle, file, BUNDLE_DOCUMENT, &code);

    text_add_char(&planner->plan, '\n');
    add_waits(planner, &scratch, script);
    add_arguments(&emitter, script, &planner->plan);
    add_jobs(planner, &scratch, script);
    text_printf(&planner->plan, "%s %s\n", script->is_array ? "arrays" : "submission", file);
    arena_free(&scratch);
}

/* Slurm counts each job of an array, and each part of a heterogeneous job. */
static void add_job_counts(Planner *planner, const SlurmScripts *scripts)
{
    Arena *arena = planner->emitter->scratch;
    Map counts = {0};
    EACH (script, *scripts) {
        Arena scratch = {0};
        const Emitter brief = {planner->emitter->name, planner->emitter->options, NULL, &scratch};
        const Job *job = (*script)->members.items->job;
        const char *clusters = slurm_clusters(arena, job);
        size_t *count = map_get(&counts, clusters ? clusters : "-");
        if (!count)
            map_put(arena, &counts, clusters ? clusters : "-", count = NEW(arena, size_t));
        *count += (size_t)(*script)->members.count * slurm_shape(&brief, job).parts.count;
        arena_free(&scratch);
    }
    EACH (entry, counts.entries)
        text_printf(&planner->plan, "expect '%s' %zu\n", entry->key, *(const size_t *)entry->value);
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
    text_add(&planner.plan, "# What ./submit does, in order. Jobs are numbered from 0.\n");
    SlurmScripts scripts = slurm_scripts(emitter, &shipment->jobs);
    add_job_counts(&planner, &scripts);
    EACH (reservation, shipment->reservations)
        add_reservation(&planner, *reservation);
    EACH (script, scripts)
        add_script(&planner, *script);
    bundle_add(bundle, "plan", BUNDLE_DATA, &planner.plan);
    bundle_add_string(bundle, "arrays.awk", BUNDLE_DATA, slurm_arrays);
    bundle_add_string(bundle, "nodes.awk", BUNDLE_DATA, slurm_nodes);
    Text text = {0};
    slurm_add_witness(&text);
    bundle_add(bundle, "witness", BUNDLE_DATA, &text);
    text_printf(&text, "%s\n%s\n%s\n%s\ndeclare -A +x causes=(", slurm_controller, slurm_submit, slurm_checks,
                slurm_author);
    for (const SlurmFailure *failure = slurm_failures; failure->state; failure++)
        text_printf(&text, " [%s]='%s'", failure->state, failure->cause);
    text_printf(&text, ")\n\n%s", slurm_wait);
    bundle_add(bundle, BUNDLE_DRIVER, BUNDLE_PROGRAM, &text);
}
