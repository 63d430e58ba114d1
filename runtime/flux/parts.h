/* The parts of the scheduler. */
#ifndef JSL_FLUX_PARTS_H
#define JSL_FLUX_PARTS_H

#include <errno.h>
#include <syslog.h>

#include "jslformats.h"
#include "runtime/flux/scheduler.h"
#include "runtime/flux/values.h"
#include "runtime/formats/model/name_table.h"
#include "runtime/schedule/admission.h"
#include "runtime/schedule/dispatch/dispatcher.h"
#include "runtime/util/support.h"

enum { ROUTE_COUNT = 11, ACCOUNT_COUNT = 64 };

typedef struct Route Route;
typedef struct Held Held;
typedef struct Account Account;
typedef struct Survey Survey;
typedef struct Unplaced Unplaced;

typedef struct {
    Scheduler *scheduler;
    const Route *route;
} Listener;

typedef enum {
    JOB_WAITING,
    JOB_COMMITTING, /* it has been placed, and its R is on the way to the KVS */
    JOB_RUNNING,
} JobPhase;

/* The context of each of the dispatcher's jobs. */
typedef struct Job {
    Scheduler *scheduler;
    uint64_t id;
    uint32_t userid;
    JobPhase phase;
    BrokerMessage alloc; /* until it runs */
    bool is_annotated, is_cancelled, is_from_jsl, is_confirmed;
    char *name, *bank, *request; /* each may be NULL; the last is an envelope's */
    jslm_buffer plan_bytes, r;
    jslm_plan plan;
    char *fault; /* why what it was given cannot be handed over */
    struct Job *next_failed;
} Job;

struct Scheduler {
    Broker broker;
    SchedulerSetup setup;
    bool is_ready, is_stopped;
    Listener listeners[ROUTE_COUNT];
    Held *held, **held_end; /* messages that wait for the start, or for the configuration */
    bool is_fetching_config;
    int64_t next_work;

    Survey *survey; /* until the cluster is made */
    char *r;        /* of the instance, without its "scheduling" */
    int64_t expiration;
    jslm_idset lost;       /* ranks that will never come back */
    jslm_buffer lost_text; /* the same; empty if there are none */
    jslm_idset up;         /* until the dispatcher is told */
    size_t awaited;        /* replies, before the next step of the start */
    bool follows_hosts;

    jslm_cluster *cluster;
    char digest[17];
    NameTable census; /* how many vertices each type has */
    jslm_buffer rv2;  /* of the cluster, once somebody has asked */
    Dispatcher *dispatcher;
    jslm_workspace *workspace;
    Gate *gate;
    jslf_reader *reader, *request_reader;

    char *config;
    jslm_cluster *queues; /* has those of the configuration; NULL if it could not be read */
    ClusterError config_fault;
    Account *accounts[ACCOUNT_COUNT];
    Job *failed; /* placed during the dispatcher's work, to be given back after it */
    Unplaced *unplaced;
    jslm_buffer text, plan_bytes; /* for one message at a time */
};

/* Takes a request whose payload is a JSON object. The message is released afterwards. */
typedef void Method(Scheduler *scheduler, BrokerMessage message, const json_t *payload);
/* Takes a request as it came, and releases it, now or later. */
typedef void RawMethod(Scheduler *scheduler, BrokerMessage message);

/* ---- scheduler.c ---- */

static inline int64_t time_now(const Scheduler *scheduler)
{
    return scheduler->broker.now(scheduler->broker.self);
}

static inline void release_message(const Scheduler *scheduler, BrokerMessage message)
{
    scheduler->broker.release(scheduler->broker.self, message);
}

__attribute__((format(printf, 3, 4))) void log_line(const Scheduler *scheduler, int level, const char *format,
                                                    ...);
__attribute__((format(printf, 4, 5))) void refuse(const Scheduler *scheduler, BrokerMessage message,
                                                  int errnum, const char *format, ...);
/* Starts a JSON object in the scheduler's `text`. */
Writer open_object(Scheduler *scheduler);
/* Ends it. NULL when out of memory. */
const char *close_object(Writer *out);
/* Ends it and responds with it, or else with ENOMEM. */
void respond_with(const Scheduler *scheduler, BrokerMessage message, Writer *out);
/* Sends a request to the nearest broker that has its service. */
bool ask(const Scheduler *scheduler, const char *topic, const char *payload, BrokerReply *reply,
         void *context);
/* A reply that only logs a failure. Its context is the scheduler. */
BrokerReply log_failure;
/* Call it after changing anything in the dispatcher. */
void work_soon(Scheduler *scheduler);
void begin_serving(Scheduler *scheduler);
/* `fault` is NULL if the instance is ending. */
void give_up(Scheduler *scheduler, const char *fault);

/* ---- start.c, resources.c, hello.c and recount.c: the steps of the start, in order ---- */

/* Counts a reply as awaited if it was asked for, and else gives up. */
void await_reply(Scheduler *scheduler, bool is_asked);
/* Whether that was the last one, and the start goes on. */
bool was_last_reply(Scheduler *scheduler);

