/*
 * A Flux instance in one process, behind the table of runtime/flux/broker.h: hosts n0, n1, ... of four cores
 * and 8 GiB, a KVS, a job manager and a clock. It notes the first rule that the scheduler breaks.
 * tests/systems/test_flux_stand_in.py compares it with a real Flux, and ../scenarios/README.md has its
 * commands.
 *
 * It allocates only through jansson and libc, which ../../faults/shortage.h leaves alone.
 */
#ifndef JSL_TESTS_STAND_IN_H
#define JSL_TESTS_STAND_IN_H

#include <jansson.h>
#include <stdio.h>

#include "runtime/flux/scheduler.h"

enum { MOST_HOSTS = 16, HOST_CORES = 4, HOST_GIBIBYTES = 8, OWNER = 4000, MOST_TOPICS = 16, NAME_SIZE = 32 };

/* Ranks or cores, as bits. */
typedef uint32_t Mask;

typedef enum { UNSENT, ASKED, RUNNING, CLEANING, DENIED, ENDED } ManagedState;

/* What a job is known to ask for; all 0 for one that came as a jobspec. */
typedef struct {
    int nodes, cores, gibibytes;
    char reservation[NAME_SIZE];
} Wish;

typedef struct {
    char name[NAME_SIZE];
    uint64_t id;
    uint32_t priority, userid;
    json_t *jobspec;
    Wish wish;
    ManagedState state;
    bool is_cancelled, was_recalled; /* by its user; by a sched.cancel, for any reason */
    bool is_unvetted;                /* the scheduler had no say in its window */
    json_t *r, *note;                /* the note is why it waits, or was denied */
    Mask ranks, held, cores[MOST_HOSTS];
    int64_t end; /* 0 for none */
} ManagedJob;

/* A request to the scheduler. */
typedef struct Letter {
    struct Letter *next;
    json_t *topic, *payload; /* strings, until it is released */
    uint32_t userid;
    ManagedJob *job; /* if the job manager sent it */
    bool is_answered, is_released;
} Letter;

typedef struct Reply Reply;

typedef struct {
    const char *topic;
    bool for_guests;
    BrokerHandler *handle;
    void *context;
} Listening;

typedef struct {
    char fault[1024]; /* empty while no rule is broken */
    FILE *transcript; /* or NULL; it gets a JSON object a line, for each message */
    /* These waive rules: failed requests and allocations, false messages, reservations of unknown shape. */
    bool may_fail_to_start, is_misled, ignores_windows;

    const jslm_cluster *file; /* for the scheduler, which then asks for no topology; or NULL */

    Broker broker;
    Scheduler *scheduler; /* NULL while none is loaded */
    bool is_ready, has_ended, may_end, is_unloading;
    Listening listening[MOST_TOPICS];
    size_t listening_count;
    Letter *letters, **letters_end, *undelivered;
    Reply *replies, **replies_end, *acquire;
    size_t reply_count, streams;
    bool is_stalled;   /* replies wait, while requests go on */
    json_t *forgeries; /* by topic: [errnum, text] for its next reply; or null, if its next request fails */
    json_t *answer;    /* the last to a request other than sched.alloc: "ok TEXT" or "error TEXT" */

    int64_t now, due;
    void (*wake)(void *context);
    void *wake_context;

    int hosts;
    Mask down, known_down; /* the second is what the scheduler has been told */
    bool has_housekeeping;
    Mask lingering; /* where housekeeping does not finish */
    json_t *config, *kvs;
    json_t *windows; /* the records of reservations, by key, as the scheduler last sent them */

    bool is_online;
    ManagedJob **jobs;
    size_t job_count, first_active, grants;
} StandIn;

/* ---- broker.c ---- */

