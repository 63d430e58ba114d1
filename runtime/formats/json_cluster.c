/*
 * A cluster in JSON is told by the keys of its first object, in whatever order they come. Each key that may
 * hold a huge value settles the matter at once, so little is read twice.
 */
#include "jslformats.h"
#include "runtime/formats/error.h"
#include "runtime/formats/jgf/jgf.h"
#include "runtime/formats/json/stream.h"
#include "runtime/formats/readers.h"
#include "runtime/formats/rv2/rv2.h"

typedef jslm_cluster *ClusterReader(Input *input, ClusterError *error);

enum { ANY_VALUE = ~0U >> 1, LONGEST_KEY = 16 };

static jslm_cluster *refuse_jobspec(Input *input, ClusterError *error)
{
    cluster_fail(error, CLUSTER_INVALID, input->position, "this is a jobspec, not a cluster");
    return NULL;
}

typedef struct {
    const char *key;
    unsigned kinds; /* of its value */
    ClusterReader *reader;
    bool certain; /* else it holds unless a certain sign follows */
} Sign;

static const Sign signs[] = {
    {"graph", ANY_VALUE, jgf_read, true},
    {"execution", ANY_VALUE, rv1_read, true},
    {"scheduling", TOKEN_OBJECT, rv1_read, true},
    {"resource", TOKEN_OBJECT, flux_config_read, true},
    {"config", TOKEN_ARRAY, flux_config_read, true},
    {"tasks", TOKEN_ARRAY, refuse_jobspec, true},
    {"resources", ANY_VALUE, rv2_read, false},
    {"type", TOKEN_STRING, rv2_read, false},
    {"bootstrap", TOKEN_OBJECT, flux_config_read, false},
    {"path", TOKEN_STRING, flux_config_read, false},
    {"exclude", TOKEN_STRING, flux_config_read, false},
};

typedef struct {
    ClusterError *error;
    ClusterReader *reader;
    bool settled, in_array;
    bool is_certain, has_type, is_like_jobspec;
    unsigned depth;
    char key[LONGEST_KEY + 1]; /* "" if it is longer */
    jslm_position start;
} Detector;

/* An array holds the objects of Rv2 or the entries of resource.config. */
static bool start(Detector *detector, const JsonToken *token)
{
    detector->start = json_token_position(token);
    detector->in_array = token->kind == TOKEN_ARRAY;
    detector->reader = detector->in_array ? flux_config_read : NULL;
    return token->kind & (TOKEN_OBJECT | TOKEN_ARRAY) ||
           cluster_fail(detector->error, CLUSTER_INVALID, detector->start,
                        "a cluster must be an object or an array, not %s", json_token_description(token));
}

static void weigh_member(Detector *detector, const JsonToken *value)
{
    if (value->kind == TOKEN_NUMBER && strcmp(detector->key, "version") == 0 && !detector->reader)
        detector->reader = value->text[0] == '1' ? rv1_read : rv2_read;
    detector->has_type |= strcmp(detector->key, "type") == 0;
    detector->is_like_jobspec |= strcmp(detector->key, "tasks") == 0 ||
                                 strcmp(detector->key, "attributes") == 0 ||
                                 (strcmp(detector->key, "resources") == 0 && value->kind != TOKEN_OBJECT);
    for (const Sign *sign = signs; sign < signs + sizeof signs / sizeof *signs; sign++)
        if (sign->kinds & value->kind && strcmp(detector->key, sign->key) == 0 &&
            (!detector->in_array || sign->reader == rv2_read)) {
            detector->reader = sign->reader;
            detector->settled = detector->is_certain = sign->certain;
        }
}

static bool read_token(void *context, const JsonToken *token)
{
    Detector *detector = context;
    if (detector->depth == 0 && !start(detector, token))
        return false;
    bool in_first_object = detector->depth == 1U + detector->in_array;
    if (token->kind == TOKEN_END) {
        detector->settled = detector->depth-- <= 1U + detector->in_array;
    } else if (token->kind == TOKEN_KEY && in_first_object) {
        size_t length = token->length <= LONGEST_KEY ? token->length : 0;
        *(char *)mempcpy(detector->key, token->text, length) = '\0';
    } else if (in_first_object) {
        weigh_member(detector, token);
    }
    detector->depth += (token->kind & (TOKEN_OBJECT | TOKEN_ARRAY)) != 0;
    return !detector->settled;
}

jslm_cluster *json_cluster_read(Input *input, ClusterError *error)
{
    Detector detector = {.error = error};
    input->is_marked = true;
    json_stream_read(input, read_token, &detector, error);
    if (!detector.settled)
        return NULL;
    input_rewind(input);
    if (detector.reader)
        return detector.reader(input, error);
    cluster_fail(error, CLUSTER_INVALID, detector.start,
                 "this is not a cluster: it has no \"graph\" (JGF), \"execution\" (Rv1), \"resources\" (Rv2) "
                 "or \"resource\" (Flux's configuration)");
    return NULL;
}

bool is_json_cluster(Input *input)
{
    Detector detector = {.error = &(ClusterError){0}};
    json_stream_read(input, read_token, &detector, detector.error);
    return detector.settled && detector.reader && detector.reader != refuse_jobspec &&
           (detector.is_certain || detector.has_type || !detector.is_like_jobspec);
}

jslm_status jslf_read_cluster(const char *text, size_t size, jslm_cluster **cluster, jslm_error *error)
{
    ClusterError fault;
    Input input = {.rest = size ? text : "", .rest_size = size};
    jslm_cluster *read = input_open(&input, &fault) ? json_cluster_read(&input, &fault) : NULL;
    input_close(&input);
    if (read)
        *cluster = read;
    return cluster_error_export(&fault, error);
}
