/* Which queue a job goes to. */
#include <stdio.h>

#include "runtime/schedule/gate.h"
#include "runtime/schedule/parts.h"

enum { MOST_LISTED = 8 };

static void clear(Applicant *applicant)
{
    jslm_job_free(applicant->job);
    jslm_buffer_free(&applicant->larger_ranks);
    free(applicant->added);
    *applicant = (Applicant){0};
}

static void forget(Precedent *precedent)
{
    clear(&precedent->applicant);
    jslm_buffer_free(&precedent->bytes);
    jslm_buffer_free(&precedent->fitting);
    precedent->has_fitting = false;
}

static void forget_all(Gate *gate)
{
    for (Precedent **place = gate->precedents; place < gate->precedents + PRECEDENT_PLACES; place++) {
        if (*place)
            forget(*place);
        free(*place);
        *place = NULL;
    }
    gate->precedent_count = 0;
}

/* The new one goes first, so that a reason can say that a host which the job names is outside its queue. */
void require_also(Applicant *applicant, jslm_constraint constraint)
{
    jslm_job *job = applicant->job;
    jslm_constraint *all = &applicant->all;
    if (job->constraint != all) {
        applicant->parts[2] = job->constraint ? *job->constraint : (jslm_constraint){.kind = JSLM_AND};
        *all = (jslm_constraint){JSLM_AND, .operands = &applicant->parts[2], .operand_count = 1};
        job->constraint = all;
    }
    all->operands--;
    applicant->parts[2 - all->operand_count++] = constraint;
}

Gate *gate_new(const jslm_cluster *cluster)
{
    Gate *gate = new_array(1, sizeof *gate);
    if (gate)
        gate->cluster = cluster;
    return gate;
}

void gate_free(Gate *gate)
{
    if (!gate)
        return;
    jslm_state_free(gate->idle);
    jslm_workspace_free(gate->workspace);
    jslm_workspace_free(gate->packer);
    free(gate->host_cores);
    jslm_buffer_free(&gate->trial);
    jslm_buffer_free(&gate->admitted);
    forget_all(gate);
    free(gate);
}

/* Where a decoded constraint names the job's queue; NULL if it names none. */
static const char **queue_named_in(const jslm_constraint *constraint)
{
    if (constraint && constraint->kind == JSLM_QUEUE && constraint->value_count)
        return (const char **)constraint->values;
    const char **found = NULL;
    for (size_t i = 0; !found && constraint && constraint->kind == JSLM_AND && i < constraint->operand_count;
         i++)
        found = queue_named_in(&constraint->operands[i]);
    return found;
}

/* A `name` of NULL finds the default queue. */
static uint32_t find_queue(const jslm_cluster *cluster, const char *name, size_t length)
{
    jslm_queue queue;
    for (uint32_t i = 0; jslm_cluster_queue(cluster, i, &queue); i++)
        if (name ? strlen(queue.name) == length && memcmp(queue.name, name, length) == 0 : queue.is_default)
            return i;
    return JSLM_NONE;
}

static bool start(Gate *gate, const jslm_plan *plan, Applicant *applicant)
{
    clear(applicant);
    *applicant =
        (Applicant){.job = jslm_plan_decode(plan),
                    .admission = {.queue = JSLM_NONE, .position = jslm_plan_position(plan, JSLM_NONE)}};
    gate->is_out_of_memory |= !applicant->job;
    return applicant->job != NULL;
}

static void apply_to(Gate *gate, const jslm_plan *plan, uint32_t queue, Applicant *applicant)
{
    if (!start(gate, plan, applicant))
        return;
    jslm_job *job = applicant->job;
    jslm_cluster_queue(gate->cluster, applicant->admission.queue = queue, &applicant->queue);
    const char **named = queue_named_in(job->constraint);
    if (named && *applicant->queue.name) {
        *named = applicant->queue.name;
    } else if (*applicant->queue.name || applicant->queue.hosts || applicant->queue.ranks) {
        require_also(applicant,
                     (jslm_constraint){JSLM_QUEUE, .values = &applicant->queue.name, .value_count = 1});
    }
    apply_limits(gate, applicant);
    if (applicant->admission.verdict == ADMITTED && applicant->queue.down)
        refuse_applicant(applicant, ADMITTED_TO_WAIT, "the %s%.64s takes or starts no jobs now",
                         *applicant->queue.name ? "queue " : "cluster", applicant->queue.name);
}

static bool could_run(Gate *gate, const Applicant *applicant, AdmissionVerdict worst)
{
    return applicant->job && applicant->admission.verdict <= worst && fits_idle_cluster(gate, applicant->job);
}

