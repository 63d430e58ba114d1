#include "compiler/resolve/scope.h"

void module_use(Arena *arena, Module *module, const Statement *statement, Module *used)
{
    if (statement)
        PUSH(arena, module->imports, (Import){statement, used});
    EACH (earlier, module->used)
        if (*earlier == used)
            return;
    PUSH(arena, module->used, used);
}

LexicalScope scope_of_file(Module *module)
{
    return (LexicalScope){module, .is_top_level = true};
}

/* It sees its own file, and nothing of its caller. */
LexicalScope scope_of_template(const LexicalScope *declared)
{
    return (LexicalScope){.module = declared->module};
}

/*
 * A name is declared once in a block. A name that the standard library gains later must not break a program,
 * so a file may hide what it uses, but for the prelude's types.
 */
void *scope_find_clash(const LexicalScope *scope, Namespace names, const char *name, uint64_t *steps)
{
    const Module *module = scope->module;
    if (names == NAMES_VALUES && !scope->is_top_level) {
        for (const Binding *binding = scope->bindings; binding != scope->outer_bindings;
             binding = binding->outer) {
            ++*steps;
            if (same_text(binding->name->text, name))
                return (void *)binding;
        }
        return NULL;
    }
    void *own = map_get(&module->names[names], name);
    if (own || names != NAMES_TYPES || !module->used.count)
        return own;
    return map_get(&module->used.items[0]->names[names], name);
}

void scope_declare(Arena *arena, LexicalScope *scope, Namespace names, const char *name, void *declaration)
{
    if (names != NAMES_VALUES || scope->is_top_level) {
        map_put(arena, &scope->module->names[names], name, declaration);
        return;
    }
    Binding *binding = declaration;
    binding->outer = scope->bindings;
    scope->bindings = binding;
}

void *module_lookup(const Module *module, Namespace names, const char *name)
{
    return lookup_next(&(Lookup){module, .names = names, .name = name});
}

void scope_each(const LexicalScope *scope, Namespace names,
                void (*visit)(const char *name, const void *declaration, void *context), void *context)
{
    for (const Binding *binding = lookup_start(scope, names, NULL).binding; binding; binding = binding->outer)
        visit(binding->name->text, binding, context);
    EACH (entry, scope->module->names[names].entries)
        visit(entry->key, entry->value, context);
    EACH (used, scope->module->used)
        EACH (entry, (*used)->names[names].entries)
            visit(entry->key, entry->value, context);
}
