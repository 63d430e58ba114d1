/*
 * Groups jobs into scripts. The jobs of a sweep that ask and wait alike share one, wherever they stand in the
 * sweep. Only the driver knows the site's limits, so it is arrays.awk that cuts a script into arrays.
 */
#include <stdlib.h>

#include "compiler/base/arithmetic.h"
#include "compiler/target/slurm/slurm.h"

typedef struct {
    SlurmScript script;
    uint32_t depth; /* of the longest chain of jobs before its own; those it waits for have less */
    uint32_t place; /* in the order of submission, in which depth breaks ties */
    uint32_t first; /* the position of its first job in the shipment */
} Group;

typedef VECTOR(Group *) Groups;

/* The greatest among a job's, or a whole sweep's. */
typedef struct {
    uint32_t depth, place;
} Reach;

typedef struct {
    const Emitter *emitter;
    Arena *arena;
    Map jobs, sweeps; /* their Reach, by the job's id and the sweep's name */
    Map wait_classes; /* by the text of the waits */
} Grouper;

static Reach *reach_of(Arena *arena, Map *reaches, const char *name)
{
    Reach *reach = map_get(reaches, name);
    if (!reach)
        map_put(arena, reaches, name, reach = NEW(arena, Reach));
    return reach;
}

/* Takes the job past all that it waits for, and returns how far that is. */
static Reach extend_reach(Grouper *grouper, const Job *job, Reach least)
{
    EACH (dependency, job->dependencies) {
        if (!dependency->jobs.count)
            continue;
        const Job *other = dependency->jobs.items[0];
        const Reach *before = dependency->jobs.count > 1 ? map_get(&grouper->sweeps, other->sweep->name)
                                                         : map_get(&grouper->jobs, other->id);
        least = (Reach){larger(least.depth, before->depth + 1), larger(least.place, before->place)};
    }
    *reach_of(grouper->arena, &grouper->jobs, job->id) = least;
    if (job->sweep) {
        Reach *all = reach_of(grouper->arena, &grouper->sweeps, job->sweep->name);
        *all = (Reach){larger(all->depth, least.depth), larger(all->place, least.place)};
    }
    return least;
}

/* ---- Like dependencies ---- */

