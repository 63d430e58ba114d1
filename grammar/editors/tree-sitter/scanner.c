/* The tokens that depend on their place: ends of lines, brackets, the words of `run`, and here-documents. */
#include <stdlib.h>
#include <string.h>

#include "tree_sitter/parser.h"

/* In the order of `externals` in grammar.js. */
typedef enum {
    NEWLINE,
    NEWLINE_IN_BRACKETS,
    PAREN_OPEN,
    PAREN_CLOSE,
    BRACKET_OPEN,
    BRACKET_CLOSE,
    CALL_OPEN,
    INSERT_OPEN,
    LIST_FOR,
    LIST_IF,
    BARE_TEXT,
    WORD_END,
    OPENING_TAG,
    SHEBANG,
    HEREDOC_BODY,
    CLOSING_TAG,
    /* These two are never given. That the parser would take one tells where it is. */
    AFTER_DOTS,
    RECOVERING,
} TokenKind;

/* The hash of a tag, since a tag has no limit on its length and a scanner's state has. 0 is no tag. */
typedef uint64_t Tag;

typedef struct {
    Tag tag;
    uint64_t open_brackets;
} State;

void *tree_sitter_jsl_external_scanner_create(void);
void tree_sitter_jsl_external_scanner_destroy(void *state);
unsigned tree_sitter_jsl_external_scanner_serialize(void *state, char *buffer);
void tree_sitter_jsl_external_scanner_deserialize(void *state, const char *buffer, unsigned length);
bool tree_sitter_jsl_external_scanner_scan(void *state, TSLexer *lexer, const bool *valid);

static bool at_any(const TSLexer *lexer, const char *characters)
{
    for (; *characters; characters++)
        if (lexer->lookahead == *characters)
            return true;
    return false;
}

static bool at_letter(const TSLexer *lexer)
{
    int32_t lower = lexer->lookahead | 0x20;
    return lower >= 'a' && lower <= 'z';
}

static bool at_tag_character(const TSLexer *lexer)
{
    return at_letter(lexer) || at_any(lexer, "0123456789_");
}

static bool take_one(TSLexer *lexer, const char *characters)
{
    if (!at_any(lexer, characters))
        return false;
    lexer->advance(lexer, false);
    return true;
}

static void take_all(TSLexer *lexer, const char *characters)
{
    while (at_any(lexer, characters))
        lexer->advance(lexer, false);
}

static void take_until(TSLexer *lexer, const char *characters)
{
    while (!lexer->eof(lexer) && !at_any(lexer, characters))
        lexer->advance(lexer, false);
}

static void skip_all(TSLexer *lexer, const char *characters)
{
    while (at_any(lexer, characters))
        lexer->advance(lexer, true);
}

static bool give(TSLexer *lexer, TokenKind kind)
{
    lexer->result_symbol = kind;
    return true;
}

/* ---- Here-documents ---- */

static Tag take_tag(TSLexer *lexer)
{
    Tag tag = 0;
    for (; at_tag_character(lexer); lexer->advance(lexer, false))
        tag = (tag ^ (Tag)lexer->lookahead) * 0x100000001B3;
    return tag;
}

/* jsl refuses the shell's `<<-'END'`, but it too reads on to the tag. */
static bool scan_opening_tag(TSLexer *lexer, Tag *tag)
{
    skip_all(lexer, " \t");
    take_one(lexer, "-~");
    take_one(lexer, "\"'");
    *tag = take_tag(lexer);
    take_one(lexer, "\"'");
    return *tag && give(lexer, OPENING_TAG);
}

static bool rest_is_blank(TSLexer *lexer)
{
    take_all(lexer, " \t\r");
    return lexer->lookahead == '\n' || lexer->eof(lexer);
}

/* From the start of a line. A body that is never closed ends with the file. */
static bool scan_heredoc(TSLexer *lexer, Tag *tag, const bool *valid)
{
    skip_all(lexer, " \t");
    if (lexer->eof(lexer))
        return false;
    if (take_one(lexer, "#")) {
        if (valid[SHEBANG] && take_one(lexer, "!")) {
            take_until(lexer, "\r\n");
            return give(lexer, SHEBANG);
        }
    } else if (take_tag(lexer) == *tag) {
        lexer->mark_end(lexer);
        if (rest_is_blank(lexer)) {
            *tag = 0;
            return give(lexer, CLOSING_TAG);
        }
    }
    do {
        take_until(lexer, "\n");
        take_one(lexer, "\n");
        lexer->mark_end(lexer);
        take_all(lexer, " \t");
    } while (!lexer->eof(lexer) && !(take_tag(lexer) == *tag && rest_is_blank(lexer)));
    return give(lexer, HEREDOC_BODY);
}

/* ---- Words ---- */

