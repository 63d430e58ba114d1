#include "compiler/target/local/status_line.h"

#include "compiler/base/render/render.h"
#include "compiler/base/timestamp.h"

static void add_count(Text *line, uint32_t count, const char *word)
{
    if (count)
        text_printf(line, ", %u %s", count, word);
}

void text_add_status_line(Text *line, const StatusLine *status)
{
    int seconds = (int)status->seconds;
    text_printf(line, "[%d:%02d] %u of %u ended", seconds / 60, seconds % 60, status->ended, status->total);
    add_count(line, status->failed, "failed");
    add_count(line, status->skipped, "skipped");
    add_count(line, status->waiting, "waiting");
    EACH (name, status->running) {
        text_add(line, name == status->running.items ? " | running " : ", ");
        text_add_visible(line, *name);
    }
    if (status->next_start) {
        text_add(line, " | next not before ");
        text_add_timestamp(line, status->next_start);
    }
}
