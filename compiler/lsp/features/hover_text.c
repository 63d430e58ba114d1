/* Writing a hover as Markdown or as plain text. */
#include <ctype.h>

#include "compiler/lsp/features/hover.h"

static Text *new_paragraph(Hover *hover)
{
    Text *text = &hover->text;
    while (text->length && text->data[text->length - 1] == '\n')
        text_truncate(text, text->length - 1);
    text_add(text, text->length ? "\n\n" : "");
    return text;
}

void hover_markdown(Hover *hover, const char *markdown)
{
    text_add(new_paragraph(hover), markdown);
}

void hover_code(Hover *hover, const char *code)
{
    Text *text = new_paragraph(hover);
    if (!hover->markdown) {
        text_add(text, code);
        return;
    }
    size_t fence = 3;
    for (const char *at = code; (at = strchr(at, '`')); at += strspn(at, "`"))
        fence = strspn(at, "`") < fence ? fence : strspn(at, "`") + 1;
    text_add_repeated(text, '`', fence);
    text_printf(text, "jsl\n%s\n", code);
    text_add_repeated(text, '`', fence);
}

/* The length of the `code` that starts here and touches no other backtick, or 0. */
static size_t code_length(const char *start, const char *at)
{
    if (*at != '`' || (at > start && at[-1] == '`'))
        return 0;
    size_t inside = strcspn(at + 1, "`\r\n");
    return inside && at[inside + 1] == '`' && at[inside + 2] != '`' ? inside + 2 : 0;
}

static void add_escaped(Text *text, const char *words)
{
    bool starts_line = true; /* only blanks and digits so far, so a sign could open a list or a heading */
    for (const char *at = words; *at;) {
        size_t length = code_length(words, at);
        if (!length && (strchr("\\`*_[]<>&#|~$", *at) ||
                        (starts_line && strchr("-+=.)", *at) && !isdigit((unsigned char)at[1]))))
            text_add_char(text, '\\');
        starts_line = *at == '\n' || *at == '\r' ||
                      (starts_line && (isblank((unsigned char)*at) || isdigit((unsigned char)*at)));
        text_add_bytes(text, at, length ? length : 1);
        at += length ? length : 1;
    }
}

void hover_say(Hover *hover, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *words = arena_vprintf(hover->arena, format, arguments);
    va_end(arguments);
    (hover->markdown ? add_escaped : text_add)(new_paragraph(hover), words);
}
