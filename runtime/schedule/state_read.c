/* Reads a state in one pass over its tokens. Only then, if all is well, are the current bookings decoded. */
#include <inttypes.h>
#include <stdio.h>

#include "runtime/formats/error.h"
#include "runtime/schedule/entry.h"
#include "runtime/schedule/state.h"
#include "runtime/util/table.h"

/* The keys of the document, and then those of its cluster. */
typedef enum {
    PART_FORMAT,
    PART_VERSION,
    PART_CLUSTER,
    PART_BOOKINGS,
    PART_NAME,
    PART_HOSTS,
    PART_DIGEST,
    PART_OTHER,
} Part;

typedef struct {
    Schedule *schedule;
    StateCluster *cluster;
    ClusterError syntax;
    unsigned depth;
    Part outer, inner;
    bool is_over;
    bool has_come[PART_OTHER], is_right[PART_OTHER];
    int64_t version;
    bool is_our_cluster;

    const char *summed; /* where `sum` has come to */
    uint64_t sum;
    EntryReader entry;
    StoredBooking stored; /* of that entry */
    jslm_status status;   /* of the bookings; a fault of the whole text is told first */
    jslm_error error;
} Reader;

static uint64_t sum_until(Reader *reader, const char *end)
{
    reader->sum = hash_fnv1a_from(reader->sum, reader->summed, (size_t)(end - reader->summed));
    reader->summed = end;
    return reader->sum;
}

/* ---- The bookings ---- */

/* Finds the bookings that the entry refers to. Returns the key that is wrong, or NULL. */
static const char *link_entry(const Reader *reader, Booking **within)
{
    const EntryOutline *outline = &reader->entry.outline;
    Booking *const *earlier = reader->schedule->bookings.items;
    uint32_t count = reader->schedule->bookings.count;
    *within = outline->within >= 0 && outline->within < count ? earlier[outline->within] : NULL;
    if (outline->within >= 0 && (outline->is_reservation || !*within || !(*within)->is_reservation))
        return "within";
    const Booking *before = count ? earlier[count - 1] : NULL;
    if (outline->continues &&
        (!before || before->is_reservation || outline->is_reservation || before->end != outline->start ||
         before->within != *within || strcmp(before->name, reader->entry.name.data) != 0))
        return "continues";
    return NULL;
}

/* False when out of memory. */
static bool link_waits(Reader *reader, Waits *waits)
{
    Schedule *schedule = reader->schedule;
    const EntryOutline *outline = &reader->entry.outline;
    const Booking *before =
        schedule->bookings.count ? schedule->bookings.items[schedule->bookings.count - 1] : NULL;
    *waits = (Waits){.kind = outline->waits_for};
    reader->stored.waits_as_before = outline->waits_as_before;
    /* A release that does not know these keys may have dropped the entry that had the names. */
    if (outline->waits_as_before && before && before->start == outline->start &&
        before->waits.kind == waits->kind)
        waits->jobs = before->waits.jobs;
    if (outline->awaited_count)
        waits->jobs = awaited_by_name(schedule, &reader->entry.awaited, outline->awaited_count);
    return waits->jobs || !outline->awaited_count;
}

static jslm_status add_booking(Reader *reader)
{
    Schedule *schedule = reader->schedule;
    EntryOutline *outline = &reader->entry.outline;
    uint32_t index = reader->stored.index = schedule->bookings.count;
    jslm_status status = entry_verdict(&reader->entry, index, &reader->error);
    Booking *within;
    if (status != JSLM_OK)
        return status;
    if ((outline->wrong = link_entry(reader, &within)))
        return entry_verdict(&reader->entry, index, &reader->error);
    Waits waits;
    Booking *booking = link_waits(reader, &waits) && schedule_reserve(schedule)
                           ? booking_named(reader->entry.name.data, reader->entry.name.length)
                           : NULL;
    if (!booking)
        return out_of_memory(&reader->error);
    booking->within = within;
    booking->waits = waits;
    booking->is_reservation = outline->is_reservation;
    booking->by_shape = outline->by_shape;
    booking->continues = outline->continues;
    booking->kept = true;
    booking->stored = reader->stored;
    booking_set_times(booking, outline->start, outline->end, schedule->now);
    schedule_insert(schedule, index, booking);
    return JSLM_OK;
}

static void take_entry_token(Reader *reader, const JsonToken *token)
{
    StoredBooking *stored = &reader->stored;
    const char *end;
    if (reader->entry.depth == 0) {
        stored->text = json_token_spelling(token, &end);
        stored->sum_before = sum_until(reader, stored->text);
    }
    if (!entry_take(&reader->entry, token) || reader->status != JSLM_OK)
        return;
    json_token_spelling(token, &end);
    stored->length = (size_t)(end - stored->text);
    stored->sum_after = sum_until(reader, end);
    reader->status = add_booking(reader);
}

/* ---- The rest ---- */

static bool take_key(Reader *reader, const JsonToken *token, Part first, Part end, Part *part)
{
    static const char *const names[] = {"format", "version", "cluster", "bookings",
                                        "name",   "hosts",   "digest"};
    for (*part = first; *part < end; ++*part) {
        if (!token_is(token, names[*part]))
            continue;
        if (reader->has_come[*part])
            return cluster_fail(&reader->syntax, CLUSTER_INVALID, json_token_position(token), "a second key");
        reader->has_come[*part] = true;
        return true;
    }
    *part = PART_OTHER;
    return true;
}

