/* Checks a plan once, so that everything else may read it without looking. */
#include "runtime/plan/precomputed.h"

#include <math.h>

typedef struct {
    const jslm_plan *plan;
    PlanLayout layout;
    uint32_t requests, tests, values, constraint_words; /* how many have been read */
    jslm_error *error;
} Checker;

static jslm_status damaged(jslm_error *error, const char *what)
{
    return jslm_fail(error, JSLM_INVALID, "the plan is damaged: %s", what);
}

static uint32_t header(const Checker *checker, HeaderWord word)
{
    return word_at(checker->plan->bytes, word);
}

static bool is_string(const Checker *checker, const unsigned char *record, size_t index)
{
    return word_at(record, index) < header(checker, HEADER_STRING_BYTES);
}

static bool has_string(const Checker *checker, const unsigned char *record, size_t index)
{
    return *plan_string(&checker->layout, record, index) != '\0';
}

/* Whether all that a request's record points to lies inside the plan. */
static bool is_sound(const Checker *checker, const unsigned char *request)
{
    for (size_t word = REQUEST_TYPE; word <= REQUEST_TARGET; word++)
        if (!is_string(checker, request, word))
            return false;
    return word_at(request, REQUEST_KIND) <= JSLM_EDGE && word_at(request, REQUEST_SHARING) <= JSLM_SHARED &&
           word_at(request, REQUEST_PER_NODE) <= 1 &&
           word_at(request, REQUEST_FIRST_TEST) == checker->tests &&
           word_at(request, REQUEST_TESTS) <= header(checker, HEADER_TESTS) - checker->tests &&
           word_at(request, REQUEST_FIRST_VALUE) == checker->values &&
           word_at(request, REQUEST_VALUES) <= header(checker, HEADER_VALUES) - checker->values;
}

/* The *_problem functions return what is wrong, or NULL. */
static const char *range_problem(const unsigned char *request)
{
    uint64_t min = wide_at(request, REQUEST_MIN);
    uint64_t max = wide_at(request, REQUEST_MAX);
    uint32_t op = word_at(request, REQUEST_OPERATOR);
    if (min == 0)
        return "a count must be at least 1";
    if (min > JSLM_MAX_COUNT || max > JSLM_MAX_COUNT)
        return "a count is over the limit of 2^63 - 1";
    if (max < min)
        return "a count's largest value is below its smallest";
    if (op != '+' && op != '*' && op != '^')
        return "a range's operator must be +, * or ^";
    if (wide_at(request, REQUEST_OPERAND) < (op == '+' ? 1U : 2U))
        return "a range's operand must be at least 1 for +, and 2 for * and ^";
    return op == '^' && min < 2 ? "a range that grows by ^ must start at 2 or more" : NULL;
}

static const char *list_problem(Checker *checker, const unsigned char *request)
{
    uint32_t count = word_at(request, REQUEST_VALUES);
    uint64_t previous = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint64_t value = plan_value(&checker->layout, checker->values++);
        if (value <= previous)
            return "the counts of a list must ascend";
        if ((i == 0 && value != wide_at(request, REQUEST_MIN)) ||
            (i == count - 1 && value != wide_at(request, REQUEST_MAX)))
            return "a list of counts disagrees with its bounds";
        previous = value;
    }
    return NULL;
}

static const char *tests_problem(Checker *checker, const unsigned char *request)
{
    for (uint32_t i = 0; i < word_at(request, REQUEST_TESTS); i++) {
        const unsigned char *test = plan_test(&checker->layout, checker->tests++);
        if (!is_string(checker, test, TEST_KEY) || !is_string(checker, test, TEST_VALUE) ||
            word_at(test, TEST_COMPARISON) > JSLM_GREATER_EQUAL || word_at(test, TEST_NUMERIC) > 1)
            return "a where test is malformed";
        if (!has_string(checker, test, TEST_KEY))
            return "a where test names no attribute";
    }
    return NULL;
}

