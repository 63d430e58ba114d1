#include "compiler/eval/module.h"

#include <string.h>

#include "compiler/base/limits.h"
#include "compiler/eval/clusters/cluster.h"
#include "compiler/eval/jobs/draft.h"
#include "compiler/eval/stdlib.h"
#include "compiler/eval/values/expression.h"
#include "compiler/syntax/parse.h"

Module *module_load(Evaluator *evaluator, const Source *source, const char *name)
{
    LoadedFile *file = NEW(evaluator->arena, LoadedFile);
    *file = (LoadedFile){{name, .tree = parse(source, evaluator->diagnostics)}, .loading = true};
    Module *module = &file->module;
    module->incomplete = module->tree->abandoned;
    read_allowances(module->tree, evaluator->diagnostics);
    map_put(evaluator->arena, &evaluator->modules, source->identity, module);
    if (evaluator->prelude)
        module_use(evaluator->arena, module, NULL, evaluator->prelude);
    Scope scope = {.evaluator = evaluator,
                   .lexical = scope_of_file(module),
                   .home = file,
                   .origin = &source->origin,
                   .scratch = evaluator->arena};
    declare_all(&scope, module->tree->root);
    file->loading = false;
    EACH (cluster, file->clusters)
        PUSH(evaluator->arena, evaluator->clusters, evaluate_cluster(cluster));
    EACH (reservation, file->reservations)
        evaluate_reservation(reservation);
    EACH (job, file->jobs)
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

static Module *use_builtin(const Scope *scope, const Statement *statement)
{
    Span span =
        span_join(statement->key.items[0]->span, statement->key.items[statement->key.count - 1]->span);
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
    suggest_or_advise(unknown, span, nearest.best, "put a file's name in quotes");
    return NULL;
}

static void reject_cycle(const Scope *scope, Span span, const Module *again)
{
    Text chain = {0};
    EACH (entry, scope->evaluator->modules.entries) {
        const Module *module = entry->value;
        if (module == again || (chain.length && file_of(module)->loading))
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
    if (module && file_of(module)->loading) {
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
    if (used)
        module_use(scope->evaluator->arena, scope->module, statement, used);
}

void *find_name(const Scope *scope, Namespace names, Word name)
{
    Lookup lookup = lookup_start(&scope->lexical, names, name.text);
    void *found = lookup_next(&lookup);
    const Module *owner = lookup.owner;
    scope->evaluator->steps += lookup.steps;
    while (lookup_rival(&lookup))
        add_advice(complain(scope, E_DUPLICATE_NAME, name.span, "`%s` is declared in both %s and %s",
                            name.text, owner->name, lookup.owner->name),
                   "rename one of them");
    return found;
}

void *find_clash(const Scope *scope, Namespace names, const char *name)
{
    return scope_find_clash(&scope->lexical, names, name, &scope->evaluator->steps);
}

static void offer_name(const char *name, const void *declaration, void *nearest)
{
    (void)declaration;
    nearest_offer(nearest, name);
}

void offer_names(const Scope *scope, Namespace names, Nearest *nearest)
{
    scope_each(&scope->lexical, names, offer_name, nearest);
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
    offer_names(scope, names, &nearest);
    suggest_or_advise(unknown, name.span, nearest.best, advice);
}
