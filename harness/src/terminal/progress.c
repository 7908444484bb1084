#include "terminal/progress.h"

#include <stdbool.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

static bool showing;

void progress_show(const char *format, ...)
{
    struct winsize window;
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) != 0 || !g_strcmp0(g_getenv("TERM"), "dumb"))
        return;
    va_list args;
    va_start(args, format);
    g_autofree char *line = g_strdup_vprintf(format, args);
    va_end(args);
    fprintf(stderr, "\r%.*s\033[K", window.ws_col ? window.ws_col - 1 : 79, line);
    showing = true;
}

void progress_hide(void)
{
    if (showing)
        fputs("\r\033[K", stderr);
    showing = false;
}
