/* Diagnostics for a person. Whatever the source holds, the underline stays under its place. */
#include "compiler/base/render/render.h"

#include <locale.h>
#include <string.h>
#include <wchar.h>

/* A long line is cut to this many bytes before the place, of the place, and after it. */
enum { TAB_WIDTH = 4, WHOLE_LINE = 160, SHOWN_BEFORE = 50, SHOWN_PLACE = 70, SHOWN_AFTER = 40 };

#define BOLD "\033[1m"
#define RED "\033[1;31m"
#define GREEN "\033[1;32m"
#define YELLOW "\033[1;33m"
#define BLUE "\033[1;34m"
#define CYAN "\033[1;36m"

static bool is_hidden(uint32_t code_point)
{
    bool control = code_point < ' ' || (code_point >= 0x7F && code_point < 0xA0);
    bool reorders =
        (code_point >= 0x2028 && code_point <= 0x202E) || (code_point >= 0x2066 && code_point <= 0x2069);
    return control || reorders || code_point == 0x200B || code_point == 0xFEFF;
}

/* Asks a UTF-8 locale, whatever the user's is; `utf8` is opened on first need. */
static size_t columns_of(uint32_t code_point, locale_t *utf8)
{
    if (code_point < 0x80)
        return 1;
    if (!*utf8)
        *utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    if (!*utf8)
        return 1;
    locale_t previous = uselocale(*utf8);
    int columns = wcwidth((wchar_t)code_point);
    uselocale(previous);
    return columns < 0 ? 1 : (size_t)columns;
}

static size_t add_visible_bytes(Text *text, const char *bytes, size_t length)
{
    locale_t utf8 = (locale_t)0;
    size_t columns = 0;
    for (size_t at = 0; at < length;) {
        uint32_t code_point = 0;
        size_t size = utf8_decode(bytes + at, length - at, &code_point);
        size_t before = text->length;
        bool is_shown = size && !is_hidden(code_point);
        if (is_shown)
            text_add_bytes(text, bytes + at, size);
        else if (!size)
            text_printf(text, "<%02X>", (unsigned char)bytes[at]);
        else if (code_point == '\t')
            text_add_repeated(text, ' ', TAB_WIDTH);
        else
            text_printf(text, "<U+%04X>", code_point);
        columns += is_shown ? columns_of(code_point, &utf8) : text->length - before;
        at += size ? size : 1;
    }
    if (utf8)
        freelocale(utf8);
    return columns;
}

size_t text_add_visible(Text *text, const char *string)
{
    return add_visible_bytes(text, string, strlen(string));
}

void set_style(const Painter *painter, const char *style)
{
    if (painter->colour && style)
        text_add(painter->text, style);
}

void reset_style(const Painter *painter, const char *style)
{
    set_style(painter, style ? "\033[0m" : NULL);
}

void paint(const Painter *painter, const char *style, const char *words)
{
    set_style(painter, style);
    text_add_visible(painter->text, words);
    reset_style(painter, style);
}

static void add_margin(const Painter *painter, const char *mark)
{
    text_add_repeated(painter->text, ' ', painter->gutter);
    paint(painter, BLUE, mark);
}

static const char *style_of(Severity severity)
{
    return severity == SEVERITY_ERROR ? RED : YELLOW;
}

static void add_heading(const Painter *painter, Severity severity, Code code, const char *message)
{
    set_style(painter, style_of(severity));
    text_printf(painter->text, "%s[%s]", severity_name(severity), code_info(code)->name);
    reset_style(painter, style_of(severity));
    text_add(painter->text, ": ");
    paint(painter, BOLD, message);
    text_add_char(painter->text, '\n');
}

static void add_location(const Painter *painter, const char *file, Position position)
{
    add_margin(painter, "--> ");
    text_add_visible(painter->text, file);
    if (position.line)
        text_printf(painter->text, ":%u:%u", position.line, position.column);
    text_add_char(painter->text, '\n');
}

static uint32_t clamp(uint32_t offset, uint32_t least, uint32_t most)
{
    if (offset < least)
        return least;
    return offset < most ? offset : most;
}

