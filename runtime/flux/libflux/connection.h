/* A handle of libflux as a Broker; and requests that wait for their replies, for before and after scheduling.
 */
#ifndef JSL_FLUX_LIBFLUX_CONNECTION_H
#define JSL_FLUX_LIBFLUX_CONNECTION_H

#include <jansson.h>

#include "runtime/flux/broker.h"
#include "runtime/flux/libflux/library.h"

typedef struct Pending Pending;
typedef struct Subscription Subscription;

/* Set the first two, and leave the rest zeroed. */
typedef struct {
    const Libflux *flux;
    FluxHandle *handle;

    Pending *pending;
    Subscription *subscriptions;
    FluxWatcher *timer;
    int64_t due;
    void (*wake)(void *context);
    void *context;
} Connection;

/* False when out of memory. */
bool connection_open(Connection *connection, Broker *broker);
/* Cancels what is unanswered, and stops listening. Responding and releasing work while the handle is open. */
void connection_close(Connection *connection);

/*
 * Takes over `payload`, which may be NULL, and waits for up to `patience` seconds. The reply is to be
 * released, and is an empty object if it has no payload. NULL sets errno, and `error`, which may be NULL, to
 * Flux's words.
 */
json_t *connection_call(const Connection *connection, const char *topic, json_t *payload, double patience,
                        jslm_error *error);

#endif
