/* Turns a plan back into the structs that describe its job, all in one block. */
#include "runtime/plan/plan.h"

/* Each pointer is to the next free item of its kind. */
typedef struct {
    const jslm_plan *plan;
    PlanLayout layout;
    uint32_t request, word; /* the next to read */
    uint64_t *values;
    jslm_request *requests;
    jslm_test *tests;
    jslm_constraint *constraints;
    const char **names;
} Decoder;

static const char *given_string(const Decoder *decoder, const unsigned char *record, size_t index)
{
    return word_at(record, index) ? plan_string(&decoder->layout, record, index) : NULL;
}

static jslm_count decode_count(Decoder *decoder, const unsigned char *record)
{
    jslm_count count = {.min = wide_at(record, REQUEST_MIN), .max = wide_at(record, REQUEST_MAX)};
    if (word_at(record, REQUEST_VALUES)) {
        count = (jslm_count){JSLM_COUNT_LIST, .values = decoder->values,
                             .value_count = word_at(record, REQUEST_VALUES)};
        for (size_t i = 0; i < count.value_count; i++)
            *decoder->values++ = plan_value(&decoder->layout, word_at(record, REQUEST_FIRST_VALUE) + i);
    } else if (count.min != count.max) {
        count.kind = JSLM_COUNT_RANGE;
        count.op = (char)word_at(record, REQUEST_OPERATOR);
        count.operand = wide_at(record, REQUEST_OPERAND);
    }
    return count;
}

static const jslm_test *decode_tests(Decoder *decoder, const unsigned char *record)
{
    const PlanLayout *layout = &decoder->layout;
    const jslm_test *first = decoder->tests;
    for (uint32_t i = 0; i < word_at(record, REQUEST_TESTS); i++) {
        const unsigned char *test = plan_test(layout, word_at(record, REQUEST_FIRST_TEST) + i);
        *decoder->tests++ = (jslm_test){plan_string(layout, test, TEST_KEY), word_at(test, TEST_COMPARISON),
                                        plan_string(layout, test, TEST_VALUE), word_at(test, TEST_NUMERIC)};
    }
    return first;
}

static const jslm_request *decode_requests(Decoder *decoder, uint32_t count)
{
    jslm_request *first = decoder->requests;
    decoder->requests += count;
    for (jslm_request *request = first; request < first + count; request++) {
        const unsigned char *record = plan_request(&decoder->layout, decoder->request);
        *request = (jslm_request){.kind = word_at(record, REQUEST_KIND),
                                  .type = given_string(decoder, record, REQUEST_TYPE),
                                  .count = decode_count(decoder, record),
                                  .unit = given_string(decoder, record, REQUEST_UNIT),
                                  .label = given_string(decoder, record, REQUEST_LABEL),
                                  .sharing = word_at(record, REQUEST_SHARING),
                                  .per_node = word_at(record, REQUEST_PER_NODE),
                                  .tests = decode_tests(decoder, record),
                                  .test_count = word_at(record, REQUEST_TESTS),
                                  .subsystem = given_string(decoder, record, REQUEST_SUBSYSTEM),
                                  .target = given_string(decoder, record, REQUEST_TARGET),
                                  .child_count = word_at(record, REQUEST_CHILDREN),
                                  .position = jslm_plan_position(decoder->plan, decoder->request++)};
        request->children = decode_requests(decoder, word_at(record, REQUEST_CHILDREN));
    }
    return first;
}

static const jslm_constraint *decode_constraints(Decoder *decoder, uint32_t count)
{
    const unsigned char *words = decoder->layout.bytes + decoder->layout.constraint;
    jslm_constraint *first = decoder->constraints;
    decoder->constraints += count;
    for (jslm_constraint *constraint = first; constraint < first + count; constraint++) {
        *constraint = (jslm_constraint){.kind = word_at(words, decoder->word++)};
        uint32_t members = word_at(words, decoder->word++);
        if (constraint->kind <= JSLM_NOT) {
            constraint->operand_count = members;
            constraint->operands = decode_constraints(decoder, members);
            continue;
        }
        constraint->values = decoder->names;
        while (constraint->value_count++ < members)
            *decoder->names++ = plan_string(&decoder->layout, words, decoder->word++);
        constraint->value_count = members;
    }
    return first;
}

jslm_job *jslm_plan_decode(const jslm_plan *plan)
{
    size_t values = word_at(plan->bytes, HEADER_VALUES), requests = word_at(plan->bytes, HEADER_REQUESTS);
    size_t tests = word_at(plan->bytes, HEADER_TESTS), words = word_at(plan->bytes, HEADER_CONSTRAINT_WORDS);
    jslm_job *job =
        malloc(sizeof *job + values * sizeof(uint64_t) + requests * sizeof(jslm_request) +
               tests * sizeof(jslm_test) + words / 2 * sizeof(jslm_constraint) + words * sizeof(char *));
    if (!job)
        return NULL;
    Decoder decoder = {
        .plan = plan, .layout = jslm_plan_layout(plan->bytes), .values = (uint64_t *)(job + 1)};
    decoder.requests = (jslm_request *)(decoder.values + values);
    decoder.tests = (jslm_test *)(decoder.requests + requests);
    decoder.constraints = (jslm_constraint *)(decoder.tests + tests);
    decoder.names = (const char **)(decoder.constraints + words / 2);
    *job = (jslm_job){.api = JSLM_API,
                      .name = jslm_plan_name(plan),
                      .file = jslm_plan_file(plan),
                      .duration = jslm_plan_duration(plan),
                      .requests = decode_requests(&decoder, word_at(plan->bytes, HEADER_ROOTS)),
                      .request_count = word_at(plan->bytes, HEADER_ROOTS),
                      .constraint = words ? decode_constraints(&decoder, 1) : NULL,
                      .constraint_position = jslm_plan_position(plan, JSLM_NONE)};
    return job;
}

void jslm_job_free(jslm_job *job)
{
    free(job);
}
