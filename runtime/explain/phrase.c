/* The pieces that reasons are made of. Requests are quoted in jsl's own syntax. */
#include "runtime/explain/phrase.h"
#include "runtime/util/hostlist.h"
#include "runtime/util/units.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "runtime/util/utf8.h"

enum { MAX_HOSTS_NAMED = 16, MAX_CONTENTS_LENGTH = 240 };

void jslm_say(Explainer *explainer, const char *format, ...)
{
    char *text = explainer->reason->text;
    size_t size = sizeof explainer->reason->text;
    if (explainer->length >= size)
        return;
    va_list arguments;
    va_start(arguments, format);
    int written = vsnprintf(text + explainer->length, size - explainer->length, format, arguments);
    va_end(arguments);
    explainer->length += written > 0 ? (size_t)written : 0;
    if (explainer->length < size)
        return;
    size_t cut = size - sizeof "...";
    while (cut > 0 && utf8_is_continuation(text[cut]))
        cut--;
    memcpy(text + cut, "...", sizeof "...");
}

const char *jslm_written(const Explainer *explainer, uint32_t request, RequestWord word)
{
    const PlanLayout *plan = &explainer->search.binding->layout;
    return plan_string(plan, plan_request(plan, request), word);
}

static void say_quantity(Explainer *explainer, uint64_t number, const char *unit)
{
    if (number == UINT64_MAX)
        jslm_say(explainer, "over ");
    jslm_say(explainer, "%" PRIu64 "%s%s", smaller(number, JSLM_MAX_COUNT), *unit ? " " : "", unit);
}

static const char *unit_of(const Explainer *explainer, uint32_t type)
{
    const jslm_cluster *cluster = explainer->search.cluster;
    return type == JSLM_NONE ? "" : string_at(&cluster->strings, cluster->types[type].unit);
}

void jslm_say_amount(Explainer *explainer, uint32_t type, uint64_t amount)
{
    say_quantity(explainer, amount, unit_of(explainer, type));
}

void jslm_say_rounding(Explainer *explainer, uint32_t request)
{
    const Request *asked = &explainer->search.requests[request];
    Ratio ratio;
    if (!jslm_unit_ratio(jslm_written(explainer, request, REQUEST_UNIT), unit_of(explainer, asked->type),
                         &ratio) ||
        jslm_scale_up(asked->min, ratio) == jslm_scale_down(asked->min, ratio))
        return;
    jslm_say(explainer, ", rounded up to ");
    jslm_say_amount(explainer, asked->type, jslm_scale_up(asked->min, ratio));
    jslm_say(explainer, ",");
}

static const char *noun(const Explainer *explainer, uint32_t request)
{
    jslm_request_kind kind = explainer->search.requests[request].kind;
    if (kind == JSLM_EDGE && *jslm_written(explainer, request, REQUEST_TARGET))
        return jslm_written(explainer, request, REQUEST_TARGET);
    return kind == JSLM_RESOURCE || kind == JSLM_EDGE ? jslm_written(explainer, request, REQUEST_TYPE)
                                                      : "slot";
}

void jslm_say_units(Explainer *explainer, uint32_t request, uint64_t units)
{
    const Request *asked = &explainer->search.requests[request];
    const char *unit = jslm_written(explainer, request, REQUEST_UNIT);
    bool as_written = *unit && units == explainer->search.counts[request];
    unit = as_written ? unit : unit_of(explainer, asked->type);
    say_quantity(explainer, as_written ? asked->min : units, unit);
    jslm_say(explainer, "%s %s", *unit ? " of" : "", noun(explainer, request));
}

void jslm_say_tests(Explainer *explainer, uint32_t request)
{
    static const char signs[][3] = {"==", "!=", "<", "<=", ">", ">="};
    const PlanLayout *plan = &explainer->search.binding->layout;
    const unsigned char *record = plan_request(plan, request);
    for (uint32_t i = 0; i < word_at(record, REQUEST_TESTS); i++) {
        const unsigned char *test = plan_test(plan, word_at(record, REQUEST_FIRST_TEST) + i);
        const char *quote = word_at(test, TEST_NUMERIC) ? "" : "\"";
        jslm_say(explainer, " %s %s %s %s%s%s", i ? "and" : "where", plan_string(plan, test, TEST_KEY),
                 signs[word_at(test, TEST_COMPARISON)], quote, plan_string(plan, test, TEST_VALUE), quote);
    }
}

void jslm_say_contents(Explainer *explainer, uint32_t request)
{
    const Search *search = &explainer->search;
    const char *separator = " { ";
    for (uint32_t next = first_child(search, request); next != JSLM_NONE; next = next_sibling(search, next)) {
        uint32_t child = search->requests[next].kind == JSLM_CHOICE ? first_child(search, next) : next;
        if (explainer->length > MAX_CONTENTS_LENGTH) {
            jslm_say(explainer, "%s...", separator);
            break;
        }
        if (search->requests[child].kind == JSLM_EDGE)
            jslm_say(explainer, "%svia %s %s", separator, jslm_written(explainer, child, REQUEST_SUBSYSTEM),
                     noun(explainer, child));
        else
            jslm_say(explainer, "%s%s %" PRIu64 "%s", separator, noun(explainer, child),
                     search->requests[child].min, jslm_written(explainer, child, REQUEST_UNIT));
        jslm_say_tests(explainer, child);
        jslm_say_contents(explainer, child);
        separator = "; ";
    }
    if (first_child(search, request) != JSLM_NONE)
        jslm_say(explainer, " }");
}

uint32_t jslm_say_hosts(Explainer *explainer, HostTest *passes, bool quiet)
{
    const jslm_cluster *cluster = explainer->search.cluster;
    const char *names[MAX_HOSTS_NAMED];
    uint32_t count = 0;
    for (uint32_t order = 0; order < cluster->host_count; order++)
        if (passes(explainer, cluster->hosts_by_rank[order]) && count++ < MAX_HOSTS_NAMED)
            names[count - 1] = host_name(cluster, cluster->hosts_by_rank[order]);
    if (quiet)
        return count;
    jslm_buffer *text = &explainer->search.workspace->text;
    text->length = 0;
    Writer writer = writer_open(text);
    jslm_write_hostlist(&writer, names, smaller(count, MAX_HOSTS_NAMED));
    if (jslm_writer_close(&writer) != JSLM_OK)
        explainer->search.out_of_memory = true;
    else
        jslm_say(explainer, "%s", text->data);
    if (count > MAX_HOSTS_NAMED)
        jslm_say(explainer, " and %u more", count - MAX_HOSTS_NAMED);
    return count;
}
