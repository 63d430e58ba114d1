/* The cluster of a Flux instance. ' stands for ". */
#include <criterion/criterion.h>
#include <stdio.h>
#include <string.h>

#include "runtime/flux/cluster/instance_cluster.h"
#include "tests/unit/runtime/faults/shortage.h"

#define R_WITH(hosts, ranks, children, execution, rest)                                                      \
    "{'version':1,'execution':{'R_lite':[{'rank':'" ranks "','children':{" children                          \
    "}}],'nodelist':['" hosts "']" execution "}" rest "}"
#define R(hosts, ranks, cores) R_WITH(hosts, ranks, "'core':'" cores "'", "", "")
#define SOCKETS                                                                                              \
    "{'type':'socket','ids':['0','1'],'children':[{'type':'core','ids':['0-1','2-3'],'ids_under':'node'},"   \
    "{'type':'memory','ids':['0','1'],'size':4,'unit':'GiB'}]}"
#define NODES(hosts, ids, contents, rest)                                                                    \
    "{'version':2,'type':'R','nodelist':['" hosts "']" rest ",'resources':{'type':'cluster','children':["    \
    "{'type':'node','ids':'" ids "','children':[" contents "]}]}}"
#define SITE NODES("n[0-3]", "0-3", SOCKETS, "")
#define WHOLE "socket0(core0 core1 4GiB) socket1(core2 core3 4GiB)"

static char texts[32][2048], warnings[2048];
static size_t text_count;
static jslm_cluster *file, *cluster;
static ClusterError error;

static void free_clusters(void)
{
    jslm_cluster_free(file);
    jslm_cluster_free(cluster);
}

TestSuite(instance_cluster, .fini = free_clusters);

static const char *json(const char *text)
{
    char *copy = texts[text_count++ % 32];
    cr_assert_lt(snprintf(copy, sizeof *texts, "%s", text), (int)sizeof *texts);
    for (char *quote = copy; (quote = strchr(quote, '\''));)
        *quote = '"';
    return copy;
}

static const jslm_cluster *read_file(const char *text)
{
    jslm_cluster_free(file);
    file = cluster_read_bytes(json(text), strlen(text), &error);
    cr_assert_not_null(file, "%s", error.message);
    return file;
}

static void keep_warning(void *context, const char *message)
{
    (void)context;
    snprintf(warnings + strlen(warnings), sizeof warnings - strlen(warnings), "%s\n", message);
}

static void draw(FILE *out, uint32_t first, uint32_t end)
{
    jslm_vertex_info info;
    jslm_attribute attribute;
    for (uint32_t vertex = first; vertex < end && jslm_cluster_vertex(cluster, vertex, &info);
         vertex = info.end) {
        fputs(vertex > first ? " " : "", out);
        if (info.host == vertex)
            fprintf(out, "%s#%d", info.name, (int)info.rank);
        else if (info.pool)
            fprintf(out, "%d%s", (int)info.size, info.unit);
        else
            fprintf(out, "%s%d", info.type, (int)info.id);
        for (uint32_t i = 0; jslm_cluster_attribute(cluster, vertex, i, &attribute); i++)
            fprintf(out, "+%s%s", attribute.key, attribute.value);
        fputs(info.down ? "!" : "", out);
        if (info.end > vertex + 1) {
            fputc('(', out);
            draw(out, vertex + 1, info.end);
            fputc(')', out);
        }
    }
}

static void build(const void *inputs, jslm_buffer *record)
{
    jslm_cluster *made;
    ClusterError fault;
    ATTEMPT((made = instance_cluster(inputs, &fault)) ? JSLM_OK
            : fault.status == CLUSTER_NO_MEMORY       ? JSLM_NO_MEMORY
                                                      : JSLM_INVALID,
            0);
    record_number(record, jslm_cluster_digest(made));
    jslm_cluster_free(made);
}

/* What lies in the root, and the whole log. Every case also runs short of memory. */
static void expect(InstanceInputs inputs, const char *tree, const char *log)
{
    fail_each_allocation(build, &inputs, tree);
    inputs.warn = keep_warning;
    *warnings = '\0';
    jslm_cluster_free(cluster);
    cluster = instance_cluster(&inputs, &error);
    cr_assert_not_null(cluster, "%s", error.message);
    char text[2048] = "";
    FILE *out = fmemopen(text, sizeof text, "w");
    draw(out, 1, jslm_cluster_vertex_count(cluster));
    fclose(out);
    cr_expect(strcmp(text, tree) == 0, "got %s\nnot %s", text, tree);
    cr_expect(strcmp(warnings, log) == 0, "logged %s\nnot %s", warnings, log);
}

