#include "compiler/import/print/names.h"

#include <ctype.h>
#include <stdlib.h>

#include "compiler/eval/clusters/cluster.h"
#include "compiler/syntax/scanner.h"
#include "runtime/formats/jobspec/rules.h"

enum { LONGEST_JOB_NAME = 48 };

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

const char *block_name(Arena *arena, const char *text)
{
    /* A type may hide `queue`, as long as the block has no queues to write. */
    bool is_taken = (cluster_word_named(text) && !same_text(text, "queue")) || is_keyword(text) ||
                    same_text(text, "slot");
    bool needs_mark = is_taken || isdigit((unsigned char)*text);
    char *name = arena_printf(arena, "%s%s", needs_mark ? "_" : "", text);
    for (char *at = name; *at; at++)
        if (!is_name_character(name, at))
            *at = '_';
    return name;
}

const char *unused_name(Arena *arena, Map *used, const char *wanted, char joint)
{
    size_t *repeats = map_get(used, wanted), length = strlen(wanted);
    char *name = arena_alloc(arena, length + (repeats ? sizeof "-4294967295" : 1));
    memcpy(name, wanted, length + 1);
    Text suffix = {name + length, 0, sizeof "-4294967295"}; /* no map holds more */
    while (repeats && (!suffix.length || map_get(used, name))) {
        suffix.length = 0;
        text_add_char(&suffix, joint);
        text_add_integer(&suffix, (int64_t)++ * repeats + 1);
    }
    map_put(arena, used, name, NEW(arena, size_t));
    return name;
}

int64_t member_number(const Job *job)
{
    return strtoll(strrchr(job->id, '.') + 1, NULL, 10);
}

const char *default_label(Arena *arena, uint32_t number)
{
    return arena_strdup(arena, jobspec_default_label((char[NUMBERED_NAME_SIZE]){0}, number));
}
