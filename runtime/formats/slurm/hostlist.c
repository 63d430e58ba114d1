/* Slurm's hostlists. They differ from RFC 29's in what text.h says, so `n[08,9]` is n08 and n9. */
#include "runtime/formats/slurm/text.h"
#include "runtime/util/support.h"

enum { MAX_DIGITS = 18, MAX_BRACKETS = 8, MAX_NAME = 255 };

#define SEPARATORS ", \t"

typedef struct {
    uint64_t first, last;
    unsigned width;
} Range;

typedef struct {
    jslm_host_visitor *visit;
    void *context;
    jslm_buffer name;
} Expansion;

static const char *read_number(const char **text, uint64_t *number)
{
    size_t digits = strspn(*text, "0123456789");
    *number = strtoull(*text, NULL, 10);
    *text += digits;
    if (digits > MAX_DIGITS)
        return "a number is too long";
    return digits ? NULL : "expected a number";
}

/* From a '[' or a comma up to the next comma or the ']'. Returns what is wrong, or NULL. */
static const char *read_range(const char **text, Range *range)
{
    const char *start = ++*text, *problem = read_number(text, &range->first);
    range->width = (unsigned)(*text - start);
    range->last = range->first;
    if (!problem && **text == '-') {
        ++*text;
        problem = read_number(text, &range->last);
    }
    if (problem)
        return problem;
    if (**text != ',' && **text != ']')
        return **text ? "expected a comma or ']' after a number" : "the closing ']' is missing";
    return range->last < range->first ? "a range runs backwards" : NULL;
}

static const char *count_numbers(const char **text, uint64_t *count)
{
    for (*count = 0; **text != ']';) {
        Range range;
        const char *problem = read_range(text, &range);
        if (problem)
            return problem;
        *count = plus(*count, range.last - range.first + 1);
    }
    return NULL;
}

/* Moves past one expression, and counts its names. */
static const char *count_names(const char **text, uint64_t *count)
{
    *count = 1;
    for (unsigned brackets = 0, length = 0; !strchr(SEPARATORS, **text); ++*text) {
        uint64_t numbers = 1;
        if (**text == ']')
            return "a ']' has no '['";
        if ((unsigned char)**text < ' ' || **text == 0x7f)
            return "a name holds a control character";
        if (++length > MAX_NAME || (**text == '[' && ++brackets > MAX_BRACKETS))
            return "a name is too long";
        const char *problem = **text == '[' ? count_numbers(text, &numbers) : NULL;
        if (problem)
            return problem;
        *count = times(*count, numbers);
    }
    return NULL;
}

/* Visits each way to finish the name so far with the rest of its expression. */
static jslm_status expand(Expansion *expansion, const char *text)
{
    size_t plain = strcspn(text, "[" SEPARATORS);
    if (!buffer_append(&expansion->name, text, plain))
        return JSLM_NO_MEMORY;
    text += plain;
    if (*text != '[')
        return expansion->visit(expansion->context, expansion->name.data);
    const char *rest = strchr(text, ']') + 1;
    size_t length = expansion->name.length;
    jslm_status status = JSLM_OK;
    for (Range range; status == JSLM_OK && *text != ']' && !read_range(&text, &range);)
        for (uint64_t number = range.first; status == JSLM_OK && number <= range.last; number++) {
            expansion->name.length = length;
            Writer writer = writer_open(&expansion->name);
            jslm_write_number(&writer, number, range.width);
            status = writer.failed ? JSLM_NO_MEMORY : expand(expansion, rest);
        }
    return status;
}

static jslm_status check_list(const char *list, jslm_error *error)
{
    uint64_t total = 0, count = 0;
    for (const char *text = list; *(text += strspn(text, SEPARATORS)); total = plus(total, count)) {
        const char *problem = count_names(&text, &count);
        if (problem)
            return jslm_fail(error, JSLM_INVALID, "bad hostlist \"%.80s\": %s", list, problem);
    }
    if (total > JSLM_MAX_MEMBERS)
        return jslm_fail(error, JSLM_TOO_LARGE, "the hostlist \"%.80s\" is over the limit of %u members",
                         list, JSLM_MAX_MEMBERS);
    return JSLM_OK;
}

jslm_status slurm_hostlist_each(const char *text, jslm_host_visitor *visit, void *context, jslm_error *error)
{
    if (strcmp(text, "(null)") == 0)
        return JSLM_OK;
    Expansion expansion = {.visit = visit, .context = context};
    jslm_status status = check_list(text, error);
    for (uint64_t count; status == JSLM_OK && *(text += strspn(text, SEPARATORS));
         count_names(&text, &count)) {
        expansion.name.length = 0;
        status = expand(&expansion, text);
    }
    jslm_buffer_free(&expansion.name);
    return status;
}
