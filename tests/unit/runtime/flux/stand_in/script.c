/* The commands of a scenario, which ../scenarios/README.md describes. */
#include <fnmatch.h>
#include <string.h>

#include "runtime/util/table.h"
#include "tests/unit/runtime/flux/stand_in/stand_in.h"

/* The scheduler may put off its reasons for a minute. */
enum { PATIENCE = 70000 };

static bool change_job(StandIn *flux, const char *command, ManagedJob *job, const char *rest)
{
    if (strcmp(command, "cancel") == 0)
        end_job(flux, job);
    else if (strcmp(command, "urgency") == 0)
        set_priority(flux, job, (uint32_t)number_up_to(rest, UINT32_MAX));
    else if (strcmp(command, "limit") == 0)
        ask_for_time(flux, job, number_up_to(rest, MOST_SECONDS) * 1000);
    else
        return false;
    return true;
}

/* ---- Requests and records ---- */

static bool ask(StandIn *flux, const char *who, char *rest)
{
    const char *topic = take_word(&rest);
    bool is_owner = strcmp(who, "owner") == 0;
    flux->ignores_windows |= is_owner && strcmp(topic, "sched.jsl-reserve") == 0;
    flux->is_misled |= is_owner && strncmp(topic, "sched.", 6) == 0 && strncmp(topic, "sched.jsl-", 10) != 0;
    post(flux, topic, json_string_nocheck(rest), is_owner ? OWNER : OWNER + 1, NULL);
    return true;
}

static bool put(StandIn *flux, const char *key, char *rest)
{
    flux->ignores_windows = true;
    flux->is_misled |= strncmp(key, "jsl.", 4) != 0;
    return json_object_set_new(flux->kvs, key, json_string_nocheck(rest)) == 0;
}

/* Random changes would all stop at the checksum, so this one mends it. */
static bool amend(StandIn *flux, const char *key, char *rest)
{
    const char *old = json_string_value(json_object_get(flux->kvs, key));
    json_t *record = json_loads(old ? old : "", 0, NULL), *members = json_loads(rest, 0, NULL);
    bool is_done = json_object_update(record, members) == 0;
    bool is_sealed = json_object_del(record, "checksum") == 0;
    char *text = json_dumps(record, JSON_COMPACT | JSON_SORT_KEYS | JSON_REAL_PRECISION(15));
    if (is_sealed)
        json_object_set_new(record, "checksum",
                            json_sprintf("%016jx", (uintmax_t)hash_fnv1a(text, strlen(text))));
    free(text);
    text = json_dumps(record, JSON_COMPACT);
    is_done = is_done && put(flux, key, text);
    free(text);
    json_decref(members);
    json_decref(record);
    return is_done;
}

static bool forge(StandIn *flux, const char *topic, char *rest)
{
    const char *errnum = take_word(&rest);
    flux->may_fail_to_start = flux->ignores_windows = true;
    flux->is_misled |= strcmp(topic, "kvs.commit") != 0;
    if (strncmp(topic, "resource.", strlen("resource.")) == 0)
        flux->file = NULL;
    json_t *forgery = strcmp(errnum, "unsent") == 0
                          ? json_null()
                          : json_pack("[i o]", (int)number_up_to(errnum, 125), json_string_nocheck(rest));
    return json_object_set_new(flux->forgeries, topic, forgery) == 0;
}

/* ---- The instance ---- */

