/*
 * The change points: a tree by time, balanced as a treap. A point lists the bookings that start and end at
 * it, and says by how much the use of each gauged type changes there. Each subtree sums those changes up, so
 * a stretch that is too full, however long, is passed in one descent.
 */
#include "runtime/match/timeline.h"

enum { EARLIER, LATER };

#define NO_REACH INT64_MIN

typedef struct {
    int64_t time;
    int64_t own_reach, reach; /* the last end of what starts here, and in the subtree; or NO_REACH */
    uint32_t children[2];
    uint32_t starting, ending; /* the first booking of each list */
} Point;

/* One type at one point. All but `change` are of the subtree, counted from the use just before it. */
typedef struct {
    int64_t change, total, least, most;
} Gauge;

static Point *point_at(const Line *line, uint32_t index)
{
    return (Point *)line->points.data + index;
}

static Gauge *gauges_at(const Line *line, uint32_t index)
{
    return (Gauge *)line->gauges.data + (size_t)index * line->gauge_count;
}

static int64_t lower(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static int64_t higher(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* ---- Changing the line ---- */

static void sum_up(Line *line, uint32_t index)
{
    Point *point = point_at(line, index);
    Gauge *gauges = gauges_at(line, index);
    point->reach = point->own_reach;
    for (uint32_t i = 0; i < line->gauge_count; i++)
        gauges[i].total = gauges[i].least = gauges[i].most = gauges[i].change;
    for (int side = EARLIER; side <= LATER; side++) {
        if (point->children[side] == JSLM_NONE)
            continue;
        point->reach = higher(point->reach, point_at(line, point->children[side])->reach);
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
    uint32_t index = line->root;
    while (index != JSLM_NONE && point_at(line, index)->time != time)
        index = point_at(line, index)->children[time > point_at(line, index)->time ? LATER : EARLIER];
    if (index != JSLM_NONE)
        return index;
    index = (uint32_t)(line->points.length / sizeof(Point));
    line->points.length += sizeof(Point);
    line->gauges.length += line->gauge_count * sizeof(Gauge);
    *point_at(line, index) = (Point){time, NO_REACH, NO_REACH, {JSLM_NONE, JSLM_NONE}, JSLM_NONE, JSLM_NONE};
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
    if (booking->window.from < booking->window.until) {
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
    if (booking->previous_ending == JSLM_NONE)
        point_at(line, index)->ending = booking->next_ending;
    else
        booking_at(line, booking->previous_ending)->next_ending = booking->next_ending;
    if (booking->next_ending != JSLM_NONE)
        booking_at(line, booking->next_ending)->previous_ending = booking->previous_ending;
    change_use(line, index, amounts, +1);
}

bool jslm_line_reserve(Line *line)
{
    return buffer_reserve(&line->bookings, sizeof(Booking)) &&
           buffer_reserve(&line->points, 2 * sizeof(Point)) &&
           buffer_reserve(&line->gauges, 2 * sizeof(Gauge) * line->gauge_count);
}

uint32_t jslm_line_add(Line *line, Window window, Claim claim, const Amounts *amounts)
{
    uint32_t number = (uint32_t)booking_count(line);
    uint32_t index = point_for(line, window.from);
    Point *point = point_at(line, index);
    line->bookings.length += sizeof(Booking);
    *booking_at(line, number) = (Booking){.window = window, .claim = claim, .next_starting = point->starting};
    point->starting = number;
    point->own_reach = higher(point->own_reach, window.until);
    change_use(line, index, amounts, +1);
    add_end(line, number, amounts);
    return number;
}

static void shorten_reach(Line *line, uint32_t index)
{
    Point *point = point_at(line, index);
    int64_t reach = NO_REACH;
    for (uint32_t number = point->starting; number != JSLM_NONE && reach < point->own_reach;
         number = booking_at(line, number)->next_starting)
        reach = higher(reach, booking_at(line, number)->window.until);
    point->own_reach = reach;
    line->root = settle(line, line->root, index);
}

void jslm_line_shorten(Line *line, uint32_t booking, int64_t end, const Amounts *amounts)
{
    Booking *shortened = booking_at(line, booking);
    remove_end(line, shortened, amounts);
    shortened->window.until = end;
    add_end(line, booking, amounts);
    shorten_reach(line, point_for(line, shortened->window.from));
    if (end == shortened->window.from)
        jslm_free_claim(&shortened->claim);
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

static int64_t first_start(const Line *line, uint32_t index, int64_t from)
{
    if (index == JSLM_NONE || point_at(line, index)->reach <= from)
        return JSLM_FOREVER;
    const Point *point = point_at(line, index);
    int64_t found = point->time > from ? first_start(line, point->children[EARLIER], from) : JSLM_FOREVER;
    if (found != JSLM_FOREVER)
        return found;
    bool here = point->time >= from && point->own_reach > point->time;
    return here ? point->time : first_start(line, point->children[LATER], from);
}

int64_t jslm_next_start(const Line *line, int64_t from)
{
    return first_start(line, line->root, from);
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
        int64_t start = clear_of(&(Probe){line, gauge, limits->of[gauge]}, window_of(from, duration));
        if (start > latest || start == JSLM_FOREVER)
            return JSLM_FOREVER;
        passed = start == from ? passed + 1 : 0;
        from = start;
    }
    return from;
}

typedef struct {
    const Line *line;
    Window window;
    BookingVisitor *visit;
    void *context;
} Walk;

static void visit_point(const Walk *walk, const Point *point)
{
    const Line *line = walk->line;
    int64_t now = higher(point->time, walk->window.from);
    for (uint32_t number = point->ending; number != JSLM_NONE && point->time > walk->window.from;
         number = booking_at(line, number)->next_ending)
        walk->visit(walk->context, booking_at(line, number), true);
    for (uint32_t number = point->starting; number != JSLM_NONE && point->own_reach > now;
         number = booking_at(line, number)->next_starting)
        if (booking_at(line, number)->window.until > now)
            walk->visit(walk->context, booking_at(line, number), false);
}

/* `past`: the whole subtree lies at or before the window's start, so only what reaches beyond it matters. */
static void visit_subtree(const Walk *walk, uint32_t index, bool past)
{
    if (index == JSLM_NONE || (past && point_at(walk->line, index)->reach <= walk->window.from))
        return;
    const Point *point = point_at(walk->line, index);
    visit_subtree(walk, point->children[EARLIER], point->time <= walk->window.from);
    if (point->time >= walk->window.until)
        return;
    visit_point(walk, point);
    visit_subtree(walk, point->children[LATER], past);
}

void jslm_line_visit(const Line *line, Window window, BookingVisitor *visit, void *context)
{
    visit_subtree(&(Walk){line, window, visit, context}, line->root, false);
}
