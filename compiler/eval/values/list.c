#include "compiler/eval/values/list.h"

#include "compiler/eval/values/binding.h"
#include "compiler/eval/values/expression.h"
#include "compiler/eval/values/function.h"

/* The memory of an item while its list grows, which no arena counts. */
enum { STEPS_PER_ITEM = 2 * sizeof(Value) / BYTES_PER_STEP };

bool list_add(ListDraft *draft, Value item)
{
    bool nests = item.kind == VALUE_LIST || item.kind == VALUE_RECORD;
    draft->weight += value_weight(item);
    if (nests && item.list->depth > draft->depth)
        draft->depth = item.list->depth;
    if (draft->weight >= MAX_MEMBERS || draft->depth >= MAX_NESTING)
        pass_limit(draft->scope, draft->span,
                   draft->depth >= MAX_NESTING
                       ? "lists may nest at most 256 deep"
                       : "a list may have at most 2^24 members, those of inner lists included",
                   "use a range, or a smaller list");
    bool is_added = item.kind != VALUE_ERROR && spend(draft->scope, draft->span, STEPS_PER_ITEM);
    if (is_added)
        text_add_bytes(&draft->items, (const char *)&item, sizeof item);
    draft->failed |= !is_added;
    return is_added;
}

Value list_finish(ListDraft *draft)
{
    size_t size = draft->failed ? 0 : draft->items.length;
    List *list = arena_alloc(draft->scope->evaluator->arena, sizeof *list + size);
    *list = (List){(uint32_t)(size / sizeof(Value)), draft->depth + 1, draft->weight + 1};
    if (size)
        memcpy(list->items, draft->items.data, size);
    text_free(&draft->items);
    return draft->failed ? ERROR_VALUE : (Value){.kind = VALUE_LIST, .list = list};
}

Value record_finish(ListDraft *draft, Columns *columns)
{
    Value fields = list_finish(draft);
    return draft->failed ? fields : (Value){.kind = VALUE_RECORD, .list = fields.list, .columns = columns};
}

Value evaluate_list(const Scope *scope, const Expr *expr)
{
    ListDraft draft = {.scope = scope, .span = expr->span};
    EACH (item, expr->operands)
        list_add(&draft, evaluate_expr(scope, *item));
    return list_finish(&draft);
}

Value evaluate_sequence(const Scope *scope, const Expr *variable)
{
    const Expr *expr = variable->operands.items[0];
    Value values = evaluate_expr(scope, expr);
    return value_is_sequence(values) ? values
                                     : reject_value(scope, expr, values, "a list, or a range with an end");
}

/* Goes on after a bad item, since the next may be bad in another cell. */
static void comprehend(const Scope *scope, const Comprehension *parts, uint32_t index, ListDraft *draft)
{
    if (index == parts->variables.count) {
        bool is_wanted;
        if (!evaluate_boolean(scope, parts->condition, &is_wanted))
            draft->failed = true;
        else if (is_wanted)
            list_add(draft, evaluate_expr(scope, parts->item));
        return;
    }
    const Expr *variable = parts->variables.items[index];
    Value values = evaluate_sequence(scope, variable);
    uint64_t length = values.kind == VALUE_ERROR ? 0 : sequence_length(values);
    draft->failed |= values.kind == VALUE_ERROR;
    for (uint64_t i = 0; i < length && !scope->evaluator->halted; i++) {
        BoundValue passing = {{.name = &variable->name}, sequence_at(values, i)};
        Scope inner = *scope;
        bind_passing(&inner, &passing);
        comprehend(&inner, parts, index + 1, draft);
        if (draft->failed && !value_place(passing.value).origin)
            return;
    }
}

Value evaluate_comprehension(const Scope *scope, const Expr *expr)
{
    Comprehension parts = comprehension_parts(expr);
    if (!check_parameters(scope, &parts.variables))
        return ERROR_VALUE;
    ListDraft draft = {.scope = scope, .span = expr->span};
    Scope inner = *scope;
    scope_enter(&inner.lexical, SCOPE_BLOCK);
    comprehend(&inner, &parts, 0, &draft);
    draft.failed |= scope->evaluator->halted;
    return list_finish(&draft);
}

Value function_unique(const Scope *scope, const Expr *call, const Value *arguments)
{
    if (arguments[0].kind != VALUE_LIST)
        return reject_value(scope, call->operands.items[0], arguments[0], "a list");
    ListDraft draft = {.scope = scope, .span = call->span};
    Arena scratch = {0};
    Map seen = {0};
    for (uint32_t i = 0; i < arguments[0].list->count && !draft.failed; i++) {
        Text key = {0};
        text_add_key(&key, arguments[0].list->items[i]);
        bool *is_seen = map_get_or_add(&scratch, &seen, text_finish(&key, &scratch), sizeof *is_seen);
        if (!*is_seen)
            list_add(&draft, arguments[0].list->items[i]);
        *is_seen = true;
    }
    arena_free(&scratch);
    return list_finish(&draft);
}
