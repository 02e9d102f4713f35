#include "common/progress.h"

#include "common/text.h"

#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

enum { STAGE_BYTES = 160, TICKS_A_SECOND = 5, USUAL_COLUMNS = 80 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char stage[TEXT_ESCAPED_BYTES * STAGE_BYTES]; /* empty while there is nothing to show */
static bool forbidden, started, drawn;
static atomic_uint_fast64_t stage_done, stage_total;

static int terminal_columns(void)
{
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col
                                                                       : USUAL_COLUMNS;
}

static void draw(unsigned seconds)
{
    uint64_t done = atomic_load_explicit(&stage_done, memory_order_relaxed);
    uint64_t total = atomic_load_explicit(&stage_total, memory_order_relaxed);
    char amount[sizeof(short_text) + 2] = "";
    if (total)
        snprintf(amount, sizeof amount, ", %.0f%%", 100.0 * (double)done / (double)total);
    else if (done)
        snprintf(amount, sizeof amount, ", %s", text_count(done).text);
    char line[2 * sizeof stage];
    snprintf(line, sizeof line, "%s: %s%s (%u s)", program_name(), stage, amount, seconds);
    fprintf(stderr, "\r%.*s\033[K", terminal_columns() - 1, line);
    drawn = true;
}

static void *redraw_for_ever(void *unused)
{
    const struct timespec tick = {.tv_nsec = 1000000000 / TICKS_A_SECOND};
    for (unsigned ticks = 1;; ticks++) {
        nanosleep(&tick, NULL);
        pthread_mutex_lock(&lock);
        if (ticks >= TICKS_A_SECOND && stage[0])
            draw(ticks / TICKS_A_SECOND);
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

/* The thread takes no signals, so that handlers run where the work is. Without it, there is just
 * no progress line. */
static void start_thread(void)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    if (pthread_create(&thread, NULL, redraw_for_ever, NULL) == 0)
        pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void progress_stage(const char *format, ...)
{
    char raw[STAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);

    pthread_mutex_lock(&lock);
    if (!started && !forbidden && isatty(STDERR_FILENO))
        start_thread();
    started = true;
    text_escape(raw, stage);
    progress_count(0, 0);
    pthread_mutex_unlock(&lock);
}

void progress_count(uint64_t done, uint64_t total)
{
    atomic_store_explicit(&stage_done, done, memory_order_relaxed);
    atomic_store_explicit(&stage_total, total, memory_order_relaxed);
}

void progress_end(void)
{
    pthread_mutex_lock(&lock);
    if (drawn)
        fputs("\r\033[K", stderr);
    drawn = false;
    stage[0] = '\0';
    pthread_mutex_unlock(&lock);
}

void progress_allow(bool allowed)
{
    forbidden = !allowed;
}

double clock_seconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
