/* Building, reading and writing clusters, idsets and hostlists, with each allocation failing in turn. */
#include <criterion/criterion.h>
#include <glob.h>

#include "runtime/formats/rv2/rv2.h"
#include "tests/unit/runtime/faults/shortage.h"

enum { HOSTS = 20 };

static void write_cluster(const jslm_cluster *cluster, jslm_buffer *record)
{
    jslm_buffer text = {0};
    ATTEMPT(rv2_write_cluster(cluster, &text), text.length);
    ATTEMPT(cluster_write_rv1(cluster, &text), text.length);
    ATTEMPT(cluster_write_jgf(cluster, &text), text.length);
    record_text(record, text.data);
    jslm_buffer_free(&text);
    record_number(record, jslm_cluster_digest(cluster));
}

static uint32_t add_vertex(jslm_builder *builder, jslm_vertex vertex, uint32_t parent)
{
    uint32_t number = JSLM_NONE;
    vertex.id = vertex.rank = -1;
    ATTEMPT(jslm_builder_add_vertex(builder, &vertex, &number, NULL), 0);
    if (parent != JSLM_NONE)
        ATTEMPT(jslm_builder_add_edge(builder, vertex.subsystem, parent, number, NULL), 0);
    return number;
}

static void build(const void *context, jslm_buffer *record)
{
    (void)context;
    jslm_builder *builder = NULL;
    jslm_cluster *cluster = NULL;
    ATTEMPT(MADE(builder = jslm_builder_new()), 0);
    uint32_t rack = add_vertex(builder, (jslm_vertex){.type = "rack", .name = "r"}, JSLM_NONE);
    uint32_t model = add_vertex(builder, (jslm_vertex){.type = "node"}, rack);
    add_vertex(builder, (jslm_vertex){.type = "core"}, model);
    add_vertex(builder, (jslm_vertex){.type = "memory", .size = 4, .unit = "GiB"}, model);
    add_vertex(builder, (jslm_vertex){.type = "power", .size = 9, .unit = "W", .subsystem = "power"}, rack);
    for (int i = 1; i < HOSTS; i++) {
        char name[16];
        snprintf(name, sizeof name, "host%d", i);
        uint32_t host = add_vertex(builder, (jslm_vertex){.type = "node"}, rack);
        ATTEMPT(jslm_builder_set_host(builder, host, name, i, NULL), 0);
        ATTEMPT(jslm_builder_set_attribute(builder, host, "label", name, NULL), 0);
        ATTEMPT(jslm_builder_copy_contents(builder, host, model, NULL), 0);
        ATTEMPT(jslm_builder_add_edge(builder, "power", rack, host, NULL), 0);
    }
    ATTEMPT(jslm_builder_set_down(builder, model, NULL), 0);
    ATTEMPT(jslm_builder_finish(builder, &cluster, NULL), (uintptr_t)cluster);
    jslm_builder_free(builder);
    write_cluster(cluster, record);
    jslm_cluster_free(cluster);
}

Test(shortage, while_building_a_cluster)
{
    fail_each_allocation(build, NULL, "building");
}

static jslm_status read_file(const char *path, jslm_cluster **cluster)
{
    ClusterError error;
    FILE *file = fopen(path, "r");
    if (!file)
        return JSLM_INVALID;
    *cluster = cluster_read_file(file, &error);
    fclose(file);
    if (!*cluster && error.status != CLUSTER_NO_MEMORY)
        cr_log_error("%s", error.message);
    return *cluster ? JSLM_OK : error.status == CLUSTER_NO_MEMORY ? JSLM_NO_MEMORY : JSLM_INVALID;
}

static void convert(const void *path, jslm_buffer *record)
{
    jslm_cluster *cluster = NULL;
    ATTEMPT(read_file(path, &cluster), 0);
    write_cluster(cluster, record);
    jslm_cluster_free(cluster);
}

Test(shortage, while_reading_and_writing_each_format)
{
    glob_t found;
    cr_assert_eq(
        glob("fuzz/seeds/{cluster/{containment,flux-config,lstopo,old-edges-first,rv1-graph,rv1-topology},"
             "rv2/additions}.*",
             GLOB_BRACE, NULL, &found),
        0);
    cr_assert_eq(found.gl_pathc, 8);
    for (size_t i = 0; i < found.gl_pathc; i++)
        fail_each_allocation(convert, found.gl_pathv[i], found.gl_pathv[i]);
    globfree(&found);
}

static jslm_status count_host(void *count, const char *name)
{
    *(uint64_t *)count += *name == 'n';
    return JSLM_OK;
}

static void spell_sets(const void *context, jslm_buffer *record)
{
    (void)context;
    jslm_idset set = {0};
    jslm_buffer ids = {0}, hosts = {0};
    uint64_t visited = 0;
    ATTEMPT(jslm_idset_parse("100-103,105,107,109,111,113,115,117,119,121", &set, NULL),
            jslm_idset_count(&set));
    for (uint32_t id = 90; id > 0; id -= 2)
        ATTEMPT(jslm_idset_add(&set, id, id), jslm_idset_count(&set));
    ATTEMPT(jslm_idset_format(&set, &ids), ids.length);
    ATTEMPT(jslm_hostlist_format((const char *[]){"n1", "n2", "n04", "login"}, 4, &hosts), hosts.length);
    ATTEMPT(jslm_hostlist_each(hosts.data, count_host, &visited, NULL), visited);
    record_text(record, ids.data);
    record_text(record, hosts.data);
    record_number(record, visited);
    jslm_idset_free(&set);
    jslm_buffer_free(&ids);
    jslm_buffer_free(&hosts);
}

Test(shortage, for_idsets_and_hostlists)
{
    fail_each_allocation(spell_sets, NULL, "idsets and hostlists");
}
