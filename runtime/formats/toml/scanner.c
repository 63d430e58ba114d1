#include "runtime/formats/toml/scanner.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "runtime/util/utf8.h"

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdefABCDEF"
#define ENDS_WORD " \t\r\n,]}#"

jslm_position toml_position(TomlScanner *scanner)
{
    return input_position(&scanner->whole, (size_t)(scanner->at - scanner->whole.chunk));
}

bool toml_at_end(const TomlScanner *scanner)
{
    return scanner->at == scanner->whole.chunk + scanner->whole.chunk_size;
}

static bool skip(TomlScanner *scanner, const char *mark)
{
    bool found = strncmp(scanner->at, mark, strlen(mark)) == 0;
    scanner->at += found ? strlen(mark) : 0;
    return found;
}

static bool skip_newline(TomlScanner *scanner)
{
    return skip(scanner, "\n") || skip(scanner, "\r\n");
}

bool toml_take(TomlScanner *scanner, const char *mark)
{
    scanner->at += strspn(scanner->at, " \t");
    return skip(scanner, mark);
}

static void skip_comment(TomlScanner *scanner)
{
    if (toml_take(scanner, "#"))
        scanner->at += strcspn(scanner->at, "\r\n");
}

void toml_skip_lines(TomlScanner *scanner)
{
    do
        skip_comment(scanner);
    while (skip_newline(scanner));
}

bool toml_end_line(TomlScanner *scanner)
{
    skip_comment(scanner);
    return skip_newline(scanner) || toml_at_end(scanner) ||
           toml_fail_expecting(scanner, "the end of the line");
}

static bool fail_at(TomlScanner *scanner, jslm_position position, const char *cause)
{
    return cluster_fail(scanner->error, CLUSTER_INVALID, position, "invalid TOML: %s", cause);
}

bool toml_fail_expecting(TomlScanner *scanner, const char *wanted)
{
    const char *at = scanner->at;
    jslm_position position = toml_position(scanner);
    const char *cause = unicode_lookalike(at, strnlen(at, UTF8_LONGEST));
    if (!*at && !toml_at_end(scanner))
        cause = "the file holds a NUL";
    if (at[0] == '\r' && at[1] != '\n')
        cause = "a line ends in a carriage return alone; save the file with Unix line ends";
    if (cause)
        return fail_at(scanner, position, cause);
    int length = (int)strcspn(at, " \t\r\n");
    return length
               ? cluster_fail(scanner->error, CLUSTER_INVALID, position,
                              "invalid TOML: expected %s, not `%.*s`", wanted, length < 32 ? length : 32, at)
               : cluster_fail(scanner->error, CLUSTER_INVALID, position,
                              "invalid TOML: expected %s, but the %s ends", wanted, *at ? "line" : "file");
}

static bool keep(TomlScanner *scanner, const char *bytes, size_t length)
{
    return cluster_append(scanner->error, &scanner->piece, bytes, length);
}

static void start_token(TomlScanner *scanner, JsonTokenKind kind, JsonToken *token)
{
    toml_take(scanner, "");
    scanner->piece.length = 0;
    *token = (JsonToken){.kind = kind, .position = toml_position(scanner)};
}

static bool finish_token(TomlScanner *scanner, JsonToken *token)
{
    bool ok = keep(scanner, "", 0);
    token->text = scanner->piece.data;
    token->length = scanner->piece.length;
    return ok && json_token_check_text(token, scanner->error);
}

/* ---- Strings ------------------------------------------------------------------------------------------ */

static bool scan_escape(TomlScanner *scanner, bool is_long)
{
    static const char letters[] = "btnfr\"\\/", meanings[] = "\b\t\n\f\r\"\\/";
    const char *next = scanner->at + 1, *letter = *next ? strchr(letters, *next) : NULL;
    if (is_long && strspn(next, " \t\r\n") > strspn(next, " \t")) {
        scanner->at = next + strspn(next, " \t\r\n");
        return true;
    }
    if (letter) {
        scanner->at += 2;
        return keep(scanner, meanings + (letter - letters), 1);
    }
    size_t digits = *next == 'u' ? 4 : *next == 'U' ? 8 : 0;
    char hex[9] = "", bytes[UTF8_LONGEST];
    if (!digits || strspn(next + 1, HEX_DIGITS) < digits)
        return fail_at(scanner, toml_position(scanner), "unknown escape; a backslash is written \\\\");
    unsigned long code = strtoul(memcpy(hex, next + 1, digits), NULL, 16);
    if (code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF))
        return fail_at(scanner, toml_position(scanner), "this escape is no character");
    scanner->at = next + 1 + digits;
    return keep(scanner, bytes, utf8_encode((uint32_t)code, bytes));
}

