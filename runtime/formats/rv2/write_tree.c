/*
 * Writes the tree of Rv2, an entry for each run. Neighbouring runs of one form share an entry with arrays of
 * ids, at the highest level of a branch where that is possible.
 */
#include "runtime/formats/json/decimal.h"
#include "runtime/formats/rv2/writer.h"

/* How the ids of a type go on inside the hosts. */
typedef struct {
    uint32_t host, last_id;
    bool repeats;
} HostIds;

typedef struct {
    Rv2Writer *writer;
    const Outline *outline;
    Writer *json;
    HostIds *host_ids; /* by type */
} TreeWriter;

typedef struct Entry {
    const struct Entry *parent;
    uint32_t *runs; /* one for each position of the arrays */
    uint32_t count;
    uint32_t nth;  /* among the runs of its parent */
    bool repeated; /* some entry above has several ids at one position */
} Entry;

static void find_repeating_ids(TreeWriter *tree)
{
    uint32_t host = OUTLINE_TOP;
    for (uint32_t i = OUTLINE_TOP; i != JSLM_NONE; i = outline_next(tree->outline, i)) {
        const OutlineItem *item = outline_item(tree->outline, i);
        host = item->host ? i : host;
        HostIds *ids = &tree->host_ids[item->type];
        if (item->in_host && !item->slot)
            *ids = (HostIds){host, item->id, ids->repeats || (ids->host == host && item->id <= ids->last_id)};
    }
}

static bool same_ids(const jslm_idset *a, const jslm_idset *b)
{
    return a->range_count == b->range_count &&
           (a->range_count == 0 || memcmp(a->ranges, b->ranges, a->range_count * sizeof *a->ranges) == 0);
}

static void write_ids(TreeWriter *tree, const Entry *entry)
{
    jslm_idset *sets = calloc(entry->count, sizeof *sets);
    if (!sets) {
        tree->json->failed = true;
        return;
    }
    bool dealt = outline_item(tree->outline, entry->parent->runs[0])->slot, differ = false;
    for (uint32_t i = 0; i < entry->count; i++) {
        writer_check(tree->json,
                     dealt ? fold_dealt_ids(tree->outline, entry->parent->runs[i], entry->nth, &sets[i])
                           : fold_ids(tree->outline, entry->runs[i], &sets[i]));
        differ |= !same_ids(&sets[0], &sets[i]);
    }
    json_out_key(tree->json, "ids");
    for (uint32_t i = 0; i < (differ ? entry->count : 1); i++) {
        write_text(tree->json, i > 0 ? "," : differ ? "[" : "");
        json_out_idset(tree->json, &sets[i]);
    }
    write_text(tree->json, differ ? "]" : "");
    for (uint32_t i = 0; i < entry->count; i++)
        jslm_idset_free(&sets[i]);
    free(sets);
}

static void write_flag(TreeWriter *tree, const char *key, bool value)
{
    if (value) {
        json_out_key(tree->json, key);
        write_text(tree->json, "true");
    }
}

static void write_optional(TreeWriter *tree, const char *key, const char *value)
{
    if (value && *value)
        json_out_string_member(tree->json, key, value);
}

static void write_slot(TreeWriter *tree, uint32_t run)
{
    const OutlineItem *slot = outline_item(tree->outline, run);
    char time[96], start[DECIMAL_SIZE], end[DECIMAL_SIZE];
    snprintf(time, sizeof time, "[%s,%s]", decimal_write(start, tree->writer->options.starttime),
             decimal_write(end, tree->writer->options.expiration));
    json_out_string_member(tree->json, "label", slot->label);
    json_out_key(tree->json, "time");
    write_text(tree->json, time);
    if (!slot->ranged)
        return;
    jslm_idset required = {0};
    writer_check(tree->json, fold_required_ids(tree->outline, run, &required));
    json_out_idset_member(tree->json, "required", &required);
    jslm_idset_free(&required);
}

/* The type of the host, if the item's ids are unique there and not just under its parent. */
static const char *id_scope(const TreeWriter *tree, const OutlineItem *item)
{
    if (!item->in_host || item->foreign || tree->host_ids[item->type].repeats ||
        outline_item(tree->outline, item->parent)->host)
        return NULL;
    uint32_t host = item->parent;
    while (!outline_item(tree->outline, host)->host)
        host = outline_item(tree->outline, host)->parent;
    return outline_type(tree->outline, host);
}

