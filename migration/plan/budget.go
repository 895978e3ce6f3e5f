package plan

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Budget is how many packages may be rejected before a run stops. The zero value is the default: one in a hundred,
// and at least 1,000.
type Budget struct {
	set     bool
	count   int64
	percent float64
}

// ParseBudget reads a count, a percentage such as 0.5%, or "unlimited". An empty text is the default.
func ParseBudget(text string) (b Budget, err error) {
	switch number, isShare := strings.CutSuffix(text, "%"); {
	case text == "":
		return b, nil
	case text == "unlimited":
		b.count = math.MaxInt64
	case isShare:
		b.percent, err = strconv.ParseFloat(strings.TrimSpace(number), 64)
	default:
		b.count, err = strconv.ParseInt(text, 10, 64)
	}
	if b.set = true; err != nil || b.count < 0 || !(b.percent >= 0 && b.percent <= 100) {
		return b, fmt.Errorf("the error budget %q is not a count such as 500, a share such as 0.5%%, or unlimited", text)
	}
	return b, nil
}

// Of returns how many of so many packages may be rejected.
func (b Budget) Of(packages int64) int64 {
	if !b.set {
		return max(1000, packages/100)
	}
	return max(b.count, int64(float64(packages)*b.percent/100))
}
