/* What the scheduler asks of Flux. Replies come in the order of the requests. */
#include <errno.h>
#include <string.h>

#include "tests/unit/runtime/flux/stand_in/stand_in.h"

enum { MOST_REPLIES = 20000 };

struct Reply {
    Reply *next;
    const char *topic;
    BrokerReply *reply;
    void *context;
    size_t stream; /* its number, or 0 */
    int errnum;
    json_t *text;
    json_t *changes; /* of a commit, which the KVS has only once it replies */
    Mask down;       /* of resource.acquire */
};

#define SETS(cpus) "cpuset='" cpus "' complete_cpuset='" cpus "' nodeset='0x1' complete_nodeset='0x1'"
#define CORE(id, cpu)                                                                                        \
    "<object type='Core' os_index='" id "' " SETS(cpu) "><object type='PU' os_index='" id                    \
                                                       "' " SETS(cpu) "/></object>"

static json_t *topology(void)
{
    char xml[2048];
    snprintf(xml, sizeof xml,
             "<?xml version='1.0' encoding='UTF-8'?>\n<topology version='2.0'>"
             "<object type='Machine' os_index='0' %s allowed_cpuset='0xf' allowed_nodeset='0x1'>"
             "<object type='NUMANode' os_index='0' %s local_memory='%lld'/>%s%s%s%s</object></topology>\n",
             SETS("0xf"), SETS("0xf"), (long long)HOST_GIBIBYTES << 30, CORE("0", "0x1"), CORE("1", "0x2"),
             CORE("2", "0x4"), CORE("3", "0x8"));
    for (char *quote = xml; (quote = strchr(quote, '\''));)
        *quote = '"';
    return json_string(xml);
}

/* ---- The queue ---- */

static void enqueue(StandIn *flux, Reply to, int errnum, json_t *text)
{
    to.errnum = errnum;
    to.text = text ? text : json_string(strerror(errnum));
    to.down = flux->down;
    *(*flux->replies_end = reallocarray(NULL, 1, sizeof to)) = to;
    flux->replies_end = &(*flux->replies_end)->next;
    flux->reply_count++;
}

static void drop(StandIn *flux, Reply **link)
{
    Reply *gone = *link;
    if (!(*link = gone->next))
        flux->replies_end = link;
    flux->reply_count--;
    json_decref(gone->text);
    json_decref(gone->changes);
    free(gone);
}

static void end_stream(StandIn *flux, size_t stream)
{
    for (Reply **link = &flux->replies; *link;)
        if ((*link)->stream == stream)
            drop(flux, link);
        else
            link = &(*link)->next;
    if (flux->acquire && flux->acquire->stream == stream) {
        free(flux->acquire);
        flux->acquire = NULL;
        flux->may_end = true;
    }
}

static void apply(StandIn *flux, json_t *changes)
{
    const char *key;
    json_t *value;
    json_object_foreach(changes, key, value)
    {
        if (json_is_null(value))
            json_object_del(flux->kvs, key);
        else
            json_object_set_nocheck(flux->kvs, key, value);
    }
}

static void hand_over(StandIn *flux, Reply to, int errnum, const char *text)
{
    transcribe(flux, "rx response", to.topic, errnum, text);
    if (errnum && to.stream)
        end_stream(flux, to.stream);
    to.reply(to.context, errnum, text);
}

/* A forgery takes a reply's place, or in a stream goes before it. */
bool deliver_reply(StandIn *flux)
{
    if (!flux->replies)
        return false;
    Reply first = *flux->replies;
    json_t *forgery = json_object_get(flux->forgeries, first.topic);
    bool is_forged = json_is_array(forgery);
    int errnum = is_forged ? (int)json_integer_value(json_array_get(forgery, 0)) : first.errnum;
    json_t *text = json_incref(is_forged ? json_array_get(forgery, 1) : first.text);
    if (is_forged)
        json_object_del(flux->forgeries, first.topic);
    if (!errnum)
        apply(flux, first.changes);
    if (flux->acquire && first.stream == flux->acquire->stream)
        flux->known_down = first.down;
    if (!is_forged || !first.stream)
        drop(flux, &flux->replies);
    hand_over(flux, first, errnum, json_string_value(text));
    json_decref(text);
    return true;
}

