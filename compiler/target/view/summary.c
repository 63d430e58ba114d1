/* Each job as a tree with its totals. The jobs of a sweep whose pictures come out alike are shown once. */
#include <string.h>

#include "compiler/base/json.h"
#include "compiler/base/render/render.h"
#include "compiler/ir/usage.h"
#include "compiler/target/view/view.h"

enum { REMARK_COLUMN = 30, NAMES_SHOWN = 3 };

/* Jobs with one picture. */
typedef struct {
    const char *picture;
    Jobs jobs;
} Group;

typedef VECTOR(Group *) Groups;

static void add_tests(Text *line, const Resource *resource)
{
    EACH (test, resource->tests) {
        text_printf(line, " %s %s %s ", test == resource->tests.items ? "where" : "and", test->key,
                    test->comparison);
        text_add_json(line, test->value, JSON_ONE_LINE);
    }
}

/* As jsl writes it. */
static void add_request(Text *line, const Resource *resource)
{
    text_add(line, resource->alternative > 1 ? "or " : "");
    if (resource->edge)
        text_printf(line, "via %s ", resource->edge);
    text_add(line, resource->type ? resource->type->name : resource->label);
    if (!resource->edge || resource->count.min > 1 || resource->unit) {
        text_add_char(line, ' ');
        text_add_count(line, resource->count, resource->unit);
    }
    text_add(line, resource->per_node ? " per node" : "");
    if (resource->label && !resource->edge && !same_text(resource->label, "default"))
        text_printf(line, " as %s", resource->label);
    add_tests(line, resource);
}

static void start_remark(Text *remarks)
{
    text_add(remarks, remarks->length ? ", " : "");
}

static void add_task(Text *remarks, const Job *job, const Task *task)
{
    TaskCount count = task->count;
    start_remark(remarks);
    text_printf(remarks, "%s %jd task%s", job->kind == JOB_BATCH ? "room for" : "runs",
                (intmax_t)count.number, count.number == 1 ? "" : "s");
    if (count.kind == TASKS_TOTAL)
        text_add(remarks, " in all");
    else
        text_printf(remarks, " per %s", count.kind == TASKS_PER_SLOT ? "slot" : count.per_type);
    if (job->kind != JOB_BATCH && task->command.count)
        text_printf(remarks, " (%s)", task->script ? task->script : task->command.items[0]);
}

static void add_remarks(Text *remarks, const Job *job, const Resource *resource)
{
    text_add(remarks, resource->implied ? "implied" : "");
    bool is_plain_holder = resource_is_slot(resource) || resource->edge || resource->type->is_pool;
    if (!is_plain_holder || resource->sharing != SHARING_DEFAULT) {
        start_remark(remarks);
        text_add(remarks, resource_is_exclusive(resource) ? "exclusive" : "shared");
    }
    if (!resource->edge && resource_instances(resource->parent).most > 1) {
        Total all = resource_instances(resource);
        all.unit = resource->unit ? unit_named(resource->unit) : NULL;
        all.least *= all.unit ? all.unit->scale : 1;
        all.most *= all.unit ? all.unit->scale : 1;
        start_remark(remarks);
        text_add_total(remarks, all);
        text_add(remarks, " in all");
    }
    EACH (task, job->tasks)
        if (task->slot == resource && !job->jobs.count)
            add_task(remarks, job, task);
}

static void add_resource_line(Text *out, const Job *job, const Resource *resource, const char *margin)
{
    Text words = {0};
    text_add(&words, margin);
    add_request(&words, resource);
    size_t columns = text_add_visible(out, words.data);
    text_truncate(&words, 0);
    add_remarks(&words, job, resource);
    if (words.length)
        text_add_repeated(out, ' ', columns + 2 < REMARK_COLUMN ? REMARK_COLUMN - columns : 2);
    text_add_visible(out, words.data);
    text_add_char(out, '\n');
    text_free(&words);
}

static void add_tree(Text *out, const Job *job, const Resources *resources, Text *margin)
{
    size_t length = margin->length;
    EACH (resource, *resources) {
        bool is_last = resource == resources->items + resources->count - 1;
        text_add(margin, is_last ? "`- " : "|- ");
        add_resource_line(out, job, *resource, margin->data);
        text_truncate(margin, length);
        text_add(margin, is_last ? "   " : "|  ");
        add_tree(out, job, &(*resource)->children, margin);
        text_truncate(margin, length);
    }
}

static void add_indented(Text *out, const char *lines)
{
    while (*lines) {
        size_t length = strcspn(lines, "\n") + 1;
        text_add(out, length > 1 ? "    " : "");
        text_add_bytes(out, lines, length);
        lines += length;
    }
}

static void add_traits(Text *out, const Job *job)
{
    if (job->duration.seconds > 0)
        text_add_duration(out, job->duration.seconds);
    else
        text_add(out, job->batch ? "no time limit but its batch's" : "no time limit");
    if (job->retry.times)
        text_printf(out, ", up to %jd attempts", (intmax_t)job->retry.times + 1);
    if (job->limit.jobs)
        text_printf(out, ", %jd at a time", (intmax_t)job->limit.jobs);
    if (job->setups.count)
        text_printf(out, ", %u setup%s", job->setups.count, job->setups.count == 1 ? "" : "s");
    if (job->container.text) {
        text_add(out, ", in ");
        text_add_visible(out, job->container.text);
    }
    if (job->container.text && job->container_command.words.count) {
        text_add(out, " by ");
        text_add_visible(out, job->container_command.words.items[0]);
    }
    text_add(out, span_source(job->service) ? ", a service" : "");
    text_add(out, job->kind == JOB_BATCH && !job->jobs.count ? ", its command runs once\n" : "\n");
}

