/* A stretch of time laid along a line of characters, with labels at round times. All times are UTC. */
#ifndef JSL_SCHEDULE_VIEW_TIME_AXIS_H
#define JSL_SCHEDULE_VIEW_TIME_AXIS_H

#include "compiler/base/text.h"

enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR };

typedef struct {
    int64_t from, to; /* from < to */
    size_t width;
} TimeAxis;

/* A time as "2027-01-05 08:00:00", of which a table leaves out the parts that say nothing. */
typedef struct {
    char year[24], day[8], minute[8], second[8]; /* "2027", "01-05", "08:00", ":00" */
} TimeParts;

TimeParts time_parts(int64_t time);
/* The nearest edge between characters, from 0 to the width. */
size_t time_axis_column(const TimeAxis *axis, int64_t time);
/* Adds a line's worth to each: the labels, and a rule with a mark where each label starts. */
void time_axis_draw(const TimeAxis *axis, Text *labels, Text *rule);

#endif
