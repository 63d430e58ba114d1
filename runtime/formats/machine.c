/*
 * Walks hwloc's tree, passing over the caches and groups that are no resources. Cores and GPUs get the ids
 * that Flux gives them, so that an R made here means the same there.
 */
#include "runtime/formats/machine.h"

#include <string.h>

#include "runtime/formats/assembly.h"
#include "runtime/formats/error.h"

typedef struct {
    Assembly assembly;
    jslm_buffer gpus; /* of hwloc_obj_t, by id */
} Machine;

/* What the walk knows of the objects above the one it is at. */
typedef struct {
    uint32_t vertex;
    bool in_core;
    bool shows_numa; /* the socket, or a machine with no sockets, has several NUMA domains */
} Above;

static const char *info_of(hwloc_obj_t object, const char *key)
{
    for (unsigned i = 0; i < object->infos_count; i++)
        if (strcmp(object->infos[i].name, key) == 0)
            return object->infos[i].value;
    return NULL;
}

/* ---- GPUs --------------------------------------------------------------------------------------------- */

/* NULL unless the object is a device for computing; one that only drives a display is not. */
static const char *compute_backend(hwloc_obj_t object)
{
    static const char *const backends[] = {"CUDA", "NVML", "OpenCL", "RSMI"};
    const char *backend = object->type == HWLOC_OBJ_OS_DEVICE ? info_of(object, "Backend") : NULL;
    for (size_t i = 0; backend && i < sizeof backends / sizeof *backends; i++)
        if (strcmp(backend, backends[i]) == 0)
            return backends[i];
    return NULL;
}

static hwloc_obj_t first_on_card(hwloc_obj_t device)
{
    return device->parent->type == HWLOC_OBJ_PCI_DEVICE ? device->parent->io_first_child : device;
}

/* Each backend lists a card again, so only the first counts. It may list several: the card's partitions. */
static bool is_gpu(hwloc_obj_t device)
{
    if (!compute_backend(device))
        return false;
    hwloc_obj_t first = first_on_card(device);
    while (!compute_backend(first))
        first = first->next_sibling;
    return compute_backend(first) == compute_backend(device);
}

static bool list_gpus(Machine *machine, hwloc_obj_t device)
{
    for (; device; device = device->next_cousin)
        if (is_gpu(device) && jslm_buffer_append(&machine->gpus, &device, sizeof device) != JSLM_OK)
            return cluster_fail_memory(machine->assembly.error);
    return true;
}

static bool copy_gpu_info(Machine *machine, uint32_t vertex, hwloc_obj_t gpu, const char *from,
                          const char *to)
{
    const char *value = info_of(gpu, from);
    for (hwloc_obj_t other = first_on_card(gpu); !value && other; other = other->next_sibling)
        value = info_of(other, from);
    return !value || !*value || assembly_set_attribute(&machine->assembly, vertex, to, value);
}

/* hwloc hangs a device on the highest object that is as near as any; we want the lowest, short of a core. */
static hwloc_obj_t home_of(hwloc_obj_t device)
{
    hwloc_obj_t home = device;
    while (!home->cpuset)
        home = home->parent;
    while (home->arity == 1 && home->first_child->type != HWLOC_OBJ_CORE && home->first_child->arity > 0)
        home = home->first_child;
    return home;
}

static bool add_gpus(Machine *machine, hwloc_obj_t object, uint32_t parent)
{
    const hwloc_obj_t *gpus = (const hwloc_obj_t *)machine->gpus.data;
    for (size_t id = 0; id < machine->gpus.length / sizeof *gpus; id++) {
        if (home_of(gpus[id]) != object)
            continue;
        uint32_t vertex = assembly_add_plain(&machine->assembly, parent, "gpu", (int64_t)id);
        if (vertex == JSLM_NONE || !copy_gpu_info(machine, vertex, gpus[id], "GPUModel", "model") ||
            !copy_gpu_info(machine, vertex, gpus[id], "GPUVendor", "vendor"))
            return false;
    }
    return true;
}

/* ---- Memory ------------------------------------------------------------------------------------------- */

/* Some machines show each GPU's memory as a NUMA node. Older files tell it only by being near no socket. */
static bool is_main_memory(hwloc_obj_t object)
{
    hwloc_obj_t holder = object->parent;
    bool apart = holder->type == HWLOC_OBJ_GROUP && holder->arity == 0 && holder->parent->depth == 0;
    return object->type == HWLOC_OBJ_NUMANODE && !apart &&
           !(object->subtype && strcmp(object->subtype, "GPUMemory") == 0);
}

