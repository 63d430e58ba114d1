/* What every importer of jobs promises. */
#ifndef JSL_FUZZ_IMPORT_PROMISES_H
#define JSL_FUZZ_IMPORT_PROMISES_H

#include "compiler/base/render/render.h"
#include "compiler/compile.h"
#include "compiler/syntax/format/format.h"
#include "compiler/syntax/parse.h"
#include "fuzz/require.h"

/* Each has a place in its source, and is shown as UTF-8. */
static inline void require_placed(const Diagnostics *diagnostics)
{
    EACH (item, diagnostics->list) {
        Span span = (*item)->span;
        REQUIRE(span_source(span) && span.start <= span.end && span.end <= span_source(span)->length);
        Text shown = {0};
        render_diagnostic(&shown, *item, false);
        REQUIRE(utf8_valid_prefix(shown.data, shown.length) == shown.length);
        text_free(&shown);
    }
}

/* A script's own mistakes have other codes; these mean that the importer wrote what does not parse. */
static inline void require_parsed(const Diagnostics *diagnostics)
{
    EACH (item, diagnostics->list) {
        Code code = (*item)->code;
        REQUIRE(code != E_SYNTAX && code != E_UNCLOSED && code != E_ESCAPE);
    }
}

/* The program compiles and is formatted, unless the importer said that it falls short. */
static inline void require_sound_program(const Text *program, const Diagnostics *said)
{
    bool falls_short = said->errors;
    EACH (item, said->list)
        falls_short |= (*item)->code == W_IMPORT;
    if (falls_short)
        return;
    Diagnostics faults = {.arena = said->arena};
    const Source *source = source_new(said->arena, "imported.jsl", text_string(program), program->length);
    REQUIRE(compile(source, &(CompileOptions){0}, &faults)->jobs.count && !faults.errors);
    Text formatted = {0};
    REQUIRE(format_tree(parse(source, &faults), &faults, &formatted));
    REQUIRE(same_text(text_string(&formatted), source->text));
    text_free(&formatted);
}

#endif
