/* How `flux batch` reads the directives of RFC 36, and what a script's commands may need Flux for. */
#include "compiler/import/script/dialect.h"

#include <ctype.h>

#include "compiler/import/script/flux/job.h"

#define BLANKS " \t"

enum { TAG_LENGTH = sizeof "flux:" - 1 };

/* ---- Directives ---------------------------------------------------------------------------------------- */

/* Beyond ASCII, all but the blocks of spaces, punctuation and symbols count as letters. */
static bool is_word_character(uint32_t character)
{
    if (character < 0x80)
        return isalnum((int)character) || character == '_';
    return character >= 0xC0 && !(character >= 0x2000 && character < 0x2C00);
}

/* RFC 36 calls the marker, such as `# flux:`, a sentinel. */
static size_t sentinel_length(const char *line)
{
    const char *at = line;
    uint32_t character;
    for (size_t length; *at && *at != '\n' && (length = utf8_decode(at, strnlen(at, 4), &character)) &&
                        !is_word_character(character);)
        at += length;
    return starts_with(at, "flux:") || starts_with(at, "FLUX:") ? (size_t)(at - line) + TAG_LENGTH : 0;
}

static Span sentinel_of(const ScriptLine *line)
{
    return script_span(line, line->text, sentinel_length(line->text));
}

static bool only_blanks(const char *text)
{
    return !text[strspn(text, BLANKS)];
}

/* Other lines may stand among the directives if they are blank, or start with what precedes `flux:`. */
static void pass_line(WordReader *reader)
{
    if (!reader->first || reader->stop || only_blanks(reader->line->text))
        return;
    size_t length = (size_t)(reader->first->options - reader->first->text) - TAG_LENGTH;
    while (length && isspace((unsigned char)reader->first->text[length - 1]))
        length--;
    if (strncmp(reader->line->text, reader->first->text, length) != 0)
        reader->stop = reader->line;
}

static bool starts_as_first(const WordReader *reader, const ScriptLine *line)
{
    return strncmp(line->text, reader->first->text, (size_t)(reader->first->options - reader->first->text)) ==
           0;
}

static bool is_obeyed(WordReader *reader)
{
    const Script *script = reader->script;
    const ScriptLine *line = reader->line;
    if (!sentinel_length(line->text)) {
        pass_line(reader);
        return false;
    }
    if (!reader->first) {
        reader->first = line;
        return true;
    }
    if (reader->stop) {
        Diagnostic *error = report(script->diagnostics, E_DIRECTIVE, sentinel_of(line),
                                   "this directive comes after the directives ended");
        add_note_at(error, reader->stop->span, "this line ends them, as it does not start the way they do");
        add_advice(error, "move it up to the others");
        return false;
    }
    if (starts_as_first(reader, line))
        return true;
    const char *first = span_text(script->arena, sentinel_of(reader->first));
    Diagnostic *error = report(script->diagnostics, E_DIRECTIVE, sentinel_of(line),
                               "this directive does not start with `%s`", first);
    add_note_at(error, sentinel_of(reader->first), "all must start as the first does");
    add_advice(error, "to turn a directive off, write `%s # ...`", first);
    return false;
}

static void report_open_quote(const WordReader *reader, const char *word_start)
{
    (void)word_start;
    add_advice(report(reader->script->diagnostics, E_DIRECTIVE, script_span(reader->line, reader->at, 1),
                      "this quote is never closed"),
               "close it on this line");
}

/* Between triple quotes all is literal, except that Flux reads two backslashes as one. */
static void add_literal(Text *word, const char *from, const char *end)
{
    for (; from < end; from++) {
        from += from[0] == '\\' && from + 1 < end && from[1] == '\\';
        text_add_char(word, *from);
    }
}

/* From triple quotes that end a line to the next that do. Each line loses the first one's indentation. */
static bool read_lines(WordReader *reader, Text *word)
{
    const Script *script = reader->script;
    const ScriptLine *opening = reader->line, *last = &script->lines.items[script->lines.count - 1];
    const char *quotes = reader->at;
    size_t indent = strspn(opening->options, BLANKS);
    while (reader->line < last && starts_as_first(reader, reader->line + 1)) {
        ScriptLine *line = ++reader->line;
        line->is_taken = true;
        const char *start = line->text + (opening->options - opening->text);
        const char *end = reader->at = start + strlen(start);
        start += strncmp(start, opening->options, indent) == 0 ? indent : 0;
        while (end > start && isblank((unsigned char)end[-1]))
            end--;
        bool closes = end - start >= 3 && memcmp(end - 3, quotes, 3) == 0;
        add_literal(word, start, closes ? end - 3 : reader->at);
        if (closes)
            return true;
        text_add_char(word, '\n');
    }
    add_advice(report(script->diagnostics, E_DIRECTIVE, script_span(opening, quotes, 3),
                      "these triple quotes are never closed"),
               "start each of their lines with `%s`, and end the last with %.3s",
               span_text(script->arena, sentinel_of(opening)), quotes);
    return false;
}

