# Stores to read and to use, and the cache built on any store.
