/* The JGF reader. Documents are written with ' for ", to stay readable. */
#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/formats/cluster.h"
#include "runtime/formats/input.h"
#include "runtime/formats/json/stream.h"

#define VERTEX(id, metadata) "{'id':'" id "','metadata':{" metadata "}}"
#define EDGE(from, to) "{'source':'" from "','target':'" to "'}"
#define LINK(from, to, metadata) "{'source':'" from "','target':'" to "','metadata':{" metadata "}}"
/* The vertices start on line 2, and the edges on the line after them. */
#define GRAPH(vertices, edges) "{'graph':{'nodes':[\n" vertices "],'edges':[\n" edges "]}}"
#define ONE(metadata) GRAPH(VERTEX("0", metadata), "")
#define NODE_AND_CORE VERTEX("n", "'type':'node'") "," VERTEX("c", "'type':'core'")

static jslm_cluster *cluster;
static ClusterError error;

static void free_cluster(void)
{
    jslm_cluster_free(cluster);
}

TestSuite(jgf, .fini = free_cluster);

static void try_to_read(const char *document)
{
    char *text = strdup(document);
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    jslm_cluster_free(cluster);
    cluster = cluster_read_bytes(text, strlen(text), &error);
    free(text);
}

static void read_well(const char *document)
{
    try_to_read(document);
    cr_assert_not_null(cluster, "%u:%u: %s", error.position.line, error.position.column, error.message);
}

static void expect_refusal(ClusterStatus status, uint32_t line, uint32_t column, const char *words)
{
    cr_assert_null(cluster, "accepted, instead of: %s", words);
    cr_expect(error.status == status && error.position.line == line && error.position.column == column &&
                  strstr(error.message, words),
              "wanted %u:%u: %s; got %u:%u: %s (status %d)", line, column, words, error.position.line,
              error.position.column, error.message, error.status);
}

static void refuse(const char *document, uint32_t line, uint32_t column, const char *words)
{
    try_to_read(document);
    expect_refusal(CLUSTER_INVALID, line, column, words);
}

static uint32_t number_of(const char *type)
{
    jslm_vertex_info info;
    uint32_t vertex = 0;
    while (jslm_cluster_vertex(cluster, vertex, &info) && strcmp(info.type, type) != 0)
        vertex++;
    return vertex;
}

static jslm_vertex_info first(const char *type)
{
    jslm_vertex_info info;
    cr_assert(jslm_cluster_vertex(cluster, number_of(type), &info), "no %s", type);
    return info;
}

static const char *attribute(const char *key)
{
    jslm_attribute found;
    for (uint32_t i = 0; jslm_cluster_attribute(cluster, 0, i, &found); i++)
        if (strcmp(found.key, key) == 0)
            return found.value;
    return "(absent)";
}

/* `before`, `count` of `filler`, then `after`. */
static char *padded(const char *before, size_t count, char filler, const char *after)
{
    char *text = NULL;
    cr_assert(asprintf(&text, "%s%*s%s", before, (int)count, "", after) > 0);
    memset(text + strlen(before), filler, count);
    return text;
}

/* ---- What is read ------------------------------------------------------------------------------------- */

Test(jgf, reads_every_field)
{
    read_well(GRAPH(VERTEX("7", "'type':'node','name':'fir','id':3,'rank':19") "," VERTEX(
                        "8", "'type':'memory','id':1,'size':64,'unit':'GiB','status':1.0,'exclusive':true"),
                    EDGE("7", "8")));
    jslm_vertex_info node = first("node"), memory = first("memory");
    cr_expect_str_eq(node.name, "fir");
    cr_expect(node.id == 3 && node.rank == 19 && !node.down);
    cr_expect(memory.id == 1 && memory.size == 64 && memory.rank == 19 && memory.down && memory.pool);
    cr_expect_str_eq(memory.unit, "GiB");
    cr_expect_eq(memory.parent, number_of("node"));
}

