/*
 * Writes the edges of Rv2. Each edge is grouped with the others at its busier end, the *hub*, and the far
 * ends of a group are named by as few paths as will name exactly them.
 */
#include "runtime/formats/rv2/writer.h"

enum { SUBSYSTEM, INWARD, HUB, ROUTE, FAR_VERTEX, KEY_SIZE };

typedef struct {
    uint32_t key[KEY_SIZE]; /* ROUTE numbers the types on the way to the far end */
    uint32_t far;
} Spoke;

typedef struct {
    Rv2Writer *writer;
    const Outline *outline;
    Writer path;
    NameTable subsystems, routes;
    NameTable host_names; /* how many items have each */
    jslm_buffer spokes;
} EdgeWriter;

static uint32_t ancestor(const Outline *outline, uint32_t item, uint32_t levels)
{
    for (; levels > 0; levels--)
        item = outline_holder(outline, item);
    return item;
}

static uint32_t depth_of(const Outline *outline, uint32_t item)
{
    uint32_t depth = 0;
    for (; item != OUTLINE_TOP; item = outline_holder(outline, item))
        depth++;
    return depth;
}

static void add_type(Writer *path, const char *type)
{
    for (; *type; type++) {
        write_text(path, strchr("/[\\", *type) ? "\\" : "");
        write_bytes(path, type, 1);
    }
}

/* Makes the rooted path with every id that the spokes have at each level. True if it names only them. */
static bool make_path(EdgeWriter *edges, const Spoke *spokes, uint32_t count)
{
    const Outline *outline = edges->outline;
    uint64_t named = 1;
    writer_rewind(&edges->path);
    for (uint32_t up = depth_of(outline, spokes->far); up-- > 0 && named <= count;) {
        jslm_idset ids = {0};
        for (uint32_t i = 0; i < count; i++) {
            uint32_t id = outline_item(outline, ancestor(outline, spokes[i].far, up))->id;
            writer_check(&edges->path, jslm_idset_add(&ids, id, id) == JSLM_OK);
        }
        uint32_t step = ancestor(outline, spokes->far, up), twin = outline_item(outline, step)->twin;
        write_text(&edges->path, "/");
        add_type(&edges->path, outline_type(outline, step));
        write_text(&edges->path, "[");
        json_out_ids(&edges->path, &ids);
        write_text(&edges->path, twin ? "]#" : "]");
        if (twin)
            json_out_number(&edges->path, twin);
        named *= jslm_idset_count(&ids);
        jslm_idset_free(&ids);
    }
    return named <= count;
}

static jslm_status stop_at_first_name(void *context, const char *name)
{
    return name_table_find(context, name) == JSLM_NONE ? JSLM_INVALID : JSLM_UNSUPPORTED;
}

/* Whether a reader would take a path of one step, such as node[0-3], for a list of hosts. */
static bool looks_like_hosts(EdgeWriter *edges, const char *path)
{
    if (strchr(path, '/'))
        return false;
    jslm_status status = jslm_hostlist_each(path, stop_at_first_name, &edges->host_names, NULL);
    writer_check(&edges->writer->json, status != JSLM_NO_MEMORY);
    return status != JSLM_INVALID;
}

static void write_end(EdgeWriter *edges, const char *key, const Spoke *spokes, uint32_t count)
{
    Writer *json = &edges->writer->json;
    const OutlineItem *item = outline_item(edges->outline, spokes->far);
    const char *name = outline_vertex(edges->outline, item->vertex).name;
    if (count == 1 && item->host &&
        RECORDS(edges->host_names.values, uint32_t)[name_table_find(&edges->host_names, name)] == 1) {
        json_out_string_member(json, key, name);
        return;
    }
    make_path(edges, spokes, count);
    const char *rooted = writer_text(&edges->path);
    json_out_string_member(json, key,
                           edges->path.failed || looks_like_hosts(edges, rooted + 1) ? rooted : rooted + 1);
}

static void write_edge(EdgeWriter *edges, const Spoke *spokes, uint32_t count)
{
    Spoke hub = {.far = spokes->key[HUB]};
    bool inward = spokes->key[INWARD];
    rv2_start_object(edges->writer, "edge");
    json_out_string_member(&edges->writer->json, "labels",
                           name_table_name(&edges->subsystems, spokes->key[SUBSYSTEM]));
    write_end(edges, "from", inward ? spokes : &hub, inward ? count : 1);
    write_end(edges, "to", inward ? &hub : spokes, inward ? 1 : count);
}

