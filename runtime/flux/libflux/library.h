/* The functions of libflux-core.so.2 that jsl uses. They are found at run time, so building needs no Flux. */
#ifndef JSL_FLUX_LIBFLUX_LIBRARY_H
#define JSL_FLUX_LIBFLUX_LIBRARY_H

#include "jslmatch.h"

typedef struct FluxHandle FluxHandle;
typedef struct FluxReactor FluxReactor;
typedef struct FluxWatcher FluxWatcher;
typedef struct FluxFuture FluxFuture;
typedef struct FluxMessage FluxMessage;
typedef struct FluxHandler FluxHandler;
typedef struct FluxTransaction FluxTransaction;

typedef struct {
    int typemask;
    uint32_t matchtag;
    const char *topic_glob;
} FluxMatch;

enum {
    FLUX_MSGTYPE_REQUEST = 1,
    FLUX_ROLE_OWNER = 1,
    FLUX_ROLE_USER = 2,
    FLUX_RPC_STREAMING = 2,
    FLUX_KVS_READDIR = 1,
    FLUX_KVS_SYNC = 4,
    FLUX_POLLIN = 1,
};

typedef void FluxOnMessage(FluxHandle *handle, FluxHandler *handler, const FluxMessage *message,
                           void *context);
typedef void FluxOnFuture(FluxFuture *future, void *context);
typedef void FluxOnWatcher(FluxReactor *reactor, FluxWatcher *watcher, int events, void *context);

/* clang-format off */
#define LIBFLUX_FUNCTIONS(X) \
    X(FluxHandle *, open, const char *uri, int flags) \
    X(void, close, FluxHandle *) \
    X(const char *, attr_get, FluxHandle *, const char *name) \
    X(int, job_id_parse, const char *text, uint64_t *id) \
    X(int, pollevents, FluxHandle *) \
    X(int, log, FluxHandle *, int level, const char *format, ...) \
    X(void, log_set_appname, FluxHandle *, const char *name) \
    X(FluxReactor *, get_reactor, FluxHandle *) \
    X(int, reactor_run, FluxReactor *, int flags) \
    X(void, reactor_stop, FluxReactor *) \
    X(FluxWatcher *, timer_watcher_create, FluxReactor *, double after, double repeat, FluxOnWatcher *, void *) \
    X(void, timer_watcher_reset, FluxWatcher *, double after, double repeat) \
    X(FluxWatcher *, fd_watcher_create, FluxReactor *, int file, int events, FluxOnWatcher *, void *) \
    X(void, watcher_start, FluxWatcher *) \
    X(void, watcher_stop, FluxWatcher *) \
    X(void, watcher_destroy, FluxWatcher *) \
    X(FluxHandler *, msg_handler_create, FluxHandle *, FluxMatch, FluxOnMessage *, void *) \
    X(void, msg_handler_allow_rolemask, FluxHandler *, uint32_t roles) \
    X(void, msg_handler_start, FluxHandler *) \
    X(void, msg_handler_destroy, FluxHandler *) \
    X(const FluxMessage *, msg_incref, const FluxMessage *) \
    X(void, msg_decref, const FluxMessage *) \
    X(int, msg_get_userid, const FluxMessage *, uint32_t *userid) \
    X(int, msg_get_rolemask, const FluxMessage *, uint32_t *roles) \
    X(int, request_decode, const FluxMessage *, const char **topic, const char **payload) \
    X(int, respond, FluxHandle *, const FluxMessage *, const char *payload) \
    X(int, respond_error, FluxHandle *, const FluxMessage *, int errnum, const char *text) \
    X(FluxFuture *, rpc, FluxHandle *, const char *topic, const char *payload, uint32_t rank, int flags) \
    X(int, rpc_get, FluxFuture *, const char **payload) \
    X(int, future_then, FluxFuture *, double patience, FluxOnFuture *, void *) \
    X(int, future_wait_for, FluxFuture *, double patience) \
    X(const char *, future_error_string, FluxFuture *) \
    X(void, future_reset, FluxFuture *) \
    X(void, future_destroy, FluxFuture *) \
    X(FluxTransaction *, kvs_txn_create, void) \
    X(int, kvs_txn_put, FluxTransaction *, int flags, const char *key, const char *value) \
    X(int, kvs_txn_unlink, FluxTransaction *, int flags, const char *key) \
    X(void, kvs_txn_destroy, FluxTransaction *) \
    X(FluxFuture *, kvs_commit, FluxHandle *, const char *space, int flags, FluxTransaction *) \
    X(FluxFuture *, kvs_lookup, FluxHandle *, const char *space, int flags, const char *key) \
    X(int, kvs_lookup_get, FluxFuture *, const char **value) \
    X(int, kvs_lookup_get_treeobj, FluxFuture *, const char **value)
/* clang-format on */

typedef struct {
#define X(result, name, ...) result (*name)(__VA_ARGS__); /* NOLINT(bugprone-macro-parentheses) */
    LIBFLUX_FUNCTIONS(X)
#undef X
} Libflux;

/* Takes the library that this process has already, else that of the `flux` on PATH, else the system's. */
jslm_status libflux_load(Libflux *flux, jslm_error *error);

#endif
