/*
 * A record starts on a line that has its first key in column 1. scontrol quotes nothing, so a line of
 * someone's comment may look just so; it is told apart by lacking the telltale key.
 */
#include <stdarg.h>

#include "runtime/formats/error.h"
#include "runtime/formats/input.h"
#include "runtime/formats/model/records.h"
#include "runtime/formats/slurm/text.h"

typedef struct {
    void *context;
    ClusterError *error;
    const SlurmRecordKind *kind; /* NULL outside a record */
    jslm_buffer fields;
    const SlurmFreeText *free_text; /* that is being passed over */
    bool may_be_quoted;             /* the record before ended in free text */
} Reader;

static bool is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\r';
}

static bool has_key(const char *word, const char *key)
{
    return *word == *key && strncmp(word, key, strlen(key)) == 0 && word[strlen(key)] == '=';
}

static bool end_record(Reader *reader)
{
    if (!reader->kind || !reader->fields.data)
        return true;
    SlurmRecord record = {RECORDS(reader->fields, SlurmField), RECORD_COUNT(reader->fields, SlurmField)};
    reader->fields.length = 0;
    if (!slurm_field(&record, reader->kind->telltale_key))
        return reader->may_be_quoted ||
               slurm_fail(reader->error, record.fields, "%s=%.64s has no %s; is scontrol's output cut short?",
                          record.fields->key, record.fields->value, reader->kind->telltale_key);
    reader->may_be_quoted = reader->free_text;
    return reader->kind->visit(reader->context, &record);
}

static const SlurmFreeText *free_text_at(const SlurmRecordKind *kind, const char *word)
{
    for (size_t i = 0; i < sizeof kind->free_texts / sizeof *kind->free_texts; i++)
        if (kind->free_texts[i].key && has_key(word, kind->free_texts[i].key))
            return &kind->free_texts[i];
    return NULL;
}

static bool read_word(Reader *reader, char *word, jslm_position position)
{
    if (reader->free_text && !(reader->free_text->next_key && has_key(word, reader->free_text->next_key)))
        return true;
    reader->free_text = free_text_at(reader->kind, word);
    char *equals = strchr(word, '=');
    if (reader->free_text || !equals)
        return true;
    *equals = '\0';
    SlurmField field = {word, equals + 1, position, NULL};
    return RECORD_ADD(reader->fields, field) || cluster_fail_memory(reader->error);
}

static bool read_line(Reader *reader, char *at, jslm_position position)
{
    while (*at) {
        char *word = at;
        while (*at && !is_blank(*at))
            at++;
        char *end = at;
        while (is_blank(*at))
            at++;
        uint32_t width = input_count_characters(word, at);
        *end = '\0';
        if (!read_word(reader, word, position))
            return false;
        position.column += width;
    }
    return true;
}

bool slurm_records_each(char *text, const SlurmRecordKind *kinds, size_t kind_count, void *context,
                        ClusterError *error)
{
    Reader reader = {.context = context, .error = error};
    bool ok = true;
    for (jslm_position position = {1, 1}; ok && text; position.line++) {
        char *line = strsep(&text, "\n");
        for (const SlurmRecordKind *kind = kinds; kind < kinds + kind_count; kind++)
            if (has_key(line, kind->first_key)) {
                ok = end_record(&reader);
                reader.kind = kind;
                reader.free_text = NULL;
            }
        ok = ok && (!reader.kind || read_line(&reader, line, position));
    }
    ok = ok && end_record(&reader);
    jslm_buffer_free(&reader.fields);
    return ok;
}

const SlurmField *slurm_field(const SlurmRecord *record, const char *key)
{
    for (const SlurmField *field = record->fields; field < record->fields + record->count; field++)
        if (*field->key == *key && strcmp(field->key, key) == 0)
            return field;
    return NULL;
}

bool slurm_fail(ClusterError *error, const SlurmField *field, const char *format, ...)
{
    char message[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (cluster_ok(error) && field->file)
        snprintf(error->file, sizeof error->file, "%s", field->file);
    return cluster_fail(error, CLUSTER_INVALID, field->position, "%s", message);
}
