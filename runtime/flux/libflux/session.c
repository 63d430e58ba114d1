#include "runtime/flux/libflux/session.h"

#include <errno.h>

#include "runtime/flux/values.h"
#include "runtime/schedule/policy_name.h"
#include "runtime/util/support.h"

const char *session_keep(Session *session, json_t *string)
{
    return json_array_append_new(session->kept, string) == 0 ? json_string_value(string) : NULL;
}

/* ---- Options ---- */

static jslm_status read_table(Session *session, const char **cluster, const char **policy)
{
    jslm_error cause;
    json_t *config = connection_call(&session->connection, "config.get", NULL, CALL_PATIENCE, &cause);
    if (!config)
        return jslm_fail(&session->fault, JSLM_INVALID, "cannot get the configuration: %s", cause.message);
    json_t *table = json_object_get(config, MODULE_NAME);
    const char *its_cluster = NULL, *its_policy = NULL;
    json_error_t fault;
    if (json_array_append_new(session->kept, config) != 0)
        return out_of_memory(&session->fault);
    if (table && json_unpack_ex(table, &fault, JSON_STRICT, "{s?s s?s}", "cluster", &its_cluster, "policy",
                                &its_policy) != 0)
        return jslm_fail(&session->fault, JSLM_INVALID,
                         "[" MODULE_NAME "] takes the strings `cluster` and `policy`: %s", fault.text);
    *cluster = *cluster ? *cluster : its_cluster;
    *policy = *policy ? *policy : its_policy;
    return JSLM_OK;
}

static jslm_status read_cluster(Session *session, const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return jslm_fail(&session->fault, JSLM_INVALID, "cannot read %s: %s", path, strerror(errno));
    ClusterError fault;
    session->setup.file = session->own_file = cluster_read_file(file, &fault);
    (void)fclose(file);
    if (session->own_file)
        return JSLM_OK;
    const char *suffix = strrchr(path, '.');
    if (suffix && strcmp(suffix, ".jsl") == 0)
        return jslm_fail(&session->fault, JSLM_INVALID,
                         "only `jsl serve --cluster` reads a program; convert %s with `jsl build --to rv2`",
                         path);
    if (!fault.position.line)
        return jslm_fail(&session->fault, JSLM_INVALID, "%s: %s", path, fault.message);
    return jslm_fail(&session->fault, JSLM_INVALID, "%s:%u:%u: %s", path, fault.position.line,
                     fault.position.column, fault.message);
}

/* A module cannot fail its loading once it runs, so a file is tried on the instance's hosts beforehand. */
static jslm_status try_cluster(Session *session)
{
    json_t *status = connection_call(&session->connection, "resource.sched-status", NULL, 5, NULL);
    char *r = json_dumps(json_object_get(status, "all"), JSON_COMPACT);
    InstanceInputs inputs = {.r = r, .file = session->setup.file, .parent = session->setup.parent};
    ClusterError fault = {0};
    jslm_cluster *cluster = r ? instance_cluster(&inputs, &fault) : NULL;
    jslm_workspace *workspace = cluster ? jslm_workspace_new(cluster) : NULL;
    if (r && !cluster)
        jslm_fail(&session->fault, JSLM_INVALID, "%s", fault.message);
    else if (workspace)
        jslm_workspace_set_policy(workspace, &session->setup.policy, &session->fault);
    jslm_workspace_free(workspace);
    jslm_cluster_free(cluster);
    free(r);
    json_decref(status);
    return session->fault.status;
}

static bool is_instance_up(const Connection *connection)
{
    json_t *reply = connection_call(connection, "state-machine.get", NULL, CALL_PATIENCE, NULL);
    const char *state = string_in(reply, "state");
    bool is_up = !state || strcmp(state, "run") == 0;
    json_decref(reply);
    return is_up;
}

jslm_status session_prepare(Session *session, const char *cluster, const char *policy, const char *self)
{
    if (!(session->kept = json_array()))
        return out_of_memory(&session->fault);
    if (read_table(session, &cluster, &policy) != JSLM_OK ||
        (cluster && !session->setup.file && read_cluster(session, cluster) != JSLM_OK))
        return session->fault.status;
    if (!policy_named(policy, &session->setup.policy))
        return jslm_fail(&session->fault, JSLM_INVALID, "`policy` takes " POLICY_NAMES ", not `%s`", policy);
    session->is_instance_up = is_instance_up(&session->connection);
    find_parent(session);
    find_files(session, self);
    return session->is_instance_up && session->setup.file ? try_cluster(session) : JSLM_OK;
}

/* ---- Running ---- */

static void on_ready(void *context)
{
    const Session *session = context;
    if (session->ready)
        session->ready(session->context);
}

static void on_warning(void *context, const char *message)
{
    const Session *session = context;
    if (session->warn)
        session->warn(session->context, message);
}

static void on_ended(void *context, const char *fault)
{
    Session *session = context;
    const Libflux *flux = session->connection.flux;
    session->has_ended = true;
    if (fault)
        jslm_fail(&session->fault, JSLM_INVALID, "%s", fault);
    flux->reactor_stop(flux->get_reactor(session->connection.handle));
}

static jslm_status take_service(Session *session, const char *name)
{
    jslm_error cause;
    json_t *reply = connection_call(&session->connection, "service.add", json_pack("{s:s}", "service", name),
                                    CALL_PATIENCE, &cause);
    if (!reply)
        return jslm_fail(&session->fault, JSLM_INVALID, "cannot take the service `%s`: %s", name,
                         errno == EEXIST ? "another scheduler has it" : cause.message);
    json_decref(reply);
    return JSLM_OK;
}

jslm_status session_run(Session *session)
{
    Connection *connection = &session->connection;
    const Libflux *flux = connection->flux;
    if (take_service(session, "sched") != JSLM_OK || take_service(session, "feasibility") != JSLM_OK)
        return session->fault.status;
    session->setup.context = session;
    session->setup.ready = on_ready;
    session->setup.warn = on_warning;
    session->setup.ended = on_ended;
    Broker broker;
    Scheduler *scheduler =
        connection_open(connection, &broker) ? flux_scheduler_start(broker, &session->setup) : NULL;
    if (!scheduler)
        out_of_memory(&session->fault);
    else if (!session->has_ended && flux->reactor_run(flux->get_reactor(connection->handle), 0) < 0)
        session->has_ended = true; /* the broker has gone */
    flux_scheduler_stop(scheduler);
    connection_close(connection);
    flux_scheduler_free(scheduler);
    return session->fault.status;
}

void session_free(Session *session)
{
    jslm_cluster_free(session->own_file);
    json_decref(session->kept);
}
