/* Bytes to and from a server, within a deadline, and through TLS if the target asks for it. */
#ifndef CACHE_SERVER_STREAM_H
#define CACHE_SERVER_STREAM_H

#include "target.h"

typedef struct cache_stream cache_stream;

/* These three fail the attempt when they return NULL, false or 0. None raises SIGPIPE. */
cache_stream *cache_stream_open(cache_attempt *attempt, const cache_target *target,
                                const char *standard_port);
bool cache_stream_write(cache_stream *stream, cache_attempt *attempt, const char *data,
                        size_t size);
size_t cache_stream_read(cache_stream *stream, cache_attempt *attempt, char *room, size_t size);

int cache_stream_socket(const cache_stream *stream);

/* Takes NULL too. */
void cache_stream_close(cache_stream *stream);

#endif
