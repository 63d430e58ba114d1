/*
 * Any bytes, parted at form feeds into the files of a record, are named as damaged or give every job a state.
 * No job has succeeded unless some line says so. An end that was seen is saved.
 */
#include <stdio.h>
#include <stdlib.h>

#include "compiler/base/disk.h"
#include "compiler/record/files.h"
#include "compiler/record/history.h"
#include "fuzz/require.h"

static char folder[] = "/tmp/jsl-fuzz-XXXXXX";

static const char *forget(Record *record, const Entries *entries)
{
    (void)record, (void)entries;
    return NULL;
}

static const Tracker *tracker_of(const char *system)
{
    static const Tracker forgetful = {.look = forget};
    return *system ? &forgetful : NULL;
}

static void clear_up(void)
{
    remove_folder(folder);
}

static void write_files(Arena *arena, const char *record, const char *data, size_t size)
{
    static const char *const names[] = {HEADER_FILE, JOBS_FILE, AUTHOR_FILE, WITNESS_FOLDER "/host.jsonl",
                                        CANCEL_PREFIX "1.jsonl"};
    REQUIRE(make_folders(arena, arena_printf(arena, "%s/" WITNESS_FOLDER, record), 0700));
    for (size_t i = 0; i < LENGTH_OF(names); i++) {
        const char *end = size ? memchr(data, '\f', size) : NULL;
        size_t length = end ? (size_t)(end - data) : size;
        FILE *file = fopen(arena_printf(arena, "%s/%s", record, names[i]), "w");
        REQUIRE(file && fwrite(data, 1, length, file) == length && fclose(file) == 0);
        data += length + (end != NULL);
        size -= length + (end != NULL);
    }
}

static void check_record(History *history, Record *record)
{
    Entries active = {0};
    EACH (item, record->entries) {
        const Entry *entry = *item;
        REQUIRE(entry->origin && entry->now.state < JOB_STATES);
        REQUIRE(entry->now.state != JOB_SUCCEEDED || entry->told.state == JOB_SUCCEEDED ||
                entry->witnessed.state == JOB_SUCCEEDED);
        if (!active.count)
            PUSH(history->arena, active, entry->origin);
    }
    const Record *again = record_reread(history->arena, record);
    REQUIRE(again && again->entries.count == record->entries.count);
    for (uint32_t i = 0; i < again->entries.count; i++) {
        const Entry *entry = record->entries.items[i];
        /* A name that is not UTF-8 cannot have been written by jsl. */
        if (entry->id && !entry->kept_number && state_is_final(entry->now.state) &&
            utf8_valid_prefix(entry->name, strlen(entry->name)) == strlen(entry->name))
            REQUIRE(state_is_final(again->entries.items[i]->told.state));
    }
    REQUIRE(history_cancel(history, &active, false));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!same_text(getenv("XDG_STATE_HOME"), folder)) {
        REQUIRE(mkdtemp(folder) && atexit(clear_up) == 0);
        setenv("XDG_STATE_HOME", folder, true);
    }
    Arena arena = {0};
    const char *path = arena_printf(&arena, "%s/2", history_open(&arena, "p.jsl", tracker_of)->folder);
    write_files(&arena, path, (const char *)data, size);
    History *history = history_open(&arena, "p.jsl", tracker_of);
    if (history_look(history, history->records.items[0]))
        check_record(history, history->records.items[0]);
    else
        REQUIRE(history->troubles.entries.count);
    remove_folder(path);
    arena_free(&arena);
    return 0;
}
