/* One run of the scheduler on a real broker: what the module and `jsl serve` have in common. */
#ifndef JSL_FLUX_LIBFLUX_SESSION_H
#define JSL_FLUX_LIBFLUX_SESSION_H

#include "runtime/flux/libflux/connection.h"
#include "runtime/flux/scheduler.h"

#define MODULE_NAME "sched-jsl"

enum { CALL_PATIENCE = 60 }; /* seconds */
enum { DEEPEST_NESTING = 16 };

/* Set the connection and what you have of the setup, and leave the rest zeroed. */
typedef struct {
    Connection connection;
    SchedulerSetup setup;                             /* its `context` and its callbacks are the session's */
    void (*ready)(void *context);                     /* may be NULL */
    void (*warn)(void *context, const char *message); /* likewise */
    void *context;

    bool has_ended;      /* by itself, and not because the reactor was stopped */
    bool is_instance_up; /* it had finished starting when the session was prepared */
    jslm_error fault;    /* why it could not start */
    json_t *kept;        /* an array that owns the setup's texts */
    jslm_cluster *own_file;
    InstanceParent outer[DEEPEST_NESTING];
} Session;

/*
 * Completes the setup and checks it, and changes nothing in the instance. `cluster` is a path and `policy` a
 * name; the configuration's `[sched-jsl]` stands in for either that is NULL. `self` is the module's or
 * program's path.
 */
jslm_status session_prepare(Session *session, const char *cluster, const char *policy, const char *self);
/* Takes the scheduler's services, and runs the reactor until that is stopped. */
jslm_status session_run(Session *session);
void session_free(Session *session);

/* ancestry.c and surroundings.c: each fills in its part of the setup, as far as it can be found out. */
void find_parent(Session *session);
void find_files(Session *session, const char *self);
/* Takes over a string or NULL, and gives its text for as long as the session lasts. */
const char *session_keep(Session *session, json_t *string);

#endif