static bool add_memory(Machine *machine, hwloc_obj_t object, uint32_t parent)
{
    for (hwloc_obj_t memory = object->memory_first_child; memory; memory = memory->next_sibling) {
        uint64_t size = is_main_memory(memory) ? memory->attr->numanode.local_memory >> 20 : 0;
        if (size > 0 && assembly_add_pool(&machine->assembly, parent, "memory", size, "MiB") == JSLM_NONE)
            return false;
    }
    return true;
}

static bool is_numa_domain(hwloc_obj_t object)
{
    return object->type != HWLOC_OBJ_PACKAGE && object->memory_arity > 0 && object->arity > 0;
}

/* Those beneath the object, but not inside a further socket. */
static unsigned count_numa_domains(hwloc_obj_t object)
{
    unsigned count = 0;
    for (hwloc_obj_t child = object->first_child; child; child = child->next_sibling)
        if (child->type != HWLOC_OBJ_PACKAGE)
            count += is_numa_domain(child) ? 1 : count_numa_domains(child);
    return count;
}

static bool holds_sockets(hwloc_obj_t object)
{
    for (hwloc_obj_t child = object->first_child; child; child = child->next_sibling)
        if (child->type == HWLOC_OBJ_PACKAGE || holds_sockets(child))
            return true;
    return false;
}

/* ---- The tree ----------------------------------------------------------------------------------------- */

static bool descend(Machine *machine, Above *above, const char *type, int64_t id)
{
    above->vertex = assembly_add_plain(&machine->assembly, above->vertex, type, id);
    return above->vertex != JSLM_NONE;
}

/* Adds the vertices that the object itself stands for, if any. */
static bool enter(Machine *machine, hwloc_obj_t object, Above *above)
{
    if (above->shows_numa && object->parent && is_numa_domain(object)) {
        above->shows_numa = false;
        if (!descend(machine, above, "numa", -1))
            return false;
    }
    switch (object->type) {
    case HWLOC_OBJ_PACKAGE:
        above->shows_numa = count_numa_domains(object) > 1;
        return descend(machine, above, "socket", object->logical_index);
    case HWLOC_OBJ_CORE:
        above->in_core = true;
        return descend(machine, above, "core", object->logical_index);
    case HWLOC_OBJ_PU: /* some virtual machines show no cores, and then each thread is one */
        return (above->in_core || descend(machine, above, "core", object->logical_index)) &&
               descend(machine, above, "hardware-thread", object->logical_index);
    default:
        return true;
    }
}

static bool add_object(Machine *machine, hwloc_obj_t object, Above above)
{
    if (!enter(machine, object, &above) || !add_memory(machine, object, above.vertex) ||
        !add_gpus(machine, object, above.vertex))
        return false;
    for (hwloc_obj_t child = object->first_child; child; child = child->next_sibling)
        if (!add_object(machine, child, above))
            return false;
    return true;
}

static bool add_node(Machine *machine, hwloc_obj_t root)
{
    const char *name = info_of(root, "HostName");
    uint32_t cluster = assembly_add_plain(&machine->assembly, JSLM_NONE, "cluster", 0);
    if (cluster == JSLM_NONE)
        return false;
    jslm_vertex node = {.type = "node", .name = name && *name ? name : "localhost"};
    Above above = {.vertex = assembly_add(&machine->assembly, cluster, node),
                   .shows_numa = !holds_sockets(root) && count_numa_domains(root) > 1};
    return above.vertex != JSLM_NONE && add_object(machine, root, above);
}

jslm_cluster *machine_to_cluster(const HwlocLibrary *hwloc, hwloc_topology_t topology, jslm_position position,
                                 ClusterError *error)
{
    Machine machine = {0};
    bool ok = assembly_open(&machine.assembly, position, error) &&
              list_gpus(&machine, hwloc->get_obj_by_depth(topology, HWLOC_TYPE_DEPTH_OS_DEVICE, 0)) &&
              add_node(&machine, hwloc->get_obj_by_depth(topology, 0, 0));
    jslm_cluster *cluster = ok ? assembly_finish(&machine.assembly) : NULL;
    assembly_close(&machine.assembly);
    jslm_buffer_free(&machine.gpus);
    return cluster;
}
