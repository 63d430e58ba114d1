#include "compiler/site/holder.h"

#include <time.h>

#include "runtime/formats/slurm/text.h"

enum { GRACE_SECONDS = 60 };

static jslm_vertex_info info_of(const jslm_cluster *cluster, uint32_t vertex)
{
    jslm_vertex_info info = {0};
    jslm_cluster_vertex(cluster, vertex, &info);
    return info;
}

uint32_t core_count(const jslm_cluster *cluster, uint32_t host)
{
    uint32_t count = 0;
    for (uint32_t vertex = host + 1, end = info_of(cluster, host).end; vertex < end; vertex++)
        count += same_text(info_of(cluster, vertex).type, "core");
    return count;
}

void holder_take(Arena *arena, Holder *holder, const jslm_cluster *cluster, uint32_t host, Portion *portion)
{
    uint32_t before = holder->holdings.count, cores = 0, cores_taken = 0;
    for (uint32_t vertex = host + 1, end = info_of(cluster, host).end; vertex < end; vertex++) {
        jslm_vertex_info info = info_of(cluster, vertex);
        bool is_core = same_text(info.type, "core");
        bool is_taken = (is_core || same_text(info.type, "gpu")) &&
                        jslm_idset_contains(is_core ? &portion->cores : &portion->gpus, (uint32_t)info.id);
        cores += is_core;
        cores_taken += is_core && is_taken;
        if (is_taken)
            PUSH(arena, holder->holdings, (jslm_holding){.vertex = vertex});
        else if (portion->mebibytes && info.pool && same_text(info.type, "memory"))
            PUSH(arena, holder->holdings,
                 (jslm_holding){.vertex = vertex,
                                .amount = portion->mebibytes < info.size ? portion->mebibytes : info.size});
    }
    if (cores && cores_taken == cores) {
        holder->holdings.count = before;
        PUSH(arena, holder->holdings, (jslm_holding){.vertex = host});
    }
    jslm_idset_free(&portion->cores);
    jslm_idset_free(&portion->gpus);
}

typedef struct {
    Arena *arena;
    const jslm_cluster *cluster;
    Hosts hosts;
} HostSearch;

static jslm_status add_host(void *context, const char *name)
{
    HostSearch *search = context;
    uint32_t host = jslm_cluster_find_host(search->cluster, name);
    if (host != JSLM_NONE)
        PUSH(search->arena, search->hosts, host);
    return JSLM_OK;
}

Hosts hosts_named(Arena *arena, const jslm_cluster *cluster, const char *hostlist)
{
    HostSearch search = {.arena = arena, .cluster = cluster};
    must_have_memory(slurm_hostlist_each(hostlist, add_host, &search, NULL) != JSLM_NO_MEMORY);
    return search.hosts;
}

bool idset_add_text(jslm_idset *set, const char *text)
{
    jslm_idset more = {0};
    jslm_status status = jslm_idset_parse(text, &more, NULL);
    for (size_t i = 0; status == JSLM_OK && i < more.range_count; i++)
        status = jslm_idset_add(set, more.ranges[i].first, more.ranges[i].last);
    must_have_memory(status != JSLM_NO_MEMORY);
    jslm_idset_free(&more);
    return status == JSLM_OK;
}

int64_t end_of_running(int64_t stated_end)
{
    int64_t now = time(NULL);
    return stated_end > now ? stated_end : now + GRACE_SECONDS;
}
