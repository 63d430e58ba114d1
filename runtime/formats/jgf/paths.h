/*
 * The "paths" of a JGF vertex: where it stands in each subsystem. Fluxion needs them, and takes a path of one
 * step for the root of its subsystem, of which it allows only one.
 */
#ifndef JSL_FORMATS_JGF_PATHS_H
#define JSL_FORMATS_JGF_PATHS_H

#include "runtime/formats/json/out.h"
#include "runtime/formats/model/name_table.h"
#include "runtime/formats/model/subgraph.h"

#define ADDED_ROOT_NAME "cluster0"

typedef struct {
    const jslm_cluster *cluster;
    bool adds_root;          /* containment has several roots, so the graph gets one more above them */
    NameTable subsystems;    /* those other than containment */
    jslm_buffer memberships; /* of Membership, by vertex and subsystem */
    uint32_t *root_counts;   /* by subsystem */
    jslm_buffer path;
} JgfPaths;

/* False when out of memory. Close it either way. */
bool jgf_paths_open(JgfPaths *paths, const Subgraph *subgraph);
void jgf_paths_write(JgfPaths *paths, uint32_t vertex, Writer *out);
void jgf_paths_close(JgfPaths *paths);

bool is_in_containment(const jslm_vertex_info *info);
/* Appends the name that a vertex was given, or else its type and id. */
void append_vertex_name(Writer *out, const jslm_vertex_info *info);

#endif
