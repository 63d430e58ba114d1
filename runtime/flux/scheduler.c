/* Takes each message to its method, in the order of arrival, and has the dispatcher work between them. */
#include <stdarg.h>

#include "runtime/flux/parts.h"
#include "runtime/formats/error.h"

enum { LINE_SIZE = 1024, MOST_GUEST_BYTES = 4096 };

struct Route {
    const char *topic;
    Method *method;
    RawMethod *raw_method;
    bool for_guests;
    bool is_silent; /* its sender awaits no response */
};

static const Route routes[ROUTE_COUNT] = {
    {"sched.alloc", .raw_method = on_alloc},
    {"sched.cancel", on_cancel, .is_silent = true},
    {"sched.prioritize", on_prioritize, .is_silent = true},
    {"sched.free", on_free, .is_silent = true},
    {"sched.expiration", .method = on_expiration},
    {"feasibility.check", .raw_method = on_feasibility, .for_guests = true},
    {"sched.jsl-info", on_info, .for_guests = true},
    {"sched.jsl-cluster", on_cluster, .for_guests = true},
    {"sched.jsl-plan", on_plan, .for_guests = true},
    {"sched.jsl-reserve", .raw_method = on_reserve},
    {"sched.jsl-unreserve", .raw_method = on_unreserve},
};

struct Held {
    Held *next;
    const Route *route;
    BrokerMessage message;
};

/* ---- Speaking ---- */

