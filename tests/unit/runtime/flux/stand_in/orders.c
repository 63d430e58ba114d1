/* The commands that ask for resources, and the words of any command. */
#include <string.h>

#include "tests/unit/runtime/flux/stand_in/stand_in.h"

enum { DEFAULT_URGENCY = 16 };

char *take_word(char **line)
{
    char *word = *line + strspn(*line, " "), *end = word + strcspn(word, " ");
    *line = end + strspn(end, " ");
    *end = '\0';
    return word;
}

long number_up_to(const char *text, long most)
{
    long number = text ? strtol(text, NULL, 10) : 0;
    return number < 0 ? 0 : number > most ? most : number;
}

Mask ranks_of(const StandIn *flux, const char *text)
{
    return mask_of(text) & ((1U << flux->hosts) - 1);
}

/* ---- KEY=VALUE ---- */

static json_t *read_options(char *rest)
{
    json_t *options = json_object();
    for (char *key, *value; (value = strchr(key = take_word(&rest), '='));) {
        *value++ = '\0';
        json_object_set_new(options, key, json_string(value));
    }
    return options;
}

static const char *option(const json_t *options, const char *key)
{
    return json_string_value(json_object_get(options, key));
}

static int count_in(const json_t *options, const char *key)
{
    return (int)number_up_to(option(options, key), MOST_SECONDS);
}

static json_t *slots(int count, json_t *memory)
{
    return json_pack("{s:s s:i s:s s:[{s:s s:i} o*]}", "type", "slot", "count", count, "label", "task",
                     "with", "type", "core", "count", 1, memory);
}

static json_t *nodes(json_t *count, bool is_exclusive, json_t *slot)
{
    return json_pack("{s:s s:o s:o* s:[o]}", "type", "node", "count", count, "exclusive",
                     is_exclusive ? json_true() : NULL, "with", slot);
}

static json_t *jobspec_of(int version, json_t *resource, const json_t *options)
{
    const char *hosts = option(options, "hosts");
    return json_pack("{s:i s:[o] s:[{s:[s] s:s s:{s:i}}] s:{s:{s:f s:s* s:s* s:o*}}}", "version", version,
                     "resources", resource, "tasks", "command", "true", "slot", "task", "count", "per_slot",
                     1, "attributes", "system", "duration", (double)count_in(options, "time"), "queue",
                     option(options, "queue"), "reservation", option(options, "reservation"), "constraints",
                     hosts ? json_pack("{s:[s]}", "hostlist", hosts) : NULL);
}

static json_t *system_of(const json_t *jobspec)
{
    return json_object_get(json_object_get(jobspec, "attributes"), "system");
}

/* ---- Jobs ---- */

static ManagedJob *describe_job(StandIn *flux, const char *name, const json_t *options)
{
    Wish wish = {count_in(options, "nodes"), .gibibytes = count_in(options, "memory")};
    int least = count_in(options, "least"), most = count_in(options, "most");
    json_t *request = NULL;
    if (wish.gibibytes) {
        json_t *memory = json_pack("{s:s s:i s:s}", "type", "memory", "count", wish.gibibytes, "unit", "GiB");
        request = nodes(json_integer(1), false, slots(1, memory));
        wish.nodes = 0;
        wish.cores = 1;
    } else if (least) {
        request = nodes(json_pack("{s:i s:i}", "min", least, "max", most), true, slots(1, NULL));
        wish.nodes = 0;
    } else if (!wish.nodes) {
        wish.cores = count_in(options, "cores");
    }
    json_t *jobspec = jobspec_of(1,
                                 wish.nodes ? nodes(json_integer(wish.nodes), true, slots(1, NULL))
                                            : slots(request ? 1 : wish.cores, NULL),
                                 options);
    if (request)
        json_object_set_new(system_of(jobspec), "jsl",
                            json_pack("{s:i s:o}", "version", 1, "request", jobspec_of(2, request, NULL)));
    if (option(options, "reservation"))
        flux->ignores_windows |=
            snprintf(wish.reservation, NAME_SIZE, "%s", option(options, "reservation")) >= NAME_SIZE;
    return manage_job(flux, name, jobspec, wish,
                      option(options, "urgency") ? (uint32_t)count_in(options, "urgency") : DEFAULT_URGENCY,
                      option(options, "user") ? (uint32_t)count_in(options, "user") : OWNER);
}

bool run_submit(StandIn *flux, const char *name, char *rest)
{
    json_t *options = read_options(rest);
    describe_job(flux, name, options);
    json_decref(options);
    ask_for_jobs(flux);
    return true;
}

bool run_jobspec(StandIn *flux, const char *name, char *rest)
{
    json_t *jobspec = json_loads(rest, JSON_ALLOW_NUL, NULL);
    if (!jobspec)
        return false;
    flux->ignores_windows |= json_object_get(system_of(jobspec), "reservation") != NULL;
    manage_job(flux, name, jobspec, (Wish){0}, DEFAULT_URGENCY, OWNER);
    ask_for_jobs(flux);
    return true;
}

bool run_foreign(StandIn *flux, const char *name, char *rest)
{
    json_t *options = read_options(rest);
    Mask ranks = ranks_of(flux, option(options, "hosts"));
    bool is_possible = ranks && !flux->scheduler;
    for (size_t i = flux->first_active; i < flux->job_count; i++)
        is_possible &= !(flux->jobs[i]->held & ranks);
    if (is_possible)
        start_foreign_job(flux, manage_job(flux, name, json_object(), (Wish){0}, DEFAULT_URGENCY, OWNER),
                          ranks, count_in(options, "time") * 1000LL);
    json_decref(options);
    return is_possible;
}

/* ---- Reservations ---- */

bool run_reserve(StandIn *flux, const char *name, char *rest)
{
    json_t *options = read_options(rest);
    const char *user = option(options, "user"), *when = option(options, "from") ? "from" : "in";
    json_t *request =
        jobspec_of(2, nodes(json_integer(count_in(options, "nodes")), true, slots(1, NULL)), options);
    post(flux, "sched.jsl-reserve",
         dumped(json_pack("{s:s s:o s:I s:[s*] s:b}", "name", name, "request", request,
                          *when == 'f' ? "not_before" : "start",
                          (json_int_t)flux->now / 1000 + count_in(options, when), "users", user, "by_shape",
                          !option(options, "hosts"))),
         OWNER, NULL);
    json_decref(options);
    return true;
}
