/* Who has what. It uses none of the project's code, so that a fault there cannot hide itself. */
#include <ctype.h>
#include <string.h>

#include "tests/unit/runtime/flux/stand_in/stand_in.h"

static const char reservations[] = "jsl.reservations.";

/* ---- Texts ---- */

Mask mask_of(const char *text)
{
    Mask mask = 0;
    while (text && *text) {
        if (!isdigit((unsigned char)*text)) {
            text++;
            continue;
        }
        char *end;
        unsigned long first = strtoul(text, &end, 10),
                      last = *end == '-' ? strtoul(end + 1, &end, 10) : first;
        for (; first <= last && first < 32; first++)
            mask |= 1U << first;
        text = end;
    }
    return mask;
}

json_t *idset_of(Mask mask)
{
    char text[128] = "", *end = text;
    for (int first = 0, last; first < MOST_HOSTS; first = last + 1) {
        for (last = first; (mask >> last & 3) == 3;)
            last++;
        if (mask >> first & 1)
            end += sprintf(end, first == last ? "%s%d" : "%s%d-%d", end == text ? "" : ",", first, last);
    }
    return json_string(text);
}

json_t *dumped(json_t *value)
{
    char *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
    json_t *string = json_string_nocheck(text ? text : "");
    free(text);
    json_decref(value);
    return string;
}

json_t *key_of(const ManagedJob *job, const char *name)
{
    return json_sprintf("job.%04x.%04x.%04x.%04x.%s", (uint16_t)(job->id >> 48), (uint16_t)(job->id >> 32),
                        (uint16_t)(job->id >> 16), (uint16_t)job->id, name);
}

json_t *r_of(Mask ranks, const Mask *cores, int64_t start, int64_t end)
{
    json_t *entries = json_array(), *ids = idset_of(ranks);
    for (int rank = 0; rank < MOST_HOSTS; rank++)
        if (ranks >> rank & 1)
            json_array_append_new(entries,
                                  json_pack("{s:o s:{s:o}}", "rank", idset_of(1U << rank), "children", "core",
                                            idset_of(cores ? cores[rank] : (1U << HOST_CORES) - 1)));
    json_t *r = json_pack("{s:i s:{s:o s:f s:f s:[o]}}", "version", 1, "execution", "R_lite", entries,
                          "starttime", (double)start / 1000, "expiration", (double)end / 1000, "nodelist",
                          json_sprintf("n[%s]", json_string_value(ids)));
    json_decref(ids);
    return r;
}

static const char *text_in(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

int64_t time_in(const json_t *object, const char *key)
{
    double seconds = json_number_value(json_object_get(object, key));
    return seconds > 0 && seconds < 1e15 ? (int64_t)(seconds * 2000 + 1) / 2 : 0;
}

/* Gives the ranks, and sets the cores of each. */
static Mask read_r(const json_t *r, Mask *cores)
{
    const json_t *entries = json_object_get(json_object_get(r, "execution"), "R_lite");
    Mask all = 0;
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        Mask ranks = mask_of(text_in(entry, "rank"));
        all |= ranks;
        for (int rank = 0; rank < MOST_HOSTS; rank++)
            if (ranks >> rank & 1)
                cores[rank] = mask_of(text_in(json_object_get(entry, "children"), "core"));
    }
    return all;
}

/* ---- Cores and memory ---- */

static void check_host(StandIn *flux, const ManagedJob *job, int rank)
{
    int gibibytes = 0;
    if (rank >= flux->hosts || !job->cores[rank] || job->cores[rank] >> HOST_CORES)
        note_fault(flux, "%s got no core of n%d, or one that is not there", job->name, rank);
    for (size_t i = flux->first_active; i < flux->job_count; i++) {
        const ManagedJob *other = flux->jobs[i];
        if (!(other->held >> rank & 1))
            continue;
        gibibytes += other->wish.gibibytes;
        if (other != job && (other->cores[rank] & job->cores[rank]))
            note_fault(flux, "a core of n%d was given twice, to %s and %s", rank, other->name, job->name);
    }
    if (gibibytes > HOST_GIBIBYTES)
        note_fault(flux, "memory of n%d was given twice, last to %s", rank, job->name);
}

