#include "stream.h"
#include "dial.h"
#include "sigpipe.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>

#define HUNG_UP "the server closed the connection"

struct cache_stream {
    int socket;
    SSL *tls; /* or NULL */
};

static bool lost(cache_attempt *attempt, const char *why)
{
    cache_attempt_fail(attempt, CACHE_LOST, "no connection to the server: %s", why);
    return false;
}

/* TLS */

/* The thread's queue of errors is the host's too, so it is left empty. */
static const char *take_tls_error(void)
{
    unsigned long error = ERR_get_error();
    ERR_clear_error();
    if (ERR_GET_LIB(error) == ERR_LIB_SYS)
        return strerror(ERR_GET_REASON(error));
    const char *reason = ERR_reason_error_string(error);
    return reason ? reason : HUNG_UP;
}

static bool tls_failed(const SSL *tls, cache_attempt *attempt)
{
    const char *why = take_tls_error();
    long verdict = SSL_get_verify_result(tls);
    if (verdict == X509_V_OK)
        cache_attempt_fail(attempt, CACHE_LOST, "no TLS connection to the server: %s", why);
    else
        cache_attempt_fail(attempt, CACHE_REFUSED, "the server's TLS certificate is refused: %s",
                           X509_verify_cert_error_string(verdict));
    return false;
}

typedef enum tls_step {
    HANDSHAKE,
    READ,
    WRITE
} tls_step;

/* Any step may need to read or to write. */
static bool take_tls_step(cache_stream *stream, cache_attempt *attempt, tls_step step, char *bytes,
                          size_t *size)
{
    for (;;) {
        ERR_clear_error();
        cache_sigpipe_guard guard = cache_sigpipe_block();
        size_t done = 0;
        int status = step == HANDSHAKE ? SSL_connect(stream->tls)
                     : step == READ    ? SSL_read_ex(stream->tls, bytes, *size, &done)
                                       : SSL_write_ex(stream->tls, bytes, *size, &done);
        int outcome = SSL_get_error(stream->tls, status);
        bool must_wait = outcome == SSL_ERROR_WANT_READ || outcome == SSL_ERROR_WANT_WRITE;
        cache_sigpipe_unblock(guard, outcome != SSL_ERROR_NONE && !must_wait);
        if (outcome == SSL_ERROR_NONE) {
            *size = done;
            return true;
        }
        if (!must_wait)
            return tls_failed(stream->tls, attempt);
        short events = outcome == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT;
        if (!cache_attempt_wait(attempt, stream->socket, events))
            return false;
    }
}

/* Returns the setting that cannot be used, or NULL. */
static const char *load_files(SSL_CTX *context, const cache_target *target)
{
    const char *key = target->ssl_key ? target->ssl_key : target->ssl_cert;
    /* Without a passphrase to try, OpenSSL would ask the terminal for one. */
    SSL_CTX_set_default_passwd_cb_userdata(context, "");
    if (target->ssl_ca ? !SSL_CTX_load_verify_locations(context, target->ssl_ca, NULL)
                       : !SSL_CTX_set_default_verify_paths(context))
        return "ssl_ca";
    if (target->ssl_cert && !SSL_CTX_use_certificate_chain_file(context, target->ssl_cert))
        return "ssl_cert";
    if (key && !(SSL_CTX_use_PrivateKey_file(context, key, SSL_FILETYPE_PEM) &&
                 SSL_CTX_check_private_key(context)))
        return "ssl_key";
    return NULL;
}

static SSL_CTX *new_tls_context(cache_attempt *attempt, const cache_target *target)
{
    ERR_clear_error();
    SSL_CTX *context = SSL_CTX_new(TLS_client_method());
    const char *unusable = context ? load_files(context, target) : "TLS";
    if (unusable) {
        cache_attempt_fail(attempt, CACHE_REFUSED, "cannot use %s: %s", unusable, take_tls_error());
        SSL_CTX_free(context);
        return NULL;
    }
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    return context;
}

static bool expect_host(SSL *tls, const char *host)
{
    if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(tls), host))
        return true;
    SSL_set_hostflags(tls, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    return SSL_set1_host(tls, host) && SSL_set_tlsext_host_name(tls, host);
}

