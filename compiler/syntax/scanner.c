/* Words, brackets and the ends of statements. */
#include "compiler/syntax/scanner.h"

#include <string.h>

#include "compiler/syntax/encoding.h"
#include "compiler/syntax/parse.h"
#include "grammar/parser.h"

typedef struct {
    const char *word;
    int kind;
    bool reserved; /* otherwise it is a keyword only at the start of a statement */
} Keyword;

static const Keyword keywords[] = {
    {"as", TOKEN_AS, true},         {"exclusive", TOKEN_EXCLUSIVE, true},
    {"shared", TOKEN_SHARED, true}, {"where", TOKEN_WHERE, true},
    {"by", TOKEN_BY, true},         {"and", TOKEN_AND, true},
    {"or", TOKEN_OR, true},         {"not", TOKEN_NOT, true},
    {"true", TOKEN_TRUE, true},     {"false", TOKEN_FALSE, true},
    {"run", TOKEN_RUN, false},      {"let", TOKEN_LET, false},
    {"param", TOKEN_PARAM, false},  {"template", TOKEN_TEMPLATE, false},
    {"if", TOKEN_IF, false},        {"job", TOKEN_JOB, false},
    {"batch", TOKEN_BATCH, false},  {"use", TOKEN_USE, false},
    {"via", TOKEN_VIA, false},      {"after", TOKEN_AFTER, false},
};

static const Keyword *keyword_named(const char *word)
{
    for (size_t i = 0; i < LENGTH_OF(keywords); i++)
        if (same_text(keywords[i].word, word))
            return &keywords[i];
    return NULL;
}

bool is_keyword(const char *word)
{
    return keyword_named(word) != NULL;
}

bool is_reserved_word(const char *word)
{
    const Keyword *keyword = keyword_named(word);
    return keyword && keyword->reserved;
}

static int innermost(const Scanner *scanner)
{
    return scanner->open_count ? scanner->open[scanner->open_count - 1].kind : TOKEN_END;
}

static bool in_brackets(const Scanner *scanner)
{
    return scanner->open_count && scan_mode(scanner) == MODE_CODE;
}

ScanMode scan_mode(const Scanner *scanner)
{
    switch (innermost(scanner)) {
    case TOKEN_QUOTE_OPEN:
        return MODE_STRING;
    case TOKEN_RUN:
        return scanner->in_word ? MODE_WORD : MODE_BETWEEN_WORDS;
    case TOKEN_HEREDOC_OPEN:
        return scanner->document_start ? MODE_DOCUMENT : MODE_DOCUMENT_HEAD;
    default:
        return MODE_CODE;
    }
}

Span scan_span(const Scanner *scanner)
{
    return source_span(scanner->source, scanner->start, scanner->end);
}

Diagnostic *scan_report(Scanner *scanner, Code code, Span span, const char *format, ...)
{
    if (scanner->reported)
        return NULL;
    scanner->reported = true;
    va_list arguments;
    va_start(arguments, format);
    Diagnostic *diagnostic = vreport(scanner->diagnostics, code, span, format, arguments);
    va_end(arguments);
    return diagnostic;
}

void scan_advance(Scanner *scanner, size_t length)
{
    scanner->start = scanner->end;
    scanner->end += (uint32_t)length;
}

static void add_token(Scanner *scanner, Token token)
{
    PUSH(scanner->diagnostics->arena, scanner->tokens, token);
    if (!token_is_trivia(&token))
        scanner->last = token;
    if (token.kind == TOKEN_END || token.kind == TOKEN_BRACE_OPEN || token.kind == TOKEN_BRACE_CLOSE)
        scanner->reported = false;
}

void scan_token(Scanner *scanner, int kind)
{
    add_token(scanner, (Token){kind, scanner->start, scanner->end});
}

/* Forgets all that is open, and makes the parser pass over the statement without a word. */
static void give_up_statement(Scanner *scanner)
{
    scanner->open_count = 0;
    scanner->in_word = false;
    add_token(scanner, (Token){TOKEN_GRAMMAR_error, scanner->last.end, scanner->last.end});
}

static void reject_unclosed_bracket(Scanner *scanner)
{
    Token open = scanner->open[scanner->open_count - 1];
    Span span = source_span(scanner->source, open.start, open.end);
    const char *closer = open.kind == TOKEN_BRACKET_OPEN ? "]" : ")";
    Diagnostic *unclosed = scan_report(scanner, E_UNCLOSED, span, "this `%s` has no `%s`",
                                       span_text(scanner->diagnostics->arena, span), closer);
    add_fix(unclosed, source_span(scanner->source, scanner->last.end, scanner->last.end), closer, "add `%s`",
            closer);
    give_up_statement(scanner);
}

