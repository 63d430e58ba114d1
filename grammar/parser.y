/*
 * The grammar of jsl. Types and settings are not keywords: they all parse as one plain statement,
 *     HEAD [ARGUMENTS] [modifiers] [WORD [VALUE]] [modifiers] [BLOCK]
 * and get their meaning from tables later. Actions only build nodes.
 *
 * compiler/syntax/parse.c feeds the tokens. It balances the braces and puts an END before each `}`.
 */
%require "3.8"
%define api.prefix {grammar_}
%define api.pure full
%define api.push-pull push
%define api.token.prefix {TOKEN_}
%define api.value.type union
%define api.location.type {Span}
%define lr.type ielr
%define parse.error custom
%define parse.lac full
%locations
%expect 0
%parse-param {Builder *builder}

%code requires {
#include "compiler/syntax/build.h"
}

%code {
#include "compiler/syntax/syntax_error.h"

#define YYLLOC_DEFAULT(current, parts, count)                                                      \
    ((current) = (count) ? span_join(YYRHSLOC(parts, 1), YYRHSLOC(parts, count))                   \
                         : (Span){YYRHSLOC(parts, 0).origin, YYRHSLOC(parts, 0).end, YYRHSLOC(parts, 0).end})

/* With custom syntax errors, only a full parser stack comes here. */
#define grammar_error(location, builder, message) report_too_deep(builder, *(location))
}

%token END "the end of the statement"
%token NAME "a name" NUMBER "a number" CLOCK "a clock time"
%token QUOTE_OPEN "a string" QUOTE_CLOSE "a closing quote" LITERAL "a literal string" PIECE "text"
%token INSERT_OPEN "`\\(`" WORD_END "the end of the word"
%token HEREDOC_OPEN "a here-document" HEREDOC_BODY "the lines of a here-document"
%token AS "`as`" EXCLUSIVE "`exclusive`" SHARED "`shared`" WHERE "`where`" BY "`by`"
%token AND "`and`" OR "`or`" NOT "`not`" TRUE "`true`" FALSE "`false`"
%token RUN "`run`" LET "`let`" PARAM "`param`" TEMPLATE "`template`" IF "`if`" ELSE "`else`"
%token FOR "`for`" JOB "`job`" BATCH "`batch`" USE "`use`" VIA "`via`" AFTER "`after`"
%token BRACE_OPEN "`{`" BRACE_CLOSE "`}`" PAREN_OPEN "`(`" PAREN_CLOSE "`)`" CALL_OPEN "`(` of a call"
%token BRACKET_OPEN "`[`" BRACKET_CLOSE "`]`" COMMA "`,`" DOT "`.`" DOTS "`..`" ASSIGN "`=`"
%token PLUS "`+`" MINUS "`-`" STAR "`*`" SLASH "`/`" PERCENT "`%`" CARET "`^`"
/* Kept for the formatter and the editor, and never fed to the parser. */
%token COMMENT IGNORED_NEWLINE CONTINUATION
%token EQUAL "`==`" UNEQUAL "`!=`" LESS "`<`" AT_MOST "`<=`" GREATER "`>`" AT_LEAST "`>=`"

/* In `2.. n` the name is the range's end, not a word that follows an open range. */
%precedence OPEN_RANGE
%precedence NAME

%nterm <Block *> statements block
%nterm <Statement *> statement broken conditional job_header alternatives header head opened phrased
%nterm <Expr *> expr conjunction negation comparison range span sum product signed postfix suffixed primary
%nterm <Expr *> string call argument parameter variable test name label target word condition
%nterm <Exprs> exprs list arguments some_arguments parameters some_parameters variables clauses tests
%nterm <Exprs> key path reserved_path
%nterm <Exprs> targets words word_parts pieces
%nterm <Operator> comparator step_operator
%nterm <Modifier> modifier

%%

file: statements { builder->root = $1; };

statements:
  %empty                    { $$ = block_new(builder); }
| statements END
| statements statement END  { $$ = block_add(builder, $1, $2, @2); }
| statements broken END     { $$ = block_add(builder, $1, $2, @2); yyerrok; }
;

/* A bad header still takes its block, so that one mistake does not unbalance the rest. */
broken:
  error         { $$ = statement_broken(builder, @1); }
| broken block  { $$->body = $2; }
;

block: BRACE_OPEN statements BRACE_CLOSE { $$ = block_close($2, @1, @3); };

statement:
  header
