/* One host of the source, cut to the cores, GPUs and memory that the instance has there, with R's ids. */
#include "runtime/flux/cluster/parts.h"
#include "runtime/util/units.h"

/* What becomes of a vertex in the host. */
typedef struct {
    jslm_vertex_info info;
    bool is_left_out;
    bool has_cores; /* that are kept, at or beneath it */
    bool has_any;   /* something that it contains is kept */
    uint64_t memory;
} Part;

typedef struct {
    Survey *survey;
    InventoryHost *host;
    const char *name;
    Part *parts; /* the host's own is the first */
    uint32_t vertex, count;
} Fitting;

static Part *parent_of(const Fitting *fitting, const Part *part)
{
    return &fitting->parts[part->info.parent - fitting->vertex];
}

static bool is_a(const Part *part, const char *type)
{
    return strcmp(part->info.type, type) == 0;
}

/* ---- Cores and GPUs ----------------------------------------------------------------------------------- */

typedef struct {
    uint32_t id, part;
} Unit;

static int by_id(const void *left, const void *right)
{
    return compare_keys(&((const Unit *)left)->id, &((const Unit *)right)->id, 1);
}

static int by_part(const void *left, const void *right)
{
    return compare_keys(&((const Unit *)left)->part, &((const Unit *)right)->part, 1);
}

/* Those of a type, by id, all left out for now. Ids that start again in each socket are counted through. */
static jslm_buffer list_units(const Fitting *fitting, const char *type)
{
    jslm_buffer list = {0};
    for (uint32_t i = 1; i < fitting->count; i++)
        if (is_a(&fitting->parts[i], type)) {
            fitting->parts[i].is_left_out = true;
            cluster_append(fitting->survey->error, &list, &(Unit){(uint32_t)fitting->parts[i].info.id, i},
                           sizeof(Unit));
        }
    RECORDS_SORT(list, Unit, by_id);
    Unit *units = RECORDS(list, Unit);
    bool repeats = false;
    for (uint32_t i = 1; i < RECORD_COUNT(list, Unit); i++)
        repeats |= units[i].id == units[i - 1].id;
    if (repeats)
        RECORDS_SORT(list, Unit, by_part);
    for (uint32_t i = 0; repeats && i < RECORD_COUNT(list, Unit); i++)
        units[i].id = i;
    return list;
}

static bool is_nested(const Survey *survey)
{
    return survey->parent || survey->is_under_slurm;
}

/*
 * Gives each of R's ids to one of the source's vertices, and adds those that find none to the host. As many
 * as R has are R's, in order. Flux renumbers a child's cores, but not its GPUs. Returns how many the source
 * has.
 */
static uint32_t fit_units(const Fitting *fitting, const char *type, const jslm_idset *ids)
{
    Survey *survey = fitting->survey;
    jslm_buffer list = list_units(fitting, type);
    uint32_t count = RECORD_COUNT(list, Unit), placed = 0;
    bool in_order = ids && jslm_idset_count(ids) == count, is_core = strcmp(type, "core") == 0;
    for (size_t i = 0; ids && i < ids->range_count; i++)
        for (int64_t id = ids->ranges[i].first; id <= ids->ranges[i].last; id++) {
            Unit wanted = {.id = is_core ? original_core(survey, fitting->host, (uint32_t)id) : (uint32_t)id};
            const Unit *unit = in_order ? &RECORDS(list, Unit)[placed] : RECORDS_FIND(list, wanted, by_id);
            if (unit) {
                Part *part = &fitting->parts[unit->part];
                part->info.name = part->info.id == id ? part->info.name : NULL;
                part->info.id = id;
                part->is_left_out = false;
                placed++;
                continue;
            }
            assembly_add_plain(&survey->r.inventory.assembly, fitting->host->vertex, type, id);
            if (count > 0)
                remark_on(survey, REMARK_UNKNOWN_IDS, fitting->name);
        }
    if (placed < count && !is_nested(survey))
        remark_on(survey, REMARK_UNUSED_IDS, fitting->name);
    jslm_buffer_free(&list);
    return count;
}

/* Returns how many cores the source has. */
static uint32_t fit_holdings(const Fitting *fitting)
{
    uint32_t cores = fit_units(fitting, "core", inventory_ids(fitting->host, "core"));
    fit_units(fitting, "gpu", inventory_ids(fitting->host, "gpu"));
    for (const InventoryHolding *holding = fitting->host->holdings; holding; holding = holding->next)
        if (strcmp(holding->type, "core") != 0 && strcmp(holding->type, "gpu") != 0)
            fit_units(fitting, holding->type, &holding->ids);
    for (uint32_t i = 1; i < fitting->count; i++)
        fitting->parts[i].is_left_out |= parent_of(fitting, &fitting->parts[i])->is_left_out;
    for (uint32_t i = fitting->count; i-- > 1;) {
        Part *part = &fitting->parts[i];
        part->has_cores |= !part->is_left_out && is_a(part, "core");
        parent_of(fitting, part)->has_cores |= part->has_cores;
    }
    return cores;
}

/* ---- Memory ------------------------------------------------------------------------------------------- */

/* A GPU's own memory goes with the GPU. */
static bool is_main_memory(const Fitting *fitting, const Part *part)
{
    if (!is_a(part, "memory"))
        return false;
    while (part != fitting->parts && !is_a(part, "gpu"))
        part = parent_of(fitting, part);
    return part == fitting->parts;
}

static bool is_whole_number_of(const char *unit, const char *finer)
{
    Ratio ratio;
    return *unit && jslm_unit_ratio(unit, finer, &ratio) && ratio.numerator % ratio.denominator == 0;
}

