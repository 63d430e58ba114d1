#include "runtime/flux/libflux/connection.h"

#include <errno.h>
#include <syslog.h>
#include <time.h>

#include "runtime/util/support.h"

/*
 * libflux hands over one message in each turn of its loop. The timer gives way to those that wait, for up to
 * this many milliseconds, so that a burst of jobs is planned once and not once for each.
 */
enum { LONGEST_YIELD = 20 };

typedef int Getter(FluxFuture *future, const char **text);

struct Pending {
    Pending *next, **link;
    Connection *connection;
    FluxFuture *future;
    Getter *get;
    bool is_stream;
    BrokerReply *reply;
    void *context;
};

struct Subscription {
    Subscription *next;
    Connection *connection;
    FluxHandler *handler;
    BrokerHandler *handle;
    void *context;
};

static void log_line(void *self, int level, const char *line)
{
    const Connection *connection = self;
    connection->flux->log(connection->handle, level, "%s", line);
}

/* ---- Requests that come in ---- */

static void respond(void *self, BrokerMessage message, int errnum, const char *text)
{
    const Connection *connection = self;
    const Libflux *flux = connection->flux;
    if ((errnum ? flux->respond_error(connection->handle, message.handle, errnum, text)
                : flux->respond(connection->handle, message.handle, text)) < 0)
        flux->log(connection->handle, LOG_ERR, "cannot respond: %s", strerror(errno));
}

static void release(void *self, BrokerMessage message)
{
    ((const Connection *)self)->flux->msg_decref(message.handle);
}

static void on_message(FluxHandle *handle, FluxHandler *handler, const FluxMessage *received, void *context)
{
    (void)handler;
    const Subscription *subscription = context;
    const Libflux *flux = subscription->connection->flux;
    BrokerMessage message = {0};
    uint32_t roles = 0;
    if (flux->request_decode(received, NULL, &message.payload) < 0 ||
        flux->msg_get_userid(received, &message.userid) < 0 || flux->msg_get_rolemask(received, &roles) < 0) {
        flux->respond_error(handle, received, EPROTO, "the payload is not text");
        return;
    }
    message.handle = (void *)flux->msg_incref(received);
    message.payload = message.payload ? message.payload : "";
    message.is_owner = roles & FLUX_ROLE_OWNER;
    subscription->handle(subscription->context, message);
}

static bool subscribe(void *self, const char *topic, bool for_guests, BrokerHandler *handle, void *context)
{
    Connection *connection = self;
    const Libflux *flux = connection->flux;
    Subscription *subscription = malloc(sizeof *subscription);
    FluxMatch match = {FLUX_MSGTYPE_REQUEST, 0, topic};
    FluxHandler *handler =
        subscription ? flux->msg_handler_create(connection->handle, match, on_message, subscription) : NULL;
    if (!handler) {
        free(subscription);
        return false;
    }
    *subscription = (Subscription){connection->subscriptions, connection, handler, handle, context};
    connection->subscriptions = subscription;
    if (for_guests)
        flux->msg_handler_allow_rolemask(handler, FLUX_ROLE_USER);
    flux->msg_handler_start(handler);
    return true;
}

/* ---- Requests that go out ---- */

static const char *explanation(const Libflux *flux, FluxFuture *future, int errnum)
{
    const char *text = future ? flux->future_error_string(future) : NULL;
    return text && *text && strcmp(text, "future not fulfilled") != 0 ? text : strerror(errnum);
}

static void forget(Pending *pending)
{
    if ((*pending->link = pending->next))
        pending->next->link = pending->link;
    pending->connection->flux->future_destroy(pending->future);
    free(pending);
}

static void on_future(FluxFuture *future, void *context)
{
    Pending *pending = context;
    const Libflux *flux = pending->connection->flux;
    const char *text = NULL;
    int errnum = pending->get(future, &text) < 0 ? errno : 0;
    pending->reply(pending->context, errnum, errnum ? explanation(flux, future, errnum) : text ? text : "");
    if (pending->is_stream && !errnum)
        flux->future_reset(future);
    else
        forget(pending);
}

static bool await(Pending wanted, int64_t patience)
{
    Connection *connection = wanted.connection;
    Pending *pending = wanted.future ? malloc(sizeof *pending) : NULL;
    if (!pending || connection->flux->future_then(wanted.future, patience ? (double)patience / 1000 : -1,
                                                  on_future, pending) < 0) {
        connection->flux->future_destroy(wanted.future);
        free(pending);
        return false;
    }
    *pending = wanted;
    pending->link = &connection->pending;
    if ((pending->next = connection->pending))
        pending->next->link = &pending->next;
    connection->pending = pending;
    return true;
}

static bool request(void *self, BrokerRequest request, BrokerReply *reply, void *context)
{
    Connection *connection = self;
    const Libflux *flux = connection->flux;
    FluxFuture *future = flux->rpc(connection->handle, request.topic, request.payload, request.rank,
                                   request.is_stream ? FLUX_RPC_STREAMING : 0);
    return await((Pending){NULL, NULL, connection, future, flux->rpc_get, request.is_stream, reply, context},
                 request.patience);
}

