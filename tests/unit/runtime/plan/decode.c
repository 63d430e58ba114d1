#include <criterion/criterion.h>
#include <string.h>

#include "tests/unit/runtime/match/sketch.h"

static void expect_round_trip(const jslm_buffer *bytes)
{
    jslm_plan plan;
    jslm_buffer again = {0};
    cr_assert_eq(jslm_plan_open(bytes->data, bytes->length, &plan, NULL), JSLM_OK);
    jslm_job *job = jslm_plan_decode(&plan);
    cr_assert_eq(jslm_plan_encode(job, &again, NULL), JSLM_OK);
    cr_assert(again.length == bytes->length && memcmp(again.data, bytes->data, again.length) == 0);
    jslm_job_free(job);
    jslm_buffer_free(&again);
}

Test(decode, gives_back_each_kind_of_request_and_constraint)
{
    static const char *const jobs[] = {
        "core",
        "node 2..8 ! { slot 3.. { core 2; gpu @model=a100; ssd @size>40 } }",
        "slot 4 ~ { core; memory 2GiB }; memory 1GiB /node",
        "or { slot 2 { node { core 4 } }; slot { socket { core; gpu } } }; node",
        "node 2 { via storage #r }; rabbit #r",
        "node { via storage rabbit }",
    };
    static const char *const names[] = {"a", "^b"}, *const hosts[] = {"n[0-3]"};
    const jslm_constraint empty = {.kind = JSLM_OR},
                          leaves[] = {{JSLM_PROPERTIES, .values = names, .value_count = 2},
                                      {JSLM_HOSTLIST, .values = hosts, .value_count = 1}},
                          parts[] = {{JSLM_NOT, .operands = leaves, .operand_count = 2},
                                     empty,
                                     {JSLM_QUEUE, .values = names, .value_count = 1}},
                          all = {JSLM_AND, .operands = parts, .operand_count = 3};
    const jslm_constraint *constraints[] = {NULL, &empty, leaves, &all};
    for (size_t i = 0; i < sizeof jobs / sizeof *jobs; i++) {
        for (size_t k = 0; k < 4; k++) {
            jslm_buffer bytes = {0};
            jslm_error error;
            cr_assert_eq(sketch_plan(jobs[i], constraints[k], &bytes, &error), JSLM_OK, "%s", error.message);
            expect_round_trip(&bytes);
            jslm_buffer_free(&bytes);
        }
    }
}

Test(decode, gives_back_each_kind_of_count)
{
    static const uint64_t values[] = {1, 3, JSLM_MAX_COUNT};
    const jslm_request requests[] = {
        {.type = "a", .count = {JSLM_COUNT_LIST, .values = values, .value_count = 3}},
        {.type = "b", .count = {JSLM_COUNT_LIST, .values = values + 1, .value_count = 1}},
        {.type = "c", .count = {JSLM_COUNT_RANGE, 1, 9, .op = '+', .operand = 3}},
        {.type = "d", .count = {JSLM_COUNT_RANGE, 1, 0, .op = '*', .operand = 2}},
        {.type = "e", .count = {JSLM_COUNT_RANGE, 2, 300, .op = '^', .operand = 2}},
        {.type = "f", .count = {JSLM_COUNT_RANGE, 4, 4, .op = '+', .operand = 1}},
    };
    jslm_job job = {JSLM_API, "name", "file.jsl", 1.5, requests, .request_count = 6};
    jslm_buffer bytes = {0};
    cr_assert_eq(jslm_plan_encode(&job, &bytes, NULL), JSLM_OK);
    expect_round_trip(&bytes);
    jslm_buffer_free(&bytes);
}
