/* Finds a cycle among the edges of any subsystem. */
#ifndef JSL_FORMATS_MODEL_CYCLE_H
#define JSL_FORMATS_MODEL_CYCLE_H

#include "jslmatch.h"

enum { ARC_SUBSYSTEM, ARC_FROM, ARC_TO };

/* Set the first two fields and leave the rest zero. */
typedef struct {
    uint32_t key[3];
    jslm_position position;
    enum { ARC_UNSEEN, ARC_ON_PATH, ARC_DONE } progress; /* these three are kept in a vertex's first arc */
    uint32_t next, caller; /* its next arc to follow, and the vertex that led here */
} Arc;

/* Sorts a buffer of arcs, and returns one that closes a cycle or else NULL. */
const Arc *cycle_find(jslm_buffer *buffer);

#endif
