/* The lexer's state, and the actions that grammar/lexer.l calls for the text from `start` to `end`. */
#ifndef JSL_SYNTAX_SCANNER_H
#define JSL_SYNTAX_SCANNER_H

#include "compiler/base/diagnostic.h"
#include "compiler/base/limits.h"
#include "compiler/syntax/ast.h"

typedef enum {
    MODE_CODE,
    MODE_STRING,
    MODE_BETWEEN_WORDS,
    MODE_WORD,
    MODE_DOCUMENT_HEAD,
    MODE_DOCUMENT
} ScanMode;

typedef struct {
    const Source *source;
    Diagnostics *diagnostics;
    Tokens tokens;
    uint32_t start, end;
    Token last;                    /* that is not trivia */
    Token open[MAX_NESTING + 1];   /* brackets, quotes, `run` and `<<` that await their end */
    bool has_for[MAX_NESTING + 1]; /* by the same index: the bracket holds a comprehension */
    uint32_t open_count;
    bool in_word, word_has_brace;
    bool reported;      /* the statement already has an error from the lexer */
    bool text_was_lost; /* an unclosed string or here-document may have swallowed braces */
    bool stopped;
    Span tag;
    Span near_tag; /* a line that starts with the tag but does not end the here-document */
    uint32_t document_start;
} Scanner;

void scan(Scanner *scanner, const Source *source, Diagnostics *diagnostics);

/* A keyword cannot start a statement as a name; a reserved one is a name nowhere. */
bool is_keyword(const char *word);
bool is_reserved_word(const char *word);

/* grammar/lexer.l */
void lex(Scanner *scanner);

/* scanner.c */
ScanMode scan_mode(const Scanner *scanner);
Span scan_span(const Scanner *scanner);
/* Reports a statement's first fault only, since later ones tend to follow from it. */
Diagnostic *scan_report(Scanner *scanner, Code code, Span span, const char *format, ...) PRINTF_LIKE(4);
void scan_advance(Scanner *scanner, size_t length);
void scan_token(Scanner *scanner, int kind);
void scan_name(Scanner *scanner);
void scan_literal(Scanner *scanner);
void scan_open(Scanner *scanner, int kind);
void scan_close(Scanner *scanner, int kind);
void scan_newline(Scanner *scanner);
void scan_boundary(Scanner *scanner, int kind);
/* The line was passed over from `start`. If a brace went with it, no other brace is blamed. */
void scan_lose_text(Scanner *scanner, uint32_t start);
void scan_unclosed_string(Scanner *scanner);
void scan_stray(Scanner *scanner);

/* scan_command.c; those that return a length keep only so much of the text. */
size_t scan_bare_text(Scanner *scanner);
void scan_bare_backslash(Scanner *scanner);
void scan_word_end(Scanner *scanner);
void scan_document_open(Scanner *scanner);
void scan_document_junk(Scanner *scanner);
void scan_document_begin(Scanner *scanner);
size_t scan_document_line(Scanner *scanner);
void scan_unclosed_document(Scanner *scanner);

#endif
