/* A cluster of a few racks, with its queues. */
#ifndef JSL_FUZZ_GENERATOR_CLUSTER_H
#define JSL_FUZZ_GENERATOR_CLUSTER_H

#include "fuzz/generator/choices.h"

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

static void say_queue(Generator *generator, const char *name, bool is_default)
{
    text_printf(&generator->text, "queue '%s'", name);
    if (choose(generator, 2))
        text_printf(&generator->text, " on 'n[%u-%u]'", choose(generator, generator->hosts),
                    generator->hosts - 1);
    say(generator, is_default ? " { default\n" : " {\n");
    SAY_ONE(generator, "", "", "max-duration 1h\n", "default-duration 20m\n",
            "default-duration 10m; max-duration 45m\n");
    SAY_ONE(generator, "", "", "max-nodes 1\n", "max-nodes 2\n", "min-nodes 2\n", "max-cores 4\n",
            "min-cores 2; max-gpus 0\n", "max-node-cores 4\n", "max-node-memory 2GiB\n",
            "max-core-memory 512MiB\n");
    SAY_ONE(generator, "}\n", "}\n", "}\n", "}\n", "as-slurm }\n", "as-slurm }\n", "as-flux }\n", "down }\n");
}

static void say_queues(Generator *generator)
{
    unsigned form = choose(generator, 6);
    if (form == 1 || form == 2) {
        say_queue(generator, "big", form == 1);
        say_queue(generator, "q", false);
    } else if (form == 3) {
        say_queue(generator, "big", true);
    }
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
    say_queues(generator);
    say(generator, "}\n");
}

#endif
