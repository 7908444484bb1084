/*
 * A trip to the interceptor costs ten times a small write, and most are only waved on. So the
 * commonest functions of libc have stand-ins that go straight to the kernel whenever the
 * interceptor would do nothing. Whatever takes no shortcut is still seen, only more slowly.
 */
#ifndef CT_SHORTCUTS_H
#define CT_SHORTCUTS_H

#include "inject/mailbox.h"

/* The address of the stand-in for the function of libc, or 0. */
uintptr_t ct_shortcut_for(const char *function);

/* Opens the shortcuts to the calling thread, which is that mailbox's and under its filter. */
void ct_take_shortcuts(ct_mailbox *mailbox);

#endif