/* The KVS takes a commit even if its sender is gone. */
void cancel_replies(StandIn *flux)
{
    while (flux->replies || flux->acquire) {
        Reply first = *(flux->replies ? flux->replies : flux->acquire);
        apply(flux, first.changes);
        if (first.stream)
            end_stream(flux, first.stream);
        else
            drop(flux, &flux->replies);
        first.reply(first.context, ECANCELED, "the scheduler has ended");
    }
}

static bool is_sent(StandIn *flux, const char *topic, const char *text)
{
    if (flux->reply_count >= MOST_REPLIES)
        return false;
    if (json_is_null(json_object_get(flux->forgeries, topic))) {
        json_object_del(flux->forgeries, topic);
        return false;
    }
    transcribe(flux, "tx request", topic, 0, text);
    return true;
}

/* ---- Resources ---- */

void send_update(StandIn *flux, json_t *text)
{
    if (flux->acquire)
        enqueue(flux, *flux->acquire, 0, text);
    else
        json_decref(text);
}

void set_down(StandIn *flux, Mask ranks, bool down)
{
    Mask changed = ranks & (down ? ~flux->down : flux->down);
    flux->down ^= changed;
    if (changed)
        send_update(flux, dumped(json_pack("{s:o}", down ? "down" : "up", idset_of(changed))));
}

static void acquire(StandIn *flux, Reply to)
{
    Mask all = (1U << flux->hosts) - 1;
    if (flux->acquire) {
        enqueue(flux, to, EBUSY, NULL);
        return;
    }
    *(flux->acquire = reallocarray(NULL, 1, sizeof to)) = to;
    send_update(flux, dumped(json_pack("{s:o s:o}", "resources", r_of(all, NULL, 0, 0), "up",
                                       idset_of(all & ~flux->down))));
}

/* ---- Jobs ---- */

static void say_hello(StandIn *flux, Reply to, const json_t *payload)
{
    if (!json_is_true(json_object_get(payload, "partial-ok")))
        note_fault(flux, "without partial-ok, Flux kills housekeeping");
    for (size_t i = flux->first_active; i < flux->job_count; i++) {
        const ManagedJob *job = flux->jobs[i];
        if (job->held)
            enqueue(flux, to, 0,
                    dumped(json_pack("{s:I s:I s:I s:f s:o*}", "id", (json_int_t)job->id, "priority",
                                     (json_int_t)job->priority, "userid", (json_int_t)job->userid, "t_submit",
                                     1.8e9, "free",
                                     job->held == job->ranks ? NULL : idset_of(job->ranks & ~job->held))));
    }
    enqueue(flux, to, ENODATA, NULL);
}

static void go_online(StandIn *flux, Reply to, const json_t *payload)
{
    const char *mode = json_string_value(json_object_get(payload, "mode"));
    if (!mode || strcmp(mode, "unlimited") != 0)
        note_fault(flux, "the stand-in knows only the unlimited mode");
    int count = 0;
    for (size_t i = flux->first_active; i < flux->job_count; i++)
        count += flux->jobs[i]->state == UNSENT;
    enqueue(flux, to, 0, json_sprintf("{\"count\":%d}", count));
    flux->is_online = true;
    ask_for_jobs(flux);
}

static void raise_exception(StandIn *flux, Reply to, ManagedJob *job, const json_t *payload)
{
    if (!flux->is_misled)
        note_fault(flux, "the scheduler killed a running job: %s",
                   json_string_value(json_object_get(payload, "note")));
    if (job)
        end_job(flux, job);
    enqueue(flux, to, job ? 0 : ENOENT, job ? json_string("") : NULL);
}

