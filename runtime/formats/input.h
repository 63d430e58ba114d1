/* A file or a block of memory, seen a chunk at a time, that knows the line and column of its bytes. */
#ifndef JSL_FORMATS_INPUT_H
#define JSL_FORMATS_INPUT_H

#include "runtime/formats/cluster.h"

enum { INPUT_CHUNK_SIZE = 256 * 1024 };

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

typedef struct {
    FILE *file;       /* NULL when reading memory */
    const char *path; /* for the files that it includes; NULL if it may open none */
    char *storage;    /* holds the chunk of a file */
    size_t capacity;
    const char *rest; /* memory still to be read; with a file, what was read of it before opening */
    size_t rest_size;

    const char *chunk;
    size_t chunk_size; /* 0 at the end */

    size_t counted; /* the offset in the chunk that `position` belongs to */
    jslm_position position;

    bool is_marked;    /* set it just after opening, to rewind later */
    size_t since_mark; /* the bytes that are kept before the chunk */
} Input;

/* Clears `error` and loads the first chunk less any BOM. Set `file` or `rest` first; always close it. */
bool input_open(Input *input, ClusterError *error);
/* Drops the first `used` bytes of the chunk, and adds to what is left unless the input has ended. */
bool input_advance(Input *input, size_t used, ClusterError *error);
/* Appends all that is left, for a format that is not read as a stream and so has a limit on its size. */
bool input_read_all(Input *input, const char *format, int most_mebibytes, jslm_buffer *text,
                    ClusterError *error);
/* Goes back to the start of an input that was marked, even in a pipe. That ends the mark. */
void input_rewind(Input *input);
/* The place of an offset in the chunk. It counts on from the last call, so offsets must not go back. */
jslm_position input_position(Input *input, size_t offset);
uint32_t input_count_characters(const char *at, const char *end);
void input_close(Input *input);

#endif