Test(jgf, gives_missing_fields_the_values_fluxion_does)
{
    read_well(GRAPH(VERTEX("5", "'type':'core','unit':null"), ""));
    cr_expect(first("core").id == 5 && first("core").size == 1 && !first("core").pool);
    read_well(ONE("'type':'core','uniq_id':9"));
    cr_expect_eq(first("core").id, 9);
    read_well(ONE("'type':'node','name':'fir012','uniq_id':9"));
    cr_expect_eq(first("node").id, 12);
    read_well(ONE("'type':'node','basename':'fir','id':4"));
    cr_expect_str_eq(first("node").name, "fir4");
    read_well(ONE("'type':'node','basename':'login','id':-1"));
    cr_expect_str_eq(first("node").name, "login");
    read_well(ONE("'type':'node','id':4"));
    cr_expect_str_eq(first("node").name, "node4");
}

Test(jgf, numbers_nodes_without_a_rank_in_order)
{
    read_well(GRAPH(
        VERTEX("a", "'type':'node','name':'z','rank':-1") "," VERTEX("b", "'type':'node','name':'z'"), ""));
    for (uint32_t rank = 0; rank < 2; rank++) {
        jslm_vertex_info host;
        cr_assert(jslm_cluster_vertex(cluster, jslm_cluster_host(cluster, rank), &host));
        cr_expect(host.rank == rank && host.added == rank);
    }
}

Test(jgf, reads_properties_of_any_plain_kind)
{
    read_well(
        ONE("'type':'node','properties':{'big':'','model':'a\\u00e9','bin':2.50,'ok':true,'bare':null}"));
    cr_expect_str_eq(attribute("big"), "");
    cr_expect_str_eq(attribute("model"), "a\xc3\xa9");
    cr_expect_str_eq(attribute("bin"), "2.50");
    cr_expect_str_eq(attribute("ok"), "true");
    cr_expect_str_eq(attribute("bare"), "");
    read_well(ONE("'type':'node','properties':['big','fast']"));
    cr_expect_str_eq(attribute("fast"), "");
}

Test(jgf, takes_members_in_any_order_and_skips_unknown_ones)
{
    read_well("\xef\xbb\xbf{'x':{'graph':[1,{'nodes':2}]},\r\n'graph':{'directed':true,"
              "'edges':[{'target':2,'label':[[]],'source':1}],'nodes':["
              "{'metadata':{'size':4.0,'ephemeral':{'type':'no'},'type':'ssd'},'id':2},"
              "{'id':'1','metadata':{'type':'rack'}}]}}\r\n");
    cr_expect_eq(first("ssd").parent, number_of("rack"));
    cr_expect_eq(first("ssd").size, 4);
}

Test(jgf, reads_edges_in_every_style)
{
    static const char *const documents[] = {
        GRAPH(NODE_AND_CORE, LINK("n", "c", "'subsystem':'containment'")),
        GRAPH(NODE_AND_CORE, LINK("c", "n", "'subsystem':'containment','relationship':'in'")),
        GRAPH(NODE_AND_CORE, LINK("n", "c", "'name':{'containment':'contains'}") "," LINK(
                                 "c", "n", "'name':{'containment':'in'}")),
        GRAPH(NODE_AND_CORE, "{'source':'c','target':'n','relation':'in'}"),
    };
    for (size_t i = 0; i < sizeof documents / sizeof *documents; i++) {
        read_well(documents[i]);
        cr_expect_eq(first("core").parent, number_of("node"), "style %zu", i);
    }
}