static void add_totals(Text *out, const char *heading, const Usage *usage)
{
    text_printf(out, "  %s: ", heading);
    text_add_usage(out, usage);
    text_add_char(out, '\n');
}

static void add_whole_note(Text *out, const Usage *usage)
{
    if (!usage->taken_whole)
        return;
    text_add(out, "  a whole ");
    text_add_visible(out, usage->taken_whole);
    text_add(out,
             " comes with all that is in it: cores, GPUs, memory and core-hours depend on the cluster\n");
}

static Usage add_jobs(Arena *scratch, const Jobs *jobs, Text *out);

/* All that is said of a job after its name. */
static void add_picture(Text *out, const Job *job, const Usage *usage)
{
    Text part = {0};
    add_traits(out, job);
    text_add(&part, "  ");
    add_tree(out, job, &job->resources, &part);
    add_totals(out, "total", usage);
    add_whole_note(out, usage);
    if (job->jobs.count) {
        Arena scratch = {0};
        text_truncate(&part, 0);
        add_jobs(&scratch, &job->jobs, &part);
        text_add(out, "  holds:\n");
        add_indented(out, part.data);
        arena_free(&scratch);
    }
    text_free(&part);
}

static Groups group_jobs(Arena *arena, const Jobs *jobs)
{
    Groups groups = {0};
    Map by_key = {0};
    Text key = {0}; /* the sweep, and then the picture */
    EACH (job, *jobs) {
        text_truncate(&key, 0);
        text_printf(&key, "%p ", (*job)->sweep ? (const void *)(*job)->sweep : (const void *)*job);
        size_t picture_start = key.length;
        Usage usage = job_usage(*job);
        add_picture(&key, *job, &usage);
        Group *group = map_get(&by_key, key.data);
        if (!group) {
            const char *kept = arena_strdup(arena, key.data);
            group = NEW(arena, Group);
            group->picture = kept + picture_start;
            map_put(arena, &by_key, kept, group);
            PUSH(arena, groups, group);
        }
        PUSH(arena, group->jobs, *job);
    }
    text_free(&key);
    return groups;
}

/* "job sim.1 (t = 300)", or "100 jobs sim.0, sim.1, ..., sim.99" */
static void add_names(Text *out, const Jobs *jobs)
{
    const Job *first = jobs->items[0];
    Text names = {0};
    if (jobs->count > 1)
        text_printf(&names, "%u %s ", jobs->count, first->kind == JOB_BATCH ? "batches" : "jobs");
    else
        text_add(&names, first->kind == JOB_BATCH ? "batch " : "job ");
    text_add(&names, first->id);
    if (jobs->count > 2)
        text_printf(&names, ", %s%s", jobs->items[1]->id, jobs->count > NAMES_SHOWN ? ", ..." : "");
    if (jobs->count > 1) {
        text_printf(&names, ", %s, each", jobs->items[jobs->count - 1]->id);
    } else if (first->sweep) {
        text_add(&names, " (");
        first->sweep->describe(first, &names);
        text_add(&names, ")");
    }
    text_add_visible(out, names.data);
    text_add(out, ": ");
    text_free(&names);
}

static Usage usage_of_all(const Jobs *jobs)
{
    Usage all = {0};
    EACH (job, *jobs) {
        Usage usage = job_usage(*job);
        usage_add(&all, &usage);
    }
    return all;
}

/* Returns what they come to together. */
static Usage add_jobs(Arena *scratch, const Jobs *jobs, Text *out)
{
    Usage all = {0};
    Groups groups = group_jobs(scratch, jobs);
    EACH (item, groups) {
        const Group *group = *item;
        text_add(out, item == groups.items ? "" : "\n");
        add_names(out, &group->jobs);
        text_add(out, group->picture);
        Usage together = usage_of_all(&group->jobs);
        if (group->jobs.count > 1)
            add_totals(out, arena_printf(scratch, "all %u", group->jobs.count), &together);
        usage_add(&all, &together);
    }
    return all;
}

static uint32_t count_held(const Jobs *jobs)
{
    uint32_t held = 0;
    EACH (job, *jobs)
        held += (*job)->jobs.count + count_held(&(*job)->jobs);
    return held;
}

void summary_show(Arena *scratch, const Jobs *jobs, Text *out)
{
    Usage all = add_jobs(scratch, jobs, out);
    uint32_t held = count_held(jobs);
    text_printf(out, "\nprogram: %u job%s", jobs->count, jobs->count == 1 ? "" : "s");
    if (held)
        text_printf(out, ", and %u more in batches", held);
    text_add_char(out, '\n');
    add_totals(out, "total", &all);
    add_whole_note(out, &all);
    if (all.unlimited_jobs)
        text_printf(out, "  core-hours leave out %u job%s with no time limit\n", all.unlimited_jobs,
                    all.unlimited_jobs == 1 ? "" : "s");
}
