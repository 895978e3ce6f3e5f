package main

import (
	"cmp"
	"log/slog"
	"os"
)

// logFlags belong to the commands that keep running.
type logFlags struct {
	LogFormat *string `placeholder:"text|json" env:"SEGNO_LOG_FORMAT" enum:"text,json" help:"The form of the log on standard error (default: text)."`
	LogLevel  *string `placeholder:"LEVEL" env:"SEGNO_LOG_LEVEL" enum:"debug,info,warn,error" help:"The least that is logged: debug, info, warn or error (default: info)."`
}

// logger lays the flags over what a configuration file says. Libraries that use the default logger get it too.
func (f logFlags) logger(fileFormat, fileLevel string) *slog.Logger {
	var level slog.Level
	_ = level.UnmarshalText([]byte(cmp.Or(*cmp.Or(f.LogLevel, &fileLevel), "info"))) // both were checked when they were read
	options := &slog.HandlerOptions{Level: level}
	log := slog.New(slog.NewTextHandler(os.Stderr, options))
	if *cmp.Or(f.LogFormat, &fileFormat) == "json" {
		log = slog.New(slog.NewJSONHandler(os.Stderr, options))
	}
	slog.SetDefault(log)
	return log
}
