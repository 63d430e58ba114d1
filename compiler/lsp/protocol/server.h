/* The language server (LSP 3.17), apart from its streams: bytes go in, and framed messages come out. */
#ifndef JSL_LSP_PROTOCOL_SERVER_H
#define JSL_LSP_PROTOCOL_SERVER_H

#include "compiler/base/source.h"

typedef struct Server Server;

typedef struct {
    Loader loader;
    const char *version;
    bool uses_system; /* it may list folders, read a cluster, write the standard library out, and fork */
} ServerOptions;

Server *server_new(ServerOptions options);
void server_free(Server *server);

/* Takes any piece of the input. Give it all that has arrived, so that it knows what is cancelled. */
void server_receive(Server *server, const char *bytes, size_t size);
/* Serves the first message that waits. False if none does. */
bool server_serve(Server *server);
/* Call when no input is waiting: serves what is left, diagnoses what has changed, and hears from the workers.
 */
void server_catch_up(Server *server);
/* What is to be written. The caller empties it. */
Text *server_output(Server *server);

enum { SERVER_WORKERS = 3 };
/*
 * Besides on input, catch up when one of these descriptors can be read (-1: none), or after the milliseconds
 * that this returns (-1: never).
 */
int server_waits_for(const Server *server, int descriptors[SERVER_WORKERS]);

typedef enum { SERVER_NEW, SERVER_RUNNING, SERVER_SHUT_DOWN } ServerPhase;
ServerPhase server_phase(const Server *server);
bool server_has_exited(const Server *server);

#endif
