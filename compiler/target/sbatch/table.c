/* The options of options.def, and the values that each takes. */
#include <regex.h>

#include "compiler/target/sbatch/option.h"

#define ROW(name, letter, arity, values) {name, letter, arity},
#define NO_ROW(name, letter, arity, values)
#define BOTH ROW

const KnownOption sbatch_options[] = {
#define SBATCH ROW
#define SRUN NO_ROW
#include "compiler/target/sbatch/options.def"
    {0}};

const KnownOption srun_options[] = {
#define SBATCH NO_ROW
#define SRUN ROW
#include "compiler/target/sbatch/options.def"
    {0}};

const char *const slurm_synonyms[][2] = {{"--tasks-per-node", "--ntasks-per-node"},
                                         {"--workdir", "--chdir"},
                                         {"--cluster", "--clusters"},
                                         {"--cpu_bind", "--cpu-bind"},
                                         {0}};

bool slurm_may_add(const char *name)
{
    return !name[strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.")];
}

/* ---- Values ---- */

static bool is_name(const char *value)
{
    return strlen(value) <= SLURM_LONGEST_NAME;
}

static bool is_path(const char *value)
{
    return strlen(value) <= SLURM_LONGEST_PATH;
}

static bool is_size(const char *value)
{
    int64_t mebibytes;
    return sbatch_read_mebibytes(value, &mebibytes);
}

static bool is_time(const char *value)
{
    int64_t seconds;
    return slurm_read_seconds(value, &seconds);
}

static bool is_in_order(const char *nodes)
{
    int64_t least, most;
    return !slurm_read_digits(&nodes, &least) || *nodes++ != '-' || !sbatch_read_count(nodes, &most) ||
           !most || least <= most;
}

/* Each lets through all that some version takes. A test that is NULL is not made. */
typedef struct {
    const char *wanted;
    const char *pattern; /* of the whole value, in either case */
    bool (*is_sound)(const char *value);
} Values;

#define LIST(item) "(" item ")(,(" item "))*,?"
#define DIGITS " *[+]?[0-9]{1,10}"
#define ABOVE_ZERO " *[+]?0*[1-9][0-9]{0,9}"
#define PLACING "([*]|block|cyclic|fcyclic)"
#define HOST "([^][,]|\\[[0-9]+(-[0-9]+)?(,[0-9]+(-[0-9]+)?)*\\])*"

static const Values ANY = {0};
static const Values NAME = {"at most 1,024 bytes", NULL, is_name};
static const Values PATH = {"at most 4,096 bytes", NULL, is_path};
static const Values COUNT = {"a whole number above 0", ABOVE_ZERO, NULL};
static const Values NUMBER = {"a whole number", DIGITS, NULL};
static const Values BIT = {"0 or 1", "[01]", NULL};
static const Values SIZE = {"a whole number, with `K`, `M`, `G` or `T`", NULL, is_size};
static const Values TIME = {
    "MINUTES, MINUTES:SECONDS, HOURS:MINUTES:SECONDS or DAYS-HOURS[:MINUTES[:SECONDS]]", NULL, is_time};
static const Values DATE = {
    "a time such as `2027-01-05T08:00`, `16:00`, `tomorrow` or `now+1hour`",
    "uts[0-9]+|([- T]|[0-9]+([-:/.][0-9]+)+( *[ap]m)?|[0-9]{4,}|today|tomorrow|midnight|noon|elevenses|"
    "fika|teatime|now( *[-+] *[0-9]+ *((second|minute|hour|day|week)s?)?)?)+",
    NULL};
static const Values NODES = {"a number of nodes, a range such as `2-8` or `2-8:2`, or a list such as `1,2,4`",
                             "[ +]*[0-9]+[km]?(-[0-9]*[km]?)? *|-[0-9]+|" LIST("[0-9]+(-[0-9]+(:[0-9]+)?)?"),
                             is_in_order};
static const Values HOSTS = {"a file, or hosts such as `n[1-4,7],m2`", ".*/.*|" LIST(HOST), NULL};
static const Values LAYOUT = {"SOCKETS[:CORES[:THREADS]]", "[-*0-9km]*(:[-*0-9km]*)*", NULL};
static const Values SWITCHES = {"COUNT[@TIME]", ABOVE_ZERO "(@.*)?", NULL};
static const Values SIGNAL = {"[B:]SIGNAL[@SECONDS], as in `B:USR1@600`",
                              "R?B?R?:?(0*[1-9][0-9]*|(SIG)?(HUP|INT|QUIT|ABRT|KILL|ALRM|TERM|CHLD|USR1|USR2|"
                              "PIPE|URG|CONT|STOP|TSTP|TTIN|TTOU|XCPU))(@[0-9]{0,5})?",
                              NULL};
#define DEPENDENCY_ITEM                                                                                      \
    "singleton|[0-9][0-9_*]*|(after(ok|notok|any|corr|burstbuffer)?|expand)(:[0-9s][0-9a-z_*+]*)+"
static const Values DEPENDENCY = {
    "`singleton`, or a kind and ids, as in `afterok:12:13`",
    "|" LIST(DEPENDENCY_ITEM) "|(" DEPENDENCY_ITEM ")([?](" DEPENDENCY_ITEM "))+", NULL};
static const Values DISTRIBUTION = {
    "`block`, `cyclic`, `arbitrary` or `plane=SIZE`, or one for each level, as in `block:cyclic`",
    "(arbitrary|hostfile|plane(=[0-9]+)?|(no)?pack|([*]|block|cyclic)(:" PLACING "){0,2}:?)(,(no)?pack)?,?",
    NULL};
/* sbatch passes over the kinds that it does not know, so long as it knows one. */
static const Values MAIL = {
    "some of `BEGIN`, `END`, `FAIL`, `REQUEUE`, `TIME_LIMIT` and `ARRAY_TASKS`, or `ALL`",
    "(.*,)?(NONE|ALL|BEGIN|END|FAIL|REQUEUE|INVALID_DEPEND|STAGE_OUT|ARRAY_TASKS|"
    "TIME_LIMIT(_[589]0)?)(,.*)?",
    NULL};
static const Values SHARING = {"`user`, `mcs` or `topo`, or no value",
                               "user|mcs|topo|exclusive|oversubscribe|allocation", NULL};
static const Values HINT = {"`compute_bound`, `memory_bound`, `multithread` or `nomultithread`",
                            LIST("compute_bound|memory_bound|(no)?multithread"), NULL};
static const Values GRES_FLAGS = {
    "`enforce-binding`, `disable-binding`, `one-task-per-sharing` or `multiple-tasks-per-sharing`",
    LIST("(enforce|disable)-binding|(one-task|multiple-tasks)-per-sharing|allow-task-sharing"), NULL};
#define BINDING "q|quiet|v|verbose|no|none|rank|(0x)?[0-9a-f]+([*][0-9]+)?"
static const Values CPU_BINDING = {
    "`none`, `threads`, `cores`, `sockets`, `ldoms`, `map_cpu:LIST` or `mask_cpu:LIST`",
    LIST(BINDING "|one_thread|rank_ldom|(map|mask)_?(cpu|ldom)[:=][^,]+|(thread|core|socket|ldom|board)s?"),
    NULL};
static const Values MEMORY_BINDING = {"`none`, `local`, `rank`, `prefer`, `map_mem:LIST` or `mask_mem:LIST`",
                                      LIST(BINDING "|p|prefer|local|sort|(map|mask)_?mem[:=][^,]+"), NULL};
#define FREQUENCY "([0-9]+|lo[a-z]*|med[a-z]*|hi[a-z0-9]*)"
#define GOVERNOR "(co|perf|pow|user|onde|sche)[a-z]*"
static const Values CPU_FREQUENCY = {
    "kilohertz, `low`, `medium`, `high` or a governor, or MIN-MAX[:GOVERNOR]",
    GOVERNOR "|" FREQUENCY "(-" FREQUENCY ")?(:" GOVERNOR ")?", NULL};
static const Values PROFILE = {"`all`, `none`, or some of `energy`, `task`, `lustre` and `network`",
                               ".*(all|none|energy|task|lustre|network).*", NULL};
static const Values OPEN_MODE = {"`append` or `truncate`", "[at].*", NULL};
static const Values YES_OR_NO = {"`yes` or `no`", "yes|no", NULL};
static const Values NO_KILL = {"`off`, or no value", "set|off|no", NULL};
static const Values REQUEUE = {"it with no value: it takes none but `expedite`", "|expedite", NULL};

static const struct {
    const char *name;
    const Values *values;
} values_by_name[] = {
#undef ROW
#define ROW(name, letter, arity, values) {name, &(values)},
#define SBATCH ROW
#define SRUN ROW
#include "compiler/target/sbatch/options.def"
};

static bool matches(const char *pattern, const char *value)
{
    Text whole = {0};
    regex_t regex;
    text_printf(&whole, "^(%s)$", pattern);
    if (regcomp(&regex, text_string(&whole), REG_EXTENDED | REG_ICASE | REG_NOSUB) != 0)
        out_of_memory();
    bool is_match = regexec(&regex, value, 0, NULL, 0) == 0;
    regfree(&regex);
    text_free(&whole);
    return is_match;
}

const char *slurm_wanted_value(const char *name, const char *value)
{
    for (size_t i = 0; value && i < LENGTH_OF(values_by_name); i++) {
        const Values *values = values_by_name[i].values;
        if (same_text(values_by_name[i].name, name) &&
            ((values->is_sound && !values->is_sound(value)) ||
             (values->pattern && !matches(values->pattern, value))))
            return values->wanted;
    }
    return NULL;
}