static const char *after_name(const char *names)
{
    names = strchr(names, ',');
    return names ? names + 1 : NULL;
}

/* What was asked, which ends in "; ", is said once if it is the same. */
static void add_reason(Admission *all, const char *reason)
{
    size_t length = strlen(all->reason), asked = strcspn(reason, ";");
    bool is_same = reason[asked] && strncmp(all->reason, reason, asked + 1) == 0;
    (void)snprintf(all->reason + length, sizeof all->reason - length, ", and %.200s",
                   is_same ? reason + asked + 2 : reason);
}

/* Says what each queue has against the job. One that is too large for the cluster is left to the matcher. */
static void refuse_in_each(Gate *gate, const jslm_plan *plan, const char *names, Applicant *applicant)
{
    Admission all = {.verdict = ADMITTED};
    for (const char *name = names; name; name = after_name(name)) {
        apply_to(gate, plan, find_queue(gate->cluster, name, strcspn(name, ",")), applicant);
        if (!applicant->job)
            return;
        Admission *one = &applicant->admission;
        if (one->verdict <= ADMITTED_TO_WAIT) {
            jslm_job anywhere = *applicant->job;
            anywhere.constraint = NULL;
            if (!fits_idle_cluster(gate, &anywhere))
                return;
            refuse_applicant(applicant, REFUSED_SIZE, "it does not fit the hosts of the queue %.64s",
                             applicant->queue.name);
            one->is_doubtful = true;
        }
        if (name == names)
            all = *one;
        else
            add_reason(&all, one->reason);
        all.is_doubtful |= one->is_doubtful;
    }
    applicant->admission = all;
}

static void apply_to_one_of(Gate *gate, const jslm_plan *plan, const char *names, Applicant *applicant)
{
    for (const char *name = names; name; name = after_name(name)) {
        size_t length = strcspn(name, ",");
        jslm_queue queue;
        bool is_known = jslm_cluster_queue(gate->cluster, find_queue(gate->cluster, name, length), &queue);
        if (is_known && !queue.as_flux)
            continue;
        char *unknown = applicant->admission.unknown;
        (void)snprintf(unknown, sizeof applicant->admission.unknown, "%.*s",
                       (int)(is_known ? strlen(names) : length), is_known ? names : name);
        refuse_applicant(applicant, REFUSED_UNKNOWN_QUEUE, "the cluster has no queue %s%s", unknown,
                         is_known ? "; Flux takes one queue, not a list" : "");
        return;
    }
    for (AdmissionVerdict worst = ADMITTED; worst <= ADMITTED_TO_WAIT; worst++) {
        for (const char *name = names; name; name = after_name(name)) {
            apply_to(gate, plan, find_queue(gate->cluster, name, strcspn(name, ",")), applicant);
            if (could_run(gate, applicant, worst))
                return;
        }
    }
    refuse_in_each(gate, plan, names, applicant);
}

/* Where no queue has a name, a job's `queue` still stands for a property. */
static void apply(Gate *gate, const jslm_plan *plan, Applicant *applicant)
{
    const jslm_cluster *cluster = gate->cluster;
    if (!start(gate, plan, applicant))
        return;
    bool has_names = jslm_cluster_queue_count(cluster) > 1 || find_queue(cluster, "", 0) == JSLM_NONE;
    const char **named = queue_named_in(applicant->job->constraint),
               *name = named && has_names ? *named : NULL;
    uint32_t queue = find_queue(cluster, name, name ? strlen(name) : 0);
    if (queue != JSLM_NONE)
        apply_to(gate, plan, queue, applicant);
    else if (name)
        apply_to_one_of(gate, plan, name, applicant);
    else
        refuse_applicant(applicant, REFUSED_NO_QUEUE,
                         "it names no queue, and the cluster has no default one");
    applicant->names_queue = named != NULL;
}

static bool has_same_positions(const jslm_plan *one, const jslm_plan *other)
{
    for (uint32_t i = 0; i <= jslm_plan_request_count(one); i++) {
        jslm_position a = jslm_plan_position(one, i), b = jslm_plan_position(other, i);
        if (a.line != b.line || a.column != b.column)
            return false;
    }
    return true;
}

