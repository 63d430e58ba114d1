#include "compiler/import/flux_directives_options.h"

typedef enum { NO_VALUE, MAYBE_VALUE, ONE_VALUE, MANY_VALUES } Arity;

typedef struct {
    const char *name;
    Arity arity;
    char letter;
    const char *alias;
} Spelling;

static const Spelling spellings[] = {
    {"--nodes", ONE_VALUE, 'N', NULL},
    {"--nslots", ONE_VALUE, 'n', NULL},
    {"--cores-per-slot", ONE_VALUE, 'c', NULL},
    {"--gpus-per-slot", ONE_VALUE, 'g', NULL},
    {"--exclusive", NO_VALUE, 'x', NULL},
    {"--resources-shape", ONE_VALUE, 0, NULL},
    {"--resources-json", ONE_VALUE, 0, NULL},
    {"--time-limit", ONE_VALUE, 't', NULL},
    {"--queue", ONE_VALUE, 'q', NULL},
    {"--bank", ONE_VALUE, 'B', NULL},
    {"--job-name", ONE_VALUE, 0, NULL},
    {"--cwd", ONE_VALUE, 0, NULL},
    {"--input", ONE_VALUE, 0, NULL},
    {"--output", ONE_VALUE, 0, NULL},
    {"--error", ONE_VALUE, 0, NULL},
    {"--signal", ONE_VALUE, 0, NULL},
    {"--urgency", ONE_VALUE, 0, NULL},
    {"--add-brokers", ONE_VALUE, 0, NULL},
    {"--requires", MANY_VALUES, 0, "--require"},
    {"--dependency", MANY_VALUES, 0, NULL},
    {"--begin-time", MANY_VALUES, 0, NULL},
    {"--env", MANY_VALUES, 0, NULL},
    {"--env-remove", MANY_VALUES, 0, NULL},
    {"--env-file", MANY_VALUES, 0, NULL},
    {"--setopt", MANY_VALUES, 'o', NULL},
    {"--setattr", MANY_VALUES, 'S', NULL},
    {"--add-file", MANY_VALUES, 0, NULL},
    {"--conf", MANY_VALUES, 0, NULL},
    {"--rlimit", MANY_VALUES, 0, NULL},
    {"--flags", MANY_VALUES, 0, NULL},
    {"--broker-opts", MANY_VALUES, 0, "--broker-opt"},
    {"--dump", MAYBE_VALUE, 0, NULL},
    {"--help", MAYBE_VALUE, 0, NULL},
    {"--unbuffered", NO_VALUE, 'u', NULL},
    {"--label-io", NO_VALUE, 'l', NULL},
    {"--wrap", NO_VALUE, 0, NULL},
    {"--dry-run", NO_VALUE, 0, "--dry"},
    {"--quiet", NO_VALUE, 0, NULL},
    {"--list-plugins", NO_VALUE, 0, NULL},
    {"--debug-emulate", NO_VALUE, 0, NULL},
};

/* The words of one directive. An option's value is never in the next. */
typedef struct {
    Diagnostics *diagnostics;
    FluxOptions *options;
    const FluxWord *word, *last;
} Reader;

static bool looks_like_option(const char *word)
{
    return word[0] == '-' && word[1] && word[1 + strspn(word + 1, "0123456789.")];
}

static const char *next_value(Reader *reader)
{
    if (reader->word == reader->last)
        return NULL;
    const char *next = reader->word[1].text;
    return !looks_like_option(next) || strchr(next, ' ') ? (++reader->word)->text : NULL;
}

/* There is at most one. Looking from the end passes each option once for each name. */
static void drop_earlier(FluxOptions *options, const char *name)
{
    const FluxOption *earlier = flux_option_named(options, name);
    if (!earlier || !options->items)
        return;
    uint32_t at = (uint32_t)(earlier - options->items);
    memmove(options->items + at, earlier + 1, (--options->count - at) * sizeof *earlier);
}

