#include "compiler/schedule/view/time_axis.h"

#include <math.h>
#include <stdio.h>
#include <time.h>

enum { LABEL_GAP = 2, LONGEST_STEP_WITHOUT_YEAR = 14 * DAY };

TimeParts time_parts(int64_t time)
{
    TimeParts parts = {"yyyy", "mm-dd", "hh:mm", ":ss"};
    struct tm fields;
    if (!gmtime_r(&(time_t){time}, &fields))
        return parts;
    (void)snprintf(parts.year, sizeof parts.year, "%04ld", fields.tm_year + 1900L);
    (void)strftime(parts.day, sizeof parts.day, "%m-%d", &fields);
    (void)strftime(parts.minute, sizeof parts.minute, "%H:%M", &fields);
    (void)strftime(parts.second, sizeof parts.second, ":%S", &fields);
    return parts;
}

static double columns_per_second(const TimeAxis *axis)
{
    return (double)axis->width / ((double)axis->to - (double)axis->from);
}

size_t time_axis_column(const TimeAxis *axis, int64_t time)
{
    double column = round(((double)time - (double)axis->from) * columns_per_second(axis));
    return (size_t)fmin(fmax(column, 0), (double)axis->width);
}

static void add_label(Text *text, int64_t time, int64_t step)
{
    TimeParts parts = time_parts(time);
    if (step > LONGEST_STEP_WITHOUT_YEAR)
        text_printf(text, "%s-%s", parts.year, parts.day);
    else if (step < MINUTE)
        text_printf(text, "%s%s", parts.minute, parts.second);
    else
        text_add(text, time % DAY ? parts.minute : parts.day);
}

static bool labels_fit(const TimeAxis *axis, int64_t step)
{
    Text label = {0};
    add_label(&label, axis->from, step);
    bool fit = (double)step * columns_per_second(axis) >= (double)(label.length + LABEL_GAP);
    text_free(&label);
    return fit;
}

static int64_t step_of(const TimeAxis *axis)
{
    static const int steps[] = {1,          2,          5,           10,          15,          30,   MINUTE,
                                2 * MINUTE, 5 * MINUTE, 10 * MINUTE, 15 * MINUTE, 30 * MINUTE, HOUR, 2 * HOUR,
                                3 * HOUR,   6 * HOUR,   12 * HOUR,   DAY,         2 * DAY};
    for (size_t at = 0; at < LENGTH_OF(steps); at++)
        if (labels_fit(axis, steps[at]))
            return steps[at];
    int64_t step = 7 * (int64_t)DAY;
    while (step < INT64_MAX / 4 && !labels_fit(axis, step))
        step *= 2;
    return step;
}

void time_axis_draw(const TimeAxis *axis, Text *labels, Text *rule)
{
    int64_t step = step_of(axis);
    text_add_repeated(rule, '-', axis->width);
    for (int64_t count = axis->from / step; count <= axis->to / step; count++) {
        int64_t tick = count * step;
        size_t column = time_axis_column(axis, tick);
        if (tick < axis->from || column >= axis->width || column < labels->length)
            continue;
        rule->data[column] = '+';
        size_t before = labels->length;
        text_add_repeated(labels, ' ', column - before);
        add_label(labels, tick, step);
        if (labels->length > axis->width)
            text_truncate(labels, before);
    }
}
