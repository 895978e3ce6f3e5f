package protocol

// UpgradeRequest moves a run to another version of its flow.
type UpgradeRequest struct {
	Run     RunID    `json:"-"`
	Version int      `json:"version,omitzero" doc:"The latest by default."`
	Skip    []string `json:"skip,omitempty" doc:"New tasks that the run goes on without, if it is already past them."`
	DryRun  bool     `json:"dryRun,omitzero" doc:"Changes nothing, but is refused as the upgrade would be."`
}

// UpgradeResult is what became of many runs' upgrades.
type UpgradeResult struct {
	Version int           `json:"version"`
	Moved   []RunID       `json:"moved"`
	Refused []BulkRefusal `json:"refused"`
}
