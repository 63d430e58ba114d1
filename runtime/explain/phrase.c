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

static const char *pool_unit(const Explainer *explainer, uint32_t request)
{
    const jslm_cluster *cluster = explainer->search.cluster;
    const Request *asked = &explainer->search.requests[request];
    return asked->type == JSLM_NONE || asked->kind != JSLM_RESOURCE
               ? ""
               : string_at(&cluster->strings, cluster->types[asked->type].unit);
}

static const char *unit_of(const Explainer *explainer, uint32_t request)
{
    const char *written = jslm_written(explainer, request, REQUEST_UNIT);
    return *written ? written : pool_unit(explainer, request);
}

/* A fraction of a TiB, or of a larger unit, reads better in GiB. */
static bool is_better_in_gibibytes(const Explainer *explainer, uint32_t request, uint64_t amount)
{
    Ratio ratio;
    return *pool_unit(explainer, request) &&
           amount < jslm_scale_up(1, explainer->search.requests[request].to_pool_unit) &&
           jslm_unit_ratio(unit_of(explainer, request), "GiB", &ratio) && ratio.numerator > ratio.denominator;
}

void jslm_say_amount(Explainer *explainer, uint32_t request, uint64_t amount)
{
    enum { PRECISE = 1000, MOST_DECIMALS = 18 };
    Ratio to_pool = explainer->search.requests[request].to_pool_unit;
    const char *unit = unit_of(explainer, request);
    if (is_better_in_gibibytes(explainer, request, amount)) {
        unit = "GiB";
        jslm_unit_ratio(unit, pool_unit(explainer, request), &to_pool);
    }
    Ratio from_pool = {to_pool.denominator, to_pool.numerator};
    uint64_t digits = jslm_scale_down(amount, from_pool), scale = 1;
    int decimals = 0;
    /* Rounded down, with decimals until it is exact or stands for no other amount of the pool. */
    for (; amount != UINT64_MAX && decimals < MOST_DECIMALS && digits < UINT64_MAX / PRECISE &&
           times(amount, scale * 10) != UINT64_MAX;
         decimals++) {
        uint64_t back = jslm_scale_up(digits, to_pool);
        if (back == amount * scale || (digits >= PRECISE && back > (amount - 1) * scale))
            break;
        scale *= 10;
        digits = jslm_scale_down(amount * scale, from_pool);
    }
    if (decimals == 0)
        say_quantity(explainer, amount == UINT64_MAX ? amount : digits, unit);
    else
        jslm_say(explainer, "%" PRIu64 ".%0*" PRIu64 " %s", digits / scale, decimals, digits % scale, unit);
}

void jslm_say_rounding(Explainer *explainer, uint32_t request)
{
    const Request *asked = &explainer->search.requests[request];
    uint64_t rounded = jslm_scale_up(asked->min, asked->to_pool_unit);
    if (rounded == jslm_scale_down(asked->min, asked->to_pool_unit))
        return;
    jslm_say(explainer, " (%s comes in whole %s)", jslm_noun(explainer, request),
             pool_unit(explainer, request));
}

const char *jslm_noun(const Explainer *explainer, uint32_t request)
{
    jslm_request_kind kind = explainer->search.requests[request].kind;
    if (kind == JSLM_EDGE && *jslm_written(explainer, request, REQUEST_TARGET))
        return jslm_written(explainer, request, REQUEST_TARGET);
    return kind == JSLM_RESOURCE || kind == JSLM_EDGE ? jslm_written(explainer, request, REQUEST_TYPE)
                                                      : "slot";
}

static bool ends_with(const char *word, const char *end)
{
    size_t length = strlen(word), end_length = strlen(end);
    return length >= end_length && strcmp(word + length - end_length, end) == 0;
}

/* What ends in s or y, such as chassis, pfs and memory, stays as it is. */
static const char *plural_ending(const char *word)
{
    if (ends_with(word, "s") || ends_with(word, "y"))
        return "";
    return ends_with(word, "ch") || ends_with(word, "sh") || ends_with(word, "x") ? "es" : "s";
}