static void expect_fault(InstanceInputs inputs, const char *message)
{
    cr_assert_null(instance_cluster(&inputs, &error));
    cr_expect(strcmp(error.message, message) == 0, "got %s\nnot %s", error.message, message);
}

/* ---- A file ------------------------------------------------------------------------------------------- */

Test(instance_cluster, pairs_hosts_by_name_and_takes_ranks_and_properties_from_r)
{
    expect(
        (InstanceInputs){
            .r = json(R_WITH("n3,login,n1.site", "0,2,5", "'core':'0-3'", ",'properties':{'big':'5'}", "")),
            .file = read_file(NODES("n[0-3]", "0-3", SOCKETS, ",'properties':{'big':'1,3'},'down':'1'"))},
        "n3#0(" WHOLE ") login#2(core0 core1 core2 core3) n1.site#5+big(" WHOLE ")",
        "login: not described by the cluster file, so only R's cores and GPUs are known, and no memory\n"
        "n[0,2]: in the cluster file but not in this instance, so left out\n"
        "n3: the cluster file has properties that R lacks; only R's count, so set them in Flux\n"
        "n1.site: down in the cluster file, which is passed over; use `flux resource drain`\n");
    cr_expect_not(instance_wants_xml(&(InstanceInputs){.r = json(R("n0", "0", "0")), .file = file}));
}

Test(instance_cluster, has_just_the_cores_and_gpus_of_r)
{
    expect((InstanceInputs){.r = json(R_WITH("n0", "0", "'core':'1,3-4','gpu':'2'", "", "")),
                            .file = read_file(NODES("n0", "0", SOCKETS, ""))},
           "n0#0(core4 gpu2 socket0(core1 4GiB) socket1(core3 4GiB))",
           "n0: R has cores or GPUs that the cluster file lacks; they are used, but lie in no socket\n"
           "n0: the cluster file has cores or GPUs that R lacks; they are left out\n");
    expect(
        (InstanceInputs){
            .r = json(R("n0", "0", "0-3")),
            .file = read_file(NODES(
                "n0", "0", "{'type':'socket','ids':'0-1','children':[{'type':'core','ids':'0-1'}]}", ""))},
        "n0#0(socket0(core0 core1) socket1(core2 core3))", "");
}

Test(instance_cluster, refuses_a_file_of_other_hosts_except_in_a_test_instance)
{
    expect_fault((InstanceInputs){.r = json(R("m[0-1]", "0-1", "0-3")), .file = read_file(SITE)},
                 "the cluster file has no host of this instance: it has n[0-3], and the instance has m[0-1]");
    expect((InstanceInputs){.r = json(R("m,m", "0-1", "0-3")),
                            .file = read_file(NODES("n[0-1]", "0-1", SOCKETS, ""))},
           "m#0(" WHOLE ") m#1(" WHOLE ")",
           "the cluster file has n[0-1], and this instance has m, so they are paired in order of rank\n");
}

#define POWERED                                                                                              \
    "{'version':2,'type':'R','nodelist':['m,m,m'],'resources':{'type':'cluster','children':[{'type':'rack'," \
    "'children':[{'type':'rabbit','attributes':{'v':'2'}},{'type':'node','ids':['0','1','2'],'children':["   \
    "{'type':'core','ids':['0','0','0']},{'type':'power','ids':['0','1','2'],'size':50,'unit':'W','"         \
    "subsystem':'power'}]}]}]}}"                                                                             \
    "{'type':'edge','labels':'storage','from':'rack[0]/rabbit[0]','to':'rack[0]/node[0-2]'}"                 \
    "{'type':'attribute','key':'bin','value':'7','ranks':'2'}"

Test(instance_cluster, keeps_what_lies_across_hosts_and_finds_a_childs_hosts_by_its_parents_ranks)
{
    expect((InstanceInputs){.r = json(R("m", "0", "0")),
                            .file = read_file(POWERED),
                            .parent.r = json(R("m", "2", "0"))},
           "rack0(m#0+bin7(core0) rabbit0+v2) 50W", "");
    cr_expect_eq(jslm_cluster_edge_count(cluster), 2);
}

/* ---- R's "scheduling" --------------------------------------------------------------------------------- */

#define TOPOLOGY                                                                                             \
    ",'scheduling':{'writer':'TreePool','children':[{'ranks':'0','topo':{'cores':'0-3'}},{'ranks':'1','"     \
    "topo':"                                                                                                 \
    "{'socket':[{'cores':'0-1','memory':4},{'cores':'2-3','memory':4}]}}]}"
