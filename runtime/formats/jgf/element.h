/* One vertex or edge of a JGF file as it was written, and what it means. */
#ifndef JSL_FORMATS_JGF_ELEMENT_H
#define JSL_FORMATS_JGF_ELEMENT_H

#include "runtime/formats/model/graph.h"

typedef enum {
    JGF_KEY, /* a vertex's outer "id", by which edges name it */
    JGF_TYPE,
    JGF_BASENAME,
    JGF_NAME,
    JGF_UNIT,
    JGF_SOURCE,
    JGF_TARGET,
    JGF_SUBSYSTEM, /* of an edge; of a vertex, the first that it has a path in */
    JGF_RELATION,
    JGF_PAIRS, /* "key\0value\0"...: a vertex's properties, or an old edge's relation in each subsystem */
    JGF_TEXT_COUNT,
} JgfText;

typedef enum { JGF_ID, JGF_UNIQUE_ID, JGF_RANK, JGF_SIZE, JGF_NUMBER_COUNT } JgfNumber;

#define JGF_ABSENT INT64_MIN

/* Start from {0}. Its buffers serve one element after another. */
typedef struct {
    jslm_position position;
    jslm_buffer texts[JGF_TEXT_COUNT]; /* empty when absent */
    int64_t numbers[JGF_NUMBER_COUNT];
    bool down;
    bool in_containment, has_parent; /* by its paths */
} JgfElement;

void jgf_element_start(JgfElement *element, jslm_position position);
bool jgf_element_add_vertex(JgfElement *element, Graph *graph);
bool jgf_element_add_edge(const JgfElement *element, Graph *graph);
void jgf_element_free(JgfElement *element);

#endif
