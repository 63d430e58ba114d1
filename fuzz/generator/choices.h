/* The fuzzer's bytes as choices among words. */
#ifndef JSL_FUZZ_GENERATOR_CHOICES_H
#define JSL_FUZZ_GENERATOR_CHOICES_H

#include <stdint.h>

#include "compiler/base/text.h"

/* Each choice takes a byte. Once they run out, every choice is the first. */
typedef struct {
    const uint8_t *at, *end;
    Text text;
    unsigned hosts, labels, reservations;
    unsigned roomy;     /* a bit for each reservation that surely fits a modest request */
    bool is_queue_like; /* it has more jobs, which say little and mostly fit, so that they wait for each other
                         */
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

#endif
