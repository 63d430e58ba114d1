/*
 * Time. A search only reads an Availability, so matching over a window means building the one that the holds
 * in that window leave. The earliest start is the first allowed one or the end of a hold; they are tried in
 * order.
 *
 *   timeline.c         what a timeline offers; holding and releasing
 *   timeline_claim.c   turns an allocation, once, into ranges of positions and amounts of pools
 *   timeline_line.c    the times at which holds start and end, and how much of each type is in use between
 *   timeline_view.c    lays the holds of a window over what is offered
 *   timeline_memo.c    remembers which starts a request has been refused
 *   timeline_match.c   finds the earliest start
 */
#ifndef JSLM_TIMELINE_H
#define JSLM_TIMELINE_H

#include "runtime/match/binding.h"
#include "runtime/match/state.h"
#include "runtime/match/wide.h"

enum { MOST_GAUGES = 8, VIEW_COUNT = 8 };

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

/* ---- timeline_claim.c ---- */

typedef struct {
    uint32_t position;
    uint64_t amount;
} Draw;

/* What an allocation keeps from others. Each list ascends, without overlaps; all lie in one block. */
typedef struct {
    Draw *draws;
    Range *owned;   /* exclusive vertices and all in them */
    Range *touched; /* shared, drawn from, or above something used */
    uint32_t draw_count, owned_count, touched_count;
} Claim;

bool jslm_make_claim(Claim *claim, const jslm_allocation *allocation);
void jslm_free_claim(Claim *claim);
bool jslm_claim_owns(const Claim *claim, uint32_t position);
bool jslm_claim_fits(const Claim *claim, const jslm_timeline *timeline, const Availability *available);

static inline uint64_t amount_at(const jslm_cluster *cluster, uint32_t position)
{
    return shape_of(cluster, cluster->vertex_at[position])->amount;
}

/* ---- timeline_line.c ---- */

typedef struct {
    Window window; /* empty once it is dropped */
    Claim claim;
    uint32_t next_starting, next_ending, previous_ending; /* at the same point */
} Booking;

/* How much there is of each gauged type. */
typedef struct {
    int64_t of[MOST_GAUGES];
} Amounts;

typedef struct {
    jslm_buffer bookings, points, gauges;
    uint32_t root, gauge_count;
} Line;

static inline Booking *booking_at(const Line *line, uint32_t index)
{
    return (Booking *)line->bookings.data + index;
}

static inline size_t booking_count(const Line *line)
{
    return line->bookings.length / sizeof(Booking);
}

/* Makes room for one of the two calls that follow, which then cannot fail. */
bool jslm_line_reserve(Line *line);
/* The line takes the claim over. Returns the booking's number. */
uint32_t jslm_line_add(Line *line, Window window, Claim claim, const Amounts *amounts);
/* `end` lies in the booking's window. */
void jslm_line_shorten(Line *line, uint32_t booking, int64_t end, const Amounts *amounts);
void jslm_line_free(Line *line);

/* These two return JSLM_FOREVER if there is no such time. */
int64_t jslm_next_start(const Line *line, int64_t from);
/* The first time, up to `latest`, from which no more than `limits` is in use for all of `duration`. */
int64_t jslm_next_room(const Line *line, const Amounts *limits, int64_t from, int64_t latest,
                       int64_t duration);

/* Tells, in order of time, of each booking that overlaps a window, and of those that end inside it. */
typedef void BookingVisitor(void *context, const Booking *booking, bool ends);
void jslm_line_visit(const Line *line, Window window, BookingVisitor *visit, void *context);

/* ---- timeline_view.c ---- */

/* What some bookings leave. It serves every window that overlaps just those. */
typedef struct {
    jslm_state state;         /* as much of one as policies and reasons read: it has no `uses` */
    const Availability *base; /* that they lie over; NULL while the view is of no use */
    const uint64_t *origin;   /* the open bits of what `state.now` equals outside the changed blocks */
    uint64_t *changed;        /* a bit for each block */
    Window window;
    int64_t last_start, first_end; /* among them */
    uint64_t last_used;
} View;

/* Takes the memory for a view, unless it has it. */
bool jslm_prepare_view(View *view, const jslm_cluster *cluster);
void jslm_free_view(View *view);
/* NULL when out of memory. */
View *jslm_view(jslm_timeline *timeline, const Availability *base, Window window);
void jslm_views_add(jslm_timeline *timeline, const Booking *booking);
void jslm_views_forget(jslm_timeline *timeline, Window changed);

/* ---- timeline_memo.c ---- */

typedef struct {
    jslm_buffer requests;
    Table index;
} Memo;

typedef struct Refusals Refusals;

/* NULL unless some were noted. They last until the memo changes. */
const Refusals *jslm_find_refusals(const Memo *memo, const jslm_binding *binding);
/* `from`, or a later start if all before that are known to fail. */
int64_t jslm_skip_refused(const Refusals *refusals, int64_t from, int64_t duration);
/* Notes that a job that fits the idle timeline fits at none of these starts. Without memory, it does not. */
void jslm_note_refusal(Memo *memo, const jslm_binding *binding, Window starts, int64_t duration);
void jslm_clear_memo(Memo *memo);

struct jslm_timeline {
    const jslm_cluster *cluster;
    Availability offered; /* with every host up; the cluster's own unless `within` */
    Availability up;      /* that, less what is down; the same arrays while `down_count` is 0 */
    uint32_t down_count;
    bool within, vectors;
    uint32_t gauged[MOST_GAUGES]; /* the types whose use the line adds up */
    Amounts capacity;             /* of `up` */
    Line line;
    Memo memo;
    View views[VIEW_COUNT];
    uint64_t view_clock;
    uint64_t *levels; /* what bookings draw from each pool while a view is built; else all 0 */
};

#endif
