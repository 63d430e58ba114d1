#include "compiler/target/launcher/shell.h"

#include <ctype.h>

#include "compiler/base/map.h"

void shell_add_argument(Text *text, Shell shell, const char *word)
{
    text_add_char(text, ' ');
    shell_add_word(text, shell, word);
}

static bool is_in_name(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_';
}

bool shell_mentions(const char *text, size_t length, const char *word)
{
    size_t size = strlen(word);
    for (const char *at = text, *end = text + length; (at = memmem(at, (size_t)(end - at), word, size)); at++)
        if ((at == text || !is_in_name(at[-1])) && (at + size == end || !is_in_name(at[size])))
            return true;
    return false;
}

enum { LONGEST_NAME = 64 }; /* longer than that of any function */

typedef struct {
    const char *comment, *start, *end;
    bool is_called;
} Function;

static void read_library(Arena *arena, const char *library, Map *functions)
{
    for (const char *comment = library, *end; *comment; comment = end + (*end != '\0')) {
        const char *blank_line = strstr(comment, "\n\n"), *start = comment;
        end = blank_line ? blank_line + 1 : strchr(comment, '\0');
        while (start < end && *start == '#')
            start = strchr(start, '\n') + 1;
        const char *name = start < end ? arena_strndup(arena, start, strcspn(start, "(")) : NULL;
        if (name && !map_get(functions, name))
            map_put(arena, functions, name,
                    arena_copy(arena, &(Function){comment, start, end, false}, sizeof(Function)));
    }
}

static void mark_called(const Map *functions, const char *code, size_t length)
{
    char word[LONGEST_NAME + 1];
    for (size_t at = 0, size; at < length; at += size + 1) {
        for (size = 0; at + size < length && is_in_name(code[at + size]); size++)
            word[size < LONGEST_NAME ? size : LONGEST_NAME] = code[at + size];
        word[size < LONGEST_NAME ? size : 0] = '\0';
        Function *function = *word ? map_get(functions, word) : NULL;
        if (!function || function->is_called)
            continue;
        function->is_called = true;
        mark_called(functions, function->start, (size_t)(function->end - function->start));
    }
}

static void add_function(Text *text, const Function *function, LibraryStyle style)
{
    for (const char *line = function->comment, *next; line < function->end; line = next) {
        const char *code = line + strspn(line, " ");
        next = strchr(line, '\n') + 1;
        if (style == COMPACT && *code != '#')
            text_add_bytes(text, code, (size_t)(next - code));
        else if (style == WITH_COMMENTS && !starts_with(code, "# shellcheck"))
            text_add_bytes(text, line, (size_t)(next - line));
    }
    text_add(text, style == COMPACT ? "" : "\n");
}

void shell_add_functions(Text *text, const Text *code, const char *const *libraries, LibraryStyle style)
{
    Arena arena = {0};
    Map functions = {0};
    for (; *libraries; libraries++)
        read_library(&arena, *libraries, &functions);
    mark_called(&functions, text_string(code), code->length);
    EACH (entry, functions.entries)
        if (((const Function *)entry->value)->is_called)
            add_function(text, entry->value, style);
    arena_free(&arena);
}
