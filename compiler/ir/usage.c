#include "compiler/ir/usage.h"

#include <math.h>

enum { SECONDS_IN_HOUR = 3600 };

static const struct {
    const char *one, *many;
    bool grows_when_whole;
} nouns[USED_KINDS] = {
    [USED_NODES] = {"node", "nodes", false},
    [USED_TASKS] = {"task", "tasks", false},
    [USED_CORES] = {"core", "cores", true},
    [USED_THREADS] = {"hardware thread", "hardware threads", true},
    [USED_GPUS] = {"GPU", "GPUs", true},
    [USED_MEMORY] = {"memory", "memory", true},
    [USED_PLAIN_MEMORY] = {"unit of memory", "units of memory", true},
    [USED_CORE_HOURS] = {"core-hour", "core-hours", true},
};

static Total exactly(long double number)
{
    return (Total){.least = number, .most = number};
}

static Total plus(Total a, Total b)
{
    return (Total){.least = a.least + b.least, .most = a.most + b.most, .unit = a.unit ? a.unit : b.unit};
}

static Total times(Total a, Total b)
{
    return (Total){.least = a.least * b.least, .most = a.most > 0 && b.most > 0 ? a.most * b.most : 0};
}

static Total either(Total a, Total b)
{
    return (Total){.least = fminl(a.least, b.least), .most = fmaxl(a.most, b.most)};
}

Total resource_instances(const Resource *resource)
{
    Total instances = exactly(1);
    for (; resource; resource = resource->parent) {
        Count count = resource->count;
        Total each = {.least = count.min, .most = count.max ? (long double)count.max : INFINITY};
        instances = times(instances, each);
    }
    return instances;
}

static Total copies_of(const Task *task)
{
    Total copies = exactly(task->count.number);
    if (task->count.kind == TASKS_PER_RESOURCE)
        copies = times(copies, resources_total(&task->slot->children, task->count.per_type));
    return task->count.kind == TASKS_TOTAL ? copies : times(copies, resource_instances(task->slot));
}

static Total tasks_in(const Job *job, const Resources *resources)
{
    Total all = {0};
    Total group = {0};
    EACH (resource, *resources) {
        Total tasks = tasks_in(job, &(*resource)->children);
        EACH (task, job->tasks)
            if (task->slot == *resource)
                tasks = plus(tasks, copies_of(task));
        bool is_instead = (*resource)->alternative > 1;
        all = is_instead ? all : plus(all, group);
        group = is_instead ? either(group, tasks) : tasks;
    }
    return plus(all, group);
}

static Total tasks_of(const Job *job)
{
    Total tasks = job->jobs.count ? exactly(0) : tasks_in(job, &job->resources);
    EACH (held, job->jobs)
        tasks = plus(tasks, tasks_of(*held));
    return tasks;
}

/* The outermost exclusive thing that has cores in it. */
static const char *type_taken_whole(const Job *job)
{
    const Roles core_holders = ROLE_BIT(ROLE_NODE) | ROLE_BIT(ROLE_SOCKET);
    EACH_RESOURCE (resource, &job->resources) {
        bool holds_cores =
            resource_is(resource, core_holders) ||
            (resource_is(resource, ROLE_BIT(ROLE_OTHER)) && resources_find(&resource->children, SPINE_ROLES));
        if (holds_cores && resource_is_exclusive(resource))
            return resource->type->name;
    }
    return NULL;
}

Usage job_usage(const Job *job)
{
    Usage usage = {.taken_whole = type_taken_whole(job), .unlimited_jobs = job->duration.seconds <= 0};
    Total *amounts = usage.amounts;
    Total memory = resources_total(&job->resources, "memory");
    amounts[USED_NODES] = resources_nodes(&job->resources);
    amounts[USED_TASKS] = tasks_of(job);
    amounts[USED_CORES] = resources_total(&job->resources, "core");
    amounts[USED_THREADS] = resources_total(&job->resources, "hardware-thread");
    amounts[USED_GPUS] = resources_total(&job->resources, "gpu");
    amounts[memory.unit ? USED_MEMORY : USED_PLAIN_MEMORY] = memory;
    amounts[USED_CORE_HOURS] = times(amounts[USED_CORES], exactly(job->duration.seconds / SECONDS_IN_HOUR));
    return usage;
}

void usage_add(Usage *sum, const Usage *more)
{
    for (size_t kind = 0; kind < USED_KINDS; kind++)
        sum->amounts[kind] = plus(sum->amounts[kind], more->amounts[kind]);
    sum->taken_whole = sum->taken_whole ? sum->taken_whole : more->taken_whole;
    sum->unlimited_jobs += more->unlimited_jobs;
}

/* To two decimals, or as many more as a short job needs to show at all. */
static void add_hours(Text *text, long double hours)
{
    long double scale = 100;
    while (hours > 0 && hours * scale < 10)
        scale *= 10;
    text_add_decimal(text, (double)(roundl(hours * scale) / scale));
}

static void add_hour_range(Text *text, Total hours)
{
    add_hours(text, hours.least);
    if (hours.most > hours.least)
        text_add(text, "..");
    if (hours.most > hours.least && !isinf(hours.most))
        add_hours(text, hours.most);
}

void text_add_usage(Text *text, const Usage *usage)
{
    const char *separator = "";
    for (size_t kind = 0; kind < USED_KINDS; kind++) {
        Total amount = usage->amounts[kind];
        if (amount.most <= 0)
            continue;
        text_add(text, separator);
        text_add(text, usage->taken_whole && nouns[kind].grows_when_whole ? "at least " : "");
        if (kind == USED_CORE_HOURS)
            add_hour_range(text, amount);
        else
            text_add_total(text, amount);
        text_printf(text, " %s", amount.least == 1 && amount.most == 1 ? nouns[kind].one : nouns[kind].many);
        separator = ", ";
    }
}
