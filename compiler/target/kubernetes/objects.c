/*
 * A job's commands and variables travel in its ConfigMap, where Kubernetes expands nothing, and never in a
 * pod's `command` or `env`, where it would read `$$` and `$(NAME)`.
 */
#include "compiler/target/kubernetes/objects.h"

#include <ctype.h>
#include <inttypes.h>

#include "compiler/base/base64.h"
#include "compiler/base/json.h"
#include "runtime/util/table.h"

enum {
    CONFIG_MAP_BYTES = 1024 * 1024,
    VARIABLE_BYTES = 128 * 1024,
    LONGEST_LABEL = 63,
    LONGEST_STEM = 24,
    LONGEST_SUFFIX = 25, /* of a name: the job's number and a digest */
};

/* The job's id as the start of a DNS label: a letter, then letters, digits and single dashes. */
static const char *name_stem(Arena *arena, const Job *job)
{
    Text stem = {0};
    text_add(&stem, isalpha((unsigned char)*job->id) ? "" : "job");
    bool after_gap = stem.length > 0;
    for (const char *letter = job->id; *letter && stem.length + after_gap < LONGEST_STEM; letter++) {
        bool is_kept = isalnum((unsigned char)*letter);
        if (is_kept)
            text_printf(&stem, "%s%c", after_gap ? "-" : "", tolower((unsigned char)*letter));
        after_gap = !is_kept;
    }
    return text_finish(&stem, arena);
}

static bool is_label_value(const char *text)
{
    size_t length = strlen(text);
    for (size_t i = 0; i < length; i++)
        if (!isalnum((unsigned char)text[i]) && (i == 0 || i == length - 1 || !strchr("-_.", text[i])))
            return false;
    return length > 0 && length <= LONGEST_LABEL;
}

static void check_files(const Workload *workload)
{
    const Emitter *emitter = workload->emitter;
    const Job *job = workload->shape.job;
    size_t bytes = strlen(workload->script);
    const EmbeddedFile *largest = NULL;
    EACH (file, job->files) {
        bytes += file->size;
        largest = largest && largest->size >= file->size ? largest : file;
    }
    if (bytes <= CONFIG_MAP_BYTES)
        return;
    Diagnostic *error = report_refusal(
        emitter, E_TARGET_LIMIT, job->span,
        "a ConfigMap holds %d bytes, and this job's commands and files take %zu", CONFIG_MAP_BYTES, bytes);
    if (largest)
        add_note_at(error, largest->span, "the largest file takes %zu", largest->size);
    add_advice(error, "put large files in the image or on a volume");
}

/* NULL unless it is a JSON object. */
static json_t *parse_option(const Option *option, json_error_t *error)
{
    json_t *patch = json_loads(option->text, JSON_REJECT_DUPLICATES, error);
    if (json_is_object(patch))
        return patch;
    if (patch)
        *error = (json_error_t){.text = "it is a list"};
    json_decref(patch);
    return NULL;
}

static void check_option(const Emitter *emitter, const Option *option)
{
    json_error_t error;
    json_t *patch = parse_option(option, &error);
    const json_t *metadata = json_object_get(patch, "metadata");
    if (!patch)
        add_advice(report_refusal(emitter, E_TARGET, option->span, "an option for %s is a JSON object: %s",
                                  emitter->name, error.text),
                   "write what to merge into the object: `option %s '{\"spec\": {...}}'`", emitter->name);
    if (json_object_get(metadata, "name") || json_object_get(metadata, "namespace"))
        add_advice(
            report_refusal(emitter, E_TARGET, option->span,
                           "an option cannot change the name or namespace, which several objects share"),
            "use `kubectl config set-context --current --namespace=NAME`");
    json_decref(patch);
}

/* JSL_HOSTS has `NAME-INDEX.NAME,` for each pod. */
static void check_pod_count(const Workload *workload)
{
    const Emitter *emitter = workload->emitter;
    const Job *job = workload->shape.job;
    size_t name = strlen(name_stem(emitter->scratch, job)) + LONGEST_SUFFIX;
    int64_t most = (int64_t)(VARIABLE_BYTES / (2 * name + strlen("-9999.,")));
    if (workload->shape.nodes > most)
        add_advice(report_refusal(emitter, E_TARGET_LIMIT, job->span,
                                  "this job needs %" PRId64 " pods, and `JSL_HOSTS` has room for %" PRId64,
                                  workload->shape.nodes, most),
                   "put several slots in each pod: `node 100 { slot 64 { core } }`");
}

void kubernetes_check(const Workload *workload)
{
    const Emitter *emitter = workload->emitter;
    const Job *job = workload->shape.job;
    ordered_driver_check(emitter, job);
    check_files(workload);
    check_pod_count(workload);
    if (job->queue.text && !is_label_value(job->queue.text))
        report_refusal(emitter, E_TARGET, job->queue.span,
                       "a queue's name is a label: at most %d letters and digits, with `-_.` between them",
                       LONGEST_LABEL);
    EACH (option, job->options)
        if (same_text(option->target, emitter->name))
            check_option(emitter, option);
}

json_t *kubernetes_labels(const Workload *workload)
{
    return json_pack("{ss ss}", "app.kubernetes.io/managed-by", "jsl", "jsl/id", workload->name);
}

json_t *kubernetes_queued_labels(const Workload *workload)
{
    json_t *labels = kubernetes_labels(workload);
    json_put_text(labels, "kueue.x-k8s.io/queue-name", workload->shape.job->queue.text);
    return labels;
}

