#include "tests/unit/runtime/explain/reading.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *at;
    Reading reading;
    int labelled;
    bool failed;
} Reader;

static bool take(Reader *reader, const char *word)
{
    bool found = strncmp(reader->at, word, strlen(word)) == 0;
    reader->at += found ? strlen(word) : 0;
    return found;
}

static bool skip_past(Reader *reader, const char *words)
{
    const char *found = strstr(reader->at, words);
    reader->at = found ? found + strlen(words) : reader->at;
    return found != NULL;
}

static Kind take_kind(Reader *reader)
{
    Kind kind = take(reader, "slot") ? ROOT : KIND_COUNT;
    for (Kind each = PFS; kind == KIND_COUNT && each < KIND_COUNT; each++) /* "powerpanel" before "power" */
        kind = take(reader, model_kind_name(each)) ? each : kind;
    reader->failed |= kind == KIND_COUNT;
    take(reader, "s");
    return kind == KIND_COUNT ? ROOT : kind;
}

typedef struct {
    double number;
    const char *unit;
    double scale; /* to the cluster's unit */
} Quantity;

static Quantity take_quantity(Reader *reader)
{
    static const Quantity units[] = {
        {0, "GiB", 1}, {0, "GB", 1e9 / (1 << 30)}, {0, "MiB", 1.0 / 1024}, {0, "W", 1}, {0, "Gbps", 1}};
    char *end;
    double number = strtod(reader->at, &end);
    reader->failed |= end == reader->at;
    for (size_t i = 0; i < sizeof units / sizeof *units; i++) {
        reader->at = end + (*end == ' ');
        if (take(reader, units[i].unit))
            return (Quantity){number, units[i].unit, units[i].scale};
    }
    reader->at = end;
    return (Quantity){number, NULL, 1};
}

static int take_amount(Reader *reader)
{
    if (take(reader, "none"))
        return 0;
    take(reader, "only ");
    Quantity quantity = take_quantity(reader);
    return (int)ceil(quantity.number * quantity.scale);
}

/* "6 gpus" or "3 GiB of memory" */
static int take_units(Reader *reader)
{
    int amount = take_amount(reader);
    reader->failed |= !take(reader, " of ") && !take(reader, " ");
    reader->reading.kind = take_kind(reader);
    return amount;
}

static void take_test(Reader *reader, ModelRequest *request)
{
    static const char *const signs[] = {"== ", "!= ", "< ", "<= ", "> ", ">= "};
    if (!take(reader, " where "))
        return;
    request->numeric = take(reader, "cache ");
    take(reader, "version ");
    for (size_t i = 0; i < sizeof signs / sizeof *signs; i++)
        request->comparison = take(reader, signs[i]) ? (jslm_comparison)i : request->comparison;
    take(reader, "\"");
    for (int grade = MODEL_GRADES; request->grade == ABSENT && grade-- > 0;)
        request->grade = take(reader, model_grade_text(grade, request->numeric)) ? grade : ABSENT;
    take(reader, "\"");
    reader->failed |= request->grade == ABSENT;
}

static int add_request(Reader *reader, int parent)
{
    ModelJob *part = &reader->reading.part;
    reader->failed |= part->count == MODEL_REQUESTS;
    part->count += part->count < MODEL_REQUESTS;
    part->requests[part->count - 1] =
        (ModelRequest){.parent = parent, .count.min = 1, .grade = ABSENT, .target = ABSENT};
    return part->count - 1;
}

static void set_quantity(ModelRequest *request, Quantity quantity)
{
    request->count.min = (uint64_t)quantity.number;
    request->unit = quantity.unit;
}

static void take_statement(Reader *reader, int parent);

/* Cores and GPUs are always exclusive in these jobs, as the compiler makes them. */
static void take_rest(Reader *reader, int number, bool exclusive)
{
    ModelRequest *request = &reader->reading.part.requests[number];
    if (request->form != JSLM_EDGE)
        request->form = request->kind == ROOT ? JSLM_SLOT : JSLM_RESOURCE;
    reader->labelled = take(reader, " as it") ? number : reader->labelled;
    exclusive |= take(reader, " exclusive") || request->kind == CORE || request->kind == GPU;
    if (request->form != JSLM_SLOT && !model_is_pool(request->kind) && request->target == ABSENT)
        request->sharing = exclusive ? JSLM_EXCLUSIVE : JSLM_SHARED;
    take_test(reader, request);
    if (!take(reader, " { "))
        return;
    do
        take_statement(reader, number);
    while (!reader->failed && take(reader, "; "));
    reader->failed |= !take(reader, " }");
}

