/* libjslformats, through its header. ' stands for ". fuzz/jobspec_plan.c holds its plans to the compiler's.
 */
#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/base/quantity.h"
#include "jslformats.h"
#include "runtime/formats/jobspec/rules.h"

#define CORE "{'type':'core','count':1}"
#define SLOT(contents) "{'type':'slot','count':1,'label':'a','with':[" contents "]}"
#define TASK "{'command':['/bin/app'],'slot':'a','count':{'per_slot':1}}"
/* The resources are on line 2 and the attributes on line 3. */
#define JOB(resources, system)                                                                               \
    "{'version':2,'tasks':[" TASK "],'resources':[\n" resources "],'attributes':{'system':{\n" system "}}}"
#define R(entries, hosts) "{'version':1,'execution':{'R_lite':[\n" entries "],'nodelist':['" hosts "']}}"
#define ENTRY(ranks, cores, gpus) "{'rank':'" ranks "','children':{'core':'" cores "','gpu':'" gpus "'}}"

static jslf_reader *reader;
static jslf_jobspec *jobspec;
static jslm_cluster *cluster;
static jslm_state *state;
static jslm_workspace *workspace;
static jslm_allocation *allocation;
static jslm_error error;
static jslm_buffer text, bytes;

static void add(const char *piece, size_t times)
{
    for (size_t i = 0; i < times; i++)
        jslm_buffer_append(&text, piece, strlen(piece));
}

static void set_quotes(void)
{
    for (size_t i = 0; i < text.length; i++)
        text.data[i] = text.data[i] == '\'' ? '"' : text.data[i];
}

static const char *json(const char *document)
{
    text.length = 0;
    add(document, 1);
    set_quotes();
    return text.data;
}

static void set_up(void)
{
    reader = jslf_reader_new();
    json(R(ENTRY("0-1,5", "0-3", "0"), "n[0-1,5]"));
    cr_assert_eq(jslf_read_cluster(text.data, text.length, &cluster, &error), JSLM_OK, "%s", error.message);
    state = jslm_state_new(cluster);
    workspace = jslm_workspace_new(cluster);
}

static void free_all(void)
{
    jslf_reader_free(reader);
    jslm_allocation_free(allocation);
    jslm_workspace_free(workspace);
    jslm_state_free(state);
    jslm_cluster_free(cluster);
    jslm_buffer_free(&text);
    jslm_buffer_free(&bytes);
}

TestSuite(library, .init = set_up, .fini = free_all);

static void expect_error(jslm_status got, jslm_status status, const char *wanted)
{
    char seen[300];
    snprintf(seen, sizeof seen, "%u:%u: %s", error.position.line, error.position.column, error.message);
    cr_assert_eq(got, status, "%d for %s", got, wanted);
    cr_assert(strstr(seen, wanted), "%s, not %s", seen, wanted);
}

static jslm_status read_text(void)
{
    set_quotes();
    return jslf_read_jobspec(reader, text.data, text.length, &jobspec, &error);
}

Test(library, a_jobspec_becomes_a_job_with_places)
{
    json(JOB("{'with':[" SLOT(CORE) "],'count':'2-8:2:*','type':'node'}",
             "'cwd':'/é','constraints':{'ranks':[5]},'bank':'b','duration':1.5"));
    cr_assert_eq(read_text(), JSLM_OK, "%s", error.message);
    const jslm_job *job = &jobspec->job;
    const jslm_request *node = job->requests, *slot = node->children;
    cr_assert_str_eq(job->name, "app");
    cr_assert_str_eq(jobspec->bank, "b");
    cr_assert(job->duration == 1.5 && !jobspec->queue && !jobspec->has_warning && !jobspec->names_jobs);
    cr_assert(node->count.min == 2 && node->count.max == 8 && node->count.op == '*');
    cr_assert(slot->kind == JSLM_SLOT && slot->position.line == 2 && slot->position.column == 10);
    cr_assert_str_eq(slot->children->type, "core");
    cr_assert_str_eq(job->constraint->values[0], "5");
    cr_assert(job->constraint_position.line == 3 && job->constraint_position.column == 12);
}