static bool is_right(Reader *reader, Part part, const JsonToken *token)
{
    char digest[17];
    switch (part) {
    case PART_FORMAT:
        return token->kind == TOKEN_STRING && token_is(token, STATE_FORMAT);
    case PART_VERSION:
        return json_token_integer(token, &reader->version) && reader->version >= 1;
    case PART_CLUSTER:
        return token->kind == TOKEN_OBJECT;
    case PART_BOOKINGS:
        return token->kind == TOKEN_ARRAY;
    case PART_NAME:
        return token->kind == TOKEN_STRING && json_token_check_text(token, &reader->syntax) &&
               cluster_append(&reader->syntax, &reader->cluster->name, token->text, token->length);
    case PART_HOSTS:
        return json_token_integer(token, &reader->cluster->hosts);
    default:
        (void)snprintf(digest, sizeof digest, "%016" PRIx64, jslm_cluster_digest(reader->schedule->cluster));
        reader->is_our_cluster = token_is(token, digest);
        return token->kind == TOKEN_STRING;
    }
}

static bool is_inside(const Reader *reader, Part part)
{
    return reader->depth == 2 && reader->outer == part && reader->is_right[part];
}

static bool visit(void *context, const JsonToken *token)
{
    Reader *reader = context;
    if (reader->entry.depth > 0 || (is_inside(reader, PART_BOOKINGS) && token->kind != TOKEN_END)) {
        take_entry_token(reader, token);
        return true;
    }
    if (reader->is_over)
        return cluster_fail(&reader->syntax, CLUSTER_INVALID, json_token_position(token), "a second value");
    bool is_outer = reader->depth == 1, counts = is_outer || is_inside(reader, PART_CLUSTER);
    Part *part = is_outer ? &reader->outer : &reader->inner;
    if (counts && token->kind == TOKEN_KEY)
        return take_key(reader, token, is_outer ? PART_FORMAT : PART_NAME, is_outer ? PART_NAME : PART_OTHER,
                        part);
    if (counts && token->kind != TOKEN_END && *part != PART_OTHER)
        reader->is_right[*part] = is_right(reader, *part, token);
    reader->depth += (token->kind & (TOKEN_OBJECT | TOKEN_ARRAY)) != 0;
    reader->depth -= token->kind == TOKEN_END;
    reader->is_over = reader->depth == 0;
    return cluster_ok(&reader->syntax);
}

static jslm_status damaged(jslm_error *error, const char *how)
{
    return jslm_fail(error, JSLM_INVALID, "is damaged: %s", how);
}

static jslm_status read_tokens(Reader *reader, const char *text, size_t length, jslm_error *error)
{
    Input input = {.rest = text, .rest_size = length};
    if (length == 0)
        return damaged(error, "it is empty");
    if (read_json_text(&input, visit, reader, &reader->syntax))
        return JSLM_OK;
    if (reader->syntax.status == CLUSTER_NO_MEMORY)
        return out_of_memory(error);
    if (text[0] == '{' && input.chunk + input.counted == text + length)
        return damaged(error, "it is cut short");
    return jslm_fail(error, JSLM_INVALID, "is damaged, or is no state file: line %u is not valid JSON",
                     reader->syntax.position.line);
}

static bool is_sealed(Reader *reader, const char *end)
{
    if (end - reader->summed < STATE_SEAL_SIZE)
        return false;
    StateSeal seal = state_seal(sum_until(reader, end - STATE_SEAL_SIZE));
    return memcmp(seal.text, end - STATE_SEAL_SIZE, STATE_SEAL_SIZE) == 0;
}

/* The version comes before the checksum, which a later one may compute differently. */
static jslm_status judge(Reader *reader, const char *end, jslm_error *error)
{
    const bool *right = reader->is_right;
    if (!right[PART_FORMAT])
        return jslm_fail(error, JSLM_INVALID,
                         "is not a state file: it lacks `\"format\": \"" STATE_FORMAT "\"`");
    if (!right[PART_VERSION])
        return damaged(error, "it has no format version");
    if (reader->version > STATE_VERSION)
        return jslm_fail(error, JSLM_UNSUPPORTED,
                         "comes from a later jsl: it has format version %" PRId64
                         ", and this one reads up to %d",
                         reader->version, STATE_VERSION);
    if (!is_sealed(reader, end))
        return damaged(error, "its checksum does not match, so it was changed after jsl wrote it");
    if (!right[PART_NAME] || !right[PART_HOSTS] || !right[PART_DIGEST])
        return damaged(error, "it does not name its cluster");
    reader->cluster->is_foreign = !reader->is_our_cluster;
    if (reader->cluster->is_foreign)
        return jslm_fail(error, JSLM_INVALID, "belongs to another cluster");
    if (!right[PART_BOOKINGS])
        return damaged(error, "it has no list of bookings");
    return reader->status == JSLM_OK ? JSLM_OK
                                     : jslm_fail(error, reader->status, "%s", reader->error.message);
}

jslm_status state_read(Schedule *schedule, const char *text, size_t length, StateCluster *cluster,
                       jslm_error *error)
{
    Reader reader = {.schedule = schedule,
                     .cluster = cluster,
                     .outer = PART_OTHER,
                     .inner = PART_OTHER,
                     .summed = text,
                     .sum = FNV1A_START};
    cluster->name.length = 0;
    jslm_status status = read_tokens(&reader, text, length, error);
    entry_reader_free(&reader.entry);
    if (status == JSLM_OK)
        status = judge(&reader, text + length, error);
    EACH_BOOKING (booking, schedule)
        if (status == JSLM_OK && (*booking)->end > schedule->now)
            status = state_recall(schedule, *booking, error);
    if (status != JSLM_OK)
        schedule_free(schedule);
    return status;
}
