/* Lists the largest shares that each bin can take, by trying them. Whatever is less than one that fits, fits.
 */
#include "runtime/match/search/split.h"

enum {
    FREE_TRIALS = 256, /* for each bin of an outermost split: that much is a scan, not backtracking */
    REMEMBERED_SHAPES = 16,
    MENUS_COMPARED = 512,
};

typedef struct {
    Split *split;
    uint32_t vertex;
    uint64_t share[MAX_KINDS], most[MAX_KINDS];
    Menu *menu; /* its shares grow on top of the scratch stack */
    unsigned trials;
} Lister;

static bool share_fits(Lister *lister)
{
    Search *search = lister->split->search;
    if ((++lister->trials > FREE_TRIALS || search->split_depth > 1) && !spend_step(search))
        return false;
    Checkpoint before = checkpoint(search);
    bool fits = jslm_place_share(lister->split, lister->vertex, lister->share, NULL);
    jslm_roll_back(search, before);
    return fits;
}

/* Raises one count of a share that fits as far as it goes. */
static void raise_count(Lister *lister, size_t kind)
{
    uint64_t low = 0;
    for (uint64_t high = lister->most[kind], next = high; low < high; next = high - (high - low) / 2) {
        lister->share[kind] = next;
        if (share_fits(lister))
            low = next;
        else
            high = next - 1;
    }
    lister->share[kind] = low;
}

/* Whether a share on the menu is at least as large in every kind. */
static bool is_outdone(const Lister *lister, const uint64_t *share)
{
    size_t kinds = lister->split->kind_count;
    size_t oldest = lister->menu->share_count - smaller(lister->menu->share_count, MENUS_COMPARED);
    for (size_t row = lister->menu->share_count; row-- > oldest;) {
        size_t kind = 0;
        while (kind < kinds && lister->menu->shares[row * kinds + kind] >= share[kind])
            kind++;
        if (kind == kinds)
            return true;
    }
    return false;
}

/* Whether nothing is to be gained with the counts before `kind` as they are. */
static bool is_exhausted(const Lister *lister, size_t kind)
{
    uint64_t hope[MAX_KINDS];
    for (size_t i = 0; i < lister->split->kind_count; i++)
        hope[i] = i < kind ? lister->share[i] : lister->most[i];
    return lister->split->search->stopped || is_outdone(lister, hope);
}

/* Lists the shares that start with the counts before `kind`, from the largest down. */
static void list_shares(Lister *lister, size_t kind)
{
    size_t kinds = lister->split->kind_count;
    if (kind == kinds) {
        uint64_t *row = jslm_scratch(lister->split->search, kinds, sizeof *row);
        if (row) {
            memcpy(row, lister->share, kinds * sizeof *row);
            lister->menu->share_count++;
        }
        return;
    }
    raise_count(lister, kind);
    while (!is_exhausted(lister, kind + 1)) {
        list_shares(lister, kind + 1);
        if (lister->share[kind] == 0)
            break;
        lister->share[kind]--;
    }
    lister->share[kind] = 0;
}

static uint64_t most_of_kind(const Split *split, size_t kind, uint32_t vertex)
{
    const Search *search = split->search;
    const Shape *shape = shape_of(search->cluster, vertex);
    uint32_t request = request_of_kind(split, kind);
    uint64_t itself = search->requests[request].type == shape->type ? shape->amount : 0;
    return smaller(split->totals[kind],
                   plus(itself, jslm_capacity(search, request, vertex, split->totals[kind])));
}

static Menu *find_equal_menu(const Split *split, const Menu *menu, size_t bytes)
{
    Menu *known = split->menus;
    for (int i = 0; known && i < MENUS_COMPARED; i++, known = known->next)
        if (known->hash == menu->hash && known->share_count == menu->share_count &&
            memcmp(known->shares, menu->shares, bytes) == 0)
            return known;
    return NULL;
}

static Menu *list_menu(Split *split, uint32_t vertex)
{
    Search *search = split->search;
    size_t used = search->scratch_used;
    Lister lister = {.split = split, .vertex = vertex, .menu = jslm_scratch(search, 1, sizeof(Menu))};
    Menu *menu = lister.menu;
    if (!menu)
        return NULL;
    *menu = (Menu){.shares = jslm_scratch(search, 0, sizeof(uint64_t)), .next = split->menus};
    for (size_t kind = 0; kind < split->kind_count; kind++)
        lister.most[kind] = most_of_kind(split, kind, vertex);
    list_shares(&lister, 0);

    size_t bytes = menu->share_count * split->kind_count * sizeof(uint64_t);
    menu->hash = jslm_hash_bytes(menu->shares, bytes);
    Menu *known = find_equal_menu(split, menu, bytes);
    if (!known)
        return split->menus = menu;
    search->scratch_used = used;
    return known;
}

/* Whether nothing but its shape decides what a bin can take, tests aside. */
static bool is_pristine(const Search *search, uint32_t vertex)
{
    const Vertex *stored = &search->cluster->vertices[vertex];
    bool entered =
        search->per_node && (!in_host(search, vertex) || has_bit(search->workspace->entered, stored->host));
    return bitset_has(&search->available->idle, stored->position) &&
           !has_bit(search->workspace->touched, stored->position) && !entered &&
           (!search->hosts || in_host(search, vertex));
}

static bool has_tests(const Split *split)
{
    const Search *search = split->search;
    bool tested = search->requests[search->binding->per_node].tested;
    for (size_t kind = 0; kind < split->kind_count; kind++)
        tested |= search->requests[request_of_kind(split, kind)].tested;
    return tested;
}

bool jslm_list_menus(Split *split)
{
    const Search *search = split->search;
    const Vertex *vertices = search->cluster->vertices;
    const Bin *models[REMEMBERED_SHAPES] = {0};
    bool tested = has_tests(split);
    for (size_t i = 0; i < split->bin_count && !search->stopped; i++) {
        Bin *bin = &split->bins[i];
        const Bin **model = &models[vertices[bin->vertex].shape % REMEMBERED_SHAPES];
        bool pristine = !tested && is_pristine(search, bin->vertex);
        bool alike = pristine && *model && vertices[(*model)->vertex].shape == vertices[bin->vertex].shape &&
                     in_host(search, (*model)->vertex) == in_host(search, bin->vertex);
        bin->menu = alike ? (*model)->menu : list_menu(split, bin->vertex);
        if (pristine)
            *model = bin;
    }
    return !search->stopped;
}
