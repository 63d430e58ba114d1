/* Numbers and quantities. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/syntax/build.h"

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

static size_t number_length(const char *text)
{
    size_t length = strspn(text, DIGITS);
    if (text[length] == '.')
        length += 1 + strspn(text + length + 1, DIGITS);
    if (text[length] == 'e' || text[length] == 'E') {
        size_t exponent = length + 1 + (text[length + 1] == '+' || text[length + 1] == '-');
        size_t digits = strspn(text + exponent, DIGITS);
        length = digits ? exponent + digits : length;
    }
    return length;
}

static Expr *out_of_range(Builder *builder, Span span)
{
    add_advice(report(builder->diagnostics, E_ARITHMETIC, span, "this number is out of range"),
               "use a number that fits in 64 bits, or quote it if it is text");
    return expr_error(builder, span);
}

/* The process keeps the C locale, so strtod reads a decimal point. */
static Expr *plain_number(Builder *builder, const char *text, Span span)
{
    bool whole = !text[strspn(text, DIGITS)];
    Expr *expr = expr_new(builder, whole ? EXPR_INTEGER : EXPR_DECIMAL, span);
    errno = 0;
    if (whole)
        expr->integer = strtoll(text, NULL, 10);
    else
        expr->decimal = strtod(text, NULL);
    bool fits = errno != ERANGE || (!whole && expr->decimal != 0 && isfinite(expr->decimal));
    return fits ? expr : out_of_range(builder, span);
}

static Expr *unknown_unit(Builder *builder, Span span, const char *name)
{
    Diagnostic *unknown = report(builder->diagnostics, E_UNKNOWN_UNIT, span, "unknown unit `%s`", name);
    const char *meant = unit_nearest(name);
    suggest_or_advise(unknown, span, meant, "use one of these units, or quote the word if it is text");
    /* It may be a name that starts with a digit, which also explains a syntax error after it. */
    builder->failed = true;
    return expr_error(builder, span);
}

/* One number and its unit, from `*at` onward. */
static Expr *quantity_part(Builder *builder, const char *text, size_t *at, Span span)
{
    size_t digits = number_length(text + *at), letters = strspn(text + *at + digits, LETTERS);
    const char *name = arena_strndup(builder->arena, text + *at + digits, letters);
    Expr *number = plain_number(builder, arena_strndup(builder->arena, text + *at, digits), span);
    *at += digits + letters;
    if (number->kind == EXPR_ERROR)
        return number;
    if (!letters) {
        add_advice(
            report(builder->diagnostics, E_UNKNOWN_UNIT, span, "the last number of `%s` has no unit", text),
            "give each part a unit, as in `1h30m`");
        return expr_error(builder, span);
    }
    Quantity quantity = {{number->integer, 1}, unit_named(name)};
    if (!quantity.unit)
        return unknown_unit(builder,
                            source_span(builder->source, span.start + *at - letters, span.start + *at), name);
    if (number->kind == EXPR_DECIMAL && !fraction_of_decimal(number->decimal, &quantity.amount))
        return out_of_range(builder, span);
    number->kind = EXPR_QUANTITY;
    number->quantity = quantity;
    return number;
}

Expr *expr_number(Builder *builder, Span span)
{
    const char *text = span_text(builder->arena, span);
    if (!text[number_length(text)])
        return plain_number(builder, text, span);
    size_t at = 0;
    Expr *sum = quantity_part(builder, text, &at, span);
    while (text[at] && sum->kind != EXPR_ERROR) {
        Expr *part = quantity_part(builder, text, &at, span);
        if (part->kind == EXPR_ERROR)
            return part;
        const Unit *earlier = sum->quantity.unit, *later = part->quantity.unit;
        if (earlier->dimension != DIMENSION_TIME || later->dimension != DIMENSION_TIME ||
            later->scale >= earlier->scale) {
            add_advice(
                report(builder->diagnostics, E_DIMENSION, span, "`%s` cannot follow `%s`", later->name,
                       earlier->name),
                "only times are written in parts, largest first, as in `1h30m`; add other amounts with `+`");
            return expr_error(builder, span);
        }
        if (!quantity_convert(sum->quantity, later, &sum->quantity) ||
            !fraction_combine(sum->quantity.amount, '+', part->quantity.amount, &sum->quantity.amount))
            return out_of_range(builder, span);
    }
    sum->span = span;
    return sum;
}

/* Slurm reads D-H:M, D-H:M:S, H:M:S and M:S. */
static double slurm_seconds(const char *text)
{
    char *rest;
    double days = 0, first = strtod(text, &rest);
    bool has_days = *rest == '-';
    if (has_days) {
        days = first;
        first = strtod(rest + 1, &rest);
    }
    double second = strtod(rest + 1, &rest);
    if (!*rest && !has_days)
        return first * 60 + second;
    return days * 86400 + first * 3600 + second * 60 + (*rest ? strtod(rest + 1, NULL) : 0);
}

Expr *expr_clock(Builder *builder, Span span)
{
    const char *text = span_text(builder->arena, span);
    Diagnostic *clock =
        report(builder->diagnostics, E_DURATION_UNIT, span, "`%s` is a Slurm-style time, with no unit", text);
    double seconds = slurm_seconds(text);
    if (seconds > 0 && seconds < 1e15) {
        Text meant = {0};
        text_add_duration(&meant, seconds);
        add_fix(clock, span, meant.data, "write `%s`, which is how Slurm reads it", meant.data);
        text_free(&meant);
    } else {
        add_advice(clock, "write it like `1h30m`, or `unlimited`");
    }
    return expr_error(builder, span);
}