static bool scan_string(TomlScanner *scanner, bool may_be_long)
{
    jslm_position start = toml_position(scanner);
    const char *quote = *scanner->at == '"' ? "\"" : "'";
    bool is_long = may_be_long && skip(scanner, *quote == '"' ? "\"\"\"" : "'''");
    if (is_long)
        skip_newline(scanner);
    else
        scanner->at++;
    for (bool ok = true; ok;) {
        size_t quotes = strspn(scanner->at, quote);
        if (quotes >= (is_long ? 3 : 1)) {
            size_t own = !is_long ? 0 : quotes > 5 ? 2 : quotes - 3;
            scanner->at += own + (is_long ? 3 : 1);
            return keep(scanner, *quote == '"' ? "\"\"" : "''", own);
        }
        if (!*scanner->at && !toml_at_end(scanner))
            return toml_fail_expecting(scanner, "a closing quote");
        if (!*scanner->at || (!is_long && strchr("\r\n", *scanner->at)))
            return fail_at(scanner, start, "this string has no closing quote");
        if (*quote == '"' && *scanner->at == '\\')
            ok = scan_escape(scanner, is_long);
        else
            ok = skip_newline(scanner) ? keep(scanner, "\n", 1) : keep(scanner, scanner->at++, 1);
    }
    return false;
}

static bool is_at_quote(const TomlScanner *scanner)
{
    return *scanner->at == '"' || *scanner->at == '\'';
}

bool toml_scan_key(TomlScanner *scanner, JsonToken *token)
{
    start_token(scanner, TOKEN_KEY, token);
    if (is_at_quote(scanner))
        return scan_string(scanner, false) && finish_token(scanner, token);
    const char *start = scanner->at;
    scanner->at += strspn(start, TOML_BARE_KEY);
    return scanner->at > start
               ? keep(scanner, start, (size_t)(scanner->at - start)) && finish_token(scanner, token)
               : toml_fail_expecting(scanner, "a key");
}

/* ---- Words -------------------------------------------------------------------------------------------- */

/* In the pattern, 9 is any digit. */
static bool starts_like(const char *text, const char *pattern)
{
    for (; *pattern; text++, pattern++)
        if (*pattern == '9' ? *text < '0' || *text > '9' : *text != *pattern)
            return false;
    return true;
}

static bool is_decimal(const char *word)
{
    word += *word == '-';
    size_t digits = strspn(word, DIGITS);
    if (!digits || (digits > 1 && *word == '0'))
        return strcmp(word, "inf") == 0 || strcmp(word, "nan") == 0;
    word += digits;
    if (starts_like(word, ".9"))
        word += 1 + strspn(word + 1, DIGITS);
    if (*word != 'e' && *word != 'E')
        return !*word;
    word += word[1] == '+' || word[1] == '-' ? 2 : 1;
    return *word && !word[strspn(word, DIGITS)];
}

/* Respells 0x10, 0o20 or 0b10000 as 16. */
static bool convert_base(TomlScanner *scanner)
{
    const char *word = scanner->piece.data;
    if (word[0] != '0' || !word[1] || !strchr("xob", word[1]) || !word[2] ||
        word[2 + strspn(word + 2, HEX_DIGITS)])
        return false;
    char *end, decimal[24];
    errno = 0;
    intmax_t number = strtoimax(word + 2, &end, word[1] == 'x' ? 16 : word[1] == 'o' ? 8 : 2);
    if (*end || errno)
        return false;
    scanner->piece.length = 0;
    return keep(scanner, decimal, (size_t)snprintf(decimal, sizeof decimal, "%jd", number));
}

static bool scan_word(TomlScanner *scanner, JsonToken *token)
{
    const char *word = scanner->at;
    size_t length = strcspn(word, ENDS_WORD);
    if (starts_like(word, "9999-99-99 99:"))
        length += 1 + strcspn(word + length + 1, ENDS_WORD);
    bool ok = keep(scanner, "", 0);
    for (size_t i = *word == '+'; ok && i < length; i++)
        ok = word[i] == '_' || keep(scanner, word + i, 1);
    if (!ok)
        return false;
    const char *kept = scanner->piece.data;
    token->kind = strcmp(kept, "true") == 0 || strcmp(kept, "false") == 0 ? TOKEN_BOOLEAN : TOKEN_NUMBER;
    if (token->kind != TOKEN_BOOLEAN && !is_decimal(kept) && !starts_like(word, "9999-99-99") &&
        !starts_like(word, "99:99:99") && !convert_base(scanner))
        return toml_fail_expecting(scanner, "a value (text goes in quotes)");
    scanner->at += length;
    return true;
}

bool toml_scan_scalar(TomlScanner *scanner, JsonToken *token)
{
    start_token(scanner, TOKEN_STRING, token);
    return (is_at_quote(scanner) ? scan_string(scanner, true) : scan_word(scanner, token)) &&
           finish_token(scanner, token);
}
