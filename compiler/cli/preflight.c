/* Before `jsl submit` submits anything: the scheduler gives its verdict on each job, and jsl the reason. */
#include <stdlib.h>

#include "compiler/base/json.h"
#include "compiler/cli/as_sent.h"
#include "compiler/cli/driver.h"
#include "compiler/cli/input.h"
#include "compiler/cli/message.h"
#include "compiler/lower/cluster.h"
#include "compiler/site/live.h"
#include "compiler/target/slurm/slurm.h"

/* What the site may do to a job. Slurm is asked only if it matters. */
typedef struct {
    Arena *arena;
    bool knows_plugins, has_plugins, knows_qos, has_qos;
} Routing;

static bool may_leave_default_partition(Routing *routing)
{
    if (!routing->knows_plugins)
        routing->has_plugins = slurm_has_submit_plugins(routing->arena);
    routing->knows_plugins = true;
    return routing->has_plugins;
}

/* A QOS can lift a partition's limits. */
static bool may_have_qos(Routing *routing, const Job *job)
{
    if (!slurm_own_option(job, "--qos") && !getenv("SBATCH_QOS"))
        return false;
    if (!routing->knows_qos)
        routing->has_qos = slurm_may_have_qos(routing->arena);
    routing->knows_qos = true;
    return routing->has_qos;
}

static bool may_overrule_slurm(void *routing, const Job *job)
{
    static const char *const options[] = {"--clusters", "--reservation", "--nodes"};
    static const char *const variables[] = {"SBATCH_CLUSTERS", "SLURM_CLUSTERS", "SBATCH_RESERVATION"};
    bool may = false;
    for (size_t i = 0; i < LENGTH_OF(options); i++)
        may = may || slurm_own_option(job, options[i]);
    for (size_t i = 0; i < LENGTH_OF(variables); i++)
        may = may || getenv(variables[i]);
    return may || may_have_qos(routing, job) || (!job->queue.text && may_leave_default_partition(routing));
}

/* Slurm would make a reservation of fewer nodes than were asked. */
static void check_as_sent(const Arguments *arguments, const Target *target, const Shipment *shipment,
                          SchedulerReply reply, Map to_reservations, const jslm_cluster *cluster,
                          Diagnostics *diagnostics)
{
    bool is_slurm = target == &slurm_target;
    const Target *chosen;
    TargetOptions options;
    if (choose_target(arguments, target->name, &chosen, &options) != STATUS_OK)
        return;
    Jobs jobs = jobs_as_sent(arguments->arena, target, &options, is_slurm, &shipment->jobs);
    check_jobs_fit_for(&reply, &jobs, cluster, diagnostics);
    if (target == &flux_target)
        return;
    reply.objections = to_reservations;
    jobs = jobs_as_sent(arguments->arena, target, &options, is_slurm, &shipment->reservations);
    check_jobs_fit_for(&reply, &jobs, cluster, diagnostics);
}

static bool may_overrule_flux(void *routing, const Job *job)
{
    (void)routing;
    EACH (option, job->options)
        if (same_text(option->target, "flux"))
            return true;
    EACH (attribute, job->attributes)
        if (same_text(attribute->path.items[0], "system"))
            return true;
    return false;
}

bool has_preflight(const Target *target)
{
    return target == &slurm_target || target == &flux_target || target == &flux_jsl_target;
}

/* The driver prints a JSON object a line. */
static bool read_objections(Arena *arena, char *lines, Map *to_jobs, Map *to_reservations)
{
    for (const char *line; (line = strsep(&lines, "\n")) && *line;) {
        json_t *object = json_loads(line, 0, NULL);
        const char *job, *words;
        int is_for_now;
        bool is_job = json_object_get(object, "job");
        bool is_sound = json_unpack(object, "{s:s s:s s:b}", is_job ? "job" : "reservation", &job, "refusal",
                                    &words, "for_now", &is_for_now) == 0;
        if (is_sound)
            map_put(
                arena, is_job ? to_jobs : to_reservations, arena_strdup(arena, job),
                arena_copy(arena, &(Objection){arena_strdup(arena, words), is_for_now}, sizeof(Objection)));
        json_decref(object);
        if (!is_sound)
            return false;
    }
    return true;
}

Status preflight(const Arguments *arguments, const Target *target, const Shipment *shipment,
                 const char *driver, Diagnostics *diagnostics)
{
    Arena *arena = arguments->arena;
    bool is_slurm = target == &slurm_target;
    SchedulerReply reply = {.scheduler = is_slurm ? "Slurm" : "Flux",
                            .has_losses = flag_given(arguments, FLAG_LOSSY),
                            .may_overrule = is_slurm ? may_overrule_slurm : may_overrule_flux,
                            .context = &(Routing){.arena = arena}};
    Text output = {0};
    int status = run_driver(
        (const char *[]){driver, "--check", flag_given(arguments, FLAG_DRY_RUN) ? "--dry-run" : NULL, NULL},
        &output, NULL);
    char *lines = text_finish(&output, arena);
    if (status != 0)
        return status == DRIVER_UNANSWERED ? STATUS_OK : STATUS_TROUBLE;
    SchedulerReply to_reservations = reply;
    if (!read_objections(arena, lines, &reply.objections, &to_reservations.objections))
        return trouble("cannot read what %s says of the jobs; `--no-check` submits them without asking",
                       reply.scheduler);

    ClusterError error;
    jslm_cluster *cluster = live_cluster(is_slurm ? "slurm" : "flux", &error);
    if (!cluster)
        show_line(arena_printf(arena, "jsl: the limits of the queues were not checked: %s", error.message));
    check_as_sent(arguments, target, shipment, reply, to_reservations.objections, cluster, diagnostics);
    jslm_cluster_free(cluster);
    apply_deny_warnings(arguments, diagnostics);
    return show_diagnostics(diagnostics);
}
