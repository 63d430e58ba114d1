/* RFC 31 constraints as the queries of RFC 35. */
#include "compiler/syntax/constraint.h"
#include "compiler/import/print/parts.h"

typedef enum { BINDS_AS_OR, BINDS_AS_AND, BINDS_AS_TERM } Binding;

static bool add_constraint(Text *text, json_t *constraint, Binding place);

static bool add_value(Text *text, const char *kind, const char *value)
{
    bool is_property = same_text(kind, "properties");
    if (!value || !*value || strpbrk(value, is_property ? "'\"," : "'\""))
        return false;
    bool is_word = same_text(value, "and") || same_text(value, "or") || same_text(value, "not");
    bool needs_quotes = strpbrk(value, " \t\r\n()|&:") || *value == '-' || strstr(value, ",-") || is_word;
    text_printf(text, needs_quotes ? "'%s'" : "%s", value);
    return true;
}

static bool add_joined(Text *text, const char *kind, json_t *operands, Binding place)
{
    bool is_logic = same_text(kind, "and") || same_text(kind, "or"), sound = json_array_size(operands) > 0;
    Binding own = same_text(kind, "properties") ? BINDS_AS_TERM
                  : same_text(kind, "and")      ? BINDS_AS_AND
                                                : BINDS_AS_OR;
    static const char *const joints[] = {" or ", " and ", ","};
    bool is_alone = json_array_size(operands) == 1, in_parentheses = !is_alone && own < place;
    text_add(text, in_parentheses ? "(" : "");
    for (size_t i = 0; i < json_array_size(operands) && sound; i++) {
        json_t *operand = json_array_get(operands, i);
        text_add(text, i ? joints[own] : "");
        text_add(text, same_text(kind, "hostlist") ? "host:" : same_text(kind, "ranks") ? "rank:" : "");
        sound = is_logic ? add_constraint(text, operand, is_alone ? place : own + 1)
                         : add_value(text, kind, json_string_value(operand));
    }
    text_add(text, in_parentheses ? ")" : "");
    return sound;
}

/* The members of an object must all hold, and `not` negates the conjunction of its operands. */
static bool add_constraint(Text *text, json_t *constraint, Binding place)
{
    size_t members = json_object_size(constraint);
    bool sound = members > 0, in_parentheses = members > 1 && place > BINDS_AS_AND;
    text_add(text, in_parentheses ? "(" : "");
    for (void *at = json_object_iter(constraint); at && sound; at = json_object_iter_next(constraint, at)) {
        const char *kind = json_object_iter_key(at);
        bool negated = same_text(kind, "not");
        text_add(text, at == json_object_iter(constraint) ? "" : " and ");
        text_add(text, negated ? "not " : "");
        sound = add_joined(text, negated ? "and" : kind, json_object_iter_value(at),
                           negated || members > 1 ? BINDS_AS_TERM : place);
    }
    text_add(text, in_parentheses ? ")" : "");
    return sound;
}

const char *constraint_query(Arena *arena, json_t *constraint)
{
    Text text = {0};
    bool sound = add_constraint(&text, constraint, BINDS_AS_OR);
    const char *query = text_finish(&text, arena), *fault;
    return sound && constraint_parse(arena, query, &fault) ? query : NULL;
}