static void write_resource(TreeWriter *tree, const Entry *entry)
{
    const OutlineItem *item = outline_item(tree->outline, entry->runs[0]);
    jslm_vertex_info info = outline_vertex(tree->outline, item->vertex);
    write_optional(tree, "ids_under", id_scope(tree, item));
    write_flag(tree, "ids_follow", item->counted && entry->repeated);
    if (item->twin)
        json_out_number_member(tree->json, "twin", item->twin);
    if (info.pool)
        json_out_number_member(tree->json, "size", item->size);
    write_optional(tree, "unit", item->unit);
    write_optional(tree, "name", item->host ? NULL : info.name);
    write_optional(tree, "subsystem", item->foreign ? info.subsystem : NULL);
    write_flag(tree, "resource", strcmp(info.type, "slot") == 0);
    write_flag(tree, "host", item->host && !item->listed);
    write_flag(tree, "down", info.down && !item->listed);
    write_flag(tree, "exclusive", item->exclusive);
    write_flag(tree, "merge", item->merged);
    if (!item->listed && info.attribute_count > 0)
        json_out_attributes(tree->json, "attributes", tree->outline->cluster, item->vertex);
}

static void write_children(TreeWriter *tree, const Entry *parent);

static void write_entry(TreeWriter *tree, const Entry *entry)
{
    const OutlineItem *item = outline_item(tree->outline, entry->runs[0]);
    write_text(tree->json, "{\"type\":");
    json_out_string(tree->json, outline_type(tree->outline, entry->runs[0]));
    write_ids(tree, entry);
    if (item->slot)
        write_slot(tree, entry->runs[0]);
    else
        write_resource(tree, entry);
    if (item->first_child != JSLM_NONE) {
        write_text(tree->json, ",\"children\":[");
        write_children(tree, entry);
        write_text(tree->json, "]");
    }
    write_text(tree->json, "}");
}

/* Adds the following runs of the same form as further positions. */
static void pair_with_neighbours(TreeWriter *tree, jslm_buffer *runs)
{
    const OutlineItem *first = outline_item(tree->outline, RECORDS(*runs, uint32_t)[0]);
    if (first->slot || first->merged || first->first_child == JSLM_NONE ||
        outline_item(tree->outline, first->parent)->slot)
        return;
    for (uint32_t run = fold_next_run(tree->outline, RECORDS(*runs, uint32_t)[0]);
         run != JSLM_NONE && outline_item(tree->outline, run)->form == first->form;
         run = fold_next_run(tree->outline, run))
        writer_check(tree->json, RECORD_ADD(*runs, run));
}

static void write_children(TreeWriter *tree, const Entry *parent)
{
    Entry entry = {.parent = parent, .repeated = parent->repeated};
    jslm_buffer runs = {0};
    for (uint32_t i = 0; i < parent->count; i++) {
        const OutlineItem *item = outline_item(tree->outline, parent->runs[i]);
        entry.repeated |= item->run_length > 1;
        writer_check(tree->json, RECORD_ADD(runs, item->first_child));
    }
    for (; !tree->json->failed && RECORDS(runs, uint32_t)[0] != JSLM_NONE; entry.nth++) {
        if (parent->count == 1)
            pair_with_neighbours(tree, &runs);
        entry.runs = RECORDS(runs, uint32_t);
        entry.count = RECORD_COUNT(runs, uint32_t);
        write_text(tree->json, entry.nth ? "," : "");
        write_entry(tree, &entry);
        for (uint32_t i = 0; i < parent->count; i++)
            entry.runs[i] = fold_next_run(tree->outline, entry.runs[entry.count - parent->count + i]);
        runs.length = parent->count * sizeof(uint32_t);
    }
    jslm_buffer_free(&runs);
}

/* Whether the roots come to one entry, which needs no array around it. */
static bool has_one_root_entry(TreeWriter *tree)
{
    uint32_t first = outline_item(tree->outline, OUTLINE_TOP)->first_child;
    jslm_buffer runs = {0};
    if (first == JSLM_NONE || tree->json->failed || !writer_check(tree->json, RECORD_ADD(runs, first)))
        return false;
    pair_with_neighbours(tree, &runs);
    uint32_t last = RECORDS(runs, uint32_t)[RECORD_COUNT(runs, uint32_t) - 1];
    jslm_buffer_free(&runs);
    return fold_next_run(tree->outline, last) == JSLM_NONE;
}

void rv2_write_tree(Rv2Writer *writer)
{
    TreeWriter tree = {writer, writer->outline, &writer->json,
                       calloc(writer->outline->types.count, sizeof(HostIds))};
    if (!tree.host_ids) {
        writer->json.failed = true;
        return;
    }
    find_repeating_ids(&tree);
    bool alone = has_one_root_entry(&tree);
    write_text(tree.json, alone ? "" : "[");
    write_children(&tree, &(Entry){.runs = &(uint32_t){OUTLINE_TOP}, .count = 1});
    write_text(tree.json, alone ? "" : "]");
    free(tree.host_ids);
}
