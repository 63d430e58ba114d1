/* Strings and command words, with the values inserted into them. */
#include <ctype.h>
#include <string.h>

#include "compiler/base/limits.h"
#include "compiler/eval/module.h"
#include "compiler/eval/values/expression.h"

/* The source of a double-quoted piece is searched, so that an escaped character draws no warning. */
static const char *find_in_piece(const Expr *piece, char sign, bool (*follows)(const char *))
{
    if (piece->kind != EXPR_PIECE || piece->quote != '"')
        return NULL;
    const char *text = span_source(piece->span)->text, *end = text + piece->span.end;
    for (const char *at = text + piece->span.start; (at = memchr(at, sign, (size_t)(end - at))); at++)
        if (at + 1 < end && follows(at + 1))
            return at;
    return NULL;
}

static Span span_in_piece(const Expr *piece, const char *start, size_t length)
{
    size_t offset = (size_t)(start - span_source(piece->span)->text);
    return source_span(span_source(piece->span), offset, offset + length);
}

static bool starts_variable(const char *text)
{
    text += *text == '{';
    return isalpha((unsigned char)*text) || *text == '_';
}

/* `$name` or `${name}`, where the program has a value of just that name. */
static void suggest_insertion(const Scope *scope, Diagnostic *unexpanded, Span span)
{
    char *name = span_text(scope->scratch, span) + 1, *brace = strchr(name, '}');
    if (*name == '{' && brace) {
        *brace = '\0';
        name++;
    }
    if (!find_name(scope, NAMES_VALUES, (Word){name, span}))
        return;
    const char *insertion = arena_printf(scope->scratch, "\\(%s)", name);
    add_fix(unexpanded, span, insertion, "write `%s` to insert the program's value", insertion);
}

static void warn_of_variable(const Scope *scope, const Expr *piece)
{
    const char *dollar = scope->shell_text ? NULL : find_in_piece(piece, '$', starts_variable);
    if (!dollar)
        return;
    int length = 2;
    while (isalnum((unsigned char)dollar[length]) || dollar[length] == '_')
        length++;
    length += dollar[1] == '{' && dollar[length] == '}';
    Span span = span_in_piece(piece, dollar, (size_t)length);
    Diagnostic *unexpanded =
        complain(scope, W_UNEXPANDED, span, "nothing expands `%.*s` here", length, dollar);
    if (unexpanded)
        suggest_insertion(scope, unexpanded, span);
    add_advice(unexpanded,
               "read the variable in a `script`, or insert a value with `\\(name)`; single quotes say it is "
               "meant as it is");
}

static bool is_slurm_pattern(const char *text)
{
    text += strspn(text, "0123456789");
    return *text && strchr("AaJjNnstux", *text);
}

void warn_of_slurm_patterns(const Scope *scope, const Expr *path)
{
    if (path->kind != EXPR_STRING)
        return;
    EACH (piece, path->operands) {
        const char *percent = find_in_piece(*piece, '%', is_slurm_pattern);
        if (!percent)
            continue;
        int length = 2 + (int)strspn(percent + 1, "0123456789");
        Span span = span_in_piece(*piece, percent, (size_t)length);
        Diagnostic *pattern =
            complain(scope, W_UNEXPANDED, span, "nothing expands `%.*s` here", length, percent);
        const char *meant = strchr("jJA", percent[length - 1]) ? "{{id}}"
                            : percent[length - 1] == 'x'       ? "{{name}}"
                                                               : NULL;
        if (meant)
            add_fix(pattern, span, meant, "write `%s`, which works on every target", meant);
        else
            add_advice(pattern,
                       "use `{{id}}`, `{{name}}` or `\\(value)`; single quotes say it is meant as it is");
        return;
    }
}

void warn_of_tilde(const Scope *scope, const Expr *path)
{
    const Expr *first = path->kind == EXPR_STRING && path->operands.count ? path->operands.items[0] : NULL;
    if (first && first->kind == EXPR_PIECE && first->quote == '"' && first->text[0] == '~')
        add_advice(complain(scope, W_UNEXPANDED,
                            (Span){first->span.origin, first->span.start, first->span.start + 1},
                            "nothing expands `~` here"),
                   "write the whole path, or one relative to where the job is submitted");
}

void warn_of_insertion(const Scope *scope, const Expr *document)
{
    enum { LONGEST = 80 };
    for (const char *open = document->text; (open = strstr(open, "\\(")); open += 2) {
        const char *name = open + 2, *after = name, *close = memchr(name, ')', strnlen(name, LONGEST));
        while (after < name + LONGEST && (isalnum((unsigned char)*after) || *after == '_' || *after == '-'))
            after++;
        /* sed and grep close a group with `\)`. */
        if (after == name || !close || close[-1] == '\\' || memchr(name, '\n', (size_t)(close - name)))
            continue;
        Lookup lookup = lookup_start(&scope->lexical, NAMES_VALUES,
                                     arena_strndup(scope->scratch, name, (size_t)(after - name)));
        bool is_value = lookup_next(&lookup);
        if (!spend(scope, document->span, lookup.steps))
            return;
        if (!is_value)
            continue;
        add_advice(complain(scope, W_INSERTION_IN_SCRIPT, document->span,
                            "jsl inserts no value for `%.*s` here", (int)(close + 1 - open), open),
                   "write `env NAME = VALUE` before it, and `\"$NAME\"` in it");
        return;
    }
}

bool append_value(const Scope *scope, Span span, Text *text, Value value)
{
    if (value.kind == VALUE_ERROR || !spend(scope, span, value_weight(value)))
        return false;
    text_add_value(text, value);
    if (text->length > MAX_TEXT_BYTES)
        pass_limit(scope, span, "a string may hold at most 16 MiB",
                   "keep large data in a file that the job reads");
    return text->length <= MAX_TEXT_BYTES;
}

const char *value_text(const Scope *scope, Span span, Value value)
{
    if (value.kind == VALUE_STRING && !value.is_json)
        return value.string;
    Text text = {0};
    const char *result =
        append_value(scope, span, &text, value) ? text_finish(&text, scope->evaluator->arena) : NULL;
    text_free(&text);
    return result;
}

static void warn_of_list(const Scope *scope, const Expr *list)
{
    Diagnostic *joined = complain(scope, W_LIST_IN_WORD, list->span,
                                  "this list is part of a word, so it stays in that word, brackets and all");
    add_advice(joined, "for a word of each member, write it like `\\([\"\\(x).bam\" for x in LIST])`");
    add_advice(joined, "for one word, write `\\(join(LIST, \",\"))`, or put the word in double quotes");
}

Value evaluate_text(const Scope *scope, const Expr *string_or_word)
{
    const Exprs *parts = &string_or_word->operands;
    Text text = {0};
    Value first = ERROR_VALUE;
    bool complete = true;
    EACH (part, *parts) {
        warn_of_variable(scope, *part);
        Value value = evaluate_expr(scope, *part);
        first = part == parts->items ? value : first;
        if (parts->count == 1 && value.kind == VALUE_STRING && !value.is_json)
            return value;
        if (string_or_word->kind == EXPR_WORD && value.kind == VALUE_LIST && !value.is_json)
            warn_of_list(scope, *part);
        complete &= append_value(scope, string_or_word->span, &text, value);
    }
    Value result = complete ? string_value(text_finish(&text, scope->evaluator->arena)) : ERROR_VALUE;
    text_free(&text);
    return made_from(first, result);
}
