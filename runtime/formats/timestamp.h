/* A point in time as RFC 3339 writes it: in UTC, and without seconds if they are 0. */
#ifndef JSL_FORMATS_TIMESTAMP_H
#define JSL_FORMATS_TIMESTAMP_H

#include <stdint.h>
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

#endif