/* A coarse unit gives way to a finer one of its family, so that little is lost. */
static void resize_pool(Part *pool, uint64_t memory, bool in_bytes)
{
    const char *unit = pool->info.unit;
    Ratio ratio = {1, 1};
    if (in_bytes) {
        pool->info.unit = is_whole_number_of(unit, "MiB")  ? "MiB"
                          : is_whole_number_of(unit, "MB") ? "MB"
                                                           : unit;
        jslm_unit_ratio("B", pool->info.unit, &ratio);
    }
    pool->info.size = jslm_scale_down(memory, ratio);
    pool->is_left_out = pool->info.size == 0;
}

/* Cuts the pools that lie near the instance's cores, or the others, alike. Returns what is left of `limit`.
 */
static uint64_t cut_pools(const Fitting *fitting, bool is_near, uint64_t limit, bool in_bytes)
{
    uint64_t total = 0;
    for (const Part *part = fitting->parts + 1; part < fitting->parts + fitting->count; part++)
        if (!part->is_left_out && parent_of(fitting, part)->has_cores == is_near)
            total = plus(total, part->memory);
    if (total <= limit)
        return limit - total;
    /* What rounding takes from one pool goes to the next, so that the sum is what was granted. */
    for (Part *part = fitting->parts + 1; part < fitting->parts + fitting->count; part++) {
        if (!part->memory || part->is_left_out || parent_of(fitting, part)->has_cores != is_near)
            continue;
        resize_pool(part, jslm_scale_down(limit, (Ratio){part->memory, larger(total, part->memory)}),
                    in_bytes);
        Ratio ratio = {1, 1};
        if (in_bytes)
            jslm_unit_ratio(part->info.unit, "B", &ratio);
        limit -= jslm_scale_down(part->info.size, ratio);
        total -= smaller(total, part->memory);
    }
    return 0;
}

static void fit_memory(const Fitting *fitting, uint32_t cores)
{
    HostTotals totals = {.cores = cores, .in_bytes = true};
    for (Part *part = fitting->parts + 1; part < fitting->parts + fitting->count; part++) {
        if (!is_main_memory(fitting, part))
            continue;
        Ratio ratio = {1, 1};
        totals.in_bytes &= *part->info.unit && jslm_unit_ratio(part->info.unit, "B", &ratio);
        part->memory = jslm_scale_down(part->info.size, ratio);
        totals.memory = plus(totals.memory, part->memory);
    }
    uint64_t limit = totals.memory ? granted_memory(fitting->survey, fitting->host, totals) : 0;
    if (limit == totals.memory)
        return;
    if (limit == 0)
        remark_on(fitting->survey, REMARK_NO_MEMORY, fitting->name);
    cut_pools(fitting, false, cut_pools(fitting, true, limit, totals.in_bytes), totals.in_bytes);
}

/* ---- Copying ------------------------------------------------------------------------------------------ */

/* A socket, say, of which the instance has nothing. */
static void leave_out_emptied(const Fitting *fitting)
{
    for (uint32_t i = fitting->count; i-- > 1;) {
        Part *part = &fitting->parts[i];
        if (part->info.end > fitting->vertex + i + 1 && !part->has_any &&
            !inventory_ids(fitting->host, part->info.type))
            part->is_left_out = true;
        parent_of(fitting, part)->has_any |= !part->is_left_out;
    }
}

static void add_copy(Survey *survey, const Copy *copy, uint32_t vertex, const jslm_vertex_info *info,
                     int64_t rank)
{
    Assembly *assembly = &survey->r.inventory.assembly;
    jslm_vertex made = {.type = info->type,
                        .name = info->name,
                        .id = info->id,
                        .rank = rank,
                        .size = info->size,
                        .unit = info->unit,
                        .subsystem = info->subsystem,
                        .down = info->down};
    uint32_t parent = info->parent == JSLM_NONE ? JSLM_NONE : copy->numbers[info->parent];
    copy->numbers[vertex] = assembly_add(assembly, parent, made);
    jslm_attribute attribute;
    for (uint32_t i = 0; i < info->attribute_count; i++)
        if (jslm_cluster_attribute(copy->source, vertex, i, &attribute) && (rank < 0 || *attribute.value))
            assembly_set_attribute(assembly, copy->numbers[vertex], attribute.key, attribute.value);
}

void copy_vertex(Survey *survey, const Copy *copy, uint32_t vertex, const jslm_vertex_info *info)
{
    add_copy(survey, copy, vertex, info, -1);
}

void copy_host(Survey *survey, const Copy *copy, uint32_t vertex, InventoryHost *host)
{
    jslm_vertex_info info = vertex_of(copy->source, vertex);
    Fitting fitting = {survey,
                       host,
                       listed_name(&survey->r.inventory, host),
                       new_array(info.end - vertex, sizeof(Part)),
                       vertex,
                       info.end - vertex};
    if (!fitting.parts) {
        cluster_fail_memory(survey->error);
        return;
    }
    for (uint32_t i = 0; i < fitting.count; i++)
        fitting.parts[i].info = vertex_of(copy->source, vertex + i);
    if (info.down)
        remark_on(survey, REMARK_DOWN, fitting.name);
    info.name = fitting.name;
    info.id = survey->source == FROM_XML ? host->rank : info.id;
    info.down = false;
    add_copy(survey, copy, vertex, &info, host->rank);
    host->vertex = copy->numbers[vertex];

    fit_memory(&fitting, fit_holdings(&fitting));
    leave_out_emptied(&fitting);
    for (uint32_t i = 1; i < fitting.count; i++) {
        if (fitting.parts[i].is_left_out || copy->numbers[fitting.parts[i].info.parent] == LEFT_OUT)
            copy->numbers[vertex + i] = LEFT_OUT;
        else
            copy_vertex(survey, copy, vertex + i, &fitting.parts[i].info);
    }
    free(fitting.parts);
}
