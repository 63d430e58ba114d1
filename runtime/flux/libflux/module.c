/* sched-jsl.so: the scheduler as a module of the broker. */
#include <dlfcn.h>
#include <errno.h>
#include <syslog.h>

#include "runtime/flux/libflux/session.h"
#include "runtime/util/support.h"

int mod_main(FluxHandle *handle, int count, char **arguments);

static const char cluster_is[] = "cluster=", policy_is[] = "policy=";

static jslm_status prepare(Session *session)
{
    const Names *arguments = &session->setup.arguments;
    const char *cluster = NULL, *policy = NULL;
    for (uint32_t i = 0; i < arguments->count; i++) {
        const char *argument = arguments->items[i];
        if (strncmp(argument, cluster_is, strlen(cluster_is)) == 0)
            cluster = argument + strlen(cluster_is);
        else if (strncmp(argument, policy_is, strlen(policy_is)) == 0)
            policy = argument + strlen(policy_is);
        else
            return jslm_fail(&session->fault, JSLM_INVALID,
                             "the arguments are cluster=FILE and policy=NAME, not `%s`", argument);
    }
    Dl_info self = {0};
    dladdr(cluster_is, &self);
    return session_prepare(session, cluster, policy, self.dli_fname);
}

int mod_main(FluxHandle *handle, int count, char **arguments)
{
    Libflux flux;
    if (libflux_load(&flux, NULL) != JSLM_OK) {
        errno = ENOTSUP;
        return -1;
    }
    Session session = {.connection = {.flux = &flux, .handle = handle},
                       .setup.arguments = {(const char **)arguments, (uint32_t)count}};
    bool has_failed = prepare(&session) != JSLM_OK || session_run(&session) != JSLM_OK;
    if (has_failed && !session.has_ended)
        flux.log(handle, LOG_ERR, "%s", session.fault.message);
    session_free(&session);
    /* A module that fails after its loading ends the instance, which is right only while that is starting. */
    errno = EINVAL;
    return has_failed && !(session.has_ended && session.is_instance_up) ? -1 : 0;
}
