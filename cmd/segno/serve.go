package main

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/segno-flow/segno/adapter/kubernetes"
	"github.com/segno-flow/segno/client"
	"github.com/segno-flow/segno/internal/dispatch"
	"github.com/segno-flow/segno/internal/server"
)

type serveCommand struct {
	DB      string        `name:"db" placeholder:"FILE|URL" env:"SEGNO_DB" help:"The store: a SQLite file, or a postgres:// URL for several nodes (default: segno.db)."`
	Data    string        `placeholder:"DIR|URL" help:"The data store: a folder, or s3://BUCKET/PREFIX (default: beside a SQLite file; off on PostgreSQL)."`
	Listen  string        `placeholder:"ADDR" help:"Where to serve the API (default: 127.0.0.1:7420). Port 0 picks a free one."`
	Service []string      `placeholder:"NAME=URL" sep:"none" help:"A service that flows may call. Repeat it for each."`
	Lease   time.Duration `placeholder:"30s" help:"How long a claim lasts unless its worker renews it."`
	Config  string        `placeholder:"FILE" help:"A YAML file with these settings, services and flows. Flags win over it."`

	Autoscale string `placeholder:"FILE" help:"A YAML file of worker pools to size. It is read again when it changes."`

	Retain      *server.Retention `placeholder:"90d" help:"Delete runs this long after their end (default, or 0: never)."`
	RetainFiles server.Retention  `placeholder:"1d" help:"Delete a file of the data store this long after the last run that referred to it."`

	exposureFlags

	PeerListen  string `placeholder:"ADDR" help:"On PostgreSQL: where to listen for the other nodes (default: a free port at the address that reaches the database)."`
	PeerAddress string `placeholder:"ADDR" help:"On PostgreSQL: the HOST:PORT that the other nodes dial, if it differs."`

	NATS      string `name:"nats" placeholder:"URL" env:"SEGNO_NATS" help:"The NATS server, with JetStream, for tasks that have publish."`
	PublicURL string `placeholder:"URL" help:"Where browsers, and services with the results of async calls, reach this server (default: the listening address)."`

	OTLP string `name:"otlp" placeholder:"URL" help:"An OpenTelemetry collector to send spans to (default: OTEL_EXPORTER_OTLP_ENDPOINT, or none)."`
	logFlags

	Flows []string `arg:"" optional:"" name:"flow" help:"Flow files and folders to deploy at the start."`
}

func (*serveCommand) Help() string {
	return `The admin token is SEGNO_TOKEN, or else is made at first start and kept beside the store, where your own local commands find it.

Example:

  segno serve --service risk=http://127.0.0.1:8080 flows/`
}

func (c *serveCommand) Run(ctx context.Context) (err error) {
	settings, err := c.settings()
	if err != nil {
		return err
	}
	log := c.logger(string(settings.Log.Format), string(settings.Log.Level))
	spans, stopSpans, err := spanExporter(ctx, settings.OTLP, log)
	if err != nil {
		return err
	}
	defer stopSpans()
	data, dataDir, err := dataBackend(ctx, settings.Data)
	if err != nil {
		return err
	}
	s, err := server.Open(ctx, settings.DB, server.Config{
		Services: settings.Services, Lease: settings.Lease, Log: log, PeerListen: settings.PeerListen, PeerAddress: settings.PeerAddress,
		Retain: time.Duration(settings.Retain), RetainFiles: time.Duration(settings.RetainFiles),
		TLSCert: settings.TLSCert, TLSKey: settings.TLSKey, BehindProxy: settings.BehindProxy, OIDC: settings.OIDC,
		Broker: natsBroker(settings.NATS), PublicURL: settings.PublicURL, Data: data, DataDir: dataDir, Spans: spans,
		Autoscale: settings.Autoscale, Kubernetes: kubernetes.Cluster{},
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()

	deployed, err := client.DeployFiles(ctx, s.Service(), settings.Flows...)
	for _, flow := range deployed {
		log.Info("serving a flow", "flow", flow.Name, "version", flow.Version, "new", flow.Created)
	}
	if err != nil {
		return err
	}
	for _, problem := range client.MissingSubflows(ctx, s.Service(), settings.Flows...) {
		log.Warn(problem.Message, "place", problem.Location(), "hint", problem.Hint)
	}
	url, err := s.Listen(settings.Listen)
	if err != nil {
		return err
	}
	if file := s.TokenFile(); file != "" {
		log.Info("the admin token is kept", "file", file)
	}
	log.Info("listening", "url", url)
	<-ctx.Done()
	log.Info("stopping")
	return nil
}

// settings lays the flags over the file, and that over the defaults.
func (c *serveCommand) settings() (settings server.Settings, err error) {
	settings.Services = map[string]dispatch.Service{}
	if c.Config != "" {
		if settings, err = server.ReadSettings(c.Config); err != nil {
			return settings, err
		}
	}
	for _, flag := range c.Service {
		name, url, ok := strings.Cut(flag, "=")
		if !ok {
			return settings, usageError{errors.New("--service takes NAME=URL, like risk=http://127.0.0.1:8080")}
		}
		service := settings.Services[name]
		service.URL = url
		settings.Services[name] = service
	}
	settings.DB = cmp.Or(c.DB, settings.DB, "segno.db")
	settings.Autoscale = cmp.Or(c.Autoscale, settings.Autoscale)
	settings.Data = cmp.Or(c.Data, settings.Data)
	settings.Listen = cmp.Or(c.Listen, settings.Listen, strings.TrimPrefix(client.DefaultURL, "http://"))
	settings.TLSCert, settings.TLSKey = cmp.Or(c.TLSCert, settings.TLSCert), cmp.Or(c.TLSKey, settings.TLSKey)
	settings.BehindProxy = c.BehindProxy || settings.BehindProxy
	settings.Lease = cmp.Or(c.Lease, settings.Lease)
	settings.Retain, settings.RetainFiles = *cmp.Or(c.Retain, &settings.Retain), cmp.Or(c.RetainFiles, settings.RetainFiles)
	settings.PeerListen = cmp.Or(c.PeerListen, settings.PeerListen)
	settings.PeerAddress = cmp.Or(c.PeerAddress, settings.PeerAddress)
	settings.NATS.URL = cmp.Or(c.NATS, settings.NATS.URL)
	settings.PublicURL = cmp.Or(c.PublicURL, settings.PublicURL)
	settings.OTLP.Endpoint = cmp.Or(c.OTLP, settings.OTLP.Endpoint)
	settings.Flows = append(settings.Flows, c.Flows...)
	return settings, nil
}
