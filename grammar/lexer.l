/*
 * The lexer. One call scans the whole source into the Scanner's tokens. What is open (brackets, a string,
 * a command) is kept by compiler/syntax/scanner.c, and decides the start condition; the parser has no say.
 * The source was checked first: it is UTF-8 and holds no NUL.
 */
%option reentrant prefix="lexer_" extra-type="Scanner *"
%option 8bit never-interactive nodefault noinput nounput noyywrap warn
%option noyyalloc noyyrealloc noyyfree

%top{
#include "compiler/syntax/scanner.h"
#include "grammar/parser.h"
}

%{
#define SCANNER yyextra
#define YY_USER_ACTION scan_advance(SCANNER, (size_t)yyleng);
#define YY_BREAK BEGIN(conditions[scan_mode(SCANNER)]); if (SCANNER->stopped) return 0; break;
#define KEEP(length) do { int kept = (int)(length); SCANNER->end = SCANNER->start + (uint32_t)kept; yyless(kept); } while (0)
#define EMIT(kind) scan_token(SCANNER, TOKEN_##kind)
%}

%x STRING BETWEEN_WORDS WORD DOCUMENT_HEAD DOCUMENT

newline      \r?\n
blank        [ \t]
letter       [A-Za-z_]
name         {letter}([A-Za-z0-9_]|-[A-Za-z])*
number       [0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?
unit         {letter}([A-Za-z0-9_]|\.[0-9])*
comment      #[^\r\n]*
continuation \\{blank}*{newline}
bare         [^ \t\r\n;"'\\]

%%
    static const int conditions[] = {
        [MODE_CODE] = INITIAL, [MODE_STRING] = STRING, [MODE_BETWEEN_WORDS] = BETWEEN_WORDS,
        [MODE_WORD] = WORD, [MODE_DOCUMENT_HEAD] = DOCUMENT_HEAD, [MODE_DOCUMENT] = DOCUMENT,
    };

<INITIAL,BETWEEN_WORDS,DOCUMENT_HEAD>{
    {blank}+        {}
    {comment}       EMIT(COMMENT);
}

<INITIAL,BETWEEN_WORDS,WORD>{
    {continuation}  EMIT(CONTINUATION);
    \"              scan_open(SCANNER, TOKEN_QUOTE_OPEN);
    '[^'\n]*'?      scan_literal(SCANNER);
}

<INITIAL,BETWEEN_WORDS>{
    {newline}       scan_newline(SCANNER);
    ;               scan_boundary(SCANNER, TOKEN_END);
    "}"             scan_boundary(SCANNER, TOKEN_BRACE_CLOSE);
}

"{"                 scan_boundary(SCANNER, TOKEN_BRACE_OPEN);
{name}              scan_name(SCANNER);
{number}{unit}?     EMIT(NUMBER);
([0-9]+-)?[0-9]+(:[0-9]+)+  EMIT(CLOCK);
"<<"{blank}*[-~]?["']?[A-Za-z0-9_]*["']?  scan_document_open(SCANNER);
"("                 scan_open(SCANNER, TOKEN_PAREN_OPEN);
"["                 scan_open(SCANNER, TOKEN_BRACKET_OPEN);
")"                 scan_close(SCANNER, TOKEN_PAREN_CLOSE);
"]"                 scan_close(SCANNER, TOKEN_BRACKET_CLOSE);
","                 EMIT(COMMA);
"."                 EMIT(DOT);
".."                EMIT(DOTS);
"="                 EMIT(ASSIGN);
"+"                 EMIT(PLUS);
"-"                 EMIT(MINUS);
"*"                 EMIT(STAR);
"/"                 EMIT(SLASH);
"%"                 EMIT(PERCENT);
"^"                 EMIT(CARET);
"=="                EMIT(EQUAL);
"!="                EMIT(UNEQUAL);
"<"                 EMIT(LESS);
"<="                EMIT(AT_MOST);
">"                 EMIT(GREATER);
">="                EMIT(AT_LEAST);
"&&"|"||"|[\xC0-\xFF][\x80-\xBF]*|.  scan_stray(SCANNER);

<STRING,BETWEEN_WORDS,WORD>"\\("  scan_open(SCANNER, TOKEN_INSERT_OPEN);

<STRING>{
    \"              scan_close(SCANNER, TOKEN_QUOTE_CLOSE);
    ([^"\\\n]|\\[^(\n])+|\\  EMIT(PIECE);
    \n              { KEEP(0); scan_unclosed_string(SCANNER); }
}

<BETWEEN_WORDS>[^ \t\r\n;"'\\#}]{bare}*  KEEP(scan_bare_text(SCANNER));
<WORD>{bare}+                            KEEP(scan_bare_text(SCANNER));
<WORD>{blank}|{newline}|;                { KEEP(0); scan_word_end(SCANNER); }
<BETWEEN_WORDS,WORD>\\[^(\r\n]?          scan_bare_backslash(SCANNER);
<BETWEEN_WORDS,WORD>\r                   scan_stray(SCANNER);

<DOCUMENT_HEAD>{
    {newline}            scan_document_begin(SCANNER);
    [^ \t\r\n#][^\n]*|\r scan_document_junk(SCANNER);
}

<DOCUMENT>[^\n]+\n?|\n   KEEP(scan_document_line(SCANNER));

%%

void *lexer_alloc(yy_size_t size, yyscan_t lexer)
{
    (void)lexer;
    return checked_realloc(NULL, size);
}

void *lexer_realloc(void *block, yy_size_t size, yyscan_t lexer)
{
    (void)lexer;
    return checked_realloc(block, size);
}

void lexer_free(void *block, yyscan_t lexer)
{
    (void)lexer;
    free(block);
}

/* From memory, since flex is quadratic in a long token that it reads from a file. */
void lex(Scanner *scanner)
{
    yyscan_t lexer;
    lexer_lex_init_extra(scanner, &lexer);
    lexer__scan_bytes(scanner->source->text + scanner->end, (int)(scanner->source->length - scanner->end), lexer);
    lexer_lex(lexer);
    lexer_lex_destroy(lexer);
}
