/* A cluster gets its queues, and jobs are held to them and packed, while memory runs out. */
#include "runtime/schedule/admission.h"

#include <criterion/criterion.h>

#include "runtime/schedule/schedule.h"
#include "tests/unit/runtime/faults/shortage.h"
#include "tests/unit/runtime/schedule/site.h"

static jslm_cluster *cluster_with_queues(void)
{
    static const jslm_queue queues[] = {
        {JSLM_API, "few", "n[0-4]", .is_default = true, .max_duration = 60, .nodes = {0, 2, true}},
        {JSLM_API, "thin", .ranks = "0-4", .nodes.min = 2, .max_node_cores = 4},
    };
    jslm_builder *builder = site_builder();
    jslm_cluster *cluster = NULL;
    for (size_t i = 0; i < sizeof queues / sizeof *queues; i++)
        ATTEMPT(jslm_builder_add_queue(builder, &queues[i], NULL), 0);
    ATTEMPT(jslm_builder_finish(builder, &cluster, NULL), 0);
    jslm_builder_free(builder);
    return cluster;
}

static void place(Schedule *schedule, const Admission *admission, jslm_buffer *record)
{
    jslm_binding *binding = NULL;
    cr_assert_eq(jslm_bind(schedule->cluster, &admission->plan, &binding, NULL), JSLM_OK);
    JobRequest job = {.request = {.plan = admission->plan, .binding = binding},
                      .may_wait = true,
                      .packing = admission->packing};
    Booking *booking = NULL;
    ATTEMPT(schedule_add_job(schedule, &job, &booking), schedule->bookings.count);
    record_number(record, admission->plan.hash);
    record_number(record, (uint64_t)booking->start);
    record_number(record, allocation_host_count(schedule->cluster, booking->allocation));
    jslm_binding_free(binding);
}

static void story(const void *context, jslm_buffer *record)
{
    (void)context;
    static const struct {
        const char *job, *queue;
        AdmissionVerdict verdict;
    } jobs[] = {
        {"slot 9..20 { core }", NULL, ADMITTED},    {"slot 17 { core }", NULL, REFUSED_SIZE},
        {"slot 21 { core }", "thin", REFUSED_SIZE}, {"slot 2 { node }", "thin", ADMITTED},
        {"node 3 { core }", "few,thin", ADMITTED},  {"core", "none", REFUSED_UNKNOWN_QUEUE},
    };
    jslm_cluster *cluster = cluster_with_queues();
    Schedule schedule = {.cluster = cluster, .workspace = jslm_workspace_new(cluster), .records_waits = true};
    cr_assert_eq(schedule_start(&schedule), JSLM_OK);
    Gate *gate = NULL;
    ATTEMPT(MADE(gate = gate_new(cluster)), 0);
    for (size_t i = 0; i < sizeof jobs / sizeof *jobs; i++) {
        jslm_buffer bytes = {0}, names = {0};
        jslm_plan plan = site_plan(jobs[i].job, jobs[i].queue, &bytes);
        Admission admission;
        ATTEMPT(gate_admit(gate, &plan, false, &admission), 0);
        cr_assert_eq(admission.verdict, jobs[i].verdict, "%s: %s", jobs[i].job, admission.reason);
        record_text(record, admission.reason);
        if (admission.verdict == ADMITTED)
            place(&schedule, &admission, record);
        else
            ATTEMPT(gate_list_fitting(gate, &plan, admission.queue, &names), names.length);
        record_text(record, names.length ? names.data : "");
        jslm_buffer_free(&bytes);
        jslm_buffer_free(&names);
    }
    gate_free(gate);
    schedule_free(&schedule);
    jslm_workspace_free(schedule.workspace);
    jslm_cluster_free(cluster);
}

Test(faults, admission_survives_a_lack_of_memory)
{
    fail_each_allocation(story, NULL, "admission");
}
