/* Fills page/page.html with the style, the script and the schedule as JSON, which page/data.js describes. */
#include "compiler/base/json.h"
#include "compiler/base/render/render.h"
#include "compiler/schedule/view/overlap.h"
#include "compiler/schedule/view/views.h"

/* The Makefile embeds these. */
extern const char schedule_page[], schedule_style[], schedule_script[];

/* A JSON string that hides nothing from the reader, and has no `<` to end the element that it stands in. */
static void add_string(Text *out, const char *string)
{
    Text visible = {0};
    Text quoted = {0};
    text_add_visible(&visible, string);
    text_add_json_string(&quoted, text_string(&visible));
    for (const char *byte = text_string(&quoted); *byte; byte++) {
        if (*byte == '<')
            text_add(out, "\\u003c");
        else
            text_add_char(out, *byte);
    }
    text_free(&visible);
    text_free(&quoted);
}

static void add_string_member(Text *out, const char *key, const char *value)
{
    if (!value)
        return;
    text_printf(out, ",\"%s\":", key);
    add_string(out, value);
}

/* Call before each item of a list. */
static void separate(Text *out)
{
    if (out->data[out->length - 1] != '[')
        text_add_char(out, ',');
}

static void add_strings_member(Text *out, const char *key, const Names *strings)
{
    if (!strings->count)
        return;
    text_printf(out, ",\"%s\":[", key);
    EACH (string, *strings) {
        separate(out);
        add_string(out, *string);
    }
    text_add_char(out, ']');
}

/* One for each kind, or none for NULL. */
static void add_amounts(Text *out, const HostIndex *index, const uint64_t *amounts)
{
    text_add_char(out, '[');
    for (uint32_t kind = 0; amounts && kind < index->kinds.count; kind++) {
        separate(out);
        text_printf(out, "%ju", (uintmax_t)amounts[kind]);
    }
    text_add_char(out, ']');
}

static void add_holding(Text *out, const HostIndex *index, const Entry *entry)
{
    const Footprint *footprint = &entry->footprint;
    text_printf(out, ",\"held\":{\"start\":%jd", (intmax_t)entry->booking->start);
    if (entry->booking->end != FOREVER)
        text_printf(out, ",\"end\":%jd", (intmax_t)entry->booking->end);
    add_string_member(out, "hostlist", footprint->hostlist);
    text_printf(out, ",\"nodes\":%.12g,\"amounts\":", footprint->nodes);
    add_amounts(out, index, footprint->amounts);
    text_add(out, ",\"takes\":[");
    EACH (take, footprint->takes) {
        separate(out);
        text_printf(out, "[%u,%u,%u,%d,%ju,%ju]", take->first_host, take->host_count, take->kind,
                    (int)take->hold, (uintmax_t)take->offset, (uintmax_t)take->amount);
    }
    text_add(out, "]}");
}

static void add_booking(Text *out, Survey *survey, const Entry *entry)
{
    const Booking *booking = entry->booking;
    separate(out);
    text_printf(out, "\n{\"status\":\"%s\"", shown_status(booking));
    add_string_member(out, "name", booking->name);
    add_string_member(out, "title", source_of(booking).title);
    text_add(out, booking->is_reservation ? ",\"reservation\":true" : "");
    const Entry *within = survey_find(survey, booking->within);
    if (within)
        text_printf(out, ",\"within\":%u", within->number);
    add_string_member(out, "bank", booking->bank);
    add_string_member(out, "user", booking->user);
    add_string_member(out, "reason", booking->reason);
    add_string_member(out, "waits", wait_phrase(&survey->arena, entry));
    add_strings_member(out, "users", &booking->users);
    add_strings_member(out, "groups", &booking->groups);
    if (booking->allocation)
        add_holding(out, &survey->index, entry);
    text_add_char(out, '}');
}

static void add_kinds(Text *out, const HostIndex *index)
{
    text_add(out, ",\n\"kinds\":[");
    EACH (kind, index->kinds) {
        separate(out);
        text_add(out, "{\"type\":");
        add_string(out, kind->type);
        add_string_member(out, "unit", kind->unit);
        text_add_char(out, '}');
    }
    text_add_char(out, ']');
}

/* Neighbours that are alike are written once. */
static void add_stocks(Text *out, const HostIndex *index)
{
    size_t size = index->kinds.count * sizeof(uint64_t);
    text_add(out, ",\n\"stocks\":[");
    for (uint32_t first = 0, next = 0; first < index->hosts.count; first = next) {
        const Host *host = &index->hosts.items[first];
        while (next < index->hosts.count && !memcmp(index->hosts.items[next].stock, host->stock, size) &&
               !memcmp(index->hosts.items[next].usable, host->usable, size))
            next++;
        separate(out);
        text_printf(out, "{\"hosts\":%u,\"all\":", next - first);
        add_amounts(out, index, host->stock);
        text_add(out, ",\"usable\":");
        add_amounts(out, index, host->usable);
        text_add_char(out, '}');
    }
    text_add_char(out, ']');
}

static void add_excesses(Text *out, Survey *survey)
{
    Overlap overlap = overlap_of(survey);
    text_add(out, ",\n\"excesses\":[");
    EACH (excess, overlap.excesses) {
        separate(out);
        text_printf(out, "[%jd,%jd,%.12g,%.12g]", (intmax_t)excess->start, (intmax_t)excess->end,
                    excess->used, excess->idle);
    }
    text_add_char(out, ']');
}

static void add_hosts(Text *out, const HostIndex *index)
{
    text_add(out, ",\n\"hosts\":[");
    EACH (host, index->hosts) {
        separate(out);
        add_string(out, host->name);
    }
    text_add(out, "],\n\"down\":[");
    for (uint32_t host = 0; host < index->hosts.count; host++) {
        if (!index->hosts.items[host].down)
            continue;
        separate(out);
        text_add_integer(out, host);
    }
    text_add_char(out, ']');
}

static void add_data(Text *out, const Schedule *schedule)
{
    Survey survey = survey_of(schedule, SURVEY_CURRENT);
    text_printf(out, "{\"now\":%jd", (intmax_t)schedule->now);
    add_string_member(out, "live", survey_live_summary(&survey));
    text_add(out, survey.lists_live ? ",\"listsLive\":true" : "");
    add_hosts(out, &survey.index);
    add_kinds(out, &survey.index);
    add_stocks(out, &survey.index);
    add_excesses(out, &survey);
    text_add(out, ",\n\"bookings\":[");
    EACH (entry, survey.entries)
        add_booking(out, &survey, *entry);
    text_add(out, "],\n\"path\":[");
    CriticalPath path = critical_path_of(&survey);
    EACH (step, path) {
        separate(out);
        text_printf(out, "{\"booking\":%u,\"cause\":\"%s\"}", step->entry->number,
                    wait_kind_name(step->cause));
    }
    text_add(out, "]}");
    arena_free(&survey.arena);
}

/* Copies the page up to a marker, and returns what follows the marker. */
static const char *copy_until(Text *out, const char *page, const char *marker)
{
    const char *found = strstr(page, marker);
    text_add_bytes(out, page, (size_t)(found - page));
    return found + strlen(marker);
}

void schedule_show_html(const Schedule *schedule, Text *out)
{
    const char *rest = copy_until(out, schedule_page, "/* style */");
    text_add(out, schedule_style);
    rest = copy_until(out, rest, "/* data */");
    add_data(out, schedule);
    rest = copy_until(out, rest, "/* script */");
    text_add(out, schedule_script);
    text_add(out, rest);
}
