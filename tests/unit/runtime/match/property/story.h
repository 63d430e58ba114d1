/* A story is a cluster and what happens on it, as plain data that can be played again and cut down. */
#ifndef JSL_TESTS_MATCH_PROPERTY_STORY_H
#define JSL_TESTS_MATCH_PROPERTY_STORY_H

#include "tests/unit/runtime/match/property/tally.h"

enum { MOST_EVENTS = 12 };

typedef struct {
    enum { START_JOB, END_JOB, TOGGLE_VERTEX } kind;
    ModelJob job;
    int policy; /* that the job is placed with, once every other has been tried */
    int vertex; /* that goes down or comes up */
    int luck;   /* picks the job that ends, a small budget and the random scores */
} Event;

typedef struct {
    ModelCluster cluster;
    Event events[MOST_EVENTS];
    int event_count;
} Script;

/* Returns the first fault, or NULL. `log` may be NULL. */
const char *story_play(const Script *script, Tally *tally, FILE *log);
/* Cuts a script down for as long as it shows the same fault. */
void story_shrink(Script *script, const char *fault);

#endif
