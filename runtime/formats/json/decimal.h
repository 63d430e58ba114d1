/* Numbers with a decimal point, whatever locale the program has set. */
#ifndef JSL_FORMATS_JSON_DECIMAL_H
#define JSL_FORMATS_JSON_DECIMAL_H

#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DECIMAL_SIZE = 32 };

/* Returns what decimal_leave needs. glibc allocates nothing for the C locale. */
static inline locale_t decimal_enter(void)
{
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static inline void decimal_leave(locale_t previous)
{
    freelocale(uselocale(previous));
}

static inline double decimal_read(const char *text)
{
    locale_t previous = decimal_enter();
    double number = strtod(text, NULL);
    decimal_leave(previous);
    return number;
}

static inline const char *decimal_write(char text[DECIMAL_SIZE], double number)
{
    locale_t previous = decimal_enter();
    snprintf(text, DECIMAL_SIZE, "%.17g", number);
    decimal_leave(previous);
    return text;
}

/* With the fewest digits that read back as the same number. */
static inline const char *decimal_write_short(char text[DECIMAL_SIZE], double number)
{
    if (number > -1e15 && number < 1e15 && number == (double)(long long)number) {
        snprintf(text, DECIMAL_SIZE, "%lld", (long long)number);
        return text;
    }
    locale_t previous = decimal_enter();
    /* %g drops trailing zeros, and a normal number with up to 15 digits survives 15. */
    for (int precision = isnormal(number) ? 15 : 1; precision <= 17; precision++) {
        snprintf(text, DECIMAL_SIZE, "%.*g", precision, number);
        if (strtod(text, NULL) == number)
            break;
    }
    decimal_leave(previous);
    char *exponent = strchr(text, 'e');
    if (exponent)
        snprintf(exponent, (size_t)(text + DECIMAL_SIZE - exponent), "e%d",
                 (short)strtol(exponent + 1, NULL, 10));
    return text;
}

#endif
