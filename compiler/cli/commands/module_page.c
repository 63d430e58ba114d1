#include "compiler/cli/commands/module_page.h"

#include <string.h>

#include "compiler/syntax/doc_comment.h"
#include "compiler/syntax/parse.h"

static const SyntaxTree *parse_module(Arena *arena, const BuiltinModule *module)
{
    Diagnostics diagnostics = {.arena = arena};
    return parse(source_new(arena, module->name, module->text, module->length), &diagnostics);
}

const char *module_summary(Arena *arena, const BuiltinModule *module)
{
    const char *comment = doc_comment_of_file(arena, parse_module(arena, module));
    return comment ? arena_strndup(arena, comment, strcspn(comment, "\n")) : "";
}

/* A name that starts with `_` is for the module's own use. */
static bool is_public(const Statement *statement)
{
    const char *name = statement->name.text;
    return statement->kind != STATEMENT_USE && !(name && name[0] == '_');
}

/* A template's body is its own business, but a type's says how it may be used. */
static Span shown_part(const SyntaxTree *tree, const Statement *statement)
{
    Span span = statement->span;
    if (statement->kind == STATEMENT_TEMPLATE)
        span.end = statement->body->span.start;
    while (tree->source->text[span.end - 1] == ' ')
        span.end--;
    return span;
}

static void add_declaration(Text *text, Arena *arena, const SyntaxTree *tree, const Statement *statement)
{
    const char *comment = doc_comment_of(arena, tree, statement);
    text_printf(text, "\n### `%s`\n", span_text(arena, shown_part(tree, statement)));
    if (comment)
        text_printf(text, "\n%s", comment);
}

void text_add_module_section(Text *text, Arena *arena, const BuiltinModule *module)
{
    const SyntaxTree *tree = parse_module(arena, module);
    const char *comment = doc_comment_of_file(arena, tree);
    text_printf(text, "## %s\n", module->name);
    if (comment)
        text_printf(text, "\n%s", comment);
    EACH (statement, tree->root->statements)
        if (is_public(*statement))
            add_declaration(text, arena, tree, *statement);
}

static void add_index_row(Text *text, Arena *arena, const BuiltinModule *module)
{
    text_printf(text, "| [`%s`](#", module->name);
    for (const char *letter = module->name; *letter; letter++)
        if (*letter != '.')
            text_add_char(text, *letter);
    text_printf(text, ") | %s |\n", module_summary(arena, module));
}

void text_add_library_page(Text *text, Arena *arena)
{
    text_add(text, "# The standard library\n\n"
                   "These modules are built into jsl. `use std.power` brings one in, and\n"
                   "`jsl explain std.power` prints its section. `make docs` writes this page from\n"
                   "the comments in `stdlib/`.\n\n"
                   "| Module | Holds |\n|---|---|\n");
    for (const BuiltinModule *module = builtin_modules; module->name; module++)
        add_index_row(text, arena, module);
    for (const BuiltinModule *module = builtin_modules; module->name; module++) {
        text_add_char(text, '\n');
        text_add_module_section(text, arena, module);
    }
}
