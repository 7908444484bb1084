#ifndef CT_WORKER_FAKETIME_H
#define CT_WORKER_FAKETIME_H

/* The path of libfaketime; empty if there is none that can be used. */
const char *find_faketime(void);

#endif
