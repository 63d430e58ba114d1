/* Flattens a job into a plan. */
#include "runtime/plan/encoder.h"

void jslm_open_encoder(Encoder *encoder, jslm_error *error)
{
    encoder->request_count = encoder->test_count = encoder->value_count = 0;
    encoder->error = error;
    spool_strings_open(&encoder->strings);
    for (Section section = 0; section < SECTION_COUNT; section++)
        spool_open(&encoder->sections[section]);
    encoder->sections[REQUESTS].length = HEADER_WORDS * WORD_SIZE;
}

void jslm_put_pair(Encoder *encoder, Section section, uint32_t first, uint32_t second)
{
    unsigned char *pair = jslm_spool_push(&encoder->sections[section], 2 * WORD_SIZE);
    if (pair)
        set_wide(pair, 0, first | (uint64_t)second << 32);
}

static void put_count(Encoder *encoder, const jslm_count *count, unsigned char *record)
{
    bool range = count->kind == JSLM_COUNT_RANGE;
    uint64_t min = count->min;
    uint64_t max = range ? count->max : min;
    size_t values = 0;
    if (range && max == 0)
        max = JSLM_MAX_COUNT;
    if (count->kind == JSLM_COUNT_LIST) {
        values = count->value_count;
        min = values ? count->values[0] : 0;
        max = values ? count->values[values - 1] : 0;
    }
    set_word(record, REQUEST_FIRST_VALUE, encoder->value_count);
    set_word(record, REQUEST_VALUES, (uint32_t)values);
    set_word(record, REQUEST_OPERATOR, range && count->op ? (unsigned char)count->op : '+');
    set_wide(record, REQUEST_MIN, min);
    set_wide(record, REQUEST_MAX, max);
    set_wide(record, REQUEST_OPERAND, range && count->operand ? count->operand : 1);
    for (size_t i = 0; i < values; i++, encoder->value_count++)
        jslm_put_pair(encoder, VALUES, (uint32_t)count->values[i], (uint32_t)(count->values[i] >> 32));
}

static void put_test(Encoder *encoder, const jslm_test *test)
{
    jslm_put_pair(encoder, TESTS, spool_intern(&encoder->strings, test->key), test->comparison);
    jslm_put_pair(encoder, TESTS, spool_intern(&encoder->strings, test->value), test->numeric);
    encoder->test_count++;
}

static jslm_status check_limits(const Encoder *encoder, const jslm_request *request, unsigned depth)
{
    size_t values = request->count.kind == JSLM_COUNT_LIST ? request->count.value_count : 0;
    if (depth > JSLM_MAX_DEPTH)
        return jslm_fail(encoder->error, JSLM_TOO_LARGE, "requests nest deeper than the limit of %d",
                         JSLM_MAX_DEPTH);
    if (encoder->request_count >= JSLM_MAX_REQUESTS)
        return jslm_fail(encoder->error, JSLM_TOO_LARGE, "the job is over the limit of %d requests",
                         JSLM_MAX_REQUESTS);
    if (values > JSLM_MAX_MEMBERS - encoder->value_count ||
        request->test_count > JSLM_MAX_MEMBERS - encoder->test_count)
        return jslm_fail(encoder->error, JSLM_TOO_LARGE, "the job's lists are over the limit of %u members",
                         JSLM_MAX_MEMBERS);
    if ((unsigned)request->count.kind > JSLM_COUNT_LIST)
        return jslm_fail(encoder->error, JSLM_INVALID, "a count is of no known kind");
    return JSLM_OK;
}

static bool has_count(const jslm_request *request)
{
    bool to_label = request->kind == JSLM_EDGE && request->target && *request->target;
    return request->kind != JSLM_CHOICE && !to_label;
}

