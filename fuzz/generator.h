/* Turns the fuzzer's bytes into a valid program: a cluster, and jobs that have a fair chance on it. */
#ifndef JSL_FUZZ_GENERATOR_H
#define JSL_FUZZ_GENERATOR_H

#include <stdint.h>

#include "compiler/base/text.h"

/* Each choice takes a byte. Once they run out, every choice is the first. */
typedef struct {
    const uint8_t *at, *end;
    Text text;
    unsigned hosts, labels;
    bool runs_in_slots; /* the job being written has its commands there */
    bool has_exclusive; /* it has taken something whole, in which nothing may be `shared` */
} Generator;

static unsigned choose(Generator *generator, unsigned choices)
{
    return generator->at < generator->end ? *generator->at++ % choices : 0;
}

static void say(Generator *generator, const char *words)
{
    text_add(&generator->text, words);
}

static void say_one(Generator *generator, const char *const *choices, unsigned count)
{
    say(generator, choices[choose(generator, count)]);
}

#define SAY_ONE(generator, ...)                                                                              \
    say_one(generator, (const char *const[]){__VA_ARGS__}, LENGTH_OF(((const char *const[]){__VA_ARGS__})))

static void say_break(Generator *generator)
{
    SAY_ONE(generator, "\n", ";", " ;  ", "\n\n\t", " # a comment\n");
}

/* ---- The cluster -------------------------------------------------------------------------------------- */

static void say_processors(Generator *generator)
{
    text_printf(&generator->text, "core %u", 6 - choose(generator, 6));
    SAY_ONE(generator, "", " { hardware-thread 2 }");
    for (unsigned kinds = choose(generator, 3); kinds > 0; kinds--) {
        SAY_ONE(generator, "; gpu { ", "; gpu 2 { ");
        SAY_ONE(generator, "attr model = 'a100'", "attr model = 'h100'", "attr model = 'é \"x\"'");
        SAY_ONE(generator, "", "; attr driver = '1.9'", "; attr driver = '1.10'");
        SAY_ONE(generator, " }", "; attr vram = 40GiB }", "; attr vram = 80GiB }");
    }
    SAY_ONE(generator, "; memory 8GiB", "; memory 4GiB", "; memory 1536MiB", "");
}

static void say_nodes(Generator *generator, bool has_rabbit, bool has_pdu)
{
    unsigned nodes = 3 - choose(generator, 3), sockets = choose(generator, 3);
    generator->hosts += nodes;
    text_printf(&generator->text, "node %u { ", nodes);
    say(generator, has_rabbit && !choose(generator, 3) ? "via storage rabbit; " : "");
    say(generator, has_pdu ? "via power pdu; " : "");
    SAY_ONE(generator, "", "attr bin = 1; ", "attr bin = 2.5; ", "power 300W; ", "storage 2TB; nic 2; ",
            "attr fast = true; license 8; ", "package { name 'lammps' }; ");
    if (sockets)
        text_printf(&generator->text, "socket %u { ", sockets);
    say_processors(generator);
    say(generator, sockets ? " } }\n" : " }\n");
}

static void say_cluster(Generator *generator)
{
    say(generator, "cluster c {\n");
    for (unsigned racks = 1 + choose(generator, 3); racks > 0; racks--) {
        bool has_rabbit = choose(generator, 4) != 1, has_pdu = choose(generator, 4) != 1;
        say(generator, "rack {\n");
        if (has_rabbit)
            SAY_ONE(generator, "rabbit { ssd 100GiB }\n", "rabbit { attr gen = 2; ssd 1TiB }\n");
        if (has_pdu)
            SAY_ONE(generator, "pdu { power 1kW }\n", "pdu { power 250W }\n", "pdu\n");
        for (unsigned kinds = 1 + choose(generator, 2); kinds > 0; kinds--)
            say_nodes(generator, has_rabbit, has_pdu);
        say(generator, "}\n");
    }
    text_printf(&generator->text, "hosts 'n[0-%u]'\n", generator->hosts - 1);
    if (choose(generator, 2))
        text_printf(&generator->text, "properties 'big' on 'n[0-%u]'\n", choose(generator, generator->hosts));
    if (choose(generator, 4) == 1)
        text_printf(&generator->text, "down 'n%u'\n", choose(generator, generator->hosts));
    say(generator, "}\n");
}

/* ---- Jobs --------------------------------------------------------------------------------------------- */

static void say_counted(Generator *generator, const char *type)
{
    say(generator, type);
    SAY_ONE(generator, "", " 1", " 2", " two", " 3", "", " 1..3", " 2..", " [1, 4]", " 1..8 by *2", " two*2",
            " 2", " 1..5 by 2", " 2..16 by ^2", "", "");
}