static bool read_triple_quoted(WordReader *reader, Text *word)
{
    const char *quotes = reader->at, *start = quotes + 3;
    if (only_blanks(start))
        return read_lines(reader, word);
    const char *end = strstr(start, *quotes == '"' ? "\"\"\"" : "'''");
    if (!end) {
        add_advice(report(reader->script->diagnostics, E_DIRECTIVE, script_span(reader->line, quotes, 3),
                          "these triple quotes are not closed on their line"),
                   "for text of several lines, put nothing after the opening quotes");
        return false;
    }
    while (end[3] == *quotes)
        end++;
    add_literal(word, start, end);
    reader->at = end + 3;
    return true;
}

/* ---- Options, as argparse reads them ------------------------------------------------------------------- */

/* clang-format off */
static const KnownOption known_options[] = {
    {"--nodes", 'N', ONE_VALUE}, {"--nslots", 'n', ONE_VALUE}, {"--cores-per-slot", 'c', ONE_VALUE},
    {"--gpus-per-slot", 'g', ONE_VALUE}, {"--exclusive", 'x', NO_VALUE}, {"--resources-shape", 0, ONE_VALUE},
    {"--resources-json", 0, ONE_VALUE}, {"--time-limit", 't', ONE_VALUE}, {"--queue", 'q', ONE_VALUE},
    {"--bank", 'B', ONE_VALUE}, {"--job-name", 0, ONE_VALUE}, {"--cwd", 0, ONE_VALUE},
    {"--input", 0, ONE_VALUE}, {"--output", 0, ONE_VALUE}, {"--error", 0, ONE_VALUE},
    {"--signal", 0, ONE_VALUE}, {"--urgency", 0, ONE_VALUE}, {"--add-brokers", 0, ONE_VALUE},
    {"--requires", 0, ONE_VALUE}, {"--dependency", 0, ONE_VALUE}, {"--begin-time", 0, ONE_VALUE},
    {"--env", 0, ONE_VALUE}, {"--env-remove", 0, ONE_VALUE}, {"--env-file", 0, ONE_VALUE},
    {"--setopt", 'o', ONE_VALUE}, {"--setattr", 'S', ONE_VALUE}, {"--add-file", 0, ONE_VALUE},
    {"--conf", 0, ONE_VALUE}, {"--rlimit", 0, ONE_VALUE}, {"--flags", 0, ONE_VALUE},
    {"--broker-opts", 0, ONE_VALUE}, {"--dump", 0, MAYBE_VALUE}, {"--help", 0, MAYBE_VALUE},
    {"--unbuffered", 'u', NO_VALUE}, {"--label-io", 'l', NO_VALUE}, {"--wrap", 0, NO_VALUE},
    {"--dry-run", 0, NO_VALUE}, {"--quiet", 0, NO_VALUE}, {"--list-plugins", 0, NO_VALUE},
    {"--debug-emulate", 0, NO_VALUE}, {0},
};

static const char *const adding_up[] = {
    "--requires", "--dependency", "--begin-time", "--env", "--env-remove", "--env-file", "--setopt",
    "--setattr", "--add-file", "--conf", "--rlimit", "--flags", "--broker-opts", NULL,
};
/* clang-format on */

static bool looks_like_option(const char *word)
{
    return word[0] == '-' && word[1] && word[1 + strspn(word + 1, "0123456789.")];
}

static bool is_option(const char *word)
{
    return looks_like_option(word) && !same_text(word, "--");
}

static bool may_be_added(const char *name)
{
    return name[1] == '-' && name[2];
}

static bool takes_next_word(const OptionReader *reader)
{
    return !looks_like_option(reader->word[1].text) || strchr(reader->word[1].text, ' ');
}

static void warn_of_stray(const OptionReader *reader)
{
    const ScriptWord *word = reader->word, *last = word;
    while (last + 1 < reader->end && last[1].line == word->line)
        last++;
    add_advice(report(reader->script->diagnostics, W_IGNORED_DIRECTIVE, span_join(word->span, last->span),
                      "`%s` is no option, so `flux batch` ignores it and the rest of its directive",
                      word->text),
               "if it belongs to the value before it, put that in quotes");
}

static void warn_of_unknown(Diagnostics *diagnostics, const ScriptOption *option)
{
    Diagnostic *warning = report(diagnostics, W_NOT_PORTABLE, option->span,
                                 "`%s` is no option of a stock `flux batch`", option->name);
    if (option->advice)
        add_advice(warning, "%s", option->advice);
    add_advice(warning, "it is kept as `option flux`; remove that unless a plugin of your site provides it");
}