Test(jgf, keeps_other_subsystems_apart_from_containment)
{
    read_well(
        GRAPH(VERTEX("p", "'type':'pdu','paths':{'power':'/pdu0'}") "," VERTEX(
                  "n", "'type':'node','paths':{'power':'/pdu0/n','containment':'/n'}"),
              LINK("p", "n", "'subsystem':'power'") "," LINK("n", "p", "'name':{'power':'draws_from'}")));
    cr_expect_str_eq(first("pdu").subsystem, "power");
    cr_expect_str_eq(first("node").subsystem, "containment");
    cr_expect_eq(first("node").parent, JSLM_NONE);
    jslm_edge edge;
    cr_assert(jslm_cluster_edge_count(cluster) == 1 && jslm_cluster_edge(cluster, 0, &edge));
    cr_expect(edge.from == number_of("pdu") && edge.to == number_of("node"));
    cr_expect_str_eq(edge.subsystem, "power");
}

Test(jgf, reads_a_file_of_many_chunks)
{
    enum { CORES = 20000 };
    FILE *file = tmpfile();
    fputs("{\"graph\":{\"nodes\":[{\"id\":\"n\",\"metadata\":{\"type\":\"node\"}}", file);
    for (int i = 0; i < CORES; i++)
        fprintf(file, ",{\"id\":\"%d\",\"metadata\":{\"type\":\"core\"}}", i);
    fputs("],\"edges\":[", file);
    for (int i = 0; i < CORES; i++)
        fprintf(file, "%s{\"source\":\"n\",\"target\":\"%d\"}", i ? "," : "", i);
    fputs("]}}", file);
    rewind(file);
    cluster = cluster_read_file(file, &error);
    fclose(file);
    cr_assert_not_null(cluster, "%s", error.message);
    cr_expect_eq(first("node").end, CORES + 1);
}

/* ---- What is refused ---------------------------------------------------------------------------------- */

Test(jgf, refuses_a_graph_that_is_no_forest)
{
    refuse(GRAPH(NODE_AND_CORE, EDGE("n", "x")), 3, 1, "no vertex has the id \"x\"");
    refuse("{'graph':{'edges':[\n " EDGE("x", "c") "],'nodes':[" NODE_AND_CORE "]}}", 2, 2, "the id \"x\"");
    refuse(GRAPH(NODE_AND_CORE, EDGE("c", "c")), 3, 1, "cycle");
    refuse(GRAPH(NODE_AND_CORE, EDGE("n", "c") "," EDGE("c", "n")), 2, 1, "cycle");
    refuse(GRAPH(NODE_AND_CORE "," VERTEX("m", "'type':'node'"), EDGE("n", "c") ",\n" EDGE("m", "c")), 4, 1,
           "\"c\" has two parents in containment, \"n\" and \"m\"");
    refuse(ONE("'type':'core','paths':{'containment':'/node0/core0'}"), 2, 1, "no containment edge");
}

Test(jgf, refuses_duplicates)
{
    refuse(GRAPH(NODE_AND_CORE ",\n" VERTEX("n", "'type':'gpu'"), ""), 3, 1, "\"n\"; the first is at line 2");
    refuse(GRAPH(VERTEX("a", "'type':'node','rank':1") ",\n" VERTEX("b", "'type':'node','rank':1"), ""), 3, 1,
           "rank");
    refuse(ONE("'type':'a',\n'type':'b'"), 3, 1, "\"type\" is given twice");
}

Test(jgf, refuses_missing_and_wrong_values)
{
    refuse("\n true ", 2, 2, "must be an object or an array, not a boolean");
    refuse("{'nodes':[]}", 1, 1, "no \"graph\"");
    refuse(GRAPH("", ""), 1, 10, "no vertices");
    refuse(GRAPH("{}", ""), 2, 1, "no \"id\"");
    refuse(GRAPH("7", ""), 2, 1, "a vertex must be an object, not a number");
    refuse(ONE("'id':1"), 2, 1, "no \"type\"");
    refuse(GRAPH(NODE_AND_CORE, "{'source':'n'}"), 3, 1, "no \"target\"");
    refuse(ONE("\n'size': '4'"), 3, 9, "\"size\" must be a number, not a string");
    refuse(ONE("\n'size': 0"), 3, 9, "at least 1, not 0");
    refuse(ONE("\n'size': 1.5"), 3, 9, "whole number");
    refuse(ONE("\n'size': 9223372036854775808"), 3, 9, "below 2^63");
    refuse(ONE("\n'status': 2"), 3, 11, "0 (up) or 1 (down), not 2");
    refuse(ONE("\n'name': 'a\\u0000b'"), 3, 9, "NUL");
    refuse(ONE("\n'name': '\xed\xa0\x80'"), 3, 9, "UTF-8");
}

