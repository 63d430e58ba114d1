/* The names of a user and of their groups. A directory may be slow, so answers are kept for a while. */
#include <grp.h>
#include <pwd.h>

#include "runtime/flux/parts.h"

enum { KEPT_FOR = 60000, MOST_GROUPS = 65536, ENTRY_SIZE = 1 << 20 };

struct Account {
    uint32_t userid;
    int64_t found_at;
    char *user;
    Names groups;
};

/* Room for what the system's look-ups return. A large group's entry lists all its members. */
typedef struct {
    gid_t groups[MOST_GROUPS];
    char entry[ENTRY_SIZE];
} Room;

void account_free(Account *account)
{
    if (!account)
        return;
    for (uint32_t i = 0; i < account->groups.count; i++)
        free((void *)account->groups.items[i]);
    free((void *)account->groups.items);
    free(account->user);
    free(account);
}

/* An id that has no name goes by its number. */
static char *name_or_number(const char *name, uint32_t id)
{
    char number[16];
    (void)snprintf(number, sizeof number, "%u", id);
    return strdup(name ? name : number);
}

static bool look_up(Account *account, Room *room)
{
    struct passwd user, *found = NULL;
    (void)getpwuid_r(account->userid, &user, room->entry, sizeof room->entry, &found);
    if (!(account->user = name_or_number(found ? found->pw_name : NULL, account->userid)))
        return false;
    int count = MOST_GROUPS;
    if (!found || getgrouplist(account->user, found->pw_gid, room->groups, &count) < 0)
        return true;
    Names *groups = &account->groups;
    groups->items = (const char **)new_array((size_t)count, sizeof *groups->items);
    for (; groups->items && groups->count < (uint32_t)count; groups->count++) {
        struct group group, *named = NULL;
        gid_t id = room->groups[groups->count];
        (void)getgrgid_r(id, &group, room->entry, sizeof room->entry, &named);
        if (!(groups->items[groups->count] = name_or_number(named ? named->gr_name : NULL, id)))
            return false;
    }
    return groups->items != NULL;
}

static Account *account_new(uint32_t userid, int64_t now)
{
    Account *account = malloc(sizeof *account);
    if (!account)
        return NULL;
    *account = (Account){.userid = userid, .found_at = now};
    Room *room = malloc(sizeof *room);
    if (!room || !look_up(account, room)) {
        account_free(account);
        account = NULL;
    }
    free(room);
    return account;
}

bool identify_user(Scheduler *scheduler, uint32_t userid, LiveRequest *request)
{
    Account **kept = &scheduler->accounts[userid % ACCOUNT_COUNT];
    int64_t now = time_now(scheduler);
    if (!*kept || (*kept)->userid != userid || now - (*kept)->found_at > KEPT_FOR) {
        account_free(*kept);
        if (!(*kept = account_new(userid, now)))
            return false;
    }
    request->user = (*kept)->user;
    request->groups = (*kept)->groups;
    return true;
}
