/* The partition, time and hosts that sbatch takes from a job's options and from its own variables. */
#include <stdlib.h>

#include "compiler/base/arithmetic.h"
#include "compiler/base/json.h"
#include "compiler/target/sbatch/option.h"

static TextSetting own_setting(Arena *arena, const Job *job, const char *name)
{
    const Option *own = slurm_own_option(job, name);
    return own ? (TextSetting){slurm_own_value(arena, job, name), own->span} : (TextSetting){0};
}

/* A variable overrules a directive, but the driver unsets it if one begins with the option in full. */
static TextSetting override_of(Arena *arena, const Job *job, const char *name, const char *variable,
                               bool is_stated)
{
    const char *value = getenv(variable), *in_full = arena_printf(arena, "%s=", name);
    EACH (option, job->options)
        is_stated |= same_text(option->target, "slurm") && starts_with(option->text, in_full);
    return value && *value && !is_stated ? (TextSetting){value, job->span} : own_setting(arena, job, name);
}

static bool read_time(TextSetting given, TimeSetting *time)
{
    int64_t seconds;
    if (!given.text || !slurm_read_seconds(given.text, &seconds))
        return false;
    *time = (TimeSetting){(double)seconds, given.span};
    return true;
}

/* The most nodes that the job could need, with its ranges at their least. */
static int64_t most_nodes(const Job *job)
{
    int64_t nodes = 0;
    EACH_RESOURCE (resource, &job->resources) {
        bool is_node = resource_is(resource, ROLE_BIT(ROLE_NODE));
        if (!is_node && (!resource_is_slot(resource) || resource_above(resource, ROLE_BIT(ROLE_NODE)) ||
                         resources_find(&resource->children, ROLE_BIT(ROLE_NODE))))
            continue;
        nodes = saturating_sum(nodes, resource_least(resource, NULL));
    }
    return nodes;
}

/* --nodelist means "at least these", which is "only these" if the job needs no more. */
static void require_listed_hosts(Arena *arena, Job *job)
{
    TextSetting list = own_setting(arena, job, "--nodelist");
    size_t count;
    if (!list.text || strchr(list.text, '/') || jslm_hostlist_count(list.text, &count, NULL) != JSLM_OK ||
        (int64_t)count < most_nodes(job))
        return;
    json_t *constraint = json_owned_by(arena, json_pack("{s:[s]}", "hostlist", list.text));
    job->requirements.capacity = job->requirements.count; /* other jobs may share the list */
    PUSH(arena, job->requirements, (Requirement){constraint, list.span});
}

void slurm_apply_overrides(Arena *arena, Job *job)
{
    if (job->kind == JOB_RESERVATION)
        return;
    TextSetting queue = override_of(arena, job, "--partition", "SBATCH_PARTITION", job->queue.text != NULL);
    job->queue = queue.text ? queue : job->queue;
    bool has_duration = job->duration.span.origin || job->duration.seconds > 0;
    read_time(override_of(arena, job, "--time", "SBATCH_TIMELIMIT", has_duration), &job->duration);
    require_listed_hosts(arena, job);
}

void slurm_take_least_time(Arena *arena, Job *job)
{
    TimeSetting least;
    if (read_time(own_setting(arena, job, "--time-min"), &least) && least.seconds > 0)
        job->duration = least;
}
