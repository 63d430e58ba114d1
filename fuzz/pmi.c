/*
 * Whatever the tasks write, the PMI-1 server answers in whole lines, each to a rank that has asked and has
 * had no answer, and its complaints are printable. A byte from 1 to RANKS makes that rank the writer.
 */
#include <ctype.h>

#include "compiler/base/text.h"
#include "compiler/target/local/mpi/pmi1.h"
#include "fuzz/require.h"

enum { RANKS = 3 };

typedef struct {
    int unanswered;
    bool is_at_fault;
} Writer;

static void check_answer(void *context, uint32_t rank, const char *line)
{
    Writer *writers = context;
    REQUIRE(rank < RANKS && writers[rank].unanswered-- > 0);
    REQUIRE(starts_with(line, "cmd=") && strcspn(line, "\n") == strlen(line) - 1);
}

static void check_news(void *context, const News *news)
{
    Writer *writers = context;
    REQUIRE(news->rank < RANKS);
    writers[news->rank].is_at_fault = news->kind == NEWS_FAULT;
    for (const char *at = news->text; *at; at++)
        REQUIRE(isprint((unsigned char)*at));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena arena = {0};
    Writer writers[RANKS] = {0};
    Pmi1Server server = {.arena = &arena,
                         .name = "w",
                         .size = RANKS,
                         .apps = (const uint32_t[RANKS]){0, 1, 1},
                         .send = check_answer,
                         .tell = check_news,
                         .context = writers};
    uint32_t rank = 0;
    for (size_t i = 0; i < size; i++) {
        if (data[i] >= 1 && data[i] <= RANKS) {
            rank = data[i] - 1;
        } else if (!writers[rank].is_at_fault) {
            writers[rank].unanswered += data[i] == '\n';
            bool is_heard = pmi1_receive(&server, rank, (const char *)data + i, 1);
            REQUIRE(is_heard != writers[rank].is_at_fault);
        }
    }
    arena_free(&arena);
    return 0;
}
