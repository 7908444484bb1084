module cachetest

go 1.18
