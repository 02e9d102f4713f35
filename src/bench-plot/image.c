/* Runs gnuplot. Its picture comes back through a pipe, since it ignores a failed write. */
#include "bench-plot/draw.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static void require(bool done, const char *doing)
{
    if (!done)
        die("cannot %s: %s", doing, strerror(errno));
}

static FILE *memory_file(const char *name)
{
    int descriptor = memfd_create(name, MFD_CLOEXEC);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "w+");
    require(file != NULL, "make a temporary file");
    return file;
}

static pid_t start_gnuplot(int input, int output, int errors)
{
    posix_spawn_file_actions_t actions;
    int error = posix_spawn_file_actions_init(&actions);
    const int descriptors[] = {
        [STDIN_FILENO] = input, [STDOUT_FILENO] = output, [STDERR_FILENO] = errors};
    for (int i = 0; error == 0 && i <= STDERR_FILENO; i++)
        error = posix_spawn_file_actions_adddup2(&actions, descriptors[i], i);
    char *arguments[] = {"gnuplot", "--default-settings", NULL};
    pid_t child = 0;
    if (error == 0)
        error = posix_spawnp(&child, arguments[0], &actions, NULL, arguments, environ);
    if (error != 0)
        die("cannot run gnuplot: %s; install it (Debian: gnuplot-nox), or use --to text",
            strerror(error));
    posix_spawn_file_actions_destroy(&actions);
    return child;
}

static void copy_out(int from, FILE *to)
{
    char buffer[BUFSIZ];
    for (ssize_t count = 1; count != 0;) {
        count = read(from, buffer, sizeof buffer);
        require(count >= 0 || errno == EINTR, "read from gnuplot");
        if (count > 0)
            require(fwrite(buffer, 1, (size_t)count, to) == (size_t)count, "write the picture");
    }
}

/* gnuplot ends with the line that says what is wrong. */
NO_RETURN static void die_with_complaint(FILE *errors)
{
    char line[256];
    char last[sizeof line] = "it gave no reason";
    require(fseek(errors, 0, SEEK_SET) == 0, "read gnuplot's messages");
    while (fgets(line, sizeof line, errors))
        if (line[strspn(line, " \n")])
            memcpy(last, line, sizeof last);
    last[strcspn(last, "\n")] = '\0';
    die("gnuplot failed: %s", last);
}

void draw_image(const chart *picture, const canvas *page, FILE *stream)
{
    FILE *script = memory_file("script");
    FILE *errors = memory_file("errors");
    draw_script(picture, page, script);
    require(fseek(script, 0, SEEK_SET) == 0 && !ferror(script), "write gnuplot's script");
    int ends[2];
    require(pipe2(ends, O_CLOEXEC) == 0, "make a pipe");
    pid_t child = start_gnuplot(fileno(script), ends[1], fileno(errors));
    close(ends[1]);
    copy_out(ends[0], stream);
    close(ends[0]);
    int status = 0;
    require(waitpid(child, &status, 0) == child, "wait for gnuplot");
    if (status != 0)
        die_with_complaint(errors);
    fclose(script);
    fclose(errors);
}
