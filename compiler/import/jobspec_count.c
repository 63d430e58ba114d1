/* The spellings of a resource's count: 4, {"min": 2, ...}, the RFC 45 range "2-64:2:*" and the idset
 * "4,9,16". */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/import/jobspec_parts.h"
#include "jslmatch.h"

static bool is_step_operator(char character)
{
    return character == '+' || character == '*' || character == '^';
}

static Count checked_range(Diagnostics *diagnostics, const Field *field, Count range)
{
    const char *fault = count_range_fault(range);
    if (fault)
        field_error(diagnostics, field, "is wrong: %s", fault);
    return fault ? count_exactly(1) : range;
}

static void read_step(Diagnostics *diagnostics, const Field *object, Count *range)
{
    Field step_operator = field_member(object, "operator");
    Field operand = field_member(object, "operand");
    if (!step_operator.value && !operand.value)
        return;
    const char *spelling = expect_text(diagnostics, &step_operator);
    if (spelling && (!is_step_operator(spelling[0]) || spelling[1]))
        field_error(diagnostics, &step_operator, "must be \"+\", \"*\" or \"^\"");
    else if (spelling)
        range->step_operator = spelling[0];
    range->step = expect_positive(diagnostics, &operand);
}

static Count read_dictionary(Diagnostics *diagnostics, const Field *object)
{
    size_t errors = diagnostics->errors;
    expect_keys(diagnostics, object, (const char *const[]){"min", "max", "operator", "operand", NULL});
    Field min = field_member(object, "min");
    Field max = field_member(object, "max");
    Count range = {.kind = COUNT_RANGE, .step_operator = '+', .step = 1};
    range.min = expect_positive(diagnostics, &min);
    range.max = max.value ? expect_positive(diagnostics, &max) : 0;
    read_step(diagnostics, object, &range);
    return diagnostics->errors > errors ? count_exactly(1) : checked_range(diagnostics, object, range);
}

static bool take(const char **at, char expected)
{
    bool found = **at == expected;
    *at += found;
    return found;
}

static bool take_number(const char **at, int64_t *number)
{
    if (**at < '1' || **at > '9')
        return false;
    char *end;
    errno = 0;
    *number = strtoll(*at, &end, 10);
    *at = end;
    return errno == 0;
}

/* MIN, MIN+ or MIN-MAX, then perhaps :OPERAND and :OPERATOR; all perhaps in brackets. */
static bool parse_range(const char *at, Count *count)
{
    *count = (Count){.kind = COUNT_RANGE, .step_operator = '+', .step = 1};
    bool bracketed = take(&at, '[');
    if (!take_number(&at, &count->min))
        return false;
    if (take(&at, '-')) {
        if (!take_number(&at, &count->max))
            return false;
    } else if (!take(&at, '+')) {
        *count = count_exactly(count->min);
    }
    if (count->kind == COUNT_RANGE && take(&at, ':')) {
        if (!take_number(&at, &count->step))
            return false;
        if (at[0] == ':' && is_step_operator(at[1])) {
            count->step_operator = at[1];
            at += 2;
        }
    }
    return (!bracketed || take(&at, ']')) && !*at;
}

static Count list_of(Arena *arena, const jslm_idset *set)
{
    Integers *choices = NEW(arena, Integers);
    choices->capacity = (uint32_t)jslm_idset_count(set);
    choices->items = arena_alloc(arena, choices->capacity * sizeof *choices->items);
    for (size_t i = 0; i < set->range_count; i++)
        for (int64_t choice = set->ranges[i].first; choice <= set->ranges[i].last; choice++)
            choices->items[choices->count++] = choice;
    Count count = count_exactly(choices->items[0]);
    count.kind = COUNT_LIST;
    count.max = choices->items[choices->count - 1];
    count.choices = choices;
    return count;
}

static Count read_string(Diagnostics *diagnostics, const Field *field)
{
    const char *text = json_string_value(field->value);
    Count count;
    if (parse_range(text, &count))
        return checked_range(diagnostics, field, count);
    count = count_exactly(1);
    jslm_idset set = {0};
    jslm_error error;
    jslm_status status = jslm_idset_parse(text, &set, &error);
    if (status == JSLM_NO_MEMORY)
        out_of_memory();
    if (status == JSLM_TOO_LARGE)
        field_error(diagnostics, field, "is too large: %s", error.message);
    else if (status != JSLM_OK || !set.range_count)
        field_error(diagnostics, field,
                    "must be a range such as \"2-64:2:*\" or an ascending list such as \"4,9,16\"");
    else if (set.ranges[0].first == 0)
        field_error(diagnostics, field, "must be at least 1, not 0");
    else
        count = list_of(diagnostics->arena, &set);
    jslm_idset_free(&set);
    return count;
}

Count read_count(Diagnostics *diagnostics, const Field *field)
{
    if (json_is_object(field->value))
        return read_dictionary(diagnostics, field);
    if (json_is_string(field->value))
        return read_string(diagnostics, field);
    int64_t number = expect_positive(diagnostics, field);
    return count_exactly(number ? number : 1);
}
