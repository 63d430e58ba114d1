/* Each step returns where it stopped, or NULL to leave the item to the real parser. */
#include "runtime/formats/json_skim.h"

#include <string.h>

#define EACH_BYTE(byte) (UINT64_MAX / 0xff * (byte))

static inline const char *skip_blanks(const char *at, const char *end)
{
    for (; at < end; at++)
        if (*at > ' ' || (*at != ' ' && *at != '\n' && *at != '\t' && *at != '\r'))
            return at;
    return NULL;
}

static inline const char *add_token(SkimmedItem *item, JsonTokenKind kind, const char *text, const char *end)
{
    item->tokens[item->count++] =
        (JsonToken){.kind = kind, .text = text, .length = (size_t)(end - text), .is_plain = true};
    return end;
}

/* The top bit of the first byte that is a quote, a backslash, a control or not ASCII; later ones may be
 * wrong. */
static inline uint64_t find_unusual(const char *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    word = __builtin_bswap64(word);
#endif
    uint64_t quotes = (word ^ EACH_BYTE('"')) - EACH_BYTE(1),
             backslashes = (word ^ EACH_BYTE('\\')) - EACH_BYTE(1);
    return (quotes | backslashes | (word - EACH_BYTE(' ')) | word) & EACH_BYTE(0x80);
}

static inline const char *skim_string(const char *quote, const char *end, JsonTokenKind kind,
                                      SkimmedItem *item)
{
    for (const char *at = quote + 1; (size_t)(end - at) >= sizeof(uint64_t); at += sizeof(uint64_t)) {
        uint64_t unusual = find_unusual(at);
        if (!unusual)
            continue;
        at += __builtin_ctzll(unusual) / 8;
        return *at == '"' ? add_token(item, kind, quote + 1, at) + 1 : NULL;
    }
    return NULL;
}

/* A fraction or an exponent is refused by the caller, which wants a comma or a brace next. */
static const char *skim_integer(const char *start, const char *end, SkimmedItem *item)
{
    const char *digits = start + (*start == '-'), *at = digits;
    while (at < end && *at >= '0' && *at <= '9')
        at++;
    return at == digits || (*digits == '0' && at > digits + 1) ? NULL
                                                               : add_token(item, TOKEN_NUMBER, start, at);
}

static const char *skim_word(const char *at, const char *end, SkimmedItem *item)
{
    const char *word = *at == 't' ? "true" : *at == 'f' ? "false" : "null";
    size_t length = strlen(word);
    if ((size_t)(end - at) < length || memcmp(at, word, length) != 0)
        return NULL;
    add_token(item, *at == 'n' ? TOKEN_NULL : TOKEN_BOOLEAN, at, *at == 'n' ? at : at + length);
    return at + length;
}

static const char *skim_object(const char *at, const char *end, unsigned depth, SkimmedItem *item);

static inline const char *skim_member(const char *at, const char *end, unsigned depth, SkimmedItem *item)
{
    /* There must be room for a key, a value and the end of each open object. */
    if (*at != '"' || item->count + 2 + SKIM_MAX_DEPTH > SKIM_MAX_TOKENS)
        return NULL;
    at = skim_string(at, end, TOKEN_KEY, item);
    at = at ? skip_blanks(at, end) : NULL;
    at = at && *at == ':' ? skip_blanks(at + 1, end) : NULL;
    if (!at)
        return NULL;
    if (*at == '"')
        return skim_string(at, end, TOKEN_STRING, item);
    if (*at == '{')
        return depth < SKIM_MAX_DEPTH ? skim_object(at, end, depth + 1, item) : NULL;
    return *at > '9' ? skim_word(at, end, item) : skim_integer(at, end, item);
}

static const char *skim_object(const char *at, const char *end, unsigned depth, SkimmedItem *item)
{
    at = skip_blanks(add_token(item, TOKEN_OBJECT, at, at) + 1, end);
    for (bool more = at && *at != '}'; more && at;) {
        at = skim_member(at, end, depth, item);
        at = at ? skip_blanks(at, end) : NULL;
        more = at && *at == ',';
        at = more ? skip_blanks(at + 1, end) : at;
    }
    return at && *at == '}' ? add_token(item, TOKEN_END, at, at) + 1 : NULL;
}

const char *json_skim_item(const char *at, const char *end, SkimmedItem *item)
{
    item->count = 0;
    at = skip_blanks(at, end);
    at = at && *at == ',' ? skip_blanks(at + 1, end) : NULL;
    return at && *at == '{' ? skim_object(at, end, 1, item) : NULL;
}
