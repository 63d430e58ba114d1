/* The formatter's promises, on seeded programs from the whole grammar with random layout and comments. */
#include <criterion/criterion.h>

#include "fuzz/format_promises.h"

enum { PROGRAMS = 3000, MAX_DEPTH = 9, MAX_CHOICES = 14 };

/*
 * A capital after `@` names a rule; deep down, only a rule's first choice is taken. These stand for layout:
 *   space  blanks that must be there      _  blanks that may be      ~  the same, where lines may break
 *   ;      the end of a statement         $  the end of a line       &  a number not used before
 *   \1     one plain space
 */
static const char *const rules['Z' + 1][MAX_CHOICES] = {
    ['P'] = {"@Ulet n_=_3;param xs_=_[~1~,~2~,~4~];template t_(~a~,~b~=~1~)_{@Oenv T&_=_a_+_b;}$@J;@J@O"},
    ['U'] = {"", "use std_._power;", "type nic_{_within node_};", "defaults_{@Oqueue 'q'@O};"},
    ['O'] = {"_", "$", ";"},
    ['J'] = {"job j&_{@O@B@R;@T}", "job j& for i in 1_.._2_,_s in [~@N~]_{@O@B@R;@T}",
             "batch b&_{@Onode 2;script_@H}", "job j&_{_@R;@T}", "job j&_{_core 2;run x }"},
    ['B'] = {"", "@S;", "@S;@B", "@S;@S;@B"},
    ['S'] = {"env E&_=_@N", "env 'K&'_=_@Q", "attr user_._k&_._by_=_@V", "unset U&",
             "file \"f&\"_<<END$\1x\nEND\n", "if @C_{@O@B}", "if @C_{@O@B}_else_{_@S@O}",
             "if @C_{_}_else if @C_{@O@S;}", "after any '12'_,_'13'", "if false_{@O@X@O}"},
    ['X'] = {"t(~@N~,~b~=~@N~,~)", "via power pdu", "via io pfs_{_bandwidth 1Gbps_}", "after j_._1_,_j(~@N~)",
             "gpu 4 per node", "slot 5 total_{@Ocore@O}", "duration 1h30m", "signal 'USR1'_,_10m",
             "option slurm '-x'", "file 'a' from 'b'", "core -_@N", "core (~@N~)"},
    ['R'] = {"core @K", "node @K_{@Oslot as s_{_core;gpu 2 where m_==_'a' and v_>=_1@O}@O}",
             "slot_{@Ocore shared_}_or slot_{_gpu;core@O}", "node 2 exclusive", "memory 4GB_.._;core"},
    ['K'] = {"2", "n_*_2", "2_..", "2_.._64 by_*_2", "2_.._n_+_9 by ^_2", "[~4~,~9~,~]", "xs_[~1~]", "n_-_1"},
    ['N'] = {"2", "n", "@N_+_@N", "@N - @N", "-_@N", "(~@M~)", "xs_[~0~]", "max(~@M~,~@M~)", "@N_%_7",
             "1_-1"},
    ['M'] = {"n", "@N", "@M~*~2", "@M~+~-~@M", "len(~[~@M~,~@M~]~)"},
    ['C'] = {"true", "@N_<_@N", "not @N_!=_@N", "(~@C~) and false or @C"},
    ['V'] = {"1.5e-3", "@Q", "@C", "[~]", "[~@V~,~[~@Q~]~]"},
    ['Q'] = {"'a\1#\1b'", "\"é\\t{#}\"", "\"x\\(~@M~)y\\(~@Q~)\"", "\"\""},
    ['T'] = {"run @W ", "run @W @W @W;", "script_@H", "task_{_run @W }_"},
    ['W'] = {"./a", "--x=\\(~@M~)", "a@Q@Q", "a#b", "{x}", "a\\\nb", "a\\\n\\\n#b", "a}\\\n", "@W @W",
             "a,b(c"},
    ['H'] = {"<<\1END$@D@IEND\n", "<<E1$@D@IE1\t\n"},
    ['D'] = {"@Iecho\n", "@I@L\n@D", "@I@L\n@I@L\n@D", "@I@L\n"},
    ['I'] = {"\1\1", "", "\t", "\1\t", "\1\1\1\1\1", "\t\t"},
    ['L'] = {"x", "", "\1", "#\1no\1comment\1", "}\\", "ENDS", "cr\r\r"},
};

