/*
 * Time. A search only reads an Availability, so matching over a window means having the one that the holds in
 * that window leave. The earliest start is the first allowed one or the end of a hold; they are tried in
 * order, by sliding the window on.
 *
 *   timeline.c   what a timeline offers, what is down, and what it has forgotten
 *   hold.c       holding, and changing a hold
 *   claim.c      turns an allocation, once, into ranges of positions and amounts of pools
 *   line.c       the times at which holds start and end, and how much of each type is in use between
 *   view.c       keeps a few windows, and slides them
 *   overlay.c    what the holds in one window leave, as they come and go
 *   memo.c       remembers which starts have been refused
 *   match.c      finds the earliest start
 *   obstacle.c   finds what stops a job that has none
 *   rivals/      says whose end it waited for
 */
#ifndef JSLM_TIME_TIMELINE_H
#define JSLM_TIME_TIMELINE_H

#include "runtime/match/bind/binding.h"
#include "runtime/time/line.h"
#include "runtime/time/overlay.h"

enum { VIEW_COUNT = 8 };

/* ---- view.c ---- */

/* What the bookings that overlap a window leave. */
typedef struct {
    Overlay overlay;
    Window window;      /* empty while the view is of no use */
    int64_t last_start; /* none of its bookings starts later */
    int64_t edge;       /* the moment that the overlay's levels are of */
    /* The first points after the window's start, after the edge, and from its end on; if `has_points`. */
    const Point *after_start, *after_edge, *beyond;
    bool has_points;
    uint32_t booking_count;
    uint64_t last_used;
} View;

/* One that is right for these types, given as type_bits. NULL when out of memory. */
View *jslm_view(jslm_timeline *timeline, const Availability *base, uint64_t types, Window window);
/* The next time at which a booking ends, for a view that was just given; or JSLM_FOREVER. */
int64_t jslm_next_end(const View *view, const Line *line);
/* Tells the views of a booking that has joined the line, or is about to leave it. */
/* For a trial: adds a booking that starts where the window ends. jslm_view then knows the view no more. */
void jslm_view_let_in(View *view, const Line *line, const Booking *booking);
void jslm_views_add(jslm_timeline *timeline, const Booking *booking);
void jslm_views_remove(jslm_timeline *timeline, const Booking *booking);
/* Call when the line's points may have moved in memory. */
void jslm_views_drop_points(jslm_timeline *timeline);
void jslm_views_forget(jslm_timeline *timeline);

/* ---- match.c ---- */

/* The most that others may use of each gauged type. False if the job needs more of some type than is up. */
bool jslm_gauge_limits(const jslm_timeline *timeline, const jslm_binding *binding, jslm_workspace *workspace,
                       Amounts *limits);
jslm_status jslm_check_time_call(const jslm_timeline *timeline, const jslm_binding *binding,
                                 const jslm_workspace *workspace, const jslm_time_options *options,
                                 jslm_error *error);
/* Of every type, from the latest start. NULL when out of memory. */
View *jslm_view_last_window(jslm_timeline *timeline, const jslm_time_options *options);
/* The types whose vertices the search will ask about. */
uint64_t jslm_types_read(const jslm_binding *binding, const jslm_workspace *workspace);

/* ---- memo.c ---- */

typedef struct {
    jslm_buffer families, form;
    HashTable index;
} Memo;

typedef struct Family Family;

/* Where the refusals that bear on a request are kept, until the memo is next used; or NULL. */
Family *jslm_find_family(Memo *memo, const jslm_binding *binding);
/* The first starts from `from` on that are not known to fail. */
Window jslm_unrefused(const Family *family, const jslm_binding *binding, int64_t from, int64_t duration);
/* Notes that a job that fits the idle timeline fits at none of these starts. Without memory, it does not. */
void jslm_note_refusal(Family *family, const jslm_binding *binding, Window starts, int64_t duration);
void jslm_clear_memo(Memo *memo);

/* ---- obstacle.c ---- */

/* The last answer, for a sweep's next job. Whatever changes the views drops it. */
typedef struct {
    jslm_buffer plan; /* empty if there is none */
    Window window;
    uint64_t budget;
    uint32_t hold;
} KnownObstacle;

/* ---- timeline.c ---- */

struct jslm_timeline {
    const jslm_cluster *cluster;
    Availability offered; /* with every host up; the cluster's own unless `within` */
    Availability up;      /* that, less what is down; the same arrays until there are `outages` */
    jslm_state *outages;  /* without jobs; NULL if nothing has ever been down */
    uint64_t *down;       /* and with them, a bit for each vertex that is marked down */
    bool within, vectors;
    bool outdated;                /* `up`, and all that follows from it, lags behind the outages */
    int64_t now;                  /* nothing before this matters any more */
    size_t garbage;               /* about how many bookings and points are of no more use */
    uint32_t gauged[MOST_GAUGES]; /* the types whose use the line adds up */
    Amounts capacity;             /* of `up` */
    Line line;
    uint64_t next_serial;
    Memo memo;
    KnownObstacle obstacle;
    View views[VIEW_COUNT];
    uint64_t view_clock;
};

static inline uint32_t down_count(const jslm_timeline *timeline)
{
    return timeline->outages ? timeline->outages->down_count : 0;
}

/* Catches up with outages, and drops garbage if there is much. Every public call begins with it. */
void jslm_tidy_timeline(jslm_timeline *timeline);
/* How much of each gauged type a claim takes from what is up. */
Amounts jslm_measure_claim(const jslm_timeline *timeline, const Claim *claim);

#endif
