/* What an expression evaluates to. Values never change, so they are shared freely. */
#ifndef JSL_EVAL_VALUES_VALUE_H
#define JSL_EVAL_VALUES_VALUE_H

#include "compiler/ir/resource.h"

typedef enum {
    VALUE_ERROR, /* already reported; whatever takes one gives one, quietly */
    VALUE_INTEGER,
    VALUE_DECIMAL,
    VALUE_QUANTITY,
    VALUE_STRING,
    VALUE_BOOLEAN,
    VALUE_LIST,
    VALUE_RANGE,
    VALUE_JSON,
} ValueKind;

typedef struct {
    Count count; /* `max` means nothing if the range is open, and the numbers may be below 1 */
    bool open;
    const Unit *unit; /* or NULL */
} Range;

typedef struct {
    ValueKind kind;
    union {
        int64_t integer;
        double decimal;
        Quantity quantity;
        const char *string;
        bool boolean;
        const struct List *list;
        const Range *range;
        json_t *json;
    };
} Value;

typedef struct List {
    uint32_t count, depth;
    uint64_t weight; /* members and bytes of text at every depth: lists that share parts can be vast */
    Value items[];
} List;

#define ERROR_VALUE ((Value){.kind = VALUE_ERROR})

Value integer_value(int64_t integer);
Value decimal_value(double decimal);
Value string_value(const char *string);
Value boolean_value(bool boolean);

bool value_is_number(Value value);
double value_to_double(Value number);
/* Whether it is a number without a fraction that fits in 64 bits. */
bool value_to_integer(Value value, int64_t *integer);
/* "a string", "a size", ... */
const char *value_phrase(Value value);
/* A measure of the work in printing or comparing it. */
uint64_t value_weight(Value value);
bool values_equal(Value a, Value b);

/* A list, or a range with an end: their members can be counted and indexed without being stored. */
bool value_is_sequence(Value value);
uint64_t sequence_length(Value sequence);
Value sequence_at(Value sequence, uint64_t index);

/* As `\(value)` inserts it. */
void text_add_value(Text *text, Value value);
/* As it would be written in a program. */
void text_add_literal(Text *text, Value value);
/* A new reference. A quantity becomes its text. */
json_t *value_to_json(Value value);

#endif
