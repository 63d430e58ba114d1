#include "compiler/eval/module.h"

#include <string.h>

#include "compiler/base/limits.h"
#include "compiler/eval/cluster.h"
#include "compiler/eval/draft.h"
#include "compiler/eval/expression.h"
#include "compiler/eval/stdlib.h"
#include "compiler/syntax/lint.h"
#include "compiler/syntax/parse.h"

Module *module_load(Evaluator *evaluator, const Source *source, const char *name)
{
    Module *module = NEW(evaluator->arena, Module);
    *module = (Module){.name = name, .tree = parse(source, evaluator->diagnostics), .loading = true};
    module->incomplete = module->tree->abandoned;
    read_allowances(module->tree, evaluator->diagnostics);
    map_put(evaluator->arena, &evaluator->modules, source->identity, module);
    if (evaluator->prelude)
        PUSH(evaluator->arena, module->used, evaluator->prelude);
    Scope scope = {.evaluator = evaluator,
                   .module = module,
                   .home = module,
                   .origin = &source->origin,
                   .scratch = evaluator->arena};
    declare_all(&scope, module->tree->root);
    module->loading = false;
    EACH (cluster, module->clusters)
        PUSH(evaluator->arena, evaluator->clusters, evaluate_cluster(cluster));
    EACH (reservation, module->reservations)
        evaluate_reservation(reservation);
    EACH (job, module->jobs)
        PUSH(evaluator->arena, *evaluator->declared_jobs, *job);
    return module;
}

Module *module_builtin(Evaluator *evaluator, const char *name)
{
    for (const BuiltinModule *builtin = builtin_modules; builtin->name; builtin++) {
        if (!same_text(builtin->name, name))
            continue;
        const char *file_name = arena_printf(evaluator->arena, "<%s>", name);
        Module *loaded = map_get(&evaluator->modules, file_name);
        if (loaded)
            return loaded;
        Source *source = source_new(evaluator->arena, file_name, builtin->text, builtin->length);
        source->builtin = true;
        return module_load(evaluator, source, builtin->name);
    }
    return NULL;
}

static Span key_span(const Statement *statement)
{
    return span_join(statement->key.items[0]->span, statement->key.items[statement->key.count - 1]->span);
}

static Module *use_builtin(const Scope *scope, const Statement *statement)
{
    Span span = key_span(statement);
    const char *name = span_text(scope->evaluator->arena, span);
    Module *module = starts_with(name, "std.") ? module_builtin(scope->evaluator, name) : NULL;
    if (module)
        return module;
    Diagnostic *unknown = complain(scope, E_UNKNOWN_MODULE, span, "unknown module `%s`", name);
    Nearest nearest = {
        .word = starts_with(name, "std.") ? name : arena_printf(scope->evaluator->arena, "std.%s", name)};
    Text known = {0};
    for (const BuiltinModule *builtin = builtin_modules; builtin->name; builtin++) {
        if (!starts_with(builtin->name, "std."))
            continue;
        nearest_offer(&nearest, builtin->name);
        text_printf(&known, "%s%s", known.length ? ", " : "", builtin->name);
    }
    add_note(unknown, "the standard library has %s", text_string(&known));
    text_free(&known);
    add_suggestion(unknown, span, nearest.best);
    if (!nearest.best)
        add_advice(unknown, "put a file's name in quotes");
    return NULL;
}

static void reject_cycle(const Scope *scope, Span span, const Module *again)
{
    Text chain = {0};
    EACH (entry, scope->evaluator->modules.entries) {
        const Module *module = entry->value;
        if (module == again || (chain.length && module->loading))
            text_printf(&chain, "%s -> ", module->tree->source->name);
    }
    add_advice(complain(scope, E_USE_CYCLE, span, "`use` cycle: %s%s", text_string(&chain),
                        again->tree->source->name),
               "move what the files share into a third");
    text_free(&chain);
}

