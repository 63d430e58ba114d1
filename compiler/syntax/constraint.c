#include "compiler/syntax/constraint.h"

#include <string.h>

#include "compiler/base/limits.h"
#include "compiler/base/text.h"
#include "jslmatch.h"
#include "runtime/util/property.h"

#define BLANKS " \t\r\n"
#define DELIMITERS BLANKS "()|&"

/* Each parenthesis can add an `or` and an `and` to the tree, whose depth is what the runtime bounds. */
enum { MAX_GROUPS = MAX_NESTING / 2 - 4 };

typedef struct {
    Arena *arena;
    const char *at, *fault;
    int depth;
} Query;

static json_t *fail(Query *query, const char *fault)
{
    if (!query->fault)
        query->fault = fault;
    return NULL;
}

static char peek(Query *query)
{
    query->at += strspn(query->at, BLANKS);
    return *query->at;
}

static bool at_word(Query *query, const char *word)
{
    return peek(query) && starts_with(query->at, word) && strchr(DELIMITERS, query->at[strlen(word)]);
}

/* The word, or its symbol once or twice. */
static bool take_operator(Query *query, const char *word, char symbol)
{
    size_t length = at_word(query, word) ? strlen(word) : 0;
    if (symbol && *query->at == symbol)
        length = query->at[1] == symbol ? 2 : 1;
    query->at += length;
    return length > 0;
}

static json_t *operation(const char *name, json_t *operand)
{
    return operand ? json_pack("{s:[o]}", name, operand) : NULL;
}

/* In `-host:a,-host:b` the second term would be read as a name that nothing has, and so do nothing. */
static void check_comma(Query *query)
{
    const char *next = query->at + 1;
    int length = (int)strcspn(next, DELIMITERS ",");
    if (*next == '-' || next[strcspn(next, DELIMITERS ",:'\"")] == ':')
        fail(query, arena_printf(query->arena,
                                 "`%.*s` is no name; a comma joins names, and `and` or `or` joins terms",
                                 length < 40 ? length : 40, next));
}

static char *read_operand(Query *query)
{
    Text operand = {0};
    while (!strchr(DELIMITERS, *query->at)) {
        bool quoted = *query->at == '\'' || *query->at == '"';
        const char *closing = quoted ? strchr(query->at + 1, *query->at) : query->at;
        if (!closing) {
            fail(query, "a quote is not closed");
            break;
        }
        if (*query->at == ',')
            check_comma(query);
        text_add_bytes(&operand, query->at + quoted, quoted ? (size_t)(closing - query->at - 1) : 1);
        query->at = closing + 1;
    }
    return text_finish(&operand, query->arena);
}

const char *property_fault(Arena *arena, const char *operand)
{
    const char *name = operand + (*operand == '^');
    if (is_property_name(name))
        return NULL;
    if (!*name)
        return "a property's name is empty";
    return arena_printf(arena, "`%s` cannot be a property, as it holds `%c`%s", operand,
                        *strpbrk(name, NOT_IN_PROPERTIES), *name == '!' ? "; `not` negates one" : "");
}

static json_t *properties(Query *query, char *list)
{
    json_t *names = json_array();
    for (const char *name; (name = strsep(&list, ","));) {
        const char *fault = property_fault(query->arena, name);
        if (fault)
            fail(query, fault);
        json_array_append_new(names, json_string(name));
    }
    return json_pack("{s:o}", "properties", names);
}

static json_t *hosts_or_ranks(Query *query, const char *name, const char *operand)
{
    bool hosts = same_text(name, "hostlist");
    jslm_error error;
    jslm_idset ranks = {0};
    size_t count;
    jslm_status status =
        hosts ? jslm_hostlist_count(operand, &count, &error) : jslm_idset_parse(operand, &ranks, &error);
    jslm_idset_free(&ranks);
    if (status != JSLM_OK)
        return fail(query, arena_strdup(query->arena, error.message));
    return *operand ? operation(name, json_string(operand)) : fail(query, "a `:` has nothing after it");
}

static json_t *read_term(Query *query)
{
    static const char *const operators[][2] = {
        {"host", "hostlist"}, {"hosts", "hostlist"},      {"hostlist", "hostlist"},     {"rank", "ranks"},
        {"ranks", "ranks"},   {"property", "properties"}, {"properties", "properties"},
    };
    if (strchr(DELIMITERS, *query->at) || at_word(query, "and") || at_word(query, "or"))
        return fail(query, *query->at
                               ? arena_printf(query->arena, "a term is missing before `%.20s`", query->at)
                               : "a term is missing at the end");
    size_t length = strcspn(query->at, DELIMITERS ":'\"");
    if (query->at[length] != ':')
        return properties(query, read_operand(query));
    const char *written = arena_strndup(query->arena, query->at, length);
    query->at += length + 1;
    char *operand = read_operand(query);
    for (size_t i = 0; i < LENGTH_OF(operators); i++)
        if (same_text(operators[i][0], written))
            return same_text(operators[i][1], "properties") ? properties(query, operand)
                                                            : hosts_or_ranks(query, operators[i][1], operand);
    return fail(
        query, arena_printf(query->arena, "`%s:` is not one of `host:`, `rank:` and `properties:`", written));
}

static json_t *read_joined(Query *query, bool by_or);

static json_t *read_factor(Query *query)
{
    json_t *factor;
    if (++query->depth > MAX_GROUPS) {
        factor = fail(query, "it passes the limit on nesting, 256 operators deep");
    } else if (take_operator(query, "not", 0)) {
        factor = operation("not", read_factor(query));
    } else if (*query->at == '-') {
        query->at++;
        factor = operation("not", *query->at == '(' ? fail(query, "`-` negates one term; write `not (...)`")
                                                    : read_term(query));
    } else if (*query->at == '(') {
        query->at++;
        factor = read_joined(query, true);
        if (peek(query) == ')')
            query->at++;
        else
            fail(query, "a `(` has no `)`");
    } else {
        factor = read_term(query);
    }
    query->depth--;
    return factor;
}

/* Terms side by side are joined by `and`. */
static bool another_follows(Query *query, bool by_or)
{
    if (by_or)
        return take_operator(query, "or", '|');
    return take_operator(query, "and", '&') || !(strchr(")|", peek(query)) || at_word(query, "or"));
}

static json_t *read_joined(Query *query, bool by_or)
{
    json_t *operands = json_array();
    do
        json_array_append_new(operands, by_or ? read_joined(query, false) : read_factor(query));
    while (!query->fault && another_follows(query, by_or));
    if (json_array_size(operands) != 1)
        return json_pack("{s:o}", by_or ? "or" : "and", operands);
    json_t *only = json_incref(json_array_get(operands, 0));
    json_decref(operands);
    return only;
}

json_t *constraint_parse(Arena *arena, const char *text, const char **fault)
{
    Query query = {.arena = arena, .at = text};
    json_t *constraint = json_owned_by(arena, read_joined(&query, true));
    if (peek(&query))
        fail(&query, "a `)` has no `(`");
    *fault = query.fault;
    return query.fault ? NULL : constraint;
}
