#include "target.h"

#include <ctype.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/un.h>

#define BLANKS " \t\r\n"
#define COUNT(array) (sizeof(array) / sizeof *(array))

/* The functions here that return a string return what is wrong, or NULL. */

static const struct {
    const char *name;
    size_t offset;
} settings[] = {
    {"host", offsetof(cache_target, host)},         {"port", offsetof(cache_target, port)},
    {"socket", offsetof(cache_target, socket)},     {"user", offsetof(cache_target, user)},
    {"password", offsetof(cache_target, password)}, {"database", offsetof(cache_target, database)},
    {"db", offsetof(cache_target, database)},       {"ssl_ca", offsetof(cache_target, ssl_ca)},
    {"ssl_cert", offsetof(cache_target, ssl_cert)}, {"ssl_key", offsetof(cache_target, ssl_key)},
};

static const char *assign(cache_target *target, const char *name, const char *value)
{
    for (size_t i = 0; i < COUNT(settings); i++) {
        if (strcasecmp(name, settings[i].name) != 0)
            continue;
        const char **setting = (const char **)((char *)target + settings[i].offset);
        if (*setting)
            return "a setting is given twice";
        if (setting != &target->password && cache_setting_ran_on(value))
            return CACHE_SETTING_RAN_ON;
        *setting = *value ? value : NULL;
        return NULL;
    }
    return "a setting is none of host, port, socket, user, password, database, ssl_ca, ssl_cert "
           "and ssl_key";
}

static char *trim(char *text)
{
    text += strspn(text, BLANKS);
    size_t size = strlen(text);
    while (size > 0 && strchr(BLANKS, text[size - 1]))
        text[--size] = '\0';
    return text;
}

/* Turns "{a;b}}c}" into "a;b}c" in place, and returns what follows, or NULL if it never closes. */
static char *unbrace(char *value)
{
    char *end = value;
    for (char *next = value + 1; *next; *end++ = *next++) {
        if (*next == '}' && *++next != '}') {
            *end = '\0';
            return next;
        }
    }
    return NULL;
}

static const char *read_pairs(cache_target *target, char *rest)
{
    const char *problem = NULL;
    while (!problem && rest && *(rest += strspn(rest, BLANKS ";"))) {
        char *name = strsep(&rest, "=");
        if (!rest)
            return "it is neither a URL nor key=value pairs";
        char *value = rest += strspn(rest, BLANKS);
        if (*value != '{')
            value = trim(strsep(&rest, ";"));
        else if (!(rest = unbrace(value)) || *trim(strsep(&rest, ";")))
            return "a value that starts with { must end with }";
        problem = assign(target, trim(name), value);
    }
    return problem;
}

static const char *assign_encoded(cache_target *target, const char *name, char *value)
{
    char *end = value;
    for (const char *next = value; *next; end++) {
        if (*next != '%') {
            *end = *next++;
            continue;
        }
        if (!isxdigit((unsigned char)next[1]) || !isxdigit((unsigned char)next[2]))
            return "write % in a URL as %25";
        *end = (char)strtol((char[]){next[1], next[2], '\0'}, NULL, 16);
        if (*end == '\0')
            return "a setting cannot hold %00";
        next += 3;
    }
    *end = '\0';
    return assign(target, name, value);
}

static const char *read_query(cache_target *target, char *rest)
{
    const char *problem = NULL;
    while (!problem && rest && *rest) {
        char *value = strsep(&rest, "&");
        char *name = strsep(&value, "=");
        problem = value ? assign_encoded(target, name, value) : "an option has no =";
    }
    return problem;
}

enum {
    SCHEME = 1,
    USER = 3,
    PASSWORD = 5,
    HOST = 7,
    IPV6_HOST = 8,
    PORT = 10,
    PATH = 11,
    QUERY = 13,
    URL_PARTS
};

#define URL_PATTERN                                                      \
    "^(%s)://(([^:@]*)(:([^@]*))?@)?"       /* scheme, user, password */ \
    "(([^]:/?[]*)|\\[([^]]+)])(:([0-9]*))?" /* host, port */             \
    "(/[^?]*)?(\\?(.*))?$"                  /* path, query */

