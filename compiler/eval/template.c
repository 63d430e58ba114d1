/* Templates: their declaration, and putting their statements in the place of a call. */
#include "compiler/base/limits.h"
#include "compiler/eval/module.h"
#include "compiler/eval/values/binding.h"
#include "compiler/eval/values/expression.h"
#include "compiler/eval/walk.h"

/* A call takes about as long as this many steps of an expression. */
enum { STEPS_PER_CALL = 16 };

void declare_template(Scope *scope, const Statement *statement)
{
    Arena *arena = scope->evaluator->arena;
    const Declaration *earlier = find_clash(scope, NAMES_TEMPLATES, statement->name.text);
    if (earlier && earlier->statement != statement)
        reject_redeclaration(scope, E_DUPLICATE_NAME, "template", statement->name,
                             earlier->statement->name.span);
    if (earlier)
        return;
    Declaration template = {.statement = statement, .scope = *scope};
    template.is_broken =
        statement->kind != STATEMENT_TEMPLATE || !check_parameters(scope, &statement->arguments);
    scope_declare(arena, &scope->lexical, NAMES_TEMPLATES, statement->name.text,
                  arena_copy(arena, &template, sizeof template));
}

static void describe_call(const Origin *origin, Text *words)
{
    const Frame *frame = (const Frame *)origin;
    text_printf(words, "in `%s(", frame->name);
    text_add_frame_values(words, frame);
    text_add(words, ")`, called here");
}

static const Declaration *find_template(const Scope *scope, Word name)
{
    const Declaration *template = find_name(scope, NAMES_TEMPLATES, name);
    if (template || scope->module->incomplete)
        return template;
    Diagnostic *unknown = complain(scope, E_UNKNOWN_NAME, name.span, "unknown template `%s`", name.text);
    if (find_name(scope, NAMES_TYPES, name))
        add_fix(unknown, (Span){name.span.origin, name.span.end, name.span.end}, " ",
                "a `(` that touches a name is a call; put a space before a count");
    else
        suggest_name(scope, unknown, NAMES_TEMPLATES, name, "declare it with `template`");
    return NULL;
}

static bool check_depth(const Scope *scope, const Expr *call, const Statement *template)
{
    int depth = 0;
    for (const Origin *origin = scope->origin; origin->call.origin; origin = origin->call.origin) {
        depth += origin->describe == describe_call;
        if (((const Frame *)origin)->name == template->name.text) {
            add_advice(
                complain(scope, E_RECURSION, call->span, "recursion: `%s` calls itself", template->name.text),
                "use a count or a sweep to repeat something");
            return false;
        }
    }
    if (depth == MAX_NESTING)
        pass_limit(scope, call->span, "templates may nest at most 256 deep", "flatten them");
    return spend(scope, call->span, STEPS_PER_CALL + (uint64_t)depth);
}

bool expand_template(const Scope *scope, const Expr *call, const Walker *walker)
{
    const Declaration *template = call->kind == EXPR_CALL ? find_template(scope, call->name) : NULL;
    if (!template || template->is_broken || !check_depth(scope, call, template->statement))
        return false;
    const Exprs *parameters = &template->statement->arguments;
    Value *values = arena_alloc(scope->scratch, parameters->count * sizeof *values);
    bool *given = arena_alloc(scope->scratch, parameters->count);
    if (!match_arguments(scope, call, template->statement, values, given))
        return false;

    Frame *frame = NEW(scope->evaluator->arena, Frame);
    *frame = (Frame){{template->scope.origin->source, here(scope, call->span), describe_call, NULL},
                     .name = template->statement->name.text};
    Scope inner = *scope;
    inner.lexical = scope_of_template(&template->scope.lexical);
    inner.origin = &frame->origin;
    inner.remoteness++;
    inner.block_depth--; /* its body is no level of blocks: templates have a limit of their own */
    for (; frame->count < parameters->count; frame->count++) {
        const Expr *parameter = parameters->items[frame->count];
        bind_lasting(&inner, &parameter->name,
                     given[frame->count] ? values[frame->count]
                                         : evaluate_expr(&inner, parameter->operands.items[0]));
        frame->values = inner.lexical.bindings;
    }
    walk_block(&inner, template->statement->body, walker);
    return true;
}
