/* The base protocol: each message is a header that gives its length, a blank line and a body. */
#ifndef JSL_LSP_PROTOCOL_FRAMING_H
#define JSL_LSP_PROTOCOL_FRAMING_H

#include "compiler/base/json.h"

/* Zeroed is at the start of a stream. */
typedef struct {
    Text bytes;
    size_t taken;
    size_t to_skip; /* of a body that is too large */
} Inbox;

typedef enum { FRAME_NONE, FRAME_BODY, FRAME_TOO_LARGE } FrameKind;

void inbox_add(Inbox *inbox, const char *bytes, size_t size);
/* The next whole message, good until the next `inbox_add`. Whatever is no header is passed over. */
FrameKind inbox_take(Inbox *inbox, const char **body, size_t *size);

/* NULL, with the error, if the body is not JSON. The text of a document need not be Unicode. */
json_t *parse_body(const char *body, size_t size, json_error_t *error);

/* Takes over `message`. */
void text_add_frame(Text *out, json_t *message);

#endif
