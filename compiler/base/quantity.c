#include "compiler/base/quantity.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "runtime/formats/timestamp.h"

__extension__ typedef __int128 Wide;

static const Unit units[] = {
    {"B", DIMENSION_BYTES, 1, NULL},
    {"KB", DIMENSION_BYTES, 1000, "B"},
    {"MB", DIMENSION_BYTES, 1000000, "KB"},
    {"GB", DIMENSION_BYTES, 1000000000, "MB"},
    {"TB", DIMENSION_BYTES, 1000000000000, "GB"},
    {"PB", DIMENSION_BYTES, 1000000000000000, "TB"},
    {"KiB", DIMENSION_BYTES, INT64_C(1) << 10, "B"},
    {"MiB", DIMENSION_BYTES, INT64_C(1) << 20, "KiB"},
    {"GiB", DIMENSION_BYTES, INT64_C(1) << 30, "MiB"},
    {"TiB", DIMENSION_BYTES, INT64_C(1) << 40, "GiB"},
    {"PiB", DIMENSION_BYTES, INT64_C(1) << 50, "TiB"},
    {"W", DIMENSION_POWER, 1, NULL},
    {"kW", DIMENSION_POWER, 1000, "W"},
    {"MW", DIMENSION_POWER, 1000000, "kW"},
    {"Mbps", DIMENSION_RATE, 1, NULL},
    {"Gbps", DIMENSION_RATE, 1000, "Mbps"},
    {"ms", DIMENSION_TIME, 1, NULL},
    {"s", DIMENSION_TIME, 1000, "ms"},
    {"m", DIMENSION_TIME, 60000, "s"},
    {"h", DIMENSION_TIME, 3600000, "m"},
    {"d", DIMENSION_TIME, 86400000, "h"},
};

const Unit *unit_at(size_t index)
{
    return index < LENGTH_OF(units) ? &units[index] : NULL;
}

const Unit *unit_named(const char *name)
{
    char binary[] = {name[0], 'i', 'B', '\0'};
    if (name[0] && !name[1] && strchr("KMGT", name[0]))
        name = binary;
    for (size_t i = 0; i < LENGTH_OF(units); i++)
        if (same_text(units[i].name, name))
            return &units[i];
    return NULL;
}

const Unit *unit_however_cased(const char *name)
{
    const Unit *unit = unit_named(name);
    /* Here the case is the meaning: milliwatts are not MW, nor bytes a second Gbps. */
    if (!unit && (same_text(name, "mW") || strstr(name, "Bps")))
        return NULL;
    for (size_t i = 0; !unit && unit_at(i); i++)
        unit = strcasecmp(unit_at(i)->name, name) == 0 ? unit_at(i) : NULL;
    return unit && unit->dimension != DIMENSION_TIME ? unit : NULL;
}

const char *unit_nearest(const char *name)
{
    /* Slurm reads `gb` as GiB, and that is where the habit comes from. */
    static const char *const habits[][2] = {
        {"kb", "KiB"},   {"mb", "MiB"},  {"gb", "GiB"},    {"tb", "TiB"}, {"k", "KiB"},   {"g", "GiB"},
        {"t", "TiB"},    {"p", "PiB"},   {"ki", "KiB"},    {"mi", "MiB"}, {"gi", "GiB"},  {"ti", "TiB"},
        {"sec", "s"},    {"secs", "s"},  {"seconds", "s"}, {"min", "m"},  {"mins", "m"},  {"minutes", "m"},
        {"minute", "m"}, {"hr", "h"},    {"hrs", "h"},     {"hour", "h"}, {"hours", "h"}, {"day", "d"},
        {"days", "d"},   {"watts", "W"},
    };
    for (size_t i = 0; i < LENGTH_OF(habits); i++)
        if (strcasecmp(habits[i][0], name) == 0)
            return habits[i][1];
    Nearest nearest = {.word = name};
    for (size_t i = 0; i < LENGTH_OF(units); i++)
        nearest_offer(&nearest, units[i].name);
    return nearest.best;
}

const char *dimension_phrase(Dimension dimension)
{
    static const char *const phrases[] = {"a plain number", "a size", "a power", "a bandwidth", "a time"};
    return phrases[dimension];
}

static bool reduce(Wide numerator, Wide denominator, Fraction *result)
{
    if (denominator == 0)
        return false;
    if (denominator != 1) {
        Wide divisor = numerator, rest = denominator;
        while (rest) {
            Wide next = divisor % rest;
            divisor = rest;
            rest = next;
        }
        if ((divisor < 0) != (denominator < 0))
            divisor = -divisor;
        numerator /= divisor;
        denominator /= divisor;
    }
    if (numerator > INT64_MAX || numerator < -INT64_MAX || denominator > INT64_MAX)
        return false;
    *result = (Fraction){(int64_t)numerator, (int64_t)denominator};
    return true;
}

bool fraction_combine(Fraction a, char operation, Fraction b, Fraction *result)
{
    Wide left = (Wide)a.numerator * b.denominator, right = (Wide)b.numerator * a.denominator;
    Wide common = (Wide)a.denominator * b.denominator;
    switch (operation) {
    case '+':
        return reduce(left + right, common, result);
    case '-':
        return reduce(left - right, common, result);
    case '*':
        return reduce((Wide)a.numerator * b.numerator, common, result);
    case '/':
        return reduce(left, right, result);
    default:
        return right && reduce(left % right, common, result);
    }
}

/* The simplest fraction that reads back as the decimal, by continued fractions: 0.1 is 1/10. */
bool fraction_of_decimal(double decimal, Fraction *result)
{
    long double rest = fabs(decimal);
    Wide numerator = 1, denominator = 0, earlier_numerator = 0, earlier_denominator = 1;
    while (rest < (long double)INT64_MAX && numerator <= INT64_MAX && denominator <= INT64_MAX) {
        int64_t whole = (int64_t)rest;
        Wide next_numerator = whole * numerator + earlier_numerator;
        Wide next_denominator = whole * denominator + earlier_denominator;
        earlier_numerator = numerator;
        earlier_denominator = denominator;
        numerator = next_numerator;
        denominator = next_denominator;
        if (rest == whole || (double)numerator / (double)denominator == fabs(decimal))
            return reduce(decimal < 0 ? -numerator : numerator, denominator, result);
        rest = 1 / (rest - whole);
    }
    return false;
}

bool quantity_convert(Quantity quantity, const Unit *unit, Quantity *result)
{
    Fraction ratio;
    result->unit = unit;
    return reduce(quantity.unit->scale, unit->scale, &ratio) &&
           fraction_combine(quantity.amount, '*', ratio, &result->amount);
}

double fraction_to_double(Fraction fraction)
{
    return (double)fraction.numerator / (double)fraction.denominator;
}

long double quantity_magnitude(Quantity quantity)
{
    return (long double)quantity.amount.numerator * quantity.unit->scale / quantity.amount.denominator;
}

double quantity_seconds(Quantity quantity)
{
    return (double)quantity_magnitude(quantity) / 1000;
}

void text_add_quantity(Text *text, Quantity quantity)
{
    if (quantity.amount.denominator == 1)
        text_add_integer(text, quantity.amount.numerator);
    else
        text_add_decimal(text, fraction_to_double(quantity.amount));
    text_add(text, quantity.unit->name);
}

void text_add_duration(Text *text, double seconds)
{
    bool whole = seconds >= 1 && seconds < 1e15 && seconds == trunc(seconds);
    if (!whole) {
        text_add_decimal(text, seconds);
        text_add_char(text, 's');
        return;
    }
    text_add(text, duration_of(seconds).text);
}
