/* Amounts with units. They are exact fractions, so 1.1GB is 1100 MB and never 1100.0000000000002. */
#ifndef JSL_BASE_QUANTITY_H
#define JSL_BASE_QUANTITY_H

#include "compiler/base/text.h"

typedef enum { DIMENSION_NONE, DIMENSION_BYTES, DIMENSION_POWER, DIMENSION_RATE, DIMENSION_TIME } Dimension;

typedef struct {
    const char *name;
    Dimension dimension;
    int64_t scale;       /* in the dimension's smallest unit */
    const char *smaller; /* the next unit down, or NULL */
} Unit;

typedef struct {
    int64_t numerator, denominator; /* in lowest terms, the denominator positive */
} Fraction;

typedef struct {
    Fraction amount;
    const Unit *unit;
} Quantity;

/* The units in turn, then NULL. */
const Unit *unit_at(size_t index);
/* Also knows Slurm's K, M, G and T, as KiB to TiB. NULL if there is no such unit. */
const Unit *unit_named(const char *name);
/* A unit of anything but time, as other tools write it: `gb`, `KW`. NULL if there is none. */
const Unit *unit_however_cased(const char *name);
/* The unit that a misspelling such as `gb` or `min` meant, or NULL. */
const char *unit_nearest(const char *name);
/* "a size", "a time", ... */
const char *dimension_phrase(Dimension dimension);

/* These return false on overflow and on division by zero. `operation` is one of + - * / %. */
bool fraction_combine(Fraction a, char operation, Fraction b, Fraction *result);
bool fraction_of_decimal(double decimal, Fraction *result);
bool quantity_convert(Quantity quantity, const Unit *unit, Quantity *result);

double fraction_to_double(Fraction fraction);
/* The amount in its dimension's smallest unit, for comparing; exact for whole amounts below 2^64. */
long double quantity_magnitude(Quantity quantity);
double quantity_seconds(Quantity quantity);
void text_add_quantity(Text *text, Quantity quantity);
/* As jsl writes a duration: 1h30m. */
void text_add_duration(Text *text, double seconds);

#endif
