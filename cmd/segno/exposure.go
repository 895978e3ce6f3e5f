package main

// exposureFlags belong to the commands that listen.
type exposureFlags struct {
	TLSCert     string `name:"tls-cert" placeholder:"FILE" env:"SEGNO_TLS_CERT" help:"Serve HTTPS with this certificate chain. It is read again when it is renewed."`
	TLSKey      string `name:"tls-key" placeholder:"FILE" env:"SEGNO_TLS_KEY" help:"The certificate's private key."`
	BehindProxy bool   `env:"SEGNO_BEHIND_PROXY" help:"Allow plain HTTP beyond loopback, since a proxy in front does TLS."`
}
