/* Lays tokens out as a flat list of values, and reads those with errors that have a place. */
#include <stdarg.h>

#include "runtime/formats/jobspec/reader.h"
#include "runtime/formats/json/decimal.h"
#include "runtime/util/support.h"

enum { SAFE_DIGITS = 18, LONGEST_QUOTE = 64 };

/* ---- Errors ------------------------------------------------------------------------------------------- */

static int quoted_length(const Value *value)
{
    return (int)smaller(value->key_length, LONGEST_QUOTE);
}

static const Value *parent_of(const Value *value)
{
    const Value *parent = value - 1;
    while (parent + parent->size <= value)
        parent--;
    return parent;
}

bool value_fail(Reader *reader, const Value *value, const char *complaint, ...)
{
    if (!is_sound(reader))
        return false;
    char rest[sizeof reader->error.message];
    va_list arguments;
    va_start(arguments, complaint);
    vsnprintf(rest, sizeof rest, complaint, arguments);
    va_end(arguments);
    const Value *named = value;
    while (!named->key && named > reader->values)
        named = parent_of(named);
    if (!named->key)
        return cluster_fail(&reader->error, CLUSTER_INVALID, value->position, "a jobspec %s", rest);
    return cluster_fail(&reader->error, CLUSTER_INVALID, value->position, "%s`%.*s` %s",
                        named == value ? "" : "an item of ", quoted_length(named), named->key, rest);
}

static const char *kind_phrase(JsonTokenKind kind)
{
    return json_token_description(&(JsonToken){.kind = kind});
}

bool value_fail_kind(Reader *reader, const Value *value, JsonTokenKind kind)
{
    return value_fail(reader, value, "must be %s, not %s", kind_phrase(kind), kind_phrase(value->kind));
}

static bool fail_key(Reader *reader, const Value *member, const char *complaint)
{
    return cluster_fail(&reader->error, CLUSTER_INVALID, member->key_position, "`%.*s` %s",
                        quoted_length(member), member->key, complaint);
}

/* ---- Numbers ------------------------------------------------------------------------------------------ */

bool value_integer(const Value *value, int64_t *number)
{
    if (!value_is(value, TOKEN_NUMBER))
        return false;
    int64_t sign = *value->text == '-' ? -1 : 1, sum = 0;
    for (const char *at = value->text + (sign < 0); at < value->text + value->length; at++)
        if (!is_digit(*at) || __builtin_mul_overflow(sum, 10, &sum) ||
            __builtin_add_overflow(sum, sign * (*at - '0'), &sum))
            return false;
    *number = sum;
    return true;
}

double value_number(Reader *reader, const Value *value)
{
    int64_t whole;
    if (value_integer(value, &whole))
        return (double)whole;
    const char *text =
        value_expect(reader, value, TOKEN_NUMBER) ? reader_copy(reader, value->text, value->length) : NULL;
    return text ? decimal_read(text) : 0;
}

/* Flux holds a whole number in 64 bits, and any other in a double. */
__attribute__((noinline)) static bool check_number(Reader *reader, const Value *value)
{
    bool has_exponent = memchr(value->text, 'e', value->length) || memchr(value->text, 'E', value->length);
    bool fits = !has_exponent && value->length <= SAFE_DIGITS;
    if (!fits && (has_exponent || memchr(value->text, '.', value->length)))
        fits = isfinite(value_number(reader, value));
    else if (!fits)
        fits = value_integer(value, &(int64_t){0});
    return fits ? is_sound(reader)
                : cluster_fail(&reader->error, CLUSTER_INVALID, value->position, "this number is too large");
}

uint64_t value_positive(Reader *reader, const Value *value)
{
    int64_t number = 0;
    if (value_integer(value, &number) && number > 0)
        return (uint64_t)number;
    if (value)
        value_fail(reader, value, "must be a whole number, and at least 1");
    return 0;
}

/* ---- Laying out --------------------------------------------------------------------------------------- */

/* Whether no two keys have both their lengths and their first letters alike, which settles most objects. */
static bool keys_plainly_differ(const Value *object)
{
    uint64_t seen = 0;
    EACH_VALUE (member, object) {
        unsigned first = member->key_length ? (unsigned char)*member->key : 0;
        uint64_t bit = (uint64_t)1 << ((first + 6 * member->key_length) % 64);
        if (seen & bit)
            return false;
        seen |= bit;
    }
    return true;
}

