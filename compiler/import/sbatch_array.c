/* `--array` as a sweep, whose jobs find their index where Slurm would have put it. */
#include <stdlib.h>

#include "compiler/base/limits.h"
#include "compiler/import/sbatch_parts.h"

enum { INDICES_IN_A_LINE = 16 };

typedef struct {
    VECTOR(int64_t) indices;
    int64_t limit;
} Array;

/* Reads `3`, `0-9` or `0-9:2`. Stops adding just beyond the most that a program can have. */
static bool read_range(Arena *arena, const char **text, Array *array)
{
    int64_t first, last, step = 1;
    if (!sbatch_read_number(text, &first))
        return false;
    last = first;
    if (**text == '-') {
        ++*text;
        if (!sbatch_read_number(text, &last) || last < first)
            return false;
        if (**text == ':' && (++*text, !sbatch_read_number(text, &step) || !step))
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
    if (*text == '%' && (text++, !sbatch_read_number(&text, &array->limit)))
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

static const char *spell_sweep(Arena *arena, const Array *array)
{
    const int64_t *indices = array->indices.items, step = even_step(array);
    uint32_t count = array->indices.count;
    Text text = {0};
    text_add(&text, "index in ");
    if (step == 1 || (step && count > 2)) {
        text_printf(&text, "%lld..%lld", (long long)indices[0], (long long)indices[count - 1]);
        if (step > 1)
            text_printf(&text, " by %lld", (long long)step);
        return text_finish(&text, arena);
    }
    for (uint32_t i = 0; i < count; i++) {
        text_add(&text, !i ? "[" : i % INDICES_IN_A_LINE ? ", " : ",\n");
        text_add_integer(&text, indices[i]);
    }
    text_add(&text, "]");
    return text_finish(&text, arena);
}

static void say_variables(Script *script, const Array *array)
{
    const struct {
        const char *name;
        int64_t value;
    } facts[] = {
        {"SLURM_ARRAY_TASK_COUNT", array->indices.count},
        {"SLURM_ARRAY_TASK_MIN", array->indices.items[0]},
        {"SLURM_ARRAY_TASK_MAX", array->indices.items[array->indices.count - 1]},
        {"SLURM_ARRAY_TASK_STEP", even_step(array) ? even_step(array) : 1},
    };
    script_say(script, NULL, "env SLURM_ARRAY_TASK_ID = index");
    for (size_t i = 0; i < LENGTH_OF(facts); i++)
        if (sbatch_body_mentions(script, facts[i].name))
            script_say(script, NULL, "env %s = %lld", facts[i].name, (long long)facts[i].value);
}

void sbatch_say_array(const Sbatch *sbatch)
{
    Script *script = sbatch->script;
    SbatchOption *option = sbatch_find(sbatch, "--array");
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
    say_variables(script, &array);
}
