/* Finds the directives that sbatch would obey, and splits them into words as it does. */
#include <ctype.h>
#include <strings.h>

#include "compiler/import/sbatch_parts.h"

#define BLANKS " \t\r\v\f"

typedef VECTOR(SbatchWord) Words;

/* What follows the marker, or NULL. Slurm still obeys its first marker, `#SLURM`. */
static const char *options_of(const char *line)
{
    return starts_with(line, "#SBATCH")  ? line + strlen("#SBATCH")
           : starts_with(line, "#SLURM") ? line + strlen("#SLURM")
                                         : NULL;
}

/* sbatch would refuse the whole script for a heading such as `#SLURM settings`. */
static bool is_heading(const char *line)
{
    const char *rest = options_of(line);
    return starts_with(line, "#SLURM") && rest[strspn(rest, BLANKS)] != '-';
}

bool is_sbatch_directive(const char *line)
{
    return options_of(line) && !is_heading(line);
}

/* The length of the word that starts another component, if `text` starts with it. */
static size_t separator_length(const char *text)
{
    size_t length = strcspn(text, BLANKS);
    const char *separator = length == strlen("hetjob") ? "hetjob" : "packjob";
    return length == strlen(separator) && strncasecmp(text, separator, length) == 0 ? length : 0;
}

/* Returns where the word ends, or NULL if a quote is left open. A backslash escapes even within quotes. */
static const char *read_word(const char *at, Text *word)
{
    char quote = '\0';
    for (; *at && (quote || !strchr(BLANKS "#", *at)); at++) {
        if (*at == '\\' && !quote && (!at[1] || strchr(BLANKS, at[1])))
            continue; /* a blank ends the word even so */
        if (*at == '\\' && at[1])
            text_add_char(word, *++at);
        else if (*at == quote)
            quote = '\0';
        else if (!quote && (*at == '"' || *at == '\''))
            quote = *at;
        else
            text_add_char(word, *at);
    }
    return quote ? NULL : at;
}

/* An empty word ends the line for sbatch. */
static void end_directive(const Script *script, ScriptLine *line, const char *rest)
{
    rest += strspn(rest, BLANKS);
    if (*rest == '#') {
        line->comment = rest;
    } else if (*rest) {
        line->comment = arena_printf(script->arena, "# %s", rest);
        add_advice(report(script->diagnostics, W_IGNORED_DIRECTIVE, script_span(line, rest, strlen(rest)),
                          "sbatch reads no further than an empty word, so this is not applied"),
                   "give it a directive of its own");
    }
}

static void split_line(const Script *script, ScriptLine *line, const char *at, Words *words)
{
    for (;;) {
        Text text = {0};
        at += strspn(at, BLANKS);
        const char *end = read_word(at, &text), *word = text_finish(&text, script->arena);
        if (!end) {
            add_advice(report(script->diagnostics, E_DIRECTIVE, script_span(line, at, strlen(at)),
                              "a quote in this directive is never closed"),
                       "close it, or put a backslash before it");
            return;
        }
        if (!*word) {
            end_directive(script, line, end);
            return;
        }
        PUSH(script->arena, *words, (SbatchWord){word, script_span(line, at, (size_t)(end - at)), line});
        at = end;
    }
}

/* No option has a use for `{{...}}`, which may hold blanks and quotes, so the line is not split. */
static bool reject_template(const Script *script, const ScriptLine *line)
{
    const char *braces = strstr(line->options, "{{"), *comment = strchr(line->options, '#');
    const char *placeholder =
        braces && (!comment || braces < comment) ? script_placeholder(script, braces) : NULL;
    return placeholder && starts_with(braces, placeholder) &&
           script_reject_placeholder(script, placeholder, script_span(line, braces, strlen(placeholder)));
}

static void warn_if_passed_over(const Script *script, const ScriptLine *line, bool is_late)
{
    const char *start = line->text + strspn(line->text, BLANKS);
    if (!is_sbatch_directive(start) || (is_late && start > line->text))
        return;
    Diagnostic *ignored = report(script->diagnostics, W_IGNORED_DIRECTIVE, line->span,
                                 "this directive %s, so it is not applied",
                                 is_late ? "comes after the first command" : "is indented");
    if (is_late)
        add_note_at(ignored, script->first_command->span, "the first command is here");
    add_advice(ignored, "sbatch ignores it too; if it is meant, move it %s and import again",
               is_late ? "above that command" : "to the start of its line");
}

SbatchComponents sbatch_read_directives(Script *script)
{
    SbatchComponents components = {0};
    Words words = {0};
    EACH (line, script->lines) {
        bool is_late = script->first_command && line >= script->first_command;
        if (is_late || !is_sbatch_directive(line->text)) {
            warn_if_passed_over(script, line, is_late);
            continue;
        }
        line->is_taken = true;
        line->options = options_of(line->text);
        const char *start = line->options + strspn(line->options, BLANKS);
        if (separator_length(start)) {
            PUSH(script->arena, components, sbatch_read_options(script, words.items, words.count));
            words = (Words){0};
        }
        if (!reject_template(script, line))
            split_line(script, line, start + separator_length(start), &words);
    }
    PUSH(script->arena, components, sbatch_read_options(script, words.items, words.count));
    return components;
}

const char *sbatch_spell(Arena *arena, const SbatchOption *option)
{
    Text text = {0};
    const char *value = option->value ? option->value : "";
    bool is_quoted = strpbrk(value, BLANKS "#'\"\\");
    text_add(&text, option->name);
    text_add(&text, !option->value ? "" : option->name[1] == '-' ? "=" : " ");
    text_add(&text, is_quoted ? "\"" : "");
    for (const char *at = value; *at; at++) {
        /* Escaped, a dash within the value is not taken for another option. */
        if (*at == '"' || *at == '\\' || (*at == '-' && at > value && isblank((unsigned char)at[-1])))
            text_add_char(&text, '\\');
        text_add_char(&text, *at);
    }
    text_add(&text, is_quoted ? "\"" : "");
    return text_finish(&text, arena);
}
