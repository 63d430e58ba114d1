/* The queues of the instance's configuration (RFC 33). */
#include "runtime/flux/parts.h"
#include "runtime/formats/error.h"
#include "runtime/formats/flux/instance.h"

void take_config(Scheduler *scheduler, int errnum, const char *text)
{
    /* If it cannot be fetched, the last one stands. */
    if (errnum ? scheduler->queues != NULL : scheduler->config && strcmp(scheduler->config, text) == 0)
        return;
    ClusterError *fault = &scheduler->config_fault;
    *fault = (ClusterError){0};
    free(scheduler->config);
    jslm_cluster_free(scheduler->queues);
    scheduler->queues =
        errnum ? NULL
               : flux_read_instance(scheduler->r, strlen(scheduler->r), text, strlen(text), NULL, fault);
    if (errnum)
        cluster_fail(fault, CLUSTER_UNREADABLE, NOWHERE, "%s", text);
    scheduler->config = cluster_ok(fault) || fault->status == CLUSTER_INVALID ? strdup(text) : NULL;
    if (!scheduler->queues)
        log_line(scheduler, LOG_ERR, "cannot read the queues of the configuration: %s", fault->message);
}

jslm_status find_queue(const Scheduler *scheduler, const char *name, jslm_queue *queue, jslm_error *error)
{
    if (!scheduler->queues)
        return jslm_fail(error, JSLM_INVALID, "the scheduler cannot read the queues of the configuration: %s",
                         scheduler->config_fault.message);
    for (uint32_t i = 0; jslm_cluster_queue(scheduler->queues, i, queue); i++)
        if (!*queue->name || (name ? strcmp(queue->name, name) == 0 : queue->is_default))
            return JSLM_OK;
    *queue = (jslm_queue){.name = "", .as_flux = true};
    if (!jslm_cluster_queue_count(scheduler->queues))
        return JSLM_OK;
    return name ? jslm_fail(error, JSLM_INVALID, "the instance has no queue %s", name)
                : jslm_fail(error, JSLM_INVALID, "it names no queue, and the instance has no default one");
}
