/* Telling formats apart; Rv1, Flux's configuration and lstopo's XML; the writers. ' stands for ". */
#include <criterion/criterion.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/formats/cluster.h"
#include "runtime/formats/input.h"
#include "tests/unit/runtime/match/sketch.h"

#define SEEDS "fuzz/seeds/cluster/"
#define ENTRY(ranks, cores) "{'rank':'" ranks "','children':{'core':'" cores "'}}"
/* The entries are on line 2, the nodelist on line 3 and the rest on line 4. */
#define R(entries, hosts, rest)                                                                              \
    "{'version':1,'execution':{'R_lite':[\n" entries "],'nodelist':\n['" hosts "']\n" rest "}"
#define TOPO(entries) "},'scheduling':{'writer':'TreePool','children':[\n" entries "]}"
#define SETS "cpuset='0x1' complete_cpuset='0x1' nodeset='0x1' complete_nodeset='0x1'"
#define FOUR "{'hosts':'n[0-3]','cores':'0'}"

static jslm_cluster *cluster;
static ClusterError error;
static jslm_buffer text;

static void free_all(void)
{
    jslm_cluster_free(cluster);
    jslm_buffer_free(&text);
}

TestSuite(formats, .fini = free_all);

static void read_stream(FILE *file)
{
    cr_assert_not_null(file);
    jslm_cluster_free(cluster);
    cluster = cluster_read_file(file, &error);
    fclose(file);
}

static char *with_quotes(const char *document)
{
    char *copy = strdup(document);
    for (char *quote = copy; (quote = strchr(quote, '\''));)
        *quote = '"';
    return copy;
}

static void read_text(const char *document)
{
    char *copy = with_quotes(document);
    read_stream(fmemopen(copy, strlen(copy), "r"));
    free(copy);
}

static void print_vertices(FILE *out, uint32_t first, uint32_t end)
{
    jslm_vertex_info info;
    jslm_attribute attribute;
    for (uint32_t vertex = first; vertex < end && jslm_cluster_vertex(cluster, vertex, &info);
         vertex = info.end) {
        fputs(vertex == first ? "" : " ", out);
        if (info.host == vertex)
            fprintf(out, "%s#%ld", info.name, (long)info.rank);
        else if (info.pool)
            fprintf(out, "%s=%lu%s", info.type, (unsigned long)info.size, info.unit);
        else
            fprintf(out, "%s%ld", strcmp(info.type, "hardware-thread") == 0 ? "t" : info.type, (long)info.id);
        for (uint32_t i = 0; jslm_cluster_attribute(cluster, vertex, i, &attribute); i++)
            fprintf(out, "@%s%s%s", attribute.key, *attribute.value ? "=" : "", attribute.value);
        if (info.end > vertex + 1) {
            fputs("(", out);
            print_vertices(out, vertex + 1, info.end);
            fputs(")", out);
        }
    }
}

static void expect_cluster(const char *expected)
{
    cr_assert_not_null(cluster, "%u:%u: %s", error.position.line, error.position.column, error.message);
    char *outline;
    size_t size;
    FILE *out = open_memstream(&outline, &size);
    print_vertices(out, 0, JSLM_NONE);
    fclose(out);
    cr_expect(strcmp(outline, expected) == 0, "wanted %s\ngot %s", expected, outline);
    free(outline);
}

static void read_as(const char *document, const char *expected)
{
    read_text(document);
    expect_cluster(expected);
}

static void refuse(const char *document, uint32_t line, uint32_t column, const char *words)
{
    read_text(document);
    cr_expect(!cluster && error.position.line == line && error.position.column == column &&
                  strstr(error.message, words),
              "wanted %u:%u: %s; got %u:%u: %s", line, column, words, error.position.line,
              error.position.column, error.message);
}

static void expect_written(const char *part, bool present)
{
    char *wanted = with_quotes(part);
    cr_expect((strstr(text.data, wanted) != NULL) == present, "%s in %s", wanted, text.data);
    free(wanted);
}

Test(formats, the_telling_key_may_come_after_several_chunks)
{
    char *document;
    cr_assert(asprintf(&document, "{'note':'%*s',\n'config':[{'hosts':'a','cores':'0'}]}",
                       2 * INPUT_CHUNK_SIZE, "") > 0);
    read_as(document, "cluster0(a#0(core0))");
    *strrchr(document, '0') = 'x';
    refuse(document, 2, 32, "idset");
    free(document);
}

