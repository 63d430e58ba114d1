#include "compiler/eval/values/record.h"

#include <locale.h>
#include <wctype.h>

#include "compiler/eval/values/expression.h"
#include "compiler/syntax/name.h"

enum { SHOWN_COLUMNS = 20, SHOWN_BYTES = 64, SHOWN_FIELD_WEIGHT = 16 };

const char *column_key(Arena *arena, const char *name)
{
    static locale_t unicode;
    if (!unicode)
        unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    size_t length = strlen(name);
    trim_blanks(&name, &length);
    Text key = {0};
    for (size_t at = 0; at < length;) {
        uint32_t letter;
        char bytes[UTF8_LONGEST];
        at += utf8_decode(name + at, length - at, &letter);
        text_add_bytes(&key, bytes,
                       utf8_encode(unicode ? towlower_l(letter, unicode) : towlower(letter), bytes));
    }
    return text_finish(&key, arena);
}

/* A line that was taken for a title or for a row may be the header that was meant. */
static void note_header(Diagnostic *unknown, const Columns *columns, const char *key)
{
    const Span *elsewhere = map_get(&columns->near_header, key);
    add_note_at(unknown, columns->header, "this was taken for the header");
    if (elsewhere && elsewhere->start < columns->header.start)
        add_note_at(unknown, *elsewhere,
                    "this line has fewer cells than the rows, so it was taken for a title");
    else if (elsewhere)
        add_note_at(unknown, *elsewhere, "if this line is the header, remove what is above it");
}

static void suggest_column(const Scope *scope, Diagnostic *unknown, const Expr *key, const char *name)
{
    if (key->kind == EXPR_PIECE && is_plain_name(name)) {
        add_suggestion(unknown, key->span, name);
        return;
    }
    Text quoted = {0};
    text_add_quoted(&quoted, name);
    if (key->kind == EXPR_PIECE)
        add_advice(unknown, "did you mean `[%s]`?", quoted.data);
    else
        add_suggestion(unknown, literal_span(key), arena_strdup(scope->evaluator->arena, quoted.data));
    text_free(&quoted);
}

static void reject_column(const Scope *scope, const Columns *columns, const Expr *key, const char *name)
{
    const Source *sheet = span_source(columns->header);
    Diagnostic *unknown =
        sheet ? complain(scope, E_UNKNOWN_FIELD, key->span, "`%s` has no column `%s`", sheet->name, name)
              : complain(scope, E_UNKNOWN_FIELD, key->span, "this record has no field `%s`", name);
    if (!unknown)
        return;
    Nearest nearest = {.word = column_key(scope->scratch, name)};
    Text known = {0};
    for (uint32_t i = 0; i < columns->names.count; i++) {
        nearest_offer(&nearest, sheet ? columns->by_key.entries.items[i].key : columns->names.items[i]);
        if (i < SHOWN_COLUMNS)
            text_printf(&known, "%s`%s`", i ? ", " : "", columns->names.items[i]);
    }
    text_add(&known, columns->names.count > SHOWN_COLUMNS ? " and more" : known.length ? "" : "none");
    if (sheet && !nearest.best)
        note_header(unknown, columns, nearest.word);
    if (nearest.best)
        suggest_column(scope, unknown, key, nearest.best);
    add_advice(unknown, "it has %s", known.data);
    text_free(&known);
}

Value record_field(const Scope *scope, Value record, const Expr *key, const char *name)
{
    Columns *columns = record.columns;
    columns->is_doubtful = false;
    const uint32_t *position = map_get(&columns->by_key, name);
    if (!position && columns->header.origin)
        position = map_get(&columns->by_key, column_key(scope->scratch, name));
    if (position)
        return record.list->items[*position];
    reject_column(scope, columns, key, name);
    return ERROR_VALUE;
}

/* A column in which all rows agree does not tell which this is. */
static bool is_telling(Value record, uint32_t position)
{
    const bool *varies = record.columns->varies;
    return !varies || varies[position] || !memchr(varies, true, record.list->count);
}

void text_add_record_briefly(Text *text, Value record)
{
    size_t start = text->length;
    uint32_t shown = 0;
    text_add_char(text, '{');
    for (uint32_t i = 0; i < record.list->count; i++) {
        if (!is_telling(record, i) || value_weight(record.list->items[i]) > SHOWN_FIELD_WEIGHT)
            continue;
        size_t before = text->length;
        text_printf(text, "%s%s: ", shown ? ", " : "", record.columns->names.items[i]);
        text_add_literal(text, record.list->items[i]);
        if (shown && text->length - start > SHOWN_BYTES) {
            text_truncate(text, before);
            break;
        }
        shown++;
    }
    text_add(text, shown == record.list->count ? "" : shown ? ", ..." : "...");
    text_add_char(text, '}');
}