void log_line(const Scheduler *scheduler, int level, const char *format, ...)
{
    char line[LINE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    make_printable(line);
    scheduler->broker.log(scheduler->broker.self, level, line);
}

void refuse(const Scheduler *scheduler, BrokerMessage message, int errnum, const char *format, ...)
{
    char line[LINE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    /* A name may have been cut in the middle of a character, and Flux's Python decodes strictly. */
    make_printable(line);
    scheduler->broker.respond(scheduler->broker.self, message, errnum, line);
}

Writer open_object(Scheduler *scheduler)
{
    scheduler->text.length = 0;
    Writer out = writer_open(&scheduler->text);
    write_text(&out, "{");
    return out;
}

const char *close_object(Writer *out)
{
    write_text(out, "}");
    return jslm_writer_close(out) == JSLM_OK ? writer_text(out) : NULL;
}

void respond_with(const Scheduler *scheduler, BrokerMessage message, Writer *out)
{
    const char *text = close_object(out);
    scheduler->broker.respond(scheduler->broker.self, message, text ? 0 : ENOMEM,
                              text ? text : "out of memory");
}

bool ask(const Scheduler *scheduler, const char *topic, const char *payload, BrokerReply *reply,
         void *context)
{
    BrokerRequest request = {.topic = topic, .payload = payload, .rank = BROKER_ANY_RANK};
    return scheduler->broker.request(scheduler->broker.self, request, reply, context);
}

void log_failure(void *context, int errnum, const char *text)
{
    const Scheduler *scheduler = context;
    if (errnum && !scheduler->is_stopped)
        log_line(scheduler, LOG_ERR, "Flux refused a request of the scheduler: %s", text);
}

/* ---- Working ---- */

static void work(void *context)
{
    Scheduler *scheduler = context;
    if (scheduler->is_stopped)
        return;
    scheduler->next_work = dispatcher_work(scheduler->dispatcher, time_now(scheduler));
    scheduler->broker.wake_at(scheduler->broker.self, scheduler->next_work, work, scheduler);
    settle_failed_jobs(scheduler);
}

void work_soon(Scheduler *scheduler)
{
    int64_t now = time_now(scheduler);
    if (!scheduler->is_ready || scheduler->is_stopped || scheduler->next_work <= now)
        return;
    scheduler->next_work = now;
    scheduler->broker.wake_at(scheduler->broker.self, now, work, scheduler);
}

/* ---- Listening ---- */

static void deliver(Scheduler *scheduler, const Route *route, BrokerMessage message)
{
    if (route->raw_method) {
        route->raw_method(scheduler, message);
        return;
    }
    json_t *payload = route->for_guests && strnlen(message.payload, MOST_GUEST_BYTES) == MOST_GUEST_BYTES
                          ? NULL
                          : json_loads(*message.payload ? message.payload : "{}", 0, NULL);
    if (json_is_object(payload))
        route->method(scheduler, message, payload);
    else if (route->is_silent)
        log_line(scheduler, LOG_ERR, "cannot read a %s", route->topic);
    else
        refuse(scheduler, message, EPROTO, "%s takes a %sJSON object", route->topic,
               route->for_guests ? "small " : "");
    json_decref(payload);
    release_message(scheduler, message);
}

static void deliver_held(void *context, int errnum, const char *config)
{
    Scheduler *scheduler = context;
    scheduler->is_fetching_config = false;
    if (scheduler->is_stopped)
        return;
    take_config(scheduler, errnum, config);
    for (Held *held; (held = scheduler->held); free(held)) {
        scheduler->held = held->next;
        deliver(scheduler, held->route, held->message);
    }
    scheduler->held_end = &scheduler->held;
}

static void fetch_config(Scheduler *scheduler)
{
    if (scheduler->is_fetching_config || !scheduler->is_ready)
        return;
    scheduler->is_fetching_config = ask(scheduler, "config.get", NULL, deliver_held, scheduler);
    if (!scheduler->is_fetching_config)
        deliver_held(scheduler, ENOMEM, "out of memory");
}

/*
 * Flux tells only modules of a new configuration. So it is fetched for each request that the queues bear on,
 * and the messages that come after wait too, since one may cancel it.
 */
static bool may_need_queues(const Route *route, BrokerMessage message)
{
    return route->raw_method && strstr(message.payload, "\"request\"");
}

static void turn_away(Scheduler *scheduler, const Route *route, BrokerMessage message)
{
    Asked asked;
    if (route->raw_method == on_alloc) {
        find_job(message.payload, &asked, NULL);
        answer_denied(scheduler, message, asked.id, NULL);
    } else if (!route->is_silent) {
        refuse(scheduler, message, ENOMEM, "out of memory");
    }
    release_message(scheduler, message);
}

static void receive(void *context, BrokerMessage message)
{
    const Listener *listener = context;
    Scheduler *scheduler = listener->scheduler;
    bool can_deliver = scheduler->is_ready && !scheduler->is_stopped;
    bool must_wait = !can_deliver || scheduler->held || may_need_queues(listener->route, message);
    Held *held = must_wait ? malloc(sizeof *held) : NULL;
    if (held) {
        *held = (Held){NULL, listener->route, message};
        *scheduler->held_end = held;
        scheduler->held_end = &held->next;
        fetch_config(scheduler);
    } else if (can_deliver) {
        deliver(scheduler, listener->route, message);
    } else {
        turn_away(scheduler, listener->route, message);
    }
}

/* ---- Life ---- */

void begin_serving(Scheduler *scheduler)
{
    scheduler->is_ready = true;
    fetch_config(scheduler);
    work_soon(scheduler);
    if (scheduler->setup.ready)
        scheduler->setup.ready(scheduler->setup.context);
}

void give_up(Scheduler *scheduler, const char *fault)
{
    if (scheduler->is_stopped)
        return;
    flux_scheduler_stop(scheduler);
    if (fault)
        log_line(scheduler, LOG_ERR, "cannot schedule: %s", fault);
    if (scheduler->setup.ended)
        scheduler->setup.ended(scheduler->setup.context, fault);
}

Scheduler *flux_scheduler_start(Broker broker, const SchedulerSetup *setup)
{
    Scheduler *scheduler = malloc(sizeof *scheduler);
    if (!scheduler)
        return NULL;
    *scheduler = (Scheduler){
        .broker = broker, .setup = *setup, .held_end = &scheduler->held, .next_work = JSLM_FOREVER};
    bool ok = true;
    for (size_t i = 0; ok && i < ROUTE_COUNT; i++) {
        scheduler->listeners[i] = (Listener){scheduler, &routes[i]};
        ok = broker.listen(broker.self, routes[i].topic, routes[i].for_guests, receive,
                           &scheduler->listeners[i]);
    }
    if (!ok || !acquire_resources(scheduler))
        give_up(scheduler, "out of memory");
    return scheduler;
}

void flux_scheduler_stop(Scheduler *scheduler)
{
    if (scheduler)
        scheduler->is_stopped = true;
}

void flux_scheduler_free(Scheduler *scheduler)
{
    if (!scheduler)
        return;
    for (Held *held; (held = scheduler->held); free(held)) {
        scheduler->held = held->next;
        if (!held->route->is_silent && held->route->raw_method != on_alloc)
            refuse(scheduler, held->message, ENOSYS, "the scheduler has ended");
        release_message(scheduler, held->message);
    }
    while (scheduler->unplaced)
        drop_unplaced(&scheduler->unplaced);
    for (size_t i = 0; i < ACCOUNT_COUNT; i++)
        account_free(scheduler->accounts[i]);
    dispatcher_free(scheduler->dispatcher);
    survey_free(scheduler->survey);
    name_table_free(&scheduler->census);
    gate_free(scheduler->gate);
    jslf_reader_free(scheduler->reader);
    jslf_reader_free(scheduler->request_reader);
    jslm_workspace_free(scheduler->workspace);
    jslm_cluster_free(scheduler->cluster);
    jslm_cluster_free(scheduler->queues);
    jslm_idset_free(&scheduler->lost);
    jslm_idset_free(&scheduler->up);
    jslm_buffer_free(&scheduler->lost_text);
    jslm_buffer_free(&scheduler->rv2);
    jslm_buffer_free(&scheduler->text);
    jslm_buffer_free(&scheduler->plan_bytes);
    free(scheduler->r);
    free(scheduler->config);
    free(scheduler);
}
