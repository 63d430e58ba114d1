/* Tells a cluster's format from its content. */
#ifndef JSL_FORMATS_DETECT_H
#define JSL_FORMATS_DETECT_H

#include "runtime/formats/input.h"

typedef jslm_cluster *ClusterReader(Input *input, ClusterError *error);

/* The reader for an input that was just opened, and is left at its start. NULL after filling in the error. */
ClusterReader *detect_reader(Input *input, ClusterError *error);
/* Whether the input shows itself to be a cluster, and not something like one. It is read some way. */
bool detect_cluster(Input *input);

#endif
