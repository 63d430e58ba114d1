#include "compiler/eval/values/value.h"

#include <math.h>
#include <string.h>

#include "compiler/base/json.h"

Value integer_value(int64_t integer)
{
    return (Value){.kind = VALUE_INTEGER, .integer = integer};
}

Value decimal_value(double decimal)
{
    return (Value){.kind = VALUE_DECIMAL, .decimal = decimal};
}

Value string_value(const char *string)
{
    return (Value){.kind = VALUE_STRING, .string = string};
}

Value cell_value(const char *string, Span cell)
{
    return (Value){.kind = VALUE_STRING, .string = string, .cell = cell};
}

Value made_from(Value start, Value text)
{
    text.is_found_path = start.is_found_path;
    return text;
}

Value boolean_value(bool boolean)
{
    return (Value){.kind = VALUE_BOOLEAN, .boolean = boolean};
}

void columns_add(Arena *arena, Columns *columns, const char *name, const char *key)
{
    map_put(arena, &columns->by_key, key, arena_copy(arena, &columns->names.count, sizeof(uint32_t)));
    PUSH(arena, columns->names, name);
    columns->weight += strlen(name) / 16;
}

Span value_place(Value value)
{
    if (value.kind == VALUE_RECORD && value.columns->header.origin)
        return span_join(value.list->items[0].cell, value.list->items[value.list->count - 1].cell);
    return value.kind == VALUE_STRING ? value.cell : (Span){0};
}

bool value_is_number(Value value)
{
    return value.kind == VALUE_INTEGER || value.kind == VALUE_DECIMAL;
}

double value_to_double(Value number)
{
    return number.kind == VALUE_INTEGER ? (double)number.integer : number.decimal;
}

bool value_to_integer(Value value, int64_t *integer)
{
    if (value.kind == VALUE_DECIMAL && value.decimal == trunc(value.decimal) && fabs(value.decimal) < 0x1p63)
        value = integer_value((int64_t)value.decimal);
    if (value.kind == VALUE_INTEGER)
        *integer = value.integer;
    return value.kind == VALUE_INTEGER;
}

const char *value_phrase(Value value)
{
    static const char *const phrases[] = {
        [VALUE_ERROR] = "an error",  [VALUE_INTEGER] = "an integer", [VALUE_DECIMAL] = "a decimal",
        [VALUE_STRING] = "a string", [VALUE_BOOLEAN] = "a boolean",  [VALUE_LIST] = "a list",
        [VALUE_RANGE] = "a range",   [VALUE_RECORD] = "a record",    [VALUE_JSON] = "JSON's `null`",
    };
    return value.kind == VALUE_QUANTITY ? dimension_phrase(value.quantity.unit->dimension)
                                        : phrases[value.kind];
}

uint64_t value_weight(Value value)
{
    if (value.kind == VALUE_STRING)
        return 1 + strlen(value.string) / 16;
    if (value.kind == VALUE_RECORD)
        return value.list->weight + value.columns->weight;
    return value.kind == VALUE_LIST ? value.list->weight : 1;
}

static bool ranges_equal(const Range *a, const Range *b)
{
    return a->open == b->open && a->unit == b->unit && a->count.min == b->count.min &&
           a->count.max == b->count.max && a->count.step == b->count.step &&
           a->count.step_operator == b->count.step_operator;
}

static bool sequences_equal(Value a, Value b)
{
    uint64_t length = sequence_length(a);
    if (length != sequence_length(b))
        return false;
    for (uint64_t i = 0; i < length; i++)
        if (!values_equal(sequence_at(a, i), sequence_at(b, i)))
            return false;
    return true;
}

static bool records_equal(Value a, Value b)
{
    if (a.list->count != b.list->count)
        return false;
    for (uint32_t i = 0; i < a.list->count; i++) {
        const uint32_t *other = map_get(&b.columns->by_key, a.columns->by_key.entries.items[i].key);
        if (!other || !values_equal(a.list->items[i], b.list->items[*other]))
            return false;
    }
    return true;
}

/* Between two JSON values, 1 is not 1.0. */
static bool same_json(Value a, Value b)
{
    json_t *left = value_to_json(a), *right = value_to_json(b);
    bool same = json_equal(left, right);
    json_decref(left);
    json_decref(right);
    return same;
}

bool values_equal(Value a, Value b)
{
    if (a.is_json && b.is_json)
        return same_json(a, b);
    if (a.kind == VALUE_LIST || b.kind == VALUE_LIST)
        return value_is_sequence(a) && value_is_sequence(b) && sequences_equal(a, b);
    if (a.kind != b.kind)
        return value_is_number(a) && value_is_number(b) && value_to_double(a) == value_to_double(b);
    switch (a.kind) {
    case VALUE_INTEGER:
        return a.integer == b.integer;
    case VALUE_DECIMAL:
        return a.decimal == b.decimal;
    case VALUE_QUANTITY:
        return a.quantity.unit->dimension == b.quantity.unit->dimension &&
               quantity_magnitude(a.quantity) == quantity_magnitude(b.quantity);
    case VALUE_STRING:
        return same_text(a.string, b.string);
    case VALUE_BOOLEAN:
        return a.boolean == b.boolean;
    case VALUE_RANGE:
        return ranges_equal(a.range, b.range);
    case VALUE_RECORD:
        return records_equal(a, b);
    case VALUE_JSON:
        return json_equal(a.json, b.json);
    default:
        return false;
    }
}

