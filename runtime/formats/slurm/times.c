/* Slurm's spelling of times. */
#include <strings.h>

#include "runtime/formats/slurm/text.h"
#include "runtime/util/support.h"

enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR, MOST_FIELDS = 3 };

bool slurm_read_digits(const char **text, int64_t *number)
{
    const char *start = *text;
    for (*number = 0; is_digit(**text) && *number <= INT32_MAX; ++*text)
        *number = *number * 10 + (**text - '0');
    return *text > start && *number <= INT32_MAX;
}

bool slurm_is_unlimited(const char *text)
{
    return strcmp(text, "-1") == 0 || strcasecmp(text, "infinite") == 0 || strcasecmp(text, "unlimited") == 0;
}

bool slurm_read_seconds(const char *text, int64_t *seconds)
{
    static const int64_t scales[MOST_FIELDS] = {HOUR, MINUTE, 1};
    int64_t fields[MOST_FIELDS], days = 0;
    size_t count = 0;
    bool has_days = strchr(text, '-');
    *seconds = 0;
    if (slurm_is_unlimited(text))
        return true;
    if (has_days && (!slurm_read_digits(&text, &days) || *text++ != '-'))
        return false;
    for (; *text && count < MOST_FIELDS; count++)
        if ((count && *text++ != ':') || !slurm_read_digits(&text, &fields[count]))
            return false;
    /* Without days, the first of one or two fields is minutes. */
    size_t skipped = !has_days && count < MOST_FIELDS;
    *seconds = days * DAY;
    for (size_t i = 0; i < count; i++)
        *seconds += fields[i] * scales[i + skipped];
    return !*text && (count || has_days) && *seconds <= INT32_MAX;
}
