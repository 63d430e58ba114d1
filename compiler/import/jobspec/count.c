/* The spellings of a resource's count: 4, {"min": 2, ...}, the RFC 45 range "2-64:2:*" and the idset
 * "4,9,16". */
#include "compiler/import/jobspec/parts.h"
#include "jslmatch.h"

static Count checked_range(const Field *field, Count range)
{
    const char *fault = count_range_fault(range);
    if (fault)
        field_error(field, "is wrong: %s", fault);
    return fault ? count_exactly(1) : range;
}

static void read_step(const Field *object, Count *range)
{
    Field step_operator = field_member(object, "operator");
    Field operand = field_member(object, "operand");
    if (!step_operator.value && !operand.value)
        return;
    const char *spelling = expect_text(&step_operator);
    if (spelling && (!jobspec_is_step_operator(spelling[0]) || spelling[1]))
        field_error(&step_operator, "must be \"+\", \"*\" or \"^\"");
    else if (spelling)
        range->step_operator = spelling[0];
    range->step = expect_positive(&operand);
}

static Count read_dictionary(const Field *object)
{
    size_t errors = object->diagnostics->errors;
    expect_keys(object, jobspec_range_keys);
    Field min = field_member(object, "min");
    Field max = field_member(object, "max");
    Count range = {.kind = COUNT_RANGE, .step_operator = '+', .step = 1};
    range.min = expect_positive(&min);
    range.max = max.value ? expect_positive(&max) : 0;
    read_step(object, &range);
    return object->diagnostics->errors > errors ? count_exactly(1) : checked_range(object, range);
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

static Count read_string(const Field *field)
{
    const char *text = json_string_value(field->value);
    jslm_count range;
    if (jobspec_parse_range(text, &range))
        return range.kind == JSLM_COUNT_EXACT ? count_exactly((int64_t)range.min)
                                              : checked_range(field, (Count){.kind = COUNT_RANGE,
                                                                             .min = (int64_t)range.min,
                                                                             .max = (int64_t)range.max,
                                                                             .step_operator = range.op,
                                                                             .step = (int64_t)range.operand});
    Count count = count_exactly(1);
    jslm_idset set = {0};
    jslm_error error;
    jslm_status status = jslm_idset_parse(text, &set, &error);
    must_have_memory(status != JSLM_NO_MEMORY);
    if (status == JSLM_TOO_LARGE)
        field_error(field, "is too large: %s", error.message);
    else if (status != JSLM_OK || !set.range_count)
        field_error(field, "must be a range such as \"2-64:2:*\" or an ascending list such as \"4,9,16\"");
    else if (set.ranges[0].first == 0)
        field_error(field, "must be at least 1, not 0");
    else
        count = list_of(field->diagnostics->arena, &set);
    jslm_idset_free(&set);
    return count;
}

Count read_count(const Field *field)
{
    if (json_is_object(field->value))
        return read_dictionary(field);
    if (json_is_string(field->value))
        return read_string(field);
    int64_t number = expect_positive(field);
    return count_exactly(number ? number : 1);
}
