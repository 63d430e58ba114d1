/*
 * The plan format. Numbers are little-endian words of 32 bits, or two for a wide one. A plan of format 1 is
 * just this written part; in format 2 the part that precomputed.h describes follows it.
 *
 *   header      the magic, then the words of HeaderWord
 *   requests    a record of RequestWord each, parents first
 *   tests       a record of TestWord each, in the order of their requests
 *   values      the wide members of count lists, likewise
 *   constraint  a prefix program: kind, count, then that many programs or strings
 *   strings     interned, each ended by a NUL; a string is named by its offset here, and 0 is ""
 *   positions   line and column of each request, then of the constraint
 *   name, file  each ended by a NUL
 *
 * What is asked lies in one stretch, from the duration to the end of the strings, so two plans are compared
 * with one memcmp, whatever their formats.
 */
#ifndef JSLM_PLAN_H
#define JSLM_PLAN_H

#include "runtime/util/support.h"

#include <endian.h>

typedef enum {
    HEADER_VERSION = JSLM_PLAN_MAGIC_SIZE / 4,
    HEADER_SIZE,
    HEADER_DURATION, /* wide: the bits of a double */
    HEADER_ROOTS = HEADER_DURATION + 2,
    HEADER_REQUESTS,
    HEADER_TESTS,
    HEADER_VALUES,
    HEADER_CONSTRAINT_WORDS,
    HEADER_STRING_BYTES,
    HEADER_WORDS
} HeaderWord;

typedef enum {
    REQUEST_KIND,
    REQUEST_SHARING,
    REQUEST_PER_NODE,
    REQUEST_CHILDREN,
    REQUEST_TYPE, /* this and the next four are strings */
    REQUEST_UNIT,
    REQUEST_LABEL,
    REQUEST_SUBSYSTEM,
    REQUEST_TARGET,
    REQUEST_FIRST_TEST,
    REQUEST_TESTS,
    REQUEST_FIRST_VALUE,
    REQUEST_VALUES, /* 0 unless the count is a list */
    REQUEST_OPERATOR,
    REQUEST_MIN,                       /* wide; an exact count is a range of one */
    REQUEST_MAX = REQUEST_MIN + 2,     /* wide */
    REQUEST_OPERAND = REQUEST_MAX + 2, /* wide */
    REQUEST_WORDS = REQUEST_OPERAND + 2
} RequestWord;

typedef enum { TEST_KEY, TEST_COMPARISON, TEST_VALUE, TEST_NUMERIC, TEST_WORDS } TestWord;

#define WORD_SIZE sizeof(uint32_t)

/* Where each section starts, in bytes. */
typedef struct {
    const unsigned char *bytes;
    uint64_t requests, tests, values, constraint, strings, positions, name;
} PlanLayout;

PlanLayout jslm_plan_layout(const unsigned char *bytes);

static inline uint32_t word_at(const unsigned char *record, size_t index)
{
    uint32_t word;
    memcpy(&word, record + index * WORD_SIZE, sizeof word);
    return le32toh(word);
}

static inline uint64_t wide_at(const unsigned char *record, size_t index)
{
    uint64_t wide;
    memcpy(&wide, record + index * WORD_SIZE, sizeof wide);
    return le64toh(wide);
}

static inline void set_word(unsigned char *record, size_t index, uint32_t value)
{
    value = htole32(value);
    memcpy(record + index * WORD_SIZE, &value, sizeof value);
}

static inline void set_wide(unsigned char *record, size_t index, uint64_t value)
{
    value = htole64(value);
    memcpy(record + index * WORD_SIZE, &value, sizeof value);
}

static inline const unsigned char *plan_request(const PlanLayout *plan, size_t index)
{
    return plan->bytes + plan->requests + index * REQUEST_WORDS * WORD_SIZE;
}

static inline const unsigned char *plan_test(const PlanLayout *plan, size_t index)
{
    return plan->bytes + plan->tests + index * TEST_WORDS * WORD_SIZE;
}

static inline uint64_t plan_value(const PlanLayout *plan, size_t index)
{
    return wide_at(plan->bytes + plan->values, 2 * index);
}

/* The string that word `index` of a record names. */
static inline const char *plan_string(const PlanLayout *plan, const unsigned char *record, size_t index)
{
    return (const char *)plan->bytes + plan->strings + word_at(record, index);
}

/* Appends bytes that are equal for plans that ask the same but for their durations, and perhaps their counts.
 * False when out of memory. */
bool jslm_plan_form(const PlanLayout *plan, bool with_counts, jslm_buffer *out);
/* The largest count that a request allows up to `limit`; 0 if there is none. */
uint64_t jslm_largest_count(const PlanLayout *plan, const unsigned char *request, uint64_t limit);

#endif
