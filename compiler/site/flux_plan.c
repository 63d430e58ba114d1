/* What jsl's own scheduler tells of a Flux instance: its cluster, and its plan. */
#include <math.h>
#include <stdlib.h>

#include "compiler/base/base64.h"
#include "compiler/site/parts.h"
#include "runtime/formats/model/queue_json.h"
#include "runtime/formats/timestamp.h"

jslm_cluster *scheduled_cluster(Arena *arena, const char *rv2, const jslm_cluster *instance,
                                ClusterError *error)
{
    Text text = {0};
    text_add(&text, rv2);
    Writer writer = writer_open(&text);
    jslm_queue queue;
    for (uint32_t i = 0; jslm_cluster_queue(instance, i, &queue); i++) {
        write_text(&writer, "{\"type\":\"queue\"");
        queue_write_json(&queue, &writer);
        write_text(&writer, "}\n");
    }
    must_have_memory(jslm_writer_close(&writer) == JSLM_OK);
    const char *whole = text_finish(&text, arena);
    return understood(cluster_read_bytes(whole, strlen(whole), error), "flux", error);
}

static const char *copy_at(Arena *arena, const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text && *text ? arena_strdup(arena, text) : NULL;
}

static Strings names_at(Arena *arena, const json_t *object, const char *key)
{
    Strings names = {0};
    size_t i;
    const json_t *name;
    json_array_foreach(json_object_get(object, key), i, name) if (json_is_string(name))
        PUSH(arena, names, arena_strdup(arena, json_string_value(name)));
    return names;
}

/* Starts and ends are all rounded up, so that what does not overlap still does not. */
static int64_t time_at(const json_t *object, const char *key, int64_t absent)
{
    double seconds = json_number_value(json_object_get(object, key));
    return seconds > 0 && seconds < 0x1p50 ? (int64_t)ceil(seconds) : absent;
}

static void free_allocation(void *allocation)
{
    jslm_allocation_free(allocation);
}

static bool read_allocation(Arena *arena, const jslm_cluster *cluster, const json_t *object, PlanEntry *entry,
                            ClusterError *error)
{
    const char *encoded = json_string_value(json_object_get(object, "allocation"));
    if (!encoded)
        return true;
    Arena scratch = {0};
    size_t size = 0;
    const void *bytes = base64_decode(&scratch, encoded, &size);
    jslm_allocation *allocation = NULL;
    jslm_error cause = {.message = "it is not base64"};
    must_have_memory(!bytes ||
                     jslm_allocation_decode(cluster, bytes, size, &allocation, &cause) != JSLM_NO_MEMORY);
    arena_free(&scratch);
    arena_defer(arena, free_allocation, allocation);
    entry->allocation = allocation;
    return allocation || cluster_fail(error, CLUSTER_UNREADABLE, NOWHERE,
                                      "cannot read what the scheduler's plan gives to %.80s: %s", entry->name,
                                      cause.message);
}

static bool add_entry(const Question *question, const jslm_cluster *cluster, const json_t *object,
                      bool is_reservation, ClusterError *error)
{
    Arena *arena = question->arena;
    PlanEntry entry = {.name = copy_at(arena, object, is_reservation ? "name" : "id"),
                       .is_reservation = is_reservation,
                       .is_running = json_is_true(json_object_get(object, "running")),
                       .start = time_at(object, "start", 0),
                       .end = time_at(object, "end", JSLM_FOREVER),
                       .users = names_at(arena, object, "users"),
                       .groups = names_at(arena, object, "groups"),
                       .title = is_reservation ? NULL : copy_at(arena, object, "name"),
                       .user = copy_at(arena, object, "user"),
                       .bank = copy_at(arena, object, "bank"),
                       .within = copy_at(arena, object, "within"),
                       .reason = copy_at(arena, object, is_reservation ? "trouble" : "reason")};
    entry.name = entry.name ? entry.name : "?";
    if (!read_allocation(arena, cluster, object, &entry, error))
        return false;
    int64_t estimate = time_at(object, "estimate", 0);
    if (estimate && !entry.allocation)
        entry.reason = arena_printf(arena, "%s%sit may start at %s", entry.reason ? entry.reason : "",
                                    entry.reason ? "; " : "", timestamp_of(estimate).text);
    PUSH(arena, question->plan->entries, entry);
    return true;
}

bool read_plan(const Question *question, const jslm_cluster *cluster, const json_t *plan, ClusterError *error)
{
    const char *digest = json_string_value(json_object_get(plan, "digest"));
    if (!digest || strtoull(digest, NULL, 16) != jslm_cluster_digest(cluster))
        return cluster_fail(
            error, CLUSTER_UNREADABLE, NOWHERE,
            "the scheduler's plan is not for the cluster that it gave; if it was just reloaded, "
            "ask again");
    question->plan->is_known = true;
    size_t i;
    const json_t *object;
    json_array_foreach(json_object_get(plan, "reservations"), i,
                       object) if (!add_entry(question, cluster, object, true, error)) return false;
    json_array_foreach(json_object_get(plan, "jobs"), i,
                       object) if (!add_entry(question, cluster, object, false, error)) return false;
    return true;
}
