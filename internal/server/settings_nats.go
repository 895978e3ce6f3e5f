package server

// NATS is what a configuration file says of the broker. It is documented as nats.Broker, which has the same fields.
type NATS struct {
	URL                                string
	User, Password, Token, Credentials string
	CA, Cert, Key                      string
	Replicas                           int
}

type natsFile struct {
	URL         expanded `yaml:"url"`
	User        expanded `yaml:"user"`
	Password    expanded `yaml:"password"`
	Token       expanded `yaml:"token"`
	Credentials expanded `yaml:"credentials"`
	CA          expanded `yaml:"ca"`
	Cert        expanded `yaml:"cert"`
	Key         expanded `yaml:"key"`
	Replicas    int      `yaml:"replicas"`
}

func (f natsFile) from(folder string) NATS {
	return NATS{
		URL: string(f.URL), User: string(f.User), Password: string(f.Password), Token: string(f.Token), Replicas: f.Replicas,
		Credentials: f.Credentials.From(folder), CA: f.CA.From(folder), Cert: f.Cert.From(folder), Key: f.Key.From(folder),
	}
}
