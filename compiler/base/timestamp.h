/* Points in time, as RFC 3339 writes them. */
#ifndef JSL_BASE_TIMESTAMP_H
#define JSL_BASE_TIMESTAMP_H

/* Reads "2027-01-05T08:00Z", with optional seconds, as seconds since the epoch. Returns the fault, or NULL.
 */
const char *timestamp_parse(const char *text, double *seconds);

#endif
