/* Reads an entry. The checksum catches accidents, but anyone can compute one, so all that is used is checked.
 */
#include "runtime/formats/base64.h"
#include "runtime/schedule/entry.h"
#include "runtime/schedule/state.h"

/* Far enough from the ends of int64_t that the difference of two times is one too. */
#define MOST_SECONDS (INT64_MAX / 2)

typedef enum {
    KEY_NAME,
    KEY_KIND,
    KEY_START,
    KEY_PLAN,
    KEY_ALLOCATION,
    REQUIRED_KEYS,
    KEY_END = REQUIRED_KEYS,
    KEY_USER,
    KEY_BANK,
    KEY_USERS,
    KEY_GROUPS,
    KEY_BY_SHAPE,
    KEY_WITHIN,
    KEY_CONTINUES,
    KEY_TITLE,
    KEY_WAITS_FOR,
    KEY_AWAITED,
    KEY_AWAITED_AS_BEFORE,
    KEY_OTHER,
} Key;

#define SPELT(name) name, sizeof(name) - 1

static const struct {
    const char *name;
    size_t length;
    JsonTokenKind kind;
} keys[] = {
    [KEY_NAME] = {SPELT("name"), TOKEN_STRING},
    [KEY_KIND] = {SPELT("kind"), TOKEN_STRING},
    [KEY_START] = {SPELT("start"), TOKEN_NUMBER},
    [KEY_PLAN] = {SPELT("plan"), TOKEN_STRING},
    [KEY_ALLOCATION] = {SPELT("allocation"), TOKEN_STRING},
    [KEY_END] = {SPELT("end"), TOKEN_NUMBER},
    [KEY_USER] = {SPELT("user"), TOKEN_STRING},
    [KEY_BANK] = {SPELT("bank"), TOKEN_STRING},
    [KEY_USERS] = {SPELT("users"), TOKEN_ARRAY},
    [KEY_GROUPS] = {SPELT("groups"), TOKEN_ARRAY},
    [KEY_BY_SHAPE] = {SPELT("by_shape"), TOKEN_BOOLEAN},
    [KEY_WITHIN] = {SPELT("within"), TOKEN_NUMBER},
    [KEY_CONTINUES] = {SPELT("continues"), TOKEN_BOOLEAN},
    [KEY_TITLE] = {SPELT("title"), TOKEN_STRING},
    [KEY_WAITS_FOR] = {SPELT("waits_for"), TOKEN_STRING},
    [KEY_AWAITED] = {SPELT("awaited"), TOKEN_ARRAY},
    [KEY_AWAITED_AS_BEFORE] = {SPELT("awaited_as_before"), TOKEN_BOOLEAN},
};

static void refuse(EntryReader *reader, Key key)
{
    if (!reader->outline.wrong)
        reader->outline.wrong = keys[key].name;
}

static void check_memory(EntryReader *reader, bool ok)
{
    if (!ok)
        reader->status = JSLM_NO_MEMORY;
}

static bool is_text(const JsonToken *token)
{
    return token->kind == TOKEN_STRING &&
           (token->is_plain || json_token_check_text(token, &(ClusterError){0}));
}

static bool is_natural(const JsonToken *token, int64_t *value)
{
    return json_token_integer(token, value) && *value >= 0 && *value <= MOST_SECONDS;
}

/* False if it is not base64, or if there is more after the plan. */
static bool take_encoded(EntryReader *reader, const JsonToken *token)
{
    Booking *details = reader->details;
    unsigned char *bytes = malloc(base64_most_bytes(token->length));
    check_memory(reader, bytes);
    size_t size = 0;
    bool is_right = !bytes || base64_read(token->text, token->length, bytes, &size);
    if (reader->key == KEY_PLAN) {
        if (bytes && is_right)
            reader->status = jslm_plan_open(bytes, size, &details->plan, &reader->error);
        details->plan.bytes = bytes;
        return is_right && (reader->status != JSLM_OK || details->plan.size == size);
    }
    jslm_allocation *allocation = NULL;
    if (bytes && is_right)
        reader->status = jslm_allocation_decode(reader->cluster, bytes, size, &allocation, &reader->error);
    details->allocation = allocation;
    free(bytes);
    return is_right;
}

/* Whether the value, which is of the right kind, is right. */
static bool take_value(EntryReader *reader, const JsonToken *token)
{
    EntryOutline *outline = &reader->outline;
    Booking *details = reader->details;
    switch (reader->key) {
    case KEY_NAME:
        reader->name.length = 0;
        check_memory(reader, buffer_append(&reader->name, token->text, token->length));
        return is_text(token);
    case KEY_KIND:
        outline->is_reservation = token_is(token, "reservation");
        return outline->is_reservation || token_is(token, "job");
    case KEY_START:
        return is_natural(token, &outline->start);
    case KEY_END:
        return is_natural(token, &outline->end);
    case KEY_WITHIN:
        return is_natural(token, &outline->within);
    case KEY_BY_SHAPE:
        outline->by_shape = token_is(token, "true");
        return true;
    case KEY_CONTINUES:
        outline->continues = token_is(token, "true");
        return true;
    case KEY_WAITS_FOR: /* a kind that a later release adds is none */
        for (WaitKind kind = 0; kind < WAIT_KIND_COUNT; kind++)
            outline->waits_for = token_is(token, wait_kind_name(kind)) ? kind : outline->waits_for;
        return true;
    case KEY_AWAITED_AS_BEFORE:
        outline->waits_as_before = token_is(token, "true");
        return true;
    case KEY_TITLE:
    case KEY_USER:
    case KEY_BANK:
        if (details) {
            const char **field = reader->key == KEY_USER   ? &details->user
                                 : reader->key == KEY_BANK ? &details->bank
                                                           : &details->title;
            *field = strndup(token->text, token->length);
            check_memory(reader, *field);
        }
        return is_text(token);
    case KEY_PLAN:
    case KEY_ALLOCATION:
        return !details || take_encoded(reader, token);
    default:
        return true;
    }
}