/* `value` is what was written in the same word. */
static bool add_option(Reader *reader, const Spelling *spelling, const char *value)
{
    Span span = reader->word->span;
    if (!value && spelling->arity != NO_VALUE)
        value = next_value(reader);
    if (value ? spelling->arity == NO_VALUE : spelling->arity >= ONE_VALUE) {
        Diagnostic *error = report(reader->diagnostics, E_DIRECTIVE, span, "`%s` %s", spelling->name,
                                   value ? "takes no value" : "needs a value");
        add_advice(error, "write `%s%s`", spelling->name, value ? "" : "=VALUE");
        return false;
    }
    if (spelling->arity != MANY_VALUES)
        drop_earlier(reader->options, spelling->name);
    PUSH(reader->diagnostics->arena, *reader->options,
         (FluxOption){spelling->name, value, span_join(span, reader->word->span), true});
    return true;
}

/* Plugins add options, so an unknown one is an error only if it shortens one of Flux's own. */
static bool read_unknown(Reader *reader, const char *name, const char *value)
{
    Span span = reader->word->span;
    for (const Spelling *known = spellings; known < spellings + LENGTH_OF(spellings); known++)
        if (starts_with(known->name, name)) {
            add_advice(
                report(reader->diagnostics, E_DIRECTIVE, span, "`flux batch` has no option `%s`", name),
                "it takes no abbreviations; did you mean `%s`?", known->name);
            return false;
        }
    value = value ? value : next_value(reader);
    span = span_join(span, reader->word->span);
    Diagnostic *warning =
        report(reader->diagnostics, W_NOT_PORTABLE, span, "`%s` is no option of a stock `flux batch`", name);
    Nearest nearest = {.word = name};
    for (size_t i = 0; i < LENGTH_OF(spellings); i++)
        nearest_offer(&nearest, spellings[i].name);
    if (nearest.best)
        add_advice(warning, "did you mean `%s`?", nearest.best);
    add_advice(warning, "it is kept as `option flux`; remove that unless a plugin of your site provides it");
    PUSH(reader->diagnostics->arena, *reader->options, (FluxOption){name, value, span, false});
    return true;
}

static bool read_long(Reader *reader)
{
    const char *word = reader->word->text;
    size_t length = strcspn(word, "=");
    const char *name = arena_strndup(reader->diagnostics->arena, word, length);
    const char *value = word[length] ? word + length + 1 : NULL;
    for (const Spelling *known = spellings; known < spellings + LENGTH_OF(spellings); known++)
        if (same_text(known->name, name) || same_text(known->alias, name))
            return add_option(reader, known, value);
    return read_unknown(reader, name, value);
}

/* `-N2`, `-N 2`, `-N=2` and `-xN2`. */
static bool read_letters(Reader *reader)
{
    for (const char *at = reader->word->text + 1; *at; at++) {
        const Spelling *known = spellings;
        while (known < spellings + LENGTH_OF(spellings) && known->letter != *at)
            known++;
        if (known == spellings + LENGTH_OF(spellings)) {
            add_advice(report(reader->diagnostics, E_DIRECTIVE, reader->word->span,
                              "`flux batch` has no option `-%s`", at),
                       "`flux batch --help` lists its options");
            return false;
        }
        if (known->arity != NO_VALUE || at[1] == '=')
            return add_option(reader, known, at[1] ? at + 1 + (at[1] == '=') : NULL);
        add_option(reader, known, NULL);
    }
    return true;
}

static bool read_option(Reader *reader)
{
    const char *word = reader->word->text;
    if (looks_like_option(word) && !same_text(word, "--"))
        return word[1] == '-' ? read_long(reader) : read_letters(reader);
    add_advice(report(reader->diagnostics, W_IGNORED_DIRECTIVE,
                      span_join(reader->word->span, reader->last->span),
                      "`%s` is no option, so `flux batch` ignores it and the rest of its directive", word),
               "if it belongs to the value before it, put that in quotes");
    return false;
}

FluxOptions flux_options_read(const FluxDirectives *directives, Diagnostics *diagnostics)
{
    FluxOptions options = {0};
    EACH (directive, *directives) {
        const FluxWord *first = directive->words.items;
        if (!first)
            continue;
        Reader reader = {diagnostics, &options, first, first + directive->words.count - 1};
        while (read_option(&reader) && reader.word < reader.last)
            reader.word++;
    }
    return options;
}

const FluxOption *flux_option_named(const FluxOptions *options, const char *name)
{
    for (uint32_t i = options->count; i-- > 0;)
        if (same_text(options->items[i].name, name))
            return &options->items[i];
    return NULL;
}
