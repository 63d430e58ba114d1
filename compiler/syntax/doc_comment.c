/* Works on tokens, so that a `#` line of a here-document is never taken for a comment. */
#include "compiler/syntax/doc_comment.h"

#include <string.h>

#include "grammar/parser.h"
#include "runtime/util/bisect.h"

/* Where the line's first character that is no blank stands. */
static uint32_t indented_start(const Source *source, uint32_t line)
{
    uint32_t start = source_line(source, line).start;
    return start + (uint32_t)strspn(source->text + start, " \t");
}

static bool is_comment_line(const SyntaxTree *tree, uint32_t line)
{
    const Token *tokens = tree->tokens.items;
    uint32_t start = indented_start(tree->source, line), at;
    BISECT(at, tree->tokens.count, tokens[at].end <= start);
    return at < tree->tokens.count && tokens[at].start <= start && tokens[at].kind == TOKEN_COMMENT;
}

/* The comments on the lines from `first` up to, but without, `end`. */
static const char *comment_text(Arena *arena, const Source *source, uint32_t first, uint32_t end)
{
    Text text = {0};
    for (uint32_t line = first; line < end; line++) {
        const char *words = source->text + indented_start(source, line) + 1;
        words += *words == ' ';
        if (starts_with(words, "jsl:"))
            continue;
        text_add_bytes(&text, words, strcspn(words, "\r\n"));
        text_add_char(&text, '\n');
    }
    return text.length ? text_finish(&text, arena) : NULL;
}

const char *doc_comment_of(Arena *arena, const SyntaxTree *tree, const Statement *statement)
{
    uint32_t line = source_position(tree->source, statement->span.start).line;
    if (indented_start(tree->source, line) != statement->span.start)
        return NULL;
    uint32_t first = line;
    while (first > 1 && is_comment_line(tree, first - 1))
        first--;
    return comment_text(arena, tree->source, first, line);
}

const char *doc_comment_of_file(Arena *arena, const SyntaxTree *tree)
{
    uint32_t end = 1;
    while (is_comment_line(tree, end))
        end++;
    bool stands_apart = indented_start(tree->source, end) >= source_line(tree->source, end).end;
    return stands_apart ? comment_text(arena, tree->source, 1, end) : NULL;
}
