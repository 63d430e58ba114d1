/*
 * The start: acquire the resources, ask the hosts for their topologies, make the cluster, restore the
 * reservations, adopt the running jobs, and tell the job manager. Each step calls the next.
 */
#include "runtime/flux/parts.h"
#include "runtime/formats/error.h"

enum { XML_PATIENCE = 15000, QUORUM_PATIENCE = 120000 };

typedef struct {
    Scheduler *scheduler;
    uint32_t rank;
} Probe;

struct Survey {
    InstanceInputs inputs;
    char *r;
    char **xml; /* by rank */
    Probe *probes;
    size_t probe_count;
    bool is_empty, has_waited;
};

void await_reply(Scheduler *scheduler, bool is_asked)
{
    scheduler->awaited += is_asked;
    if (!is_asked)
        give_up(scheduler, "cannot send a request to the broker");
}

bool was_last_reply(Scheduler *scheduler)
{
    return --scheduler->awaited == 0 && !scheduler->is_stopped;
}

void survey_free(Survey *survey)
{
    if (!survey)
        return;
    for (size_t i = 0; survey->xml && i < survey->inputs.xml_count; i++)
        free(survey->xml[i]);
    free((void *)survey->xml);
    free(survey->probes);
    free(survey->r);
    free(survey);
}

static void warn(void *context, const char *message)
{
    const Scheduler *scheduler = context;
    log_line(scheduler, LOG_WARNING, "%s", message);
    if (scheduler->setup.warn)
        scheduler->setup.warn(scheduler->setup.context, message);
}

static jslm_status make_dispatcher(Scheduler *scheduler, jslm_error *error)
{
    const jslm_cluster *cluster = scheduler->cluster;
    DispatchEvents events = {scheduler,     job_started,       job_denied,        job_explained,
                             job_forgotten, reservation_moved, reservation_closed};
    (void)snprintf(scheduler->digest, sizeof scheduler->digest, "%016jx",
                   (uintmax_t)jslm_cluster_digest(cluster));
    if (!take_census(scheduler) || !(scheduler->workspace = jslm_workspace_new(cluster)) ||
        !(scheduler->gate = gate_new(cluster)) || !(scheduler->reader = jslf_reader_new()) ||
        !(scheduler->request_reader = jslf_reader_new()))
        return out_of_memory(error);
    return dispatcher_new(cluster, &scheduler->setup.policy, events, &scheduler->dispatcher, error);
}

/* For an instance whose hosts are all excluded. Its running jobs must still be ended, and new ones denied. */
static jslm_cluster *empty_cluster(ClusterError *fault)
{
    jslm_cluster *cluster = NULL;
    jslm_builder *builder = jslm_builder_new();
    if (!builder ||
        jslm_builder_add_vertex(builder, &(jslm_vertex){.type = "cluster", .rank = -1}, NULL, NULL) ||
        jslm_builder_finish(builder, &cluster, NULL))
        cluster_fail_memory(fault);
    jslm_builder_free(builder);
    return cluster;
}

static void make_cluster(Scheduler *scheduler)
{
    const Survey *survey = scheduler->survey;
    ClusterError fault = {0};
    jslm_error error;
    scheduler->cluster = survey->is_empty ? empty_cluster(&fault) : instance_cluster(&survey->inputs, &fault);
    survey_free(scheduler->survey);
    scheduler->survey = NULL;
    if (!scheduler->cluster)
        give_up(scheduler, fault.message);
    else if (make_dispatcher(scheduler, &error) != JSLM_OK)
        give_up(scheduler, error.message);
    else
        restore_reservations(scheduler);
}

/* ---- Topologies ---- */

static void probe_hosts(Scheduler *scheduler);

static void on_quorum(void *context, int errnum, const char *text)
{
    Scheduler *scheduler = context;
    if (errnum && !scheduler->is_stopped)
        log_line(scheduler, LOG_DEBUG, "state-machine.wait: %s", text);
    if (was_last_reply(scheduler))
        probe_hosts(scheduler);
}

