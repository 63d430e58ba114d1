/* Writes the order that ordered_driver.sh keeps. That file describes the format. */
#include "compiler/emit/ordered_driver.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#include "compiler/base/json.h"
#include "compiler/base/map.h"

extern const char ordered_driver[];

static bool waits_for_job(const Dependency *dependency)
{
    static const char *const schemes[] = {"afterok", "afterany", "afternotok", "after"};
    for (size_t i = 0; i < LENGTH_OF(schemes); i++)
        if (same_text(dependency->scheme, schemes[i]))
            return true;
    return false;
}

/* It becomes an argument of the system's command, which must not take it for a flag or a file to read. */
static bool is_plain_id(const char *id)
{
    for (const char *letter = id; *letter; letter++)
        if (!isalnum((unsigned char)*letter) && (letter == id || !strchr("-_./", *letter)))
            return false;
    return *id != '\0';
}

/* Whole seconds since the epoch, or -1 if it is not a time. */
static int64_t begin_time(const Dependency *dependency)
{
    char *end;
    double seconds = strtod(dependency->value, &end);
    bool is_time = end != dependency->value && !*end && fabs(seconds) < 1e15;
    return is_time ? (int64_t)ceil(fmax(seconds, 0)) : -1;
}

void ordered_driver_check(const Emitter *emitter, const Job *job)
{
    EACH (dependency, job->dependencies) {
        Loss loss = {"dependency", "it is left out", dependency->span};
        if (same_text(dependency->scheme, "begin-time") && begin_time(dependency) < 0)
            report_loss(emitter, loss, "a `begin-time` that is not in seconds since 1970");
        if (waits_for_job(dependency) && !dependency->job && !is_plain_id(dependency->value))
            report_loss(emitter, loss, "a job id that is not a letter or digit, then those and `-_./`");
    }
}

const char *ordered_job_file(Arena *arena, uint32_t number, const char *name)
{
    return arena_printf(arena, "jobs/%u/%s", number, name);
}

/* `numbers` has the number, as text, of each earlier job. */
static void add_dependency(Text *order, const Map *numbers, const Dependency *dependency)
{
    if (same_text(dependency->scheme, "begin-time") && begin_time(dependency) >= 0)
        text_printf(order, "not-before %lld\n", (long long)begin_time(dependency));
    if (!waits_for_job(dependency))
        return;
    const char *number = dependency->job ? map_get(numbers, dependency->job->id) : NULL;
    if (number)
        text_printf(order, "wait %s %s\n", dependency->scheme, number);
    else if (!dependency->job && is_plain_id(dependency->value))
        text_printf(order, "outside %s %s\n", dependency->scheme, dependency->value);
}

static void add_order(Arena *scratch, const Jobs *jobs, Text *order)
{
    Map numbers = {0}, groups = {0};
    for (uint32_t i = 0; i < jobs->count; i++) {
        const Job *job = jobs->items[i];
        const char *number = arena_printf(scratch, "%u", i);
        map_put(scratch, &numbers, job->id, number);
        text_printf(order, "job %s ", number);
        text_add_json_string(order, job->id);
        text_add_char(order, '\n');
        if (job->limit.jobs && job->sweep) {
            if (!map_get(&groups, job->sweep->name))
                map_put(scratch, &groups, job->sweep->name, number);
            text_printf(order, "limit %lld %s\n", (long long)job->limit.jobs,
                        (const char *)map_get(&groups, job->sweep->name));
        }
        EACH (dependency, job->dependencies)
            add_dependency(order, &numbers, dependency);
    }
}

void ordered_driver_add(const Emitter *emitter, const Shipment *shipment, const char *system_script,
                        Bundle *bundle)
{
    Text order = {0};
    add_order(emitter->scratch, &shipment->jobs, &order);
    bundle_add(bundle, "order", BUNDLE_DATA, &order);
    bundle_add_string(bundle, "system.sh", BUNDLE_DATA, system_script);
    bundle_add_string(bundle, BUNDLE_DRIVER, BUNDLE_PROGRAM, ordered_driver);
}
