/* Slurm's spelling of counts, sizes and times. */
#include <ctype.h>
#include <strings.h>

#include "compiler/import/sbatch_parts.h"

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

const char *sbatch_duration(Arena *arena, int64_t seconds)
{
    static const struct {
        int64_t seconds;
        char unit;
    } units[] = {{DAY, 'd'}, {HOUR, 'h'}, {MINUTE, 'm'}, {1, 's'}};
    Text text = {0};
    for (size_t i = 0; i < LENGTH_OF(units); seconds %= units[i++].seconds)
        if (seconds >= units[i].seconds)
            text_printf(&text, "%lld%c", (long long)(seconds / units[i].seconds), units[i].unit);
    return text_finish(&text, arena);
}

Strings sbatch_split(Arena *arena, const char *text, char separator)
{
    Strings parts = {0};
    for (const char *end;; text = end + 1) {
        end = strchrnul(text, separator);
        PUSH(arena, parts, arena_strndup(arena, text, (size_t)(end - text)));
        if (!*end)
            return parts;
    }
}
