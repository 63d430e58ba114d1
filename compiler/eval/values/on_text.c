/* The functions on text and on paths. */
#include <libgen.h>

#include "compiler/eval/values/expression.h"
#include "compiler/eval/values/function.h"
#include "compiler/eval/values/list.h"

static const char *last_part(const Scope *scope, const char *path)
{
    return *path ? basename(arena_strdup(scope->evaluator->arena, path)) : path;
}

Value function_basename(const Scope *scope, const Expr *call, const Value *arguments)
{
    (void)call;
    return string_value(last_part(scope, arguments[0].string));
}

Value function_dirname(const Scope *scope, const Expr *call, const Value *arguments)
{
    (void)call;
    return made_from(arguments[0],
                     string_value(dirname(arena_strdup(scope->evaluator->arena, arguments[0].string))));
}

Value function_stem(const Scope *scope, const Expr *call, const Value *arguments)
{
    (void)call;
    const char *name = last_part(scope, arguments[0].string), *dot = strrchr(name + strspn(name, "."), '.');
    return string_value(dot ? arena_strndup(scope->evaluator->arena, name, (size_t)(dot - name)) : name);
}

static bool is_sought(const Scope *scope, const Expr *call, const char *text)
{
    if (!*text)
        add_advice(complain(scope, E_BAD_VALUE, call->operands.items[1]->span,
                            "`%s` cannot look for empty text", call->name.text),
                   "give it at least one character");
    return *text;
}

/* Each part keeps the cell that the whole came from. */
Value function_split(const Scope *scope, const Expr *call, const Value *arguments)
{
    static const char blanks[] = " \t\r\n";
    const char *rest = arguments[0].string,
               *separator = call->operands.count > 1 ? arguments[1].string : NULL;
    if (separator && !is_sought(scope, call, separator))
        return ERROR_VALUE;
    ListDraft draft = {.scope = scope, .span = call->span};
    for (bool is_last = !*rest; !is_last && !draft.failed;) {
        const char *end = separator ? strstr(rest, separator) : strpbrk(rest, blanks);
        size_t length = end ? (size_t)(end - rest) : strlen(rest);
        if (length || separator)
            list_add(&draft,
                     cell_value(arena_strndup(scope->evaluator->arena, rest, length), arguments[0].cell));
        is_last = !end;
        rest += length + (is_last ? 0 : separator ? strlen(separator) : 1);
    }
    return list_finish(&draft);
}

static Value finish_text(const Scope *scope, Text *text, bool is_whole)
{
    Value result = is_whole ? string_value(text_finish(text, scope->evaluator->arena)) : ERROR_VALUE;
    text_free(text);
    return result;
}

Value function_join(const Scope *scope, const Expr *call, const Value *arguments)
{
    Value list = arguments[0], separator = call->operands.count > 1 ? arguments[1] : string_value(" ");
    if (!value_is_sequence(list))
        return reject_value(scope, call->operands.items[0], list, "a list");
    Text text = {0};
    bool is_whole = true;
    for (uint64_t i = 0, length = sequence_length(list); i < length && is_whole; i++)
        is_whole = (!i || append_value(scope, call->span, &text, string_value(separator.string))) &&
                   append_value(scope, call->span, &text, sequence_at(list, i));
    return finish_text(scope, &text, is_whole);
}

Value function_replace(const Scope *scope, const Expr *call, const Value *arguments)
{
    const char *rest = arguments[0].string, *old = arguments[1].string;
    Text text = {0};
    bool is_whole = is_sought(scope, call, old);
    for (const char *found; is_whole && (found = strstr(rest, old)); rest = found + strlen(old)) {
        text_add_bytes(&text, rest, (size_t)(found - rest));
        is_whole = append_value(scope, call->span, &text, string_value(arguments[2].string));
    }
    is_whole = is_whole && append_value(scope, call->span, &text, string_value(rest));
    return made_from(arguments[0], finish_text(scope, &text, is_whole));
}

static bool append_word(const Scope *scope, Span span, Text *text, Value value)
{
    const char *plain = value.kind == VALUE_STRING ? value.string : value_text(scope, span, value);
    if (!plain)
        return false;
    Text word = {0};
    text_add(&word, text->length ? " " : "");
    shell_add_word(&word, SHELL_POSIX, plain);
    bool is_added = append_value(scope, span, text, string_value(word.data));
    text_free(&word);
    return is_added;
}

Value function_quote(const Scope *scope, const Expr *call, const Value *arguments)
{
    Value value = arguments[0];
    Text text = {0};
    bool is_list = value_is_sequence(value), is_whole = true;
    for (uint64_t i = 0, length = is_list ? sequence_length(value) : 1; i < length && is_whole; i++)
        is_whole = append_word(scope, call->span, &text, is_list ? sequence_at(value, i) : value);
    return finish_text(scope, &text, is_whole);
}
