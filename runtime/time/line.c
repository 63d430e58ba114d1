/*
 * The change points: a tree by time, balanced as a treap. A point lists the bookings that start and end at
 * it, and says by how much the use of each gauged type changes there. Each subtree sums those changes up, so
 * a stretch that is too full, however long, is passed in one descent.
 */
#include "runtime/time/line.h"

enum { EARLIER, LATER };

#define NO_REACH INT64_MIN

/* One type at one point. All but `change` are of the subtree, counted from the use just before it. */
typedef struct {
    int64_t change, total, least, most;
} Gauge;

static Gauge *gauges_at(const Line *line, uint32_t index)
{
    return (Gauge *)line->gauges.data + (size_t)index * line->gauge_count;
}

/* ---- Changing the line ---- */

static void sum_up(Line *line, uint32_t index)
{
    Point *point = point_at(line, index);
    Gauge *gauges = gauges_at(line, index);
    point->reach = point->own_reach;
    point->size = 1;
    for (uint32_t i = 0; i < line->gauge_count; i++)
        gauges[i].total = gauges[i].least = gauges[i].most = gauges[i].change;
    for (int side = EARLIER; side <= LATER; side++) {
        if (point->children[side] == JSLM_NONE)
            continue;
        point->reach = higher(point->reach, point_at(line, point->children[side])->reach);
        point->size += point_at(line, point->children[side])->size;
        const Gauge *child = gauges_at(line, point->children[side]);
        for (uint32_t i = 0; i < line->gauge_count; i++) {
            Gauge first = side == EARLIER ? child[i] : gauges[i];
            Gauge second = side == EARLIER ? gauges[i] : child[i];
            gauges[i].total = first.total + second.total;
            gauges[i].least = lower(first.least, first.total + second.least);
            gauges[i].most = higher(first.most, first.total + second.most);
        }
    }
}

static uint64_t priority(uint32_t index)
{
    return hash_mix(hash_mix(0, index), index);
}

/* Brings the sums above a point up to date, first hanging it in the subtree if it is new. Returns the root.
 */
static uint32_t settle(Line *line, uint32_t root, uint32_t index)
{
    if (root == JSLM_NONE || root == index) {
        sum_up(line, index);
        return index;
    }
    Point *point = point_at(line, root);
    int side = point_at(line, index)->time > point->time ? LATER : EARLIER;
    uint32_t child = settle(line, point->children[side], index);
    bool rises = priority(child) > priority(root);
    point->children[side] = rises ? point_at(line, child)->children[!side] : child;
    sum_up(line, root);
    if (!rises)
        return root;
    point_at(line, child)->children[!side] = root;
    sum_up(line, child);
    return child;
}

/* The point at a time. A new one is not in the tree until it is settled. */
static uint32_t point_for(Line *line, int64_t time)
{
    uint32_t index = line->root, neighbours[2] = {JSLM_NONE, JSLM_NONE};
    while (index != JSLM_NONE && point_at(line, index)->time != time) {
        int side = time > point_at(line, index)->time ? LATER : EARLIER;
        neighbours[!side] = index;
        index = point_at(line, index)->children[side];
    }
    if (index != JSLM_NONE)
        return index;
    index = (uint32_t)(line->points.length / sizeof(Point));
    line->points.length += sizeof(Point);
    line->gauges.length += line->gauge_count * sizeof(Gauge);
    *point_at(line, index) = (Point){.time = time,
                                     .own_reach = NO_REACH,
                                     .children = {JSLM_NONE, JSLM_NONE},
                                     .next = neighbours[LATER],
                                     .starting = JSLM_NONE,
                                     .ending = JSLM_NONE};
    if (neighbours[EARLIER] != JSLM_NONE)
        point_at(line, neighbours[EARLIER])->next = index;
    memset(gauges_at(line, index), 0, line->gauge_count * sizeof(Gauge));
    return index;
}