static bool ends_value(int kind)
{
    return kind == TOKEN_NAME || kind == TOKEN_NUMBER || kind == TOKEN_QUOTE_CLOSE || kind == TOKEN_LITERAL ||
           kind == TOKEN_TRUE || kind == TOKEN_FALSE || kind == TOKEN_PAREN_CLOSE ||
           kind == TOKEN_BRACKET_CLOSE;
}

/* Inside brackets, a name that starts a line right after a value can only be the next statement. */
static void end_runaway_bracket(Scanner *scanner)
{
    if (!in_brackets(scanner) || !ends_value(scanner->last.kind))
        return;
    Token line_end = scanner->tokens.items[scanner->tokens.count - 1];
    if (line_end.kind != TOKEN_IGNORED_NEWLINE)
        return;
    scanner->tokens.count--;
    reject_unclosed_bracket(scanner);
    add_token(scanner, (Token){TOKEN_END, line_end.start, line_end.end});
}

static bool text_is(const Scanner *scanner, const char *word)
{
    size_t length = scanner->end - scanner->start;
    const char *text = scanner->source->text + scanner->start;
    return *text == *word && strncmp(text, word, length) == 0 && !word[length];
}

/* Also on a line of its own, where the filter can then say what is wrong with it. */
static bool is_else(const Scanner *scanner)
{
    if (!text_is(scanner, "else"))
        return false;
    for (uint32_t i = scanner->tokens.count; i-- > 0;)
        if (scanner->tokens.items[i].kind != TOKEN_END && !token_is_trivia(&scanner->tokens.items[i]))
            return scanner->tokens.items[i].kind == TOKEN_BRACE_CLOSE;
    return false;
}

/* `for`, `in` and `if` mean something in a list only where no name could stand. Returns 0 elsewhere. */
static int comprehension_word(Scanner *scanner)
{
    if (innermost(scanner) != TOKEN_BRACKET_OPEN)
        return 0;
    bool *has_for = &scanner->has_for[scanner->open_count - 1], after_value = ends_value(scanner->last.kind);
    if (after_value && text_is(scanner, "for")) {
        *has_for = true;
        return TOKEN_FOR;
    }
    if (*has_for && (after_value || scanner->last.kind == TOKEN_DOTS) && text_is(scanner, "if"))
        return TOKEN_IF;
    return *has_for && text_is(scanner, "in") ? TOKEN_NAME : 0;
}

void scan_name(Scanner *scanner)
{
    int by_place = scanner->last.kind == TOKEN_DOT ? TOKEN_NAME : comprehension_word(scanner);
    if (by_place) {
        scan_token(scanner, by_place);
        return;
    }
    const Keyword *keyword = NULL;
    for (size_t i = 0; i < LENGTH_OF(keywords) && !keyword; i++)
        keyword = text_is(scanner, keywords[i].word) ? &keywords[i] : NULL;
    if (!keyword || !keyword->reserved)
        end_runaway_bracket(scanner);
    int last = scanner->last.kind;
    bool starts_statement = last == TOKEN_END || last == TOKEN_BRACE_OPEN || last == TOKEN_ELSE;
    if (!keyword || !(keyword->reserved || starts_statement))
        scan_token(scanner, is_else(scanner) ? TOKEN_ELSE : TOKEN_NAME);
    else if (keyword->kind == TOKEN_RUN)
        scan_open(scanner, TOKEN_RUN);
    else
        scan_token(scanner, keyword->kind);
}

void scan_lose_text(Scanner *scanner, uint32_t start)
{
    scanner->text_was_lost |= start + strcspn(scanner->source->text + start, "{}\n") < scanner->end;
}

static void reject_unclosed_quote(Scanner *scanner, uint32_t quote)
{
    uint32_t line_end = scanner->end - (scanner->source->text[scanner->end - 1] == '\r');
    Diagnostic *unclosed = scan_report(scanner, E_UNCLOSED, source_span(scanner->source, quote, line_end),
                                       "this string is not closed on its line");
    add_advice(unclosed, "end it with %c; `\\n` in double quotes, or a here-document, gives several lines",
               scanner->source->text[quote]);
    scan_lose_text(scanner, quote);
    give_up_statement(scanner);
}

