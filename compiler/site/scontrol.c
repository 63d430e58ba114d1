#include "compiler/site/scontrol.h"

Strings records_of(Arena *arena, const char *text, const char *first_key)
{
    Strings records = {0};
    for (const char *end; *text; text = end + (*end != '\0')) {
        end = strchrnul(text, '\n');
        if (starts_with(text, first_key))
            PUSH(arena, records, arena_strndup(arena, text, (size_t)(end - text)));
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
    return value && !starts_with(value, "(null)") ? arena_strndup(arena, value, strcspn(value, " \r")) : "";
}
