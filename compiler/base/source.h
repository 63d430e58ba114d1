/* Input files and places in them. A place is a byte range; its line is found only when it is shown. */
#ifndef JSL_BASE_SOURCE_H
#define JSL_BASE_SOURCE_H

#include "compiler/base/text.h"

typedef struct Source Source;
typedef struct Origin Origin;

/* A zeroed Span is no place. */
typedef struct {
    const Origin *origin;
    uint32_t start, end;
} Span;

/*
 * A source, and how evaluation came to be reading it. Each expansion of a template or a sweep has its own,
 * so any later pass that blames a Span also names the call and the values that led there.
 */
struct Origin {
    const Source *source;
    Span call;                                           /* no place for the file itself */
    void (*describe)(const Origin *origin, Text *words); /* set when `call` is */
    Span (*row)(const Origin *origin); /* or NULL; where in a file its values are from, if they are */
};

struct Source {
    const char *name;     /* as the user gave it */
    const char *identity; /* the same for two names of one file */
    const char *text;     /* followed by a NUL */
    uint32_t length;
    bool builtin; /* part of the standard library */
    Origin origin;
    struct LineIndex *lines;
};

/* Both count from 1; the column counts characters. */
typedef struct {
    uint32_t line, column;
} Position;

/* `text` is not copied, and must have a NUL at `length`. */
Source *source_new(Arena *arena, const char *name, const char *text, size_t length);
Span source_span(const Source *source, size_t start, size_t end);
/* Where the text starts, after any byte-order mark. */
uint32_t source_start(const Source *source);
bool source_uses_crlf(const Source *source); /* as its first line does */
Position source_position(const Source *source, uint32_t offset);
/* A line without its ending; past the last line, the empty end of the file. */
Span source_line(const Source *source, uint32_t line);

/* As editors count them: from 0, with a lone CR ending one too. `start` gets the offset at which it starts.
 */
uint32_t source_editor_line(const Source *source, uint32_t offset, uint32_t *start);
/* The UTF-16 units before an offset that is not past the end. Quick however long the line is. */
uint32_t source_utf16_before(const Source *source, uint32_t offset);

/* How many the character that starts with this byte takes; 0 within one. */
static inline uint32_t utf16_units(unsigned char byte)
{
    return (byte & 0xC0) == 0x80 ? 0 : byte >= 0xF0 ? 2 : 1;
}

const Source *span_source(Span span); /* NULL for no place */
Span span_join(Span first, Span last);
char *span_text(Arena *arena, Span span);

/* How the compiler reaches files, so that an editor or a fuzzer needs no disk. */
typedef struct {
    /* Returns NULL and sets `why` on failure. Refuses more than MAX_TEXT_BYTES. */
    const Source *(*load)(void *context, Arena *arena, const char *path, const char **why);
    void *context;
    /*
     * The paths that match, in any order, as seen from where jsl was called. `folder` is no pattern, and is
     * empty or ends in a slash. Gives none and sets `why` on failure.
     */
    Strings (*glob)(void *context, Arena *arena, const char *folder, const char *pattern, const char **why);
} Loader;

/* `name` as seen from the folder that `path` is in. */
const char *path_beside(Arena *arena, const char *path, const char *name);
/* `path` as seen from the folder that holds `source`. */
const char *source_relative_path(Arena *arena, const Source *source, const char *path);

#endif
