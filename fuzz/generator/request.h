/* What a job or a reservation asks for, with a fair chance on the generated cluster. */
#ifndef JSL_FUZZ_GENERATOR_REQUEST_H
#define JSL_FUZZ_GENERATOR_REQUEST_H

#include "fuzz/generator/choices.h"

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

/* One that most clusters can meet, and that is never too much for two whole nodes. */
static void say_modest_request(Generator *generator)
{
    generator->runs_in_slots = false;
    SAY_ONE(generator, "node", "node 2", "node 1..2", "core 2", "slot 3 { core }", "slot 2.. { core 2 }",
            "node { core }", "node 2 { core 2 }", "slot { core; gpu }", "slot 2 { core; memory 1GiB }",
            "node { core; memory 3GiB }", "node { core; power 200W }",
            "node { core; via storage rabbit { ssd 60GiB } }", "slot { core 6 } or slot 2 { core }");
}

#endif
