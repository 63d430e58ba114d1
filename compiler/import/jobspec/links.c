/* What ties the jobspecs of one file together: the sweeps that they came from, and their dependencies. */
#include <stdlib.h>

#include "compiler/check/check.h"
#include "compiler/import/jobspec/parts.h"
#include "compiler/import/print/names.h"

/* The values that made the job are gone. */
static void describe_member(const Job *job, Text *words)
{
    text_printf(words, "index = %s", strrchr(job->id, '.') + 1);
}

const char *sweep_name_of(Arena *arena, const Job *job)
{
    const char *dot = strrchr(job->id, '.');
    if (!dot || dot == job->id)
        return NULL;
    const char *digits = dot + 1 + (dot[1] == '-');
    if (!*digits || digits[strspn(digits, "0123456789")])
        return NULL;
    return arena_strndup(arena, job->id, (size_t)(dot - job->id));
}

bool join_sweep(JobspecReader *reader, Job *job, const char *name)
{
    Arena *arena = reader->diagnostics->arena;
    if (!same_text(sweep_name_of(arena, job), name))
        return false;
    Sweep *sweep = map_get(&reader->sweeps, name);
    if (!sweep) {
        sweep = NEW(arena, Sweep);
        *sweep = (Sweep){.name = name, .describe = describe_member};
        PUSH(arena, sweep->variables, "index");
        map_put(arena, &reader->sweeps, name, sweep);
    }
    PUSH(arena, sweep->jobs, job);
    job->sweep = sweep;
    return true;
}

/* Only the names tell a sweep with no limit. That of a command, such as `python3.11`, tells nothing. */
static void recognise_sweeps(JobspecReader *reader)
{
    Arena *arena = reader->diagnostics->arena;
    Map candidates = {0};
    EACH (job, reader->program.jobs) {
        bool is_named = (*job)->writes_id || span_source((*job)->name.span);
        const char *name = is_named && !(*job)->batch ? sweep_name_of(arena, *job) : NULL;
        if (!name || !is_plain_name(name) || map_get(&reader->sweeps, name) || map_get(&reader->names, name))
            continue;
        Jobs *members = map_get_or_add(arena, &candidates, name, sizeof *members);
        PUSH(arena, *members, *job);
    }
    EACH (entry, candidates.entries) {
        const Jobs *members = entry->value;
        EACH (job, *members)
            if (members->count > 1)
                join_sweep(reader, *job, entry->key);
    }
}

static int by_number(const void *a, const void *b)
{
    const Job *one = *(Job *const *)a, *other = *(Job *const *)b;
    int64_t first = member_number(one), second = member_number(other);
    return first != second ? (first > second) - (first < second) : strcmp(one->id, other->id);
}

/* As a program would have it, in whatever order the jobspecs came; a wait for all lists them so. */
static void settle_sweep(Sweep *sweep)
{
    qsort(sweep->jobs.items, sweep->jobs.count, sizeof(Job *), by_number);
    EACH (job, sweep->jobs)
        if (same_text((*job)->name.text, (*job)->id))
            (*job)->name = (TextSetting){0};
}

Program *import_finish(JobspecReader *reader)
{
    recognise_sweeps(reader);
    EACH (entry, reader->sweeps.entries)
        settle_sweep(entry->value);
    resolve_dependencies(&reader->program.jobs, false, reader->diagnostics);
    return arena_copy(reader->diagnostics->arena, &reader->program, sizeof reader->program);
}
