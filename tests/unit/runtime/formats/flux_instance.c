/* An instance's R with its configuration. ' stands for ". */
#include <criterion/criterion.h>
#include <stdio.h>
#include <string.h>

#include "runtime/formats/flux/instance.h"

#define R(hosts, scheduling)                                                                                 \
    "{'version':1,'execution':{'R_lite':[{'rank':'0-3','children':{'core':'0-1'}}],'nodelist':['" hosts      \
    "'],'properties':{'big':'1,3'}}" scheduling "}"
#define TOPOLOGY                                                                                             \
    ",'scheduling':{'writer':'TreePool','children':[{'ranks':'0-3','topo':{'socket':[{'cores':'0-1'}]}}]}"
#define NODE(name) "{'id':'" name "','metadata':{'type':'node','name':'" name "'}}"
#define GRAPH                                                                                                \
    ",'scheduling':{'graph':{'nodes':[" NODE("n0") "," NODE("n1") "," NODE("n2") "," NODE(                   \
        "n3") "],'edges':[],'metadata':{'jsl_queues':[{'name':'stale'}]}}}"
#define QUEUES "'queues':{'a':{'requires':['big'],'of-a-later-release':1},'b':{'requires':['^big']}}"

static jslm_cluster *cluster;
static ClusterError error;

static void free_cluster(void)
{
    jslm_cluster_free(cluster);
}

TestSuite(flux_instance, .fini = free_cluster);

static void read_instance(const char *r, const char *config, const jslm_idset *down)
{
    char texts[2][1024];
    for (int i = 0; i < 2; i++) {
        snprintf(texts[i], sizeof texts[i], "%s", i ? config : r);
        for (char *quote = texts[i]; (quote = strchr(quote, '\''));)
            *quote = '"';
    }
    jslm_cluster_free(cluster);
    cluster = flux_read_instance(texts[0], strlen(texts[0]), texts[1], strlen(texts[1]), down, &error);
}

/* Each host's rank, the names of its queues, and ! if it is down. */
static void expect_hosts(const char *expected)
{
    char text[256] = "";
    cr_assert_not_null(cluster, "%s", error.message);
    FILE *out = fmemopen(text, sizeof text, "w");
    jslm_vertex_info host;
    jslm_queue queue;
    for (uint32_t i = 0; jslm_cluster_vertex(cluster, jslm_cluster_host(cluster, i), &host); i++) {
        fprintf(out, "%s%d", i ? " " : "", (int)host.rank);
        for (uint32_t k = 0; jslm_cluster_queue(cluster, k, &queue); k++)
            fputs(jslm_cluster_queue_has(cluster, k, host.host) ? queue.name : "", out);
        fputs(host.down ? "!" : "", out);
    }
    fclose(out);
    cr_assert_str_eq(text, expected);
}

Test(flux_instance, has_queues_exclusions_and_down_ranks_whatever_its_scheduling)
{
    static const char *const kinds[] = {R("n[0-3]", ""), R("n[0-3]", TOPOLOGY), R("n[0-3]", GRAPH)};
    const jslm_idset down = {.ranges = (jslm_id_range[]){{0, 0}, {3, 9}}, .range_count = 2};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        read_instance(kinds[i], "{" QUEUES "}", &down);
        expect_hosts("0b! 1a 2b 3a!");
        read_instance(kinds[i], "{'resource':{'exclude':'0,7'}," QUEUES "}", &down);
        expect_hosts("1a 2b 3a!");
        read_instance(kinds[i], "{'resource':{'exclude':'n1,gone'}," QUEUES "}", NULL);
        expect_hosts("0b 2b 3a");
        read_instance(kinds[i], "", NULL);
        expect_hosts("0 1 2 3");
    }
}

Test(flux_instance, tells_apart_brokers_on_one_host)
{
    read_instance(R("n,n,n,n", ""), "{" QUEUES "}", NULL);
    expect_hosts("0b 1a 2b 3a");
}

Test(flux_instance, has_stopped_queues_down)
{
    jslm_queue a, b;
    read_instance(R("n[0-3]", ""), "{'stopped-queues':['b']," QUEUES "}", NULL);
    cr_assert(jslm_cluster_queue(cluster, 0, &a) && !a.down && jslm_cluster_queue(cluster, 1, &b) && b.down);
    read_instance(R("n[0-3]", ""), "{'stopped-queues':['']}", NULL);
    cr_assert(jslm_cluster_queue(cluster, 0, &a) && a.down && a.is_default);
    read_instance(R("n[0-3]", ""), "{'stopped-queues':[]}", NULL);
    cr_assert_eq(jslm_cluster_queue_count(cluster), 0);
}

Test(flux_instance, says_which_text_is_wrong)
{
    read_instance(R("n[0-3]", ""), "{\n'queues':3}", NULL);
    cr_assert(!cluster && error.position.line == 2);
    cr_assert_str_eq(error.file, "flux config get");
    read_instance(R("n[0-2]", ""), "{}", NULL);
    cr_assert(!cluster && error.status == CLUSTER_INVALID);
    cr_assert_str_eq(error.file, "");
}
