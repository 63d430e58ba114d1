/*
 * Writes an allocation as Rv1. The ids that it holds are gathered host by host as runs; hosts with the same
 * runs then share an entry of R_lite.
 */
#include "runtime/match/search/search.h"
#include "runtime/util/hostlist.h"

/* Ids first..last of one type on one host. A GPU's have GPU_ID added, so that they sort after the cores. */
typedef struct {
    uint64_t first, last;
    uint32_t next; /* the host's next lower run */
} Run;

#define GPU_ID ((uint64_t)1 << 33)

/* A host of the allocation. They are kept in order of rank. */
typedef struct {
    uint32_t rank, runs;
    uint32_t next_alike, last_alike; /* last_alike is JSLM_NONE except in the first of its entry */
} Entry;

typedef struct {
    uint32_t key, rank;
} Property;

typedef struct {
    const jslm_cluster *cluster;
    jslm_workspace *workspace;
    Writer writer;
    Entry *entries;
    uint32_t entry_count;
} Report;

static Run *run_at(const Report *report, uint32_t index)
{
    return (Run *)report->workspace->runs.data + index;
}

static uint32_t *list_host(Report *report, uint32_t host)
{
    jslm_workspace *workspace = report->workspace;
    uint32_t order = report->cluster->hosts[host].rank_order;
    if (!bitset_has(&workspace->listed_hosts, order)) {
        jslm_bitset_add(&workspace->listed_hosts, order, order + 1);
        workspace->latest_run[order] = JSLM_NONE;
        report->entry_count++;
    }
    return &workspace->latest_run[order];
}

/* Adds to a host's runs, which descend, merging those that touch. Ids mostly come in order, so this is short.
 */
static void add_run(Report *report, uint32_t *link, uint64_t first, uint64_t last)
{
    jslm_buffer *runs = &report->workspace->runs;
    if (!buffer_reserve(runs, sizeof(Run))) {
        report->writer.failed = true;
        return;
    }
    while (*link != JSLM_NONE && run_at(report, *link)->first > last + 1)
        link = &run_at(report, *link)->next;
    uint32_t index = (uint32_t)(runs->length / sizeof(Run));
    uint32_t lower = *link;
    for (; lower != JSLM_NONE && run_at(report, lower)->last + 1 >= first;
         lower = run_at(report, lower)->next) {
        first = smaller(first, run_at(report, lower)->first);
        last = larger(last, run_at(report, lower)->last);
        index = lower;
    }
    runs->length += lower == *link ? sizeof(Run) : 0;
    *run_at(report, index) = (Run){first, last, lower};
    *link = index;
}

static void add_vertices(Report *report, uint32_t vertex, uint32_t count)
{
    const jslm_cluster *cluster = report->cluster;
    const Vertex *stored = &cluster->vertices[vertex];
    if (count == 0 || stored->host == JSLM_NONE)
        return;
    uint32_t type = shape_of(cluster, vertex)->type;
    uint32_t *runs = list_host(report, stored->host);
    uint64_t id = stored->id + (type == cluster->gpu_type ? GPU_ID : 0);
    if (type == cluster->core_type || type == cluster->gpu_type)
        add_run(report, runs, id, id + count - 1);
}

/* Runs that follow on in one host, as the cores of its sockets do, are joined before they are added. */
static void add_all_of_type(Report *report, uint32_t vertex, uint32_t type)
{
    const jslm_cluster *cluster = report->cluster;
    const Vertex *vertices = cluster->vertices;
    uint32_t start = ROOT, length = 0;
    for (Range range = range_beneath(cluster, vertex, type); range.first < range.end;) {
        uint32_t first = cluster->vertex_at[range.first];
        uint32_t count = is_leaf(cluster, first) ? vertices[first].run_end - first : 1;
        if (vertices[first].host != vertices[start].host ||
            vertices[first].id != vertices[start].id + length || !length) {
            add_vertices(report, start, length);
            start = first;
            length = 0;
        }
        length += count;
        range.first += count;
    }
    add_vertices(report, start, length);
}

/* Rv1 cannot name a part of a core, so a pick inside one, such as a thread, lists the core. */
static void add_enclosing_core(Report *report, uint32_t vertex)
{
    const jslm_cluster *cluster = report->cluster;
    while (vertex != ROOT && shape_of(cluster, vertex)->type != cluster->core_type)
        vertex = cluster->vertices[vertex].parent;
    if (vertex != ROOT)
        add_vertices(report, vertex, 1);
}