void enter_grant(StandIn *flux, ManagedJob *job, json_t *r)
{
    job->state = RUNNING;
    job->r = json_incref(r);
    job->held = job->ranks = read_r(r, job->cores);
    job->end = time_in(json_object_get(r, "execution"), "expiration");
    if (!job->held)
        job->state = ENDED;
    if (flux->is_misled)
        return;
    int cores = 0, wanted = job->wish.nodes ? job->wish.nodes * HOST_CORES : job->wish.cores;
    for (int rank = 0; rank < MOST_HOSTS; rank++) {
        cores += __builtin_popcount(job->cores[rank]);
        if (job->ranks >> rank & 1)
            check_host(flux, job, rank);
    }
    if (!cores || (wanted && cores != wanted))
        note_fault(flux, "%s got %d cores, not %d", job->name, cores, wanted);
}

/* ---- Reservations, which are of whole hosts ---- */

static bool is_made_for(const json_t *record, const ManagedJob *job)
{
    return strcmp(text_in(record, "name"), job->wish.reservation) == 0;
}

static bool overlaps(const StandIn *flux, const json_t *record, Mask ranks, int64_t end)
{
    return (mask_of(text_in(record, "hosts")) & ranks) && time_in(record, "end") > flux->now &&
           (!end || (end > time_in(record, "start") && end > flux->now));
}

void check_window(StandIn *flux, const ManagedJob *job, Mask ranks, int64_t end)
{
    const char *key;
    json_t *record;
    if (flux->ignores_windows || flux->is_misled || job->is_unvetted)
        return;
    json_object_foreach(flux->windows, key,
                        record) if (!is_made_for(record, job) && overlaps(flux, record, ranks, end))
        note_fault(flux, "%s runs into %s", job->name, key);
}

static void check_guest(StandIn *flux, const ManagedJob *job, Mask ranks, int64_t end)
{
    const char *key;
    json_t *record;
    if (flux->ignores_windows || !*job->wish.reservation)
        return;
    json_object_foreach(flux->windows, key, record) if (is_made_for(record, job) &&
                                                        !(ranks & ~mask_of(text_in(record, "hosts"))) &&
                                                        flux->now >= time_in(record, "start") && end &&
                                                        end <= time_in(record, "end")) return;
    note_fault(flux, "%s runs outside its reservation", job->name);
}

static void check_record(StandIn *flux, const char *key, json_t *record)
{
    const json_t *old = json_object_get(flux->windows, key);
    bool has_moved = strcmp(text_in(old, "hosts"), text_in(record, "hosts")) != 0;
    for (size_t i = flux->first_active; has_moved && !flux->ignores_windows && i < flux->job_count; i++) {
        const ManagedJob *job = flux->jobs[i];
        if (job->state == RUNNING && !job->is_unvetted && !is_made_for(record, job) &&
            overlaps(flux, record, job->ranks, job->end))
            note_fault(flux, "%s was put where %s runs", key, job->name);
    }
    json_object_set(flux->windows, key, record);
}

/* The scheduler commits R as it decides, so this is the moment to judge it by what it has been told. */
static void check_placement(StandIn *flux, const char *key, const json_t *r)
{
    uint64_t id = 0;
    for (const char *part = key + strlen("job."); strlen(part) > 4; part += 5)
        id = id << 16 | strtoul(part, NULL, 16);
    const ManagedJob *job = job_with_id(flux, (json_int_t)id);
    Mask ranks = read_r(r, (Mask[MOST_HOSTS]){0});
    int64_t end = time_in(json_object_get(r, "execution"), "expiration");
    if (!job || job->state != ASKED) {
        note_fault(flux, "%s was written for a job that did not ask", key);
        return;
    }
    if (ranks & flux->known_down)
        note_fault(flux, "%s got a host that is down", job->name);
    check_window(flux, job, ranks, end);
    check_guest(flux, job, ranks, end);
}

void check_commit(StandIn *flux, const BrokerEntry *entries, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *key = entries[i].key, *last = strrchr(key, '.');
        json_t *value = entries[i].value ? json_loads(entries[i].value, 0, NULL) : NULL;
        bool is_record = strncmp(key, reservations, strlen(reservations)) == 0;
        if (entries[i].value && !value)
            note_fault(flux, "%s is not JSON: %s", key, entries[i].value);
        else if (!value)
            json_object_del(flux->windows, key);
        else if (!flux->is_misled && is_record)
            check_record(flux, key, value);
        else if (!flux->is_misled && last && strcmp(last, ".R") == 0)
            check_placement(flux, key, value);
        json_decref(value);
    }
}
