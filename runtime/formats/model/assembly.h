/* libjslmatch's builder, for readers that make a cluster from the top down. Its refusals get a place. */
#ifndef JSL_FORMATS_MODEL_ASSEMBLY_H
#define JSL_FORMATS_MODEL_ASSEMBLY_H

#include "runtime/formats/error.h"

typedef struct {
    jslm_builder *builder;
    ClusterError *error;
    jslm_position position; /* in the file, of what is being added */
} Assembly;

/* After a fault they do nothing, and return JSLM_NONE or NULL. Close the assembly either way. */
bool assembly_open(Assembly *assembly, jslm_position position, ClusterError *error);
/* Returns the new vertex. The parent of a root is JSLM_NONE. */
uint32_t assembly_add(Assembly *assembly, uint32_t parent, jslm_vertex vertex);
/* A negative id is the next of the type. */
uint32_t assembly_add_plain(Assembly *assembly, uint32_t parent, const char *type, int64_t id);
void assembly_link(Assembly *assembly, jslm_edge edge);
void assembly_set_attribute(Assembly *assembly, uint32_t vertex, const char *key, const char *value);
void assembly_add_queue(Assembly *assembly, jslm_queue queue);
jslm_cluster *assembly_finish(Assembly *assembly);
void assembly_close(Assembly *assembly);

#endif