static void add_request(Report *report, const Granted *request, const Pick *picks)
{
    const jslm_cluster *cluster = report->cluster;
    uint64_t in_core = cluster->core_type == JSLM_NONE ? 0 : cluster->types[cluster->core_type].holds;
    for (const Pick *pick = picks; pick < picks + request->pick_count; pick++) {
        const Shape *shape = shape_of(cluster, pick->vertex);
        add_vertices(report, pick->vertex, request->hold == HOLD_AMOUNT ? 1 : (uint32_t)pick->count);
        if (request->hold == HOLD_EXCLUSIVE && (in_core & type_bit(shape->type)) &&
            shape->type != cluster->gpu_type)
            add_enclosing_core(report, pick->vertex);
        if (request->hold != HOLD_EXCLUSIVE || shape->tally_count == 0)
            continue;
        Range hosts = shape->holds_hosts ? jslm_hosts_under(cluster, pick->vertex) : (Range){0, 0};
        for (; hosts.first < hosts.end; hosts.first++)
            list_host(report, hosts.first);
        add_all_of_type(report, pick->vertex, cluster->core_type);
        add_all_of_type(report, pick->vertex, cluster->gpu_type);
    }
}

static void add_properties(Report *report, const Host *host)
{
    const jslm_cluster *cluster = report->cluster;
    for (uint32_t i = 0; i < host->attribute_count; i++) {
        const Attribute *attribute = &cluster->attributes[host->first_attribute + i];
        /* One that starts with '+' describes the instance, and RFC 20 keeps it out of a job's R. */
        if (attribute->value || *string_at(&cluster->strings, attribute->key) == '+')
            continue;
        Property property = {attribute->key, host->rank};
        report->writer.failed |= !buffer_append(&report->workspace->properties, &property, sizeof property);
    }
}

/* Empties the set of listed hosts into entries, names and properties. */
static void collect_hosts(Report *report)
{
    const jslm_cluster *cluster = report->cluster;
    jslm_workspace *workspace = report->workspace;
    bool room = buffer_reserve(&workspace->entries, report->entry_count * sizeof(Entry)) &&
                buffer_reserve(&workspace->names, report->entry_count * sizeof(char *));
    report->writer.failed |= !room;
    report->entries = (Entry *)workspace->entries.data;
    for (uint32_t i = 0, order = 0; i < report->entry_count; i++) {
        order = jslm_bitset_next(&workspace->listed_hosts, order);
        jslm_bitset_remove(&workspace->listed_hosts, order, order + 1);
        if (!room)
            continue;
        uint32_t host = cluster->hosts_by_rank[order];
        report->entries[i] =
            (Entry){cluster->hosts[host].rank, workspace->latest_run[order], JSLM_NONE, JSLM_NONE};
        ((const char **)workspace->names.data)[i] = host_name(cluster, host);
        add_properties(report, &cluster->hosts[host]);
    }
}

static bool same_runs(const Report *report, uint32_t a, uint32_t b)
{
    for (; a != JSLM_NONE && b != JSLM_NONE; a = run_at(report, a)->next, b = run_at(report, b)->next)
        if (run_at(report, a)->first != run_at(report, b)->first ||
            run_at(report, a)->last != run_at(report, b)->last)
            return false;
    return a == b;
}

/* Chains each host to the first with the same runs, found in a hash table. */
static bool group_hosts(Report *report)
{
    uint32_t size = 2;
    while (size < 2 * report->entry_count)
        size *= 2;
    jslm_buffer *groups = &report->workspace->groups;
    if (!buffer_reserve(groups, size * sizeof(TableEntry)))
        return false;
    HashTable firsts = {.entries = memset(groups->data, 0, size * sizeof(TableEntry)), .capacity = size};
    Entry *entries = report->entries;
    for (uint32_t i = 0; i < report->entry_count; i++) {
        uint64_t hash = 0;
        for (uint32_t run = entries[i].runs; run != JSLM_NONE; run = run_at(report, run)->next)
            hash = hash_mix(hash, run_at(report, run)->first ^ run_at(report, run)->last << 16);
        uint32_t probe = 0, first = jslm_table_next(&firsts, hash, &probe);
        while (first != JSLM_NONE && !same_runs(report, entries[first].runs, entries[i].runs))
            first = jslm_table_next(&firsts, hash, &probe);
        if (first == JSLM_NONE) {
            first = i;
            jslm_table_put(&firsts, hash, i);
        } else {
            entries[entries[first].last_alike].next_alike = i;
        }
        entries[first].last_alike = i;
    }
    return true;
}

static void write_ranks(Report *report, uint32_t index)
{
    const Entry *entries = report->entries;
    while (index != JSLM_NONE) {
        uint32_t first = entries[index].rank;
        uint32_t last = first;
        while ((index = entries[index].next_alike) != JSLM_NONE && entries[index].rank == last + 1)
            last++;
        jslm_write_range(&report->writer, first, last, 0);
        if (index != JSLM_NONE)
            write_text(&report->writer, ",");
    }
}

static uint32_t reverse_runs(const Report *report, uint32_t index)
{
    uint32_t reversed = JSLM_NONE;
    while (index != JSLM_NONE) {
        uint32_t next = run_at(report, index)->next;
        run_at(report, index)->next = reversed;
        reversed = index;
        index = next;
    }
    return reversed;
}

