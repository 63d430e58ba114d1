/* Numbers with a decimal point, whatever locale the program has set. */
#ifndef JSL_FORMATS_DECIMAL_H
#define JSL_FORMATS_DECIMAL_H

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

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

#endif