| alternatives
| conditional
| job_header block  { $$->body = $2; }
| head key ASSIGN expr
    { $$ = statement_assign($1, $2, $4); }
| header HEREDOC_OPEN HEREDOC_BODY
    { $$->document = expr_document(builder, @2, @3); }
| RUN words
    { $$ = statement_new(builder, STATEMENT_RUN, @1); $$->arguments = $2; }
| LET NAME ASSIGN expr
    { $$ = statement_named(builder, STATEMENT_LET, @1, @2); $$->value = $4; }
| PARAM NAME ASSIGN expr
    { $$ = statement_named(builder, STATEMENT_PARAM, @1, @2); $$->value = $4; }
| TEMPLATE NAME any_paren parameters PAREN_CLOSE block
    { $$ = statement_named(builder, STATEMENT_TEMPLATE, @1, @2); $$->arguments = $4;
      $$ = statement_with_body($$, span_join(@1, @5), $6); }
| call
    { $$ = statement_new(builder, STATEMENT_CALL, $1->name.span); $$->value = $1; }
| USE key
    { $$ = statement_new(builder, STATEMENT_USE, @1); $$->key = $2; }
| AFTER targets
    { $$ = statement_new(builder, STATEMENT_AFTER, @1); $$->arguments = $2; }
| AFTER NAME targets
    { $$ = statement_named(builder, STATEMENT_AFTER, @1, @2); $$->arguments = $3; }
;

any_paren: PAREN_OPEN | CALL_OPEN;

alternatives:
  header block                  { $$ = statement_with_body($1, @1, $2); }
| alternatives OR header block  { $$ = statement_or(builder, $1, statement_with_body($3, @3, $4)); }
;

conditional:
  IF expr block                   { $$ = statement_if(builder, @1, $2, $3, NULL); }
| IF expr block ELSE block        { $$ = statement_if(builder, @1, $2, $3, $5); }
| IF expr block ELSE conditional  { $$ = statement_if(builder, @1, $2, $3, block_else_if(builder, $5, @5)); }
;

job_header:
  JOB NAME                   { $$ = statement_named(builder, STATEMENT_JOB, @1, @2); }
| BATCH NAME                 { $$ = statement_named(builder, STATEMENT_BATCH, @1, @2); }
| JOB NAME NAME variables    { $$ = statement_sweep(builder, STATEMENT_JOB, (Span[]){@1, @2, @3}, $4); }
| BATCH NAME NAME variables  { $$ = statement_sweep(builder, STATEMENT_BATCH, (Span[]){@1, @2, @3}, $4); }
;

variables:
  variable                  { $$ = exprs_add(builder, (Exprs){0}, $1); }
| variables COMMA variable  { $$ = exprs_add(builder, $1, $3); }
;

variable: NAME NAME expr { $$ = expr_binding(builder, @1, expect_word(builder, @2, "in") ? $3 : expr_error(builder, @3)); };

parameters: %empty { $$ = (Exprs){0}; } | some_parameters | some_parameters COMMA;

some_parameters:
  parameter                        { $$ = exprs_add(builder, (Exprs){0}, $1); }
| some_parameters COMMA parameter  { $$ = exprs_add(builder, $1, $3); }
;

parameter:
  NAME              { $$ = expr_binding(builder, @1, NULL); }
| NAME ASSIGN expr  { $$ = expr_binding(builder, @1, $3); }
;

targets:
  target                { $$ = exprs_add(builder, (Exprs){0}, $1); }
| targets COMMA target  { $$ = exprs_add(builder, $1, $3); }
;

target: label | call | NAME DOT NUMBER { $$ = expr_member(builder, @1, @3); };

/* Plain statements */

header: head | opened | phrased { $$ = statement_settle_phrase(builder, $1); };

head: NAME { $$ = statement_new(builder, STATEMENT_PLAIN, @1); };

opened:
  head exprs       { $$->arguments = $2; }
| head name string { $$->arguments = exprs_add(builder, exprs_add(builder, (Exprs){0}, $2), $3); }
| VIA NAME label   { $$ = statement_named(builder, STATEMENT_VIA, @1, @2); $$->value = $3; }
| head modifier    { statement_modify(builder, $1, $2, @2); }
| opened modifier  { statement_modify(builder, $1, $2, @2); }
;

phrased:
  opened NAME       { $$->phrase = word_at(builder, @2); }
