# Programs of store calls: generating, running, shrinking and replaying.
