/* The parts of writing a folded outline as Rv2. Each adds to the output, and leaves any failure there. */
#ifndef JSL_FORMATS_RV2_WRITER_H
#define JSL_FORMATS_RV2_WRITER_H

#include "runtime/formats/json/out.h"
#include "runtime/formats/model/fold.h"
#include "runtime/formats/rv2/rv2.h"

typedef struct {
    const Outline *outline;
    Rv2Options options;
    Writer json;
} Rv2Writer;

/* Ends the object before, and starts one of this type. */
void rv2_start_object(Rv2Writer *writer, const char *type);

/* The value of "resources". */
void rv2_write_tree(Rv2Writer *writer);
/* The first object's keys that tell of hosts, and then the objects that give them attributes. */
void rv2_write_hosts(Rv2Writer *writer);
void rv2_write_edges(Rv2Writer *writer);

#endif
