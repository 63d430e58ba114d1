/* Slurm's spelling of counts and sizes. */
#include <ctype.h>
#include <strings.h>

#include "compiler/target/sbatch/option.h"

bool sbatch_read_count(const char *text, int64_t *count)
{
    text += strspn(text, " \t");
    text += *text == '+';
    if (!slurm_read_digits(&text, count))
        return false;
    if (*text && strchr("kKmM", *text))
        *count <<= strchr("kK", *text++) ? 10 : 20;
    return !*text && *count <= INT32_MAX;
}

bool sbatch_read_mebibytes(const char *text, int64_t *mebibytes)
{
    static const char units[] = "KMGT";
    text += strspn(text, " \t");
    if (!slurm_read_digits(&text, mebibytes))
        return false;
    const char *unit = strchr(units, *text ? toupper((unsigned char)*text++) : 'M');
    if (!unit || (*text && strcasecmp(text, "B") != 0))
        return false;
    *mebibytes = unit == units ? (*mebibytes + 1023) / 1024 : *mebibytes << 10 * (unit - units - 1);
    return true;
}

Strings sbatch_split(Arena *arena, const char *text, const char *separators)
{
    Strings parts = {0};
    for (char *rest = arena_strdup(arena, text); rest;)
        PUSH(arena, parts, strsep(&rest, separators));
    return parts;
}
