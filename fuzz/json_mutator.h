/* Changes a JSON text by whole values, since few changes of bytes leave it JSON. */
#ifndef JSL_FUZZ_JSON_MUTATOR_H
#define JSL_FUZZ_JSON_MUTATOR_H

#include <jansson.h>
#include <string.h>

#include "fuzz/require.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);

typedef struct {
    json_t *container, *value; /* both NULL if there is none */
    const char *key;
    size_t index;
} JsonMember;

/* Each member at any depth is as likely as the others. */
static void pick_member(json_t *container, unsigned *seed, unsigned *seen, JsonMember *picked)
{
    void *at = json_object_iter(container);
    for (size_t i = 0; at || i < json_array_size(container); i++, at = json_object_iter_next(container, at)) {
        JsonMember member = {container, at ? json_object_iter_value(at) : json_array_get(container, i),
                             json_object_iter_key(at), i};
        if ((unsigned)rand_r(seed) % ++*seen == 0)
            *picked = member;
        pick_member(member.value, seed, seen, picked);
    }
}

static JsonMember any_member(json_t *root, unsigned *seed)
{
    JsonMember picked = {0};
    pick_member(root, seed, &(unsigned){0}, &picked);
    return picked;
}

/* Takes a member away, or adds or puts in its place one from elsewhere in the text or from `spares`. */
static void change_member(json_t *root, json_t *spares, unsigned *seed)
{
    JsonMember to = any_member(root, seed), from = any_member(rand_r(seed) % 2 ? root : spares, seed);
    int change = rand_r(seed) % 6;
    if (!to.value || !from.value)
        return;
    if (change == 0 && to.key)
        json_object_del(to.container, to.key);
    else if (change == 0)
        json_array_remove(to.container, to.index);
    else if (to.key)
        json_object_set_new(to.container, change > 2 && from.key ? from.key : to.key,
                            json_deep_copy(from.value));
    else
        (change > 2 ? json_array_insert_new : json_array_set_new)(to.container, to.index,
                                                                  json_deep_copy(from.value));
}

static size_t mutate_json(uint8_t *data, size_t size, size_t most, unsigned seed, const char *spares)
{
    json_t *root = rand_r(&seed) % 4 ? json_loadb((const char *)data, size, 0, NULL) : NULL;
    if (!root)
        return LLVMFuzzerMutate(data, size, most);
    json_t *parsed = json_loads(spares, 0, NULL);
    REQUIRE(parsed);
    change_member(root, parsed, &seed);
    size = json_dumpb(root, (char *)data, most, JSON_COMPACT);
    json_decref(parsed);
    json_decref(root);
    return size < most ? size : most;
}

#endif
