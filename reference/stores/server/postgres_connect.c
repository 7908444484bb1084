#include "postgres_connect.h"
#include "dial.h"
#include "target.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Reading a target */

/* For an empty entry in a list of hosts, libpq would use its built-in address. */
static bool names_every_host(const char *list)
{
    return *list && *list != ',' && list[strlen(list) - 1] != ',' && !strstr(list, ",,");
}

static const char *setting(const PQconninfoOption *options, const char *name)
{
    while (options->keyword && strcmp(options->keyword, name) != 0)
        options++;
    return options->val ? options->val : "";
}

static size_t count_entries(const char *list)
{
    size_t count = *list != '\0';
    for (; *list; list++)
        count += *list == ',';
    return count;
}

static size_t count_hosts(const PQconninfoOption *options)
{
    size_t addresses = count_entries(setting(options, "hostaddr"));
    return addresses ? addresses : count_entries(setting(options, "host"));
}

static bool lists_match(const PQconninfoOption *options)
{
    size_t hosts = count_hosts(options);
    size_t names = count_entries(setting(options, "host"));
    size_t ports = count_entries(setting(options, "port"));
    return (names == 0 || names == hosts) && (ports <= 1 || ports == hosts);
}

static const char *find_problem(const PQconninfoOption *options)
{
    bool has_address = false;
    for (const PQconninfoOption *option = options; option->keyword; option++) {
        const char *name = option->keyword, *value = option->val;
        if (!value || CACHE_IS_AMONG(name, "password", "sslpassword"))
            continue;
        if (cache_setting_ran_on(value))
            return CACHE_SETTING_RAN_ON;
        if (CACHE_IS_AMONG(name, "port") && value[strspn(value, "0123456789, ")])
            return "the port is not a number";
        has_address |= CACHE_IS_AMONG(name, "host", "hostaddr") && names_every_host(value);
    }
    if (!has_address)
        return "it names no host, and there is no default";
    return lists_match(options) ? NULL : "its lists of hosts, addresses and ports differ in length";
}

/* An empty setting, unlike an absent one, keeps PGHOSTADDR and its like from choosing a server. */
static char *spell_out(const PQconninfoOption *options)
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return NULL;
    for (const PQconninfoOption *option = options; option->keyword; option++) {
        if (!option->val && !CACHE_IS_AMONG(option->keyword, "host", "hostaddr", "port", "dbname"))
            continue;
        fprintf(out, "%s='", option->keyword);
        for (const char *next = option->val; next && *next; next++)
            fprintf(out, strchr("'\\", *next) ? "\\%c" : "%c", *next);
        fputs("' ", out);
    }
    fclose(out);
    return text;
}

void *cache_postgres_parse(cache_attempt *attempt, const char *target)
{
    char *text = cache_target_trim(target);
    /* libpq's own complaint would quote the target, password and all. */
    PQconninfoOption *options = text ? PQconninfoParse(text, NULL) : NULL;
    const char *problem = "libpq takes it neither as a URL nor as key=value pairs";
    if (options && strncmp(text + strcspn(text, ":="), "://", 3) == 0 &&
        cache_url_is_ambiguous(text))
        problem = CACHE_AMBIGUOUS_URL;
    else if (options)
        problem = find_problem(options);

    char *conninfo = problem ? NULL : spell_out(options);
    if (!conninfo)
        cache_attempt_fail(attempt, CACHE_REFUSED,
                           "bad target: %s (example: postgresql://user@host/database)",
                           problem ? problem : "out of memory");
    PQconninfoFree(options);
    free(text);
    return conninfo;
}

/* Connecting */

typedef struct host {
    const char *name, *port;
    const char *role; /* the target_session_attrs to ask of it, or NULL for the target's */
} host;

typedef struct host_list {
    const char *conninfo;
    int64_t connect_timeout_ms;
    host *hosts;
    const char **to_look_up;
} host_list;

static void ignore_notice(void *user, const char *notice)
{
    (void)user, (void)notice;
}

