package flow

import "time"

// What a flow may hold. Anything beyond is refused with a message that names the limit.
const (
	MaxSource  = 4 << 20 // bytes of flow text or JSON
	MaxTasks   = 20_000
	MaxSteps   = 50_000
	MaxNesting = 64 // of steps within steps, and of fields within fields

	MaxItems  = 100_000 // in the list of one each
	MaxRounds = 10_000  // the highest max of until

	maxLists = 10_000 // tasks with each

	maxName     = 128       // bytes of a name or label
	maxText     = 4096      // bytes of a title, help, reason or call
	maxFields   = 1000      // of one form
	maxChoices  = 1000      // of one field
	maxRetries  = 10000     // of one task
	maxResets   = 100_000   // pairs of fromTask and toTask
	maxTraced   = 1_000_000 // nodes between all decisions and the tasks that they choose by
	maxProblems = 100
	maxDuration = 36500 * day

	day = 24 * time.Hour
)
