/* One table of units, and exact arithmetic on their ratios. */
#include "runtime/util/units.h"

#include <strings.h>

__extension__ typedef unsigned __int128 Wide;

typedef enum { BYTES, WATTS, BITS_A_SECOND } Dimension;

typedef struct {
    char name[8];
    Dimension dimension;
    uint64_t scale;
} Unit;

#define KILO 1000ULL
#define MEGA (KILO * KILO)
#define GIGA (KILO * MEGA)
#define TERA (KILO * GIGA)
#define PETA (KILO * TERA)

static const Unit units[] = {
    {"B", BYTES, 1},
    {"KB", BYTES, KILO},
    {"MB", BYTES, MEGA},
    {"GB", BYTES, GIGA},
    {"TB", BYTES, TERA},
    {"PB", BYTES, PETA},
    {"KiB", BYTES, 1ULL << 10},
    {"MiB", BYTES, 1ULL << 20},
    {"GiB", BYTES, 1ULL << 30},
    {"TiB", BYTES, 1ULL << 40},
    {"PiB", BYTES, 1ULL << 50},
    {"K", BYTES, 1ULL << 10},
    {"M", BYTES, 1ULL << 20},
    {"G", BYTES, 1ULL << 30},
    {"T", BYTES, 1ULL << 40},
    {"P", BYTES, 1ULL << 50},
    {"W", WATTS, 1},
    {"kW", WATTS, KILO},
    {"MW", WATTS, MEGA},
    {"GW", WATTS, GIGA},
    {"bps", BITS_A_SECOND, 1},
    {"Kbps", BITS_A_SECOND, KILO},
    {"Mbps", BITS_A_SECOND, MEGA},
    {"Gbps", BITS_A_SECOND, GIGA},
    {"Tbps", BITS_A_SECOND, TERA},
};

static const Unit *find_unit(const char *name)
{
    for (size_t i = 0; i < sizeof units / sizeof *units; i++)
        if (strcasecmp(units[i].name, name) == 0)
            return &units[i];
    return NULL;
}

bool jslm_unit_ratio(const char *from, const char *to, Ratio *ratio)
{
    *ratio = (Ratio){1, 1};
    if (!*from || !*to || strcasecmp(from, to) == 0)
        return true;
    const Unit *source = find_unit(from);
    const Unit *target = find_unit(to);
    if (!source || !target || source->dimension != target->dimension)
        return false;
    *ratio = (Ratio){source->scale, target->scale};
    return true;
}

static uint64_t scale(uint64_t amount, Ratio ratio, uint64_t rounding)
{
    if (ratio.numerator == ratio.denominator)
        return amount;
    Wide scaled = ((Wide)amount * ratio.numerator + rounding) / ratio.denominator;
    return scaled > UINT64_MAX ? UINT64_MAX : (uint64_t)scaled;
}

uint64_t jslm_scale_up(uint64_t amount, Ratio ratio)
{
    return scale(amount, ratio, ratio.denominator - 1);
}

uint64_t jslm_scale_down(uint64_t amount, Ratio ratio)
{
    return scale(amount, ratio, 0);
}
