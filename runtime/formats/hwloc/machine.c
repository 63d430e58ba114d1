/*
 * Walks hwloc's tree, passing over the caches and groups that are no resources. Cores and GPUs get the ids
 * that Flux gives them, so that an R made here means the same there.
 */
#include "runtime/formats/hwloc/parts.h"
#include "runtime/formats/model/assembly.h"
#include "runtime/formats/model/records.h"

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

/* NULL if it has several. hwloc makes an empty group for a NUMA node with no processors. */
static hwloc_obj_t only_child(hwloc_obj_t object)
{
    hwloc_obj_t only = NULL;
    for (hwloc_obj_t child = object->first_child; child; child = child->next_sibling) {
        if (child->type == HWLOC_OBJ_GROUP && child->arity == 0)
            continue;
        if (only)
            return NULL;
        only = child;
    }
    return only;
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

static void list_gpus(Machine *machine, hwloc_obj_t device)
{
    for (; device; device = device->next_cousin)
        if (is_gpu(device))
            cluster_append(machine->assembly.error, &machine->gpus, &device, sizeof device);
}

static void copy_gpu_info(Machine *machine, uint32_t vertex, hwloc_obj_t gpu, const char *from,
                          const char *to)
{
    const char *value = info_of(gpu, from);
    for (hwloc_obj_t other = first_on_card(gpu); !value && other; other = other->next_sibling)
        value = info_of(other, from);
    if (value && *value)
        assembly_set_attribute(&machine->assembly, vertex, to, value);
}

/* hwloc hangs a device on the highest object that is as near as any; we want the lowest, short of a core. */
static hwloc_obj_t home_of(hwloc_obj_t device)
{
    hwloc_obj_t home = device;
    while (!home->cpuset)
        home = home->parent;
    for (hwloc_obj_t inner; (inner = only_child(home)) && inner->type != HWLOC_OBJ_CORE && inner->arity > 0;)
        home = inner;
    return home;
}

static void add_gpus(Machine *machine, hwloc_obj_t object, uint32_t parent)
{
    const hwloc_obj_t *gpus = RECORDS(machine->gpus, hwloc_obj_t);
    for (uint32_t id = 0; id < RECORD_COUNT(machine->gpus, hwloc_obj_t); id++) {
        if (home_of(gpus[id]) != object)
            continue;
        uint32_t vertex = assembly_add_plain(&machine->assembly, parent, "gpu", id);
        copy_gpu_info(machine, vertex, gpus[id], "GPUModel", "model");
        copy_gpu_info(machine, vertex, gpus[id], "GPUVendor", "vendor");
    }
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

static void add_memory(Machine *machine, hwloc_obj_t object, uint32_t parent)
{
    for (hwloc_obj_t memory = object->memory_first_child; memory; memory = memory->next_sibling) {
        uint64_t size = is_main_memory(memory) ? memory->attr->numanode.local_memory >> 20 : 0;
        jslm_vertex pool = {.type = "memory", .id = -1, .rank = -1, .size = size, .unit = "MiB"};
        if (size > 0)
            assembly_add(&machine->assembly, parent, pool);
    }
}

/* Memory that hangs above a socket, but is near no other, is that socket's. */
static hwloc_obj_t home_of_memory(hwloc_obj_t holder)
{
    hwloc_obj_t inner = holder;
    while (inner && inner->type != HWLOC_OBJ_PACKAGE)
        inner = only_child(inner);
    return inner ? inner : holder;
}

static void add_own_memory(Machine *machine, hwloc_obj_t object, uint32_t parent)
{
    for (hwloc_obj_t holder = object; holder; holder = holder->parent)
        if (holder->memory_arity > 0 && (holder == object || object->type == HWLOC_OBJ_PACKAGE) &&
            home_of_memory(holder) == object)
            add_memory(machine, holder, parent);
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

/* Adds the vertices that the object itself stands for, if any. */
static void enter(Assembly *assembly, hwloc_obj_t object, Above *above)
{
    if (above->shows_numa && object->parent && is_numa_domain(object)) {
        above->shows_numa = false;
        above->vertex = assembly_add_plain(assembly, above->vertex, "numa", -1);
    }
    if (object->type == HWLOC_OBJ_PACKAGE) {
        above->shows_numa = count_numa_domains(object) > 1;
        above->vertex = assembly_add_plain(assembly, above->vertex, "socket", object->logical_index);
    }
    /* Some virtual machines show no cores, and then each thread is one. */
    if (object->type == HWLOC_OBJ_CORE || (object->type == HWLOC_OBJ_PU && !above->in_core))
        above->vertex = assembly_add_plain(assembly, above->vertex, "core", object->logical_index);
    if (object->type == HWLOC_OBJ_PU)
        above->vertex = assembly_add_plain(assembly, above->vertex, "hardware-thread", object->logical_index);
    above->in_core |= object->type == HWLOC_OBJ_CORE;
}

static void add_object(Machine *machine, hwloc_obj_t object, Above above)
{
    enter(&machine->assembly, object, &above);
    add_own_memory(machine, object, above.vertex);
    add_gpus(machine, object, above.vertex);
    for (hwloc_obj_t child = object->first_child; child; child = child->next_sibling)
        add_object(machine, child, above);
}

static void add_node(Machine *machine, hwloc_obj_t root)
{
    const char *name = info_of(root, "HostName");
    uint32_t cluster = assembly_add_plain(&machine->assembly, JSLM_NONE, "cluster", 0);
    jslm_vertex node = {.type = "node", .name = name && *name ? name : "localhost"};
    Above above = {.vertex = assembly_add(&machine->assembly, cluster, node),
                   .shows_numa = !holds_sockets(root) && count_numa_domains(root) > 1};
    add_object(machine, root, above);
}

jslm_cluster *machine_to_cluster(const HwlocLibrary *hwloc, hwloc_topology_t topology, jslm_position position,
                                 ClusterError *error)
{
    Machine machine = {0};
    assembly_open(&machine.assembly, position, error);
    list_gpus(&machine, hwloc->get_obj_by_depth(topology, HWLOC_TYPE_DEPTH_OS_DEVICE, 0));
    add_node(&machine, hwloc->get_obj_by_depth(topology, 0, 0));
    jslm_cluster *cluster = assembly_finish(&machine.assembly);
    assembly_close(&machine.assembly);
    jslm_buffer_free(&machine.gpus);
    return cluster;
}
