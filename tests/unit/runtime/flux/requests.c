/* What the scheduler must refuse to jobs, and with which words. ' stands for ". */
#include <criterion/criterion.h>
#include <string.h>

#include "tests/unit/runtime/faults/shortage.h"
#include "tests/unit/runtime/flux/stand_in/stand_in.h"

#define CORE "{'type':'core','count':1}"
#define JOBSPEC(version, inside, slot, count, system)                                                        \
    "{'version':" version ",'resources':[{'type':'slot','count':1,'label':'s','with':[" inside "]}],"        \
    "'tasks':[{'command':['a'],'slot':'" slot "','count':{" count "}}],"                                     \
    "'attributes':{'system':{'duration':10" system "}}}"
#define PLAIN(system) JOBSPEC("1", CORE, "s", "'per_slot':1", system)
#define ENVELOPE(inside, slot, count, system)                                                                \
    PLAIN(",'jsl':{'version':1,'request':" JOBSPEC("2", inside, slot, count, system) "}")

static void check(const char *quoted)
{
    static StandIn flux;
    char *script = strdup(quoted);
    for (char *quote = script; (quote = strchr(quote, '\''));)
        *quote = '"';
    stand_in_open(&flux, 4);
    play(&flux, script, strlen(script), true);
    wind_up(&flux);
    stand_in_close(&flux);
    free(script);
    cr_assert(!*flux.fault, "%s", flux.fault);
}

#define DENIED(jobspec, pattern) check("load\njobspec a " jobspec "\nexpect a denied " pattern)

Test(flux_requests, more_tasks_than_flux_can_count_are_denied)
{
    DENIED(ENVELOPE(CORE, "s", "'total':1099511627776", ""), "*more than 2,147,483,647 tasks*");
    DENIED(ENVELOPE(CORE, "s", "'per_slot':2147483648", ""), "*more than 2,147,483,647 tasks*");
}

Test(flux_requests, an_envelope_that_could_not_run_as_it_says_is_denied)
{
    DENIED(ENVELOPE(CORE, "zz", "'per_slot':1", ""), "*zz*labels no slot");
    DENIED(PLAIN(",'jsl':3"), "`attributes.system.jsl` must be an object");
    DENIED(ENVELOPE(CORE, "s", "'per_slot':1", ",'reservation':'r'"),
           "the request names the reservation `r`*");
    DENIED(PLAIN(",'reservation':''"), "`attributes.system.reservation` is empty*");
}

Test(flux_requests, a_note_has_no_control_characters)
{
    DENIED(ENVELOPE(CORE ",{'type':'a\\n\\u001bb','count':1}", "s", "'per_slot':1", ""), "*a[?][?]b*");
}

Test(flux_requests, a_check_that_names_no_user_is_for_whoever_asks)
{
    check("load\nreserve r nodes=1 in=100 time=100 user=somebody-else\nexpect answer ok *\n"
          "ask owner feasibility.check {'jobspec':" PLAIN(
              ",'reservation':'r'") "}\nexpect answer error *reservation r*");
}

static jslm_status reload_short_of_memory(void)
{
    static const char before[] = "load\nsubmit a memory=6\nexpect a running 0\nunload";
    static const char after[] = "load\nsubmit b memory=6", outcome[] = "expect b running 1";
    static StandIn flux;
    shortage_end();
    stand_in_open(&flux, 4);
    play(&flux, before, strlen(before), true);
    flux.may_fail_to_start = true;
    shortage_open();
    play(&flux, "load", strlen("load"), false);
    bool has_struck = shortage_end();
    play(&flux, after, strlen(after), false);
    play(&flux, outcome, strlen(outcome), true);
    wind_up(&flux);
    stand_in_close(&flux);
    if (*flux.fault)
        cr_assert_fail("%s", flux.fault);
    return has_struck ? JSLM_NO_MEMORY : JSLM_OK;
}

static void tell_reload(const void *context, jslm_buffer *record)
{
    (void)context, (void)record;
    ATTEMPT(reload_short_of_memory(), 0);
}

Test(flux_requests, a_reload_short_of_memory_does_not_give_a_jobs_memory_away)
{
    fail_each_allocation(tell_reload, NULL, "a reload");
}
