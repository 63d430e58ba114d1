/* What an envelope is granted, for Flux's shell and for the plugin. ' stands for ". */
#include <criterion/criterion.h>
#include <stdio.h>
#include <string.h>

#include "jslformats.h"
#include "runtime/flux/grant.h"

#define CLUSTER                                                                                              \
    "{'version':1,'execution':{'R_lite':[{'rank':'0-2','children':{'core':'0-3','gpu':'0-1'}}],"             \
    "'nodelist':['n[0-2]']}}"
#define OF(type, count, inside) "{'type':'" type "','count':" count ",'with':[" inside "]}"
#define SLOT(label, count, inside) "{'type':'slot','label':'" label "','count':" count ",'with':[" inside "]}"
#define CORES(count) "{'type':'core','count':" count "}"
#define GPU "{'type':'gpu','count':1}"
#define TASK(label, count) "{'command':['a'],'slot':'" label "','count':{" count "}}"

static json_t *r, *grant;

static void free_texts(void)
{
    json_decref(r);
    json_decref(grant);
}

TestSuite(grant, .fini = free_texts);

static char *swap_quotes(char *text, char from, char to)
{
    for (char *quote = text; (quote = strchr(quote, from));)
        *quote = to;
    return text;
}

static void place(const char *resources, const char *tasks, const char *system)
{
    char cluster_text[] = CLUSTER, request[2048];
    snprintf(request, sizeof request,
             "{'version':2,'resources':[%s],'tasks':[%s],'attributes':{'system':{'duration':0%s}}}",
             resources, tasks, system);
    swap_quotes(request, '\'', '"');
    jslm_cluster *cluster;
    jslm_error error;
    cr_assert_eq(jslf_read_cluster(swap_quotes(cluster_text, '\'', '"'), strlen(CLUSTER), &cluster, &error),
                 JSLM_OK);
    jslf_reader *reader = jslf_reader_new();
    jslm_buffer bytes = {0}, r_text = {0}, grant_text = {0};
    jslm_state *state = jslm_state_new(cluster);
    GrantInputs inputs = {.cluster = cluster,
                          .digest = "0",
                          .workspace = jslm_workspace_new(cluster),
                          .start = 1000,
                          .end = JSLM_FOREVER,
                          .request = request,
                          .is_from_jsl = true};
    jslm_binding *binding;
    jslm_result result;
    cr_assert_eq(jslf_plan_jobspec(reader, request, strlen(request), &bytes, &inputs.plan, &error), JSLM_OK,
                 "%s", error.message);
    cr_assert_eq(jslm_bind(cluster, &inputs.plan, &binding, &error), JSLM_OK);
    cr_assert_eq(jslm_match(state, binding, inputs.workspace, NULL, &result, &error), JSLM_OK);
    cr_assert_eq(result.verdict, JSLM_ALLOCATED);
    inputs.allocation = result.allocation;
    cr_assert_eq(grant_write(&inputs, &r_text, &grant_text, &error), JSLM_OK, "%s", error.message);
    free_texts();
    r = json_loads(r_text.data, JSON_REJECT_DUPLICATES, NULL);
    grant = json_loads(grant_text.data, JSON_REJECT_DUPLICATES, NULL);
    cr_assert(r && grant);
    jslm_buffer_free(&bytes);
    jslm_buffer_free(&r_text);
    jslm_buffer_free(&grant_text);
    jslm_binding_free(binding);
    jslm_workspace_free(inputs.workspace);
    jslm_state_free(state);
    jslf_reader_free(reader);
    jslm_cluster_free(cluster);
}

static void expect(const json_t *outer, const char *key, const char *expected)
{
    char text[1024] = "";
    json_dumpb(json_object_get(outer, key), text, sizeof text - 1, JSON_COMPACT | JSON_ENCODE_ANY);
    cr_expect_str_eq(swap_quotes(text, '"', '\''), expected, "%s is %s", key, text);
}

static void expect_r(const char *nodelist, const char *nslots)
{
    expect(json_object_get(r, "execution"), "nodelist", nodelist);
    expect(json_object_get(r, "execution"), "nslots", nslots);
}

static void expect_tasks(const char *key, const char *expected)
{
    expect(json_object_get(grant, "tasks"), key, expected);
}

Test(grant, lists_each_kind_of_slot_with_its_devices)
{
    place(SLOT("a", "1", CORES("4") "," GPU) "," SLOT("b", "2", CORES("1")),
          TASK("b", "'per_slot':1") "," TASK("a", "'per_resource':{'type':'core','count':1}"), "");
    expect_r("['n[0-1]']", "6");
    expect_tasks("slots", "{'b':[[1,0,'0',[],'',1],[1,1,'1',[],'',1]],'a':[[0,0,'0-3',[],'0',4]]}");
    expect_tasks(
        "kinds",
        "[{'task':0,'slot':'b','count':2,'cyclic':false},{'task':1,'slot':'a','count':4,'cyclic':false}]");
    expect_tasks("hosts", "[{'name':'n0','rank':0,'cores':'0-3','threads':[],'gpus':'0'},"
                          "{'name':'n1','rank':1,'cores':'0-1','threads':[],'gpus':''}]");
}

Test(grant, counts_tasks_out_to_nodes_before_their_slots)
{
    place(OF("node", "2", SLOT("s", "2", CORES("1"))), TASK("s", "'total':3"), "");
    expect_tasks("slots", "{'s':[[0,0,'0',[],'',1],[0,2,'1',[],'',1],[1,1,'0',[],'',1],[1,3,'1',[],'',1]]}");
    expect_r("['n[0-1]']", "3");
}

Test(grant, counts_what_a_range_got_but_never_above_the_cores)
{
    place(SLOT("s", "{'min':1}", CORES("3")), TASK("s", "'per_slot':2"), "");
    expect_r("['n[0-2]']", "6");
    place(SLOT("s", "2", CORES("1")), TASK("s", "'per_slot':1000000000"), "");
    expect_r("['n0']", "2");
}

Test(grant, leaves_a_node_with_no_task_out_of_r_unless_it_is_a_batchs)
{
    place(OF("node", "3", SLOT("s", "1", CORES("1"))), TASK("s", "'total':2"), "");
    expect_r("['n[0-1]']", "2");
    cr_expect_eq(json_array_size(json_object_get(json_object_get(grant, "tasks"), "hosts")), 3);
    place(OF("node", "3", SLOT("s", "1", CORES("1"))), TASK("s", "'total':2"), ",'jsl':{'batch':true}");
    expect_r("['n[0-2]']", "2");
}

Test(grant, ends_with_the_allocation_as_rv2)
{
    place(SLOT("s", "1", CORES("1")), TASK("s", "'per_slot':1"), "");
    void *member = json_object_iter_at(grant, "rv2");
    cr_assert(member && json_is_array(json_object_iter_value(member)));
    cr_expect_null(json_object_iter_next(grant, member));
}