static const char *kind_problem(const Checker *checker, const unsigned char *request)
{
    jslm_request_kind kind = word_at(request, REQUEST_KIND);
    bool typed = has_string(checker, request, REQUEST_TYPE);
    if (kind == JSLM_RESOURCE)
        return typed ? NULL : "a resource has no type";
    if (kind == JSLM_EDGE && !has_string(checker, request, REQUEST_SUBSYSTEM))
        return "an edge names no subsystem";
    if (kind == JSLM_EDGE)
        return typed || has_string(checker, request, REQUEST_TARGET) ? NULL : "an edge has no label or type";
    if (word_at(request, REQUEST_CHILDREN) == 0)
        return kind == JSLM_SLOT ? "a slot is empty" : "a choice has no alternatives";
    if (word_at(request, REQUEST_TESTS) || has_string(checker, request, REQUEST_UNIT))
        return "a slot can have neither a unit nor a where test";
    return kind == JSLM_CHOICE && wide_at(request, REQUEST_MAX) != 1 ? "a choice has no count" : NULL;
}

static jslm_status check_request(Checker *checker, bool is_alternative, unsigned depth)
{
    uint32_t index = checker->requests++;
    if (index >= header(checker, HEADER_REQUESTS) || depth > JSLM_MAX_DEPTH)
        return damaged(checker->error, "its requests do not form a tree within the limits");
    const unsigned char *request = plan_request(&checker->layout, index);
    const char *problem = is_sound(checker, request) ? range_problem(request) : "a request is malformed";
    problem = problem ? problem : list_problem(checker, request);
    problem = problem ? problem : tests_problem(checker, request);
    problem = problem ? problem : kind_problem(checker, request);
    jslm_request_kind kind = word_at(request, REQUEST_KIND);
    if (!problem && is_alternative && (kind != JSLM_SLOT || word_at(request, REQUEST_PER_NODE)))
        problem = "an alternative must be a slot, and not per node";
    if (problem)
        return at_position(checker->error, jslm_plan_position(checker->plan, index),
                           jslm_fail(checker->error, JSLM_INVALID, "%s", problem));
    jslm_status status = JSLM_OK;
    for (uint32_t i = 0; i < word_at(request, REQUEST_CHILDREN) && status == JSLM_OK; i++)
        status = check_request(checker, kind == JSLM_CHOICE, depth + 1);
    return status;
}

static jslm_status check_constraint(Checker *checker, unsigned depth)
{
    const unsigned char *program = checker->plan->bytes + checker->layout.constraint;
    uint32_t length = header(checker, HEADER_CONSTRAINT_WORDS);
    if (length - checker->constraint_words < 2 || depth > JSLM_MAX_DEPTH)
        return damaged(checker->error, "its constraint does not form a tree within the limits");
    uint32_t kind = word_at(program, checker->constraint_words++);
    uint32_t count = word_at(program, checker->constraint_words++);
    if (kind > JSLM_QUEUE || count > length - checker->constraint_words)
        return jslm_fail(checker->error, JSLM_INVALID, "a constraint is malformed");
    jslm_status status = JSLM_OK;
    for (uint32_t i = 0; i < count && status == JSLM_OK; i++) {
        if (kind <= JSLM_NOT)
            status = check_constraint(checker, depth + 1);
        else if (!is_string(checker, program, checker->constraint_words++))
            status = damaged(checker->error, "its constraint names no string");
    }
    return status;
}