static bool split_url(const char *url, const char *schemes, regmatch_t parts[URL_PARTS])
{
    char pattern[256];
    snprintf(pattern, sizeof pattern, URL_PATTERN, schemes);
    regex_t regex;
    if (regcomp(&regex, pattern, REG_EXTENDED | REG_ICASE) != 0)
        return false;
    bool matched = regexec(&regex, url, URL_PARTS, parts, 0) == 0;
    regfree(&regex);
    return matched;
}

/* Copies a part of the URL, which may be absent, to where *room points. */
static char *copy_part(char **room, const char *url, regmatch_t part)
{
    char *copy = *room;
    size_t size = (size_t)(part.rm_eo - part.rm_so);
    *room = stpncpy(copy, size ? url + part.rm_so : "", size);
    *(*room)++ = '\0';
    return copy;
}

static const char *read_url(cache_target *target, const char *url, const char *schemes)
{
    regmatch_t parts[URL_PARTS];
    if (cache_url_is_ambiguous(url))
        return CACHE_AMBIGUOUS_URL;
    if (!split_url(url, schemes, parts))
        return "this store takes no URL of that scheme or shape";

    target->wants_tls = strncasecmp(url, "rediss:", strlen("rediss:")) == 0;
    bool is_socket = strcasestr(url, "unix://") == url + parts[SCHEME].rm_eo - strlen("unix");
    if (!is_socket && parts[PATH].rm_so >= 0)
        parts[PATH].rm_so++;
    const char *names[URL_PARTS] = {
        [USER] = "user",      [PASSWORD] = "password", [HOST] = "host",
        [IPV6_HOST] = "host", [PORT] = "port",         [PATH] = is_socket ? "socket" : "database",
    };
    char *room = target->text;
    const char *problem = NULL;
    for (int i = 0; i < URL_PARTS && !problem; i++)
        if (names[i] && parts[i].rm_so >= 0)
            problem = assign_encoded(target, names[i], copy_part(&room, url, parts[i]));
    return problem ? problem : read_query(target, copy_part(&room, url, parts[QUERY]));
}

static bool is_port(const char *text)
{
    long port = strtol(text, NULL, 10);
    return text[strspn(text, "0123456789")] == '\0' && port >= 1 && port <= 65535;
}

static const char *check_address(cache_target *target)
{
    /* In MySQL's tradition, localhost beside a socket is only a filler. */
    if (target->socket && target->host && strcasecmp(target->host, "localhost") == 0)
        target->host = NULL;
    if (!target->host && !target->socket)
        return "it names no host or socket, and there is no default";
    if (target->host && target->socket)
        return "it names both a host and a socket";
    if (target->port && !is_port(target->port))
        return "the port is not a number from 1 to 65535";
    if (target->socket && strlen(target->socket) >= sizeof((struct sockaddr_un){0}).sun_path)
        return "the socket's path is too long";
    return NULL;
}

cache_target *cache_target_parse(cache_attempt *attempt, const char *text, const char *schemes,
                                 const char *example)
{
    char *copy = cache_target_trim(text);
    cache_target *target = copy ? calloc(1, sizeof *target + strlen(copy) + URL_PARTS) : NULL;
    const char *problem = "out of memory";
    if (target && strncmp(copy + strcspn(copy, ":="), "://", 3) == 0)
        problem = read_url(target, copy, schemes);
    else if (target)
        problem = read_pairs(target, memcpy(target->text, copy, strlen(copy) + 1));
    free(copy);
    if (!problem)
        problem = check_address(target);
    if (!problem) {
        target->wants_tls |= target->ssl_ca || target->ssl_cert || target->ssl_key;
        return target;
    }
    free(target);
    cache_attempt_fail(attempt, CACHE_REFUSED, "bad target: %s (example: %s)", problem, example);
    return NULL;
}

bool cache_url_is_ambiguous(const char *url)
{
    const char *rest = strstr(url, "://") + strlen("://");
    const char *last = strrchr(rest, '@');
    return last && last != rest + strcspn(rest, "@/?#");
}

bool cache_setting_ran_on(const char *value)
{
    return strchr(value, '=') && (strcasestr(value, "passw") || strcasestr(value, "pwd"));
}

bool cache_is_among(const char *word, const char *const *list)
{
    while (*list && strcmp(word, *list) != 0)
        list++;
    return *list;
}

char *cache_target_trim(const char *text)
{
    char *copy = strdup(text ? text + strspn(text, BLANKS) : "");
    if (copy)
        trim(copy);
    return copy;
}