json_t *kubernetes_object(const Workload *workload, const char *api_version, const char *kind)
{
    const Job *job = workload->shape.job;
    return json_pack("{ss ss s{ss so s{ss}}}", "apiVersion", api_version, "kind", kind, "metadata", "name",
                     workload->name, "labels", kubernetes_labels(workload), "annotations", "jsl/name",
                     job_name(job));
}

/* In the largest unit that keeps it whole. */
static void put_bytes(json_t *amounts, const char *key, int64_t bytes)
{
    static const char *const units[] = {"", "Ki", "Mi", "Gi", "Ti", "Pi"};
    size_t unit = 0;
    for (; bytes && bytes % 1024 == 0 && unit + 1 < LENGTH_OF(units); unit++)
        bytes /= 1024;
    if (bytes)
        json_put(amounts, key, json_sprintf("%" PRId64 "%s", bytes, units[unit]));
}

/* What is in a slot is the job's alone, so it gets what it asks for and no more. */
json_t *kubernetes_resources(Amounts size)
{
    json_t *amounts = json_object();
    if (size.cores)
        json_put(amounts, "cpu", json_sprintf("%" PRId64, size.cores));
    put_bytes(amounts, "memory", size.memory);
    put_bytes(amounts, "ephemeral-storage", size.storage);
    if (size.gpus)
        json_put(amounts, "nvidia.com/gpu", json_sprintf("%" PRId64, size.gpus));
    return json_pack("{so so}", "requests", amounts, "limits", json_deep_copy(amounts));
}

const char *kubernetes_file_key(const Workload *workload, const EmbeddedFile *file)
{
    return arena_printf(workload->emitter->scratch, "file-%td", file - workload->shape.job->files.items + 1);
}

static json_t *config_map(const Workload *workload)
{
    json_t *object = kubernetes_object(workload, "v1", "ConfigMap");
    json_put(object, "immutable", json_true());
    json_put_text(json_section(object, "data"), "launch", workload->script);
    EACH (file, workload->shape.job->files) {
        const char *key = kubernetes_file_key(workload, file);
        Text contents = {0};
        bool is_text = utf8_valid_prefix(file->data, file->size) == file->size;
        if (is_text)
            text_add_bytes(&contents, file->data, file->size);
        else
            text_add_base64(&contents, file->data, file->size);
        json_put_text(json_section(object, is_text ? "data" : "binaryData"), key, text_string(&contents));
        text_free(&contents);
    }
    return object;
}

static json_t *namesake(const json_t *list, const json_t *wanted)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (json_equal(json_object_get(json_array_get(list, i), "name"), json_object_get(wanted, "name")))
            return json_array_get(list, i);
    return NULL;
}

/* Objects merge by key, and null removes one. Lists add up, but entries with one `name` merge. */
static void merge(json_t *into, json_t *patch)
{
    for (size_t i = 0; i < json_array_size(patch); i++) {
        json_t *entry = json_array_get(patch, i), *present = namesake(into, entry);
        if (present)
            merge(present, entry);
        else
            json_array_append(into, entry);
    }
    for (void *member = json_object_iter(patch); member; member = json_object_iter_next(patch, member)) {
        const char *key = json_object_iter_key(member);
        json_t *value = json_object_iter_value(member), *present = json_object_get(into, key);
        if (json_is_null(value))
            json_object_del(into, key);
        else if (present && json_typeof(present) == json_typeof(value) &&
                 (json_is_object(value) || json_is_array(value)))
            merge(present, value);
        else
            json_object_set(into, key, value);
    }
}

static void add_manifest(Text *text, const Workload *workload, ObjectMaker *make)
{
    json_t *objects = json_pack("[o]", config_map(workload));
    make(workload, objects);
    EACH (option, workload->shape.job->options) {
        json_t *patch =
            same_text(option->target, workload->emitter->name) ? parse_option(option, NULL) : NULL;
        merge(json_array_get(objects, json_array_size(objects) - 1), patch);
        json_decref(patch);
    }
    json_t *list = json_pack("{ss ss so}", "apiVersion", "v1", "kind", "List", "items", objects);
    text_add_json(text, list, JSON_INDENTED);
    text_add_char(text, '\n');
    json_decref(list);
}

/*
 * A name ends in a digest of all else in the manifest. So different jobs have different names, and the driver
 * can swap that word for its run's without touching a user's text, which would have to hold its own digest.
 */
void kubernetes_add_job(Workload workload, uint32_t number, ObjectMaker *make, Bundle *bundle)
{
    Arena *scratch = workload.emitter->scratch;
    Text manifest = {0}, name = {0};
    workload.name = arena_printf(scratch, "%s-%u", name_stem(scratch, workload.shape.job), number);
    add_manifest(&manifest, &workload, make);
    workload.name =
        arena_printf(scratch, "%s-%016" PRIx64, workload.name, hash_fnv1a(manifest.data, manifest.length));
    text_truncate(&manifest, 0);
    add_manifest(&manifest, &workload, make);
    bundle_add(bundle, ordered_job_file(scratch, number, "objects.json"), BUNDLE_DOCUMENT, &manifest);
    text_printf(&name, "%s\n", workload.name);
    bundle_add(bundle, ordered_job_file(scratch, number, "name"), BUNDLE_DATA, &name);
}
