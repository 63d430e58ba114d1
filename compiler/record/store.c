/* Where records are kept. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "compiler/base/disk.h"
#include "compiler/record/files.h"
#include "compiler/record/history.h"

/* The XDG specification has a relative path ignored. */
static const char *programs_folder(Arena *arena)
{
    const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
    if (state && *state == '/')
        return arena_printf(arena, "%s/jsl/programs", state);
    return home && *home == '/' ? arena_printf(arena, "%s/.local/state/jsl/programs", home) : NULL;
}

static const char *real_path(Arena *arena, const char *path)
{
    char resolved[PATH_MAX];
    return arena_strdup(arena, realpath(path, resolved) ? resolved : path);
}

/* The file itself may be gone by now, or be a link that someone turns. */
static const char *absolute_file(Arena *arena, const char *file)
{
    const char *slash = strrchr(file, '/');
    const char *folder = slash ? arena_strndup(arena, file, (size_t)(slash - file) + 1) : ".";
    return arena_printf(arena, "%s/%s", real_path(arena, folder), slash ? slash + 1 : file);
}

void history_complain(History *history, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    map_put(history->arena, &history->troubles, arena_vprintf(history->arena, format, arguments), history);
    va_end(arguments);
}

static void list_records(History *history)
{
    Strings names = list_folder(history->arena, history->folder, "");
    EACH (name, names) {
        size_t digits = strspn(*name, "0123456789");
        if ((*name)[digits] || **name == '0' || digits > 9)
            continue;
        Record *record = NEW(history->arena, Record);
        *record = (Record){.arena = history->arena,
                           .folder = arena_printf(history->arena, "%s/%s", history->folder, *name),
                           .number = (uint32_t)strtoul(*name, NULL, 10),
                           .lock = -1};
        record->fault = read_header(record);
        if (!record->fault && !history->tracker_of(record->system))
            record->fault = "is from a later release of jsl, which knows more systems";
        if (history->directory) /* which need not be UTF-8, as the header must */
            record->directory = history->directory;
        PUSH(history->arena, history->records, record);
    }
}

History *history_open(Arena *arena, const char *file, TrackerFinder *tracker_of)
{
    History *history = NEW(arena, History);
    *history = (History){.arena = arena,
                         .tracker_of = tracker_of,
                         .file = absolute_file(arena, file),
                         .directory = real_path(arena, ".")};
    uint64_t key = hash_fnv1a(history->directory, strlen(history->directory) + 1);
    key = hash_fnv1a_from(key, history->file, strlen(history->file));
    const char *programs = programs_folder(arena);
    if (programs) {
        history->folder = arena_printf(arena, "%s/%016llx", programs, (unsigned long long)key);
        list_records(history);
    }
    return history;
}

Histories all_histories(Arena *arena, TrackerFinder *tracker_of)
{
    Histories histories = {0};
    const char *programs = programs_folder(arena);
    Strings keys = programs ? list_folder(arena, programs, "") : (Strings){0};
    EACH (key, keys) {
        History *history = NEW(arena, History);
        *history = (History){
            .arena = arena, .tracker_of = tracker_of, .folder = arena_printf(arena, "%s/%s", programs, *key)};
        list_records(history);
        PUSH(arena, histories, history);
    }
    return histories;
}

Record *history_record(const History *history, uint32_t number)
{
    EACH (record, history->records)
        if ((*record)->number == number)
            return *record;
    return NULL;
}

bool history_read(History *history, Record *record)
{
    if (!record->fault && !record->is_read)
        record->fault = read_body(record);
    record->is_read = true;
    if (record->fault)
        history_complain(history, "the record %s %s; it is left alone", record->folder, record->fault);
    else if (record->blemish)
        history_complain(history, "in the record %s, %s", record->folder, record->blemish);
    return !record->fault;
}

static bool make_folder(const History *history)
{
    errno = ENOENT;
    return history->folder && make_folders(history->arena, history->folder, 0700);
}

/* Pruning may remove an unused folder, lock and all, so the file must still be the one of that name. */
int history_lock(const History *history, bool waits)
{
    while (make_folder(history)) {
        const char *path = arena_printf(history->arena, "%s/" LOCK_FILE, history->folder);
        int lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
        if (lock < 0)
            break;
        struct stat held, named;
        int failure = flock(lock, LOCK_EX | (waits ? 0 : LOCK_NB)) == 0 ? 0 : errno;
        if (!failure && fstat(lock, &held) == 0 && stat(path, &named) == 0 && held.st_ino == named.st_ino)
            return lock;
        close(lock);
        errno = failure;
        if (failure)
            break;
    }
    return -1;
}

/* A rename fails onto a folder that holds anything, so no two get one number. */
static int put_in_place(const History *history, Record *record)
{
    uint32_t count = history->records.count;
    for (record->number = count ? history->records.items[count - 1]->number + 1 : 1;; record->number++) {
        const char *folder = arena_printf(record->arena, "%s/%u", history->folder, record->number);
        if (rename(record->folder, folder) == 0) {
            record->folder = folder;
            return 0;
        }
        if (errno != ENOTEMPTY && errno != EEXIST)
            return errno;
    }
}

const char *history_add(const History *history, Record *record)
{
    if (!history->folder)
        return "neither XDG_STATE_HOME nor HOME names a folder";
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    char *draft = arena_printf(record->arena, "%s/" DRAFT_PREFIX "XXXXXX", history->folder);
    record->folder = draft;
    record->file = history->file;
    record->directory = history->directory;
    record->host = arena_strdup(record->arena, host);
    record->time = time(NULL);
    record->has_author = true;
    int failure = make_folder(history) && mkdtemp(draft) ? write_record(record) : errno;
    failure = failure ? failure : put_in_place(history, record);
    if (!failure)
        return NULL;
    remove_folder(draft);
    return arena_printf(record->arena, "cannot write %s: %s", history->folder, strerror(failure));
}
