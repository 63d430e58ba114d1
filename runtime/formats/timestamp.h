/* A point in time as RFC 3339 writes it: in UTC, and without seconds if they are 0. */
#ifndef JSL_FORMATS_TIMESTAMP_H
#define JSL_FORMATS_TIMESTAMP_H

#include <stdint.h>
#include <stdio.h>
#include <time.h>

typedef struct {
    char text[40];
} Timestamp;

static inline Timestamp timestamp_of(int64_t seconds)
{
    Timestamp stamp = {"the end of time"};
    struct tm parts;
    if (gmtime_r(&(time_t){seconds}, &parts))
        strftime(stamp.text, sizeof stamp.text, parts.tm_sec ? "%Y-%m-%dT%H:%M:%SZ" : "%Y-%m-%dT%H:%MZ",
                 &parts);
    return stamp;
}

/* As jsl writes a duration: 1h30m. One that is not whole seconds is rounded. */
static inline Timestamp duration_of(double seconds)
{
    static const int lengths[] = {24 * 3600, 3600, 60, 1};
    Timestamp duration = {""};
    int64_t rest = seconds >= 1 && seconds < 1e15 ? (int64_t)seconds : 0;
    if (!rest || (double)rest != seconds) {
        (void)snprintf(duration.text, sizeof duration.text, "%.9gs", seconds);
        return duration;
    }
    for (int unit = 0, used = 0; rest; rest %= lengths[unit++])
        if (rest >= lengths[unit])
            used += snprintf(duration.text + used, sizeof duration.text - (size_t)used, "%jd%c",
                             (intmax_t)(rest / lengths[unit]), "dhms"[unit]);
    return duration;
}

#endif
