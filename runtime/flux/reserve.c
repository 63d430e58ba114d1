/* Making and ending reservations. Each is answered once the KVS has it on disk. */
#include "runtime/flux/parts.h"
#include "runtime/formats/timestamp.h"

enum { LONGEST_NAME = 255 };

/* A change that is on its way to the KVS. */
typedef struct {
    Scheduler *scheduler;
    BrokerMessage message;
    char *answer;
    char *made; /* the name of a new reservation, which is ended if it cannot be stored */
} Change;

static void change_free(Change *change)
{
    if (!change)
        return;
    free(change->answer);
    free(change->made);
    free(change);
}

static Change *change_new(Scheduler *scheduler, BrokerMessage message, const char *answer, const char *made)
{
    Change *change = answer ? malloc(sizeof *change) : NULL;
    if (!change)
        return NULL;
    *change = (Change){scheduler, message, strdup(answer), made ? strdup(made) : NULL};
    if (change->answer && (change->made || !made))
        return change;
    change_free(change);
    return NULL;
}

/* An instance that keeps nothing on disk fails the flush, and that is no fault. */
static void on_flushed(void *context, int errnum, const char *text)
{
    Change *change = context;
    const Broker *broker = &change->scheduler->broker;
    if (errnum != ENOSYS)
        log_failure(change->scheduler, errnum, text);
    broker->respond(broker->self, change->message, 0, change->answer);
    release_message(change->scheduler, change->message);
    change_free(change);
}

static void on_stored(void *context, int errnum, const char *text)
{
    Change *change = context;
    Scheduler *scheduler = change->scheduler;
    if (!errnum) {
        if (scheduler->is_stopped ||
            !scheduler->broker.commit(scheduler->broker.self, NULL, 0, on_flushed, change))
            on_flushed(change, 0, "");
        return;
    }
    if (change->made && dispatcher_unreserve(scheduler->dispatcher, change->made, time_now(scheduler)))
        work_soon(scheduler);
    refuse(scheduler, change->message, errnum, "the change may not have reached the KVS: %s", text);
    release_message(scheduler, change->message);
    change_free(change);
}

static const LiveReservation *find_reservation(const Scheduler *scheduler, const char *name)
{
    const LiveReservation *reservation;
    for (uint32_t i = 0; (reservation = dispatcher_reservation(scheduler->dispatcher, i)); i++)
        if (strcmp(reservation->name, name) == 0)
            break;
    return reservation;
}

static Unplaced **find_unplaced(Scheduler *scheduler, const char *name)
{
    Unplaced **link = &scheduler->unplaced;
    while (*link && strcmp((*link)->name, name) != 0)
        link = &(*link)->next;
    return link;
}

/* ---- Making ---- */

static jslm_status read_window(const Scheduler *scheduler, const json_t *payload, int64_t now,
                               LiveReservationRequest *request, jslm_error *error)
{
    const json_t *start = json_object_get(payload, "start"),
                 *earliest = json_object_get(payload, "not_before");
    int64_t at = milliseconds_of(json_number_value(start ? start : earliest));
    if ((start && earliest) || !json_is_number(start ? start : earliest) || at == JSLM_FOREVER)
        return jslm_fail(error, JSLM_INVALID, "give either `start` or `not_before`, in seconds since 1970");
    if (scheduler->expiration && at >= scheduler->expiration)
        return jslm_fail(error, JSLM_INVALID, "the instance ends before that, at %s",
                         timestamp_of(scheduler->expiration / 1000).text);
    request->may_start_later = earliest != NULL;
    request->reservation.start = earliest && at < now ? now : at;
    return JSLM_OK;
}

static jslm_status read_order(Scheduler *scheduler, json_t *payload, int64_t now,
                              LiveReservationRequest *request, jslm_error *error)
{
    LiveReservation *wanted = &request->reservation;
    json_t *jobspec = NULL, *users = NULL, *groups = NULL, *bank = NULL;
    int by_shape = 0, is_dry_run = 0;
    json_error_t fault;
    if (json_unpack_ex(payload, &fault, 0, "{s:s s:o s?o s?o s?o s?b s?b}", "name", &wanted->name, "request",
                       &jobspec, "users", &users, "groups", &groups, "bank", &bank, "by_shape", &by_shape,
                       "dry_run", &is_dry_run) != 0)
        return jslm_fail(error, JSLM_INVALID, "cannot read the reservation: %s", fault.text);
    wanted->bank = json_string_value(bank);
    wanted->by_shape = by_shape;
    request->is_dry_run = is_dry_run;
    if (!*wanted->name || strlen(wanted->name) > LONGEST_NAME)
        return jslm_fail(error, JSLM_INVALID, "a reservation's name has 1 to %d bytes", LONGEST_NAME);
    if (!read_names(users, &wanted->users) || !read_names(groups, &wanted->groups) ||
        (bank && !wanted->bank && !json_is_null(bank)))
        return jslm_fail(error, JSLM_INVALID,
                         "`users` and `groups` must be lists of names, and `bank` a name");
    const Unplaced *namesake = *find_unplaced(scheduler, wanted->name);
    if (namesake)
        return jslm_fail(error, JSLM_INVALID, "cancel the stored reservation of that name first; %s",
                         namesake->trouble);
    char *text = json_dumps(jobspec, JSON_COMPACT | JSON_ENCODE_ANY);
    jslm_status status = text ? read_reserved(scheduler, text, &wanted->plan, error) : out_of_memory(error);
    free(text);
    return status == JSLM_OK ? read_window(scheduler, payload, now, request, error) : status;
}

