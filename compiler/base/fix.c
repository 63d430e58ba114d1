#include "compiler/base/fix.h"

static bool uses_crlf(const Source *source)
{
    const char *newline = memchr(source->text, '\n', source->length);
    return newline && newline > source->text && newline[-1] == '\r';
}

const char *fix_text(Arena *arena, const Fix *fix)
{
    if (!strchr(fix->replacement, '\n') || !uses_crlf(span_source(fix->span)))
        return fix->replacement;
    Text text = {0};
    for (const char *at = fix->replacement; *at; at++) {
        if (*at == '\n' && (at == fix->replacement || at[-1] != '\r'))
            text_add_char(&text, '\r');
        text_add_char(&text, *at);
    }
    return text_finish(&text, arena);
}