Test(formats, what_is_no_cluster_is_named)
{
    refuse("{'version':1,'resources':[],'tasks':[]}", 1, 1, "this is a jobspec");
    refuse(" {'a':{'graph':{}}}", 1, 2, "this is not a cluster");
    refuse("\n<svg/>", 2, 1, "starts with <svg>");
}

Test(formats, rv1_names_go_to_ranks_in_ascending_order)
{
    read_as(R(ENTRY("9", "0-1") "," ENTRY("2,4", "3"), "a[1-2],b", ",'properties':{'x':'4,9'}}"),
            "cluster0(a1#2(core3) a2#4@x(core3) b#9@x(core0 core1))");
    read_as(R(ENTRY("0", "0"), "a", "},'scheduling':{'writer':'other','children':7}"),
            "cluster0(a#0(core0))");
}

Test(formats, bad_rv1_is_refused_at_its_place)
{
    refuse(R(ENTRY("0-1", "0") "," ENTRY("1", "0"), "a[0-2]", "}"), 2, 48, "duplicate rank 1");
    refuse(R(ENTRY("0-1", "0"), "a", "}"), 3, 1, "names 1 host, but R_lite has 2 ranks");
    refuse(R(ENTRY("0", "0"), "a", ",'properties':{'x':'0-1'}}"), 4, 20, "rank 1, which is not in R_lite");
    refuse(R(ENTRY("0", "0"), "a", ",'properties':{'a|b':'0'}}"), 4, 22, "cannot be a property");
    refuse(R(ENTRY("0", "0"), "a", ""), 4, 2, "truncated");
    refuse(R("", "", "}"), 1, 26, "no hosts");
    refuse("{'version':3,'execution':{}}", 1, 12, "version 1, not 3");
    refuse(R(ENTRY("0-99999", "0-99999"), "a[0-99999]", "}"), 2, 1, "limit of 16777216");
    cr_expect_eq(error.status, CLUSTER_TOO_LARGE);
}

Test(formats, a_topology_holds_only_what_r_lite_gives)
{
    read_stream(fopen(SEEDS "rv1-topology.json", "r"));
#define INSIDE                                                                                               \
    "(core4 core5 socket0(core0 core1 memory=8GiB) socket1(numa0(core2 core3 gpu1)) "                        \
    "storage=1536GiB@path=/scratch)"
    expect_cluster("cluster0(a1#3" INSIDE " a2#4@fast" INSIDE " b#7@fast(core2))");
}

Test(formats, a_topology_is_known_whatever_its_writer)
{
    read_as(R(ENTRY("0", "0"), "a",
              "},'scheduling':{'writer':'x','children':[{'ranks':'0','topo':{'memory':2}}]}"),
            "cluster0(a#0(core0 memory=2GiB))");
}

Test(formats, a_bad_topology_is_refused_at_its_place)
{
    refuse(R(ENTRY("0", "0"), "a", TOPO("{'ranks':'0','topo':{}},{'ranks':'0','topo':{}}")), 5, 34,
           "duplicate rank 0");
    refuse(R(ENTRY("0", "0"), "a", TOPO("{'ranks':'0','topo':{'numa':[{'cores':'0-3'},{'cores':'3'}]}}")), 5,
           55, "core 3 is in two domains");
    refuse(R(ENTRY("0", "0"), "a", TOPO("{'ranks':'0','topo':{'core':'0'}}")), 5, 29,
           "\"core\" in a topology");
    refuse(R(ENTRY("0", "0"), "a", TOPO("{'ranks':'0','topo':{'memory':-1}}")), 5, 31, "not -1");
}

