#include "compiler/lower/admission.h"

#include "compiler/lower/plan.h"

static void free_gate(void *gate)
{
    gate_free(gate);
}

Gate *gate_in(Arena *arena, const jslm_cluster *cluster)
{
    Gate *gate = gate_new(cluster);
    must_have_memory(gate);
    arena_defer(arena, free_gate, gate);
    return gate;
}

Admission admit_job(Gate *gate, const Job *job, const jslm_plan *plan)
{
    Admission admission = {.plan = *plan, .queue = JSLM_NONE};
    if (!job || job->kind != JOB_RESERVATION)
        must_have_memory(gate_admit(gate, plan, job && job->within.text, &admission) == JSLM_OK);
    return admission;
}

Span admission_blame(const Job *job, const Admission *admission)
{
    Resource *resource;
    if (admission->verdict == REFUSED_SIZE)
        return plan_blame(job, &(jslm_reason){.position = admission->position}, &resource);
    if (admission->verdict == REFUSED_DURATION && job->duration.seconds > 0)
        return job->duration.span;
    return job->queue.text && admission->verdict != REFUSED_DURATION ? job->queue.span : job->span;
}

const char *nearest_queue(const jslm_cluster *cluster, const Admission *admission)
{
    Nearest nearest = {.word = admission->unknown};
    jslm_queue queue;
    for (uint32_t i = 0; *admission->unknown && jslm_cluster_queue(cluster, i, &queue); i++)
        nearest_offer(&nearest, queue.name);
    return nearest.best;
}

const char *other_queues(Arena *arena, Gate *gate, const jslm_plan *plan, const Admission *admission)
{
    Text names = {0};
    must_have_memory(gate_list_fitting(gate, plan, admission->queue, &names) == JSLM_OK);
    const char *words = names.length ? arena_printf(arena, "it would fit the queue %s", names.data) : NULL;
    text_free(&names);
    return words;
}

/* A `queue` is also met by an attribute's key, but only properties show that hosts are grouped. */
static bool gather_keys(Arena *arena, const jslm_cluster *cluster, Map *keys)
{
    bool has_properties = false;
    jslm_attribute attribute;
    for (uint32_t host = 0; host < jslm_cluster_host_count(cluster); host++) {
        jslm_vertex_info info;
        for (uint32_t vertex = jslm_cluster_host(cluster, host); jslm_cluster_vertex(cluster, vertex, &info);
             vertex = info.parent) {
            for (uint32_t i = 0; jslm_cluster_attribute(cluster, vertex, i, &attribute); i++) {
                has_properties |= !*attribute.value;
                map_put(arena, keys, attribute.key, attribute.key);
            }
        }
    }
    return has_properties;
}

static bool names_a_queue(const Jobs *jobs)
{
    EACH (job, *jobs)
        if ((*job)->queue.text)
            return true;
    return false;
}

void check_queue_properties(const Jobs *jobs, const jslm_cluster *cluster, Diagnostics *diagnostics)
{
    jslm_queue first;
    bool has_queues =
        jslm_cluster_queue(cluster, 0, &first) && (*first.name || jslm_cluster_queue_count(cluster) > 1);
    Map keys = {0};
    if (has_queues || !names_a_queue(jobs) || !gather_keys(diagnostics->arena, cluster, &keys))
        return;
    EACH (job, *jobs) {
        TextSetting queue = (*job)->queue;
        if (!queue.text || map_get(&keys, queue.text))
            continue;
        Diagnostic *unknown = report(
            diagnostics, W_UNKNOWN_QUEUE, queue.span,
            "the cluster has no queues, and no host has the property `%s`, so any host will do", queue.text);
        if (!unknown)
            continue;
        Nearest nearest = {.word = queue.text};
        EACH (key, keys.entries)
            nearest_offer(&nearest, key->key);
        if (nearest.best)
            add_advice(unknown, "did you mean `%s`?", nearest.best);
        else
            add_advice(unknown, "give the cluster its queues, as in `queue \"NAME\" on \"HOSTS\"`");
    }
}