bool acquire_resources(Scheduler *scheduler);
void survey_hosts(Scheduler *scheduler, const json_t *r);
void survey_free(Survey *survey);
void restore_reservations(Scheduler *scheduler);
void adopt_running_jobs(Scheduler *scheduler);
/* Tells the dispatcher which hosts are down, now and from here on. */
void follow_hosts(Scheduler *scheduler);
void announce_readiness(Scheduler *scheduler);
void recount_running_jobs(Scheduler *scheduler);
/* The reply, a stream, is awaited. Its context is the scheduler. */
void say_hello(Scheduler *scheduler, BrokerReply *reply);

/* ---- envelope.c and request.c ---- */

typedef struct {
    const char *start, *end;
} Span;

/* What a message asks for. It lasts until the next is read, and as long as the message. */
typedef struct {
    bool has_id, has_userid;
    uint64_t id;
    uint32_t priority, userid;
    bool is_from_jsl;                      /* it has `attributes.system.jsl` */
    Span jobspec, request;                 /* the second has no end unless the first is an envelope */
    const char *name, *bank, *reservation; /* the last two may be NULL */
    jslm_plan plan;
} Asked;

/* Call it once, before reading any. False when out of memory. */
bool take_census(Scheduler *scheduler);
/* Sets only the numbers and the spans. */
jslm_status find_job(const char *payload, Asked *asked, jslm_error *error);
/* Reads sched.alloc or feasibility.check. The numbers are set even if the jobspec is refused. */
jslm_status read_job(Scheduler *scheduler, const char *payload, Asked *asked, jslm_error *error);
/* Reads the jobspec of a reservation, which lies on the hosts of any queue that it names. */
jslm_status read_reserved(Scheduler *scheduler, const char *jobspec, jslm_plan *plan, jslm_error *error);
/* Keeps a plan off the hosts that the instance has lost. It may come to lie in the scheduler's `plan_bytes`.
 */
jslm_status avoid_lost_hosts(Scheduler *scheduler, jslm_plan *plan, jslm_error *error);

/* ---- queues.c ---- */

/* Takes the reply to config.get. */
void take_config(Scheduler *scheduler, int errnum, const char *text);
/* A `name` of NULL finds the default queue. Where no queue has a name, any name finds the limits of all jobs.
 */
jslm_status find_queue(const Scheduler *scheduler, const char *name, jslm_queue *queue, jslm_error *error);

/* ---- accounts.c ---- */

/* Sets the request's user and groups, which last until the next call. False when out of memory. */
bool identify_user(Scheduler *scheduler, uint32_t userid, LiveRequest *request);
void account_free(Account *account);

/* ---- jobs.c and handover.c ---- */

RawMethod on_alloc, on_feasibility;
Method on_cancel, on_prioritize, on_free, on_expiration;

/* NULL when out of memory. `name` and `bank` may be NULL. */
Job *job_new(Scheduler *scheduler, uint64_t id, uint32_t userid, const char *name, const char *bank);
void job_free(Job *job);
/* Denies the waiting jobs that needed a host which is now lost. */
void deny_stranded_jobs(Scheduler *scheduler);

typedef struct {
    char text[48];
} JobKey;

JobKey job_key(uint64_t id, const char *name);
/* A `reason` of NULL is lack of memory. */
void answer_denied(Scheduler *scheduler, BrokerMessage alloc, uint64_t id, const char *reason);
void answer_cancelled(Scheduler *scheduler, BrokerMessage alloc, uint64_t id);
void job_started(void *context, const LiveJob *live);
void job_denied(void *scheduler, const LiveJob *live, const char *reason);
void job_explained(void *scheduler, const LiveJob *live);
void job_forgotten(void *scheduler, const LiveJob *live);
/* Denies and releases the jobs whose grants could not be written. */
void settle_failed_jobs(Scheduler *scheduler);

/* ---- reserve.c, stored.c and restore.c ---- */

#define RESERVATIONS_FOLDER "jsl.reservations"

/* A stored reservation that the dispatcher does not have. */
struct Unplaced {
    Unplaced *next;
    Scheduler *scheduler;
    char *key, *name;
    json_t *record; /* while it is yet to be placed */
    char trouble[384];
};

RawMethod on_reserve, on_unreserve;

/* The members "hosts" and "ranks". */
void out_hosts(Writer *out, const Scheduler *scheduler, const jslm_allocation *allocation);
/* The members that a stored reservation and a listed one share. */
void out_reservation(Writer *out, const LiveReservation *reservation);

/* Each is to be freed, and is NULL when out of memory. */
char *reservation_key(const char *name);
char *reservation_name_of(const char *last_part_of_key);
bool store_reservation(Scheduler *scheduler, const LiveReservation *reservation, BrokerReply *reply,
                       void *context);
void reservation_moved(void *scheduler, const LiveReservation *reservation);
void reservation_closed(void *context, const LiveReservation *reservation);

typedef struct {
    LiveReservation reservation; /* its allocation is NULL if the cluster has changed */
    const char *hosts, *ranks;
    jslm_buffer plan_bytes;
} StoredReservation;

/* Its texts lie in `record`. Free it either way. */
jslm_status stored_read(const Scheduler *scheduler, const json_t *record, StoredReservation *stored,
                        jslm_error *error);
void stored_free(StoredReservation *stored);

/* Finds new hosts for those that could not have their old ones. Running jobs must be known by then. */
void place_displaced_reservations(Scheduler *scheduler);
/* Takes it off the list that `link` is in, and frees it. */
void drop_unplaced(Unplaced **link);

/* ---- views.c ---- */

Method on_info, on_cluster, on_plan;

#endif
