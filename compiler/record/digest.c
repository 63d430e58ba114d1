/*
 * A digest holds what a job does: its commands, files, variables, streams and the shape of its tasks. It
 * leaves out when and where that happens: time, memory, queue, bank, hosts, `limit`, `retry`, `signal` and
 * its number.
 */
#include "compiler/record/digest.h"

#include <stdlib.h>

#include "compiler/base/json.h"
#include "compiler/record/files.h"

typedef struct {
    Arena *arena;
    OptionEssence *essence;
    const char *container_loss;
    Map identities; /* by the job's id */
    Map waits;      /* the hash of each, by dependency_key */
    Map seen;       /* how many siblings have had each identity */
} Siblings;

static void mix_number(uint64_t *hash, int64_t number)
{
    *hash = hash_mix(*hash, (uint64_t)number);
}

static void mix_bytes(uint64_t *hash, const char *bytes, size_t length)
{
    *hash = hash_mix(hash_fnv1a_from(*hash, bytes, length), length);
}

/* What is absent leaves no trace, so that a new setting changes no old digest. */
static void mix(uint64_t *hash, const char *label, const char *text)
{
    if (!text)
        return;
    mix_bytes(hash, label, strlen(label));
    mix_bytes(hash, text, strlen(text));
}

static void mix_json(uint64_t *hash, const char *label, const json_t *value)
{
    char *text = value ? json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT | JSON_SORT_KEYS) : NULL;
    mix(hash, label, text);
    free(text);
}

/* Their order does not matter. */
static void mix_environment(uint64_t *hash, const Environment *environment)
{
    uint64_t sum = 0;
    EACH (variable, *environment) {
        uint64_t one = FNV1A_START;
        mix(&one, "env", variable->name);
        mix(&one, "is", variable->value);
        sum += one;
    }
    mix_number(hash, (int64_t)sum);
}

static void mix_attributes(uint64_t *hash, const char *label, const Attributes *attributes)
{
    EACH (attribute, *attributes) {
        EACH (key, attribute->path)
            mix(hash, label, *key);
        mix_json(hash, "is", attribute->value);
    }
}

/* A slot has one core whether or not it says so. */
static bool is_one_core(const Resource *resource)
{
    return resource_is(resource, ROLE_BIT(ROLE_CORE)) && resource->count.max == 1 &&
           !resource->children.count;
}

static void mix_resources(uint64_t *hash, const Resources *resources)
{
    EACH (item, *resources) {
        const Resource *resource = *item;
        if (resource_is(resource, ROLE_BIT(ROLE_MEMORY)) || is_one_core(resource))
            continue;
        Text count = {0};
        text_add_count(&count, resource->count, resource->unit);
        mix(hash, resource->type ? resource->type->name : "", text_string(&count));
        text_free(&count);
        mix(hash, "via", resource->edge);
        mix_number(hash, resource->total);
        mix_number(hash, resource->alternative * 2 + resource->per_node);
        mix_resources(hash, &resource->children);
        mix(hash, "end", "");
    }
}

static void mix_task(uint64_t *hash, const Task *task)
{
    EACH (word, task->command)
        mix(hash, "word", *word);
    mix(hash, "slot", task->slot->label);
    mix_number(hash, task->count.kind);
    mix_number(hash, task->count.number);
    mix(hash, "per", task->count.per_type);
    mix(hash, "distribution", task->distribution.text);
    mix_environment(hash, &task->environment);
    mix_json(hash, "attributes", task->attributes);
}

static const char *hexadecimal(Arena *arena, uint64_t hash)
{
    return arena_printf(arena, "%016llx", (unsigned long long)hash);
}

static const char *hash_of_values(Arena *arena, const Job *job, bool with_amounts)
{
    uint64_t hash = FNV1A_START;
    Text key = {0};
    job->sweep->identify(job, with_amounts, &key);
    mix(&hash, job->sweep->name, text_string(&key));
    text_free(&key);
    return hexadecimal(arena, hash);
}

/*
 * Asking for more in a cell of a sheet makes no new job, unless only such cells tell two rows apart. Members
 * with the same values are told apart by their order.
 */
static void name_by_values(Siblings *siblings, const Jobs *members)
{
    Arena *arena = siblings->arena;
    Map alike = {0};
    EACH (member, *members) {
        const char *identity = hash_of_values(arena, *member, false);
        ++*(uint32_t *)map_get_or_add(arena, &alike, identity, sizeof(uint32_t));
        map_put(arena, &siblings->identities, (*member)->id, identity);
    }
    EACH (member, *members) {
        if (*(uint32_t *)map_get(&alike, map_get(&siblings->identities, (*member)->id)) == 1)
            continue;
        const char *identity = hash_of_values(arena, *member, true);
        uint32_t *count = map_get_or_add(arena, &siblings->seen, identity, sizeof *count);
        map_put(arena, &siblings->identities, (*member)->id,
                (*count)++ ? arena_printf(arena, "%s-%u", identity, *count) : identity);
    }
}