static jslm_status check_sections(const Checker *checker)
{
    const PlanLayout *layout = &checker->layout;
    const unsigned char *bytes = layout->bytes;
    size_t size = checker->plan->size;
    if (layout->name + 2 > size || header(checker, HEADER_REQUESTS) > JSLM_MAX_REQUESTS)
        return damaged(checker->error, "its sections do not fit its length");
    const unsigned char *name_end = memchr(bytes + layout->name, 0, size - 1 - layout->name);
    if (layout->strings == layout->positions || bytes[layout->strings] || bytes[layout->positions - 1] ||
        !name_end || memchr(name_end + 1, 0, (size_t)(bytes + size - name_end) - 1) != bytes + size - 1)
        return damaged(checker->error, "a string has no end");
    double duration = jslm_plan_duration(checker->plan);
    if (!isfinite(duration) || duration < 0)
        return jslm_fail(checker->error, JSLM_INVALID, "the duration must be 0 or more seconds");
    if (header(checker, HEADER_ROOTS) == 0)
        return jslm_fail(checker->error, JSLM_INVALID, "the job asks for no resources");
    return JSLM_OK;
}

jslm_status jslm_check_written(jslm_plan *plan, Spool *out, jslm_error *error)
{
    Checker checker = {.plan = plan, .layout = jslm_plan_layout(plan->bytes), .error = error};
    jslm_status status = check_sections(&checker);
    for (uint32_t i = 0; i < header(&checker, HEADER_ROOTS) && status == JSLM_OK; i++)
        status = check_request(&checker, false, 1);
    if (status == JSLM_OK && header(&checker, HEADER_CONSTRAINT_WORDS))
        status = at_position(error, jslm_plan_position(plan, JSLM_NONE), check_constraint(&checker, 1));
    if (status == JSLM_OK && (checker.requests != header(&checker, HEADER_REQUESTS) ||
                              checker.tests != header(&checker, HEADER_TESTS) ||
                              checker.values != header(&checker, HEADER_VALUES) ||
                              checker.constraint_words != header(&checker, HEADER_CONSTRAINT_WORDS)))
        return damaged(error, "it has parts that nothing uses");
    if (status != JSLM_OK)
        return status;
    size_t start = HEADER_DURATION * WORD_SIZE;
    plan->hash = jslm_hash_bytes(plan->bytes + start, checker.layout.positions - start);
    return jslm_precompute(plan, &checker.layout, out, error);
}

/* Nothing that is precomputed is trusted: it must be just what the written part gives. */
static jslm_status check_parts(jslm_plan *plan, bool has_precomputed, jslm_error *error)
{
    size_t stored = has_precomputed ? precomputed_size(plan) : 0;
    if (stored > plan->size)
        return damaged(error, "its sections do not fit its length");
    jslm_plan written = {.bytes = plan->bytes, .size = plan->size - stored};
    Spool right;
    spool_open(&right);
    jslm_status status = jslm_check_written(&written, &right, error);
    if (status == JSLM_OK && has_precomputed &&
        (right.length != stored || memcmp(right.data, written.bytes + written.size, stored) != 0))
        status = damaged(error, "what is precomputed does not follow from what is asked");
    spool_free(&right);
    plan->hash = written.hash;
    return status;
}

jslm_status jslm_plan_open(const void *bytes, size_t size, jslm_plan *plan, jslm_error *error)
{
    if (!jslm_is_plan(bytes, size))
        return jslm_fail(error, JSLM_INVALID, "this is not a match plan");
    if (size < HEADER_WORDS * WORD_SIZE)
        return damaged(error, "it is cut short");
    uint32_t version = word_at(bytes, HEADER_VERSION);
    if (version == 0 || version > JSLM_PLAN_VERSION)
        return jslm_fail(error, version ? JSLM_UNSUPPORTED : JSLM_INVALID,
                         "the plan has format version %u; this release reads up to %d", version,
                         JSLM_PLAN_VERSION);
    jslm_plan opened = {.bytes = bytes, .size = word_at(bytes, HEADER_SIZE)};
    if (opened.size > size || opened.size < HEADER_WORDS * WORD_SIZE)
        return damaged(error, "it is cut short");
    jslm_status status = check_parts(&opened, version > 1, error);
    if (status == JSLM_OK)
        *plan = opened;
    return status;
}