__attribute__((noinline)) static bool check_keys_differ(Reader *reader, const Value *object)
{
    Name *keys = NULL;
    EACH_VALUE (member, object) {
        const Name *name = reader_find(reader, &keys, member->key, member->key_length, true);
        if (!name || name->text != member->key)
            return fail_key(reader, member, "is given twice in one object");
    }
    return true;
}

static bool close_value(Reader *reader)
{
    Value *value = &reader->values[reader->open];
    uint32_t parent = value->size;
    value->size = reader->value_count - reader->open;
    reader->open = parent;
    return value->kind != TOKEN_OBJECT || value->length < 2 || keys_plainly_differ(value) ||
           check_keys_differ(reader, value);
}

/* The stream may hold a text with escapes only until the next token. */
__attribute__((noinline)) static bool add_copy(Reader *reader, const JsonToken *token)
{
    JsonToken copy = *token;
    copy.is_plain = true;
    return json_token_check_text(token, &reader->error) &&
           (copy.text = reader_copy(reader, token->text, token->length)) && values_add(reader, &copy);
}

__attribute__((noinline)) static bool add_after_growing(Reader *reader, const JsonToken *token)
{
    return reader_grow(reader, token->position) && values_add(reader, token);
}

static bool is_short_integer(const Value *value)
{
    uint32_t digits = 0;
    while (digits < value->length && is_digit(value->text[digits]))
        digits++;
    return digits == value->length && digits <= SAFE_DIGITS;
}

bool values_add(Reader *reader, const JsonToken *token)
{
    if (!token->is_plain)
        return add_copy(reader, token);
    if (token->kind == TOKEN_KEY) {
        reader->next.key = token->text;
        reader->next.key_length = (uint32_t)token->length;
        reader->next.key_position = token->position;
        return true;
    }
    if (token->kind == TOKEN_END)
        return close_value(reader);
    if (reader->value_count == reader->value_capacity)
        return add_after_growing(reader, token);
    Value *value = &reader->values[reader->value_count];
    *value = (Value){reader->next.key,
                     token->text,
                     reader->next.key_length,
                     (uint32_t)token->length,
                     1,
                     token->kind,
                     reader->next.key_position,
                     token->position};
    reader->next.key = NULL;
    if (reader->open != JSLM_NONE)
        reader->values[reader->open].length++;
    if (token->kind & (TOKEN_OBJECT | TOKEN_ARRAY)) {
        value->size = reader->open;
        reader->open = reader->value_count;
    }
    reader->value_count++;
    return token->kind != TOKEN_NUMBER || is_short_integer(value) || check_number(reader, value);
}

/* ---- Reading ------------------------------------------------------------------------------------------ */

static bool is_word(const Value *member, const char *word)
{
    return strncmp(word, member->key, member->key_length) == 0 && !word[member->key_length];
}

bool value_members(Reader *reader, const Value *object, const char *const *keys, const Value **members)
{
    if (!value_expect(reader, object, TOKEN_OBJECT))
        return false;
    EACH_VALUE (member, object) {
        size_t i = 0;
        int first = member->key_length ? *member->key : 0;
        while (keys[i] && (*keys[i] != first || !is_word(member, keys[i])))
            i++;
        if (!keys[i])
            return fail_key(reader, member, "is not a known key here");
        members[i] = member;
    }
    return is_sound(reader);
}

const char *value_string(Reader *reader, const Value *value)
{
    return value_expect(reader, value, TOKEN_STRING) ? reader_copy(reader, value->text, value->length) : NULL;
}

static bool nests_within(const Value *value, unsigned levels)
{
    if (value->size - 1 <= levels)
        return true;
    EACH_VALUE (member, value)
        if (levels == 0 || !nests_within(member, levels - 1))
            return false;
    return true;
}

void value_check_nesting(Reader *reader, const Value *value)
{
    if (!nests_within(value, JSLM_MAX_DEPTH))
        cluster_fail(&reader->error, CLUSTER_TOO_LARGE, value->key_position,
                     "this nests deeper than the limit of %d", JSLM_MAX_DEPTH);
}
