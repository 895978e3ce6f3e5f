package flow

// Compile checks a flow and makes its plan. Its error is [Problems]. The flow must not change afterwards.
func Compile(f *Flow) (*Plan, error) {
	r := &report{flow: f}
	plan := check(r)
	if err := r.err(); err != nil {
		return nil, err
	}
	return plan, nil
}

func check(r *report) *Plan {
	plan, err := NewPlan(r.flow)
	if err != nil {
		r.add(r.flow.Pos, "", "%v", err)
	}
	return plan
}
