/* `--array` as a sweep, whose jobs find their index where Slurm would have put it. */
#include <stdlib.h>

#include "compiler/base/limits.h"
#include "compiler/import/script/slurm/parts.h"

enum { INDICES_IN_A_LINE = 16 };

typedef struct {
    VECTOR(int64_t) indices;
    int64_t limit;
} Array;

/* Reads `3`, `0-9` or `0-9:2`. Stops adding just beyond the most that a program can have. */
static bool read_range(Arena *arena, const char **text, Array *array)
{
    int64_t first, last, step = 1;
    if (!slurm_read_digits(text, &first))
        return false;
    last = first;
    if (**text == '-') {
        ++*text;
        if (!slurm_read_digits(text, &last) || last < first)
            return false;
        if (**text == ':' && (++*text, !slurm_read_digits(text, &step) || !step))
            return false;
    }
    for (int64_t index = first; index <= last && array->indices.count <= MAX_JOBS; index += step)
        PUSH(arena, array->indices, index);
    return true;
}

static bool read_array(Arena *arena, const char *text, Array *array)
{
    do {
        text += strspn(text, ",[ ");
        if (!read_range(arena, &text, array))
            return false;
        text += *text == ']';
    } while (*text == ',' && !strchr("%", *(text += strspn(text, ","))));
    if (*text == '%' && (text++, !slurm_read_digits(&text, &array->limit)))
        return false;
    return !text[*text == ']'];
}

static int compare_indices(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

/* To Slurm they are a set. */
static void sort_indices(Array *array)
{
    int64_t *indices = array->indices.items;
    uint32_t kept = 1;
    qsort(indices, array->indices.count, sizeof *indices, compare_indices);
    for (uint32_t i = 1; i < array->indices.count; i++)
        if (indices[i] != indices[kept - 1])
            indices[kept++] = indices[i];
    array->indices.count = kept;
}

/* The distance between neighbours if it is always the same, else 0. */
static int64_t even_step(const Array *array)
{
    const int64_t *indices = array->indices.items;
    int64_t step = array->indices.count > 1 ? indices[1] - indices[0] : 1;
    for (uint32_t i = 2; i < array->indices.count; i++)
        if (indices[i] - indices[i - 1] != step)
            return 0;
    return step;
}

static const char *spell_range(Arena *arena, const Array *array)
{
    const int64_t *indices = array->indices.items, step = even_step(array);
    const char *ends = arena_printf(arena, "%lld..%lld", (long long)indices[0],
                                    (long long)indices[array->indices.count - 1]);
    return step > 1 ? arena_printf(arena, "%s by %lld", ends, (long long)step) : ends;
}

static const char *spell_list(Arena *arena, const Array *array)
{
    Text text = {0};
    for (uint32_t i = 0; i < array->indices.count; i++) {
        text_add(&text, !i ? "[" : i % INDICES_IN_A_LINE ? ", " : ",\n");
        text_add_integer(&text, array->indices.items[i]);
    }
    text_add(&text, "]");
    return text_finish(&text, arena);
}

static const char *spell_sweep(Arena *arena, const Array *array)
{
    int64_t step = even_step(array);
    bool is_range = step == 1 || (step && array->indices.count > 2);
    return arena_printf(arena, "index in %s",
                        is_range ? spell_range(arena, array) : spell_list(arena, array));
}

const char *sbatch_spell_set(Arena *arena, const char *text, int64_t *least, int64_t *most)
{
    Array set = {0};
    if (strpbrk(text, "[%") || !read_array(arena, text, &set) || set.indices.count > MAX_JOBS)
        return NULL;
    sort_indices(&set);
    *least = set.indices.items[0];
    *most = set.indices.items[set.indices.count - 1];
    /* Slurm 26.05 leaves out the end of `1-3:2`, so a range must come back with the end that it had. */
    bool is_range = !strchr(text, ',') && strstr(text, arena_printf(arena, "-%lld:", (long long)*most));
    return is_range ? spell_range(arena, &set) : spell_list(arena, &set);
}

/* Slurm takes the step from the first colon, and jsl may spell the same indices with others. */
static void say_variables(Script *script, const Array *array, const char *written)
{
    const char *colon = strchr(written, ':');
    int64_t step = colon ? strtoll(colon + 1, NULL, 10) : 1;
    const struct {
        const char *name;
        int64_t value;
        bool would_differ;
    } facts[] = {
        {"SLURM_ARRAY_TASK_COUNT", array->indices.count, false},
        {"SLURM_ARRAY_TASK_MIN", array->indices.items[0], false},
        {"SLURM_ARRAY_TASK_MAX", array->indices.items[array->indices.count - 1], false},
        {"SLURM_ARRAY_TASK_STEP", step, step != even_step(array)},
    };
    script_say(script, NULL, "env SLURM_ARRAY_TASK_ID = index");
    for (size_t i = 0; i < LENGTH_OF(facts); i++)
        if (facts[i].would_differ || script_body_mentions(script, facts[i].name))
            script_say(script, NULL, "env %s = %lld", facts[i].name, (long long)facts[i].value);
}

void sbatch_say_array(const Sbatch *sbatch)
{
    Script *script = sbatch->script;
    ScriptOption *option = script_option(&sbatch->options, "--array");
    Array array = {0};
    if (!option)
        return;
    option->is_done = true;
    if (!read_array(script->arena, option->value, &array) || !array.indices.count) {
        sbatch_reject(sbatch, option,
                      "indices such as `0-9`, `1,3,5` or `0-99:3`, and then perhaps `%LIMIT`");
        return;
    }
    if (array.indices.count > MAX_JOBS) {
        add_advice(
            report(script->diagnostics, E_LIMIT, option->span, "a program may have at most 100,000 jobs"),
            "make the array smaller, and let each of its jobs take several indices");
        return;
    }
    sort_indices(&array);
    script->sweep = spell_sweep(script->arena, &array);
    script->sweep_line = option->line;
    if (array.limit)
        script_say(script, NULL, "limit %lld", (long long)array.limit);
    say_variables(script, &array, option->value);
}
