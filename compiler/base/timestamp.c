#include "compiler/base/timestamp.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>
#include <time.h>

#include "runtime/formats/timestamp.h"

/* Reads one of `separators` unless it is NULL, and then exactly `width` digits. */
static bool read_field(const char **at, const char *separators, int width, int *value)
{
    const char *digit = *at;
    if (separators && (!*digit || !strchr(separators, *digit++)))
        return false;
    for (*value = 0; width--; digit++) {
        if (!isdigit((unsigned char)*digit))
            return false;
        *value = *value * 10 + (*digit - '0');
    }
    *at = digit;
    return true;
}

static double read_fraction(const char **at)
{
    double fraction = 0, weight = 1;
    if (**at == '.' && isdigit((unsigned char)(*at)[1]))
        for (++*at; isdigit((unsigned char)**at); ++*at)
            fraction += (**at - '0') * (weight /= 10);
    return fraction;
}

static const char *read_zone(const char *at, int *offset)
{
    int hours, minutes, sign = *at == '-' ? -1 : 1;
    *offset = 0;
    if (!*at)
        return "it has no time zone; end it with `Z` for UTC or an offset such as `-08:00`";
    if (strcmp(at, "Z") == 0 || strcmp(at, "z") == 0)
        return NULL;
    if (!read_field(&at, "+-", 2, &hours) || !read_field(&at, ":", 2, &minutes) || *at || hours > 23 ||
        minutes > 59)
        return "its time zone is neither `Z` nor an offset such as `-08:00`";
    *offset = sign * (hours * 3600 + minutes * 60);
    return NULL;
}

const char *timestamp_parse(const char *text, double *seconds)
{
    struct tm given = {0};
    if (!read_field(&text, NULL, 4, &given.tm_year) || !read_field(&text, "-", 2, &given.tm_mon) ||
        !read_field(&text, "-", 2, &given.tm_mday) || !read_field(&text, "Tt ", 2, &given.tm_hour) ||
        !read_field(&text, ":", 2, &given.tm_min))
        return "it is not of the form YYYY-MM-DDThh:mm[:ss]Z";
    double fraction = read_field(&text, ":", 2, &given.tm_sec) ? read_fraction(&text) : 0;
    int offset, leap_second = given.tm_sec == 60;
    const char *fault = read_zone(text, &offset);
    if (fault)
        return fault;
    given.tm_year -= 1900;
    given.tm_mon -= 1;
    given.tm_sec -= leap_second;
    struct tm normal = given;
    *seconds = (double)(timegm(&normal) + leap_second - offset) + fraction;
    if (normal.tm_mon != given.tm_mon || normal.tm_mday != given.tm_mday || normal.tm_hour != given.tm_hour ||
        normal.tm_min != given.tm_min)
        return "there is no such day or time of day";
    return *seconds < 0 ? "it is before 1970" : NULL;
}

void text_add_timestamp(Text *text, int64_t seconds)
{
    text_add(text, timestamp_of(seconds).text);
}
