/* Flattens a job into a plan. Whether it makes sense is left to jslm_plan_open, the one judge of plans. */
#include "runtime/match/plan.h"
#include "runtime/match/table.h"

typedef enum { REQUESTS, TESTS, VALUES, CONSTRAINT, POSITIONS, SECTION_COUNT } Section;

typedef struct {
    jslm_buffer sections[SECTION_COUNT];
    Strings strings;
    uint32_t request_count, test_count, value_count;
    bool failed; /* for lack of memory */
    jslm_error *error;
} Encoder;

static void write_words(Writer *writer, const uint32_t *words, size_t count)
{
    unsigned char *bytes = buffer_push(writer->buffer, count * WORD_SIZE);
    writer->failed |= !bytes;
    for (size_t i = 0; bytes && i < count * WORD_SIZE; i++)
        bytes[i] = (unsigned char)(words[i / WORD_SIZE] >> (i % WORD_SIZE * 8));
}

static void put(Encoder *encoder, Section section, const uint32_t *words, size_t count)
{
    Writer writer = writer_open(&encoder->sections[section]);
    write_words(&writer, words, count);
    encoder->failed |= writer.failed;
}

static void set_wide(uint32_t *words, uint64_t value)
{
    words[0] = (uint32_t)value;
    words[1] = (uint32_t)(value >> 32);
}

static uint32_t intern(Encoder *encoder, const char *text)
{
    uint32_t offset = jslm_intern(&encoder->strings, text);
    encoder->failed |= offset == JSLM_NONE;
    return offset;
}

static void put_position(Encoder *encoder, jslm_position position)
{
    put(encoder, POSITIONS, (uint32_t[]){position.line, position.column}, 2);
}

static void put_count(Encoder *encoder, const jslm_count *count, uint32_t *record)
{
    bool range = count->kind == JSLM_COUNT_RANGE;
    uint64_t min = count->min;
    uint64_t max = range ? count->max : min;
    if (range && max == 0)
        max = JSLM_MAX_COUNT;
    if (count->kind == JSLM_COUNT_LIST) {
        min = count->value_count ? count->values[0] : 0;
        max = count->value_count ? count->values[count->value_count - 1] : 0;
        record[REQUEST_VALUES] = (uint32_t)count->value_count;
    }
    record[REQUEST_FIRST_VALUE] = encoder->value_count;
    record[REQUEST_OPERATOR] = range && count->op ? (unsigned char)count->op : '+';
    set_wide(&record[REQUEST_MIN], min);
    set_wide(&record[REQUEST_MAX], max);
    set_wide(&record[REQUEST_OPERAND], range && count->operand ? count->operand : 1);
    for (uint32_t i = 0; i < record[REQUEST_VALUES]; i++, encoder->value_count++) {
        uint32_t value[2];
        set_wide(value, count->values[i]);
        put(encoder, VALUES, value, 2);
    }
}