#define GRAPH                                                                                                \
    ",'scheduling':{'graph':{'nodes':[{'id':'c','metadata':{'type':'cluster'}},"                             \
    "{'id':'n','metadata':{'type':'node','name':'n1','rank':1}},{'id':'k','metadata':{'type':'core','id':3}" \
    "},"                                                                                                     \
    "{'id':'m','metadata':{'type':'memory','size':2,'unit':'GB'}}],'edges':[{'source':'c','target':'n'},"    \
    "{'source':'n','target':'k'},{'source':'n','target':'m'}]}}"

Test(instance_cluster, reads_scheduling_of_each_kind_also_as_a_child_gets_it)
{
    InstanceInputs inputs = {.r = json(R_WITH("n[0-1]", "0-1", "'core':'0-3'", "", TOPOLOGY))};
    expect(inputs, "n0#0(core0 core1 core2 core3) n1#1(" WHOLE ")", "");
    cr_expect_not(instance_wants_xml(&inputs));
    expect((InstanceInputs){.r = json(R_WITH("n1", "0", "'core':'0'", "", TOPOLOGY)),
                            .parent = {.r = json(R_WITH("n1", "1", "'core':'3'", "", TOPOLOGY)),
                                       .outer_r = json(R("n[0-1]", "0-1", "0-3"))}},
           "n1#0(socket1(core0 2048MiB))", "");
    expect((InstanceInputs){.r = json(R_WITH("n1", "0", "'core':'0'", "", GRAPH)),
                            .parent = {.r = json(R("n1", "1", "3")),
                                       .outer_r = json(R("n[0-1]", "0-1", "0-3"))}},
           "n1#0(core0 2GB)", "");
    expect((InstanceInputs){.r = json(R_WITH("n0", "0", "'core':'0-3'", "",
                                             ",'scheduling':{'rv2':[" NODES("n0", "0", SOCKETS, "") "]}"))},
           "n0#0(" WHOLE ")", "");
    cr_expect(instance_wants_xml(&(InstanceInputs){
        .r = json(R_WITH("n0", "0", "'core':'0'", "", ",'scheduling':{'writer':'other'}"))}));
    expect_fault(
        (InstanceInputs){.r = json(R_WITH("n0", "0", "'core':'0'", "", ",'scheduling':{'rv2':[7]}"))},
        "R's \"scheduling\" cannot be read: Rv2 is a stream of objects, and this is none");
}

/* ---- hwloc -------------------------------------------------------------------------------------------- */

#define SETS " cpuset='0x1' complete_cpuset='0x1' nodeset='0x1' complete_nodeset='0x1'"
#define XML                                                                                                  \
    "<topology version='2.0'><object type='Machine' os_index='0'" SETS " allowed_cpuset='0x1' "              \
    "allowed_nodeset='0x1'><object type='Package' os_index='0'" SETS                                         \
    "><object type='NUMANode' os_index='0'" SETS                                                             \
    " local_memory='8589934592'/><object type='Core' os_index='0'" SETS                                      \
    "><object type='PU' os_index='0'" SETS "/></object></object></object></topology>"
#define MACHINE(memory) "(socket0(core0(hardware-thread0)" memory "))"

Test(instance_cluster, takes_each_hosts_xml_and_does_without_what_is_missing)
{
    InstanceInputs inputs = {.r = json(R("n[1-4]", "1-4", "0")),
                             .xml = (const char *[]){NULL, json(XML), NULL, "junk"},
                             .xml_count = 4};
    cr_expect(instance_wants_xml(&inputs));
    expect(inputs, "n1#1" MACHINE(" 8192MiB") " n2#2(core0) n3#3(core0) n4#4(core0)",
           "n[2-4]: not described by hwloc, so only R's cores and GPUs are known, and no memory\n");
}

/* ---- Nesting ------------------------------------------------------------------------------------------ */

static void expect_child(InstanceParent parent, const char *tree, const char *log)
{
    const char *xml = json(XML);
    expect((InstanceInputs){.r = json(R("n[2-3]", "0-1", "0")),
                            .xml = (const char *[]){xml, xml},
                            .xml_count = 2,
                            .parent = parent},
           tree, log);
}

#define NONE_GRANTED                                                                                         \
    ": this instance was granted none of the memory that hwloc shows, so no job that asks for memory runs "  \
    "there\n"
#define CHILD(first, second) "n2#0" MACHINE(first) " n3#1" MACHINE(second)

