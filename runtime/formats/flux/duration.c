#include "runtime/formats/flux/duration.h"

#include <stdint.h>
#include <strings.h>

#include "runtime/formats/json/decimal.h"

bool flux_duration(const char *text, double unit, double *seconds)
{
    static const double longest = 1e12;
    const struct {
        const char *suffix;
        double seconds;
    } units[] = {{"", unit}, {"ms", 0.001}, {"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86400}};
    char *end;
    locale_t previous = decimal_enter();
    double number = strtod(text, &end), total = -1;
    decimal_leave(previous);
    for (size_t i = 0; i < sizeof units / sizeof *units; i++)
        if (strcmp(end, units[i].suffix) == 0)
            total = number * units[i].seconds;
    if (end == text || strpbrk(text, "xX") || !(total >= 0 && total <= longest))
        return false;
    *seconds = (double)(int64_t)(total * 1000 + 0.5) / 1000;
    return true;
}

bool flux_duration_is_infinite(const char *text)
{
    return strcasecmp(text, "inf") == 0 || strcasecmp(text, "infinity") == 0;
}