static bool take_whole_name(TSLexer *lexer, const char *name)
{
    for (; *name; name++, lexer->advance(lexer, false))
        if (lexer->lookahead != *name)
            return false;
    lexer->mark_end(lexer);
    return take_one(lexer, "-") ? !at_letter(lexer) : !at_tag_character(lexer);
}

static bool scan_list_word(TSLexer *lexer, const bool *valid)
{
    if (lexer->lookahead == 'f')
        return valid[LIST_FOR] && !valid[AFTER_DOTS] && take_whole_name(lexer, "for") &&
               give(lexer, LIST_FOR);
    return valid[LIST_IF] && take_whole_name(lexer, "if") && give(lexer, LIST_IF);
}

/* Quotes are left to the grammar, and so are a comment and a `}` between words. */
static bool scan_word(TSLexer *lexer, bool is_begun)
{
    if (lexer->eof(lexer) || at_any(lexer, " \t\r\n;"))
        return is_begun && give(lexer, WORD_END);
    if (at_any(lexer, is_begun ? "\"'" : "\"'#}"))
        return false;
    take_until(lexer, " \t\r\n;\"'\\");
    return give(lexer, BARE_TEXT);
}

/* ---- Brackets and the ends of lines ---- */

static bool open_bracket(TSLexer *lexer, State *state, TokenKind kind)
{
    state->open_brackets++;
    return give(lexer, kind);
}

static bool close_bracket(TSLexer *lexer, State *state, TokenKind kind)
{
    state->open_brackets -= state->open_brackets > 0;
    return give(lexer, kind);
}

/* Also where no statement may end, so that a half-typed line does not take in the next. */
static bool end_statement(TSLexer *lexer, State *state)
{
    state->open_brackets = 0;
    return give(lexer, NEWLINE);
}

/* Leaves all else in a string to the grammar. */
static bool scan_string(TSLexer *lexer, State *state)
{
    if (take_one(lexer, "\n"))
        return end_statement(lexer, state);
    return take_one(lexer, "\\") && take_one(lexer, "(") && open_bracket(lexer, state, INSERT_OPEN);
}

static bool scan_code(TSLexer *lexer, State *state, const bool *valid)
{
    bool in_command = valid[BARE_TEXT] && !valid[RECOVERING], in_word = in_command && valid[WORD_END];
    bool may_call = valid[CALL_OPEN] && lexer->lookahead == '(';
    const char *blanks = in_word ? "" : " \t\r";
    /* A backslash at the end of a line joins it to the next, even within a word. */
    for (skip_all(lexer, blanks); take_one(lexer, "\\");) {
        if (take_one(lexer, "("))
            return open_bracket(lexer, state, INSERT_OPEN);
        take_all(lexer, " \t\r");
        if (lexer->lookahead != '\n')
            return in_command && give(lexer, BARE_TEXT);
        lexer->advance(lexer, true);
        skip_all(lexer, blanks);
        if (!in_word && lexer->eof(lexer))
            return end_statement(lexer, state);
    }
    if (!in_word && take_one(lexer, "\n"))
        return state->open_brackets && !valid[NEWLINE] ? give(lexer, NEWLINE_IN_BRACKETS)
                                                       : end_statement(lexer, state);
    if (in_command)
        return scan_word(lexer, in_word);
    if (take_one(lexer, "("))
        return open_bracket(lexer, state, may_call ? CALL_OPEN : PAREN_OPEN);
    if (take_one(lexer, "["))
        return open_bracket(lexer, state, BRACKET_OPEN);
    if (take_one(lexer, ")"))
        return close_bracket(lexer, state, PAREN_CLOSE);
    if (take_one(lexer, "]"))
        return close_bracket(lexer, state, BRACKET_CLOSE);
    return !valid[RECOVERING] && scan_list_word(lexer, valid);
}

/* ---- What tree-sitter calls ---- */

void *tree_sitter_jsl_external_scanner_create(void)
{
    return calloc(1, sizeof(State));
}

void tree_sitter_jsl_external_scanner_destroy(void *state)
{
    free(state);
}

unsigned tree_sitter_jsl_external_scanner_serialize(void *state, char *buffer)
{
    memcpy(buffer, state, sizeof(State));
    return sizeof(State);
}

void tree_sitter_jsl_external_scanner_deserialize(void *state, const char *buffer, unsigned length)
{
    *(State *)state = (State){0};
    if (length)
        memcpy(state, buffer, sizeof(State));
}

bool tree_sitter_jsl_external_scanner_scan(void *state, TSLexer *lexer, const bool *valid)
{
    Tag *tag = &((State *)state)->tag;
    if (valid[OPENING_TAG] && !valid[RECOVERING])
        return scan_opening_tag(lexer, tag);
    if (valid[CLOSING_TAG] && !valid[RECOVERING])
        return scan_heredoc(lexer, tag, valid);
    if (valid[INSERT_OPEN] && !valid[BARE_TEXT])
        return scan_string(lexer, state);
    return scan_code(lexer, state, valid);
}
