/* The `# jsl: allow CODE` comments. */

#include <string.h>

#include "compiler/syntax/parse.h"
#include "compiler/syntax/visit.h"
#include "grammar/parser.h"
#include "runtime/util/bisect.h"

typedef struct {
    const Source *source;
    Diagnostics *diagnostics;
    VECTOR(Span) statements; /* in the order they start */
} Allowing;

static void note_statement(const Statement *statement, void *context)
{
    Allowing *allowing = context;
    PUSH(allowing->diagnostics->arena, allowing->statements, statement->span);
}

/* Where the codes start, if the comment is `# jsl: allow ...`; otherwise 0. */
static uint32_t find_codes(const char *text, uint32_t at)
{
    static const char *const words[] = {"#", "jsl:", "allow"};
    for (size_t i = 0; i < LENGTH_OF(words); i++) {
        if (!starts_with(text + at, words[i]))
            return 0;
        at += (uint32_t)strlen(words[i]);
        at += (uint32_t)strspn(text + at, " \t");
    }
    return at;
}

static uint32_t first_starting_at(const Allowing *allowing, uint32_t offset)
{
    uint32_t first;
    BISECT(first, allowing->statements.count, allowing->statements.items[first].start < offset);
    return first;
}

/* On its own line a comment is for the next statement; after code, for the statements on that line. */
static Span reach_of(const Allowing *allowing, const Token *comment)
{
    const Source *source = allowing->source;
    uint32_t line = source_line(source, source_position(source, comment->start).line).start;
    uint32_t first = first_starting_at(allowing, line), next = first_starting_at(allowing, comment->start);
    const Span *statements = allowing->statements.items;
    if (line + strspn(source->text + line, " \t") == comment->start)
        return next < allowing->statements.count ? statements[next] : (Span){0};
    if (first == next)
        return first && statements[first - 1].end >= line ? statements[first - 1] : (Span){0};
    Span reach = statements[first];
    for (; first < next; first++)
        reach.end = statements[first].end > reach.end ? statements[first].end : reach.end;
    return reach;
}

static void allow_code(const Allowing *allowing, Span name_span, Span reach)
{
    Diagnostics *diagnostics = allowing->diagnostics;
    Nearest nearest = {.word = span_text(diagnostics->arena, name_span)};
    for (Code code = 0; code < CODE_COUNT; code++) {
        bool is_warning = code_info(code)->severity == SEVERITY_WARNING;
        if (is_warning)
            nearest_offer(&nearest, code_info(code)->name);
        if (!same_text(code_info(code)->name, nearest.word))
            continue;
        if (is_warning && reach.origin)
            diagnostics_allow(diagnostics, code, reach);
        else
            add_advice(report(diagnostics, W_BAD_ALLOW, name_span,
                              is_warning ? "no statement is there to allow `%s` in"
                                         : "`%s` is an error, which cannot be allowed",
                              nearest.word),
                       is_warning ? "put the comment beside or above the statement"
                                  : "mend the statement instead");
        return;
    }
    Diagnostic *unknown = report(diagnostics, W_BAD_ALLOW, name_span, "unknown code `%s`", nearest.word);
    suggest_or_advise(unknown, name_span, nearest.best,
                      "`jsl explain` lists the codes; put a reason after `--`");
}

void read_allowances(const SyntaxTree *tree, Diagnostics *diagnostics)
{
    Allowing allowing = {.source = tree->source, .diagnostics = diagnostics};
    const char *text = tree->source->text;
    EACH (token, tree->tokens) {
        uint32_t at = token->kind == TOKEN_COMMENT ? find_codes(text, token->start) : 0;
        if (!at)
            continue;
        if (!allowing.statements.count)
            visit_block(tree->root, &(Visitor){note_statement, NULL, &allowing});
        Span reach = reach_of(&allowing, token);
        do {
            uint32_t end = at + (uint32_t)strcspn(text + at, ", \t\r\n");
            allow_code(&allowing, source_span(tree->source, at, end), reach);
            at = end + (uint32_t)strspn(text + end, ", \t");
        } while (at < token->end && text[at] != '#' && !starts_with(text + at, "--"));
    }
}
