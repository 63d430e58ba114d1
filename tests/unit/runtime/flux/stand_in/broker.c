/* Loading the scheduler, the requests that it gets, and the clock. */
#include <errno.h>
#include <stdarg.h>
#include <string.h>

#include "tests/unit/runtime/flux/stand_in/stand_in.h"

enum { MOST_TURNS_AT_ONE_TIME = 200000 };

void note_fault(StandIn *flux, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!*flux->fault)
        vsnprintf(flux->fault, sizeof flux->fault, format, arguments);
    va_end(arguments);
}

void transcribe(const StandIn *flux, const char *kind, const char *topic, int errnum, const char *text)
{
    if (!flux->transcript)
        return;
    json_t *line = json_pack("{s:s s:s s:s? s:s?}", "kind", kind, "topic", topic, "error",
                             errnum ? strerrorname_np(errnum) : NULL, "text", text);
    json_dumpf(line, flux->transcript, JSON_COMPACT);
    fputc('\n', flux->transcript);
    json_decref(line);
}

/* ---- Requests to the scheduler ---- */

static bool has_topic(const Letter *letter, const char *topic)
{
    return strcmp(json_string_value(letter->topic), topic) == 0;
}

static bool awaits_no_response(const Letter *letter)
{
    return has_topic(letter, "sched.cancel") || has_topic(letter, "sched.free") ||
           has_topic(letter, "sched.prioritize");
}

static bool subscribe(void *self, const char *topic, bool for_guests, BrokerHandler *handle, void *context)
{
    StandIn *flux = self;
    if (flux->listening_count == MOST_TOPICS)
        return false;
    flux->listening[flux->listening_count++] = (Listening){topic, for_guests, handle, context};
    return true;
}

static void take_answer(StandIn *flux, Letter *letter, int errnum, const char *text)
{
    letter->is_answered = true;
    json_decref(flux->answer);
    if (!(flux->answer = json_sprintf("%s %s", errnum ? "error" : "ok", text)))
        note_fault(flux, "a response is not UTF-8: %s", text);
    if (letter->job && has_topic(letter, "sched.expiration"))
        on_expiration_response(flux, letter, errnum);
}

static void respond(void *self, BrokerMessage message, int errnum, const char *text)
{
    StandIn *flux = self;
    Letter *letter = message.handle;
    const char *topic = json_string_value(letter->topic);
    json_t *response = errnum ? NULL : json_loads(text, 0, NULL);
    transcribe(flux, "tx response", topic, errnum, text);
    if (letter->is_released)
        note_fault(flux, "a response to a message that was released");
    else if (letter->is_answered)
        note_fault(flux, "a response after the final one to %s", topic);
    else if (awaits_no_response(letter))
        note_fault(flux, "a response to %s, which takes none", topic);
    else if (errnum ? !*text : !json_is_object(response))
        note_fault(flux, "a response to %s is neither a JSON object nor an explained error: %s", topic, text);
    else if (has_topic(letter, "sched.alloc"))
        on_alloc_response(flux, letter, errnum, response);
    else
        take_answer(flux, letter, errnum, text);
    json_decref(response);
}

static void discard(Letter *letter)
{
    letter->is_released = true;
    json_decref(letter->topic);
    json_decref(letter->payload);
    letter->topic = letter->payload = NULL;
}

static void release(void *self, BrokerMessage message)
{
    StandIn *flux = self;
    Letter *letter = message.handle;
    if (letter->is_released)
        note_fault(flux, "a message was released twice");
    else if (!letter->is_answered && !awaits_no_response(letter) &&
             !(has_topic(letter, "sched.alloc") && (flux->is_unloading || flux->is_misled)))
        note_fault(flux, "%s was never answered", json_string_value(letter->topic));
    discard(letter);
}

void post(StandIn *flux, const char *topic, json_t *payload, uint32_t userid, ManagedJob *job)
{
    Letter *letter = reallocarray(NULL, 1, sizeof *letter);
    *letter = (Letter){.topic = json_string_nocheck(topic), .payload = payload, .userid = userid, .job = job};
    *flux->letters_end = letter;
    flux->letters_end = &letter->next;
    if (!flux->undelivered)
        flux->undelivered = letter;
}

static bool deliver_letter(StandIn *flux)
{
    Letter *letter = flux->undelivered;
    if (!letter)
        return false;
    flux->undelivered = letter->next;
    const Listening *to = flux->listening, *end = to + flux->listening_count;
    while (to < end && !has_topic(letter, to->topic))
        to++;
    const char *payload = json_string_value(letter->payload);
    if (to != end)
        transcribe(flux, "rx request", to->topic, 0, payload);
    if (to == end || (letter->userid != OWNER && !to->for_guests)) {
        int errnum = to == end ? ENOSYS : EPERM;
        take_answer(flux, letter, errnum, strerror(errnum));
        discard(letter);
        return true;
    }
    to->handle(to->context, (BrokerMessage){letter, payload, letter->userid, letter->userid == OWNER});
    return true;
}

