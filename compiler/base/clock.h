#ifndef JSL_BASE_CLOCK_H
#define JSL_BASE_CLOCK_H

#include <time.h>

/* For measuring how long something takes; its zero is arbitrary. */
static inline double clock_seconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

#endif
