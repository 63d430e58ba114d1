/* A file or a block of memory, seen a chunk at a time, that knows the line and column of its bytes. */
#ifndef JSL_FORMATS_INPUT_H
#define JSL_FORMATS_INPUT_H

#include "runtime/formats/cluster.h"

enum { INPUT_CHUNK_SIZE = 256 * 1024 };

typedef struct {
    FILE *file;       /* NULL when reading memory */
    char *storage;    /* for a chunk of the file */
    const char *rest; /* memory still to be read, before any more of the file */
    size_t rest_size;

    const char *chunk;
    size_t chunk_size; /* 0 at the end */

    size_t counted; /* the offset in the chunk that `position` belongs to */
    jslm_position position;

    const char *mark; /* where the text starts, while it may be read again; else NULL */
    jslm_buffer kept; /* what has been read of a file since the mark */
} Input;

/* Loads the first chunk, less any byte-order mark. Set `file` or `rest` first, and close it either way. */
bool input_open(Input *input, ClusterError *error);
bool input_next_chunk(Input *input, ClusterError *error);
/* Marks the start of an input that was just opened. It can be gone back to once, even in a pipe. */
void input_mark(Input *input);
bool input_rewind(Input *input, ClusterError *error);
/* The place of an offset in the chunk. It counts on from the last call, so offsets must not go back. */
jslm_position input_position(Input *input, size_t offset);
void input_close(Input *input);

#endif
