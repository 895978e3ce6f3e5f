package server

import (
	"path/filepath"
	"time"

	"github.com/segno-flow/segno/internal/dispatch"
	"github.com/segno-flow/segno/internal/login"
	"github.com/segno-flow/segno/internal/yamlfile"
)

// Settings are what a configuration file says.
type Settings struct {
	DB, Listen string
	Data       string
	Autoscale  string
	Lease      time.Duration
	Services   map[string]dispatch.Service
	Flows      []string

	Retain, RetainFiles Retention

	PeerListen, PeerAddress string

	NATS      NATS
	PublicURL string

	TLSCert, TLSKey string
	BehindProxy     bool
	OIDC            *login.OIDC

	Log  Logging
	OTLP OTLP
}

type settingsFile struct {
	DB          expanded      `yaml:"db"`
	Data        expanded      `yaml:"data"`
	Autoscale   expanded      `yaml:"autoscale"`
	Listen      expanded      `yaml:"listen"`
	PeerListen  expanded      `yaml:"peerListen"`
	PeerAddress expanded      `yaml:"peerAddress"`
	PublicURL   expanded      `yaml:"publicURL"`
	TLS         tlsFile       `yaml:"tls"`
	BehindProxy bool          `yaml:"behindProxy"`
	OIDC        oidcFile      `yaml:"oidc"`
	NATS        natsFile      `yaml:"nats"`
	Log         Logging       `yaml:"log"`
	OTLP        otlpFile      `yaml:"otlp"`
	Lease       time.Duration `yaml:"lease"`
	Retain      Retention     `yaml:"retain"`
	RetainFiles Retention     `yaml:"retainFiles"`
	Flows       []expanded    `yaml:"flows"`
	Services    map[string]struct {
		URL         expanded            `yaml:"url"`
		Headers     map[string]expanded `yaml:"headers"`
		Concurrency int                 `yaml:"concurrency"`
	} `yaml:"services"`
}

// ReadSettings reads a configuration file. Paths in it start from its folder.
func ReadSettings(path string) (Settings, error) {
	var file settingsFile
	if err := yamlfile.Read(path, &file); err != nil {
		return Settings{}, err
	}
	folder := filepath.Dir(path)
	settings := Settings{
		DB: file.DB.From(folder), Listen: string(file.Listen), Lease: file.Lease, Services: map[string]dispatch.Service{},
		Retain: file.Retain, RetainFiles: file.RetainFiles,
		Data: file.Data.From(folder), PeerListen: string(file.PeerListen), PeerAddress: string(file.PeerAddress),
		TLSCert: file.TLS.Cert.From(folder), TLSKey: file.TLS.Key.From(folder), BehindProxy: file.BehindProxy, OIDC: file.OIDC.from(folder),
		NATS: file.NATS.from(folder), PublicURL: string(file.PublicURL), Log: file.Log, OTLP: file.OTLP.settings(),
		Autoscale: file.Autoscale.From(folder),
	}
	for _, flows := range file.Flows {
		settings.Flows = append(settings.Flows, flows.From(folder))
	}
	for name, service := range file.Services {
		headers := map[string]string{}
		for header, value := range service.Headers {
			headers[header] = string(value)
		}
		settings.Services[name] = dispatch.Service{URL: string(service.URL), Headers: headers, Concurrency: service.Concurrency}
	}
	return settings, nil
}

type expanded = yamlfile.Expanded
