/* A dispatcher on a sketched cluster, with a clock of its own and a log of its events. */
#ifndef JSL_TESTS_SCHEDULE_DESK_H
#define JSL_TESTS_SCHEDULE_DESK_H

#include "runtime/schedule/dispatch/dispatcher.h"
#include "tests/unit/runtime/match/sketch.h"

#define T0 ((int64_t)1800000000000)

typedef struct {
    Sketch sketch;
    Dispatcher *dispatcher;
    int64_t now;
    jslm_buffer plan, log; /* the log is like "start 1; deny 2: why; " */
    jslm_error error;
    void (*on_start)(const LiveJob *job); /* or NULL */
} Desk;

void desk_open(Desk *desk, const char *cluster);
void desk_close(Desk *desk);
/* It lasts until the next. */
jslm_plan desk_plan(Desk *desk, const char *job, double seconds);
jslm_status desk_submit(Desk *desk, LiveRequest request, const char *job, double seconds);
/* Works now, and at each time that the dispatcher asks for up to `until`. */
void desk_run(Desk *desk, int64_t until);

#endif
