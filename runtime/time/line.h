/* Bookings, and the points in time at which they start and end. */
#ifndef JSLM_TIME_LINE_H
#define JSLM_TIME_LINE_H

#include "runtime/time/claim.h"

enum { MOST_GAUGES = 8 };

/* From `from` up to, but not including, `until`. */
typedef struct {
    int64_t from, until;
} Window;

static inline Window window_of(int64_t start, int64_t duration)
{
    int64_t end = 0;
    bool endless = duration == JSLM_FOREVER || __builtin_add_overflow(start, duration, &end);
    return (Window){start, endless ? JSLM_FOREVER : end};
}

static inline bool is_empty(Window window)
{
    return window.from >= window.until;
}

static inline int64_t lower(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t higher(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

typedef struct {
    Window window; /* empty once it is dropped */
    Claim claim;
    uint64_t serial;                                      /* the hold's number is the low half of it */
    uint32_t next_starting, next_ending, previous_ending; /* at the same point */
} Booking;

typedef struct {
    int64_t time;
    int64_t own_reach, reach; /* the last end of what starts here, and in the subtree */
    uint32_t children[2], size;
    uint32_t next;             /* in time */
    uint32_t starting, ending; /* the first booking of each list; dropped ones stay among the starting */
} Point;

/* How much there is of each gauged type. */
typedef struct {
    int64_t of[MOST_GAUGES];
} Amounts;

typedef struct {
    jslm_buffer bookings; /* by serial */
    jslm_buffer points, gauges;
    uint32_t root, gauge_count;
} Line;

/* These two give NULL for JSLM_NONE. */
static inline Booking *booking_at(const Line *line, uint32_t index)
{
    return index == JSLM_NONE ? NULL : (Booking *)line->bookings.data + index;
}

static inline Point *point_at(const Line *line, uint32_t index)
{
    return index == JSLM_NONE ? NULL : (Point *)line->points.data + index;
}

static inline uint32_t booking_count(const Line *line)
{
    return (uint32_t)(line->bookings.length / sizeof(Booking));
}

#define EACH_STARTING(booking, line, point)                                                                  \
    for (const Booking *booking = booking_at(line, (point)->starting); booking;                              \
         (booking) = booking_at(line, (booking)->next_starting))
#define EACH_ENDING(booking, line, point)                                                                    \
    for (const Booking *booking = booking_at(line, (point)->ending); booking;                                \
         (booking) = booking_at(line, (booking)->next_ending))

/* Makes room for one call of each of the two that follow, which then cannot fail. */
bool jslm_line_reserve(Line *line);
/* The line takes the booking's claim over. */
Booking *jslm_line_add(Line *line, Booking booking, const Amounts *amounts);
/* An end at the booking's start drops it. */
void jslm_line_move_end(Line *line, Booking *booking, int64_t end, const Amounts *amounts);
/* Leaves the bookings where they lie, so that some or all can be added again, in order, without fail. */
void jslm_line_empty(Line *line);
void jslm_line_free(Line *line);

/* The first point at or after a time, or NULL. */
const Point *jslm_point_from(const Line *line, int64_t time);
uint32_t jslm_points_before(const Line *line, int64_t time);
/* The first time, up to `latest`, from which no more than `limits` is in use for all of `duration`; or
 * JSLM_FOREVER. A negative limit is none. */
int64_t jslm_next_room(const Line *line, const Amounts *limits, int64_t from, int64_t latest,
                       int64_t duration);

/* Tells of each booking that holds at a moment. */
typedef void BookingVisitor(void *context, const Booking *booking);
void jslm_line_visit(const Line *line, int64_t moment, BookingVisitor *visit, void *context);

#endif
