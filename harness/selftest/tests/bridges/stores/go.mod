module stores

go 1.18

require cachetest v0.0.0

replace cachetest => ../../../../bridges/go