static void write_entry(Report *report, uint32_t index)
{
    Writer *writer = &report->writer;
    write_text(writer, "{\"rank\":\"");
    write_ranks(report, index);
    write_text(writer, "\",\"children\":{\"core\":\"");
    const Run *previous = NULL;
    for (uint32_t next = reverse_runs(report, report->entries[index].runs); next != JSLM_NONE;
         next = previous->next) {
        const Run *run = run_at(report, next);
        if (run->first >= GPU_ID && (!previous || previous->first < GPU_ID))
            write_text(writer, "\",\"gpu\":\"");
        else if (previous)
            write_text(writer, ",");
        jslm_write_range(writer, run->first % GPU_ID, run->last % GPU_ID, 0);
        previous = run;
    }
    write_text(writer, "\"}}");
}

static void write_string(Writer *writer, const char *text)
{
    jslm_write_json_string(writer, text, strlen(text), ESCAPE_IN_HEX);
}

static void write_nodelist(Report *report)
{
    jslm_workspace *workspace = report->workspace;
    Writer list = writer_open(&workspace->text);
    jslm_write_hostlist(&list, (const char *const *)workspace->names.data, report->entry_count);
    if (jslm_writer_close(&list) != JSLM_OK)
        report->writer.failed = true;
    else if (report->entry_count)
        write_string(&report->writer, workspace->text.data);
}

static int by_key_and_rank(const void *left, const void *right)
{
    const Property *a = left, *b = right;
    return compare_keys((uint32_t[]){a->key, a->rank}, (uint32_t[]){b->key, b->rank}, 2);
}

static void write_properties(Report *report)
{
    Writer *writer = &report->writer;
    Property *properties = (Property *)report->workspace->properties.data;
    size_t count = report->workspace->properties.length / sizeof *properties;
    if (count == 0)
        return;
    jslm_sort(properties, count, sizeof *properties, by_key_and_rank);
    for (size_t first = 0, last = 0; first < count; first = ++last) {
        if (first > 0 && properties[first - 1].key == properties[first].key) {
            write_text(writer, ",");
        } else {
            write_text(writer, first ? "\"," : ",\"properties\":{");
            write_string(writer, string_at(&report->cluster->strings, properties[first].key));
            write_text(writer, ":\"");
        }
        while (last + 1 < count && properties[last + 1].key == properties[first].key &&
               properties[last + 1].rank == properties[last].rank + 1)
            last++;
        jslm_write_range(writer, properties[first].rank, properties[last].rank, 0);
    }
    write_text(writer, "\"}");
}

/* To the microsecond, and without printf, whose decimal point follows the locale. */
static void write_time(Writer *writer, const char *key, double seconds)
{
    enum { MILLION = 1000000 };
    if (seconds == 0)
        return;
    uint64_t whole = (uint64_t)seconds;
    uint64_t micro = (uint64_t)((seconds - (double)whole) * 2 * MILLION + 1) / 2;
    write_text(writer, key);
    jslm_write_number(writer, whole + micro / MILLION, 0);
    if (micro % MILLION) {
        write_text(writer, ".");
        jslm_write_number(writer, micro, 6);
    }
}

static void write_document(Report *report, uint64_t slot_count, const jslm_rv1_options *options)
{
    Writer *writer = &report->writer;
    write_text(writer, "{\"version\":1,\"execution\":{\"R_lite\":[");
    for (uint32_t i = 0; i < report->entry_count; i++) {
        if (report->entries[i].last_alike == JSLM_NONE)
            continue;
        if (i > 0)
            write_text(writer, ",");
        write_entry(report, i);
    }
    write_text(writer, "],\"nodelist\":[");
    write_nodelist(report);
    write_text(writer, "]");
    if (slot_count) {
        write_text(writer, ",\"nslots\":");
        jslm_write_number(writer, slot_count, 0);
    }
    write_properties(report);
    write_time(writer, ",\"starttime\":", options->starttime);
    write_time(writer, ",\"expiration\":", options->expiration);
    write_text(writer, "}}");
}

static bool is_time(double seconds)
{
    return seconds >= 0 && seconds < (double)JSLM_MAX_COUNT;
}

jslm_status jslm_write_rv1(const jslm_allocation *allocation, jslm_workspace *workspace,
                           const jslm_rv1_options *options, jslm_buffer *out)
{
    jslm_rv1_options chosen = options ? *options : (jslm_rv1_options){0};
    if (chosen.api > JSLM_API)
        return JSLM_UNSUPPORTED;
    if (allocation->cluster != workspace->cluster || !is_time(chosen.starttime) ||
        !is_time(chosen.expiration))
        return JSLM_INVALID;
    Report report = {.cluster = allocation->cluster, .workspace = workspace, .writer = writer_open(out)};
    workspace->runs.length = workspace->properties.length = workspace->text.length = 0;
    for (uint32_t i = 0; i < allocation->request_count; i++) {
        const Granted *request = &allocation->requests[i];
        if (holds_resources(request))
            add_request(&report, request, allocation_picks(allocation) + request->first_pick);
    }
    collect_hosts(&report);
    if (!report.writer.failed && group_hosts(&report))
        write_document(&report, allocation->slot_count, &chosen);
    else
        report.writer.failed = true;
    return jslm_writer_close(&report.writer);
}
