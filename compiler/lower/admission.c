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

/* In a jobspec, a duration of 0 is none. */
static bool asks_for_no_end(const Job *job)
{
    return job && job->duration.span.origin && job->duration.seconds <= 0 && !job->given_id;
}

static jslm_plan endless(const jslm_plan *plan, Text *bytes)
{
    jslm_plan made;
    must_have_memory(gate_make_endless(plan, bytes, &made) == JSLM_OK);
    return made;
}

Admission admit_job(Gate *gate, const Job *job, const jslm_plan *plan)
{
    Admission admission = {.plan = *plan, .queue = JSLM_NONE};
    if (job && job->kind == JOB_RESERVATION)
        return admission;
    Text bytes = {0};
    jslm_plan asked = asks_for_no_end(job) ? endless(plan, &bytes) : *plan;
    must_have_memory(gate_admit(gate, &asked, job && job->within.text, &admission) == JSLM_OK);
    admission.plan = admission.plan.bytes == asked.bytes ? *plan : admission.plan;
    admission.is_endless = asks_for_no_end(job);
    text_free(&bytes);
    return admission;
}

Span admission_blame(const Job *job, const Admission *admission)
{
    Resource *resource;
    if (admission->verdict == REFUSED_SIZE)
        return plan_blame(job, &(jslm_reason){.position = admission->position}, &resource);
    if (admission->verdict == REFUSED_DURATION && (job->duration.seconds > 0 || admission->is_endless))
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
    Text names = {0}, bytes = {0};
    jslm_plan asked = admission->is_endless ? endless(plan, &bytes) : *plan;
    must_have_memory(gate_list_fitting(gate, &asked, admission->queue, &names) == JSLM_OK);
    text_free(&bytes);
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

static const char *nearest_key(const Map *keys, const char *word)
{
    Nearest nearest = {.word = word};
    EACH (key, keys->entries)
        nearest_offer(&nearest, key->key);
    return nearest.best;
}

static const char *nearest_in(const Map *keys, json_t *constraint)
{
    const char *found = NULL;
    for (void *at = json_object_iter(constraint); at; at = json_object_iter_next(constraint, at)) {
        const json_t *operands = json_object_iter_value(at);
        for (size_t i = 0; !found && i < json_array_size(operands); i++) {
            const char *name = json_string_value(json_array_get(operands, i));
            if (!name)
                found = nearest_in(keys, json_array_get(operands, i));
            else if (same_text(json_object_iter_key(at), "properties") && !map_get(keys, name))
                found = nearest_key(keys, name);
        }
    }
    return found;
}

const char *nearest_property(Arena *arena, const jslm_cluster *cluster, const Job *job)
{
    Map keys = {0};
    const char *found = NULL;
    gather_keys(arena, cluster, &keys);
    EACH (requirement, job->requirements)
        found = found ? found : nearest_in(&keys, requirement->constraint);
    return found;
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
        const char *nearest = nearest_key(&keys, queue.text);
        if (nearest)
            add_advice(unknown, "did you mean `%s`?", nearest);
        else
            add_advice(unknown, "give the cluster its queues, as in `queue \"NAME\" on \"HOSTS\"`");
    }
}