/* Mostly none; else up to four, in any order, so that a target meets the one that it knows among others. */
static void say_tests(Generator *generator)
{
    unsigned tests = choose(generator, 3) == 1 ? 1 + choose(generator, 4) : 0;
    for (unsigned i = 0; i < tests; i++) {
        say(generator, i ? " and " : " where ");
        SAY_ONE(generator, "model == 'a100'", "model == 'h100'", "model != 'é \"x\"'", "model < 'z'",
                "model == 'a:b c'", "driver > '1.9'", "vram >= 64GiB", "bin > 1", "bin <= 2.5", "gen == two",
                "fast == true", "name != 'n0'");
    }
}

/* What may follow a resource's count. */
static void say_qualifiers(Generator *generator)
{
    if (choose(generator, 8) == 1)
        text_printf(&generator->text, " as r%u", generator->labels++);
    unsigned sharing = choose(generator, 8);
    generator->has_exclusive |= sharing == 1;
    say(generator, sharing == 1 ? " exclusive" : sharing == 2 && !generator->has_exclusive ? " shared" : "");
    say_tests(generator);
}

static void say_resource(Generator *generator, const char *type)
{
    say_counted(generator, type);
    say_qualifiers(generator);
}

static void say_compute(Generator *generator)
{
    say_resource(generator, "core");
    SAY_ONE(generator, "", "", "", "", "", "", " { hardware-thread 2 }");
    for (unsigned kinds = choose(generator, 5); kinds == 1 || kinds == 2; kinds--) {
        say_resource(generator, "; gpu");
        SAY_ONE(generator, "", "", "", "", "", " { memory 1GiB }");
    }
    if (choose(generator, 2)) {
        SAY_ONE(generator, "; memory 1GiB", "; memory 512MiB..", "; memory 1.5G", "; memory 1GiB..4GiB",
                "; storage 10GB", "; nic", "; license 2");
        say_qualifiers(generator);
    }
}

/* A slot's own tasks, in place of the job's. */
static void say_tasks(Generator *generator)
{
    SAY_ONE(generator, "", "; tasks 2 per slot", "; tasks 1", "; tasks 1 per core",
            "; distribution 'cyclic'");
    SAY_ONE(generator, "; run inner", "; task { env T = 1; run one }; task { tasks 2 per slot; run other }");
}

static void say_slot(Generator *generator)
{
    say_counted(generator, "slot");
    if (choose(generator, 8) == 1)
        text_printf(&generator->text, " as s%u", generator->labels++);
    say(generator, " { ");
    say_compute(generator);
    if (generator->runs_in_slots)
        say_tasks(generator);
    say(generator, " }");
}

static void say_slots(Generator *generator)
{
    unsigned form = choose(generator, 6);
    if (form == 3)
        say_resource(generator, choose(generator, 4) == 1 ? "numa" : "socket");
    say(generator, form == 3 ? " { " : form == 4 ? "slot 2 { " : "");
    say_slot(generator);
    if (form == 1 || form == 2) {
        say(generator, form == 1 ? " or " : "; ");
        say_slot(generator);
    }
    say(generator, form == 3 || form == 4 ? " }" : "");
}

static void say_link(Generator *generator)
{
    bool is_to_rabbit = choose(generator, 4) != 1;
    say(generator, is_to_rabbit ? "; via storage rabbit" : "; via software package");
    SAY_ONE(generator, "", "", "", " exclusive");
    say_tests(generator);
    say(generator, is_to_rabbit && choose(generator, 2) ? " { ssd 60GiB }" : "");
}

static void say_node(Generator *generator, void (*say_inside)(Generator *))
{
    say_resource(generator, "node");
    say(generator, " { ");
    say_inside(generator);
    SAY_ONE(generator, "", "", "", "", "; power 100W");
    if (choose(generator, 3) == 1)
        say_link(generator);
    say(generator, " }");
}

static void say_request(Generator *generator, bool may_run_in_slots)
{
    unsigned form = choose(generator, 8);
    generator->has_exclusive = form == 4; /* a node in a slot is taken whole */
    generator->runs_in_slots =
        may_run_in_slots && form != 2 && form != 4 && form != 5 && choose(generator, 4) == 1;
    switch (form) {
    case 0:
        say_slots(generator);
        break;
    case 1:
        say_slot(generator);
        SAY_ONE(generator, "; memory 1GiB per node", "; gpu per node");
        break;
    case 2:
        say_node(generator, say_compute);
        break;
    case 3:
        say_resource(generator, choose(generator, 4) == 1 ? "pdu" : "rack");
        say(generator, " { ");
        say_node(generator, say_slots);
        say(generator, " }");
        break;
    case 4:
        say_counted(generator, "slot");
        say(generator, " { ");
        say_node(generator, say_compute);
        say(generator, " }");
        break;
    case 5:
        SAY_ONE(generator, "node 2", "node 2 { slot 3 total { core } }", "node { gpu; slot 2 { core } }",
                "rabbit as near; node 2 { core; via storage near }",
                "power 300W; node 2 { core; power 100W }", "node { core 2 }; tasks 1 per core",
                "slot 2 { core }; tasks 2 per slot", "pair(two)", "node 2 { slot 2 { core } }; tasks 3",
                "node 2 { core 4 }; tasks 2 per node", "node { core; gpu 2 }; tasks 1 per gpu",
                "node 2 { core 2 }; distribution 'block'");
        break;
    default:
        say_node(generator, say_slots);
    }
}

