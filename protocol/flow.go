package protocol

import "time"

// DeployRequest carries a flow as text or in its JSON form.
type DeployRequest struct {
	Source string
	JSON   bool
	File   string // the name that error messages use
}

// Deployment names one version of a flow.
type Deployment struct {
	Name     string    `json:"name"`
	Version  int       `json:"version"`
	Deployed time.Time `json:"deployed"`
	Created  bool      `json:"created,omitzero" doc:"This deploy made the version."`
}

// Definition is one version of a flow.
type Definition struct {
	Deployment
	Source string `json:"source" doc:"The flow as it was deployed."`
	Model  JSON   `json:"model" doc:"Its JSON form."`
}