/* Finds it, or makes it. NULL when out of memory. */
static Precedent *precedent_for(Gate *gate, const jslm_plan *plan)
{
    if (gate->precedent_count == PRECEDENT_PLACES / 2)
        forget_all(gate);
    size_t at = plan->hash % PRECEDENT_PLACES;
    while (gate->precedents[at] && !jslm_plan_same_request(&gate->precedents[at]->plan, plan))
        at = (at + 1) % PRECEDENT_PLACES;
    Precedent *precedent = gate->precedents[at];
    if (precedent && has_same_positions(&precedent->plan, plan))
        return precedent;
    if (precedent) {
        forget(precedent);
    } else {
        gate->precedents[at] = precedent = new_array(1, sizeof *precedent);
        gate->precedent_count++;
    }
    if (!precedent || !buffer_append(&precedent->bytes, plan->bytes, plan->size)) {
        gate->is_out_of_memory = true;
        return NULL;
    }
    precedent->plan = (jslm_plan){(const unsigned char *)precedent->bytes.data, plan->size, plan->hash};
    apply(gate, &precedent->plan, &precedent->applicant);
    return gate->is_out_of_memory ? NULL : precedent;
}

/* Forgets what lack of memory may have spoilt. */
static jslm_status give_up(Gate *gate)
{
    forget_all(gate);
    gate->is_out_of_memory = false;
    return JSLM_NO_MEMORY;
}

static jslm_status write_admitted(Gate *gate, const Applicant *applicant, const jslm_plan *plan,
                                  Admission *admission)
{
    *admission = applicant->admission;
    admission->plan = *plan;
    if (admission->verdict > ADMITTED_TO_WAIT)
        return JSLM_OK;
    jslm_job job = *applicant->job;
    job.name = jslm_plan_name(plan);
    job.file = jslm_plan_file(plan);
    gate->admitted.length = 0;
    jslm_error error;
    jslm_status status = jslm_plan_make(&job, &gate->admitted, &admission->plan, &error);
    if (status != JSLM_OK) {
        admission->verdict = REFUSED_SIZE;
        memcpy(admission->reason, error.message, sizeof admission->reason);
    }
    return memory_status(status != JSLM_NO_MEMORY);
}

jslm_status gate_admit(Gate *gate, const jslm_plan *plan, bool may_have_no_queue, Admission *admission)
{
    *admission = (Admission){.plan = *plan, .queue = JSLM_NONE};
    if (!jslm_cluster_queue_count(gate->cluster))
        return JSLM_OK;
    const Precedent *precedent = precedent_for(gate, plan);
    if (!precedent)
        return give_up(gate);
    const Applicant *applicant = &precedent->applicant;
    if (may_have_no_queue && !applicant->names_queue)
        return JSLM_OK;
    return write_admitted(gate, applicant, plan, admission);
}

jslm_status gate_limit(Gate *gate, const jslm_plan *plan, const jslm_queue *queue, Admission *admission)
{
    Applicant applicant = {0};
    if (start(gate, plan, &applicant)) {
        applicant.queue = *queue;
        apply_limits(gate, &applicant);
    }
    jslm_status status =
        gate->is_out_of_memory ? give_up(gate) : write_admitted(gate, &applicant, plan, admission);
    clear(&applicant);
    return status;
}

static void list_fitting(Gate *gate, const jslm_plan *plan, uint32_t except, jslm_buffer *names)
{
    const char *fitting[MOST_LISTED + 1];
    size_t count = 0;
    Applicant applicant = {0};
    for (uint32_t i = 0; i < jslm_cluster_queue_count(gate->cluster) && count <= MOST_LISTED; i++) {
        if (i == except)
            continue;
        apply_to(gate, plan, i, &applicant);
        if (could_run(gate, &applicant, ADMITTED) && *applicant.queue.name)
            fitting[count++] = applicant.queue.name;
    }
    clear(&applicant);
    Writer writer = writer_open(names);
    for (size_t i = 0; i < count; i++) {
        write_text(&writer, i == 0 ? "" : i + 1 < count ? ", " : " or ");
        write_text(&writer, i < MOST_LISTED ? fitting[i] : "others");
    }
    gate->is_out_of_memory |= jslm_writer_close(&writer) != JSLM_OK;
}

jslm_status gate_list_fitting(Gate *gate, const jslm_plan *plan, uint32_t except, jslm_buffer *names)
{
    if (!jslm_cluster_queue_count(gate->cluster))
        return JSLM_OK;
    Precedent *precedent = precedent_for(gate, plan);
    if (!precedent)
        return give_up(gate);
    jslm_buffer *fitting = &precedent->fitting;
    if (!precedent->has_fitting || precedent->except != except) {
        fitting->length = 0;
        list_fitting(gate, plan, except, fitting);
        precedent->has_fitting = true;
        precedent->except = except;
    }
    if (gate->is_out_of_memory || (fitting->length && !buffer_append(names, fitting->data, fitting->length)))
        return give_up(gate);
    return JSLM_OK;
}
