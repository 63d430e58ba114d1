#include "compiler/syntax/doc_comment.h"

#include <criterion/criterion.h>
#include <string.h>

#include "compiler/syntax/parse.h"

/* The doc comments of the file and of its last statement; NULL for none. */
static void expect_comments(const char *text, const char *of_file, const char *of_last)
{
    Arena arena = {0};
    Diagnostics diagnostics = {.arena = &arena};
    const SyntaxTree *tree = parse(source_new(&arena, "test.jsl", text, strlen(text)), &diagnostics);
    const Statements *statements = &tree->root->statements;
    const char *file = doc_comment_of_file(&arena, tree);
    const char *last =
        statements->count ? doc_comment_of(&arena, tree, statements->items[statements->count - 1]) : NULL;
    cr_expect_str_eq(file ? file : "none", of_file ? of_file : "none", "the file of: %s", text);
    cr_expect_str_eq(last ? last : "none", of_last ? of_last : "none", "the statement of: %s", text);
    arena_free(&arena);
}

Test(doc_comment, is_the_lines_directly_above)
{
    expect_comments("# File.\n\n# One.\n#\n#   two\ntype a\n", "File.\n", "One.\n\n  two\n");
    expect_comments("# One.\ntype a", NULL, "One.\n");
    expect_comments("# File.\n\ntype a\n", "File.\n", NULL);
    expect_comments("# File.", "File.\n", NULL);
    expect_comments("", NULL, NULL);
}

Test(doc_comment, is_the_same_from_windows)
{
    expect_comments("\xEF\xBB\xBF# File.\r\n\r\n  # One.\r\n  type a\r\n", "File.\n", "One.\n");
}

Test(doc_comment, is_not_what_belongs_to_another)
{
    expect_comments("type a # Of a.\ntype b\n", NULL, NULL);
    expect_comments("# Of a.\ntype a; type b\n", NULL, NULL);
    expect_comments("# One.\n# jsl: allow unused\nlet a = 1\n", NULL, "One.\n");
}