Test(formats, a_graph_takes_its_hosts_from_execution)
{
    read_stream(fopen(SEEDS "rv1-graph.json", "r"));
    expect_cluster("cluster0(b#0(core0) a#1(core0) c#2(core0)) power=60W");
    cr_expect_eq(jslm_cluster_edge_count(cluster), 1);
    read_as(R(ENTRY("4", "0"), "new",
              "},'scheduling':{'graph':{'nodes':[{'id':'0','metadata':{'type':'node','rank':3}},"
              "{'id':'1','metadata':{'type':'node','rank':4}}]}}"),
            "new#4(core0)");
    refuse(R(ENTRY("0", "0"), "a",
             "},'scheduling':{'graph':{'nodes':[{'id':'0','metadata':{'type':'node'}}],"
             "'edges':[\n{'source':'0','target':'1'}]}}"),
           5, 1, "dangling edge");
}

Test(formats, flux_config_entries_add_up)
{
    read_as("[{'hosts':'b,a','cores':'0'},{'properties':['p'],'hosts':'a','cores':'0-1','gpus':'2'}]",
            "cluster0(b#0(core0) a#1@p(core0 core1 gpu2))");
    read_as("{'norestrict':true,'exclude':'0,2','config':[" FOUR "]}", "cluster0(n1#1(core0) n3#3(core0))");
    read_stream(fopen(SEEDS "flux-config.json", "r"));
#define CORES "core0 core1 core2 core3"
    expect_cluster("cluster0(n0#1(" CORES ") n1#2@batch(" CORES " gpu0 gpu1) n3#4@batch(" CORES
                   " gpu0 gpu1))");
}

Test(formats, bad_flux_config_is_refused_at_its_place)
{
    refuse("[{'hosts':'a','core':'0'}]", 1, 22, "unknown key \"core\"");
    refuse("[{'hosts':'a','core':\f\v'0'}]", 1, 24, "unknown key \"core\"");
    refuse("[" FOUR ",\n{'hosts':'x'}]", 2, 10, "the host x any cores");
    refuse("{'exclude':'x','config':[" FOUR "]}", 1, 12, "unknown host, x");
    refuse("{'exclude':'4','config':[" FOUR "]}", 1, 12, "the last rank is 3");
    refuse("{'resource':{'path':'/etc/R'}}", 1, 21, "in /etc/R");
    refuse("[{'hosts':'n[0-99999]','cores':'0-999'}]", 1, 2, "limit of 16777216");
}

Test(formats, lstopo_shows_numa_only_where_a_socket_has_several)
{
    read_stream(fopen(SEEDS "lstopo.xml", "r"));
    expect_cluster(
        "cluster0(box#0(socket0(numa0(core0(t0 t1) memory=1024MiB) numa1(core1(t2 t3) memory=1024MiB)) "
        "socket1(core2(t4 t5) gpu0@model=Model X memory=1024MiB)))");
}

Test(formats, bad_xml_is_refused_at_its_place)
{
    refuse("<topology>\n<object type='a>", 2, 17, "truncated");
    refuse("<topology>\n<object>\n</topology>", 3, 1, "<object> of line 2 is still open");
    refuse("<!-- c -->\n<topology version='2.0'><object type='Core'/></topology>", 2, 1, "hwloc cannot load");
    refuse("<topology>\n<object name='os_index=' type='NUMANode'/></topology>", 2, 1, "needs an os_index");
    refuse("<topology>\n<object type='PU' os_index='4000000000'/></topology>", 2, 1, "needs an os_index");
    refuse("<topology>\n<object type=PU/></topology>", 2, 14, "invalid XML");
    refuse("<topology>\n<object a='1' a='2'/></topology>", 2, 15, "duplicate attribute");
    refuse("<topology>\n<object type=\u201cPU\u201d/></topology>", 2, 14, "curly quote");
    refuse("<topology>\n<info value='\xe9'/></topology>", 2, 14, "not valid UTF-8");
    refuse("<topology/>\n<?xml version='1.0'?>\n<topology/>", 3, 1, "a file holds one machine");
    refuse("<topology/>\n  more", 2, 3, "invalid XML");
    refuse("<?xml version='1.0'?>\n<html/>", 2, 1, "it starts with <html>");
    refuse("<!DOCTYPE topology [\n<!ATTLIST object os_index CDATA '0'>\n]><topology/>", 3, 1, "DOCTYPE");
}

