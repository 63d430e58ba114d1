#include "runtime/flux/libflux/serve.h"

#include <errno.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <time.h>
#include <unistd.h>

#include "runtime/flux/libflux/session.h"
#include "runtime/flux/values.h"
#include "runtime/util/support.h"

enum { MOST_LOOKS = 100 };

/* ---- The earlier scheduler ---- */

static bool provides(const json_t *module, const char *service)
{
    const json_t *services = json_object_get(module, "services");
    for (size_t i = 0; i < json_array_size(services); i++) {
        const char *name = json_string_value(json_array_get(services, i));
        if (name && strcmp(name, service) == 0)
            return true;
    }
    return false;
}

/* What would load it again. Flux does not tell a module's arguments, but ours does. */
static json_t *loading_of(const Connection *control, const json_t *module)
{
    json_t *info =
        provides(module, "sched") ? connection_call(control, "sched.jsl-info", NULL, 5, NULL) : NULL;
    json_t *arguments = json_object_get(info, "arguments");
    json_t *loading =
        json_pack("{s:O s:O s:o}", "name", json_object_get(module, "name"), "path",
                  json_object_get(module, "path"), "args", arguments ? json_incref(arguments) : json_array());
    json_decref(info);
    return loading;
}

static jslm_status remove_module(const Connection *control, const json_t *module, json_t *removed,
                                 jslm_error *error)
{
    const char *name = string_in(module, "name");
    json_t *loading = loading_of(control, module);
    if (!loading)
        return out_of_memory(error);
    jslm_error cause;
    json_t *reply =
        connection_call(control, "module.remove", json_pack("{s:s}", "name", name), CALL_PATIENCE, &cause);
    bool is_gone = reply || errno == ENOENT;
    json_decref(reply);
    if (is_gone)
        return json_array_insert_new(removed, 0, loading) == 0 ? JSLM_OK : out_of_memory(error);
    json_decref(loading);
    return jslm_fail(error, JSLM_INVALID, "cannot remove the module %s: %s", name, cause.message);
}

/* Fluxion is three modules, and the two that Flux talks to need the third. */
static jslm_status remove_scheduler(const Connection *control, json_t *removed, jslm_error *error)
{
    static const char *const services[] = {"sched", "feasibility", "sched-fluxion-resource"};
    jslm_status status = JSLM_OK;
    for (size_t i = 0; status == JSLM_OK && i < sizeof services / sizeof *services; i++) {
        jslm_error cause;
        json_t *list = connection_call(control, "module.list", NULL, CALL_PATIENCE, &cause);
        const json_t *modules = json_object_get(list, "mods");
        if (!list)
            return jslm_fail(error, JSLM_INVALID, "cannot list the instance's modules: %s", cause.message);
        for (size_t k = 0; status == JSLM_OK && k < json_array_size(modules); k++) {
            const json_t *module = json_array_get(modules, k);
            const char *name = string_in(module, "name");
            if (!name || !(provides(module, services[i]) || strcmp(name, services[i]) == 0))
                continue;
            /* A client's services are listed as those of the module that it is connected through. */
            status = strncmp(name, "connector-", strlen("connector-")) == 0
                         ? jslm_fail(error, JSLM_INVALID,
                                     "another program, such as `jsl serve`, is the scheduler; end that first")
                         : remove_module(control, module, removed, error);
        }
        json_decref(list);
    }
    return status;
}

/* A scheduler that came before the broker had seen us go would fail, and take the instance with it. */
static void await_vacancy(const Connection *control)
{
    for (int looks = 0; looks < MOST_LOOKS; looks++) {
        json_t *info = connection_call(control, "sched.jsl-info", NULL, 0.2, NULL);
        if (!info && errno != ETIMEDOUT)
            return;
        json_decref(info);
        nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
    }
}

