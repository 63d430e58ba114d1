#include "compiler/schedule/schedule.h"

static void free_schedule(void *schedule)
{
    schedule_free(schedule);
}

Schedule *schedule_in(Arena *arena, const jslm_cluster *cluster)
{
    Schedule *schedule = NEW(arena, Schedule);
    schedule->cluster = cluster;
    arena_defer(arena, free_schedule, schedule);
    return schedule;
}

jslm_vertex_info vertex_info(const jslm_cluster *cluster, uint32_t vertex)
{
    jslm_vertex_info info = {0};
    jslm_cluster_vertex(cluster, vertex, &info);
    return info;
}

const char *hostlist_of(Arena *arena, const char *const *names, size_t count)
{
    Text list = {0};
    must_have_memory(jslm_hostlist_format(names, count, &list) != JSLM_NO_MEMORY);
    return text_finish(&list, arena);
}
