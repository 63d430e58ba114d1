/* Reservations, and jobs with their settings and dependencies. */
#ifndef JSL_FUZZ_GENERATOR_JOB_H
#define JSL_FUZZ_GENERATOR_JOB_H

#include "fuzz/generator/request.h"

/* No window opens before this, and none closes within an hour of a job's `not-before`. */
#define GENERATED_NOW "2027-01-05T07:00Z"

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
}

static void say_reservation(Generator *generator)
{
    unsigned number = generator->reservations++, form = choose(generator, 4);
    text_printf(&generator->text, "reservation w%u { ", number);
    generator->roomy |= (unsigned)(form < 2) << number;
    if (form < 2)
        SAY_ONE(generator, "node 2", "node 2..3", "node 2 { power 250W; via storage rabbit { ssd 80GiB } }");
    else if (form == 2)
        SAY_ONE(generator, "node", "node 2 { core 2; memory 1GiB }", "slot 4 { core }", "rack exclusive",
                "node { core 3; power 300W }", "slot 2 { core; gpu }");
    else
        SAY_ONE(generator, "node; require 'host:n0'", "node 2; require 'host:n[0-1]'", "node; require 'big'",
                "node 1..", "node 2 { slot 2 { core } }");
    say_break(generator);
    SAY_ONE(generator, "start", "not-before");
    SAY_ONE(generator, " '2027-01-05T08:00Z'\n", " '" GENERATED_NOW "'\n", " '2027-01-05T11:30:01+01:00'\n");
    SAY_ONE(generator, "duration 2h\n", "duration 150m\n", "duration 1d\n");
    SAY_ONE(generator, "", "", "users 'ann'\n", "users 'bob', 'é'\n", "users 'bob'; groups ['lab']\n",
            "groups 'x'\n");
    SAY_ONE(generator, "}\n", "}\n", "}\n", "bank 'b' }\n", "queue 'big' }\n",
            "option slurm 'Flags=MAINT' }\n");
}

/* A bare name has the compiler check that the job fits; a quoted one leaves that to the scheduler. */
static void say_within(Generator *generator, bool is_modest)
{
    unsigned number = choose(generator, 2 * generator->reservations + 1);
    if (number < generator->reservations)
        text_printf(&generator->text,
                    is_modest && generator->roomy >> number & 1 ? "within w%u\n" : "within 'w%u'\n", number);
    else if (choose(generator, 16) == 1)
        say(generator, "within 'elsewhere'\n");
}

static void say_dependencies(Generator *generator, unsigned number)
{
    for (unsigned count = number ? choose(generator, 5) / 2 : 0; count > 0; count--) {
        SAY_ONE(generator, "after", "after any", "after failed", "after started", "after", "after any");
        text_printf(&generator->text, " j%u\n", choose(generator, number));
    }
}

static void say_job(Generator *generator, unsigned number)
{
    unsigned form = choose(generator, 8);
    bool is_modest = form != 2 && (generator->is_queue_like || !choose(generator, 3));
    text_printf(&generator->text, "%s j%u ", form == 1 || form == 2 ? "batch" : "job", number);
    if (form == 3)
        SAY_ONE(generator, "for i in 1..2 { limit 1; env I = i\n", "for i in 1..4 { limit 2; env I = i\n");
    else
        say(generator, form == 4 ? "for s in rows { env S = s.name; env N = number(s['SIZE'])\n" : "{ ");
    if (form == 2)
        SAY_ONE(generator, "node 2 { core 2 }", "slot 4 { core }");
    else if (is_modest)
        say_modest_request(generator);
    else
        say_request(generator, form != 1);
    say_break(generator);
    say_within(generator, is_modest);
    say_dependencies(generator, number);
    if (generator->is_queue_like)
        SAY_ONE(generator, "", "", "", "", "", "not-before '2027-01-05T08:00Z'\n", "bank 'b'; name 'é <b>'\n",
                "queue 'q'\n");
    else
        say_settings(generator);
    SAY_ONE(generator, "duration 1h\n", "duration 1m30s\n", "", "duration 30m\n", "duration 1h\n",
            "duration 1799.5s\n", "duration 30m\n", "duration unlimited\n");
    if (form == 2)
        SAY_ONE(generator, "job a { run x }\njob b { after a; core 2; run y }\n",
                "job db { service; ready 'true'; run x }\njob b { after ready db; run y }\n");
    else if (!generator->runs_in_slots)
        SAY_ONE(generator, "run app\n", "run ./app --n=\\(two) 'a b' '$c' ''\n",
                "script <<END\n   echo \"$A\" '\n\n    END_\n END\n",
                "run app \\([s.name + '.out' for s in rows]) \\(quote(lines('run.sh')))\n");
    say(generator, "}\n");
}

#endif