static void put_test(Encoder *encoder, const jslm_test *test)
{
    uint32_t record[TEST_WORDS] = {[TEST_COMPARISON] = test->comparison, [TEST_NUMERIC] = test->numeric};
    record[TEST_KEY] = intern(encoder, test->key);
    record[TEST_VALUE] = intern(encoder, test->value);
    put(encoder, TESTS, record, TEST_WORDS);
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

static jslm_status put_request(Encoder *encoder, const jslm_request *request, unsigned depth)
{
    jslm_status status = check_limits(encoder, request, depth);
    if (status != JSLM_OK)
        return at_position(encoder->error, request->position, status);
    uint32_t record[REQUEST_WORDS] = {
        [REQUEST_KIND] = request->kind,
        [REQUEST_SHARING] = request->sharing,
        [REQUEST_PER_NODE] = request->per_node,
        [REQUEST_CHILDREN] = (uint32_t)request->child_count,
        [REQUEST_FIRST_TEST] = encoder->test_count,
        [REQUEST_TESTS] = (uint32_t)request->test_count,
    };
    const char *strings[] = {request->type, request->unit, request->label, request->subsystem,
                             request->target};
    for (size_t i = 0; i < sizeof strings / sizeof *strings; i++)
        record[REQUEST_TYPE + i] = intern(encoder, strings[i]);
    put_count(encoder, has_count(request) ? &request->count : &(jslm_count){.min = 1}, record);
    put(encoder, REQUESTS, record, REQUEST_WORDS);
    put_position(encoder, request->position);
    encoder->request_count++;
    for (size_t i = 0; i < request->test_count; i++)
        put_test(encoder, &request->tests[i]);
    for (size_t i = 0; i < request->child_count && status == JSLM_OK; i++)
        status = put_request(encoder, &request->children[i], depth + 1);
    return status;
}

static jslm_status put_constraint(Encoder *encoder, const jslm_constraint *constraint, unsigned depth)
{
    bool logical = constraint->kind <= JSLM_NOT;
    size_t count = logical ? constraint->operand_count : constraint->value_count;
    if (depth > JSLM_MAX_DEPTH)
        return jslm_fail(encoder->error, JSLM_TOO_LARGE, "the constraint nests deeper than the limit of %d",
                         JSLM_MAX_DEPTH);
    if (plus(count, encoder->sections[CONSTRAINT].length / WORD_SIZE) > JSLM_MAX_MEMBERS)
        return jslm_fail(encoder->error, JSLM_TOO_LARGE, "the constraint is over the limit of %u members",
                         JSLM_MAX_MEMBERS);
    put(encoder, CONSTRAINT, (uint32_t[]){constraint->kind, (uint32_t)count}, 2);
    jslm_status status = JSLM_OK;
    for (size_t i = 0; i < count && status == JSLM_OK && !encoder->failed; i++) {
        if (logical)
            status = put_constraint(encoder, &constraint->operands[i], depth + 1);
        else
            put(encoder, CONSTRAINT, (uint32_t[]){intern(encoder, constraint->values[i])}, 1);
    }
    return status;
}

static jslm_status put_job(Encoder *encoder, const jslm_job *job)
{
    jslm_status status = jslm_check_api(job->api, encoder->error);
    for (size_t i = 0; i < job->request_count && status == JSLM_OK; i++)
        status = put_request(encoder, &job->requests[i], 1);
    if (status == JSLM_OK && job->constraint)
        status = at_position(encoder->error, job->constraint_position,
                             put_constraint(encoder, job->constraint, 1));
    put_position(encoder, job->constraint_position);
    return status == JSLM_OK && encoder->failed ? out_of_memory(encoder->error) : status;
}

static jslm_status assemble(const Encoder *encoder, const jslm_job *job, Writer *writer)
{
    const char *name = job->name ? job->name : "";
    const char *file = job->file ? job->file : "";
    const jslm_buffer *sections = encoder->sections;
    size_t string_bytes = larger(encoder->strings.text.length, 1);
    uint64_t size = HEADER_WORDS * WORD_SIZE + string_bytes + strlen(name) + strlen(file) + 2;
    for (Section section = 0; section < SECTION_COUNT; section++)
        size += sections[section].length;
    if (size > UINT32_MAX)
        return jslm_fail(encoder->error, JSLM_TOO_LARGE, "the plan is over the limit of 4 GiB");

    uint32_t header[HEADER_WORDS] = {
        [HEADER_VERSION] = JSLM_PLAN_VERSION,
        [HEADER_SIZE] = (uint32_t)size,
        [HEADER_ROOTS] = (uint32_t)job->request_count,
        [HEADER_REQUESTS] = encoder->request_count,
        [HEADER_TESTS] = encoder->test_count,
        [HEADER_VALUES] = encoder->value_count,
        [HEADER_CONSTRAINT_WORDS] = (uint32_t)(sections[CONSTRAINT].length / WORD_SIZE),
        [HEADER_STRING_BYTES] = (uint32_t)string_bytes,
    };
    uint64_t duration = 0;
    memcpy(&duration, &job->duration, sizeof duration);
    set_wide(&header[HEADER_DURATION], duration);

    write_bytes(writer, JSLM_PLAN_MAGIC, JSLM_PLAN_MAGIC_SIZE);
    write_words(writer, &header[HEADER_VERSION], HEADER_WORDS - HEADER_VERSION);
    for (Section section = 0; section < POSITIONS; section++)
        write_bytes(writer, sections[section].data, sections[section].length);
    write_bytes(writer, string_bytes > 1 ? encoder->strings.text.data : "", string_bytes);
    write_bytes(writer, sections[POSITIONS].data, sections[POSITIONS].length);
    write_bytes(writer, name, strlen(name) + 1);
    write_bytes(writer, file, strlen(file) + 1);
    return writer->failed ? out_of_memory(encoder->error) : JSLM_OK;
}

jslm_status jslm_plan_encode(const jslm_job *job, jslm_buffer *out, jslm_error *error)
{
    Encoder encoder = {.error = error};
    Writer writer = writer_open(out);
    jslm_plan plan;
    jslm_status status = put_job(&encoder, job);
    if (status == JSLM_OK)
        status = assemble(&encoder, job, &writer);
    if (status == JSLM_OK)
        status = jslm_plan_open(out->data + writer.start, out->length - writer.start, &plan, error);
    writer.failed = status != JSLM_OK;
    jslm_writer_close(&writer);
    for (Section section = 0; section < SECTION_COUNT; section++)
        jslm_buffer_free(&encoder.sections[section]);
    jslm_free_strings(&encoder.strings);
    return status;
}