/* A token inside the list of users, of groups or of what it waits for. */
static bool take_member(EntryReader *reader, const JsonToken *token)
{
    Booking *details = reader->details;
    if (!is_text(token))
        return token->kind == TOKEN_END;
    if (reader->key == KEY_AWAITED) {
        reader->outline.awaited_count++;
        check_memory(reader, buffer_append(&reader->awaited, token->text, token->length) &&
                                 buffer_append(&reader->awaited, "", 1));
    } else if (details) {
        check_memory(reader, names_add(reader->key == KEY_USERS ? &details->users : &details->groups,
                                       token->text, token->length));
    }
    return true;
}

static void take_key(EntryReader *reader, const JsonToken *token)
{
    Key key = 0;
    while (key < KEY_OTHER && (keys[key].length != token->length || keys[key].name[0] != token->text[0] ||
                               memcmp(keys[key].name, token->text, token->length) != 0))
        key++;
    reader->key = key;
    if (key != KEY_OTHER && (reader->outline.keys & 1U << key))
        refuse(reader, key);
    reader->outline.keys |= 1U << key;
}

static void take_inner(EntryReader *reader, const JsonToken *token)
{
    if (reader->depth == 1 && token->kind == TOKEN_KEY) {
        take_key(reader, token);
        return;
    }
    if (reader->key == KEY_OTHER || (reader->depth == 1 && token->kind == TOKEN_END))
        return;
    if (reader->depth == 1 ? token->kind != keys[reader->key].kind || !take_value(reader, token)
                           : !take_member(reader, token))
        refuse(reader, reader->key);
}

void entry_reader_free(EntryReader *reader)
{
    jslm_buffer_free(&reader->name);
    jslm_buffer_free(&reader->awaited);
}

bool entry_take(EntryReader *reader, const JsonToken *token)
{
    if (reader->depth == 0) {
        reader->outline = (EntryOutline){.end = JSLM_FOREVER, .within = -1};
        reader->key = KEY_OTHER;
        reader->awaited.length = 0;
    } else if (!reader->outline.wrong && reader->status == JSLM_OK) {
        take_inner(reader, token);
    }
    reader->depth += (token->kind & (TOKEN_OBJECT | TOKEN_ARRAY)) != 0;
    reader->depth -= token->kind == TOKEN_END;
    return reader->depth == 0;
}

jslm_status entry_verdict(EntryReader *reader, uint32_t index, jslm_error *error)
{
    const EntryOutline *outline = &reader->outline;
    if (reader->status == JSLM_NO_MEMORY)
        return out_of_memory(error);
    if (reader->status != JSLM_OK)
        return jslm_fail(error, JSLM_INVALID, "is damaged: in booking %u, %s", index + 1,
                         reader->error.message);
    for (Key key = 0; key < REQUIRED_KEYS; key++)
        if (!(outline->keys & 1U << key))
            refuse(reader, key);
    if (outline->end <= outline->start)
        refuse(reader, KEY_END);
    if (!outline->wrong)
        return JSLM_OK;
    return jslm_fail(error, JSLM_INVALID, "is damaged: in booking %u, its `%s` is missing or wrong",
                     index + 1, outline->wrong);
}

bool read_json_text(Input *input, JsonVisitor *visit, void *context, ClusterError *error)
{
    JsonLimits limits = {.depth = JSLM_MAX_DEPTH, .length = input->rest_size};
    bool ok = input_open(input, error) && json_stream_read_all(input, limits, visit, context, error);
    input_close(input);
    return ok;
}

static bool visit_entry(void *reader, const JsonToken *token)
{
    entry_take(reader, token);
    return true;
}

jslm_status entry_read(const jslm_cluster *cluster, const char *text, size_t length, uint32_t index,
                       Booking *details, jslm_error *error)
{
    EntryReader reader = {.cluster = cluster, .details = details};
    ClusterError syntax;
    if (!read_json_text(&(Input){.rest = text, .rest_size = length}, visit_entry, &reader, &syntax))
        reader.status =
            jslm_fail(&reader.error, syntax.status == CLUSTER_NO_MEMORY ? JSLM_NO_MEMORY : JSLM_INVALID, "%s",
                      syntax.message);
    entry_reader_free(&reader);
    return entry_verdict(&reader, index, error);
}

jslm_status state_recall(const Schedule *schedule, Booking *booking, jslm_error *error)
{
    if (booking->plan.bytes)
        return JSLM_OK;
    const StoredBooking *stored = &booking->stored;
    Booking details = {0};
    jslm_status status =
        entry_read(schedule->cluster, stored->text, stored->length, stored->index, &details, error);
    if (status != JSLM_OK) {
        booking_free_details(&details);
        return status;
    }
    booking->allocation = details.allocation;
    booking->plan = details.plan;
    booking->user = details.user;
    booking->title = details.title;
    booking->position = jslm_plan_position(&details.plan, 0);
    booking_swap_terms(booking, &details);
    return JSLM_OK;
}
