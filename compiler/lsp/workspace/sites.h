/* What each statement of a file became: in a template or a sweep, many things or none. */
#ifndef JSL_LSP_WORKSPACE_SITES_H
#define JSL_LSP_WORKSPACE_SITES_H

#include "compiler/ir/total.h"
#include "compiler/lsp/workspace/analysis.h"

/* A resource of a job, or else a part of a cluster. */
typedef struct {
    const Job *job;
    const Resource *resource;
    const Part *part;
    double vertices; /* that the part makes */
    bool counted;    /* false if an error spoilt its count, or one above it */
    bool multiplied; /* the counts above make it more than it says */
} Outcome;

typedef struct {
    const Statement *statement, *parent; /* the second is NULL at the top, and never an `if` */
    bool in_cluster;
    VECTOR(Outcome) outcomes;
    Jobs jobs; /* that it declares */
} Site;

typedef VECTOR(Site) Sites; /* in the order of the source */

Sites sites_of(Arena *arena, const Analysis *analysis);
/* The last that starts at or before the offset; NULL if there is none. */
Site *site_before(const Sites *sites, uint32_t offset);
/* Jobs, reservations and what batches hold, from every file. */
Jobs all_jobs(Arena *arena, const Program *program);
/* Whether it belongs to a sweep of which only some jobs were evaluated. */
bool job_is_sample(const Job *job);
/* Whether no error has spoilt its totals. */
bool job_is_counted(const Job *job);

/* One figure over several jobs or expansions. Zeroed is empty. */
typedef struct {
    Total bounds;
    uint32_t count;
    bool varies, sampled;
} Spread;

void spread_add(Spread *spread, Total total);
/* Of the site's outcomes; empty if any is not counted. */
Spread site_spread(const Site *site);
/* "16", "2..8" for a range that all ask for, and "16 to 64" where they differ. */
const char *spread_text(Arena *arena, Spread spread);
/* What to add to a figure that may not hold for the jobs left out; otherwise "". */
const char *sample_caveat(bool sampled);

#endif