static Module *use_file(const Scope *scope, const Expr *path_expr)
{
    Evaluator *evaluator = scope->evaluator;
    const char *path = evaluate_string(scope, path_expr), *why = NULL;
    if (!path)
        return NULL;
    path = source_relative_path(evaluator->arena, scope->origin->source, path);
    const Loader *loader = &evaluator->options->loader;
    const Source *source = loader->load(loader->context, evaluator->arena, path, &why);
    if (!source) {
        add_advice(complain(scope, E_FILE, path_expr->span, "cannot read `%s`: %s", path, why),
                   "check the path");
        return NULL;
    }
    Module *module = map_get(&evaluator->modules, source->identity);
    if (module && module->loading) {
        reject_cycle(scope, path_expr->span, module);
        return NULL;
    }
    if (evaluator->use_depth == MAX_NESTING)
        pass_limit(scope, path_expr->span, "`use` may nest at most 256 deep", "use the files side by side");
    if (module || !spend(scope, path_expr->span, source->length / 4))
        return module;
    evaluator->use_depth++;
    module = module_load(evaluator, source, path);
    evaluator->use_depth--;
    return module;
}

void evaluate_use(Scope *scope, const Statement *statement)
{
    const Expr *first = statement->key.items[0];
    bool is_file = statement->key.count == 1 && first->kind != EXPR_NAME;
    Module *used = is_file ? use_file(scope, first) : use_builtin(scope, statement);
    scope->module->incomplete |= !used || used->incomplete;
    EACH (earlier, scope->module->used)
        if (*earlier == used)
            return;
    if (used)
        PUSH(scope->evaluator->arena, scope->module->used, used);
}

void *module_find(const Scope *scope, Namespace names, Word name)
{
    void *found = map_get(&scope->module->names[names], name.text);
    const Module *owner = NULL;
    if (found)
        return found;
    EACH (used, scope->module->used) {
        void *other = map_get(&(*used)->names[names], name.text);
        if (other && owner) {
            add_advice(complain(scope, E_DUPLICATE_NAME, name.span, "`%s` is declared in both %s and %s",
                                name.text, owner->name, (*used)->name),
                       "rename one of them");
        } else if (other) {
            found = other;
            owner = *used;
        }
    }
    return found;
}

void module_offer(const Module *module, Namespace names, Nearest *nearest)
{
    EACH (entry, module->names[names].entries)
        nearest_offer(nearest, entry->key);
    EACH (used, module->used)
        EACH (entry, (*used)->names[names].entries)
            nearest_offer(nearest, entry->key);
}

/* Before the first statement, but above the comment that belongs to it unless that opens the file. */
Span place_for_use(const SyntaxTree *tree)
{
    const Source *source = tree->source;
    uint32_t line = source_position(source, tree->root->statements.items[0]->span.start).line;
    uint32_t above = line;
    while (above > 1 && source->text[source_line(source, above - 1).start] == '#')
        above--;
    uint32_t start = source_line(source, above > 1 ? above : line).start;
    return source_span(source, start, start);
}

bool suggest_use(const Scope *scope, Diagnostic *unknown, Namespace names, const char *name)
{
    Evaluator *evaluator = scope->evaluator;
    for (const BuiltinModule *builtin = builtin_modules; unknown && builtin->name; builtin++) {
        if (!strstr(builtin->text, name) ||
            !map_get(&module_builtin(evaluator, builtin->name)->names[names], name))
            continue;
        add_fix(unknown, place_for_use(scope->module->tree),
                arena_printf(evaluator->arena, "use %s\n", builtin->name), "add `use %s`", builtin->name);
        return true;
    }
    return false;
}

void suggest_name(const Scope *scope, Diagnostic *unknown, Namespace names, Word name, const char *advice)
{
    if (!unknown || suggest_use(scope, unknown, names, name.text))
        return;
    Nearest nearest = {.word = name.text};
    module_offer(scope->module, names, &nearest);
    add_suggestion(unknown, name.span, nearest.best);
    if (!nearest.best)
        add_advice(unknown, "%s", advice);
}