| opened NAME expr  { $$->phrase = word_at(builder, @2); $$->phrase_value = $3; }
| phrased modifier  { statement_modify(builder, $1, $2, @2); }
;

modifier:
  AS label     { $$ = (Modifier){.label = $2}; }
| EXCLUSIVE    { $$ = (Modifier){.sharing = true}; }
| SHARED       { $$ = (Modifier){.sharing = true}; }
| WHERE tests  { $$ = (Modifier){.tests = $2}; }
;

tests:
  test            { $$ = exprs_add(builder, (Exprs){0}, $1); }
| tests AND test  { $$ = exprs_add(builder, $1, $3); }
;

test: label comparator sum { $$ = expr_binary(builder, $2, $1, $3); };

label: name | string;

name: NAME { $$ = expr_name(builder, @1); };

key: path | reserved_path;

/* Only what follows it tells the key `a.b` from the field `a.b`. After a dot no word is reserved. */
path:
  label           { $$ = exprs_add(builder, (Exprs){0}, $1); }
| path DOT label  { $$ = exprs_add(builder, $1, $3); }
;

reserved_path:
  reserved_word            { $$ = exprs_add(builder, (Exprs){0}, expr_name(builder, @1)); }
| reserved_path DOT label  { $$ = exprs_add(builder, $1, $3); }
;

reserved_word: AS | EXCLUSIVE | SHARED | WHERE | BY | AND | OR | NOT | TRUE | FALSE;

/* Commands and strings */

words:
  %empty               { $$ = (Exprs){0}; }
| words word WORD_END  { $$ = exprs_add(builder, $1, $2); }
;

word: word_parts { $$ = expr_group(builder, EXPR_WORD, $1, @1); };

word_parts:
  PIECE                                    { $$ = exprs_add(builder, (Exprs){0}, expr_piece(builder, @1, 0)); }
| string                                   { $$ = exprs_add(builder, (Exprs){0}, $1); }
| INSERT_OPEN expr PAREN_CLOSE             { $$ = exprs_add(builder, (Exprs){0}, $2); }
| word_parts PIECE                         { $$ = exprs_add(builder, $1, expr_piece(builder, @2, 0)); }
| word_parts string                        { $$ = exprs_add(builder, $1, $2); }
| word_parts INSERT_OPEN expr PAREN_CLOSE  { $$ = exprs_add(builder, $1, $3); }
;

string:
  QUOTE_OPEN pieces QUOTE_CLOSE  { $$ = expr_group(builder, EXPR_STRING, $2, @$); }
| LITERAL                        { $$ = expr_literal(builder, @1); }
;

pieces:
  %empty                               { $$ = (Exprs){0}; }
| pieces PIECE                         { $$ = exprs_add(builder, $1, expr_piece(builder, @2, '"')); }
| pieces INSERT_OPEN expr PAREN_CLOSE  { $$ = exprs_add(builder, $1, $3); }
;

/* Expressions, from the loosest to the tightest */

exprs:
  expr              { $$ = exprs_add(builder, (Exprs){0}, $1); }
| exprs COMMA expr  { $$ = exprs_add(builder, $1, $3); }
;

expr: conjunction | expr OR conjunction { $$ = expr_binary(builder, OPERATOR_OR, $1, $3); };

conjunction: negation | conjunction AND negation { $$ = expr_binary(builder, OPERATOR_AND, $1, $3); };

negation: comparison | NOT negation { $$ = expr_unary(builder, OPERATOR_NOT, $2, @$); };

comparison: range | range comparator range { $$ = expr_binary(builder, $2, $1, $3); };

comparator:
  EQUAL     { $$ = OPERATOR_EQUAL; }
| UNEQUAL   { $$ = OPERATOR_UNEQUAL; }
| LESS      { $$ = OPERATOR_LESS; }
| AT_MOST   { $$ = OPERATOR_AT_MOST; }
| GREATER   { $$ = OPERATOR_GREATER; }
| AT_LEAST  { $$ = OPERATOR_AT_LEAST; }
;

range: sum | span | span BY step_operator sum { $$ = expr_stepped(builder, $1, $3, $4); };

span:
  sum DOTS %prec OPEN_RANGE  { $$ = expr_range(builder, $1, NULL, @$); }
| sum DOTS sum               { $$ = expr_range(builder, $1, $3, @$); }
;

step_operator:
  %empty  { $$ = OPERATOR_ADD; }
| PLUS    { $$ = OPERATOR_ADD; }
| STAR    { $$ = OPERATOR_MULTIPLY; }
| CARET   { $$ = OPERATOR_POWER; }
;