static bool request(void *self, BrokerRequest asked, BrokerReply *reply, void *context)
{
    StandIn *flux = self;
    if (!is_sent(flux, asked.topic, asked.payload))
        return false;
    json_t *payload = json_loads(asked.payload ? asked.payload : "{}", 0, NULL);
    ManagedJob *job = job_with_id(flux, json_integer_value(json_object_get(payload, "id")));
    Reply to = {NULL, asked.topic, reply, context, .stream = asked.is_stream ? ++flux->streams : 0};
    if (!json_is_object(payload))
        note_fault(flux, "%s is no JSON object: %s", asked.topic, asked.payload);
    if (asked.is_stream && strcmp(asked.topic, "resource.acquire") == 0)
        acquire(flux, to);
    else if (asked.is_stream && strcmp(asked.topic, "job-manager.sched-hello") == 0)
        say_hello(flux, to, payload);
    else if (strcmp(asked.topic, "job-manager.sched-ready") == 0)
        go_online(flux, to, payload);
    else if (strcmp(asked.topic, "job-manager.raise") == 0)
        raise_exception(flux, to, job, payload);
    else if (strcmp(asked.topic, "job-info.lookup") == 0 && job && job->r)
        enqueue(flux, to, 0,
                dumped(json_pack("{s:I s:o}", "id", (json_int_t)job->id, "R", dumped(json_incref(job->r)))));
    else if (strcmp(asked.topic, "config.get") == 0)
        enqueue(flux, to, 0, dumped(json_incref(flux->config)));
    else if (strcmp(asked.topic, "resource.topo-get") == 0 && asked.rank < (uint32_t)flux->hosts)
        enqueue(flux, to, 0, topology());
    else if (strcmp(asked.topic, "state-machine.wait") == 0)
        enqueue(flux, to, 0, json_string(""));
    else
        enqueue(flux, to, ENOSYS, NULL);
    json_decref(payload);
    return true;
}

/* ---- The KVS ---- */

static bool commit(void *self, const BrokerEntry *entries, size_t count, BrokerReply *reply, void *context)
{
    StandIn *flux = self;
    if (!is_sent(flux, "kvs.commit", NULL))
        return false;
    check_commit(flux, entries, count);
    Reply to = {NULL, "kvs.commit", reply, context, .changes = json_object()};
    for (size_t i = 0; i < count; i++)
        json_object_set_new_nocheck(to.changes, entries[i].key,
                                    entries[i].value ? json_string_nocheck(entries[i].value) : json_null());
    enqueue(flux, to, 0, json_string("{\"rootref\":\"sha1-0\",\"rootseq\":1}"));
    return true;
}

/* Only a short value lies in its folder. */
static json_t *entry_for(const json_t *value)
{
    return json_string_length(value) <= 48
               ? json_pack("{s:i s:s s:s}", "ver", 1, "type", "val", "data", "")
               : json_pack("{s:i s:s s:[s]}", "ver", 1, "type", "valref", "data", "sha1-0");
}

/* NULL if nothing lies beneath it. */
static json_t *listing(const StandIn *flux, const char *folder)
{
    json_t *entries = json_object(), *value;
    const char *key;
    size_t length = strlen(folder);
    json_object_foreach(flux->kvs, key, value) if (strncmp(key, folder, length) == 0 && key[length] == '.')
        json_object_set_new(entries, key + length + 1, entry_for(value));
    if (json_object_size(entries))
        return dumped(json_pack("{s:i s:s s:o}", "ver", 1, "type", "dir", "data", entries));
    json_decref(entries);
    return NULL;
}

static bool lookup(void *self, const char *key, bool is_folder, BrokerReply *reply, void *context)
{
    StandIn *flux = self;
    if (!is_sent(flux, "kvs.lookup", key))
        return false;
    json_t *text = is_folder ? listing(flux, key) : json_incref(json_object_get(flux->kvs, key));
    enqueue(flux, (Reply){.topic = "kvs.lookup", reply, context}, text ? 0 : ENOENT, text);
    return true;
}

void offer_services(Broker *broker)
{
    broker->request = request;
    broker->commit = commit;
    broker->lookup = lookup;
}
