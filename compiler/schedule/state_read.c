/* Reads a state file. The checksum catches accidents, but anyone can compute one, so all else is checked too.
 */
#include "compiler/base/base64.h"
#include "compiler/base/json.h"
#include "compiler/schedule/state.h"

/* Far enough from the ends of int64_t that the difference of two times is one too. */
#define MOST_SECONDS (INT64_MAX / 2)

typedef struct {
    Schedule *schedule;
    Arena *arena;
    Bookings bookings;
    const json_t *entry; /* the booking being read */
    const char *fault;   /* the first one in it */
} Reader;

static void refuse(Reader *reader, const char *key)
{
    if (!reader->fault)
        reader->fault = arena_printf(reader->arena, "its `%s` is missing or wrong", key);
}

/* NULL if it is absent. */
static const char *read_string(Reader *reader, const char *key)
{
    const json_t *value = json_object_get(reader->entry, key);
    if (value && !json_is_string(value))
        refuse(reader, key);
    return json_is_string(value) ? arena_strdup(reader->arena, json_string_value(value)) : NULL;
}

static Strings read_strings(Reader *reader, const char *key)
{
    Strings strings = {0};
    const json_t *list = json_object_get(reader->entry, key);
    if (list && !json_is_array(list))
        refuse(reader, key);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *string = json_string_value(json_array_get(list, i));
        if (string)
            PUSH(reader->arena, strings, arena_strdup(reader->arena, string));
        else
            refuse(reader, key);
    }
    return strings;
}

static int64_t read_integer(Reader *reader, const char *key, int64_t least, int64_t most)
{
    const json_t *value = json_object_get(reader->entry, key);
    if (json_is_integer(value) && json_integer_value(value) >= least && json_integer_value(value) <= most)
        return json_integer_value(value);
    refuse(reader, key);
    return least;
}

static const void *read_bytes(Reader *reader, const char *key, size_t *size)
{
    const char *encoded = json_string_value(json_object_get(reader->entry, key));
    const void *bytes = encoded ? base64_decode(reader->arena, encoded, size) : NULL;
    if (!bytes)
        refuse(reader, key);
    return bytes;
}

static void free_allocation(void *allocation)
{
    jslm_allocation_free(allocation);
}

static void read_encoded(Reader *reader, Booking *booking)
{
    size_t plan_size = 0, size = 0;
    const void *plan = read_bytes(reader, "plan", &plan_size);
    const void *bytes = read_bytes(reader, "allocation", &size);
    if (reader->fault)
        return;
    jslm_error error;
    jslm_allocation *allocation = NULL;
    jslm_status status = jslm_plan_open(plan, plan_size, &booking->plan, &error);
    if (status == JSLM_OK)
        status = jslm_allocation_decode(reader->schedule->cluster, bytes, size, &allocation, &error);
    if (status == JSLM_NO_MEMORY)
        out_of_memory();
    if (status != JSLM_OK) {
        reader->fault = arena_strdup(reader->arena, error.message);
        return;
    }
    arena_defer(reader->arena, free_allocation, allocation);
    booking->allocation = allocation;
    booking->position = jslm_plan_position(&booking->plan, 0);
    if (booking->plan.size != plan_size)
        refuse(reader, "plan");
}

static void read_within(Reader *reader, Booking *booking)
{
    if (!json_object_get(reader->entry, "within"))
        return;
    int64_t index = read_integer(reader, "within", 0, (int64_t)reader->bookings.count - 1);
    if (reader->fault || !reader->bookings.items || booking->is_reservation ||
        !reader->bookings.items[index]->is_reservation)
        refuse(reader, "within");
    else
        booking->within = reader->bookings.items[index];
}

static void read_identity(Reader *reader, Booking *booking)
{
    booking->name = read_string(reader, "name");
    if (!booking->name)
        refuse(reader, "name");
    const char *kind = read_string(reader, "kind");
    booking->is_reservation = same_text(kind, "reservation");
    if (!booking->is_reservation && !same_text(kind, "job"))
        refuse(reader, "kind");
    const json_t *by_shape = json_object_get(reader->entry, "by_shape");
    if (by_shape && !json_is_boolean(by_shape))
        refuse(reader, "by_shape");
    booking->by_shape = json_is_true(by_shape);
}