sum:
  product
| sum PLUS product   { $$ = expr_binary(builder, OPERATOR_ADD, $1, $3); }
| sum MINUS product  { $$ = expr_binary(builder, OPERATOR_SUBTRACT, $1, $3); }
;

product:
  signed
| product STAR signed     { $$ = expr_binary(builder, OPERATOR_MULTIPLY, $1, $3); }
| product SLASH signed    { $$ = expr_binary(builder, OPERATOR_DIVIDE, $1, $3); }
| product PERCENT signed  { $$ = expr_binary(builder, OPERATOR_REMAINDER, $1, $3); }
;

signed: postfix | MINUS signed { $$ = expr_unary(builder, OPERATOR_NEGATE, $2, @$); };

postfix:
  suffixed
| path   { $$ = expr_path(builder, $1); }
| TRUE   { $$ = expr_boolean(builder, true, @1); }
| FALSE  { $$ = expr_boolean(builder, false, @1); }
;

suffixed:
  primary
| postfix BRACKET_OPEN expr BRACKET_CLOSE  { $$ = expr_index(builder, $1, $3, @$); }
| suffixed DOT label                       { $$ = expr_field(builder, $1, $3); }
;

primary:
  call
| NUMBER                           { $$ = expr_number(builder, @1); }
| CLOCK                            { $$ = expr_clock(builder, @1); }
| PAREN_OPEN expr PAREN_CLOSE      { $$ = expr_group(builder, EXPR_PARENS, exprs_add(builder, (Exprs){0}, $2), @$); }
| BRACKET_OPEN list BRACKET_CLOSE  { $$ = expr_group(builder, EXPR_LIST, $2, @$); }
| BRACKET_OPEN expr clauses condition BRACKET_CLOSE  { $$ = expr_comprehension(builder, $2, $3, $4, @$); }
;

clauses:
  FOR variable            { $$ = exprs_add(builder, (Exprs){0}, $2); }
| clauses FOR variable    { $$ = exprs_add(builder, $1, $3); }
| clauses COMMA variable  { $$ = exprs_add(builder, $1, $3); }
;

condition: %empty { $$ = expr_boolean(builder, true, @$); } | IF expr { $$ = $2; };

list: %empty { $$ = (Exprs){0}; } | exprs | exprs COMMA;

call: NAME CALL_OPEN arguments PAREN_CLOSE { $$ = expr_call(builder, @1, $3, @$); };

arguments: %empty { $$ = (Exprs){0}; } | some_arguments | some_arguments COMMA;

some_arguments:
  argument                       { $$ = exprs_add(builder, (Exprs){0}, $1); }
| some_arguments COMMA argument  { $$ = exprs_add(builder, $1, $3); }
;

argument: expr | NAME ASSIGN expr { $$ = expr_binding(builder, @1, $3); };

%%

/* Of the many tokens that may continue an expression, only those that help the reader are named. */
static bool is_worth_naming(yysymbol_kind_t symbol, int alternatives)
{
    return alternatives <= 6 || symbol == YYSYMBOL_END || symbol == YYSYMBOL_BRACE_OPEN ||
           symbol == YYSYMBOL_PAREN_CLOSE || symbol == YYSYMBOL_BRACKET_CLOSE || symbol == YYSYMBOL_COMMA ||
           symbol == YYSYMBOL_ASSIGN;
}

static int yyreport_syntax_error(const yypcontext_t *context, Builder *builder)
{
    yysymbol_kind_t symbols[YYNTOKENS];
    Strings expected = {0};
    const char *summary = NULL;
    int count = yypcontext_expected_tokens(context, symbols, YYNTOKENS);
    for (int i = 0; i < count; i++) {
        if (symbols[i] == YYSYMBOL_NUMBER || symbols[i] == YYSYMBOL_RUN)
            summary = symbols[i] == YYSYMBOL_RUN ? "a statement" : "a value";
        if (is_worth_naming(symbols[i], count) && symbols[i] != YYSYMBOL_CALL_OPEN && symbols[i] != YYSYMBOL_LITERAL)
            PUSH(builder->arena, expected, yysymbol_name(symbols[i]));
    }
    if (summary || !expected.count) {
        expected.count = 0;
        PUSH(builder->arena, expected, summary ? summary : "a name");
    }
    report_syntax_error(builder, *yypcontext_location(context), &expected);
    return 0;
}
