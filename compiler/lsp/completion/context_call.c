/* The call that the cursor is in: what it calls, and which parameter is being given. */
#include "compiler/lsp/completion/context.h"
#include "grammar/parser.h"

static const Symbol *find_callee(const Context *context, const Group *group, const char *name)
{
    bool is_sweep = context_kind(context, 0) == TOKEN_AFTER && group == &context->groups.items[1];
    if (!is_sweep && group->first != 2)
        return NULL;
    Symbols symbols = context_symbols(context, is_sweep ? NAMES_JOBS : NAMES_TEMPLATES);
    EACH (symbol, symbols)
        if (same_text((*symbol)->name, name) && (*symbol)->statement->kind != STATEMENT_BROKEN &&
            (!is_sweep || (*symbol)->statement->arguments.count))
            return *symbol;
    return NULL;
}

/* Reads on past the cursor, to the end of the call. Returns the name of the argument at the cursor, if any.
 */
static const char *read_arguments(const Context *context, const Group *group, Call *call)
{
    const Tokens *all = &context->request->analysis->tree->tokens;
    uint32_t start = context->tokens.items[group->first - 1].end, commas = 0;
    const char *current = NULL;
    int depth = 0;
    EACH (token, *all) {
        int kind = token->kind;
        if (token->start < start)
            continue;
        depth += kind == TOKEN_PAREN_OPEN || kind == TOKEN_CALL_OPEN || kind == TOKEN_BRACKET_OPEN ||
                 kind == TOKEN_INSERT_OPEN;
        depth -= kind == TOKEN_PAREN_CLOSE || kind == TOKEN_BRACKET_CLOSE;
        if (depth < 0 || kind == TOKEN_END || kind == TOKEN_BRACE_OPEN || kind == TOKEN_BRACE_CLOSE)
            break;
        if (!depth && kind == TOKEN_COMMA && ++commas <= group->commas && !call->named.count)
            call->positional = commas;
        if (depth || kind != TOKEN_ASSIGN || token[-1].kind != TOKEN_NAME)
            continue;
        const char *name =
            span_text(context->arena, source_span(context->source, token[-1].start, token[-1].end));
        if (commas == group->commas)
            current = name;
        else
            PUSH(context->arena, call->named, name);
    }
    return current;
}

Call context_call(const Context *context, const Group *group)
{
    Call call = {.name = context_text(context, group->first - 2), .active = group->commas};
    call.callee = find_callee(context, group, call.name);
    const char *current = read_arguments(context, group, &call);
    if (!call.callee || (!current && call.positional == group->commas))
        return call;
    /* After a named argument only named ones may follow, so the next is the first that is left. */
    const Exprs *parameters = &call.callee->statement->arguments;
    for (call.active = current ? 0 : call.positional; call.active < parameters->count; call.active++) {
        const char *name = parameters->items[call.active]->name.text;
        if (current ? same_text(name, current) : !strings_contain(&call.named, name))
            break;
    }
    return call;
}

const char *callee_label(Arena *arena, const Statement *callee, Integers *places)
{
    Text label = {0};
    text_printf(&label, "%s(", callee->name.text);
    EACH (item, callee->arguments) {
        const Expr *parameter = *item;
        text_add(&label, item == callee->arguments.items ? "" : ", ");
        PUSH(arena, *places, (int64_t)label.length);
        text_add(&label, parameter->name.text);
        if (parameter->operands.count)
            text_printf(&label, callee->kind == STATEMENT_TEMPLATE ? " = %s" : " in %s",
                        span_text(arena, parameter->operands.items[0]->span));
        PUSH(arena, *places, (int64_t)label.length);
    }
    text_add_char(&label, ')');
    return text_finish(&label, arena);
}
