/* Keeps the passwords in a target or a command out of everything that the kit prints. */
#ifndef CT_WORKER_SECRETS_H
#define CT_WORKER_SECRETS_H

#include <glib.h>

/* The text with *** for each password: user:PASSWORD@host, password=..., token=... and the like. */
char *secrets_masked(const char *text);

/* Adds the text's passwords, as typed and as decoded, to an array of strings. NULL has none. */
void secrets_collect(GPtrArray *secrets, const char *text);

/* Hides each secret wherever it stands, in place. The text never grows. */
void secrets_scrub(const GPtrArray *secrets, char *text);

#endif
