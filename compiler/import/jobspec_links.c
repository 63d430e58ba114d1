/* What ties the jobspecs of one file together: the sweeps that they came from, and their dependencies. */
#include "compiler/check/check.h"
#include "compiler/import/jobspec_parts.h"

/* The values that made the job are gone. */
static void describe_member(const Job *job, Text *words)
{
    text_printf(words, "index = %s", strrchr(job->id, '.') + 1);
}

bool join_sweep(JobspecReader *reader, Job *job, const char *name)
{
    Arena *arena = reader->diagnostics->arena;
    if (!*name || !starts_with(job->id, name) || job->id[strlen(name)] != '.')
        return false;
    const char *number = job->id + strlen(name) + 1;
    number += *number == '-';
    if (!*number || number[strspn(number, "0123456789")])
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

/* The scheme without `jsl-`, if the dependency is one on a job of the same program; else NULL. */
static const char *named_scheme(const Job *job, const Dependency *dependency)
{
    static const char *const schemes[] = {"afterok", "afterany", "afternotok", "after"};
    if (dependency->keys || !starts_with(dependency->scheme, "jsl-"))
        return NULL;
    const char *scheme = dependency->scheme + strlen("jsl-");
    for (size_t i = 0; i < LENGTH_OF(schemes); i++)
        if (same_text(scheme, schemes[i]))
            return scheme;
    return job->batch && same_text(scheme, "ready") ? scheme : NULL;
}

static bool bind_dependencies(Job *job, const Map *earlier, const Map *all)
{
    bool has_bound = false;
    EACH (dependency, job->dependencies) {
        const char *scheme = named_scheme(job, dependency);
        Job *other = scheme ? map_get(earlier, dependency->value) : NULL;
        other = scheme && !other ? map_get(all, dependency->value) : other;
        if (!other)
            continue;
        *dependency =
            (Dependency){.scheme = scheme, .value = other->id, .job = other, .span = dependency->span};
        has_bound = true;
    }
    return has_bound;
}

/* Two builds joined in one file repeat their names, so a name means the last job that had it. */
Program *import_finish(JobspecReader *reader)
{
    Arena scratch = {0};
    Jobs *jobs = &reader->program.jobs;
    Map earlier = {0}, all = {0};
    bool has_bound = false;
    EACH (job, *jobs)
        map_put(&scratch, &all, (*job)->id, *job);
    EACH (job, *jobs) {
        if (!(*job)->damaged)
            has_bound |= bind_dependencies(*job, &earlier, &all);
        map_put(&scratch, &earlier, (*job)->batch ? (*job)->id : (*job)->name.text, *job);
    }
    if (has_bound)
        order_jobs(jobs, reader->diagnostics);
    arena_free(&scratch);
    return arena_copy(reader->diagnostics->arena, &reader->program, sizeof reader->program);
}