static void change_use(Line *line, uint32_t index, const Amounts *amounts, int sign)
{
    for (uint32_t i = 0; i < line->gauge_count; i++)
        gauges_at(line, index)[i].change += sign * amounts->of[i];
    line->root = settle(line, line->root, index);
}

static void add_end(Line *line, uint32_t number, const Amounts *amounts)
{
    Booking *booking = booking_at(line, number);
    if (booking->window.until == JSLM_FOREVER)
        return;
    uint32_t index = point_for(line, booking->window.until);
    Point *point = point_at(line, index);
    if (!is_empty(booking->window)) {
        booking->previous_ending = JSLM_NONE;
        booking->next_ending = point->ending;
        if (point->ending != JSLM_NONE)
            booking_at(line, point->ending)->previous_ending = number;
        point->ending = number;
    }
    change_use(line, index, amounts, -1);
}

static void remove_end(Line *line, const Booking *booking, const Amounts *amounts)
{
    if (booking->window.until == JSLM_FOREVER)
        return;
    uint32_t index = point_for(line, booking->window.until);
    change_use(line, index, amounts, +1);
    if (is_empty(booking->window))
        return;
    if (booking->previous_ending == JSLM_NONE)
        point_at(line, index)->ending = booking->next_ending;
    else
        booking_at(line, booking->previous_ending)->next_ending = booking->next_ending;
    if (booking->next_ending != JSLM_NONE)
        booking_at(line, booking->next_ending)->previous_ending = booking->previous_ending;
}

bool jslm_line_reserve(Line *line)
{
    return buffer_reserve(&line->bookings, sizeof(Booking)) &&
           buffer_reserve(&line->points, 3 * sizeof(Point)) &&
           buffer_reserve(&line->gauges, 3 * sizeof(Gauge) * line->gauge_count);
}

Booking *jslm_line_add(Line *line, Booking booking, const Amounts *amounts)
{
    uint32_t number = booking_count(line);
    uint32_t index = point_for(line, booking.window.from);
    Point *point = point_at(line, index);
    line->bookings.length += sizeof(Booking);
    booking.next_starting = point->starting;
    *booking_at(line, number) = booking;
    point->starting = number;
    point->own_reach = higher(point->own_reach, booking.window.until);
    change_use(line, index, amounts, +1);
    add_end(line, number, amounts);
    return booking_at(line, number);
}

/* After a booking that starts at a point has been given this end. */
static void renew_reach(Line *line, uint32_t index, int64_t end)
{
    Point *point = point_at(line, index);
    int64_t reach = end;
    for (uint32_t number = point->starting; number != JSLM_NONE && reach < point->own_reach;
         number = booking_at(line, number)->next_starting)
        reach = higher(reach, booking_at(line, number)->window.until);
    point->own_reach = reach;
    line->root = settle(line, line->root, index);
}

void jslm_line_move_end(Line *line, Booking *booking, int64_t end, const Amounts *amounts)
{
    remove_end(line, booking, amounts);
    booking->window.until = end;
    add_end(line, (uint32_t)(booking - booking_at(line, 0)), amounts);
    renew_reach(line, point_for(line, booking->window.from), end);
}

void jslm_line_empty(Line *line)
{
    line->bookings.length = line->points.length = line->gauges.length = 0;
    line->root = JSLM_NONE;
}

void jslm_line_free(Line *line)
{
    for (uint32_t i = 0; i < booking_count(line); i++)
        jslm_free_claim(&booking_at(line, i)->claim);
    jslm_buffer_free(&line->bookings);
    jslm_buffer_free(&line->points);
    jslm_buffer_free(&line->gauges);
}

/* ---- Reading it ---- */

const Point *jslm_point_from(const Line *line, int64_t time)
{
    const Point *found = NULL;
    for (const Point *point = point_at(line, line->root); point;
         point = point_at(line, point->children[point->time < time ? LATER : EARLIER]))
        found = point->time < time ? found : point;
    return found;
}

