/* Turns the fuzzer's bytes into a valid program: a cluster, reservations and jobs. */
#ifndef JSL_FUZZ_GENERATOR_PROGRAM_H
#define JSL_FUZZ_GENERATOR_PROGRAM_H

#include "fuzz/generator/cluster.h"
#include "fuzz/generator/job.h"

/* Only what the program mentions, as reading the rest would take as long as the program itself. */
static void add_declarations(Text *text, const char *program)
{
    static const struct {
        const char *words[2], *declaration;
    } needs[] = {
        {{"rack", "numa"}, "use std.topology\n"},
        {{"rabbit"}, "use std.rabbit\n"},
        {{"power", "pdu"}, "use std.power\n"},
        {{"package"}, "use std.software\n"},
        {{"modules("}, "use std.env\n"},
        {{"rows"}, "let rows = table('sheet.csv')\n"},
        {{"nic"}, "type nic\n"},
        {{"license"}, "type license { pool }\n"},
        {{"two"}, "param two = 2\n"},
        {{"pair("}, "template pair(n) { node n { slot n { core } } }\n"},
    };
    for (size_t i = 0; i < LENGTH_OF(needs); i++)
        if (strstr(program, needs[i].words[0]) || (needs[i].words[1] && strstr(program, needs[i].words[1])))
            text_add(text, needs[i].declaration);
}

/* The same bytes give the same jobs, with the cluster or without. */
static const char *generate_program(Generator *generator, bool with_cluster, Arena *arena)
{
    generator->is_queue_like = choose(generator, 3) == 1;
    say_cluster(generator);
    if (!with_cluster)
        text_truncate(&generator->text, 0);
    /* Containers and clouds take no job without these. */
    say(generator, choose(generator, 8) == 1 ? "" : "defaults { container 'image'; queue 'big' }\n");
    for (unsigned reservations = choose(generator, 5) / 2; reservations > 0; reservations--)
        say_reservation(generator);
    for (unsigned number = 0, jobs = 1 + choose(generator, generator->is_queue_like ? 6 : 3); number < jobs;
         number++)
        say_job(generator, number);
    const char *body = text_finish(&generator->text, arena);
    Text text = {0};
    add_declarations(&text, body);
    text_add(&text, body);
    return text_finish(&text, arena);
}

#endif