static Booking *read_booking(Reader *reader)
{
    Booking *booking = NEW(reader->arena, Booking);
    booking->kept = true;
    read_identity(reader, booking);
    booking->user = read_string(reader, "user");
    booking->bank = read_string(reader, "bank");
    booking->users = read_strings(reader, "users");
    booking->groups = read_strings(reader, "groups");
    booking->start = read_integer(reader, "start", -MOST_SECONDS, MOST_SECONDS);
    booking->end = json_object_get(reader->entry, "end")
                       ? read_integer(reader, "end", booking->start + 1, MOST_SECONDS)
                       : FOREVER;
    booking->status = booking->start <= reader->schedule->now ? BOOKING_ALLOCATED : BOOKING_RESERVED;
    read_within(reader, booking);
    read_encoded(reader, booking);
    return booking;
}

static const char *read_bookings(Schedule *schedule, const json_t *list)
{
    if (!json_is_array(list))
        return "is damaged: it has no list of bookings";
    Reader reader = {.schedule = schedule, .arena = schedule->arena};
    for (size_t i = 0; i < json_array_size(list); i++) {
        reader.entry = json_array_get(list, i);
        PUSH(reader.arena, reader.bookings, read_booking(&reader));
        if (reader.fault)
            return arena_printf(reader.arena, "is damaged: in booking %zu, %s", i + 1, reader.fault);
    }
    EACH (booking, reader.bookings)
        PUSH(reader.arena, schedule->bookings, *booking);
    return NULL;
}

static void add_cluster(Text *text, const char *name, json_int_t hosts)
{
    text_add_quoted(text, name);
    text_printf(text, " with %lld host%s", (long long)hosts, hosts == 1 ? "" : "s");
}

static const char *check_cluster(const Schedule *schedule, json_t *cluster)
{
    const char *name = NULL, *digest = NULL;
    json_int_t hosts = 0;
    if (json_unpack(cluster, "{s:s s:I s:s}", "name", &name, "hosts", &hosts, "digest", &digest) != 0)
        return "is damaged: it does not name its cluster";
    ClusterIdentity ours = cluster_identity(schedule->arena, schedule->cluster);
    if (same_text(digest, ours.digest))
        return NULL;
    Text text = {0};
    text_add(&text, "belongs to another cluster: ");
    add_cluster(&text, name, hosts);
    if (same_text(name, ours.name) && hosts == ours.host_count) {
        text_add(&text, ", as here, but with other resources, links or host names");
    } else {
        text_add(&text, ", not ");
        add_cluster(&text, ours.name, ours.host_count);
    }
    return text_finish(&text, schedule->arena);
}

static bool is_sealed(const char *text, size_t length)
{
    if (length < STATE_SEAL_SIZE)
        return false;
    Text seal = {0};
    state_add_seal(&seal, text, length - STATE_SEAL_SIZE);
    bool sealed = memcmp(seal.data, text + length - STATE_SEAL_SIZE, STATE_SEAL_SIZE) == 0;
    text_free(&seal);
    return sealed;
}

/* The version comes before the checksum, which a later one may compute differently. */
static const char *read_document(Schedule *schedule, const json_t *document, bool sealed)
{
    if (!same_text(json_string_value(json_object_get(document, "format")), STATE_FORMAT))
        return "is not a state file: it lacks `\"format\": \"" STATE_FORMAT "\"`";
    json_int_t version = json_integer_value(json_object_get(document, "version"));
    if (version > STATE_VERSION)
        return arena_printf(schedule->arena,
                            "comes from a later jsl: it has format version %lld, and this one reads up to %d",
                            (long long)version, STATE_VERSION);
    if (version < 1)
        return "is damaged: it has no format version";
    if (!sealed)
        return "is damaged: its checksum does not match, so it was changed after jsl wrote it";
    const char *fault = check_cluster(schedule, json_object_get(document, "cluster"));
    return fault ? fault : read_bookings(schedule, json_object_get(document, "bookings"));
}

const char *state_read(Schedule *schedule, const char *text, size_t length)
{
    if (length == 0)
        return "is damaged: it is empty";
    json_error_t error;
    json_t *document = json_loadb(text, length, JSON_REJECT_DUPLICATES, &error);
    if (!document && text[0] == '{' && json_error_code(&error) == json_error_premature_end_of_input)
        return "is damaged: it is cut short";
    if (!document)
        return arena_printf(schedule->arena, "is damaged, or is no state file: line %d is not valid JSON",
                            error.line);
    const char *fault = read_document(schedule, document, is_sealed(text, length));
    json_decref(document);
    return fault;
}
