#include "runtime/flux/shell/devices.h"

#include <string.h>

static jslm_vertex_info info_of(const jslm_cluster *cluster, uint32_t vertex)
{
    jslm_vertex_info info = {.type = "", .parent = JSLM_NONE};
    jslm_cluster_vertex(cluster, vertex, &info);
    return info;
}

static bool add_id(jslm_idset *ids, int64_t id)
{
    return jslm_idset_add(ids, (uint32_t)id, (uint32_t)id) == JSLM_OK;
}

/* Flux can bind to a thread only by way of its core. */
static bool add_thread(Devices *devices, const jslm_cluster *cluster, uint32_t vertex, uint32_t parent)
{
    jslm_vertex_info core = info_of(cluster, parent);
    if (strcmp(core.type, "core") != 0 || jslm_idset_contains(&devices->cores, (uint32_t)core.id))
        return true;
    int index = 0;
    for (uint32_t before = parent + 1; before < vertex; before++)
        index += strcmp(info_of(cluster, before).type, "hardware-thread") == 0;
    devices->threads = devices->threads ? devices->threads : json_array();
    return json_array_append_new(devices->threads, json_pack("[I i]", (json_int_t)core.id, index)) == 0;
}

bool devices_add(Devices *devices, const jslm_cluster *cluster, const jslm_grant *grant, bool holds_grants)
{
    jslm_vertex_info granted = info_of(cluster, grant->vertex);
    devices->named_cores += strcmp(granted.type, "core") == 0;
    uint32_t end = grant->exclusive ? granted.end : grant->vertex + !holds_grants;
    bool is_sound = true;
    for (uint32_t vertex = grant->vertex; is_sound && vertex < end; vertex++) {
        jslm_vertex_info info = info_of(cluster, vertex);
        if (strcmp(info.type, "core") == 0)
            is_sound = add_id(&devices->cores, info.id);
        else if (strcmp(info.type, "gpu") == 0)
            is_sound = add_id(&devices->gpus, info.id);
        else if (strcmp(info.type, "hardware-thread") == 0)
            is_sound = add_thread(devices, cluster, vertex, info.parent);
    }
    return is_sound;
}

static bool append_idset(json_t *list, const jslm_idset *ids)
{
    jslm_buffer text = {0};
    bool is_sound = jslm_idset_format(ids, &text) == JSLM_OK &&
                    json_array_append_new(list, json_stringn(text.length ? text.data : "", text.length)) == 0;
    jslm_buffer_free(&text);
    return is_sound;
}

bool devices_append(const Devices *devices, json_t *list)
{
    return append_idset(list, &devices->cores) &&
           json_array_append_new(list, devices->threads ? json_incref(devices->threads) : json_array()) ==
               0 &&
           append_idset(list, &devices->gpus);
}

void devices_free(Devices *devices)
{
    jslm_idset_free(&devices->cores);
    jslm_idset_free(&devices->gpus);
    json_decref(devices->threads);
}
