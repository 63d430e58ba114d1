#include "compiler/base/source.h"

#include "runtime/util/bisect.h"

#include <string.h>

enum { MARK_SPACING = 64 };

/* Filled in on first use, since most compilations show no position. */
typedef struct LineIndex {
    Arena *arena;
    VECTOR(uint32_t) starts;
    VECTOR(uint32_t) editor_starts;
    VECTOR(uint32_t) utf16_marks; /* the units before each MARK_SPACING bytes */
    /* The last answer, from which the next counts on: a whole file may be one line. */
    uint32_t last_offset;
    Position last;
} LineIndex;

Source *source_new(Arena *arena, const char *name, const char *text, size_t length)
{
    Source *source = NEW(arena, Source);
    *source = (Source){.name = name, .identity = name, .text = text, .length = (uint32_t)length};
    source->origin.source = source;
    source->lines = NEW(arena, LineIndex);
    source->lines->arena = arena;
    return source;
}

Span source_span(const Source *source, size_t start, size_t end)
{
    return (Span){&source->origin, (uint32_t)start, (uint32_t)end};
}

uint32_t source_start(const Source *source)
{
    return starts_with(source->text, "\xEF\xBB\xBF") ? 3 : 0;
}

bool source_uses_crlf(const Source *source)
{
    const char *newline = memchr(source->text, '\n', source->length);
    return newline && newline > source->text && newline[-1] == '\r';
}

static LineIndex *line_index(const Source *source)
{
    LineIndex *index = source->lines;
    if (index->starts.count)
        return index;
    PUSH(index->arena, index->starts, source_start(source));
    const char *end = source->text + source->length;
    for (const char *at = source->text; (at = memchr(at, '\n', (size_t)(end - at))); at++)
        PUSH(index->arena, index->starts, (uint32_t)(at + 1 - source->text));
    return index;
}

static uint32_t line_holding(const uint32_t *starts, uint32_t count, uint32_t offset)
{
    uint32_t line;
    BISECT(line, count - 1, starts[line + 1] <= offset);
    return line;
}

Position source_position(const Source *source, uint32_t offset)
{
    LineIndex *index = line_index(source);
    uint32_t low = line_holding(index->starts.items, index->starts.count, offset);
    if (index->last.line != low + 1) {
        index->last = (Position){low + 1, 1};
        index->last_offset = index->starts.items[low];
    }
    for (; index->last_offset < offset && index->last_offset < source->length; index->last_offset++)
        index->last.column += (source->text[index->last_offset] & 0xC0) != 0x80;
    while (index->last_offset > offset && index->last_offset > index->starts.items[low])
        index->last.column -= (source->text[--index->last_offset] & 0xC0) != 0x80;
    return index->last;
}

Span source_line(const Source *source, uint32_t line)
{
    const LineIndex *index = line_index(source);
    if (line == 0 || line > index->starts.count)
        return source_span(source, source->length, source->length);
    uint32_t start = index->starts.items[line - 1];
    uint32_t end = line < index->starts.count ? index->starts.items[line] - 1 : source->length;
    return source_span(source, start, end - (end > start && source->text[end - 1] == '\r'));
}

static const LineIndex *editor_index(const Source *source)
{
    LineIndex *index = source->lines;
    if (index->editor_starts.count)
        return index;
    PUSH(index->arena, index->editor_starts, 0);
    for (uint32_t at = 0; at < source->length; at++)
        if (source->text[at] == '\n' || (source->text[at] == '\r' && source->text[at + 1] != '\n'))
            PUSH(index->arena, index->editor_starts, at + 1);
    return index;
}

uint32_t source_editor_line(const Source *source, uint32_t offset, uint32_t *start)
{
    const LineIndex *index = editor_index(source);
    uint32_t line = line_holding(index->editor_starts.items, index->editor_starts.count, offset);
    *start = index->editor_starts.items[line];
    return line;
}

static uint32_t utf16_length(const char *bytes, size_t size)
{
    uint32_t units = 0;
    for (size_t i = 0; i < size; i++)
        units += utf16_units((unsigned char)bytes[i]);
    return units;
}

uint32_t source_utf16_before(const Source *source, uint32_t offset)
{
    LineIndex *index = source->lines;
    if (!index->utf16_marks.count)
        PUSH(index->arena, index->utf16_marks, 0);
    size_t mark = offset / MARK_SPACING;
    for (size_t last = index->utf16_marks.count - 1; last < mark; last++) {
        uint32_t units =
            index->utf16_marks.items[last] + utf16_length(source->text + last * MARK_SPACING, MARK_SPACING);
        PUSH(index->arena, index->utf16_marks, units);
    }
    return index->utf16_marks.items[mark] +
           utf16_length(source->text + mark * MARK_SPACING, offset % MARK_SPACING);
}

const Source *span_source(Span span)
{
    return span.origin ? span.origin->source : NULL;
}

Span span_join(Span first, Span last)
{
    return (Span){first.origin, first.start, last.end};
}

char *span_text(Arena *arena, Span span)
{
    return arena_strndup(arena, span.origin->source->text + span.start, span.end - span.start);
}

const char *path_beside(Arena *arena, const char *path, const char *name)
{
    const char *slash = strrchr(path, '/');
    return slash && name[0] != '/' ? arena_printf(arena, "%.*s%s", (int)(slash + 1 - path), path, name)
                                   : name;
}

const char *source_relative_path(Arena *arena, const Source *source, const char *path)
{
    return path_beside(arena, source->name, path);
}