static bool start_tls(cache_stream *stream, cache_attempt *attempt, SSL_CTX *context,
                      const char *host)
{
    stream->tls = SSL_new(context);
    if (!stream->tls || !SSL_set_fd(stream->tls, stream->socket) || !expect_host(stream->tls, host))
        return lost(attempt, take_tls_error());
    return take_tls_step(stream, attempt, HANDSHAKE, NULL, &(size_t){0});
}

/* Connecting */

typedef struct destination {
    const cache_target *target;
    const char *port;
    SSL_CTX *tls;
} destination;

static bool reach(cache_stream *stream, cache_attempt *attempt, const struct sockaddr *address,
                  socklen_t size)
{
    stream->socket = socket(address->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (stream->socket >= 0 && connect(stream->socket, address, size) == 0)
        return true;
    int error = errno;
    if (error == EINPROGRESS) {
        if (!cache_attempt_wait(attempt, stream->socket, POLLOUT))
            return false;
        getsockopt(stream->socket, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error});
    }
    return error == 0 || lost(attempt, strerror(error));
}

static bool reach_path(cache_stream *stream, cache_attempt *attempt, const char *path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    return reach(stream, attempt, (struct sockaddr *)&address, sizeof address);
}

static bool reach_port(cache_stream *stream, cache_attempt *attempt, const char *address,
                       const char *port)
{
    struct addrinfo *parsed,
        hints = {.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    int error = getaddrinfo(address, port, &hints, &parsed);
    if (error)
        return lost(attempt, gai_strerror(error));
    bool reached = reach(stream, attempt, parsed->ai_addr, parsed->ai_addrlen);
    freeaddrinfo(parsed);
    if (reached)
        setsockopt(stream->socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return reached;
}

static void *knock(cache_attempt *attempt, const void *context, size_t index, const char *address)
{
    (void)index;
    const destination *to = context;
    cache_stream *stream = malloc(sizeof *stream);
    if (!stream) {
        lost(attempt, "out of memory");
        return NULL;
    }
    *stream = (cache_stream){.socket = -1};
    bool reached = address ? reach_port(stream, attempt, address, to->port)
                           : reach_path(stream, attempt, to->target->socket);
    if (reached && (!to->tls || start_tls(stream, attempt, to->tls, to->target->host)))
        return stream;
    cache_stream_close(stream);
    return NULL;
}

cache_stream *cache_stream_open(cache_attempt *attempt, const cache_target *target,
                                const char *standard_port)
{
    destination to = {target, target->port ? target->port : standard_port};
    if (target->wants_tls && !(to.tls = new_tls_context(attempt, target)))
        return NULL;
    cache_stream *stream = cache_dial(attempt, &target->host, 1, knock, &to);
    SSL_CTX_free(to.tls);
    return stream;
}

void cache_stream_close(cache_stream *stream)
{
    if (!stream)
        return;
    SSL_free(stream->tls);
    if (stream->socket >= 0)
        close(stream->socket);
    free(stream);
}

int cache_stream_socket(const cache_stream *stream)
{
    return stream->socket;
}

/* Reading and writing */

bool cache_stream_write(cache_stream *stream, cache_attempt *attempt, const char *data, size_t size)
{
    if (stream->tls)
        return take_tls_step(stream, attempt, WRITE, (char *)data, &size);
    while (size > 0) {
        ssize_t sent = send(stream->socket, data, size, MSG_NOSIGNAL);
        if (sent >= 0) {
            data += sent;
            size -= (size_t)sent;
        } else if (errno != EAGAIN && errno != EINTR) {
            return lost(attempt, strerror(errno));
        } else if (!cache_attempt_wait(attempt, stream->socket, POLLOUT)) {
            return false;
        }
    }
    return true;
}

size_t cache_stream_read(cache_stream *stream, cache_attempt *attempt, char *room, size_t size)
{
    if (stream->tls)
        return take_tls_step(stream, attempt, READ, room, &size) ? size : 0;
    while (cache_attempt_wait(attempt, stream->socket, POLLIN)) {
        ssize_t received = recv(stream->socket, room, size, 0);
        if (received > 0)
            return (size_t)received;
        if (received == 0 || (errno != EAGAIN && errno != EINTR))
            return lost(attempt, received == 0 ? HUNG_UP : strerror(errno));
    }
    return 0;
}
