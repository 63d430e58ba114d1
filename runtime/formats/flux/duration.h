/* Flux's standard durations (RFC 23). */
#ifndef JSL_FORMATS_FLUX_DURATION_H
#define JSL_FORMATS_FLUX_DURATION_H

#include <stdbool.h>

/* A finite one, to the millisecond. A bare number counts `unit` seconds. */
bool flux_duration(const char *text, double unit, double *seconds);
bool flux_duration_is_infinite(const char *text);

#endif