bool value_is_sequence(Value value)
{
    return value.kind == VALUE_LIST || (value.kind == VALUE_RANGE && !value.range->open);
}

/* Moves to the next member of a `*` or `^` range; false past its end. Such a range has under 64 members. */
static bool grow(const Count *range, int64_t *member)
{
    int64_t base = *member;
    bool raises = range->step_operator == '^';
    for (int64_t times = raises ? range->step - 1 : 1; times > 0; times--)
        if (__builtin_mul_overflow(*member, raises ? base : range->step, member))
            return false;
    return *member <= range->max;
}

uint64_t sequence_length(Value sequence)
{
    if (sequence.kind == VALUE_LIST)
        return sequence.list->count;
    const Count *range = &sequence.range->count;
    if (range->max < range->min)
        return 0;
    if (range->step_operator == '+') {
        uint64_t steps = ((uint64_t)range->max - (uint64_t)range->min) / (uint64_t)range->step;
        return steps + (steps < UINT64_MAX);
    }
    uint64_t length = 1;
    for (int64_t member = range->min; grow(range, &member);)
        length++;
    return length;
}

Value sequence_at(Value sequence, uint64_t index)
{
    if (sequence.kind == VALUE_LIST)
        return sequence.list->items[index];
    const Range *range = sequence.range;
    int64_t member = range->count.min;
    if (range->count.step_operator == '+')
        member = (int64_t)((uint64_t)member + index * (uint64_t)range->count.step);
    else
        while (index--)
            grow(&range->count, &member);
    return range->unit ? (Value){.kind = VALUE_QUANTITY, .quantity = {{member, 1}, range->unit}}
                       : integer_value(member);
}

static void add_range(Text *text, const Range *range)
{
    const char *unit = range->unit ? range->unit->name : NULL;
    if (range->open || range->count.max) {
        text_add_count(text, range->count, unit);
        return;
    }
    /* A count takes an end of 0 for an open one. */
    text_add_count(text, count_exactly(range->count.min), unit);
    text_printf(text, "..0%s", unit ? unit : "");
    if (range->count.step != 1) {
        text_add(text, " by ");
        text_add_count(text, count_exactly(range->count.step), unit);
    }
}

void text_add_literal(Text *text, Value value)
{
    if (value.kind == VALUE_STRING && !value.is_json)
        text_add_quoted(text, value.string);
    else
        text_add_value(text, value);
}

void text_add_key(Text *key, Value value)
{
    if (value.kind == VALUE_QUANTITY)
        text_printf(key, "%.20Lg%s", quantity_magnitude(value.quantity), value_phrase(value));
    else
        text_add_literal(key, value);
    text_add_char(key, ',');
}

static void add_as_json(Text *text, Value value)
{
    json_t *json = value_to_json(value);
    text_add_json(text, json, JSON_ONE_LINE);
    json_decref(json);
}

void text_add_value(Text *text, Value value)
{
    switch (value.is_json ? VALUE_JSON : value.kind) {
    case VALUE_INTEGER:
        text_add_integer(text, value.integer);
        break;
    case VALUE_DECIMAL:
        text_add_decimal(text, value.decimal);
        break;
    case VALUE_QUANTITY:
        text_add_quantity(text, value.quantity);
        break;
    case VALUE_STRING:
        text_add(text, value.string);
        break;
    case VALUE_BOOLEAN:
        text_add(text, value.boolean ? "true" : "false");
        break;
    case VALUE_LIST:
        text_add_char(text, '[');
        for (uint32_t i = 0; i < value.list->count; i++) {
            text_add(text, i ? ", " : "");
            text_add_literal(text, value.list->items[i]);
        }
        text_add_char(text, ']');
        break;
    case VALUE_RANGE:
        add_range(text, value.range);
        break;
    case VALUE_RECORD:
    case VALUE_JSON:
        add_as_json(text, value);
        break;
    case VALUE_ERROR:
        text_add_char(text, '?');
        break;
    }
}

json_t *value_to_json(Value value)
{
    if (value.kind == VALUE_JSON)
        return json_incref(value.json);
    if (value.kind == VALUE_BOOLEAN)
        return json_boolean(value.boolean);
    if (value_is_number(value))
        return value.kind == VALUE_INTEGER ? json_integer(value.integer) : json_real(value.decimal);
    if (value.kind == VALUE_LIST) {
        json_t *array = json_array();
        for (uint32_t i = 0; i < value.list->count; i++)
            json_array_append_new(array, value_to_json(value.list->items[i]));
        return array;
    }
    if (value.kind == VALUE_RECORD) {
        json_t *object = json_object();
        for (uint32_t i = 0; i < value.list->count; i++)
            json_put(object, value.columns->names.items[i], value_to_json(value.list->items[i]));
        return object;
    }
    if (value.kind == VALUE_STRING)
        return json_string(value.string);
    Text text = {0};
    text_add_value(&text, value);
    json_t *string = json_string(text_string(&text));
    text_free(&text);
    return string;
}
