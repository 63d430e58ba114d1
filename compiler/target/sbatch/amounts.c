/* Slurm's spelling of counts, sizes and times. */
#include <ctype.h>
#include <strings.h>

#include "compiler/target/sbatch/option.h"

enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR };

bool sbatch_read_number(const char **text, int64_t *number)
{
    const char *start = *text;
    for (*number = 0; isdigit((unsigned char)**text) && *number <= INT32_MAX; ++*text)
        *number = *number * 10 + (**text - '0');
    return *text > start && *number <= INT32_MAX;
}

bool sbatch_read_count(const char *text, int64_t *count)
{
    text += strspn(text, " \t");
    text += *text == '+';
    if (!sbatch_read_number(&text, count))
        return false;
    if (*text && strchr("kKmM", *text))
        *count <<= strchr("kK", *text++) ? 10 : 20;
    return !*text && *count <= INT32_MAX;
}

bool sbatch_read_mebibytes(const char *text, int64_t *mebibytes)
{
    static const char units[] = "KMGT";
    text += strspn(text, " \t");
    if (!sbatch_read_number(&text, mebibytes))
        return false;
    const char *unit = strchr(units, *text ? toupper((unsigned char)*text++) : 'M');
    if (!unit || (*text && strcasecmp(text, "B") != 0))
        return false;
    *mebibytes = unit == units ? (*mebibytes + 1023) / 1024 : *mebibytes << 10 * (unit - units - 1);
    return true;
}

bool sbatch_read_seconds(const char *text, int64_t *seconds)
{
    static const int64_t scales[] = {HOUR, MINUTE, 1};
    int64_t fields[LENGTH_OF(scales)], days = 0;
    size_t count = 0;
    bool has_days = strchr(text, '-');
    *seconds = 0;
    if (same_text(text, "-1") || strcasecmp(text, "infinite") == 0 || strcasecmp(text, "unlimited") == 0)
        return true;
    if (has_days && (!sbatch_read_number(&text, &days) || *text++ != '-'))
        return false;
    for (; *text && count < LENGTH_OF(fields); count++)
        if ((count && *text++ != ':') || !sbatch_read_number(&text, &fields[count]))
            return false;
    /* Without days, the first of one or two fields is minutes. */
    size_t skipped = !has_days && count < LENGTH_OF(fields);
    *seconds = days * DAY;
    for (size_t i = 0; i < count; i++)
        *seconds += fields[i] * scales[i + skipped];
    return !*text && (count || has_days) && *seconds <= INT32_MAX;
}

Strings sbatch_split(Arena *arena, const char *text, const char *separators)
{
    Strings parts = {0};
    for (char *rest = arena_strdup(arena, text); rest;)
        PUSH(arena, parts, strsep(&rest, separators));
    return parts;
}
