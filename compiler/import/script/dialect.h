/*
 * How one scheduler reads a script. Directives become words (words.c), words become options (options.c), and
 * the other lines are searched for what only that scheduler has (body.c). A Dialect holds all that differs.
 */
#ifndef JSL_IMPORT_SCRIPT_DIALECT_H
#define JSL_IMPORT_SCRIPT_DIALECT_H

#include "compiler/base/option.h"
#include "compiler/import/script/parts.h"

/* ---- Directives and their words ---- */

typedef struct {
    const char *text; /* without its quotes */
    Span span;
    ScriptLine *line; /* where its directive starts */
} ScriptWord;

typedef VECTOR(ScriptWord) ScriptWords;

typedef struct {
    Script *script;
    const struct WordRules *rules;
    ScriptLine *line;
    const char *at;                 /* in the line */
    const ScriptLine *first, *stop; /* for `is_obeyed`: the first directive, and the line that ended them */
    ScriptWords words;
} WordReader;

typedef struct WordRules {
    /* Whether the reader's line is a directive that counts. Reports one that is out of place. */
    bool (*is_obeyed)(WordReader *reader);
    const char *const *separators; /* each starts another component of the job; NULL ends them */
    const char *blanks;
    const char *operators;  /* each run of these is a word of its own */
    bool escapes_blanks;    /* else a backslash before a blank, or at the line's end, is dropped */
    bool escapes_in_quotes; /* any character; else only a backslash and the quote */
    bool stops_at_empty_word;
    bool refuses_templates; /* no option has a use for `{{...}}` */
    /* NULL if three quotes are nothing special. */
    bool (*read_triple_quoted)(WordReader *reader, Text *word);
    void (*report_open_quote)(const WordReader *reader, const char *word_start);
} WordRules;

/* ---- Options ---- */

typedef struct {
    Script *script;
    const struct OptionRules *rules;
    const ScriptWord *word, *end;
    ScriptOption option;              /* the one being read */
    const KnownOption *known, *rival; /* what its name is, or starts; and the next that it starts */
    ScriptOptions options;
} OptionReader;

typedef enum {
    OPTION_STRAY,       /* the word is no option */
    OPTION_BAD_NAME,    /* no plugin could add it */
    OPTION_ABBREVIATED, /* more than the dialect allows */
    OPTION_LACKS_VALUE,
    OPTION_EXTRA_VALUE,
    OPTION_UNKNOWN, /* it is kept, with its value */
} OptionFault;

typedef struct OptionRules {
    /* An empty entry ends each list. */
    const KnownOption *known;
    const char *const (*synonyms)[2]; /* a known name, and the one that it stands for */
    const char *const *adding_up;     /* of the others, the last one given holds */
    const char *const *abbreviations; /* the only ones; or NULL, for any that is not ambiguous */
    bool letters_take_equals;         /* `-N=2` is `-N 2` */
    bool warns_of_repeats;
    bool (*is_option)(const char *word);
    bool (*may_be_added)(const char *name); /* by a site's plugin */
    /* Whether the word after the reader's is the value of its option. */
    bool (*takes_next_word)(const OptionReader *reader);
    void (*report)(const OptionReader *reader, OptionFault fault);
} OptionRules;

/* ---- The body ---- */

typedef struct {
    /* The length of the scheduler's command or variable, if one is used at `at`; else 0. */
    size_t (*use_length)(const Script *script, const char *line, const char *at);
    const Advice *advice;
    /* For what that table lacks; gives NULL if the word is not the scheduler's after all. */
    const char *(*other_advice)(Arena *arena, const char *use);
} BodyRules;

struct Dialect {
    const char *system, *command;
    /* Of the marker, if the line is a directive; else 0. The line may go on beyond its newline. */
    size_t (*marker_length)(const char *line);
    /* Each directive is read by itself, starts with an option, and ends at its first fault. */
    bool directives_stand_alone;
    WordRules words;
    OptionRules options;
    BodyRules body;
    /* Says what the options come to. */
    void (*translate)(Script *script, const ScriptComponents *components);
};

extern const Dialect slurm_dialect, flux_dialect;

/* Takes the directives out of the script. There is at least one component. */
ScriptComponents script_read_directives(Script *script);
ScriptOptions script_read_options(Script *script, const ScriptWords *words);

#endif