uint32_t jslm_points_before(const Line *line, int64_t time)
{
    uint32_t count = 0;
    for (const Point *point = point_at(line, line->root), *child; point; point = child) {
        child = point_at(line, point->children[point->time < time ? LATER : EARLIER]);
        if (point->time < time)
            count += point->size - (child ? child->size : 0);
    }
    return count;
}

/* How much the use has changed from just before a subtree to its root's time. */
static int64_t change_up_to(const Line *line, uint32_t index, uint32_t gauge)
{
    uint32_t earlier = point_at(line, index)->children[EARLIER];
    return gauges_at(line, index)[gauge].change +
           (earlier == JSLM_NONE ? 0 : gauges_at(line, earlier)[gauge].total);
}

typedef struct {
    const Line *line;
    uint32_t gauge;
    int64_t limit;
} Probe;

/* The first point after a time at which the use is within the limit. `use` is that before the subtree. */
static int64_t first_within(const Probe *probe, uint32_t index, int64_t use, int64_t after)
{
    if (index == JSLM_NONE || use + gauges_at(probe->line, index)[probe->gauge].least > probe->limit)
        return JSLM_FOREVER;
    const Point *point = point_at(probe->line, index);
    int64_t found =
        point->time > after ? first_within(probe, point->children[EARLIER], use, after) : JSLM_FOREVER;
    if (found != JSLM_FOREVER)
        return found;
    use += change_up_to(probe->line, index, probe->gauge);
    bool here = point->time > after && use <= probe->limit;
    return here ? point->time : first_within(probe, point->children[LATER], use, after);
}

/* The last point before a time at which the use is over the limit, or NULL. */
static const Point *last_over(const Probe *probe, uint32_t index, int64_t use, int64_t before)
{
    if (index == JSLM_NONE || use + gauges_at(probe->line, index)[probe->gauge].most <= probe->limit)
        return NULL;
    const Point *point = point_at(probe->line, index);
    if (point->time < before) {
        int64_t use_here = use + change_up_to(probe->line, index, probe->gauge);
        const Point *found = last_over(probe, point->children[LATER], use_here, before);
        if (found || use_here > probe->limit)
            return found ? found : point;
    }
    return last_over(probe, point->children[EARLIER], use, before);
}

/* A start before which the use goes over the limit in every window from this one on. */
static int64_t clear_of(const Probe *probe, Window window)
{
    const Point *over = last_over(probe, probe->line->root, 0, window.until);
    return over ? higher(window.from, first_within(probe, probe->line->root, 0, over->time)) : window.from;
}

int64_t jslm_next_room(const Line *line, const Amounts *limits, int64_t from, int64_t latest,
                       int64_t duration)
{
    for (uint32_t gauge = 0, passed = 0; passed < line->gauge_count;
         gauge = (gauge + 1) % line->gauge_count) {
        Probe probe = {line, gauge, limits->of[gauge]};
        int64_t start = probe.limit < 0 ? from : clear_of(&probe, window_of(from, duration));
        if (start > latest || start == JSLM_FOREVER)
            return JSLM_FOREVER;
        passed = start == from ? passed + 1 : 0;
        from = start;
    }
    return from;
}

static void visit_subtree(const Line *line, const Point *point, int64_t moment, BookingVisitor *visit,
                          void *context)
{
    while (point && point->reach > moment) {
        if (point->time > moment) {
            point = point_at(line, point->children[EARLIER]);
            continue;
        }
        visit_subtree(line, point_at(line, point->children[EARLIER]), moment, visit, context);
        if (point->own_reach > moment)
            EACH_STARTING (booking, line, point)
                if (booking->window.until > moment)
                    visit(context, booking);
        point = point_at(line, point->children[LATER]);
    }
}

void jslm_line_visit(const Line *line, int64_t moment, BookingVisitor *visit, void *context)
{
    visit_subtree(line, point_at(line, line->root), moment, visit, context);
}
