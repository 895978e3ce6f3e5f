// Package cafe is Segno's reference example: three flows, and the services and workers that they share.
package cafe

import "embed"

// Flows holds coffee.flow, tea.flow and beer.flow.
//
//go:embed *.flow
var Flows embed.FS

// ServiceNames are the services that the flows call. [Services] serves them all.
var ServiceNames = []string{"bar", "till"}
