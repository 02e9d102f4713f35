#include "common/message.h"

#include "common/progress.h"
#include "common/text.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Messages are made without the heap, which may be what failed. */
enum { MESSAGE_BYTES = 4096 };

static const char *name = "gpucore";
static bool silenced;
static bool dying;

static void print_line(const char *format, va_list arguments) __attribute__((format(printf, 1, 0)));

static void print_line(const char *format, va_list arguments)
{
    char raw[MESSAGE_BYTES];
    char printable[TEXT_ESCAPED_BYTES * MESSAGE_BYTES];
    int length = vsnprintf(raw, sizeof raw, format, arguments);
    text_escape(raw, printable);
    progress_end();
    fprintf(stderr, "%s: %s%s\n", name, printable, length >= MESSAGE_BYTES ? "..." : "");
}

static void check_stdout(void)
{
    progress_end();
    errno = 0;
    if (dying || (fflush(stdout) == 0 && !ferror(stdout)))
        return;
    fprintf(stderr, "%s: cannot write to standard output%s%s\n", name, errno ? ": " : "",
            errno ? strerror(errno) : "");
    _exit(EXIT_FAILURE);
}

void message_start(const char *program)
{
    name = program;
    atexit(check_stdout);
}

const char *program_name(void)
{
    return name;
}

/* Of threads that fail together, one speaks and exits while the others wait here for the end. */
static void claim_exit(void)
{
    static pthread_mutex_t turn = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    pthread_mutex_lock(&turn);
    dying = true;
}

#define DEFINE_FATAL(function, status)     \
    void function(const char *format, ...) \
    {                                      \
        va_list arguments;                 \
        va_start(arguments, format);       \
        claim_exit();                      \
        print_line(format, arguments);     \
        va_end(arguments);                 \
        exit(status);                      \
    }

DEFINE_FATAL(die, EXIT_FAILURE)
DEFINE_FATAL(die_usage, EXIT_USAGE)
DEFINE_FATAL(die_wrong, EXIT_WRONG_ANSWER)

void note(const char *format, ...)
{
    if (silenced)
        return;
    va_list arguments;
    va_start(arguments, format);
    print_line(format, arguments);
    va_end(arguments);
}

void message_set_quiet(bool quiet)
{
    silenced = quiet;
    progress_allow(!quiet);
}
