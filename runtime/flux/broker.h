/*
 * All that the scheduler asks of a Flux broker, as topics and texts. libflux/connection.h puts a real broker
 * behind this table, and a test may put a stand-in there.
 *
 * No function blocks, and none calls back before it returns. Texts end with a NUL, and last for the call that
 * gets them. A function that returns false has done nothing, and will not call back. Times are milliseconds
 * since the epoch.
 */
#ifndef JSL_FLUX_BROKER_H
#define JSL_FLUX_BROKER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BROKER_ANY_RANK UINT32_MAX

/* A request that has come in. It is the receiver's, who may respond any number of times, until `release`. */
typedef struct {
    void *handle;        /* the broker's own */
    const char *payload; /* "" if there is none; it lasts until `release` */
    uint32_t userid;
    bool is_owner; /* of the instance */
} BrokerMessage;

typedef void BrokerHandler(void *context, BrokerMessage message);

/*
 * Gets a reply: an `errnum` of 0 with the payload, or an errno with its explanation; `text` is never NULL. It
 * is called once; for a stream, until the first error, where ENODATA is the regular end. When the broker is
 * closed, whatever is still unanswered gets ECANCELED.
 */
typedef void BrokerReply(void *context, int errnum, const char *text);

typedef struct {
    const char *topic, *payload; /* the payload may be NULL */
    uint32_t rank;
    bool is_stream;
    int64_t patience; /* how long until it fails with ETIMEDOUT; 0 is for ever */
} BrokerRequest;

typedef struct {
    const char *key, *value; /* a value of NULL removes the key */
} BrokerEntry;

typedef struct {
    void *self;

    /* Unless the topic is `for_guests`, the broker refuses all but the owner. */
    bool (*listen)(void *self, const char *topic, bool for_guests, BrokerHandler *handle, void *context);
    /* With an `errnum`, the text explains it. Otherwise it is the payload. */
    void (*respond)(void *self, BrokerMessage message, int errnum, const char *text);
    void (*release)(void *self, BrokerMessage message);

    bool (*request)(void *self, BrokerRequest request, BrokerReply *reply, void *context);

    /* Changes the KVS, all or nothing, and in the order of the calls. With no entries, flushes it to disk. */
    bool (*commit)(void *self, const BrokerEntry *entries, size_t count, BrokerReply *reply, void *context);
    /* Replies with the value, or ENOENT; for a folder with {"data": {NAME: ..., ...}}, as in RFC 11. */
    bool (*lookup)(void *self, const char *key, bool is_folder, BrokerReply *reply, void *context);

    /* The one timer, which each call sets anew; INT64_MAX stops it. Messages that are waiting may go first.
     */
    void (*wake_at)(void *self, int64_t when, void (*wake)(void *context), void *context);
    int64_t (*now)(void *self);
    void (*log)(void *self, int syslog_level, const char *line);
} Broker;

#endif
