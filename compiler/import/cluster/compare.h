/* What one cluster says that another does not, whatever the order of their vertices and edges. */
#ifndef JSL_IMPORT_CLUSTER_COMPARE_H
#define JSL_IMPORT_CLUSTER_COMPARE_H

#include "compiler/base/text.h"
#include "jslmatch.h"

/* One phrase for each kind of thing that `other` lacks: "the name of node 0 (and 17 more)". */
Strings cluster_lacks(Arena *arena, const jslm_cluster *other, const jslm_cluster *cluster, bool edges_only);

#endif