/* ---- Time ---- */

static void wake_at(void *self, int64_t when, void (*wake)(void *context), void *context)
{
    StandIn *flux = self;
    flux->due = when;
    flux->wake = wake;
    flux->wake_context = context;
}

static int64_t now(void *self)
{
    return ((const StandIn *)self)->now;
}

static bool run_timer(StandIn *flux)
{
    if (flux->due > flux->now)
        return false;
    flux->due = INT64_MAX;
    flux->wake(flux->wake_context);
    return true;
}

void settle(StandIn *flux)
{
    for (int turns = 0; !*flux->fault; turns++) {
        if (turns == MOST_TURNS_AT_ONE_TIME)
            note_fault(flux, "the scheduler never comes to rest");
        else if (flux->has_ended)
            unload_scheduler(flux);
        else if (!deliver_letter(flux) && (flux->is_stalled || !deliver_reply(flux)) && !run_timer(flux))
            return;
    }
}

static bool ends_by(const ManagedJob *job, int64_t time)
{
    return job->state == RUNNING && job->end && job->end <= time;
}

void advance(StandIn *flux, int64_t limit)
{
    int64_t next = flux->due < limit ? flux->due : limit;
    for (size_t i = flux->first_active; i < flux->job_count; i++)
        if (ends_by(flux->jobs[i], next))
            next = flux->jobs[i]->end;
    flux->now = next > flux->now ? next : flux->now;
    for (size_t i = flux->first_active; i < flux->job_count; i++)
        if (ends_by(flux->jobs[i], flux->now))
            end_job(flux, flux->jobs[i]);
    settle(flux);
}

/* ---- Life ---- */

static void log_line(void *self, int level, const char *line)
{
    (void)level;
    transcribe(self, "log", "", 0, line);
}

static void on_ready(void *self)
{
    ((StandIn *)self)->is_ready = true;
}

static void on_ended(void *self, const char *fault)
{
    StandIn *flux = self;
    flux->has_ended = true;
    if (!flux->may_end && (flux->is_ready || !flux->may_fail_to_start))
        note_fault(flux, "the scheduler has stopped: %s", fault ? fault : "as if the instance were ending");
}

void load_scheduler(StandIn *flux)
{
    SchedulerSetup setup = {.file = flux->file, .context = flux, .ready = on_ready, .ended = on_ended};
    if (!flux->scheduler && !(flux->scheduler = flux_scheduler_start(flux->broker, &setup)))
        on_ended(flux, "out of memory");
}

void unload_scheduler(StandIn *flux)
{
    flux->is_unloading = true;
    flux_scheduler_stop(flux->scheduler);
    cancel_replies(flux);
    flux->listening_count = 0;
    while (deliver_letter(flux))
        continue;
    flux_scheduler_free(flux->scheduler);
    for (Letter *letter; (letter = flux->letters); free(letter)) {
        flux->letters = letter->next;
        if (!letter->is_released)
            note_fault(flux, "%s was never released", json_string_value(letter->topic));
        discard(letter);
    }
    flux->letters_end = &flux->letters;
    flux->scheduler = NULL;
    flux->due = INT64_MAX;
    flux->is_ready = flux->has_ended = flux->may_end = flux->is_unloading = false;
    take_back_jobs(flux);
}

void stand_in_open(StandIn *flux, int hosts)
{
    *flux = (StandIn){.broker = {flux, subscribe, respond, release, .wake_at = wake_at, now, log_line},
                      .letters_end = &flux->letters,
                      .replies_end = &flux->replies,
                      .forgeries = json_object(),
                      .now = 1800000000250,
                      .due = INT64_MAX,
                      .hosts = hosts,
                      .config = json_object(),
                      .kvs = json_object(),
                      .windows = json_object()};
    offer_services(&flux->broker);
}

void stand_in_close(StandIn *flux)
{
    unload_scheduler(flux);
    for (size_t i = 0; i < flux->job_count; i++) {
        json_decref(flux->jobs[i]->jobspec);
        json_decref(flux->jobs[i]->r);
        json_decref(flux->jobs[i]->note);
        free(flux->jobs[i]);
    }
    free(flux->jobs);
    json_decref(flux->forgeries);
    json_decref(flux->answer);
    json_decref(flux->config);
    json_decref(flux->kvs);
    json_decref(flux->windows);
}
