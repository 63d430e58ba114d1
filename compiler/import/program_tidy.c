/* A jobspec can say some things in ways that a program cannot. These steps keep the meaning. */
#include <ctype.h>

#include "compiler/base/json.h"
#include "compiler/emit/rewrite.h"
#include "compiler/import/names.h"
#include "compiler/import/program_parts.h"
#include "compiler/syntax/constraint.h"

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

static const char *unused_name(Arena *arena, Map *used, const char *wanted, char joint)
{
    const char *name = wanted;
    size_t *repeats = map_get(used, wanted);
    while (repeats && map_get(used, name))
        name = arena_printf(arena, "%s%c%zu", wanted, joint, ++*repeats + 1);
    map_put(arena, used, name, NEW(arena, size_t));
    return name;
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
    static const char *const shells[] = {"sh", "bash", "dash", "ash", "ksh", "mksh", "zsh"};
    if (!starts_with(script, "#!") || !strchr(script, '\n'))
        return false;
    char *rest = arena_strndup(arena, script + 2, strcspn(script + 2, "\n"));
    while (rest) {
        const char *word = strsep(&rest, " \t"), *slash = strrchr(word, '/');
        const char *name = slash ? slash + 1 : word;
        for (size_t i = 0; i < LENGTH_OF(shells); i++)
            if (same_text(name, shells[i]))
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
        for (uint32_t i = 1; i < first->command.count; i++) {
            text_add_char(&script, ' ');
            text_add_shell_word(&script, first->command.items[i]);
        }
        text_add_char(&script, '\n');
        text_add_bytes(&script, file->data + first_line, file->size - first_line);
        file->size = script.length;
        file->data = text_finish(&script, arena);
        EACH (task, job->tasks)
            task->command.count = 1;
    }
}

static void redirect_dependencies(Arena *arena, Job *job, const Map *copies)
{
    job->dependencies.items =
        arena_copy(arena, job->dependencies.items, job->dependencies.count * sizeof(Dependency));
    job->dependencies.capacity = job->dependencies.count;
    EACH (dependency, job->dependencies) {
        if (!dependency->job)
            continue;
        dependency->job = map_get(copies, dependency->job->id);
        dependency->value = dependency->job->id;
    }
}

/* A batch is often named by the path of its script. */
static const char *stem_of(Arena *arena, const char *name)
{
    const char *slash = strrchr(name, '/'), *file = slash ? slash + 1 : name, *dot = strrchr(file, '.');
    return dot && dot > file && isalpha((unsigned char)dot[1])
               ? arena_strndup(arena, file, (size_t)(dot - file))
               : file;
}

Jobs tidy_jobs(Arena *arena, const Jobs *jobs)
{
    Jobs tidied = {0};
    Map names = {0}, copies = {0};
    EACH (original, *jobs) {
        Job *job = job_draft(&(Emitter){.scratch = arena}, *original);
        map_put(arena, &copies, job->id, job);
        const char *name = job->name.text ? job->name.text : job->id;
        job->id = unused_name(arena, &names, nearest_job_name(arena, stem_of(arena, name), "job"), '_');
        if (!span_source(job->name.span) || same_text(name, job->id))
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