Test(jgf, refuses_a_cycle_in_any_subsystem)
{
#define POWER "'subsystem':'power'"
    refuse(GRAPH(NODE_AND_CORE, LINK("n", "c", POWER) ",\n" LINK("c", "n", POWER)), 4, 1,
           "power has a cycle");
    read_well(GRAPH(NODE_AND_CORE, LINK("n", "c", POWER) "," LINK("c", "n", "'subsystem':'io'")));
    read_well(GRAPH(NODE_AND_CORE, LINK("n", "c", POWER) "," LINK("c", "n", "'name':{'power':'drawn'}")));
    cr_expect_eq(jslm_cluster_edge_count(cluster), 1);
}

Test(jgf, refuses_what_is_not_json)
{
    refuse(" \n", 2, 1, "empty");
    refuse("{'\xc3\xa9\xc3\xa9': nope}", 1, 8, "invalid JSON");
    refuse("{'a': [1, ]}", 1, 11, "comma");
    refuse("{'a': NaN}", 1, 7, "NaN");
    refuse("```json\n{}", 1, 1, "Markdown");
    refuse("{ // note\n}", 1, 3, "comments");
    refuse("{\xe2\x80\x9cgraph", 1, 2, "curly quote");
    refuse(ONE("'type':'node'") "\n{}", 4, 1, "after the document's end");
    refuse(ONE("'type':'node'") "\n'abc", 4, 1, "after the document's end");
    refuse("\xff\xfe{", 1, 1, "UTF-16");
    refuse("<?xml", 1, 6, "XML");
}

Test(jgf, refuses_every_truncation)
{
    char document[] = GRAPH(NODE_AND_CORE, EDGE("n", "c"));
    for (size_t length = strlen(document) - 1; length > 0; length--) {
        document[length] = '\0';
        try_to_read(document);
        cr_assert(!cluster && strstr(error.message, "truncated"), "%s: %s", document, error.message);
    }
}

Test(jgf, quotes_the_input_on_one_harmless_line)
{
    refuse(GRAPH(NODE_AND_CORE, EDGE("n", "\\u001b[2J\\n")), 3, 1, "the id \"?[2J?\"");
}

Test(jgf, places_a_token_that_a_chunk_boundary_cuts)
{
    for (uint32_t blanks = INPUT_CHUNK_SIZE - 25; blanks < INPUT_CHUNK_SIZE + 2; blanks++) {
        char *text = padded("{\n", blanks, ' ', "'graph' : 'a string'}");
        refuse(text, 2, blanks + 11, "\"graph\" must be an object");
        free(text);
    }
}

Test(jgf, names_the_limit_it_refuses_by)
{
    char *deep = padded("{'a':", JSLM_MAX_DEPTH, '[', "");
    try_to_read(deep);
    free(deep);
    expect_refusal(CLUSTER_TOO_LARGE, 1, 5 + JSLM_MAX_DEPTH, "limit of 256");
    char *lengthy = padded("{'a':'", JSON_STREAM_MAX_STRING + 1, 'x', "'}");
    try_to_read(lengthy);
    free(lengthy);
    expect_refusal(CLUSTER_TOO_LARGE, 1, 6, "limit of 16 MiB");
}

Test(jgf, tells_a_failed_read_from_bad_input)
{
    FILE *folder = fopen("/", "r");
    cr_assert_not_null(folder);
    cluster = cluster_read_file(folder, &error);
    fclose(folder);
    expect_refusal(CLUSTER_UNREADABLE, 0, 0, "directory");
}