static const char *write_answer(Scheduler *scheduler, const LiveReservation *made, bool existed)
{
    Writer out = open_object(scheduler);
    out_text(&out, "name", made->name);
    out_time(&out, "start", made->start);
    out_time(&out, "end", made->end);
    out_hosts(&out, scheduler, made->allocation);
    out_json(&out, "existed", existed ? "true" : "false");
    return close_object(&out);
}

/* Unless it fails, the message is answered and released, now or later. */
static jslm_status reserve(Scheduler *scheduler, BrokerMessage message, LiveReservationRequest request,
                           int64_t now, jslm_error *error)
{
    const char *name = request.reservation.name;
    const LiveReservation *made = NULL;
    bool existed = find_reservation(scheduler, name), is_dry_run = request.is_dry_run;
    /* The dispatcher's own dry run does not say where and when, so a new one is made and ended again. */
    request.is_dry_run &= existed;
    jslm_status status = dispatcher_reserve(scheduler->dispatcher, &request, now, &made, error);
    if (status != JSLM_OK)
        return status;
    work_soon(scheduler);
    made = find_reservation(scheduler, name);
    Change *change =
        made ? change_new(scheduler, message, write_answer(scheduler, made, existed), existed ? NULL : name)
             : NULL;
    if (change && !is_dry_run && store_reservation(scheduler, made, on_stored, change))
        return JSLM_OK;
    if (!existed)
        dispatcher_unreserve(scheduler->dispatcher, name, now);
    if (change && is_dry_run) {
        on_flushed(change, 0, "");
        return JSLM_OK;
    }
    change_free(change);
    return out_of_memory(error);
}

static void fail(const Scheduler *scheduler, BrokerMessage message, int errnum, const jslm_error *error)
{
    refuse(scheduler, message, error->status == JSLM_NO_MEMORY ? ENOMEM : errnum, "%s", error->message);
    release_message(scheduler, message);
}

void on_reserve(Scheduler *scheduler, BrokerMessage message)
{
    json_t *payload = json_loads(message.payload, 0, NULL);
    LiveReservationRequest request = {0};
    int64_t now = time_now(scheduler);
    jslm_error error;
    if (!json_is_object(payload))
        jslm_fail(&error, JSLM_INVALID, "sched.jsl-reserve takes a JSON object");
    if (!json_is_object(payload) || read_order(scheduler, payload, now, &request, &error) != JSLM_OK ||
        reserve(scheduler, message, request, now, &error) != JSLM_OK)
        fail(scheduler, message, EINVAL, &error);
    free((void *)request.reservation.users.items);
    free((void *)request.reservation.groups.items);
    json_decref(payload);
}

/* ---- Ending ---- */

static jslm_status unreserve(Scheduler *scheduler, BrokerMessage message, const char *name, jslm_error *error)
{
    Unplaced **unplaced = find_unplaced(scheduler, name);
    if (!*unplaced && !find_reservation(scheduler, name))
        return jslm_fail(error, JSLM_INVALID, "there is no reservation %s", name);
    Change *change = change_new(scheduler, message, "{}", NULL);
    char *key = *unplaced ? strdup((*unplaced)->key) : reservation_key(name);
    bool is_sent =
        change && key &&
        scheduler->broker.commit(scheduler->broker.self, &(BrokerEntry){key, NULL}, 1, on_stored, change);
    free(key);
    if (!is_sent) {
        change_free(change);
        return out_of_memory(error);
    }
    if (*unplaced)
        drop_unplaced(unplaced);
    else
        dispatcher_unreserve(scheduler->dispatcher, name, time_now(scheduler));
    work_soon(scheduler);
    return JSLM_OK;
}

void on_unreserve(Scheduler *scheduler, BrokerMessage message)
{
    json_t *payload = json_loads(message.payload, 0, NULL);
    const char *name = string_in(payload, "name");
    jslm_error error;
    if (!name)
        jslm_fail(&error, JSLM_INVALID, "sched.jsl-unreserve takes the `name` of a reservation");
    if (!name || unreserve(scheduler, message, name, &error) != JSLM_OK)
        fail(scheduler, message, name ? ENOENT : EPROTO, &error);
    json_decref(payload);
}
