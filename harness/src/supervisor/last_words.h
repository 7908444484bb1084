/* Picks what is worth showing from all that a store printed before it died. */
#ifndef CT_SUPERVISOR_LAST_WORDS_H
#define CT_SUPERVISOR_LAST_WORDS_H

/* A few lines, as a new string. */
char *last_words(const char *printed);

/* The one of those lines that says why a program did not start, as a new string, or NULL. */
char *last_words_cause(const char *words);

#endif
