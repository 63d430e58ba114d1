/* Which cluster is meant, and in which format. */
#include "compiler/lower/cluster.h"
#include "runtime/formats/rv2/rv2.h"

void reject_rival_clusters(Span second, const Cluster *first, Diagnostics *diagnostics)
{
    Diagnostic *rivals =
        report(diagnostics, E_CLUSTER, second, "there is more than one cluster to choose from");
    if (first)
        add_note_at(rivals, first->span, "another is here");
    add_advice(rivals, "pick one with `--cluster NAME`");
}

/* The file's own comes last. */
const Cluster *cluster_pick(const Program *program, const char *name, Diagnostics *diagnostics)
{
    const Cluster *picked = NULL, *rival = NULL;
    EACH (cluster, program->clusters) {
        if (name && !same_text((*cluster)->name, name))
            continue;
        rival = picked;
        picked = *cluster;
    }
    bool own_hides_used =
        rival && span_source(picked->span) == program->source && span_source(rival->span) != program->source;
    if (rival && !name && !own_hides_used)
        reject_rival_clusters(picked->span, rival, diagnostics);
    return picked;
}

ClusterWriter *cluster_writer_named(const char *name)
{
    return same_text(name, "rv2")   ? rv2_write_cluster
           : same_text(name, "rv1") ? cluster_write_rv1
           : same_text(name, "jgf") ? cluster_write_jgf
                                    : NULL;
}
