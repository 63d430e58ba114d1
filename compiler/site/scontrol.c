#include "compiler/site/scontrol.h"

#include <ctype.h>
#include <stdlib.h>

#include "compiler/site/parts.h"

typedef struct {
    Arena *arena;
    Records records;
} Collector;

static bool collect(void *context, const SlurmRecord *record)
{
    Collector *collector = context;
    const SlurmField *fields = arena_copy(collector->arena, record->fields, record->count * sizeof *fields);
    PUSH(collector->arena, collector->records, (SlurmRecord){fields, record->count});
    return true;
}

bool records_of(Arena *arena, const char *text, SlurmRecordKind kind, Records *records, ClusterError *error)
{
    Collector collector = {.arena = arena};
    kind.visit = collect;
    bool ok = slurm_records_each(arena_strdup(arena, text), &kind, 1, &collector, error);
    *records = collector.records;
    if (!ok)
        understood(NULL, "scontrol", error);
    return ok;
}

const char *field_of(SlurmRecord record, const char *key)
{
    const SlurmField *field = slurm_field(&record, key);
    return field && !same_text(field->value, "(null)") ? field->value : "";
}

uint64_t number_of(SlurmRecord record, const char *key)
{
    const char *value = field_of(record, key);
    return isdigit((unsigned char)*value) ? strtoull(value, NULL, 10) : 0;
}