static const char *identify(Siblings *siblings, const Job *job)
{
    if (!job->sweep || !job->sweep->identify)
        return job->id;
    if (!map_get(&siblings->identities, job->id))
        name_by_values(siblings, &job->sweep->jobs);
    return map_get(&siblings->identities, job->id);
}

static uint64_t hash_of_wait(Siblings *siblings, const Dependency *dependency)
{
    uint64_t *sum = map_get_or_add(siblings->arena, &siblings->waits,
                                   dependency_key(siblings->arena, dependency), sizeof *sum);
    if (*sum)
        return *sum;
    EACH (job, dependency->jobs) {
        uint64_t one = FNV1A_START;
        mix(&one, dependency_scheme(dependency), identify(siblings, *job));
        *sum += one;
    }
    return *sum;
}

static uint64_t digest(Siblings *siblings, const Job *job)
{
    uint64_t hash = FNV1A_START, sum = 0;
    mix_number(&hash, job->kind);
    mix_resources(&hash, &job->resources);
    EACH (task, job->tasks)
        mix_task(&hash, task);
    EACH (file, job->files) {
        mix(&hash, file->executable ? "script" : "file", file->name);
        mix_bytes(&hash, file->data, file->size);
    }
    mix_environment(&hash, &job->environment);
    mix_attributes(&hash, "attr", &job->attributes);
    mix_attributes(&hash, "config", &job->config);
    EACH (option, job->options)
        mix(&hash, option->target, siblings->essence(siblings->arena, option));
    mix(&hash, "cwd", job->cwd.text);
    mix(&hash, "container", job->container.text);
    mix(&hash, "lossy", job->container.text ? siblings->container_loss : NULL);
    EACH (word, job->container_command.words)
        mix(&hash, "container-command", *word);
    EACH (setup, job->setups)
        mix(&hash, "setup", setup->text);
    mix(&hash, "pmi", job->pmi.text);
    mix(&hash, "stdin", job->input.text);
    mix(&hash, "stdout", job->output.text);
    mix(&hash, "stderr", job->error.text);
    mix(&hash, "ready", job->ready.text);
    mix(&hash, "service", job->service.origin ? "" : NULL);
    mix(&hash, "inherit-env", job->clean_environment.origin ? "false" : NULL);
    EACH (dependency, job->dependencies)
        sum += dependency->jobs.count ? hash_of_wait(siblings, dependency) : 0;
    Siblings held = {siblings->arena, .essence = siblings->essence,
                     .container_loss = siblings->container_loss};
    EACH (inner, job->jobs) {
        uint64_t one = FNV1A_START;
        mix(&one, "holds", identify(&held, *inner));
        sum += hash_mix(one, digest(&held, *inner));
    }
    return hash_mix(hash, sum);
}

/* What the digest leaves out. It matters only to a job that is still queued. */
static uint64_t hash_of_request(const Job *job)
{
    uint64_t hash = FNV1A_START;
    EACH_RESOURCE (resource, &job->resources) {
        mix_number(&hash, resource->count.min);
        mix(&hash, "unit", resource->unit);
    }
    EACH (option, job->options)
        mix(&hash, option->target, option->text);
    EACH (requirement, job->requirements)
        mix_json(&hash, "require", requirement->constraint);
    EACH (dependency, job->dependencies)
        mix(&hash, "after", dependency->jobs.count ? NULL : dependency->value);
    const TextSetting places[] = {job->queue, job->bank, job->project, job->within};
    for (size_t i = 0; i < LENGTH_OF(places); i++)
        mix(&hash, "in", places[i].text ? places[i].text : "");
    const double times[] = {job->duration.seconds, job->signal.before.seconds};
    mix_bytes(&hash, (const char *)times, sizeof times);
    mix_number(&hash, job->signal.number);
    mix_number(&hash, job->retry.times);
    mix_number(&hash, job->limit.jobs);
    EACH (inner, job->jobs)
        hash = hash_mix(hash, hash_of_request(*inner));
    return hash;
}

void record_add_jobs(Record *record, const Jobs *jobs, OptionEssence *essence, const char *container_loss)
{
    Arena *arena = record->arena, scratch = {0};
    Siblings siblings = {&scratch, .essence = essence, .container_loss = container_loss};
    EACH (item, *jobs) {
        const Job *job = *item;
        Entry *entry = NEW(arena, Entry);
        *entry = (Entry){.name = job->id,
                         .identity = arena_strdup(arena, identify(&siblings, job)),
                         .digest = hexadecimal(arena, digest(&siblings, job)),
                         .request = hexadecimal(arena, hash_of_request(job)),
                         .retries = (uint32_t)job->retry.times};
        if (job->sweep) {
            Text values = {0};
            if (job->sweep->describe)
                job->sweep->describe(job, &values);
            entry->sweep = job->sweep->name;
            entry->values = text_finish(&values, arena);
        }
        EACH (dependency, job->dependencies)
            if (dependency->jobs.count)
                PUSH(arena, entry->waits, (RecordedWait){dependency->kind, dependency->value});
        index_entry(record, entry);
    }
    arena_free(&scratch);
}