static void fill_record(Encoder *encoder, const jslm_request *request, unsigned char *record)
{
    static const jslm_count one = {.min = 1};
    SpoolStrings *strings = &encoder->strings;
    set_word(record, REQUEST_KIND, request->kind);
    set_word(record, REQUEST_SHARING, request->sharing);
    set_word(record, REQUEST_PER_NODE, request->per_node);
    set_word(record, REQUEST_CHILDREN, (uint32_t)request->child_count);
    set_word(record, REQUEST_TYPE, spool_intern(strings, request->type));
    set_word(record, REQUEST_UNIT, spool_intern(strings, request->unit));
    set_word(record, REQUEST_LABEL, spool_intern(strings, request->label));
    set_word(record, REQUEST_SUBSYSTEM, spool_intern(strings, request->subsystem));
    set_word(record, REQUEST_TARGET, spool_intern(strings, request->target));
    set_word(record, REQUEST_FIRST_TEST, encoder->test_count);
    set_word(record, REQUEST_TESTS, (uint32_t)request->test_count);
    put_count(encoder, has_count(request) ? &request->count : &one, record);
}

static jslm_status put_requests(Encoder *encoder, const jslm_request *requests, size_t count, unsigned depth)
{
    jslm_status status = JSLM_OK;
    for (const jslm_request *request = requests; count > 0 && status == JSLM_OK; count--, request++) {
        status = check_limits(encoder, request, depth);
        if (status != JSLM_OK)
            return at_position(encoder->error, request->position, status);
        unsigned char *record = jslm_spool_push(&encoder->sections[REQUESTS], REQUEST_WORDS * WORD_SIZE);
        if (!record)
            return out_of_memory(encoder->error);
        fill_record(encoder, request, record);
        jslm_put_pair(encoder, POSITIONS, request->position.line, request->position.column);
        encoder->request_count++;
        for (size_t i = 0; i < request->test_count; i++)
            put_test(encoder, &request->tests[i]);
        if (request->child_count)
            status = put_requests(encoder, request->children, request->child_count, depth + 1);
    }
    return status;
}

jslm_status jslm_put_operator(Encoder *encoder, jslm_constraint_kind kind, size_t count, unsigned depth)
{
    const Spool *section = &encoder->sections[CONSTRAINT];
    if (depth > JSLM_MAX_DEPTH)
        return jslm_fail(encoder->error, JSLM_TOO_LARGE, "the constraint nests deeper than the limit of %d",
                         JSLM_MAX_DEPTH);
    if (plus(count, section->length / WORD_SIZE) > JSLM_MAX_MEMBERS)
        return jslm_fail(encoder->error, JSLM_TOO_LARGE, "the constraint is over the limit of %u members",
                         JSLM_MAX_MEMBERS);
    jslm_put_pair(encoder, CONSTRAINT, kind, (uint32_t)count);
    return section->status == JSLM_OK ? JSLM_OK : out_of_memory(encoder->error);
}

void jslm_put_value(Encoder *encoder, const char *value)
{
    unsigned char *word = jslm_spool_push(&encoder->sections[CONSTRAINT], WORD_SIZE);
    if (word)
        set_word(word, 0, spool_intern(&encoder->strings, value));
}

jslm_status jslm_put_constraint(Encoder *encoder, const jslm_constraint *constraint, unsigned depth)
{
    bool logical = constraint->kind <= JSLM_NOT;
    size_t count = logical ? constraint->operand_count : constraint->value_count;
    jslm_status status = jslm_put_operator(encoder, constraint->kind, count, depth);
    for (size_t i = 0; i < count && status == JSLM_OK; i++) {
        if (logical)
            status = jslm_put_constraint(encoder, &constraint->operands[i], depth + 1);
        else
            jslm_put_value(encoder, constraint->values[i]);
    }
    return status;
}

static void write_header(const Encoder *encoder, double duration, uint32_t roots, unsigned char *header)
{
    uint64_t bits = 0;
    memcpy(&bits, &duration, sizeof bits);
    set_wide(header, 0, wide_at((const unsigned char *)JSLM_PLAN_MAGIC, 0));
    set_word(header, HEADER_VERSION, JSLM_PLAN_VERSION);
    set_wide(header, HEADER_DURATION, bits);
    set_word(header, HEADER_ROOTS, roots);
    set_word(header, HEADER_REQUESTS, encoder->request_count);
    set_word(header, HEADER_TESTS, encoder->test_count);
    set_word(header, HEADER_VALUES, encoder->value_count);
    set_word(header, HEADER_CONSTRAINT_WORDS, (uint32_t)(encoder->sections[CONSTRAINT].length / WORD_SIZE));
    set_word(header, HEADER_STRING_BYTES, (uint32_t)encoder->strings.text.length);
}