/* Whether `aftercorr` could say it. */
static bool is_on_member(const Dependency *dependency)
{
    return dependency->kind == AFTER_OK && dependency->jobs.count == 1 && dependency->jobs.items[0]->sweep;
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Equal for jobs that wait for the same, in any order; unless `is_exact`, for any members of the same sweeps.
 */
static const char *waits_text(Arena *arena, const Job *job, bool is_exact)
{
    Strings waits = {0};
    EACH (dependency, job->dependencies)
        if (!is_exact && is_on_member(dependency))
            PUSH(arena, waits, arena_printf(arena, "one of %s", dependency->jobs.items[0]->sweep->name));
        else
            PUSH(arena, waits,
                 arena_printf(arena, "%s %u %s", dependency_scheme(dependency), dependency->jobs.count,
                              dependency->value));
    if (waits.count)
        qsort((void *)waits.items, waits.count, sizeof *waits.items, by_text);
    Text text = {0};
    EACH (wait, waits)
        text_printf(&text, "%s\n", *wait);
    return text_finish(&text, arena);
}

static Group *group_for(Arena *arena, Map *groups, const char *key, uint32_t depth, SlurmMember member)
{
    Group *group = map_get(groups, key);
    if (!group) {
        group = arena_copy(arena, &(Group){.depth = depth, .first = member.number}, sizeof *group);
        map_put(arena, groups, arena_strdup(arena, key), group);
    }
    PUSH(arena, group->script.members, member);
    return group;
}

static void add_job(Grouper *grouper, Map *groups, SlurmMember member)
{
    Arena scratch = {0};
    const Emitter brief = {grouper->emitter->name, grouper->emitter->options, NULL, &scratch};
    const Job *job = member.job;
    uint32_t depth = extend_reach(grouper, job, (Reach){0}).depth;
    const char *key = job->id;
    SlurmShape shape = slurm_shape(&brief, job);
    bool may_be_array = job->sweep && shape.parts.count == 1;
    if (may_be_array) {
        const char *hosts = slurm_constraint(&brief, job, &shape).only_hosts;
        key =
            arena_printf(&scratch, "%s %u %lld %s\n%s%s", job->sweep->name, depth, (long long)job->limit.jobs,
                         hosts ? hosts : "", slurm_directives(&brief, job), waits_text(&scratch, job, false));
    }
    group_for(grouper->arena, groups, key, depth, member)->script.is_array = may_be_array;
    arena_free(&scratch);
}

/* A member's partners are the members of other sweeps that it waits for, and not all of its group do. */
static void find_partners(Arena *arena, SlurmMembers *members)
{
    Map last_waiters = {0}; /* of each job that all members so far wait for */
    EACH (member, *members)
        EACH (dependency, member->job->dependencies)
            if (is_on_member(dependency) &&
                (member == members->items || map_get(&last_waiters, dependency->value) == member - 1))
                map_put(arena, &last_waiters, dependency->value, member);
    const SlurmMember *last = &members->items[members->count - 1];
    EACH (member, *members)
        EACH (dependency, member->job->dependencies)
            if (is_on_member(dependency) && map_get(&last_waiters, dependency->value) != last)
                PUSH(arena, member->partners, dependency->jobs.items[0]);
}

/*
 * Members that wait for the very same jobs can be an array, and so can members that each wait for another.
 * `b(i, j) after a(i)` allows both, and takes whichever makes fewer.
 */
static void add_in_fewest_arrays(Grouper *grouper, Group *group, Groups *all)
{
    Arena *arena = grouper->arena;
    Map exact = {0};
    uint32_t largest = 0;
    EACH (member, group->script.members) {
        Group *same = group_for(arena, &exact, waits_text(arena, member->job, true), group->depth, *member);
        same->script.is_array = group->script.is_array;
        largest = larger(largest, same->script.members.count);
    }
    if (exact.entries.count > largest) {
        find_partners(arena, &group->script.members);
        group->script.wait_class = WAITS_UNLIKE_ANY;
        PUSH(arena, *all, group);
        return;
    }
    EACH (entry, exact.entries) {
        Group *same = entry->value;
        const Group *earlier = map_get(&grouper->wait_classes, entry->key);
        if (!earlier)
            map_put(arena, &grouper->wait_classes, entry->key, earlier = same);
        same->script.wait_class = *entry->key ? (int64_t)earlier->first + 1 : WAITS_FOR_NOTHING;
        PUSH(arena, *all, same);
    }
}

/* ---- Indices and order ---- */

/* A sweep over a list is named by position, so an imported one has its indices only in that variable. */
static int64_t own_index(const Job *job)
{
    const char *dot = strrchr(job->id, '.');
    EACH (variable, job->environment)
        if (same_text(variable->name, "SLURM_ARRAY_TASK_ID") && variable->value)
            return strtoll(variable->value, NULL, 10);
    return dot ? strtoll(dot + 1, NULL, 10) : -1;
}

/* `sim.7` is index 7, as scripts that read SLURM_ARRAY_TASK_ID expect, if all the names allow it. */
static void set_indices(SlurmScript *script)
{
    enum { LARGEST_INDEX = 4000000 }; /* of any Slurm */
    bool names_will_do = true;
    int64_t last = -1;
    if (script->is_array && script->members.count == 1)
        script->is_array = script->members.items->job->sweep->jobs.count == 1;
    EACH (member, script->members) {
        int64_t index = own_index(member->job);
        names_will_do &= script->is_array && index > last && index <= LARGEST_INDEX;
        member->index = (uint32_t)(last = index);
    }
    if (!names_will_do)
        EACH (member, script->members)
            member->index = (uint32_t)(member - script->members.items);
}

static int by_place(const void *a, const void *b)
{
    const Group *one = *(Group *const *)a, *other = *(Group *const *)b;
    const uint32_t keys[][2] = {
        {one->place, other->place}, {one->depth, other->depth}, {one->first, other->first}};
    for (size_t i = 0; i < LENGTH_OF(keys); i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1] ? -1 : 1;
    return 0;
}

/* A group stands where its first job does, unless another of its jobs waits for a later one. */
static void put_in_order(Grouper *grouper, Groups *groups)
{
    qsort((void *)groups->items, groups->count, sizeof(Group *), by_place); /* none has a place yet */
    EACH (each, *groups) {
        Group *group = *each;
        group->place = group->first;
        for (int pass = 0; pass < 2; pass++) /* the second gives the group's place to all its jobs */
            EACH (member, group->script.members)
                group->place = extend_reach(grouper, member->job, (Reach){group->depth, group->place}).place;
    }
    qsort((void *)groups->items, groups->count, sizeof(Group *), by_place);
}

SlurmScripts slurm_scripts(const Emitter *emitter, const Jobs *jobs)
{
    Grouper grouper = {.emitter = emitter, .arena = emitter->scratch};
    Map alike = {0};
    EACH (job, *jobs)
        add_job(&grouper, &alike, (SlurmMember){.job = *job, .number = (uint32_t)(job - jobs->items)});
    Groups groups = {0};
    EACH (entry, alike.entries)
        add_in_fewest_arrays(&grouper, entry->value, &groups);
    SlurmScripts scripts = {0};
    if (groups.count)
        put_in_order(&grouper, &groups);
    EACH (group, groups) {
        set_indices(&(*group)->script);
        (*group)->script.number = scripts.count;
        PUSH(emitter->scratch, scripts, &(*group)->script);
    }
    return scripts;
}
