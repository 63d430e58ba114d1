#include "compiler/target/local/host.h"

#include <stdlib.h>

#include "runtime/formats/hwloc/library.h"

jslm_vertex_info host_vertex(const Host *host, uint32_t vertex)
{
    jslm_vertex_info info = {0};
    jslm_cluster_vertex(host->cluster, vertex, &info);
    return info;
}

/* A thread's id is its place among those that this process may use, in hwloc's order. */
static void number_cpus(Arena *arena, Host *host)
{
    HwlocLibrary hwloc;
    ClusterError error;
    hwloc_topology_t topology;
    if (!load_hwloc_library(&hwloc, &error) || hwloc.topology_init(&topology) != 0)
        return;
    hwloc_bitmap_t bound = hwloc.bitmap_alloc();
    if (bound && hwloc.topology_load(topology) == 0) {
        if (hwloc.get_cpubind(topology, bound, HWLOC_CPUBIND_THREAD) == 0)
            hwloc.topology_restrict(topology, bound, 0);
        hwloc_obj_t thread = hwloc.get_obj_by_depth(topology, 0, 0);
        while (thread->first_child)
            thread = thread->first_child;
        for (; thread; thread = thread->next_cousin)
            PUSH(arena, host->cpus, thread->os_index);
    }
    hwloc.bitmap_free(bound);
    hwloc.topology_destroy(topology);
}

/* If the caller's CUDA_VISIBLE_DEVICES names as many as were found, then those are the ones that were found.
 */
static void name_gpus(Arena *arena, Host *host)
{
    for (uint32_t vertex = 0; vertex < jslm_cluster_vertex_count(host->cluster); vertex++)
        if (same_text(host_vertex(host, vertex).type, "gpu"))
            PUSH(arena, host->gpus, arena_printf(arena, "%u", host->gpus.count));
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    Strings names = {0};
    for (char *rest = visible && *visible ? arena_strdup(arena, visible) : NULL; rest;)
        PUSH(arena, names, strsep(&rest, ","));
    if (names.count == host->gpus.count)
        host->gpus = names;
}

Host host_survey(Arena *arena, const jslm_cluster *cluster)
{
    Host host = {.cluster = cluster};
    host.name = host_vertex(&host, jslm_cluster_host(cluster, 0)).name;
    number_cpus(arena, &host);
    name_gpus(arena, &host);
    return host;
}

const char *host_cpu_list(Arena *arena, const Host *host, Vertices cores)
{
    jslm_idset cpus = {0};
    EACH (core, cores) {
        for (uint32_t vertex = *core; vertex < host_vertex(host, *core).end; vertex++) {
            jslm_vertex_info info = host_vertex(host, vertex);
            if (same_text(info.type, "hardware-thread") && info.id < host->cpus.count &&
                jslm_idset_add(&cpus, host->cpus.items[info.id], host->cpus.items[info.id]) != JSLM_OK)
                out_of_memory();
        }
    }
    jslm_buffer text = {0};
    if (jslm_idset_format(&cpus, &text) != JSLM_OK)
        out_of_memory();
    const char *list = arena_strdup(arena, text.data ? text.data : "");
    jslm_buffer_free(&text);
    jslm_idset_free(&cpus);
    return list;
}

const char *host_gpu_list(Arena *arena, const Host *host, Vertices gpus)
{
    Text list = {0};
    EACH (gpu, gpus)
        text_printf(&list, "%s%s", list.length ? "," : "", host->gpus.items[host_vertex(host, *gpu).id]);
    return text_finish(&list, arena);
}
