/* What the server keeps, and the parts of it that keep it. Handlers of features need only protocol/request.h.
 */
#ifndef JSL_LSP_WORKSPACE_STATE_H
#define JSL_LSP_WORKSPACE_STATE_H

#include <sys/stat.h>

#include "compiler/lsp/protocol/framing.h"
#include "compiler/lsp/protocol/request.h"
#include "compiler/lsp/protocol/server.h"
#include "compiler/lsp/workspace/keeper.h"
#include "compiler/target/target.h"
#include "jslmatch.h"

/* How far a document's findings answer for its text. */
typedef enum {
    DIAGNOSIS_STALE,
    DIAGNOSIS_QUICK, /* a worker has yet to make all of a sweep, or to try the cluster */
    DIAGNOSIS_DONE,
} Diagnosis;

typedef struct Document {
    struct Document *next;
    Arena arena;
    const char *uri, *path, *identity;
    Text text;
    json_int_t version;
    Analysis *analysis; /* NULL after a change */
    json_t *findings;   /* lists of the protocol's diagnostics, by URI */
    Diagnosis diagnosis;
    bool unpublished;
} Document;

/* What the user chose. */
typedef struct {
    Arena arena;
    const Target *target;
    Map defines;
    const char *cluster_name, *cluster_path; /* at most one */
} Choices;

/* The cluster of a file, or of the live scheduler. */
typedef struct {
    Keeper kept, coming;
    jslm_cluster *cluster; /* only in a keeper */
    bool is_asked;
    struct timespec saved; /* when the file was */
    double asked_at;       /* when the scheduler was */
} Site;

struct Server {
    ServerOptions options;
    ServerPhase phase;
    bool has_exited;
    Inbox inbox;
    json_t *arrived;   /* messages to serve, each in a list of one; a string says why one is no JSON */
    size_t served;     /* of those */
    json_t *cancelled; /* as keys, the ids that a cancellation among the unserved names */
    Text output;
    Client client;
    Choices choices;
    Site site;
    json_t *folders;     /* the workspace's paths, as keys */
    Document *documents; /* the one last opened or edited comes first */
    json_t *shown;       /* as keys, the URIs that have diagnostics showing */
    Worker checker, previewer;
    Document *checked;  /* what the checker is at */
    double publish_by;  /* when to stop waiting for it; 0 if nothing waits */
    json_t *previewed;  /* the id of the request that the previewer is at */
    json_t *current_id; /* of the request in hand; a handler that answers later takes it */
};

enum {
    PARSE_ERROR = -32700,
    INVALID_REQUEST = -32600,
    METHOD_NOT_FOUND = -32601,
    NOT_INITIALIZED = -32002,
    REQUEST_CANCELLED = -32800,
};

/* protocol/server.c: these take over their JSON. */
void notify(Server *server, const char *method, json_t *params);
void respond(Server *server, json_t *id, json_t *response);
json_t *error_response(int code, const char *message);
void tell_user(Server *server, const char *format, ...) PRINTF_LIKE(2);

/* protocol/methods.c: a method is a notification, or else a request that takes this from its parameters. */
typedef enum { NOTIFIES, TAKES_NOTHING, TAKES_DOCUMENT, TAKES_POSITION, TAKES_RANGE } Takes;

typedef struct {
    const char *name;
    Takes takes;
    Handler *handler;
    const char *capability, *options; /* its key among the server's capabilities, and the value as JSON */
} Method;

const Method *method_named(const char *name, bool is_notification);
json_t *server_capabilities(void);

/* protocol/lifecycle.c */
Handler handle_initialize, handle_initialized, handle_shutdown, handle_folders_changed;

/* choices.c */
Handler handle_configuration_changed;
void choose(Server *server, json_t *options);
void choices_free(Choices *choices);

/* cluster.c */
/* Starts to load it if that is due, and hears whether it has loaded. */
void refresh_cluster(Server *server);
void expire_live_cluster(Server *server);
void forget_cluster(Server *server);
/* Has `diagnose_in_full` called in a process that has the cluster, if one has. */
bool start_checker(Server *server);
bool has_cluster_work(const Server *server, const Program *program);
void check_on_cluster(const Server *server, const Program *program, Diagnostics *diagnostics);

/* document.c */
Handler handle_open, handle_change, handle_close, handle_save, handle_files_changed;
Document *document_at(const Server *server, const char *uri);
Document *document_identified(const Server *server, const char *identity);
Analysis *document_analysis(Server *server, Document *document);
/* Forgets what was made from that file, or from those in that folder; from any, for NULL. */
void forget_readers_of(Server *server, const char *identity);
void document_free(Document *document);
/* The folders, the open documents and which of them is checked, for an older copy of this process to take. */
void add_buffers(const Server *server, Text *out);
bool take_buffers(Server *server, FILE *stream);

/* analysis.c: as fast as typing needs; or with nothing left out, however long it takes. */
typedef enum { EFFORT_QUICK, EFFORT_FULL } Effort;

Analysis *analysis_of_document(Server *server, const Document *document, Effort effort);
/* Of the file at an absolute path, open or not. NULL if it cannot be read. */
Analysis *analysis_of_file(Server *server, const char *path, Effort effort);
bool analysis_is_partial(const Analysis *analysis);

/* protocol/uri.c */
/* What is no `file:` URI stands for itself. */
const char *uri_path(Arena *arena, const char *uri);
const char *path_uri(Arena *arena, const char *path);
/* The same for every name of one file, whether or not it exists yet. */
const char *path_identity(const Server *server, Arena *arena, const char *path);
/* The same, but a symbolic link at the path's end is not followed. */
const char *link_identity(const Server *server, Arena *arena, const char *path);
/* A buffer that is no file yet names others from the workspace's folder. */
const char *rooted_path(const Server *server, Arena *arena, const char *path);

/* library.c: an editor can open only files, so the standard library is written to the user's cache. */
const char *library_file(const Server *server, Arena *arena, const Source *module);
bool is_library_file(Arena *arena, const char *path);

/* protocol/place.c: false if `position` is none. One past the end of its line or of the text is at that end.
 */
bool read_position(const Client *client, const char *text, size_t length, const json_t *position,
                   uint32_t *offset);

/* protocol/diagnostics.c: the analysis's diagnostics in the protocol's form, by URI. */
json_t *findings_json(Server *server, Analysis *analysis);
/* Hands `item` to the list under `key`, made if there is none. */
void add_to_list(json_t *object, const char *key, json_t *item);

/* diagnosis.c */
void diagnose_quickly(Server *server, Document *document);
json_t *diagnose_in_full(void *context);
void diagnose_all(Server *server);
/* Shows the diagnostics of each URI among the keys as they now are. */
void publish(Server *server, json_t *uris);
/* Those that any open document finds at the URI, each once. */
json_t *findings_at(const Server *server, const char *uri);

/* features/preview.c */
Handler handle_command, handle_cancel;
void collect_preview(Server *server);

#endif
