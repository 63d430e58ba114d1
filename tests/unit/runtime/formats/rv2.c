/* Reading and writing Rv2. Documents are written with ' for ", to stay readable. */
#include "runtime/formats/rv2/rv2.h"

#include <criterion/criterion.h>
#include <string.h>

#include "compiler/import/cluster/compare.h"
#include "tests/unit/runtime/match/sketch.h"

/* The tree starts on line 2, the further keys on line 3, and later objects on line 4. */
#define R(tree, keys) "{'version':2,'type':'R','resources':\n" tree "\n" keys "}\n"
#define NODES "{'type':'rack','ids':'0-1','children':[{'type':'node','ids':'0-1'}]}"
#define EDGE(from, to) "{'type':'edge','labels':'power','from':'" from "','to':'" to "'}\n"

static jslm_cluster *cluster;
static ClusterError error;
static jslm_buffer written;

static void clean_up(void)
{
    jslm_cluster_free(cluster);
    jslm_buffer_free(&written);
}

TestSuite(rv2, .fini = clean_up);

static void swap_quotes(char *text, char from, char to)
{
    while ((text = strchr(text, from)))
        *text = to;
}

static jslm_cluster *read_text(const char *document)
{
    char *text = strdup(document);
    swap_quotes(text, '\'', '"');
    Input input = {.rest = text, .rest_size = strlen(text)};
    jslm_cluster *read = input_open(&input, &error) ? rv2_read(&input, &error) : NULL;
    input_close(&input);
    free(text);
    return read;
}

/* Also checks that it is the same once written and read back. */
static void read_well(const char *document)
{
    jslm_cluster_free(cluster);
    cluster = read_text(document);
    cr_assert_not_null(cluster, "%u: %s in %s", error.position.line, error.message, document);
    written.length = 0;
    cr_assert_eq(rv2_write_cluster(cluster, &written), JSLM_OK);
    swap_quotes(written.data, '"', '\'');
    jslm_cluster *again = read_text(written.data);
    cr_assert_not_null(again, "%s in %s", error.message, written.data);
    Arena arena = {0};
    cr_expect_eq(cluster_lacks(&arena, again, cluster, false).count +
                     cluster_lacks(&arena, cluster, again, false).count,
                 0, "%s", written.data);
    arena_free(&arena);
    jslm_cluster_free(again);
}

static void refuse(const char *document, uint32_t line, const char *words)
{
    cr_assert_null(read_text(document), "accepted, instead of: %s", words);
    cr_expect(error.position.line == line && strstr(error.message, words), "wanted %u: %s; got %u: %s", line,
              words, error.position.line, error.message);
}

static void expect_written(const char *part)
{
    cr_expect(strstr(written.data, part), "no %s in %s", part, written.data);
}

static jslm_vertex_info vertex(uint32_t number)
{
    jslm_vertex_info info;
    cr_assert(jslm_cluster_vertex(cluster, number, &info));
    return info;
}

Test(rv2, children_repeat_and_hosts_go_in_order)
{
    read_well(
        R(NODES, ",'nodelist':['a,b','c[1-2]'],'ranks':'3-5,9','properties':{'big':'9'}") "{'type':'later'}");
    cr_expect_eq(jslm_cluster_vertex_count(cluster), 6);
    jslm_vertex_info last = vertex(jslm_cluster_find_host(cluster, "c2"));
    cr_expect(last.rank == 9 && last.id == 1 && last.attribute_count == 1 && vertex(last.parent).id == 1);
}

Test(rv2, arrays_pair_up_across_a_plain_level)
{
    read_well(R("{'type':'rack','ids':['0','5'],'children':[{'type':'node','children':[{'type':'core','ids':["
                "'0','7-8']}]}]}",
                ""));
    cr_expect(jslm_cluster_vertex_count(cluster) == 7 && vertex(3).id == 5 && vertex(6).id == 8);
}

Test(rv2, slots_deal_out_ids_and_vanish)
{
    read_well(
        R("{'type':'slot','ids':'0-1','children':[{'type':'node','ids':'0-3','children':[{'type':'core'}]}]}",
          ""));
    cr_expect(jslm_cluster_vertex_count(cluster) == 8 && jslm_cluster_host_count(cluster) == 4);
}

Test(rv2, edges_fold_into_ranges)
{
    read_well(R("[" NODES ",{'type':'pdu'}]", "") EDGE("pdu", "node0") EDGE("pdu0", "node[1-3]")
                  EDGE("pdu[0]", "rack[1]/node[1]"));
    cr_expect_eq(jslm_cluster_edge_count(cluster), 4);
    expect_written("'from':'pdu[0]','to':'rack[0-1]/node[0-1]'");
}

Test(rv2, additions_survive)
{
    read_well(R("[" NODES
                ",{'type':'store','host':true,'attributes':{'a':'1'}},{'type':'a/b','name':'x','down':true},"
                "{'type':'a/"
                "b','twin':1,'subsystem':'power','children':[{'type':'power','size':9,'unit':'W','subsystem':"
                "'power'}]}]",
                ",'nodelist':['n,n,m[1-2]'],'ranks':['1,5','2-3'],'down':'5','other_hosts':{'nodelist':['s'],"
                "'ranks':'9'}")
                  EDGE("a\\\\/b[0]#1",
                       "rack[0]/node[1]") "{'type':'attribute','key':'bin','value':'3','ranks':'2'}");
    cr_expect(jslm_cluster_host_count(cluster) == 5 && jslm_cluster_edge_count(cluster) == 2);
    expect_written("'ranks':['1,5','2-3']");
    expect_written("'down':'5'");
    expect_written("'key':'bin','value':'3','ranks':'2'");
}

