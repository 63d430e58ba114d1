/* Asks Flux, through one script in its own Python. */
#include <time.h>

#include "compiler/base/json.h"
#include "compiler/site/parts.h"
#include "runtime/formats/flux/instance.h"
#include "runtime/util/bisect.h"

/* compiler/target/flux/survey.py, which the Makefile embeds. */
extern const char flux_survey[];

static const char *text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static const char *json_text_at(Arena *arena, const json_t *object, const char *key)
{
    Text text = {0};
    if (json_object_get(object, key))
        text_add_json(&text, json_object_get(object, key), JSON_ONE_LINE);
    return text_finish(&text, arena);
}

static jslm_cluster *read_cluster(Arena *arena, const json_t *answer, ClusterError *error)
{
    const char *inventory = json_text_at(arena, answer, "R"), *config = json_text_at(arena, answer, "config");
    jslm_idset down = {0};
    idset_add_text(&down, text_at(answer, "down"));
    jslm_cluster *cluster =
        flux_read_instance(inventory, strlen(inventory), config, strlen(config), &down, error);
    jslm_idset_free(&down);
    if (!understood(cluster, "flux", error) || !json_object_get(answer, "rv2"))
        return cluster;
    jslm_cluster *scheduled = scheduled_cluster(arena, text_at(answer, "rv2"), cluster, error);
    jslm_cluster_free(cluster);
    return scheduled;
}

static int64_t rank_at(const jslm_cluster *cluster, uint32_t index)
{
    jslm_vertex_info info = {.rank = -1};
    jslm_cluster_vertex(cluster, jslm_cluster_host(cluster, index), &info);
    return info.rank;
}

static void take_portion(Arena *arena, Holder *holder, const jslm_cluster *cluster, const json_t *held)
{
    int64_t rank = json_integer_value(json_object_get(held, "rank"));
    uint32_t at;
    BISECT(at, jslm_cluster_host_count(cluster), rank_at(cluster, at) < rank);
    if (rank_at(cluster, at) != rank)
        return;
    Portion portion = {0};
    idset_add_text(&portion.cores, text_at(held, "core"));
    idset_add_text(&portion.gpus, text_at(held, "gpu"));
    holder_take(arena, holder, cluster, jslm_cluster_host(cluster, at), &portion);
}

static void add_holders(const Question *question, const jslm_cluster *cluster, const json_t *answer)
{
    Arena *arena = question->arena;
    size_t i, j;
    const json_t *job, *held;
    json_array_foreach(json_object_get(answer, "jobs"), i, job)
    {
        int64_t end = json_integer_value(json_object_get(job, "end"));
        Holder holder = {.name = arena_strdup(arena, text_at(job, "id")),
                         .user = arena_strdup(arena, text_at(job, "user")),
                         .start = json_integer_value(json_object_get(job, "start")),
                         .end = end ? end_of_running(end) : JSLM_FOREVER};
        json_array_foreach(json_object_get(job, "holds"), j, held)
            take_portion(arena, &holder, cluster, held);
        PUSH(arena, *question->holders, holder);
    }
    Holder hidden = {.name = "hidden jobs", .start = time(NULL), .end = JSLM_FOREVER, .is_unknown = true};
    json_array_foreach(json_object_get(answer, "unexplained"), j, held)
        take_portion(arena, &hidden, cluster, held);
    PUSH(arena, *question->holders, hidden);
}

Call flux_python(Arena *arena, const char *script, const char *argument)
{
    /* The first statement keeps a file in this folder from being taken for one of Python's modules. */
    script = arena_printf(arena, "import sys; sys.path = [*filter(None, sys.path)]\n%s", script);
    const char *words[] = {"flux", "python", "-c", script, argument, NULL};
    return (Call){.words = arena_copy(arena, (const void *)words, sizeof words), .name = "flux python"};
}

jslm_cluster *ask_flux(const Question *question, Arena *scratch, ClusterError *error)
{
    Call call = flux_python(scratch, flux_survey, question->holders ? "jobs" : NULL);
    if (!calls_run(scratch, &call, 1, error) || !call_succeeded(&call, error))
        return NULL;
    json_t *answer = json_loadb(call.output, call.output_size, 0, NULL);
    jslm_cluster *cluster = NULL;
    if (json_object_get(answer, "R"))
        cluster = read_cluster(scratch, answer, error);
    else
        fail_on_answer(&call, "hosts", error);
    const json_t *plan = json_object_get(answer, "plan");
    if (cluster && question->holders && !plan)
        add_holders(question, cluster, answer);
    if (cluster && question->holders && plan && !read_plan(question, cluster, plan, error)) {
        jslm_cluster_free(cluster);
        cluster = NULL;
    }
    json_decref(answer);
    return cluster;
}
