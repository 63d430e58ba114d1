#include "compiler/import/names.h"

#include <ctype.h>

#include "compiler/eval/cluster.h"
#include "compiler/syntax/scanner.h"

enum { LONGEST_JOB_NAME = 48 };

static bool is_name_character(const char *start, const char *at)
{
    return isalnum((unsigned char)*at) || *at == '_' ||
           (*at == '-' && at > start && isalpha((unsigned char)at[1]));
}

bool is_plain_name(const char *text)
{
    for (const char *at = text; *at; at++)
        if (!is_name_character(text, at))
            return false;
    return *text && !isdigit((unsigned char)*text) && !is_reserved_word(text);
}

const char *nearest_job_name(Arena *arena, const char *text, const char *fallback)
{
    if (is_plain_name(text))
        return text;
    Text name = {0};
    bool after_gap = false;
    for (const char *at = text; *at && name.length < LONGEST_JOB_NAME; at++) {
        bool is_kept = isalnum((unsigned char)*at) || *at == '_';
        if (is_kept && after_gap && name.length)
            text_add_char(&name, isalpha((unsigned char)*at) ? '-' : '_');
        if (is_kept)
            text_add_char(&name, *at);
        after_gap = !is_kept;
    }
    const char *kept = text_finish(&name, arena);
    return !*kept ? fallback : is_plain_name(kept) ? kept : arena_printf(arena, "%s_%s", fallback, kept);
}

static bool starts_another_statement(const char *word)
{
    for (size_t i = 0; cluster_word_at(i); i++)
        if (same_text(cluster_word_at(i)->name, word))
            return true;
    return is_keyword(word) || same_text(word, "slot");
}

const char *block_name(Arena *arena, const char *text)
{
    bool needs_mark = isdigit((unsigned char)*text) || starts_another_statement(text);
    char *name = arena_printf(arena, "%s%s", needs_mark ? "_" : "", text);
    for (char *at = name; *at; at++)
        if (!is_name_character(name, at))
            *at = '_';
    return name;
}