static bool change_instance(StandIn *flux, const char *command, const char *rest)
{
    if (strcmp(command, "drain") == 0 || strcmp(command, "undrain") == 0) {
        set_down(flux, ranks_of(flux, rest), *command == 'd');
    } else if (strcmp(command, "linger") == 0) {
        flux->has_housekeeping = true;
        flux->lingering = ranks_of(flux, rest);
        for (size_t i = flux->first_active; i < flux->job_count; i++)
            finish_housekeeping(flux, flux->jobs[i]);
    } else if (strcmp(command, "load") == 0) {
        load_scheduler(flux);
    } else if (strcmp(command, "unload") == 0) {
        unload_scheduler(flux);
    } else if (strcmp(command, "stall") == 0 || strcmp(command, "resume") == 0) {
        flux->is_stalled = *command == 's';
    } else if (strcmp(command, "step") == 0) {
        for (long left = number_up_to(rest, 100); left && !flux->has_ended && deliver_reply(flux);)
            left--;
    } else if (strcmp(command, "wait") == 0) {
        for (int64_t end = flux->now + number_up_to(rest, MOST_SECONDS) * 1000;
             flux->now < end && !*flux->fault;)
            advance(flux, end);
    } else if (strcmp(command, "update") == 0) {
        flux->is_misled = flux->may_fail_to_start = true;
        send_update(flux, json_string_nocheck(rest));
    } else {
        return strcmp(command, "config") == 0 &&
               json_object_update_new(flux->config, json_loads(rest, 0, NULL)) == 0;
    }
    return true;
}

/* ---- Expectations ---- */

static json_t *state_of(const StandIn *flux, const char *name)
{
    static const char *const states[] = {"waiting", "waiting", "running", "ended", "denied", "ended"};
    const ManagedJob *job = strcmp(name, "answer") == 0 ? NULL : job_named(flux, name);
    if (!job) {
        json_t *text = strcmp(name, "answer") == 0 ? flux->answer : json_object_get(flux->kvs, name);
        return text ? json_incref(text) : json_string("nothing");
    }
    json_t *detail = job->state == RUNNING                         ? idset_of(job->ranks)
                     : job->state == ASKED || job->state == DENIED ? json_incref(job->note)
                                                                   : NULL;
    json_t *state = json_sprintf("%s%s%s", states[job->state], detail ? " " : "",
                                 detail ? json_string_value(detail) : "");
    json_decref(detail);
    return state;
}

/* Time passes only for a job's reason to come, or if the line says `await`. */
static void expect(StandIn *flux, const char *name, const char *pattern, bool may_wait)
{
    int64_t limit = flux->now + (may_wait || strncmp(pattern, "waiting ", 8) == 0 ? PATIENCE : 0);
    for (bool is_met = false; !is_met && !*flux->fault;) {
        json_t *state = state_of(flux, name);
        is_met = fnmatch(pattern, json_string_value(state), 0) == 0;
        if (!is_met && flux->now >= limit)
            note_fault(flux, "%s is `%s`, not `%s`", name, json_string_value(state), pattern);
        else if (!is_met)
            advance(flux, limit);
        json_decref(state);
    }
}

static bool run_line(StandIn *flux, char *line, bool is_strict)
{
    static const struct {
        const char *name;
        Command *run;
    } commands[] = {{"submit", run_submit},
                    {"jobspec", run_jobspec},
                    {"foreign", run_foreign},
                    {"reserve", run_reserve},
                    {"ask", ask},
                    {"put", put},
                    {"amend", amend},
                    {"forge", forge}};
    const char *command = take_word(&line);
    if (!*command || *command == '#' || change_instance(flux, command, line))
        return true;
    const char *word = take_word(&line);
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++)
        if (strcmp(command, commands[i].name) == 0)
            return commands[i].run(flux, word, line);
    if (is_strict && (strcmp(command, "expect") == 0 || strcmp(command, "await") == 0)) {
        expect(flux, word, line, *command == 'a');
        return true;
    }
    ManagedJob *job = job_named(flux, word);
    return job && change_job(flux, command, job, line);
}

void play(StandIn *flux, const char *script, size_t size, bool is_strict)
{
    char *text = reallocarray(NULL, size + 1, 1), *rest = memcpy(text, script, size);
    text[size] = '\0';
    for (int number = 1; rest && !*flux->fault; number++) {
        if (!run_line(flux, strsep(&rest, "\n"), is_strict) && is_strict)
            note_fault(flux, "that makes no sense");
        settle(flux);
        size_t length = strlen(flux->fault);
        if (length)
            snprintf(flux->fault + length, sizeof flux->fault - length, " (line %d)", number);
    }
    free(text);
}
