/* Finds the jobs that jobspecs wait for by name, in one file or across several. */
#include "compiler/check/checks.h"

/* The jobs that go by one name, in the order given. */
typedef struct {
    Jobs jobs;
    uint32_t passed;         /* how many of them come before the job at hand */
    uint32_t awaited, last;  /* how many are waited for, and which the latest dependency meant */
    const Dependency *first; /* that names them */
} Namesakes;

typedef struct {
    Arena *arena;
    Map names, imported_ids, sweeps;
    bool across_files;
} Resolver;

const char *imported_id(Arena *arena, const char *name)
{
    char *id = arena_strdup(arena, name), *dot = strrchr(id, '.');
    if (dot)
        *dot = '_';
    return id;
}

static const char *name_of(const Job *job)
{
    return job->given_id ? job->given_id : job->id;
}

/* Two builds joined in one file repeat their names, so a name means the last job that had it, else the next.
 */
static bool resolve_name(const Resolver *resolver, const Job *job, DependencyKind kind,
                         Dependency *dependency)
{
    Namesakes *same = map_get(&resolver->names, dependency->value);
    if (!same && !(same = map_get(&resolver->imported_ids, dependency->value)))
        return false;
    uint32_t chosen = same->passed ? same->passed - 1 : 0;
    /* The id of a job already submitted is not that of one further down its own file. */
    if (dependency->kind == kind && !same->passed &&
        span_source(same->jobs.items[chosen]->span) == span_source(job->span))
        return false;
    if (dependency->kind != kind) {
        same->awaited += !same->first || same->last != chosen;
        same->last = chosen;
        same->first = same->first ? same->first : arena_copy(resolver->arena, dependency, sizeof *dependency);
    }
    *dependency = dependency_on(kind, (Jobs){&same->jobs.items[chosen], 1, 1}, dependency->span);
    return true;
}

/* The jobs of a batch name a whole sweep so. */
static bool resolve_sweep(const Resolver *resolver, DependencyKind kind, Dependency *dependency)
{
    const Sweep *sweep = map_get(&resolver->sweeps, dependency->value);
    if (!sweep || json_object_size(dependency->keys) != 1 ||
        !json_is_true(json_object_get(dependency->keys, "sweep")))
        return false;
    *dependency = dependency_on(kind, sweep->jobs, dependency->span);
    return true;
}

static bool resolve(const Resolver *resolver, const Job *job, Dependency *dependency)
{
    bool is_id = resolver->across_files && dependency->kind >= AFTER_OK && !dependency->jobs.count;
    DependencyKind kind = is_id ? dependency->kind : unresolved_kind(dependency);
    if (kind == DEPENDENCY_OTHER || (kind == AFTER_READY && !job->batch))
        return false;
    return dependency->keys ? resolve_sweep(resolver, kind, dependency)
                            : resolve_name(resolver, job, kind, dependency);
}

/* Whether the `left` dependencies from `first` on start with one for each job of a sweep, in its order. */
static bool lists_sweep(const Dependency *first, uint32_t left)
{
    const Sweep *sweep = first->jobs.count == 1 ? first->jobs.items[0]->sweep : NULL;
    bool lists = sweep && sweep->jobs.count <= left;
    for (uint32_t i = 0; lists && i < sweep->jobs.count; i++)
        lists = first[i].kind == first->kind && first[i].jobs.count == 1 &&
                first[i].jobs.items[0] == sweep->jobs.items[i];
    return lists;
}

static void fold_sweeps(Job *job)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < job->dependencies.count; i++) {
        Dependency next = job->dependencies.items[i];
        if (lists_sweep(&job->dependencies.items[i], job->dependencies.count - i)) {
            next = dependency_on(next.kind, next.jobs.items[0]->sweep->jobs, next.span);
            i += next.jobs.count - 1;
        }
        job->dependencies.items[kept++] = next;
    }
    job->dependencies.count = kept;
}

/* In joined builds each namesake is waited for by its own. Otherwise the choice was a guess. */
static void report_guesses(const Resolver *resolver, Diagnostics *diagnostics)
{
    EACH (entry, resolver->names.entries) {
        const Namesakes *same = entry->value;
        if (same->first && same->awaited < same->jobs.count)
            add_advice(report(diagnostics, W_LOST_DEPENDENCY, same->first->span,
                              "%u jobs are called `%s`, and this waits for only the last one before it, or "
                              "else the first after it",
                              same->jobs.count, entry->key),
                       "give the jobs different names");
    }
}

static bool has_unresolved(const Jobs *jobs)
{
    EACH (job, *jobs)
        EACH (dependency, (*job)->dependencies)
            if (!dependency->jobs.count && dependency->kind != NOT_BEFORE)
                return true;
    return false;
}

void resolve_dependencies(Jobs *jobs, bool across_files, Diagnostics *diagnostics)
{
    Resolver resolver = {.arena = diagnostics->arena, .across_files = across_files};
    if (!has_unresolved(jobs))
        return;
    EACH (job, *jobs) {
        Namesakes *same = map_get_or_add(resolver.arena, &resolver.names, name_of(*job), sizeof *same);
        PUSH(resolver.arena, same->jobs, *job);
        if ((*job)->given_id && !(*job)->writes_id && strchr((*job)->given_id, '.'))
            map_put(resolver.arena, &resolver.imported_ids, imported_id(resolver.arena, (*job)->given_id),
                    same);
        if ((*job)->sweep)
            map_put(resolver.arena, &resolver.sweeps, (*job)->sweep->name, (*job)->sweep);
    }
    bool has_resolved = false;
    EACH (job, *jobs) {
        EACH (dependency, (*job)->dependencies)
            has_resolved |= !(*job)->damaged && resolve(&resolver, *job, dependency);
        fold_sweeps(*job);
        ((Namesakes *)map_get(&resolver.names, name_of(*job)))->passed++;
    }
    report_guesses(&resolver, diagnostics);
    if (has_resolved)
        order_jobs(jobs, diagnostics);
}

void report_absent_jobs(const Jobs *jobs, Diagnostics *diagnostics)
{
    EACH (job, *jobs) {
        EACH (dependency, (*job)->dependencies)
            if (!(*job)->damaged && unresolved_kind(dependency) != DEPENDENCY_OTHER)
                add_advice(report(diagnostics, W_LOST_DEPENDENCY, dependency->span,
                                  "`%s` waits for `%s`, which is not among the jobs given", (*job)->id,
                                  dependency->value),
                           "put the jobspecs of both in one file");
        report_absent_jobs(&(*job)->jobs, diagnostics);
    }
}