/* Moves an offset in the middle of a character on to the next one. */
static uint32_t character_start(const char *bytes, uint32_t offset, uint32_t end)
{
    for (int moved = 0; moved < 3 && offset < end && (bytes[offset] & 0xC0) == 0x80; moved++)
        offset++;
    return offset;
}

/* The part of a line to show, and of that the part to underline. */
typedef struct {
    uint32_t first, place_start, place_end, last;
} Window;

static Window choose_window(const char *bytes, Span line, Span place)
{
    uint32_t start = clamp(place.start, line.start, line.end);
    Window window = {line.start, start, clamp(place.end, start, line.end), line.end};
    if (line.end - line.start <= WHOLE_LINE)
        return window;
    if (start - line.start > SHOWN_BEFORE)
        window.first = character_start(bytes, start - SHOWN_BEFORE, start);
    bool place_is_cut = window.place_end - start > SHOWN_PLACE;
    if (place_is_cut)
        window.last = window.place_end = character_start(bytes, start + SHOWN_PLACE, window.place_end);
    else if (line.end - window.place_end > SHOWN_AFTER)
        window.last = character_start(bytes, window.place_end + SHOWN_AFTER, line.end);
    return window;
}

static void add_excerpt(const Painter *painter, Span place, uint32_t line_number, const char *style,
                        char mark)
{
    Text *text = painter->text;
    const Source *source = span_source(place);
    Span line = source_line(source, line_number);
    Window window = choose_window(source->text, line, place);

    set_style(painter, BLUE);
    text_printf(text, "%*u | ", (int)painter->gutter, line_number);
    reset_style(painter, BLUE);
    size_t indent = window.first > line.start ? text_add_visible(text, "...") : 0;
    indent += add_visible_bytes(text, source->text + window.first, window.place_start - window.first);
    size_t width =
        add_visible_bytes(text, source->text + window.place_start, window.place_end - window.place_start);
    add_visible_bytes(text, source->text + window.place_end, window.last - window.place_end);
    text_add(text, window.last < line.end ? "...\n" : "\n");

    add_margin(painter, " | ");
    text_add_repeated(text, ' ', indent);
    set_style(painter, style);
    text_add_repeated(text, mark, width ? width : 1);
    reset_style(painter, style);
    text_add_char(text, '\n');
}

static void add_place(const Painter *painter, Span place, const char *style, char mark)
{
    const Source *source = span_source(place);
    if (!source)
        return;
    Position position = source_position(source, place.start);
    add_location(painter, source->name, position);
    if (!source->length)
        return;
    add_margin(painter, " |");
    text_add_char(painter->text, '\n');
    add_excerpt(painter, place, position.line, style, mark);
}

static void add_remark(const Painter *painter, const char *style, const char *kind, const char *message)
{
    add_margin(painter, " = ");
    paint(painter, style, kind);
    text_add(painter->text, ": ");
    text_add_visible(painter->text, message);
    text_add_char(painter->text, '\n');
}

/* The larger of `gutter` and the digits of the place's line number. */
static size_t widen_gutter(size_t gutter, Span place)
{
    size_t digits = 1;
    if (span_source(place))
        for (uint32_t line = source_position(span_source(place), place.start).line; line >= 10; line /= 10)
            digits++;
    return digits > gutter ? digits : gutter;
}

void render_diagnostic(Text *text, const Diagnostic *diagnostic, bool colour)
{
    Painter painter = {text, colour, widen_gutter(1, diagnostic->span)};
    EACH (note, diagnostic->notes)
        painter.gutter = widen_gutter(painter.gutter, note->span);
    add_heading(&painter, diagnostic->severity, diagnostic->code, diagnostic->message);
    add_place(&painter, diagnostic->span, style_of(diagnostic->severity), '^');
    EACH (note, diagnostic->notes) {
        add_remark(&painter, GREEN, "note", note->message);
        add_place(&painter, note->span, GREEN, '-');
    }
    EACH (fix, diagnostic->fixes)
        add_remark(&painter, CYAN, "help", fix->message);
    text_add_char(text, '\n');
}

void render_fault(Text *text, Code code, const char *message, const char *file, Position position,
                  bool colour)
{
    Painter painter = {text, colour, 1};
    add_heading(&painter, code_info(code)->severity, code, message);
    add_location(&painter, file, position);
    text_add_char(text, '\n');
}