Test(rv2, a_uniform_machine_stays_small)
{
    read_well(R(
        "{'type':'rack','ids':'0-175','children':[{'type':'node','ids':'0-63','ids_follow':true,'children':["
        "{'type':'socket','ids':['0','1'],'children':[{'type':'core','ids':['0-1','2-3']}]}]}]}",
        "") "{'type':'attribute','key':'bigmem','ranks':'7','period':8,'repeat':1408}");
    jslm_vertex_info last = vertex(jslm_cluster_host(cluster, 11263));
    cr_expect(last.id == 11263 && last.attribute_count == 1 && written.length < 600);
}

Test(rv2, faults_have_a_place)
{
    refuse(R("{'type':'a','ids':['0','1'],'children':[\n{'type':'b','ids':['0','1','2']}]}", ""), 3,
           "unequal length");
    refuse(R("{'type':'a','ids':['0-1','1']}", ""), 2, "duplicate id: a 1");
    refuse(R("{'type':'node','children':[{'type':'socket','ids':'0-1','children':[\n{'type':'core','ids_"
             "under':'node'}]}]}",
             ""),
           3, "core 0 comes twice in one node");
    refuse(R("{'type':'slot','ids':'0-1','children':[{'type':'node','ids':'0-2'}]}", ""), 2, "evenly");
    refuse(R("{'type':'a','ids':'0-9999','children':[{'type':'b','ids':'0-9999'}]}", ""), 2,
           "limit of 16777216");
    refuse(R(NODES, ",'ranks':['0-1','1-2']"), 3, "duplicate rank 1");
    refuse(R(NODES, ",'nodelist':['n[1-3]']"), 3, "3 names, but the tree has 4");
    refuse(R(NODES, ",'properties':{'big':'4'}"), 3, "no host has the rank 4");
    refuse(R(NODES, "") EDGE("node0", "rack[0-2]"), 4, "dangling edge");
    refuse(R(NODES, "") EDGE("rack", "rack/node"), 4, "only one side");
    refuse(R(NODES, "") EDGE("node0", "node1") EDGE("node1", "node0"), 5, "cycle");
    refuse(R(NODES, "") "{'type':'edge','from':", 4, "truncated");
}

/* Leaves the allocation's text in `written`, and the allocation read as a cluster in `cluster`. */
static void allocate(const char *machine, const char *job, const char *part)
{
    Sketch sketch = sketch_cluster(machine);
    cr_assert_str_eq(sketch_match(&sketch, job), "allocated");
    written.length = 0;
    cr_assert_eq(
        rv2_write_allocation(sketch.cluster, sketch.result.allocation, &(Rv2Options){10, 70, true}, &written),
        JSLM_OK);
    sketch_free(&sketch);
    swap_quotes(written.data, '"', '\'');
    expect_written(part);
    jslm_cluster_free(cluster);
    cluster = read_text(written.data);
    cr_assert_not_null(cluster, "%s in %s", error.message, written.data);
}

Test(rv2, an_allocation_shows_its_slots)
{
    allocate("node 2 { core 8 }", "node 2 { slot 2..3 { core 2 } }",
             "'ids':'0-2','label':'','time':[10,70],'required':'0-1','children':[{'type':'core','ids':'0-5'");
    cr_expect_eq(jslm_cluster_host_count(cluster), 2);
}

Test(rv2, slots_that_share_a_pool_add_up)
{
    allocate("node { core 8; memory 64GiB }", "slot 2 { core; memory 3GiB }",
             "'size':3,'unit':'GiB','merge':true");
    cr_expect_eq(vertex(jslm_cluster_vertex_count(cluster) - 1).size, 6);
}

Test(rv2, an_exclusive_node_is_listed_whole)
{
    allocate("node 3 { socket 2 { core 4 } }", "slot 2 { node { core } }", "'ids':['0-3','4-7']");
    cr_expect_eq(jslm_cluster_host_count(cluster), 2);
}

Test(rv2, edges_reach_into_copied_nodes_in_the_order_of_the_tree)
{
    read_well(R("[{'type':'pdu'},{'type':'node','ids':'0-2','children':[{'type':'socket','children':[{'type':"
                "'gpu'}]},"
                "{'type':'fan','subsystem':'air'}]}]",
                "") EDGE("pdu", "node/socket/gpu") EDGE("pdu", "node/fan") EDGE("pdu", "node[0-2]"));
    static const char *const types[] = {"node", "gpu", "fan"};
    jslm_edge edge;
    jslm_vertex_info to;
    uint32_t seen = 0;
    for (uint32_t i = 0; jslm_cluster_edge(cluster, i, &edge); i++) {
        if (strcmp(edge.subsystem, "power") != 0)
            continue;
        cr_assert(jslm_cluster_vertex(cluster, edge.to, &to));
        cr_expect_str_eq(to.type, types[seen % 3]);
        cr_expect_eq(to.rank, seen % 3 == 2 ? -1 : (int64_t)seen / 3);
        seen++;
    }
    cr_expect_eq(seen, 9);
}