Test(library, a_fault_has_its_place_and_cause)
{
    static const char *const cases[][2] = {
        {"", "1:1: the file is empty"},
        {"[]", "1:1: a jobspec must be an object, not an array"},
        {"{'version':2", "1:13: the file is truncated"},
        {"{'version':2,\f'tasks':[]}", "1:14: invalid JSON"},
        {JOB(SLOT(CORE), "") " {}", "3:5: there is more text after the jobspec"},
        {JOB(SLOT("{'type':'core','count':0}"), ""), "2:69: `count` must be a whole number, and at least 1"},
        {JOB(SLOT("{'type':'core','cuont':1}"), ""), "2:61: `cuont` is not a known key here"},
        {JOB(SLOT("{'type':'core'}"), ""), "2:46: an item of `with` has no `count`"},
        {JOB(SLOT("{'edge':'io','label':'b'}"), ""),
         "2:46: this edge leads to \"b\", which labels no resource"},
        {JOB(SLOT(CORE) "," SLOT(CORE), ""), "2:107: `label` repeats the label \"a\""},
        {JOB(CORE, ""), "1:54: `slot` labels no slot"},
        {JOB(SLOT(CORE), "'é':1,'\\u00e9':2"), "3:7: `é` is given twice in one object"},
        {JOB(SLOT(CORE), "'':1,'':2"), "3:6: `` is given twice in one object"},
        {JOB(SLOT(CORE), "'a':'\\ud800'"), "3:5: a string holds a NUL or is not valid UTF-8"},
        {JOB(SLOT(CORE), "'a':9223372036854775808"), "3:5: this number is too large"},
        {JOB(SLOT(CORE), "'duration':-1"), "3:12: `duration` must not be negative"},
        {JOB(SLOT(CORE), "'constraints':{'hostlist':['n[']}"), "3:28: bad hostlist"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        json(cases[i][0]);
        expect_error(read_text(), JSLM_INVALID, cases[i][1]);
    }
    json(JOB(SLOT(CORE), ""));
    cr_assert_eq(read_text(), JSLM_OK);
}

Test(library, a_huge_or_deep_jobspec_is_refused)
{
    json("");
    add("[", 100000);
    expect_error(read_text(), JSLM_TOO_LARGE, "1:2049: JSON is nested deeper than the limit of 2048");
    json("[");
    add("0,", JSLF_MAX_JOBSPEC_VALUES + 1);
    expect_error(read_text(), JSLM_TOO_LARGE, "more values than the limit of 1048576");
    expect_error(jslf_read_jobspec(reader, text.data, JSLF_MAX_JOBSPEC_BYTES + 1, &jobspec, &error),
                 JSLM_TOO_LARGE, "larger than the limit of 64 MiB");
    json(JOB(SLOT("{'type':'core','count':'1,3-16000000'}"), ""));
    expect_error(read_text(), JSLM_TOO_LARGE, "2:69: with this list");
    json(JOB(SLOT(CORE), "'constraints':{'hostlist':['n[1-9000000]'],'ranks':['1-9000000']}"));
    expect_error(read_text(), JSLM_TOO_LARGE, "3:53: the constraint names more hosts and ranks");

    json("{'version':2,'attributes':{},'tasks':[" TASK "],'resources':[");
    add("{'type':'a','count':1,'with':[", JSLM_MAX_DEPTH);
    add(CORE, 1);
    add("]}", JSLM_MAX_DEPTH + 1);
    expect_error(read_text(), JSLM_TOO_LARGE, "resources nest deeper than the limit of 256");
}

Test(library, many_tasks_cannot_each_search_many_resources)
{
    json("{'version':2,'attributes':{},'resources':[{'type':'slot','count':1,'label':'a','with':[");
    add(CORE ",", 10000);
    add("{'type':'gpu','count':1}]}],'tasks':[", 1);
    add("{'command':['x'],'slot':'a','count':{'per_resource':{'type':'gpu','count':1}}},", 10000);
    add(TASK "]}", 1);
    expect_error(read_text(), JSLM_TOO_LARGE, "more steps than the limit");
}

Test(library, each_unit_of_the_language_but_time_makes_an_amount)
{
    for (size_t i = 0; unit_at(i); i++) {
        char amount[16];
        snprintf(amount, sizeof amount, "1.5%s", unit_at(i)->name);
        cr_assert_eq(jobspec_is_amount(amount), unit_at(i)->dimension != DIMENSION_TIME, "%s", amount);
    }
}

/* ---- A job's R ---------------------------------------------------------------------------------------- */

static jslm_status read_r(const char *document, jslf_whole_hosts whole_hosts, jslm_rv1_options *times)
{
    jslm_allocation_free(allocation);
    allocation = NULL;
    json(document);
    return jslf_read_allocation(cluster, text.data, text.length,
                                &(jslf_allocation_options){JSLM_API, whole_hosts}, &allocation, times,
                                &error);
}

/* The R_lite that the job would get now, or "busy". */
static const char *would_get(const char *document)
{
    jslm_plan plan;
    jslm_binding *binding;
    jslm_result result;
    json(document);
    bytes.length = 0;
    cr_assert_eq(jslf_plan_jobspec(reader, text.data, text.length, &bytes, &plan, &error), JSLM_OK);
    cr_assert_eq(jslm_bind(cluster, &plan, &binding, &error), JSLM_OK);
    jslm_match(state, binding, workspace, &(jslm_match_options){.dry_run = true}, &result, &error);
    jslm_binding_free(binding);
    if (!result.allocation)
        return jslm_verdict_name(result.verdict);
    bytes.length = 0;
    jslm_write_rv1(result.allocation, workspace, NULL, &bytes);
    *strchr(bytes.data, ']') = '\0';
    return strchr(bytes.data, '[') + 1;
}

#define ON_RANK_0 "'constraints':{'ranks':[0]}"

Test(library, an_r_is_claimed_and_released)
{
    jslm_rv1_options times = {0};
    uint64_t idle = jslm_state_digest(state);
    cr_assert_eq(read_r("{'scheduling':{'graph':{'nodes':[1]}},'version':1,'execution':{'R_lite':[" ENTRY(
                            "0,5", "0-1,3", "") "],'nodelist':['n0','n5'],'starttime':10,'expiration':20.5}}",
                        JSLF_WHOLE_IF_ALL, &times),
                 JSLM_OK, "%s", error.message);
    cr_assert(times.starttime == 10 && times.expiration == 20.5);
    cr_assert_eq(jslm_claim(state, allocation, &error), JSLM_OK);
    cr_assert_eq(jslm_claim(state, allocation, &error), JSLM_INVALID);
    cr_assert_str_eq(would_get(JOB(SLOT(CORE), "")), "{\"rank\":\"0\",\"children\":{\"core\":\"2\"}}");
    cr_assert_str_eq(would_get(JOB(SLOT("{'type':'node','count':2}"), "")), "busy");
    cr_assert_eq(jslm_release(state, allocation, &error), JSLM_OK);
    cr_assert_eq(jslm_state_digest(state), idle);
}

Test(library, all_cores_and_gpus_mean_the_whole_host)
{
    static const struct {
        const char *r;
        jslf_whole_hosts whole_hosts;
        bool is_whole;
    } cases[] = {
        {R(ENTRY("0", "0-3", "0"), "n0"), JSLF_WHOLE_IF_ALL, true},
        {R(ENTRY("0", "0-3", ""), "n0"), JSLF_WHOLE_IF_ALL, false},
        {R(ENTRY("0", "0-3", "0"), "n0"), JSLF_WHOLE_NEVER, false},
        {R(ENTRY("0", "1", ""), "n0"), JSLF_WHOLE_ALWAYS, true},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        cr_assert_eq(read_r(cases[i].r, cases[i].whole_hosts, NULL), JSLM_OK, "%s", error.message);
        cr_assert_eq(jslm_claim(state, allocation, &error), JSLM_OK);
        const char *share = would_get(JOB(SLOT("{'type':'node','count':1,'exclusive':false}"), ON_RANK_0));
        cr_assert_eq(strcmp(share, "busy") == 0, cases[i].is_whole, "case %zu: %s", i, share);
        cr_assert_eq(jslm_release(state, allocation, &error), JSLM_OK);
    }
}

Test(library, an_r_may_name_only_what_the_cluster_has)
{
    static const char *const cases[][2] = {
        {R(ENTRY("1-2", "0", ""), "n[1-2]"), "2:9: the cluster has no rank 2"},
        {R(ENTRY("6", "0", ""), "n6"), "2:9: the cluster has no rank 6"},
        {R(ENTRY("5", "2-9", ""), "n5"), "2:9: the cluster has no core 4 on rank 5"},
        {R(ENTRY("0", "0-3", "0-1"), "n0"), "2:9: the cluster has no gpu 1 on rank 0"},
        {R(ENTRY("0", "0", ""), "other"), "2:9: rank 0 is other here, but n0 in the cluster"},
        {R(ENTRY("0", "0", "") "," ENTRY("0", "1", ""), "n0,n0"), "duplicate rank 0"},
        {R("", ""), "1:26: this R has no hosts"},
        {"{'version':2,'execution':{}}", "1:12: an R with \"execution\" must be of version 1"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        expect_error(read_r(cases[i][0], JSLF_WHOLE_ALWAYS, NULL), JSLM_INVALID, cases[i][1]);
        cr_assert_null(allocation);
    }
}

Test(library, a_bad_cluster_has_its_place)
{
    jslm_cluster *other = NULL;
    json("\n {'graph':[]}");
    expect_error(jslf_read_cluster(text.data, text.length, &other, &error), JSLM_INVALID, "2:11: ");
    cr_assert_null(other);
}