/* While an instance starts, the other brokers load their modules only after this one has. */
static void end_probing(Scheduler *scheduler)
{
    Survey *survey = scheduler->survey;
    bool is_complete = true;
    for (size_t i = 0; i < survey->probe_count; i++)
        is_complete &= survey->xml[survey->probes[i].rank] != NULL;
    if (is_complete || survey->has_waited) {
        make_cluster(scheduler);
        return;
    }
    survey->has_waited = true;
    BrokerRequest wait = {
        .topic = "state-machine.wait", .rank = BROKER_ANY_RANK, .patience = QUORUM_PATIENCE};
    await_reply(scheduler, scheduler->broker.request(scheduler->broker.self, wait, on_quorum, scheduler));
}

static void on_topology(void *context, int errnum, const char *text)
{
    const Probe *probe = context;
    Scheduler *scheduler = probe->scheduler;
    if (errnum == ENOMEM || (!errnum && !(scheduler->survey->xml[probe->rank] = strdup(text))))
        give_up(scheduler, "out of memory");
    if (was_last_reply(scheduler))
        end_probing(scheduler);
}

static void probe_hosts(Scheduler *scheduler)
{
    Survey *survey = scheduler->survey;
    for (Probe *probe = survey->probes; probe < survey->probes + survey->probe_count; probe++) {
        BrokerRequest request = {.topic = "resource.topo-get", .rank = probe->rank, .patience = XML_PATIENCE};
        if (!survey->xml[probe->rank])
            await_reply(scheduler,
                        scheduler->broker.request(scheduler->broker.self, request, on_topology, probe));
    }
}

static bool list_probes(Scheduler *scheduler, const jslm_idset *ranks)
{
    Survey *survey = scheduler->survey;
    survey->inputs.xml_count = (size_t)ranks->ranges[ranks->range_count - 1].last + 1;
    survey->xml = (char **)new_array(survey->inputs.xml_count, sizeof *survey->xml);
    survey->inputs.xml = (const char *const *)survey->xml;
    if (!survey->xml || !(survey->probes = new_array(jslm_idset_count(ranks), sizeof(Probe))))
        return false;
    for (size_t i = 0; i < ranks->range_count; i++)
        for (uint32_t rank = ranks->ranges[i].first; rank <= ranks->ranges[i].last; rank++)
            survey->probes[survey->probe_count++] = (Probe){scheduler, rank};
    return true;
}

void survey_hosts(Scheduler *scheduler, const json_t *r)
{
    Survey *survey = scheduler->survey = new_array(1, sizeof *survey);
    if (!survey || !(survey->r = json_dumps(r, JSON_COMPACT))) {
        give_up(scheduler, "out of memory");
        return;
    }
    survey->inputs = (InstanceInputs){.r = survey->r,
                                      .file = scheduler->setup.file,
                                      .parent = scheduler->setup.parent,
                                      .warn = warn,
                                      .context = scheduler};
    jslm_idset ranks = {0};
    errno = 0;
    bool is_read = read_ranks(r, false, &ranks);
    survey->is_empty = is_read && !ranks.range_count;
    if (is_read ? survey->is_empty || !instance_wants_xml(&survey->inputs) ||
                      ranks.ranges[ranks.range_count - 1].last >= JSLM_MAX_MEMBERS
                : errno != ENOMEM)
        make_cluster(scheduler);
    else if (is_read && list_probes(scheduler, &ranks))
        probe_hosts(scheduler);
    else
        give_up(scheduler, "out of memory");
    jslm_idset_free(&ranks);
}

/* ---- The last step ---- */

static void on_ready(void *context, int errnum, const char *text)
{
    Scheduler *scheduler = context;
    if (errnum)
        give_up(scheduler, text);
    if (was_last_reply(scheduler))
        recount_running_jobs(scheduler);
}

void announce_readiness(Scheduler *scheduler)
{
    follow_hosts(scheduler);
    place_displaced_reservations(scheduler);
    if (!scheduler->is_stopped)
        await_reply(scheduler, ask(scheduler, "job-manager.sched-ready", "{\"mode\":\"unlimited\"}", on_ready,
                                   scheduler));
}
