/* What a scalar means. Flux reads jobspecs with PyYAML, so these are the rules of YAML 1.1 as it has them. */
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "compiler/import/jobspec/yaml.h"

#define DIGITS "0123456789"
#define CORE_TAG "tag:yaml.org,2002:"

static const char *const nulls[] = {"", "~", "null", "Null", "NULL", NULL};
static const char *const trues[] = {"true", "True", "TRUE", "yes", "Yes", "YES", "on", "On", "ON", NULL};
static const char *const falses[] = {"false", "False", "FALSE", "no", "No", "NO", "off", "Off", "OFF", NULL};
static const char *const infinities[] = {".inf", ".Inf", ".INF", NULL};
static const char *const nans[] = {".nan", ".NaN", ".NAN", NULL};

static const char *unsigned_part(const char *text)
{
    return text + (*text == '-' || *text == '+');
}

static bool is_made_of(const char *text, const char *characters)
{
    return *text && !text[strspn(text, characters)];
}

/* Past decimal digits, and any further places in base 60, as in 1:30:00. */
static const char *skip_whole_part(const char *at)
{
    at += strspn(at, DIGITS "_");
    while (at[0] == ':' && isdigit((unsigned char)at[1]))
        at += at[1] < '6' && isdigit((unsigned char)at[2]) ? 3 : 2;
    return at;
}

static bool is_integer(const char *text)
{
    text = unsigned_part(text);
    if (starts_with(text, "0b"))
        return is_made_of(text + 2, "01_");
    if (starts_with(text, "0x"))
        return is_made_of(text + 2, DIGITS "abcdefABCDEF_");
    if (*text == '0')
        return is_made_of(text, "01234567_");
    return isdigit((unsigned char)*text) && !*skip_whole_part(text);
}

/* It needs a point, and an exponent needs a sign: 1e3 is a string. */
static bool is_decimal(const char *text)
{
    if (!isdigit((unsigned char)*unsigned_part(text)) && !(text[0] == '.' && isdigit((unsigned char)text[1])))
        return is_listed(infinities, unsigned_part(text)) || is_listed(nans, text);
    const char *at = skip_whole_part(unsigned_part(text));
    if (*at != '.')
        return false;
    at += 1 + strspn(at + 1, DIGITS "_");
    return !*at || ((*at == 'e' || *at == 'E') && (at[1] == '+' || at[1] == '-') &&
                    is_made_of(at + 2, DIGITS) && !strchr(text, ':'));
}

/* These two take a number without its underscores, and return NULL if JSON cannot hold it. */
static json_t *integer_of(const char *text)
{
    const char *digits = unsigned_part(text);
    int base = *digits != '0' ? 10 : digits[1] == 'b' ? 2 : digits[1] == 'x' ? 16 : 8;
    int sign = *text == '-' ? -1 : 1;
    const char *at = digits + (base == 2 || base == 16 ? 2 : 0);
    json_int_t number = 0;
    for (char *end;; at = end + 1) {
        json_int_t place;
        errno = 0;
        if (__builtin_mul_overflow(strtoull(at, &end, base), sign, &place) || errno ||
            __builtin_mul_overflow(number, 60, &number) || __builtin_add_overflow(number, place, &number))
            return NULL;
        if (*end != ':')
            return json_integer(number);
    }
}

static json_t *decimal_of(const char *text)
{
    char *end;
    double number = strtod(unsigned_part(text), &end);
    while (*end == ':')
        number = number * 60 + strtod(end + 1, &end);
    return *end || !isfinite(number) ? NULL : json_real(*text == '-' ? -number : number);
}

static json_t *read_number(const Events *events, const char *text, json_t *(*convert)(const char *))
{
    Text plain = {0};
    for (; *text; text++)
        if (*text != '_')
            text_add_char(&plain, *text);
    json_t *number = convert(text_string(&plain));
    text_free(&plain);
    if (!number)
        add_advice(report(events->diagnostics, E_YAML, events->span, "a jobspec cannot hold this number"),
                   "if it is text, put it in quotes");
    return number;
}

/* What `!!float` takes besides: 3, 1e3. */
static bool is_any_number(const char *text)
{
    return is_decimal(text) ||
           (isdigit((unsigned char)*unsigned_part(text)) && is_made_of(text, DIGITS "_+-.eE"));
}

/* A plain scalar with no tag is of the first kind that it fits, and else a string. */
static json_t *resolve(const Events *events, const char *tag, const char *text)
{
    const char *kind = tag && starts_with(tag, CORE_TAG) ? tag + strlen(CORE_TAG) : NULL;
    if ((!tag || same_text(kind, "null")) && is_listed(nulls, text))
        return json_null();
    if ((!tag || same_text(kind, "bool")) && (is_listed(trues, text) || is_listed(falses, text)))
        return json_boolean(is_listed(trues, text));
    if ((!tag || same_text(kind, "int")) && is_integer(text))
        return read_number(events, text, integer_of);
    if (tag ? same_text(kind, "float") && is_any_number(text) : is_decimal(text))
        return read_number(events, text, decimal_of);
    if (!tag || same_text(tag, "!") || same_text(kind, "str") || same_text(kind, "timestamp"))
        return json_string_nocheck(text);
    add_note(report(events->diagnostics, E_YAML, events->span, "this value cannot be read as `%s%s`",
                    kind ? "!!" : "", kind ? kind : tag),
             "a jobspec's scalars are !!str, !!int, !!float, !!bool and !!null");
    return NULL;
}

json_t *read_yaml_scalar(const Events *events)
{
    const yaml_event_t *event = &events->event;
    const char *text = (const char *)event->data.scalar.value;
    if (strlen(text) != event->data.scalar.length) {
        report(events->diagnostics, E_YAML, events->span, "a string in a jobspec cannot hold \\0");
        return NULL;
    }
    const char *tag = (const char *)event->data.scalar.tag;
    bool is_plain = event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    return tag || is_plain ? resolve(events, tag, text) : json_string_nocheck(text);
}
