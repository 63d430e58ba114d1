#include <ctype.h>

#include "compiler/syntax/build.h"
#include "grammar/parser.h"
#include "runtime/util/bisect.h"

Word word_at(Builder *builder, Span span)
{
    return (Word){span_text(builder->arena, span), span};
}

bool expect_word(Builder *builder, Span span, const char *word)
{
    const char *found = span_text(builder->arena, span);
    if (same_text(found, word))
        return true;
    add_fix(report(builder->diagnostics, E_SYNTAX, span, "expected `%s`, found `%s`", word, found), span,
            word, "a sweep is written `job NAME for x in VALUES`");
    return false;
}

Block *block_new(Builder *builder)
{
    return NEW(builder->arena, Block);
}

Block *block_add(Builder *builder, Block *block, Statement *statement, Span span)
{
    statement->span = span;
    if (statement->document)
        statement->header = span_join(span, statement->document->span);
    else if (!statement->body || statement->kind == STATEMENT_BROKEN)
        statement->header = span;
    PUSH(builder->arena, block->statements, statement);
    return block;
}

Block *block_close(Block *block, Span open, Span close)
{
    block->span = span_join(open, close);
    block->unclosed = close.start == close.end;
    return block;
}

Block *block_else_if(Builder *builder, Statement *conditional, Span span)
{
    Block *block = block_add(builder, block_new(builder), conditional, span);
    block->span = span;
    return block;
}

Statement *statement_new(Builder *builder, StatementKind kind, Span head)
{
    Statement *statement = NEW(builder->arena, Statement);
    statement->kind = kind;
    statement->head = word_at(builder, head);
    statement->span = statement->header = head;
    return statement;
}

Statement *statement_named(Builder *builder, StatementKind kind, Span head, Span name)
{
    Statement *statement = statement_new(builder, kind, head);
    statement->name = word_at(builder, name);
    statement->header = span_join(head, name);
    return statement;
}

static Word word_of_token(Builder *builder, uint32_t index, Span within)
{
    if (index >= builder->tokens->count)
        return (Word){0};
    Token token = builder->tokens->items[index];
    char first = builder->source->text[token.start];
    if (token.end > within.end || token.start == token.end ||
        !(isalpha((unsigned char)first) || first == '_'))
        return (Word){0};
    return word_at(builder, source_span(builder->source, token.start, token.end));
}

/* It keeps its first words, so that `let x = ?` still declares x and no use of x is blamed. */
Statement *statement_broken(Builder *builder, Span span)
{
    uint32_t first;
    BISECT(first, builder->tokens->count, builder->tokens->items[first].end <= span.start);
    Statement *statement = NEW(builder->arena, Statement);
    statement->head = word_of_token(builder, first, span);
    statement->name = word_of_token(builder, first + 1, span);
    return statement;
}

Statement *statement_assign(Statement *statement, Exprs key, Expr *value)
{
    statement->key = key;
    statement->value = value;
    return statement;
}

Statement *statement_with_body(Statement *statement, Span header, Block *body)
{
    statement->header = header;
    statement->span = span_join(header, body->span);
    statement->body = body;
    return statement;
}

Statement *statement_or(Builder *builder, Statement *first, Statement *alternative)
{
    PUSH(builder->arena, first->alternatives, alternative);
    return first;
}

Statement *statement_if(Builder *builder, Span head, Expr *condition, Block *body, Block *otherwise)
{
    Statement *statement = statement_new(builder, STATEMENT_IF, head);
    statement->value = condition;
    statement->otherwise = otherwise;
    return statement_with_body(statement, span_join(head, condition->span), body);
}

Statement *statement_sweep(Builder *builder, StatementKind kind, const Span words[3], Exprs variables)
{
    Statement *statement = statement_named(builder, kind, words[0], words[1]);
    statement->arguments = variables;
    statement->header = span_join(words[0], variables.items[variables.count - 1]->span);
    if (!expect_word(builder, words[2], "for"))
        statement->kind = STATEMENT_BROKEN;
    return statement;
}

/*
 * `per` and `total` are not reserved, so in `gpu per node` and `gpu 2.. per node` the grammar takes `per`
 * for a value. Here it is told by its place: a lone word after it cannot be anything but its type.
 */
Statement *statement_settle_phrase(Builder *builder, Statement *statement)
{
    if (statement->arguments.count != 1 || statement->phrase_value ||
        same_text(statement->phrase.text, "total"))
        return statement;
    Expr *argument = statement->arguments.items[0];
    bool is_range = argument->kind == EXPR_RANGE && !argument->operands.items[2];
    Expr *per = is_range ? argument->operands.items[1] : argument;
    if (!same_text(bare_name(per), "per"))
        return statement;
    statement->phrase_value = expr_name(builder, statement->phrase.span);
    statement->phrase = per->name;
    if (is_range) {
        argument->operands.items[1] = NULL;
        argument->span.end = per->span.start;
        while (isspace((unsigned char)builder->source->text[argument->span.end - 1]))
            argument->span.end--;
    } else {
        statement->arguments.count = 0;
    }
    return statement;
}

void statement_modify(Builder *builder, Statement *statement, Modifier modifier, Span span)
{
    const char *repeated = modifier.label && statement->label            ? "label"
                           : modifier.sharing && statement->sharing.text ? "of `exclusive` and `shared`"
                           : modifier.tests.count && statement->tests.count
                               ? "`where`, with `and` between its tests"
                               : NULL;
    if (repeated)
        add_fix(report(builder->diagnostics, E_SYNTAX, span, "a resource takes one %s", repeated), span, "",
                "remove this one");
    else if (modifier.label)
        statement->label = modifier.label;
    else if (modifier.sharing)
        statement->sharing = word_at(builder, span);
    else
        statement->tests = modifier.tests;
}
