/* A jobspec can say some things in ways that a program cannot. These steps keep the meaning. */
#include <ctype.h>

#include "compiler/import/listed.h"
#include "compiler/import/print/names.h"
#include "compiler/import/print/parts.h"
#include "compiler/syntax/constraint.h"
#include "compiler/target/launcher/shell.h"
#include "compiler/target/rewrite.h"

/* Outside a slot, a jobspec shares what it does not mark, while a program owns its cores and GPUs. */
static void mark_sharing(const Resources *resources, bool in_exclusive)
{
    EACH (item, *resources) {
        Resource *resource = *item;
        if (resource->edge || resource_is_slot(resource))
            continue;
        if (resource_is(resource, CPU_ROLES | ROLE_BIT(ROLE_GPU)) && resource->sharing == SHARING_DEFAULT)
            resource->sharing = in_exclusive ? SHARING_EXCLUSIVE : SHARING_SHARED;
        mark_sharing(&resource->children, in_exclusive || resource->sharing == SHARING_EXCLUSIVE);
    }
}

/* Alternatives may share a label, and so its tasks. Each gets its own. */
static void separate_alternatives(Arena *arena, Job *job)
{
    Map first = {0}, used = {0};
    EACH_RESOURCE (resource, &job->resources) {
        if (resource->label && !resource->edge && !map_get(&first, resource->label)) {
            map_put(arena, &first, resource->label, resource);
            map_put(arena, &used, resource->label, NEW(arena, size_t));
        }
    }
    uint32_t written = job->tasks.count;
    EACH_RESOURCE (slot, &job->resources) {
        const Resource *namesake = slot->alternative ? map_get(&first, slot->label) : slot;
        if (namesake == slot)
            continue;
        slot->label = unused_name(arena, &used, slot->label, '-');
        for (uint32_t i = 0; i < written; i++) {
            Task copy = job->tasks.items[i];
            copy.slot = slot;
            if (job->tasks.items[i].slot == namesake)
                PUSH(arena, job->tasks, copy);
        }
    }
}

static void respell_resources(Arena *arena, Job *job)
{
    EACH_RESOURCE (resource, &job->resources) {
        const Unit *unit = resource->unit ? unit_however_cased(resource->unit) : NULL;
        resource->unit = unit ? unit->name : resource->unit;
        if (resource->count.kind == COUNT_LIST && resource->count.choices->count == 1)
            resource->count = count_exactly(resource->count.min);
        Tests tests;
        if (resource_all_tests(arena, resource, &tests))
            resource->id = NULL;
        resource->tests = tests;
    }
}

/* Each becomes what its query reads back as. One with no query stays, to be found missing. */
static void respell_requirements(Arena *arena, Job *job)
{
    __typeof__(job->requirements) given = job->requirements;
    job->requirements = (__typeof__(given)){0};
    EACH (requirement, given) {
        const char *query = constraint_query(arena, requirement->constraint), *fault;
        json_t *same = query ? constraint_parse(arena, query, &fault) : NULL;
        if (json_object_size(requirement->constraint))
            PUSH(arena, job->requirements,
                 (Requirement){same ? same : requirement->constraint, requirement->span});
    }
}

/* Whether its `#!` line names a shell that has `set --`, perhaps through `env` and with options. */
static bool is_for_shell(Arena *arena, const char *script)
{
    static const char *const shells[] = {"sh", "bash", "dash", "ash", "ksh", "mksh", "zsh", NULL};
    if (!starts_with(script, "#!") || !strchr(script, '\n'))
        return false;
    char *rest = arena_strndup(arena, script + 2, strcspn(script + 2, "\n"));
    while (rest) {
        const char *word = strsep(&rest, " \t"), *name = basename(word);
        if (is_listed(shells, name))
            return true;
        if (*word && *word != '-' && !same_text(name, "env"))
            break;
    }
    return false;
}

/* Flux expands `{{id}}` in a command's words, but not in a script. */
static bool has_template_argument(const Strings *command)
{
    for (uint32_t i = 1; i < command->count; i++)
        if (strstr(command->items[i], "{{"))
            return true;
    return false;
}