static jslm_status put_back(const Connection *control, const json_t *removed, jslm_error *error)
{
    if (json_array_size(removed))
        await_vacancy(control);
    for (size_t i = 0; i < json_array_size(removed); i++) {
        json_t *loading = json_array_get(removed, i);
        jslm_error cause, earlier = *error;
        json_t *reply = connection_call(control, "module.load", json_incref(loading), CALL_PATIENCE, &cause);
        if (!reply)
            return jslm_fail(error, JSLM_INVALID, "%s%scannot load %s again: %s", earlier.message,
                             earlier.status ? "; and " : "", string_in(loading, "name"), cause.message);
        json_decref(reply);
    }
    return error->status;
}

/* ---- Serving ---- */

static void on_signal(FluxReactor *reactor, FluxWatcher *watcher, int events, void *flux)
{
    (void)watcher, (void)events;
    ((const Libflux *)flux)->reactor_stop(reactor);
}

/* They stay blocked, so that none can leave the instance without a scheduler. Gives a file to watch, or -1.
 */
static int catch_signals(void)
{
    sigset_t signals;
    struct sigaction hangup;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* as it is under nohup */
        sigaddset(&signals, SIGHUP);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    return signalfd(-1, &signals, SFD_CLOEXEC);
}

static jslm_status take_over(Session *session, const Connection *control)
{
    const Libflux *flux = control->flux;
    FluxReactor *reactor = flux->get_reactor(session->connection.handle);
    int signals = catch_signals();
    FluxWatcher *watcher = reactor && signals >= 0 ? flux->fd_watcher_create(reactor, signals, FLUX_POLLIN,
                                                                             on_signal, (void *)flux)
                                                   : NULL;
    json_t *removed = json_array();
    if (!watcher || !removed) {
        jslm_fail(&session->fault, JSLM_NO_MEMORY, "cannot watch for signals: %s", strerror(errno));
    } else if (remove_scheduler(control, removed, &session->fault) == JSLM_OK) {
        flux->watcher_start(watcher);
        session_run(session);
    }
    flux->watcher_destroy(watcher);
    if (signals >= 0)
        close(signals);
    flux->close(session->connection.handle);
    session->connection.handle = NULL;
    if (session->fault.status != JSLM_OK || !session->has_ended)
        put_back(control, removed, &session->fault);
    json_decref(removed);
    return session->fault.status;
}

jslm_status flux_serve(const ServeOptions *options, jslm_error *error)
{
    Libflux flux;
    if (!getenv("FLUX_URI"))
        return jslm_fail(
            error, JSLM_INVALID,
            "FLUX_URI is not set; run this inside a Flux instance of your own, as from `flux start` "
            "or `flux alloc`");
    jslm_status status = libflux_load(&flux, error);
    if (status != JSLM_OK)
        return status;
    /* The broker takes our services and the resources back when the session's handle is closed. */
    Connection control = {.flux = &flux, .handle = flux.open(NULL, 0)};
    Session session = {.connection = {.flux = &flux, .handle = control.handle ? flux.open(NULL, 0) : NULL},
                       .setup.file = options->cluster,
                       .ready = options->ready,
                       .warn = options->warn,
                       .context = options->context};
    const char *rank = session.connection.handle ? flux.attr_get(control.handle, "rank") : NULL;
    if (!rank) {
        jslm_fail(&session.fault, JSLM_INVALID, "cannot reach the Flux instance: %s", strerror(errno));
    } else if (strcmp(rank, "0") != 0) {
        jslm_fail(&session.fault, JSLM_INVALID,
                  "a scheduler runs on rank 0 of its instance, and this is rank %s", rank);
    } else if (session_prepare(&session, NULL, options->policy, "/proc/self/exe") == JSLM_OK) {
        flux.log_set_appname(session.connection.handle, MODULE_NAME);
        take_over(&session, &control);
    }
    flux.close(session.connection.handle);
    flux.close(control.handle);
    session_free(&session);
    *error = session.fault;
    return error->status;
}