void stand_in_open(StandIn *flux, int hosts);
/* Unloads the scheduler and frees all. The fault can still be read. */
void stand_in_close(StandIn *flux);
__attribute__((format(printf, 2, 3))) void note_fault(StandIn *flux, const char *format, ...);
void load_scheduler(StandIn *flux);
void unload_scheduler(StandIn *flux);
/* Takes the payload, a string. */
void post(StandIn *flux, const char *topic, json_t *payload, uint32_t userid, ManagedJob *job);
/* Delivers requests and replies and runs the timer, until nothing is left to do at this time. */
void settle(StandIn *flux);
/* Goes to the next timer or end of a job, but not past `limit`, and settles. */
void advance(StandIn *flux, int64_t limit);
void transcribe(const StandIn *flux, const char *kind, const char *topic, int errnum, const char *text);

/* ---- services.c: the answers to the scheduler's requests ---- */

void offer_services(Broker *broker);
/* False if none is waiting. */
bool deliver_reply(StandIn *flux);
void cancel_replies(StandIn *flux);
/* Adds to the stream of resource.acquire. It takes the text. */
void send_update(StandIn *flux, json_t *text);
void set_down(StandIn *flux, Mask ranks, bool down);

/* ---- job_manager.c ---- */

/* It takes the jobspec. */
ManagedJob *manage_job(StandIn *flux, const char *name, json_t *jobspec, Wish wish, uint32_t priority,
                       uint32_t userid);
/* Each is NULL if there is none. */
ManagedJob *job_named(const StandIn *flux, const char *name);
ManagedJob *job_with_id(const StandIn *flux, json_int_t id);
void ask_for_jobs(StandIn *flux);
void take_back_jobs(StandIn *flux);
/* Cancels it, whether it waits or runs. */
void end_job(StandIn *flux, ManagedJob *job);
void finish_housekeeping(StandIn *flux, ManagedJob *job);
void set_priority(StandIn *flux, ManagedJob *job, uint32_t priority);
void ask_for_time(StandIn *flux, ManagedJob *job, int64_t duration);
/* As another scheduler would, on whole hosts. */
void start_foreign_job(StandIn *flux, ManagedJob *job, Mask ranks, int64_t duration);
/* Each takes the scheduler's response to a request of that topic. */
void on_alloc_response(StandIn *flux, Letter *letter, int errnum, const json_t *response);
void on_expiration_response(StandIn *flux, const Letter *letter, int errnum);

/* ---- ledger.c: who has what, reckoned without the matcher ---- */

/* Of an idset or a hostlist of this instance. What lies beyond its bits is left out. */
Mask mask_of(const char *text);
json_t *idset_of(Mask mask);
/* Takes a JSON value, and gives its text as a string. */
json_t *dumped(json_t *value);
json_t *key_of(const ManagedJob *job, const char *name);
/* An R of these ranks, with their `cores`, or all for NULL. */
json_t *r_of(Mask ranks, const Mask *cores, int64_t start, int64_t end);
int64_t time_in(const json_t *object, const char *key);
/* Makes the job a running one, with that R. */
void enter_grant(StandIn *flux, ManagedJob *job, json_t *r);
void check_commit(StandIn *flux, const BrokerEntry *entries, size_t count);
void check_window(StandIn *flux, const ManagedJob *job, Mask ranks, int64_t end);

/* ---- orders.c ---- */

enum { MOST_SECONDS = 1000000 };

/* Gets the first word after the command, and the rest of the line. False if they make no sense. */
typedef bool Command(StandIn *flux, const char *word, char *rest);

Command run_submit, run_jobspec, run_foreign, run_reserve;

char *take_word(char **line);
/* 0 for NULL. */
long number_up_to(const char *text, long most);
Mask ranks_of(const StandIn *flux, const char *text);

/* ---- script.c ---- */

/* Runs the lines of a text until there is a fault. Unless `is_strict`, it passes over expectations and
 * nonsense. */
void play(StandIn *flux, const char *script, size_t size, bool is_strict);

/* ---- wind_up.c ---- */

/* Lifts each hindrance and ends each job that runs. Every other must then be answered, and nothing be held.
 */
void wind_up(StandIn *flux);

#endif