static void report_fault(const OptionReader *reader, OptionFault fault)
{
    Diagnostics *diagnostics = reader->script->diagnostics;
    const char *name = reader->option.name, *value = reader->option.value;
    Span span = reader->word->span;
    switch (fault) {
    case OPTION_STRAY:
        warn_of_stray(reader);
        break;
    case OPTION_BAD_NAME:
        add_advice(report(diagnostics, E_DIRECTIVE, span, "`flux batch` has no option `%s%s`", name,
                          value ? value : ""),
                   "`flux batch --help` lists its options");
        break;
    case OPTION_ABBREVIATED:
        add_advice(report(diagnostics, E_DIRECTIVE, span, "`flux batch` has no option `%s`", name),
                   "it takes no abbreviations; did you mean `%s`?", reader->known->name);
        break;
    case OPTION_LACKS_VALUE:
        add_advice(report(diagnostics, E_DIRECTIVE, span, "`%s` needs a value", name), "write `%s=VALUE`",
                   name);
        break;
    case OPTION_EXTRA_VALUE:
        add_advice(report(diagnostics, E_DIRECTIVE, span, "`%s` takes no value", name), "write `%s`", name);
        break;
    case OPTION_UNKNOWN:
        warn_of_unknown(diagnostics, &reader->option);
        break;
    }
}

/* ---- The body ------------------------------------------------------------------------------------------ */

#define AS_JOBS "make each a `job` in this batch, in place of its script; `after` orders them"

static const Advice advice[] = {
    {"flux run", "write `$JSL_LAUNCH COMMAND`, which starts the batch's tasks on every system"},
    {"flux exec", "write `$JSL_LAUNCH COMMAND`, with `tasks 1 per node` in the batch"},
    {"flux submit", AS_JOBS},
    {"flux bulksubmit", AS_JOBS},
    {"flux batch", AS_JOBS},
    {"flux alloc", AS_JOBS},
    {"flux queue", "a batch that holds jobs waits for them by itself"},
    {"flux hostlist", "`$JSL_HOSTS` lists the hosts, with commas, and `$JSL_LEADER` is the first"},
    {"flux getattr", "`$JSL_NODES`, `$JSL_HOSTS` and `$JSL_JOB_ID` describe the batch on every system"},
    {"flux resource", "`$JSL_NODES`, `$JSL_TASKS` and `$JSL_CORES` count what the batch has"},
    {"FLUX_JOB_ID", "write `$JSL_JOB_ID`"},
    {"FLUX_ENCLOSING_ID", "write `$JSL_JOB_ID`"},
    {"FLUX_JOB_SIZE", "write `$JSL_TASKS`"},
    {"FLUX_JOB_NNODES", "write `$JSL_NODES`"},
    {"FLUX_TASK_RANK", "write `$JSL_RANK`"},
    {"FLUX_TASK_LOCAL_ID", "write `$JSL_LOCAL_RANK`"},
    {"FLUX_JOB_TMPDIR", "write `$JSL_FILES` for the job's own files, and `${TMPDIR:-/tmp}` for scratch"},
    {0},
};

static const char *other_advice(Arena *arena, const char *use)
{
    (void)arena;
    return *use == 'f' ? "run it only where it exists, after `command -v flux &&`"
                       : "give it a value in the batch with `env`, or do without it";
}

/* Whether a shell would run the word that starts here, so that `echo the flux is` passes. */
static bool starts_command(const char *line, const char *word)
{
    static const char *const leaders[] = {"time", "exec",  "then",  "else", "do",
                                          "if",   "while", "until", "nohup"};
    const char *end = word;
    while (end > line && isblank((unsigned char)end[-1]))
        end--;
    const char *before = end;
    while (before > line && !isblank((unsigned char)before[-1]))
        before--;
    size_t length = script_name_length(before);
    for (size_t i = 0; i < LENGTH_OF(leaders); i++)
        if (strlen(leaders[i]) == length && starts_with(before, leaders[i]))
            return true;
    return end == line || strchr(";&|(`/{!", end[-1]) || (length && before[length] == '=');
}

/* Of `flux SUBCOMMAND` or `FLUX_NAME`. */
static size_t use_length(const Script *script, const char *line, const char *at)
{
    (void)script;
    if (starts_with(at, "FLUX_"))
        return at[script_name_length(at)] == '=' ? 0 : script_name_length(at);
    size_t start = strlen("flux ");
    bool is_call = starts_with(at, "flux ") && islower((unsigned char)at[start]) && starts_command(line, at);
    return is_call ? start + script_name_length(at + start) : 0;
}

const Dialect flux_dialect = {
    .system = "Flux",
    .command = "flux batch",
    .marker_length = sentinel_length,
    .directives_stand_alone = true,
    .words = {.is_obeyed = is_obeyed,
              .blanks = BLANKS,
              .operators = "();<>|&",
              .escapes_blanks = true,
              .read_triple_quoted = read_triple_quoted,
              .report_open_quote = report_open_quote},
    .options = {.known = known_options,
                .adding_up = adding_up,
                .abbreviations = (const char *const[]){"--require", "--broker-opt", "--dry", NULL},
                .letters_take_equals = true,
                .is_option = is_option,
                .may_be_added = may_be_added,
                .takes_next_word = takes_next_word,
                .report = report_fault},
    .body = {use_length, advice, other_advice},
    .translate = flux_translate,
};
