/* The stand-in for Flux notices each kind of fault. Here the test is the scheduler. */
#include <criterion/criterion.h>
#include <errno.h>
#include <string.h>

#include "tests/unit/runtime/flux/stand_in/stand_in.h"

#define A "\"id\":16777216"
#define B "\"id\":33554432"
#define KEY_A "job.0000.0000.0100.0000.R"
#define KEY_B "job.0000.0000.0200.0000.R"
#define R(core) "{\"execution\":{\"R_lite\":[{\"rank\":\"0\",\"children\":{\"core\":\"" core "\"}}]}}"
#define GRANT(job, core) "{" job ",\"type\":0,\"R\":" R(core) "}"
#define DENIAL(job) "{" job ",\"type\":2,\"note\":\"no\"}"

static StandIn flux;
static BrokerMessage allocs[2];
static size_t alloc_count;

static void keep(void *context, BrokerMessage message)
{
    (void)context;
    allocs[alloc_count++] = message;
}

static void ignore(void *context, int errnum, const char *text)
{
    (void)context, (void)errnum, (void)text;
}

static void ask_for_two_jobs(void)
{
    static const char script[] = "submit a memory=5\nsubmit b memory=5";
    stand_in_open(&flux, 4);
    flux.broker.listen(&flux, "sched.alloc", false, keep, NULL);
    flux.is_online = true;
    play(&flux, script, strlen(script), true);
}

TestSuite(stand_in, .init = ask_for_two_jobs);

static void store(const char *key, const char *value)
{
    flux.broker.commit(&flux, &(BrokerEntry){key, value}, 1, ignore, NULL);
}

static void answer(int job, const char *text)
{
    flux.broker.respond(&flux, allocs[job], 0, text);
}

static void expect_fault(const char *words)
{
    stand_in_close(&flux);
    cr_assert(strstr(flux.fault, words), "the fault is `%s`", flux.fault);
}

Test(stand_in, an_error_in_response_to_alloc)
{
    flux.broker.respond(&flux, allocs[0], EINVAL, "no");
    expect_fault("stops all scheduling");
}

Test(stand_in, two_final_responses)
{
    answer(0, DENIAL(A));
    answer(0, DENIAL(A));
    expect_fault("after the final one");
}

Test(stand_in, a_response_for_an_unknown_job)
{
    answer(0, DENIAL("\"id\":7"));
    expect_fault("did not ask");
}

Test(stand_in, a_grant_without_r)
{
    answer(0, "{" A ",\"type\":0}");
    expect_fault("has no R");
}

Test(stand_in, a_grant_before_its_commit_is_done)
{
    store(KEY_A, R("0"));
    answer(0, GRANT(A, "0"));
    expect_fault("before the commit");
}

Test(stand_in, a_message_that_is_never_released)
{
    answer(0, DENIAL(A));
    expect_fault("never released");
}

Test(stand_in, a_message_that_is_never_answered)
{
    flux.broker.release(&flux, allocs[0]);
    expect_fault("never answered");
}

Test(stand_in, a_core_given_twice)
{
    store(KEY_A, R("0"));
    store(KEY_B, R("0"));
    settle(&flux);
    answer(0, GRANT(A, "0"));
    answer(1, GRANT(B, "0"));
    expect_fault("a core of n0 was given twice");
}

Test(stand_in, memory_given_twice)
{
    store(KEY_A, R("0"));
    store(KEY_B, R("1"));
    settle(&flux);
    answer(0, GRANT(A, "0"));
    answer(1, GRANT(B, "1"));
    expect_fault("memory of n0 was given twice");
}

Test(stand_in, a_stranger_in_a_reservation)
{
    store("jsl.reservations.r", "{\"name\":\"r\",\"hosts\":\"n[0-1]\",\"start\":1.9e9,\"end\":2e9}");
    store(KEY_A, R("0"));
    expect_fault("a runs into jsl.reservations.r");
}
