#include "runtime/formats/model/queue_keys.h"

#include <string.h>

#define AT(member) offsetof(jslm_queue, member)

/* clang-format off */
static const QueueKey keys[] = {
    {"default", QUEUE_FLAG, AT(is_default), NULL, "default",
     "A job that names no queue goes to this one."},
    {"down", QUEUE_FLAG, AT(down), NULL, "down",
     "The queue starts no jobs for now."},
    {"default-duration", QUEUE_SECONDS, AT(default_duration), "max-duration", "default-duration 1h",
     "The time limit of a job in this queue that gives none."},
    {"max-duration", QUEUE_SECONDS, AT(max_duration), NULL, "max-duration 2d",
     "The longest that a job in this queue may ask for."},
    {"min-nodes", QUEUE_LEAST, AT(nodes), "max-nodes", "min-nodes 2",
     "The fewest nodes that a job in this queue may have."},
    {"max-nodes", QUEUE_MOST, AT(nodes), NULL, "max-nodes 16",
     "The most nodes that a job in this queue may have."},
    {"min-cores", QUEUE_LEAST, AT(cores), "max-cores", "min-cores 8",
     "The fewest cores that a job in this queue may have in all."},
    {"max-cores", QUEUE_MOST, AT(cores), NULL, "max-cores 512",
     "The most cores that a job in this queue may have in all."},
    {"min-gpus", QUEUE_LEAST, AT(gpus), "max-gpus", "min-gpus 1",
     "The fewest GPUs that a job in this queue may have in all."},
    {"max-gpus", QUEUE_MOST, AT(gpus), NULL, "max-gpus 8",
     "The most GPUs that a job in this queue may have in all."},
    {"max-node-cores", QUEUE_COUNT, AT(max_node_cores), NULL, "max-node-cores 16",
     "The most cores that a job in this queue may have on one node."},
    {"max-node-memory", QUEUE_BYTES, AT(max_node_memory), NULL, "max-node-memory 64GiB",
     "The most memory that a job in this queue may have on one node."},
    {"max-core-memory", QUEUE_BYTES, AT(max_core_memory), NULL, "max-core-memory 4GiB",
     "The most memory for each core. A job in this queue that asks for more gets more cores."},
    {"as-slurm", QUEUE_FLAG, AT(as_slurm), NULL, "as-slurm",
     "The queue's limits are read as Slurm reads a partition's."},
    {"as-flux", QUEUE_FLAG, AT(as_flux), NULL, "as-flux",
     "The queue's limits are read as Flux reads them."},
};
/* clang-format on */

_Static_assert(sizeof keys / sizeof *keys == QUEUE_KEY_COUNT, "QUEUE_KEY_COUNT counts the keys");

const QueueKey *queue_key_at(size_t index)
{
    return index < QUEUE_KEY_COUNT ? &keys[index] : NULL;
}

const QueueKey *queue_key_named(const char *name)
{
    for (size_t i = 0; name && i < QUEUE_KEY_COUNT; i++)
        if (strcmp(keys[i].name, name) == 0)
            return &keys[i];
    return NULL;
}

bool queue_get(const jslm_queue *queue, const QueueKey *key, QueueValue *value)
{
    const void *field = (const char *)queue + key->field;
    const jslm_bounds *bounds = field;
    *value = (QueueValue){0};
    switch (key->kind) {
    case QUEUE_FLAG:
        value->number = *(const bool *)field;
        break;
    case QUEUE_SECONDS:
        value->seconds = *(const double *)field;
        break;
    case QUEUE_LEAST:
        value->number = bounds->min;
        break;
    case QUEUE_MOST:
        value->number = bounds->has_max ? bounds->max : 0;
        return bounds->has_max;
    case QUEUE_COUNT:
    case QUEUE_BYTES:
        value->number = *(const uint64_t *)field;
        break;
    }
    return value->number > 0 || value->seconds > 0;
}

void queue_set(jslm_queue *queue, const QueueKey *key, QueueValue value)
{
    void *field = (char *)queue + key->field;
    jslm_bounds *bounds = field;
    switch (key->kind) {
    case QUEUE_FLAG:
        *(bool *)field = value.number > 0;
        break;
    case QUEUE_SECONDS:
        *(double *)field = value.seconds;
        break;
    case QUEUE_LEAST:
        bounds->min = value.number;
        break;
    case QUEUE_MOST:
        bounds->max = value.number;
        bounds->has_max = true;
        break;
    case QUEUE_COUNT:
    case QUEUE_BYTES:
        *(uint64_t *)field = value.number;
        break;
    }
}

bool queue_contradicts(const jslm_queue *queue, const QueueKey *key)
{
    const QueueKey *limit = queue_key_named(key->at_most);
    QueueValue value, most;
    return limit && queue_get(queue, key, &value) && queue_get(queue, limit, &most) &&
           (value.number > most.number || value.seconds > most.seconds);
}
