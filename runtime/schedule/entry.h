/* An entry is one booking as a state file has it: a JSON object. */
#ifndef JSL_RUNTIME_SCHEDULE_ENTRY_H
#define JSL_RUNTIME_SCHEDULE_ENTRY_H

#include "runtime/formats/json/stream.h"
#include "runtime/schedule/parts.h"

/* ---- entry_read.c ---- */

/* What every entry is read for. */
typedef struct {
    int64_t start, end, within; /* `within` is an index, or negative */
    bool is_reservation, by_shape, continues, waits_as_before;
    WaitKind waits_for;
    uint32_t awaited_count;
    uint32_t keys;     /* a bit for each that has come */
    const char *wrong; /* the first key whose value is */
} EntryOutline;

/* Start from {0}, and end with entry_reader_free. One serves any number of entries. */
typedef struct {
    EntryOutline outline;
    jslm_buffer name;
    jslm_buffer awaited; /* names, each with its NUL */
    unsigned depth;      /* 0 between entries */
    unsigned key;
    const jslm_cluster *cluster;
    Booking *details;   /* takes the rest, if that is wanted */
    jslm_status status; /* of getting the details */
    jslm_error error;
} EntryReader;

void entry_reader_free(EntryReader *reader);
/* Takes the next token, and says whether the entry is complete. Then ask entry_verdict. */
bool entry_take(EntryReader *reader, const JsonToken *token);
/* `index` is the entry's place among the bookings, for the message. */
jslm_status entry_verdict(EntryReader *reader, uint32_t index, jslm_error *error);
/* Reads one in full, into a zeroed booking whose details are then to be freed, also after a failure. */
jslm_status entry_read(const jslm_cluster *cluster, const char *text, size_t length, uint32_t index,
                       Booking *details, jslm_error *error);

/* With no limit on a string's length, as an allocation may be of any size. */
bool read_json_text(Input *input, JsonVisitor *visit, void *context, ClusterError *error);

static inline bool token_is(const JsonToken *token, const char *text)
{
    return token->length == strlen(text) && memcmp(token->text, text, token->length) == 0;
}

/* ---- entry_write.c ---- */

/* `waits_as_before` leaves the names of what it waits for to the entry before it. */
void entry_write(Writer *out, const jslm_cluster *cluster, const Booking *booking, bool waits_as_before);
/* Of these vertices, which are hosts. */
void write_hostlist(Writer *out, const jslm_cluster *cluster, const uint32_t *hosts, size_t count);

#endif
