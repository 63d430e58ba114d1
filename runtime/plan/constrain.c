/* Writes a plan again with one more constraint, as if its job had been described so. */
#include "runtime/plan/encoder.h"

/* Copies a record, and interns the strings that its words `first` up to `last` name, `stride` apart. */
static void copy_record(Encoder *encoder, Section section, const PlanLayout *plan,
                        const unsigned char *record, size_t words, size_t first, size_t last, size_t stride)
{
    unsigned char *copy = jslm_spool_push(&encoder->sections[section], words * WORD_SIZE);
    if (!copy)
        return;
    memcpy(copy, record, words * WORD_SIZE);
    for (size_t word = first; word <= last; word += stride)
        set_word(copy, word, spool_intern(&encoder->strings, plan_string(plan, record, word)));
}

static void copy_requests(Encoder *encoder, const PlanLayout *plan)
{
    while (encoder->request_count < word_at(plan->bytes, HEADER_REQUESTS)) {
        const unsigned char *request = plan_request(plan, encoder->request_count++);
        copy_record(encoder, REQUESTS, plan, request, REQUEST_WORDS, REQUEST_TYPE, REQUEST_TARGET, 1);
        for (uint32_t i = 0; i < word_at(request, REQUEST_TESTS); i++)
            copy_record(encoder, TESTS, plan, plan_test(plan, encoder->test_count++), TEST_WORDS, TEST_KEY,
                        TEST_VALUE, TEST_VALUE - TEST_KEY);
    }
    encoder->value_count = word_at(plan->bytes, HEADER_VALUES);
    jslm_spool_append(&encoder->sections[VALUES], plan->bytes + plan->values,
                      plan->constraint - plan->values);
}

static jslm_status copy_constraint(Encoder *encoder, const PlanLayout *plan, uint32_t *next, unsigned depth)
{
    const unsigned char *written = plan->bytes + plan->constraint;
    jslm_constraint_kind kind = word_at(written, (*next)++);
    uint32_t count = word_at(written, (*next)++);
    jslm_status status = jslm_put_operator(encoder, kind, count, depth);
    for (; count > 0 && status == JSLM_OK; count--) {
        if (kind <= JSLM_NOT)
            status = copy_constraint(encoder, plan, next, depth + 1);
        else
            jslm_put_value(encoder, plan_string(plan, written, (*next)++));
    }
    return status;
}

/* The new one goes first, so that a reason can say that a host which the job names is outside its queue. */
static jslm_status put_both(Encoder *encoder, const PlanLayout *plan, const jslm_constraint *added)
{
    if (plan->constraint == plan->strings)
        return jslm_put_constraint(encoder, added, 1);
    uint32_t next = 0;
    jslm_put_pair(encoder, CONSTRAINT, JSLM_AND, 2);
    jslm_status status = jslm_put_constraint(encoder, added, 2);
    return status == JSLM_OK ? copy_constraint(encoder, plan, &next, 2) : status;
}

jslm_status jslm_plan_constrain(const jslm_plan *plan, const jslm_constraint *constraint, jslm_buffer *out,
                                jslm_plan *constrained, jslm_error *error)
{
    PlanLayout layout = jslm_plan_layout(plan->bytes);
    const char *file = jslm_plan_file(plan), *positions = (const char *)plan->bytes + layout.positions;
    Encoder encoder;
    jslm_open_encoder(&encoder, error);
    copy_requests(&encoder, &layout);
    jslm_spool_append(&encoder.sections[POSITIONS], positions, (size_t)(file - positions) + strlen(file) + 1);
    jslm_status status =
        at_position(error, jslm_plan_position(plan, JSLM_NONE), put_both(&encoder, &layout, constraint));
    return jslm_close_encoder(&encoder, status, jslm_plan_duration(plan), word_at(plan->bytes, HEADER_ROOTS),
                              out, constrained);
}
