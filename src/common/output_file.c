/* Files that appear whole or not at all. */
#include "common/memory.h"
#include "common/output.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_DRAFTS = 8, MAX_LINKS = 40 };

/* The temporary name of a file that is being written. Any thread's signal handler may read it, so
 * it is static, and its path changes only while it is not `live`. */
typedef struct draft {
    atomic_bool live;
    char path[PATH_MAX];
} draft;

static draft drafts[MAX_DRAFTS];
static pid_t drafting_process; /* a forked child must leave its parent's drafts alone */

struct output_file {
    const char *name;
    char *path;
    FILE *stream;
    draft *temporary; /* NULL if the file is written directly */
    char *target;     /* what the draft will replace */
};

static void remove_drafts(void)
{
    for (size_t i = 0; i < MAX_DRAFTS && getpid() == drafting_process; i++)
        if (drafts[i].live)
            (void)unlink(drafts[i].path);
}

static void end_by_signal(int number)
{
    remove_drafts();
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

static void guard_drafts(void)
{
    static const int fatal[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGPIPE, SIGALRM,
                                SIGTERM, SIGXCPU, SIGABRT, SIGUSR1, SIGUSR2};
    if (drafting_process)
        return;
    drafting_process = getpid();
    (void)atexit(remove_drafts);
    for (size_t i = 0; i < LENGTH(fatal); i++) {
        struct sigaction action;
        if (sigaction(fatal[i], NULL, &action) == 0 && action.sa_handler == SIG_DFL)
            (void)sigaction(fatal[i], &(struct sigaction){.sa_handler = end_by_signal}, NULL);
    }
}

NO_RETURN static void fail(const output_file *file, const char *action)
{
    die("%s: cannot %s: %s", file->name, action, strerror(errno));
}

static int folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) + 1 : 0;
}

/* The path behind any symbolic links, whether or not it exists; NULL if they lead to a descriptor,
 * as /dev/stdout does, whose file must not be replaced. */
static char *follow_links(const char *path)
{
    char *current = text_format("%s", path);
    struct stat descriptors;
    bool has_descriptors = stat("/proc/self/fd", &descriptors) == 0;
    char link[PATH_MAX];
    ssize_t size;
    for (int i = 0; i < MAX_LINKS && (size = readlink(current, link, sizeof link)) > 0; i++) {
        struct stat status;
        bool descriptor =
            has_descriptors && lstat(current, &status) == 0 && status.st_dev == descriptors.st_dev;
        char *next = descriptor
                         ? NULL
                         : text_format("%.*s%.*s", link[0] == '/' ? 0 : folder_length(current),
                                       current, (int)size, link);
        free(current);
        current = next;
        if (!current)
            break;
    }
    return current;
}

/* The name is claimed before the file exists, so that no signal finds a file without a claim. */
static int create_draft(output_file *file, mode_t mode)
{
    guard_drafts();
    draft *slot = drafts;
    while (slot->live)
        if (++slot == drafts + MAX_DRAFTS)
            die("%s: too many outputs at once", file->name);
    file->temporary = slot;
    for (unsigned attempt = 0;; attempt++) {
        int length = snprintf(slot->path, sizeof slot->path, "%.*s.gpucore-%ld-%u.part",
                              folder_length(file->target), file->target, (long)getpid(), attempt);
        errno = ENAMETOOLONG;
        if (length >= (int)sizeof slot->path)
            return -1;
        if (access(slot->path, F_OK) == 0)
            continue;
        slot->live = true;
        int descriptor = open(slot->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        slot->live = descriptor >= 0;
        if (descriptor >= 0 || errno != EEXIST)
            return descriptor;
    }
}

/* Where the group can't be kept, its rights are not passed to another. */
static void inherit(int descriptor, const struct stat *older)
{
    bool same_group = fchown(descriptor, older->st_uid, older->st_gid) == 0 ||
                      fchown(descriptor, (uid_t)-1, older->st_gid) == 0;
    (void)fchmod(descriptor, older->st_mode & (same_group ? 0777 : 0707));
}

static int open_path(output_file *file, const char *path)
{
    struct stat older = {0};
    bool exists = stat(path, &older) == 0;
    if (!exists && (errno != ENOENT || !*path))
        return -1;
    if (!exists || S_ISREG(older.st_mode))
        file->target = follow_links(path);
    if (!file->target)
        return open(path,
                    O_WRONLY | O_NOCTTY | O_CLOEXEC | (S_ISREG(older.st_mode) ? O_APPEND : 0));
    if (exists && access(path, W_OK) != 0)
        return -1;
    int descriptor = create_draft(file, exists ? 0600 : 0666);
    if (descriptor >= 0 && exists)
        inherit(descriptor, &older);
    return descriptor;
}

bool names_stdout(const char *path)
{
    return path && strcmp(path, "-") == 0;
}

output_file *output_file_open(const char *path, bool binary)
{
    output_file *file = allocate(1, sizeof *file);
    (void)signal(SIGXFSZ, SIG_IGN); /* the write then fails, with a message */
    if (names_stdout(path)) {
        *file = (output_file){.name = "standard output", .stream = stdout};
    } else {
        file->name = file->path = text_format("%s", path);
        int descriptor = open_path(file, path);
        file->stream = descriptor < 0 ? NULL : fdopen(descriptor, "w");
        if (!file->stream)
            fail(file, "create");
    }
    if (binary && isatty(fileno(file->stream)))
        die_usage("binary output is not for a terminal; pipe it on, or give -o FILE or --to text");
    return file;
}

FILE *output_file_stream(output_file *file)
{
    return file->stream;
}

int output_file_descriptor(const output_file *file)
{
    return fileno(file->stream);
}

const char *output_file_name(const output_file *file)
{
    return file->name;
}

void output_file_close(output_file *file)
{
    if (!file)
        return;
    /* An earlier error's errno is gone, unless the flush meets it again. */
    if (fflush(file->stream) != 0)
        fail(file, "write");
    if (ferror(file->stream))
        die("%s: cannot write", file->name);
    if (file->stream != stdout && fclose(file->stream) != 0)
        fail(file, "write");
    if (file->temporary) {
        if (rename(file->temporary->path, file->target) != 0)
            fail(file, "replace");
        file->temporary->live = false;
    }
    free(file->path);
    free(file->target);
    free(file);
}
