/* A program that embeds the matcher may have called setlocale. */
#include <criterion/criterion.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/formats/rv2/rv2.h"
#include "tests/unit/runtime/match/sketch.h"

/* Criterion gives each test a process of its own. */
static void use_decimal_comma(void)
{
    char folder[] = "/tmp/jsl-locale-XXXXXX";
    cr_assert_not_null(mkdtemp(folder));
    setenv("LOCPATH", folder, 1);
    cr_assert_eq(system("localedef -i de_DE -f ISO-8859-1 \"$LOCPATH/de_DE\""), 0); // NOLINT(cert-env33-c)
    const char *chosen = setlocale(LC_ALL, "de_DE");
    cr_assert_eq(system("rm -r \"$LOCPATH\""), 0); // NOLINT(cert-env33-c)
    cr_assert(chosen && strcmp(localeconv()->decimal_point, ",") == 0);
}

static void check_amount_read(void)
{
    FILE *file = fopen("fuzz/seeds/cluster/rv1-topology.json", "r"); /* it has a storage of 1.5 TiB */
    cr_assert_not_null(file);
    jslm_cluster *cluster = cluster_read_file(file, &(ClusterError){0});
    fclose(file);
    jslm_buffer text = {0};
    cr_assert(cluster && rv2_write_cluster(cluster, &text) == JSLM_OK);
    cr_expect(strstr(text.data, "\"size\":1536"), "%s", text.data);
    jslm_buffer_free(&text);
    jslm_cluster_free(cluster);
}

static void check_times_written(Sketch *sketch)
{
    jslm_buffer text = {0};
    const jslm_allocation *allocation = sketch->result.allocation;
    cr_assert_eq(jslm_write_rv1(allocation, sketch->workspace, &(jslm_rv1_options){.starttime = 1.5}, &text),
                 JSLM_OK);
    cr_assert_eq(rv2_write_allocation(sketch->cluster, allocation, &(Rv2Options){1.5, 2.25, false}, &text),
                 JSLM_OK);
    cr_expect(strstr(text.data, "\"starttime\":1.5") && strstr(text.data, "[1.5,2.25]"), "%s", text.data);
    jslm_buffer_free(&text);
}

Test(locale, with_a_decimal_comma_changes_nothing)
{
    use_decimal_comma();
    Sketch sketch = sketch_cluster("node @speed=1.5 { core }; node @speed=1.25 { core }");
    jslm_policy slowest = {.kind = JSLM_BY_ATTRIBUTE, .attribute = "speed"};
    cr_assert_eq(jslm_workspace_set_policy(sketch.workspace, &slowest, NULL), JSLM_OK);
    cr_assert_str_eq(sketch_match(&sketch, "slot { node }"), "allocated");
    cr_expect(strstr(sketch.rv1.data, "node1"), "%s", sketch.rv1.data);
    check_times_written(&sketch);
    check_amount_read();
    sketch_free(&sketch);
}