static bool commit(void *self, const BrokerEntry *entries, size_t count, BrokerReply *reply, void *context)
{
    Connection *connection = self;
    const Libflux *flux = connection->flux;
    FluxTransaction *transaction = flux->kvs_txn_create();
    bool ok = transaction != NULL;
    for (const BrokerEntry *entry = entries; ok && count && entry < entries + count; entry++)
        ok = (entry->value ? flux->kvs_txn_put(transaction, 0, entry->key, entry->value)
                           : flux->kvs_txn_unlink(transaction, 0, entry->key)) == 0;
    FluxFuture *future =
        ok ? flux->kvs_commit(connection->handle, NULL, count ? 0 : FLUX_KVS_SYNC, transaction) : NULL;
    flux->kvs_txn_destroy(transaction);
    return await((Pending){NULL, NULL, connection, future, flux->rpc_get, false, reply, context}, 0);
}

static bool lookup(void *self, const char *key, bool is_folder, BrokerReply *reply, void *context)
{
    Connection *connection = self;
    const Libflux *flux = connection->flux;
    FluxFuture *future = flux->kvs_lookup(connection->handle, NULL, is_folder ? FLUX_KVS_READDIR : 0, key);
    Getter *get = is_folder ? flux->kvs_lookup_get_treeobj : flux->kvs_lookup_get;
    return await((Pending){NULL, NULL, connection, future, get, false, reply, context}, 0);
}

json_t *connection_call(const Connection *connection, const char *topic, json_t *payload, double patience,
                        jslm_error *error)
{
    const Libflux *flux = connection->flux;
    char *text = json_dumps(payload, JSON_COMPACT);
    FluxFuture *future = flux->rpc(connection->handle, topic, text, BROKER_ANY_RANK, 0);
    const char *answer = NULL;
    bool is_answered =
        future && flux->future_wait_for(future, patience) == 0 && flux->rpc_get(future, &answer) == 0;
    int errnum = is_answered ? EPROTO : errno;
    json_t *reply = is_answered ? json_loads(answer ? answer : "{}", 0, NULL) : NULL;
    if (!reply)
        jslm_fail(error, JSLM_INVALID, "%s", explanation(flux, is_answered ? NULL : future, errnum));
    flux->future_destroy(future);
    free(text);
    json_decref(payload);
    errno = errnum;
    return reply;
}

/* ---- Time ---- */

static int64_t now(void *self)
{
    (void)self;
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    return (int64_t)time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

/* The timer counts elapsed time, so it looks at the clock each minute, in case that has been set. */
static void set_timer(const Connection *connection)
{
    const Libflux *flux = connection->flux;
    int64_t wait = connection->due - now(NULL);
    flux->watcher_stop(connection->timer);
    if (connection->due == INT64_MAX)
        return;
    flux->timer_watcher_reset(connection->timer, wait > 0 ? (double)smaller((uint64_t)wait, 60000) / 1000 : 0,
                              0);
    flux->watcher_start(connection->timer);
}

static void on_timer(FluxReactor *reactor, FluxWatcher *watcher, int events, void *context)
{
    (void)reactor, (void)watcher, (void)events;
    Connection *connection = context;
    int64_t late = now(NULL) - connection->due;
    if (late < 0 || (late < LONGEST_YIELD && connection->flux->pollevents(connection->handle) & FLUX_POLLIN))
        set_timer(connection);
    else
        connection->wake(connection->context);
}

static void wake_at(void *self, int64_t when, void (*wake)(void *context), void *context)
{
    Connection *connection = self;
    int64_t present = now(NULL);
    connection->due = when > present ? when : present;
    connection->wake = wake;
    connection->context = context;
    set_timer(connection);
}

/* ---- Life ---- */

bool connection_open(Connection *connection, Broker *broker)
{
    const Libflux *flux = connection->flux;
    FluxReactor *reactor = flux->get_reactor(connection->handle);
    *broker =
        (Broker){connection, subscribe, respond, release, request, commit, lookup, wake_at, now, log_line};
    connection->timer = reactor ? flux->timer_watcher_create(reactor, 0, 0, on_timer, connection) : NULL;
    return connection->timer != NULL;
}

void connection_close(Connection *connection)
{
    for (Pending *pending = connection->pending, *next; pending; pending = next) {
        pending->reply(pending->context, ECANCELED, "the scheduler has ended");
        next = pending->next;
        forget(pending);
    }
    for (Subscription *subscription; (subscription = connection->subscriptions); free(subscription)) {
        connection->subscriptions = subscription->next;
        connection->flux->msg_handler_destroy(subscription->handler);
    }
    connection->flux->watcher_destroy(connection->timer);
    connection->timer = NULL;
}