static bool finish_connecting(cache_attempt *attempt, PGconn *connection)
{
    cache_failure failure = CACHE_LOST;
    PostgresPollingStatusType step = PGRES_POLLING_WRITING;
    while (step != PGRES_POLLING_OK && PQstatus(connection) != CONNECTION_BAD) {
        short events = step == PGRES_POLLING_READING ? POLLIN : POLLOUT;
        if (!cache_attempt_wait(attempt, PQsocket(connection), events))
            return false;
        if (events == POLLIN)
            failure = CACHE_REFUSED;
        step = PQconnectPoll(connection);
    }
    if (step == PGRES_POLLING_OK && PQsetnonblocking(connection, 1) == 0)
        return true;
    cache_attempt_fail(attempt, failure, "%s", PQerrorMessage(connection));
    return false;
}

/* Of two settings with one name, the later counts. */
static char *narrow_to(const char *conninfo, const host *chosen, const char *address)
{
    char *own = spell_out((PQconninfoOption[]){
        {"host", .val = (char *)chosen->name},
        {"hostaddr", .val = (char *)address},
        {"port", .val = (char *)chosen->port},
        {"target_session_attrs", .val = (char *)chosen->role},
        {NULL},
    });
    char *whole;
    if (!own || asprintf(&whole, "%s%s", conninfo, own) < 0)
        whole = NULL;
    free(own);
    return whole;
}

static void *knock(cache_attempt *attempt, const void *context, size_t index, const char *address)
{
    const host_list *list = context;
    char *conninfo = narrow_to(list->conninfo, &list->hosts[index], address);
    if (!conninfo) {
        cache_attempt_fail(attempt, CACHE_REFUSED, "out of memory");
        return NULL;
    }
    PGconn *connection = PQconnectStart(conninfo);
    free(conninfo);
    PQsetNoticeProcessor(connection, ignore_notice, NULL);

    cache_attempt step = cache_attempt_within(attempt, list->connect_timeout_ms);
    if (finish_connecting(&step, connection))
        return connection;
    attempt->failure = step.failure;
    if (step.failure == CACHE_LATE && step.deadline < attempt->deadline)
        cache_attempt_fail(attempt, CACHE_LOST, "timed out: no answer within connect_timeout");
    PQfinish(connection);
    return NULL;
}

/* Cuts the next entry off a list in place. The last one repeats, as a lone port must. */
static const char *next_entry(char **list)
{
    return strchr(*list, ',') ? strsep(list, ",") : *list;
}

/* Lists the hosts in the order in which libpq would try them, and returns how many there are. */
static size_t list_hosts(host_list *list, PQconninfoOption *options)
{
    size_t count = count_hosts(options), first = 0;
    if (strcmp(setting(options, "load_balance_hosts"), "random") == 0)
        first = (size_t)cache_steady_ms();
    char *names = (char *)setting(options, "host"), *ports = (char *)setting(options, "port");
    char *addresses = (char *)setting(options, "hostaddr");
    for (size_t i = 0; i < count; i++) {
        size_t place = (first + i) % count;
        const char *name = next_entry(&names), *address = next_entry(&addresses);
        bool is_socket = *name == '/' || *name == '@';
        list->hosts[place] = (host){name, next_entry(&ports)};
        list->to_look_up[place] = *address ? address : is_socket ? NULL : name;
    }
    if (strcmp(setting(options, "target_session_attrs"), "prefer-standby") != 0)
        return count;
    for (size_t i = 0; i < count; i++) {
        list->hosts[count + i] = list->hosts[i];
        list->to_look_up[count + i] = list->to_look_up[i];
        list->hosts[i].role = "standby";
    }
    return 2 * count;
}

/* libpq, when it must not block, never leaves a silent host. So it is given one at a time. */
PGconn *cache_postgres_connect(cache_attempt *attempt, const char *conninfo)
{
    PQconninfoOption *options = PQconninfoParse(conninfo, NULL);
    size_t room = options ? 2 * count_hosts(options) + 1 : 1;
    host_list list = {conninfo, INT64_MAX, calloc(room, sizeof(host)),
                      calloc(room, sizeof(char *))};
    PGconn *connection = NULL;
    if (options && list.hosts && list.to_look_up) {
        int seconds = (int)strtol(setting(options, "connect_timeout"), NULL, 10);
        if (seconds > 0)
            list.connect_timeout_ms = seconds * INT64_C(1000);
        connection = cache_dial(attempt, list.to_look_up, list_hosts(&list, options), knock, &list);
    } else {
        cache_attempt_fail(attempt, CACHE_REFUSED, "out of memory");
    }
    free(list.to_look_up);
    free(list.hosts);
    PQconninfoFree(options);
    return connection;
}