Test(instance_cluster, a_child_has_the_memory_that_it_was_granted)
{
    InstanceParent parent = {.r = json(R("n[2-3]", "2-3", "3")),
                             .grant = json("{'version':1,'memory':{'3':100}}"),
                             .outer_r = json(R("n[0-3]", "0-3", "0-3"))};
    expect_child(parent, CHILD("", " 100MiB"), "n2" NONE_GRANTED);
    parent.outer_r = json(R("n[0-3]", "0-3", "3"));
    expect_child(parent, CHILD(" 8192MiB", " 100MiB"), "");
    parent.outer_r = json(R("n[0-3]", "0-3", "0-3"));
    parent.grant = json("{'version':1,'memory':{'2-3':0}}");
    expect_child(parent, CHILD("", ""), "n[2-3]" NONE_GRANTED);
    parent.grant = NULL;
    expect_child(parent, CHILD(" 2048MiB", " 2048MiB"), "");
    parent.grant = json("{'version':1,'memory':{'x':1}}");
    expect_fault((InstanceInputs){.r = parent.r, .parent = parent},
                 "the parent's grant cannot be read: the memory of \"x\" is not MiB for an idset");
}

Test(instance_cluster, a_whole_host_of_a_child_is_no_more_than_that_child_has)
{
    InstanceParent outer = {.r = json(R("n[2-3]", "2-3", "2-3")),
                            .grant = json("{'version':1,'memory':{'3':100}}"),
                            .outer = &(InstanceParent){.slurm_job = "1", .slurm_node_memory = "1000"}};
    InstanceParent parent = {
        .r = json(R("n[2-3]", "0-1", "0-1")), .grant = json("{'version':1}"), .outer = &outer};
    expect_child(parent, CHILD(" 1000MiB", " 100MiB"), "");
    parent.grant = NULL;
    parent.r = json(R("n[2-3]", "0-1", "1"));
    expect_child(parent, CHILD(" 500MiB", " 50MiB"), "");
    expect((InstanceInputs){.r = json(R("n[2-3]", "0-1", "0")), .file = read_file(SITE), .parent = parent},
           "n2#0(socket1(core0 500MiB)) n3#1(socket1(core0 50MiB))", "");
}

Test(instance_cluster, a_grant_with_rv2_is_the_whole_source)
{
    InstanceInputs inputs = {
        .r = json(R("m", "0", "0-1")),
        .parent = {.r = json(R("m", "3", "5,7")),
                   .grant = json("{'version':1,'memory':{'3':1907},'rv2':[{'version':2,'type':'R',"
                                 "'nodelist':['m'],'ranks':'3','resources':{'type':'cluster',"
                                 "'children':[{'type':'rabbit'},{'type':'node','children':["
                                 "{'type':'core','ids':'5,7'},{'type':'memory','size':2,"
                                 "'unit':'GB'}]}]}}]}")}};
    cr_expect_not(instance_wants_xml(&inputs));
    expect(inputs, "m#0(core0 core1 2GB) rabbit0", "");
}

Test(instance_cluster, under_slurm_memory_is_the_jobs)
{
    expect_child((InstanceParent){.slurm_job = "1", .slurm_node_memory = "300"}, CHILD(" 300MiB", " 300MiB"),
                 "");
    expect_child((InstanceParent){.slurm_job = "1", .slurm_node_memory = "0"}, CHILD(" 8192MiB", " 8192MiB"),
                 "");
    expect_child((InstanceParent){.slurm_cpu_memory = "100"}, CHILD(" 100MiB", " 100MiB"), "");
    expect_child((InstanceParent){.slurm_cpu_memory = "100", .slurm_cpus = "4,2"},
                 CHILD(" 400MiB", " 200MiB"), "");
    expect_child((InstanceParent){.slurm_cpu_memory = "100", .slurm_cpus = "4(x2),3"},
                 CHILD(" 300MiB", " 300MiB"), "");
    expect_child((InstanceParent){.slurm_node_memory = "much"}, CHILD(" 8192MiB", " 8192MiB"),
                 "SLURM_MEM_PER_NODE is no amount of memory, and is passed over\n");
    expect((InstanceInputs){.r = json(R("n1", "0", "0-3")),
                            .file = read_file(SITE),
                            .parent.slurm_node_memory = "1001"},
           "n1#0(socket0(core0 core1 500MiB) socket1(core2 core3 501MiB))", "");
    expect((InstanceInputs){.r = json(R("n1", "0", "0")), .file = file, .parent.slurm_job = "1"},
           "n1#0(socket0(core0 2048MiB))", "");
}