static void say_settings(Generator *generator)
{
    static const char *const settings[][3] = {
        {"name 'a b'", "name \"é\\t\\\"\"", "name 'x/../$y'"},
        {"env A = two", "env A = \"x\\ny\"; unset B", "inherit-env false"},
        {"require 'big'", "require 'not host:n[0-1]'", "require 'rank:1-4 or -big'"},
        {"stdout 'out-{{id}}'", "stdin 'in'; stderr 'e {{name}}'", "cwd '/a b'"},
        {"queue 'q'; container 'other:1'", "bank 'b'; project 'p'", "preemptible-after 1m; pmi 'pmix'"},
        {"attr user.a.b = [1, 2]", "attr user.x = json('{\"y\": 0.1}')", "option slurm '--mail-type=END'"},
        {"signal 'USR1', 10s", "file 'in' = \"a\\n\"", "not-before '2027-01-05T08:00Z'"},
        {"retry 2", "retry 0", "retry 100"},
        {"setup 'export A=$B'", "setup <<END\n echo \"'\nEND\nsetup 'b'",
         "modules([s.name for s in rows]); venv('-$(v)')"},
        {"container-command ['ch-run', '{{image}}', '--']", "env R = rows[0]",
         "env F = join([stem(f) for f in glob('*') if f != ''], ',')"},
    };
    for (size_t i = 0; i < LENGTH_OF(settings); i++) {
        unsigned choice = choose(generator, 12);
        if (choice >= 1 && choice <= LENGTH_OF(*settings)) {
            say(generator, settings[i][choice - 1]);
            say_break(generator);
        }
    }
    SAY_ONE(generator, "duration 1h\n", "duration 1m30s\n", "");
}

static void say_job(Generator *generator, unsigned number)
{
    unsigned form = choose(generator, 8);
    text_printf(&generator->text, "%s j%u %s", form == 1 || form == 2 ? "batch" : "job", number,
                form == 3   ? "for i in 1..2 { limit 1; env I = i\n"
                : form == 4 ? "for s in rows { env S = s.name; env N = number(s['SIZE'])\n"
                            : "{ ");
    if (form == 2)
        SAY_ONE(generator, "node 2 { core 2 }", "slot 4 { core }");
    else
        say_request(generator, form != 1);
    say_break(generator);
    if (number && choose(generator, 2)) {
        SAY_ONE(generator, "after", "after any", "after failed", "after started");
        text_printf(&generator->text, " j%u\n", choose(generator, number));
    }
    say_settings(generator);
    if (form == 2)
        SAY_ONE(generator, "job a { run x }\njob b { after a; core 2; run y }\n",
                "job db { service; ready 'true'; run x }\njob b { after ready db; run y }\n");
    else if (!generator->runs_in_slots)
        SAY_ONE(generator, "run app\n", "run ./app --n=\\(two) 'a b' '$c' ''\n",
                "script <<END\n   echo \"$A\" '\n\n    END_\n END\n",
                "run app \\([s.name + '.out' for s in rows]) \\(quote(lines('run.sh')))\n");
    say(generator, "}\n");
}

static const char *generate_program(const uint8_t *data, size_t size, Arena *arena)
{
    Generator generator = {.at = data, .end = data + size};
    say(&generator, "use std.topology\nuse std.rabbit\nuse std.power\nuse std.software\nuse std.env\n"
                    "let rows = table('sheet.csv')\n"
                    "type nic\ntype license { pool }\nparam two = 2\n"
                    "template pair(n) { node n { slot n { core } } }\n");
    /* Containers and clouds take no job without these. */
    say(&generator, choose(&generator, 8) == 1 ? "" : "defaults { container 'image'; queue 'big' }\n");
    say_cluster(&generator);
    for (unsigned number = 0, jobs = 1 + choose(&generator, 3); number < jobs; number++)
        say_job(&generator, number);
    return text_finish(&generator.text, arena);
}

#endif
