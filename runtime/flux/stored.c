/* A reservation as a key of the KVS. docs/systems/flux-scheduler.md describes the record. */
#include "runtime/flux/parts.h"
#include "runtime/util/table.h"

enum { RECORD_VERSION = 1 };

/* ---- Keys: a name with %XX for each byte that the KVS or a shell might mind ---- */

char *reservation_key(const char *name)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";
    char *key = malloc(sizeof RESERVATIONS_FOLDER "." + 3 * strlen(name));
    char *end = key ? stpcpy(key, RESERVATIONS_FOLDER ".") : NULL;
    for (; end && *name; name++)
        end += snprintf(end, sizeof "%XX", strchr(plain, *name) ? "%c" : "%%%02X", (unsigned char)*name);
    return key;
}

char *reservation_name_of(const char *last_part_of_key)
{
    char *name = strdup(last_part_of_key), *end = name;
    if (!name)
        return NULL;
    for (const char *at = last_part_of_key; *at; at++) {
        bool is_escape = *at == '%' && strspn(at + 1, "0123456789ABCDEF") >= 2;
        long byte = is_escape ? strtol((char[]){at[1], at[2], '\0'}, NULL, 16) : 0;
        *end++ = (char)(byte ? byte : *at);
        at += byte ? 2 : 0;
    }
    *end = '\0';
    return name;
}

/* ---- Writing ---- */

void out_reservation(Writer *out, const LiveReservation *reservation)
{
    out_text(out, "name", reservation->name);
    out_time(out, "start", reservation->start);
    out_time(out, "end", reservation->end);
    out_names(out, "users", reservation->users);
    out_names(out, "groups", reservation->groups);
    out_text(out, "bank", reservation->bank);
    out_allocation(out, "allocation", reservation->allocation);
}

void out_hosts(Writer *out, const Scheduler *scheduler, const jslm_allocation *allocation)
{
    jslm_buffer text = {0};
    jslm_idset ranks = {0};
    json_t *r = jslm_write_rv1(allocation, scheduler->workspace, NULL, &text) == JSLM_OK
                    ? json_loads(text.data, 0, NULL)
                    : NULL;
    const json_t *hosts = json_array_get(json_object_get(json_object_get(r, "execution"), "nodelist"), 0);
    writer_check(out, read_ranks(r, false, &ranks));
    out_text(out, "hosts", hosts ? json_string_value(hosts) : "");
    json_out_idset_member(out, "ranks", &ranks);
    json_decref(r);
    jslm_idset_free(&ranks);
    jslm_buffer_free(&text);
}

typedef struct {
    char text[17];
} Checksum;

/* Of all the other members, so that a lost `users` cannot open a reservation to everyone. "" without memory.
 */
static Checksum checksum_of(const json_t *record)
{
    Checksum checksum = {""};
    json_t *rest = json_deep_copy(record);
    json_object_del(rest, "checksum");
    char *text = json_dumps(rest, JSON_COMPACT | JSON_SORT_KEYS | JSON_REAL_PRECISION(15));
    if (text)
        (void)snprintf(checksum.text, sizeof checksum.text, "%016jx",
                       (uintmax_t)hash_fnv1a(text, strlen(text)));
    free(text);
    json_decref(rest);
    return checksum;
}

static const char *write_record(Scheduler *scheduler, const LiveReservation *reservation)
{
    Writer out = open_object(scheduler);
    json_out_number_member(&out, "version", RECORD_VERSION);
    out_reservation(&out, reservation);
    out_hosts(&out, scheduler, reservation->allocation);
    out_text(&out, "digest", scheduler->digest);
    out_json(&out, "by_shape", reservation->by_shape ? "true" : "false");
    out_bytes(&out, "plan", reservation->plan.bytes, reservation->plan.size);
    if (!close_object(&out))
        return NULL;
    json_t *record = json_loads(scheduler->text.data, 0, NULL);
    Checksum checksum = checksum_of(record);
    json_decref(record);
    scheduler->text.length -= strlen("}");
    out_text(&out, "checksum", checksum.text);
    return *checksum.text ? close_object(&out) : NULL;
}

