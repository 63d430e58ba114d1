/* Reading a plan that has been checked. */
#include "runtime/plan/plan.h"
#include "runtime/util/bisect.h"

PlanLayout jslm_plan_layout(const unsigned char *bytes)
{
    uint64_t requests = word_at(bytes, HEADER_REQUESTS);
    PlanLayout layout = {.bytes = bytes, .requests = HEADER_WORDS * WORD_SIZE};
    layout.tests = layout.requests + requests * REQUEST_WORDS * WORD_SIZE;
    layout.values = layout.tests + (uint64_t)word_at(bytes, HEADER_TESTS) * TEST_WORDS * WORD_SIZE;
    layout.constraint = layout.values + (uint64_t)word_at(bytes, HEADER_VALUES) * 2 * WORD_SIZE;
    layout.strings = layout.constraint + (uint64_t)word_at(bytes, HEADER_CONSTRAINT_WORDS) * WORD_SIZE;
    layout.positions = layout.strings + word_at(bytes, HEADER_STRING_BYTES);
    layout.name = layout.positions + (requests + 1) * 2 * WORD_SIZE;
    return layout;
}

bool jslm_is_plan(const void *bytes, size_t size)
{
    return size >= JSLM_PLAN_MAGIC_SIZE && memcmp(bytes, JSLM_PLAN_MAGIC, JSLM_PLAN_MAGIC_SIZE) == 0;
}

const char *jslm_plan_name(const jslm_plan *plan)
{
    return (const char *)plan->bytes + jslm_plan_layout(plan->bytes).name;
}

const char *jslm_plan_file(const jslm_plan *plan)
{
    const char *name = jslm_plan_name(plan);
    return name + strlen(name) + 1;
}

double jslm_plan_duration(const jslm_plan *plan)
{
    uint64_t bits = wide_at(plan->bytes, HEADER_DURATION);
    double duration = 0;
    memcpy(&duration, &bits, sizeof duration);
    return duration;
}

uint32_t jslm_plan_request_count(const jslm_plan *plan)
{
    return word_at(plan->bytes, HEADER_REQUESTS);
}

jslm_position jslm_plan_position(const jslm_plan *plan, uint32_t request)
{
    size_t index = smaller(request, jslm_plan_request_count(plan));
    const unsigned char *positions = plan->bytes + jslm_plan_layout(plan->bytes).positions;
    return (jslm_position){word_at(positions, 2 * index), word_at(positions, 2 * index + 1)};
}

bool jslm_plan_same_request(const jslm_plan *a, const jslm_plan *b)
{
    size_t start = HEADER_DURATION * WORD_SIZE;
    uint64_t end = jslm_plan_layout(a->bytes).positions;
    return a->hash == b->hash && end == jslm_plan_layout(b->bytes).positions &&
           memcmp(a->bytes + start, b->bytes + start, end - start) == 0;
}

bool jslm_plan_form(const PlanLayout *plan, bool with_counts, jslm_buffer *out)
{
    size_t start = HEADER_ROOTS * WORD_SIZE, first = out->length + plan->requests - start;
    if (!buffer_append(out, plan->bytes + start, plan->positions - start))
        return false;
    for (uint32_t i = 0; !with_counts && i < word_at(plan->bytes, HEADER_REQUESTS); i++)
        memset(out->data + first + (i * REQUEST_WORDS + REQUEST_OPERATOR) * WORD_SIZE, 0,
               (REQUEST_WORDS - REQUEST_OPERATOR) * WORD_SIZE);
    return true;
}

static uint64_t largest_listed(const PlanLayout *plan, const unsigned char *request, uint64_t limit)
{
    size_t first = word_at(request, REQUEST_FIRST_VALUE), at;
    BISECT(at, word_at(request, REQUEST_VALUES) - 1, plan_value(plan, first + at + 1) <= limit);
    return plan_value(plan, first + at);
}

static uint64_t power(uint64_t base, uint64_t exponent)
{
    uint64_t result = 1;
    for (; exponent > 0 && result != UINT64_MAX; exponent--)
        result = times(result, base);
    return result;
}

uint64_t jslm_largest_count(const PlanLayout *plan, const unsigned char *request, uint64_t limit)
{
    uint64_t count = wide_at(request, REQUEST_MIN);
    uint64_t operand = wide_at(request, REQUEST_OPERAND);
    uint32_t op = word_at(request, REQUEST_OPERATOR);
    limit = smaller(limit, wide_at(request, REQUEST_MAX));
    if (limit < count)
        return 0;
    if (word_at(request, REQUEST_VALUES))
        return largest_listed(plan, request, limit);
    if (op == '+')
        return limit - (limit - count) % operand;
    for (;;) {
        uint64_t next = op == '*' ? times(count, operand) : power(count, operand);
        if (next > limit)
            return count;
        count = next;
    }
}
