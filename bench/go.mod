module github.com/segno-flow/segno/bench

go 1.26.0

require github.com/segno-flow/segno v0.0.0

replace github.com/segno-flow/segno => ../
