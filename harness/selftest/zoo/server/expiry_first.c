/* A takeover renews the row first, then finds it live and keeps the old value. Breaks: add. */
#define VALUE " value = IF(expires_at <= ?, VALUES(value), value)"
#define EXPIRY " expires_at = IF(expires_at <= ?, VALUES(expires_at), expires_at)"

#define RIGHT VALUE "," EXPIRY
#define WRONG EXPIRY "," VALUE

#include "rewrite.h"
