/* What an expression evaluates to. Values never change, so they are shared freely. */
#ifndef JSL_EVAL_VALUES_VALUE_H
#define JSL_EVAL_VALUES_VALUE_H

#include "compiler/base/map.h"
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
    VALUE_RECORD,
    VALUE_JSON, /* as jansson holds it; of what a program writes, only `null` */
} ValueKind;

typedef struct {
    Count count; /* `max` means nothing if the range is open, and the numbers may be below 1 */
    bool open;
    const Unit *unit; /* or NULL */
} Range;

/* The names of a record's fields, which the rows of a sheet share. */
typedef struct Columns {
    Strings names;
    uint64_t weight;  /* of the names */
    Map by_key;       /* a uint32_t position, in that order; a sheet's keys are by `column_key` */
    Span header;      /* no place unless they are a sheet's */
    Map near_header;  /* the Span of each cell in the lines around it, by the same keys */
    bool *varies;     /* of a sheet: by position, whether the rows differ there */
    bool is_doubtful; /* the header is a guess, and no name has yet been found in it */
} Columns;

typedef struct {
    ValueKind kind;
    bool is_json;       /* `json` gave it, so as text it is JSON, and one word */
    bool is_defined;    /* `-D` gave it */
    bool is_found_path; /* `glob` gave it or its start, so it is not relative to the source */
    union {
        int64_t integer;
        double decimal;
        Quantity quantity;
        struct {
            const char *string;
            Span cell; /* the place in a sheet or a list of lines that it was read from, if any */
        };
        bool boolean;
        struct {
            const struct List *list; /* also a record's fields */
            Columns *columns;
        };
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
Value cell_value(const char *string, Span cell);
Value boolean_value(bool boolean);
void columns_add(Arena *arena, Columns *columns, const char *name, const char *key);

/* A text that starts as `start` does, and so is a path from the same place. */
Value made_from(Value start, Value text);
/* Of a cell or a row that was read from a file; else no place. */
Span value_place(Value value);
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
/* With a comma after it. Equal values give equal text: 60m is 1h, and 2.0 is 2. */
void text_add_key(Text *key, Value value);
/* A new reference. A quantity becomes its text. */
json_t *value_to_json(Value value);

#endif
