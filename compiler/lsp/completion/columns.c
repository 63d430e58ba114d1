/* Offers the columns of a sheet, after `s.` and in `s["`. */
#include "compiler/eval/values/observed.h"
#include "compiler/lsp/completion/completion.h"
#include "compiler/syntax/name.h"
#include "grammar/parser.h"

/* Those of the value that a name had, if that is what the token is. */
static const Columns *columns_of(const Context *context, uint32_t token)
{
    if (context_kind(context, token) != TOKEN_NAME || context_kind(context, token - 1) == TOKEN_DOT)
        return NULL;
    Symbols visible = context_symbols(context, NAMES_VALUES);
    EACH (symbol, visible) {
        if (!same_text((*symbol)->name, context_text(context, token)))
            continue;
        const ObservedValues *observed =
            observed_values(&context->request->analysis->insight, (*symbol)->span);
        return observed ? observed->columns : NULL;
    }
    return NULL;
}

static void offer_each(Context *context, const Columns *columns)
{
    const Source *sheet = span_source(columns->header);
    const char *slash = sheet ? strrchr(sheet->name, '/') : NULL;
    const char *detail =
        sheet ? arena_printf(context->arena, "column of %s", slash ? slash + 1 : sheet->name) : "field";
    EACH (name, columns->names) {
        Text quoted = {0};
        text_add_quoted(&quoted, *name);
        char *text = text_finish(&quoted, context->arena);
        if (context->zone == ZONE_STRING)
            text = arena_strndup(context->arena, text + 1, strlen(text) - 2);
        offer(context, (Item){*name, ITEM_FIELD, detail, .text = is_plain_name(*name) ? *name : text});
    }
}

/* A half-typed comprehension has no values yet, so there the columns of every sheet are offered. */
void offer_columns(Context *context, uint32_t record)
{
    const Columns *own = columns_of(context, record);
    if (own)
        offer_each(context, own);
    else
        EACH (sheet, context->request->analysis->insight.sheets)
            offer_each(context, *sheet);
}

bool is_at_field(const Context *context)
{
    if (context_kind(context, context->tokens.count - 1) != TOKEN_DOT)
        return false;
    const char *head = context_text(context, 0);
    bool starts_with_path = same_text(head, "attr") || same_text(head, "config") || same_text(head, "use") ||
                            same_text(head, "after");
    return !starts_with_path || context->groups.count > 1 || context_has(context, "=");
}
