/* RFC 22 idsets, kept as ranges so that their size never matters. */
#include "runtime/util/bisect.h"
#include "runtime/util/support.h"

/* The first range that ends at or after `id`. */
static size_t first_reaching(const jslm_idset *set, uint32_t id)
{
    size_t at;
    BISECT(at, set->range_count, set->ranges[at].last < id);
    return at;
}

static bool make_room(jslm_idset *set)
{
    if (set->range_count < set->capacity)
        return true;
    size_t capacity = larger(set->capacity * 2, 4);
    jslm_id_range *ranges = realloc(set->ranges, capacity * sizeof *ranges);
    if (!ranges)
        return false;
    set->ranges = ranges;
    set->capacity = capacity;
    return true;
}

jslm_status jslm_idset_add(jslm_idset *set, uint32_t first, uint32_t last)
{
    if (first > last)
        return JSLM_INVALID;
    if (!make_room(set))
        return JSLM_NO_MEMORY;
    size_t begin = first_reaching(set, first ? first - 1 : 0);
    size_t end = begin;
    for (; end < set->range_count && set->ranges[end].first <= (uint64_t)last + 1; end++) {
        first = (uint32_t)smaller(first, set->ranges[end].first);
        last = (uint32_t)larger(last, set->ranges[end].last);
    }
    memmove(&set->ranges[begin + 1], &set->ranges[end], (set->range_count - end) * sizeof *set->ranges);
    set->ranges[begin] = (jslm_id_range){first, last};
    set->range_count = set->range_count + 1 - (end - begin);
    return JSLM_OK;
}

bool jslm_idset_contains(const jslm_idset *set, uint32_t id)
{
    size_t index = first_reaching(set, id);
    return index < set->range_count && set->ranges[index].first <= id;
}

uint64_t jslm_idset_count(const jslm_idset *set)
{
    uint64_t count = 0;
    for (size_t i = 0; i < set->range_count; i++)
        count += (uint64_t)set->ranges[i].last - set->ranges[i].first + 1;
    return count;
}

/* The readers return what is wrong, or NULL. */
static const char *read_id(const char **next, uint32_t *id)
{
    const char *digit = *next;
    if (!is_digit(*digit))
        return "expected a number";
    if (*digit == '0' && is_digit(digit[1]))
        return "a number has a leading zero";
    uint64_t value = 0;
    for (; is_digit(*digit); digit++) {
        value = value * 10 + (uint64_t)(*digit - '0');
        if (value > UINT32_MAX)
            return "a number is over 4294967295";
    }
    *next = digit;
    *id = (uint32_t)value;
    return NULL;
}

static const char *read_range(const char **next, const jslm_idset *earlier, jslm_id_range *range)
{
    const char *problem = read_id(next, &range->first);
    range->last = range->first;
    if (!problem && **next == '-') {
        ++*next;
        problem = read_id(next, &range->last);
    }
    if (problem)
        return problem;
    bool behind = earlier->range_count && range->first <= earlier->ranges[earlier->range_count - 1].last;
    return behind || range->last < range->first ? "the numbers must ascend" : NULL;
}

static jslm_status read_ranges(const char *text, jslm_idset *set, jslm_error *error)
{
    const char *next = text + (*text == '[');
    const char *ending = *text == '[' ? "]" : "";
    uint64_t count = 0;
    while (strcmp(next, ending) != 0) {
        jslm_id_range range = {0};
        const char *problem = NULL;
        if (count && *next != ',')
            problem = *next ? "expected a comma" : "the closing ']' is missing";
        else if (count)
            next++;
        problem = problem ? problem : read_range(&next, set, &range);
        if (problem)
            return jslm_fail(error, JSLM_INVALID, "bad idset \"%.80s\": %s", text, problem);
        count += (uint64_t)range.last - range.first + 1;
        if (count > JSLM_MAX_MEMBERS)
            return jslm_fail(error, JSLM_TOO_LARGE, "the idset \"%.80s\" is over the limit of %u members",
                             text, JSLM_MAX_MEMBERS);
        if (jslm_idset_add(set, range.first, range.last) != JSLM_OK)
            return out_of_memory(error);
    }
    return JSLM_OK;
}

jslm_status jslm_idset_parse(const char *text, jslm_idset *set, jslm_error *error)
{
    jslm_idset parsed = {0};
    jslm_status status = read_ranges(text, &parsed, error);
    if (status == JSLM_OK)
        *set = parsed;
    else
        jslm_idset_free(&parsed);
    return status;
}

jslm_status jslm_idset_format(const jslm_idset *set, jslm_buffer *out)
{
    Writer writer = writer_open(out);
    for (size_t i = 0; i < set->range_count; i++) {
        write_text(&writer, i ? "," : "");
        jslm_write_range(&writer, set->ranges[i].first, set->ranges[i].last, 0);
    }
    return jslm_writer_close(&writer);
}

void jslm_idset_free(jslm_idset *set)
{
    if (!set)
        return;
    free(set->ranges);
    *set = (jslm_idset){0};
}