/* A `script` takes no arguments, but one for a shell can set its own. */
static void move_arguments_into_script(Arena *arena, Job *job)
{
    const Task *first = job->tasks.items;
    if (!job->tasks.count || !first->script || first->command.count < 2 ||
        has_template_argument(&first->command) || (job->kind != JOB_BATCH && job->tasks.count > 1))
        return;
    job->files.items = arena_copy(arena, job->files.items, job->files.count * sizeof(EmbeddedFile));
    job->files.capacity = job->files.count;
    EACH (file, job->files) {
        if (!same_text(file->name, first->script) || !is_for_shell(arena, file->data))
            continue;
        size_t first_line = strcspn(file->data, "\n") + 1;
        Text script = {0};
        text_add_bytes(&script, file->data, first_line);
        text_add(&script, "set --");
        for (uint32_t i = 1; i < first->command.count; i++)
            shell_add_argument(&script, SHELL_POSIX, first->command.items[i]);
        text_add_char(&script, '\n');
        text_add_bytes(&script, file->data + first_line, file->size - first_line);
        file->size = script.length;
        file->data = text_finish(&script, arena);
        EACH (task, job->tasks)
            task->command.count = 1;
    }
}

/* A wait for a sweep that is printed job by job lists them all. */
static void redirect_dependencies(Arena *arena, Job *job, const Map *copies)
{
    const Job given = *job;
    job->dependencies.items = NULL;
    job->dependencies.count = job->dependencies.capacity = 0;
    EACH (dependency, given.dependencies) {
        if (!dependency->jobs.count)
            PUSH(arena, job->dependencies, *dependency);
        const Job *first = dependency->jobs.count > 1 ? map_get(copies, dependency->jobs.items[0]->id) : NULL;
        if (first && first->sweep) {
            PUSH(arena, job->dependencies,
                 dependency_on(dependency->kind, first->sweep->jobs, dependency->span));
            continue;
        }
        EACH (awaited, dependency->jobs) {
            Job **copy = NEW(arena, Job *);
            *copy = map_get(copies, (*awaited)->id);
            PUSH(arena, job->dependencies,
                 dependency_on(dependency->kind, (Jobs){copy, 1, 1}, dependency->span));
        }
    }
}

/* A batch is often named by the path of its script. */
static const char *stem_of(Arena *arena, const char *name)
{
    const char *file = basename(name), *dot = strrchr(file, '.');
    return dot && dot > file && isalpha((unsigned char)dot[1])
               ? arena_strndup(arena, file, (size_t)(dot - file))
               : file;
}

/* Copies the sweeps that can stay sweeps, which take their names first, with their jobs. */
static void keep_sweeps(Arena *arena, const Jobs *jobs, Map *names, Map *copies)
{
    EACH (job, *jobs) {
        const Sweep *given = (*job)->sweep;
        if (!given || *job != given->jobs.items[0] || !sweep_is_printable(arena, given))
            continue;
        Sweep *sweep = arena_copy(arena, given, sizeof *given);
        sweep->jobs = (Jobs){0};
        unused_name(arena, names, sweep->name, '_');
        EACH (member, given->jobs) {
            Job *copy = job_draft(&(Emitter){.scratch = arena}, *member);
            copy->sweep = sweep;
            PUSH(arena, sweep->jobs, copy);
            map_put(arena, copies, copy->id, copy);
        }
    }
}

static Job *copy_alone(Arena *arena, const Job *original, Map *names, Map *copies)
{
    Job *job = job_draft(&(Emitter){.scratch = arena}, original);
    map_put(arena, copies, job->id, job);
    const char *wanted = stem_of(arena, job->writes_id && job->given_id ? job->given_id : job_name(job));
    job->id = unused_name(arena, names, nearest_job_name(arena, wanted, "job"), '_');
    job->sweep = NULL;
    if (original->sweep) /* so that a warning about it comes once */
        job->limit.span = original->sweep->jobs.items[0]->span;
    if (original->sweep && !job->name.text)
        job->name = (TextSetting){original->id, job->span};
    return job;
}

Jobs tidy_jobs(Arena *arena, const Jobs *jobs)
{
    Jobs tidied = {0};
    Map names = {0}, copies = {0};
    keep_sweeps(arena, jobs, &names, &copies);
    EACH (original, *jobs) {
        Job *job = map_get(&copies, (*original)->id);
        job = job ? job : copy_alone(arena, *original, &names, &copies);
        if (!span_source(job->name.span) || same_text(job->name.text, job->id))
            job->name = (TextSetting){0};
        mark_sharing(&job->resources, false);
        separate_alternatives(arena, job);
        respell_resources(arena, job);
        respell_requirements(arena, job);
        move_arguments_into_script(arena, job);
        job->jobs = tidy_jobs(arena, &job->jobs);
        PUSH(arena, tidied, job);
    }
    EACH (job, tidied)
        redirect_dependencies(arena, *job, &copies);
    return tidied;
}
