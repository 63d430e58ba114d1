#include "compiler/site/scontrol.h"

#include <ctype.h>
#include <stdlib.h>

Strings records_of(Arena *arena, const char *text, const char *first_key)
{
    Strings records = {0};
    const char *boundary = arena_printf(arena, "\n%s", first_key);
    for (const char *start = starts_with(text, first_key) ? text : strstr(text, boundary); start;) {
        start += *start == '\n';
        const char *end = strstr(start, boundary);
        char *record = arena_strndup(arena, start, end ? (size_t)(end - start) : strlen(start));
        for (char *at = record; (at = strpbrk(at, "\r\n"));)
            *at = ' ';
        PUSH(arena, records, record);
        start = end;
    }
    return records;
}

const char *field_at(const char *record, const char *key)
{
    for (const char *at = record; (at = strstr(at, key)); at++)
        if (at == record || at[-1] == ' ')
            return at + strlen(key);
    return NULL;
}

const char *field_of(Arena *arena, const char *record, const char *key)
{
    const char *value = field_at(record, key);
    return value && !starts_with(value, "(null)") ? arena_strndup(arena, value, strcspn(value, " ")) : "";
}

uint64_t number_of(const char *record, const char *key)
{
    const char *value = field_at(record, key);
    return value && isdigit((unsigned char)*value) ? strtoull(value, NULL, 10) : 0;
}