typedef struct {
    Text text;
    uint64_t state;
    unsigned serial;
    unsigned noise; /* one gap in so many is unusual */
} Generator;

static unsigned below(Generator *generator, unsigned bound)
{
    generator->state = generator->state * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(generator->state >> 33) % bound;
}

static void add_blanks(Generator *generator, unsigned least)
{
    for (unsigned count = least + below(generator, 3); count; count--)
        text_add_char(&generator->text, below(generator, 8) ? ' ' : '\t');
}

static void add_line_end(Generator *generator)
{
    add_blanks(generator, 1);
    if (!below(generator, 3))
        text_printf(&generator->text, "#%s %u \"}\\ ",
                    below(generator, 9) ? "" : " jsl:", generator->serial++);
    text_add(&generator->text, below(generator, 6) ? "\n" : "\r\n");
}

static void add_gap(Generator *generator, unsigned least, bool in_brackets)
{
    while (!below(generator, generator->noise)) {
        if (in_brackets && below(generator, 4))
            add_line_end(generator);
        else
            text_add(&generator->text, below(generator, 2) ? "\\\n" : " \\ \r\n");
    }
    add_blanks(generator, least);
}

static void add_statement_end(Generator *generator)
{
    do {
        if (below(generator, 3))
            add_line_end(generator);
        else
            text_add_char(&generator->text, ';');
        add_gap(generator, 0, false);
    } while (!below(generator, 3));
}

static void add_symbol(Generator *generator, char symbol)
{
    if (symbol == ' ' || symbol == '_' || symbol == '~')
        add_gap(generator, symbol == ' ', symbol == '~');
    else if (symbol == ';')
        add_statement_end(generator);
    else if (symbol == '$')
        add_line_end(generator);
    else if (symbol == '&')
        text_add_integer(&generator->text, generator->serial++);
    else if (symbol == '\1')
        text_add_char(&generator->text, ' ');
    else
        text_add_char(&generator->text, symbol);
}

static void expand(Generator *generator, unsigned char rule, unsigned depth)
{
    unsigned choices = 1;
    while (depth < MAX_DEPTH && rules[rule][choices])
        choices++;
    for (const char *symbol = rules[rule][below(generator, choices)]; *symbol; symbol++) {
        if (*symbol == '@')
            expand(generator, (unsigned char)*++symbol, depth + 1);
        else
            add_symbol(generator, *symbol);
    }
}

static const Source *generate(unsigned seed, Arena *arena)
{
    Generator generator = {.state = seed, .noise = 3 + seed % 40};
    if (!below(&generator, 10))
        text_add(&generator.text, "\xEF\xBB\xBF");
    add_statement_end(&generator);
    expand(&generator, 'P', 0);
    if (!below(&generator, 4))
        text_add(&generator.text, " # the end");
    const char *text = text_finish(&generator.text, arena);
    return source_new(arena, "random.jsl", text, strlen(text));
}

Test(format, keeps_its_promises)
{
    unsigned compiled = 0;
    for (unsigned seed = 0; seed < PROGRAMS; seed++) {
        Arena arena = {0};
        const Source *source = generate(seed, &arena);
        cr_assert_not(parse(source, &(Diagnostics){.arena = &arena})->has_errors,
                      "seed %u is no program:\n%s", seed, source->text);
        const char *broken = broken_promise(source, &arena);
        cr_assert_null(broken, "seed %u: %s\n%s", seed, broken, source->text);
        compiled += compiled_output(source, &arena) != NULL;
        arena_free(&arena);
    }
    cr_expect_gt(compiled, PROGRAMS / 2, "only %u programs compile, too few to compare outputs", compiled);
}