/* If one path will not do, splits them by their ancestors `levels` up. */
static void write_group(EdgeWriter *edges, const Spoke *spokes, uint32_t count, uint32_t levels)
{
    const Outline *outline = edges->outline;
    if (make_path(edges, spokes, count)) {
        write_edge(edges, spokes, count);
        return;
    }
    for (uint32_t start = 0, end = 0; start < count; start = end) {
        uint32_t id = outline_item(outline, ancestor(outline, spokes[start].far, levels))->id;
        while (end < count && outline_item(outline, ancestor(outline, spokes[end].far, levels))->id == id)
            end++;
        write_group(edges, spokes + start, end - start, levels - 1);
    }
}

static uint32_t route_of(EdgeWriter *edges, uint32_t item)
{
    writer_rewind(&edges->path);
    for (; item != OUTLINE_TOP; item = outline_holder(edges->outline, item)) {
        json_out_number(&edges->path, outline_item(edges->outline, item)->type);
        write_text(&edges->path, "#");
        json_out_number(&edges->path, outline_item(edges->outline, item)->twin);
        write_text(&edges->path, "/");
    }
    return name_table_add(&edges->routes, writer_text(&edges->path));
}

static bool make_spokes(EdgeWriter *edges)
{
    const Outline *outline = edges->outline;
    const OutlineEdge *all = RECORDS(outline->edges, OutlineEdge);
    uint32_t count = RECORD_COUNT(outline->edges, OutlineEdge);
    struct {
        uint32_t out, in;
    } *degrees = calloc(outline_count(outline), sizeof *degrees);
    bool ok = degrees != NULL;
    for (uint32_t i = 0; ok && i < count; i++) {
        degrees[all[i].from].out++;
        degrees[all[i].to].in++;
    }
    for (uint32_t i = 0; ok && i < count; i++) {
        bool inward = degrees[all[i].to].in > degrees[all[i].from].out;
        uint32_t hub = inward ? all[i].to : all[i].from, far = inward ? all[i].from : all[i].to;
        Spoke spoke = {{name_table_add(&edges->subsystems, all[i].subsystem), inward, hub,
                        route_of(edges, far), outline_item(outline, far)->vertex},
                       far};
        ok = spoke.key[SUBSYSTEM] != JSLM_NONE && spoke.key[ROUTE] != JSLM_NONE &&
             RECORD_ADD(edges->spokes, spoke);
    }
    free(degrees);
    return ok;
}

static bool count_host_names(EdgeWriter *edges)
{
    for (uint32_t i = 0; i < outline_count(edges->outline); i++) {
        const OutlineItem *item = outline_item(edges->outline, i);
        if (!item->host)
            continue;
        const char *name = outline_vertex(edges->outline, item->vertex).name;
        uint32_t *count = name_table_value(&edges->host_names, name, sizeof *count);
        if (!count)
            return false;
        ++*count;
    }
    return true;
}

static int by_spoke_key(const void *left, const void *right)
{
    return compare_keys(((const Spoke *)left)->key, ((const Spoke *)right)->key, KEY_SIZE);
}

static void write_spokes(EdgeWriter *edges)
{
    RECORDS_SORT(edges->spokes, Spoke, by_spoke_key);
    records_drop_repeats(&edges->spokes, sizeof(Spoke), by_spoke_key);
    const Spoke *spokes = RECORDS(edges->spokes, Spoke);
    uint32_t count = RECORD_COUNT(edges->spokes, Spoke);
    for (uint32_t start = 0, end = 0; start < count; start = end) {
        while (end < count && compare_keys(spokes[start].key, spokes[end].key, FAR_VERTEX) == 0)
            end++;
        write_group(edges, spokes + start, end - start, depth_of(edges->outline, spokes[start].far) - 1);
    }
}

void rv2_write_edges(Rv2Writer *writer)
{
    if (!writer->outline->edges.length)
        return;
    jslm_buffer path = {0};
    EdgeWriter edges = {.writer = writer, .outline = writer->outline, .path = writer_open(&path)};
    if (writer_check(&writer->json, make_spokes(&edges) && count_host_names(&edges)))
        write_spokes(&edges);
    writer_check(&writer->json, !edges.path.failed);
    name_table_free(&edges.subsystems);
    name_table_free(&edges.routes);
    name_table_free(&edges.host_names);
    jslm_buffer_free(&path);
    jslm_buffer_free(&edges.spokes);
}
