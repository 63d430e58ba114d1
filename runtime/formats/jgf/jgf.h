/* The JSON Graph Format as Flux uses it (RFC 40), in today's style and the older ones. */
#ifndef JSL_FORMATS_JGF_H
#define JSL_FORMATS_JGF_H

#include "runtime/formats/json/stream.h"

/* The member of the graph's "metadata" that holds the queues. Fluxion looks only at "nodes" and "edges". */
#define JGF_QUEUES "jsl_queues"

jslm_cluster *jgf_read(Input *input, ClusterError *error);

/* Reads a graph that lies inside another document. */
typedef struct JgfReader JgfReader;

/* `opening` starts the graph's object; the tokens after it go to jgf_reader_token, a JsonVisitor. */
JgfReader *jgf_reader_of_graph(const JsonToken *opening, ClusterError *error);
bool jgf_reader_token(void *reader, const JsonToken *token);
jslm_cluster *jgf_reader_finish(JgfReader *reader);
void jgf_reader_free(JgfReader *reader);

#endif
