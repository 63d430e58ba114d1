#include "compiler/syntax/syntax_error.h"

#include <ctype.h>
#include <string.h>

#include "grammar/parser.h"

enum { SHOWN_TOKEN_BYTES = 40 };

static const char *describe_found(Builder *builder, Span span)
{
    if (builder->token == TOKEN_END)
        return "the end of the statement";
    if (builder->token == TOKEN_QUOTE_OPEN || builder->token == TOKEN_LITERAL)
        return "a string";
    if (span.end - span.start > SHOWN_TOKEN_BYTES || span.end == span.start)
        return "this";
    return arena_printf(builder->arena, "`%s`", span_text(builder->arena, span));
}

static bool is_reserved(int token)
{
    return token >= TOKEN_AS && token <= TOKEN_FALSE;
}

/* As in `core 4, gpu 1`, where the mistake only shows at the second count. */
static bool previous_follows_comma(const Builder *builder)
{
    const char *text = builder->source->text;
    uint32_t at = builder->previous.start;
    while (at && text[at - 1] == ' ')
        at--;
    return at && text[at - 1] == ',' && isalpha((unsigned char)text[builder->previous.start]);
}

static void advise(Builder *builder, Diagnostic *error, Span span, const char *wanted)
{
    const char *text = builder->source->text;
    bool wants_name = strstr(wanted, "a name") || strstr(wanted, "a value");
    bool wants_statement = strstr(wanted, "a statement");
    bool after_blank = span.start > builder->previous.end;
    if (builder->token == TOKEN_ASSIGN && builder->after_head) {
        uint32_t value = span.end + (uint32_t)strspn(text + span.end, " \t");
        add_fix(error, source_span(builder->source, builder->previous.end, value), " ",
                "a setting or a resource takes no `=`; `let` names a value");
    } else if (wants_statement && starts_with(text + span.start, "--")) {
        add_advice(error, "a job takes statements, not flags: `node 2`, `duration 1h`; `jsl import` converts "
                          "a script's directives");
    } else if (wants_statement && (builder->token == TOKEN_EXCLUSIVE || builder->token == TOKEN_SHARED)) {
        add_advice(error, "it follows a resource and its count, as in `node 2 %s`",
                   span_text(builder->arena, span));
    } else if (builder->token == TOKEN_BRACE_OPEN && same_text(wanted, "a name")) {
        add_advice(error, "put a name before the `{`");
    } else if (builder->token == TOKEN_END && same_text(wanted, "`.` or `=`")) {
        add_advice(error,
                   "a command starts with `run`, a path goes in quotes, and a key needs its `= VALUE`");
    } else if (is_reserved(builder->token) && wants_name) {
        add_advice(error, "this word is reserved; choose another, or quote it if it is text");
    } else if (builder->token == TOKEN_NUMBER && strstr(wanted, "a name")) {
        add_advice(error, strstr(wanted, "a string") ? "a name cannot start with a digit; put it in quotes"
                                                     : "a name cannot start with a digit");
    } else if (builder->token == TOKEN_SLASH && text[span.end] == '/') {
        add_fix(error, source_span(builder->source, span.start, span.end + 1), "#",
                "a comment starts with `#`");
    } else if (builder->token == TOKEN_SLASH && text[span.end] == '*') {
        add_advice(error, "a comment starts with `#`, and ends with its line");
    } else if (builder->token == TOKEN_NUMBER && previous_follows_comma(builder)) {
        add_advice(error, "a `;` or a new line separates statements, not a `,`");
    } else if (builder->token == TOKEN_SLASH || builder->token == TOKEN_DOT) {
        add_advice(error, "put a path in quotes; a command starts with `run`");
    } else if (builder->token == TOKEN_CALL_OPEN || (builder->token == TOKEN_PAREN_OPEN && after_blank)) {
        add_advice(error, "a `(` that touches a name is a call, and one after a space is not");
    } else if (builder->token == TOKEN_ASSIGN) {
        add_advice(error, "`==` compares");
    } else if (builder->token == TOKEN_END) {
        add_advice(error, "add %s here, or end the line with `\\` to continue it", wanted);
    } else {
        add_advice(error, "remove it, or put a `;` or a new line before it if it starts a statement");
    }
}

void report_syntax_error(Builder *builder, Span span, const Strings *expected)
{
    if (builder->failed)
        return;
    builder->failed = true;
    Text wanted = {0};
    for (uint32_t i = 0; i < expected->count; i++)
        text_printf(&wanted, "%s%s", !i ? "" : i + 1 < expected->count ? ", " : " or ", expected->items[i]);
    Diagnostic *error = report(builder->diagnostics, E_SYNTAX, span, "expected %s, found %s",
                               text_string(&wanted), describe_found(builder, span));
    advise(builder, error, span, text_string(&wanted));
    text_free(&wanted);
}

void report_too_deep(Builder *builder, Span span)
{
    add_advice(
        report(builder->diagnostics, E_LIMIT, span, "blocks and expressions may nest at most 256 deep"),
        "flatten it, or name a part of an expression with `let`");
}
