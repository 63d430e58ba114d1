/* Writes the order that ordered.sh keeps. That file describes the format. */
#include "compiler/target/driver/ordered.h"

#include <ctype.h>
#include <math.h>

#include "compiler/base/json.h"
#include "compiler/base/map.h"
#include "compiler/target/driver/rules.h"

extern const char driver_ordered[];

/* It becomes an argument of the system's command, which must not take it for a flag or a file to read. */
static bool is_plain_id(const char *id)
{
    for (const char *letter = id; *letter; letter++)
        if (!isalnum((unsigned char)*letter) && (letter == id || !strchr("-_./", *letter)))
            return false;
    return *id != '\0';
}

static bool waits_outside(const Dependency *dependency)
{
    return dependency->kind >= AFTER_OK && !dependency->jobs.count;
}

void ordered_driver_check(const Emitter *emitter, const Job *job)
{
    EACH (dependency, job->dependencies)
        if (waits_outside(dependency) && !is_plain_id(dependency->value))
            report_loss(emitter, (Loss){"dependency", "it is left out", dependency->span},
                        "a job id that is not a letter or digit, then those and `-_./`");
}

int64_t retries_within(const Emitter *emitter, const Job *job, int64_t most, const char *what)
{
    if (job->retry.times <= most)
        return job->retry.times;
    const char *outcome =
        most ? arena_printf(emitter->scratch, "it is `retry %jd`", (intmax_t)most) : "it runs only once";
    add_advice(report_loss(emitter, (Loss){"retry", outcome, job->retry.span}, "%s", what),
               "write `retry %jd`; `jsl submit --resume` runs a failed job again", (intmax_t)most);
    return most;
}

const char *ordered_job_file(Arena *arena, uint32_t number, const char *name)
{
    return arena_printf(arena, "jobs/%u/%s", number, name);
}

/* The maps have the number, as text, of each earlier job, and of the first job of each sweep. */
static void add_dependency(Text *order, const Map *numbers, const Map *sweeps, const Dependency *dependency)
{
    const char *scheme = dependency_scheme(dependency);
    if (dependency->jobs.count > 1)
        text_printf(order, "wait %s sweep%s\n", scheme, (char *)map_get(sweeps, dependency->value));
    else if (dependency->jobs.count)
        text_printf(order, "wait %s %s\n", scheme, (char *)map_get(numbers, dependency->value));
    else if (waits_outside(dependency) && is_plain_id(dependency->value))
        text_printf(order, "outside %s %s\n", scheme, dependency->value);
}

static void add_order(Arena *scratch, const Jobs *jobs, Text *order)
{
    Map numbers = {0}, sweeps = {0};
    for (uint32_t i = 0; i < jobs->count; i++) {
        const Job *job = jobs->items[i];
        const char *number = arena_printf(scratch, "%u", i);
        map_put(scratch, &numbers, job->id, number);
        text_printf(order, "job %s ", number);
        text_add_json_string(order, job->id);
        text_add_char(order, '\n');
        if (job->sweep && !map_get(&sweeps, job->sweep->name))
            map_put(scratch, &sweeps, job->sweep->name, number);
        if (job->sweep)
            text_printf(order, "sweep %s\n", (char *)map_get(&sweeps, job->sweep->name));
        if (job->sweep && job->limit.jobs)
            text_printf(order, "limit %lld\n", (long long)job->limit.jobs);
        if (job_begin_time(job) > 0)
            text_printf(order, "not-before %.0f\n", ceil(job_begin_time(job)));
        EACH (dependency, job->dependencies)
            add_dependency(order, &numbers, &sweeps, dependency);
    }
}

void ordered_driver_add(const Emitter *emitter, const Shipment *shipment, JobWriter *write_job,
                        const OrderedSystem *system, Bundle *bundle)
{
    for (uint32_t i = 0; i < shipment->jobs.count; i++) {
        Arena scratch = {0};
        write_job(&(Emitter){emitter->name, emitter->options, NULL, &scratch}, shipment->jobs.items[i], i,
                  bundle);
        arena_free(&scratch);
    }
    Text order = {0}, rules = {0};
    add_order(emitter->scratch, &shipment->jobs, &order);
    bundle_add(bundle, "order", BUNDLE_DATA, &order);
    text_add_shell_rules(&rules);
    bundle_add(bundle, "rules.sh", BUNDLE_DATA, &rules);
    bundle_add_string(bundle, "system.sh", BUNDLE_DATA, ordered_functions(emitter->scratch, system));
    bundle_add_string(bundle, BUNDLE_DRIVER, BUNDLE_PROGRAM, driver_ordered);
}
