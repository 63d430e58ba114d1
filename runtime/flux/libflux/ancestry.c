/* Asking for the jobs that the instance runs in, of Flux and of Slurm. */
#include <syslog.h>

#include "runtime/flux/libflux/session.h"
#include "runtime/flux/values.h"

enum { PARENT_PATIENCE = 20 };

static const char *keep_member(Session *session, const json_t *object, const char *key)
{
    return session_keep(session, json_incref(json_object_get(object, key)));
}

/* Flux keeps Slurm's variables from what it starts, so only the broker that srun started has them. */
static void find_slurm_job(Session *session, const Connection *instance, InstanceParent *parent)
{
    json_t *names = json_pack("{s:[ssss]}", "names", "SLURM_JOB_ID", "SLURM_MEM_PER_NODE",
                              "SLURM_MEM_PER_CPU", "SLURM_JOB_CPUS_PER_NODE");
    json_t *reply = connection_call(instance, "broker.getenv", names, PARENT_PATIENCE, NULL);
    const json_t *variables = json_object_get(reply, "env");
    parent->slurm_job = keep_member(session, variables, "SLURM_JOB_ID");
    parent->slurm_node_memory = keep_member(session, variables, "SLURM_MEM_PER_NODE");
    parent->slurm_cpu_memory = keep_member(session, variables, "SLURM_MEM_PER_CPU");
    parent->slurm_cpus = keep_member(session, variables, "SLURM_JOB_CPUS_PER_NODE");
    json_decref(reply);
}

static const char *look_up(Session *session, const Connection *parent, uint64_t id, const char *key)
{
    json_t *wanted = json_pack("{s:I s:[s] s:i}", "id", (json_int_t)id, "keys", key, "flags", 0);
    json_t *reply = connection_call(parent, "job-info.lookup", wanted, PARENT_PATIENCE, NULL);
    const char *text = keep_member(session, reply, key);
    json_decref(reply);
    return text;
}

static const char *whole_r(Session *session, const Connection *instance)
{
    json_t *status = connection_call(instance, "resource.status", NULL, PARENT_PATIENCE, NULL);
    char *r = json_dumps(json_object_get(status, "R"), JSON_COMPACT);
    const char *kept = session_keep(session, json_string(r));
    free(r);
    json_decref(status);
    return kept;
}

/* Finds the job that `instance` runs in, and so on outwards. */
static void find_job(Session *session, const Connection *instance, InstanceParent *found, size_t depth)
{
    const Libflux *flux = instance->flux;
    find_slurm_job(session, instance, found);
    uint64_t id = 0;
    const char *job = flux->attr_get(instance->handle, "jobid");
    const char *uri = job ? flux->attr_get(instance->handle, "parent-uri") : NULL;
    if (!uri || flux->job_id_parse(job, &id) < 0)
        return;
    Connection parent = {.flux = flux, .handle = flux->open(uri, 0)};
    if (parent.handle) {
        found->r = look_up(session, &parent, id, "R");
        found->grant = look_up(session, &parent, id, "jsl");
        found->outer_r = whole_r(session, &parent);
        if (depth < DEEPEST_NESTING) {
            find_job(session, &parent, &session->outer[depth], depth + 1);
            found->outer = &session->outer[depth];
        }
        flux->close(parent.handle);
    }
    if (!found->r)
        flux->log(session->connection.handle, LOG_WARNING,
                  "cannot ask the enclosing instance what the job %s was granted", job);
}

void find_parent(Session *session)
{
    find_job(session, &session->connection, &session->setup.parent, 0);
}
