/* A job's temporary folder: its files, its allocation, and a batch's launcher. */
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "compiler/base/disk.h"
#include "compiler/target/launcher/launcher.h"
#include "compiler/target/local/launch.h"
#include "compiler/target/local/runner.h"

static const char *write_file(const Runner *runner, const char *path, const char *data, size_t size,
                              mode_t mode)
{
    FILE *file = fopen(path, "wxe");
    if (!file)
        return cannot(runner, "write", path);
    bool is_written = fwrite(data, 1, size, file) == size && fchmod(fileno(file), mode) == 0;
    return fclose(file) == 0 && is_written ? NULL : cannot(runner, "write", path);
}

/* Its name may lead through folders. If one cannot be made, writing says why. */
static const char *write_embedded(const Runner *runner, Run *run, const EmbeddedFile *file)
{
    char *path = arena_printf(&run->arena, "%s/files/%s", run->folder, file->name);
    for (char *slash = path + strlen(path) - strlen(file->name); (slash = strchr(slash, '/'));
         *slash++ = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    return write_file(runner, path, file->data, file->size, file->executable ? 0700 : 0600);
}

static const char *allocation_path(Run *run)
{
    return arena_printf(&run->arena, "%s/" ALLOCATION_NAME, run->folder);
}

/* ---- Spare folders: on a disk, making and removing one costs half as much as a short job ---- */

/* Whether it is as jsl made it. `count` is of a folder's entries. */
static bool is_untouched_folder(const char *path, int count)
{
    int descriptor = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *folder = descriptor < 0 ? NULL : fdopendir(descriptor);
    if (!folder) {
        if (descriptor >= 0)
            close(descriptor);
        return false;
    }
    for (const struct dirent *entry; count >= 0 && (entry = readdir(folder));)
        count -= !same_text(entry->d_name, ".") && !same_text(entry->d_name, "..");
    struct stat status;
    bool is_untouched = count == 0 && fstat(descriptor, &status) == 0 && (status.st_mode & 0777) == 0700;
    closedir(folder);
    return is_untouched;
}

/* After a failure, something of the job may be left that still uses it. */
static bool can_be_spare(Run *run)
{
    struct stat status;
    return run->verdict == STATE_SUCCEEDED && is_untouched_folder(run->folder, 2) &&
           is_untouched_folder(arena_printf(&run->arena, "%s/files", run->folder), 0) &&
           lstat(allocation_path(run), &status) == 0 && status.st_mode == (S_IFREG | 0600) &&
           status.st_nlink == 1;
}

static const char *numbered_folder(const Runner *runner, Run *run, uint32_t number)
{
    return arena_printf(&run->arena, "%s/%u", runner->folder, number);
}

void give_up_folder(Runner *runner, Run *run)
{
    if (run->folder && can_be_spare(run))
        PUSH(runner->arena, runner->spare_folders, run->folder_number);
    else if (run->folder)
        remove_folder(run->folder);
    run->folder = NULL;
}

/* Under a new name, as jobs may take $JSL_FILES for their own. */
static bool take_spare(Runner *runner, Run *run)
{
    if (!run->allocation || !runner->spare_folders.count)
        return false;
    const char *spare =
        numbered_folder(runner, run, runner->spare_folders.items[--runner->spare_folders.count]);
    if (rename(spare, run->folder) != 0)
        return false;
    /* Emptying the file first would have ext4 write it out at the close. */
    int file = open(allocation_path(run), O_WRONLY | O_CLOEXEC);
    size_t size = strlen(run->allocation);
    bool is_written =
        file >= 0 && write_fully(file, run->allocation, size) == 0 && ftruncate(file, (off_t)size) == 0;
    if (file >= 0 && close(file) == 0 && is_written)
        return true;
    remove_folder(run->folder);
    return false;
}

/* ---- Making one ---- */

static const char *make_new(const Runner *runner, Run *run)
{
    const char *files = arena_printf(&run->arena, "%s/files", run->folder);
    if (mkdir(run->folder, 0700) != 0 || mkdir(files, 0700) != 0)
        return cannot(runner, "make", files);
    return run->allocation
               ? write_file(runner, allocation_path(run), run->allocation, strlen(run->allocation), 0600)
               : NULL;
}

const char *make_folder(Runner *runner, Run *run)
{
    run->folder_number = ++runner->folder_count;
    run->folder = numbered_folder(runner, run, run->folder_number);
    const char *fault = take_spare(runner, run) ? NULL : make_new(runner, run);
    const Job *job = job_as_launched(&run->arena, run->job, runner->options.container_use);
    EACH (file, job->files)
        if (!fault)
            fault = write_embedded(runner, run, file);
    return fault;
}

/* The link leads to this very process's program, even if jsl is upgraded meanwhile. */
const char *make_launcher(const Runner *runner, Run *run)
{
    const char *link = arena_printf(&run->arena, "%s/" LAUNCHER_NAME, run->folder);
    if (symlink(arena_printf(&run->arena, "/proc/%d/exe", getpid()), link) != 0)
        return cannot(runner, "make", link);
    Processes tasks = describe_tasks(runner, run);
    Strings starter = task_command(runner, run, &(Task){0}, STARTED_BY_LAUNCH);
    Text list = {0};
    text_add_launch_tasks(&list, job_pmi(run->job), &starter, &tasks);
    const char *fault = write_file(runner, arena_printf(&run->arena, "%s/" LAUNCHER_TASKS, run->folder),
                                   text_string(&list), list.length, 0600);
    text_free(&list);
    return fault;
}