Test(formats, xml_may_have_been_edited)
{
    read_text("\r\n<!-- lstopo --of xml -->\r\n<?xml version='1.0' encoding='utf8'?>\r\n"
              "<topology version='2.0'><!-- <object> --->\r\n"
              "<object type='Machine' os_index='0' " SETS " allowed_cpuset='0x1' allowed_nodeset='0x1'>\r\n"
              "<info name='HostName' value='box'/><object type='NUMANode' os_index='0' " SETS "/>"
              "<object type='Core' os_index='0' " SETS "><object type='PU' os_index='0' " SETS "/>"
              "</object></object></topology>\r\n");
    cr_assert_not_null(cluster, "%s", error.message);
    cr_assert_eq(cluster_write_rv1(cluster, &text), JSLM_OK);
    expect_written("'children':{'core':'0'}}],'nodelist':['box']", true);
}

Test(formats, this_machine_is_what_the_process_may_use)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    cr_assert_eq(sched_setaffinity(0, sizeof one, &one), 0);
    cluster = cluster_read_this_machine(&error);
    cr_assert_not_null(cluster, "%s", error.message);
    cr_assert_eq(cluster_write_rv1(cluster, &text), JSLM_OK);
    expect_written("'R_lite':[{'rank':'0','children':{'core':'0'", true);
}

Test(formats, rv1_has_a_graph_only_when_it_needs_one)
{
    read_text("[{'hosts':'n[0-2]','cores':'0-1'},{'hosts':'n1','gpus':'0','properties':['+p']}]");
    cr_assert_eq(cluster_write_rv1(cluster, &text), JSLM_OK);
    expect_written("{'version':1,'execution':{'R_lite':[{'rank':'0,2','children':{'core':'0-1'}},{'rank':'1',"
                   "'children':{'core':'0-1','gpu':'0'}}],'nodelist':['n[0-2]'],'properties':{'+p':'1'}}}",
                   true);
    const char *richer[] = {"node { socket { core 2 } }", "node { core; memory 4GiB }",
                            "node { gpu @model=x }", "rack { node { core } }"};
    for (size_t i = 0; i < sizeof richer / sizeof *richer; i++) {
        Sketch sketch = sketch_cluster(richer[i]);
        text.length = 0;
        cr_assert_eq(cluster_write_rv1(sketch.cluster, &text), JSLM_OK);
        expect_written("'scheduling':{'graph':", true);
        sketch_free(&sketch);
    }
}

Test(formats, writing_and_reading_loses_nothing)
{
    const char *files[] = {SEEDS "rv1-topology.json", SEEDS "rv1-graph.json", SEEDS "lstopo.xml",
                           SEEDS "flux-config.json"};
    for (size_t i = 0; i < 2 * sizeof files / sizeof *files; i++) {
        jslm_buffer before = {0}, after = {0};
        read_stream(fopen(files[i / 2], "r"));
        text.length = 0;
        cr_assert_eq(cluster_write_jgf(cluster, &before), JSLM_OK);
        cr_assert_eq((i % 2 ? cluster_write_rv1 : cluster_write_jgf)(cluster, &text), JSLM_OK);
        read_stream(fmemopen(text.data, text.length, "r"));
        cr_assert_not_null(cluster, "%s", error.message);
        cr_assert_eq(cluster_write_jgf(cluster, &after), JSLM_OK);
        cr_expect_str_eq(after.data, before.data);
        jslm_buffer_free(&before);
        jslm_buffer_free(&after);
    }
}

Test(formats, jgf_of_an_allocation_has_what_is_held_and_what_is_above)
{
    Sketch sketch = sketch_cluster("node 2 { socket 2 { core 2 }; memory 64GiB }");
    cr_assert_str_eq(sketch_match(&sketch, "node { slot 2 { memory 3GiB }; socket 1 ! }"), "allocated");
    cr_assert_eq(allocation_write_jgf(sketch.cluster, sketch.result.allocation, &text), JSLM_OK);
    sketch_free(&sketch);
    expect_written("'rank':0,'exclusive':false,'unit':'','size':1,'paths':{'containment':'/cluster0/node0'}",
                   true);
    expect_written(
        "'exclusive':true,'unit':'','size':1,'paths':{'containment':'/cluster0/node0/socket0/core1'}", true);
    expect_written("node1", false);
    read_stream(fmemopen(text.data, text.length, "r"));
    expect_cluster("cluster0(node0#0(memory=6GiB socket0(core0 core1)))");
}
