server_test(coherence redis SANITIZE LIBS cachetest::coherence)