bool store_reservation(Scheduler *scheduler, const LiveReservation *reservation, BrokerReply *reply,
                       void *context)
{
    char *key = reservation_key(reservation->name);
    BrokerEntry entry = {key, write_record(scheduler, reservation)};
    bool is_sent =
        key && entry.value && scheduler->broker.commit(scheduler->broker.self, &entry, 1, reply, context);
    free(key);
    return is_sent;
}

void reservation_moved(void *scheduler, const LiveReservation *reservation)
{
    if (reservation->trouble)
        log_line(scheduler, LOG_WARNING, "the reservation %s: %s", reservation->name, reservation->trouble);
    if (!store_reservation(scheduler, reservation, log_failure, scheduler))
        log_line(scheduler, LOG_ERR, "cannot store where the reservation %s now lies", reservation->name);
}

/* If its key stays, the next start removes it. */
void reservation_closed(void *context, const LiveReservation *reservation)
{
    Scheduler *scheduler = context;
    char *key = reservation_key(reservation->name);
    if (key)
        scheduler->broker.commit(scheduler->broker.self, &(BrokerEntry){key, NULL}, 1, log_failure,
                                 scheduler);
    free(key);
}

/* ---- Reading ---- */

static jslm_status damaged(jslm_error *error, const char *how)
{
    return jslm_fail(error, JSLM_INVALID, "its record is damaged: %s", how);
}

static jslm_status check_record(const json_t *record, jslm_error *error)
{
    json_int_t version = json_integer_value(json_object_get(record, "version"));
    if (!json_is_object(record))
        return damaged(error, "it is no JSON object");
    if (version > RECORD_VERSION)
        return jslm_fail(error, JSLM_UNSUPPORTED,
                         "its record has format version %jd, and this jsl reads only %d", (intmax_t)version,
                         RECORD_VERSION);
    if (version != RECORD_VERSION)
        return damaged(error, "it has no format version");
    const char *stored = string_in(record, "checksum");
    Checksum checksum = checksum_of(record);
    if (!*checksum.text)
        return out_of_memory(error);
    return stored && strcmp(stored, checksum.text) == 0 ? JSLM_OK : damaged(error, "its checksum is wrong");
}

jslm_status stored_read(const Scheduler *scheduler, const json_t *record, StoredReservation *stored,
                        jslm_error *error)
{
    const json_t *end = json_object_get(record, "end");
    const char *digest = string_in(record, "digest");
    *stored = (StoredReservation){
        .reservation = {.name = string_in(record, "name"),
                        .start = milliseconds_of(json_number_value(json_object_get(record, "start"))),
                        .end = end ? milliseconds_of(json_number_value(end)) : JSLM_FOREVER,
                        .bank = string_in(record, "bank"),
                        .by_shape = json_is_true(json_object_get(record, "by_shape"))},
        .hosts = string_in(record, "hosts"),
        .ranks = string_in(record, "ranks")};
    LiveReservation *reservation = &stored->reservation;
    jslm_status status = check_record(record, error);
    if (status != JSLM_OK)
        return status;
    if (!reservation->name || !digest || !stored->hosts || !stored->ranks ||
        reservation->end <= reservation->start ||
        !read_names(json_object_get(record, "users"), &reservation->users) ||
        !read_names(json_object_get(record, "groups"), &reservation->groups) ||
        !read_bytes(string_in(record, "plan"), &stored->plan_bytes))
        return damaged(error, "a member is missing or wrong");
    jslm_allocation *allocation = NULL;
    if (strcmp(digest, scheduler->digest) == 0 &&
        read_allocation(string_in(record, "allocation"), scheduler->cluster, &allocation) == JSLM_OK)
        reservation->allocation = allocation;
    return jslm_plan_open(stored->plan_bytes.data, stored->plan_bytes.length, &reservation->plan, error);
}

void stored_free(StoredReservation *stored)
{
    jslm_allocation_free((jslm_allocation *)stored->reservation.allocation);
    free((void *)stored->reservation.users.items);
    free((void *)stored->reservation.groups.items);
    jslm_buffer_free(&stored->plan_bytes);
}
