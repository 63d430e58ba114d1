/* Points in time, as RFC 3339 writes them. */
#ifndef JSL_BASE_TIMESTAMP_H
#define JSL_BASE_TIMESTAMP_H

#include "compiler/base/text.h"

/* In UTC, as timestamp_parse reads it, without seconds if they are 0. */
void text_add_timestamp(Text *text, int64_t seconds);
/* Reads "2027-01-05T08:00Z", with optional seconds, as seconds since the epoch. Returns the fault, or NULL.
 */
const char *timestamp_parse(const char *text, double *seconds);

#endif