static void say_noun(Explainer *explainer, uint32_t request, uint64_t count)
{
    const char *noun = jslm_noun(explainer, request);
    if (*unit_of(explainer, request))
        jslm_say(explainer, " of %s", noun);
    else
        jslm_say(explainer, " %s%s", noun, count == 1 ? "" : plural_ending(noun));
}

void jslm_say_units(Explainer *explainer, uint32_t request, uint64_t units)
{
    jslm_say_amount(explainer, request, units);
    say_noun(explainer, request, units);
}

static void say_written_count(Explainer *explainer, uint32_t request, uint64_t count)
{
    const Request *asked = &explainer->search.requests[request];
    say_quantity(explainer, asked->pool ? asked->min : count, unit_of(explainer, request));
}

void jslm_say_written(Explainer *explainer, uint32_t request)
{
    uint64_t count = explainer->search.requests[request].min;
    say_written_count(explainer, request, count);
    say_noun(explainer, request, count);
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

/* ---- Quoting a part ---- */

static bool is_slot(const Search *search, uint32_t request)
{
    return search->requests[request].kind == JSLM_SLOT || search->requests[request].kind == JSLM_CHOICE;
}

static uint32_t only_child(const Search *search, uint32_t parent)
{
    uint32_t child = first_child(search, parent);
    return child != JSLM_NONE && next_sibling(search, child) == JSLM_NONE ? child : JSLM_NONE;
}

static bool is_inside_host(const Search *search, uint32_t request)
{
    while ((request = search->requests[request].parent) != JSLM_NONE) {
        uint32_t type = search->requests[request].type;
        if (type != JSLM_NONE)
            return !search->cluster->types[type].outside_hosts;
        if (request < search->binding->job && search->requests[request].anchoring == ANCHOR_HOST)
            return true;
    }
    return false;
}

/* What keeps a slot's contents together, beyond what is around it. Ties have no say in that. */
static Anchoring own_anchoring(Search search, uint32_t request)
{
    if (request >= search.binding->job || !is_slot(&search, request) || is_inside_host(&search, request))
        return ANCHOR_PARENT;
    if (search.requests[request].anchoring == ANCHOR_VARIES && !jslm_relax_copy(&search))
        return ANCHOR_LOWEST;
    return anchoring_of(&search, request);
}

static bool draws_on_budget_beside(const Search *search, uint32_t slot)
{
    EACH_CHILD(inner, search, slot)
    {
        if (!asks_flow(search, inner))
            continue;
        EACH_CHILD(outer, search, search->requests[slot].parent)
        if (search->requests[outer].type == search->requests[inner].type)
            return true;
    }
    return false;
}

bool jslm_is_transparent(const Search *search, uint32_t request)
{
    if (!is_slot(search, request) || search->counts[request] != 1 || draws_on_budget_beside(search, request))
        return false;

    uint32_t only = only_child(search, request);
    return search->requests[request].kind == JSLM_CHOICE || is_inside_host(search, request) ||
           (only != JSLM_NONE && own_anchoring(*search, request) == ANCHOR_PARENT);
}

Shown jslm_shown(const Search *search, uint32_t request)
{
    Shown shown = {request, search->counts[request]};
    for (uint32_t only;
         is_slot(search, shown.request) && (only = only_child(search, shown.request)) != JSLM_NONE;) {
        bool is_one = search->counts[only] == 1 && !search->requests[only].pool &&
                      (!is_slot(search, only) || own_anchoring(*search, shown.request) == ANCHOR_PARENT);
        if (!is_one && !(shown.count == 1 && jslm_is_transparent(search, shown.request)))
            break;
        shown = (Shown){only, times(shown.count, search->counts[only])};
    }
    return shown;
}

/* Whether another request of the part asks for something that this one holds. */
static bool shuts_others_out(const Search *search, uint32_t index)
{
    uint64_t held = search->cluster->types[search->requests[index].type].holds;
    for (uint32_t i = 0; i < search->binding->job; i++)
        if (search->requests[i].type != JSLM_NONE && (held & type_bit(search->requests[i].type)) &&
            job_total(search, i) && !asks_flow(search, i) &&
            !lies_within(search, search->requests[i].parent, index))
            return true;
    return false;
}

/* Only where that can make a difference: often it was not written, but follows from the job's shape. */
static bool is_said_to_be_exclusive(const Explainer *explainer, uint32_t index)
{
    const Search *search = &explainer->search;
    const Request *request = &search->requests[index];
    if (!request->exclusive || request->type == JSLM_NONE)
        return false;
    const Type *type = &search->cluster->types[request->type];
    if (request->covered || (type->inside_hosts && !type->holds))
        return shuts_others_out(search, index);
    return explainer->setting != IN_CLUSTER || shuts_others_out(search, index) ||
           (search->hosts && type->outside_hosts);
}

static void say_label(Explainer *explainer, uint32_t request)
{
    if (explainer->search.requests[request].kind == JSLM_RESOURCE &&
        jslm_is_led_to(&explainer->search, request))
        jslm_say(explainer, " as %s", jslm_written(explainer, request, REQUEST_LABEL));
}

/* "gpu 2 where ... { ... }" */
static void say_statement(Explainer *explainer, Shown shown)
{
    const Search *search = &explainer->search;
    const Request *request = &search->requests[shown.request];
    if (request->kind == JSLM_EDGE)
        jslm_say(explainer, "via %s ", jslm_written(explainer, shown.request, REQUEST_SUBSYSTEM));
    jslm_say(explainer, "%s", jslm_noun(explainer, shown.request));
    if (request->kind != JSLM_EDGE || shown.count > 1)
        jslm_say(explainer, " %" PRIu64 "%s", request->pool ? request->min : shown.count,
                 jslm_written(explainer, shown.request, REQUEST_UNIT));
    say_label(explainer, shown.request);
    if (is_said_to_be_exclusive(explainer, shown.request))
        jslm_say(explainer, " exclusive");
    jslm_say_tests(explainer, shown.request);
    jslm_say_contents(explainer, shown.request);
}

static void say_statements(Explainer *explainer, uint32_t parent, const char **separator)
{
    EACH_CHILD(child, &explainer->search, parent)
    {
        if (!**separator)
            return;
        if (explainer->length > MAX_CONTENTS_LENGTH) {
            jslm_say(explainer, "%s...", *separator);
            *separator = "";
        } else if (jslm_is_transparent(&explainer->search, child)) {
            say_statements(explainer, child, separator);
        } else {
            jslm_say(explainer, "%s", *separator);
            say_statement(explainer, jslm_shown(&explainer->search, child));
            *separator = "; ";
        }
    }
}

void jslm_say_contents(Explainer *explainer, uint32_t request)
{
    size_t before = explainer->length;
    say_statements(explainer, request, &(const char *){" { "});
    if (explainer->length > before)
        jslm_say(explainer, " }");
}

void jslm_say_part(Explainer *explainer, uint32_t part)
{
    const Search *search = &explainer->search;
    Shown shown = jslm_shown(search, part);
    if (search->requests[part].kind == JSLM_EDGE) {
        say_statement(explainer, shown);
    } else {
        say_written_count(explainer, shown.request, shown.count);
        if (is_said_to_be_exclusive(explainer, shown.request))
            jslm_say(explainer, " exclusive");
        const Request *request = &search->requests[shown.request];
        say_noun(explainer, shown.request, request->pool ? request->min : shown.count);
        say_label(explainer, shown.request);
        jslm_say_tests(explainer, shown.request);
        jslm_say_contents(explainer, shown.request);
    }
    if (search->requests[part].parent == search->binding->per_node)
        jslm_say(explainer, " per node");
}

void jslm_say_parts(Explainer *explainer, const char *before, uint32_t except)
{
    const jslm_binding *binding = explainer->search.binding;
    for (uint32_t root = binding->job; root <= binding->per_node; root++) {
        EACH_CHILD(part, &explainer->search, root)
        {
            if (part == except)
                continue;
            jslm_say(explainer, "%s", before);
            before = " and ";
            if (explainer->length > MAX_CONTENTS_LENGTH) {
                jslm_say(explainer, "...");
                return;
            }
            jslm_say_part(explainer, part);
        }
    }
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