/* Adds the other sections to the first, checks the whole, and adds what is precomputed. */
static jslm_status assemble(const Encoder *encoder, Spool *whole, uint64_t *hash)
{
    const Spool *sections = encoder->sections;
    const Spool *parts[] = {&sections[TESTS], &sections[VALUES], &sections[CONSTRAINT],
                            &encoder->strings.text, &sections[POSITIONS]};
    for (size_t i = 0; i < sizeof parts / sizeof(const Spool *); i++) {
        if (parts[i]->status != JSLM_OK)
            return jslm_spool_failure(parts[i]->status, encoder->error);
        if (parts[i]->length)
            jslm_spool_append(whole, parts[i]->data, parts[i]->length);
    }
    if (whole->status != JSLM_OK)
        return jslm_spool_failure(whole->status, encoder->error);
    jslm_plan written = {.bytes = whole->data, .size = whole->length};
    Spool precomputed;
    spool_open(&precomputed);
    jslm_status status = jslm_check_written(&written, &precomputed, encoder->error);
    if (status == JSLM_OK)
        jslm_spool_append(whole, precomputed.data, precomputed.length);
    spool_free(&precomputed);
    set_word(whole->data, HEADER_SIZE, (uint32_t)whole->length);
    *hash = written.hash;
    return whole->status == JSLM_OK ? status : jslm_spool_failure(whole->status, encoder->error);
}

/* `out` is touched last and once, so a failure leaves it where it was, with any plan that lies in it. */
jslm_status jslm_close_encoder(Encoder *encoder, jslm_status status, double duration, uint32_t roots,
                               jslm_buffer *out, jslm_plan *plan)
{
    uint64_t hash = 0;
    Spool *whole = &encoder->sections[REQUESTS];
    write_header(encoder, duration, roots, whole->data);
    status = status == JSLM_OK ? assemble(encoder, whole, &hash) : status;
    if (status == JSLM_OK && !buffer_append(out, whole->data, whole->length))
        status = out_of_memory(encoder->error);
    if (status == JSLM_OK)
        *plan = (jslm_plan){(unsigned char *)out->data + out->length - whole->length, whole->length, hash};
    for (Section section = 0; section < SECTION_COUNT; section++)
        spool_free(&encoder->sections[section]);
    spool_strings_free(&encoder->strings);
    return status;
}

static void put_text(Encoder *encoder, const char *text)
{
    text = text ? text : "";
    jslm_spool_append(&encoder->sections[POSITIONS], text, strlen(text) + 1);
}

jslm_status jslm_plan_make(const jslm_job *job, jslm_buffer *out, jslm_plan *plan, jslm_error *error)
{
    jslm_status status = jslm_check_api(job->api, error);
    if (status != JSLM_OK)
        return status;
    Encoder encoder;
    jslm_open_encoder(&encoder, error);
    status = put_requests(&encoder, job->requests, job->request_count, 1);
    if (status == JSLM_OK && job->constraint)
        status =
            at_position(error, job->constraint_position, jslm_put_constraint(&encoder, job->constraint, 1));
    jslm_put_pair(&encoder, POSITIONS, job->constraint_position.line, job->constraint_position.column);
    put_text(&encoder, job->name);
    put_text(&encoder, job->file);
    return jslm_close_encoder(&encoder, status, job->duration, (uint32_t)job->request_count, out, plan);
}

jslm_status jslm_plan_encode(const jslm_job *job, jslm_buffer *out, jslm_error *error)
{
    jslm_plan plan;
    return jslm_plan_make(job, out, &plan, error);
}