void scan_unclosed_string(Scanner *scanner)
{
    reject_unclosed_quote(scanner, scanner->open[scanner->open_count - 1].start);
}

void scan_literal(Scanner *scanner)
{
    scanner->in_word |= innermost(scanner) == TOKEN_RUN;
    scan_token(scanner, TOKEN_LITERAL);
    if (scanner->end - scanner->start >= 2 && scanner->source->text[scanner->end - 1] == '\'')
        return;
    scanner->tokens.items[scanner->tokens.count - 1].kind = TOKEN_GRAMMAR_error;
    reject_unclosed_quote(scanner, scanner->start);
}

void scan_open(Scanner *scanner, int kind)
{
    if (scanner->open_count == MAX_NESTING) {
        add_advice(report(scanner->diagnostics, E_LIMIT, scan_span(scanner),
                          "expressions may nest at most 256 deep"),
                   "name a part of it with `let`");
        scanner->stopped = true;
        return;
    }
    if (kind == TOKEN_PAREN_OPEN && scanner->last.kind == TOKEN_NAME && scanner->last.end == scanner->start)
        kind = TOKEN_CALL_OPEN;
    scanner->in_word |= innermost(scanner) == TOKEN_RUN;
    scan_token(scanner, kind);
    scanner->has_for[scanner->open_count] = false;
    scanner->open[scanner->open_count++] = scanner->last;
}

/* The parser finds a closer of the wrong kind. */
void scan_close(Scanner *scanner, int kind)
{
    scanner->open_count -= scanner->open_count > 0;
    scan_token(scanner, kind);
}

void scan_newline(Scanner *scanner)
{
    if (in_brackets(scanner))
        scan_token(scanner, TOKEN_IGNORED_NEWLINE);
    else
        scan_boundary(scanner, TOKEN_END);
}

void scan_boundary(Scanner *scanner, int kind)
{
    if (in_brackets(scanner))
        reject_unclosed_bracket(scanner);
    scanner->open_count = 0;
    scan_token(scanner, kind);
}

static void advise_on_stray(Diagnostic *stray, Span span, const char *text)
{
    static const char *const habits[][2] = {{"&&", "and"}, {"||", "or"}, {"!", "not "}, {":", ""}};
    bool is_inside_text = *text == ':' && !strchr(" \t\r\n", span_source(span)->text[span.end]);
    for (size_t i = 0; i < LENGTH_OF(habits) && !is_inside_text; i++) {
        if (same_text(text, habits[i][0])) {
            add_fix(stray, span, habits[i][1], *habits[i][1] ? "write it as a word" : "remove it");
            return;
        }
    }
    add_advice(stray, *text == '$' ? "a value is written by its bare name, and a build reads no environment"
                                   : "put text in quotes");
}

void scan_stray(Scanner *scanner)
{
    Span span = scan_span(scanner);
    if (!scanner->reported && report_lookalike(scanner->source, span.start, scanner->diagnostics))
        scanner->reported = true;
    if (!scanner->reported) {
        const char *text = span_text(scanner->diagnostics->arena, span);
        unsigned char first = (unsigned char)*text;
        if (first < ' ' || first == 0x7F)
            add_fix(scan_report(scanner, E_CHARACTER, span, "unexpected control character 0x%02X", first),
                    span, "", "remove it");
        else
            advise_on_stray(scan_report(scanner, E_CHARACTER, span, "unexpected `%s`", text), span, text);
    }
    if (scanner->last.kind == TOKEN_GRAMMAR_error && scanner->last.end == span.start)
        scanner->tokens.items[scanner->tokens.count - 1].end = scanner->last.end = span.end;
    else
        scan_token(scanner, TOKEN_GRAMMAR_error);
}

void scan(Scanner *scanner, const Source *source, Diagnostics *diagnostics)
{
    *scanner = (Scanner){.source = source, .diagnostics = diagnostics, .end = source_start(source)};
    scanner->last.kind = TOKEN_END;
    lex(scanner);
    if (scanner->stopped)
        return;
    scan_advance(scanner, 0);
    ScanMode mode = scan_mode(scanner);
    if (mode == MODE_STRING)
        scan_unclosed_string(scanner);
    else if (mode == MODE_WORD)
        scan_word_end(scanner);
    else if (mode == MODE_DOCUMENT_HEAD || mode == MODE_DOCUMENT)
        scan_unclosed_document(scanner);
    scan_boundary(scanner, TOKEN_END);
}