static void take_statement(Reader *reader, int parent)
{
    int number = add_request(reader, parent);
    ModelRequest *request = &reader->reading.part.requests[number];
    if (take(reader, "via ")) {
        request->form = JSLM_EDGE;
        skip_past(reader, " ");
        request->target = take(reader, "it") ? 0 : ABSENT;
    }
    if (request->target == ABSENT)
        request->kind = take_kind(reader);
    if (request->form != JSLM_EDGE)
        set_quantity(request, take_quantity(reader));
    take_rest(reader, number, false);
}

static void take_part(Reader *reader)
{
    if (strncmp(reader->at, "via ", strlen("via ")) == 0) {
        take_statement(reader, ABSENT);
        return;
    }
    int number = add_request(reader, ABSENT);
    ModelRequest *request = &reader->reading.part.requests[number];
    set_quantity(request, take_quantity(reader));
    bool exclusive = take(reader, " exclusive");
    reader->failed |= !take(reader, " of ") && !take(reader, " ");
    request->kind = take_kind(reader);
    take_rest(reader, number, exclusive);
    request->per_node = take(reader, " per node");
}

static void take_parts(Reader *reader)
{
    do
        take_part(reader);
    while (!reader->failed && (take(reader, " and ") || take(reader, " asked beside ")));
    take(reader, " asked");
    ModelJob *part = &reader->reading.part;
    for (ModelRequest *edge = part->requests; edge < part->requests + part->count; edge++) {
        if (edge->target != ABSENT) {
            reader->failed |= reader->labelled == ABSENT;
            edge->target = reader->labelled;
            edge->kind = reader->failed ? ROOT : part->requests[reader->labelled].kind;
        }
    }
}

static Saying read_capacity(Reader *reader)
{
    Reading *reading = &reader->reading;
    reading->total = take_units(reader);
    if (skip_past(reader, "; the largest "))
        reading->container = take_kind(reader);
    skip_past(reader, " has ");
    reading->room = take_amount(reader);
    return SAYS_CAPACITY;
}

static Saying read_quotation(Reader *reader)
{
    Reading *reading = &reader->reading;
    take_parts(reader);
    if (strstr(reader->at, " in all; ") && take(reader, ", which is "))
        reading->total = take_units(reader);
    reader->failed |= !skip_past(reader, " room for ");
    if (take(reader, "less than all"))
        return SAYS_REFUSED;
    if (take(reader, "at most ")) {
        reading->room = take_units(reader);
        skip_past(reader, " any such ");
        reading->container = take_kind(reader);
        return SAYS_ROOM_IN;
    }
    bool is_total = take(reader, "no more than ");
    reading->room = take_amount(reader);
    return is_total ? SAYS_TOTAL : SAYS_ROOM;
}

static Saying read_claim(Reader *reader)
{
    Reading *reading = &reader->reading;
    const char *text = reader->at;
    if (strstr(text, "; the cluster has no ") || strstr(text, "none passes") ||
        strstr(text, "allows none of"))
        return SAYS_LACKING;
    if (strstr(text, "..."))
        return SAYS_TOO_MUCH;
    if (take(reader, "a budget of ")) {
        reading->room = take_units(reader);
        skip_past(reader, "less than the ");
        reading->total = take_amount(reader);
        return SAYS_BUDGET;
    }
    if (skip_past(reader, "have in common; ")) {
        reader->failed |= !skip_past(reader, " room for ");
        reading->room = take_amount(reader);
        return SAYS_COMMON;
    }
    if (strstr(text, "; the largest ") || (strstr(text, "; the cluster has ") && !strstr(text, "room for")))
        return read_capacity(reader);
    return read_quotation(reader);
}

Reading read_reason(const char *text)
{
    Reader reader = {.at = text, .labelled = ABSENT};
    reader.reading.names_constraint = strstr(text, "the constraint allows") != NULL;
    if (take(&reader, "no alternative fits; "))
        skip_past(&reader, ", ");
    skip_past(&reader, "): ");
    if (take(&reader, "too little "))
        skip_past(&reader, ": ");
    Saying saying = read_claim(&reader);
    reader.reading.saying = reader.failed ? SAYS_NOTHING_KNOWN : saying;
    return reader.reading;
}
